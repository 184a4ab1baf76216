import dataclasses

import literal
import numpy as np
import pandas as pd
import pytest
from helpers import EDGES, assert_same, matrix_of, one_bin, refused
from hypothesis import given
from hypothesis import strategies as st

import predcheck as pc
from predcheck import simulate

TIMES = [1.0, 1.2, 1.5, 1.8, 2.2, 2.7, 3.1, 3.5, 4.4, 5.2, 6.3, 8.0, 9.0, 10.5, 12.0]
VALUES = ["observed", "lower", "median", "upper"]
seeds = st.integers(0, 10**6)


def bins_of(times, **options):
    return pc.vpc(pd.DataFrame({"TIME": times, "DV": np.arange(len(times))}), **options).bins


@pytest.mark.parametrize(
    ("bins", "counts"),
    [
        ([0, 3, 7, 13], [6, 5, 4]),
        ([0, 2, 3, 7, 13], [4, 2, 5, 4]),
        ([3, 7], [6, 5, 4]),
        ("3,7", [6, 5, 4]),
        ([-np.inf, 3, np.inf], [6, 9]),
        ([1, 8, 12], [11, 4]),
        ([0, 0.5, 13], [0, 15]),
        ("centres:2,4,10", [6, 5, 4]),
        ("equal_width:2", [11, 4]),
        ("equal_count:3", [5, 5, 5]),
        (2, [10, 5]),
    ],
)
def test_bin_schemes(bins, counts):
    assert list(bins_of(TIMES, bins=bins)["n"]) == counts


def test_tied_times_are_never_split():
    assert list(bins_of([1] * 7 + [2] * 2 + [3], bins="equal_count:5")["n"]) in ([7, 2, 1], [7, 3])


def test_psn_bins_include_their_upper_edge():
    assert list(bins_of([0, 1, 1, 2], bins=[0, 1, 2], convention="psn")["n"]) == [3, 1]


def test_sparse_bin_and_its_merge():
    times = [*np.linspace(0, 1.9, 8), 2, 2.5, *np.linspace(3, 8, 11)]
    options = {"bins": [0, 2, 3, 8], "quantiles": [0.1, 0.9]}
    middle = bins_of(times, **options).iloc[1]
    assert (middle["n"], middle["ranks"], middle["coarse"], middle["n_needed"]) == (
        2,
        "1, 2",
        "10th, 90th",
        11,
    )
    assert (middle["merge_with"], middle["merged_n"], middle["merged_span"]) == (1, 10, 2.5)
    merged = bins_of(times, **options | {"bins": [0, 2, 8]}).iloc[1]
    assert (merged["n"], merged["span"], merged["ranks"], merged["coarse"]) == (13, 6, "2, 12", "")
    assert bins_of(times, min_count=5, **options)[["left", "right", "n"]].to_numpy().tolist() == [
        [0, 3, 10],
        [3, 8, 11],
    ]


def test_bins_for_each_stratum(trial):
    result = pc.vpc(*trial, by="SEX", bins={"Female": [0, 5, 30], "Male": 3})
    assert result.bins.groupby("SEX").size().to_dict() == {"Female": 2, "Male": 3}
    with refused("no entry for the stratum 'Male'"):
        pc.vpc(*trial, by="SEX", bins={"Female": 2})


def test_worked_correction():
    result = pc.vpc(one_bin([7.2, 11.0, 9.6], PRED=[8, 10, 12]), pred="PRED", quantiles=[0.5])
    assert list(result.records["corrected"]) == pytest.approx([9, 11, 8])
    assert result.summary["observed"][0] == pytest.approx(9)


@pytest.mark.parametrize(("reference", "value"), [("median", 2), ("mean", 4), ([7], 7)])
def test_reference(reference, value):
    result = pc.vpc(one_bin([1, 2, 9], PRED=[1, 2, 9]), pred="PRED", reference=reference)
    assert list(result.records["corrected"]) == pytest.approx([value] * 3)


def test_prediction_at_the_bound_is_excluded_and_below_it_refused():
    result = pc.vpc(one_bin([0, 2, 3], PRED=[0, 2, 3]), pred="PRED")
    assert (result.n_records, result.exclusions["n"].tolist()) == (2, [1])
    with refused(r"row 1.*additive.*lower_bound"):
        pc.vpc(one_bin([0, 2, 3], PRED=[-1, 2, 3]), pred="PRED")


@pytest.mark.parametrize(("n", "level", "rank"), [(100, 0.07, 7), (10, 0.5, 5), (1, 0.05, 1), (1, 0.95, 1)])
def test_exact_ranks(n, level, rank):
    assert pc.vpc(one_bin(np.arange(1, n + 1)), quantiles=[level]).summary["observed"][0] == rank


@pytest.mark.parametrize(("k", "interval", "ranks"), [(100, 0.9, [5, 95]), (1000, 0.95, [25, 975])])
def test_band_ranks(k, interval, ranks):
    summary = pc.vpc(one_bin([1]), np.arange(1, k + 1)[:, None], interval=interval).summary
    assert summary.loc[0, ["lower", "upper"]].tolist() == ranks


@pytest.mark.parametrize(
    ("value", "position", "excess"),
    [(9.0, "inside", 0), (11.2, "above", 0.8), (8.0, "below", 0.1), (10.4, "inside", 0)],
)
def test_position_in_the_band(value, position, excess):
    row = pc.vpc(one_bin([value]), np.linspace(8.1, 10.4, 20)[:, None]).summary.iloc[0]
    assert (row["position"], row["excess"]) == (position, pytest.approx(excess))


def test_too_few_replicates(trial):
    assert pc.vpc(trial.observed, matrix_of(trial)[:19]).n_replicates == 19
    with refused("at least 19 replicates, and there are 18"):
        pc.vpc(trial.observed, matrix_of(trial)[:18])


@given(
    seeds,
    st.sampled_from(["proportional", "additive"]),
    st.sampled_from([0.0, -2.0]),
    st.sampled_from([None, 0.7]),
)
def test_equals_the_literal_version(seed, correction, bound, lloq):
    bound = 0.0 if correction == "additive" else bound
    trial = simulate.pk_study(9, 25, seed)
    observed, levels = trial.observed, [0.07, 0.5, 0.9]
    found = pc.vpc(
        *trial,
        pred="PRED",
        bins=EDGES,
        quantiles=levels,
        interval=0.9,
        correction=correction,
        lower_bound=bound,
        lloq=lloq,
    )
    columns = (observed[name].tolist() for name in ("TIME", "DV", "PRED"))
    expected = literal.vpc(*columns, matrix_of(trial), EDGES, levels, 0.9, correction, bound, lloq or -np.inf)
    np.testing.assert_allclose(found.summary[VALUES], expected, rtol=1e-10, atol=1e-12)


def test_many_replicates_equal_the_literal_version():
    trial = simulate.pk_study(100, 1500, 1)
    found = pc.vpc(*trial, pred="PRED", bins=EDGES, quantiles=[0.5])
    columns = (trial.observed[name].tolist() for name in ("TIME", "DV", "PRED"))
    expected = literal.vpc(*columns, matrix_of(trial).tolist(), EDGES, [0.5], 0.95, "proportional")
    np.testing.assert_allclose(found.summary[VALUES], expected, rtol=1e-10)


@given(seeds)
def test_row_order_changes_nothing(seed):
    trial = simulate.pk_study(24, 20, seed)
    shuffled = [table.sample(frac=1, random_state=seed) for table in trial]
    first, second = (pc.vpc(*tables, pred="PRED", by="SEX") for tables in (trial, shuffled))
    assert_same(first.summary, second.summary)
    assert first.p_value == second.p_value


@given(seeds, st.sampled_from([1e-6, 1e3]))
def test_the_unit_of_y_only_scales_the_answer(seed, unit):
    trial = simulate.pk_study(12, 20, seed)
    scaled = [table.assign(DV=table["DV"] * unit, PRED=table["PRED"] * unit) for table in trial]
    first, second = (pc.vpc(*tables, pred="PRED") for tables in (trial, scaled))
    np.testing.assert_allclose(first.summary[VALUES] * unit, second.summary[VALUES])
    assert (first.p_value, list(first.summary["position"])) == (
        second.p_value,
        list(second.summary["position"]),
    )


@given(seeds, st.sampled_from(["proportional", "additive"]))
def test_constant_prediction_equals_no_correction(seed, correction):
    trial = simulate.pk_study(12, 20, seed)
    corrected = pc.vpc(trial.observed.assign(PRED=3.7), matrix_of(trial), pred="PRED", correction=correction)
    assert_same(corrected.summary, pc.vpc(*trial).summary)


def test_back_transform(trial):
    logs = [table.assign(DV=np.log(table["DV"]), PRED=np.log(table["PRED"])) for table in trial]
    options = {"pred": "PRED", "correction": "additive", "bins": EDGES}
    shown = pc.vpc(*logs, back_transform="exp", **options)
    assert_same(shown.summary[VALUES], np.exp(pc.vpc(*logs, **options).summary[VALUES]))


def test_inputs_are_untouched_and_the_result_is_frozen(trial):
    matrix = matrix_of(trial)
    result = pc.vpc(trial.observed, matrix, pred="PRED", lloq=0.5)
    np.testing.assert_array_equal(matrix, matrix_of(trial))
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.p_value = 1


def test_prediction_that_varies_between_replicates(trial):
    observed, simulated = trial
    factor = 1 + simulated["REP"] % 2
    adaptive = simulated.assign(DV=simulated["DV"] * factor, PRED=simulated["PRED"] * factor)
    with refused("pred_source"):
        pc.vpc(observed, adaptive, pred="PRED")
    assert_same(
        pc.vpc(observed, adaptive, pred="PRED", pred_source="replicate").summary,
        pc.vpc(*trial, pred="PRED").summary,
    )
    assert_same(
        pc.vpc(observed, adaptive, pred="PRED", pred_source="observed").summary,
        pc.vpc(observed, adaptive.drop(columns="PRED"), pred="PRED").summary,
    )


@pytest.mark.parametrize("column", ["DVID", "CMT"])
def test_endpoints_are_never_pooled_unasked(trial, column):
    both = [
        pd.concat([t.assign(**{column: 1}), t.assign(**{column: 2}, DV=t["DV"] * 100)]).sort_index(
            kind="stable"
        )
        for t in trial
    ]
    result, alone = pc.vpc(*both), pc.vpc(*trial).summary
    assert result.strata == (column,)
    assert_same(result.summary.loc[result.summary[column] == 1, VALUES], alone[VALUES])
    assert_same(pc.vpc(*both, filter=f"{column} == 1").summary, alone)
    assert pc.vpc(*both, pool_endpoints=True).strata == ()


@pytest.mark.parametrize(
    ("condition", "query"),
    [
        ("TIME <= 5", "TIME <= 5"),
        ("DOSE in 50, 400", "DOSE != 150"),
        ("sex != male", "SEX == 'Female'"),
        ({"SEX": "Male"}, "SEX == 'Male'"),
    ],
)
def test_filters(trial, condition, query):
    assert pc.vpc(*trial, filter=condition).n_records == len(trial.observed.query(query))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": "TIMES"}, "no column 'TIMES'.*Did you mean 'TIME'"),
        ({"by": "SEXX"}, "Did you mean 'SEX'"),
        ({"quantile": [0.5]}, "Did you mean 'quantiles'"),
        ({"quantiles": [5, 95]}, "between 0 and 1"),
        ({"interval": 95}, "interval is 95"),
        ({"bins": [3, 1]}, "increasing"),
        ({"bins": 10**6}, "the limit is"),
        ({"bins": "equal_width:100000"}, "the limit is"),
        ({"correction": "additive"}, "needs pred"),
        ({"filter": "TIME > 100"}, "no record left"),
        ({"filter": "__import__('os').getcwd()"}, "not one condition"),
        ({"filter": "TIME > 1 and DOSE == 50"}, "not one condition"),
    ],
)
def test_bad_options(trial, options, message):
    with refused(message):
        pc.vpc(*trial, **options)


def test_steep_jump_and_unstable_bins_are_named():
    time = np.linspace(0, 4, 400, endpoint=False)
    pred = np.where(time < 1, 1 + 9 * time, 10)
    matrix = pred * np.random.default_rng(1).lognormal(0, 0.1, (1001, 400))
    observed = pd.DataFrame({"TIME": time, "PRED": pred, "DV": matrix[0] * np.where(time >= 3, 1.5, 1)})
    options = {"pred": "PRED", "bins": [1, 2, 3], "quantiles": [0.5]}
    bins = pc.vpc(observed, matrix[1:], **options).bins
    assert (list(bins["steep"]), list(bins["jump"]), set(bins["unstable"])) == (
        [True, False, False, False],
        ["", "", "", "50th"],
        {""},
    )
    matrix[1] *= 3
    assert set(pc.vpc(observed, matrix[1:21], **options).bins["unstable"]) == {"50th"}


def test_sensitivity_keeps_a_real_finding_and_reports_every_scheme():
    result = pc.vpc(*simulate.pk_study(90, 99, 1, clearance=1.6), pred="PRED", bins=EDGES)
    table = result.sensitivity()
    assert len(table) == 4 * (result.summary["position"] != "inside").sum()
    assert table.query("bin == 4 and quantile == 0.5")["survives"].tolist() == [True] * 4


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


def test_one_side_alone(trial):
    both = pc.vpc(*trial, pred="PRED").summary
    simulation, observation = (
        pc.vpc(None, trial.simulated, pred="PRED").summary,
        pc.vpc(trial.observed, pred="PRED").summary,
    )
    assert_same(simulation[VALUES[1:]], both[VALUES[1:]])
    assert_same(observation[["observed"]], both[["observed"]])
    assert simulation["observed"].isna().all()
    assert observation["lower"].isna().all()


@pytest.mark.parametrize("bins", [8.0, np.float64(8), "8.0"])
def test_a_whole_number_is_a_count_of_bins(trial, bins):
    assert_same(pc.vpc(trial.observed, bins=bins).bins, pc.vpc(trial.observed, bins=8).bins)


def test_an_open_bin_whose_records_all_lie_on_its_edge():
    table = pd.DataFrame({"TIME": [0, 0, 1, 24, 24, 24], "DV": 1})
    assert list(pc.vpc(table, bins=[0, 24, np.inf]).bins["n"]) == [3, 3]
    assert list(pc.vpc(table, bins=[-np.inf, 0, 24], convention="psn").bins["n"]) == [2, 4]


def test_bins_for_a_stratum_that_does_not_exist(trial):
    bins = {"Male": 2, "Female": 3}
    assert len(pc.vpc(trial.observed, by="SEX", bins=bins, filter="SEX == Male").bins) == 2
    with refused("entry for 'Other'"):
        pc.vpc(trial.observed, by="SEX", bins=bins | {"Other": 2})
