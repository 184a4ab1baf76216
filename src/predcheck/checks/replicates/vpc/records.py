"""The records of a VPC, with their limits and predictions, and the rules that leave some of them out."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from predcheck.arrays import Bools, Floats, Ints
from predcheck.checks.replicates.pipeline.binned import Binned
from predcheck.checks.replicates.pipeline.limits import Limits, find_limits, not_simulated
from predcheck.checks.replicates.pipeline.removed import reached_by_replicates
from predcheck.checks.replicates.vpc.options import VpcOptions
from predcheck.checks.replicates.vpc.other_design import OtherDesign
from predcheck.checks.replicates.vpc.predictions import RecordPredictions, at_lower_bound, record_predictions
from predcheck.checks.replicates.vpc.spread import (
    SOME_REPLICATES,
    central_range,
    near_lower_bound,
    spread_is_flat,
)
from predcheck.data.replicates.draws import Draws
from predcheck.data.replicates.study import Study
from predcheck.errors import InputError

_MOST_ROWS_JUDGED = 100_000
"""Of a simulation on another design. More rows would only take longer."""


@dataclass(frozen=True)
class VpcRecords:
    """The records in use. What is derived from them is found anew whenever some are left out."""

    study: Study
    options: VpcOptions
    is_found_additive: Bools
    """The records of the endpoints whose spread does not grow with their predictions."""

    @classmethod
    def of(cls, study: Study, options: VpcOptions) -> "VpcRecords":
        return cls(study, options, np.zeros(len(study), bool))

    @cached_property
    def limits(self) -> Limits:
        return find_limits(self.study, self.options)

    @cached_property
    def lacks_replicates(self) -> Bools:
        """The censored records for which nothing was simulated."""
        return not_simulated(self.study)

    @cached_property
    def dropout(self) -> tuple[Floats | None, Draws | None]:
        """The flags of the data and of the replicates, for those that have the column."""
        return self.study.dropout(self.options.dropout)

    @cached_property
    def lower_bound(self) -> Floats:
        """The bound of a proportional correction; −∞ where the correction is additive."""
        stated = self.study.numbers(self.options.lower_bound, "lower_bound")
        return np.where(self.is_found_additive | self.options.is_additive, -np.inf, stated)

    @cached_property
    def predictions(self) -> RecordPredictions:
        """With NaN for a censored record that has no simulated values to correct."""
        study = self.study
        is_censored = self.limits.censored != 0
        predictions = record_predictions(
            study,
            str(self.options.pred),
            self.options,
            is_censored=is_censored,
            lacks_replicates=self.lacks_replicates,
            present_values=partial(self._present_values, slice(None)),
        )
        is_needed = ~self.lacks_replicates if study.aligned else ~is_censored
        is_known = np.isfinite(predictions.values) & (self.lower_bound < np.inf)
        is_missing = is_needed & ~is_known
        if is_missing.any():
            record = study.describe(int(is_missing.argmax()))
            raise InputError(f"{self.options.pred} or its lower bound is missing in {record}. Fill it in.")
        return predictions._replace(values=np.where(is_needed, predictions.values, np.nan))

    @property
    def usable_pred(self) -> Floats:
        """The predictions, but for a stand-in that has strayed to the bound, as a noisy median may."""
        pred = self.predictions.values
        return np.where(self.predictions.is_stand_in & (pred <= self.lower_bound), np.nan, pred)

    def _present_values(self, rows: slice) -> Draws:
        """At least these replicates, with NaN in place of whatever a simulation holds after a dropout."""
        simulated = self.study.simulated
        _, dropped_out = self.dropout
        if dropped_out is None:
            return simulated
        values = np.where(dropped_out.read(rows) == 1, np.nan, simulated.copy(rows))
        return Draws(values, np.arange(len(self.study)))

    def reaches_limit(self, records: Ints, side: int, limit: Floats) -> bool:
        """Whether nearly every replicate of these records has a value beyond their limit."""
        return reached_by_replicates(self._present_values(slice(None)), records, side, limit)

    @cached_property
    def spread(self) -> Floats | None:
        """The width of each record's central range, if the simulation repeats these records."""
        if self.study.aligned is None:
            return None
        low, high = central_range(self._present_values(SOME_REPLICATES))
        return np.where(self.lacks_replicates, np.nan, high - low)

    def without(self, records: Bools, reason: str) -> "VpcRecords":
        if not records.any():
            return self
        return VpcRecords(self.study.without(records, reason), self.options, self.is_found_additive[~records])

    def without_common_dropout(self) -> "VpcRecords":
        """A record that no data set has would only distort its bin's count and reference."""
        in_data, in_replicates = self.dropout
        if in_data is None or in_replicates is None or not in_data.any():
            return self
        in_every_replicate = (in_replicates.matrix == 1).all(axis=0)[in_replicates.columns]
        return self.without((in_data != 0) & in_every_replicate, "dropout in the data and all replicates")

    def with_inferred_correction(self, other_design: OtherDesign | None) -> "VpcRecords":
        """Each endpoint is judged alone, so that it gets the same correction with and without the others."""
        study = self.study
        is_flat = np.zeros(len(study), bool)
        for members in study.endpoint_members():
            if other_design:
                rows = other_design.rows_like(study, members, self.options)[:_MOST_ROWS_JUDGED]
                pred = other_design.numbers(str(self.options.pred), "pred")[rows]
                # Each row stands alone there, so its distance from its prediction is its spread.
                distance = np.abs(other_design.y[rows] - pred)
                is_flat[members] = spread_is_flat(other_design.x[rows], pred, distance)
            elif self.spread is not None:
                pred = self.predictions.values[members]
                is_flat[members] = spread_is_flat(study.x[members], pred, self.spread[members])
        if not is_flat.any():
            return self
        options = self.options
        if is_flat.all():  # The result's options then say so.
            options = options.model_copy(update={"correction": "additive"})
        return replace(self, options=options, is_found_additive=is_flat)

    def without_uncorrectable(self) -> "VpcRecords":
        """Leave out the records whose prediction is at or near the lower bound."""
        options = self.options
        is_at_bound = at_lower_bound(self.usable_pred, self.lower_bound, options, self.study.describe)
        records = self.without(
            is_at_bound, f"{options.pred} equals the lower bound, so it cannot be corrected"
        )
        if not options.omits_near_bound:
            return records
        height = records.usable_pred - records.lower_bound
        is_near = near_lower_bound(height, records.spread, partial(Binned.of, records.study, options))
        return records.without(is_near, f"{options.pred} is too near the lower bound to be corrected")
