"""The horizon error within the levels of each of several variables, for a forest plot."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from predcheck.arrays import Ints
from predcheck.checks.cohort.cells.cohort import Cohort, CohortResult, censoring_columns
from predcheck.checks.cohort.horizon_error.uncertainty import ErrorOptions, error_columns
from predcheck.checks.shared.keys import HORIZON, STATE, Key
from predcheck.checks.shared.result import stacked
from predcheck.data.cohort.history import HistoryLike
from predcheck.data.cohort.predictions import PredictionsLike
from predcheck.data.tables.keys import levels_of
from predcheck.errors import check_limit
from predcheck.keywords import LevelsLike, NamesLike, NumbersLike, stated_options, with_options
from predcheck.numerics.shared.binning import assign, equal_count
from predcheck.options import Names
from predcheck.words import label, number

_MOST_NUMERIC_LEVELS = 8
EVERYONE = "All subjects"

VARIABLE = Key("variable", label="", order="as listed")
LEVEL = Key("level", label="", order="as listed")


class SubgroupOptions(ErrorOptions):
    subgroups: Names = Field(
        min_length=1,
        description="Columns that each split the cohort; one of many numbers is cut at its quartiles.",
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SubgroupResult(CohortResult):
    """`summary` is that of `horizon_error`, with `variable`, `level` and `n` for each subgroup."""

    check: ClassVar[str] = "subgroup_error"
    own_keys = (HORIZON, STATE, VARIABLE, LEVEL)
    aggregates = ("summary", "exclusions", "censoring")

    options: SubgroupOptions
    open_levels: Mapping[tuple[str, str], str]
    """For the lowest and highest level of each variable that was cut, a name without the extreme value."""

    def without_individuals(self) -> Self:
        """A subgroup of one is left out, and the outer quartiles are named by their inner ends."""
        keys = [name for name in self.censoring if name in (*self.strata, "variable", "level")]
        summary = self.summary[self.summary["n"] > 1]
        censoring = self.censoring.merge(summary[keys].drop_duplicates())
        notes = self.notes
        if len(summary) < len(self.summary):
            notes = (*notes, "Subgroups of a single subject are not shown.")

        def renamed(table: pd.DataFrame) -> pd.DataFrame:
            pairs = zip(table["variable"], table["level"], strict=True)
            return table.assign(level=[self.open_levels.get(pair, pair[1]) for pair in pairs])

        return replace(
            super().without_individuals(), summary=renamed(summary), censoring=renamed(censoring), notes=notes
        )


def _is_cut(column: pd.Series) -> bool:
    return bool(column.dtype.kind in "fi" and column.nunique() > _MOST_NUMERIC_LEVELS)


def _open_ended(ranges: list[str]) -> dict[str, str]:
    lowest, highest = ranges[0], ranges[-1]
    return {lowest: f"{lowest.split(' to ')[-1]} or less", highest: f"{highest.split(' to ')[0]} or more"}


def _levels(column: pd.Series, name: str) -> Iterator[tuple[str, Ints]]:
    missing = column.isna().to_numpy()
    if _is_cut(column):
        values = column.to_numpy(float, na_value=np.nan)
        codes = np.where(missing, -1, assign(values, equal_count(values[~missing], 4)))
        parts = [values[codes == code] for code in range(codes.max() + 1)]
        names = [
            " to ".join(dict.fromkeys(number(end, 4) for end in (part.min(), part.max()))) for part in parts
        ]
    else:
        check_limit("categories", column.nunique(), f"Column {name}")
        codes, levels = levels_of(column, name)
        names = [label(level) for level in levels]
    yield from ((level, np.flatnonzero(codes == code)) for code, level in enumerate(names))
    yield "missing", np.flatnonzero(missing)


@with_options(SubgroupOptions)
def subgroup_error(
    history: HistoryLike,
    predictions: PredictionsLike,
    *,
    origin: float = 0.0,
    start_state: str | float | None = None,
    estimand: Literal["occupation", "ever_entered"] = "occupation",
    by: NamesLike = (),
    filter: NamesLike = (),
    horizons: NumbersLike = (),
    states: LevelsLike = (),
    interval: float = 0.95,
    censoring: Literal["auto", "independent"] = "auto",
    censoring_by: NamesLike = (),
    weights: str | None = None,
    time_unit: str | None = None,
    missing_predictions: Literal["refuse", "omit"] = "refuse",
    allow: NamesLike = (),
    uncertainty: Literal["influence", "bootstrap"] = "influence",
    resamples: int = 500,
    refit: Callable[[pd.DataFrame], PredictionsLike] | None = None,
    seed: int = 1,
    min_at_risk: int = 10,
    subgroups: NamesLike,
) -> SubgroupResult:
    """Observed minus mean predicted probability in the whole cohort and in each subgroup.

    Parameters
    ----------
    history, predictions
        As for `horizon_error`.
    """
    settings = stated_options(SubgroupOptions, locals())
    cohort = Cohort.of(history, predictions, settings)
    splits = [(EVERYONE, "", cohort.everyone.members)]
    open_levels: dict[tuple[str, str], str] = {}
    for name in dict.fromkeys(settings.subgroups):
        column = cohort.members.column(name, "subgroups")
        levels = list(_levels(column, name))
        splits += [(name, *level) for level in levels]
        if _is_cut(column):
            ranges = [level for level, _ in levels[:-1]]
            open_levels |= {(name, level): shown for level, shown in _open_ended(ranges).items()}
    per_group = int(np.prod(cohort.predicted.values.shape[:3]))
    check_limit("cells", len(cohort.subgroups) * len(splits) * per_group, "The check")
    cells = []
    parts = []
    adjustments = []
    for stratum in range(len(cohort.subgroups)):
        for variable, level, members in splits:
            members = members[cohort.subgroups.codes[members] == stratum]
            if len(members):
                group = cohort.group_of(members)
                errors = error_columns(cohort, group, settings)
                adjustments.append({"variable": variable, "level": level, **censoring_columns(group)})
                parts.append({"variable": variable, "level": level, "n": len(members), **errors})
                cells.append(stratum * per_group + np.arange(per_group))
    order = np.argsort(np.concatenate(cells), kind="stable")
    summary = cohort.table(np.concatenate(cells), stacked(parts)).take(order).reset_index(drop=True)
    strata = np.array([numbers[0] // per_group for numbers in cells])
    censoring = cohort.subgroups.table(strata, stacked(adjustments))
    return SubgroupResult(**cohort.result_fields(censoring), summary=summary, open_levels=open_levels)
