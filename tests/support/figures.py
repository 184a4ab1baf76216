"""One figure for each behaviour that has a baseline image, and ways to look into a drawn plot."""

from copy import deepcopy
from functools import cache, partial

import pandas as pd
from helpers import assert_same
from matplotlib.text import Text
from plotnine import aes, coord_flip, facet_wrap, ggplot, scale_y_log10, theme

import predcheck as pc
from predcheck import simulate

RECORDS = aes("TIME", "DV", pred="PRED")
PREDICTIONS = aes("horizon", "probability", subject="id", state="state")
EDGES = [0, 0.75, 1.5, 3, 5, 7, 10, 15, 21, 30]
UNITS = {"x_label": "Time (h)", "y_label": "Concentration (mg/L)"}
_THEME_PROPERTIES = ("figure_size", "legend_position", ("text", "family"), ("text", "size"))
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


def as_stated(plot):
    """What decides the look of a plot and is known before it is built, in a form that `==` compares."""
    facet = vars(plot.facet)
    return {
        "parts": [(type(layer.stat), layer.stat.part_name) for layer in plot.layers],
        "panels": (type(plot.facet), plot.facet.free, facet.get("_ncol")),
        "titles": str([plot.labels, [axis.title for axis in _own_axes(plot.facet)]]),
        "theme": str([plot.theme.getp(name) for name in _THEME_PROPERTIES]),
    }


def _own_axes(facet):
    return [axis for by_level in vars(facet).get("_axes", {}).values() for axis in by_level.values()]


def as_built(plot):
    """The marks, axes and headings of a plot, in a form that `==` compares. Nothing is drawn."""
    plot = deepcopy(plot)
    plot._build()
    layout = plot._build_objs.layout
    views = [view for panel in layout.panel_params for view in (panel.x, panel.y)]
    labeller = layout.facet.labeller
    levels = layout.layout[list(labeller.keys_by_name)].astype(str).to_dict("records")
    return {
        "marks": [layer.data.filter(regex="^(x|y|color|fill)").to_csv() for layer in plot._build_objs.layers],
        "axes": str([(view.range, view.breaks, view.labels) for view in views]),
        "headings": [labeller.heading(panel_levels) for panel_levels in levels],
    }


def with_visit_names(observed, column):
    """Add VISIT, which names each value of a column."""
    return observed.assign(VISIT=[f"Week {value:g}" for value in observed[column]])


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


@cache
def _result(name):
    return FINISHED[name][0]()


def finished(name, **settings):
    """One of the finished figures, with further settings. Its check is run only once."""
    _, usual_settings = FINISHED[name]
    return pc.plot(_result(name), **{**usual_settings, **settings})


def at_width(name, millimetres):
    """Any of FIGURES at this width. A finished figure chooses its own height and columns."""
    inches = millimetres / 25.4
    if name in FINISHED:
        return finished(name, width=inches)
    return FIGURES[name]() + theme(figure_size=(inches, max(0.65 * inches, 3.5)))


def given_estimates():
    return pd.DataFrame(
        {"horizon": [6, 12, 18], "observed": [0.12, 0.25, 0.3], "predicted": [0.1, 0.22, 0.34]}
    )


ILL_OR_DEAD = {"states": ["Ill", "Dead"]}
FINISHED = {
    "vpc": (vpc, UNITS),
    "vpc_boxes_misfit": (
        lambda: pc.vpc(*pk(clearance=1.4), pred="PRED", by="SEX"),
        {"bands": "box", "log_y": True, **UNITS},
    ),
    "vpc_envelope": (vpc, {"envelope": True, "points": False, **UNITS}),
    "vpc_censored": (lambda: vpc(pred=None, lloq=0.4, by="SEX"), {"log_y": True, **UNITS}),
    "vpc_one_bin": (lambda: vpc(by="SEX", bins={"Female": 1, "Male": 3}), UNITS),
    "vpc_simulation_only": (lambda: pc.vpc(None, pk().simulated, bins="equal_count:8"), UNITS),
    "vpc_observation_only": (lambda: pc.vpc(pk().observed, bins="NTIME"), UNITS),
    "categorical": (
        lambda: pc.categorical_vpc(*simulate.score_study(effect=0.3), by="ARM", cumulative=True),
        {"x_label": "Week", "y_label": "Score"},
    ),
    "event": (lambda: pc.event_vpc(*simulate.event_study(), by="ARM"), {"x_label": "Week"}),
    "event_covariate": (
        lambda: pc.event_vpc(*simulate.event_study(), covariate="AGE"),
        {"x_label": "Week", "labels": {"AGE": "age (years)"}},
    ),
    "npde": (lambda: pc.npde(*pk(), lloq=0.2), UNITS),
    "npde_qq": (lambda: pc.npde(*pk()), {"figure": "qq"}),
    "npc": (lambda: pc.npc(*pk(variability=0.7)), {}),
    "fit": (lambda: pc.goodness_of_fit(pk().observed), UNITS),
    "fit_individuals": (
        lambda: pc.goodness_of_fit(pk().observed, filter="ID <= 6"),
        {"figure": "individuals", **UNITS},
    ),
    "horizon_error": (lambda: pc.horizon_error(*cohort(), time_unit="years"), {}),
    "horizon_curves": (lambda: pc.horizon_error(*cohort(), time_unit="years"), {"figure": "curves"}),
    "horizon_models": (lambda: pc.horizon_error(*two_models(), **ILL_OR_DEAD), {}),
    "horizon_thin": (lambda: pc.horizon_error(*cohort(subjects=30), states="Dead", min_at_risk=22), {}),
    "horizon_given": (lambda: pc.horizon_error(given_estimates(), time_unit="months"), {}),
    "scores": (lambda: pc.scores(*two_models(), time_unit="years", **ILL_OR_DEAD), {}),
    "calibration": (lambda: pc.calibration(*cohort(), horizons=[2, 6], time_unit="years", **ILL_OR_DEAD), {}),
    "subgroups": (
        lambda: pc.subgroup_error(*cohort(), subgroups=["stage", "age"], horizons=[2], **ILL_OR_DEAD),
        {"labels": {"stage": "Stage", "age": "Age"}},
    ),
    "residuals": (
        lambda: pc.pseudo_residuals(*cohort(), covariate="age", horizons=[2], **ILL_OR_DEAD),
        {"x_label": "Age (years)"},
    ),
}
"""For each figure of `pc.plot`: a function that runs its check, and its settings."""

FIGURES = {name: partial(finished, name) for name in FINISHED} | {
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
}
