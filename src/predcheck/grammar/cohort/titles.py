"""The titles that the figures of a cohort share."""

from predcheck.checks.cohort.cells.cohort import CohortResult
from predcheck.checks.shared.keys import STATE
from predcheck.grammar.cohort.stat import reachable_rows
from predcheck.words import count, label, listing

_MOST_NAMED_STATES = 4


def _with_unit(text: str, result: CohortResult) -> str:
    unit = result.options.time_unit
    return f"{text} ({unit})" if unit else text


def horizon_title(result: CohortResult) -> str:
    return _with_unit("Horizon", result)


def _events(result: CohortResult) -> list[str]:
    """Give the states that are shown, other than those that the subjects start in."""
    states = reachable_rows(result)[STATE.name].unique()
    return [label(state) for state in states if label(state) not in result.start_states]


def _shows_risks(result: CohortResult) -> bool:
    """Tell whether each probability is that of an event having happened, so that it can only grow."""
    events = _events(result)
    n_states = reachable_rows(result)[STATE.name].nunique()
    if not result.n_subjects or len(events) < n_states:
        return False
    return result.options.estimand == "ever_entered" or set(events) <= set(result.absorbing_states)


def quantity(result: CohortResult) -> str:
    """Give the word for what is predicted."""
    return "risk" if _shows_risks(result) else "probability"


def _what_is_predicted(result: CohortResult) -> str:
    states = [label(state) for state in reachable_rows(result)[STATE.name].unique()]
    events = _events(result)
    if _shows_risks(result):
        return f"risk of {events[0]}" if len(events) == 1 else "risk of each event"
    if result.options.estimand == "ever_entered":
        return "probability of ever entering each state"
    if len(states) == 1:
        return f"probability of being in state {states[0]}"
    if len(result.start_states) == 1 and events and set(events) <= set(result.absorbing_states):
        risks = f"risk of {events[0]}" if len(events) == 1 else "risk of each event"
        return f"{risks}, and the probability of none"
    return "probability of being in each state"


def cohort_subtitle(result: CohortResult, opening: str) -> str | None:
    """Say what is shown, and for whom, as in "Calibration of the risk of Death (300 subjects)".

    `opening` is the words before "risk". Of estimates made elsewhere, nothing is known.
    """
    if not result.n_subjects:
        return None
    subjects = count(result.n_subjects, "subject")
    if result.options.origin:
        start_states = listing(result.start_states, _MOST_NAMED_STATES, "or")
        origin = label(result.options.origin)
        unit = result.options.time_unit
        when = f"{origin} {unit}" if unit else f"time {origin}"
        subjects += f" in state {start_states} at {when}"
    return f"{opening} {_what_is_predicted(result)} ({subjects})"
