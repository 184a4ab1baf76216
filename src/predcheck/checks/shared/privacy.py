"""Round one subject's exact values out of a result's tables, for a report without individual data."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from predcheck.arrays import Floats

SEVERAL = 5
"""A value that this many share, or a mean over this many, is nobody's own."""
_CURVE_STEPS = 30
_HISTOGRAM_STEPS = 15
_BIN_STEPS = 5
_X_COLUMNS = ["x", "x_min", "x_max", "left", "right"]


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
    step = round_step(np.ptp(values) or values.abs().max(), n_steps)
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


def _ends_rounded_outward(bins: pd.DataFrame) -> dict[float, float]:
    """For the least and the greatest x of one stratum's filled bins, the round value beyond it."""
    lowest = bins["x_min"].min()
    highest = bins["x_max"].max()
    step = round_step(highest - lowest or highest, _BIN_STEPS)
    steps_beyond = np.array([np.ceil(lowest / step) - 1, np.floor(highest / step) + 1])
    # A planned time that several share tells of nobody. Nor does 0, before which no time is possible.
    is_planned = (bins["span"] == 0) & (bins["n"] >= SEVERAL)
    harmless = {0, *bins.loc[is_planned, "x"]}
    rounded = zip((lowest, highest), _multiples(steps_beyond, step), strict=True)
    return {end: beyond for end, beyond in rounded if end not in harmless}


def bins_without_extremes(
    bins: pd.DataFrame, others: Sequence[pd.DataFrame], keys: Sequence[str]
) -> list[pd.DataFrame]:
    """`bins` and the tables that repeat its x, with each stratum's least and greatest x rounded outward."""
    outward: dict[float, float] = {}
    for of_stratum in _groups(bins[bins["n"] > 0], keys):
        outward |= _ends_rounded_outward(of_stratum)

    def with_rounded_ends(table: pd.DataFrame) -> pd.DataFrame:
        names = table.columns.intersection(_X_COLUMNS)
        return table.assign(**{name: table[name].map(outward).fillna(table[name]) for name in names})

    bins = with_rounded_ends(bins)
    bins["span"] = bins["x_max"] - bins["x_min"]
    return [bins, *(with_rounded_ends(table) for table in others)]
