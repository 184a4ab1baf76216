"""The result of a VPC."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import pandas as pd

from predcheck.arrays import Ints
from predcheck.checks.replicates.pipeline.result import SimulationResult
from predcheck.checks.replicates.vpc import sensitivity
from predcheck.checks.replicates.vpc.options import VpcOptions
from predcheck.checks.shared import privacy
from predcheck.checks.shared.keys import BIN, QUANTILE, SIDE, SUBJECT
from predcheck.words import ordinal

_MAY_BE_AN_OBSERVATION = ("observed", "excess", "global_lower", "global_upper")
"""Either end of the envelope may be the data's value."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class VpcResult(SimulationResult):
    """The result of `vpc`.

    Attributes
    ----------
    summary : DataFrame
        One row for each `quantile` of each `bin`, which is drawn at its median `x`, with the columns of a
        comparison.
    censoring : DataFrame
        The same for the censored fraction of each `bin` at `x`, on each `side` that has a `limit`.
    bins : DataFrame
        Each `bin` with its edges `left` and `right`, its counts `n`, `n_subjects`, `n_censored` and
        `n_ranked`, its median `x`, its `span` from `x_min` to `x_max`, and its `reference` prediction. The
        page on methods defines the diagnostics `coarse`, `sparse`, `ranks`, `n_needed`, `merge_with`,
        `merged_n`, `merged_span`, `pred_change`, `steep`, `unstable` and `jump`. In every check, bins that
        come from a text column also have their text as `bin_name`.
    records : DataFrame
        Each observation's `subject`, `bin`, `x`, raw `y` and `corrected` value, and the side on which it is
        `censored`.
    parts : DataFrame
        Each `part` of the global test (local, level and spread), with its own `p_value` and its `position`
        in the whole test. Level and spread have an `observed` value and its range from `lower` to `upper`.
    likely_cause : str
        A cause in the data that would explain a rejection, if one was found.
    correction_is_inferred, records_were_removed, drops_censored : bool
        Whether the data made the correction additive, whether records beyond a limit count as removed, and
        whether censored values were left out of the quantiles.
    """

    check: ClassVar[str] = "vpc"
    own_keys = (BIN, QUANTILE, SIDE, SUBJECT)
    main_columns = ("x", "observed", "lower", "median", "upper", "position")
    aggregates = ("summary", "exclusions", "bins", "censoring", "parts", "sensitivity")

    options: VpcOptions
    bins: pd.DataFrame
    censoring: pd.DataFrame
    records: pd.DataFrame
    record_rows: Ints
    """The row of the observed table that each of `records` came from."""
    parts: pd.DataFrame
    likely_cause: str = ""
    correction_is_inferred: bool
    records_were_removed: bool
    drops_censored: bool
    rebinned: Callable[[Mapping[str, object]], "VpcResult"]
    """The same check of the same records, with other values for the options of its bins."""

    @property
    def fractions(self) -> pd.DataFrame:
        """The rows of `censoring`, but for those of limits beyond which the records were removed."""
        table = self.censoring
        if not self.records_were_removed:
            return table
        is_removed = (table["observed"] == 0) & table["median"].isna()
        return table[~is_removed]

    def sensitivity(self) -> pd.DataFrame:
        """Whether each quantile outside its band is also outside under other bin schemes."""
        findings = sensitivity.findings(self.summary, self.bins, self.strata)
        by_scheme = []
        for name, scheme in sensitivity.other_schemes(self.bins, self.strata).items():
            # A least count or given references belong to the user's own bins.
            other = self.rebinned({"bins": scheme, "min_count": None, "reference": "median"})
            other_findings = sensitivity.findings(other.summary, other.bins, self.strata)
            survives = sensitivity.is_found_again(findings, other_findings, self.strata)
            by_scheme.append(findings.assign(scheme=name, survives=survives, p_value=other.p_value))
        by_finding = pd.concat(by_scheme).sort_index(kind="stable")
        return by_finding.drop(columns=["x_min", "x_max"]).reset_index(drop=True)

    def without_individuals(self) -> Self:
        """A coarse percentile is one record's value, and the reference of a tiny bin one's prediction."""
        bins, summary, censoring = privacy.bins_without_extremes(
            self.bins, [self.summary, self.censoring], self.strata
        )
        coarse_in_bin = summary.merge(bins[[*self.strata, "bin", "coarse"]])["coarse"].str.split(", ")
        is_coarse = [
            ordinal(level) in names for level, names in zip(summary["quantile"], coarse_in_bin, strict=True)
        ]
        for name in _MAY_BE_AN_OBSERVATION:
            summary.loc[is_coarse, name] = privacy.significant(summary.loc[is_coarse, name])
        is_tiny = bins["n"] < privacy.SEVERAL
        bins.loc[is_tiny, "reference"] = privacy.significant(bins.loc[is_tiny, "reference"])
        bins["merged_span"] = privacy.significant(bins["merged_span"])
        return replace(super().without_individuals(), bins=bins, summary=summary, censoring=censoring)
