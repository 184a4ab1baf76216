"""What happens to the cohort between one horizon and the next."""

import numpy as np
import pandas as pd

from predcheck.arrays import STAYS, Values
from predcheck.checks.cohort.cells.cell import Columns
from predcheck.checks.cohort.cells.cohort import Cohort
from predcheck.checks.cohort.cells.group import Group
from predcheck.checks.cohort.cells.options import CohortOptions


def span_table(cohort: Cohort[CohortOptions]) -> pd.DataFrame:
    """Count, in each subgroup, the subjects at risk, the moves and the censorings of each span of time."""
    paths = cohort.everyone.paths
    destinations = np.flatnonzero(np.bincount(paths.to[paths.to != STAYS])).tolist()
    destinations.sort(key=lambda code: (paths.absorbing[code], cohort.state_names[code]))
    return cohort.subgroup_table(
        (group.subgroup, _span_columns(cohort, group, destinations)) for group in cohort.groups
    )


def _span_columns(cohort: Cohort[CohortOptions], group: Group, destinations: list[int]) -> Columns:
    horizons = cohort.predicted.horizons
    start_ticks = np.append(cohort.members.entry.origin, group.horizons[:-1])
    columns: dict[str, Values] = {
        "start": np.append(cohort.options.origin, horizons[:-1]),
        "end": horizons,
        "at_risk": group.paths.n_at_risk(start_ticks + 1),  # What happens at its start is not in the span.
    }
    n_moves = np.diff(group.paths.n_moves_by(group.horizons), axis=0, prepend=0)
    for code in destinations:
        columns[f"to {cohort.state_names[code]}"] = n_moves[:, code]
    columns["censored"] = np.diff(group.paths.n_censored_by(group.horizons), prepend=0)
    return columns
