"""The layout that `predcheck init` writes for a history whose columns do not have the usual names."""

import json
import re

import pandas as pd

from predcheck.data.cohort.dates import holds_dates
from predcheck.data.cohort.history import USUAL_NAMES
from predcheck.data.tables.columns import is_numeric
from predcheck.data.tables.keys import recode
from predcheck.data.tables.table import Table
from predcheck.words import label, listing

_HINTS = {
    "id": r"id$|subj|pat|person|participant",
    "time": r"time|days|weeks|months|years|follow|fu|surv|dur|aval|^t$",
    "status": r"stat|event|outcome|dea[dt]h?|died|cause|fail|relaps|recur|cens|cnsr",
    "start": r"start|begin|entry|^t0$",
    "stop": r"stop|end|exit|^t1$",
    "from_state": r"from|source|current",
    "to_state": r"^to|next|dest|target",
}
_MOST_STATUS_CODES = 10


def _could_be(role: str, column: pd.Series, predicted_ids: pd.Series | None) -> bool:
    if role == "id":
        return predicted_ids is not None and bool(
            (recode(predicted_ids, column.dropna().drop_duplicates(), False) >= 0).all()
        )
    if role in ("time", "start", "stop"):
        is_time = is_numeric(column) and column.min() >= 0 and (role == "start" or column.nunique() > 2)
        return bool(is_time or holds_dates(column))
    return bool(column.nunique() <= _MOST_STATUS_CODES)


def _candidates(history: Table, role: str, taken: list[str], predicted_ids: pd.Series | None) -> list[str]:
    """The columns whose values suit the role; of those, the ones whose names do too, if there are any."""
    free = [name for name in history.names if name and name not in taken]
    fitting = [name for name in free if _could_be(role, history.column(name), predicted_ids)]
    return [name for name in fitting if re.search(_HINTS[role], name, re.IGNORECASE)] or fitting


def _roles(history: Table) -> tuple[str, ...]:
    def is_named(role: str) -> bool:
        return any(re.search(_HINTS[role], name, re.IGNORECASE) for name in history.names)

    if not (is_named("start") and is_named("stop")):
        return ("id", "status", "time")
    if is_named("from_state") and is_named("to_state"):
        return ("id", "from_state", "to_state", "start", "stop")
    return ("id", "status", "start", "stop")


def _shared_id(history: Table, predictions: Table) -> str | None:
    shared = [
        name for name in predictions.names if history.find(name) and re.search(_HINTS["id"], name, re.I)
    ]
    return shared[0] if len(shared) == 1 else None


def _line(role: str, column: str) -> str:
    return f"{role}: {json.dumps(column, ensure_ascii=False)}"


def layout_lines(history: Table, predictions: Table) -> tuple[list[str], list[str]]:
    """The lines of the layout, and the keys that the user must still fill in.

    A role is filled only where one column fits it. The spec shows the choice, for the user to check.
    """
    id_name = predictions.find(*USUAL_NAMES["id"]) or _shared_id(history, predictions)
    predicted_ids = predictions.column(id_name).drop_duplicates() if id_name else None
    roles = _roles(history)
    found = {role: name for role in roles if (name := history.find(*USUAL_NAMES[role]))}
    lines, open_keys = [], []
    for role in [role for role in roles if role not in found]:
        candidates = _candidates(history, role, list(found.values()), predicted_ids)
        if len(candidates) == 1:
            found[role] = candidates[0]
            lines.append(_line(role, candidates[0]))
        elif candidates or role != "id":
            open_keys.append(role)
            choices = " ".join(listing(candidates or history.names, last="or").split())
            lines.append(f"# {role}: COLUMN  # One of {choices}")
    if "status" in found and found["status"].upper() != "CNSR":
        codes = history.column(found["status"]).dropna().unique()
        if is_numeric(pd.Series(codes)) and not set(codes) <= {0, 1}:
            open_keys += ["censored", "states"]
            named = ", ".join(f"{label(code)}: NAME" for code in sorted(codes)[1:])
            lines += [f"# censored: {label(min(codes))}", f"# states: {{{named}}}"]
    if any(holds_dates(history.column(found[role])) for role in ("time", "stop") if role in found):
        open_keys += ["origin_date", "unit"]
        lines += ["# origin_date: COLUMN", "# unit: years"]
    return lines, open_keys


def prediction_layout_lines(history: Table, predictions: Table) -> list[str]:
    name = None if predictions.find(*USUAL_NAMES["id"]) else _shared_id(history, predictions)
    return [_line("id", name)] if name else []
