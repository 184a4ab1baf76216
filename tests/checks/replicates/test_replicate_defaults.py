"""What the checks against replicates do by default about studies as they are really run."""

import numpy as np
import pandas as pd
import pytest
from helpers import EDGES, assert_same, matrix_of, method_of, one_bin, refused, section_of
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import predcheck as pc
from predcheck import simulate

LIMIT = 0.9
VALUES = ["observed", "lower", "median", "upper"]


def without_low_records(subjects=150, seed=1, **misfit):
    trial = simulate.pk_study(subjects, 99, seed, **misfit)
    kept = (trial.observed["DV"] >= LIMIT).to_numpy()
    return trial.observed[kept].reset_index(drop=True), matrix_of(trial)[:, kept]


@pytest.mark.parametrize("check", [pc.vpc, pc.npc, pc.npde])
def test_removed_records_are_allowed_for(check):
    trial = without_low_records()
    found = check(*trial, lloq=LIMIT)
    assert found.p_value > 0.05 >= check(*trial, lloq=LIMIT, removed=False).p_value
    assert "removed=False" in found.notes[-1]
    assert_same(check(*trial, lloq=LIMIT, removed=True).summary, found.summary)


def test_replicates_of_a_remaining_record_keep_their_order_within_the_limits():
    values = np.arange(1.0, 41)
    found = pc.vpc(
        one_bin([25]), values[:, None], lloq=20.5, uloq=30.5, removed=True, quantiles=[0.5], interval=0.5
    )
    assert list(found.summary.loc[0, VALUES]) == [25, 23, 25, 28]
    assert found.fractions.empty
    assert list(found.censoring["limit"]) == [20.5, 30.5]
    assert "confined" in method_of(found)


@pytest.mark.parametrize(("n_reaching", "is_removed"), [(37, False), (38, True)])
def test_removal_is_inferred_only_if_nearly_every_replicate_has_low_values(n_reaching, is_removed):
    matrix = np.random.default_rng(1).uniform(2, 3, (40, 10))
    matrix[np.arange(n_reaching), np.arange(n_reaching) % 10] = 0.5
    assert pc.vpc(one_bin(np.linspace(2, 3, 10)), matrix, lloq=1).fractions.empty == is_removed
    assert pc.vpc(one_bin(-np.linspace(2, 3, 10)), -matrix, uloq=-1).fractions.empty == is_removed


def test_removal_is_judged_for_each_endpoint_and_not_under_other_conventions():
    observed, simulated = simulate.pk_study(120, 60)
    observed = observed.assign(CMT=1 + observed["ID"] % 2)
    kept = ((observed["DV"] >= LIMIT) | (observed["CMT"] == 2)).to_numpy()
    inputs = (observed[kept], matrix_of(simulate.Trial(observed, simulated))[:, kept])
    assert set(pc.vpc(*inputs, lloq=LIMIT).fractions["CMT"]) == {2}
    assert set(pc.vpc(*inputs, lloq=LIMIT, convention="psn").fractions["CMT"]) == {1, 2}
    with refused("still has records beyond"):
        pc.vpc(observed, simulated, lloq=LIMIT, removed=True)
    with refused("removed has no use"):
        pc.vpc(observed, simulated, removed=True)


def test_on_another_design_removed_values_are_dropped():
    observed, simulated = simulate.pk_study(60, 40)
    options = {"design": "other", "bins": EDGES}
    kept = observed.query("DV >= @LIMIT")
    assert_same(
        pc.vpc(kept, simulated, lloq=LIMIT, **options).summary,
        pc.vpc(kept, simulated.query("DV >= @LIMIT"), **options).summary,
    )
    assert pc.vpc(kept, simulated, lloq=1e-3, **options).censoring["median"].notna().all()


def test_without_a_limit_the_finding_names_the_cause():
    observed, matrix = without_low_records()
    found = pc.vpc(observed, matrix, pred="PRED")
    assert found.p_value <= 0.05
    assert f"least observation (about {observed['DV'].min():.2g})" in section_of(found).brief
    assert found.likely_cause in found.notes
    assert not pc.vpc(observed, matrix, pred="PRED", removed=False).likely_cause
    assert not pc.vpc(*without_low_records(clearance=1.6), pred="PRED").likely_cause


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda y, pred: 1.15 * y, "lie above the model overall"),
        (lambda y, pred: y / 1.15, "lie below the model overall"),
        (lambda y, pred: pred * (y / pred) ** 1.3, "vary more than"),
        (lambda y, pred: pred * (y / pred) ** 0.7, "vary less than"),
    ],
)
def test_the_finding_says_which_part_rejects(change, words):
    observed, simulated = simulate.pk_study(120, 99)
    found = pc.vpc(observed.assign(DV=change(observed["DV"], observed["PRED"])), simulated, pred="PRED")
    assert words in section_of(found).brief.lower()
    overall = found.parts[1:]
    sides = np.select(
        [overall["observed"] < overall["lower"], overall["observed"] > overall["upper"]],
        ["below", "above"],
        "inside",
    )
    assert list(overall["position"]) == list(sides)
    assert "overall level and spread" in method_of(found)


def with_additive_error(pred, seed=1, sd=0.05):
    generator = np.random.default_rng(seed)
    shape = (100, len(pred))
    rows = pred * generator.lognormal(0, 0.3, shape) + generator.normal(0, sd, shape)
    return one_bin(rows[0], PRED=pred), rows[1:]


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


def logged(table, unit=1):
    return table.assign(DV=np.log(unit * table["DV"]), PRED=np.log(unit * table["PRED"]))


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


def test_censored_records_keep_a_prediction_and_lose_a_likelihood(trial):
    observed, matrix = trial.observed, matrix_of(trial)
    options = {"pred": "PRED", "lloq": 0.6, "bins": EDGES}
    is_censored = observed["DV"] < 0.6
    assert not any("likelihood" in note for note in pc.vpc(observed, matrix, **options).notes)
    likelihood = observed.assign(PRED=observed["PRED"].mask(is_censored, np.linspace(0.01, 1, len(observed))))
    medians = observed.assign(PRED=observed["PRED"].mask(is_censored, np.median(matrix, axis=0)))
    assert_same(pc.vpc(likelihood, matrix, **options).summary, pc.vpc(medians, matrix, **options).summary)


@settings(max_examples=12)
@given(
    st.integers(0, 10**6),
    st.sampled_from([1 / 24, 60, 1e-7]),
    st.sampled_from([1e-9, 0.01, 1000]),
    st.sampled_from(["auto", "kmeans", 4, "equal_width:6"]),
)
def test_no_result_depends_on_the_unit_of_x_or_y(seed, x_unit, y_unit, bins):
    trial = simulate.pk_study(20, 30, seed)
    observed = trial.observed.assign(TIME=trial.observed["TIME" if seed % 2 else "NTIME"].round())

    def outcomes(x, y):
        scaled = observed.assign(TIME=x * observed["TIME"], DV=y * observed["DV"], PRED=y * observed["PRED"])
        inputs, options = (scaled, y * matrix_of(trial)), {"lloq": 0.6 * y, "bins": bins}
        results = [
            pc.vpc(*inputs, pred="PRED", **options),
            pc.npde(*inputs, **options),
            pc.npc(*inputs, **options),
        ]
        return [
            [each.p_value, *each.bins["n"], *each.summary["position"].fillna(""), each.notes]
            for each in results
        ]

    assert outcomes(x_unit, y_unit) == outcomes(1, 1)


VISITS = np.array([0, 0.25, 0.5, 1, 2, 4, 8, 24, 168, 336, 2016])


def automatic_counts(x, ids=None, **options):
    records = pd.DataFrame({"TIME": x, "DV": 1.0, "ID": np.arange(len(x)) if ids is None else ids})
    return list(pc.vpc(records, **options).bins["n"])


@pytest.mark.parametrize("subjects", [12, 60, 1000])
@pytest.mark.parametrize("share_off_time", [0, 0.3, 1])
def test_automatic_bins_find_a_rich_first_day_in_a_long_study(subjects, share_off_time):
    generator = np.random.default_rng(1)
    x = np.repeat(VISITS, subjects)
    actual = np.where(generator.random(len(x)) < share_off_time, x * generator.lognormal(0, 0.05, len(x)), x)
    assert automatic_counts(actual.round(2)) == [subjects] * len(VISITS)


def test_a_small_substudy_keeps_its_visits_unless_a_count_is_stated():
    sizes = [10] * 7 + [300] * 4
    x = np.repeat(VISITS, sizes)
    assert automatic_counts(x) == sizes
    assert min(automatic_counts(x, min_count=11)) >= 11
    assert len(automatic_counts(np.repeat(2.0 ** np.arange(50) / 1e9 + np.arange(50), 10))) < 35


@pytest.mark.parametrize(("n", "usual"), [(15, 1), (300, 9), (5000, 12)])
@pytest.mark.parametrize("step", [1e-9, 0.25])
def test_evenly_spread_times_get_the_usual_number_of_bins(n, usual, step):
    counts = automatic_counts((np.linspace(0, 24, n) / step).round() * step)
    assert len(counts) == usual
    assert max(counts) < 1.3 * min(counts)


def test_a_wide_cluster_is_split_unless_it_is_one_visit():
    day = np.linspace(0.1, 24, 200)
    assert automatic_counts(np.append(day, 672 + day))[-2:] == [40, 200]
    assert automatic_counts(np.append(day, 672 + day), np.arange(400) % 50) == [40] * 10
    assert len(automatic_counts(np.random.default_rng(1).exponential(5, 50_000))) < 17


def staggered(end=52, n=120, k=59):
    generator = np.random.default_rng(1)
    event = generator.exponential(40, (k + 1, n))
    last = np.broadcast_to(end, event.shape).astype(float)
    last[0] = np.minimum(generator.uniform(10, 50, n), generator.exponential(60, n))
    columns = {"TIME": np.minimum(event, last), "DV": (event <= last).astype(int)}
    rows = pd.DataFrame(
        {"ID": np.resize(np.arange(n), event.size), **{k: v.ravel() for k, v in columns.items()}}
    )
    return rows[:n], rows[n:]


def censored_like(observed, simulated, is_counted, seed=1):
    """The replicates under the ends that the documented draw gives."""
    counted = stats.CensoredData.right_censored(observed["TIME"], ~is_counted)
    curve, times = stats.ecdf(counted).sf, np.sort(observed["TIME"][is_counted])
    uniform = np.random.default_rng(seed).random(len(observed))[
        stats.rankdata(observed["ID"].astype(str).to_numpy(str), "ordinal").astype(int) - 1
    ]
    ends = [
        next((c for c in times if curve.evaluate(c) < u * curve.evaluate(time)), np.inf) if event else time
        for time, event, u in zip(observed["TIME"], observed["DV"], uniform, strict=True)
    ]
    ends = np.resize(ends, len(simulated))
    return simulated.assign(
        TIME=np.minimum(simulated["TIME"], ends), DV=simulated["DV"] * (simulated["TIME"] <= ends)
    )


@pytest.mark.parametrize("ends", ["common", "planned", "too little dropout"])
def test_replicates_are_censored_as_the_data_were(ends):
    observed, _ = staggered()
    is_counted = observed["DV"] == 0
    end = 52.0
    if ends == "planned":  # Half of the censored subjects reached their planned end.
        is_counted &= observed["ID"] % 2 == 0
        end = observed["TIME"] + np.where(is_counted | (observed["DV"] == 1), 5, 0)
    if ends == "too little dropout":
        end = np.minimum(np.random.default_rng(2).exponential(900, (60, 120)), 52)
    simulated = staggered(end)[1]
    found = pc.event_vpc(observed, simulated, times=[10, 20, 30], seed=3)
    expected = censored_like(observed, simulated, is_counted, 3)
    assert_same(
        found.summary, pc.event_vpc(observed, expected, times=[10, 20, 30], follow_up="simulated").summary
    )
    assert "censored alike" in found.notes[-1]
    assert_same(pc.event_vpc(observed[::-1], simulated, times=[10, 20, 30], seed=3).summary, found.summary)


def test_replicates_with_their_own_dropout_or_another_convention_are_left_alone():
    for trial, options in ((simulate.event_study(100, 40), {}), (staggered(), {"convention": "psn"})):
        found = pc.event_vpc(*trial, times=[10, 30], **options)
        assert_same(
            found.summary, pc.event_vpc(*trial, times=[10, 30], follow_up="simulated", **options).summary
        )


def test_curves_are_compared_only_as_far_as_both_sides_go():
    observed, simulated = staggered(20)
    found = pc.event_vpc(observed, simulated)
    np.testing.assert_allclose(found.summary["time"], np.linspace(0, 20, 101))
    assert found.p_value > 0.05 >= pc.event_vpc(observed, simulated, follow_up="simulated").p_value
    assert list(pc.event_vpc(observed, simulated, times=[20, 21]).summary["lower"].isna()) == [False, True]
    short = observed.assign(TIME=observed["TIME"].clip(upper=15), DV=observed["DV"] * (observed["TIME"] < 15))
    with_dropout = staggered(np.minimum(np.random.default_rng(2).exponential(20, (60, 120)), 52))[1]
    assert (
        pc.event_vpc(short, with_dropout, times=[5, 10, 40]).p_value
        == pc.event_vpc(short, with_dropout, times=[5, 10]).p_value
    )


@pytest.mark.parametrize("unit", [1 / 7, 1 / 365.25, 24])
def test_the_unit_of_event_times_changes_nothing(unit):
    tables = [table.assign(TIME=np.ceil(table["TIME"])) for table in staggered()]
    first, second = (
        pc.event_vpc(*(table.assign(TIME=table["TIME"] * each) for table in tables)) for each in (1, unit)
    )
    assert_same(first.summary.drop(columns="time"), second.summary.drop(columns="time"))
