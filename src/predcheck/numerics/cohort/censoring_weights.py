"""Inverse probability of censoring weights, and the influence of having estimated them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from predcheck.arrays import Bools, Floats, Ints
from predcheck.numerics.cohort.censoring import WEIGHT_ROUNDING, CoxModel, RiskSets
from predcheck.numerics.cohort.paths import Paths
from predcheck.numerics.shared.ratios import ratio_or_zero


class CensoringCurves:
    """Each subject's chance of remaining uncensored, Gᵢ(t) = exp(−exp(xᵢ·β)·Λ₀(t)).

    Each stratum has a baseline Λ₀ of its own. Without covariates, G is its reverse Kaplan-Meier curve.
    """

    def __init__(self, paths: Paths, strata: Ints, covariates: Floats, *, by_state: bool) -> None:
        """`strata` has a code for each subject, and `covariates` is covariates × subjects.

        With `by_state`, each current state has its own baseline too (Datta and Satten).
        """
        self.paths = paths
        stay_stratum = strata[paths.subject]
        if by_state:
            stay_stratum = stay_stratum * paths.n_states + paths.state
        self.sets = RiskSets(paths, stay_stratum)
        self.model = CoxModel.fitted(self.sets, covariates[:, paths.subject])
        self.baseline = self._cox_baseline() if len(covariates) else self._kaplan_meier_baseline()
        """dΛ₀(u) for each censoring time."""
        self.at_risk = self.sets.over_stays(self.model.exposure, self.sets.open_end)
        """Σ w·exp(x·β) at each censoring time, with those who have an event then, as in riskRegression."""
        self._known_until = _end_of_follow_up(paths, strata)

    def _kaplan_meier_baseline(self) -> Floats:
        """Give −log(1 − d/Y), where the weight d of the exposed weight Y is censored."""
        staying = self.sets.staying
        # Nobody outlasts a time at which all are censored, so it adds to nobody's weight.
        return np.asarray(-np.log(np.where(staying > 0, staying, 1)))

    def _cox_baseline(self) -> Floats:
        """Give Σ 1/(Y − k)·Y/S₀ over k < d, where d of the Y exposed subjects are censored.

        That is Breslow's 1/S₀ for one censoring, and treats tied ones as if they came in turn. Y and d are
        counts, since supplied weights are never combined with covariates.
        """
        sets = self.sets
        harmonic_numbers = np.append(0, np.cumsum(1 / np.arange(1, len(self.paths) + 1)))
        n_before = sets.exposed.astype(int)
        n_after = (sets.exposed - sets.lost).astype(int)
        hazard = harmonic_numbers[n_before] - harmonic_numbers[n_after]
        return np.asarray(hazard * sets.exposed / self.model.exposed)

    def weights_at(self, horizon: int) -> "CensoringWeights":
        """Weight the subjects whose state at the horizon is known by 1/G(T−) once absorbed, else 1/G(t)."""
        sets = self.sets
        sampling = self.paths.subject_weights
        # Where follow-up closes for everyone at the horizon itself, their state then is known.
        is_counted = (sets.times < horizon) | ((sets.times == horizon) & (sets.staying > 0))
        uncensored = sampling - sets.by_subject(sets.at_losses(is_counted.astype(float)))
        uncensored[uncensored < WEIGHT_ROUNDING * sampling] = 0

        hazard = self.model.relative_hazard * sets.over_times(self.baseline * is_counted, sets.exposed_end)
        # A censored subject's hazard is not needed, and might overflow.
        inverse_chance = np.exp(np.where(uncensored > 0, sets.by_subject(hazard), 0))
        values = uncensored * inverse_chance / sampling.mean()
        if horizon > self._known_until:
            values[:] = np.nan
        return CensoringWeights(self, is_counted, hazard, values)


def _end_of_follow_up(paths: Paths, strata: Ints) -> float:
    """Give the earliest time at which a stratum's last subject is censored. Nobody stands for them later."""
    is_censored_last = ~paths.is_absorbed & (paths.end == paths.last_seen_within(strata)[strata])
    return float(paths.end[is_censored_last].min()) if is_censored_last.any() else np.inf


@dataclass(frozen=True)
class CensoringWeights:
    """The weights at one horizon, by which the subjects whose state is known stand for all."""

    curves: CensoringCurves
    is_counted: Bools
    """For each censoring time, whether it comes by the horizon."""
    hazard: Floats
    """Each stay's cumulative censoring hazard up to the horizon."""
    values: Floats
    """W: each subject's `sampling` weight over Gᵢ; 0 if censored, and missing past the last follow-up."""

    @cached_property
    def sampling(self) -> Floats:
        """Each subject's sampling weight, scaled to a mean of 1."""
        return self.curves.paths.shares * len(self.values)

    def with_influence(self, terms: Floats) -> Floats:
        """Add to each subject's weighted term their effect on Σ terms through the estimate of G.

        Through the baseline that is ∫ S(u)/S₀(u) dMᵢ(u), where S(u) = Σ term·exp(x·β) over those who outlast
        u, and Mᵢ is the subject's censoring martingale. Through β it is ∂(Σ terms)/∂β times the subject's
        influence on β.
        """
        curves = self.curves
        sets = curves.sets
        model = curves.model
        stay_terms = terms[curves.paths.subject]
        outlasting = sets.over_stays(stay_terms * model.relative_hazard, sets.exposed_end) * self.is_counted
        per_loss = ratio_or_zero(outlasting, curves.at_risk)
        expected = sets.over_times(per_loss * ratio_or_zero(sets.lost, curves.at_risk), sets.open_end)
        effect = sets.by_subject(sets.at_losses(per_loss) - model.exposure * expected)
        if len(model.covariates):
            gradient = model.covariates @ (stay_terms * self.hazard)
            gradient -= model.means @ (outlasting * curves.baseline)
            effect += gradient @ model.inverse_information @ model.score_residuals
        return terms + effect
