"""Observed events and their replicates, matched by subject.

A course is one subject's follow-up of one endpoint.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from predcheck.arrays import Ints
from predcheck.data.replicates.events import EventOptions, Outcomes
from predcheck.data.replicates.observed_events import ObservedEvents
from predcheck.data.replicates.row_rules import endpoint_note
from predcheck.data.replicates.simulated_events import SimulatedEvents
from predcheck.data.replicates.simulation import Replicates
from predcheck.data.tables.columns import values_at
from predcheck.data.tables.labels import tidy_labels
from predcheck.data.tables.pairing import Pairing
from predcheck.data.tables.reading import TableLike, as_table
from predcheck.data.tables.strata import Strata
from predcheck.data.tables.subjects import long_id_notes, some_subjects
from predcheck.data.tables.table import Table
from predcheck.errors import InputError
from predcheck.words import label


@dataclass(frozen=True)
class EventStudy:
    """What a check of events works on. Its arrays have one entry for each course."""

    observed: ObservedEvents
    simulated: SimulatedEvents
    data: Outcomes
    """The observed outcomes, as one replicate."""

    @classmethod
    def of(
        cls, table: TableLike, replicates: Replicates, options: EventOptions, described: Sequence[str]
    ) -> "EventStudy":
        """`described` are the columns that will be asked for at baseline."""
        observed = ObservedEvents.of(as_table(table, "observed table"), options)
        shape = (1, observed.n_courses)
        data = observed.rows.outcomes(observed.subject, observed.course, shape, options.occurrence)
        simulated = SimulatedEvents.of(replicates, observed, options)
        columns = simulated.columns
        pairing = Pairing(
            observed=observed.table,
            simulated=simulated.table,
            ids=observed.ids,
            simulated_id=columns.id,
            rows=observed.first_rows,
            partners=np.arange(observed.n_courses),
            replicates=simulated.first_rows,
        )
        pairing.confirm(strata=described, endpoints={}, unrelated={columns.x, columns.y, columns.replicate})
        return cls(observed, simulated, data)

    @property
    def model(self) -> Outcomes:
        """The simulated outcomes."""
        return self.simulated.outcomes

    @property
    def tables(self) -> tuple[Table, Table]:
        return self.observed.table, self.simulated.table

    @property
    def subjects(self) -> Ints:
        return self.observed.subject_of_course

    @property
    def n_subjects(self) -> int:
        return len(np.unique(self.subjects))

    @property
    def n_records(self) -> int:
        return int((self.observed.course >= 0).sum())

    @cached_property
    def id_ranks(self) -> Ints:
        """Each course's place in the order of endpoints and ids, which the order of rows does not change."""
        ids = self.observed.id_of_course.map(label).to_numpy(str)
        return np.argsort(np.lexsort((ids, self.observed.endpoint_of_course)))

    @property
    def exclusions(self) -> list[tuple[str, int]]:
        reason = "simulated rows with no observed subject or endpoint (all replicates)"
        return [*self.observed.rows.account.exclusions, (reason, self.simulated.n_unpaired)]

    @property
    def notes(self) -> tuple[str, ...]:
        notes = long_id_notes(self.observed.table, self.observed.ids)
        for name, codes in self.observed.endpoints.keys.items():
            notes.append(endpoint_note(str(name), codes))
        return tuple(notes)

    def baseline(self, name: str, role: str) -> pd.Series:
        """Each course's value in its first row: the observed one, or else that of the first replicate."""
        if self.simulated.table.find(name) and not self.observed.table.find(name):
            table = self.simulated.table
            rows = self.simulated.first_rows[0]
        else:
            table = self.observed.table
            rows = self.observed.first_rows
        values = values_at(table.column(name, role), rows)
        if values.hasnans:
            lacking = self.observed.id_of_course[values.isna().to_numpy()]
            raise InputError(
                f"{table.where(name)} is missing for {some_subjects(lacking)}. Fill it in or filter them."
            )
        return values

    def strata(self, by: Sequence[str]) -> Strata:
        """The endpoints, and within them the subjects' baseline values."""
        observed = self.observed
        endpoint = observed.endpoint_of_course
        columns = {str(name): codes.take(endpoint) for name, codes in observed.endpoints.keys.items()}
        for name in by:
            observed_name = observed.table.find(name)
            if observed_name is not None and observed_name in columns:
                # An endpoint column that the user names takes the place and the spelling that they gave it.
                columns[name] = columns.pop(observed_name)
                continue
            columns[name] = self.baseline(name, "by")
            if observed_name:
                self._refuse_change_within_course(name)
        return Strata.of(columns, observed.n_courses)

    def _refuse_change_within_course(self, name: str) -> None:
        observed = self.observed
        codes, _ = pd.factorize(tidy_labels(observed.table.column(name)))
        baseline_codes = codes[observed.first_rows][observed.course]
        has_changed = (observed.course >= 0) & (codes >= 0) & (codes != baseline_codes)
        observed.table.refuse_rows(
            has_changed, name, "changes within a subject. Stratify by its baseline value"
        )
