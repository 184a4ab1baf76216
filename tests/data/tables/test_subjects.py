import pandas as pd
import pytest
from helpers import assert_same, nonmem_text, refused
from sample_tables import OBSERVED, SIMULATED, every_check, numeric, saved

import predcheck as pc


def test_merged_ids_name_idformat(write):
    observed, simulated = (table.assign(ID=table["ID"] + 1_000_000) for table in (OBSERVED, SIMULATED))
    with refused("IDFORMAT"):
        pc.vpc(write(nonmem_text(observed)))
    result = pc.vpc(observed, write(nonmem_text(simulated)))
    assert_same(result.summary, pc.vpc(OBSERVED, SIMULATED).summary)
    assert "IDFORMAT" in result.notes[0]


def test_an_id_that_comes_back_is_a_new_subject(write):
    assert pc.vpc(write(nonmem_text(pd.concat([OBSERVED, OBSERVED])))).n_subjects == 16


@every_check
@pytest.mark.parametrize("numbered", [True, False])
def test_an_id_that_comes_back_by_path_and_through_read_table(check, numbered, tmp_path):
    tables = [
        table.round(2).drop(columns=[] if numbered else ["REP"], errors="ignore") for table in numeric(check)
    ]
    paths = [
        saved(tmp_path, name, nonmem_text(table.assign(ID=(table["ID"] - 1) % 6 + 1)))
        for name, table in zip(("sdtab", "simtab"), tables, strict=True)
    ]
    expected = check(*tables)
    for sources in (paths, map(pc.read_table, paths)):
        result = check(*sources)
        assert (result.n_subjects, result.n_replicates) == (12, 30)
        assert_same(result.summary, expected.summary, rtol=1e-3)


def test_a_nonmem_table_that_is_sorted_after_reading(trial, tmp_path):
    observed = trial.observed[["ID", "TIME", "DV", "PRED"]]
    plain = pc.read_table(saved(tmp_path, "plain", nonmem_text(observed)))
    assert pc.vpc(plain.sort_values("TIME", ignore_index=True)).n_subjects == 30
    returning = pc.read_table(
        saved(tmp_path, "returning", nonmem_text(observed.assign(ID=observed["ID"] % 15)))
    )
    assert pc.vpc(returning.sort_values("TIME")).n_subjects == 30
    assert pc.goodness_of_fit(returning).records["subject"].nunique() == 30
    for key in ("TIME", "ID"):
        with refused("comes back as a new subject"):
            pc.vpc(returning.sort_values(key, ignore_index=True))
