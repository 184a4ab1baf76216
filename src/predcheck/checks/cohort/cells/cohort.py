"""One fixed cohort with its predictions, split into subgroups."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Ints
from predcheck.checks.cohort.cells.censoring import BY_COX, BY_RISK, BY_WEIGHTS, Censoring, column_name
from predcheck.checks.cohort.cells.entry import CohortAtOrigin, enter
from predcheck.checks.cohort.cells.group import Group, PseudoCell
from predcheck.checks.cohort.cells.options import CohortOptions
from predcheck.checks.cohort.cells.predicted import Predicted, positions, predicted_for
from predcheck.checks.shared.keys import MODEL, Key, stratum_key
from predcheck.checks.shared.result import Result, exclusion_table, part_numbers, stacked
from predcheck.data.cohort.dates import DAYS
from predcheck.data.cohort.history import History, as_history
from predcheck.data.cohort.prediction_columns import UNNAMED, find_column
from predcheck.data.cohort.predictions import Predictions, as_predictions
from predcheck.data.cohort.stays import some_subjects
from predcheck.data.tables.conditions import Condition, failures
from predcheck.data.tables.keys import Strata, tidy_labels
from predcheck.errors import InputError, check_limit
from predcheck.words import count, label, listing, nearest


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CohortResult(Result):
    options: CohortOptions
    n_subjects: int
    start_states: tuple[str, ...]
    censoring: pd.DataFrame
    """For each subgroup, the `adjustment` for censoring, its `n_strata`, and the trend test's `p_value`."""


@dataclass(frozen=True)
class Members:
    history: History
    sources: Mapping[str, Predictions]
    entry: CohortAtOrigin

    @cached_property
    def ids(self) -> pd.Index:
        return self.history.stays.ids[self.entry.subjects]

    def column(self, name: str, role: str) -> pd.Series:
        """Each member's value: the history's at the origin, or else that beside the predictions."""
        table = self.history.table
        if table.find(name):
            return tidy_labels(table.column(name).take(self.entry.table_rows)).reset_index(drop=True)
        for source in self.sources.values():
            if found := source.subject_column(name):
                return tidy_labels(found[1].reindex(positions(self.ids, found[0])).reset_index(drop=True))
        known = [
            *table.names,
            *(n for source in self.sources.values() if source.table for n in source.table.names),
        ]
        raise InputError(
            f"Neither the history nor the predictions have a column {name!r} ({role}). {nearest(name, known)}"
        )

    def is_key(self, name: str) -> bool:
        """Whether `name` in `by` is the state or the model, by which every result is split already."""
        key_columns: set[str | None] = set()
        for source in self.sources.values():
            if source.table:
                key_columns |= {find_column(source.table, source.layout, role) for role in ("state", "model")}
        tables = [source.table for source in self.sources.values() if source.table]
        is_column = self.history.table.find(name) or (
            name not in key_columns and any(t.find(name) for t in tables)
        )
        if name in ("state", "model") and is_column:
            raise InputError(
                f"The result has a column {name!r} of its own. Rename that column to split by it."
            )
        has_models = list(self.sources) != [UNNAMED] or bool(self.sources[UNNAMED].layout.model)
        return not is_column and (name in (*key_columns, "state") or (name == "model" and has_models))

    def filtered(self, conditions: Sequence[Condition]) -> "Members":
        columns = [(condition, self.column(condition.column, "filter")) for condition in conditions]
        for condition in conditions:
            if not self.history.table.find(condition.column):
                tables = [source.table for source in self.sources.values() if source.table]
                table = next(table for table in tables if table.find(condition.column))
                condition.require_values(table.column(condition.column))
        members, kept = self, np.ones(len(self.ids), bool)
        for reason, removed in failures(columns, kept, self.history.table.notation):
            members, kept = members.without(removed[kept], reason), kept & ~removed
        return members

    def with_weights(self, name: str) -> "Members":
        """Those who stand for someone. Only the rows of the members need a weight."""
        table, stays = self.history.table, self.history.stays
        needed = np.zeros(len(table), bool)
        needed[
            stays.table_row[np.isin(stays.subject, self.entry.subjects) & (stays.stop > self.entry.origin)]
        ] = True
        table.refuse_rows(needed & (table.complete_numbers(name, "weights", needed) < 0), name, "is negative")
        return self.without(self.entry.paths.subject_weights == 0, f"{name} is 0 at the origin")

    def without(self, subjects: Bools, reason: str) -> "Members":
        if not subjects.any():
            return self
        if subjects.all():
            raise InputError(f"No subject of the cohort is left ({reason}).")
        entry, kept = self.entry, np.flatnonzero(~subjects)
        exclusions = [*entry.exclusions, (reason, int(subjects.sum()))]
        paths = entry.paths.of_subjects(kept)
        return replace(
            self,
            entry=CohortAtOrigin(
                entry.origin, entry.subjects[kept], entry.table_rows[kept], paths, exclusions
            ),
        )

    def complete_column(self, name: str, role: str) -> pd.Series:
        column = self.column(name, role)
        if column.hasnans:
            raise InputError(
                f"{name} ({role}) is missing for {some_subjects(self.ids[column.isna()])}. Fill it in or"
                " filter them."
            )
        return column

    def strata(self, names: Sequence[str], role: str) -> Strata:
        return Strata.of({name: self.complete_column(name, role) for name in names}, len(self.ids))


def censoring_columns(group: Group) -> dict[str, Any]:
    censoring = group.censoring
    n_strata = np.count_nonzero(np.bincount(censoring.strata))
    return {"adjustment": censoring.method, "n_strata": n_strata, "p_value": censoring.p_value}


def _time_unit(history: History, options: CohortOptions) -> str | None:
    """Dates are converted into the history's unit, so the check cannot call it another."""
    unit = history.layout.unit
    named = [known for known in DAYS if known.startswith((options.time_unit or "").lower().removesuffix("s"))]
    if unit and named and unit not in named:
        raise InputError(
            f"time_unit is {options.time_unit}, but the history's dates are converted to {unit}."
        )
    return options.time_unit or unit


@dataclass(frozen=True)
class Cohort:
    options: CohortOptions
    members: Members
    predicted: Predicted
    subgroups: Strata

    @classmethod
    def of(
        cls, history: Any, predictions: Any, options: CohortOptions, needed: Sequence[str] = ()
    ) -> "Cohort":
        """Subjects without a value in `by` or `needed` are left out and counted."""
        whole, conditions = as_history(history), list(map(Condition.parse, options.filter))
        for condition in conditions:
            if whole.table.find(condition.column):
                condition.require_values(whole.table.column(condition.column))
        history, filtered = whole.readable_part(conditions)
        sources = {name: each.made_at(options.origin) for name, each in as_predictions(predictions).items()}
        entry = enter(history, options)
        members = Members(history, sources, replace(entry, exclusions=[*filtered, *entry.exclusions]))
        members = members.filtered(conditions)
        by = [name for name in dict.fromkeys(options.by) if not members.is_key(name)]
        for name in (*by, *needed):
            members = members.without(members.column(name, "by").isna().to_numpy(), f"no {name}")
        if options.weights:
            members = members.with_weights(options.weights)
        described = [
            *by,
            *needed,
            *map(column_name, options.censoring_by),
            *getattr(options, "subgroups", ()),
        ]
        predicted = predicted_for(sources, history, members.entry, options, described)
        members = members.without(predicted.lacking, "no prediction")
        options = options.model_copy(update={"time_unit": _time_unit(history, options)})
        cohort = cls(options, members, predicted.of_the_others(), members.strata(by, "by"))
        check_limit("cells", cohort.n_cells, "The check")
        check_limit("subjects × states", len(members.ids) * len(history.stays.states), "The cohort")
        return cohort

    def _stated_censoring(self, horizons: Ints) -> Censoring:
        members, paths = self.members, self.members.entry.paths
        if paths.has_censoring_weights:
            return Censoring.none(len(paths), BY_WEIGHTS)
        if not self.options.censoring_by:
            return Censoring.none(len(paths))
        terms = {
            term: members.complete_column(column_name(term), "censoring_by")
            for term in self.options.censoring_by
        }
        return Censoring.stated(terms, paths, int(horizons[-1]))

    @cached_property
    def everyone(self) -> Group:
        """Before any adjustment for censoring is fitted; estimates come from `groups` or `group_of`."""
        entry, codes = self.members.entry, self.predicted.state_codes
        horizons = self.members.history.stays.clock.ticks(self.predicted.horizons)
        return Group(
            np.arange(len(entry.paths)),
            entry.paths.with_states(codes.max() + 1),
            self.predicted.values,
            horizons,
            codes,
            self.options.estimand == "ever_entered",
            self._stated_censoring(horizons),
        )

    def group_of(self, members: Ints) -> Group:
        """Some members, estimated as a cohort of their own would be."""
        is_everyone = len(members) == len(self.everyone)
        group = self.everyone if is_everyone else self.everyone.of_subjects(members)
        return group.adjusted(tests_trend=self.options.censoring == "auto")

    @cached_property
    def groups(self) -> list[Group]:
        return list(map(self.group_of, self.subgroups.members()))

    @property
    def censoring_states(self) -> tuple[str, ...]:
        """The states within which censoring weights are estimated; none if one hazard serves for all."""
        occupied = np.flatnonzero(np.bincount(self.everyone.paths.state))
        is_supplied = self.everyone.censoring.method == BY_WEIGHTS
        if self.options.censoring == "independent" or is_supplied or len(occupied) < 2:
            return ()
        return tuple(self.state_names[code] for code in occupied)

    @cached_property
    def state_names(self) -> list[str]:
        """All states by code, spelt as in the predictions."""
        names = dict(enumerate(self.members.history.stays.states))
        names.update(zip(self.predicted.state_codes.tolist(), self.predicted.states, strict=True))
        return [names.get(code, "") for code in range(max(names) + 1)]

    @cached_property
    def strata(self) -> Strata:
        """Each subgroup with each model."""
        models, keys = self.predicted.models, self.subgroups.keys
        if models == [UNNAMED]:
            return self.subgroups
        keys = keys.loc[keys.index.repeat(len(models))].reset_index(drop=True)
        return Strata(self.subgroups.codes, keys.assign(model=models * len(self.subgroups)))

    @property
    def stratum_keys(self) -> tuple[Key, ...]:
        keys = [stratum_key(name) for name in self.subgroups.keys]
        if self.predicted.models != [UNNAMED]:
            keys.append(MODEL)
        return tuple(keys)

    def cell_table(self, cells: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
        """From one mapping of columns for each subgroup, model, horizon and state, in that order."""
        return self.table(part_numbers(cells), stacked(cells))

    def table(self, cell: Ints, columns: Mapping[str, Any]) -> pd.DataFrame:
        horizons, states = self.predicted.horizons, self.predicted.states
        stratum, h, s = np.unravel_index(cell, (len(self.strata), len(horizons), len(states)))
        return self.strata.table(stratum, {"horizon": horizons[h], "state": pd.Index(states)[s], **columns})

    @property
    def n_cells(self) -> int:
        return len(self.subgroups) * prod(self.predicted.values.shape[:3])

    def cell_number(self, subgroup: int, model: int, horizon: int, state: int) -> int:
        shape = (len(self.subgroups), *self.predicted.values.shape[:3])
        return int(np.ravel_multi_index((subgroup, model, horizon, state), shape))

    def pseudo_cells(self) -> Iterator[PseudoCell]:
        """In the order of `cell_table`."""
        for group in self.groups:
            yield from group.pseudo_cells()

    def _censoring_notes(self, table: pd.DataFrame) -> list[str]:
        censoring = self.everyone.censoring
        if censoring.method == BY_COX:
            return [
                f"Censoring was modelled as log-linear in {listing(censoring.continuous)}. For numbers that "
                "are codes, write factor(NAME) in censoring_by."
            ]
        n_adjusted = int((table["adjustment"] == BY_RISK).sum())
        if not n_adjusted:
            return []
        where = f" in {n_adjusted} of {len(table)} groups" if len(table) > 1 else ""
        return [
            f"Censoring depends on predicted risk{where}, so estimates were made within strata of that risk. "
            "censoring='independent' gives the plain ones."
        ]

    def result_fields(self, censoring: pd.DataFrame | None = None) -> dict[str, Any]:
        """`censoring` describes the groups that were estimated, if they were not `groups`."""
        if censoring is None:
            columns = stacked([censoring_columns(group) for group in self.groups])
            censoring = self.subgroups.table(np.arange(len(self.groups)), columns)
        members, paths = self.members, self.members.entry.paths
        n_chains = int((paths.start == paths.stop).sum())
        stays = members.history.stays
        notes = [
            f"{members.history.table.name} was read as {stays.description}, with the states"
            f" {listing(stays.states)}."
        ]
        notes += [f"{count(n_chains, 'stay')} of no length were folded into same-day moves."] * bool(n_chains)
        tables = [members.history.whole.table, *(source.whole_table for source in members.sources.values())]
        notes += [
            f"Of {source.name}, only the predictions made at the landmark {label(self.options.origin)} were "
            "used."
            for source in members.sources.values()
            if source.table is not source.whole_table
        ]
        id_columns = [members.history.id_column, *(source.layout.id for source in members.sources.values())]
        return {
            "options": self.options,
            "stratum_keys": self.stratum_keys,
            "exclusions": exclusion_table(members.entry.exclusions),
            "notes": (*notes, *self._censoring_notes(censoring)),
            "censoring": censoring,
            "inputs": tuple(table for table in tables if table is not None),
            "stratum_sizes": tuple(np.bincount(self.subgroups.codes).tolist()),
            "id_columns": tuple(name for name in id_columns if name),
            "n_subjects": len(paths),
            "start_states": tuple(
                sorted(self.state_names[code] for code in np.flatnonzero(np.bincount(paths.initial)))
            ),
        }
