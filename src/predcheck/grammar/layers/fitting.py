"""The fitting of a plot's text to the room that it really has. Lengths are in points.

That room is known only when plotnine lays out the figure, and wrapping a text changes the layout in turn.
So the two take turns until nothing changes, which is mostly at once. Last, the margins are filled.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from itertools import pairwise
from math import ceil

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import LayoutEngine
from matplotlib.text import Text
from matplotlib.transforms import Bbox
from plotnine import ggplot

from predcheck.grammar.layers.fonts import FontChooser
from predcheck.grammar.layers.headings import HeadingOf, usual_heading
from predcheck.grammar.layers.inner_margins import InnerMargins
from predcheck.grammar.layers.legend_columns import LegendColumns
from predcheck.grammar.layers.lettering import Lettering, Ruler
from predcheck.grammar.layers.margins import InnerMargin
from predcheck.grammar.layers.plotnine_drawing import DrawnPlot, Room, WrappingEngine, use_engine
from predcheck.grammar.layers.risk_table import RiskTable, plan_tables
from predcheck.grammar.layers.strip_headings import StripHeadings
from predcheck.grammar.layers.ticks import AxisTicks

_MOST_LAYOUTS = 5
_MARGIN_TEXT_SIZE = 0.85
"""As a multiple of the size of the axes' labels."""
_STRIP_PADDING = 4
_MOST_LINES_OF_A_STRIP = 6
"""A longer heading is cut short, or it would leave no room for its panel."""
_Y_TITLE_OVERHANG = 10
"""A y title may be this much longer than its panels at each end, beside their strips and x axis."""
_PANEL_TITLE_GAP = 3
_SLACK = 0.98
"""Text fills this share of its room at most, as its width differs a little between kinds of file."""


class _FittedText:
    """A text of plotnine's, with the words and font that it had before any fitting."""

    def __init__(self, text: Text) -> None:
        self.text = text
        self.label = text.get_text()
        self.font = text.get_fontproperties().copy()

    def wrap(self, width: float, ruler: Ruler) -> None:
        is_formula = self.text.get_parse_math() and self.label.count("$") > 1
        if not is_formula:
            self.text.set_text(Lettering(ruler, self.font).wrapped(self.label, _SLACK * width))


def _fit_strips(strips: Sequence[_FittedText], lengths: Sequence[float], ruler: Ruler) -> None:
    """Wrap the headings of one side alike: if any needs more than one line, each key gets its own."""
    if not strips:
        return
    width = _SLACK * min(lengths) - _STRIP_PADDING
    lettering = Lettering(ruler, strips[0].font)
    labels = [strip.label for strip in strips]
    if any(lettering.width(label) > width for label in labels):
        labels = [label.replace(", ", ",\n") for label in labels]
    lettering = lettering.shrunk_for_words(labels, width)
    for strip, label in zip(strips, labels, strict=True):
        strip.text.set_text(lettering.wrapped(label, width, _MOST_LINES_OF_A_STRIP))
        strip.text.set_fontsize(lettering.size)


def _shift_into(low: float, high: float, start: float, end: float) -> float:
    """Give the least move that brings a span from `low` to `high` between `start` and `end`."""
    return max(start - low, min(end - high, 0))


class _PlotFitter:
    """Fits one plot. Each fit starts from what plotnine drew, so a figure may be resized."""

    def __init__(self, plot: DrawnPlot, fonts: FontChooser) -> None:
        self.plot = plot
        self.room = Room()
        _choose_fonts(plot, fonts)
        horizontal = (plot.title, plot.subtitle, plot.caption, plot.bottom_title)
        self._titles = [_FittedText(text) for text in horizontal if text is not None]
        self._left_title = None if plot.left_title is None else _FittedText(plot.left_title)
        self._top_strips = [_FittedText(text) for text, _ in plot.top_strips]
        self._right_strips = [_FittedText(text) for text, _ in plot.right_strips]
        # A figure whose panels show different quantities gives each its own titles, as matplotlib's labels.
        self._panel_x_titles = {ax: _FittedText(ax.xaxis.label) for ax in plot.panel_axes if ax.get_xlabel()}
        self._panel_y_titles = {ax: _FittedText(ax.yaxis.label) for ax in plot.panel_axes if ax.get_ylabel()}
        legends = (plot.legend("top"), plot.legend("bottom"))
        self._legends = [LegendColumns(legend) for legend in legends if legend is not None]
        self._x_ticks = {ax: AxisTicks(ax, is_vertical=False) for ax in plot.panel_axes}
        self._y_ticks = {ax: AxisTicks(ax, is_vertical=True) for ax in plot.panel_axes}

        self._tables: list[RiskTable] = []
        self._inner_margins: dict[Axes, InnerMargins] = {}
        for ax in plot.panel_axes:
            self._tables += [artist for artist in ax.artists if isinstance(artist, RiskTable)]
            margins = [artist for artist in ax.artists if isinstance(artist, InnerMargin)]
            if margins:
                self._inner_margins[ax] = InnerMargins(ax, margins)

    @property
    def _heading_of(self) -> HeadingOf:
        labeller = self.plot.labeller
        return labeller.heading_of if isinstance(labeller, StripHeadings) else usual_heading

    def _margin_lettering(self, ruler: Ruler) -> Lettering:
        return Lettering(ruler, *self.plot.text_style("axis_text")).shrunk(_MARGIN_TEXT_SIZE)

    def _panels_box(self, ruler: Ruler) -> Bbox:
        return ruler.in_points(Bbox.union([ax.bbox for ax in self.plot.panel_axes]))

    def _all_ticks(self) -> list[AxisTicks]:
        return [*self._x_ticks.values(), *self._y_ticks.values()]

    def _added_labels(self, ticks: AxisTicks) -> Sequence[str]:
        margins = self._inner_margins.get(ticks.ax)
        is_across = margins is not None and margins.is_flipped != ticks.is_vertical
        return margins.tick_labels if margins is not None and is_across else ()

    def _time_ticks(self, table: RiskTable) -> AxisTicks:
        ticks = self._y_ticks if table.panel.is_flipped else self._x_ticks
        return ticks[table.panel.ax]

    # Before each layout

    def fit(self, ruler: Ruler) -> object:
        """Fit all that the layout depends on to the present sizes, and give a value that changes with it."""
        width = ruler.in_points(self.plot.box).width
        for title in self._titles:
            title.wrap(width, ruler)
        if self._left_title is not None:
            self._left_title.wrap(self._panels_box(ruler).height + 2 * _Y_TITLE_OVERHANG, ruler)
        _fit_strips(self._top_strips, [ruler.box(ax).width for _, ax in self.plot.top_strips], ruler)
        _fit_strips(self._right_strips, [ruler.box(ax).height for _, ax in self.plot.right_strips], ruler)
        for legend in self._legends:
            legend.fit(_SLACK * width, ruler)
        self._fit_ticks(width, ruler)
        self.room = self._room_needed(width, ruler) + self._fit_panel_titles(ruler)

        fitted = [*self._titles, self._left_title, *self._top_strips, *self._right_strips]
        lines = [(each.text.get_text().count("\n"), each.text.get_fontsize()) for each in fitted if each]
        legend_sizes = [legend.size for legend in self._legends]
        return lines, legend_sizes, [ticks.state for ticks in self._all_ticks()], self.room

    def _fit_panel_titles(self, ruler: Ruler) -> Room:
        """Wrap the titles that panels have of their own, and give the room that they take."""
        height = 0
        for ax, title in self._panel_x_titles.items():
            title.wrap(ruler.box(ax).width, ruler)
            height = max(height, ceil(ruler.box(title.text).height + ax.xaxis.labelpad + _PANEL_TITLE_GAP))
        width = 0
        for ax, title in self._panel_y_titles.items():
            title.wrap(ruler.box(ax).height, ruler)
            width = max(width, ceil(ruler.box(title.text).width + ax.yaxis.labelpad + _PANEL_TITLE_GAP))
        return Room(left=width, between_columns=width, under_axis=height, between_rows=height)

    def _fit_ticks(self, width: float, ruler: Ruler) -> None:
        for margins in self._inner_margins.values():
            margins.give_back_room()
        for ticks in self._all_ticks():
            ticks.fit_names(ruler, width)
        named = [ticks for ticks in self._x_ticks.values() if ticks.is_labelled and not ticks.are_numbers]
        if any(ticks.are_crowded(ruler) for ticks in named):
            for ticks in named:
                ticks.fit_names(ruler, width, is_turned=True)
        for ticks in self._all_ticks():
            ticks.show_all(ruler, self._added_labels(ticks))

    def _room_needed(self, width: float, ruler: Ruler) -> Room:
        if not self._tables:
            return Room(between_columns=self._room_between_columns(ruler))
        lettering = self._margin_lettering(ruler)
        for table in self._tables:
            table.choose_numbers(self._time_ticks(table).labelled_breaks(ruler), lettering)
        label_room = plan_tables(self._tables, self._heading_of, lettering, width)

        outer_depth = max((table.depth for table in self._tables if self._is_outermost(table)), default=0)
        inner_depth = max(
            (table.depth for table in self._tables if self._is_between_panels(table)), default=0
        )
        between_columns = self._room_between_columns(ruler)
        if self._tables[0].panel.is_flipped:
            return Room(left=outer_depth, between_columns=between_columns + inner_depth)
        return Room(
            left=max(ceil(label_room - self._y_axis_width(ruler)), 0),
            right=ceil(max(table.overhang[1] for table in self._tables)),
            under_axis=outer_depth,
            between_columns=between_columns,
            between_rows=inner_depth,
        )

    def _y_axis_width(self, ruler: Ruler) -> float:
        """Give the room that the y axis's labels and title take in any case, under which row labels fit."""
        width = self._y_ticks[self.plot.panel_axes[0]].widest_label(ruler)
        if self.plot.left_title is not None:
            width += ruler.box(self.plot.left_title).width
        return width

    def _room_between_columns(self, ruler: Ruler) -> float:
        """Give the further gap that keeps the labels at the ends of neighbouring x axes apart."""
        overhangs = {ax: ticks.overhang(ruler) for ax, ticks in self._x_ticks.items()}
        for table in self._tables:
            if not table.panel.is_flipped:
                before, after = overhangs[table.panel.ax]
                overhangs[table.panel.ax] = (max(before, table.overhang[0]), max(after, table.overhang[1]))
        needed = 0.0
        for left, right in pairwise(self.plot.panel_axes):
            if left.bbox.y0 == right.bbox.y0:
                needed = max(needed, overhangs[left][1] + overhangs[right][0])
        return max(ceil(needed - self.plot.gap_between_columns), 0)

    def _is_outermost(self, table: RiskTable) -> bool:
        """Whether the table's panel is in the lowest row, or in the first column if it is flipped."""
        corners = [table.as_drawn(*ax.bbox.p0) for ax in self.plot.panel_axes]
        _, across = table.as_drawn(*table.panel.ax.bbox.p0)
        return bool(across <= min(other for _, other in corners))

    def _is_between_panels(self, table: RiskTable) -> bool:
        along, across = table.as_drawn(*table.panel.ax.bbox.p0)
        corners = [table.as_drawn(*ax.bbox.p0) for ax in self.plot.panel_axes]
        return any(other_along == along and other_across < across for other_along, other_across in corners)

    # After the last layout

    def finish(self, ruler: Ruler) -> None:
        """Fill the margins, thin the tick labels, and move into the plot what is centred on its panels."""
        lettering = self._margin_lettering(ruler)
        added_breaks = {ax: margins.fill(lettering) for ax, margins in self._inner_margins.items()}
        for ticks in self._all_ticks():
            labels = self._added_labels(ticks)
            ticks.show_those_apart(ruler, added_breaks[ticks.ax] if labels else (), labels)
        for table in self._tables:
            table.fill(self._distance_to_table(table, ruler))
        self._move_into_plot(ruler)

    def _distance_to_table(self, table: RiskTable, ruler: Ruler) -> float:
        """Give the depth of what lies between a panel and its table: the axis, and perhaps its title."""
        ax = table.panel.ax
        axis = ax.yaxis if table.panel.is_flipped else ax.xaxis
        between = [label for label in axis.get_majorticklabels() if label.get_text()]
        title = self.plot.left_title if table.panel.is_flipped else self.plot.bottom_title
        if title is not None and self._is_outermost(table):
            between.append(title)
        _, edge = table.as_drawn(*ruler.box(ax).p0)
        return max((edge - table.as_drawn(*ruler.box(text).p0)[1] for text in between), default=0)

    def _move_into_plot(self, ruler: Ruler) -> None:
        box = self.plot.box
        figure = self.plot.figure
        for title in self._titles:
            extent = title.text.get_window_extent(ruler.renderer)
            shift = _shift_into(extent.x0, extent.x1, box.x0, box.x1)
            title.text.set_x(title.text.get_position()[0] + shift / figure.bbox.width)
        if self.plot.left_title is not None:
            extent = self.plot.left_title.get_window_extent(ruler.renderer)
            shift = _shift_into(extent.y0, extent.y1, box.y0, box.y1)
            self.plot.left_title.set_y(self.plot.left_title.get_position()[1] + shift / figure.bbox.height)
        for legend in self._legends:
            # plotnine anchors a legend above or below the panels by a corner on its left.
            left, level = legend.anchored.get_bbox_to_anchor().p0
            right = left + legend.size[0] / ruler.points_per_pixel
            left += _shift_into(left, right, box.x0, box.x1)
            anchor = Bbox.from_bounds(left / figure.bbox.width, level / figure.bbox.height, 0, 0)
            legend.anchored.set_bbox_to_anchor(anchor, figure.transFigure)


def _choose_fonts(plot: DrawnPlot, fonts: FontChooser) -> None:
    """Give the plot's titles, strips, legends and annotations fonts that have their characters."""
    texts = [plot.title, plot.subtitle, plot.caption, plot.tag, plot.bottom_title, plot.left_title]
    texts += [text for text, _ in (*plot.top_strips, *plot.right_strips)]
    for legend in plot.legends:
        texts += legend.findobj(Text)
    for ax in plot.panel_axes:
        texts += [*ax.texts, ax.xaxis.label, ax.yaxis.label]
    for text in texts:
        if text is not None:
            label, font = fonts.legible(text.get_text(), text.get_fontproperties())
            text.set_text(label)
            text.set_fontproperties(font)


class _FittingEngine(WrappingEngine):
    def __init__(self, plotnine_engine: LayoutEngine) -> None:
        super().__init__(plotnine_engine)
        self._fonts = FontChooser()
        self._fitters: list[_PlotFitter] = []

    def execute(self, fig: Figure) -> None:
        if not self._fitters:
            self._fitters = [_PlotFitter(plot, self._fonts) for plot in self.drawn_plots()]
        ruler = Ruler(fig, self._fonts)

        # Before the first layout the panels fill their plot, so this fit errs towards too few lines.
        states = [fitter.fit(ruler) for fitter in self._fitters]
        for _ in range(_MOST_LAYOUTS):
            self._lay_out(fig)
            earlier_states = states
            states = [fitter.fit(ruler) for fitter in self._fitters]
            if states == earlier_states:
                break
        else:
            self._lay_out(fig)

        for fitter in self._fitters:
            fitter.finish(ruler)
        self._fonts.warn_of_missing()

    def _lay_out(self, figure: Figure) -> None:
        with ExitStack() as stack:
            for fitter in self._fitters:
                stack.enter_context(fitter.plot.leaving(fitter.room))
            self.plotnine_engine.execute(figure)


def fit_text(plot: ggplot) -> None:
    """Have a plot's text fitted, and its margins filled, whenever it is drawn."""
    use_engine(plot, _FittingEngine)
