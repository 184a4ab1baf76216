"""A cohort's cell: one model's predictions of one state at one horizon, in one subgroup.

A measure is a function of a cell that gives `Rows`, and `Cohort.table` makes a table of these.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from predcheck.arrays import Bools, Floats, Ints
from predcheck.checks.cohort.cells.estimand import Estimand
from predcheck.checks.cohort.cells.group import Group
from predcheck.checks.cohort.cells.risk_strata import SparseStratum
from predcheck.numerics.cohort.censoring_weights import CensoringWeights

Columns = Mapping[str, ArrayLike]
"""Some rows of a table, by column. A single value fills its column."""


class CellKey(NamedTuple):
    """A cell's positions among the cohort's subgroups, models, horizons and states. Tables sort by these."""

    subgroup: int
    model: int
    horizon: int
    state: int


class Rows(NamedTuple):
    """Some rows of a result's table, and the cells that they are about."""

    keys: CellKey | Ints
    """One key for all the rows, or an array with a key in each of its rows."""
    columns: Columns

    @classmethod
    def none(cls, column_names: Iterable[str]) -> "Rows":
        """Give no rows, for a table that must still have its columns."""
        no_keys = np.empty((0, len(CellKey._fields)), np.int64)
        return cls(no_keys, {name: np.empty(0, object) for name in column_names})


@dataclass(frozen=True)
class _AtHorizon:
    """What the cells of one estimand and horizon share. It is worked out when the first of them asks."""

    estimand: Estimand
    horizon: int

    @cached_property
    def states(self) -> Ints:
        return self.estimand.paths.state_at(self.estimand.horizons[self.horizon])

    @cached_property
    def censoring_weights(self) -> CensoringWeights:
        return self.estimand.censoring_weights(self.horizon)

    @cached_property
    def sparse_risk_strata(self) -> list[SparseStratum]:
        return self.estimand.sparse_risk_strata(self.horizon)


@dataclass(frozen=True)
class Cell:
    """The predictions and outcomes of one cell. Every array has one value for each subject of the group.

    Censoring hides some outcomes, and a measure has two ways round that. It can use `pseudo_values` with
    `sampling_weights`, or `outcome` with `censoring_weights`. Each is worked out only if it is used, and
    both follow the group's adjustment for censoring.
    """

    key: CellKey
    group: Group
    _at_horizon: _AtHorizon
    _state_of_estimand: int
    """The state's position among those of its estimand."""

    @property
    def predicted(self) -> Floats:
        """The predicted probability of the state at the horizon."""
        return np.asarray(self.group.predicted[self.key.model, self.key.horizon, self.key.state])

    @property
    def sampling_weights(self) -> Floats | None:
        """The weights at the origin, if any were given."""
        return self.group.unfolded.sampling

    @property
    def pseudo_values(self) -> Floats:
        """Stand-ins for all the outcomes: p̂ + Uᵢ/shareᵢ, which without weights is p̂ + n·Uᵢ."""
        probability, influence = self._at_horizon.estimand.occupation
        position = (self.key.horizon, self._state_of_estimand)
        return np.asarray(probability[position] + influence[position] / self.group.unfolded.shares)

    @property
    def sparse_risk_strata(self) -> list[SparseStratum]:
        """The strata of predicted risk whose pseudo-values rest on few subjects at risk."""
        return self._at_horizon.sparse_risk_strata

    @property
    def outcome(self) -> Bools:
        """Whether the state is the last one that the subject was seen in by the horizon."""
        return np.asarray(self._at_horizon.states == self.group.states[self.key.state])

    @property
    def censoring_weights(self) -> CensoringWeights:
        """The weights by which the known outcomes stand for all. They include the sampling weights."""
        return self._at_horizon.censoring_weights

    def rows(self, columns: Columns) -> Rows:
        """Mark some rows of a table as being about this cell."""
        return Rows(self.key, columns)


def cells_by_model(group: Group) -> Iterator[list[Cell]]:
    """Yield, for each horizon and state, the cell of each model. Those share their outcomes and weights."""
    models = range(len(group.predicted))
    first_state = 0
    for estimand in group.estimands():
        for horizon in range(len(group.horizons)):
            at_horizon = _AtHorizon(estimand, horizon)
            for position in range(len(estimand.states)):
                keys = [CellKey(group.subgroup, model, horizon, first_state + position) for model in models]
                yield [Cell(key, group, at_horizon, position) for key in keys]
        first_state += len(estimand.states)


def group_rows(group: Group, columns: Columns) -> Rows:
    """Mark columns that have one row for each of a group's cells, in the order of their keys."""
    model, horizon, state = np.indices(group.predicted.shape[:-1]).reshape(3, -1)
    subgroup = np.full(len(model), group.subgroup)
    return Rows(np.column_stack([subgroup, model, horizon, state]), columns)
