"""One bin assignment for the observed records and every replicate."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from pydantic import Field

from predcheck.arrays import Floats, Ints, Values
from predcheck.checks.replicates.pipeline import bin_schemes
from predcheck.checks.replicates.pipeline.bin_schemes import Bins, StratumBins
from predcheck.checks.replicates.pipeline.comparison import BandOptions
from predcheck.data.replicates.long_simulation import LongSimulation
from predcheck.data.replicates.records import RecordOptions
from predcheck.data.replicates.study import Study
from predcheck.data.tables.keys import recode
from predcheck.errors import InputError
from predcheck.numerics.shared import binning
from predcheck.numerics.shared.runs import Runs


class BinnedOptions(BandOptions, RecordOptions):
    bins: Bins = Field(
        "auto",
        description=(
            "Edges, a column, a number of k-means bins, 'auto', 'kmeans', 'equal_width:N', 'equal_count:N' "
            "or 'centres:A,B,C'; or one of these for each stratum."
        ),
    )
    min_count: int | None = Field(None, ge=1, description="Merge bins until each has this many records.")

    @property
    def bin_columns(self) -> list[str]:
        schemes = self.bins.values() if isinstance(self.bins, Mapping) else [self.bins]
        return list(filter(None, map(bin_schemes.column_of, schemes)))

    @property
    def right_closed(self) -> bool:
        return self.convention == "psn"


@dataclass(frozen=True)
class Binned:
    """A cell is a bin that has records. Arrays "by cell" hold the records in cell order."""

    study: Study
    options: BinnedOptions
    schemes: list[object]
    per_stratum: list[StratumBins]
    bin_of_record: Ints
    """Bins are numbered through all strata."""

    @classmethod
    def of(cls, study: Study, options: BinnedOptions) -> "Binned":
        columns = {name: study.labels(name, "bins") for name in options.bin_columns}
        for name, column in columns.items():
            if column.hasnans:
                raise InputError(
                    f"{name} (bins) is empty in {study.describe(column.isna().argmax())}. Fill it in."
                )
        if isinstance(options.bins, Mapping):
            study.require_strata(options.bins, "bins")
        schemes = bin_schemes.for_each_stratum(options.bins, study.strata.names())
        x, shared = study.x, not bin_schemes.is_per_stratum(options.bins)
        per_stratum, bin_of_record, offset = [], np.empty(len(study), np.int64), 0
        for scheme, members in zip(schemes, study.strata.members(), strict=True):
            column = columns[scheme].take(members) if bin_schemes.column_of(scheme) else None
            own_x = x[members]
            bins, assigned = bin_schemes.bin_stratum(
                scheme,
                own_x,
                study.subjects[members],
                x if shared else own_x,
                column,
                options.min_count,
                options.right_closed,
            )
            bin_of_record[members] = offset + assigned
            offset += len(bins.left)
            per_stratum.append(bins)
        return cls(study, options, schemes, per_stratum, bin_of_record)

    @cached_property
    def stratum_of_bin(self) -> Ints:
        return np.repeat(np.arange(len(self.per_stratum)), [len(bins.left) for bins in self.per_stratum])

    @cached_property
    def number_of_bin(self) -> Ints:
        return np.concatenate([np.arange(1, len(bins.left) + 1) for bins in self.per_stratum])

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.bin_of_record, minlength=len(self.stratum_of_bin))

    @cached_property
    def bin_of_cell(self) -> Ints:
        return np.flatnonzero(self.counts)

    @cached_property
    def cells(self) -> Runs:
        return Runs(self.counts[self.bin_of_cell])

    @cached_property
    def stratum_cells(self) -> Runs:
        """The records by cell are also by stratum."""
        return Runs(np.bincount(self.study.strata.codes))

    @cached_property
    def order(self) -> Ints:
        return np.argsort(self.bin_of_record, kind="stable")

    @cached_property
    def x(self) -> Floats:
        return self.cells.median(self.study.x[self.order])

    @cached_property
    def extents(self) -> tuple[Floats, Floats]:
        x, starts = self.study.x[self.order], self.cells.starts
        return np.minimum.reduceat(x, starts), np.maximum.reduceat(x, starts)

    def cell_table(self, per_cell: int, columns: Mapping[str, Values]) -> pd.DataFrame:
        """A table with `per_cell` consecutive rows for each cell."""
        bins = np.repeat(self.bin_of_cell, per_cell)
        keys = {"bin": self.number_of_bin[bins], "x": np.repeat(self.x, per_cell)}
        return self.study.strata.table(self.stratum_of_bin[bins], {**keys, **columns})

    def record_table(self, columns: Mapping[str, object]) -> pd.DataFrame:
        study = self.study
        keys = {"subject": study.ids, "bin": self.number_of_bin[self.bin_of_record], "x": study.x}
        return study.strata.table(study.strata.codes, {**keys, **columns})

    def bin_table(self, extra: Mapping[str, Values] | None = None) -> pd.DataFrame:
        """Every bin, empty ones too. `extra` has a value for each cell."""

        def for_bins(values: Values) -> Values:
            blank = {"f": np.nan, "O": "", "U": ""}.get(values.dtype.kind, 0)
            filled = np.full(len(self.counts), blank, values.dtype)
            filled[self.bin_of_cell] = values
            return filled

        subjects = self.study.subjects
        pairs = pd.unique(self.bin_of_record * (subjects.max() + 1) + subjects)
        x_min, x_max = self.extents
        of_cells = {"x": self.x, "x_min": x_min, "x_max": x_max, "span": x_max - x_min, **(extra or {})}
        columns = {
            "bin": self.number_of_bin,
            "left": np.concatenate([bins.left for bins in self.per_stratum]),
            "right": np.concatenate([bins.right for bins in self.per_stratum]),
            "n": self.counts,
            "n_subjects": np.bincount(pairs // (subjects.max() + 1), minlength=len(self.counts)),
        }
        if not self.study.n_subjects:
            columns["n_subjects"][:] = 0
        return self.study.strata.table(
            self.stratum_of_bin, columns | {k: for_bins(v) for k, v in of_cells.items()}
        )

    def cells_of(self, simulation: LongSimulation) -> Ints:
        """The cell of each row of a simulation on another design, or −1."""
        table = simulation.table
        x = table.numbers(str(simulation.columns.x), "x", simulation.in_use)
        stratum = simulation.stratum(self.study, self.options.pool_endpoints)
        cell_of_bin = np.where(self.counts > 0, np.cumsum(self.counts > 0) - 1, -1)
        cells, offset = np.full(len(x), -1), 0
        for i, bins in enumerate(self.per_stratum):
            rows = np.flatnonzero(stratum == i)
            if bins.edges is None:
                pieces = recode(table.column(str(self.schemes[i]), "bins").take(rows), bins.values)
            else:
                inside = (x[rows] >= bins.edges[0]) & (x[rows] <= bins.edges[-1])
                pieces = np.where(inside, binning.assign(x[rows], bins.edges, self.options.right_closed), -1)
            cells[rows] = np.where(pieces < 0, -1, cell_of_bin[offset + bins.bin_of_piece[pieces]])
            offset += len(bins.left)
        return cells
