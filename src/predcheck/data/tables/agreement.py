"""Whether two columns say the same thing."""

import numpy as np
import pandas as pd

from predcheck.arrays import Bools
from predcheck.data.tables.columns import is_numeric
from predcheck.data.tables.labels import caseless_key, comparable
from predcheck.data.tables.precision import same_numbers


def _on_one_scale(first: pd.Series, second: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Both as numbers, or both as labels in one spelling."""
    first, second = comparable(first.reset_index(drop=True), second.reset_index(drop=True))
    if is_numeric(first):
        return first.astype(float), second.astype(float)
    labels = [*first.dropna().unique(), *second.dropna().unique()]
    spelling = {value: caseless_key(value) for value in labels}
    return first.map(spelling), second.map(spelling)


def differing(first: pd.Series, second: pd.Series) -> Bools:
    """The rows in which both have a value, and not the same one."""
    first, second = _on_one_scale(first, second)
    has_both = (first.notna() & second.notna()).to_numpy()
    if first.dtype == float and second.dtype == float:
        return np.asarray(has_both & ~same_numbers(first.to_numpy(), second.to_numpy()))
    return np.asarray(has_both & (first != second).to_numpy())


def _distinct_pairs(first: pd.Series, second: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The two columns with one row for each pair of values that occurs."""
    first, second = _on_one_scale(first, second)
    pairs = pd.DataFrame({"first": first, "second": second}).dropna().drop_duplicates()
    return pairs["first"], pairs["second"]


def has_same_values(first: pd.Series, second: pd.Series) -> bool:
    """Whether both have the same set of values, in whichever rows."""
    first, second = _distinct_pairs(first, second)
    first_values = pd.Series(np.sort(first.unique()))
    second_values = pd.Series(np.sort(second.unique()))
    return len(first_values) == len(second_values) and not differing(first_values, second_values).any()


def is_recoding(first: pd.Series, second: pd.Series) -> bool:
    """Whether they make the same groups under other codes, as 0 and 1 do beside 1 and 2."""
    first_codes, second_codes = _distinct_pairs(first, second)
    is_one_to_one = first_codes.is_unique and second_codes.is_unique
    return is_one_to_one and not has_same_values(first, second)


def is_translation(first: pd.Series, second: pd.Series) -> bool:
    """Whether they make the same groups without sharing any code, as 0 and 1 do beside M and F."""
    first_codes, second_codes = _distinct_pairs(first, second)
    return is_recoding(first, second) and not first_codes.isin(second_codes).any()
