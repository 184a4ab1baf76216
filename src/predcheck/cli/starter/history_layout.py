"""The layout that `predcheck init` writes for a history whose columns do not have the usual names."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field

import pandas as pd

from predcheck.data.cohort.dates import holds_dates
from predcheck.data.cohort.history_columns import USUAL_NAMES
from predcheck.data.tables.columns import is_numeric
from predcheck.data.tables.labels import recode
from predcheck.data.tables.table import Table
from predcheck.words import label, listing

# What the name of a column in each role tends to contain.
_NAME_HINTS = {
    "id": r"id$|subj|pat|person|participant",
    "time": r"time|days|weeks|months|years|follow|fu|surv|dur|aval|^t$",
    "status": r"stat|event|outcome|dea[dt]h?|died|cause|fail|relaps|recur|cens|cnsr",
    "start": r"start|begin|entry|^t0$",
    "stop": r"stop|end|exit|^t1$",
    "from_state": r"from|source|current",
    "to_state": r"^to|next|dest|target",
}
_MOST_STATUS_CODES = 10
"""A column with more distinct values is not taken for a status or a state."""


@dataclass
class SuggestedLayout:
    """The lines under a history's `layout`. Those that the user must fill in are comments."""

    lines: list[str] = field(default_factory=list)
    open_keys: list[str] = field(default_factory=list)

    def leave_open(self, key: str, example: str) -> None:
        """Add a comment that shows how to state a key."""
        self.open_keys.append(key)
        self.lines.append(f"# {key}: {example}")


def history_layout(history: Table, predictions: Table) -> SuggestedLayout:
    """Suggest a column for each role that has none under a usual name.

    A role is filled only where one column fits it. The spec shows the choice, for the user to check.
    """
    roles = _roles(history)
    column_of = {}
    for role in roles:
        if column := history.find(*USUAL_NAMES[role]):
            column_of[role] = column

    layout = SuggestedLayout()
    predicted_ids = _predicted_ids(history, predictions)
    for role in roles:
        if role in column_of:
            continue
        candidates = _candidates(history, role, taken=column_of.values(), predicted_ids=predicted_ids)
        if len(candidates) == 1:
            column_of[role] = candidates[0]
            layout.lines.append(_line(role, candidates[0]))
        elif candidates or role != "id":  # A history can do without ids.
            choices = listing(candidates or history.names, last="or")
            choices = " ".join(choices.split())  # A line break in a name would end the comment.
            layout.leave_open(role, f"COLUMN  # One of {choices}")

    if "status" in column_of:
        _ask_what_codes_mean(layout, history, column_of["status"])
    end_times = [history.column(column_of[role]) for role in ("time", "stop") if role in column_of]
    if any(holds_dates(times) for times in end_times):
        layout.leave_open("origin_date", "COLUMN")
        layout.leave_open("unit", "years")
    return layout


def prediction_layout(history: Table, predictions: Table) -> list[str]:
    """The line that names the predictions' ids, if they have an unusual name that the history shares."""
    if predictions.find(*USUAL_NAMES["id"]):
        return []
    column = _shared_id_column(history, predictions)
    return [_line("id", column)] if column else []


def _line(role: str, column: str) -> str:
    return f"{role}: {json.dumps(column, ensure_ascii=False)}"


def _name_suggests(column: str, role: str) -> bool:
    return bool(re.search(_NAME_HINTS[role], column, re.IGNORECASE))


def _roles(history: Table) -> tuple[str, ...]:
    """The roles of the form that the history seems to have: a row a subject, an interval, or a stay."""

    def seems_to_have(role: str) -> bool:
        return any(_name_suggests(column, role) for column in history.names)

    if not (seems_to_have("start") and seems_to_have("stop")):
        return ("id", "status", "time")
    if seems_to_have("from_state") and seems_to_have("to_state"):
        return ("id", "from_state", "to_state", "start", "stop")
    return ("id", "status", "start", "stop")


def _shared_id_column(history: Table, predictions: Table) -> str | None:
    """The column of both tables whose name suggests an id, if there is just one."""
    shared = [column for column in predictions.names if history.find(column) and _name_suggests(column, "id")]
    return shared[0] if len(shared) == 1 else None


def _predicted_ids(history: Table, predictions: Table) -> pd.Series | None:
    column = predictions.find(*USUAL_NAMES["id"]) or _shared_id_column(history, predictions)
    if not column:
        return None
    return predictions.column(column).drop_duplicates()


def _candidates(
    history: Table, role: str, *, taken: Collection[str], predicted_ids: pd.Series | None
) -> list[str]:
    """The columns whose values suit the role; of those, the ones whose names do too, if there are any."""
    free = [column for column in history.names if column and column not in taken]
    by_values = [column for column in free if _values_suit(history.column(column), role, predicted_ids)]
    by_values_and_name = [column for column in by_values if _name_suggests(column, role)]
    return by_values_and_name or by_values


def _values_suit(values: pd.Series, role: str, predicted_ids: pd.Series | None) -> bool:
    if role == "id":
        return predicted_ids is not None and _holds_all(values, predicted_ids)
    if role not in ("time", "start", "stop"):
        return values.nunique() <= _MOST_STATUS_CODES
    # Two values are more likely a flag than a time, although everyone may start at 0.
    varies_enough = role == "start" or values.nunique() > 2
    holds_times = is_numeric(values) and values.min() >= 0 and varies_enough
    return holds_times or holds_dates(values)


def _holds_all(values: pd.Series, ids: pd.Series) -> bool:
    positions = recode(ids, values.dropna().drop_duplicates(), False)
    return bool((positions >= 0).all())


def _ask_what_codes_mean(layout: SuggestedLayout, history: Table, status_column: str) -> None:
    """Numbers other than 0 and 1 have no single reading, except in ADaM's CNSR."""
    if status_column.upper() == "CNSR":
        return
    codes = history.column(status_column).dropna().drop_duplicates()
    if not is_numeric(codes) or set(codes) <= {0, 1}:
        return
    lowest_code, *other_codes = sorted(codes)
    states = ", ".join(f"{label(code)}: NAME" for code in other_codes)
    layout.leave_open("censored", label(lowest_code))
    layout.leave_open("states", f"{{{states}}}")
