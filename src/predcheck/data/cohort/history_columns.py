"""Which column of an event history plays each role."""

from dataclasses import dataclass

import pandas as pd

from predcheck.data.cohort.history_layout import HistoryLayout
from predcheck.data.tables.names import ID_NAMES, is_cdisc_flag
from predcheck.data.tables.table import Table

USUAL_NAMES = {
    "id": ID_NAMES,
    "start": ("start", "tstart"),
    "stop": ("stop", "tstop"),
    "from_state": ("from", "istate"),
    "to_state": ("to",),
    "time": ("time",),
    "status": ("status", "event", "CNSR"),
}
"""For each role, which is also the field of `HistoryLayout` that can name its column."""
_ROLES_OF_CODES = ("id", "from_state", "to_state", "status")


@dataclass(frozen=True)
class HistoryColumns:
    """A history's table with what the user has stated about it."""

    table: Table
    layout: HistoryLayout

    def find(self, role: str) -> str | None:
        """The stated column, or else the one with a usual name."""
        stated: str | None = getattr(self.layout, role)
        if stated:
            return self.table.require(stated, role)
        usual = USUAL_NAMES[role]
        if role == "time" and self.table.find("CNSR"):  # CDISC's tables of events have the time in AVAL.
            usual = (*usual, "AVAL")
        return self.table.one_of(
            usual, _how_to_state(role), are_codes=role in _ROLES_OF_CODES, meaning=self._in_usual_coding
        )

    def require(self, role: str) -> str:
        if name := self.find(role):
            return name
        return self.table.require(USUAL_NAMES[role][0], role, f"Name it with {_how_to_state(role)}.")

    @property
    def has_stays(self) -> bool:
        """Whether a subject may have several rows."""
        return not self.layout.time and self.find("stop") is not None

    def _in_usual_coding(self, name: str) -> pd.Series:
        """A column, with CNSR turned round so that it can be compared with a status."""
        column = self.table.column(name)
        return (column == 0).astype(int) if is_cdisc_flag(name) else column


def _how_to_state(role: str) -> str:
    return f"History({role}=...) or --history-{role.replace('_', '-')}"
