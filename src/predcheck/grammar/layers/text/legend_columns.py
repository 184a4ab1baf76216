"""Legends that are too wide for their plot, set again in fewer columns. Lengths are in points."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from matplotlib.artist import Artist
from matplotlib.offsetbox import (
    AnchoredOffsetbox,
    AuxTransformBox,
    HPacker,
    OffsetBox,
    PackerBase,
    TextArea,
    VPacker,
)
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox

from predcheck.grammar.layers.margins.margin import LABEL_GAP
from predcheck.grammar.layers.text.lettering import Lettering, Ruler, shift_into

_COLUMN_GAP = 7
_ROW_GAP = 1.5
_LONGEST_BAR = 0.55
"""From a colour bar's first label to its last, as a share of the plot's width."""


def _size(box: OffsetBox, ruler: Ruler) -> tuple[float, float]:
    width, height = ruler.in_points(box.get_bbox(ruler.renderer)).size
    return width, height


def _boxes_in(box: Artist) -> list[OffsetBox]:
    return [child for child in box.get_children() if isinstance(child, OffsetBox)]


def _lengthen_colour_bar(bar: AuxTransformBox, width: float, ruler: Ruler) -> None:
    """Stretch a horizontal bar until its labels are apart. plotnine sizes it by the height of a key."""
    labels = bar.findobj(Text)
    places = np.array([label.get_position()[0] for label in labels])
    if len(labels) < 2 or np.ptp(places) == 0:
        return
    widest = max(Lettering(ruler, label.get_fontproperties()).width(label.get_text()) for label in labels)
    needed = (widest + LABEL_GAP) / np.diff(np.unique(places)).min()
    stretch = min(needed, _LONGEST_BAR * width / np.ptp(places))
    bar.aux_transform = Affine2D().scale(max(stretch, 1), 1)
    for artist in bar.get_children():
        artist.set_transform(bar.get_transform())


@dataclass
class _Guide:
    """One legend. plotnine packs its keys into rows or columns, those into a table, and that with a title."""

    stated_box: OffsetBox
    title: TextArea | None
    keys: list[OffsetBox]
    """Each is a symbol with its label. There are none in a colour bar."""
    stated_labels: dict[Text, str]

    @classmethod
    def of(cls, box: OffsetBox) -> "_Guide":
        title = None
        keys = []
        if type(box) not in (HPacker, VPacker):  # The legend of our marks fits itself.
            return cls(box, title=None, keys=[], stated_labels={})
        for part in _boxes_in(box):
            if isinstance(part, TextArea):
                title = part if part.get_text() else None
            elif isinstance(part, PackerBase):
                keys += [
                    key for line in _boxes_in(part) if isinstance(line, PackerBase) for key in _boxes_in(line)
                ]
        return cls(box, title, keys, {text: text.get_text() for text in box.findobj(Text)})

    def unwrap(self) -> None:
        for text, label in self.stated_labels.items():
            text.set_text(label)

    def fitted(self, width: float, ruler: Ruler) -> OffsetBox:
        """Give the legend as it was if that fits, and otherwise in the columns that make it least tall."""
        if not self.keys or _size(self.stated_box, ruler)[0] <= width:
            return self.stated_box
        key_widths = [_size(key, ruler)[0] for key in self.keys]
        n_rows = self._fewest_rows(key_widths, width)
        table = self._table(n_rows)
        if n_rows == len(self.keys):
            table = self._wrapped_table(key_widths, width, ruler)
        if self.title is None:
            return table
        self._wrap(self.title, width, ruler)
        return VPacker(children=[self.title, table], align="left", sep=_ROW_GAP, pad=0)

    def _fewest_rows(self, key_widths: list[float], width: float) -> int:
        for n_rows in range(1, len(key_widths)):
            columns = [max(key_widths[first : first + n_rows]) for first in range(0, len(key_widths), n_rows)]
            if sum(columns) + _COLUMN_GAP * (len(columns) - 1) <= width:
                return n_rows
        return len(key_widths)

    def _table(self, n_rows: int) -> OffsetBox:
        columns: list[Artist] = []
        for first in range(0, len(self.keys), n_rows):
            columns.append(
                VPacker(children=list(self.keys[first : first + n_rows]), align="left", sep=_ROW_GAP, pad=0)
            )
        return HPacker(children=columns, align="top", sep=_COLUMN_GAP, pad=0)

    def _wrapped_table(self, key_widths: list[float], width: float, ruler: Ruler) -> OffsetBox:
        """Give two columns of wrapped labels if that is less tall than one column."""
        one_column = self._table(len(self.keys))
        self._wrap_keys(width, ruler)
        height_of_one = _size(one_column, ruler)[1]

        n_rows = ceil(len(self.keys) / 2)
        half = (width - _COLUMN_GAP) / 2
        # A column that needs less than half of the width leaves the rest to the other.
        narrower = min(max(key_widths[:n_rows]), max(key_widths[n_rows:], default=half), half)
        two_columns = self._table(n_rows)
        breaks_no_word = self._wrap_keys(2 * half - narrower, ruler)
        if breaks_no_word and _size(two_columns, ruler)[1] < height_of_one:
            return two_columns
        self._wrap_keys(width, ruler)
        return one_column

    def _wrap_keys(self, width: float, ruler: Ruler) -> bool:
        self.unwrap()
        break_no_word = [self._wrap(key, width, ruler) for key in self.keys]
        return all(break_no_word)

    def _wrap(self, box: OffsetBox, width: float, ruler: Ruler) -> bool:
        """Wrap the label in a box so that the box fits the width, and say whether every word is whole."""
        excess = _size(box, ruler)[0] - width
        texts = box.findobj(Text)
        if excess <= 0 or not texts:
            return True
        text = texts[0]
        label = text.get_text()
        lettering = Lettering(ruler, text.get_fontproperties())
        label_width = lettering.width(label) - excess
        text.set_text(lettering.wrapped(label, label_width))
        text.set_multialignment("left")
        return lettering.longest_word(label) <= label_width


class LegendColumns:
    """All the legends above or below one plot."""

    def __init__(self, anchored: AnchoredOffsetbox) -> None:
        self.anchored = anchored
        stated_box = anchored.get_child()
        assert stated_box is not None
        self._stated_box = stated_box
        self._guides = [_Guide.of(box) for box in _boxes_in(stated_box)]
        self._fitted_to: tuple[float, float] | None = None
        self.size = (0.0, 0.0)

    def fit(self, width: float, ruler: Ruler) -> None:
        """Leave the legends as they were if they fit the width. Otherwise fit each, one above the other."""
        if (width, ruler.points_per_pixel) == self._fitted_to:
            return
        self._fitted_to = (width, ruler.points_per_pixel)
        inner_width = width - 2 * self.anchored.pad
        for guide in self._guides:
            guide.unwrap()
        for bar in self._stated_box.findobj(AuxTransformBox):
            _lengthen_colour_bar(bar, inner_width, ruler)
        self.anchored.set_child(self._stated_box)
        self.size = _size(self.anchored, ruler)
        if self.size[0] <= width:
            return
        boxes: list[Artist] = [guide.fitted(inner_width, ruler) for guide in self._guides]
        stack = VPacker(children=boxes, align="left", sep=2 * _ROW_GAP, pad=0)
        stack.set_figure(self.anchored.figure)
        self.anchored.set_child(stack)
        self.size = _size(self.anchored, ruler)

    def move_into(self, plot_box: Bbox, ruler: Ruler) -> None:
        """plotnine centres legends on the panels, so wide ones may run off the plot. The box is in pixels."""
        figure = self.anchored.figure
        left, level = self.anchored.get_bbox_to_anchor().p0  # They are anchored by a corner on their left.
        right = left + self.size[0] / ruler.points_per_pixel
        left += shift_into(left, right, plot_box.x0, plot_box.x1)
        anchor = Bbox.from_bounds(left / figure.bbox.width, level / figure.bbox.height, 0, 0)
        self.anchored.set_bbox_to_anchor(anchor, figure.transFigure)
