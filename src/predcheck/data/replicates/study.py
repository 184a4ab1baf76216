"""The records in use, with their replicates and an account of everything left out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Floats, Ints, Values
from predcheck.data.replicates.alignment import Aligned, align
from predcheck.data.replicates.records import RecordOptions, Records, read_records
from predcheck.data.replicates.row_rules import (
    ENDPOINT_COLUMNS,
    MISSING_DV,
    USED,
    endpoint_codes,
    endpoint_note,
    nothing_left,
)
from predcheck.data.replicates.simulation import as_replicates
from predcheck.data.tables.columns import as_numbers
from predcheck.data.tables.filters import Filter
from predcheck.data.tables.keys import Strata, tidy_labels
from predcheck.data.tables.reading import TableLike, as_table
from predcheck.data.tables.spelling import Notation
from predcheck.data.tables.subjects import long_id_notes, subject_numbers
from predcheck.data.tables.table import Table
from predcheck.errors import InputError
from predcheck.words import label, nearest


@dataclass(frozen=True)
class Draws:
    """A quantity for each record: one row if all replicates share it, else one row for each."""

    matrix: Values
    columns: Ints

    @classmethod
    def shared(cls, values: Values) -> "Draws":
        return cls(values[None], np.arange(len(values)))

    @property
    def varies(self) -> bool:
        return len(self.matrix) > 1

    def select(self, records: Ints | Bools) -> "Draws":
        return Draws(self.matrix, self.columns[records])

    def copy(self, rows: slice = slice(None)) -> Floats:
        return self.matrix[rows].take(self.columns, axis=1, mode="clip").astype(float, copy=False)

    def write(self, out: Floats) -> None:
        """A run of neighbouring columns is copied whole, which is several times quicker than picking."""
        first = int(self.columns[0])
        is_run = first >= 0 and (np.diff(self.columns) == 1).all()
        out[:] = self.matrix[:, first : first + len(self.columns)] if is_run else self.copy()

    @cached_property
    def first(self) -> Floats:
        return self.copy(slice(1))

    def read(self, rows: slice) -> Floats:
        """Something that broadcasts over these replicates; not to be written to."""
        return self.copy(rows) if self.varies else self.first

    def differing(self) -> Bools:
        """The records whose value is not the same in all replicates."""
        highest, lowest = np.fmax.reduce(self.matrix), np.fmin.reduce(self.matrix)
        return np.asarray((highest > lowest)[self.columns])


@dataclass(frozen=True)
class Study:
    records: Records
    y_name: str
    rows: Ints
    aligned: Aligned | None
    by: tuple[str, ...]
    exclusions: tuple[tuple[str, int], ...]
    notes: tuple[str, ...]
    endpoints: tuple[str, ...] = ()
    """Those of `by` that were added because they mark several endpoints."""
    conditioned: Floats | None = None
    """The simulated outcomes, where they have been drawn anew within a limit."""

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def x(self) -> Floats:
        return self.records.x[self.rows]

    @property
    def y(self) -> Floats:
        return self.records.y[self.rows]

    @property
    def flagged(self) -> Ints:
        return self.records.censored[self.rows]

    @property
    def tables(self) -> tuple[Table, ...]:
        return (
            self.records.table,
            *([self.aligned.table] if self.aligned and self.aligned.table is not None else []),
        )

    @cached_property
    def ids(self) -> pd.Series:
        ids = self.records.ids
        return pd.Series(self.rows + 1) if ids is None else ids.take(self.rows).reset_index(drop=True)

    @cached_property
    def subjects(self) -> Ints:
        """Codes of the subjects. Without ids, each record has its own."""
        ids = self.records.ids
        if ids is None:
            return np.arange(len(self))
        return np.asarray(pd.factorize(subject_numbers(self.records.table, ids)[self.rows])[0])

    @property
    def subject_names(self) -> pd.Series:
        """Each record's id, and where subjects share one, also their turn: 7, then 7 (2)."""
        if self.n_subjects <= self.ids.nunique():
            return self.ids
        turn = pd.Series(self.subjects).groupby(self.ids).rank(method="dense").astype(int)
        names = self.ids.map(label) + turn.map(" ({})".format).where(turn > 1, "")
        return names.astype(pd.CategoricalDtype(names.unique()))

    @property
    def n_subjects(self) -> int:
        """0 where there are no ids to count them by."""
        return 0 if self.records.ids is None else int(self.subjects.max()) + 1

    def require_subjects(self, purpose: str) -> None:
        if self.records.ids is None:
            self.records.table.require("ID", "id", f"{purpose} Name the subject column with id.")

    @cached_property
    def strata(self) -> Strata:
        return Strata.of({name: self.labels(name, "by") for name in self.by}, len(self))

    def endpoint_members(self) -> list[Ints]:
        """The records of each endpoint that is checked apart."""
        names = [name for name in self.by if name.upper() in ENDPOINT_COLUMNS]
        return list(Strata.of({name: self.labels(name, "by") for name in names}, len(self)).members())

    def labels(self, name: str, role: str) -> pd.Series:
        column = self.column(name, role)
        return endpoint_codes(column, name) if name in self.endpoints else tidy_labels(column)

    def require_strata(self, names: Iterable[str], option: str) -> None:
        """Each name must be that of a stratum, or of one that only the filter has removed."""
        for name in set(names) - set(self.strata.names()):
            parts = name.split(", ")
            known = [set(map(label, self.every_value(column, "by").dropna().unique())) for column in self.by]
            if len(parts) != len(known) or any(
                part not in values for part, values in zip(parts, known, strict=True)
            ):
                hint = nearest(name, self.strata.names()) if self.by else "There are no strata; state by."
                raise InputError(f"{option} has an entry for {name!r}, which is not a stratum. {hint}")

    def every_value(self, name: str, role: str) -> pd.Series:
        """A column before any row was left out, to tell a slip from a value that is filtered."""
        if self.records.table.find(name):
            return self.records.table.column(name)
        self.column(name, role)
        assert self.aligned is not None
        assert self.aligned.table is not None
        found = self.aligned.table.require(name, role)
        return self.aligned.stack.decode(found, self.aligned.stack.columns[found][0])

    @property
    def simulated(self) -> Draws:
        assert self.aligned is not None
        matrix = self.aligned.stack.columns[self.aligned.y] if self.conditioned is None else self.conditioned
        return Draws(matrix, self.aligned.partners[self.rows])

    def simulated_column(self, name: str) -> Draws | None:
        values = self.aligned.values(name) if self.aligned else None
        if values is None or self.aligned is None:
            return None
        draws = Draws(values, self.aligned.partners[self.rows])
        return draws if draws.varies and draws.differing().any() else Draws(values[:1], draws.columns)

    def has(self, name: str) -> bool:
        return bool(self.records.table.find(name)) or self.simulated_column(name) is not None

    def column(self, name: str, role: str) -> pd.Series:
        """From the observed table, or else from the simulated one."""
        table = self.records.table
        if table.find(name):
            return table.column(name).take(self.rows).reset_index(drop=True)
        draws = self.simulated_column(name)
        if draws is None or self.aligned is None or self.aligned.table is None:
            known = [column for table in self.tables for column in table.names]
            where = " or ".join(table.name for table in self.tables).replace(" The ", " the ")
            raise InputError(f"{where} has no column {name!r} ({role}). {nearest(name, known)}")
        if draws.varies:
            raise InputError(
                f"{self.aligned.name}: {name} ({role}) differs between replicates. Put it in the observed"
                " table."
            )
        values = self.aligned.stack.decode(
            self.aligned.table.require(name, role), draws.matrix[0, draws.columns]
        )
        return values if (draws.columns >= 0).all() else values.where(draws.columns >= 0)

    def numbers(self, name: str | float, role: str) -> Floats:
        if not isinstance(name, str):
            return np.full(len(self), float(name))
        table = self.records.table
        if table.find(name):
            needed = np.zeros(len(table), bool)
            needed[self.rows] = True
            return table.numbers(name, role, needed)[self.rows]
        return as_numbers(self.column(name, role), f"Column {name}")

    def dropout(self, name: str | None) -> tuple[Floats | None, Draws | None]:
        """The dropout flags of the data and of the replicates, for the sides that have the column."""
        if name is None:
            return None, None
        observed, simulated = None, self.simulated_column(name)
        if self.records.table.find(name) or simulated is None:
            observed = np.nan_to_num(self.numbers(name, "dropout"))
        for values in (observed, simulated.matrix if simulated else None):
            if values is not None and not ((values == 0) | (values == 1) | (values != values)).all():
                raise InputError(f"The dropout column {name} must hold only 0 and 1.")
        return observed, simulated

    def describe(self, record: int) -> str:
        table, row = self.records.table, int(self.rows[record])
        subject = "" if self.records.ids is None else f" (subject {label(self.ids[record])})"
        return f"{table.name.replace('The ', 'the ')}, row {row + 1}{subject}"

    def without(self, records: Bools, reason: str) -> "Study":
        if not records.any():
            return self
        exclusions = (*self.exclusions, (reason, int(records.sum())))
        if records.all():
            raise nothing_left(self.records.table, list(exclusions))
        return replace(self, rows=self.rows[~records], exclusions=exclusions)

    def noting(self, *notes: str) -> "Study":
        return replace(self, notes=(*self.notes, *notes))

    def require_simulated_values(self, excused: Bools | None = None, dropped: Draws | None = None) -> None:
        assert self.aligned is not None
        draws, name = self.simulated, self.aligned.name
        if self.aligned.y in self.aligned.stack.levels:
            bad = np.asarray((draws.matrix < 0).any(axis=0))[draws.columns]
        else:
            with np.errstate(invalid="ignore", over="ignore"):
                bad = ~np.isfinite(draws.matrix.sum(axis=0))[draws.columns]
        suspects = np.flatnonzero(bad if excused is None else bad & ~excused)
        values = draws.select(suspects).copy()
        faults = ~np.isfinite(values) | (values < 0) & (self.aligned.y in self.aligned.stack.levels)
        if dropped is not None:
            faults &= np.nan_to_num(dropped.select(suspects).copy()) == 0
        if faults.any():
            replicate, record = np.argwhere(faults)[0]
            remedy = self.aligned.stack.outcome_fault or "Mend the simulation, or mark dropout in a column."
            raise InputError(
                f"{name}: replicate {replicate + 1} has a missing or infinite value for "
                f"{self.describe(suspects[record])}. {remedy}"
            )
        ends = draws.copy(slice(None, None, max(len(draws.matrix) - 1, 1)))
        if draws.varies and np.array_equal(ends[0], ends[-1]) and not draws.differing().any():
            raise InputError(
                f"{name}: {self.aligned.y} is the same in all replicates, so it was not simulated. "
                "Name the simulated column with Replicates(y=...) or --simulated-y."
            )


def _with_strata(study: Study, options: RecordOptions) -> Study:
    by = list(dict.fromkeys(options.by))
    for name in by:
        missing = study.labels(name, "by").isna().to_numpy()
        if not study.records.table.find(name) and (missing & (study.flagged != 0)).any():
            raise InputError(
                f"The simulation lacks some censored records, and so their {name}. Put it in the observed"
                " table."
            )
        study = study.without(missing, f"no {name}")
    study = replace(study, by=tuple(by))
    for usual in () if options.pool_endpoints else filter(study.has, ENDPOINT_COLUMNS):
        name = next(filter(None, (table.find(usual) for table in study.tables)))
        values = endpoint_codes(study.column(name, "endpoint"), name)
        if values.groupby(study.strata.codes).nunique().max() > 1:
            study = study.without(values.isna().to_numpy(), f"no {name}")
            study = replace(study, by=(name, *study.by), endpoints=(name, *study.endpoints))
            study = study.noting(endpoint_note(name, values))
    return study


def _filtered(study: Study, row_filter: Filter) -> Study:
    row_filter.require_values(lambda name: study.every_value(name, "filter"))
    filtered = row_filter.apply(
        lambda name: study.column(name, "filter"), np.ones(len(study), bool), Notation()
    )
    ((reason, removed),) = filtered.removals
    return study.without(removed, reason)


def load_study(
    observed: TableLike,
    simulated: Any,
    options: RecordOptions,
    *,
    numbers: Sequence[object] = (),
    labels: Sequence[object] = (),
    flag_column: str | None = None,
    y_is_label: bool = False,
    dropout: str | None = None,
) -> Study:
    """`numbers` and `labels` are options that may name further columns to take from the simulation."""
    table = as_table(observed, "observed table")
    replicates = None if simulated is None else as_replicates(simulated)
    y = replicates.observed_y(table, options.y) if replicates else options.y
    records = read_records(table, options, y, flag_column, y_is_label, dropout)
    table, rows = records.table, np.flatnonzero(records.kinds == USED)
    study = Study(records, y, rows, None, (), records.exclusions, tuple(long_id_notes(table, records.ids)))
    row_filter = Filter.parse(options.filter).outside(table)
    if replicates:
        wanted = [*labels, *options.by, *ENDPOINT_COLUMNS, *row_filter.columns]
        aligned = align(
            records,
            replicates,
            options,
            y,
            [name for name in (*numbers, dropout, records.flag_column) if isinstance(name, str)],
            [name for name in wanted if isinstance(name, str)],
            y_is_label,
            dropout,
        )
        partners = aligned.partners[rows]
        flagged_there = (partners >= 0) & (aligned.kinds[partners] >= MISSING_DV + (study.flagged != 0))
        study = replace(study, aligned=aligned).noting(*aligned.notes)
        study = study.without(flagged_there, "MDV or EVID is not 0 in the simulation")
        unpaired = aligned.kinds == USED
        unpaired[aligned.partners[aligned.partners >= 0]] = False
        if len(aligned.kinds) > len(table):
            extra = ("simulated rows with no observed record (each replicate)", int(unpaired.sum()))
            study = replace(study, exclusions=(*study.exclusions, extra))
    for condition in row_filter:
        study = _filtered(study, Filter((condition,)))
    return _with_strata(study, options)
