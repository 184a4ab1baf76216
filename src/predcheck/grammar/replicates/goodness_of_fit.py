"""Goodness-of-fit pages, from ordinary plotnine layers."""

from collections.abc import Mapping
from typing import Any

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

from predcheck.checks.replicates.goodness_of_fit import PANELS, FitResult
from predcheck.errors import InputError
from predcheck.grammar.figures.assembly import FigureRecipe, Panels, finish
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.theme import BLUE, GREY, INK, VERMILION
from predcheck.grammar.replicates.shared import MOST_VECTOR_POINTS


def _headings(result: FitResult, settings: FigureSettings) -> dict[str, str]:
    options = result.options
    names = {"pred": "population prediction", "ipred": "individual prediction", "y": "Observed"}
    names |= {
        "x": settings.x_label or settings.name_of(options.x),
        "residual": settings.name_of(options.residual or ""),
    }
    return {panel: f"{names[y]} against {names[x]}" for panel, (x, y) in PANELS.items()}


def _in_panels(table: pd.DataFrame, panels: Panels) -> pd.DataFrame:
    """The rows on this page, with the panels in their own order."""
    rows = table.merge(panels.keys)
    ordered = {name: pd.Categorical(rows[name], panels.keys[name].unique()) for name in panels.names}
    return rows.assign(**ordered)


def _overview(result: FitResult, settings: FigureSettings, panels: Panels) -> ggplot:
    records, strata = result.records, list(result.strata)
    points = pd.concat(
        records[strata].assign(panel=panel, x=records[PANELS[panel][0]], y=records[PANELS[panel][1]])
        for panel in result.trends["panel"].unique()
    )
    points, keys = _in_panels(points, panels), _in_panels(panels.keys, panels)
    slopes = [float(PANELS[panel][1] == "y") for panel in keys["panel"]]
    scatter = geom_point(
        aes("x", "y"),
        points,
        color=GREY,
        alpha=0.4,
        size=1,
        stroke=0,
        raster=len(points) > MOST_VECTOR_POINTS,
    )
    layers: list[Any] = [
        *[scatter] * settings.points,
        geom_abline(
            aes(intercept="intercept", slope="slope"),
            keys.assign(intercept=0.0, slope=slopes),
            color=INK,
            size=0.35,
            linetype="dashed",
        ),
        geom_line(
            aes("x", "y", color="line"),
            _in_panels(result.trends, panels).assign(line="Local linear trend"),
            size=0.7,
        ),
        scale_color_manual(values=[VERMILION], name=" "),
    ]
    settings = settings.without_axes().model_copy(
        update={"value_labels": settings.value_labels | {"panel": _headings(result, settings)}}
    )
    outcome = settings.y_label or settings.name_of(result.options.y)
    return finish(layers, settings, panels, subtitle=outcome, scales="free", columns=2) + labs(x="", y="")


def _individuals(result: FitResult, settings: FigureSettings, panels: Panels) -> ggplot:
    options, records = result.options, _in_panels(result.records, panels)
    curves: Mapping[str, tuple[str, str, str]] = {
        "pred": ("Population prediction", BLUE, "dashed"),
        "ipred": ("Individual prediction", VERMILION, "solid"),
    }
    drawn = {role: style for role, style in curves.items() if role in records}
    if not drawn:
        raise InputError("Individual profiles need a column of predictions. Name it with pred or ipred.")
    if not result.n_subjects:
        raise InputError("Individual profiles need a subject column. Name it with id.")
    lines = pd.concat(records.assign(y=records[role], curve=name) for role, (name, _, _) in drawn.items())
    if settings.log_y:
        lines, records = lines[lines["y"] > 0], records[records["y"] > 0]
    layers = [
        geom_line(aes("x", "y", color="curve", linetype="curve"), lines, size=0.5, na_rm=True),
        geom_point(aes("x", "y"), records, color=INK, size=1.2, na_rm=True),
        scale_color_manual(values={name: color for name, color, _ in drawn.values()}, name=" "),
        scale_linetype_manual(values={name: linetype for name, _, linetype in drawn.values()}, name=" "),
    ]
    names = {"log_x": False}
    x, y = settings.x_label or settings.name_of(options.x), settings.y_label or settings.name_of(options.y)
    return finish(layers, settings.model_copy(update=names), panels, x=x, y=y, scales="free")


def _subject_pages(result: FitResult, settings: FigureSettings) -> Panels:
    return Panels.of(
        result.records, [*result.strata, "subject"], settings.model_copy(update={"page": settings.page or 1})
    )


FIGURES = {
    "overview": FigureRecipe(
        _overview, lambda result, settings: Panels.of(result.trends, [*result.strata, "panel"], settings)
    ),
    "individuals": FigureRecipe(_individuals, _subject_pages),
}
