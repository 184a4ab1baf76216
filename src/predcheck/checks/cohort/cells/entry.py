"""Who is in the cohort at the origin, and their paths from then on."""

from dataclasses import dataclass

import numpy as np

from predcheck.arrays import STAYS, Ints
from predcheck.checks.cohort.cells.options import CohortOptions
from predcheck.checks.cohort.cells.states import state_named
from predcheck.data.cohort.history import History
from predcheck.data.cohort.stays import find_state
from predcheck.errors import InputError
from predcheck.numerics.cohort.paths import Paths
from predcheck.words import label


@dataclass(frozen=True)
class CohortAtOrigin:
    origin: int
    subjects: Ints
    """Among the history's subjects."""
    table_rows: Ints
    """The history's row for the stay at the origin."""
    paths: Paths
    """With same-day chains not yet folded."""
    exclusions: list[tuple[str, int]]


def enter(history: History, options: CohortOptions) -> CohortAtOrigin:
    stays = history.stays
    origin = int(stays.clock.ticks(np.array([options.origin]))[0])
    subject, start, stop = stays.subject, stays.start, stays.stop
    first = np.flatnonzero(np.diff(subject, prepend=-1))
    last = np.append(first[1:], len(subject)) - 1
    # An event at the very start of a first row, at the origin, comes just after the origin.
    at_once = ((stop == origin) & (start == origin) & (stays.to != STAYS))[first]
    if at_once.any():
        start, stop = (times + (at_once[subject] & (times == origin)) for times in (start, stop))
        start[first[at_once]] = origin
    current = np.flatnonzero((start <= origin) & (origin < stop) & ~stays.absorbing[stays.state])
    n_late = int((start[first] > origin).sum())
    is_over = stop[last] <= origin
    n_absorbed = int((is_over & (stays.to[last] != STAYS) & stays.absorbing[stays.to[last]]).sum())
    exclusions = [
        ("entered after the origin", n_late),
        ("absorbed by the origin", n_absorbed),
        ("no follow-up after the origin", len(first) - len(current) - n_late - n_absorbed),
    ]
    if options.start_state is not None:
        in_state = stays.state[current] == find_state(
            state_named(options.start_state, history), stays.states, "start_state"
        )
        exclusions.append(("in another state at the origin", int((~in_state).sum())))
        current = current[in_state]
    if not len(current):
        reasons = "; ".join(f"{reason}: {n:,}" for reason, n in exclusions if n)
        raise InputError(
            f"{history.table.name} has no subject at the origin {label(options.origin)} ({reasons})."
        )
    number = np.full(len(stays.ids), -1)
    number[subject[current]] = np.arange(len(current))
    kept = np.flatnonzero((number[subject] >= 0) & (stop > origin))
    weight = sampling = None
    if options.weights:
        of_rows = history.table.numbers_or_missing(history.table.require(options.weights, "weights"))
        weight = of_rows[stays.table_row[kept]]
        sampling = of_rows[stays.table_row[current]]
    columns = (
        number[subject[kept]],
        np.maximum(start[kept], origin),
        stop[kept],
        stays.state[kept],
        stays.to[kept],
    )
    paths = Paths(stays.absorbing, stays.state[current], *columns, weight, sampling)
    return CohortAtOrigin(origin, subject[current], stays.table_row[current], paths, exclusions)
