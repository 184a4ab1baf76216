"""Whether findings depend on the bins. Every scheme is reported; none is chosen."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

NEUTRAL = {"min_count": None, "reference": "median"}
_MOST_BINS = 60


def other_schemes(bins: pd.DataFrame, strata: Sequence[str]) -> dict[str, object]:
    """Schemes with about as many bins as were used, with fewer, and with more."""
    filled = bins[bins["n"] > 0]
    n_strata = len(filled.drop_duplicates(list(strata))) if strata else 1
    usual = int(np.clip(round(len(filled) / n_strata), 2, _MOST_BINS))
    return {
        f"{usual} of equal count": f"equal_count:{usual}",
        f"{usual} of equal width": f"equal_width:{usual}",
        **{f"{k} by k-means": k for k in (max(1, round(usual * 2 / 3)), round(usual * 3 / 2))},
    }


def _findings(summary: pd.DataFrame, bins: pd.DataFrame, strata: Sequence[str]) -> pd.DataFrame:
    outside = summary.loc[
        summary["position"].isin(("below", "above")), [*strata, "bin", "x", "quantile", "position"]
    ]
    return outside.merge(bins[[*strata, "bin", "x_min", "x_max"]], on=[*strata, "bin"])


def survival(
    summary: pd.DataFrame,
    bins: pd.DataFrame,
    strata: Sequence[str],
    others: Mapping[str, tuple[pd.DataFrame, pd.DataFrame, float]],
) -> pd.DataFrame:
    """One row a finding and scheme. A finding survives on the same side in a bin that overlaps its own."""
    findings = _findings(summary, bins, strata)
    parts = []
    for name, (other_summary, other_bins, p_value) in others.items():
        pairs = findings.reset_index(names="_finding").merge(
            _findings(other_summary, other_bins, strata),
            on=[*strata, "quantile", "position"],
            suffixes=("", "_other"),
        )
        overlapping = (pairs["x_min"] <= pairs["x_max_other"]) & (pairs["x_min_other"] <= pairs["x_max"])
        survives = findings.index.isin(pairs.loc[overlapping, "_finding"])
        parts.append(findings.assign(scheme=name, survives=survives, p_value=p_value))
    return pd.concat(parts).sort_index(kind="stable").drop(columns=["x_min", "x_max"]).reset_index(drop=True)
