"""The order of each subject's stays. A chain is several stays of no length at one time."""

import numpy as np

from predcheck.arrays import STAYS, Ints


def ending_states(state: Ints, to: Ints) -> Ints:
    """The state in which each stay leaves its subject."""
    return np.where(to == STAYS, state, to)


def order_of_stays(*, subject: Ints, start: Ints, stop: Ints, state: Ints | None, to: Ints) -> Ints:
    """The stays by subject and time. Times cannot order those of a chain, so their states do, if known."""
    order = _order_by_time(subject, start, stop)
    if state is None:
        return order
    ending = ending_states(state, to)
    for first, end in _chains(subject[order], start[order], stop[order]):
        chain = order[first:end].tolist()
        follows_a_stay = first > 0 and subject[order[first - 1]] == subject[chain[0]]
        if follows_a_stay:
            first_state = int(ending[order[first - 1]])
        else:
            first_state = _state_left_most(state[chain].tolist(), ending[chain].tolist())
        order[first:end] = _linked(chain, first_state, state, ending)
    return order


def _order_by_time(subject: Ints, start: Ints, stop: Ints) -> Ints:
    step = np.diff(subject)
    is_sorted = ((step > 0) | ((step == 0) & (start[1:] >= stop[:-1]))).all()
    if is_sorted:
        return np.arange(len(subject))
    return np.lexsort((stop, start, subject))


def _chains(subject: Ints, start: Ints, stop: Ints) -> list[tuple[int, int]]:
    """Among sorted stays, the position of each chain's first one, and the position after its last."""
    has_no_length = start == stop
    is_linked_to_next = (
        has_no_length[:-1] & has_no_length[1:] & (np.diff(subject) == 0) & (np.diff(start) == 0)
    )
    # The links switch on at a chain's first stay and off at its last.
    switches = np.flatnonzero(np.diff(is_linked_to_next, prepend=False, append=False))
    return list(zip(switches[::2].tolist(), (switches[1::2] + 1).tolist(), strict=True))


def _state_left_most(left: list[int], entered: list[int]) -> int:
    """A chain starts in the state that it leaves more often than it enters."""
    return max(left, key=lambda state: left.count(state) - entered.count(state))


def _linked(chain: list[int], first_state: int, state: Ints, ending: Ints) -> list[int]:
    """The stays of a chain so that each starts where the last ended. Any that do not fit come last.

    This is Hierholzer's walk, which uses every stay once, also where the chain revisits a state: go on while
    some unused stay starts in the present state, and at a dead end step back, listing the stays in reverse.
    """
    unused = list(chain)
    walk: list[int] = []
    in_reverse = []
    while True:
        present_state = ending[walk[-1]] if walk else first_state
        onward = next((stay for stay in unused if state[stay] == present_state), None)
        if onward is not None:
            unused.remove(onward)
            walk.append(onward)
        elif walk:
            in_reverse.append(walk.pop())
        else:
            return [*reversed(in_reverse), *unused]
