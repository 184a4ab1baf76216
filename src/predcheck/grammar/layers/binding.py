"""From a plot's raw table, mapping and facets to the result of a layer's check."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from plotnine import aes, ggplot

from predcheck.checks.shared.keys import Key
from predcheck.checks.shared.result import Result
from predcheck.errors import InputError
from predcheck.grammar.layers import plotnine_internals as internals
from predcheck.grammar.layers.definition import PLOT_ROW, PlotInput, StatDefinition
from predcheck.grammar.layers.keywords import LayerData
from predcheck.grammar.layers.parts import Marks
from predcheck.options import as_list
from predcheck.words import nearest

GROUPING_AES = ("color", "fill", "linetype", "shape", "alpha", "size", "group")
"""Mapped to a column, each of these makes strata, as a facet does."""


def _as_frame(table: Any) -> pd.DataFrame:
    """Take what plotnine takes as data: a pandas frame, one that can become one, or nothing."""
    if table is None:
        return pd.DataFrame()
    frame: pd.DataFrame = table if isinstance(table, pd.DataFrame) else table.to_pandas()
    return frame


def _comparable(options: Mapping[str, object]) -> dict[str, object]:
    """Turn arrays into lists, so that `==` compares two sets of options."""
    comparable = dict(options)
    for name, value in options.items():
        if isinstance(value, np.ndarray | pd.Series):
            comparable[name] = value.tolist()
    return comparable


def _name_in_marks(key: Key) -> str:
    """Give strata private names, since a user's column may be called label, size or source."""
    return f"_by_{key.name}" if key.role == "stratum" else key.name


def _with_private_strata(result: Result) -> Result:
    new_names = {key.name: _name_in_marks(key) for key in result.stratum_keys}
    keys = tuple(replace(key, name=new_names[key.name]) for key in result.stratum_keys)
    tables: dict[str, Any] = {
        name: table.rename(columns=new_names) for name, table in result.tables().items()
    }
    return replace(result, stratum_keys=keys, **tables)


class SharedWork:
    """What the layers of a plot compute only once. It lasts for one build, so nothing can go stale."""

    def __init__(self, plot: ggplot) -> None:
        self.plot_table = _as_frame(plot.data)
        # Noted before any layer adds panels of its own.
        self.facet_columns = internals.facet_columns(internals.facet_of(plot))
        self._tables: dict[int, pd.DataFrame] = {}
        self._results: dict[Hashable, list[tuple[dict[str, object], Result]]] = {}
        self._results_for_marks: dict[Result, Result] = {}

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def layer_table(self, data: LayerData) -> pd.DataFrame:
        """Give the table for a layer's `data`. It is a shallow copy, so columns may be added to it."""
        if id(data) not in self._tables:
            if data is None:
                table = self.plot_table
            elif callable(data):
                numbered = self.plot_table.assign(**{PLOT_ROW: np.arange(len(self.plot_table))})
                table = _as_frame(data(numbered))
            else:
                table = _as_frame(data)
            self._tables[id(data)] = table.copy(deep=False)
        return self._tables[id(data)]

    def result(self, stat: StatDefinition[Any], plot_input: PlotInput, by: Sequence[str]) -> Result:
        """Run a stat's check within the strata of `by`, unless another layer has asked for the same."""
        request = stat.request
        all_strata = dict.fromkeys([*by, *as_list(request.options.get("by"))])
        options = {**request.options, "by": list(all_strata)}

        # Inputs are told apart by identity, since comparing them could cost as much as the check.
        inputs = (type(stat).check, id(request.source), id(request.data), *plot_input.columns.items())
        earlier_runs = self._results.setdefault(inputs, [])
        comparable_options = _comparable(options)
        for earlier_options, earlier_result in earlier_runs:
            if earlier_options == comparable_options:
                return earlier_result
        result: Result = stat.compute(plot_input, options)
        earlier_runs.append((comparable_options, result))
        return result

    def for_marks(self, result: Result) -> Result:
        """Give the result with its strata under the names that they have in marks."""
        if result not in self._results_for_marks:
            self._results_for_marks[result] = _with_private_strata(result)
        return self._results_for_marks[result]


class Binding:
    """A stat bound to a plot: the result of its check, and how the plot's columns relate to its keys.

    Attributes
    ----------
    input_columns : dict
        The column that is mapped to each of the stat's input aesthetics.
    group_columns : dict
        The column or expression behind each aesthetic that splits the data.
    keys : tuple of Key
        The keys whose levels need panels or colours: the result's strata, then the stat's panel keys.
    """

    def __init__(self, stat: StatDefinition[Any], mapping: aes, plot: ggplot, shared: SharedWork) -> None:
        self._definition = stat
        self._shared = shared
        self._table = shared.layer_table(stat.request.data)

        mapped = internals.starting_values(mapping)
        self.input_columns = self._input_columns(mapped)
        self.group_columns = self._group_columns(mapped)
        # A user's column of states may be called anything, but the result calls it `state`.
        self._key_names = {
            self.input_columns[aesthetic]: key.name
            for aesthetic, key in stat.KEY_AES.items()
            if aesthetic in self.input_columns
        }
        self._split_columns = list(dict.fromkeys([*shared.facet_columns, *self.group_columns.values()]))

        if not isinstance(stat.request.source, Result):
            self._add_expressions_as_columns(plot)
        self.result = self._result_split_by(self._split_columns)
        self.keys = (*self.result.stratum_keys, *stat.panel_keys)
        self._refuse_unknown_splits()

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def _input_columns(self, mapped: Mapping[str, object]) -> dict[str, str]:
        columns = {}
        for aesthetic, value in mapped.items():
            if aesthetic not in self._definition.INPUT_AES:
                continue
            if not isinstance(value, str):
                raise InputError(
                    f"Map {aesthetic} to a column's name, so that it can be found in both inputs."
                )
            columns[aesthetic] = value
        return columns

    def _group_columns(self, mapped: Mapping[str, Any]) -> dict[str, str]:
        """Find what splits the data. A constant does not, and an array is first made a column."""
        columns = {}
        for aesthetic, value in mapped.items():
            if aesthetic not in GROUPING_AES:
                continue
            if isinstance(value, str):
                is_quoted_constant = value.startswith(("'", '"'))
                if not is_quoted_constant:
                    columns[aesthetic] = value
            elif np.ndim(value):
                columns[aesthetic] = f"{aesthetic} group"
                self._table[columns[aesthetic]] = np.asarray(value)
        return columns

    def _add_expressions_as_columns(self, plot: ggplot) -> None:
        """Name each column after its expression, so that plotnine takes it and does not evaluate again."""
        expressions = list(self._split_columns)
        for aesthetic in self._definition.COMPUTABLE_AES:
            if aesthetic in self.input_columns:
                expressions.append(self.input_columns[aesthetic])
        for expression in expressions:
            # A plain name that the table lacks may be a column of the other input.
            if expression not in self._table and not expression.isidentifier():
                values = internals.evaluate_in(self._table.reset_index(drop=True), expression, plot)
                self._table[expression] = values.array

    def _result_split_by(self, columns: Sequence[str]) -> Result:
        source = self._definition.request.source
        if isinstance(source, Result):
            return source
        # The check splits by its own keys unasked, and they must not split its subjects.
        own_key_columns = {*self._key_names, *(key.name for key in self._definition.panel_keys)}
        by = [column for column in columns if column not in own_key_columns]
        plot_input = PlotInput(self._table, self._shared.plot_table, self.input_columns)
        return self._shared.result(self._definition, plot_input, by)

    def _refuse_unknown_splits(self) -> None:
        names = [key.name for key in self.keys]
        for column in self._split_columns:
            if self.key_name(column) not in names:
                raise InputError(f"The result is not split by {column!r}. {nearest(column, names)}")

    def key_name(self, column: str) -> str:
        """Give the result's name for a column of the plot."""
        return self._key_names.get(column, column)

    def name_in_marks(self, column: str) -> str:
        """Give the name that a column of the plot, or a key, has in marks."""
        keys_by_name = {key.name: key for key in self.keys}
        return _name_in_marks(keys_by_name[self.key_name(column)])

    def marks(self, pooled: Sequence[str] = ()) -> Marks:
        """Give the marks of the stat's part. For a margin, the check runs again without `pooled` columns."""
        result = self.result
        if pooled:
            result = self._result_split_by([name for name in self._split_columns if name not in pooled])
            remaining_keys = (*result.stratum_keys, *self._definition.panel_keys)
            if any(key.name in pooled for key in remaining_keys):
                raise InputError(f"A margin cannot pool {pooled[0]} here. Name the other facets in margins=.")
        return self._definition.part.marks(self._shared.for_marks(result))

    def key_rows(self) -> pd.DataFrame:
        """Give one row for each combination of the keys that the layer draws.

        A key that the plot calls by another name is there under both.
        """
        rows = distinct_levels(self._definition.key_table(self.result), self.keys)
        drawn_levels = self._definition.request.drawn_levels
        if drawn_levels is not None:
            rows = rows.merge(drawn_levels)
        rows = rows.reset_index(drop=True)

        for key in self.keys:
            if key.order == "as listed":  # plotnine sorts anything but a categorical.
                rows[key.name] = pd.Categorical(rows[key.name], rows[key.name].unique())
        plot_columns = {column: rows[name] for column, name in self._key_names.items() if name in rows}
        return rows.assign(**plot_columns)


def distinct_levels(table: pd.DataFrame, keys: Sequence[Key]) -> pd.DataFrame:
    """Give the combinations of keys that a table has. Without keys there is one, which has no columns."""
    if not keys:
        return pd.DataFrame(index=[0])
    return table[[key.name for key in keys]].drop_duplicates()
