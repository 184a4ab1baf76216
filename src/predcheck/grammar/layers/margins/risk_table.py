"""The table of numbers at risk, under the x axis. Lengths are in points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from predcheck.arrays import Floats
from predcheck.grammar.layers.margins.margin import GEOM_PARAMS, LABEL_GAP, TEXT_AES, Margin
from predcheck.grammar.layers.margins.risk_rows import RELATIVE_ROUNDING, RiskRow, rows_by_panel
from predcheck.grammar.layers.plotnine_internals.drawing import AllPanelsGeom, PanelView
from predcheck.grammar.layers.text.lettering import Lettering
from predcheck.grammar.layers.text.ticks import thinned

_GAP_ABOVE = 2
_MOST_LINES_OF_A_LABEL = 3


@dataclass(frozen=True)
class _Line:
    label: str
    lettering: Lettering
    entries: Sequence[str] = ()


class RiskTable(Margin):
    """The part of the table that is under one column of panels."""

    def __init__(self, panel: PanelView, zorder: float, rows: list[RiskRow], heading: str) -> None:
        super().__init__(panel, zorder)
        self.risk_rows = rows
        self.heading = heading
        self.labels: list[str] = []
        self._lines: list[_Line] = []
        self._letterings: list[Lettering] = []
        self._entries: list[list[str]] = []
        self._places: Floats = np.zeros(0)
        self._half_widths: Floats = np.zeros(0)
        self._label_start = 0.0

    def choose_numbers(self, breaks: Floats, themed: Lettering) -> None:
        """Read each row at the axis's breaks, or at fewer of them if the numbers would collide."""
        times, places = self._times_and_places(breaks)
        self._letterings = [themed.restyled(size=row.size, color=row.color) for row in self.risk_rows]
        entries = [["" if n is None else str(n) for n in row.series.at(times)] for row in self.risk_rows]
        widths = np.zeros(len(times))
        for row_entries, lettering in zip(entries, self._letterings, strict=True):
            widths = np.maximum(widths, [lettering.width(entry) for entry in row_entries])

        known = np.flatnonzero(widths > 0)
        kept = known[thinned(places[known], widths[known] + LABEL_GAP)]
        self._entries = [[row_entries[index] for index in kept] for row_entries in entries]
        self._places = places[kept]
        self._half_widths = widths[kept] / 2

    def _times_and_places(self, breaks: Floats) -> tuple[Floats, Floats]:
        """Numbers that are known at given times follow the breaks only if those are among the times."""
        times = self.panel.x_at(breaks)
        if self.risk_rows[0].series.is_curve:
            return times, self.along(breaks)
        given = np.unique(np.concatenate([row.series.times for row in self.risk_rows]))
        is_given = np.isclose(times[:, np.newaxis], given, rtol=RELATIVE_ROUNDING, atol=0).any(axis=1)
        is_between = (times > given[0]) & (times < given[-1])
        if is_given.sum() >= min(len(given), 2) and is_given[is_between].all():
            return times, self.along(breaks)
        places = self.along(self.panel.place_of(given))
        is_inside = self.is_inside(places)
        return given[is_inside], places[is_inside]

    @property
    def overhang(self) -> tuple[float, float]:
        """How far the numbers, with a gap beside them, reach beyond the panel's start and its end."""
        reaches = self._half_widths + LABEL_GAP
        before = (reaches - self._places).max(initial=0)
        after = (self._places + reaches - self.length).max(initial=0)
        return before, after

    def put_labels_beside(self, themed: Lettering, start: float | None, *, has_heading_line: bool) -> None:
        """Give each row one line, whose label starts at this place. Without a place it is left out."""
        labels = self.labels if has_heading_line else [self.heading]
        self._lines = [_Line(*row) for row in zip(labels, self._letterings, self._entries, strict=True)]
        if has_heading_line:
            self._lines.insert(0, _Line(self.heading, themed))
        if start is None:
            self._lines = [replace(line, label="") for line in self._lines]
        self._label_start = start or 0

    def put_labels_above(self, themed: Lettering) -> None:
        """Give each row's label lines of its own, from the panel's start."""
        width = self.length
        self._label_start = 0
        self._lines = [_Line(line, themed) for line in themed.wrapped(self.heading, width).split("\n")]
        for label, lettering, entries in zip(self.labels, self._letterings, self._entries, strict=True):
            wrapped = lettering.wrapped(label, width, _MOST_LINES_OF_A_LABEL)
            self._lines += [_Line(line, lettering) for line in wrapped.splitlines()]
            self._lines.append(_Line("", lettering, entries))

    @property
    def depth(self) -> float:
        return _GAP_ABOVE + len(self._lines) * max(line.lettering.line_height for line in self._lines)

    def fill(self, distance: float) -> None:
        """Write the lines, starting this far from the panel."""
        self.clear()
        middles = self.rows(len(self._lines), -distance - self.depth, -distance - _GAP_ABOVE)
        for line, across in zip(self._lines, middles, strict=True):
            if line.label:
                self.write(line.label, self._label_start, across, line.lettering, align="left")
            for entry, place in zip(line.entries, self._places, strict=False):
                if entry:
                    self.write(entry, place, across, line.lettering)


class geom_risk_table(AllPanelsGeom):
    """Numbers at risk from `at_risk_marks`, as one table under the x axis and at its breaks.

    Each column of panels has the rows of its own strata. Panels with the same numbers show them once.
    """

    DEFAULT_AES = TEXT_AES
    REQUIRED_AES = {"x", "y", "label"}
    DEFAULT_PARAMS = GEOM_PARAMS | {"heading": "At risk"}

    def draw_in_panels(self, marks: pd.DataFrame, panels: Sequence[PanelView]) -> None:
        rows_under, serves_all = rows_by_panel(marks, panels)
        heading = self.params["heading"] or ""
        if serves_all:
            heading += " (all panels)"
        for panel, rows in rows_under.items():
            RiskTable(panel, self.zorder, rows, heading)
