import literal
import numpy as np
import pandas as pd
import pytest
from helpers import ANY_PREDICTIONS, assert_same, flat_predictions, refused, stays
from hypothesis import given, settings
from hypothesis import strategies as st

import predcheck as pc
from predcheck import simulate
from predcheck.numerics.cohort import aalen_johansen

STATES = ["A", "B", "Dead"]


def observed(history, horizons, states, **options):
    summary = pc.horizon_error(
        history, flat_predictions(history["id"], horizons, states), **ANY_PREDICTIONS, **options
    ).summary
    return summary.pivot(index="horizon", columns="state", values="observed")[states].to_numpy()


def reversible(seed, n=14):
    """Whole-number times, so ties are common; mixed first states, and some late entry."""
    generator, rows = np.random.default_rng(seed), [(-1, 0, 30, "A", "B"), (-1, 30, 31, "B", "Dead")]
    for subject in range(n):
        time, state = int(generator.random() < 0.2) * 3, generator.choice(["A", "B"])
        while state in ("A", "B"):
            stop, to = (
                time + generator.integers(1, 5),
                generator.choice(["B" if state == "A" else "A", "Dead", None], p=[0.5, 0.25, 0.25]),
            )
            rows.append((subject, time, stop, state, to))
            time, state = stop, to
    return stays(*rows)


def test_worked_occupancy():
    history = pd.DataFrame(
        {"time": np.repeat([6, 10, 24, 30], [36, 26, 24, 114]), "status": np.arange(200) < 86}
    )
    summary = pc.horizon_error(
        history, pc.Predictions(np.tile([0.2, 0.29, 0.38], (200, 1)), horizons=[6, 12, 24])
    ).summary
    assert list(summary["error"]) == pytest.approx([-0.02, 0.02, 0.05])
    assert list(summary["observed_se"]) == pytest.approx(
        [np.sqrt(o * (1 - o) / 200) for o in (0.18, 0.31, 0.43)]
    )
    assert list(summary["n_at_risk"]) == [200, 138, 138]


def test_worked_given_estimates():
    table = pd.DataFrame(
        {"horizon": [6, 12, 18], "observed": [0.12, 0.25, 0.3], "predicted": [0.1, 0.22, 0.34]}
    )
    result = pc.horizon_error(
        table.assign(observed_lower=table["observed"] - 0.05, observed_upper=table["observed"] + 0.05)
    )
    assert list(result.summary["error"]) == pytest.approx([0.02, 0.03, -0.04])
    assert list(result.summary["lower"]) == pytest.approx([-0.03, -0.02, -0.09])
    assert list(result.findings["kind"]) == ["sign change"]
    with refused("does not bound"):
        pc.horizon_error(table.assign(lower=table["observed"] - 0.05, upper=1))


def test_worked_competing_destinations_cancel():
    table = pd.DataFrame(
        {
            "horizon": [6, 12, 24] * 2,
            "state": list("AAABBB"),
            "observed": [0.15, 0.23, 0.25, 0.06, 0.11, 0.28],
            "predicted": [0.12, 0.2, 0.29, 0.08, 0.14, 0.24],
        }
    )
    result = pc.horizon_error(table)
    assert list(result.summary["error"]) == pytest.approx([0.03, -0.02, 0.03, -0.03, -0.04, 0.04])
    assert (
        "12 and 24, the errors for A and B"
        in result.findings.set_index("kind").loc["cancelling errors", "sentence"]
    )


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from([0, 2]), st.sampled_from([9, 2**22]))
def test_estimates_and_errors_equal_the_literal_version(seed, origin, block):
    history, horizons = reversible(seed), [3, 7.5]
    predictions = flat_predictions(history["id"], horizons, STATES)
    predictions["probability"] = np.random.default_rng(seed).random(len(predictions))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(aalen_johansen, "_PERIOD_VALUES", block)
        summary = pc.horizon_error(history, predictions, origin=origin, **ANY_PREDICTIONS).summary.set_index(
            ["horizon", "state"]
        )
    ids = list(history.query("start <= @origin < stop")["id"])
    for horizon in horizons:
        u = literal.influence(history, STATES, origin, horizon, ids)
        p = (
            predictions[predictions["horizon"] == horizon]
            .pivot(index="id", columns="state", values="probability")
            .loc[ids]
            .to_numpy()
        )
        expected = [
            literal.aalen_johansen(history, STATES, origin, horizon, dict.fromkeys(ids, 1)),
            np.linalg.norm(u, axis=0),
            np.linalg.norm(u - (p - p.mean(axis=0)) / len(ids), axis=0),
        ]
        np.testing.assert_allclose(
            summary.loc[horizon].loc[STATES, ["observed", "observed_se", "error_se"]].T, expected, atol=1e-7
        )


def test_supplied_weights_equal_the_literal_version():
    history = reversible(3)
    weight = {subject: 0.5 + subject % 3 for subject in history.query("start == 0")["id"]}
    found = observed(history.assign(w=0.5 + history["id"] % 3), [6], STATES, weights="w")
    np.testing.assert_allclose(found[0], literal.aalen_johansen(history, STATES, 0, 6, weight))


def test_weights_within_strata_equal_inverse_censoring_weights():
    generator = np.random.default_rng(1)
    frail = np.arange(400) % 2 == 0
    death, dropout = (
        generator.exponential(np.where(frail, 2, 20)),
        generator.exponential(np.where(frail, 3, 40)),
    )
    history = pd.DataFrame(
        {"time": np.minimum(death, dropout), "status": death < dropout, "frail": frail}
    ).sort_values("time")
    step = 1 - ~history["status"] / (history.groupby("frail").cumcount(ascending=False) + 1)
    weight = 1 / step.groupby(history["frail"]).cumprod()
    result = pc.horizon_error(history, pc.Predictions(np.zeros((400, 1)), horizons=[3]), censoring_by="frail")
    assert result.summary["observed"][0] == pytest.approx(
        weight[history["status"] & (history["time"] <= 3)].sum() / 400
    )


@given(st.integers(0, 10**6))
def test_row_order_id_type_and_noise_change_nothing(seed):
    history = reversible(seed)
    predictions = flat_predictions(history["id"], [3, 6], STATES, 1 / 3)
    noise = 1 + 1e-13 * np.random.default_rng(seed).normal(size=(2, len(history)))
    other = history.assign(
        id="s" + history["id"].astype(str), start=history["start"] * noise[0], stop=history["stop"] * noise[1]
    )
    shuffled = [
        t.sample(frac=1, random_state=seed)
        for t in (other, predictions.assign(id="s" + predictions["id"].astype(str)))
    ]
    assert_same(
        pc.horizon_error(*shuffled).summary, pc.horizon_error(history, predictions).summary, rtol=1e-6
    )


def test_an_event_at_a_horizon_has_happened_and_precedes_censoring():
    history = stays((1, 0, 5, "A", "Dead"), (2, 0, 5, "A", None), (3, 0, 9, "A", None))
    np.testing.assert_allclose(observed(history, [4.999, 5], ["Dead"]), [[0], [1 / 3]])


def test_past_the_last_follow_up():
    np.testing.assert_allclose(
        observed(stays((1, 0, 2, "A", "Dead"), (2, 0, 5, "A", None)), [5, 6], ["Dead"]), [[0.5], [np.nan]]
    )
    np.testing.assert_allclose(
        observed(stays((1, 0, 2, "A", None), (2, 0, 5, "A", "Dead")), [6], ["Dead"]), [[1]]
    )


def test_everyone_censored():
    history = stays(*[(i, 0, 5 + i, "A", None) for i in range(10)])
    row = pc.horizon_error(history, flat_predictions(range(10), [7], ["Dead"])).summary.iloc[0]
    assert (row["observed"], row["error"], row["lower"]) == (0, -0.25, -0.25)
    assert row["observed_upper"] == pytest.approx(1.959964**2 / (8 + 1.959964**2))


def test_same_day_chains_are_folded_but_count_as_entered():
    history = stays((1, 3, 3, "C", "Dead"), (1, 0, 3, "A", "B"), (1, 3, 3, "B", "C"), (2, 0, 9, "A", None))
    np.testing.assert_allclose(observed(history, [4], ["B", "C", "Dead"]), [[0, 0, 0.5]])
    np.testing.assert_allclose(
        observed(history, [4], ["B", "C", "Dead"], estimand="ever_entered"), [[0.5, 0.5, 0.5]]
    )
    result = pc.horizon_error(history, flat_predictions([1, 2], [4], ["Dead"]))
    assert "2 stays of no length" in result.notes[1]


def test_an_event_at_time_zero_comes_just_after_the_origin():
    history = stays((1, 0, 0, "A", "Dead"), (2, 0, 0, "A", "B"), (2, 0, 9, "B", None), (3, 0, 9, "A", None))
    np.testing.assert_allclose(observed(history, [0, 1], STATES, start_state="A"), [[1, 0, 0], [1 / 3] * 3])


def test_ever_entered_never_falls():
    history = stays((1, 0, 1, "A", "B"), (1, 1, 2, "B", "A"), (1, 2, 9, "A", None), (2, 0, 9, "A", None))
    np.testing.assert_allclose(observed(history, [1, 3], ["B"]), [[0.5], [0]])
    np.testing.assert_allclose(
        observed(history, [1, 3], ["A", "B"], estimand="ever_entered"), [[1, 0.5], [1, 0.5]]
    )


def test_cohort_flow_and_spans():
    history = stays(
        (1, 0, 1, "A", "Dead"), (2, 0, 2, "A", None), (3, 4, 9, "A", None), (4, 0, 9, "B", None),
        (5, 0, 4, "A", "B"), (5, 4, 7, "B", "Dead"), (6, 0, 5, "A", None), (7, 2, 9, "A", None),
    )  # fmt: skip
    result = pc.horizon_error(
        history, flat_predictions([5, 6, 7], [5, 8], ["Dead"]), origin=2, start_state="A"
    )
    assert (result.n_subjects, result.exclusions["n"].tolist()) == (3, [1, 1, 1, 1])
    assert result.spans.to_dict("list") == {
        "start": [2, 5],
        "end": [5, 8],
        "at_risk": [3, 2],
        "to B": [1, 0],
        "to Dead": [0, 1],
        "censored": [1, 0],
    }


def test_subgroups_and_models(cohort):
    history, predictions = cohort
    shrunk = predictions.assign(probability=(predictions["probability"] + 1 / 3) / 2)
    both = pc.horizon_error(history, {"full": predictions, "shrunk": shrunk}, by="stage").summary
    alone = pc.horizon_error(history[history["stage"] == "II"], shrunk).summary
    assert_same(both.query("stage == 'II' and model == 'shrunk'")[list(alone)].reset_index(drop=True), alone)
    long = pd.concat([predictions.assign(model="full"), shrunk.assign(model="shrunk")]).merge(
        history[["id", "stage"]].drop_duplicates()
    )
    assert_same(pc.horizon_error(history.drop(columns="stage"), long, by="stage").summary, both)


def test_bootstrap_agrees_with_influence_and_a_refit_adds_its_variability(cohort):
    history, predictions = cohort
    usual = pc.horizon_error(*cohort).summary
    resampled = pc.horizon_error(*cohort, uncertainty="bootstrap", resamples=400).summary
    np.testing.assert_allclose(
        resampled[["observed_se", "error_se"]], usual[["observed_se", "error_se"]], rtol=0.15
    )

    def refit(resample):
        """The resample's own estimate for everyone, so its error is always zero."""
        flat = flat_predictions(resample["id"], [2, 4, 6, 8], simulate.ILLNESS_STATES, 1 / 3)
        own = pc.horizon_error(resample, flat).summary
        return flat.drop(columns="probability").merge(
            own[["horizon", "state"]].assign(probability=own["observed"])
        )

    refitted = pc.horizon_error(history, predictions, refit=refit, resamples=20).summary
    assert refitted["error_se"].max() < 1e-9 < refitted["observed_se"].min()


def test_coherence_and_findings():
    history, predictions = simulate.illness_death(3000, 1)
    result = pc.horizon_error(history, predictions)
    assert result.coherence.empty
    assert set(result.findings["kind"]) == {"sign change", "sustained departure", "cancelling errors"}
    predictions.loc[predictions.eval("id == 7 and horizon == 2 and state == 'Dead'"), "probability"] = 1.1
    found = pc.horizon_error(history, predictions, allow="outside_0_1").coherence
    assert (len(found), set(found["examples"]), set(found["n_subjects"])) == (3, {"7"}, {1})


def test_agreement_at_the_last_horizon_that_hides_an_error():
    table = pd.DataFrame({"horizon": [1, 2], "observed": [0.3, 0.5], "predicted": [0.2, 0.5]})
    assert list(pc.horizon_error(table).findings["kind"]) == ["hidden by the last horizon"]
