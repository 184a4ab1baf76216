"""The sharing of a panel between its data and the margins inside it. Lengths are in points."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.transforms import Bbox, TransformedBbox
from matplotlib.typing import ColorType

from predcheck.grammar.layers.margins.margin import InnerMargin
from predcheck.grammar.layers.text.lettering import Lettering

_LARGEST_SHARE = 0.8
"""In a very small panel the margins are squeezed, so that some of it is left for the data."""
_LEAST_CONTRAST = 0.35
"""In lightness, from 0 for black to 1 for white."""


def _lightness(color: ColorType) -> float:
    """Give the grey that a colour makes on white paper."""
    red, green, blue, opacity = to_rgba(color)
    return opacity * (0.299 * red + 0.587 * green + 0.114 * blue) + (1 - opacity)


def _legible_on(ax: Axes, lettering: Lettering) -> Lettering:
    """The colour of the axes' labels is meant for the page, and may be lost on a dark panel."""
    background = _lightness(ax.get_facecolor())
    if not ax.patch.get_visible() or abs(_lightness(lettering.color) - background) >= _LEAST_CONTRAST:
        return lettering
    return lettering.restyled(color="white" if background < 1 - _LEAST_CONTRAST else "black")


class InnerMargins:
    """All the margins inside one panel. That of the last layer is outermost."""

    def __init__(self, ax: Axes, margins: list[InnerMargin]) -> None:
        self._ax = ax
        self._margins = margins
        self.is_flipped = margins[0].panel.is_flipped
        self._set_limits = ax.set_xlim if self.is_flipped else ax.set_ylim
        self._data_limits = ax.get_xlim() if self.is_flipped else ax.get_ylim()
        self.tick_labels = [label for margin in margins for label in margin.tick_labels]

        # Marks that run on beyond the data's part of the axis are cut there. The theme's background shows.
        self._data_part = Bbox.unit()
        clip_box = TransformedBbox(self._data_part, ax.transAxes)
        for artist in (*ax.collections, *ax.lines, *ax.patches, *ax.texts, *ax.images):
            artist.set_clip_box(clip_box)

    def give_back_room(self) -> None:
        self._set_limits(self._data_limits)

    def fill(self, lettering: Lettering) -> list[float]:
        """Lengthen the y axis, fill the margins, and give the values of y at which they have ticks."""
        lettering = _legible_on(self._ax, lettering)
        breadth = self._margins[0].breadth
        depths = np.array([margin.depth(lettering) for margin in self._margins])
        depths *= min(1, _LARGEST_SHARE * breadth / depths.sum())

        # From the panel's two edges inwards. What is left between them is the data's.
        foot = 0.0
        head = breadth
        tick_places: list[float] = []
        for margin, depth in reversed(list(zip(self._margins, depths, strict=True))):
            margin.clear()
            if margin.at_top:
                tick_places[:0] = margin.fill(head - depth, head)
                head -= depth
            else:
                tick_places[:0] = margin.fill(foot, foot + depth)
                foot += depth

        low, high = self._data_limits
        units_per_point = (high - low) / (head - foot)
        lowest = low - foot * units_per_point
        self._set_limits((lowest, lowest + breadth * units_per_point))
        as_drawn = self._margins[0].as_drawn
        self._data_part.set_points(np.array([as_drawn(0, foot / breadth), as_drawn(1, head / breadth)]))
        return [lowest + place * units_per_point for place in tick_places]
