"""The horizon error within the levels of each of several variables, for a forest plot."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import Field

from predcheck.arrays import Ints
from predcheck.checks.cohort.cells.account import account_of, censoring_columns
from predcheck.checks.cohort.cells.cell import Columns, Rows, group_rows
from predcheck.checks.cohort.cells.cohort import Cohort
from predcheck.checks.cohort.cells.result import CohortResult
from predcheck.checks.cohort.horizon_error.uncertainty import ErrorOptions, error_columns
from predcheck.checks.shared.keys import HORIZON, STATE, Key
from predcheck.data.cohort.history import HistoryLike
from predcheck.data.cohort.predictions import PredictionsLike
from predcheck.data.tables.labels import levels_of
from predcheck.errors import check_limit
from predcheck.keywords import LevelsLike, NamesLike, NumbersLike, stated_options, with_options
from predcheck.numerics.shared.binning import assign, equal_count
from predcheck.options import Names
from predcheck.words import label, number

VARIABLE = Key("variable", label="", order="as listed")
LEVEL = Key("level", label="", order="as listed")
EVERYONE = "All subjects"

_MOST_NUMERIC_LEVELS = 8
"""A numeric column with more values than this is cut at its quartiles."""
_N_QUARTERS = 4
_SHOWN_DIGITS = 4


class SubgroupOptions(ErrorOptions):
    subgroups: Names = Field(
        min_length=1,
        description="Columns that each split the cohort; one of many numbers is cut at its quartiles.",
    )

    @property
    def further_columns(self) -> Sequence[str]:
        return self.subgroups


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SubgroupResult(CohortResult):
    """The error of the mean prediction, in the whole cohort and within each level of some variables.

    Attributes
    ----------
    summary : DataFrame
        One row for each `horizon`, `state`, `variable` and `level`, which has `n` subjects. The variable "All
        subjects" comes first. `observed` is the Aalen-Johansen estimate, `predicted` the mean prediction, and
        `error` the first minus the second. `observed_se` and `error_se` are their standard errors. The
        error's pointwise interval runs from `lower` to `upper`, and its band, simultaneous within one level,
        from `global_lower` to `global_upper`. Those of the observed probability are `observed_lower`,
        `observed_upper`, `observed_global_lower` and `observed_global_upper`. `n_at_risk` counts the subjects
        still followed outside an absorbing state, and `n_events` the moves into the state so far. `thin`
        marks fewer at risk than the option min_at_risk.
    censoring : DataFrame
        One row for each `variable` and `level`. `adjustment` is what censoring was allowed to depend on,
        `n_strata` the number of strata before thin ones were merged, and `p_value` that of the test for a
        trend in predicted risk, where it was made.
    open_levels : mapping
        For the lowest and highest level of each variable that was cut, a name without the extreme value.
    """

    check: ClassVar[str] = "subgroup_error"
    own_keys = (HORIZON, STATE, VARIABLE, LEVEL)
    main_columns = ("n", "error", "lower", "upper")
    aggregates = ("summary", "exclusions", "censoring")

    options: SubgroupOptions
    open_levels: Mapping[tuple[str, str], str]

    def without_individuals(self) -> Self:
        """Leave out each subgroup of one, and name the outer quarters by their inner ends."""
        summary = self.summary[self.summary["n"] > 1]
        keys = [key.name for key in self.keys_of(self.censoring)]
        censoring = self.censoring.merge(summary[keys].drop_duplicates())
        notes = self.notes
        if len(summary) < len(self.summary):
            notes = (*notes, "Subgroups of a single subject are not shown.")
        return replace(
            super().without_individuals(),
            summary=self._with_open_levels(summary),
            censoring=self._with_open_levels(censoring),
            notes=notes,
        )

    def _with_open_levels(self, table: pd.DataFrame) -> pd.DataFrame:
        pairs = zip(table[VARIABLE.name], table[LEVEL.name], strict=True)
        names = [self.open_levels.get((variable, level), level) for variable, level in pairs]
        return table.assign(**{LEVEL.name: names})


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
    return _check(history, predictions, stated_options(SubgroupOptions, locals()))


class _Level(NamedTuple):
    """The members of the cohort who have one level of one variable."""

    variable: str
    name: str
    members: Ints
    open_name: str | None = None
    """For the lowest or highest range of numbers, a name that does not give its extreme value away."""


def _check(history: HistoryLike, predictions: PredictionsLike, options: SubgroupOptions) -> SubgroupResult:
    cohort = Cohort.of(history, predictions, options)
    levels = [_Level(EVERYONE, "", cohort.everyone.members)]
    for variable in dict.fromkeys(options.subgroups):
        levels += _levels(variable, cohort.members.column(variable, "subgroups"))
    check_limit("cells", cohort.n_cells * len(levels), "The check")

    errors: list[Rows] = []
    adjustments: list[tuple[int, Columns]] = []
    for subgroup in range(len(cohort.subgroups)):
        for level in levels:
            members = level.members[cohort.subgroups.codes[level.members] == subgroup]
            if not len(members):
                continue
            group = cohort.group_of(members, subgroup)
            keys = {VARIABLE.name: level.variable, LEVEL.name: level.name}
            errors.append(group_rows(group, {**keys, "n": len(group), **error_columns(cohort, group)}))
            adjustments.append((subgroup, {**keys, **censoring_columns(group)}))

    return SubgroupResult(
        **account_of(cohort, censoring=cohort.subgroup_table(adjustments)),
        options=cohort.options,
        summary=cohort.table(errors),
        open_levels={(level.variable, level.name): level.open_name for level in levels if level.open_name},
    )


def _levels(variable: str, column: pd.Series) -> list[_Level]:
    """Split the members by one column. Those without a value come last, as the level "missing"."""
    if column.dtype.kind in "fi" and column.nunique() > _MOST_NUMERIC_LEVELS:
        levels = _quarters(variable, column)
    else:
        check_limit("categories", column.nunique(), f"Column {variable}")
        codes, values = levels_of(column, variable)
        levels = [
            _Level(variable, label(value), np.flatnonzero(codes == code)) for code, value in enumerate(values)
        ]
    return [*levels, _Level(variable, "missing", np.flatnonzero(column.isna()))]


def _quarters(variable: str, column: pd.Series) -> list[_Level]:
    """Cut a numeric column at its quartiles, keeping ties together, and name each part by its range."""
    present = np.flatnonzero(column.notna())
    values = column.to_numpy(float, na_value=np.nan)[present]
    codes = assign(values, equal_count(values, _N_QUARTERS))
    highest_code = codes.max()
    levels = []
    for code in range(highest_code + 1):
        is_in_level = codes == code
        lowest = number(values[is_in_level].min(), _SHOWN_DIGITS)
        highest = number(values[is_in_level].max(), _SHOWN_DIGITS)
        name = lowest if lowest == highest else f"{lowest} to {highest}"
        open_name = None
        if code == highest_code:
            open_name = f"{lowest} or more"
        elif code == 0:
            open_name = f"{highest} or less"
        levels.append(_Level(variable, name, present[is_in_level], open_name))
    return levels
