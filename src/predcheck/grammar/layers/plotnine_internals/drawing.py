"""The panels, texts and layout of a plot that is being drawn."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import astuple, dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import LayoutEngine
from matplotlib.offsetbox import AnchoredOffsetbox
from matplotlib.text import Text
from matplotlib.transforms import Bbox
from matplotlib.typing import ColorType
from plotnine import coord_flip, coord_trans, ggplot, labeller, theme
from plotnine.composition import Beside, Compose, Stack
from plotnine.coords.coord import coord
from plotnine.facets.facet import facet
from plotnine.facets.layout import Layout
from plotnine.geoms.geom import geom
from plotnine.iapi import strip_label_details
from plotnine.layer import layer

from predcheck.arrays import Floats

Composition = Compose

POINTS_PER_INCH = 72

_IS_BEFORE_0_16 = hasattr(layer, "from_geom")
_WORDS_OF_NO_ROOM = (
    "The layout manager failed",  # Before 0.16, a warning for a composition.
    "cannot be >=",  # Before 0.16, matplotlib's error for a plot.
    "do not create a regular rectangle",  # From 0.16, an error for both.
)


# Strips


class StripLabeller(labeller):
    """A labeller that writes a panel's whole heading from all of its levels."""

    def note_levels(self, panels: pd.DataFrame) -> None:
        """Learn each column's levels from a table with one row a panel, before any strip is written."""
        raise NotImplementedError

    def heading(self, levels: Mapping[str, str]) -> str:
        """Give the text of a strip from the level, as text, of each column."""
        raise NotImplementedError

    def __call__(self, label_info: strip_label_details) -> strip_label_details:
        strip = label_info.copy()
        strip.variables = {"heading": self.heading(label_info.variables)}
        return strip


class LevelTellingFacet(facet):
    """A facet that shows its `StripLabeller` the levels of all panels."""

    def compute_layout(self, *arguments: Any, **keywords: Any) -> pd.DataFrame:
        # The arguments differ between 0.15 and 0.16.
        panels = super().compute_layout(*arguments, **keywords)
        if isinstance(self.labeller, StripLabeller):
            self.labeller.note_levels(panels)
        return panels


# Panels, as a geom sees them


class PanelView:
    """A panel in terms of the data's x (along) and y (across), whichever way they are drawn."""

    def __init__(self, layout: Layout, index: int, coordinates: coord) -> None:
        place = layout.layout.iloc[index]
        self.number = index + 1
        """The value of PANEL in this panel's rows."""
        self.ax: Axes = layout.axs[index]
        self.is_flipped = isinstance(coordinates, coord_flip)
        stacks = layout.layout["ROW" if self.is_flipped else "COL"]
        rows = layout.layout["ROW"]
        steps = layout.layout["COL"] - 1 if self.is_flipped else rows.max() - rows
        self.stack = int(stacks.iloc[index])
        """Panels of one stack line up along x. It is a column of panels, or a row if they are flipped."""
        self.steps_from_foot = int(steps.iloc[index])
        """It is 0 in the lowest row, or in the first column if the panels are flipped."""
        self.has_panel_beneath = bool(((stacks == self.stack) & (steps < self.steps_from_foot)).any())
        self.has_x_axis = bool(place["AXIS_Y" if self.is_flipped else "AXIS_X"])
        self.y_scale_number = int(place["SCALE_Y"])
        """Panels with the same number share their y scale."""
        self._coordinates = coordinates
        view = layout.panel_params[index]
        self.along_range: tuple[float, float] = view.y.range if self.is_flipped else view.x.range
        self._x_scale = layout.get_scales(self.number).x

    def place_along(self, x: pd.Series | Floats) -> Floats:
        """Apply the coordinate system to values of x that the scale has transformed."""
        places = np.asarray(x, float)
        if isinstance(self._coordinates, coord_trans):
            with np.errstate(all="ignore"):
                return np.asarray(self._coordinates.trans_x.transform(places), float)
        return places

    def place_of(self, x: Floats) -> Floats:
        """Give the places of values of x in the data's own units. Those that have none are not finite."""
        with np.errstate(all="ignore"):
            return self.place_along(np.asarray(self._x_scale.transform(x), float))

    def x_at(self, places: Floats) -> Floats:
        """Give the values of x, in the data's own units, that are drawn at these places."""
        if isinstance(self._coordinates, coord_trans):
            places = self._coordinates.trans_x.inverse(places)
        return np.asarray(self._x_scale.inverse(places), float)


class AllPanelsGeom(geom):
    """A geom that sees every panel at once, even those in which it has no rows."""

    def draw_in_panels(self, marks: pd.DataFrame, panels: Sequence[PanelView]) -> None:
        raise NotImplementedError

    def draw_layer(self, data: pd.DataFrame, layout: Layout, coord: coord) -> None:
        if len(data):
            self.draw_in_panels(data, [PanelView(layout, index, coord) for index in range(len(layout.axs))])

    @property
    def zorder(self) -> float:
        """The layer's place in matplotlib's order of drawing. The next layer's is greater by 1."""
        return float(self.params["zorder"])


# Plots and compositions


def own_size(item: ggplot | Compose) -> tuple[float, float]:
    """Give the width and height in inches that a plot's theme asks for.

    A composition is as wide as its widest plot, and tall enough for each plot to keep its height.
    """
    if isinstance(item, ggplot):
        width, height = item.theme.getp("figure_size")
        return width, height
    widths, heights = zip(*(own_size(part) for part in item), strict=True)
    if isinstance(item, Stack):
        return max(widths), sum(heights)
    if isinstance(item, Beside):
        return max(widths), max(heights)
    n_rows = int(np.ceil(np.sqrt(len(heights))))  # From 0.16, `+` wraps plots into a grid.
    return max(widths), n_rows * max(heights)


def with_theme(item: ggplot | Compose, addition: theme) -> ggplot | Compose:
    """Give a copy that has not been drawn, in which every plot has this addition to its theme."""
    item = _undrawn(item)
    if isinstance(item, ggplot):
        return item + addition
    return item & addition


def _undrawn(item: ggplot | Compose) -> ggplot | Compose:
    """Before 0.16, a plot that has been drawn keeps its figure, and its copies would draw into that again."""
    item = copy(item)
    for name in ("figure", "axs", "_gridspec", "gridspec", "plotspecs"):
        vars(item).pop(name, None)
    if isinstance(item, Compose):
        # From 0.16 a composition works out its theme at first use, and would keep that size.
        vars(item).pop("_theme", None)
        item.items = [_undrawn(part) for part in item]
    return item


def _plots_in(item: ggplot | Compose) -> Iterator[ggplot]:
    if isinstance(item, ggplot):
        yield item
    else:
        for part in item:
            yield from _plots_in(part)


# The layout of a figure that has been drawn


def renderer_of(figure: Figure) -> RendererBase:
    """Give the renderer with which plotnine measures the figure."""
    renderer: RendererBase = figure._get_renderer()  # type: ignore[attr-defined]
    return renderer


def lay_out(figure: Figure) -> bool:
    """Run a figure's layout, and say whether it has left any room for the panels."""
    engine = figure.get_layout_engine()
    assert engine is not None
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", _WORDS_OF_NO_ROOM[0])
            engine.execute(figure)
    except Exception as error:
        if any(words in str(error) for words in _WORDS_OF_NO_ROOM):
            return False
        raise
    return all(ax.bbox.width > 0 and ax.bbox.height > 0 for ax in figure.axes)


@dataclass(frozen=True)
class Room:
    """Space that plotnine's layout is to leave free, in points."""

    left: float = 0
    right: float = 0
    under_axis: float = 0
    """Under the x axis and its title, but above the legend and the caption."""
    between_columns: float = 0
    between_rows: float = 0

    def __add__(self, other: "Room") -> "Room":
        return Room(*(first + second for first, second in zip(astuple(self), astuple(other), strict=True)))


class DrawnPlot:
    """The artists of one plot, which may be part of a composition."""

    def __init__(self, plot: ggplot) -> None:
        self._plot = plot
        self._theme = plot.theme
        self._facet = plot.facet if _IS_BEFORE_0_16 else plot.built.facet  # type: ignore[attr-defined, unused-ignore]
        self.figure: Figure = plot.figure
        self.panel_axes: list[Axes] = list(plot.axs)
        self.labeller: labeller = self._facet.labeller

        self.title = self._text("plot_title")
        self.subtitle = self._text("plot_subtitle")
        self.caption = self._text("plot_caption")
        self.bottom_title = self._text("axis_title_x" if _IS_BEFORE_0_16 else "axis_title_x_bottom")
        self.left_title = self._text("axis_title_y" if _IS_BEFORE_0_16 else "axis_title_y_left")
        self.top_strips = self._strips("strip_text_x" if _IS_BEFORE_0_16 else "strip_text_x_top")
        self.right_strips = self._strips("strip_text_y" if _IS_BEFORE_0_16 else "strip_text_y_right")

    def _target(self, name: str) -> Any:
        return None if self._theme.T.is_blank(name) else getattr(self._theme.targets, name)

    def _text(self, name: str) -> Text | None:
        text: Text | None = self._target(name)
        return text if text is not None and text.get_text() else None

    def _strips(self, name: str) -> list[Text]:
        return list(self._target(name) or [])

    def texts(self) -> list[Text]:
        """Give the titles, strips, annotations and the texts of the legends: all but the tick labels."""
        titles = (
            self.title,
            self.subtitle,
            self.caption,
            self._text("plot_tag"),
            self.bottom_title,
            self.left_title,
        )
        texts = [title for title in titles if title is not None]
        texts += [*self.top_strips, *self.right_strips]
        for ax in self.panel_axes:
            texts += [*ax.texts, ax.xaxis.label, ax.yaxis.label]
        legends = self._theme.targets.legends
        if legends is not None:
            texts += [text for box in legends.boxes for text in box.findobj(Text)]
        return texts

    def legend(self, side: Literal["top", "bottom", "left", "right"]) -> AnchoredOffsetbox | None:
        """Give the box that holds all the legends on one side."""
        legends = self._theme.targets.legends
        on_side = None if legends is None else getattr(legends, side)
        return None if on_side is None else on_side.box

    @property
    def box(self) -> Bbox:
        """The plot's part of the figure in pixels, without its margins at the left and right."""
        whole = self._plot._gridspec.bbox
        left = self._theme.getp("plot_margin_left") * self.figure.bbox.width
        right = self._theme.getp("plot_margin_right") * self.figure.bbox.width
        return Bbox.from_extents(whole.x0 + left, whole.y0, whole.x1 - right, whole.y1)

    @property
    def gap_between_columns(self) -> float:
        """The theme's space between panels, in points."""
        return float(self._theme.getp("panel_spacing_x") * self.figure.get_figwidth() * POINTS_PER_INCH)

    def text_style(self, element: str) -> tuple[FontProperties, ColorType]:
        """Give the font and colour of an element of the theme, such as "axis_text"."""

        def value_of(name: str, default: object) -> Any:
            return self._theme.getp((element, name), self._theme.getp(("text", name), default))

        family = value_of("family", "sans-serif")
        families = [family] if isinstance(family, str) else list(family)
        return FontProperties(family=families, size=value_of("size", 9)), value_of("color", "black")

    @contextmanager
    def leaving(self, room: Room) -> Iterator[None]:
        """Have the layout read wider margins from the theme, which is as before when the block ends."""
        plot_theme = self._theme
        width, height = self.figure.get_size_inches()
        # The theme's spaces are all shares of the figure's width.
        points = {
            "plot_margin_left": room.left,
            "plot_margin_right": room.right,
            "panel_spacing_x": room.between_columns,
            "panel_spacing_y": room.between_rows,
        }
        outer_side, holder = self._holder_of_room_under_axis()
        if outer_side is None:
            points[holder] = room.under_axis
        stated_value = plot_theme.getp
        stated_margin = plot_theme.get_margin

        def value(key: Any, *default: Any, **keywords: Any) -> Any:
            if key == "figure_size":  # In a composition, only the last plot's theme has the true size.
                return width, height
            stated = stated_value(key, *default, **keywords)
            if key in points:
                return stated + points[key] / POINTS_PER_INCH / width
            return stated

        def margin(name: str) -> Any:
            stated = copy(stated_margin(name))
            stated.figure_size = (width, height)
            if name != holder or outer_side is None:
                return stated
            widened = stated.pt
            # Before 0.16, the layout multiplies the margins of titles by the figure's width over its height.
            extra = room.under_axis * height / width if _IS_BEFORE_0_16 else room.under_axis
            setattr(widened, outer_side, getattr(widened, outer_side) + extra)
            return widened

        if _IS_BEFORE_0_16:  # Each layout would undo the last one's making of strips equally tall.
            for strip in (*self.top_strips, *self.right_strips):
                strip.patch.expand = 1  # type: ignore[attr-defined]
        vars(plot_theme).update(getp=value, get_margin=margin)
        try:
            yield
        finally:
            del vars(plot_theme)["getp"], vars(plot_theme)["get_margin"]

    def _holder_of_room_under_axis(self) -> tuple[str | None, str]:
        """Give the first space under the axis: the side and element of a text's margin, or a plain space."""
        if self.bottom_title is not None:
            return "b", "axis_title_x" if _IS_BEFORE_0_16 else "axis_title_x_bottom"
        if self.legend("bottom") is not None:
            return None, "legend_box_spacing"
        if self.caption is not None:
            return "t", "plot_caption"
        return None, "plot_margin_bottom"


class WrappingEngine(LayoutEngine):
    """A layout engine that does its own work around plotnine's."""

    _adjust_compatible = True
    _colorbar_gridspec = False

    def __init__(self, plotnine_engine: LayoutEngine) -> None:
        super().__init__()
        self.plotnine_engine = plotnine_engine

    def drawn_plots(self) -> list[DrawnPlot]:
        """Give the figure's plots that asked for this engine."""
        attributes = vars(self.plotnine_engine)
        # Before 0.16 there is one engine for a plot and another for a composition.
        item = next(attributes[name] for name in ("item", "plot", "composition") if name in attributes)
        return [DrawnPlot(plot) for plot in _plots_in(item) if _has_engine_hook(plot)]


class _EngineHook:
    """Poses as a watermark, which is the one thing that plotnine hands the figure whatever the theme."""

    def __init__(self, engine_type: Callable[[LayoutEngine], WrappingEngine]) -> None:
        self._engine_type = engine_type

    def draw(self, figure: Figure) -> None:
        if _IS_BEFORE_0_16:  # plotnine has yet to give the figure its engine.
            vars(figure)["set_layout_engine"] = partial(self._set_engine, figure)
        else:
            self._set_engine(figure, figure.get_layout_engine())

    def _set_engine(self, figure: Figure, layout: Any = None, **keywords: Any) -> None:
        if type(layout).__module__.startswith("plotnine."):
            layout = self._engine_type(layout)
        Figure.set_layout_engine(figure, layout, **keywords)


def _has_engine_hook(plot: ggplot) -> bool:
    return any(isinstance(watermark, _EngineHook) for watermark in plot.watermarks)


def use_engine(plot: ggplot, engine_type: Callable[[LayoutEngine], WrappingEngine]) -> None:
    """Have any figure in which the plot is drawn laid out by this engine."""
    if not _has_engine_hook(plot):
        plot.watermarks.append(_EngineHook(engine_type))
