"""What censoring may depend on: the stated columns, or by default the predicted risk."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import pandas as pd

from predcheck.arrays import Floats, Ints
from predcheck.data.tables.columns import is_numeric
from predcheck.data.tables.keys import Strata, levels_of
from predcheck.errors import InputError, check_limit
from predcheck.numerics.cohort.censoring import CoxModel, RiskSets, followed_size, trend_p_value
from predcheck.numerics.cohort.paths import Paths
from predcheck.numerics.shared import binning

TREND_LEVEL = 0.01
PLAIN, BY_RISK, BY_STRATA, BY_COX, BY_WEIGHTS = "none", "predicted risk", "strata", "Cox model", "weights"
_MOST_CODES = 8
_RARE = 10
_LEAST_SIZE = 5
_FACTOR = re.compile(r"factor\((.+)\)")


def column_name(term: str) -> str:
    """A term of `censoring_by` is a column, or factor(column) if its numbers are codes."""
    found = _FACTOR.fullmatch(term)
    return found[1] if found else term


def members_of(codes: Ints) -> list[Ints]:
    order = np.argsort(codes.astype(np.int16), kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


@dataclass(frozen=True)
class Censoring:
    """The adjustment for censoring in one group of subjects."""

    method: str
    strata: Ints
    covariates: Floats
    """Of the Cox model, covariates × subjects; none for the other methods."""
    continuous: tuple[str, ...] = ()
    """The columns that the Cox model takes as numbers."""
    p_value: float = np.nan
    """Of the test for a trend in predicted risk, where it was made."""

    @classmethod
    def none(cls, n: int, method: str = PLAIN) -> "Censoring":
        return cls(method, np.zeros(n, np.int64), np.empty((0, n)))

    @classmethod
    def stated(cls, terms: Mapping[str, pd.Series], paths: Paths, last_horizon: int) -> "Censoring":
        """Strata of the columns, or a Cox model of them all if one is continuous."""
        n = len(paths)
        continuous = tuple(
            term
            for term, column in terms.items()
            if term == column_name(term) and _is_continuous(column, paths, last_horizon)
        )
        if not continuous:
            return cls(BY_STRATA, Strata.of(terms, n).codes, np.empty((0, n)))
        rows = np.vstack([_design_rows(term, column, term in continuous) for term, column in terms.items()])
        standardised = (rows - rows.mean(axis=1, keepdims=True)) / rows.std(axis=1, keepdims=True)
        return cls(BY_COX, np.zeros(n, np.int64), standardised, continuous)

    def of_subjects(self, subjects: Ints) -> "Censoring":
        return replace(self, strata=self.strata[subjects], covariates=self.covariates[:, subjects])

    def with_cox_strata(self, paths: Paths) -> "Censoring":
        """Aalen-Johansen estimates are made within strata of the fitted censoring hazard."""
        model = CoxModel.fitted(RiskSets(paths), self.covariates[:, paths.subject])
        return replace(self, strata=_strata_of_score(model.coefficients @ self.covariates))

    def after_testing(self, risk: Floats, paths: Paths, last_horizon: int) -> "Censoring":
        """Strata of predicted risk if the censoring hazard has a trend in it, and else no adjustment."""
        p_value = trend_p_value(paths, _centred_ranks(risk), last_horizon)
        if p_value < TREND_LEVEL:
            return replace(self, method=BY_RISK, strata=_strata_of_score(risk), p_value=p_value)
        return replace(self, p_value=p_value)

    def strata_by_horizon(self, paths: Paths, horizons: Ints) -> Iterator[tuple[Ints, slice]]:
        """The subjects' strata for each run of horizons. Those of a score are merged as they thin out."""
        if self.method not in (BY_RISK, BY_COX):
            yield self.strata, slice(0, len(horizons))
            return
        first = 0
        for lowest, run in groupby(_merged_strata(self.strata, paths, horizons)):
            end = first + len(list(run))
            yield np.searchsorted(lowest, self.strata, side="right") - 1, slice(first, end)
            first = end


def _is_continuous(column: pd.Series, paths: Paths, last_horizon: int) -> bool:
    """Numbers with many values, some of which are too rare or too briefly followed to be strata."""
    if not is_numeric(column) or column.nunique() <= _MOST_CODES:
        return False
    by_value = pd.Series(paths.end).groupby(column.to_numpy())
    reached = min(last_horizon, paths.end.max())
    ends_in_censoring = (paths.end == by_value.transform("max")) & ~paths.is_absorbed
    return bool(by_value.size().min() < _RARE or (paths.end[ends_in_censoring] < reached).any())


def _design_rows(term: str, column: pd.Series, is_continuous: bool) -> Floats:
    """The column itself, or an indicator of each of its levels but the first."""
    if is_continuous:
        values = column.to_numpy(float)
        if np.isinf(values).any():
            raise InputError(
                f"{term} (censoring_by) has an infinite value. Correct it or filter the subject."
            )
        return np.asarray(values[None])
    codes, levels = levels_of(column, term)
    check_limit("categories", len(levels), f"Column {column_name(term)}")
    return np.asarray(codes == np.unique(codes)[1:, None], float)


def _centred_ranks(score: Floats) -> Floats:
    """Between −½ and ½; tied scores share their mean rank."""
    _, level, counts = np.unique(score, return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - counts / 2)[level] / len(score) - 0.5)


def _strata_of_score(score: Floats) -> Ints:
    """Fifths, or more strata in a larger cohort, where the bias left within fifths would show."""
    n = len(score)
    n_strata = int(np.clip(max(min(n // 100, 10), np.cbrt(n / 20)), 5, 20))
    return binning.assign(score, binning.equal_count(score, n_strata))


def _merged_strata(strata: Ints, paths: Paths, horizons: Ints) -> Iterator[tuple[int, ...]]:
    """For each horizon, the lowest code of each run of strata that are taken as one.

    The thinnest joins its thinner neighbour until each is worth 5 subjects at that horizon.
    """
    n_at_risk = np.bincount(strata, paths.end >= horizons[-1])
    if paths.sampling is None and n_at_risk.min() >= _LEAST_SIZE:  # A stratum is worth at least these.
        yield from [tuple(range(len(n_at_risk)))] * len(horizons)
        return
    members = members_of(strata)
    sizes = [followed_size(paths.of_subjects(subjects), horizons) for subjects in members]
    for h in range(len(horizons)):
        while len(members) > 1 and min(size[h] for size in sizes) < _LEAST_SIZE:
            thinnest = int(np.argmin([size[h] for size in sizes]))
            neighbours = [i for i in (thinnest - 1, thinnest + 1) if 0 <= i < len(members)]
            first = min(thinnest, min(neighbours, key=lambda i: sizes[i][h]))
            pair = slice(first, first + 2)
            members[pair] = [np.concatenate(members[pair])]
            sizes[pair] = [followed_size(paths.of_subjects(members[first]), horizons)]
        yield tuple(int(strata[subjects[0]]) for subjects in members)
