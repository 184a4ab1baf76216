"""Whether each bin can carry its quantiles. Nothing here changes a bin."""

from collections.abc import Sequence

import numpy as np

from predcheck.arrays import Bools, Floats, Ints, Values
from predcheck.checks.replicates.pipeline.binned import Binned
from predcheck.numerics.replicates.bands import Band
from predcheck.numerics.shared.binning import merge_partner
from predcheck.numerics.shared.quantiles import Method, enough_records, exact, is_coarse, position
from predcheck.numerics.shared.ratios import ratio
from predcheck.words import ordinal

STEEP_CHANGE = 0.5
UNSTABLE_SHARE = 0.2
JUMP_WIDTHS = 1.5


def _named(flags: Bools, quantiles: Sequence[float]) -> Values:
    names = np.array([ordinal(level) for level in quantiles])
    return np.array([", ".join(names[row]) if row.any() else "" for row in flags], object)


def sparseness(
    binned: Binned, n_ranked: Ints, quantiles: Sequence[float], method: Method
) -> dict[str, Values]:
    levels = [exact(level) for level in quantiles]
    coarse = np.stack([is_coarse(n_ranked, level, method) for level in levels], axis=1)
    sparse = np.asarray(coarse[:, [0 < level < 1 for level in levels]].any(axis=1))
    places = [position(n_ranked, level, method) for level in levels]
    ranks = np.stack([at.low + 1 + at.weight * (at.high - at.low) for at in places], axis=1)
    partner, merged_n, merged_span = (
        np.zeros(len(sparse), int),
        np.zeros(len(sparse), int),
        np.full(len(sparse), np.nan),
    )
    stratum = binned.stratum_of_bin[binned.bin_of_cell]
    x_min, x_max = binned.extents
    for cell in np.flatnonzero(sparse).tolist():
        first, end = np.searchsorted(stratum, [stratum[cell], stratum[cell] + 1])
        if end - first > 1:
            pair = [cell, first + merge_partner(cell - first, x_min[first:end], x_max[first:end])]
            partner[cell] = binned.number_of_bin[binned.bin_of_cell[pair[1]]]
            merged_n[cell] = binned.cells.counts[pair].sum()
            merged_span[cell] = x_max[pair].max() - x_min[pair].min()
    return {
        "coarse": _named(coarse, quantiles),
        "sparse": sparse,
        "ranks": np.array([", ".join(f"{rank:.6g}" for rank in row) for row in ranks.tolist()], object),
        "n_needed": np.full(len(sparse), enough_records(levels, method)),
        "merge_with": partner,
        "merged_n": merged_n,
        "merged_span": merged_span,
    }


def steepness(binned: Binned, pred: Floats, scale: Floats) -> dict[str, Values]:
    """The change of the prediction's straight-line trend across each bin, as a share of `scale`.

    Doses spread predictions without a trend, so a steep bin must also have a slope of 3 standard errors.
    """
    cells = binned.cells
    x = np.where(np.isnan(pred), np.nan, binned.study.x[binned.order])
    x, pred = x - cells.spread(cells.mean(x)), pred - cells.spread(cells.mean(pred))
    xx, xy, yy = cells.mean(x * x), cells.mean(x * pred), cells.mean(pred * pred)
    x_min, x_max = binned.extents
    change = np.where(x_max > x_min, ratio(ratio(xy, xx) * (x_max - x_min), np.abs(scale)), 0)
    is_clear = xy**2 * (cells.counts - 2) >= 9 * (xx * yy - xy**2)
    return {"pred_change": change, "steep": (np.abs(change) > STEEP_CHANGE) & is_clear & (cells.counts > 2)}


def stability(binned: Binned, observed: Floats, band: Band, quantiles: Sequence[float]) -> dict[str, Values]:
    shape = (len(binned.bin_of_cell), len(quantiles))
    width = (band.upper - band.lower).reshape(shape)
    unstable = band.monte_carlo_error.reshape(shape) > UNSTABLE_SHARE * width
    # The model's own change between two bins is taken out, so an absorption peak is no jump.
    step = np.abs(np.diff((observed - band.median).reshape(shape), axis=0))
    jump = np.zeros(shape, bool)
    jump[1:] = step > JUMP_WIDTHS * np.hypot(width[1:], width[:-1]) / 2
    jump[1:] &= (np.diff(binned.stratum_of_bin[binned.bin_of_cell]) == 0)[:, None]
    return {"unstable": _named(unstable, quantiles), "jump": _named(jump, quantiles)}
