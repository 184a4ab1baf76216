"""A simulation with its own subjects and times."""

import literal
import numpy as np
import pandas as pd
import pytest
from helpers import EDGES, assert_same, one_bin, refused
from replicate_studies import VALUES, at_times

import predcheck as pc
from predcheck import simulate

LIMIT = 0.9


def test_another_design_takes_ragged_replicates(trial):
    observed, simulated = trial
    ragged = simulated.sample(frac=0.7, random_state=1)
    result = pc.vpc(observed, ragged, design="other", bins=EDGES, quantiles=[0.5])
    medians = ragged.groupby([pd.cut(ragged["TIME"], EDGES, right=False), "REP"], observed=True)["DV"].agg(
        literal.quantile, 0.5
    )
    assert list(result.summary["upper"]) == list(
        medians.groupby(level=0, observed=True).agg(literal.quantile, 0.975)
    )
    assert np.isnan(result.p_value)
    with refused("design='other'"):
        pc.vpc(observed, ragged)


@pytest.mark.parametrize("options", [{"pred": "PRED", "by": "SEX"}, {"lloq": 0.5, "bins": "TIME"}])
def test_another_design_equals_the_usual_one_on_the_same_records(trial, options):
    observed, simulated = trial
    simulated = simulated.merge(observed[["ID", "SEX"]].drop_duplicates())
    assert_same(
        pc.vpc(observed, simulated, design="other", **options).summary[VALUES],
        pc.vpc(*trial, **options).summary[VALUES],
    )


def test_another_design_with_limits_of_its_own(trial):
    observed, simulated = (table.assign(LOW=np.where(table["ID"] % 2, 0.5, 1)) for table in trial)
    options = {"lloq": "LOW", "bins": 1}
    usual = pc.vpc(observed, simulated, **options).censoring
    assert pc.vpc(observed, simulated, design="other", **options).censoring["median"][0] == usual["median"][0]
    with refused("limit varies within a bin"):
        pc.vpc(observed, simulated.drop(columns="LOW"), design="other", **options)


def test_on_another_design_removed_values_are_dropped():
    observed, simulated = simulate.pk_study(60, 40)
    options = {"design": "other", "bins": EDGES}
    kept = observed.query("DV >= @LIMIT")
    assert_same(
        pc.vpc(kept, simulated, lloq=LIMIT, **options).summary,
        pc.vpc(kept, simulated.query("DV >= @LIMIT"), **options).summary,
    )
    assert pc.vpc(kept, simulated, lloq=1e-3, **options).censoring["median"].notna().all()


def test_a_column_of_lower_bounds_equals_a_number_and_must_be_complete(trial):
    observed, simulated = (table.assign(LEAST=-2.0) for table in trial)
    options = {"pred": "PRED", "bins": EDGES}
    expected = pc.vpc(*trial, lower_bound=-2, **options).summary[VALUES]
    for bound in (-2, "LEAST"):
        result = pc.vpc(observed, simulated, design="other", lower_bound=bound, **options)
        assert_same(result.summary[VALUES], expected)
    simulated.loc[3, "LEAST"] = np.nan
    with refused("LEAST.*is missing"):
        pc.vpc(observed, simulated, design="other", lower_bound="LEAST", **options)


def test_a_lower_bound_of_minus_infinity_is_the_additive_correction(trial):
    tables = [table.assign(LEAST=-np.inf) for table in trial]
    result = pc.vpc(*tables, pred="PRED", lower_bound="LEAST", design="other", bins=EDGES)
    expected = pc.vpc(*trial, pred="PRED", correction="additive", bins=EDGES)
    assert_same(result.summary[VALUES], expected.summary[VALUES])


def replicated(observed, n_replicates=20):
    return pd.concat([observed.assign(REP=i) for i in range(n_replicates)], ignore_index=True)


@pytest.mark.parametrize(("n_reaching", "is_removed"), [(18, False), (19, True)])
def test_removal_is_inferred_from_nearly_every_replicate(n_reaching, is_removed):
    observed = one_bin([2.0, 3.0])
    simulated = replicated(observed)
    simulated.loc[(simulated["ID"] == 0) & (simulated["REP"] < n_reaching), "DV"] = 0.5
    result = pc.vpc(observed, simulated, design="other", lloq=1)
    assert (result.records_were_removed, result.n_replicates) == (is_removed, 20)


def test_a_row_under_a_thousandth_of_its_bins_height_above_the_bound_is_left_out():
    observed = one_bin([3.0, 3.0], PRED=3.0)
    simulated = replicated(observed)
    simulated.loc[:2, "PRED"] = [1.0019, 1.0021, 1]
    result = pc.vpc(observed, simulated, design="other", pred="PRED", lower_bound=1, quantiles=[1])
    assert list(result.exclusions["n"]) == [2]
    assert result.summary["upper"][0] == pytest.approx(1 + 2 * 2 / 0.0021)


def test_rows_after_a_dropout_and_outside_the_bins_are_left_out():
    observed = one_bin([1.0, 2.0], GONE=0)
    simulated = replicated(
        at_times([1, 1, 1, 7], ID=range(4), GONE=[0, 1, 1, 0]).assign(DV=[5, 9, np.nan, 9])
    )
    result = pc.vpc(observed, simulated, design="other", dropout="GONE", bins=[0, 2], quantiles=[1])
    assert (result.summary["upper"][0], list(result.exclusions["n"])) == (5, [20])
