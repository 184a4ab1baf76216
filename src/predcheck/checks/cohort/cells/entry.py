"""Who is in the cohort at the origin, and their paths from then on."""

from dataclasses import dataclass, replace

import numpy as np

from predcheck.arrays import STAYS, Bools, Floats, Ints
from predcheck.checks.cohort.cells.options import CohortOptions
from predcheck.checks.cohort.cells.states import first_stays, state_named
from predcheck.data.cohort.history import History
from predcheck.data.cohort.state_names import find_state
from predcheck.data.cohort.stays import Stays
from predcheck.errors import InputError
from predcheck.numerics.cohort.paths import Paths
from predcheck.words import label

Exclusions = list[tuple[str, int]]
"""Each reason for leaving subjects out, with their number."""


@dataclass(frozen=True)
class CohortAtOrigin:
    """The subjects who are followed from the origin, and an account of the others."""

    origin: int
    """Its tick."""
    subjects: Ints
    """Their positions among the history's subjects."""
    table_rows: Ints
    """For each of them, the history's row for the stay at the origin."""
    paths: Paths
    """With same-day chains not yet folded."""
    exclusions: Exclusions

    def without(self, is_left_out: Bools, reason: str) -> "CohortAtOrigin":
        """Leave some of the subjects out, and count them."""
        if is_left_out.all():
            raise InputError(f"No subject of the cohort is left ({reason}).")
        kept = np.flatnonzero(~is_left_out)
        return replace(
            self,
            subjects=self.subjects[kept],
            table_rows=self.table_rows[kept],
            paths=self.paths.of_subjects(kept),
            exclusions=[*self.exclusions, (reason, int(is_left_out.sum()))],
        )


def enter(history: History, options: CohortOptions) -> CohortAtOrigin:
    """Find the subjects with start ≤ origin < stop, in the starting state if one is named."""
    origin = int(history.stays.clock.ticks(np.array([options.origin]))[0])
    stays = _with_immediate_events_delayed(history.stays, origin)
    is_open = (stays.start <= origin) & (origin < stays.stop)
    at_origin = np.flatnonzero(is_open & ~stays.absorbing[stays.state])
    exclusions = _reasons_for_absence(stays, origin, n_present=len(at_origin))

    if options.start_state is not None:
        start_state = find_state(state_named(options.start_state, history), stays.states, "start_state")
        is_in_state = stays.state[at_origin] == start_state
        exclusions.append(("in another state at the origin", int((~is_in_state).sum())))
        at_origin = at_origin[is_in_state]
    if not len(at_origin):
        reasons = "; ".join(f"{reason}: {n:,}" for reason, n in exclusions if n)
        raise InputError(
            f"{history.table.name} has no subject at the origin {label(options.origin)} ({reasons})."
        )

    row_weights = None
    if options.weights:
        row_weights = history.table.numbers_or_missing(history.table.require(options.weights, "weights"))
    paths = _paths_from(origin, stays, at_origin, row_weights)
    return CohortAtOrigin(origin, stays.subject[at_origin], stays.table_row[at_origin], paths, exclusions)


def _with_immediate_events_delayed(stays: Stays, origin: int) -> Stays:
    """Move an event at the very start of a first row, at the origin, to just after the origin."""
    first = first_stays(stays)
    is_immediate = (stays.start[first] == origin) & (stays.stop[first] == origin) & (stays.to[first] != STAYS)
    if not is_immediate.any():
        return stays
    # The rest of that day's chain, and the start of the stay after it, move one tick too.
    is_delayed = is_immediate[stays.subject]
    start = np.where(is_delayed & (stays.start == origin), origin + 1, stays.start)
    stop = np.where(is_delayed & (stays.stop == origin), origin + 1, stays.stop)
    start[first[is_immediate]] = origin
    return replace(stays, start=start, stop=stop)


def _reasons_for_absence(stays: Stays, origin: int, n_present: int) -> Exclusions:
    """Count the history's subjects who have no open stay at the origin, by the reason."""
    first = first_stays(stays)
    last = np.append(first[1:], len(stays.subject)) - 1
    n_late = int((stays.start[first] > origin).sum())
    last_moves = stays.to[last[stays.stop[last] <= origin]]
    n_absorbed = int(stays.absorbing[last_moves[last_moves != STAYS]].sum())
    return [
        ("entered after the origin", n_late),
        ("absorbed by the origin", n_absorbed),
        ("no follow-up after the origin", len(first) - n_present - n_late - n_absorbed),
    ]


def _paths_from(origin: int, stays: Stays, at_origin: Ints, row_weights: Floats | None) -> Paths:
    """Give the paths that go on from the stays `at_origin`. `row_weights` are those of the history's rows."""
    member_of_subject = np.full(len(stays.ids), -1)
    member_of_subject[stays.subject[at_origin]] = np.arange(len(at_origin))
    member = member_of_subject[stays.subject]
    followed = np.flatnonzero((member >= 0) & (stays.stop > origin))
    paths = Paths(
        absorbing=stays.absorbing,
        initial=stays.state[at_origin],
        subject=member[followed],
        start=np.maximum(stays.start[followed], origin),
        stop=stays.stop[followed],
        state=stays.state[followed],
        to=stays.to[followed],
    )
    if row_weights is None:
        return paths
    stay_weights = row_weights[stays.table_row]
    return replace(paths, weight=stay_weights[followed], sampling=stay_weights[at_origin])
