"""From a check's layers to a finished figure: axes, facet, titles, size and theme."""

import textwrap
from collections.abc import Callable, Sequence
from math import ceil, sqrt

from plotnine import ggplot, labs, scale_x_continuous, scale_x_log10, scale_y_continuous, scale_y_log10, theme

from predcheck.errors import InputError
from predcheck.grammar.figures.recipe import PANELS_PER_PAGE, Panels
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.theme import theme_predcheck
from predcheck.grammar.layers.facets import KeyFacet, unshared_axes
from predcheck.grammar.layers.keywords import PlotComponent
from predcheck.grammar.layers.plotnine_internals import Scale
from predcheck.words import label

_LINEAR_SCALES: dict[str, Callable[..., Scale]] = {"x": scale_x_continuous, "y": scale_y_continuous}
_LOG_SCALES: dict[str, Callable[..., Scale]] = {"x": scale_x_log10, "y": scale_y_log10}

# Heights in inches.
_TITLES_AND_LEGEND = 1.5
_BELOW_THE_Y_AXIS = 1
_TALLEST_ON_A_PAGE = 7.8
_TALLEST_THAT_PLOTNINE_SAVES = 25

_CHARACTERS_PER_INCH_OF_WIDTH = 14
_CHARACTERS_PER_INCH_OF_HEIGHT = 15


def assemble_figure(
    layers: Sequence[PlotComponent],
    settings: FigureSettings,
    panels: Panels,
    *,
    x_title: str | None = None,
    y_title: str | None = None,
    subtitle: str | None = None,
    free_axes: set[str] | None = None,
    n_columns: int | None = None,
    extra_height: float = 0,
) -> ggplot:
    """Make a finished figure of layers and scales.

    An axis without a title takes its stat's. `free_axes` and `n_columns` are this figure's own defaults,
    which give way to the settings. `extra_height` is the inches that each panel needs for its margins.
    """
    n_columns = settings.columns or n_columns or _usual_columns(panels.count)
    height = settings.height or _usual_height(panels.count, n_columns, extra_height)

    plot = ggplot()
    plot += [*layers, *_axis_scales(settings), theme_predcheck()]
    if panels.keys:
        facet = KeyFacet(heading_of=settings.heading_of, figure_width=settings.width, n_columns=n_columns)
        facet.split_by(panels.keys, _free_axes(settings, free_axes or unshared_axes(panels.keys)))
        plot += facet

    across = int(_CHARACTERS_PER_INCH_OF_WIDTH * settings.width)
    upwards = int(_CHARACTERS_PER_INCH_OF_HEIGHT * (height - _BELOW_THE_Y_AXIS))
    plot += labs(
        x=_wrapped(x_title, across), y=_wrapped(y_title, upwards), subtitle=_wrapped(subtitle, across)
    )
    plot += theme(figure_size=(settings.width, height))
    return plot


def _usual_columns(n_panels: int) -> int:
    if n_panels < 4:
        return n_panels
    if n_panels == 4:
        return 2
    if n_panels <= PANELS_PER_PAGE:
        return 3
    return ceil(sqrt(n_panels))


def _usual_panel_height(n_panels: int, n_rows: int) -> float:
    if n_panels == 1:
        return 3.0
    if n_rows == 1:
        return 2.5
    if n_rows == 2:
        return 2.1
    return 1.7


def _usual_height(n_panels: int, n_columns: int, extra_height: float) -> float:
    n_rows = ceil(n_panels / n_columns)
    panel_height = _usual_panel_height(n_panels, n_rows) + extra_height
    tallest = _TALLEST_ON_A_PAGE if n_panels <= PANELS_PER_PAGE else _TALLEST_THAT_PLOTNINE_SAVES
    return min(_TITLES_AND_LEGEND + n_rows * panel_height, tallest)


def _free_axes(settings: FigureSettings, usually_free: set[str]) -> set[str]:
    if settings.free_scales is None:
        return usually_free
    if settings.free_scales:
        return usually_free | {"y"}
    return set()


def _wrapped(title: str | None, line_length: int) -> str | None:
    return textwrap.fill(title, line_length) if title else None


def _axis_scales(settings: FigureSettings) -> list[Scale]:
    """Give the scales that the settings ask for. Any other axis is left to the layers."""
    scales = []
    if settings.log_x or settings.x_limits:
        scales.append(_axis_scale("x", is_log=settings.log_x, limits=settings.x_limits))
    if settings.log_y or settings.y_limits:
        scales.append(_axis_scale("y", is_log=settings.log_y, limits=settings.y_limits))
    return scales


def _axis_scale(axis: str, *, is_log: bool, limits: Sequence[float] | None) -> Scale:
    if limits is not None:
        limits = tuple(limits)
    if not is_log:
        return _LINEAR_SCALES[axis](limits=limits, minor_breaks=[])
    if limits is not None and min(limits) <= 0:
        raise InputError(f"{axis}_limits must be above 0 on a logarithmic axis.")
    return _LOG_SCALES[axis](limits=limits, minor_breaks=[], labels=_plain_numbers)


def _plain_numbers(breaks: Sequence[float]) -> list[str]:
    """Write 0.001 and 1000 in full, without the rounding errors of a power of ten."""
    return [label(float(f"{value:.6g}")) for value in breaks]
