"""Round one subject's exact values out of a result's tables, for a report without individual data."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from predcheck.arrays import Floats

SEVERAL = 5
"""A value that this many share, or a mean over this many, is nobody's own."""
_CURVE_STEPS = 30
_HISTOGRAM_STEPS = 15
_BIN_STEPS = 5
_X_COLUMNS = ["x", "x_min", "x_max", "left", "right"]

_Stratum = tuple[object, ...]
"""A level of each key."""


def round_step(extent: float, n_steps: int) -> float:
    """The largest of 1, 2 or 5 times a power of ten that cuts the extent into at least `n_steps`."""
    largest = (abs(extent) or 1) / n_steps
    power = 10.0 ** np.floor(np.log10(largest))
    candidates = [factor * power for factor in (1, 2, 5)]
    return float(max(step for step in candidates if step <= largest * (1 + 1e-9)))


def significant(values: Iterable[float], digits: int = 2) -> Floats:
    """The values rounded to significant digits."""
    return np.array([float(f"{value:.{digits}g}") for value in values])


def _multiples(counts: Floats, step: float) -> Floats:
    return significant(counts * step, 12)  # 3 × 0.1 is then 0.3.


def on_round_steps(values: pd.Series, n_steps: int) -> Floats:
    """The values moved to the nearest multiple of a round step, of which at least `n_steps` span them."""
    step = round_step(np.ptp(values) or values.iloc[0], n_steps)
    return _multiples(np.rint(values.to_numpy() / step), step)


def _groups(table: pd.DataFrame, keys: Sequence[str]) -> list[pd.DataFrame]:
    if not keys:
        return [table]
    return [rows for _, rows in table.groupby(list(keys), observed=True, sort=False)]


def _round_points_inside(low: float, high: float, step: float) -> Floats:
    """The multiples of the step that lie strictly between two values."""
    first = np.floor(low / step + 1e-6) + 1
    end = np.ceil(high / step - 1e-6)
    return _multiples(np.arange(first, end), step)


def curves_on_round_grid(
    curves: pd.DataFrame, keys: Sequence[str], x: str, values: Sequence[str]
) -> pd.DataFrame:
    """Each curve read off at round values strictly inside its range, since its own points are subjects'."""
    segment_keys = ["segment"] if "segment" in curves else []
    pieces = [curves.iloc[:0]]
    for curve in _groups(curves, keys):
        step = round_step(np.ptp(curve[x]), _CURVE_STEPS)
        for segment in _groups(curve, segment_keys):
            points = segment[x].to_numpy()
            grid = _round_points_inside(points[0], points[-1], step)
            interpolated = {name: np.interp(grid, points, segment[name]) for name in values}
            rows_with_keys = segment.iloc[np.zeros(len(grid), int)]
            pieces.append(rows_with_keys.assign(**{x: grid}, **interpolated))
    return pd.concat(pieces, ignore_index=True)


def histograms_on_round_steps(table: pd.DataFrame, keys: Sequence[str], x: str) -> pd.DataFrame:
    """Bins of equal width between the extremes would give those away."""
    rounded = [rows.assign(**{x: on_round_steps(rows[x], _HISTOGRAM_STEPS)}) for rows in _groups(table, keys)]
    return pd.concat(rounded).groupby([*keys, x], observed=True, sort=False, as_index=False)[["n"]].sum()


class _RoundedEnds(NamedTuple):
    """From an exact x to the round value that is shown for it."""

    lower: dict[float, float]
    upper: dict[float, float]


def _ends_rounded_outward(bins: pd.DataFrame) -> _RoundedEnds:
    """For the least and the greatest x of one stratum's bins, the round value beyond it."""
    lowest = bins["x_min"].min()
    highest = bins["x_max"].max()
    step = round_step(highest - lowest or highest, _BIN_STEPS)
    steps_beyond = np.array([np.ceil(lowest / step) - 1, np.floor(highest / step) + 1])
    below, above = _multiples(steps_beyond, step)
    # A planned time that several share tells of nobody. Nor does 0, before which no time is possible.
    is_planned = (bins["span"] == 0) & (bins["n"] >= SEVERAL)
    harmless = {0, *bins.loc[is_planned, "x"]}
    ends = _RoundedEnds({}, {})
    if lowest not in harmless:
        ends.lower[lowest] = below
    if highest not in harmless:
        ends.upper[highest] = above
    return ends


def _stratum_of_rows(table: pd.DataFrame, keys: Sequence[str]) -> list[_Stratum]:
    return [tuple(levels) for levels in table[list(keys)].to_numpy(object)]


def _shown_values(bins: pd.DataFrame, keys: Sequence[str]) -> dict[_Stratum, dict[float, float]]:
    """For each stratum, the values of x that are replaced, and what is shown for them."""
    by_stratum = _groups(bins, keys)
    ends_by_stratum = [_ends_rounded_outward(of_stratum) for of_stratum in by_stratum]
    of_any_stratum = _RoundedEnds({}, {})
    for ends in ends_by_stratum:
        of_any_stratum.lower.update(ends.lower)
        of_any_stratum.upper.update(ends.upper)

    shown = {}
    for of_stratum, ends in zip(by_stratum, ends_by_stratum, strict=True):
        replacements = ends.lower | ends.upper
        # Where strata share their bins, the outermost edges may be the ends of another stratum.
        first_edge = of_stratum["left"].min()
        last_edge = of_stratum["right"].max()
        if first_edge < of_stratum["x_min"].min() and first_edge in of_any_stratum.lower:
            replacements[first_edge] = of_any_stratum.lower[first_edge]
        if last_edge > of_stratum["x_max"].max() and last_edge in of_any_stratum.upper:
            replacements[last_edge] = of_any_stratum.upper[last_edge]
        shown[_stratum_of_rows(of_stratum, keys)[0]] = replacements
    return shown


def bins_without_extremes(
    bins: pd.DataFrame, others: Sequence[pd.DataFrame], keys: Sequence[str]
) -> list[pd.DataFrame]:
    """`bins` and the tables that repeat its x, with each stratum's least and greatest x rounded outward."""
    shown = _shown_values(bins, keys)

    def with_rounded_ends(table: pd.DataFrame) -> pd.DataFrame:
        replacements = [shown[stratum] for stratum in _stratum_of_rows(table, keys)]
        rounded = table.copy()
        for name in table.columns.intersection(_X_COLUMNS):
            values = [of_row.get(x, x) for of_row, x in zip(replacements, table[name], strict=True)]
            rounded[name] = np.array(values, float)
        return rounded

    bins = with_rounded_ends(bins)
    bins["span"] = bins["x_max"] - bins["x_min"]
    if "bin_name" in bins:  # The text of one subject's bin may be an id, a date or a remark.
        bins.loc[bins["n_subjects"] == 1, "bin_name"] = ""
    return [bins, *(with_rounded_ends(table) for table in others)]
