"""Goodness-of-fit pages, from ordinary plotnine layers."""

from typing import NamedTuple

import pandas as pd
from plotnine import (
    aes,
    geom_abline,
    geom_line,
    geom_point,
    ggplot,
    labs,
    scale_color_manual,
    scale_linetype_manual,
)

from predcheck.checks.replicates.goodness_of_fit import PANEL, PANELS, FitResult
from predcheck.checks.shared.keys import SUBJECT
from predcheck.errors import InputError
from predcheck.grammar.figures.assembly import assemble_figure
from predcheck.grammar.figures.recipe import FigureRecipe, Panels
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.layers.keywords import Layers
from predcheck.grammar.layers.palette import BLUE, GREY, INK, VERMILION
from predcheck.grammar.replicates.marks import MOST_VECTOR_POINTS

_NO_TITLE = " "
"""For a legend. plotnine would replace an empty title by the column's name."""


class _Curve(NamedTuple):
    name: str
    colour: str
    linetype: str


_CURVES = {
    "pred": _Curve("Population prediction", BLUE, "dashed"),
    "ipred": _Curve("Individual prediction", VERMILION, "solid"),
}


def _on_this_page(table: pd.DataFrame, panels: Panels) -> pd.DataFrame:
    """Give the rows in the page's panels, with keys that keep the panels in their order."""
    rows = table.merge(panels.levels)
    for key in panels.keys:
        rows[key.name] = pd.Categorical(rows[key.name], panels.levels[key.name].unique())
    return rows


def _overview_headings(result: FitResult, settings: FigureSettings) -> dict[str, str]:
    names = {
        "y": "Observed",
        "pred": "population prediction",
        "ipred": "individual prediction",
        "x": settings.x_title(result.options.x),
        "residual": settings.name_of(result.options.residual or ""),
    }
    return {panel: f"{names[y]} against {names[x]}" for panel, (x, y) in PANELS.items()}


def _scatter(result: FitResult, panels: Panels) -> geom_point:
    """Draw every record once in each panel."""
    records = result.records
    strata = records[list(result.strata)]
    pieces = []
    for panel in result.trends[PANEL.name].unique():
        x, y = PANELS[panel]
        pieces.append(strata.assign(**{PANEL.name: panel}, x=records[x], y=records[y]))
    points = _on_this_page(pd.concat(pieces), panels)
    is_raster = len(points) > MOST_VECTOR_POINTS
    return geom_point(aes("x", "y"), points, color=GREY, alpha=0.4, size=1, stroke=0, raster=is_raster)


def _reference_lines(panels: Panels) -> geom_abline:
    """Draw the line of identity under observations, and the line of zero under residuals."""
    lines = _on_this_page(panels.levels, panels)
    slopes = []
    for panel in lines[PANEL.name]:
        _, y = PANELS[panel]
        slopes.append(1.0 if y == "y" else 0.0)
    return geom_abline(
        aes(intercept="intercept", slope="slope"),
        lines.assign(intercept=0.0, slope=slopes),
        color=INK,
        size=0.35,
        linetype="dashed",
    )


def _overview_figure(result: FitResult, settings: FigureSettings, panels: Panels) -> ggplot:
    trends = _on_this_page(result.trends, panels).assign(line="Local linear trend")
    layers: Layers = []
    if settings.points:
        layers.append(_scatter(result, panels))
    layers += [
        _reference_lines(panels),
        geom_line(aes("x", "y", color="line"), trends, size=0.7),
        scale_color_manual(values=[VERMILION], name=_NO_TITLE),
    ]
    figure = assemble_figure(
        layers,
        settings.without_axes().with_headings(PANEL, _overview_headings(result, settings)),
        panels,
        subtitle=settings.y_title(result.options.y),
        free_axes={"x", "y"},
        n_columns=2,
    )
    # Each panel has other quantities on its axes, and its heading names them.
    return figure + labs(x="", y="")


def _overview_panels(result: FitResult, settings: FigureSettings) -> Panels:
    return Panels.of(result.trends, [*result.subgroup_keys, PANEL], settings)


def _individuals_figure(result: FitResult, settings: FigureSettings, panels: Panels) -> ggplot:
    records = _on_this_page(result.records, panels)
    curves = {column: curve for column, curve in _CURVES.items() if column in records}
    if not curves:
        raise InputError("Individual profiles need a column of predictions. Name it with pred or ipred.")
    if not result.n_subjects:
        raise InputError("Individual profiles need a subject column. Name it with id.")

    lines = pd.concat(records.assign(y=records[column], curve=curve.name) for column, curve in curves.items())
    if settings.log_y:
        lines = lines[lines["y"] > 0]
        records = records[records["y"] > 0]
    layers: Layers = [
        geom_line(aes("x", "y", color="curve", linetype="curve"), lines, size=0.5, na_rm=True),
        geom_point(aes("x", "y"), records, color=INK, size=1.2, na_rm=True),
        scale_color_manual(values={curve.name: curve.colour for curve in curves.values()}, name=_NO_TITLE),
        scale_linetype_manual(
            values={curve.name: curve.linetype for curve in curves.values()}, name=_NO_TITLE
        ),
    ]
    return assemble_figure(
        layers,
        settings.model_copy(update={"log_x": False}),
        panels,
        x_title=settings.x_title(result.options.x),
        y_title=settings.y_title(result.options.y),
        free_axes={"x", "y"},
    )


def _individuals_panels(result: FitResult, settings: FigureSettings) -> Panels:
    """A study has too many subjects for one figure, so without a page it is the first."""
    settings = settings.model_copy(update={"page": settings.page or 1})
    return Panels.of(result.records, [*result.subgroup_keys, SUBJECT], settings)


FIGURES = {
    "overview": FigureRecipe(_overview_figure, _overview_panels),
    "individuals": FigureRecipe(_individuals_figure, _individuals_panels),
}
