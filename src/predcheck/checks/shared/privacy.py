"""Take one subject's exact values out of tables and filters, for a report without individual data."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from predcheck.arrays import Floats
from predcheck.data.tables.conditions import Condition
from predcheck.data.tables.joining import column_key
from predcheck.data.tables.spelling import Notation
from predcheck.data.tables.table import Table

SEVERAL = 5
"""A value that this many share, or a mean over this many, is nobody's own."""
_ID_NAMES = ("id", "subject", "usubjid", "subjid")


def round_step(extent: float, n_steps: int) -> float:
    """The largest of 1, 2 or 5 times a power of ten that cuts the extent into at least `n_steps`."""
    largest = (abs(extent) or 1) / n_steps
    power = 10.0 ** np.floor(np.log10(largest))
    return float(max(factor * power for factor in (1, 2, 5) if factor * power <= largest * (1 + 1e-9)))


def significant(values: Iterable[float], digits: int = 2) -> Floats:
    return np.array([float(f"{value:.{digits}g}") for value in values])


def _multiples(counts: Floats, step: float) -> Floats:
    return significant(counts * step, 12)  # 3 × 0.1 is then 0.3.


def on_round_steps(values: pd.Series, n_steps: int) -> Floats:
    step = round_step(np.ptp(values) or values.abs().max(), n_steps)
    return _multiples(np.rint(values.to_numpy() / step), step)


def _parts(table: pd.DataFrame, keys: Sequence[str]) -> list[pd.DataFrame]:
    return [rows for _, rows in table.groupby(list(keys), observed=True, sort=False)] if keys else [table]


def curves_on_round_grid(
    curves: pd.DataFrame, keys: Sequence[str], x: str, values: Sequence[str]
) -> pd.DataFrame:
    """Each curve read off at round values strictly inside its range, since its own points are subjects'."""
    parts = [curves.iloc[:0]]
    for curve in _parts(curves, keys):
        step = round_step(np.ptp(curve[x]), 30)
        for segment in _parts(curve, ["segment"] if "segment" in curve else []):
            own = segment[x].to_numpy()
            steps = np.arange(np.floor(own[0] / step + 1e-6) + 1, np.ceil(own[-1] / step - 1e-6))
            grid = _multiples(steps, step)
            columns = {name: np.interp(grid, own, segment[name]) for name in values}
            parts.append(segment.iloc[[0] * len(grid)].assign(**{x: grid}, **columns))
    return pd.concat(parts, ignore_index=True)


def histograms_on_round_steps(table: pd.DataFrame, keys: Sequence[str], x: str) -> pd.DataFrame:
    """Bins of equal width between the extremes would give those away."""
    rounded = pd.concat(rows.assign(**{x: on_round_steps(rows[x], 15)}) for rows in _parts(table, keys))
    return rounded.groupby([*keys, x], observed=True, sort=False, as_index=False)["n"].sum()


def bins_without_extremes(
    bins: pd.DataFrame, others: Sequence[pd.DataFrame], keys: Sequence[str]
) -> list[pd.DataFrame]:
    """`bins` and the tables that repeat its x, with each stratum's least and greatest x rounded outward."""
    outward: dict[float, float] = {}
    for rows in _parts(bins[bins["n"] > 0], keys):
        lowest, highest = rows["x_min"].min(), rows["x_max"].max()
        step = round_step(highest - lowest or highest, 5)
        shared = set(rows.loc[(rows["span"] == 0) & (rows["n"] >= SEVERAL), "x"])
        # An end at 0 tells nothing, and a negative one would be impossible.
        ends = {lowest: np.ceil(lowest / step) - 1, highest: np.floor(highest / step) + 1}
        outward |= {
            end: _multiples(np.array([k]), step)[0] for end, k in ends.items() if end and end not in shared
        }

    def replaced(table: pd.DataFrame) -> pd.DataFrame:
        columns = table.columns.intersection(["x", "x_min", "x_max", "left", "right"])
        return table.assign(**{name: table[name].map(outward).fillna(table[name]) for name in columns})

    bins = replaced(bins)
    return [bins.assign(span=bins["x_max"] - bins["x_min"]), *map(replaced, others)]


def _names_a_subject(condition: Condition, table: Table, id_names: Sequence[str]) -> bool:
    """Whether it is on the id, or one of its values belongs to a single subject."""
    if not table.find(condition.column):
        return False
    ids = table.find_all([*id_names, *_ID_NAMES])
    if column_key(condition.column) in map(column_key, ids):
        return True
    if condition.is_ordering:
        return False
    column = table.column(condition.column)
    subjects = table.column(ids[0]) if ids else pd.Series(np.arange(len(column)))
    each_value = (replace(condition, comparison="==", values=(value,)) for value in condition.values)
    everywhere = np.ones(len(column), bool)
    return any(subjects[each.holds(column, everywhere, Notation())].nunique() == 1 for each in each_value)


def hidden_filters(
    filters: Sequence[str], tables: Sequence[Table], id_names: Sequence[str]
) -> dict[str, str]:
    """The text to show in place of each filter that points to a subject."""
    return {
        condition.text: f"{condition.column} {condition.comparison} (hidden)"
        for condition in map(Condition.parse, filters)
        if any(_names_a_subject(condition, table, id_names) for table in tables)
    }
