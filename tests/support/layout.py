"""Measures the text of a drawn figure, by matplotlib's own means and with none of predcheck's."""

from dataclasses import dataclass
from itertools import combinations
from unittest.mock import patch

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from matplotlib.transforms import Bbox

TOLERANCE = 0.5
"""In points. A text's box has some white space above and below its letters."""
SMALLEST_PANEL = 14
"""In points. Text that fits only because the panels have gone is no success."""


@dataclass
class DrawnText:
    label: str
    box: Bbox
    """In points, from the figure's lower left corner."""
    artist: Text

    @property
    def x(self):
        return (self.box.x0 + self.box.x1) / 2

    @property
    def y(self):
        return (self.box.y0 + self.box.y1) / 2


def in_points(box, figure):
    return Bbox(box.get_points() * 72 / figure.dpi)


def drawn_texts(figure):
    """Lay out a figure, and give every text that is really drawn."""
    texts = []

    def record(text, renderer):
        if text.get_visible() and text.get_text().strip():
            texts.append(
                DrawnText(text.get_text(), in_points(text.get_window_extent(renderer), figure), text)
            )

    FigureCanvasAgg(figure)
    engine = figure.get_layout_engine()
    engine.execute(figure)  # `draw` would hide a layout that fails.
    with patch.object(Text, "draw", record), patch.object(engine, "execute"):
        figure.draw_without_rendering()
    return texts


def words(figure):
    """The labels that are drawn, each on one line however it was wrapped."""
    return [text.label.replace("-\n", "-").replace("\n", " ") for text in drawn_texts(figure)]


def overlap(first, second):
    shared = Bbox.intersection(first, second)
    return shared is not None and min(shared.size) > 2 * TOLERANCE


def holds(outer, inner):
    outer = outer.padded(TOLERANCE)
    return outer.contains(*inner.p0) and outer.contains(*inner.p1)


def faults(figure):
    """Describe each text that is cut by the figure's edge, crosses a panel's border or overprints another."""
    texts = drawn_texts(figure)
    panels = [in_points(ax.bbox, figure) for ax in figure.axes]
    found = [
        f"a panel has shrunk to {panel.size.round()}" for panel in panels if min(panel.size) < SMALLEST_PANEL
    ]
    for text in texts:
        if not holds(in_points(figure.bbox, figure), text.box):
            found.append(f"{text.label!r} is clipped")
        if any(overlap(panel, text.box) and not holds(panel, text.box) for panel in panels):
            found.append(f"{text.label!r} crosses a panel's border")
        is_strip = type(text.artist).__name__ == "StripText"
        if is_strip and not holds(
            in_points(text.artist.patch.get_window_extent(figure.canvas.get_renderer()), figure), text.box
        ):
            found.append(f"{text.label!r} is longer than its strip")
    for first, second in combinations(texts, 2):
        if overlap(first.box, second.box):
            found.append(f"{first.label!r} overprints {second.label!r}")
    return found
