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
    earliest = np.where(model.is_event, np.inf, model.time).min(axis=0)
    varies = ~model.is_event & (model.time > earliest)
    return None if varies.any() else np.asarray(earliest)


def _is_censored_less(data: Outcomes, model: Outcomes) -> bool:
    """Whether every replicate has fewer subjects censored before the last observed time than the data."""
    last = data.time.max()
    in_data, in_model = ((~side.is_event & (side.time < last)).sum(axis=1) for side in (data, model))
    return bool(in_data[0] > in_model.max())


def _unplanned_censoring(time: Floats, is_event: Bools, ends: Floats | None) -> Bools:
    """The censorings that the replicates do not already have.

    Where the subjects with an event have ends of their own, the simulation knows everyone's planned
    follow-up, and only leaving before it is new. Otherwise every censoring is.
    """
    if ends is None or len(np.unique(ends[is_event & np.isfinite(ends)])) <= 1:
        return ~is_event
    return ~is_event & (time < ends)


def _follow_up_ends(data: Outcomes, ends: Floats | None, uniform: Floats) -> Floats:
    """When each subject of one stratum was, or without their event would have been, censored.

    For an event at T, that is a draw from the reverse Kaplan-Meier curve G beyond it: the first censoring
    time c ≥ T with G(c) < u·G(T−), for the subject's uniform number u.
    """
    (time,), (is_event,) = data.time, data.is_event
    is_counted = _unplanned_censoring(time, is_event, ends)
    censorings, n_censored = np.unique(time[is_counted], return_counts=True)
    n_later = len(time) - np.searchsorted(np.sort(time), censorings, side="right")
    uncensored = np.cumprod(n_later / (n_later + n_censored))
    before = np.append(1, uncensored)[np.searchsorted(censorings, time)]
    drawn = np.append(censorings, np.inf)[np.searchsorted(-uncensored, -uniform * before, side="right")]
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
