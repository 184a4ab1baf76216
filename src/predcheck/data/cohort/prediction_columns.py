"""Which columns of a table of predictions are its keys, and which hold the probabilities."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from predcheck.data.tables.columns import is_numeric
from predcheck.data.tables.table import Table
from predcheck.errors import InputError
from predcheck.options import Options, as_list, as_number_list, as_pairs
from predcheck.words import label, listing

UNNAMED = ""
NUMBERED_STATE = re.compile(r"pstate[._]?(\d+)", re.IGNORECASE)
"""As mstate's probtrans names its columns."""
_USUAL_NAMES = {
    "id": ("id", "subject", "usubjid"),
    "horizon": ("horizon", "time"),
    "state": ("state",),
    "probability": ("probability", "risk"),
    "model": ("model",),
    "landmark": ("landmark",),
}
_NAME_THEM = "Name it, or the columns of a wide table, with Predictions(...)."


def _horizon_columns(value: Any) -> Any:
    items = value if isinstance(value, Mapping) else as_number_list(value)
    pairs = as_pairs(items)
    return {label(item): item for item in items} if pairs is None else pairs


def _state_items(value: Any) -> Any:
    return (
        [f"{column}={name}" for column, name in value.items()]
        if isinstance(value, Mapping)
        else as_list(value)
    )


class PredictionLayout(Options):
    id: str | None = Field(None, description="The subject column (id).")
    horizon: str | None = Field(None, description="The horizon column (horizon, time).")
    state: str | None = Field(None, description="The state column (state).")
    probability: str | None = Field(None, description="The probability column (probability, risk).")
    model: str | None = Field(None, description="The column that names the model (model).")
    landmark: str | None = Field(None, description="The column with each prediction's origin (landmark).")
    states: Annotated[
        Sequence[str],
        BeforeValidator(
            _state_items, json_schema_input_type=str | float | list[str | float] | dict[str, str]
        ),
    ] = Field(
        (),
        description="The states of an array or of pstate1, pstate2, ...; the columns of a table wide by "
        "state, or the state of each, such as p1=Well,p2=Ill; or the one state.",
    )
    horizons: Annotated[
        Mapping[str, float],
        BeforeValidator(_horizon_columns, json_schema_input_type=dict[str, float] | list[float]),
    ] = Field(
        {}, description="The horizons of an array, or the horizon of each column, such as risk1=1,risk5=5."
    )

    def refuse_unused(self) -> None:
        if self.horizon:
            self.refuse_stated(["horizons"], "beside a horizon column; choose horizons in the check")
        if self.state:
            self.refuse_stated(["states"], "beside a state column; choose states in the check")


def find_column(table: Table, layout: PredictionLayout, role: str) -> str | None:
    if stated := getattr(layout, role):
        return table.require(stated, role)
    found = table.find_all(_USUAL_NAMES[role])
    if role == "probability" and len(found) > 1:  # A risk group such as "high" is no probability.
        found = [name for name in found if not np.isnan(table.numbers_or_missing(name)).all()]
    return table.one_of(found, f"Predictions({role}=...) or --predictions-{role}", are_codes=role == "id")


def id_column(table: Table, layout: PredictionLayout) -> str:
    found = find_column(table, layout, "id")
    return found or table.require("id", "id", "Name it with Predictions(id=...) or --predictions-id.")


@dataclass(frozen=True)
class PredictionColumns:
    keys: dict[str, str]
    """By role, for those of model, horizon, state and subject that have a column."""
    values: list[str]
    horizons: list[float]
    """Without a horizon column: of each of the values, or the one that they share."""
    states: list[str]
    """Without a state column: of each of the values, or the one that they share."""

    @classmethod
    def of(
        cls, table: Table, layout: PredictionLayout, is_state: Callable[[str], bool], chosen: Sequence[float]
    ) -> "PredictionColumns":
        """`chosen` are the check's horizons. One alone is that of a table which names none."""
        subject = id_column(table, layout)
        state, probability = (find_column(table, layout, role) for role in ("state", "probability"))
        if state:
            layout.refuse_stated(["states"], "beside a state column; choose states in the check")
        by_horizon = _columns_by_horizon(table, layout)
        horizon = None if layout.horizons else _horizon_column(table, layout, subject, bool(by_horizon))
        roles = {
            "model": find_column(table, layout, "model"),
            "horizon": horizon,
            "state": state,
            "subject": subject,
        }
        keys = {role: name for role, name in roles.items() if name}
        one_state = list(layout.states) or [UNNAMED]
        if by_horizon and not horizon:
            layout.refuse_stated(["probability"], "for a table that is wide by horizon")
            _require_one_state(table, one_state)
            if not layout.horizons:
                _refuse_stray_columns(
                    table, keys, list(by_horizon), "horizon", "horizons={'risk1': 1, 'risk5': 5}"
                )
            return cls(keys, list(by_horizon), list(by_horizon.values()), one_state)
        horizons = [] if horizon else list(layout.horizons.values() or chosen)
        if not horizon and len(horizons) != 1:
            table.require(next(iter(layout.horizons), "horizon"), "horizon", _NAME_THEM)
        by_state = {} if state or layout.probability else _columns_by_state(table, layout, is_state)
        if probability and by_state and not layout.states:
            raise table.two_readings(
                probability, next(iter(by_state)), "Predictions(probability=...) or states="
            )
        if by_state:
            if not layout.states:
                _refuse_stray_columns(table, keys, list(by_state), "state of the history", "states=[...]")
            return cls(keys, list(by_state), horizons, list(by_state.values()))
        probability = probability or table.require(
            next(
                (name for name in layout.states if len(layout.states) > 1 and not table.find(name)),
                "probability",
            ),
            "probability",
            _NAME_THEM,
        )
        _require_one_state(table, one_state)
        return cls(keys, [probability], horizons, one_state)


def _require_one_state(table: Table, states: list[str]) -> None:
    if len(states) > 1:
        raise InputError(f"{table.name} has no state column, so states must name its one state.")


def _columns_by_horizon(table: Table, layout: PredictionLayout) -> dict[str, float]:
    if not layout.horizons:
        return {name: float(name) for name in table.names if re.fullmatch(r"\d+\.?\d*", name)}
    if table.find("horizon"):
        layout.refuse_stated(["horizons"], "beside a horizon column; choose horizons in the check")
    (name, horizon), *others = layout.horizons.items()
    is_bare_number = not others and name == label(horizon) and not table.find(name)
    return {} if is_bare_number else dict(layout.horizons)


def _horizon_column(table: Table, layout: PredictionLayout, subject: str, is_wide: bool) -> str | None:
    """A time column may be the follow-up instead. Horizons are the same for all subjects, and it is not."""
    time = table.find("time")
    has_rival = is_wide or table.find("horizon")
    if time and has_rival and not layout.horizon:
        n_cells = table.column(time).nunique() * table.column(subject).nunique()
        if n_cells > 2 * len(table):
            return table.find("horizon")
    return find_column(table, layout, "horizon")


def _columns_by_state(
    table: Table, layout: PredictionLayout, is_state: Callable[[str], bool]
) -> dict[str, str]:
    if not layout.states:
        return {name: name for name in table.names if is_state(name)}
    if all(map(table.find, layout.states)):
        return {name: name for name in layout.states}
    if pairs := as_pairs(layout.states):
        return {table.require(column, "states"): name for column, name in pairs.items()}
    numbered = sorted(
        (int(found[1]), name) for name in table.names if (found := NUMBERED_STATE.fullmatch(name))
    )
    if numbered and len(numbered) != len(layout.states):
        raise InputError(
            f"{table.name} has {listing(name for _, name in numbered)}, so states must name as many."
        )
    return {column: name for (_, column), name in zip(numbered, layout.states, strict=False)}


def _refuse_stray_columns(
    table: Table, keys: Mapping[str, str], taken: list[str], what: str, option: str
) -> None:
    """Refuse a further column that looks like predictions, since its name is then probably a slip."""
    landmark = table.find("landmark")
    for name in table.names:
        if name in (*keys.values(), *taken, landmark, "") or re.fullmatch(r"se\d+", name):
            continue
        column = table.column(name)
        if not is_numeric(column) or not column.dropna().between(0, 1).all() or not (column % 1 > 0).any():
            continue
        has_row_for_each = len(table) == table.column(keys["subject"]).nunique()
        # A covariate has one value for each subject.
        if (
            has_row_for_each
            or column.groupby(table.column(keys["subject"]), observed=True).nunique().max() > 1
        ):
            raise InputError(
                f"{table.where(name)} holds probabilities, but is named after no {what}. Rename it, or name "
                f"the columns to use, as in Predictions({option})."
            )
