"""From a check's parts to a finished figure: axes, panels, titles, size and theme."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from math import ceil
from typing import Any

from plotnine import element_text, ggplot, labs, theme

from predcheck.checks.shared.keys import Key
from predcheck.checks.shared.result import Result
from predcheck.errors import InputError
from predcheck.grammar.figures.axes import Axis
from predcheck.grammar.figures.looks import model_names, restyling
from predcheck.grammar.figures.panel_axes import AxesByPanel, PanelAxesFacet
from predcheck.grammar.figures.recipe import Panels
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.size import FigureSize, PanelShape, font_points, is_single_column
from predcheck.grammar.figures.switches import LEGEND, SUBTITLE, FigureParts
from predcheck.grammar.figures.theme import theme_predcheck
from predcheck.grammar.layers.default_scales import default_scale
from predcheck.grammar.layers.facets import KeyFacet, KeyGrid, unshared_axes
from predcheck.grammar.layers.keywords import Layers, PlotComponent
from predcheck.grammar.layers.stat import CheckStat

_INCHES_PER_LEGEND_KEY = 1.6
_CHARACTERS_PER_INCH = 16

# With these, a VPC's legend has two columns at a width of 85 mm.
_SHORT_LEGEND_KEY_POINTS = 12
_SMALL_LEGEND_TEXT = 0.83


@dataclass(frozen=True, kw_only=True)
class Design:
    """What a figure looks like where the settings say nothing. Whatever is left out is its stat's."""

    x_title: str | None = None
    y_title: str | None = None
    subtitle: str | None = None
    caption: str | None = None
    scale_arguments: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """For "x" and "y", over those of the stat."""
    free_axes: Collection[str] = ()
    shape: PanelShape = field(default_factory=PanelShape)
    panel_axes: AxesByPanel | None = None
    """For panels that show different quantities, each of which then has its own titles."""
    units: Mapping[Key, str | None] = field(default_factory=dict)
    """For the headings of panels."""
    n_legend_keys: int = 3
    n_lines_under_axis: int = 0
    """Of a table of numbers at risk."""
    additions: Sequence[PlotComponent] = ()
    """Further layers, which are no parts of their own."""


def assemble_figure(
    parts: FigureParts,
    result: Result,
    settings: FigureSettings,
    panels: Panels,
    design: Design,
    prepare: Callable[[CheckStat[Any]], None] | None = None,
) -> ggplot:
    """Make a finished figure. `prepare` may adjust each part's stat before it becomes a layer."""
    stats = parts.stats(result, settings, only=panels.page_levels)
    if not stats:
        raise InputError("hide leaves the figure nothing to draw.")
    if prepare is not None:
        for stat in stats:
            prepare(stat)
    subtitle = None if SUBTITLE in settings.hide else design.subtitle
    free_axes = _free_axes(settings, panels, design)
    size = FigureSize.of(
        panels,
        design.shape,
        settings,
        has_free_y="y" in free_axes,
        n_lines_of_text=_lines_of_text(result, settings, design, subtitle),
    )
    x_axis, y_axis = _axes(parts, result, settings, design)

    plot = ggplot()
    components: Layers = [*stats, *design.additions, _theme(settings, design, size)]
    plot += components + restyling(parts, result, settings, panel_width=size.panel_width)
    plot += [default_scale(axis.scale(size.panel_width)) for axis in (x_axis, y_axis)]
    titles = {"x": x_axis.title, "y": y_axis.title}
    if design.panel_axes is not None:
        titles |= dict.fromkeys(design.panel_axes.by_axis(), "")
    plot += labs(subtitle=subtitle, caption=design.caption, **titles)
    if panels.keys:
        plot += _facet(settings, panels, design, size, free_axes)
    return plot


def _lines_of_text(result: Result, settings: FigureSettings, design: Design, subtitle: str | None) -> int:
    """Estimate the lines of the subtitle, the legend and any table under the axis."""
    n_lines = design.n_lines_under_axis
    if LEGEND not in settings.hide:
        n_keys = design.n_legend_keys + len(model_names(result))
        n_lines += ceil(n_keys / max(settings.width // _INCHES_PER_LEGEND_KEY, 1))
    for line in (subtitle or "").splitlines():
        n_lines += ceil(len(line) / (_CHARACTERS_PER_INCH * settings.width))
    return n_lines


def _axes(parts: FigureParts, result: Result, settings: FigureSettings, design: Design) -> list[Axis]:
    stat = parts.stat(result)
    titles = {
        "x": design.x_title or settings.x_label,
        "y": design.y_title or settings.y_label,
    }
    axes = []
    for name, title in titles.items():
        axis = Axis.stated(name, title or stat.axis_titles(result)[name], settings)
        axis = axis.with_usual(stat.default_scales(result).get(name, {}))
        axes.append(axis.with_usual(design.scale_arguments.get(name, {})))
    return axes


def _theme(settings: FigureSettings, design: Design, size: FigureSize) -> theme:
    family = {"base_family": settings.font} if settings.font else {}
    figure_theme = theme_predcheck(font_points(settings), **family)
    figure_theme += theme(figure_size=(settings.width, size.height), plot_title_position="plot")
    if is_single_column(settings):
        figure_theme += theme(
            legend_key_width=_SHORT_LEGEND_KEY_POINTS,
            legend_text=element_text(size=_SMALL_LEGEND_TEXT * font_points(settings)),
        )
    if design.shape.is_square:
        figure_theme += theme(aspect_ratio=1)
    if LEGEND in settings.hide:
        figure_theme += theme(legend_position="none")
    return figure_theme


def _free_axes(settings: FigureSettings, panels: Panels, design: Design) -> set[str]:
    free_axes = {*design.free_axes, *unshared_axes(panels.keys)}
    if settings.free_scales is False and "x" not in unshared_axes(panels.keys):
        free_axes.clear()
    for axis, is_free in (("x", settings.free_x), ("y", settings.free_scales)):
        if is_free:
            free_axes.add(axis)
        elif is_free is not None:
            free_axes.discard(axis)
    return free_axes


def _heading(
    settings: FigureSettings, design: Design, key: Key, level: object, levels: Iterable[object] = ()
) -> str:
    if design.panel_axes is not None and key == design.panel_axes.key:
        return ""  # The panel's axis titles say it.
    return settings.heading_of(key, level, levels, unit=design.units.get(key))


def _facet(
    settings: FigureSettings, panels: Panels, design: Design, size: FigureSize, free_axes: set[str]
) -> PlotComponent:
    heading_of = partial(_heading, settings, design)
    if settings.grid:
        rows, columns = panels.in_grid(settings.grid)
        return KeyGrid(rows=rows, columns=columns, heading_of=heading_of, free_axes=free_axes)
    facet = KeyFacet(heading_of=heading_of, n_columns=size.n_columns)
    if design.panel_axes is not None:
        facet = PanelAxesFacet(design.panel_axes, size, heading_of=heading_of)
    if size.fills_downwards:
        facet.dir = "v"
    facet.split_by(panels.keys, free_axes)
    return facet
