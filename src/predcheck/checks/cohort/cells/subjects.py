"""Which prediction belongs to which member of the cohort."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from predcheck.arrays import Ints
from predcheck.checks.cohort.cells.entry import CohortAtOrigin
from predcheck.data.cohort.cube import Cube
from predcheck.data.cohort.history import History
from predcheck.data.cohort.predictions import Predictions
from predcheck.data.tables.labels import comparable
from predcheck.data.tables.pairing import Pairing
from predcheck.errors import InputError


def positions(wanted: pd.Index, among: pd.Series) -> Ints:
    """Give the position of each wanted id among some distinct ids, or −1."""
    wanted_ids, known_ids = comparable(pd.Series(wanted), among)
    if wanted_ids.equals(known_ids):
        return np.arange(len(wanted_ids))
    return np.asarray(pd.Index(known_ids).get_indexer(pd.Index(wanted_ids)))


def match_subjects(predictions: Predictions, cube: Cube, history: History, entry: CohortAtOrigin) -> Ints:
    """Give each member's position among the predicted subjects, or −1.

    Predictions without ids are in the history's order. Their number tells whether they are for its readable
    part, for all of it, or for the cohort alone.
    """
    member_ids = history.stays.ids[entry.subjects]
    if cube.ids is not None:
        return positions(member_ids, cube.ids)
    _refuse_sorted_apart(predictions, history)
    n_predicted = cube.values.shape[-1]
    if n_predicted == len(history.stays.ids):
        return entry.subjects
    all_ids = history.whole.ids.drop_duplicates().reset_index(drop=True)
    if n_predicted == len(all_ids):
        return positions(member_ids, all_ids)
    if n_predicted == len(member_ids):
        return np.arange(len(member_ids))
    raise InputError(
        f"{predictions.name} has {n_predicted:,} rows for {len(all_ids):,} subjects. Give its ids=."
    )


def _refuse_sorted_apart(predictions: Predictions, history: History) -> None:
    """Refuse to pair by order where the two pandas indexes show that the orders differ."""
    index = predictions.index
    history_index = history.table.frame.index
    if index is None or index.equals(history_index):
        return
    if not (index.is_monotonic_increasing and history_index.is_monotonic_increasing):
        raise InputError(
            f"{predictions.name} and the history have their indexes in different orders, so one has been "
            "sorted. Give the subject of each prediction with Predictions(ids=...)."
        )


def confirm_subjects(
    predictions: Predictions, cube: Cube, history: History, entry: CohortAtOrigin, describing: Sequence[str]
) -> None:
    """Refuse a pairing that the columns shared by the history and a table of predictions contradict.

    The `describing` columns, which the check uses to describe its subjects, must agree in any case.
    """
    table = predictions.table
    if table is None:
        return
    other_columns = {name.casefold() for name in table.names if name and name not in cube.key_columns}
    if other_columns.isdisjoint(name.casefold() for name in history.table.names):
        return
    predicted_ids = table.column(predictions.id_column).reset_index(drop=True).drop_duplicates()
    first_rows = predicted_ids.index.to_numpy()
    partners = positions(history.stays.ids[entry.subjects], predicted_ids.reset_index(drop=True))
    has_partner = partners >= 0
    pairing = Pairing(
        observed=history.table,
        simulated=table,
        ids=history.ids,
        simulated_id=None,
        rows=entry.table_rows[has_partner],
        partners=partners[has_partner],
        replicates=[first_rows],
    )
    pairing.confirm(strata=describing, endpoints={}, unrelated=cube.key_columns)
