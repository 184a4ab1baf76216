"""The titles that the figures of a cohort share."""

from predcheck.checks.cohort.cells.result import CohortResult
from predcheck.checks.shared.keys import STATE
from predcheck.grammar.cohort.stat import reachable_rows
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.size import is_single_column
from predcheck.words import count, label, listing

_MOST_NAMED_STATES = 4


def _with_unit(text: str, result: CohortResult) -> str:
    unit = result.options.time_unit
    return f"{text} ({unit})" if unit else text


def horizon_title(result: CohortResult) -> str:
    return _with_unit("Horizon", result)


def _drawn_states(result: CohortResult) -> list[str]:
    return [label(state) for state in reachable_rows(result)[STATE.name].unique()]


def _events(result: CohortResult) -> list[str]:
    """Give the states that are drawn, other than those that the subjects start in."""
    return [state for state in _drawn_states(result) if state not in result.start_states]


def _shows_risks(result: CohortResult) -> bool:
    """Tell whether each probability is that of an event having happened, so that it can only grow."""
    events = _events(result)
    if not result.n_subjects or events != _drawn_states(result):
        return False
    return result.options.estimand == "ever_entered" or set(events) <= set(result.absorbing_states)


def quantity(result: CohortResult) -> str:
    """Give the word for what is predicted."""
    return "risk" if _shows_risks(result) else "probability"


def _what_is_predicted(result: CohortResult) -> str:
    events = _events(result)
    risk = "risk" if len(events) == 1 else "risk of each event"
    if _shows_risks(result):
        return risk
    if result.options.estimand == "ever_entered":
        return "probability of ever entering each state"
    if len(_drawn_states(result)) == 1:
        return "probability of being in a state"
    if len(result.start_states) == 1 and set(events) <= set(result.absorbing_states):
        return f"{risk} and the probability of no event"
    return "probability of being in each state"


def cohort_subtitle(result: CohortResult, settings: FigureSettings, opening: str) -> str | None:
    """Say what is shown, and for whom, as in "Calibration of the risk (Death; 300 subjects)".

    `opening` is the words before "risk". Of estimates made elsewhere, nothing is known.
    """
    if not result.n_subjects:
        return None
    names = settings.names_of_levels(STATE.name)
    subjects = count(result.n_subjects, "subject")
    if result.options.origin:
        start_states = [names.get(state, state) for state in result.start_states]
        origin = label(result.options.origin)
        unit = result.options.time_unit
        when = f"{origin} {unit}" if unit else f"time {origin}"
        subjects += f" in state {listing(start_states, _MOST_NAMED_STATES, 'or')} at {when}"
    states = _drawn_states(result)
    if len(states) == 1:
        subjects = f"{names.get(states[0], states[0])}; {subjects}"
    separator = "\n" if is_single_column(settings) else " "
    return f"{opening} {_what_is_predicted(result)}{separator}({subjects})"
