"""What a check's stat declares, and what a user asks of one layer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Self, TypeVar

import pandas as pd

from predcheck.checks.shared.keys import Key
from predcheck.checks.shared.result import Result
from predcheck.errors import InputError
from predcheck.grammar.layers.keywords import LayerData
from predcheck.grammar.layers.parts import Part
from predcheck.grammar.layers.plotnine_internals.building import Stat
from predcheck.options import Options

ResultType = TypeVar("ResultType", bound=Result)

ScaleArguments = Mapping[str, object]
"""Keywords of `scale_x_continuous` or `scale_y_continuous`."""

PLOT_ROW = "_predcheck_row"
"""The column that numbers the rows of the plot's table, to trace them through a layer's `data` function."""


@dataclass(frozen=True, eq=False)
class Request:
    """A layer's inputs, which may be large. plotnine copies layers several times, and they share this."""

    source: object
    """The check's other input (the replicates or the history), or its finished result."""
    data: LayerData
    options: Mapping[str, object]
    """The options of the check that the user stated."""
    drawn_levels: pd.DataFrame | None
    """The combinations of keys to draw, or None for all. The check still covers the others."""

    def __deepcopy__(self, memo: object) -> Self:
        return self


@dataclass(frozen=True)
class PlotInput:
    """The input of a check that comes from the plot."""

    table: pd.DataFrame
    """The layer's table, before any scale. It has PLOT_ROW if a `data` function made it."""
    plot_table: pd.DataFrame
    columns: Mapping[str, str]
    """The column that is mapped to each input aesthetic."""

    def refuse_computed(self, aesthetic: str) -> None:
        """Refuse a value computed in the plot: it would change this input, and not the other."""
        column = self.columns[aesthetic]
        is_expression = column not in self.table and not column.isidentifier()
        if is_expression or self._is_changed_by_data_function(column):
            raise InputError(
                f"{aesthetic}={column!r} is computed in the plot, which would change one side of the"
                " comparison only. Make it a column of both tables, or transform the axis with a scale."
            )

    def _is_changed_by_data_function(self, column: str) -> bool:
        if PLOT_ROW not in self.table or column not in self.table:
            return False
        if column not in self.plot_table:
            return True
        original = self.plot_table[column].array.take(self.table[PLOT_ROW].to_numpy())
        return not self.table[column].array.equals(original)


class StatDefinition(Stat, Generic[ResultType]):
    """What a check's stat declares, which is all that its layer knows of it."""

    check: ClassVar[Callable[..., Any]]
    """The check's function, as a static method."""
    options_model: ClassVar[type[Options]]
    parts: ClassVar[Mapping[str, Part]]
    """What the stat can draw, by name. The first is the default."""
    panel_keys: ClassVar[Sequence[Key]] = ()
    """The result's own keys whose levels need panels or colours, as its strata do."""

    INPUT_AES: ClassVar[Mapping[str, str]]
    """The aesthetics that name the check's input columns, with the meaning of each.

    None is required, since the check looks for its usual column where one is not mapped.
    """
    COMPUTABLE_AES: ClassVar[Sequence[str]] = ()
    """Those that may be expressions, because the check's other input does not need them."""
    KEY_AES: ClassVar[Mapping[str, Key]] = {}
    """Those whose column becomes a key of the result, under the key's name."""
    DODGE_AXIS: ClassVar[str] = "x"
    """The axis along which `position_dodge` moves groups apart. It is never that of the estimates."""
    COMPUTED_VARIABLES: ClassVar[Mapping[str, str]]
    """What `after_stat` can use when the stat feeds a geom of the user's, with the meaning of each."""

    request: Request
    part_name: str

    @property
    def part(self) -> Part:
        return self.parts[self.part_name]

    def compute(self, plot_input: PlotInput, options: Mapping[str, object]) -> ResultType:
        """Run the check on the plot's input and the request's source."""
        raise NotImplementedError

    def key_table(self, result: ResultType) -> pd.DataFrame:
        """Give a table that has every combination of the strata and the panel keys."""
        return result.summary

    def axis_titles(self, result: ResultType) -> Mapping[str, str]:
        """Give the titles of x and y, for a plot that has none but the name of a column."""
        return {}

    def default_scales(self, result: ResultType) -> Mapping[str, ScaleArguments]:
        """Give the arguments of the x and y scales, for a plot that has none."""
        return {}
