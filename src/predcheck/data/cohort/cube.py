"""Predicted probabilities in any layout, as one models × horizons × states × subjects array."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from predcheck.arrays import Floats
from predcheck.data.cohort.grids import arrange
from predcheck.data.cohort.prediction_columns import UNNAMED, PredictionColumns, PredictionLayout
from predcheck.data.tables.columns import as_numbers, is_numeric
from predcheck.data.tables.subjects import some_subjects
from predcheck.data.tables.table import Table
from predcheck.errors import InputError, check_limit
from predcheck.words import label

ARRAY_NAME = "The array of predictions"
_AXES = ("model", "horizon", "state", "subject")


@dataclass(frozen=True)
class Cube:
    """Predictions with the labels of their axes, before they are matched with a history."""

    values: Floats
    """Models × horizons × states × subjects. It is NaN where there is no prediction."""
    models: list[str]
    horizons: Floats
    states: list[str]
    ids: pd.Series | None
    """None for an array in the order of the history."""
    key_columns: tuple[str, ...] = ()
    """The table's columns that the cube was made from."""


def cube_of_array(
    array: Floats, ids: pd.Series | None, layout: PredictionLayout, chosen: Sequence[float]
) -> Cube:
    """From subjects × horizons × states. `chosen` are the horizons where the layout states none."""
    check_limit("predicted probabilities", array.size, ARRAY_NAME)
    horizons = np.array(list(layout.horizons.values() or chosen))
    states = list(layout.states) or [UNNAMED]
    n_subjects = len(array) if ids is None else len(ids)
    shape = (n_subjects, len(horizons), len(states))
    # An axis of one horizon or one state may be left out.
    if len(array) != n_subjects or _without_ones(array.shape[1:]) != _without_ones(shape[1:]):
        raise InputError(
            f"{ARRAY_NAME} has the shape {array.shape}, but its ids, horizons and states make {shape}. "
            "Give Predictions(array, horizons=..., states=...) a subjects × horizons × states array."
        )
    if ids is not None and not ids.is_unique:
        raise InputError(f"{ARRAY_NAME} has two rows for {some_subjects(ids[ids.duplicated()])}.")
    subjects_last = array.reshape(shape).transpose(1, 2, 0)
    return Cube(subjects_last[None], [layout.model or UNNAMED], horizons, states, ids)


def _without_ones(shape: Sequence[int]) -> list[int]:
    return [length for length in shape if length != 1]


def cube_of_table(table: Table, columns: PredictionColumns) -> Cube:
    """From a long or a wide table."""
    keys = {role: table.column(name) for role, name in columns.keys.items()}
    levels, values = arrange(table, keys, [_probabilities(table, name) for name in columns.values])
    # A role without a key column gets an axis of length 1.
    shape = [len(levels[role]) if role in levels else 1 for role in _AXES]
    values = values.reshape(len(columns.values), *shape)
    if len(columns.values) > 1:
        # The columns of a wide table take the place of their role's axis.
        wide_role = "horizon" if len(columns.horizons) > 1 else "state"
        values = values.swapaxes(0, 1 + _AXES.index(wide_role))

    horizons: Floats = np.array(columns.horizons)
    if "horizon" in levels:
        where = table.where(columns.keys["horizon"])
        horizons = as_numbers(levels["horizon"], where, notation=table.notation)
    return Cube(
        values=values[0],
        models=[label(name) for name in levels.get("model", [UNNAMED])],
        horizons=horizons,
        states=[label(name) for name in levels.get("state", columns.states)],
        ids=levels["subject"],
        key_columns=(*columns.keys.values(), *columns.values),
    )


def _probabilities(table: Table, name: str) -> Floats:
    """Unlike a time, a single-precision probability is never compared for equality, so it is only cast."""
    column = table.column(name, "probability")
    if is_numeric(column):
        return np.asarray(column.to_numpy(float))
    return table.numbers(name, "probability")
