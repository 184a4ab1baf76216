"""What the codes in a history's columns mean: a state, or censoring."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from predcheck.arrays import STAYS, Ints
from predcheck.data.cohort.history_layout import HistoryLayout
from predcheck.data.cohort.stays import state_key
from predcheck.data.tables.keys import refuse_error_cells
from predcheck.data.tables.spelling import MISSING
from predcheck.data.tables.table import Table
from predcheck.errors import InputError, check_limit
from predcheck.words import label, listing

_CENSORING = re.compile(r"\(?(right)?cens(or.*)?\)?")
_PERHAPS_CENSORING = re.compile(r"lost.*|ltfu|withdr.*|drop(ped)?out|alive|ongoing")


def code_key(code: object) -> str:
    """1, 1.0 and TRUE are one code, and so are Dead and dead."""
    text = "" if pd.isna(code) else state_key(label(code))
    return {"true": "1", "false": "0"}.get(text, re.sub(r"^(-?\d+)\.0+$", r"\1", text))


def is_cdisc_flag(name: str) -> bool:
    return name.upper() == "CNSR"


@dataclass(frozen=True)
class Codes:
    """A column as the number of each row's code, and the codes as they are spelt."""

    name: str
    of_row: Ints
    spelt: list[str]

    @classmethod
    def of(cls, table: Table, name: str) -> "Codes":
        of_row, distinct = pd.factorize(table.column(name), use_na_sentinel=False)
        check_limit("states", len(distinct), table.where(name))
        refuse_error_cells(distinct, name)
        spelt = ["" if pd.isna(code) else label(code).strip() for code in distinct.tolist()]
        return cls(name, of_row, [code_key(code) if code_key(code).isdecimal() else code for code in spelt])


@dataclass
class StateCodes:
    """Numbers the states in the order in which they are met."""

    table: Table
    layout: HistoryLayout
    known_codes: Collection[str]
    """All that the history's coded columns hold, before any filter."""
    names: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        known = set(map(code_key, self.known_codes))
        self._renamed = {code_key(code): name for code, name in self.layout.states.items()}
        # A code may hold a comma, so a list is split only where it is no code itself.
        self._censored = {
            code_key(part)
            for code in self.layout.censored
            for part in ([code] if code_key(code) in known else code.split(","))
        }
        for option, stated in (("states", self._renamed), ("censored", self._censored)):
            if lacking := [code for code in stated if code not in known]:
                raise InputError(
                    f"{option} has the code {listing(sorted(lacking))}, which "
                    f"{self.table.name.replace('The ', 'the ')} lacks. Its codes are "
                    f"{listing(sorted(filter(None, self.known_codes)))}; state only those."
                )
        for code in self._censored & set(self._renamed):
            if not _CENSORING.fullmatch(state_key(self._renamed[code])):
                raise InputError(f"The code {code} is both censored and the state {self._renamed[code]!r}.")

    def number(self, code: str) -> int:
        name = self._renamed.get(code_key(code), code)
        keys = [state_key(known) for known in self.names]
        if state_key(name) not in keys:
            self.names.append(name)
        return [*keys, state_key(name)].index(state_key(name))

    def _numbers(self, codes: Codes, censoring: Collection[str]) -> Ints:
        numbers = [STAYS if code in censoring else self.number(code) for code in codes.spelt]
        return np.array(numbers, np.int64)[codes.of_row]

    def _is_called_censoring(self, code: str) -> bool:
        name = self._renamed.get(code_key(code), code)
        return code_key(code) in self._censored or bool(_CENSORING.fullmatch(state_key(name)))

    def _is_named(self, code: str) -> bool:
        return code_key(code) in self._renamed

    def _refuse_empty(self, codes: Codes, empty: Collection[str], problem: str) -> None:
        self.table.refuse_rows(
            np.array([code in empty for code in codes.spelt])[codes.of_row], codes.name, problem
        )

    def from_states(self, codes: Codes) -> Ints:
        self._refuse_empty(codes, {""}, "is empty")
        return self._numbers(codes, ())

    def next_states(self, codes: Codes, from_codes: Sequence[str]) -> Ints:
        """A stay is censored where the next state is empty or 0, unless that is a state itself."""
        blank = {*MISSING, "0"} - {*from_codes}
        censoring = [
            code
            for code in codes.spelt
            if self._is_called_censoring(code) or ({code, code.lower()} & blank and not self._is_named(code))
        ]
        return self._numbers(codes, censoring)

    def _usual_censoring(self, codes: Codes) -> set[str]:
        """What means censoring where the user has not said."""
        unnamed = {code for code in codes.spelt if not self._is_named(code)}
        if is_cdisc_flag(codes.name):
            return {code for code in unnamed if code.isdecimal() and code != "0"}
        if _CENSORING.fullmatch(state_key(codes.name)) and unnamed == {*codes.spelt} <= {"0", "1"}:
            raise InputError(
                f"{self.table.where(codes.name)} may be 1 at censoring or 1 at an event. State censored=1 "
                "or censored=0."
            )
        return unnamed & {"0"}

    def outcomes(self, codes: Codes) -> Ints:
        """The state in which each row ends, from a status such as 0/1, 0/1/2 or censored/relapse/death."""
        present = set(codes.spelt)
        censoring = set(filter(self._is_called_censoring, present))
        if not self._censored:
            censoring |= self._usual_censoring(codes)
        events = present - censoring
        unnamed = {code for code in events if not self._is_named(code)}
        self._refuse_empty(codes, unnamed & MISSING, "is empty. Give it a code")
        if is_cdisc_flag(codes.name) and not self._censored & {"0"}:
            is_single_event = unnamed <= {"0"}
            is_clear = is_single_event
        else:
            is_single_event = present <= {"0", "1"} and len(events) < 2 and events == unnamed
            is_worded = bool(censoring) and not any(
                code.isdecimal() or _PERHAPS_CENSORING.fullmatch(state_key(code)) for code in unnamed
            )
            is_stated = not unnamed or (bool(self._censored) and events == unnamed)
            is_clear = is_single_event or is_worded or is_stated
        if not is_clear:
            raise InputError(
                f"{self.table.where(codes.name)} has the codes {listing(sorted(present))}. State which means"
                " censoring and name the others, as in History(censored=0, states={1: 'Relapse', 2:"
                " 'Death'}) or --history-censored 0 --history-states 1=Relapse,2=Death."
            )
        if is_single_event and events == unnamed:
            event = self.number("Event")
            return np.array([STAYS if code in censoring else event for code in codes.spelt])[codes.of_row]
        for code in self._renamed:
            if not self._is_called_censoring(code):
                self.number(code)
        return self._numbers(codes, censoring)
