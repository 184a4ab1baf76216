"""Tick labels that do not collide. Lengths are in points."""

import re
from collections.abc import Sequence
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedFormatter, FixedLocator

from predcheck.arrays import Floats, Ints
from predcheck.grammar.layers.margins.margin import LABEL_GAP
from predcheck.grammar.layers.text.lettering import Lettering, Ruler

_NUMBER = re.compile(r"[-−+]?[\d.,\s]*(e[-−+]?\d+)?\s?%?|\$.*\$")
"""A reader can work out such a label from its neighbours. That between dollar signs is a power."""
_MARKUP = re.compile(r"\\[a-z]+|[${}^]")
_NAME_SHARES = (0.35, 0.5)
"""Names across an axis wrap to the first of these shares of the plot's width that keeps them apart."""


def are_apart(places: Floats, lengths: Floats) -> bool:
    """Whether labels of these lengths, centred at places that are in order, leave each other free."""
    return bool((np.abs(np.diff(places)) >= (lengths[1:] + lengths[:-1]) / 2).all())


def thinned(places: Floats, lengths: Floats) -> Ints:
    """Give the indices of every label, or of every second or third and so on: the most that are apart."""
    order = np.argsort(places)
    for step in range(1, len(order)):
        kept = order[::step]
        if are_apart(places[kept], lengths[kept]):
            return kept
    return order[:1]


class AxisTicks:
    """The ticks of one axis of one panel, as plotnine set them and as they are shown."""

    def __init__(self, ax: Axes, *, is_vertical: bool) -> None:
        self.ax = ax
        self.is_vertical = is_vertical
        self._axis = ax.yaxis if is_vertical else ax.xaxis
        self.breaks = np.asarray(self._axis.get_majorticklocs(), float)
        self._stated_labels = self._axis.get_major_formatter().format_ticks(list(self.breaks))
        self._labels = list(self._stated_labels)
        self._shown = (list(self.breaks), list(self._labels))
        self.are_numbers = all(_NUMBER.fullmatch(label) for label in self._labels)

        first_label = self._axis.get_major_ticks(1)[0].label1
        self.is_labelled = first_label.get_visible()
        self.has_names = self.is_labelled and not self.are_numbers
        self._stated_font = first_label.get_fontproperties().copy()
        self._stated_rotation = first_label.get_rotation()
        self._font = self._stated_font
        self._rotation = self._stated_rotation
        self._shown_style = (self._font, self._rotation)

    def _places(self, values: Floats, ruler: Ruler) -> Floats:
        low, high = self._axis.get_view_interval()
        places: Floats = (values - low) / (high - low) * self._length(ruler)
        return places

    def _length(self, ruler: Ruler) -> float:
        box = ruler.in_points(self.ax.bbox)
        return box.height if self.is_vertical else box.width

    def _lengths(self, labels: Sequence[str], ruler: Ruler) -> Floats:
        """Give the length of the axis that each label needs to itself."""
        lettering = Lettering(ruler, self._font)
        widths = np.array([lettering.width(_as_seen(label)) + LABEL_GAP for label in labels])
        heights = np.array([lettering.height(label) for label in labels])
        angle = np.radians(self._rotation + (90 if self.is_vertical else 0))
        # Slanting labels are clear of each other either end to end or side by side.
        with np.errstate(divide="ignore"):
            lengths: Floats = np.minimum(widths / abs(np.cos(angle)), heights / abs(np.sin(angle)))
        return lengths

    def _written(self) -> Ints:
        """Give the indices of the labels that are not blank, in order along the axis."""
        return np.array([index for index in np.argsort(self.breaks) if self._labels[index]], np.int64)

    def are_crowded(self, ruler: Ruler) -> bool:
        written = self._written()
        lengths = self._lengths([self._labels[index] for index in written], ruler)
        return not are_apart(self._places(self.breaks[written], ruler), lengths)

    def kept(self, ruler: Ruler) -> Ints:
        """Give the indices of the breaks that keep their labels. Only numbers are ever left out."""
        written = self._written()
        if not self.are_numbers:
            return written
        lengths = self._lengths([self._labels[index] for index in written], ruler)
        return written[thinned(self._places(self.breaks[written], ruler), lengths)]

    def labelled_breaks(self, ruler: Ruler) -> Floats:
        """Give the breaks that keep their labels, or all of them on an axis without labels."""
        if self.is_labelled and any(self._labels):
            return self.breaks[self.kept(ruler)]
        return np.sort(self.breaks)

    def overhang(self, ruler: Ruler) -> tuple[float, float]:
        """Give how far the labels reach beyond the axis's start and its end, with half a gap."""
        kept = self.kept(ruler)
        if not self.is_labelled or not len(kept):
            return 0, 0
        places = self._places(self.breaks[kept], ruler)
        halves = self._lengths([self._labels[index] for index in kept], ruler) / 2
        return max((halves - places).max(), 0), max((places + halves).max() - self._length(ruler), 0)

    def widest_label(self, ruler: Ruler) -> float:
        lettering = Lettering(ruler, self._font)
        labels = self._shown[1] if self.is_labelled else []
        return max((lettering.width(_as_seen(label)) for label in labels), default=0)

    def fit_names(self, ruler: Ruler, plot_width: float, *, is_turned: bool = False) -> None:
        """Wrap labels that are words, and shrink them if they are turned or vertical and still collide."""
        if not self.has_names:
            return
        self._rotation = 90 if is_turned else self._stated_rotation
        stated = Lettering(ruler, self._stated_font)
        if not self.is_vertical and self._rotation == 0:  # They stand end to end.
            spacing = np.diff(np.sort(self._places(self.breaks, ruler))).min(initial=self._length(ruler))
            self._wrap_names(stated, spacing - LABEL_GAP)
            return
        for lettering, share in product(stated.sizes_to_try(), _NAME_SHARES):
            self._wrap_names(lettering, share * plot_width)
            if not self.are_crowded(ruler):
                return

    def _wrap_names(self, lettering: Lettering, width: float) -> None:
        self._font = lettering.font
        self._labels = []
        for label in self._stated_labels:
            is_formula = label.count("$") > 1
            self._labels.append(label if is_formula else lettering.wrapped_whole(label, width))

    @property
    def state(self) -> object:
        """All that the layout depends on."""
        return tuple(self._labels), self._font.get_size_in_points(), self._rotation

    def show_all(self, ruler: Ruler, added_labels: Sequence[str]) -> None:
        """Show every label, and those that a margin will add, so that the layout makes room for them."""
        start = self._axis.get_view_interval()[0]
        self._show([*self.breaks, *[start] * len(added_labels)], [*self._labels, *added_labels], ruler)

    def show_those_apart(
        self, ruler: Ruler, added_breaks: Sequence[float], added_labels: Sequence[str]
    ) -> None:
        """Show the labels that do not collide. Those that a margin adds come first."""
        kept = list(self.kept(ruler))
        for added_break, added_label in zip(added_breaks, added_labels, strict=True):
            for index in list(kept):
                places = self._places(np.array([added_break, self.breaks[index]]), ruler)
                if not are_apart(places, self._lengths([added_label, self._labels[index]], ruler)):
                    kept.remove(index)
        labels = [label if index in kept else "" for index, label in enumerate(self._labels)]
        self._show([*self.breaks, *added_breaks], [*labels, *added_labels], ruler)

    def _show(self, breaks: list[float], labels: list[str], ruler: Ruler) -> None:
        _, font = ruler.fonts.legible("".join(labels), self._font)
        labels = [ruler.fonts.legible(label, self._font)[0] for label in labels]
        if (breaks, labels) != self._shown:
            self._shown = (breaks, labels)
            self._axis.set_major_locator(FixedLocator(breaks))
            self._axis.set_major_formatter(FixedFormatter(labels))
            self._axis.get_majorticklabels()  # This moves and rewrites the ticks, which plotnine measures.
        if self.is_vertical and any("\n" in label for label in labels):
            for tick in self._axis.get_major_ticks():
                tick.label1.set_multialignment("right")
        if (font, self._rotation) != self._shown_style:
            self._shown_style = (font, self._rotation)
            for tick in self._axis.get_major_ticks():
                tick.label1.set(fontproperties=font, rotation=self._rotation)


def _as_seen(label: str) -> str:
    """Give about the characters that are drawn for a label that may be a formula."""
    return _MARKUP.sub("", label) if label.startswith("$") else label
