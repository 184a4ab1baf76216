"""Whether findings depend on the bins. Every scheme is reported; none is chosen."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from predcheck.arrays import Bools
from predcheck.checks.replicates.pipeline.bin_option import Scheme
from predcheck.checks.replicates.pipeline.comparison import OUTSIDE

_FEWEST_BINS = 2
_MOST_BINS = 60


def other_schemes(bins: pd.DataFrame, strata: Sequence[str]) -> dict[str, Scheme]:
    """By name, schemes with about as many bins as were used, with two thirds as many, and with half again."""
    filled = bins[bins["n"] > 0]
    n_strata = len(filled.drop_duplicates(list(strata))) if strata else 1
    usual = int(np.clip(round(len(filled) / n_strata), _FEWEST_BINS, _MOST_BINS))
    fewer = round(usual * 2 / 3)
    more = round(usual * 3 / 2)
    return {
        f"{usual} of equal count": f"equal_count:{usual}",
        f"{usual} of equal width": f"equal_width:{usual}",
        f"{fewer} by k-means": fewer,
        f"{more} by k-means": more,
    }


def findings(summary: pd.DataFrame, bins: pd.DataFrame, strata: Sequence[str]) -> pd.DataFrame:
    """The quantiles that lie outside their bands, with the extent of their bins."""
    bin_keys = [*strata, "bin"]
    outside = summary.loc[summary["position"].isin(OUTSIDE), [*bin_keys, "x", "quantile", "position"]]
    return outside.merge(bins[[*bin_keys, "x_min", "x_max"]], on=bin_keys)


def is_found_again(findings: pd.DataFrame, others: pd.DataFrame, strata: Sequence[str]) -> Bools:
    """Whether the others have each finding's quantile on the same side, in a bin that overlaps its own."""
    pairs = findings.reset_index(names="_finding").merge(
        others, on=[*strata, "quantile", "position"], suffixes=("", "_other")
    )
    overlaps = (pairs["x_min"] <= pairs["x_max_other"]) & (pairs["x_min_other"] <= pairs["x_max"])
    return findings.index.isin(pairs.loc[overlaps, "_finding"])
