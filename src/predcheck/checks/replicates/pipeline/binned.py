"""One bin assignment for the observed records and every replicate."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from predcheck.arrays import Floats, Ints, Values
from predcheck.checks.replicates.pipeline import bin_option
from predcheck.checks.replicates.pipeline.bin_option import Scheme
from predcheck.checks.replicates.pipeline.bin_schemes import StratumBins, StratumRecords, bin_stratum
from predcheck.checks.replicates.pipeline.options import BinnedOptions
from predcheck.data.replicates.study import Study
from predcheck.errors import InputError
from predcheck.numerics.shared.runs import Runs

_VALUE_OF_AN_EMPTY_BIN = {"f": np.nan, "O": "", "U": ""}
"""By the kind of a column's values. Counts and flags are 0."""


def _complete_bin_column(study: Study, name: str) -> pd.Series:
    column = study.labels(name, "bins")
    if column.hasnans:
        record = int(column.isna().argmax())
        raise InputError(f"{name} (bins) is empty in {study.describe(record)}. Fill it in.")
    return column


@dataclass(frozen=True)
class Binned:
    """The bins of all strata, numbered one stratum after another.

    Only the filled bins, which have records, are summarised. An array "in bin order" holds the records of
    each filled bin side by side, as `order` arranges them.
    """

    study: Study
    options: BinnedOptions
    schemes: list[Scheme]
    per_stratum: list[StratumBins]
    bin_of_record: Ints

    @classmethod
    def of(cls, study: Study, options: BinnedOptions) -> "Binned":
        """Bin each stratum by its scheme."""
        columns = {name: _complete_bin_column(study, name) for name in options.bin_columns}
        if isinstance(options.bins, Mapping):
            study.require_strata(options.bins, "bins")
        schemes = bin_option.for_each_stratum(options.bins, study.strata.names())
        shares_edges = not bin_option.is_per_stratum(options.bins)

        x = study.x
        per_stratum = []
        bin_of_record = np.empty(len(study), np.int64)
        n_earlier_bins = 0
        for scheme, members in zip(schemes, study.strata.members(), strict=True):
            column_name = bin_option.column_named(scheme)
            records = StratumRecords(
                x=x[members],
                subjects=study.subjects[members],
                x_to_cover=x if shares_edges else x[members],
                column=columns[column_name].take(members) if column_name else None,
            )
            bins, bin_in_stratum = bin_stratum(scheme, records, options)
            bin_of_record[members] = n_earlier_bins + bin_in_stratum
            n_earlier_bins += len(bins)
            per_stratum.append(bins)
        return cls(study, options, schemes, per_stratum, bin_of_record)

    @cached_property
    def stratum_of_bin(self) -> Ints:
        """The stratum of every bin, empty ones too."""
        return np.repeat(np.arange(len(self.per_stratum)), [len(bins) for bins in self.per_stratum])

    @cached_property
    def number_of_bin(self) -> Ints:
        """Every bin's number as the tables show it, counting from 1 in each stratum."""
        return np.concatenate([np.arange(1, len(bins) + 1) for bins in self.per_stratum])

    @cached_property
    def counts(self) -> Ints:
        """The number of records in every bin."""
        return np.bincount(self.bin_of_record, minlength=len(self.stratum_of_bin))

    @cached_property
    def filled(self) -> Ints:
        """The bins that have records."""
        return np.flatnonzero(self.counts)

    @cached_property
    def order(self) -> Ints:
        """The records in bin order."""
        return np.argsort(self.bin_of_record, kind="stable")

    @cached_property
    def runs(self) -> Runs:
        """Where each filled bin lies in an array in bin order."""
        return Runs(self.counts[self.filled])

    @cached_property
    def stratum_runs(self) -> Runs:
        """Where each stratum lies in an array in bin order."""
        return Runs(np.bincount(self.study.strata.codes))

    @cached_property
    def x(self) -> Floats:
        """The median x of each filled bin, at which it is drawn."""
        return self.runs.median(self.study.x[self.order])

    @cached_property
    def extents(self) -> tuple[Floats, Floats]:
        """The least and the greatest x of each filled bin."""
        return self.least(self.study.x), self.greatest(self.study.x)

    def least(self, of_records: Floats) -> Floats:
        """The least value that is present in each filled bin."""
        return np.fmin.reduceat(of_records[self.order], self.runs.starts)

    def greatest(self, of_records: Floats) -> Floats:
        """The greatest value that is present in each filled bin."""
        return np.fmax.reduceat(of_records[self.order], self.runs.starts)

    def summary_table(self, rows_per_bin: int, columns: Mapping[str, Values | pd.Index]) -> pd.DataFrame:
        """A table with consecutive rows for each filled bin, led by its stratum, number and x."""
        bins = np.repeat(self.filled, rows_per_bin)
        keys = {"bin": self.number_of_bin[bins], "x": np.repeat(self.x, rows_per_bin)}
        return self.study.strata.table(self.stratum_of_bin[bins], {**keys, **columns})

    def record_table(self, columns: Mapping[str, Values]) -> pd.DataFrame:
        """A table with a row for each record, led by its stratum, subject, bin and x."""
        study = self.study
        keys = {"subject": study.ids, "bin": self.number_of_bin[self.bin_of_record], "x": study.x}
        return study.strata.table(study.strata.codes, {**keys, **columns})

    def bin_table(self, of_filled_bins: Mapping[str, Values] | None = None) -> pd.DataFrame:
        """A table with a row for every bin, empty ones too. The argument gives further columns."""
        columns: dict[str, Values] = {
            "bin": self.number_of_bin,
            "left": np.concatenate([bins.left for bins in self.per_stratum]),
            "right": np.concatenate([bins.right for bins in self.per_stratum]),
            "n": self.counts,
            "n_subjects": self._subject_counts(),
        }
        x_min, x_max = self.extents
        times = {"x": self.x, "x_min": x_min, "x_max": x_max, "span": x_max - x_min}
        for name, values in {**times, **(of_filled_bins or {})}.items():
            blank = _VALUE_OF_AN_EMPTY_BIN.get(values.dtype.kind, 0)
            columns[name] = np.full(len(self.counts), blank, values.dtype)
            columns[name][self.filled] = values
        bin_names = [name for bins in self.per_stratum for name in bins.names]
        if any(bin_names):
            columns["bin_name"] = np.array(bin_names, object)
        return self.study.strata.table(self.stratum_of_bin, columns)

    def _subject_counts(self) -> Ints:
        """The number of subjects in every bin, or 0 where the table has no ids."""
        n_subjects = self.study.n_subjects
        if not n_subjects:
            return np.zeros_like(self.counts)
        bin_and_subject = pd.unique(self.bin_of_record * n_subjects + self.study.subjects)
        return np.bincount(bin_and_subject // n_subjects, minlength=len(self.counts))
