"""The records in use, with their replicates and an account of everything left out."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Floats, Ints, Values
from predcheck.data.replicates.alignment import Aligned
from predcheck.data.replicates.draws import Draws
from predcheck.data.replicates.records import Records
from predcheck.data.replicates.row_rules import ENDPOINT_COLUMNS, nothing_left
from predcheck.data.replicates.simulation import how_to_state
from predcheck.data.tables.columns import as_numbers, is_set, values_at
from predcheck.data.tables.labels import endpoint_codes, tidy_labels
from predcheck.data.tables.strata import Strata
from predcheck.data.tables.subjects import subject_numbers
from predcheck.data.tables.table import Table
from predcheck.errors import InputError
from predcheck.words import label, nearest


@dataclass(frozen=True)
class Study:
    """What a check against replicates works on. Its arrays have one entry for each record in use."""

    records: Records
    """Every row of the observed table."""
    y_name: str
    rows: Ints
    """The table's row for each record in use."""
    aligned: Aligned | None
    """The simulation, if there is one."""
    by: tuple[str, ...]
    exclusions: tuple[tuple[str, int], ...]
    notes: tuple[str, ...]
    endpoints: tuple[str, ...] = ()
    """Those of `by` that were added because they mark several endpoints."""
    conditioned: Floats | None = None
    """The simulated outcomes, where they have been drawn anew within a limit."""

    def __len__(self) -> int:
        return len(self.rows)

    def without(self, records: Bools, reason: str) -> "Study":
        """The study with these records left out and counted."""
        if not records.any():
            return self
        exclusions = (*self.exclusions, (reason, int(records.sum())))
        if records.all():
            raise nothing_left(self.records.table, exclusions)
        return replace(self, rows=self.rows[~records], exclusions=exclusions)

    def noting(self, *notes: str) -> "Study":
        return replace(self, notes=(*self.notes, *notes))

    # The observations

    @property
    def x(self) -> Floats:
        return self.records.x[self.rows]

    @property
    def y(self) -> Floats:
        return self.records.y[self.rows]

    @property
    def flagged(self) -> Ints:
        """BELOW or ABOVE where the table itself says that a record is censored, and otherwise 0."""
        return self.records.censored[self.rows]

    def describe(self, record: int) -> str:
        """A record as a message names it."""
        place = f"{self.records.table.name_in_sentence}, row {self.rows[record] + 1}"
        if self.records.ids is not None:
            place += f" (subject {label(self.ids[record])})"
        return place

    # Subjects

    @cached_property
    def ids(self) -> pd.Series:
        """Each record's id or, without an id column, its row number."""
        if self.records.ids is None:
            return pd.Series(self.rows + 1)
        return values_at(self.records.ids, self.rows)

    @cached_property
    def subjects(self) -> Ints:
        """Each record's subject, numbered from 0. Without ids, each record has its own."""
        if self.records.ids is None:
            return np.arange(len(self))
        numbers_in_table = subject_numbers(self.records.table, self.records.ids)
        numbers, _ = pd.factorize(numbers_in_table[self.rows])
        return numbers

    @property
    def subject_names(self) -> pd.Series:
        """Each record's id, and where subjects share one, also their turn: 7, then 7 (2)."""
        if self.n_subjects <= self.ids.nunique():
            return self.ids
        turn = pd.Series(self.subjects).groupby(self.ids).rank(method="dense").astype(int)
        suffix = turn.map(" ({})".format).where(turn > 1, "")
        names = self.ids.map(label) + suffix
        return names.astype(pd.CategoricalDtype(pd.Index(names.unique())))

    @property
    def n_subjects(self) -> int:
        """0 where there are no ids to count them by."""
        return 0 if self.records.ids is None else int(self.subjects.max()) + 1

    def require_subjects(self, purpose: str) -> None:
        """Refuse a table without ids. `purpose` is a sentence that says why they are needed."""
        if self.records.ids is None:
            self.records.table.require("ID", "id", f"{purpose} Name the subject column with id.")

    # Strata

    @cached_property
    def strata(self) -> Strata:
        return self._split_by(self.by)

    def endpoint_members(self) -> list[Ints]:
        """The records of each endpoint that is checked apart."""
        return self._split_by(name for name in self.by if name.upper() in ENDPOINT_COLUMNS).members()

    def _split_by(self, names: Iterable[str]) -> Strata:
        return Strata.of({name: self.labels(name, "by") for name in names}, len(self))

    def require_strata(self, names: Iterable[str], option: str) -> None:
        """Each name must be that of a stratum, or of one that only the filter has removed."""
        strata = self.strata.names()
        for name in names:
            if name not in strata and not self._could_be_stratum(name):
                hint = nearest(name, strata) if self.by else "There are no strata; state by."
                raise InputError(f"{option} has an entry for {name!r}, which is not a stratum. {hint}")

    def _could_be_stratum(self, name: str) -> bool:
        """Whether each part of a name such as "100, F" is a value of its column in `by`."""
        parts = name.split(", ")
        if len(parts) != len(self.by):
            return False
        for part, column in zip(parts, self.by, strict=True):
            values = self.every_value(column, "by").dropna().unique()
            if part not in map(label, values):
                return False
        return True

    # Any column, from the observed table or else from the simulated one

    @property
    def tables(self) -> tuple[Table, ...]:
        """The observed table, and the simulation's if it has one."""
        if self.aligned is None or self.aligned.table is None:
            return (self.records.table,)
        return self.records.table, self.aligned.table

    def has(self, name: str) -> bool:
        return bool(self.records.table.find(name)) or self.simulated_column(name) is not None

    def column(self, name: str, role: str) -> pd.Series:
        """A column's value for each record. One from the simulation must be the same in all replicates."""
        if self.records.table.find(name):
            return values_at(self.records.table.column(name), self.rows)
        draws = self.simulated_column(name)
        if draws is None:
            known = [column for table in self.tables for column in table.names]
            where = " or ".join(table.name for table in self.tables).replace(" The ", " the ")
            raise InputError(f"{where} has no column {name!r} ({role}). {nearest(name, known)}")
        if draws.varies:
            raise InputError(
                f"{self._simulation.name}: {name} ({role}) differs between replicates. Put it in the "
                "observed table."
            )
        values = self._decoded(name, draws.matrix[0, draws.columns])
        is_simulated = draws.columns >= 0
        return values if is_simulated.all() else values.where(is_simulated)

    def labels(self, name: str, role: str) -> pd.Series:
        """As `column`, with one spelling for each label."""
        column = self.column(name, role)
        return endpoint_codes(column, name) if name in self.endpoints else tidy_labels(column)

    def numbers(self, name: str | float, role: str) -> Floats:
        """As `column`, in numbers. A number in place of a name holds for every record."""
        if not isinstance(name, str):
            return np.full(len(self), float(name))
        table = self.records.table
        if not table.find(name):
            return as_numbers(self.column(name, role), f"Column {name}")
        needed = np.zeros(len(table), bool)
        needed[self.rows] = True
        return table.numbers(name, role, needed)[self.rows]

    def every_value(self, name: str, role: str) -> pd.Series:
        """A column before any row was left out, to tell a slip from a value that is filtered."""
        if self.records.table.find(name):
            return self.records.table.column(name)
        self.column(name, role)  # Refuses a column that is absent or varies.
        values = self._simulation.values(name)
        assert values is not None
        return self._decoded(name, values[0])

    def _decoded(self, name: str, values: Values) -> pd.Series:
        """Values of a simulated column, with labels in place of their codes."""
        simulation = self._simulation
        assert simulation.table is not None
        return simulation.stack.decode(simulation.table.require(name, "needed here"), values)

    # The replicates

    @property
    def _simulation(self) -> Aligned:
        assert self.aligned is not None
        return self.aligned

    @property
    def simulated(self) -> Draws:
        """The simulated outcomes. Labels are given by their codes in the stack."""
        simulation = self._simulation
        matrix = simulation.stack.columns[simulation.y] if self.conditioned is None else self.conditioned
        return Draws(matrix, simulation.partners[self.rows])

    def simulated_column(self, name: str) -> Draws | None:
        """A column that was read from the simulation. It varies only if it does so for a record in use."""
        if self.aligned is None:
            return None
        values = self.aligned.values(name)
        if values is None:
            return None
        draws = Draws(values, self.aligned.partners[self.rows])
        if draws.varies and draws.differing().any():
            return draws
        return Draws(values[:1], draws.columns)

    def dropout(self, name: str | None) -> tuple[Floats | None, Draws | None]:
        """The dropout flags of the data and of the replicates; None for a table that lacks the column."""
        if name is None:
            return None, None
        observed = None
        simulated = self.simulated_column(name)
        if self.records.table.find(name) or simulated is None:
            observed = np.nan_to_num(self.numbers(name, "dropout"))
            _require_dropout_flags(observed, name)
        if simulated is not None:
            _require_dropout_flags(simulated.matrix, name)
        return observed, simulated

    def require_simulated_values(self, excused: Bools | None = None, dropped: Draws | None = None) -> None:
        """Refuse an outcome that is missing in some replicate, or that is the same in all of them.

        `excused` records need no value, and nor do those that have `dropped` out of a replicate.
        """
        self._refuse_missing_outcomes(excused, dropped)
        draws = self.simulated
        if not draws.varies:
            return
        # Comparing the first replicate with the last nearly always spares the pass over all of them.
        first_is_last = np.array_equal(draws.copy(slice(1)), draws.copy(slice(-1, None)))
        if first_is_last and not draws.differing().any():
            raise InputError(
                f"{self._simulation.name}: {self._simulation.y} is the same in all replicates, so it was not "
                f"simulated. Name the simulated column with {how_to_state('y')}."
            )

    def _refuse_missing_outcomes(self, excused: Bools | None, dropped: Draws | None) -> None:
        simulation = self._simulation
        draws = self.simulated
        is_coded = simulation.y in simulation.stack.levels
        # One pass over the matrix finds the few records that need a closer look.
        if is_coded:
            is_suspect = np.asarray((draws.matrix < 0).any(axis=0))[draws.columns]
        else:
            with np.errstate(invalid="ignore", over="ignore"):
                is_suspect = ~np.isfinite(draws.matrix.sum(axis=0))[draws.columns]
        if excused is not None:
            is_suspect &= ~excused
        suspects = np.flatnonzero(is_suspect)

        values = draws.select(suspects).copy()
        is_missing = values < 0 if is_coded else ~np.isfinite(values)
        if dropped is not None:
            is_missing &= ~is_set(dropped.select(suspects).copy())
        if is_missing.any():
            replicate, suspect = np.argwhere(is_missing)[0]
            remedy = simulation.stack.outcome_fault or "Mend the simulation, or mark dropout in a column."
            raise InputError(
                f"{simulation.name}: replicate {replicate + 1} has a missing or infinite value for "
                f"{self.describe(suspects[suspect])}. {remedy}"
            )


def _require_dropout_flags(values: Values, name: str) -> None:
    is_missing = values != values
    if not ((values == 0) | (values == 1) | is_missing).all():
        raise InputError(f"The dropout column {name} must hold only 0 and 1.")
