"""Labels along the top or bottom of each panel: the counts of bins, and notes in a corner."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from predcheck.arrays import Floats, Ints
from predcheck.grammar.layers.lettering import Lettering
from predcheck.grammar.layers.margins import (
    GEOM_PARAMS,
    INDENT,
    LABEL_GAP,
    TEXT_AES,
    InnerMargin,
    fitted_note,
    lettering_of,
)
from predcheck.grammar.layers.plotnine_drawing import AllPanelsGeom, PanelView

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


# In order of preference. Turned labels stand across the x axis, so in a flipped plot they are upright.
_ARRANGEMENTS = (
    _Arrangement(1, is_turned=False),
    _Arrangement(2, is_turned=False),
    _Arrangement(1, is_turned=True),
    _Arrangement(3, is_turned=False),
    _Arrangement(2, is_turned=True),
)
_FLIPPED_ARRANGEMENTS = (_Arrangement(1, is_turned=True), _Arrangement(2, is_turned=True))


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
class _Series:
    """One group's labels in one panel, in order along the axis."""

    labels: list[str]
    places: Floats
    lettering: Lettering

    def row_depth(self, arrangement: _Arrangement) -> float:
        if arrangement.is_turned:
            return max(self.lettering.width(label) for label in self.labels) + LABEL_GAP
        return self.lettering.line_height

    def arranged(self, arrangement: _Arrangement, row_length: float) -> tuple[Ints, Floats] | None:
        """Give each label's row and place, or None if they do not all fit."""
        if arrangement.is_turned:
            lengths = np.full(len(self.labels), self.lettering.line_height)
        else:
            lengths = np.array([self.lettering.width(label) + LABEL_GAP for label in self.labels])
        rows = _rows_for(self.places, lengths, arrangement.n_rows)
        places = self.places.copy()
        for row in np.unique(rows):
            in_row = rows == row
            if lengths[in_row].sum() > row_length:
                return None
            places[in_row] = _moved_apart(places[in_row], lengths[in_row], row_length)
        is_near = np.abs(places - self.places) <= _FURTHEST_SHIFT * lengths
        # A label in another row must not overtake its neighbour, or they would be read in the wrong order.
        is_in_order = np.diff(places) >= 0
        return (rows, places) if is_near.all() and is_in_order.all() else None


class _LabelRows(InnerMargin):
    """One panel's labels. The first of a plot's margins decides the arrangement for them all."""

    def __init__(
        self, panel: PanelView, zorder: float, marks: pd.DataFrame, prefix: str, peers: list["_LabelRows"]
    ) -> None:
        super().__init__(panel, zorder)
        self._groups = [group for _, group in marks.groupby("group")]
        self._prefix = prefix
        self._peers = peers
        self._series: list[_Series] = []
        self._arrangement: _Arrangement | None = None
        self._row_depth = 0.0
        self._depth = 0.0

    def _visible_series(self, themed: Lettering) -> list[_Series]:
        all_series = []
        for group in self._groups:
            places = self.along(self.panel.place_along(group["x"]))
            shown = [index for index in np.argsort(places) if self.is_inside(places)[index]]
            if shown:
                labels = [str(label) for label in group["label"].iloc[shown]]
                labels[0] = self._prefix + labels[0]
                all_series.append(_Series(labels, places[shown], lettering_of(group.iloc[0], themed)))
        return all_series

    def depth(self, lettering: Lettering) -> float:
        if self is self._peers[0]:
            self._arrange_all(lettering)
        return self._peers[0]._depth

    def _arrange_all(self, themed: Lettering) -> None:
        """Choose the first arrangement that suits every panel, so that shared axes stay equal."""
        for peer in self._peers:
            peer._series = peer._visible_series(themed)
        all_series = [(series, peer.length) for peer in self._peers for series in peer._series]
        most_series = max(len(peer._series) for peer in self._peers)
        deepest = _LARGEST_SHARE * min(peer.breadth for peer in self._peers)

        for arrangement in _FLIPPED_ARRANGEMENTS if self.panel.is_flipped else _ARRANGEMENTS:
            self._row_depth = max((series.row_depth(arrangement) for series, _ in all_series), default=0)
            self._depth = most_series * arrangement.n_rows * self._row_depth + 2 * _PADDING
            if self._depth > deepest:
                continue
            if all(series.arranged(arrangement, length) is not None for series, length in all_series):
                self._arrangement = arrangement
                return
        self._arrangement = None
        self._note, self._note_lettering = fitted_note(NO_ROOM_NOTE, self._peers, themed)
        self._depth = self._note_lettering.height(self._note) + 2 * _PADDING

    def fill(self, low: float, high: float) -> Sequence[float]:
        first = self._peers[0]
        arrangement = first._arrangement
        if arrangement is None:
            if self is first:
                self.write_note(self._note, low + _PADDING, high - _PADDING, self._note_lettering)
            return ()

        for number, series in enumerate(self._series):
            arranged = series.arranged(arrangement, self.length)
            assert arranged is not None
            for label, row, place in zip(series.labels, *arranged, strict=True):
                rows_above = number * arrangement.n_rows + row
                across = high - _PADDING - (rows_above + 0.5) * first._row_depth
                self.write(label, place, across, series.lettering, is_turned=arrangement.is_turned)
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
    DEFAULT_PARAMS = GEOM_PARAMS | {"prefix": "", "heading": None, "stagger": False}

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
