"""What censoring may depend on: the stated columns, or by default the predicted risk."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import pandas as pd

from predcheck.arrays import Floats, Ints
from predcheck.checks.cohort.cells.risk_strata import RankedScore, merged_strata
from predcheck.data.tables.columns import is_numeric
from predcheck.data.tables.labels import levels_of
from predcheck.data.tables.strata import Strata
from predcheck.errors import InputError, check_limit
from predcheck.numerics.cohort.aalen_johansen import StrataRun
from predcheck.numerics.cohort.censoring import CoxModel, RiskSets, trend_p_value
from predcheck.numerics.cohort.paths import Paths

# The adjustments, as a result's `censoring` table names them.
PLAIN = "none"
BY_RISK = "predicted risk"
BY_STRATA = "strata"
BY_COX = "Cox model"
BY_WEIGHTS = "weights"

TREND_LEVEL = 0.01
"""Below this p-value, censoring is taken to depend on predicted risk."""
_MOST_CODES = 8
"""A numeric column with no more values than this is always taken for codes."""
_FEWEST_SUBJECTS_A_CODE = 10
_FACTOR = re.compile(r"factor\((.+)\)")


def column_name(term: str) -> str:
    """Give the column of a term of `censoring_by`, which is a name, or factor(name) for numeric codes."""
    match = _FACTOR.fullmatch(term)
    return match[1] if match else term


@dataclass(frozen=True)
class Censoring:
    """The adjustment for censoring in one group of subjects."""

    method: str
    strata: Ints
    """The code of each subject, before any merging."""
    covariates: Floats
    """Those of the Cox model, standardised: covariates × subjects. The other methods have none."""
    continuous: tuple[str, ...] = ()
    """The columns that the Cox model takes as numbers."""
    by_state: bool = False
    """Whether censoring weights are estimated within the current state."""
    p_value: float = np.nan
    """That of the test for a trend in predicted risk, where it was made."""

    @classmethod
    def without_strata(cls, n_subjects: int, method: str = PLAIN) -> "Censoring":
        """Give one censoring hazard for all the subjects."""
        return cls(method, np.zeros(n_subjects, np.int64), np.empty((0, n_subjects)))

    @classmethod
    def stated(cls, terms: Mapping[str, pd.Series], paths: Paths, last_horizon: int) -> "Censoring":
        """Give the strata of the columns of `censoring_by`, or a Cox model of all if one is continuous."""
        continuous = tuple(term for term in terms if _is_continuous(term, terms[term], paths, last_horizon))
        if not continuous:
            strata = Strata.of(terms, len(paths)).codes
            return replace(cls.without_strata(len(paths), BY_STRATA), strata=strata)
        design = np.vstack(
            [
                _finite_numbers(term, column) if term in continuous else _indicators(term, column)
                for term, column in terms.items()
            ]
        )
        standardised = (design - design.mean(axis=1, keepdims=True)) / design.std(axis=1, keepdims=True)
        return replace(cls.without_strata(len(paths), BY_COX), covariates=standardised, continuous=continuous)

    @property
    def n_strata(self) -> int:
        """The number of strata that have subjects, before any merging."""
        return int(np.count_nonzero(np.bincount(self.strata)))

    def of_subjects(self, subjects: Ints) -> "Censoring":
        """Give the same adjustment for some of the subjects."""
        return replace(self, strata=self.strata[subjects], covariates=self.covariates[:, subjects])

    def with_cox_strata(self, paths: Paths) -> "Censoring":
        """Fit the Cox model. Aalen-Johansen estimates are made within strata of its linear predictor."""
        model = CoxModel.fitted(RiskSets(paths), self.covariates[:, paths.subject])
        return replace(self, strata=RankedScore(model.coefficients @ self.covariates).strata())

    def after_testing(self, risk: Floats, paths: Paths, last_horizon: int) -> "Censoring":
        """Test the censoring hazard for a trend in the ranks of predicted risk. If it has one, stratify."""
        ranked = RankedScore(risk)
        p_value = trend_p_value(paths, ranked.centred_ranks(), last_horizon)
        if p_value < TREND_LEVEL:
            return replace(self, method=BY_RISK, strata=ranked.strata(), p_value=p_value)
        return replace(self, p_value=p_value)

    def strata_runs(self, paths: Paths, horizons: Ints) -> list[StrataRun]:
        """Give the strata of each run of horizons. Only the strata of a score are merged as they thin out."""
        if self.method not in (BY_RISK, BY_COX):
            return [StrataRun(range(len(horizons)), self.strata)]
        runs = []
        first = 0
        for lowest_codes, at_horizons in groupby(merged_strata(self.strata, paths, horizons)):
            end = first + len(list(at_horizons))
            merged_code = np.searchsorted(lowest_codes, np.arange(self.strata.max() + 1), side="right") - 1
            runs.append(StrataRun(range(first, end), merged_code[self.strata]))
            first = end
        return runs


def _is_continuous(term: str, column: pd.Series, paths: Paths, last_horizon: int) -> bool:
    """Tell whether a column has many numbers, some of them too rare or too briefly followed to be strata."""
    is_factor = term != column_name(term)
    if is_factor or not is_numeric(column) or column.nunique() <= _MOST_CODES:
        return False
    ends_by_value = pd.Series(paths.end).groupby(column.to_numpy())
    if ends_by_value.size().min() < _FEWEST_SUBJECTS_A_CODE:
        return True
    is_last_of_value = paths.end == ends_by_value.transform("max").to_numpy()
    is_censored_early = ~paths.is_absorbed & (paths.end < min(last_horizon, paths.end.max()))
    return bool((is_last_of_value & is_censored_early).any())


def _finite_numbers(term: str, column: pd.Series) -> Floats:
    values = column.to_numpy(float)
    if np.isinf(values).any():
        raise InputError(f"{term} (censoring_by) has an infinite value. Correct it or filter the subject.")
    return values


def _indicators(term: str, column: pd.Series) -> Floats:
    """Give an indicator of each level but the first: levels × subjects."""
    codes, levels = levels_of(column, term)
    check_limit("categories", len(levels), f"Column {column_name(term)}")
    return np.asarray(codes == np.unique(codes)[1:, None], float)
