"""From a prepared VPC to its result: bin, correct, summarise and compare."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from predcheck.arrays import Floats
from predcheck.checks.replicates.pipeline.comparison import (
    Comparison,
    Summaries,
    check_summary_limits,
    compare,
)
from predcheck.checks.replicates.pipeline.result import study_fields
from predcheck.checks.replicates.vpc import tables
from predcheck.checks.replicates.vpc.binned_vpc import BinnedVpc, bin_and_correct
from predcheck.checks.replicates.vpc.other_design import OtherDesign
from predcheck.checks.replicates.vpc.overall import overall_statistics, parts_table
from predcheck.checks.replicates.vpc.preparation import PreparedVpc
from predcheck.checks.replicates.vpc.quantiles import BinStatistics, VpcSummary
from predcheck.checks.replicates.vpc.result import VpcResult
from predcheck.data.replicates.study import Study
from predcheck.data.tables.table import Table


def _simulated_statistics(vpc: BinnedVpc, summary: VpcSummary) -> BinStatistics:
    """With NaN for the censored fractions that cannot be set against the data's."""
    prepared = vpc.prepared
    statistics = summary.statistics()
    if not prepared.can_censor_replicates:
        statistics.fractions[:] = np.nan
    for i, side in enumerate(prepared.limits.by_side):
        if side in prepared.truncated:
            is_truncated = vpc.binned.runs.count(prepared.truncated[side][vpc.binned.order]) > 0
            statistics.fractions[:, is_truncated, i] = np.nan
    return statistics


def _row_for_each_data_set(parts: list[Floats]) -> Floats:
    """From arrays of data sets × bins × numbers, one of data sets × (bins · numbers)."""
    by_bin = np.concatenate(parts)
    return by_bin.reshape(len(by_bin), -1)


def _summaries(vpc: BinnedVpc) -> Summaries:
    """The quantiles of all bins and then their censored fractions, which are tested together."""
    of_data = VpcSummary(vpc, vpc.observed).statistics()
    if not vpc.prepared.has_observations:  # The replicate that stands in for the data is not shown as them.
        for values in of_data:
            values[:] = np.nan
    statistics = [of_data]
    if vpc.simulated is not None:
        statistics.append(_simulated_statistics(vpc, VpcSummary(vpc, vpc.simulated)))

    quantiles = _row_for_each_data_set([part.quantiles for part in statistics])
    held_at_limit = _row_for_each_data_set([part.held_at_limit for part in statistics])
    fractions = _row_for_each_data_set([part.fractions for part in statistics])
    shown = np.hstack([quantiles, fractions])
    tested = np.hstack([held_at_limit, fractions])
    # Holding values at the limit moves just those quantiles that fall on a censored value.
    return Summaries(shown, tested, is_reportable=shown == tested)


def _compared(vpc: BinnedVpc) -> tuple[Comparison, Floats | None]:
    """The comparison, and the overall statistics that its global test took in."""
    prepared = vpc.prepared
    options = prepared.options
    summaries_per_bin = len(options.quantiles) + len(prepared.limits.by_side)
    n_replicates = 0 if vpc.simulated is None else len(vpc.simulated)
    check_summary_limits(summaries_per_bin * len(vpc.binned.filled), n_replicates)

    overall = None
    if prepared.replicates is not None and prepared.can_be_tested and options.test == "combined":
        overall = overall_statistics(prepared.observed, prepared.replicates, prepared.limits)
    comparison = compare(_summaries(vpc), options, overall=overall, is_exchangeable=prepared.can_be_tested)

    if vpc.simulated is not None and options.convention == "psn":
        quantile_line = VpcSummary(vpc, vpc.simulated).pooled_quantiles()
        fraction_line = comparison.band.median[len(quantile_line) :]
        comparison = comparison.with_simulated_line(np.concatenate([quantile_line, fraction_line]))
    return comparison, overall


def _described_study(vpc: BinnedVpc) -> Study:
    """The study with all of the VPC's notes and exclusions."""
    prepared = vpc.prepared
    study = prepared.study.noting(*prepared.notes)
    if prepared.replicates is not None and not prepared.can_be_tested:
        study = study.noting(
            "Without the limit of quantification there is no global envelope. State lloq or uloq."
        )
    return replace(study, exclusions=(*study.exclusions, *vpc.exclusions))


def _input_tables(prepared: PreparedVpc) -> tuple[Table, ...]:
    if not isinstance(prepared.model, OtherDesign):
        return prepared.study.tables
    simulated = prepared.model.simulation.table
    if prepared.model.is_alone:
        return (simulated,)
    return (*prepared.study.tables, simulated)


def _analyse_with(prepared: PreparedVpc, changed_options: Mapping[str, object]) -> VpcResult:
    return analyse(replace(prepared, options=prepared.options.model_copy(update=changed_options)))


def analyse(prepared: PreparedVpc) -> VpcResult:
    """The VPC under the bins of the prepared options."""
    vpc = bin_and_correct(prepared)
    comparison, overall = _compared(vpc)
    corrected = VpcSummary(vpc, vpc.observed).ranked_values(vpc.observed.block(slice(1)))[0]
    fields = study_fields(_described_study(vpc))
    fields["inputs"] = _input_tables(prepared)
    return VpcResult(
        **fields,
        **comparison.result_fields(),
        options=prepared.options,
        summary=tables.quantile_table(vpc, comparison),
        censoring=tables.censoring_table(vpc, comparison),
        bins=tables.bin_table(vpc, comparison, corrected),
        records=tables.record_table(vpc, corrected),
        record_rows=prepared.study.rows if prepared.has_observations else np.empty(0, np.int64),
        parts=parts_table(comparison, overall),
        correction_is_inferred=bool(prepared.records.is_found_additive.any()),
        records_were_removed=bool(prepared.limits.removed),
        drops_censored=prepared.drops_censored,
        rebinned=partial(_analyse_with, prepared),
    )
