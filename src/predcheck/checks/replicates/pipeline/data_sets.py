"""The observed data and the replicates in one form, so that the same code treats them alike.

A data set is the observed data or one replicate. Arrays have a row for each data set and a column for
each record.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from predcheck.arrays import Floats, Ints
from predcheck.checks.replicates.pipeline.limits import Limits
from predcheck.data.replicates.draws import Draws
from predcheck.data.replicates.records import BELOW
from predcheck.data.replicates.study import Study

_EVERY_ROW = slice(None)


class TypicalPredictions(NamedTuple):
    """What a prediction correction needs to know of each value."""

    pred: Draws
    lower_bound: Draws
    """The least possible outcome; −∞ where the correction is additive."""

    def select(self, records: Ints) -> "TypicalPredictions":
        return TypicalPredictions(self.pred.select(records), self.lower_bound.select(records))


@dataclass(frozen=True)
class DataSets:
    """The observed data alone, or all of the replicates."""

    outcome: Draws
    absent: Draws | None = None
    """1 where a data set lacks the record, as after dropout."""
    limits: Mapping[int, Draws] = field(default_factory=dict)
    """By side, the limit beyond which a value is censored; NaN where only `flags` decides."""
    flags: Draws | None = None
    """The side on which a value is marked as censored, or 0."""
    predictions: TypicalPredictions | None = None

    @classmethod
    def observed(cls, study: Study, limits: Limits | None = None) -> "DataSets":
        """The observed outcomes. A censored one has no value, so a 0 holds its place and its flag decides."""
        if limits is None or not limits.by_side:
            return cls(Draws.shared(study.y))
        no_limit = Draws.shared(np.full(len(study), np.nan))
        return cls(
            outcome=Draws.shared(np.where(limits.censored != 0, 0, study.y)),
            limits=dict.fromkeys(limits.by_side, no_limit),
            flags=Draws.shared(limits.censored),
        )

    def __len__(self) -> int:
        return len(self.outcome.matrix)

    @property
    def vary_only_in_outcome(self) -> bool:
        """Whether a record's values can be exchanged between the data sets."""
        pred = self.predictions.pred if self.predictions else None
        return not any(draws and draws.varies for draws in (pred, self.flags, self.absent))

    def select(self, records: Ints) -> "DataSets":
        """The same data sets with only these records, in this order."""
        return DataSets(
            outcome=self.outcome.select(records),
            absent=self.absent.select(records) if self.absent else None,
            limits={side: limit.select(records) for side, limit in self.limits.items()},
            flags=self.flags.select(records) if self.flags else None,
            predictions=self.predictions.select(records) if self.predictions else None,
        )


def held_at_limits(observed: DataSets, replicates: DataSets, limits: Limits, records: Ints) -> Floats:
    """The uncorrected values of some records: data sets × records, with the data first.

    A censored value is put at its limit, which is all that is known of it in the data. An absent one is NaN.
    """
    values = np.empty((1 + len(replicates), len(records)))
    for data_sets, rows in ((observed, values[:1]), (replicates, values[1:])):
        data_sets.outcome.select(records).write(rows)  # `rows` is a view, so this fills `values`.
        for side, limit_of_record in limits.by_side.items():
            limit = limit_of_record[records]
            if side == BELOW:
                np.maximum(rows, np.nan_to_num(limit, nan=-np.inf), out=rows)
            else:
                np.minimum(rows, np.nan_to_num(limit, nan=np.inf), out=rows)
            if data_sets.flags:
                np.copyto(rows, limit, where=data_sets.flags.select(records).read(_EVERY_ROW) == side)
        if data_sets.absent:
            np.copyto(rows, np.nan, where=data_sets.absent.select(records).read(_EVERY_ROW) == 1)
    return values
