"""Refuse numbers that are probably not the predictions that they were given as."""

from dataclasses import dataclass

import numpy as np

from predcheck.arrays import STAYS, Floats, Ints
from predcheck.checks.cohort.cells.censoring import Censoring
from predcheck.checks.cohort.cells.group import Group
from predcheck.checks.cohort.cells.options import CohortOptions
from predcheck.data.cohort.stays import TICKS, Stays
from predcheck.errors import InputError
from predcheck.numerics.cohort.paths import Paths
from predcheck.words import label, listing, number

MOST_SUBJECTS = 2000
"""These are faults of a whole table, so a sample of the cohort shows them."""
_ROUNDING = 0.005
_FAR_FROM_ONE = 0.1
_SLIVER = 0.15
_FEWEST_SUBJECTS = 20


def _refusal(source: str, problem: str, allowance: str) -> InputError:
    return InputError(f"{source} {problem} If the predictions truly are so, state allow={allowance!r}.")


def refuse_out_of_range(lowest: float, highest: float, source: str, options: CohortOptions) -> None:
    if "outside_0_1" in options.allow or (lowest >= -_ROUNDING and highest <= 1 + _ROUNDING):
        return
    if lowest < -_ROUNDING:
        cause = "They look like a linear predictor; turn it into the risk by each horizon."
    else:
        cause = "Divide percentages by 100, and give a cumulative hazard H as 1 − exp(−H)."
    problem = f"has values from {number(lowest)} to {number(highest)}, which are not probabilities. {cause}"
    raise _refusal(source, problem, "outside_0_1")


@dataclass(frozen=True)
class Sample:
    """One model's predictions for some of the cohort, with all of its horizons and states."""

    source: str
    values: Floats
    """horizons × states × subjects"""
    horizons: Floats
    chosen: Ints
    """The horizons that are checked."""
    states: list[str]
    codes: Ints
    paths: Paths
    stays: Stays
    options: CohortOptions

    def refuse_implausible(self) -> None:
        refuse_out_of_range(
            float(np.nanmin(self.values)), float(np.nanmax(self.values)), self.source, self.options
        )
        problems = {
            "wrong_sum": self._wrong_sum,
            "like_survival": self._wrong_trend if len(self.horizons) > 1 else self._better_reversed,
            "risk_at_origin": self._risk_at_origin,
            "other_time_scale": self._other_time_scale,
        }
        for allowance, find in problems.items():
            if allowance not in self.options.allow and (problem := find()):
                raise _refusal(self.source, problem, allowance)

    @property
    def _is_occupation(self) -> bool:
        return self.options.estimand == "occupation"

    def _wrong_sum(self) -> str | None:
        if not self._is_occupation or len(self.states) == 1:
            return None
        totals = np.median(self.values[self.chosen].sum(axis=1), axis=-1)
        is_exhaustive = set(range(len(self.stays.states))) <= set(self.codes.tolist())
        excess = np.nan_to_num(np.abs(totals - 1) if is_exhaustive else totals - 1)
        if excess.max() <= _FAR_FROM_ONE:
            return None
        worst = int(excess.argmax())
        return (
            f"gives {listing(self.states)} probabilities that sum to {number(totals[worst])} at horizon "
            f"{label(self.horizons[self.chosen[worst]])}. An array may have its horizons and states "
            "transposed, or these may be probabilities of ever entering each state, which take "
            "estimand='ever_entered'."
        )

    def _survival_advice(self, state: str) -> str:
        return (
            f"Give one minus it, or state what it predicts, if not {state}, with states= "
            f"({listing(self.stays.states, last='or')})."
        )

    def _wrong_trend(self) -> str | None:
        """The chance of a state that nobody leaves cannot fall; of one that nobody enters, it cannot rise."""
        change = np.diff(self.values, axis=0)
        n_falls, n_rises = (change < -1e-9).sum(axis=(0, 2)), (change > 1e-9).sum(axis=(0, 2))
        for s, (state, code) in enumerate(zip(self.states, self.codes.tolist(), strict=True)):
            advice = self._survival_advice(state)
            if not self._is_occupation:
                advice = f"The chance of ever entering a state cannot fall; that of being in it may. {advice}"
            if self.paths.absorbing[code] or not self._is_occupation:
                if n_falls[s] > 4 * n_rises[s]:
                    return f"falls with the horizon for {state}, like a survival probability. {advice}"
            elif n_rises[s] > 4 * n_falls[s] and not (self.stays.to == code).any():
                return f"rises with the horizon for {state}, which nobody enters, like a risk. {advice}"
        return None

    def _better_reversed(self) -> str | None:
        """At one horizon only the outcomes can tell p from 1 − p.

        With pseudo-values Y, Brier(p) − Brier(1 − p) is the mean of (2Y − 1)(1 − 2p), which is negative
        for a correct model. A model that merely misses the overall level still ranks subjects rightly.
        """
        n = len(self.paths)
        if n < _FEWEST_SUBJECTS:
            return None
        ticks = self.stays.clock.ticks(self.horizons)
        group = Group(
            np.arange(n),
            self.paths,
            self.values[None],
            ticks,
            self.codes,
            not self._is_occupation,
            Censoring.none(n),
        )
        weights = n * self.paths.shares
        for state, cell in zip(self.states, group.pseudo_cells(), strict=True):
            p, pseudo = cell.predicted, cell.pseudo
            observed = float(np.mean(weights * pseudo))
            mean = float(np.mean(weights * p))
            ranking = _z_score(weights * (pseudo - observed) * (p - mean))
            is_better = _z_score(weights * (2 * pseudo - 1) * (1 - 2 * p)) > 2.5
            fits_reversed = abs(1 - mean - observed) <= max(0.1, abs(mean - observed) / 2)
            if is_better and fits_reversed and ranking < (2 if mean > 0.5 else -2):
                return (
                    f"looks like a survival probability: for {state} its mean is {number(mean, 2)} "
                    f"where {number(observed, 2)} is observed, and one minus it fits far better. "
                    f"{self._survival_advice(state)}"
                )
        return None

    def _risk(self, horizon: int) -> Floats:
        """The least chance of having left the state at the origin that the predictions imply."""
        is_initial = self.codes[:, None] == self.paths.initial
        staying = self.values[horizon] if self._is_occupation else 1
        return np.asarray(np.nan_to_num(np.where(is_initial, 1 - staying, self.values[horizon])).max(axis=0))

    def _risk_at_origin(self) -> str | None:
        first, origin = int(self.chosen[0]), self.options.origin
        risk = self._risk(first).mean()
        if not np.isclose(self.horizons[first], origin, rtol=1e-9, atol=0) or risk <= _ROUNDING:
            return None
        return (
            f"gives a risk of {number(risk, 2)} at the horizon {label(origin)}, which is the origin. "
            "Horizons are on the history's clock: add the origin to any that are counted from it."
        )

    def _other_time_scale(self) -> str | None:
        """Days against years put every horizon at the very start of the follow-up, or far past its end."""
        clock, origin = self.stays.clock, self.options.origin
        follow_up = clock.times[np.clip(self.paths.end // TICKS - 1, 0, None)] - origin
        usual, first, last = (
            np.quantile(follow_up, 0.9),
            self.horizons[0] - origin,
            self.horizons[-1] - origin,
        )
        advice = "The two may be in different units, such as days and years; give both in one."
        if first > 5 * (clock.times[-1] - origin):
            return (
                f"starts at the horizon {label(self.horizons[0])}, and follow-up ends at "
                f"{number(clock.times[-1])}. {advice}"
            )
        moves = (self.paths.to != STAYS) & (self.paths.stop <= clock.ticks(self.horizons[-1:]))
        n_observed, risk = len(np.unique(self.paths.subject[moves])), self._risk(-1)
        n_expected = risk.sum()
        is_too_many = n_observed < n_expected / 4 and n_expected - n_observed > 3 * np.sqrt(n_expected)
        if 0 < last < _SLIVER * usual and is_too_many and risk.mean() > 0.05:
            return (
                f"predicts events for {risk.mean():.0%} of the cohort by its last horizon, "
                f"{label(self.horizons[-1])}, when {n_observed / len(risk):.0%} have had one and follow-up "
                f"goes on to {number(usual + origin)}. {advice}"
            )
        return None


def _z_score(terms: Floats) -> float:
    """Of the mean of the terms. Terms that are all 0 show nothing."""
    return float(terms.mean() * np.sqrt(len(terms)) / max(float(terms.std()), 1e-9))
