import numpy as np
import pandas as pd
import pytest
from cohorts import HAZARD, HISTORY, HORIZONS, ILLNESS, RISK, cohort_of, every_check, summary, survival
from helpers import refused

import predcheck as pc
from predcheck import simulate
from predcheck.checks.cohort.cells.plausibility import looks_reversed

CUBE = ILLNESS.predictions["probability"].to_numpy().reshape(300, 3, 3)


@every_check
@pytest.mark.parametrize(
    ("values", "horizons", "options", "cause", "allowance"),
    [
        (np.log(HAZARD), HORIZONS, {}, "linear predictor", "outside_0_1"),
        (HAZARD, HORIZONS, {}, "cumulative hazard", "outside_0_1"),
        (HAZARD / 4, HORIZONS, {"horizons": [1]}, "cumulative hazard", "outside_0_1"),
        (100 * RISK, HORIZONS, {}, "percentages", "outside_0_1"),
        (1 - RISK, HORIZONS, {}, "like a survival probability", "like_survival"),
        (1 - RISK, HORIZONS, {"horizons": [3]}, "like a survival probability", "like_survival"),
        (1 - RISK[:, 1], [3], {}, "like a survival probability", "like_survival"),
        (RISK, HORIZONS, {"origin": 1}, "which is the origin", "risk_at_origin"),
        (RISK, np.divide(HORIZONS, 365), {}, "days and years", "other_time_scale"),
        (RISK, np.divide(HORIZONS, 12), {}, "days and years", "other_time_scale"),
        (RISK, np.multiply(HORIZONS, 365), {}, "days and years", "other_time_scale"),
    ],
)
def test_numbers_that_are_probably_something_else(check, values, horizons, options, cause, allowance):
    predictions = pc.Predictions(values, horizons=horizons)
    with refused(f"{cause}.*allow='{allowance}'"):
        check(HISTORY, predictions, **options)
    assert check(HISTORY, predictions, allow=allowance, **options).n_subjects > 200


def test_a_named_state_is_checked_too():
    with refused("falls with the horizon for Event"):
        summary(HISTORY, pc.Predictions(1 - RISK, horizons=HORIZONS, states="Event"))
    for values, horizons in ((RISK, HORIZONS), (RISK[:, 1], [3])):
        with refused("for Event-free"):
            summary(HISTORY, pc.Predictions(values, horizons=horizons, states="Event-free"))


@pytest.mark.parametrize("states", [[], ["Ill"]])
def test_a_transposed_array(states):
    predictions = pc.Predictions(
        CUBE.swapaxes(1, 2), horizons=[8 / 3, 16 / 3, 8], states=simulate.ILLNESS_STATES
    )
    with refused("sum to .*transposed"):
        summary(ILLNESS.history, predictions, states=states)


def test_rounded_or_poor_predictions_are_not_refused():
    assert summary(ILLNESS.history, ILLNESS.predictions.round(2))["error"].abs().max() < 0.1
    assert (
        summary(HISTORY, pc.Predictions(np.where(RISK > 0.99, 1.0004, RISK), horizons=HORIZONS))["error"]
        .abs()
        .max()
        < 0.1
    )
    for seed in range(40):
        history, hazard = survival([30, 300][seed % 2], seed, [0.02, 0.25, 1][seed % 3], seed % 5 / 4 + 0.1)
        for factor in (0.4, 1, 2.5):
            result = pc.scores(history, -np.expm1(-factor * hazard[:, 1]), horizons=[3])
            assert result.n_subjects == len(history)


def refusal(history, predictions, **options):
    """The allowance that the error names, or None if there is no error."""
    try:
        cohort_of(history, predictions, **options)
    except pc.InputError as error:
        return str(error).split("allow=")[1].strip("'.")
    return None


def followed(n, until=100, n_events=0, start=0):
    """Subjects whose follow-up ends at `until`, but for `n_events` who die just after its start."""
    is_event = np.arange(n) < n_events
    stop = np.where(is_event, start + 1, until)
    stop[-1] = until + 1
    to = np.where(is_event | (stop > until), "Dead", None)
    return pd.DataFrame({"id": np.arange(n), "start": start, "stop": stop, "from": "A", "to": to})


def same_for_all(n, values, horizons, states="Dead"):
    return pc.Predictions(np.tile(values, (n, 1, 1)), horizons=horizons, states=states)


@pytest.mark.parametrize(("total", "is_refused"), [(0.85, True), (0.92, False), (1.08, False), (1.15, True)])
def test_the_usual_total_may_miss_one_by_a_tenth(total, is_refused):
    predictions = same_for_all(5, [[0.5, total - 0.5]], [50], ["A", "Dead"])
    assert refusal(followed(5), predictions) == ("wrong_sum" if is_refused else None)


def test_rounding_below_zero_at_an_unchecked_horizon_is_allowed():
    assert refusal(followed(5), same_for_all(5, [[-0.004], [0.1]], [20, 50]), horizons=[50]) is None


@pytest.mark.parametrize(("n_falling", "allowance"), [(4, None), (5, "like_survival")])
def test_falls_must_be_over_four_times_the_rises(n_falling, allowance):
    values = [[0.1, 0.2]] + [[0.2, 0.1]] * n_falling
    assert refusal(followed(n_falling + 1), pc.Predictions(values, horizons=[20, 50])) == allowance


@pytest.mark.parametrize(("n", "allowance"), [(19, None), (20, "like_survival")])
def test_a_reversal_at_one_horizon_needs_twenty_subjects(n, allowance):
    assert refusal(followed(n, n_events=2), same_for_all(n, [[0.9]], [50])) == allowance


def test_a_reversal_is_told_with_its_numbers():
    with refused("its mean is 0.9 where 0.1 is observed"):
        cohort_of(followed(20, n_events=2), same_for_all(20, [[0.9]], [50]))


def test_the_rule_for_a_reversal_equals_its_description():
    generator = np.random.default_rng(1)
    verdicts = []
    for _ in range(1500):
        level, spread, truth, effect = generator.uniform([0.1, 0, 0, -0.2], [0.9, 0.1, 1, 0.3])
        x = generator.uniform(-1, 1, 200)
        p = level + spread * x
        y = 1.0 * (generator.random(200) < truth + effect * x)
        y += generator.normal(0, 0.3, 200)  # Pseudo-values are not only 0 and 1.
        w = generator.uniform(0.2, 1.8, 200)
        mean, observed = p @ w / w.sum(), y @ w / w.sum()
        gain = w * ((y - p) ** 2 - (y - (1 - p)) ** 2)
        covariance = w * (y - observed) * (p - mean)
        z_gain, z_ranking = (terms.mean() / max(terms.std(), 1e-9) * 200**0.5 for terms in (gain, covariance))
        fits = abs(1 - mean - observed) <= max(0.1, abs(mean - observed) / 2)
        verdicts.append(z_gain > 2.5 and fits and z_ranking < (2 if mean > 0.5 else -2))
        assert looks_reversed(p, y, w) == verdicts[-1]
    assert 100 < sum(verdicts) < 1400


@pytest.mark.parametrize(
    ("values", "states", "allowance"),
    [
        ([0.004], ["Dead"], None),
        ([0.006], ["Dead"], "risk_at_origin"),
        ([0.996], ["A"], None),
        ([0.994, 0.001], ["A", "Dead"], "risk_at_origin"),
    ],
)
def test_the_risk_at_the_origin_may_be_rounding(values, states, allowance):
    assert refusal(followed(5), same_for_all(5, [values], [0], states)) == allowance


@pytest.mark.parametrize(("horizon", "allowance"), [(150, None), (152, "other_time_scale")])
def test_a_first_horizon_five_times_as_late_as_the_end(horizon, allowance):
    history = followed(5, until=109, start=100)
    assert refusal(history, same_for_all(5, [[0.2]], [horizon]), origin=100) == allowance


@pytest.mark.parametrize(
    ("n", "risk", "n_events", "horizon", "is_refused"),
    [
        (100, 0.3, 7, 114, True),
        (100, 0.3, 8, 114, False),  # Not under a quarter of those expected.
        (100, 0.3, 7, 116, False),  # Not within the first 15% of the follow-up.
        (100, 0.12, 1, 114, True),
        (100, 0.12, 2, 114, False),  # Chance could explain it.
        (400, 0.06, 0, 114, True),
        (400, 0.04, 0, 114, False),  # Too small a risk.
    ],
)
def test_horizons_that_come_before_their_events(n, risk, n_events, horizon, is_refused):
    history = followed(n, until=200, n_events=n_events, start=100)
    allowance = refusal(history, same_for_all(n, [[risk]], [horizon]), origin=100)
    assert allowance == ("other_time_scale" if is_refused else None)


def test_a_state_that_nobody_entered_is_looked_at_too():
    values = [[0.7, 0.1, 0.2], [0.7, 0.2, 0.1]]
    assert refusal(followed(5), same_for_all(5, values, [20, 50], ["A", "Dead", "Lost"])) == "like_survival"
