"""The limits that an author can set for a result. A value that is missing anywhere meets none."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Criterion:
    name: str
    statement: str
    """The words before the limit."""
    measure: Callable[[Any], float]
    """From a result to the value that is judged."""
    is_met: Callable[[float, float], bool]
    """Of that value and the limit."""
    limit_type: type = float


def at_most(value: float, limit: float) -> bool:
    """A difference such as 0.25 − 0.2 can exceed 0.05 by rounding alone."""
    return value <= limit + _ROUNDING


def largest(column: str) -> Callable[[Any], float]:
    """The measure that is the largest absolute value in a column of the summary."""
    return lambda result: float(result.summary[column].abs().max(skipna=False))


def smallest(column: str) -> Callable[[Any], float]:
    """The measure that is the smallest value in a column of the summary."""
    return lambda result: float(result.summary[column].min(skipna=False))


def _fewest_records(result: Any) -> float:
    """Empty bins are not drawn, so they do not count."""
    counts = result.bins["n"]
    return float(counts[counts > 0].min())


MIN_P_VALUE = Criterion("min_p_value", "Global p-value above", operator.attrgetter("p_value"), operator.gt)
MIN_BIN_COUNT = Criterion("min_bin_count", "Records in each bin at least", _fewest_records, operator.ge, int)
MAX_ABS_ERROR = Criterion("max_abs_error", "Largest absolute error at most", largest("error"), at_most)
MIN_AUC = Criterion("min_auc", "Every AUC at least", smallest("auc"), operator.ge)
MAX_BRIER = Criterion("max_brier", "Every Brier score at most", largest("brier"), at_most)
MAX_ICI = Criterion("max_ici", "Every ICI at most", largest("ici"), at_most)
