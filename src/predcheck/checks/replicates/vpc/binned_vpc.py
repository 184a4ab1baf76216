"""The data sets of a VPC in bin order, each with its correction."""

from dataclasses import dataclass, field, replace

import numpy as np

from predcheck.arrays import Floats
from predcheck.checks.replicates.pipeline.binned import Binned
from predcheck.checks.replicates.pipeline.correction import PredictionCorrection, stretch_to_common_spread
from predcheck.checks.replicates.pipeline.data_sets import DataSets
from predcheck.checks.replicates.pipeline.summarising import BinnedDataSets
from predcheck.checks.replicates.vpc.other_design import OtherDesign
from predcheck.checks.replicates.vpc.other_design_layout import lay_out
from predcheck.checks.replicates.vpc.preparation import PreparedVpc
from predcheck.data.replicates.records import BELOW
from predcheck.errors import InputError
from predcheck.numerics.shared.runs import Runs


@dataclass(frozen=True)
class BinnedVpc:
    """A VPC under one bin scheme, ready to be summarised."""

    prepared: PreparedVpc
    binned: Binned
    reference: Floats | None
    """The prediction to which each filled bin is corrected."""
    observed: BinnedDataSets
    simulated: BinnedDataSets | None = None
    exclusions: list[tuple[str, int]] = field(default_factory=list)
    """The rows of a simulation on another design that are left out."""

    @property
    def limits_of_bins(self) -> dict[int, Floats]:
        """By side, each filled bin's outermost limit, which no measured value of the bin lies beyond."""
        return {
            side: self.binned.least(limit) if side == BELOW else self.binned.greatest(limit)
            for side, limit in self.prepared.limits.by_side.items()
        }


def _given_reference(given: Floats, binned: Binned) -> Floats:
    """The values may be for the bins of all strata in turn, or for the bins that the strata share."""
    if len(given) == len(binned.counts):
        return given[binned.filled]
    n_bins = binned.number_of_bin.max()
    if len(given) != n_bins:
        raise InputError(f"reference has {len(given)} values for {n_bins} bins; give one for each.")
    return given[binned.number_of_bin[binned.filled] - 1]


def _reference(prepared: PreparedVpc, binned: Binned) -> Floats | None:
    """Each filled bin's reference prediction, or None without a correction."""
    options = prepared.options
    if not options.pred:
        return None
    if not isinstance(options.reference, str):
        return _given_reference(np.array(options.reference), binned)
    typical = binned.runs.median if options.reference == "median" else binned.runs.mean
    reference = typical(prepared.records.predictions.for_reference[binned.order])
    is_wholly_censored = np.isnan(reference)
    if is_wholly_censored.any():  # Its replicates still need a reference.
        of_all_records = typical(prepared.records.usable_pred[binned.order])
        reference = np.where(is_wholly_censored, of_all_records, reference)
    return reference


def _corrected(
    data_sets: DataSets, bins: Runs, reference: Floats | None, stretch: Floats | None = None
) -> BinnedDataSets:
    if data_sets.predictions is None or reference is None:
        return BinnedDataSets(data_sets, bins)
    return BinnedDataSets(
        data_sets, bins, PredictionCorrection(data_sets.predictions, bins.spread(reference), stretch)
    )


def _stretch(prepared: PreparedVpc, binned: Binned, replicates: DataSets, reference: Floats) -> Floats:
    """The factor of the variability correction for each record, in bin order."""
    assert replicates.predictions is not None
    correction = PredictionCorrection(replicates.predictions, binned.runs.spread(reference))
    stretch = stretch_to_common_spread(replicates.outcome, correction, binned.runs)
    is_constant = np.isnan(stretch) & (prepared.limits.censored[binned.order] == 0)
    if is_constant.any():
        record = prepared.study.describe(binned.order[is_constant.argmax()])
        raise InputError(
            f"All replicates of {record} are equal, so its variability cannot be corrected. Filter it out, "
            "or use the proportional correction."
        )
    return stretch


def bin_and_correct(prepared: PreparedVpc) -> BinnedVpc:
    """One bin assignment and one reference serve the data and every replicate."""
    binned = Binned.of(prepared.study, prepared.options)
    reference = _reference(prepared, binned)
    observed = prepared.observed.select(binned.order)
    vpc = BinnedVpc(prepared, binned, reference, _corrected(observed, binned.runs, reference))
    if prepared.model is None:
        return vpc
    if isinstance(prepared.model, OtherDesign):
        simulated, bins, exclusions = lay_out(prepared.model, prepared, binned)
        return replace(vpc, simulated=_corrected(simulated, bins, reference), exclusions=exclusions)

    replicates = prepared.model.select(binned.order)
    stretch = None
    if prepared.options.corrects_variability and reference is not None:
        stretch = _stretch(prepared, binned, replicates, reference)
    return replace(
        vpc,
        observed=_corrected(observed, binned.runs, reference, stretch),
        simulated=_corrected(replicates, binned.runs, reference, stretch),
    )
