"""The members of a cohort, and the columns that describe them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from predcheck.arrays import Bools
from predcheck.checks.cohort.cells.entry import CohortAtOrigin, enter
from predcheck.checks.cohort.cells.options import CohortOptions
from predcheck.checks.cohort.cells.subjects import positions
from predcheck.checks.shared.keys import MODEL, STATE
from predcheck.data.cohort.history import History, HistoryLike, as_history
from predcheck.data.cohort.prediction_columns import UNNAMED, find_column
from predcheck.data.cohort.predictions import Predictions, PredictionsLike, as_predictions
from predcheck.data.tables.filters import Filter
from predcheck.data.tables.labels import tidy_labels
from predcheck.data.tables.strata import Strata
from predcheck.data.tables.subjects import some_subjects
from predcheck.data.tables.table import Table
from predcheck.errors import InputError
from predcheck.words import nearest


@dataclass(frozen=True)
class Members:
    """The subjects who are in the cohort so far, with the inputs that they come from."""

    history: History
    sources: Mapping[str, Predictions]
    """The predictions made at the origin, by the name under which they were given."""
    entry: CohortAtOrigin

    @classmethod
    def of(cls, history: HistoryLike, predictions: PredictionsLike, options: CohortOptions) -> "Members":
        """Read the inputs, and find the subjects at the origin who pass the filter."""
        whole = as_history(history)
        subject_filter = Filter.parse(options.filter)
        subject_filter.within(whole.table).require_values(whole.table.column)
        readable, unread = whole.readable_part(subject_filter)
        sources = {
            name: source.made_at(options.origin) for name, source in as_predictions(predictions).items()
        }
        entry = enter(readable, options)
        entry = replace(entry, exclusions=[*unread, *entry.exclusions])
        return cls(readable, sources, entry)._filtered(subject_filter)

    def __len__(self) -> int:
        return len(self.entry.subjects)

    @cached_property
    def ids(self) -> pd.Index:
        return self.history.stays.ids[self.entry.subjects]

    @property
    def _prediction_tables(self) -> list[Table]:
        return [source.table for source in self.sources.values() if source.table]

    def without(self, is_left_out: Bools, reason: str) -> "Members":
        """Leave some members out, and count them."""
        if not is_left_out.any():
            return self
        return replace(self, entry=self.entry.without(is_left_out, reason))

    def _filtered(self, subject_filter: Filter) -> "Members":
        """Leave out those whose values at the origin fail a condition."""
        subject_filter.outside(self.history.table).require_values(self._whole_prediction_column)
        remaining = np.ones(len(self), bool)
        member_column = partial(self.column, role="filter")
        filtered = subject_filter.apply(member_column, remaining, self.history.table.notation)
        members = self
        for reason, removed in filtered.removals:
            members = members.without(removed[remaining], reason)
            remaining = remaining & ~removed
        return members

    def _whole_prediction_column(self, name: str) -> pd.Series:
        for table in self._prediction_tables:
            if table.find(name):
                return table.column(name)
        raise self._no_such_column(name, "filter")

    def with_weights(self, name: str) -> "Members":
        """Check the weights, which only the members' stays after the origin need, and leave out each 0."""
        table = self.history.table
        stays = self.history.stays
        is_followed = np.isin(stays.subject, self.entry.subjects) & (stays.stop > self.entry.origin)
        is_needed = np.zeros(len(table), bool)
        is_needed[stays.table_row[is_followed]] = True
        weights = table.complete_numbers(name, "weights", is_needed)
        table.refuse_rows(is_needed & (weights < 0), name, "is negative")
        return self.without(self.entry.paths.subject_weights == 0, f"{name} is 0 at the origin")

    def column(self, name: str, role: str) -> pd.Series:
        """Give each member's value: the history's at the origin, or else that beside the predictions."""
        table = self.history.table
        if table.find(name):
            return tidy_labels(table.column(name).take(self.entry.table_rows)).reset_index(drop=True)
        for source in self.sources.values():
            ids_and_values = source.subject_column(name)
            if ids_and_values:
                ids, values = ids_and_values
                return tidy_labels(values.reindex(positions(self.ids, ids)).reset_index(drop=True))
        raise self._no_such_column(name, role)

    def _no_such_column(self, name: str, role: str) -> InputError:
        known = list(self.history.table.names)
        for table in self._prediction_tables:
            known += table.names
        return InputError(
            f"Neither the history nor the predictions have a column {name!r} ({role}). {nearest(name, known)}"
        )

    def complete_column(self, name: str, role: str) -> pd.Series:
        """Give a column for which every member must have a value."""
        column = self.column(name, role)
        if column.hasnans:
            raise InputError(
                f"{name} ({role}) is missing for {some_subjects(self.ids[column.isna()])}. Fill it in or"
                " filter them."
            )
        return column

    def subgroups(self, by: Sequence[str]) -> Strata:
        """Split the members by their combinations of these columns."""
        return Strata.of({name: self.complete_column(name, "by") for name in by}, len(self))

    def is_key(self, name: str) -> bool:
        """Tell whether a name in `by` means the state or the model, by which every result is split anyway."""
        key_columns = self._key_columns()
        is_in_predictions = any(table.find(name) for table in self._prediction_tables)
        if self.history.table.find(name) or (is_in_predictions and name not in key_columns):
            if name in (STATE.name, MODEL.name):
                raise InputError(
                    f"The result has a column {name!r} of its own. Rename that column to split by it."
                )
            return False
        if name == MODEL.name and self._has_named_models:
            return True
        return name == STATE.name or name in key_columns

    def _key_columns(self) -> set[str | None]:
        """Give the columns that name the state or the model in the tables of predictions."""
        names = set()
        for source in self.sources.values():
            if source.table:
                names.add(find_column(source.table, source.layout, "state"))
                names.add(find_column(source.table, source.layout, "model"))
        return names

    @property
    def _has_named_models(self) -> bool:
        return list(self.sources) != [UNNAMED] or bool(self.sources[UNNAMED].layout.model)
