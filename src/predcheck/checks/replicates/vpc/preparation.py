"""From a study's records to the data sets of a VPC, with all that does not depend on the bins."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from predcheck.arrays import Bools
from predcheck.checks.replicates.pipeline.data_sets import DataSets, TypicalPredictions
from predcheck.checks.replicates.pipeline.limits import Limits
from predcheck.checks.replicates.pipeline.removed import ReachesLimit, with_removal, within_limits
from predcheck.checks.replicates.vpc.notes import notes_on
from predcheck.checks.replicates.vpc.options import VpcOptions
from predcheck.checks.replicates.vpc.other_design import OtherDesign
from predcheck.checks.replicates.vpc.predictions import at_lower_bound
from predcheck.checks.replicates.vpc.records import VpcRecords
from predcheck.data.replicates.draws import Draws
from predcheck.data.replicates.study import Study
from predcheck.errors import InputError


@dataclass(frozen=True)
class PreparedVpc:
    """A VPC up to its bins. It can be analysed under several bin schemes."""

    records: VpcRecords
    options: VpcOptions
    limits: Limits
    observed: DataSets
    model: DataSets | OtherDesign | None
    """Replicates of the observed records, a simulation of other records, or no simulation."""
    truncated: dict[int, Bools]
    """By side, the records of the endpoints that the simulation has only where the data are within limits."""
    notes: tuple[str, ...]

    @property
    def study(self) -> Study:
        return self.records.study

    @property
    def replicates(self) -> DataSets | None:
        return self.model if isinstance(self.model, DataSets) else None

    @property
    def has_observations(self) -> bool:
        """False where a replicate only stands in for the observed records."""
        return not (isinstance(self.model, OtherDesign) and self.model.is_alone)

    @property
    def drops_censored(self) -> bool:
        """A corrected value has no place beyond the limit, and truncated data have no such values at all."""
        return bool(self.options.pred or self.truncated)

    @property
    def can_censor_replicates(self) -> bool:
        """Whether it is known which simulated values are censored."""
        return self.limits.all_known or bool(self.replicates and self.replicates.flags)

    @property
    def can_be_tested(self) -> bool:
        """Censored values must be dropped from all data sets alike, or else be held at a known limit."""
        if self.replicates is None:
            return False
        return self.limits.all_known or (self.can_censor_replicates and self.drops_censored)


def _observed_data(records: VpcRecords) -> DataSets:
    observed = DataSets.observed(records.study, records.limits)
    dropped_out, _ = records.dropout
    if dropped_out is not None:
        observed = replace(observed, absent=Draws.shared(dropped_out))
    if records.options.pred:
        predictions = TypicalPredictions(Draws.shared(records.usable_pred), Draws.shared(records.lower_bound))
        observed = replace(observed, predictions=predictions)
    return observed


def _predictions_of_each_replicate(records: VpcRecords) -> TypicalPredictions:
    """Under adaptive dosing, each replicate has doses and so predictions of its own."""
    study = records.study
    simulated_pred = study.simulated_column(str(records.options.pred))
    assert simulated_pred is not None
    pred = np.where(records.lacks_replicates, np.nan, simulated_pred.copy())
    is_at_bound = at_lower_bound(
        pred, records.lower_bound, records.options, lambda record: f"a replicate of {study.describe(record)}"
    )
    usable = Draws(np.where(is_at_bound, np.nan, pred), np.arange(len(study)))
    return TypicalPredictions(usable, Draws.shared(records.lower_bound))


def _absent_from_replicates(records: VpcRecords) -> Draws | None:
    _, dropped_out = records.dropout
    if not records.lacks_replicates.any():
        return dropped_out
    is_absent = records.lacks_replicates
    if dropped_out:
        is_absent = is_absent | (dropped_out.copy() == 1)
    return Draws(np.atleast_2d(is_absent), np.arange(len(records.study)))


def _simulated_flags(study: Study) -> Draws | None:
    """Flags that are the same in all replicates were only copied from the data, and say nothing."""
    flag_column = study.records.flag_column
    codes = study.simulated_column(flag_column) if flag_column else None
    if codes is None or not codes.varies:
        return None
    return Draws(np.sign(codes.matrix), codes.columns)  # Any positive code is below the limit.


def _replicates(records: VpcRecords, observed: DataSets) -> DataSets:
    predictions = observed.predictions
    if records.options.pred_source == "replicate":
        predictions = _predictions_of_each_replicate(records)
    return DataSets(
        outcome=records.study.simulated,
        absent=_absent_from_replicates(records),
        limits={side: Draws.shared(limit) for side, limit in records.limits.by_side.items()},
        flags=_simulated_flags(records.study),
        predictions=predictions,
    )


def _limits_with_removal(records: VpcRecords, other_design: OtherDesign | None) -> Limits:
    study = records.study
    reaches_limit: ReachesLimit
    if study.aligned:
        reaches_limit = records.reaches_limit
    elif other_design and not other_design.is_alone:
        reaches_limit = partial(other_design.reaches_limit, study, records.options)
    else:
        return records.limits
    return with_removal(study, records.limits, records.options, reaches_limit)


def _truncated_records(records: VpcRecords, limits: Limits) -> dict[int, Bools]:
    """By side, the endpoints whose censored records were removed from the data, or were not simulated."""
    truncated = {side: is_removed.copy() for side, is_removed in limits.removed.items()}
    for members in records.study.endpoint_members():
        unsimulated = members[records.lacks_replicates[members]]
        for side in np.unique(limits.censored[unsimulated]).tolist():
            truncated.setdefault(side, np.zeros(len(records.study), bool))[members] = True
    return truncated


def _usable_records(study: Study, options: VpcOptions, other_design: OtherDesign | None) -> VpcRecords:
    records = VpcRecords.of(study, options).without_common_dropout()
    if study.aligned:
        _, dropped_out = records.dropout
        records.study.require_simulated_values(records.lacks_replicates, dropped_out)
    if options.infers_correction:
        records = records.with_inferred_correction(other_design)
    if options.pred:
        records = records.without_uncorrectable()
    return records


def prepare(study: Study, options: VpcOptions, other_design: OtherDesign | None) -> PreparedVpc:
    """Settle the records, the correction and the treatment of the limits."""
    records = _usable_records(study, options, other_design)
    limits = _limits_with_removal(records, other_design)
    truncated = _truncated_records(records, limits)
    observed = _observed_data(records)

    replicates = _replicates(records, observed) if study.aligned else None
    # Other tools drop the simulated values beyond the limit instead, and so do their conventions.
    confines = bool(truncated) and (bool(limits.removed) or options.infers_removal)
    if confines and replicates is not None and replicates.vary_only_in_outcome:
        confined = within_limits(records.study, limits.restricted_to(truncated))
        replicates = replace(replicates, outcome=confined.simulated)

    prepared = PreparedVpc(
        records=records,
        options=records.options.model_copy(update={"y": study.y_name}),
        limits=limits,
        observed=observed,
        model=other_design or replicates,
        truncated=truncated,
        notes=tuple(notes_on(records, limits)),
    )
    if prepared.model is not None and prepared.drops_censored and not prepared.can_censor_replicates:
        raise InputError(
            "Censored records are left out of these quantiles, so the replicates must be cut at the same "
            "limit, which is not known. State lloq or uloq, as a number or a column."
        )
    return prepared
