import numpy as np
import pandas as pd
import pytest
from figures import PREDICTIONS, built, finished, texts
from helpers import assert_same
from layout import words
from plotnine import aes, facet_grid, ggplot, ylim

import predcheck as pc
from predcheck import simulate


def test_horizon_facets_share_or_split_the_cohort(cohort):
    history, predictions = cohort
    models = pd.concat([predictions.assign(fit="a"), predictions.assign(fit="b", probability=1 / 3)]).rename(
        columns={"state": "to"}
    )
    mapping = aes("horizon", "probability", subject="id", state="to", model="fit", color="fit")
    plot = (
        ggplot(models, mapping)
        + pc.geom_horizon_error(history)
        + pc.geom_at_risk(history)
        + facet_grid("stage", "to")
        + ylim(-0.1, 0.1)
    )
    expected = pc.horizon_error(history, pc.Predictions(models, state="to", model="fit"), by="stage").summary
    assert_same(pc.plot_data(plot), expected)
    parts = built(plot)[0]
    points = pd.concat([parts["points"], parts["thin"]])
    assert (points["PANEL"].nunique(), points["color"].nunique(), sorted(points["y"])) == (
        9,
        2,
        sorted(expected["error"]),
    )


def test_given_estimates_in_the_grammar():
    table = pd.DataFrame({"month": [6, 12], "seen": [0.12, 0.25], "predicted": [0.1, 0.22]})
    parts, figure = built(ggplot(table, aes("month", observed="seen")) + pc.geom_horizon_error())
    assert list(parts["points"]["y"]) == pytest.approx([0.02, 0.03])
    assert {"↑ Underprediction", "↓ Overprediction"} <= set(words(figure))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("scores", {}),
        ("calibration", {"horizons": [4]}),
        ("subgroup_error", {"subgroups": "stage", "horizons": [4]}),
        ("pseudo_residuals", {"covariate": "age", "horizons": [4]}),
    ],
)
def test_cohort_geoms_equal_their_functions(cohort, name, options):
    plot = ggplot(cohort.predictions, PREDICTIONS) + getattr(pc, f"geom_{name}")(cohort.history, **options)
    assert_same(pc.plot_data(plot), getattr(pc, name)(*cohort, **options).summary)
    assert len(built(plot)[1].axes) == (9 if name == "scores" else 3)


def survival(cohort, state="Dead", **options):
    return pc.horizon_error(*cohort, states=state, **options)


def test_only_an_absorbing_state_is_a_risk(cohort):
    risk = pc.plot(survival(cohort), value_labels={"state": {"Dead": "death"}}).labels
    assert risk.subtitle == "Error in the predicted risk (death; 150 subjects)"
    assert risk.y == "Observed − mean predicted risk"
    illness = pc.plot(survival(cohort, "Ill")).labels
    assert illness.subtitle == "Error in the predicted probability of being in a state (Ill; 150 subjects)"
    assert illness.y == "Observed − mean predicted probability"


@pytest.mark.parametrize(
    ("name", "options", "n_panels"),
    [
        ("horizon_error", {}, 2),
        ("scores", {}, 6),
        ("calibration", {}, 2),
        ("subgroup_error", {"subgroups": "stage"}, 2),
        ("pseudo_residuals", {"covariate": "age"}, 2),
    ],
)
def test_a_state_that_cannot_be_reached_has_no_panel(name, options, n_panels):
    history, predictions = simulate.illness_death(400, horizons=4)
    # Nobody gets well again, and the model knows it.
    predictions = predictions[predictions["horizon"] == predictions["horizon"].max()]
    share = predictions["id"] % 5 / 10
    probability = np.select(
        [predictions["state"] == "Ill", predictions["state"] == "Dead"], [0.3 + share, 0.7 - share]
    )
    check = getattr(pc, name)(
        history, predictions.assign(probability=probability), origin=2, start_state="Ill", **options
    )
    assert "Well" in set(check.summary["state"])
    figure = built(pc.plot(check))[1]
    assert len(figure.axes) == n_panels
    assert not any("Well" in text for text in texts(figure))


def test_calibration_panels_are_square_with_equal_axes_and_units():
    figure = built(finished("calibration"))[1]
    assert "Horizon 2 years, Ill" in words(figure)
    for ax in figure.axes:
        assert ax.get_xlim() == pytest.approx(ax.get_ylim())
        assert ax.bbox.width == pytest.approx(ax.bbox.height, rel=0.01)


@pytest.mark.parametrize("name", ["scores", "horizon_models"])
def test_models_stand_side_by_side_at_each_horizon(name):
    parts, _ = built(finished(name))
    places = parts["points"].pivot_table("x", ["PANEL", "horizon"], "model", observed=True)
    assert (places["Updated"] - places["Published"]).between(0.05, 0.5).all()
    np.testing.assert_allclose(places.mean(axis=1), places.index.get_level_values("horizon"))
    assert set(parts["bars"]["x"]) == set(parts["points"]["x"])


def test_numbers_at_risk_are_written_once():
    check = pc.horizon_error(*simulate.illness_death(), horizons=[2, 4])
    first = str(int(check.summary["n_at_risk"].iloc[0]))
    assert words(built(pc.plot(check))[1]).count(first) == 1


@pytest.mark.parametrize(
    ("horizons", "ticks"),
    [
        ([180, 365, 730, 1096, 1826, 3652], [180, 730, 1826, 3652]),
        (range(1, 61), [12, 24, 36, 48, 60]),
    ],
)
def test_ticks_are_at_horizons(horizons, ticks):
    given = pd.DataFrame({"horizon": horizons, "observed": 0.2, "predicted": 0.1})
    (ax,) = built(pc.plot(pc.horizon_error(given, time_unit="months")))[1].axes
    assert list(ax.get_xticks()) == ticks
