from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from figures import RECORDS, built, finished, texts
from helpers import assert_same
from matplotlib.colors import to_rgb
from plotnine import aes, facet_wrap, ggplot, labs, scale_fill_manual

import predcheck as pc
from predcheck import simulate


def test_labels_and_restyling(trial):
    check = pc.vpc(*trial, pred="PRED", by="DOSE", bins=1)
    parts, figure = built(
        pc.plot(check, y_label="Concentration (mg/L)", labels={"DOSE": "Dose"})
        + scale_fill_manual(["#111111", "#222222"])
    )
    assert {
        "Prediction-corrected concentration (mg/L)",
        "Dose = 50",
        "Observed median",
        "Simulated 5th/95th, 95% interval",
    } <= texts(figure)
    assert set(parts["ribbon"]["fill"]) == {"#111111", "#222222"}
    assert (parts["ribbon"].groupby("group")["x"].nunique() == 2).all()
    plain = ggplot(trial.observed, RECORDS) + pc.geom_vpc(trial.simulated)
    assert "Prediction-corrected DV" in texts(built(plain)[1])
    assert "Mine" in texts(built(plain + labs(y="Mine"))[1])


@pytest.mark.parametrize(
    ("geom", "name", "study"),
    [
        ("categorical_vpc", "categorical_vpc", "score"),
        ("event_vpc", "event_vpc", "event"),
        ("npde", "npde", "pk"),
        ("npde_qq", "npde", "pk"),
        ("npc", "npc", "pk"),
    ],
)
def test_simulation_geoms_equal_their_functions(geom, name, study):
    observed, simulated = getattr(simulate, f"{study}_study")(30, 30)
    observed = observed.assign(HALF=observed["ID"] % 2)
    plot = ggplot(observed, aes("TIME", "DV")) + getattr(pc, f"geom_{geom}")(simulated) + facet_wrap("HALF")
    assert_same(pc.plot_data(plot), getattr(pc, name)(observed, simulated, by="HALF").summary)
    assert len(built(plot)[1].axes) == {"categorical_vpc": 8, "npc": 4}.get(geom, 2)


def test_npde_against_one_axis_for_some_strata(trial):
    check = pc.npde(*trial, by="SEX")
    parts, figure = built(ggplot() + pc.geom_npde(check, only=pd.DataFrame({"SEX": ["Male"]})))
    assert len(figure.axes) == 1
    assert len(parts["points"]) == (trial.observed["SEX"] == "Male").sum()


def test_npde_against_the_prediction_is_titled_so(trial):
    plot = ggplot(trial.observed, aes("TIME", "DV")) + pc.geom_npde(trial.simulated, against="prediction")
    drawn = texts(built(plot)[1])
    assert "Mean simulated DV" in drawn
    assert "TIME" not in drawn


def test_only_a_survival_curve_lists_its_censoring():
    assert "Censored" in texts(built(finished("event"))[1])
    assert "Censored" not in texts(built(finished("event_covariate"))[1])


def test_any_geom_gets_the_event_band():
    check = pc.event_vpc(*simulate.event_study(40, 20))
    (band,) = built(ggplot() + pc.stat_event_vpc(check, geom="ribbon"))[0].values()
    assert list(band["ymin"]) == list(check.summary["lower"])
    assert list(band["ymax"]) == list(check.summary["upper"])


def test_the_median_differs_from_the_outer_percentiles_in_greyscale():
    parts, figure = built(finished("vpc"))
    widths = parts["observed"].groupby("quantile")["size"].first()
    assert widths[0.5] > 1.5 * widths[0.05]

    def darkness(quantile):
        band = parts["ribbon"][parts["ribbon"]["quantile"] == quantile].iloc[0]
        return band["alpha"] * (1 - np.dot(to_rgb(band["fill"]), [0.299, 0.587, 0.114]))

    assert darkness(0.5) > 2 * darkness(0.05)
    assert not any("prediction interval" in text for text in texts(figure))


def test_the_legend_explains_a_fraction_that_is_outside(trial):
    check = pc.vpc(*trial, lloq=0.5, bins=3)
    inside = {"position": "inside", "global_position": "inside"}
    check = replace(check, summary=check.summary.assign(**inside), censoring=check.censoring.assign(**inside))
    assert "Outside its interval" not in texts(built(pc.plot(check))[1])
    check = replace(check, censoring=check.censoring.assign(position="above"))
    assert "Outside its interval" in texts(built(pc.plot(check))[1])
    assert "Outside its interval" not in texts(built(pc.plot(check, hide="fraction_panel"))[1])


def test_an_empty_strip_adds_no_height(trial):
    def height(**limit):
        return pc.plot(pc.vpc(*trial, bins=3, **limit)).theme.getp("figure_size")[1]

    assert height(lloq=1e-9) == height() < height(lloq=0.5)
