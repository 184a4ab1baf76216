"""Give replicates of event times the follow-up that the data had.

Simulations usually run every subject to the study's end, while the data have dropout and staggered
entry. Their curves then vary less than the observed one, and a correct model leaves the band.
"""

import numpy as np

from predcheck.arrays import Bools, Floats
from predcheck.data.replicates.events import Outcomes


def _planned_ends(model: Outcomes) -> Floats | None:
    """When each subject's replicates end without an event, or None if they have dropout of their own.

    The end is infinite for a subject who has the event in every replicate.
    """
    earliest_end = np.where(model.is_event, np.inf, model.time).min(axis=0)
    ends_later = ~model.is_event & (model.time > earliest_end)
    if ends_later.any():
        return None
    return np.asarray(earliest_end)


def _is_censored_less(data: Outcomes, model: Outcomes) -> bool:
    """Whether every replicate has fewer subjects censored before the last observed time than the data."""
    last = data.time.max()
    n_in_data = (~data.is_event & (data.time < last)).sum()
    n_in_replicates = (~model.is_event & (model.time < last)).sum(axis=1)
    return bool(n_in_data > n_in_replicates.max())


def _unplanned_censoring(time: Floats, is_event: Bools, ends: Floats | None) -> Bools:
    """The censorings that the replicates do not already have.

    Where the subjects with an event have ends of their own, the simulation knows everyone's planned
    follow-up, and only leaving before it is new. Otherwise every censoring is.
    """
    if ends is None:
        return ~is_event
    ends_of_those_with_events = np.unique(ends[is_event & np.isfinite(ends)])
    if len(ends_of_those_with_events) <= 1:
        return ~is_event
    return ~is_event & (time < ends)


def _follow_up_ends(data: Outcomes, ends: Floats | None, uniform: Floats) -> Floats:
    """When each subject of one stratum was, or without their event would have been, censored.

    For an event at T, that is a draw from the reverse Kaplan-Meier curve G beyond it: the first censoring
    time c ≥ T with G(c) < u·G(T−), for the subject's uniform number u.
    """
    (time,) = data.time
    (is_event,) = data.is_event
    is_counted = _unplanned_censoring(time, is_event, ends)
    censorings, n_censored = np.unique(time[is_counted], return_counts=True)
    # Events precede tied censorings, so only those who are followed longer stay at risk of censoring.
    n_later = len(time) - np.searchsorted(np.sort(time), censorings, side="right")
    uncensored = np.cumprod(n_later / (n_later + n_censored))
    uncensored_before = np.append(1, uncensored)[np.searchsorted(censorings, time)]
    # G falls, so its negative is searched. A subject whose G never falls that far is never censored.
    first_below = np.searchsorted(-uncensored, -uniform * uncensored_before, side="right")
    drawn = np.append(censorings, np.inf)[first_below]
    return np.asarray(np.where(is_event, drawn, time))


def matched(data: Outcomes, model: Outcomes, uniform: Floats) -> Outcomes:
    """The replicates of one stratum, censored as the data were unless their own dropout does that.

    All replicates share one end for each subject, which makes them exchangeable with the data.
    """
    planned = _planned_ends(model)
    if planned is None and not _is_censored_less(data, model):
        return model
    ends = _follow_up_ends(data, planned, uniform)
    return Outcomes(np.minimum(model.time, ends), model.is_event & (model.time <= ends))
