"""The titles that the figures of a cohort share."""

from predcheck.checks.cohort.cells.cohort import CohortResult
from predcheck.words import count, label, listing

_MOST_NAMED_STATES = 4


def _with_unit(text: str, result: CohortResult) -> str:
    unit = result.options.time_unit
    return f"{text} ({unit})" if unit else text


def horizon_title(result: CohortResult) -> str:
    return _with_unit("Horizon", result)


def cohort_subtitle(result: CohortResult) -> str | None:
    """Say which probability is shown, and for whom. Of estimates made elsewhere, neither is known."""
    if not result.n_subjects:
        return None
    options = result.options
    estimand = "being in each state" if options.estimand == "occupation" else "ever entering each state"
    subjects = count(result.n_subjects, "subject")
    start_states = listing(result.start_states, _MOST_NAMED_STATES, "or")
    origin = _with_unit(label(options.origin), result)
    return f"Probability of {estimand}, for {subjects} in state {start_states} at time {origin}"
