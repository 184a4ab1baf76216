"""Whether two columns say the same thing."""

import numpy as np
import pandas as pd

from predcheck.arrays import Bools
from predcheck.data.tables.columns import is_numeric
from predcheck.data.tables.keys import comparable, label_key
from predcheck.data.tables.precision import same_numbers


def _on_one_scale(first: pd.Series, second: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Both as numbers, or both as labels in one spelling."""
    first, second = comparable(first.reset_index(drop=True), second.reset_index(drop=True))
    if is_numeric(first):
        return first.astype(float), second.astype(float)
    spelling = {
        cell: label_key(cell).casefold() for column in (first, second) for cell in column.dropna().unique()
    }
    return first.map(spelling), second.map(spelling)


def differing(first: pd.Series, second: pd.Series) -> Bools:
    """The rows in which both have a value, and not the same one."""
    first, second = _on_one_scale(first, second)
    has_both = (first.notna() & second.notna()).to_numpy()
    if first.dtype == float and second.dtype == float:
        return np.asarray(has_both & ~same_numbers(first.to_numpy(), second.to_numpy()))
    return np.asarray(has_both & (first != second).to_numpy())


def _pairs(first: pd.Series, second: pd.Series) -> pd.DataFrame:
    """The distinct pairs of values."""
    columns = dict(zip(("first", "second"), _on_one_scale(first, second), strict=True))
    return pd.DataFrame(columns).dropna().drop_duplicates()


def has_same_values(first: pd.Series, second: pd.Series) -> bool:
    """Whether both have the same set of values, in whichever rows."""
    pairs = _pairs(first, second)
    own, other = (pd.Series(np.sort(pairs[side].unique())) for side in pairs)
    return len(own) == len(other) and not differing(own, other).any()


def is_recoding(first: pd.Series, second: pd.Series) -> bool:
    """Whether they make the same groups under other codes, as 0 and 1 do beside M and F."""
    pairs = _pairs(first, second)
    return bool(pairs["first"].is_unique and pairs["second"].is_unique) and not has_same_values(first, second)


def is_translation(first: pd.Series, second: pd.Series) -> bool:
    """Whether they make the same groups under codes that cannot be taken for each other."""
    pairs = _pairs(first, second)
    return is_recoding(first, second) and not pairs["first"].isin(pairs["second"]).any()
