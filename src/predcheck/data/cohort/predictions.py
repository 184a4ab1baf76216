"""Predicted probabilities in any layout, as one models × horizons × states × subjects array."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from predcheck.arrays import Floats, Ints
from predcheck.data.cohort.grids import arrange
from predcheck.data.cohort.prediction_columns import (
    UNNAMED,
    PredictionColumns,
    PredictionLayout,
    find_column,
    id_column,
)
from predcheck.data.cohort.stays import some_subjects
from predcheck.data.tables.columns import as_numbers, is_numeric, plain_column
from predcheck.data.tables.reading import TableLike, as_table, is_path
from predcheck.data.tables.table import Table
from predcheck.errors import InputError, UnusedOption, check_limit
from predcheck.keywords import LevelsLike, NumbersLike, stated_options, with_options
from predcheck.options import as_list
from predcheck.words import label, listing

_ROLES = ("model", "horizon", "state", "subject")
_ID_NAMES = ("id", "subject", "usubjid")


@dataclass(frozen=True)
class Cube:
    values: Floats
    models: list[str]
    horizons: Floats
    states: list[str]
    ids: pd.Series | None
    """None for an array in the order of the history."""
    key_columns: tuple[str, ...] = ()
    """The table's columns that the cube was made from."""


def _is_array(source: object) -> bool:
    """Anything with one axis is a vector, as the Series of pandas and polars are."""
    has_one_axis = len(getattr(source, "shape", ())) == 1
    return not is_path(source) and (has_one_axis or isinstance(source, np.ndarray | list | tuple))


def _probabilities(table: Table, name: str) -> Floats:
    """Unlike a time, a single-precision probability is never compared for equality, so it is only widened."""
    column = table.column(name, "probability")
    return np.asarray(column.to_numpy(float)) if is_numeric(column) else table.numbers(name, "probability")


class Predictions:
    """Each subject's predicted probability of each state at each horizon."""

    @with_options(PredictionLayout)
    def __init__(
        self,
        table: TableLike | ArrayLike,
        *,
        ids: Iterable[Any] | None = None,
        id: str | None = None,
        horizon: str | None = None,
        state: str | None = None,
        probability: str | None = None,
        model: str | None = None,
        landmark: str | None = None,
        states: Mapping[str, str] | LevelsLike = (),
        horizons: Mapping[str, float] | NumbersLike = (),
    ) -> None:
        """
        Parameters
        ----------
        table : frame, path, array or vector
            Long; wide by state; wide by horizon; subjects × horizons × states; or, with one state, subjects ×
            horizons or a vector of risks.
        ids : sequence, optional
            The subjects of an array's rows; by default the history's, in the order in which they first come.
        """
        self.layout = stated_options(PredictionLayout, locals())
        self.table: Table | None = None
        self.whole_table: Table | None = None
        """With the rows of every landmark."""
        self.index: pd.Index | None = None
        """Of a pandas Series without ids, which tells in what order its subjects are."""
        if not _is_array(table):
            if ids is not None:
                raise UnusedOption("ids", "for a table, which has an id column")
            self.table = self.whole_table = as_table(table, "table of predictions")
            self.name = self.table.name
            return
        self.name = "The array of predictions"
        self.layout.refuse_stated(("id", "horizon", "state", "probability", "landmark"), "for an array")
        if isinstance(table, pd.Series):
            if ids is None and str(table.index.name).lower() in _ID_NAMES:
                ids = table.index
            self.index, table = table.index if ids is None else None, plain_column(table)
        try:
            self._array = np.asarray(table, float)
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.name} must hold numbers in rows of one length: {error}.") from error
        self._ids = None if ids is None else pd.Series(as_list(ids))

    def __deepcopy__(self, memo: object) -> "Predictions":
        return self

    @property
    def id_column(self) -> str:
        assert self.table is not None
        return id_column(self.table, self.layout)

    def made_at(self, origin: float) -> "Predictions":
        """The rows whose landmark is the origin, where the table has a landmark column."""
        name = find_column(self.table, self.layout, "landmark") if self.table else None
        if self.table is None or name is None:
            return self
        landmarks = self.table.complete_numbers(name, "landmark")
        is_at_origin = np.isclose(landmarks, origin, rtol=1e-6)
        if not is_at_origin.any():
            raise InputError(
                f"{self.table.where(name)} has no prediction made at the origin {label(origin)}. State "
                f"origin as one of {listing(np.unique(landmarks), last='or')}."
            )
        if is_at_origin.all():
            return self
        at_origin = copy(self)
        at_origin.table = self.table.subset(is_at_origin, f"{name} {label(origin)}")
        return at_origin

    def cube(self, is_state: Callable[[str], bool], chosen: Sequence[float]) -> Cube:
        """`chosen` are the check's horizons, which serve for predictions that name none."""
        cube = (
            self._from_array(chosen) if self.table is None else self._from_table(self.table, is_state, chosen)
        )
        check_limit("horizons", len(cube.horizons), self.name)
        check_limit("horizons × states", len(cube.horizons) * len(cube.states), self.name)
        return cube

    def _from_array(self, chosen: Sequence[float]) -> Cube:
        values = self._array
        check_limit("predicted probabilities", values.size, self.name)
        horizons = np.array(list(self.layout.horizons.values() or chosen))
        states = list(self.layout.states) or [UNNAMED]
        expected = (len(values) if self._ids is None else len(self._ids), len(horizons), len(states))
        # An axis of one horizon or one state may be left out.
        if [n for n in values.shape[1:] if n != 1] != [n for n in expected[1:] if n != 1] or len(
            values
        ) != expected[0]:
            raise InputError(
                f"{self.name} has the shape {values.shape}, but its ids, horizons and states make"
                f" {expected}. Give Predictions(array, horizons=..., states=...) a subjects × horizons ×"
                " states array."
            )
        if self._ids is not None and not self._ids.is_unique:
            raise InputError(
                f"{self.name} has two rows for {some_subjects(self._ids[self._ids.duplicated()])}."
            )
        by_subject = values.reshape(expected).transpose(1, 2, 0)
        return Cube(by_subject[None], [self.layout.model or UNNAMED], horizons, states, self._ids)

    def _from_table(self, table: Table, is_state: Callable[[str], bool], chosen: Sequence[float]) -> Cube:
        check_limit("rows of predictions", table.n_rows, table.name)
        columns = PredictionColumns.of(table, self.layout, is_state, chosen)
        keys = {role: table.column(name) for role, name in columns.keys.items()}
        axes, values = arrange(table, keys, [_probabilities(table, name) for name in columns.values])
        levels = dict(zip(keys, axes, strict=True))
        values = values.reshape(
            len(columns.values), *(len(levels[role]) if role in levels else 1 for role in _ROLES)
        )
        # The wide columns make the first axis of `values`; move it to where its role belongs.
        wide_role = "horizon" if len(columns.horizons) > 1 else "state"
        values = values[0] if len(values) == 1 else values.swapaxes(0, 1 + _ROLES.index(wide_role))[0]
        horizons = np.array(columns.horizons)
        if "horizon" in levels:
            horizons = as_numbers(
                levels["horizon"], table.where(columns.keys["horizon"]), notation=table.notation
            )
        return Cube(
            values,
            [label(name) for name in levels.get("model", [UNNAMED])],
            horizons,
            [label(name) for name in levels.get("state", columns.states)],
            levels["subject"],
            (*columns.keys.values(), *columns.values),
        )

    def subject_column(self, name: str) -> tuple[pd.Series, pd.Series] | None:
        """The ids and values of a column that describes the subjects."""
        if self.table is None or not self.table.find(name):
            return None
        ids, column = self.table.column(self.id_column), self.table.column(name)
        opens: Ints = np.flatnonzero(ids.ne(ids.shift()) | column.ne(column.shift()))
        pairs = pd.DataFrame(
            {"id": ids.array.take(opens), "value": column.array.take(opens)}
        ).drop_duplicates()
        if not pairs["id"].is_unique:
            raise InputError(
                f"{self.table.where(name)} varies within"
                f" {some_subjects(pairs['id'][pairs['id'].duplicated()])}, so it cannot make subgroups. If it"
                " names the model, state that with model=."
            )
        return pairs["id"].reset_index(drop=True), pairs["value"].reset_index(drop=True)


PredictionsLike = TableLike | ArrayLike | Predictions
"""One model's predictions, or a mapping of model names to these."""


def as_predictions(predictions: PredictionsLike) -> dict[str, Predictions]:
    """By the name of the model, where a mapping gives several. A mapping with an id is a table's columns."""
    if isinstance(predictions, Mapping) and not predictions:
        raise InputError("The mapping of models to predictions is empty.")
    if isinstance(predictions, Mapping) and not any(
        str(name).lower() in _ID_NAMES and _is_array(value) for name, value in predictions.items()
    ):
        return {label(name): as_predictions(each)[UNNAMED] for name, each in predictions.items()}
    return {UNNAMED: predictions if isinstance(predictions, Predictions) else Predictions(predictions)}
