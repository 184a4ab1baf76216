"""The tables of a VPC's result. `corrected` always holds the corrected observations in bin order."""

import numpy as np
import pandas as pd

from predcheck.arrays import Floats, Values
from predcheck.checks.replicates.pipeline.comparison import Comparison
from predcheck.checks.replicates.pipeline.limits import SIDE_NAMES
from predcheck.checks.replicates.vpc import diagnostics
from predcheck.checks.replicates.vpc.binned_vpc import BinnedVpc
from predcheck.numerics.replicates.bands import Band
from predcheck.numerics.shared.ratios import ratio

_REPLICATES_FOR_TREND = 20
_SDS_IN_RANGE = 4


def _n_quantiles(vpc: BinnedVpc) -> int:
    """The comparison has this many quantiles, and then the censored fractions."""
    return len(vpc.binned.filled) * len(vpc.prepared.options.quantiles)


def quantile_table(vpc: BinnedVpc, comparison: Comparison) -> pd.DataFrame:
    """A row for each quantile of each filled bin."""
    options = vpc.prepared.options
    columns = {
        "quantile": np.tile(options.quantiles, len(vpc.binned.filled)),
        **comparison.columns(slice(_n_quantiles(vpc)), options.as_shown),
    }
    return vpc.binned.summary_table(len(options.quantiles), columns)


def censoring_table(vpc: BinnedVpc, comparison: Comparison) -> pd.DataFrame:
    """A row for the censored fraction on each side of each filled bin."""
    limits = vpc.limits_of_bins
    side_names = np.array([SIDE_NAMES[side] for side in limits], object)
    limit_by_bin_and_side = np.array(list(limits.values())).T
    columns = {
        "side": np.tile(side_names, len(vpc.binned.filled)),
        "limit": vpc.prepared.options.unlogged(limit_by_bin_and_side.ravel()),
        **comparison.columns(slice(_n_quantiles(vpc), None)),
    }
    return vpc.binned.summary_table(len(limits), columns)


def _uncorrected_trend(vpc: BinnedVpc) -> dict[str, Values]:
    """Without pred, the mean of a few replicates stands in for it."""
    binned = vpc.binned
    if vpc.prepared.replicates is None or vpc.simulated is None:
        pred = np.full(len(binned.order), np.nan)
    else:
        values = vpc.simulated.block(slice(_REPLICATES_FOR_TREND)).values
        pred = ratio(np.nansum(values, axis=0), (~np.isnan(values)).sum(axis=0))
    return diagnostics.steepness(binned, pred, scale=binned.runs.median(np.abs(pred)))


def _trend(vpc: BinnedVpc, corrected: Floats) -> dict[str, Values]:
    """How much the prediction changes across each bin, as a share of its reference minus the bound."""
    if vpc.reference is None:
        return _uncorrected_trend(vpc)
    binned = vpc.binned
    bins = binned.runs
    records = vpc.prepared.records
    options = vpc.prepared.options
    if options.back_transform and options.convention == "psn":
        corrected = options.logged(corrected)
    height = vpc.reference - bins.mean(records.lower_bound[binned.order])
    # An additive correction has no bound, so the range of the outcome serves instead.
    deviations = corrected - bins.spread(bins.mean(corrected))
    outcome_range = _SDS_IN_RANGE * np.sqrt(bins.mean(deviations**2))
    scale = np.where(np.isinf(height), outcome_range, height)
    return diagnostics.steepness(binned, records.predictions.for_reference[binned.order], scale)


def bin_table(vpc: BinnedVpc, comparison: Comparison, corrected: Floats) -> pd.DataFrame:
    """A row for every bin, with its reference, its counts and its diagnostics."""
    binned = vpc.binned
    options = vpc.prepared.options
    n_ranked = binned.runs.count(~np.isnan(corrected))
    quantiles = slice(_n_quantiles(vpc))
    quantile_band = Band(*(values[quantiles] for values in comparison.band))
    return binned.bin_table(
        {
            "reference": np.full(len(binned.filled), np.nan) if vpc.reference is None else vpc.reference,
            "n_censored": binned.runs.count(vpc.prepared.limits.censored[binned.order] != 0),
            "n_ranked": n_ranked,
            **diagnostics.sparseness(binned, n_ranked, options.quantiles, options.method),
            **_trend(vpc, corrected),
            **diagnostics.stability(binned, comparison.observed[quantiles], quantile_band, options.quantiles),
        }
    )


def record_table(vpc: BinnedVpc, corrected: Floats) -> pd.DataFrame:
    """A row for each observation. A censored one has its side in place of a value."""
    prepared = vpc.prepared
    options = prepared.options
    side = prepared.limits.censored
    in_record_order = np.empty(len(corrected))
    in_record_order[vpc.binned.order] = corrected
    side_names = np.full(len(side), "", object)
    for code, name in SIDE_NAMES.items():
        side_names[side == code] = name
    table = vpc.binned.record_table(
        {
            "y": np.where(side == 0, options.unlogged(prepared.study.y), np.nan),
            "corrected": np.where(side == 0, options.as_shown(in_record_order), np.nan),
            "censored": side_names,
        }
    )
    return table if prepared.has_observations else table.iloc[:0]
