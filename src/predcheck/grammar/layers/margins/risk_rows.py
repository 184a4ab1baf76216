"""Which rows of numbers at risk a plot has, and under which panel each goes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from predcheck.arrays import Floats, Ints
from predcheck.checks.shared.keys import Key
from predcheck.grammar.layers.parts import STRATUM_PREFIX, Marks
from predcheck.grammar.layers.plotnine_internals.drawing import PanelView

SERIES_COLUMN = "numbers_at_risk"

RELATIVE_ROUNDING = 1e-9
"""A break that has been through a scale's transformation and back may miss its time by this share."""


@dataclass(frozen=True, eq=False)
class RiskSeries:
    """The numbers at risk in one stratum, in order of time. It is kept whole, out of the scales' reach."""

    levels: Mapping[Key, object]
    times: Floats
    numbers: Ints
    is_curve: bool

    def __deepcopy__(self, memo: dict[int, object]) -> "RiskSeries":
        return self

    @property
    def content(self) -> tuple[bytes, bytes]:
        """Equal for series with the same numbers at the same times."""
        return self.times.tobytes(), self.numbers.tobytes()

    def at(self, times: Floats) -> list[int | None]:
        """Give the number at each time, or None where it is not known."""
        tolerances = RELATIVE_ROUNDING * np.abs(times)
        following = np.searchsorted(self.times, times - tolerances)
        numbers: list[int | None] = []
        for time, tolerance, index in zip(times, tolerances, following, strict=True):
            is_after_last = index == len(self.times)
            if self.is_curve and time >= min(self.times[0], 0):
                # Those at risk at any time are those at the curve's next time. After its last there are none.
                numbers.append(0 if is_after_last else int(self.numbers[index]))
            elif not is_after_last and self.times[index] <= time + tolerance:
                numbers.append(int(self.numbers[index]))
            else:
                numbers.append(None)
        return numbers


def _as_the_user_knows(key: Key) -> Key:
    """In marks, a stratum has a private name."""
    return replace(key, name=key.name.removeprefix(STRATUM_PREFIX)) if key.role == "stratum" else key


def at_risk_marks(
    table: pd.DataFrame, keys: Sequence[Key], *, time: str, number: str, is_curve: bool
) -> Marks:
    """Give the marks of `geom_risk_table`, from a table with these keys and a time and a number in each row.

    With `is_curve` the rows are all the times of a Kaplan-Meier curve, which can be read at any other time.
    Otherwise the numbers are known at those times alone.
    """
    table = table.dropna(subset=[time, number]).sort_values(time, kind="stable")
    table = table.assign(x=table[time], y=-np.inf, label=table[number].astype(np.int64))
    strata = [table]
    if keys and len(table):
        names = [key.name for key in keys]
        strata = [rows for _, rows in table.groupby(names, observed=True, dropna=False)]

    pieces = []
    for rows in strata:
        levels = {_as_the_user_knows(key): rows[key.name].iloc[0] for key in keys if len(rows)}
        series = RiskSeries(levels, rows["x"].to_numpy(float), rows["label"].to_numpy(), is_curve)
        pieces.append(rows.assign(**{SERIES_COLUMN: np.full(len(rows), series)}))
    return Marks(pd.concat(pieces))


@dataclass(frozen=True)
class RiskRow:
    """A row of the table. `levels` are those that tell it from the others. A style of None is the theme's."""

    series: RiskSeries
    levels: Mapping[Key, object]
    color: str | None
    size: float | None


def _keys_that_matter(all_series: Sequence[RiskSeries]) -> list[Key]:
    """Give the keys on which the numbers depend. They are often the same for each state and model."""
    keys = list(dict.fromkeys(key for series in all_series for key in series.levels))
    for key in reversed(keys.copy()):
        others = [other for other in keys if other != key]
        contents: dict[tuple[object, ...], set[tuple[bytes, bytes]]] = {}
        for series in all_series:
            stratum = tuple(series.levels.get(other) for other in others)
            contents.setdefault(stratum, set()).add(series.content)
        if all(len(distinct) == 1 for distinct in contents.values()):
            keys = others
    return keys


def _panel_with_axis(panel: PanelView, panels: Sequence[PanelView]) -> PanelView:
    """Give the nearest panel at or under this one that has an x axis."""
    candidates = [
        other
        for other in panels
        if other.stack == panel.stack and other.has_x_axis and other.steps_from_foot <= panel.steps_from_foot
    ]
    return max(candidates, key=lambda other: other.steps_from_foot, default=panel)


def rows_by_panel(
    marks: pd.DataFrame, panels: Sequence[PanelView]
) -> tuple[dict[PanelView, list[RiskRow]], bool]:
    """Give the rows under each panel that has any, and whether one column's rows serve all the others."""
    marks = marks.drop_duplicates(["PANEL", SERIES_COLUMN]).sort_values(["PANEL", "group"])
    all_series = list(marks[SERIES_COLUMN])
    keys = _keys_that_matter(all_series)
    covers_all_panels = marks["PANEL"].nunique() == len(panels)
    if not covers_all_panels:  # A row without its stratum's name could be taken for that of another panel.
        all_keys = dict.fromkeys(key for series in all_series for key in series.levels)
        keys = [key for key in all_keys if key in keys or key.role == "stratum"]

    tables: dict[PanelView, list[RiskRow]] = {}
    first_uses: dict[tuple[object, ...], tuple[PanelView, int]] = {}
    is_shared = False
    for _, mark in marks.iterrows():
        series = mark[SERIES_COLUMN]
        host = _panel_with_axis(panels[int(mark["PANEL"]) - 1], panels)
        levels = {key: series.levels[key] for key in keys if key in series.levels}
        stratum = tuple(levels.items())
        if stratum not in first_uses:
            first_uses[stratum] = (host, len(tables.setdefault(host, [])))
            tables[host].append(RiskRow(series, levels, mark["color"], mark["size"]))
            continue
        first_host, index = first_uses[stratum]
        is_shared |= first_host is not host
        row = tables[first_host][index]
        if row.color != mark["color"]:  # The row stands for several groups, so it has no one colour.
            tables[first_host][index] = replace(row, color=None)

    if not covers_all_panels:
        return tables, False
    if is_shared:
        return tables, len(tables) == 1
    return _without_levels_of_strips(tables, keys), False


def _without_levels_of_strips(
    tables: Mapping[PanelView, list[RiskRow]], keys: Sequence[Key]
) -> dict[PanelView, list[RiskRow]]:
    """Leave out the keys that have one level in each table, since the strips above it say that level."""
    needed = [
        key for key in keys if any(len({row.levels.get(key) for row in rows}) > 1 for rows in tables.values())
    ]
    return {
        panel: [
            replace(row, levels={key: row.levels[key] for key in needed if key in row.levels}) for row in rows
        ]
        for panel, rows in tables.items()
    }
