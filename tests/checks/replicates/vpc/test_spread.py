"""What the replicates' spread decides: an additive correction, and the records too near the bound."""

import numpy as np
import pandas as pd
import pytest
from helpers import (
    EDGES,
    assert_same,
    method_of,
    one_bin,
    section_of,
)
from replicate_studies import VALUES, at_times

import predcheck as pc
from predcheck.checks.replicates.vpc.spread import central_range, spread_is_flat
from predcheck.data.replicates.draws import Draws


def with_additive_error(pred, seed=1, sd=0.05):
    generator = np.random.default_rng(seed)
    shape = (100, len(pred))
    rows = pred * generator.lognormal(0, 0.3, shape) + generator.normal(0, sd, shape)
    return one_bin(rows[0], PRED=pred), rows[1:]


def logged(table, unit=1):
    return table.assign(DV=np.log(unit * table["DV"]), PRED=np.log(unit * table["PRED"]))


@pytest.mark.parametrize(("low", "n_left_out"), [(1e-7, 10), (0.005, 10), (0.025, 0), (0.1, 0)])
def test_a_prediction_near_the_bound_is_left_out_if_it_would_swamp_its_bin(low, n_left_out):
    observed, matrix = with_additive_error(np.append(np.linspace(1, 3, 40), np.full(10, low)))
    found = pc.vpc(observed, matrix, pred="PRED")
    assert found.n_records == 50 - n_left_out == 50 - found.exclusions["n"].sum()
    assert ("swamp" in method_of(found)) == bool(n_left_out)
    for options in ({"near_bound": "keep"}, {"convention": "psn"}, {"correction": "additive"}):
        assert pc.vpc(observed, matrix, pred="PRED", **options).n_records == 50


@pytest.mark.parametrize(("low", "n_records"), [(1e-7, 80), (3e-4, 110)])
def test_such_predictions_may_fill_a_bin(low, n_records):
    observed, matrix = with_additive_error(np.append(np.linspace(1, 3, 80), np.full(30, low)))
    observed["TIME"] = np.where(observed.index < 70, 5, 0)
    assert pc.vpc(observed, matrix, pred="PRED", bins=[0, 1, 6]).n_records == n_records


def test_near_the_bound_without_replicates_of_each_record():
    observed, matrix = with_additive_error(np.append(np.linspace(1, 3, 40), [0.0015, 0.0025]))
    simulated = pd.concat(observed.assign(DV=row, REP=i) for i, row in enumerate(matrix))
    assert pc.vpc(observed, pred="PRED").n_records == 41
    assert list(pc.vpc(observed, simulated, pred="PRED", design="other").exclusions["n"]) == [1, 99]


@pytest.mark.parametrize("design", ["observed", "other"])
@pytest.mark.parametrize("unit", [1, 10, 1000])
def test_a_log_scale_outcome_is_corrected_additively(trial, unit, design):
    logs = [logged(table, unit) for table in trial]
    found = pc.vpc(*logs, pred="PRED", design=design)
    assert_same(found.summary, pc.vpc(*logs, pred="PRED", correction="additive", design=design).summary)
    assert "Additive correction" in section_of(found).figures[0].caption
    assert "(additive)" in pc.plot(found).labels.y
    assert pc.vpc(*trial, pred="PRED", design=design).options.kind == "proportional"


def test_the_correction_is_not_inferred_where_one_is_asked_for(trial):
    logs = [logged(table, 1000) for table in trial]
    for options in ({"correction": "proportional"}, {"lower_bound": -1}, {"convention": "tidyvpc"}):
        assert pc.vpc(*logs, pred="PRED", **options).options.kind == "proportional"
    assert pc.vpc(logs[0], pred="PRED", back_transform="exp").options.kind == "additive"


@pytest.mark.parametrize(("elasticity", "kind"), [(0.2, "additive"), (0.4, "proportional")])
def test_how_little_the_spread_may_grow(elasticity, kind):
    pred = np.linspace(5, 15, 400)
    rows = pred + (1 + elasticity * (pred / 10 - 1)) * np.random.default_rng(1).normal(size=(100, 400))
    assert pc.vpc(one_bin(rows[0], PRED=pred), rows[1:], pred="PRED").options.kind == kind


def test_a_spread_that_is_flat_over_time_but_follows_the_dose_stays_proportional():
    time = np.repeat(np.arange(10.0), 40)
    dose = np.tile(np.linspace(0.9, 1.1, 40), 10)
    pred = dose * (20 - 1.5 * time)
    rows = pred + dose**2 * np.random.default_rng(1).normal(size=(100, 400))
    observed = one_bin(rows[0], PRED=pred).assign(TIME=time)
    assert pc.vpc(observed, rows[1:], pred="PRED").options.kind == "proportional"


def test_each_endpoint_gets_its_own_correction(trial):
    both = [pd.concat([table.assign(CMT=1), logged(table).assign(CMT=2)]) for table in trial]
    found = pc.vpc(*both, pred="PRED", bins=EDGES)
    for endpoint in (1, 2):
        alone = pc.vpc(*both, pred="PRED", bins=EDGES, filter=f"CMT == {endpoint}")
        assert_same(
            found.summary.query("CMT == @endpoint")[VALUES].reset_index(drop=True), alone.summary[VALUES]
        )
    assert "(partly additive)" in pc.plot(found).labels.y


def test_the_central_range_leaves_out_a_twentieth_of_the_first_hundred_replicates_on_each_side():
    matrix = np.tile(np.arange(1.0, 201)[:, None], 2)
    matrix[:60, 1] = np.nan
    low, high = central_range(Draws(matrix, np.arange(2)))
    assert (list(low), list(high)) == ([6, 63], [95, 98])


def with_growth(growth, n):
    """Predictions of 9 and 11, whose spread has exactly this growth, with a standard error of 0.2/√n."""
    side = np.resize([-1, -1, 1, 1], n)
    return 10.0 + side, 1 + growth * side / 10 + np.resize([-0.02, 0.02], n)


@pytest.mark.parametrize(("margin", "is_flat"), [(-0.001, True), (0.001, False)])
def test_overall_the_growth_must_be_two_standard_errors_below_three_tenths(margin, is_flat):
    pred, spread = with_growth(0.3 - 2 * 0.2 / np.sqrt(16) + margin, 16)
    assert spread_is_flat(np.ones(16), pred, spread) == is_flat


@pytest.mark.parametrize(("margin", "is_flat"), [(-0.001, True), (0.001, False)])
def test_within_twenty_groups_of_time_it_must_not_be_two_standard_errors_above(margin, is_flat):
    """Each of 40 times has one prediction, so that finer groups would show no growth."""
    pred, spread = with_growth(0.3 + 2 * 0.2 / np.sqrt(80) + margin, 80)
    change_over_time = np.repeat(np.linspace(-7, 7, 20), 4)
    assert spread_is_flat(np.repeat(np.arange(40.0), 2), pred + change_over_time, spread) == is_flat


@pytest.mark.parametrize(("n", "is_flat"), [(9, False), (10, True)])
def test_the_growth_is_judged_from_ten_records(n, is_flat):
    spread = np.append(np.ones(n), np.nan)
    assert spread_is_flat(np.ones(n + 1), np.arange(1.0, n + 2), spread) == is_flat


def n_left_out(n_low, share, widening, time):
    """Nine records, and low ones with a share of their height and a multiple of their corrected spread."""
    height = np.repeat([3, 3 * share], [9, n_low])
    spread = height * np.repeat([0.1, 0.1 * widening], [9, n_low])
    records = at_times(np.repeat([5, time], [9, n_low]), PRED=1 + height)
    matrix = 1 + height + spread * np.linspace(-1, 1, 20)[:, None]
    return pc.vpc(records, matrix, pred="PRED", lower_bound=1, bins="TIME").exclusions["n"].sum()


@pytest.mark.parametrize(("share", "widening", "n"), [(0.33, 10.1, 1), (0.34, 10.1, 0), (0.33, 9.9, 0)])
def test_near_the_bound_is_under_a_third_as_high_and_over_ten_times_as_wide_as_the_bin(share, widening, n):
    assert n_left_out(1, share, widening, time=5) == n


@pytest.mark.parametrize(("share", "widening", "n"), [(0.33, 1001, 3), (0.34, 1001, 0), (0.33, 999, 0)])
def test_or_over_a_thousand_times_as_wide_as_the_stratum(share, widening, n):
    assert n_left_out(3, share, widening, time=0) == n


@pytest.mark.parametrize(("low", "n_records"), [(0.00199, 4), (0.00201, 5)])
def test_without_replicates_it_is_under_a_thousandth_as_high_as_the_bin(low, n_records):
    assert pc.vpc(one_bin([1] * 5, PRED=[low, 1, 2, 3, 4]), pred="PRED").n_records == n_records
