import pandas as pd
import pytest
from figures import PREDICTIONS, built
from helpers import assert_same
from layout import words
from plotnine import aes, facet_grid, ggplot, ylim

import predcheck as pc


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
