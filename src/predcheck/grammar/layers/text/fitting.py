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
from plotnine import ggplot

from predcheck.grammar.layers.margins.inner_margins import InnerMargins
from predcheck.grammar.layers.margins.margin import InnerMargin
from predcheck.grammar.layers.margins.risk_layout import RiskLayout
from predcheck.grammar.layers.margins.risk_table import RiskTable
from predcheck.grammar.layers.plotnine_internals.drawing import DrawnPlot, Room, WrappingEngine, use_engine
from predcheck.grammar.layers.text.fitted_titles import FittedTitles
from predcheck.grammar.layers.text.fonts import FontChooser
from predcheck.grammar.layers.text.legend_columns import LegendColumns
from predcheck.grammar.layers.text.lettering import SLACK, Lettering, Ruler
from predcheck.grammar.layers.text.ticks import AxisTicks

_MOST_LAYOUTS = 5
_MARGIN_TEXT_SIZE = 0.85
"""As a multiple of the size of the axes' labels."""


class _PlotFitter:
    """Fits one plot. Each fit starts from what plotnine drew, so a figure may be resized."""

    def __init__(self, plot: DrawnPlot, fonts: FontChooser) -> None:
        self.plot = plot
        self.room = Room()
        for text in plot.texts():
            fonts.make_legible(text)
        self._titles = FittedTitles(plot)
        legends = (plot.legend("top"), plot.legend("bottom"))
        self._legends = [LegendColumns(legend) for legend in legends if legend is not None]
        self._x_ticks = {ax: AxisTicks(ax, is_vertical=False) for ax in plot.panel_axes}
        self._y_ticks = {ax: AxisTicks(ax, is_vertical=True) for ax in plot.panel_axes}
        self._all_ticks = [*self._x_ticks.values(), *self._y_ticks.values()]

        self._tables: list[RiskTable] = []
        self._inner_margins: dict[Axes, InnerMargins] = {}
        for ax in plot.panel_axes:
            self._tables += [artist for artist in ax.artists if isinstance(artist, RiskTable)]
            margins = [artist for artist in ax.artists if isinstance(artist, InnerMargin)]
            if margins:
                self._inner_margins[ax] = InnerMargins(ax, margins)
        self._risk_layout = None
        if self._tables:
            self._risk_layout = RiskLayout(plot, self._tables, self._x_ticks, self._y_ticks)

    def fit(self, ruler: Ruler) -> object:
        """Fit all that the layout depends on to the present sizes, and give a value that changes with it."""
        width = ruler.in_points(self.plot.box).width
        for legend in self._legends:
            legend.fit(SLACK * width, ruler)
        self._fit_ticks(width, ruler)
        self.room = self._titles.fit(ruler)
        if self._risk_layout is not None:
            self.room += self._risk_layout.fit(self._margin_lettering(ruler))
        self.room += self._room_between_x_axes(ruler)

        legend_heights = [legend.size[1] for legend in self._legends]
        return self._titles.state, legend_heights, [ticks.state for ticks in self._all_ticks], self.room

    def _margin_lettering(self, ruler: Ruler) -> Lettering:
        return Lettering(ruler, *self.plot.text_style("axis_text")).shrunk(_MARGIN_TEXT_SIZE)

    def _added_labels(self, ticks: AxisTicks) -> Sequence[str]:
        """Give the labels that the panel's margins add to an axis."""
        margins = self._inner_margins.get(ticks.ax)
        if margins is None or margins.is_flipped == ticks.is_vertical:
            return ()
        return margins.tick_labels

    def _fit_ticks(self, width: float, ruler: Ruler) -> None:
        for margins in self._inner_margins.values():
            margins.give_back_room()
        for ticks in self._all_ticks:
            ticks.fit_names(ruler, width)
        # If the names of one x axis must be turned, all are.
        named = [ticks for ticks in self._x_ticks.values() if ticks.has_names]
        if any(ticks.are_crowded(ruler) for ticks in named):
            for ticks in named:
                ticks.fit_names(ruler, width, is_turned=True)
        for ticks in self._all_ticks:
            ticks.show_all(ruler, self._added_labels(ticks))

    def _room_between_x_axes(self, ruler: Ruler) -> Room:
        """Give the further gap that keeps the labels at the ends of neighbouring x axes apart."""
        overhangs = {ax: ticks.overhang(ruler) for ax, ticks in self._x_ticks.items()}
        for table in self._tables:
            if not table.panel.is_flipped:
                before, after = overhangs[table.panel.ax]
                overhangs[table.panel.ax] = (max(before, table.overhang[0]), max(after, table.overhang[1]))
        needed = 0.0
        in_reading_order = sorted(self.plot.panel_axes, key=lambda ax: (-ax.bbox.y0, ax.bbox.x0))
        for left, right in pairwise(in_reading_order):
            if left.bbox.y0 == right.bbox.y0:
                needed = max(needed, overhangs[left][1] + overhangs[right][0])
        gap = self.plot.gap_between_columns + self.room.between_columns
        return Room(between_columns=max(ceil(needed - gap), 0))

    def finish(self, ruler: Ruler) -> None:
        """After the last layout, fill the margins and thin the tick labels, which needs no further room."""
        lettering = self._margin_lettering(ruler)
        added_breaks = {ax: margins.fill(lettering) for ax, margins in self._inner_margins.items()}
        for ticks in self._all_ticks:
            labels = self._added_labels(ticks)
            ticks.show_those_apart(ruler, added_breaks[ticks.ax] if labels else (), labels)
        if self._risk_layout is not None:
            self._risk_layout.fill(ruler)
        self._titles.move_into_plot(ruler)
        for legend in self._legends:
            legend.move_into(self.plot.box, ruler)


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
