"""Which columns of a table of predictions are its keys, and which hold the probabilities.

A long table has one column of probabilities. A wide one has a column for each horizon, or for each state.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from predcheck.data.tables.columns import is_numeric
from predcheck.data.tables.names import ID_NAMES
from predcheck.data.tables.table import Table
from predcheck.errors import InputError
from predcheck.options import Options, as_list, as_number_list, as_pairs
from predcheck.words import label, listing

UNNAMED = ""
"""The name of a model or a state to which the predictions give none."""
NUMBERED_STATE = re.compile(r"pstate[._]?(\d+)", re.IGNORECASE)
"""As mstate's probtrans names its columns."""
_STANDARD_ERROR = re.compile(r"se\d+")
_NUMBER = re.compile(r"\d+\.?\d*")
_USUAL_NAMES = {
    "id": ID_NAMES,
    "horizon": ("horizon", "time"),
    "state": ("state",),
    "probability": ("probability", "risk"),
    "model": ("model",),
    "landmark": ("landmark",),
}
"""For each role, which is also the field of `PredictionLayout` that can name its column."""
_NAME_THEM = "Name it, or the columns of a wide table, with Predictions(...)."
_BESIDE_HORIZON_COLUMN = "beside a horizon column; choose horizons in the check"
_BESIDE_STATE_COLUMN = "beside a state column; choose states in the check"


def _horizons_by_column(value: object) -> Mapping[str, object]:
    """From a mapping, from items such as "risk5=5", or from numbers, which then name their own columns."""
    items = value if isinstance(value, Mapping) else as_number_list(value)
    pairs = as_pairs(items)
    if pairs is None:
        return {label(item): item for item in items}
    return pairs


def _state_items(value: object) -> object:
    """Names, or a mapping of columns to names, which is kept as items such as "p1=Well"."""
    if isinstance(value, Mapping):
        return [f"{column}={name}" for column, name in value.items()]
    return as_list(value)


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
        BeforeValidator(_horizons_by_column, json_schema_input_type=dict[str, float] | list[float]),
    ] = Field(
        {}, description="The horizons of an array, or the horizon of each column, such as risk1=1,risk5=5."
    )

    def refuse_unused(self) -> None:
        if self.horizon:
            self.refuse_stated(["horizons"], _BESIDE_HORIZON_COLUMN)
        if self.state:
            self.refuse_stated(["states"], _BESIDE_STATE_COLUMN)


def find_column(table: Table, layout: PredictionLayout, role: str) -> str | None:
    """The stated column for a role, or else the one with a usual name."""
    stated: str | None = getattr(layout, role)
    if stated:
        return table.require(stated, role)
    names = table.find_all(_USUAL_NAMES[role])
    if role == "probability" and len(names) > 1:  # A risk group such as "high" is no probability.
        names = [name for name in names if not np.isnan(table.numbers_or_missing(name)).all()]
    return table.one_of(names, _how_to_state(role), are_codes=role == "id")


def id_column(table: Table, layout: PredictionLayout) -> str:
    """The subject column, which every table of predictions needs."""
    return find_column(table, layout, "id") or table.require(
        "id", "id", f"Name it with {_how_to_state('id')}."
    )


def _how_to_state(role: str) -> str:
    return f"Predictions({role}=...) or --predictions-{role}"


@dataclass(frozen=True)
class PredictionColumns:
    """The layout that a table was found to have."""

    keys: dict[str, str]
    """By role, for those of model, horizon, state and subject that have a column, in that order."""
    values: list[str]
    """The columns of probabilities."""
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
        state = find_column(table, layout, "state")
        probability = find_column(table, layout, "probability")
        if state:
            layout.refuse_stated(["states"], _BESIDE_STATE_COLUMN)
        by_horizon = _columns_by_horizon(table, layout)
        horizon = _horizon_column(table, layout, subject, may_be_wide=bool(by_horizon))
        model = find_column(table, layout, "model")
        roles = {"model": model, "horizon": horizon, "state": state, "subject": subject}
        keys = {role: name for role, name in roles.items() if name}

        if by_horizon and not horizon:
            layout.refuse_stated(["probability"], "for a table that is wide by horizon")
            states = _one_state(table, layout)
            if not layout.horizons:
                example = "horizons={'risk1': 1, 'risk5': 5}"
                _refuse_stray_columns(table, keys, by_horizon, named_after="horizon", example=example)
            return cls(keys, list(by_horizon), list(by_horizon.values()), states)

        horizons = [] if horizon else _one_horizon(table, layout, chosen)
        by_state = {} if state or layout.probability else _columns_by_state(table, layout, is_state)
        if not by_state:
            probability = probability or _require_probability(table, layout)
            return cls(keys, [probability], horizons, _one_state(table, layout))

        if not layout.states:
            if probability:
                first_state = next(iter(by_state))
                raise table.two_readings(probability, first_state, "Predictions(probability=...) or states=")
            _refuse_stray_columns(
                table, keys, by_state, named_after="state of the history", example="states=[...]"
            )
        return cls(keys, list(by_state), horizons, list(by_state.values()))


def _one_state(table: Table, layout: PredictionLayout) -> list[str]:
    if len(layout.states) > 1:
        raise InputError(f"{table.name} has no state column, so states must name its one state.")
    return list(layout.states) or [UNNAMED]


def _one_horizon(table: Table, layout: PredictionLayout, chosen: Sequence[float]) -> list[float]:
    """For a table that names no horizon. It lacks a column unless just one horizon has been stated."""
    horizons = list(layout.horizons.values() or chosen)
    if len(horizons) != 1:
        table.require("horizon", "horizon", _NAME_THEM)
    return horizons


def _require_probability(table: Table, layout: PredictionLayout) -> str:
    """Refuse a table without probabilities. If several states are stated, name the first that it lacks."""
    expected = "probability"
    if len(layout.states) > 1:
        expected = next((name for name in layout.states if not table.find(name)), expected)
    return table.require(expected, "probability", _NAME_THEM)


def _columns_by_horizon(table: Table, layout: PredictionLayout) -> dict[str, float]:
    """The horizon of each column of a table that is wide by horizon: as stated, or as they are named."""
    if not layout.horizons:
        return {name: float(name) for name in table.names if _NUMBER.fullmatch(name)}
    if table.find("horizon"):
        layout.refuse_stated(["horizons"], _BESIDE_HORIZON_COLUMN)
    if len(layout.horizons) == 1:
        ((name, horizon),) = layout.horizons.items()
        if name == label(horizon) and not table.find(name):  # It is the horizon of the whole table.
            return {}
    return dict(layout.horizons)


def _horizon_column(table: Table, layout: PredictionLayout, subject: str, *, may_be_wide: bool) -> str | None:
    """A time column may be the follow-up instead. Horizons are the same for all subjects, and it is not."""
    if layout.horizons:
        return None
    time = table.find("time")
    has_other_horizons = may_be_wide or table.find("horizon")
    if time and has_other_horizons and not layout.horizon:
        n_combinations = table.column(time).nunique() * table.column(subject).nunique()
        most_are_absent = n_combinations > 2 * len(table)
        if most_are_absent:
            return table.find("horizon")
    return find_column(table, layout, "horizon")


def _columns_by_state(
    table: Table, layout: PredictionLayout, is_state: Callable[[str], bool]
) -> dict[str, str]:
    """The state of each column of a table that is wide by state."""
    if not layout.states:
        return {name: name for name in table.names if is_state(name)}
    if all(table.find(name) for name in layout.states):
        return {name: name for name in layout.states}
    if pairs := as_pairs(layout.states):
        return {table.require(column, "states"): state for column, state in pairs.items()}
    numbered = _numbered_columns(table)
    if not numbered:
        return {}
    if len(numbered) != len(layout.states):
        raise InputError(f"{table.name} has {listing(numbered)}, so states must name as many.")
    return dict(zip(numbered, layout.states, strict=True))


def _numbered_columns(table: Table) -> list[str]:
    """pstate1, pstate2 and so on, in the order of their numbers."""
    numbered = []
    for name in table.names:
        if parts := NUMBERED_STATE.fullmatch(name):
            numbered.append((int(parts[1]), name))
    return [name for _, name in sorted(numbered)]


def _refuse_stray_columns(
    table: Table, keys: Mapping[str, str], values: Collection[str], *, named_after: str, example: str
) -> None:
    """Refuse a further column that looks like predictions, since its name is then probably a slip."""
    explained = {*keys.values(), *values, table.find("landmark"), ""}
    for name in table.names:
        if name in explained or _STANDARD_ERROR.fullmatch(name):
            continue
        column = table.column(name)
        if _holds_fractions(column) and not _is_covariate(column, table.column(keys["subject"])):
            raise InputError(
                f"{table.where(name)} holds probabilities, but is named after no {named_after}. Rename it, "
                f"or name the columns to use, as in Predictions({example})."
            )


def _holds_fractions(column: pd.Series) -> bool:
    """Whether all values are between 0 and 1, and not all are 0 or 1."""
    return is_numeric(column) and bool(column.dropna().between(0, 1).all() and (column % 1 > 0).any())


def _is_covariate(column: pd.Series, ids: pd.Series) -> bool:
    """Whether subjects have several rows, and the column one value for each subject."""
    if len(ids) == ids.nunique():
        return False
    varies = column.groupby(ids, observed=True).nunique().max() > 1
    return not varies
