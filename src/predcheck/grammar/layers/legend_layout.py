"""The arrangement of a legend's keys in as few rows as the plot's width allows."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

from matplotlib.artist import Artist
from matplotlib.font_manager import FontProperties
from matplotlib.offsetbox import DrawingArea, HPacker, TextArea, VPacker
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox, BboxBase

from predcheck.grammar.layers.plotnine_internals import DrawnLegend, LegendStyle, key_area

# In points.
_KEY_TO_TEXT = 3
_TITLE_TO_KEYS = 5
_BETWEEN_SECTIONS = 12
_BETWEEN_STACKED_SECTIONS = 3
_TO_THE_PLOTS_EDGE = 3

_ALLOWANCE_FOR_HINTING = 1.04
"""Text drawn in pixels can be this much wider than its outline."""
_SHARE_OF_WIDTH_AT_THE_SIDE = 0.36
_SHORTEST_LINE = 12
"""In characters."""


@dataclass(frozen=True)
class LegendKey:
    label: str
    draw: Callable[[DrawingArea], None]


@dataclass(frozen=True)
class Section:
    """The keys of the marks, or those of the models or of some other groups."""

    title: str
    keys: Sequence[LegendKey]


def _text_width(text: str, font: FontProperties | None) -> float:
    if font is None or not text:
        return 0
    widths = [text_to_path.get_text_width_height_descent(line, font, False)[0] for line in text.split("\n")]
    return _ALLOWANCE_FOR_HINTING * max(widths)


def _wrapped(text: str, font: FontProperties | None, room: float) -> str:
    """Break a text into lines, if it is wider than the room."""
    wrapped = text
    line_length = len(text)
    while _text_width(wrapped, font) > room and line_length > _SHORTEST_LINE:
        line_length = int(0.9 * line_length)
        wrapped = textwrap.fill(text, line_length)
    return wrapped


class _Grid:
    """A section's keys in columns, after its title or under it."""

    def __init__(self, section: Section, style: LegendStyle, room: float) -> None:
        self._style = style
        self._keys = section.keys
        self.n_keys = len(section.keys)
        key_width = style.key_size[0] + _KEY_TO_TEXT
        self._labels = [_wrapped(key.label, style.text_font, room - key_width) for key in section.keys]
        self._widths = [key_width + _text_width(label, style.text_font) for label in self._labels]

        self._title = _wrapped(section.title, style.title_font, room).strip() if style.title_font else ""
        self._title_width = _text_width(self._title, style.title_font)
        fits_beside = self._title_width + _TITLE_TO_KEYS + max(self._widths) <= room
        self.has_title_above = bool(self._title) and (style.is_vertical or not fits_beside)

    def _columns(self, n_rows: int) -> list[range]:
        # Columns are of even length: four keys in at most three rows are two and two.
        length = ceil(self.n_keys / ceil(self.n_keys / n_rows))
        return [range(first, min(first + length, self.n_keys)) for first in range(0, self.n_keys, length)]

    def width(self, n_rows: int) -> float:
        widths = [max(self._widths[index] for index in column) for column in self._columns(n_rows)]
        keys_width = sum(widths) + self._style.column_gap * (len(widths) - 1)
        if self.has_title_above or not self._title:
            return max(keys_width, self._title_width)
        return self._title_width + _TITLE_TO_KEYS + keys_width

    def fewest_rows(self, room: float) -> int:
        for n_rows in range(1, self.n_keys):
            if self.width(n_rows) <= room:
                return n_rows
        return self.n_keys

    def draw(self, n_rows: int, artists: "_Artists") -> Artist:
        style = self._style
        columns: list[Artist] = []
        for column in self._columns(n_rows):
            rows = [artists.key(self._keys[index], self._labels[index]) for index in column]
            columns.append(VPacker(children=rows, align="left", sep=style.row_gap, pad=0))
        keys = HPacker(children=columns, align="top", sep=style.column_gap, pad=0)
        if not self._title:
            return keys
        children = [artists.title(self._title), keys]
        if self.has_title_above:
            return VPacker(children=children, align="left", sep=style.row_gap, pad=0)
        return HPacker(children=children, align="top", sep=_TITLE_TO_KEYS, pad=0)


class _Artists:
    """Makes a legend's keys and texts, and lists them for the theme."""

    def __init__(self, style: LegendStyle) -> None:
        self._style = style
        self.titles: list[Text] = []
        self.texts: list[Text] = []
        self.keys: list[DrawingArea] = []

    def key(self, key: LegendKey, label: str) -> Artist:
        area = key_area(*self._style.key_size)
        key.draw(area)
        self.keys.append(area)
        if self._style.text_font is None:
            return area
        text = _text_area(label, self._style.text_font)
        self.texts += text.findobj(Text)
        return HPacker(children=[area, text], align="center", sep=_KEY_TO_TEXT, pad=0)

    def title(self, title: str) -> Artist:
        text = _text_area(title, self._style.title_font)
        self.titles += text.findobj(Text)
        # As high as a key, so that it is level with the first row.
        strut = DrawingArea(0, self._style.key_size[1])
        return HPacker(children=[strut, text], align="center", sep=0, pad=0)


def _text_area(text: str, font: FontProperties | None) -> TextArea:
    return TextArea(text, textprops={"fontproperties": font, "parse_math": False, "multialignment": "left"})


class _KeptInside(VPacker):
    """plotnine centres a legend on the panels, so a wide one would run off the plot. This moves it back."""

    plot_box: BboxBase

    def get_offset(self, bbox: Bbox, renderer: Any) -> tuple[float, float]:  # type: ignore[override]
        x, y = super().get_offset(bbox, renderer)
        edge = renderer.points_to_pixels(_TO_THE_PLOTS_EDGE)
        furthest_right = self.plot_box.x1 - edge - bbox.x1
        furthest_left = self.plot_box.x0 + edge - bbox.x0
        return max(min(x, furthest_right), furthest_left), y


def _rows_side_by_side(grids: Sequence[_Grid], room: float, most_rows: int) -> int | None:
    """Give the fewest rows in which the sections fit next to each other, if they do."""
    for n_rows in range(1, most_rows + 1):
        if sum(grid.width(n_rows) for grid in grids) + _BETWEEN_SECTIONS * (len(grids) - 1) <= room:
            return n_rows
    return None


def draw_sections(sections: Sequence[Section], style: LegendStyle) -> DrawnLegend:
    """Set the sections side by side, or one under another if that takes fewer rows."""
    room = style.plot_width - 2 * (style.margin + _TO_THE_PLOTS_EDGE)
    if style.is_vertical:
        room *= _SHARE_OF_WIDTH_AT_THE_SIDE
    grids = [_Grid(section, style, room) for section in sections]
    artists = _Artists(style)

    if style.is_vertical:
        children = [grid.draw(grid.n_keys, artists) for grid in grids]
        gap = _BETWEEN_SECTIONS
    else:
        rows_if_stacked = [grid.fewest_rows(room) for grid in grids]
        n_rows = _rows_side_by_side(grids, room, most_rows=sum(rows_if_stacked))
        if n_rows is None:
            children = [grid.draw(rows, artists) for grid, rows in zip(grids, rows_if_stacked, strict=True)]
        else:
            blocks = [grid.draw(n_rows, artists) for grid in grids]
            children = [HPacker(children=blocks, align="top", sep=_BETWEEN_SECTIONS, pad=0)]
        gap = _BETWEEN_STACKED_SECTIONS

    box = _KeptInside(children=children, align="left", sep=gap, pad=style.margin)
    box.plot_box = style.plot_box
    return DrawnLegend(box, artists.titles, artists.texts, artists.keys)
