"""One figure for each behaviour that has a baseline image, and ways to look into a drawn plot."""

from copy import deepcopy
from functools import cache

import pandas as pd
from helpers import assert_same
from matplotlib.text import Text
from plotnine import aes, coord_flip, facet_wrap, ggplot, scale_y_log10

import predcheck as pc
from predcheck import simulate

RECORDS = aes("TIME", "DV", pred="PRED")
PREDICTIONS = aes("horizon", "probability", subject="id", state="state")
EDGES = [0, 0.75, 1.5, 3, 5, 7, 10, 15, 21, 30]
UNITS = {"x_label": "Time (h)", "y_label": "Concentration (mg/L)"}
pk = cache(simulate.pk_study)
cohort = cache(simulate.illness_death)


def drawn_layers(plot):
    """The layers with their data as it is drawn, and the figure."""
    plot = deepcopy(plot)
    figure = plot.draw()
    return plot._build_objs.layers, figure


def built(plot):
    """The data of each part as it is drawn, and the figure."""
    layers, figure = drawn_layers(plot)
    return {getattr(layer.stat, "part_name", "other"): layer.data for layer in layers}, figure


def texts(figure):
    return {text.get_text() for text in figure.findobj(Text)}


def assert_draws(plot, expected):
    assert_same(pc.plot_data(plot), expected)
    band = built(plot)[0]["ribbon"]
    for drawn, column in (("observed", "observed"), ("raw_lower", "lower"), ("raw_upper", "upper")):
        assert sorted(band[drawn]) == sorted(expected[column])


def vpc(**options):
    return pc.vpc(*pk(), **{"pred": "PRED", "bins": EDGES, **options})


def two_models():
    history, predictions = cohort()
    return history, {"Published": predictions, "Updated": cohort(miscalibrated=False).predictions}


def in_grammar(*mapping, **options):
    observed, simulated = pk()
    return ggplot(observed, aes("TIME", "DV", **dict(mapping))) + pc.geom_vpc(
        simulated, bins=EDGES, **options
    )


FIGURES = {
    "vpc": lambda: pc.plot(vpc(), **UNITS),
    "vpc_boxes_misfit": lambda: pc.plot(
        pc.vpc(*pk(clearance=1.4), pred="PRED", by="SEX"), bands="box", log_y=True, **UNITS
    ),
    "vpc_envelope": lambda: pc.plot(vpc(), envelope=True, points=False, **UNITS),
    "vpc_censored": lambda: pc.plot(vpc(pred=None, lloq=0.4, by="SEX"), log_y=True, **UNITS),
    "vpc_one_bin": lambda: pc.plot(vpc(by="SEX", bins={"Female": 1, "Male": 3}), **UNITS),
    "vpc_simulation_only": lambda: pc.plot(pc.vpc(None, pk().simulated, bins="equal_count:8"), **UNITS),
    "vpc_observation_only": lambda: pc.plot(pc.vpc(pk().observed, bins="NTIME"), **UNITS),
    "vpc_colour_groups": lambda: (
        in_grammar(("color", "DOSE"), quantiles=[0.5]) + scale_y_log10() + pc.theme_predcheck()
    ),
    "vpc_flipped_default_theme": lambda: in_grammar(("pred", "PRED"), lloq=0.3) + coord_flip(),
    "vpc_fraction": lambda: (
        ggplot(pk().observed, aes("TIME", "DV"))
        + pc.geom_vpc_censored(pk().simulated, lloq=0.5, bins=EDGES)
        + facet_wrap("SEX")
        + pc.theme_predcheck()
    ),
    "categorical": lambda: pc.plot(
        pc.categorical_vpc(*simulate.score_study(effect=0.3), by="ARM", cumulative=True),
        x_label="Week",
        y_label="Score",
    ),
    "event": lambda: pc.plot(pc.event_vpc(*simulate.event_study(), by="ARM"), x_label="Week"),
    "event_covariate": lambda: pc.plot(
        pc.event_vpc(*simulate.event_study(), covariate="AGE"), x_label="Week", labels={"AGE": "age (years)"}
    ),
    "npde": lambda: pc.plot(pc.npde(*pk(), lloq=0.2), **UNITS),
    "npde_qq": lambda: pc.plot(pc.npde(*pk()), "qq"),
    "npc": lambda: pc.plot(pc.npc(*pk(variability=0.7))),
    "fit": lambda: pc.plot(pc.goodness_of_fit(pk().observed), **UNITS),
    "fit_individuals": lambda: pc.plot(
        pc.goodness_of_fit(pk().observed, filter="ID <= 6"), "individuals", **UNITS
    ),
    "horizon_error": lambda: pc.plot(pc.horizon_error(*cohort(), time_unit="years")),
    "horizon_curves": lambda: pc.plot(pc.horizon_error(*cohort(), time_unit="years"), "curves"),
    "horizon_models": lambda: pc.plot(pc.horizon_error(*two_models(), states=["Ill", "Dead"])),
    "horizon_thin": lambda: pc.plot(pc.horizon_error(*cohort(subjects=30), states="Dead", min_at_risk=22)),
    "horizon_given": lambda: pc.plot(
        pc.horizon_error(
            pd.DataFrame(
                {"horizon": [6, 12, 18], "observed": [0.12, 0.25, 0.3], "predicted": [0.1, 0.22, 0.34]}
            ),
            time_unit="months",
        )
    ),
    "scores": lambda: pc.plot(pc.scores(*two_models(), states=["Ill", "Dead"], time_unit="years")),
    "calibration": lambda: pc.plot(pc.calibration(*cohort(), states=["Ill", "Dead"], horizons=[2, 6])),
    "subgroups": lambda: pc.plot(
        pc.subgroup_error(*cohort(), subgroups=["stage", "age"], horizons=[2], states=["Ill", "Dead"]),
        labels={"stage": "Stage", "age": "Age"},
    ),
    "residuals": lambda: pc.plot(
        pc.pseudo_residuals(*cohort(), covariate="age", horizons=[2], states=["Ill", "Dead"]),
        x_label="Age (years)",
    ),
}
