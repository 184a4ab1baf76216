"""Ids and labels: one spelling for each, and whole-number codes that agree between tables."""

import unicodedata

import numpy as np
import pandas as pd

from predcheck.arrays import Ints
from predcheck.data.files.spelling import SPREADSHEET_ERROR
from predcheck.data.tables.columns import is_numeric, widened
from predcheck.errors import InputError
from predcheck.words import label, listing


def label_key(value: object) -> str:
    """One spelling of labels that differ only in Unicode form, spacing or trailing punctuation."""
    text = " ".join(unicodedata.normalize("NFKC", label(value)).split())
    return text.rstrip(".,;:!。、 ") or text


def caseless_key(value: object) -> str:
    """As `label_key`, and in one letter case."""
    return label_key(value).casefold()


def refuse_spreadsheet_errors(distinct: pd.Index, column_name: object) -> None:
    """An error such as #REF! would otherwise pass for one more label."""
    if is_numeric(distinct):
        return
    for value in distinct.tolist():
        if isinstance(value, str) and SPREADSHEET_ERROR.match(value):
            raise InputError(
                f"Column {column_name} holds the spreadsheet error {value}. Correct or clear it."
            )


def tidy_labels(column: pd.Series) -> pd.Series:
    """Each label in its commonest spelling. A blank one is missing."""
    if column.dtype == np.float32:
        return pd.Series(widened(column.to_numpy()), column.index, name=column.name)
    if column.dtype.kind != "O":
        return column
    codes, distinct = pd.factorize(column)
    refuse_spreadsheet_errors(distinct, column.name)
    spellings = distinct.tolist()
    commonest_first = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")
    usual_spelling: dict[str, object] = {"": None}
    for code in commonest_first.tolist():
        usual_spelling.setdefault(label_key(spellings[code]), spellings[code])
    tidied = [usual_spelling[label_key(spelling)] for spelling in spellings]
    if tidied == spellings:
        return column
    # The code of a missing label is −1, which picks the appended None.
    labels = np.array([*tidied, None], object)[codes]
    return pd.Series(labels, column.index, name=column.name).astype(column.dtype)


def endpoint_codes(column: pd.Series, name: str) -> pd.Series:
    """The labels of an endpoint column. To NONMEM, CMT −2 observes compartment 2, and 0 the default one."""
    if name.upper() != "CMT" or not is_numeric(column):
        return tidy_labels(column)
    compartments = column.abs()
    numbered = compartments[compartments > 0].unique()
    if len(numbered) == 1:  # Then that must be the default.
        return compartments.mask(compartments == 0, numbered[0])
    return compartments


def comparable(first: pd.Series, second: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Two columns of ids or labels in one type, so that the text "007" meets the number 7."""
    if is_numeric(first) and is_numeric(second):
        return tidy_labels(first), tidy_labels(second)
    if is_numeric(first) or is_numeric(second):
        first_numbers = pd.to_numeric(first.astype(object), errors="coerce")
        second_numbers = pd.to_numeric(second.astype(object), errors="coerce")
        # Numbers serve only if they lose no label, and merge none.
        if first_numbers.nunique() == first.nunique() and second_numbers.nunique() == second.nunique():
            return first_numbers, second_numbers
    return _as_text(first), _as_text(second)


def _as_text(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.StringDtype):
        return column
    return column.astype(object).map(label, na_action="ignore")


def comparable_labels(first: pd.Series, second: pd.Series) -> tuple[pd.Series, pd.Series]:
    """As `comparable`, and with each label spelt alike in both."""
    first, second = comparable(first, second)
    if is_numeric(first):
        return first, second
    both = tidy_labels(pd.concat([first, second], ignore_index=True))
    return both[: len(first)].set_axis(first.index), both[len(first) :].set_axis(second.index)


def recode(values: pd.Series, known: pd.Series | pd.Index, are_labels: bool = True) -> Ints:
    """The position of each value among the distinct known ones, or −1.

    Labels match despite slips in their spelling. Ids, for which `are_labels` is false, do not.
    """
    codes, distinct = pd.factorize(values)
    in_one_type = comparable_labels if are_labels else comparable
    known_values, distinct_values = in_one_type(pd.Series(known).reset_index(drop=True), pd.Series(distinct))
    if not known_values.is_unique:
        raise InputError(f"{listing(known)} must all differ.")
    positions = pd.Index(known_values).get_indexer(pd.Index(distinct_values))
    # The code of a missing value is −1, which picks the appended −1.
    return np.asarray(np.append(positions, -1)[codes])


def levels_of(column: pd.Series, name: str) -> tuple[Ints, pd.Index]:
    """The code of each row, and the sorted levels. A categorical column keeps its own order."""
    if column.dtype == object and pd.api.types.infer_dtype(column).startswith("mixed"):
        column = column.map(label, na_action="ignore")  # Numbers and text cannot be sorted together.
    codes, levels = pd.factorize(tidy_labels(column), sort=True)
    if levels.dtype.kind == "O":
        _refuse_case_variants(levels, name)
    return codes, levels


def _refuse_case_variants(levels: pd.Index, name: str) -> None:
    """Labels that differ only in letter case may be one group or two."""
    first_spelling: dict[str, object] = {}
    for level in levels:
        earlier = first_spelling.setdefault(caseless_key(level), level)
        if earlier != level:
            raise InputError(
                f"Column {name} has both {earlier!r} and {level!r}. "
                "Spell them alike if they are one group, or more differently if they are two."
            )
