"""Ordinary operations of the grammar, as a plotnine user would try them, each with what must be drawn."""

from functools import cache

import numpy as np
import pandas as pd
import plotnine as p9
import pytest
from drawn import EDGES, OBSERVED, SIMULATED, Drawn, models, records, vpc_layers, vpc_stat
from matplotlib.collections import PolyCollection
from matplotlib.text import Text
from plotnine import aes, after_scale, after_stat, ggplot, labs, theme

import predcheck as pc
from predcheck import simulate

RED, GREEN, BLUE = "#ff0000", "#008000", "#0000ff"
MEDIAN = {"quantiles": [0.5]}
CASES = {}


@cache
def summary(**options):
    return pc.vpc(OBSERVED, SIMULATED, bins=EDGES, **options).summary


@cache
def events():
    return simulate.event_study(60, 40)


def event_plot(**mapping):
    return ggplot(events().observed, aes("TIME", "DV", **mapping))


def case(name, plot, holds):
    CASES[name] = (plot, holds)


def has_bands(drawn, **options):
    """Whether the bands have the numbers of the check."""
    return set(drawn["ribbon"]["raw_upper"]) <= set(summary(**options)["upper"])


def is_pooled(drawn):
    return has_bands(drawn) and "Observed median" in drawn.keys and len(drawn.values("ribbon", "fill")) == 2


def bands_match_lines(drawn, column, n_groups=2, band="ribbon", line="observed"):
    colours = drawn.by(line, column, "color")
    return drawn.by(band, column, "fill") == colours and len(set(colours.values())) == n_groups


def models_match(drawn):
    return bands_match_lines(drawn, "model", band="band", line="line")


def text_of(drawn, label):
    return next(text for text in drawn.figure.findobj(Text) if text.get_text() == label)


def with_the_vpc(name, addition, holds=lambda drawn: True):
    case(name, lambda: records() + vpc_layers() + addition, lambda drawn: is_pooled(drawn) and holds(drawn))


def with_models(name, addition, holds):
    case(name, lambda: models() + addition, lambda drawn: models_match(drawn) and holds(drawn))


# Legends and themes
with_models(
    "a guide in reverse",
    p9.guides(color=p9.guide_legend(nrow=2, reverse=True)),
    lambda drawn: list(drawn.keys)[-2:] == ["New", "Old"] and len(drawn.keys["New"]) == 3,
)
with_models("no guide", p9.guides(color="none"), lambda drawn: drawn.keys and "Old" not in drawn.keys)
with_models("legend on top", theme(legend_position="top"), lambda drawn: "Old" in drawn.keys)
with_models("no legend", theme(legend_position="none"), lambda drawn: not drawn.keys)
with_models(
    "legend text",
    theme(legend_text=p9.element_text(size=6), legend_title=p9.element_text(color=BLUE)),
    lambda drawn: text_of(drawn, "Old").get_size() == 6 and text_of(drawn, "Model").get_color() == BLUE,
)
with_models("no title", theme(legend_title=p9.element_blank()), lambda drawn: "Model" not in drawn.texts)
with_models(
    "order of models",
    p9.scale_color_discrete(limits=["New", "Old"]),
    lambda drawn: list(drawn.keys)[-2:] == ["New", "Old"],
)
with_the_vpc("legend inside", theme(legend_position=(0.9, 0.9)))
with_the_vpc("legend background", theme(legend_background=p9.element_rect(fill="yellow")))
with_the_vpc("dark theme", p9.theme_dark())
with_the_vpc("void theme", p9.theme_void())
case(
    "show_legend", lambda: records(color="SEX") + vpc_layers(show_legend=False), lambda drawn: not drawn.keys
)
case(
    "override_aes",
    lambda: (
        records()
        + vpc_layers(points=False)
        + pc.geom_vpc_points(aes(color="SEX"))
        + p9.guides(color=p9.guide_legend(override_aes={"size": 9}))
    ),
    lambda drawn: is_pooled(drawn) and drawn.keys["Male"][0].get_markersize() > 9,
)

# Groups and their scales
case(
    "two simulations by name",
    lambda: (
        records()
        + vpc_layers(aes(color='"A"'))
        + pc.geom_vpc(SIMULATED.assign(DV=2 * SIMULATED["DV"]), aes(color='"B"'), bins=EDGES)
    ),
    lambda drawn: (
        drawn.values("ribbon", "fill") == drawn.key_colours("A") | drawn.key_colours("B")
        and len(drawn.values("ribbon", "fill")) == 2
        and '"A"' not in drawn.texts
    ),
)
case(
    "line types by a column",
    lambda: records(linetype="SEX") + vpc_layers(),
    lambda drawn: has_bands(drawn, by="SEX") and drawn.keys["Male"][0].get_linestyle() == "--",
)
case(
    "a named and labelled scale of fills",
    lambda: (
        records(fill="SEX") + vpc_layers() + p9.scale_fill_manual([RED, BLUE], labels=["F", "M"], name="Sex")
    ),
    lambda drawn: bands_match_lines(drawn, "_by_SEX") and drawn.key_colours("M") == {BLUE},
)
case(
    "a continuous scale",
    lambda: records(color="DOSE") + vpc_layers() + p9.scale_color_gradient(low=BLUE, high=RED),
    lambda drawn: bands_match_lines(drawn, "_by_DOSE", 3) and RED in drawn.values("ribbon", "fill"),
)
case(
    "a factor in viridis",
    lambda: records(color="factor(DOSE)") + vpc_layers() + p9.scale_color_cmap_d("viridis"),
    lambda drawn: bands_match_lines(drawn, "_by_factor(DOSE)", 3),
)
case(
    "colours as they are",
    lambda: (
        ggplot(OBSERVED.assign(paint=np.where(OBSERVED["SEX"] == "Male", RED, BLUE)), aes(color="paint"))
        + vpc_layers()
        + p9.scale_color_identity()
    ),
    lambda drawn: drawn.by("ribbon", "_by_paint", "fill") == {RED: RED, BLUE: BLUE},
)
case(
    "more groups than colours",
    lambda: records(color="ID % 10") + pc.geom_vpc_lines(SIMULATED, bins=2, **MEDIAN),
    lambda drawn: len(drawn.values("observed", "color")) == 10 and "9" in drawn.keys,
)
case(
    "lines by quantile",
    lambda: (
        records()
        + pc.geom_vpc_band(SIMULATED, bins=EDGES)
        + pc.geom_vpc_lines(SIMULATED, aes(color=after_stat("factor(quantile)")))
    ),
    lambda drawn: is_pooled(drawn) and len(drawn.values("observed", "color")) == 3 and "0.95" in drawn.keys,
)
case(
    "lines by quantile over bands by sex",
    lambda: (
        records(color="SEX")
        + pc.geom_vpc_band(SIMULATED, bins=EDGES)
        + pc.geom_vpc_lines(SIMULATED, aes(color=after_stat("quantile")))
    ),
    lambda drawn: len(drawn.values("observed", "color")) == 3 and len(drawn.values("ribbon", "fill")) == 2,
)
case(
    "colour and shape of one column",
    lambda: records(color="SEX", shape="SEX") + vpc_layers(),
    lambda drawn: has_bands(drawn, by="SEX") and drawn.keys["Male"][0].get_marker() == "^",
)
case(
    "models in panels",
    lambda: models() + p9.facet_wrap("model"),
    lambda drawn: drawn["line"]["PANEL"].nunique() == 2 and len(drawn.values("line", "color")) == 1,
)
case(
    "models by line type",
    lambda: models(mapping=aes(linetype="model")),
    lambda drawn: len(drawn.values("line", "linetype")) == 2 and len(drawn.values("line", "color")) == 1,
)
case(
    "states by colour",
    lambda: models(pc.geom_horizon_curves, aes(color="state"), states=["Ill", "Dead"]),
    lambda drawn: bands_match_lines(drawn, "state", band="band"),
)
case(
    "arms of an event VPC",
    lambda: event_plot(color="ARM") + pc.geom_event_vpc(events().simulated),
    lambda drawn: bands_match_lines(drawn, "_by_ARM"),
)
case(
    "a QQ plot by sex",
    lambda: records(color="SEX") + pc.geom_npde_qq(SIMULATED),
    lambda drawn: bands_match_lines(drawn, "_by_SEX", line="points"),
)

case(
    "points with missing colours and shapes",
    lambda: (
        ggplot(OBSERVED.assign(sex=OBSERVED["SEX"].where(OBSERVED["ID"] > 10)))
        + pc.geom_vpc_points(aes(color="sex", shape="sex"))
    ),
    lambda drawn: drawn["points"][["color", "shape"]].notna().all(axis=None) and "Missing" in drawn.keys,
)
case(
    "points by two columns",
    lambda: records() + pc.geom_vpc_points(aes(color="WT > 70", shape="SEX")),
    lambda drawn: not drawn.key_colours("Male") & drawn.values("points", "color"),
)
case(
    "bands and points by different columns",
    lambda: records(fill="SEX") + vpc_layers(points=False) + pc.geom_vpc_points(aes(color="DOSE")),
    lambda drawn: len(drawn.values("ribbon", "fill") | drawn.values("points", "color")) == 5,
)

# Constants
case(
    "size",
    lambda: records() + vpc_layers(size=1.5),
    lambda drawn: (
        drawn.values("observed", "size") == {1.5}
        and 1.5 not in {*drawn["points"]["size"], *drawn["counts"]["size"]}
    ),
)
case(
    "size of points",
    lambda: records() + pc.geom_vpc_points(size=3),
    lambda drawn: drawn.values("points", "size") == {3},
)
case(
    "fill",
    lambda: records() + vpc_layers(fill=RED),
    lambda drawn: drawn.values("ribbon", "fill") == {RED} and RED not in set(drawn["points"]["fill"]),
)
case(
    "a line's parameter",
    lambda: records() + vpc_layers(colour=GREEN, lineend="round"),
    lambda drawn: drawn.key_colours("Observed median") == {GREEN},
)
case(
    "jitter",
    lambda: records() + vpc_layers(position=p9.position_jitter(0.3, 0, random_state=1)),
    lambda drawn: (
        set(drawn["observed"]["x"]) == set(summary()["x"])
        and not drawn["points"]["x"].isin(OBSERVED["TIME"]).any()
    ),
)

# Other layers
with_the_vpc("a smooth", p9.geom_smooth(method="lm"))
with_the_vpc("a rug", p9.geom_rug())
with_the_vpc("profiles", p9.geom_line(aes(group="ID")))
case(
    "the user's own points",
    lambda: records(color="SEX") + p9.geom_point() + vpc_layers(points=False),
    lambda drawn: drawn.values("ribbon", "fill") == drawn.values("other", "color") and "Male" in drawn.keys,
)
case(
    "a plot grouped by subject",
    lambda: records(group="ID") + p9.geom_line() + vpc_layers(aes(group=1)),
    is_pooled,
)
case("a plot with labels", lambda: records(label="ID") + vpc_layers() + p9.geom_text(), is_pooled)

# Titles
for name, plot in {
    "before": lambda: ggplot() + p9.annotate("text", x=5, y=5, label="A") + vpc_layers(data=OBSERVED),
    "after": lambda: ggplot(OBSERVED) + vpc_layers() + p9.annotate("text", x=5, y=5, label="A"),
    "of a frame": lambda: (
        ggplot(OBSERVED) + p9.geom_point(aes("x", "y"), pd.DataFrame({"x": [1], "y": [1]})) + vpc_layers()
    ),
}.items():
    case(
        f"an annotation {name}", plot, lambda drawn: drawn.texts & {"TIME", "DV", "x", "y"} == {"TIME", "DV"}
    )
case(
    "a title that another layer also maps",
    lambda: ggplot(OBSERVED) + vpc_layers() + p9.annotate("text", x=5, y=5, label="A") + labs(x="x"),
    lambda drawn: "x" in drawn.texts and "TIME" not in drawn.texts,
)

# Other geoms
case(
    "y after the stat",
    lambda: (
        ggplot(OBSERVED.assign(CONC=2 * OBSERVED["DV"]), aes("TIME", "CONC"))
        + pc.stat_vpc(
            SIMULATED.assign(CONC=2 * SIMULATED["DV"]), aes(y=after_stat("median")), geom="line", bins=EDGES
        )
    ),
    lambda drawn: np.allclose(sorted(drawn["summary"]["y"]), sorted(2 * summary()["median"])),
)
case(
    "dodged error bars",
    lambda: records(color="SEX") + vpc_stat(geom="errorbar", width=1, position=p9.position_dodge(2)),
    lambda drawn: np.allclose(
        abs(np.sort(drawn["summary"]["x"].unique())[-1] - summary(by="SEX")["x"]).min(), 0.5
    ),
)
case(
    "filled crossbars",
    lambda: records(fill="SEX") + vpc_stat(geom="crossbar", **MEDIAN),
    lambda drawn: (
        len(drawn.values("summary", "fill")) == 2 and drawn.values("summary", "color") == {"#000000"}
    ),
)
case(
    "fill after the scale",
    lambda: records(color="SEX") + vpc_stat(aes(fill=after_scale("color")), geom="crossbar", **MEDIAN),
    lambda drawn: (
        bands_match_lines(drawn, "_by_SEX", band="summary", line="summary") and "SEX" in drawn.texts
    ),
)
case(
    "columns",
    lambda: records(fill="SEX") + vpc_stat(geom="col", position="dodge", **MEDIAN),
    lambda drawn: set(drawn["summary"]["ymax"]) <= set(summary(by="SEX")["observed"]),
)
case(
    "steps",
    lambda: records() + vpc_stat(geom="step", direction="mid"),
    lambda drawn: drawn["summary"]["group"].nunique() == 3,
)
case(
    "values as text",
    lambda: records() + vpc_stat(aes(label=after_stat("observed.round(2)")), geom="text"),
    lambda drawn: set(summary()["observed"].round(2).astype(str)) <= drawn.texts,
)
case(
    "records as their subjects' numbers",
    lambda: records() + vpc_stat(aes(label="ID"), part="points", geom="text"),
    lambda drawn: list(drawn["points"]["label"]) == list(OBSERVED["ID"]),
)
case(
    "an event VPC's ribbon",
    lambda: event_plot() + pc.stat_event_vpc(events().simulated, geom="ribbon"),
    lambda drawn: list(drawn["summary"]["ymin"]) == list(pc.event_vpc(*events()).summary["lower"]),
)
case(
    "one minus survival",
    lambda: event_plot() + pc.stat_event_vpc(events().simulated, aes(y=after_stat("1 - observed"))),
    lambda drawn: drawn["observed"]["y"].is_monotonic_increasing,
)

# Facets, axes and coordinates
case(
    "free panels",
    lambda: records() + vpc_layers() + p9.facet_wrap("DOSE", scales="free", labeller="label_both"),
    lambda drawn: has_bands(drawn, by="DOSE") and "DOSE: 50" in drawn.texts,
)
case(
    "colours in a grid's margin",
    lambda: records(color="SEX") + vpc_layers() + p9.facet_grid("SEX", margins=True),
    lambda drawn: (
        has_bands(drawn, by="SEX")
        and drawn["ribbon"].groupby("PANEL", observed=True)["fill"].nunique()[3] == 2
    ),
)
with_the_vpc("wider limits", p9.expand_limits(y=50), lambda drawn: drawn.figure.axes[0].get_ylim()[1] > 50)
with_the_vpc("a reversed axis", p9.scale_x_reverse(), lambda drawn: drawn["observed"]["x"].max() < 0)
with_the_vpc("ticks of a log axis", [p9.scale_y_log10(), p9.annotation_logticks(sides="l")])
with_the_vpc("a zoom", p9.coord_cartesian(xlim=(2, 9)), lambda drawn: drawn.figure.axes[0].get_xlim()[1] < 10)
with_models("flipped", p9.coord_flip(), lambda drawn: drawn.figure.axes[0].get_xlim()[1] < 1)


def has_sloping_bands(drawn):
    """Whether no edge of a band has a step, in transformed coordinates."""
    bands = drawn.figure.axes[0].findobj(PolyCollection)
    outlines = [path.vertices for band in bands for path in band.get_paths()]
    rises = [np.sort(np.abs(np.diff(outline[:, 1])))[-5] / np.ptp(outline[:, 1]) for outline in outlines]
    return rises and max(rises) < 0.05


with_the_vpc("transformed coordinates", p9.coord_trans(y="log1p"), has_sloping_bands)


@pytest.mark.parametrize("name", CASES)
def test_operation(name):
    plot, holds = CASES[name]
    assert holds(Drawn(plot()))
