"""The filters whose text points to one subject, which a report without individual data must not print."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from predcheck.data.files.spelling import Notation
from predcheck.data.tables.conditions import Condition
from predcheck.data.tables.names import ID_NAMES, column_key
from predcheck.data.tables.table import Table

_USUAL_ID_COLUMNS = (*ID_NAMES, "subjid")


def _names_a_subject(condition: Condition, table: Table, id_columns: Sequence[str]) -> bool:
    """Whether the condition is on an id, or one of its values belongs to a single subject."""
    if not table.find(condition.column):
        return False
    ids = table.find_all([*id_columns, *_USUAL_ID_COLUMNS])
    if any(column_key(name) == column_key(condition.column) for name in ids):
        return True
    if condition.is_ordering:
        return False
    column = table.column(condition.column)
    subjects = table.column(ids[0]) if ids else pd.Series(np.arange(len(column)))
    every_row = np.ones(len(column), bool)
    for value in condition.values:
        has_value = replace(condition, comparison="==", values=(value,)).holds(column, every_row, Notation())
        if subjects[has_value].nunique() == 1:
            return True
    return False


def hidden_filters(
    filters: Sequence[str], tables: Sequence[Table], id_columns: Sequence[str]
) -> dict[str, str]:
    """The text to show in place of each filter that points to a subject."""
    shown = {}
    for text in filters:
        condition = Condition.parse(text)
        if any(_names_a_subject(condition, table, id_columns) for table in tables):
            shown[condition.text] = f"{condition.column} {condition.comparison} (hidden)"
    return shown
