import numpy as np
from helpers import EDGES, assert_same, nonmem_text, refused
from sample_tables import OBSERVED, SIMULATED, left_out, saved, with_rows

import predcheck as pc


def test_tables_of_a_run_and_a_split_simulation(write):
    first_only = OBSERVED[["ID", "DOSE"]].drop_duplicates()
    tables = [
        write(nonmem_text(t), name)
        for name, t in (
            ("sdtab", OBSERVED.iloc[:, :3]),
            ("patab", OBSERVED[["ID", "PRED"]]),
            ("catab", first_only),
        )
    ]
    assert_same(pc.read_table(tables), OBSERVED)
    half = len(SIMULATED) // 2
    parts = [
        write(nonmem_text(SIMULATED[:half]), "sim1"),
        write(nonmem_text(SIMULATED[half:].iloc[:, ::-1]), "sim2"),
    ]
    assert_same(pc.vpc(tables, parts, by="DOSE").summary, pc.vpc(OBSERVED, SIMULATED, by="DOSE").summary)
    with refused("To be joined"):
        pc.read_table([tables[0], write(nonmem_text(first_only[1:]), "short")])


def test_a_data_set_joined_to_a_table_on_its_row_key(trial, tmp_path):
    observed = trial.observed.round(3)
    data = with_rows(observed[["ID", "TIME", "DV", "SEX"]], {}, DV=np.nan)
    data = data.assign(NUM=np.arange(1, len(data) + 1))
    table = observed[["ID", "DV", "PRED"]].assign(NUM=data["NUM"][::2].to_numpy())
    paths = [
        saved(tmp_path, "data.csv", data.to_csv(index=False)),
        saved(tmp_path, "sdtab", nonmem_text(table)),
    ]
    options = {"pred": "PRED", "by": "SEX", "bins": EDGES}
    for source in (paths, paths[::-1], pc.read_table(paths)):
        result = pc.vpc(source, trial.simulated, **options)
        assert_same(result.summary, pc.vpc(observed, trial.simulated, **options).summary)
        assert left_out(result) == {"not in sdtab": len(observed)}
    saved(tmp_path, "sdtab", nonmem_text(table.assign(DV=np.log(table["DV"]))))
    with refused("two columns named DV, and they differ"):
        pc.vpc(paths)
    saved(tmp_path, "sdtab", nonmem_text(table.assign(NUM=table["NUM"][::-1].to_numpy())))
    with refused("differ in ID"):
        pc.vpc(paths)
