"""Predicted probabilities as the user holds them."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from copy import copy
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from predcheck.arrays import Values
from predcheck.data.cohort.cube import ARRAY_NAME, Cube, cube_of_array, cube_of_table
from predcheck.data.cohort.prediction_columns import (
    UNNAMED,
    PredictionColumns,
    PredictionLayout,
    find_column,
    id_column,
)
from predcheck.data.tables.columns import plain_column, values_at
from predcheck.data.tables.names import ID_NAMES
from predcheck.data.tables.reading import TableLike, as_table, is_path
from predcheck.data.tables.subjects import some_subjects
from predcheck.data.tables.table import Table
from predcheck.errors import InputError, UnusedOption, check_limit
from predcheck.keywords import LevelsLike, NumbersLike, stated_options, with_options
from predcheck.options import as_list
from predcheck.words import label, listing

# Wide enough for a landmark that was saved in single precision.
_LANDMARK_TOLERANCE = 1e-6


@runtime_checkable
class HasShape(Protocol):
    """An array of any library, such as a Series of pandas or polars."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __len__(self) -> int: ...


_OfOneHorizon = float | HasShape | Sequence[float]
_OfOneSubject = float | HasShape | Sequence[_OfOneHorizon] | None
ProbabilitiesLike = Values | HasShape | Sequence[_OfOneSubject]
"""An array or nested lists with subjects along the first axis, or a vector of any library."""


def _is_array(source: object) -> bool:
    """Whether it is an array, a list of numbers, or anything with one axis."""
    if is_path(source):
        return False
    if isinstance(source, np.ndarray | list | tuple):
        return True
    return isinstance(source, HasShape) and len(source.shape) == 1


class Predictions:
    """Each subject's predicted probability of each state at each horizon."""

    @with_options(PredictionLayout)
    def __init__(
        self,
        table: TableLike | ProbabilitiesLike,
        *,
        ids: Iterable[Hashable] | None = None,
        id: str | None = None,
        horizon: str | None = None,
        state: str | None = None,
        probability: str | None = None,
        model: str | None = None,
        landmark: str | None = None,
        states: Mapping[Any, str | float] | LevelsLike = (),
        horizons: Mapping[Any, float] | NumbersLike = (),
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
        self.name = ARRAY_NAME
        self.table: Table | None = None
        """None for an array."""
        self.whole_table: Table | None = None
        """With the rows of every landmark."""
        self.index: pd.Index | None = None
        """Of a pandas Series without ids, which tells in what order its subjects are."""
        if _is_array(table):
            self._hold_array(table, ids)
            return
        if ids is not None:
            raise UnusedOption("ids", "for a table, which has an id column")
        self.table = self.whole_table = as_table(table, "table of predictions")
        self.name = self.table.name

    def _hold_array(self, array: object, ids: Iterable[Hashable] | None) -> None:
        self.layout.refuse_stated(("id", "horizon", "state", "probability", "landmark"), "for an array")
        if isinstance(array, pd.Series):
            if ids is None and _is_id_name(array.index.name):
                ids = array.index
            if ids is None:
                self.index = array.index
            array = plain_column(array)
        try:
            self._array = np.asarray(array, float)
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.name} must hold numbers in rows of one length: {error}.") from error
        self._ids = None if ids is None else pd.Series(as_list(ids))

    def __deepcopy__(self, memo: object) -> "Predictions":
        """plotnine copies its parameters several times a plot, which large predictions cannot afford."""
        return self

    @property
    def id_column(self) -> str:
        assert self.table is not None
        return id_column(self.table, self.layout)

    def made_at(self, origin: float) -> "Predictions":
        """The rows whose landmark is the origin, where the table has a landmark column."""
        if self.table is None:
            return self
        name = find_column(self.table, self.layout, "landmark")
        if name is None:
            return self
        landmarks = self.table.complete_numbers(name, "landmark")
        is_at_origin = np.isclose(landmarks, origin, rtol=_LANDMARK_TOLERANCE)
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
        """The predictions as one array.

        `is_state` tells which column names are states of the history. `chosen` are the check's horizons,
        which serve for predictions that name none.
        """
        if self.table is None:
            cube = cube_of_array(self._array, self._ids, self.layout, chosen)
        else:
            check_limit("rows of predictions", self.table.n_rows, self.table.name)
            cube = cube_of_table(self.table, PredictionColumns.of(self.table, self.layout, is_state, chosen))
        check_limit("horizons", len(cube.horizons), self.name)
        check_limit("horizons × states", len(cube.horizons) * len(cube.states), self.name)
        return cube

    def subject_column(self, name: str) -> tuple[pd.Series, pd.Series] | None:
        """Each subject's id and its value in a column, or None if the table has no such column."""
        if self.table is None or not self.table.find(name):
            return None
        ids = self.table.column(self.id_column)
        column = self.table.column(name)
        # Most rows repeat the one before, and passing over them is quicker than hashing them.
        changes = np.flatnonzero(ids.ne(ids.shift()) | column.ne(column.shift()))
        pairs = pd.DataFrame({"id": values_at(ids, changes), "value": values_at(column, changes)})
        pairs = pairs.drop_duplicates(ignore_index=True)
        if not pairs["id"].is_unique:
            varying = pairs["id"][pairs["id"].duplicated()]
            raise InputError(
                f"{self.table.where(name)} varies within {some_subjects(varying)}, so it cannot make "
                "subgroups. If it names the model, state that with model=."
            )
        return pairs["id"], pairs["value"]


PredictionsLike = TableLike | ProbabilitiesLike | Predictions
"""One model's predictions, or a mapping of model names to these."""


def as_predictions(predictions: PredictionsLike) -> dict[str, Predictions]:
    """The predictions by the name of their model, which is UNNAMED unless a mapping gives several."""
    if isinstance(predictions, Predictions):
        return {UNNAMED: predictions}
    if not isinstance(predictions, Mapping) or _is_table_of_columns(predictions):
        return {UNNAMED: Predictions(predictions)}
    if not predictions:
        raise InputError("The mapping of models to predictions is empty.")
    by_model: Mapping[Any, Any] = predictions  # Anything that is no predictions is refused below.
    return {label(model): as_predictions(source)[UNNAMED] for model, source in by_model.items()}


def _is_table_of_columns(mapping: Mapping[Any, object]) -> bool:
    """A mapping with a column of ids is a table, and not one of models."""
    return any(_is_id_name(name) and _is_array(column) for name, column in mapping.items())


def _is_id_name(name: object) -> bool:
    return str(name).lower() in ID_NAMES
