"""The summary of a data set of event times: its Kaplan-Meier curve, or the mean of a covariate."""

from dataclasses import dataclass

import numpy as np

from predcheck.arrays import Bools, Floats, Values
from predcheck.checks.replicates.pipeline.comparison import Summaries
from predcheck.data.replicates.events import Outcomes
from predcheck.numerics.replicates.kaplan_meier import at_risk, survival
from predcheck.numerics.shared.ratios import ratio

_TIE_DECIMALS = 11
"""Means are rounded, so that the order of summing cannot part those of equal risk sets."""


def _is_past_follow_up(outcomes: Outcomes, curves: Floats, times: Floats) -> Bools:
    """The times after anyone was last followed. Curves that have all fallen to 0 stay known."""
    return np.asarray((times > outcomes.time.max()) & (curves != 0).any(axis=0))


@dataclass(frozen=True)
class StratumEvents:
    """One stratum's event times. The outcomes are data sets × subjects."""

    observed: Outcomes
    replicates: Outcomes
    covariate: Floats | None
    """Each subject's baseline value, if its mean is compared in place of the Kaplan-Meier curve."""

    def _curves(self, outcomes: Outcomes, times: Floats) -> Floats:
        """data sets × times. A Kaplan-Meier curve is carried forward past its last follow-up."""
        if self.covariate is None:
            return survival(outcomes.time, outcomes.is_event, times)
        # On a standard scale, the rounding does not depend on the covariate's unit.
        centre = self.covariate.mean()
        scale = np.ptp(self.covariate) or 1
        totals = at_risk(outcomes.time, times, (self.covariate - centre) / scale)
        means = ratio(totals, at_risk(outcomes.time, times))
        return np.asarray(centre + scale * means.round(_TIE_DECIMALS))

    def summaries(self, times: Floats, follow_up_is_matched: bool) -> Summaries:
        """The curves at these times. One that is only carried forward is no estimate, and is not shown."""
        observed = self._curves(self.observed, times)
        simulated = self._curves(self.replicates, times)
        if follow_up_is_matched:
            simulated[:, _is_past_follow_up(self.replicates, simulated, times)] = np.nan
        carried_forward = np.vstack([observed, simulated])
        shown = carried_forward.copy()
        shown[0, _is_past_follow_up(self.observed, observed, times)] = np.nan
        if not follow_up_is_matched:
            return Summaries(shown, tested=carried_forward)
        # Only the times to which both sides are followed are tested.
        return Summaries(shown, tested=np.where(np.isnan(shown[0]), np.nan, shown))

    def n_at_risk(self, times: Floats) -> Floats:
        """The observed subjects who are followed up to each time."""
        return np.asarray(at_risk(self.observed.time, times)[0])

    def observed_curve(self) -> dict[str, Values]:
        """The columns of the observed curve at 0 and at each time of its own."""
        (subject_times,) = self.observed.time
        (is_event,) = self.observed.is_event
        times = np.unique(np.append(0, subject_times))
        position = np.searchsorted(times, subject_times)
        return {
            "time": times,
            "observed": self._curves(self.observed, times)[0],
            "n_at_risk": self.n_at_risk(times),
            "n_events": np.bincount(position[is_event], minlength=len(times)),
            "n_censored": np.bincount(position[~is_event], minlength=len(times)),
        }
