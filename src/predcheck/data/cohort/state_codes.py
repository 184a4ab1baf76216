"""What the codes in a history's columns mean: a state, or censoring."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from predcheck.arrays import STAYS, Ints
from predcheck.data.cohort.history_layout import HistoryLayout
from predcheck.data.cohort.state_names import state_key
from predcheck.data.files.spelling import MISSING
from predcheck.data.tables.labels import refuse_spreadsheet_errors
from predcheck.data.tables.names import is_cdisc_flag
from predcheck.data.tables.table import Table
from predcheck.errors import InputError, check_limit
from predcheck.words import label, listing

_CENSORING = re.compile(r"\(?(right)?cens(or.*)?\)?")
# One study censors at these, and another counts them as states.
_PERHAPS_CENSORING = re.compile(r"lost.*|ltfu|withdr.*|drop(ped)?out|alive|ongoing")
_TRUTH_CODES = {"true": "1", "false": "0"}
_SINGLE_EVENT = "Event"


def code_key(code: str | float | None) -> str:
    """One spelling for each code: 1, 1.0 and TRUE are one, and so are Dead and dead."""
    if pd.isna(code):
        return ""
    text = state_key(label(code))
    if text in _TRUTH_CODES:
        return _TRUTH_CODES[text]
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text)


def _means_censoring(name: str) -> bool:
    return bool(_CENSORING.fullmatch(state_key(name)))


@dataclass(frozen=True)
class Codes:
    """A column of states or statuses."""

    name: str
    of_row: Ints
    """The position of each row's code in `spelt`."""
    spelt: list[str]
    """The codes: whole numbers in plain digits, words as the table has them, and "" for none."""

    @classmethod
    def of(cls, table: Table, name: str) -> "Codes":
        of_row, distinct = pd.factorize(table.column(name), use_na_sentinel=False)
        check_limit("states", len(distinct), table.where(name))
        refuse_spreadsheet_errors(distinct, name)
        spelt = []
        for code in distinct.tolist():
            text = "" if pd.isna(code) else label(code).strip()
            spelt.append(code_key(text) if code_key(text).isdecimal() else text)
        return cls(name, of_row, spelt)


class StateCodes:
    """Turns codes into states, which it numbers in the order in which they are met."""

    def __init__(self, table: Table, layout: HistoryLayout, known_codes: Collection[str]) -> None:
        """`known_codes` are all that the history's coded columns hold, before any filter."""
        self.names: list[str] = []
        """Of the states so far."""
        self._table = table
        self._stated_names = {code_key(code): name for code, name in layout.states.items()}
        self._stated_censoring: set[str] = set()
        known_keys = {code_key(code) for code in known_codes}
        for stated in layout.censored:
            # A code may hold a comma, so a list is split only where it is no code itself.
            codes = [stated] if code_key(stated) in known_keys else stated.split(",")
            self._stated_censoring.update(code_key(code) for code in codes)

        self._require_known("states", self._stated_names, known_codes)
        self._require_known("censored", self._stated_censoring, known_codes)
        for code, name in self._stated_names.items():
            if code in self._stated_censoring and not _means_censoring(name):
                raise InputError(f"The code {code} is both censored and the state {name!r}.")

    def _require_known(self, option: str, stated_keys: Collection[str], known_codes: Collection[str]) -> None:
        unknown = set(stated_keys) - {code_key(code) for code in known_codes}
        if unknown:
            filled_codes = sorted(code for code in known_codes if code)
            raise InputError(
                f"{option} has the code {listing(sorted(unknown))}, which {self._table.name_in_sentence} "
                f"lacks. Its codes are {listing(filled_codes)}; state only those."
            )

    def number(self, code: str) -> int:
        """The number of the state with this code or name. A new state gets the next number."""
        name = self._name_of(code)
        keys = [state_key(known) for known in self.names]
        if state_key(name) in keys:
            return keys.index(state_key(name))
        self.names.append(name)
        return len(self.names) - 1

    def from_states(self, codes: Codes) -> Ints:
        """The state in which each row is spent."""
        self._refuse_codes(codes, {""}, "is empty")
        return self._states_of_rows(codes, censoring=())

    def next_states(self, codes: Codes, from_codes: Sequence[str]) -> Ints:
        """The state to which each row leads. Empty or 0 means censoring, unless that is a state itself."""
        blanks = {*MISSING, "0"} - set(from_codes)
        censoring = set()
        for code in codes.spelt:
            is_blank = code in blanks or code.lower() in blanks
            if self._is_called_censoring(code) or (is_blank and not self._is_named(code)):
                censoring.add(code)
        return self._states_of_rows(codes, censoring)

    def outcomes(self, codes: Codes) -> Ints:
        """The state in which each row ends, from a status such as 0/1, 0/1/2 or censored/relapse/death."""
        censoring = {code for code in codes.spelt if self._is_called_censoring(code)}
        if not self._stated_censoring:
            censoring |= self._usual_censoring(codes)
        events = set(codes.spelt) - censoring
        unnamed = {code for code in events if not self._is_named(code)}
        self._refuse_codes(codes, unnamed & MISSING, "is empty. Give it a code")
        none_is_named = unnamed == events

        # Stating that 0 is censored turns CNSR into an ordinary status.
        if is_cdisc_flag(codes.name) and "0" not in self._stated_censoring:
            is_single_event = unnamed <= {"0"}
            has_one_reading = is_single_event
        else:
            is_single_event = set(codes.spelt) <= {"0", "1"} and len(events) <= 1 and none_is_named
            is_in_words = bool(censoring) and all(map(_names_an_event, unnamed))
            is_stated = not unnamed or (bool(self._stated_censoring) and none_is_named)
            has_one_reading = is_single_event or is_in_words or is_stated
        if not has_one_reading:
            raise InputError(
                f"{self._table.where(codes.name)} has the codes {listing(sorted(set(codes.spelt)))}. State "
                "which means censoring and name the others, as in History(censored=0, states={1: 'Relapse', "
                "2: 'Death'}) or --history-censored 0 --history-states 1=Relapse,2=Death."
            )

        if is_single_event and none_is_named:
            event = self.number(_SINGLE_EVENT)
            return np.array([STAYS if code in censoring else event for code in codes.spelt])[codes.of_row]
        # The named states come first, in the user's order.
        for code in self._stated_names:
            if not self._is_called_censoring(code):
                self.number(code)
        return self._states_of_rows(codes, censoring)

    def _usual_censoring(self, codes: Codes) -> set[str]:
        """The codes of a status that mean censoring where the user has not said."""
        unnamed = {code for code in codes.spelt if not self._is_named(code)}
        if is_cdisc_flag(codes.name):
            return {code for code in unnamed if code.isdecimal() and code != "0"}
        is_bare_flag = unnamed == set(codes.spelt) and unnamed <= {"0", "1"}
        if is_bare_flag and _means_censoring(codes.name):
            raise InputError(
                f"{self._table.where(codes.name)} may be 1 at censoring or 1 at an event. State censored=1 "
                "or censored=0."
            )
        return unnamed & {"0"}

    def _states_of_rows(self, codes: Codes, censoring: Collection[str]) -> Ints:
        numbers = [STAYS if code in censoring else self.number(code) for code in codes.spelt]
        return np.array(numbers, np.int64)[codes.of_row]

    def _name_of(self, code: str) -> str:
        return self._stated_names.get(code_key(code), code)

    def _is_named(self, code: str) -> bool:
        return code_key(code) in self._stated_names

    def _is_called_censoring(self, code: str) -> bool:
        return code_key(code) in self._stated_censoring or _means_censoring(self._name_of(code))

    def _refuse_codes(self, codes: Codes, refused: Collection[str], problem: str) -> None:
        is_refused = np.array([code in refused for code in codes.spelt])
        self._table.refuse_rows(is_refused[codes.of_row], codes.name, problem)


def _names_an_event(code: str) -> bool:
    """Whether a code is a word that cannot mean censoring."""
    return not code.isdecimal() and not _PERHAPS_CENSORING.fullmatch(state_key(code))
