"""What every result on a cohort says besides its measures: who was in it, and what was inferred."""

from typing import TypedDict

import numpy as np
import pandas as pd

from predcheck.arrays import Ints
from predcheck.checks.cohort.cells.cell import Columns
from predcheck.checks.cohort.cells.censoring import BY_COX, BY_RISK
from predcheck.checks.cohort.cells.cohort import Cohort
from predcheck.checks.cohort.cells.group import Group
from predcheck.checks.cohort.cells.options import CohortOptions
from predcheck.checks.shared.keys import Key
from predcheck.checks.shared.result import exclusion_table
from predcheck.data.tables.table import Table
from predcheck.words import count, label, listing


class Account(TypedDict):
    """The fields of a `CohortResult` that do not depend on the check."""

    stratum_keys: tuple[Key, ...]
    exclusions: pd.DataFrame
    notes: tuple[str, ...]
    censoring: pd.DataFrame
    inputs: tuple[Table, ...]
    stratum_sizes: tuple[int, ...]
    id_columns: tuple[str, ...]
    n_subjects: int
    start_states: tuple[str, ...]
    all_states: tuple[str, ...]
    absorbing_states: tuple[str, ...]


def censoring_columns(group: Group) -> Columns:
    """Give a group's row of the `censoring` table."""
    censoring = group.censoring
    return {"adjustment": censoring.method, "n_strata": censoring.n_strata, "p_value": censoring.p_value}


def _names(cohort: Cohort[CohortOptions], state_codes: Ints) -> tuple[str, ...]:
    return tuple(sorted(cohort.state_names[code] for code in state_codes.tolist()))


def account_of(cohort: Cohort[CohortOptions], censoring: pd.DataFrame | None = None) -> Account:
    """Describe a cohort. A check that estimates other groups than the cohort's gives their `censoring`."""
    if censoring is None:
        censoring = cohort.subgroup_table(
            (group.subgroup, censoring_columns(group)) for group in cohort.groups
        )
    members = cohort.members
    sources = members.sources.values()
    tables = [members.history.whole.table, *(source.whole_table for source in sources)]
    id_columns = [members.history.id_column, *(source.layout.id for source in sources)]
    start_states = np.flatnonzero(np.bincount(members.entry.paths.initial))
    is_absorbing = members.history.stays.absorbing
    return Account(
        stratum_keys=cohort.stratum_keys,
        exclusions=exclusion_table(members.entry.exclusions),
        notes=(*_input_notes(cohort), *_censoring_notes(cohort, censoring)),
        censoring=censoring,
        inputs=tuple(table for table in tables if table is not None),
        stratum_sizes=tuple(np.bincount(cohort.subgroups.codes).tolist()),
        id_columns=tuple(name for name in id_columns if name),
        n_subjects=len(members),
        start_states=_names(cohort, start_states),
        all_states=_names(cohort, np.arange(len(is_absorbing))),
        absorbing_states=_names(cohort, np.flatnonzero(is_absorbing)),
    )


def _input_notes(cohort: Cohort[CohortOptions]) -> list[str]:
    """Say how the history and the predictions were read."""
    history = cohort.members.history
    stays = history.stays
    notes = [
        f"{history.table.name} was read as {stays.description}, with the states {listing(stays.states)}."
    ]
    paths = cohort.members.entry.paths
    n_folded = int((paths.start == paths.stop).sum())
    if n_folded:
        notes.append(f"{count(n_folded, 'stay')} of no length were folded into same-day moves.")
    for source in cohort.members.sources.values():
        if source.table is not source.whole_table:
            landmark = label(cohort.options.origin)
            notes.append(f"Of {source.name}, only the predictions made at the landmark {landmark} were used.")
    return notes


def _censoring_notes(cohort: Cohort[CohortOptions], censoring: pd.DataFrame) -> list[str]:
    """Say what was decided about censoring without the user's word."""
    stated = cohort.everyone.censoring
    if stated.method == BY_COX:
        return [
            f"Censoring was modelled as log-linear in {listing(stated.continuous)}. For numbers that "
            "are codes, write factor(NAME) in censoring_by."
        ]
    n_adjusted = censoring["adjustment"].tolist().count(BY_RISK)
    if not n_adjusted:
        return []
    where = f" in {n_adjusted} of {len(censoring)} groups" if len(censoring) > 1 else ""
    return [
        f"Censoring depends on predicted risk{where}, so estimates were made within strata of that risk. "
        "censoring='independent' gives the plain ones."
    ]
