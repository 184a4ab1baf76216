"""One fixed cohort with its predictions. It yields its cells, and makes tables of their measures."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Generic, TypeVar

import numpy as np
import pandas as pd

from predcheck.arrays import Ints
from predcheck.checks.cohort.cells.cell import Cell, CellKey, Columns, Rows, cells_by_model
from predcheck.checks.cohort.cells.censoring import BY_WEIGHTS, Censoring, column_name
from predcheck.checks.cohort.cells.group import Group
from predcheck.checks.cohort.cells.members import Members
from predcheck.checks.cohort.cells.options import CohortOptions
from predcheck.checks.cohort.cells.predicted import Predicted, predicted_for
from predcheck.checks.shared.keys import HORIZON, MODEL, STATE, Key, stratum_key
from predcheck.checks.shared.stacking import part_numbers, stacked
from predcheck.data.cohort.dates import DAYS
from predcheck.data.cohort.history import History, HistoryLike
from predcheck.data.cohort.prediction_columns import UNNAMED
from predcheck.data.cohort.predictions import PredictionsLike
from predcheck.data.tables.strata import Strata
from predcheck.errors import InputError, check_limit

CheckOptions = TypeVar("CheckOptions", bound=CohortOptions, covariant=True)
StatedOptions = TypeVar("StatedOptions", bound=CohortOptions)


@dataclass(frozen=True)
class Cohort(Generic[CheckOptions]):
    """The subjects of one check, who are the same at every horizon."""

    options: CheckOptions
    members: Members
    predicted: Predicted
    subgroups: Strata
    """Each member's combination of the columns in `by`."""

    @staticmethod
    def of(
        history: HistoryLike, predictions: PredictionsLike, options: StatedOptions, needed: Sequence[str] = ()
    ) -> "Cohort[StatedOptions]":
        """Read and match the inputs. Those without a value in `by` or `needed` are left out and counted."""
        members = Members.of(history, predictions, options)
        by = [name for name in dict.fromkeys(options.by) if not members.is_key(name)]
        for name in (*by, *needed):
            members = members.without(members.column(name, "by").isna().to_numpy(), f"no {name}")
        if options.weights:
            members = members.with_weights(options.weights)

        censoring_columns = [column_name(term) for term in options.censoring_by]
        describing = [*by, *needed, *censoring_columns, *options.further_columns]
        predicted = predicted_for(members, options, describing)
        members = members.without(predicted.is_lacking, "no prediction")

        options = options.model_copy(update={"time_unit": _time_unit(members.history, options.time_unit)})
        cohort = Cohort(options, members, predicted.of_complete_members(), members.subgroups(by))
        check_limit("cells", cohort.n_cells, "The check")
        check_limit("subjects × states", len(members) * len(members.history.stays.states), "The cohort")
        return cohort

    # Groups and cells

    @cached_property
    def everyone(self) -> Group:
        """All members, before any adjustment for censoring is fitted. Estimates come from `groups`."""
        horizons = self.members.history.stays.clock.ticks(self.predicted.horizons)
        censoring = self._stated_censoring(last_horizon=int(horizons[-1]))
        return Group(
            members=np.arange(len(self.members)),
            unfolded=self.members.entry.paths.with_states(self.predicted.state_codes.max() + 1),
            predicted=self.predicted.values,
            horizons=horizons,
            states=self.predicted.state_codes,
            ever_entered=self.options.estimand == "ever_entered",
            censoring=replace(censoring, by_state=bool(self.censoring_states)),
        )

    def _stated_censoring(self, last_horizon: int) -> Censoring:
        paths = self.members.entry.paths
        if paths.has_censoring_weights:
            return Censoring.without_strata(len(paths), BY_WEIGHTS)
        if not self.options.censoring_by:
            return Censoring.without_strata(len(paths))
        terms = {
            term: self.members.complete_column(column_name(term), "censoring_by")
            for term in self.options.censoring_by
        }
        return Censoring.stated(terms, paths, last_horizon)

    @cached_property
    def censoring_states(self) -> tuple[str, ...]:
        """The states within which censoring weights are estimated; none if one hazard serves for all."""
        paths = self.members.entry.paths
        if self.options.censoring == "independent" or paths.has_censoring_weights:
            return ()
        occupied = np.flatnonzero(np.bincount(paths.state[paths.stop > paths.start]))
        if len(occupied) == 1:
            return ()
        return tuple(self.state_names[code] for code in occupied.tolist())

    def group_of(self, members: Ints, subgroup: int) -> Group:
        """Give some members of one subgroup, adjusted for censoring as a cohort of their own would be."""
        group = self.everyone
        if len(members) < len(group):
            group = replace(group.of_subjects(members), subgroup=subgroup)
        return group.adjusted(tests_trend=self.options.censoring == "auto")

    @cached_property
    def groups(self) -> list[Group]:
        """The group of each subgroup."""
        return [self.group_of(members, subgroup) for subgroup, members in enumerate(self.subgroups.members())]

    @property
    def n_cells(self) -> int:
        return len(self.subgroups) * prod(self.predicted.values.shape[:-1])

    def cells_by_model(self) -> Iterator[list[Cell]]:
        """Yield, for each subgroup, horizon and state, the cell of each model, so that they can be paired."""
        for group in self.groups:
            yield from cells_by_model(group)

    def cells(self) -> Iterator[Cell]:
        """Yield every cell, in the order that is quickest to work through. `table` sorts their rows."""
        for cells in self.cells_by_model():
            yield from cells

    # Names and tables

    @cached_property
    def state_names(self) -> dict[int, str]:
        """The name for each state's code, spelt as in the predictions where they have it."""
        names = dict(enumerate(self.members.history.stays.states))
        names.update(zip(self.predicted.state_codes.tolist(), self.predicted.states, strict=True))
        return names

    @property
    def _has_named_models(self) -> bool:
        return self.predicted.models != [UNNAMED]

    @property
    def stratum_keys(self) -> tuple[Key, ...]:
        """The keys that lead each table: the columns in `by`, and the model if it has a name."""
        keys = [stratum_key(str(name)) for name in self.subgroups.keys]
        if self._has_named_models:
            keys.append(MODEL)
        return tuple(keys)

    def table(self, parts: Sequence[Rows]) -> pd.DataFrame:
        """Make a table of rows about cells. The cells' keys lead it, and it is sorted by them.

        The rows of one cell keep their order.
        """
        columns = [part.columns for part in parts]
        sizes = np.bincount(part_numbers(columns), minlength=len(parts))
        keys = np.concatenate(
            [
                np.broadcast_to(part.keys, (size, len(CellKey._fields)))
                for part, size in zip(parts, sizes, strict=True)
            ]
        )
        order = np.lexsort(keys.T[::-1])  # It sorts by its last key first.
        subgroup, model, horizon, state = keys[order].T

        table: dict[str, object] = {}
        if self._has_named_models:
            table[MODEL.name] = pd.Index(self.predicted.models)[model]
        table[HORIZON.name] = self.predicted.horizons[horizon]
        table[STATE.name] = pd.Index(self.predicted.states)[state]
        for name, values in stacked(columns).items():
            table[name] = values[order]
        return self.subgroups.table(subgroup, table)

    def subgroup_table(self, parts: Iterable[tuple[int, Columns]]) -> pd.DataFrame:
        """Make a table of rows about whole subgroups, from the position of each and its columns."""
        subgroups, columns = zip(*parts, strict=True)
        return self.subgroups.table(np.array(subgroups)[part_numbers(columns)], stacked(columns))


def _time_unit(history: History, stated: str | None) -> str | None:
    """Give the unit for labels. Dates are converted into the history's unit, so it cannot be another."""
    history_unit = history.layout.unit
    if not stated:
        return history_unit
    abbreviation = stated.lower().removesuffix("s")
    possible_units = [unit for unit in DAYS if unit.startswith(abbreviation)]
    if history_unit and possible_units and history_unit not in possible_units:
        raise InputError(f"time_unit is {stated}, but the history's dates are converted to {history_unit}.")
    return stated
