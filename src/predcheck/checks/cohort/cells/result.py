"""What the results of all checks on a cohort have in common."""

from dataclasses import dataclass

import pandas as pd

from predcheck.checks.cohort.cells.options import CohortOptions
from predcheck.checks.shared.result import Result


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CohortResult(Result):
    """What every check on a cohort returns.

    Attributes
    ----------
    censoring : DataFrame
        One row for each subgroup. `adjustment` is what censoring was allowed to depend on: "none",
        "predicted risk", "strata", "Cox model" or "weights". `n_strata` is the number of strata before thin
        ones were merged. `p_value` is that of the test for a trend in predicted risk, where it was made.
    n_subjects : int
        The number of subjects in the cohort.
    start_states : tuple of str
        The states that they were in at the origin.
    all_states, absorbing_states : tuple of str
        The states of the history, and those of them that nobody leaves.
    """

    options: CohortOptions
    n_subjects: int
    start_states: tuple[str, ...]
    all_states: tuple[str, ...]
    absorbing_states: tuple[str, ...]
    censoring: pd.DataFrame
