"""The arrangement of a legend's keys in as few rows as the plot's width allows. Lengths are in points."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from math import ceil
from typing import cast

from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.offsetbox import DrawingArea, HPacker, TextArea, VPacker
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from predcheck.grammar.layers.plotnine_internals.building import DrawnLegend, LegendStyle, key_area

_KEY_TO_TEXT = 3
_TITLE_TO_KEYS = 5
_BETWEEN_SECTIONS = 12
_BETWEEN_STACKED_SECTIONS = 3

_SHARE_OF_THE_WIDTH = 0.96
"""The rest is spare, since text is a little wider in some kinds of file than in others."""
_SHARE_OF_THE_WIDTH_AT_THE_SIDE = 0.36
_MUCH_NARROWER = 0.92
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


def _in_points(pixels: float, renderer: RendererBase) -> float:
    return pixels / cast(float, renderer.points_to_pixels(1))


def _narrowest_columns(widths: Sequence[float], most_rows: int) -> list[range]:
    """Split keys, in their order, into the fewest columns of at most this many rows.

    The columns are of even length, unless others are much narrower since they keep long labels together.
    """
    n_keys = len(widths)
    n_columns = ceil(n_keys / most_rows)

    def total_width(columns: Sequence[range]) -> float:
        return sum(max(widths[column.start : column.stop]) for column in columns)

    @cache
    def narrowest(first: int, n_left: int) -> list[range]:
        if n_left == 1:
            return [range(first, n_keys)]
        earliest_stop = max(first + 1, n_keys - most_rows * (n_left - 1))
        stops = range(first + most_rows, earliest_stop - 1, -1)
        return min(([range(first, stop), *narrowest(stop, n_left - 1)] for stop in stops), key=total_width)

    length = ceil(n_keys / n_columns)
    even = [range(first, min(first + length, n_keys)) for first in range(0, n_keys, length)]
    uneven = narrowest(0, n_columns)
    return uneven if total_width(uneven) < _MUCH_NARROWER * total_width(even) else even


class _Words:
    """A label or a title, which can be broken into lines."""

    def __init__(self, words: str) -> None:
        self._words: str | None = None
        self.area = TextArea(words, textprops={"parse_math": False})
        (self.text,) = self.area.findobj(Text)

    def _width(self, renderer: RendererBase) -> float:
        return _in_points(self.area.get_bbox(renderer).width, renderer)

    def fit(self, room: float, renderer: RendererBase) -> float:
        """Wrap the words if they are wider than the room, and give their width."""
        if self._words is None:  # By now, any character that no font has is replaced.
            self._words = self.text.get_text()
        self.text.set_multialignment("left")
        self.text.set_text(self._words)
        line_length = len(self._words)
        while self._width(renderer) > room and line_length > _SHORTEST_LINE:
            line_length = int(0.9 * line_length)
            self.text.set_text(textwrap.fill(self._words, line_length))
        return self._width(renderer)


class _Grid:
    """A section's keys in columns, after its title or under it."""

    def __init__(self, section: Section, style: LegendStyle) -> None:
        self._style = style
        self.n_keys = len(section.keys)
        self.areas = [_drawn(key, style) for key in section.keys]
        self.labels = [_Words(key.label) for key in section.keys] if style.has_text else []
        self.title = _Words(section.title) if style.has_title and section.title.strip() else None
        self._key_widths = [0.0] * self.n_keys
        self._title_width = 0.0
        self._has_title_above = False

    def measure(self, room: float, renderer: RendererBase) -> None:
        symbol_width = self._style.key_size[0] + _KEY_TO_TEXT
        label_widths = [label.fit(room - symbol_width, renderer) for label in self.labels]
        self._key_widths = [symbol_width + width for width in label_widths or [0] * self.n_keys]
        if self.title is not None:
            self._title_width = self.title.fit(room, renderer)
            fits_beside = self._title_width + _TITLE_TO_KEYS + max(self._key_widths) <= room
            self._has_title_above = self._style.is_vertical or not fits_beside

    def width(self, n_rows: int) -> float:
        columns = _narrowest_columns(self._key_widths, n_rows)
        widths = [max(self._key_widths[index] for index in column) for column in columns]
        keys_width = sum(widths) + self._style.column_gap * (len(widths) - 1)
        if self.title is None or self._has_title_above:
            return max(keys_width, self._title_width)
        return self._title_width + _TITLE_TO_KEYS + keys_width

    def fewest_rows(self, room: float) -> int:
        for n_rows in range(1, self.n_keys):
            if self.width(n_rows) <= room:
                return n_rows
        return self.n_keys

    def _key(self, index: int) -> Artist:
        if not self.labels:
            return self.areas[index]
        children: list[Artist] = [self.areas[index], self.labels[index].area]
        return HPacker(children=children, align="center", sep=_KEY_TO_TEXT, pad=0)

    def packed(self, n_rows: int) -> Artist:
        style = self._style
        columns: list[Artist] = []
        for column in _narrowest_columns(self._key_widths, n_rows):
            rows = [self._key(index) for index in column]
            columns.append(VPacker(children=rows, align="left", sep=style.row_gap, pad=0))
        keys = HPacker(children=columns, align="top", sep=style.column_gap, pad=0)
        if self.title is None:
            return keys
        if self._has_title_above:
            return VPacker(children=[self.title.area, keys], align="left", sep=style.row_gap, pad=0)
        # A strut as high as a key sets the title level with the first row.
        strut = DrawingArea(0, style.key_size[1])
        title = HPacker(children=[strut, self.title.area], align="center", sep=0, pad=0)
        return HPacker(children=[title, keys], align="top", sep=_TITLE_TO_KEYS, pad=0)


def _drawn(key: LegendKey, style: LegendStyle) -> DrawingArea:
    area = key_area(*style.key_size)
    key.draw(area)
    for symbol in area.get_children():  # Left jagged, as plotnine has it, a thin dashed line looks solid.
        symbol.set(antialiased=True)
    return area


def _rows_side_by_side(grids: Sequence[_Grid], room: float, most_rows: int) -> int | None:
    """Give the fewest rows in which the sections fit next to each other, if they do."""
    for n_rows in range(1, most_rows + 1):
        if sum(grid.width(n_rows) for grid in grids) + _BETWEEN_SECTIONS * (len(grids) - 1) <= room:
            return n_rows
    return None


def _arranged(grids: Sequence[_Grid], room: float) -> list[Artist]:
    """Set the sections side by side, or one under another if that is less tall or leaves fewer gaps."""
    rows_if_stacked = [grid.fewest_rows(room) for grid in grids]
    n_rows = _rows_side_by_side(grids, room, most_rows=sum(rows_if_stacked))
    is_as_tall = n_rows == sum(rows_if_stacked)
    if n_rows is None or (is_as_tall and any(grid.n_keys % n_rows for grid in grids[1:])):
        return [grid.packed(rows) for grid, rows in zip(grids, rows_if_stacked, strict=True)]
    blocks = [grid.packed(n_rows) for grid in grids]
    return [HPacker(children=blocks, align="top", sep=_BETWEEN_SECTIONS, pad=0)]


class LegendBox(VPacker):
    """Arranges its sections whenever it is measured at a new width. Only then are size and fonts known."""

    def __init__(self, grids: Sequence[_Grid], style: LegendStyle) -> None:
        gap = _BETWEEN_SECTIONS if style.is_vertical else _BETWEEN_STACKED_SECTIONS
        in_one_column = [grid.packed(grid.n_keys) for grid in grids]
        super().__init__(children=in_one_column, align="left", sep=gap, pad=style.margin)
        self._grids = grids
        self._style = style
        self._fitted_width: int | None = None

    def get_bbox(self, renderer: RendererBase) -> Bbox:
        plot_width = round(_in_points(self._style.plot_box.width, renderer))
        # At another resolution text may be a little wider, but a laid-out legend should keep its rows.
        if plot_width == self._fitted_width:
            box = super().get_bbox(renderer)
            if _in_points(box.width, renderer) <= plot_width:
                return box
        self._fitted_width = plot_width
        self._fit(plot_width, renderer)
        return super().get_bbox(renderer)

    def _fit(self, plot_width: float, renderer: RendererBase) -> None:
        is_vertical = self._style.is_vertical
        share = _SHARE_OF_THE_WIDTH_AT_THE_SIDE if is_vertical else _SHARE_OF_THE_WIDTH
        room = share * plot_width - 2 * self._style.margin
        # The theme styles only the last title, so the others take its look.
        titles = [grid.title.text for grid in self._grids if grid.title is not None]
        for title in titles[:-1]:
            title.set(fontproperties=titles[-1].get_fontproperties(), color=titles[-1].get_color())

        for grid in self._grids:
            grid.measure(room, renderer)
        if is_vertical:
            blocks = [grid.packed(grid.n_keys) for grid in self._grids]
        else:
            blocks = _arranged(self._grids, room)
        self.get_children()[:] = blocks
        for block in blocks:
            block.set_figure(self.figure)


def draw_sections(sections: Sequence[Section], style: LegendStyle) -> DrawnLegend:
    grids = [_Grid(section, style) for section in sections]
    titles = [grid.title.text for grid in grids if grid.title is not None]
    return DrawnLegend(
        LegendBox(grids, style),
        title=titles[-1] if titles else None,
        texts=[label.text for grid in grids for label in grid.labels],
        keys=[area for grid in grids for area in grid.areas],
    )
