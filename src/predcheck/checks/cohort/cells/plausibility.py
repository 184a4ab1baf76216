"""Refuse numbers that are probably not the predictions that they were given as."""

from dataclasses import dataclass

import numpy as np

from predcheck.arrays import STAYS, Floats, Ints
from predcheck.checks.cohort.cells.cell import cells_by_model
from predcheck.checks.cohort.cells.censoring import Censoring
from predcheck.checks.cohort.cells.group import Group
from predcheck.checks.cohort.cells.options import CohortOptions
from predcheck.checks.cohort.cells.states import PredictedStates
from predcheck.data.cohort.clock import TICKS
from predcheck.data.cohort.stays import Stays
from predcheck.errors import InputError
from predcheck.numerics.cohort.paths import Paths
from predcheck.words import label, listing, number

MOST_SUBJECTS = 2000
"""These are faults of a whole table, so a sample of the cohort shows them."""
_ROUNDING = 0.005
"""A probability that was printed with two decimals may be off by this much."""
_NOISE = 1e-9
_FAR_FROM_ONE = 0.1
"""A usual total that is further off than this is a misreading. Smaller faults are left to `coherence`."""
_MOSTLY = 4
"""Predictions fall with the horizon if falls outnumber rises by more than this factor, and so for rises."""

# Telling p from 1 − p at a single horizon.
_FEWEST_SUBJECTS = 20
_CLEARLY_BETTER_Z = 2.5
_CLEAR_RANKING_Z = 2
_CLOSE_TO_OBSERVED = 0.1

# Telling that horizons and histories are in different units.
_FAR_PAST_FOLLOW_UP = 5
"""The first horizon is far past the follow-up when it is this many times as late as its end."""
_LONG_FOLLOW_UP_QUANTILE = 0.9
_SLIVER_OF_FOLLOW_UP = 0.15
_FAR_FEWER_EVENTS = 4
"""Events are far fewer than predicted when they are fewer by this factor, and by more than chance."""
_BEYOND_CHANCE_Z = 3
_NOTABLE_RISK = 0.05
_OTHER_UNITS = "The two may be in different units, such as days and years; give both in one."


def _refusal(source: str, problem: str, allowance: str) -> InputError:
    return InputError(f"{source} {problem} If the predictions truly are so, state allow={allowance!r}.")


def refuse_out_of_range(lowest: float, highest: float, source: str, options: CohortOptions) -> None:
    """Refuse predictions that leave 0 to 1 by more than rounding, and say what they may be instead."""
    if "outside_0_1" in options.allow:
        return
    if lowest < -_ROUNDING:
        cause = "They look like a linear predictor; turn it into the risk by each horizon."
    elif highest > 1 + _ROUNDING:
        cause = "Divide percentages by 100, and give a cumulative hazard H as 1 − exp(−H)."
    else:
        return
    problem = f"has values from {number(lowest)} to {number(highest)}, which are not probabilities. {cause}"
    raise _refusal(source, problem, "outside_0_1")


@dataclass(frozen=True, kw_only=True)
class Sample:
    """One model's predictions for some of the cohort, with all of its horizons and states.

    Each method that looks for a problem gives the rest of a sentence about the source, or None.
    """

    source: str
    values: Floats
    """horizons × states × subjects"""
    horizons: Floats
    """In increasing order."""
    chosen_horizons: Ints
    """The positions of those that are checked."""
    states: PredictedStates
    paths: Paths
    stays: Stays
    options: CohortOptions

    def refuse_implausible(self) -> None:
        """Raise an error for the first problem that the user has not allowed."""
        lowest = float(np.nanmin(self.values))
        highest = float(np.nanmax(self.values))
        refuse_out_of_range(lowest, highest, self.source, self.options)
        finders = [
            ("wrong_sum", self._wrong_sum),
            ("like_survival", self._wrong_trend if len(self.horizons) > 1 else self._better_reversed),
            ("risk_at_origin", self._risk_at_origin),
            ("other_time_scale", self._far_past_follow_up),
            ("other_time_scale", self._too_early_for_its_events),
        ]
        for allowance, find_problem in finders:
            if allowance in self.options.allow:
                continue
            problem = find_problem()
            if problem:
                raise _refusal(self.source, problem, allowance)

    @property
    def _is_occupation(self) -> bool:
        return self.options.estimand == "occupation"

    def _wrong_sum(self) -> str | None:
        """The chances of being in the states sum to at most 1, and to 1 if no state is left out."""
        if not self._is_occupation or len(self.states.names) == 1:
            return None
        usual_totals = np.median(self.values[self.chosen_horizons].sum(axis=1), axis=-1)
        excess = np.nan_to_num(usual_totals - 1)
        if self.states.covers_history:
            excess = np.abs(excess)
        worst = int(excess.argmax())
        if excess[worst] <= _FAR_FROM_ONE:
            return None
        return (
            f"gives {listing(self.states.names)} probabilities that sum to {number(usual_totals[worst])} at "
            f"horizon {label(self.horizons[self.chosen_horizons[worst]])}. An array may have its horizons "
            "and states transposed, or these may be probabilities of ever entering each state, which take "
            "estimand='ever_entered'."
        )

    def _survival_advice(self, state: str) -> str:
        return (
            f"Give one minus it, or state what it predicts, if not {state}, with states= "
            f"({listing(self.stays.states, last='or')})."
        )

    def _wrong_trend(self) -> str | None:
        """The chance of a state that nobody leaves cannot fall; of one that nobody enters, it cannot rise."""
        for position, state in enumerate(self.states.names):
            code = self.states.codes[position]
            change = np.diff(self.values[:, position], axis=0)
            n_falls = np.count_nonzero(change < -_NOISE)
            n_rises = np.count_nonzero(change > _NOISE)
            advice = self._survival_advice(state)
            if not self._is_occupation:
                advice = f"The chance of ever entering a state cannot fall; that of being in it may. {advice}"
            if self.paths.absorbing[code] or not self._is_occupation:
                if n_falls > _MOSTLY * n_rises:
                    return f"falls with the horizon for {state}, like a survival probability. {advice}"
            elif n_rises > _MOSTLY * n_falls and code not in self.stays.to:
                return f"rises with the horizon for {state}, which nobody enters, like a risk. {advice}"
        return None

    def _better_reversed(self) -> str | None:
        """At one horizon, only the outcomes can tell p from 1 − p."""
        n_subjects = len(self.paths)
        if n_subjects < _FEWEST_SUBJECTS:
            return None
        group = Group(
            members=np.arange(n_subjects),
            unfolded=self.paths,
            predicted=self.values[None],
            horizons=self.stays.clock.ticks(self.horizons),
            states=self.states.codes,
            ever_entered=not self._is_occupation,
            censoring=Censoring.without_strata(n_subjects),
        )
        weights = n_subjects * self.paths.shares
        for (cell,) in cells_by_model(group):
            if looks_reversed(cell.predicted, cell.pseudo_values, weights):
                state = self.states.names[cell.key.state]
                mean = float(self.paths.shares @ cell.predicted)
                observed = float(self.paths.shares @ cell.pseudo_values)
                return (
                    f"looks like a survival probability: for {state} its mean is {number(mean, 2)} "
                    f"where {number(observed, 2)} is observed, and one minus it fits far better. "
                    f"{self._survival_advice(state)}"
                )
        return None

    def _least_risk(self, horizon: int) -> Floats:
        """Give each subject's least chance of having left their first state that the predictions imply."""
        predicted = self.values[horizon]
        is_initial = self.states.codes[:, None] == self.paths.initial
        # Having ever entered the first state says nothing about leaving it.
        of_leaving = 1 - predicted if self._is_occupation else 0
        by_state = np.where(is_initial, of_leaving, predicted)
        return np.asarray(np.nan_to_num(by_state).max(axis=0))

    def _risk_at_origin(self) -> str | None:
        """Nothing can have happened by a horizon that is the origin."""
        first = int(self.chosen_horizons[0])
        origin = self.options.origin
        if not np.isclose(self.horizons[first], origin, rtol=_NOISE, atol=0):
            return None
        risk = self._least_risk(first).mean()
        if risk <= _ROUNDING:
            return None
        return (
            f"gives a risk of {number(risk, 2)} at the horizon {label(origin)}, which is the origin. "
            "Horizons are on the history's clock: add the origin to any that are counted from it."
        )

    def _far_past_follow_up(self) -> str | None:
        """Horizons in days, against histories in years, all lie far past the end of the follow-up."""
        origin = self.options.origin
        end = self.stays.clock.times[-1]
        if self.horizons[0] - origin <= _FAR_PAST_FOLLOW_UP * (end - origin):
            return None
        return (
            f"starts at the horizon {label(self.horizons[0])}, and follow-up ends at {number(end)}. "
            f"{_OTHER_UNITS}"
        )

    def _too_early_for_its_events(self) -> str | None:
        """Horizons in years, against histories in days, all come before the events that they predict."""
        clock = self.stays.clock
        origin = self.options.origin
        last_horizon = self.horizons[-1]
        # The data's first time is the tick TICKS. An end just after an earlier origin counts as that time.
        end_times = clock.times[np.maximum(self.paths.end // TICKS - 1, 0)]
        long_follow_up = float(np.quantile(end_times, _LONG_FOLLOW_UP_QUANTILE))
        if not 0 < last_horizon - origin < _SLIVER_OF_FOLLOW_UP * (long_follow_up - origin):
            return None

        is_early_move = (self.paths.to != STAYS) & (self.paths.stop <= clock.ticks(self.horizons[-1:]))
        n_observed = len(np.unique(self.paths.subject[is_early_move]))
        risk = self._least_risk(-1)
        n_expected = risk.sum()
        is_far_fewer = n_observed < n_expected / _FAR_FEWER_EVENTS
        is_beyond_chance = n_expected - n_observed > _BEYOND_CHANCE_Z * np.sqrt(n_expected)
        if not (is_far_fewer and is_beyond_chance and risk.mean() > _NOTABLE_RISK):
            return None
        return (
            f"predicts events for {risk.mean():.0%} of the cohort by its last horizon, "
            f"{label(last_horizon)}, when {n_observed / len(risk):.0%} have had one and follow-up "
            f"goes on to {number(long_follow_up)}. {_OTHER_UNITS}"
        )


def looks_reversed(predicted: Floats, pseudo: Floats, weights: Floats) -> bool:
    """Tell whether 1 − p scores clearly better than p, has the right level, and is not ranked worse.

    With pseudo-values Y, Brier(p) − Brier(1 − p) is the mean of (2Y − 1)(1 − 2p), which is negative for a
    correct model. A model that merely misses the overall level still ranks the subjects rightly.
    """
    observed = float(np.average(pseudo, weights=weights))
    mean_predicted = float(np.average(predicted, weights=weights))
    scores_better = _z_of_mean(weights * (2 * pseudo - 1) * (1 - 2 * predicted)) > _CLEARLY_BETTER_Z

    error = abs(mean_predicted - observed)
    reversed_error = abs(1 - mean_predicted - observed)
    has_right_level = reversed_error <= max(_CLOSE_TO_OBSERVED, error / 2)

    # Survival probabilities are usually above a half. Lower predictions must clearly rank the wrong way.
    ranking_z = _z_of_mean(weights * (pseudo - observed) * (predicted - mean_predicted))
    most_ranking_z = _CLEAR_RANKING_Z if mean_predicted > 0.5 else -_CLEAR_RANKING_Z
    return scores_better and has_right_level and ranking_z < most_ranking_z


def _z_of_mean(terms: Floats) -> float:
    """Give the mean of the terms over its standard error. Terms that are all 0 show nothing."""
    return float(terms.mean() * np.sqrt(len(terms)) / max(float(terms.std()), _NOISE))
