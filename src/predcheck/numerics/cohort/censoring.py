"""The hazard of being censored: its risk sets, its Cox model, and the test for a trend in it.

Events precede tied censorings. Where a subject's supplied weight changes between two stays, the
difference counts as censored there, so that one set of formulas serves every kind of weight.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from predcheck.arrays import Floats, Ints
from predcheck.numerics.cohort.intervals import two_sided_p_value
from predcheck.numerics.cohort.paths import Paths
from predcheck.numerics.cohort.ticks import count_up_to, distinct_ticks
from predcheck.numerics.shared.ratios import ratio_or_zero

WEIGHT_ROUNDING = 1e-9
"""Weights that are added and taken away do not cancel exactly. A smaller share than this is none."""
_MOST_NEWTON_STEPS = 30
_CONVERGED_STEP = 1e-9
_NO_VARIANCE = 1e-12


def _totals(index: Ints, values: Floats, size: int) -> Floats:
    """Add up the values at each index. Without any, `np.bincount` would give integers."""
    return np.asarray(np.bincount(index, values, size), float)


class RiskSets:
    """The stays at risk at each censoring time of each stratum.

    The censoring times u are numbered through all strata, by stratum and then by time.

    Attributes
    ----------
    times, lost : one for each u
        Its tick, and the weight that is censored then.
    weight : one for each stay
    first, exposed_end, open_end : one for each stay
        A stay can be censored at `first` ≤ u < `exposed_end`, and is open at `first` ≤ u < `open_end`. These
        differ only in a time at which it is absorbed, since the event comes first.
    """

    def __init__(self, paths: Paths, stratum: Ints | int = 0) -> None:
        """`stratum` is that of each stay."""
        self.paths = paths
        self.weight = paths.stay_weights
        is_last = np.diff(paths.subject, append=len(paths)) > 0
        is_absorbed = is_last & paths.is_absorbed[paths.subject]
        next_weight = np.where(is_last, 0, np.roll(self.weight, -1))
        loss = self.weight - next_weight
        self._losing_stays = np.flatnonzero((loss != 0) & ~is_absorbed)
        self._losses = loss[self._losing_stays]

        # The strata's clocks are laid end to end, so that one sort and one search serve them all.
        clock_length = int(paths.stop.max(initial=0)) + 1
        start_keys = stratum * clock_length + paths.start
        self._stop_keys = stratum * clock_length + paths.stop
        self._time_keys = distinct_ticks(self._stop_keys[self._losing_stays])
        self.times = self._time_keys % clock_length
        self.first = count_up_to(self._time_keys, start_keys)
        self.exposed_end = count_up_to(self._time_keys, self._stop_keys - is_absorbed)
        self._time_of_loss = self.exposed_end[self._losing_stays] - 1
        self.lost = _totals(self._time_of_loss, self._losses, len(self.times))

    @cached_property
    def open_end(self) -> Ints:
        return count_up_to(self._time_keys, self._stop_keys)

    def over_stays(self, per_stay: Floats, end: Ints) -> Floats:
        """Give, for each time u, the total of the values of the stays with first ≤ u < end."""
        size = len(self.times) + 1
        change = _totals(self.first, per_stay, size) - _totals(end, per_stay, size)
        return change.cumsum()[:-1]

    def over_times(self, per_time: Floats, end: Ints) -> Floats:
        """Give, for each stay, the total of the values of the times with first ≤ u < end."""
        running = np.append(0, per_time.cumsum())
        return np.asarray(running[end] - running[self.first])

    def by_subject(self, per_stay: Floats) -> Floats:
        """Give, for each subject, the total of the values of their stays."""
        return _totals(self.paths.subject, per_stay, len(self.paths))

    def at_losses(self, per_time: Floats) -> Floats:
        """Give ∫ f(u) dN(u) for each stay: the weight censored at its end, times the value of that time."""
        values = np.zeros(len(self.weight))
        values[self._losing_stays] = self._losses * per_time[self._time_of_loss]
        return values

    @cached_property
    def exposed(self) -> Floats:
        """Y(u): the weight that can be censored at each time."""
        return self.over_stays(self.weight, self.exposed_end)

    @cached_property
    def staying(self) -> Floats:
        """1 − d(u)/Y(u): the share of the exposed weight that is not censored at each time."""
        share = 1 - ratio_or_zero(self.lost, self.exposed)
        return np.where(share > WEIGHT_ROUNDING, share, 0)


def chance_uncensored(paths: Paths, horizons: Ints) -> Floats:
    """Give G(t−) = Π (1 − d(u)/Y(u)) over u < t at each horizon t: the reverse Kaplan-Meier curve."""
    sets = RiskSets(paths.with_sampling_weights_only())
    curve = np.append(1, sets.staying.cumprod())
    return curve[np.searchsorted(sets.times, horizons)]


def followed_size(paths: Paths, horizons: Ints) -> Floats:
    """Give n·G(t−) at each horizon: how many subjects the cohort is still worth. n is Kish's size."""
    return chance_uncensored(paths, horizons) * paths.kish_size


@dataclass(frozen=True)
class CoxModel:
    """The censoring hazard λ₀(u)·exp(x·β) at one value of β, with Breslow's rule for ties."""

    sets: RiskSets
    covariates: Floats
    """x: covariates × stays"""
    coefficients: Floats
    """β: one for each covariate"""
    lost: Floats
    """d(u): the censored weight at each time, or 0 to leave that time out."""

    @classmethod
    def fitted(cls, sets: RiskSets, covariates: Floats) -> "CoxModel":
        """Maximise the partial likelihood by Newton's method, from β = 0."""
        model = cls(sets, covariates, np.zeros(len(covariates)), sets.lost)
        for _ in range(_MOST_NEWTON_STEPS):
            step = model.inverse_information @ model.score_residuals.sum(axis=1)
            longest = np.abs(step).max(initial=0)
            if longest < _CONVERGED_STEP:
                break
            # The covariates are standardised, so a step of at most 1 is a safe one.
            model = replace(model, coefficients=model.coefficients + step / max(longest, 1))
        return model

    @cached_property
    def relative_hazard(self) -> Floats:
        """exp(x·β) for each stay."""
        return np.asarray(np.exp(self.coefficients @ self.covariates))

    @cached_property
    def exposure(self) -> Floats:
        """w·exp(x·β) for each stay."""
        return self.sets.weight * self.relative_hazard

    @cached_property
    def exposed(self) -> Floats:
        """S₀(u) = Σ w·exp(x·β) over the risk set, for each time."""
        return self.sets.over_stays(self.exposure, self.sets.exposed_end)

    @cached_property
    def baseline(self) -> Floats:
        """Breslow's dΛ₀(u) = d(u)/S₀(u), for each time."""
        return ratio_or_zero(self.lost, self.exposed)

    @cached_property
    def means(self) -> Floats:
        """x̄(u) = Σ w·exp(x·β)·x/S₀(u) over the risk set: covariates × times."""
        totals = np.empty((len(self.covariates), len(self.lost)))
        for row, covariate in enumerate(self.covariates):
            totals[row] = self.sets.over_stays(self.exposure * covariate, self.sets.exposed_end)
        return ratio_or_zero(totals, self.exposed)

    @cached_property
    def _expected_loss(self) -> Floats:
        """∫ w·exp(x·β) dΛ₀(u): the weight that each stay is expected to lose."""
        return self.exposure * self.sets.over_times(self.baseline, self.sets.exposed_end)

    @cached_property
    def score_residuals(self) -> Floats:
        """∫ (x − x̄(u)) dM(u), where dM is the weight lost minus that expected: covariates × subjects."""
        sets = self.sets
        is_counted = (self.lost != 0).astype(float)
        martingale = sets.at_losses(is_counted) - self._expected_loss
        residuals = np.empty((len(self.covariates), len(sets.paths)))
        for row, (covariate, mean) in enumerate(zip(self.covariates, self.means, strict=True)):
            mean_when_lost = sets.at_losses(mean * is_counted)
            mean_expected = self.exposure * sets.over_times(mean * self.baseline, sets.exposed_end)
            residuals[row] = sets.by_subject(covariate * martingale - mean_when_lost + mean_expected)
        return residuals

    @cached_property
    def inverse_information(self) -> Floats:
        """The inverse of Σ d(u)·Var(x | risk set at u): covariates × covariates.

        It is the pseudo-inverse, so that a covariate which repeats another does no harm.
        """
        mean_squares = (self.covariates * self._expected_loss) @ self.covariates.T
        squared_means = (self.means * self.lost) @ self.means.T
        return np.linalg.pinv(mean_squares - squared_means, rcond=1e-10, hermitian=True)


def trend_p_value(paths: Paths, score: Floats, until: int) -> float:
    """Test the censoring hazard before `until` for a trend in each subject's score, by the log-rank test.

    With the subjects' score residuals rᵢ at β = 0, z = Σrᵢ/√Σrᵢ². This robust variance allows for sampling
    weights. The p-value is missing where nobody is censored or the score does not vary.
    """
    sets = RiskSets(paths)
    lost = np.where(sets.times < until, sets.lost, 0)
    without_trend = CoxModel(sets, score[None, paths.subject], np.zeros(1), lost)
    residuals = without_trend.score_residuals[0]
    variance = float(residuals @ residuals)
    if variance < _NO_VARIANCE:
        return np.nan
    return two_sided_p_value(residuals.sum(), np.sqrt(variance))
