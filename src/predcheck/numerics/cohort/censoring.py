"""The hazard of being censored: its risk sets, its Cox model, and the weights that undo it.

Events precede tied censorings. Where a subject's supplied weight changes between two stays, the
difference counts as censored there, so that one set of formulas serves every kind of weight.
"""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from predcheck.arrays import Floats, Ints
from predcheck.numerics.cohort.paths import Paths, count_up_to
from predcheck.numerics.shared.ratios import ratio_or_zero

_NEWTON_STEPS = 30
_CONVERGED = 1e-9


def _totals(index: Ints, values: Floats, size: int) -> Floats:
    return np.asarray(np.bincount(index, values, size), float)


class RiskSets:
    """The stays at risk at each censoring time of each stratum.

    The times are numbered through all strata. A stay is open at the times `first` ≤ u < `through`. It can
    be censored at those before `passed`, which leaves out a time at which it is absorbed.
    """

    def __init__(self, paths: Paths, stratum: Ints | int = 0) -> None:
        """`stratum` is that of each stay."""
        self.paths = paths
        self.weight = paths.stay_weights
        is_last = np.diff(paths.subject, append=len(paths)) > 0
        is_absorbed = is_last & paths.is_absorbed[paths.subject]
        next_weight = np.where(is_last, 0, np.roll(self.weight, -1))
        self.loss = np.where(is_absorbed, 0, self.weight - next_weight)
        """The weight that is censored at the end of each stay."""

        span = int(paths.stop.max(initial=0)) + 1
        start = stratum * span + paths.start
        stop = stratum * span + paths.stop
        self.losing = np.flatnonzero(self.loss)
        censorings = np.sort(stop[self.losing])
        keys = censorings[np.diff(censorings, prepend=-1) > 0]
        self.times = keys % span
        self.first, self.through, before = count_up_to(keys, np.stack([start, stop, stop - 1]))
        self.passed = np.where(is_absorbed, before, self.through)
        self.time_of_loss = self.through[self.losing] - 1
        self.lost = _totals(self.time_of_loss, self.loss[self.losing], len(keys))

    def total(self, values: Floats, end: Ints) -> Floats:
        """At each time, the total of the stays' values over first ≤ u < end."""
        size = len(self.times) + 1
        change = _totals(self.first, values, size) - _totals(end, values, size)
        return change.cumsum()[:-1]

    def accumulated(self, per_time: Floats, end: Ints) -> Floats:
        """For each stay, the total of the times' values over first ≤ u < end."""
        running = np.append(0, per_time.cumsum())
        return np.asarray(running[end] - running[self.first])

    def by_subject(self, per_stay: Floats) -> Floats:
        return _totals(self.paths.subject, per_stay, len(self.paths))

    def at_losses(self, per_time: Floats) -> Floats:
        """For each stay, its censored weight times the value of that time."""
        values = np.zeros(len(self.loss))
        values[self.losing] = self.loss[self.losing] * per_time[self.time_of_loss]
        return values

    @cached_property
    def exposed(self) -> Floats:
        return self.total(self.weight, self.passed)

    @cached_property
    def staying(self) -> Floats:
        """The share of the exposed weight that is not censored at each time."""
        share = 1 - ratio_or_zero(self.lost, self.exposed)
        return np.where(share > 1e-9, share, 0)


def followed_size(paths: Paths, horizons: Ints) -> Floats:
    """n·G(t−): how many subjects the cohort is worth at each horizon. G is the reverse Kaplan-Meier curve.

    With sampling weights w, n is Kish's (Σw)²/Σw².
    """
    sets = RiskSets(paths.with_sampling_weights_only())
    uncensored = np.append(1, sets.staying.cumprod())[np.searchsorted(sets.times, horizons)]
    return np.asarray(uncensored / (paths.shares**2).sum())


@dataclass(frozen=True)
class CoxModel:
    """The censoring hazard λ₀(u)·exp(x·β) at one value of β, with Breslow's rule for ties."""

    sets: RiskSets
    covariates: Floats
    """covariates × stays"""
    coefficients: Floats
    lost: Floats
    """The censored weight at each time; 0 at those that are left out."""

    @classmethod
    def fitted(cls, sets: RiskSets, covariates: Floats) -> "CoxModel":
        """Newton's method. Standardised covariates make a step of at most 1 a safe one."""
        model = cls(sets, covariates, np.zeros(len(covariates)), sets.lost)
        for _ in range(_NEWTON_STEPS):
            step = model.inverse_information @ model.score_residuals.sum(axis=1)
            longest = np.abs(step).max(initial=0)
            if longest < _CONVERGED:
                break
            model = cls(sets, covariates, model.coefficients + step / max(longest, 1), sets.lost)
        return model

    @cached_property
    def relative_hazard(self) -> Floats:
        return np.asarray(np.exp(self.coefficients @ self.covariates))

    @cached_property
    def _exposure(self) -> Floats:
        return self.sets.weight * self.relative_hazard

    @cached_property
    def exposed(self) -> Floats:
        """S₀(u) = Σ w·exp(x·β) over the risk set."""
        return self.sets.total(self._exposure, self.sets.passed)

    @cached_property
    def baseline(self) -> Floats:
        return ratio_or_zero(self.lost, self.exposed)

    @cached_property
    def means(self) -> Floats:
        """x̄(u), the covariates' means over the risk set: covariates × times."""
        totals = [self.sets.total(self._exposure * x, self.sets.passed) for x in self.covariates]
        return ratio_or_zero(np.reshape(totals, (len(totals), len(self.lost))), self.exposed)

    @cached_property
    def _expected(self) -> Floats:
        """The weight that each stay is expected to lose."""
        return self._exposure * self.sets.accumulated(self.baseline, self.sets.passed)

    @cached_property
    def score_residuals(self) -> Floats:
        """∫ (x − x̄(u)) dM(u), with M the censoring martingale: covariates × subjects."""
        sets = self.sets
        counts = (self.lost != 0).astype(float)
        martingale = sets.at_losses(counts) - self._expected
        residuals = np.empty((len(self.covariates), len(sets.paths)))
        for row, x, mean in zip(residuals, self.covariates, self.means, strict=True):
            expected_mean = self._exposure * sets.accumulated(mean * self.baseline, sets.passed)
            row[:] = sets.by_subject(x * martingale - sets.at_losses(mean * counts) + expected_mean)
        return residuals

    @cached_property
    def inverse_information(self) -> Floats:
        """The pseudo-inverse, so that a covariate which repeats another does no harm."""
        squares = (self.covariates * self._expected) @ self.covariates.T
        information = squares - (self.means * self.lost) @ self.means.T
        return np.linalg.pinv(information, rcond=1e-10, hermitian=True)


def trend_p_value(paths: Paths, score: Floats, until: int) -> float:
    """The log-rank test for a trend of the censoring hazard in the subjects' score, before `until`.

    With score residuals rᵢ at β = 0, z = Σrᵢ/√Σrᵢ². This robust variance allows for sampling weights.
    """
    sets = RiskSets(paths)
    lost = np.where(sets.times < until, sets.lost, 0)
    (residuals,) = CoxModel(sets, score[None, paths.subject], np.zeros(1), lost).score_residuals
    variance = float(residuals @ residuals)
    if variance < 1e-12:
        return np.nan
    return 2 * NormalDist().cdf(-abs(residuals.sum()) / np.sqrt(variance))
