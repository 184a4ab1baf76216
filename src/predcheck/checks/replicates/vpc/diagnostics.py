"""Whether each bin can carry its quantiles. Each function gives columns with a value for each filled bin."""

from collections.abc import Sequence

import numpy as np

from predcheck.arrays import Bools, Floats, Ints, Values
from predcheck.checks.replicates.pipeline.binned import Binned
from predcheck.numerics.replicates.bands import Band
from predcheck.numerics.shared.merging import merge_partner
from predcheck.numerics.shared.quantiles import Method, enough_records, exact, is_coarse, position
from predcheck.numerics.shared.ratios import ratio
from predcheck.words import ordinal

STEEP_CHANGE = 0.5
"""As a share of the bin's scale, which is usually its reference prediction."""
UNSTABLE_SHARE = 0.2
"""The Monte Carlo error of a band's edge, as a share of its width."""
JUMP_WIDTHS = 1.5
"""In half-widths of the two bands, added in quadrature."""
_CLEAR_SLOPE = 3
"""In standard errors."""


def _named(flags: Bools, quantiles: Sequence[float]) -> Values:
    """For flags of bins × quantiles, each bin's flagged quantiles as a text such as "5th, 95th"."""
    names = np.array([ordinal(level) for level in quantiles])
    return np.array([", ".join(names[of_bin]) for of_bin in flags], object)


def _ranks_as_text(n_ranked: Ints, quantiles: Sequence[float], method: Method) -> Values:
    """The rank of each quantile, counting from 1. An interpolated one is not whole."""
    places = [position(n_ranked, exact(level), method) for level in quantiles]
    ranks = np.stack([1 + place.low + place.weight * (place.high - place.low) for place in places], axis=1)
    return np.array([", ".join(f"{rank:.6g}" for rank in of_bin) for of_bin in ranks.tolist()], object)


def _merges(binned: Binned, is_sparse: Bools) -> dict[str, Values]:
    """The merge that `min_count` would make of each sparse bin that has a neighbour."""
    partner_number = np.zeros(len(is_sparse), int)
    merged_n = np.zeros(len(is_sparse), int)
    merged_span = np.full(len(is_sparse), np.nan)
    stratum = binned.stratum_of_bin[binned.filled]
    x_min, x_max = binned.extents
    for sparse in np.flatnonzero(is_sparse).tolist():
        first, end = np.searchsorted(stratum, [stratum[sparse], stratum[sparse] + 1])
        if end - first == 1:
            continue
        partner = first + merge_partner(sparse - first, x_min[first:end], x_max[first:end])
        pair = [sparse, partner]
        partner_number[sparse] = binned.number_of_bin[binned.filled[partner]]
        merged_n[sparse] = binned.runs.counts[pair].sum()
        merged_span[sparse] = x_max[pair].max() - x_min[pair].min()
    return {"merge_with": partner_number, "merged_n": merged_n, "merged_span": merged_span}


def sparseness(
    binned: Binned, n_ranked: Ints, quantiles: Sequence[float], method: Method
) -> dict[str, Values]:
    """A quantile is coarse if it uses its bin's smallest or largest value."""
    levels = [exact(level) for level in quantiles]
    coarse = np.stack([is_coarse(n_ranked, level, method) for level in levels], axis=1)
    # The 0th and 100th percentiles are meant to be the extremes.
    is_inner = [0 < level < 1 for level in levels]
    is_sparse = np.asarray(coarse[:, is_inner].any(axis=1))
    return {
        "coarse": _named(coarse, quantiles),
        "sparse": is_sparse,
        "ranks": _ranks_as_text(n_ranked, quantiles, method),
        "n_needed": np.full(len(is_sparse), enough_records(levels, method)),
        **_merges(binned, is_sparse),
    }


def steepness(binned: Binned, pred: Floats, scale: Floats) -> dict[str, Values]:
    """The change b·(x_max − x_min)/|scale| across each bin, with b the least-squares slope of pred on x.

    `pred` is in bin order, with NaN for the records that stay out of the line. Doses spread predictions
    without a trend, so a steep bin must also have a slope of 3 standard errors:
    t² = (n − 2)·cov²/(var_x·var_pred − cov²) ≥ 9.
    """
    bins = binned.runs
    x = np.where(np.isnan(pred), np.nan, binned.study.x[binned.order])
    x = x - bins.spread(bins.mean(x))
    pred = pred - bins.spread(bins.mean(pred))
    x_variance = bins.mean(x * x)
    pred_variance = bins.mean(pred * pred)
    covariance = bins.mean(x * pred)

    x_min, x_max = binned.extents
    slope = ratio(covariance, x_variance)
    change = np.where(x_max > x_min, ratio(slope * (x_max - x_min), np.abs(scale)), 0)
    degrees_of_freedom = bins.count(~np.isnan(pred)) - 2
    unexplained = x_variance * pred_variance - covariance**2
    is_clear = (degrees_of_freedom > 0) & (
        degrees_of_freedom * covariance**2 >= _CLEAR_SLOPE**2 * unexplained
    )
    return {"pred_change": change, "steep": is_clear & (np.abs(change) > STEEP_CHANGE)}


def stability(binned: Binned, observed: Floats, band: Band, quantiles: Sequence[float]) -> dict[str, Values]:
    """Which bands have noisy edges, and which observed quantiles jump from the bin before."""
    shape = (len(binned.filled), len(quantiles))
    width = (band.upper - band.lower).reshape(shape)
    is_unstable = band.monte_carlo_error.reshape(shape) > UNSTABLE_SHARE * width

    # The model's own change between two bins is taken out, so an absorption peak is no jump.
    misfit = (observed - band.median).reshape(shape)
    step = np.abs(np.diff(misfit, axis=0))
    half_widths_in_quadrature = np.hypot(width[1:], width[:-1]) / 2
    in_same_stratum = np.diff(binned.stratum_of_bin[binned.filled]) == 0
    jumps = np.zeros(shape, bool)
    jumps[1:] = (step > JUMP_WIDTHS * half_widths_in_quadrature) & in_same_stratum[:, None]
    return {"unstable": _named(is_unstable, quantiles), "jump": _named(jumps, quantiles)}
