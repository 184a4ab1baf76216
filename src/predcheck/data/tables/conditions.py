"""Filters such as "DVID == 2". They are parsed, never run as code."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator

from predcheck.arrays import Bools, Floats
from predcheck.data.tables.columns import as_numbers, is_numeric, parsed
from predcheck.data.tables.keys import label_key
from predcheck.data.tables.spelling import MISSING, Notation
from predcheck.errors import InputError
from predcheck.options import as_list
from predcheck.words import label, nearest

_ORDERINGS: dict[str, Callable[[Any, float], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ANY_NOTATION = Notation()
_POINTS = Notation.of((), ".")
_CONDITION = re.compile(r"(.+?)\s*(==|!=|<=|>=|=|<|>|\snot in\s|\sin\s)\s*(.+)")


def _as_conditions(value: Any) -> Any:
    if isinstance(value, Mapping):
        return tuple(
            f"{column} in {', '.join(repr(label(item)) for item in as_list(kept))}"
            for column, kept in value.items()
        )
    return as_list(value)


Conditions = Annotated[
    Sequence[str], BeforeValidator(_as_conditions, json_schema_input_type=str | list[str] | dict[str, Any])
]


@dataclass(frozen=True)
class Condition:
    text: str
    column: str
    comparison: str
    values: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> "Condition":
        found = _CONDITION.fullmatch(text.strip())
        if not found or re.search(r"[&|]|\s(and|or)\s", re.sub(r"'[^']*'|\"[^\"]*\"", "", found[3])):
            raise InputError(
                f"The filter {text!r} is not one condition such as 'DVID == 2', 'TIME <= 24' or "
                "'DOSE in 10, 20'. Give several as a list, and quote text that holds 'and'."
            )
        comparison = found[2].strip()
        items = re.findall(r"'[^']*'|\"[^\"]*\"|[^,\s][^,]*", found[3].strip("[]()"))
        items = items if comparison.endswith("in") else [found[3]]
        return cls(text, found[1], comparison, tuple(item.strip().strip("'\"") for item in items))

    @property
    def is_ordering(self) -> bool:
        return self.comparison in _ORDERINGS

    def _numbers(self) -> Floats:
        return as_numbers(pd.Series(self.values), f"The filter {self.text!r}")

    def _matches(self, distinct: pd.Series) -> Bools:
        """values × distinct cells. NA matches a missing cell, and 7 matches 007 where no cell is spelt 7."""
        is_blank = np.array([value in MISSING for value in self.values])[:, None] & distinct.isna().to_numpy()
        numbers = np.nan if distinct.dtype.kind in "mM" else parsed(distinct, "", _POINTS)[0]
        if is_numeric(distinct):
            return np.asarray(is_blank | (self._numbers()[:, None] == numbers))
        cells = np.array([label_key(cell).casefold() for cell in distinct.astype(str).tolist()])
        as_text = np.array([label_key(value).casefold() for value in self.values])[:, None] == cells
        as_number = parsed(pd.Series(self.values), "", _POINTS)[0][:, None] == numbers
        return np.asarray(np.where(as_text.any(axis=1, keepdims=True), as_text, is_blank | as_number))

    def require_values(self, column: pd.Series) -> None:
        """A value that no row has is a slip, by which the filter would keep or drop the wrong rows."""
        if self.is_ordering:
            return
        distinct = column.drop_duplicates()
        for value, is_found in zip(self.values, map(np.any, self._matches(distinct)), strict=True):
            if not is_found and value not in MISSING:
                known = map(label, distinct.dropna())
                raise InputError(
                    f"The filter {self.text!r} names {value!r}, which {self.column} never is. "
                    f"{nearest(value, known)}"
                )

    def holds(self, column: pd.Series, needed: Bools, notation: Notation) -> Bools:
        if self.is_ordering:
            values = as_numbers(column, f"Column {self.column}", needed, notation=notation)
            if np.isnan(limit := self._numbers()[0]):
                raise InputError(f"The filter {self.text!r} must compare with a number.")
            return np.asarray(_ORDERINGS[self.comparison](values, limit))
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        among = np.logical_or.reduce(self._matches(pd.Series(distinct)))[codes]
        return np.asarray(~among if self.comparison in ("!=", "not in") else among)


def failures(
    conditions: Iterable[tuple[Condition, pd.Series]], candidates: Bools, notation: Notation = _ANY_NOTATION
) -> list[tuple[str, Bools]]:
    """For each condition and its column, the reason and the rows that it is the first to remove.

    Text where a number is compared is an error only in `candidates` that no condition on labels removes.
    """
    conditions = list(conditions)
    holds = {
        each: each.holds(column, candidates, notation) for each, column in conditions if not each.is_ordering
    }
    needed = np.all([candidates, *holds.values()], axis=0)
    found, rows = [], np.ones(len(candidates), bool)
    for condition, column in conditions:
        passes = condition.holds(column, needed, notation) if condition.is_ordering else holds[condition]
        found.append((f"filter {condition.text}", rows & ~passes))
        rows = rows & passes
    return found
