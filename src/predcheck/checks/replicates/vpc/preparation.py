"""From the records of a study to the two sides of a VPC, with all that does not depend on the bins."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from predcheck.arrays import Bools, Floats, Ints
from predcheck.checks.replicates.pipeline.binned import Binned
from predcheck.checks.replicates.pipeline.limits import Limits, find_limits, not_simulated, with_removal
from predcheck.checks.replicates.pipeline.removed import NEARLY_ALL, reached_by_replicates, within_limits
from predcheck.checks.replicates.vpc import correction
from predcheck.checks.replicates.vpc.notes import limit_scale_notes, repeated_replicates
from predcheck.checks.replicates.vpc.options import VpcOptions
from predcheck.checks.replicates.vpc.samples import Sample, Sides
from predcheck.data.replicates.long_simulation import LongSimulation
from predcheck.data.replicates.study import Draws, Study
from predcheck.errors import InputError
from predcheck.words import count, listing

_SOME_ROWS = 100_000


@dataclass(frozen=True)
class _Records:
    """The records in use, with their limits and predictions."""

    study: Study
    options: VpcOptions
    found_additive: Bools | None = None
    """The records of the endpoints whose spread does not grow with their predictions."""

    @cached_property
    def limits(self) -> Limits:
        return find_limits(self.study, self.options)

    @cached_property
    def lacking(self) -> Bools:
        return not_simulated(self.study)

    @cached_property
    def bound(self) -> Floats:
        """−∞ where the correction is additive."""
        stated = self.study.numbers(self.options.lower_bound, "lower_bound")
        return np.where(self.is_inferred | self.options.is_additive, -np.inf, stated)

    @property
    def is_inferred(self) -> Bools:
        return np.zeros(len(self.study), bool) if self.found_additive is None else self.found_additive

    @cached_property
    def dropout(self) -> tuple[Floats | None, Draws | None]:
        return self.study.dropout(self.options.dropout)

    @cached_property
    def predictions(self) -> correction.Predictions:
        """NaN for a censored record with no simulated values to correct."""
        study = self.study
        censored = self.limits.censored != 0
        found = correction.predictions(study, self.options, censored, self.lacking)
        needed = ~self.lacking if study.aligned else ~censored
        unknown = needed & ~(np.isfinite(found.values) & (self.bound < np.inf))
        if unknown.any():
            raise InputError(
                f"{self.options.pred} or its lower bound is missing in "
                f"{study.describe(int(unknown.argmax()))}. Fill it in."
            )
        return found._replace(values=np.where(needed, found.values, np.nan))

    @cached_property
    def spread(self) -> Floats | None:
        if self.study.aligned is None:
            return None
        low, high = correction.central_range(self.study.simulated)
        return np.where(self.lacking, np.nan, high - low)

    @property
    def scalable(self) -> Floats:
        """The predictions, but for a stand-in that has strayed to the bound, as a noisy median may."""
        pred = self.predictions.values
        return np.where(self.predictions.stand_ins & (pred <= self.bound), np.nan, pred)

    def without(self, records: Bools, reason: str) -> "_Records":
        if not records.any():
            return self
        return _Records(self.study.without(records, reason), self.options, self.is_inferred[~records])


def _without_common_dropout(records: _Records) -> _Records:
    in_data, in_replicates = records.dropout
    if in_data is None or in_replicates is None or not in_data.any():
        return records
    always = (in_data != 0) & (in_replicates.matrix == 1).all(axis=0)[in_replicates.columns]
    return records.without(always, "dropout in the data and all replicates")


def _with_inferred_correction(records: _Records, other: LongSimulation | None) -> _Records:
    """Each endpoint is judged alone, so that it gets the same correction with and without the others."""
    study, options = records.study, records.options
    if other:  # On another design each row stands alone, and its distance from its prediction is its spread.
        names = {"x": other.columns.x, "y": other.columns.y, "pred": options.pred}
        x, y, pred = (other.table.numbers(str(name), role, other.in_use) for role, name in names.items())
        spread = np.abs(y - pred)
    elif records.spread is not None:
        x, pred, spread = study.x, records.predictions.values, records.spread
    else:
        return records
    is_flat = np.zeros(len(study), bool)
    for members in study.endpoint_members():
        rows = _rows_of(other, study, options, members)[:_SOME_ROWS] if other else members
        is_flat[members] = correction.spread_is_flat(x[rows], pred[rows], spread[rows])
    return replace(records, found_additive=is_flat) if is_flat.any() else records


def _rows_of(other: LongSimulation, study: Study, options: VpcOptions, members: Ints) -> Ints:
    """The rows of another design in the strata, and over the times, of these records."""
    x = other.table.numbers(str(other.columns.x), "x", other.in_use)
    in_strata = np.isin(other.stratum(study, options.pool_endpoints), np.unique(study.strata.codes[members]))
    return np.flatnonzero(in_strata & (x >= study.x[members].min()) & (x <= study.x[members].max()))


def _reached_on_other_design(
    other: LongSimulation, study: Study, options: VpcOptions, members: Ints, side: int, limit: Floats
) -> bool:
    rows = _rows_of(other, study, options, members)
    y = other.table.numbers(other.columns.y, "y", other.in_use)[rows]
    reaching = np.unique(other.replicate[rows[side * y < np.nanmin(side * limit)]])
    return bool(len(reaching) >= NEARLY_ALL * (other.replicate.max() + 1))


def _without_unscalable(records: _Records, options: VpcOptions) -> _Records:
    """Leave out the records whose prediction is at or near the lower bound of a proportional correction."""
    at_bound = correction.at_lower_bound(records.scalable, records.bound, options, records.study.describe)
    records = records.without(at_bound, f"{options.pred} equals the lower bound, so it cannot be corrected")
    if not options.omits_near_bound:
        return records
    height = records.scalable - records.bound
    near = correction.near_lower_bound(partial(Binned.of, records.study, options), height, records.spread)
    return records.without(near, f"{options.pred} is too near the lower bound to be corrected")


def _observed_sample(records: _Records, options: VpcOptions) -> Sample:
    study, limits = records.study, records.limits
    dropped_out = records.dropout[0]
    return Sample(
        Draws.shared(np.where(limits.censored != 0, 0, study.y)),
        Draws.shared(records.scalable) if options.pred else None,
        Draws.shared(records.bound),
        {side: Draws.shared(np.full(len(study), np.nan)) for side in limits.by_side},
        Draws.shared(limits.censored) if limits.by_side else None,
        None if dropped_out is None else Draws.shared(dropped_out),
    )


def _own_predictions(records: _Records, options: VpcOptions) -> Draws:
    """Each replicate's, for adaptive dosing."""
    study = records.study
    own = study.simulated_column(str(options.pred))
    assert own is not None
    values = np.where(records.lacking, np.nan, own.copy())
    at_bound = correction.at_lower_bound(
        values, records.bound, options, lambda record: f"a replicate of {study.describe(record)}"
    )
    return Draws(np.where(at_bound, np.nan, values), np.arange(len(study)))


def _simulated_sample(records: _Records, options: VpcOptions, observed: Sample) -> Sample:
    study = records.study
    pred = _own_predictions(records, options) if options.pred_source == "replicate" else observed.pred
    absent = records.dropout[1]
    if records.lacking.any():
        flags = records.lacking if absent is None else records.lacking | (absent.copy() == 1)
        absent = Draws(np.atleast_2d(flags), np.arange(len(study)))
    codes = study.simulated_column(study.records.flag_column) if study.records.flag_column else None
    # Any positive code is below the limit.
    sides = Draws(np.sign(codes.matrix), codes.columns) if codes and codes.varies else None
    limits = {side: Draws.shared(limit) for side, limit in records.limits.by_side.items()}
    return Sample(study.simulated, pred, observed.bound, limits, sides, absent)


def _truncated(records: _Records, limits: Limits) -> dict[int, Bools]:
    """By side, the records of the endpoints that the simulation has only where the data are within limits."""
    truncated = dict(limits.removed)
    for members in records.study.endpoint_members():
        for side in np.unique(limits.censored[members[records.lacking[members]]]).tolist():
            truncated[side] = truncated.get(side, False) | np.isin(np.arange(len(records.study)), members)
    return truncated


def _notes(records: _Records, options: VpcOptions, limits: Limits) -> list[str]:
    study = records.study
    notes = [*limits.notes, *limit_scale_notes(study, limits, options), *repeated_replicates(study)]
    if records.is_inferred.any():
        where = ""
        if not records.is_inferred.all():
            names = study.strata.names()
            where = (
                f" for {listing(names[code] for code in np.unique(study.strata.codes[records.is_inferred]))}"
            )
        notes.append(
            f"The replicates’ spread does not grow with {options.pred}{where}, as on a log scale, so that "
            "correction is additive. correction='proportional' overrides this."
        )
    if options.pred and records.predictions.stand_ins.any():
        notes.append(
            f"{options.pred} may be a likelihood on censored records and is not in the simulation, so their "
            "simulated values are corrected with the median of their replicates."
        )
    if records.lacking.any():
        notes.append(
            f"The simulation has no values for {count(int(records.lacking.sum()), 'censored record')}, so "
            "only values within the limit enter the quantiles on both sides. Simulate those records for an "
            "exact comparison."
        )
    return notes


def prepare(
    study: Study, options: VpcOptions, other: LongSimulation | None, stand_in: bool
) -> tuple[Sides, VpcOptions]:
    """Also gives the options with the correction that is in force."""
    records = _without_common_dropout(_Records(study, options))
    if study.aligned:
        records.study.require_simulated_values(records.lacking, records.dropout[1])
    if options.infers_correction:
        records = _with_inferred_correction(records, other)
    if records.is_inferred.all():
        options = options.model_copy(update={"correction": "additive"})
    if options.pred:
        records = _without_unscalable(records, options)

    study, limits = records.study, records.limits
    if study.aligned:
        limits = with_removal(study, limits, options, partial(reached_by_replicates, study.simulated))
    elif other and not stand_in:
        limits = with_removal(
            study, limits, options, partial(_reached_on_other_design, other, study, options)
        )
    truncated = _truncated(records, limits)
    observed = _observed_sample(records, options)
    simulated = _simulated_sample(records, options, observed) if study.aligned else None
    conditions = bool(limits.removed) or options.infers_removal
    if truncated and simulated and simulated.varies_only_in_y and conditions:
        by_side = {side: np.where(rows, limits.by_side[side], np.nan) for side, rows in truncated.items()}
        simulated = replace(simulated, y=within_limits(study, by_side).simulated)

    sides = Sides(
        study.noting(*_notes(records, options, limits)),
        limits,
        observed,
        simulated,
        other,
        records.predictions.for_reference if options.pred else None,
        bool(options.pred or truncated),
        stand_in,
        bool(records.is_inferred.any()),
        truncated,
    )
    if sides.drops_censored and (study.aligned or other) and not sides.can_cut:
        raise InputError(
            "Censored records are left out of these quantiles, so the replicates must be cut at the same "
            "limit, which is not known. State lloq or uloq, as a number or a column."
        )
    return sides, options
