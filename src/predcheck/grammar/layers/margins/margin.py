"""What is written at the edges of a panel, once the panel's real size is known. Lengths are in points.

A geom only leaves a `Margin` on the panel. The figure's layout then gives it room and has it fill that.
"""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Text
from numpy.typing import ArrayLike

from predcheck.arrays import Floats
from predcheck.grammar.layers.plotnine_internals.drawing import POINTS_PER_INCH, PanelView
from predcheck.grammar.layers.text.lettering import Lettering

GEOM_PARAMS = {"stat": "identity", "position": "identity", "na_rm": True}
"""The parameters that every geom must declare."""
TEXT_AES = {"color": None, "size": None}
"""Unless they are set or mapped, they follow the theme."""

LABEL_GAP = 3
"""The least space between two labels in a row."""
INDENT = 2
"""From a panel's border to the text inside it."""

_FACTORS_TO_SAVE_A_LINE = (1, 0.92, 0.85)
_ROUNDING = 1e-9


def lettering_of(mark: pd.Series, themed: Lettering) -> Lettering:
    """Give the theme's lettering, but with a mark's own size and colour if it has them."""
    return themed.restyled(size=mark["size"], color=mark["color"])


class Margin(Artist):
    """Draws whatever has been put at the edge of one panel.

    Places in it are (along, across): the points from the panel's lower left corner in the directions of the
    data's x and y. Under `coord_flip` everything is turned by a quarter.
    """

    def __init__(self, panel: PanelView, zorder: float) -> None:
        super().__init__()
        self.panel = panel
        self._contents: list[Artist] = []
        self.set_zorder(zorder)
        self.set_in_layout(False)
        # plotnine 0.15 draws a plot a second time into the same panels, where this layer has its margins.
        for other in list(panel.ax.artists):
            if isinstance(other, Margin) and other.zorder == zorder and other.panel is not panel:
                other.remove()
        panel.ax.add_artist(self)

    def get_children(self) -> list[Artist]:
        return list(self._contents)

    def draw(self, renderer: RendererBase) -> None:
        for artist in self._contents:
            artist.draw(renderer)

    def clear(self) -> None:
        self._contents.clear()

    def as_drawn(self, along: Any, across: Any) -> tuple[Any, Any]:
        """Put a pair in the order (horizontal, vertical). Applied again, it gives (along, across) back."""
        return (across, along) if self.panel.is_flipped else (along, across)

    @property
    def _size(self) -> tuple[float, float]:
        ax = self.panel.ax
        points_per_pixel = POINTS_PER_INCH / ax.figure.dpi
        return self.as_drawn(ax.bbox.width * points_per_pixel, ax.bbox.height * points_per_pixel)

    @property
    def length(self) -> float:
        """The panel's size along x."""
        return self._size[0]

    @property
    def breadth(self) -> float:
        """The panel's size along y."""
        return self._size[1]

    def along(self, places: ArrayLike) -> Floats:
        """Give the distances from the panel's start of places on its x axis."""
        low, high = self.panel.along_range
        shares: Floats = (np.asarray(places, float) - low) / (high - low)
        return shares * self.length

    def is_inside(self, along: Floats) -> np.ndarray:
        return (along >= -_ROUNDING) & (along <= self.length + _ROUNDING)

    def in_shares(self, along: ArrayLike, across: ArrayLike) -> tuple[Floats, Floats]:
        """Give places as horizontal and vertical shares of the panel, which hold at any resolution."""
        return self.as_drawn(np.asarray(along) / self.length, np.asarray(across) / self.breadth)

    def rows(self, n_rows: int, low: float, high: float) -> Floats:
        """Share a span across the panel among rows of text, and give their middles in reading order."""
        middles = low + (high - low) * (np.arange(n_rows) + 0.5) / n_rows
        return middles if self.panel.is_flipped else middles[::-1]

    def add(self, artist: Artist, *, is_clipped: bool = True) -> None:
        """Draw an artist whose places are shares of the panel."""
        artist.set_figure(self.panel.ax.figure)
        artist.set_transform(self.panel.ax.transAxes)
        if is_clipped:
            artist.set_clip_box(self.panel.ax.bbox)
        self._contents.append(artist)

    def write(
        self,
        label: str,
        along: float,
        across: float,
        lettering: Lettering,
        *,
        align: Literal["left", "center", "right"] = "center",
        is_turned: bool = False,
    ) -> None:
        """Write one line, which runs along x unless it is turned. `$` is kept as text."""
        label, font = lettering.ruler.fonts.legible(label, lettering.font)
        horizontal, vertical = self.in_shares(along, across)
        text = Text(
            float(horizontal),
            float(vertical),
            label,
            color=lettering.color,
            fontproperties=font,
            horizontalalignment=align,
            verticalalignment="center",
            rotation=90 if is_turned != self.panel.is_flipped else 0,
            rotation_mode="anchor",
            parse_math=False,
        )
        self.add(text, is_clipped=False)

    def write_note(self, note: str, low: float, high: float, lettering: Lettering) -> None:
        """Write lines from the panel's start, in a span across it."""
        lines = note.split("\n")
        for line, across in zip(lines, self.rows(len(lines), low, high), strict=True):
            self.write(line, INDENT, across, lettering, align="left")


def fitted_note(note: str, margins: Sequence[Margin], lettering: Lettering) -> tuple[str, Lettering]:
    """Wrap a note for the shortest of the panels, unless slightly smaller lettering keeps it on one line."""
    width = min(margin.length for margin in margins) - 2 * INDENT
    for factor in _FACTORS_TO_SAVE_A_LINE:
        if lettering.shrunk(factor).width(note) <= width:
            return note, lettering.shrunk(factor)
    lettering = lettering.shrunk_for_words([note], width)
    return lettering.wrapped(note, width), lettering


class InnerMargin(Margin):
    """A margin inside the panel. The y axis is lengthened to make room for it."""

    at_top = False
    tick_labels: Sequence[str] = ()
    """The labels of any ticks that it adds to the y axis."""

    def depth(self, lettering: Lettering) -> float:
        """Decide how to fill the margin at the panel's present size, and give the room that this takes."""
        raise NotImplementedError

    def fill(self, low: float, high: float) -> Sequence[float]:
        """Fill this span across the panel as was decided, and give the places of its ticks."""
        raise NotImplementedError
