"""Labels along the top or bottom of each panel: the counts of bins, and notes in a corner."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from predcheck.arrays import Floats, Ints
from predcheck.grammar.layers.margins.margin import (
    GEOM_PARAMS,
    INDENT,
    LABEL_GAP,
    TEXT_AES,
    InnerMargin,
    fitted_note,
    lettering_of,
)
from predcheck.grammar.layers.plotnine_internals.drawing import AllPanelsGeom, PanelView
from predcheck.grammar.layers.text.lettering import Lettering

NO_ROOM_NOTE = "No room for the counts"

_PADDING = 1.5
"""In points, on each side of the rows."""
_LARGEST_SHARE = 0.4
"""Rows of labels may take this much of a panel's height."""
_FURTHEST_SHIFT = 0.75
"""A label may move from its place by this share of its own length, and still be seen to belong there."""


@dataclass(frozen=True)
class _Arrangement:
    n_rows: int
    is_turned: bool
    """Turned labels stand across the x axis, so in a flipped plot they are upright."""
    size_factor: float = 1


# In order of preference.
_ARRANGEMENTS = (
    _Arrangement(1, is_turned=False),
    _Arrangement(2, is_turned=False),
    _Arrangement(1, is_turned=True),
    _Arrangement(2, is_turned=False, size_factor=0.85),
    _Arrangement(1, is_turned=True, size_factor=0.85),
    _Arrangement(3, is_turned=False, size_factor=0.85),
    _Arrangement(2, is_turned=True, size_factor=0.85),
)


def _rows_for(places: Floats, lengths: Floats, n_rows: int) -> Ints:
    """Put each label in the first row that is free at its place, or else in the one that is nearest to it."""
    row_ends = np.full(n_rows, -np.inf)
    rows = np.zeros(len(places), np.int64)
    for index, (place, length) in enumerate(zip(places, lengths, strict=True)):
        start = max(place - length / 2, 0)
        intrusions = np.maximum(row_ends - start, 0)
        row = np.argmin(intrusions)
        row_ends[row] = max(start, row_ends[row]) + length
        rows[index] = row
    return rows


def _moved_apart(places: Floats, lengths: Floats, row_length: float) -> Floats:
    """Move a row's labels, in order, just far enough not to overlap each other or the row's ends."""
    packed = np.cumsum(lengths) - lengths / 2  # Their middles, were they set end to end from 0.
    # They are apart if their distances from `packed` never decrease. Halfway between pushing labels
    # forwards and pushing them back is the sequence that makes the furthest move least.
    offsets = places - packed
    pushed_forwards = np.maximum.accumulate(offsets)
    pushed_back = np.minimum.accumulate(offsets[::-1])[::-1]
    offsets = np.clip((pushed_forwards + pushed_back) / 2, 0, row_length - lengths.sum())
    moved: Floats = packed + offsets
    return moved


@dataclass(frozen=True)
class _Row:
    """Labels that stand side by side, at the places where they are written."""

    labels: list[str]
    places: Floats
    lettering: Lettering
    is_turned: bool

    @property
    def depth(self) -> float:
        if self.is_turned:
            return max(self.lettering.width(label) for label in self.labels) + LABEL_GAP
        return self.lettering.line_height


def _arranged(group: _Row, arrangement: _Arrangement, row_length: float) -> list[_Row] | None:
    """Share a group's labels, which are at their true places, among rows. None if they do not all fit."""
    lettering = group.lettering.shrunk(arrangement.size_factor)
    if arrangement.is_turned:
        lengths = np.full(len(group.labels), lettering.line_height)
    else:
        lengths = np.array([lettering.width(label) + LABEL_GAP for label in group.labels])
    row_numbers = _rows_for(group.places, lengths, arrangement.n_rows)

    rows = []
    places = group.places.copy()
    for number in np.unique(row_numbers):
        members = np.flatnonzero(row_numbers == number)
        if lengths[members].sum() > row_length:
            return None
        places[members] = _moved_apart(places[members], lengths[members], row_length)
        labels = [group.labels[index] for index in members]
        rows.append(_Row(labels, places[members], lettering, arrangement.is_turned))
    are_near = np.abs(places - group.places) <= _FURTHEST_SHIFT * lengths
    # A label must not overtake its neighbour in another row, or they would be read in the wrong order.
    are_in_order = np.diff(places) >= 0
    return rows if are_near.all() and are_in_order.all() else None


class _LabelRows(InnerMargin):
    """One panel's labels. `peers` are those of all panels, and the first decides the arrangement for all."""

    def __init__(
        self, panel: PanelView, zorder: float, marks: pd.DataFrame, prefix: str, peers: list["_LabelRows"]
    ) -> None:
        super().__init__(panel, zorder)
        self._marks_by_group = [group for _, group in marks.groupby("group")]
        self._prefix = prefix
        self._peers = peers
        self._rows: list[_Row] = []
        self._note: tuple[str, Lettering] | None = None
        self._depth = 0.0

    def depth(self, lettering: Lettering) -> float:
        if self is self._peers[0]:
            self._arrange_all(lettering)
        return self._peers[0]._depth

    def _groups_in_view(self, themed: Lettering) -> list[_Row]:
        groups = []
        for marks in self._marks_by_group:
            places = self.along(self.panel.place_along(marks["x"]))
            order = np.argsort(places)
            shown = order[self.is_inside(places[order])]
            if len(shown):
                labels = [str(label) for label in marks["label"].iloc[shown]]
                labels[0] = self._prefix + labels[0]
                groups.append(
                    _Row(labels, places[shown], lettering_of(marks.iloc[0], themed), is_turned=False)
                )
        return groups

    def _take(self, groups: Sequence[_Row], arrangement: _Arrangement) -> bool:
        """Take an arrangement, and say whether all the labels fit in it."""
        self._rows = []
        for group in groups:
            rows = _arranged(group, arrangement, self.length)
            if rows is None:
                return False
            self._rows += rows
        return sum(row.depth for row in self._rows) <= _LARGEST_SHARE * self.breadth

    def _arrange_all(self, themed: Lettering) -> None:
        """Choose the first arrangement that suits every panel. All get one depth, to keep equal axes."""
        groups_of = {peer: peer._groups_in_view(themed) for peer in self._peers}
        self._note = None
        for arrangement in _ARRANGEMENTS:
            is_legible = arrangement.is_turned or not self.panel.is_flipped
            if is_legible and all(peer._take(groups, arrangement) for peer, groups in groups_of.items()):
                self._depth = max(sum(row.depth for row in peer._rows) for peer in self._peers) + 2 * _PADDING
                return
        for peer in self._peers:
            peer._rows = []
        note, lettering = self._note = fitted_note(NO_ROOM_NOTE, self._peers, themed)
        self._depth = lettering.height(note) + 2 * _PADDING

    def fill(self, low: float, high: float) -> Sequence[float]:
        if self._note is not None:
            note, lettering = self._note
            self.write_note(note, low + _PADDING, high - _PADDING, lettering)
        edge = high - _PADDING
        for row in self._rows:
            middle = edge - row.depth / 2
            for label, place in zip(row.labels, row.places, strict=True):
                self.write(label, place, middle, row.lettering, is_turned=row.is_turned)
            edge -= row.depth
        return ()


class _CornerNote(InnerMargin):
    """Words at the start of a panel's edge. An arrow among them always points out of the panel."""

    def __init__(
        self,
        panel: PanelView,
        zorder: float,
        mark: pd.Series,
        peers: list["_CornerNote"],
        *,
        is_written: bool,
    ) -> None:
        super().__init__(panel, zorder)
        self._mark = mark
        self._peers = peers
        self._is_written = is_written

    def depth(self, lettering: Lettering) -> float:
        # A flipped plot's text is turned so that its top faces left, which is the low end of y.
        arrow = "↑" if self.at_top != self.panel.is_flipped else "↓"
        note = str(self._mark["label"]).replace("↑", arrow).replace("↓", arrow)
        self._note, self._lettering = fitted_note(note, self._peers, lettering_of(self._mark, lettering))
        return self._lettering.height(self._note) + INDENT

    def fill(self, low: float, high: float) -> Sequence[float]:
        if self._is_written:
            self.write_note(self._note, low + INDENT / 2, high - INDENT / 2, self._lettering)
        return ()


class geom_edge_text(AllPanelsGeom):
    """Rows of labels along the top (y = inf) or bottom (y = −inf) of each panel, one row a group.

    Crowded labels are staggered or turned. If they still do not fit, a note takes the place of them all.
    `prefix` goes before the first label of a row. A label at an infinite x is a note in the corner.
    """

    DEFAULT_AES = TEXT_AES
    REQUIRED_AES = {"x", "y", "label"}
    DEFAULT_PARAMS = GEOM_PARAMS | {"prefix": ""}

    def draw_in_panels(self, marks: pd.DataFrame, panels: Sequence[PanelView]) -> None:
        for at_top, labels in marks.groupby(marks["y"] > 0):
            margins: Sequence[InnerMargin]
            if np.isinf(labels["x"]).all():
                margins = self._corner_notes(labels, panels)
            else:
                margins = self._label_rows(labels, panels)
            for margin in margins:
                margin.at_top = bool(at_top)

    def _label_rows(self, labels: pd.DataFrame, panels: Sequence[PanelView]) -> list[_LabelRows]:
        peers: list[_LabelRows] = []
        for panel in panels:
            panel_labels = labels[labels["PANEL"] == panel.number]
            peers.append(_LabelRows(panel, self.zorder, panel_labels, self.params["prefix"], peers))
        return peers

    def _corner_notes(self, labels: pd.DataFrame, panels: Sequence[PanelView]) -> list[_CornerNote]:
        peers: list[_CornerNote] = []
        for panel in panels:
            panel_labels = labels[labels["PANEL"] == panel.number]
            has_note = len(panel_labels) > 0
            mark = panel_labels.iloc[0] if has_note else labels.iloc[0]
            peers.append(_CornerNote(panel, self.zorder, mark, peers, is_written=has_note))
        return peers
