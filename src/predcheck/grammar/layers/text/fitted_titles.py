"""A plot's titles and strips, wrapped to the room that they have. Lengths are in points."""

from collections.abc import Sequence
from math import ceil

from matplotlib.text import Text
from matplotlib.transforms import Bbox

from predcheck.grammar.layers.plotnine_internals.drawing import DrawnPlot, Room
from predcheck.grammar.layers.text.lettering import SLACK, Lettering, Ruler, shift_into

_STRIP_PADDING = 4
_MOST_LINES_OF_A_STRIP = 6
"""A longer heading is cut short, or it would leave no room for its panel."""
_Y_TITLE_OVERHANG = 10
"""A y title may be this much longer than its panels at each end, beside their strips and x axis."""
_PANEL_TITLE_GAP = 3
_MOST_LINES_BESIDE_A_PANEL = 3
_WIDENING_STEP = 1.2


class _FittedText:
    """A text of plotnine's, with the words and font that it had before any fitting."""

    def __init__(self, text: Text) -> None:
        self.text = text
        self.label = text.get_text()
        self.font = text.get_fontproperties().copy()
        self._most_lines = _MOST_LINES_BESIDE_A_PANEL + self.label.count("\n")

    @property
    def is_formula(self) -> bool:
        """Whether matplotlib reads some of it as mathematics, which cannot be broken."""
        return self.text.get_parse_math() and self.label.count("$") > 1

    def wrap(self, width: float, ruler: Ruler) -> None:
        if not self.is_formula:
            self.text.set_text(Lettering(ruler, self.font).wrapped(self.label, SLACK * width))

    def wrap_beside_panel(self, length: float, ruler: Ruler) -> None:
        """Wrap to a few lines, in smaller type if need be, and rather overhang the panel than take more.

        Each line takes room from the panels, so without a limit a square panel could shrink to nothing.
        """
        if self.is_formula:
            return
        for lettering in Lettering(ruler, self.font).sizes_to_try():
            wrapped = lettering.wrapped_whole(self.label, SLACK * length)
            if wrapped.count("\n") < self._most_lines and lettering.width(wrapped) <= length:
                break
        while wrapped.count("\n") >= self._most_lines:
            length = _WIDENING_STEP * max(length, lettering.size)
            wrapped = lettering.wrapped_whole(self.label, length)
        self.text.set_text(wrapped)
        self.text.set_fontsize(lettering.size)


def _fit_strips(strips: Sequence[_FittedText], panel_length: float, ruler: Ruler) -> None:
    """Wrap the headings of one side alike: if any needs more than one line, each key gets its own."""
    strips = [strip for strip in strips if not strip.is_formula]
    if not strips:
        return
    width = SLACK * panel_length - _STRIP_PADDING
    lettering = Lettering(ruler, strips[0].font)
    labels = [strip.label for strip in strips]
    if any(lettering.width(label) > width for label in labels):
        labels = [label.replace(", ", ",\n") for label in labels]
    lettering = lettering.shrunk_for_words(labels, width)
    for strip, label in zip(strips, labels, strict=True):
        strip.text.set_text(lettering.wrapped(label, width, _MOST_LINES_OF_A_STRIP))
        strip.text.set_fontsize(lettering.size)


class FittedTitles:
    """The title, subtitle, caption, axis titles and strips of one plot."""

    def __init__(self, plot: DrawnPlot) -> None:
        self._plot = plot
        horizontal = (plot.title, plot.subtitle, plot.caption, plot.bottom_title)
        self._horizontal = [_FittedText(text) for text in horizontal if text is not None]
        self._vertical = [] if plot.left_title is None else [_FittedText(plot.left_title)]
        self._top_strips = [_FittedText(text) for text in plot.top_strips]
        self._right_strips = [_FittedText(text) for text in plot.right_strips]
        # A figure whose panels show different quantities gives each its own titles, as matplotlib's labels.
        self._panel_x_titles = {ax: _FittedText(ax.xaxis.label) for ax in plot.panel_axes if ax.get_xlabel()}
        self._panel_y_titles = {ax: _FittedText(ax.yaxis.label) for ax in plot.panel_axes if ax.get_ylabel()}

    def fit(self, ruler: Ruler) -> Room:
        """Wrap every text, and give the room for those that plotnine does not know of."""
        panels = [ruler.in_points(ax.bbox) for ax in self._plot.panel_axes]
        for title in self._horizontal:
            title.wrap(ruler.in_points(self._plot.box).width, ruler)
        for title in self._vertical:
            title.wrap_beside_panel(Bbox.union(panels).height + 2 * _Y_TITLE_OVERHANG, ruler)
        _fit_strips(self._top_strips, min(panel.width for panel in panels), ruler)
        _fit_strips(self._right_strips, min(panel.height for panel in panels), ruler)
        return self._fit_panel_titles(ruler)

    def _fit_panel_titles(self, ruler: Ruler) -> Room:
        height = 0
        for ax, title in self._panel_x_titles.items():
            title.wrap_beside_panel(ruler.box(ax).width, ruler)
            height = max(height, ceil(ruler.box(title.text).height + ax.xaxis.labelpad + _PANEL_TITLE_GAP))
        width = 0
        for ax, title in self._panel_y_titles.items():
            title.wrap_beside_panel(ruler.box(ax).height, ruler)
            width = max(width, ceil(ruler.box(title.text).width + ax.yaxis.labelpad + _PANEL_TITLE_GAP))
        return Room(left=width, between_columns=width, under_axis=height, between_rows=height)

    @property
    def state(self) -> object:
        """All that the layout depends on."""
        texts = [*self._horizontal, *self._vertical, *self._top_strips, *self._right_strips]
        return [(fitted.text.get_text(), fitted.text.get_fontsize()) for fitted in texts]

    def move_into_plot(self, ruler: Ruler) -> None:
        """plotnine aligns titles with the panels, so a long one may run off the plot."""
        box = self._plot.box
        figure_box = self._plot.figure.bbox
        for title in self._horizontal:
            extent = title.text.get_window_extent(ruler.renderer)
            shift = shift_into(extent.x0, extent.x1, box.x0, box.x1)
            title.text.set_x(title.text.get_position()[0] + shift / figure_box.width)
        for title in self._vertical:
            extent = title.text.get_window_extent(ruler.renderer)
            shift = shift_into(extent.y0, extent.y1, box.y0, box.y1)
            title.text.set_y(title.text.get_position()[1] + shift / figure_box.height)
