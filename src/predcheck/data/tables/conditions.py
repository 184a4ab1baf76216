"""One condition of a filter, such as "DVID == 2". It is parsed, never run as code."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator

from predcheck.arrays import Bools, Floats
from predcheck.data.files.spelling import MISSING, Notation
from predcheck.data.tables.columns import as_numbers, is_numeric, is_temporal, numbers_or_missing
from predcheck.data.tables.labels import caseless_key
from predcheck.errors import InputError
from predcheck.options import as_list
from predcheck.words import label, nearest

_ORDERINGS: dict[str, np.ufunc] = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_NEGATIONS = ("!=", "not in")
_DECIMAL_POINTS = Notation.of((), stated=".")

_CONDITION = re.compile(
    r"(?P<column>.+?)\s*(?P<comparison>==|!=|<=|>=|=|<|>|\snot in\s|\sin\s)\s*(?P<values>.+)"
)
_QUOTED = r"'[^']*'|\"[^\"]*\""
_LIST_ITEM = rf"{_QUOTED}|[^,\s][^,]*"
_CONJUNCTION = r"[&|]|\s(and|or)\s"


def _as_conditions(value: object) -> object:
    """One condition, several, or a mapping of columns to the values that are kept."""
    if not isinstance(value, Mapping):
        return as_list(value)
    conditions = []
    for column, kept in value.items():
        quoted = [repr(label(item)) for item in as_list(kept)]
        conditions.append(f"{column} in {', '.join(quoted)}")
    return tuple(conditions)


Conditions = Annotated[
    Sequence[str], BeforeValidator(_as_conditions, json_schema_input_type=str | list[str] | dict[str, Any])
]
"""The type of the option `filter`."""


@dataclass(frozen=True)
class Condition:
    """A comparison of one column with one value, or with a list of them."""

    text: str
    column: str
    comparison: str
    values: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> "Condition":
        parts = _CONDITION.fullmatch(text.strip())
        if not parts or _joins_conditions(parts["values"]):
            raise InputError(
                f"The filter {text!r} is not one condition such as 'DVID == 2', 'TIME <= 24' or "
                "'DOSE in 10, 20'. Give several as a list, and quote text that holds 'and'."
            )
        comparison = parts["comparison"].strip()
        if comparison in ("in", "not in"):
            items = re.findall(_LIST_ITEM, parts["values"].strip("[]()"))
        else:
            items = [parts["values"]]
        return cls(text, parts["column"], comparison, tuple(item.strip().strip("'\"") for item in items))

    @property
    def is_ordering(self) -> bool:
        """Whether it compares sizes, and so needs numbers."""
        return self.comparison in _ORDERINGS

    def require_values(self, column: pd.Series) -> None:
        """Refuse a value that no row has. It is a slip, by which the wrong rows would be kept or dropped."""
        if self.is_ordering:
            return
        distinct = column.drop_duplicates()
        for value, matches in zip(self.values, self._matches(distinct), strict=True):
            if not matches.any() and value not in MISSING:
                hint = nearest(value, map(label, distinct.dropna()))
                raise InputError(
                    f"The filter {self.text!r} names {value!r}, which {self.column} never is. {hint}"
                )

    def holds(self, column: pd.Series, needed: Bools, notation: Notation) -> Bools:
        """The rows that meet the condition. An ordering refuses text in the `needed` rows."""
        if self.is_ordering:
            numbers = as_numbers(column, f"Column {self.column}", needed, notation=notation)
            limit = self._numbers()[0]
            if np.isnan(limit):
                raise InputError(f"The filter {self.text!r} must compare with a number.")
            return np.asarray(_ORDERINGS[self.comparison](numbers, limit))
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        is_named = np.asarray(self._matches(pd.Series(distinct)).any(axis=0))[codes]
        return np.asarray(~is_named if self.comparison in _NEGATIONS else is_named)

    def _numbers(self) -> Floats:
        return as_numbers(pd.Series(self.values), f"The filter {self.text!r}")

    def _matches(self, distinct: pd.Series) -> Bools:
        """Which of the condition's values match which of a column's, as a values × distinct array.

        NA matches a missing field, and 7 matches 007 where no field is spelt 7.
        """
        means_missing = np.array([value in MISSING for value in self.values])
        both_missing = means_missing[:, None] & distinct.isna().to_numpy()
        if is_temporal(distinct):
            numbers: Floats = np.full(len(distinct), np.nan)
        else:
            numbers = numbers_or_missing(distinct, "", _DECIMAL_POINTS)
        if is_numeric(distinct):
            return np.asarray(both_missing | (self._numbers()[:, None] == numbers))

        named_texts = np.array([caseless_key(value) for value in self.values])
        texts = np.array([caseless_key(field) for field in distinct.astype(str).tolist()])
        same_text = named_texts[:, None] == texts
        named_numbers = numbers_or_missing(pd.Series(self.values), "", _DECIMAL_POINTS)
        same_number = named_numbers[:, None] == numbers
        is_spelt_so = same_text.any(axis=1, keepdims=True)
        return np.asarray(np.where(is_spelt_so, same_text, both_missing | same_number))


def _joins_conditions(text: str) -> bool:
    """Whether the text has an "and" or an "or" outside quotes."""
    return bool(re.search(_CONJUNCTION, re.sub(_QUOTED, "", text)))
