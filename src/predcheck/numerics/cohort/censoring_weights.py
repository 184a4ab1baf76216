"""Inverse probability of censoring weights, and the influence of having estimated them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from predcheck.arrays import Floats, Ints
from predcheck.numerics.cohort.censoring import CoxModel, RiskSets
from predcheck.numerics.cohort.paths import Paths
from predcheck.numerics.shared.ratios import ratio_or_zero


class CensoringWeights:
    """Gᵢ(t) = exp(−exp(xᵢ·β)·Λ₀(t)), with a baseline Λ₀ for each stratum.

    At a time with censored weight d of the exposed weight Y, the baseline rises by −log(1 − d/Y), which
    gives the reverse Kaplan-Meier curve. With covariates it rises by Σ 1/(Y − k)·Y/S₀ over k < d, with
    S₀ = Σ exp(x·β): Breslow's 1/S₀ for one censoring, and for tied ones as if they came in turn.
    """

    def __init__(self, paths: Paths, strata: Ints, covariates: Floats, by_state: bool) -> None:
        """`strata` and `covariates` (covariates × subjects) describe the subjects.

        With `by_state` each current state has its own baseline too (Datta and Satten).
        """
        self.paths = paths
        stratum = strata[paths.subject]
        if by_state:
            stratum = stratum * paths.n_states + paths.state
        self.sets = sets = RiskSets(paths, stratum)
        self.model = CoxModel.fitted(sets, covariates[:, paths.subject])
        if len(covariates):
            harmonic = np.append(0, np.cumsum(1 / np.arange(1, len(paths) + 1)))
            hazard = harmonic[sets.exposed.astype(int)] - harmonic[(sets.exposed - sets.lost).astype(int)]
            self.baseline = hazard * sets.exposed / self.model.exposed
        else:  # Nobody outlasts a time at which all are censored, so it adds to nobody's weight.
            self.baseline = -np.log(np.where(sets.staying > 0, sets.staying, 1))
        self.at_risk = sets.total(sets.weight * self.model.relative_hazard, sets.through)

        last_seen = np.zeros(strata.max() + 1, np.int64)
        np.maximum.at(last_seen, strata, paths.end)
        ends_stratum = ~paths.is_absorbed & (paths.end == last_seen[strata])
        self.known_until = paths.end[ends_stratum].min(initial=np.iinfo(np.int64).max)

    def at(self, horizon: int) -> "WeightsAtHorizon":
        sets, paths = self.sets, self.paths
        # Where follow-up closes for everyone at the horizon itself, their state then is known.
        is_counted = (sets.times < horizon) | ((sets.times == horizon) & (sets.staying > 0))
        lost = sets.by_subject(sets.at_losses(is_counted.astype(float)))
        remaining = paths.subject_weights - lost
        remaining[remaining < 1e-9 * paths.subject_weights] = 0
        hazard = self.model.relative_hazard * sets.accumulated(self.baseline * is_counted, sets.passed)
        values = remaining * np.exp(np.where(remaining > 0, sets.by_subject(hazard), 0))
        values /= paths.subject_weights.mean()
        if horizon > self.known_until:
            values[:] = np.nan
        return WeightsAtHorizon(self, is_counted.astype(float), hazard, values)


@dataclass(frozen=True)
class WeightsAtHorizon:
    source: CensoringWeights
    is_counted: Floats
    """1 at the censoring times up to the horizon, and 0 after it."""
    hazard: Floats
    """Each stay's cumulative censoring hazard up to the horizon."""
    values: Floats
    """Each subject's sampling weight over Gᵢ; 0 if censored, and missing past the last follow-up."""

    @cached_property
    def sampling(self) -> Floats:
        """The sampling weights, with a mean of 1."""
        return self.source.paths.shares * len(self.values)

    def with_influence(self, terms: Floats) -> Floats:
        """Add to each subject's weighted term their effect on Σ terms through the weights.

        That is ∫ S(u)/S₀(u) dMᵢ(u), where S(u) = Σ term·exp(x·β) over those who outlast u and Mᵢ is the
        subject's censoring martingale; plus ∂(Σ terms)/∂β times the subject's influence on β.
        """
        source = self.source
        sets, model = source.sets, source.model
        of_stays = terms[source.paths.subject]
        outlasting = sets.total(of_stays * model.relative_hazard, sets.passed) * self.is_counted
        per_loss = ratio_or_zero(outlasting, source.at_risk)
        expected = sets.accumulated(per_loss * ratio_or_zero(sets.lost, source.at_risk), sets.through)
        effect = sets.by_subject(sets.at_losses(per_loss) - sets.weight * model.relative_hazard * expected)
        if len(model.covariates):
            gradient = model.covariates @ (of_stays * self.hazard)
            gradient -= model.means @ (outlasting * source.baseline)
            effect += gradient @ model.inverse_information @ model.score_residuals
        return terms + effect
