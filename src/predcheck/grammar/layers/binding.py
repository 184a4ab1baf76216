"""From a plot's raw table, mapping and facets to the result of a layer's check."""

from collections.abc import Hashable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from plotnine import ggplot

from predcheck.arrays import Ints
from predcheck.checks.shared.keys import Key
from predcheck.checks.shared.result import Result
from predcheck.errors import InputError
from predcheck.grammar.layers import plotnine_internals as internals
from predcheck.grammar.layers.agreement import LayerRequest
from predcheck.grammar.layers.definition import PLOT_ROW, PlotInput, Request, StatDefinition
from predcheck.grammar.layers.keywords import LayerData
from predcheck.grammar.layers.parts import Marks
from predcheck.grammar.layers.records import ResultWithRecords, is_table_of, rows_in
from predcheck.options import as_list
from predcheck.words import nearest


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

    def result(
        self, stat: StatDefinition[Any], request: Request, plot_input: PlotInput, by: Sequence[str]
    ) -> Result:
        """Run a stat's check within the strata of `by`, unless another layer has asked for the same."""
        all_strata = dict.fromkeys([*by, *as_list(request.options.get("by"))])
        options = {**request.options, "by": list(all_strata)}

        # Inputs are told apart by identity, since comparing them could cost as much as the check.
        inputs = (
            type(stat).check,
            id(request.source),
            id(plot_input.table),
            *sorted(plot_input.columns.items()),
        )
        earlier_runs = self._results.setdefault(inputs, [])
        comparable_options = _comparable(options)
        for earlier_options, earlier_result in earlier_runs:
            if earlier_options == comparable_options:
                return earlier_result
        agreed_stat = copy(stat)
        agreed_stat.request = request
        result: Result = agreed_stat.compute(plot_input, options)
        earlier_runs.append((comparable_options, result))
        return result

    def has_records_of(self, layer: LayerRequest, other: LayerRequest) -> bool:
        """Tell whether a layer's records are among those that another layer checks."""
        table = self.layer_table(layer.request.data)
        others_table = self.layer_table(other.request.data)
        columns = [column for column in {**other.inputs, **layer.inputs}.values() if isinstance(column, str)]
        is_selection = rows_in(table, others_table, columns) is not None
        source = other.request.source
        if not isinstance(source, Result):
            return is_selection
        if layer.request.source is source:
            return True
        # A finished result cannot follow the options of a layer that would run its own check.
        checked_table = others_table if is_selection else table
        return not layer.request.options and is_table_of(cast(ResultWithRecords, source), checked_table)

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

    def __init__(self, layer: LayerRequest, plot: ggplot, shared: SharedWork) -> None:
        stat = layer.stat
        self._definition = stat
        self._layer = layer
        self._shared = shared
        self.facet_columns = shared.facet_columns
        self.input_columns = self._input_columns(layer.inputs)

        self._own_table = shared.layer_table(layer.request.data)
        self._table = self._table_to_check()
        leaders_groups = self._group_columns(layer.leader.groups) if layer.leader else {}
        own_groups = self._group_columns(layer.groups)
        self.group_columns = _with_leaders_groups(own_groups, leaders_groups)
        # A user's column of states may be called anything, but the result calls it `state`.
        self._key_names = {
            self.input_columns[aesthetic]: key.name
            for aesthetic, key in stat.KEY_AES.items()
            if aesthetic in self.input_columns
        }
        self._split_columns = list(
            dict.fromkeys([*shared.facet_columns, *leaders_groups.values(), *own_groups.values()])
        )

        if not isinstance(layer.request.source, Result):
            if layer.leader is not None:
                self._refuse_own_strata(layer.leader, [*shared.facet_columns, *leaders_groups.values()])
            self._add_expressions_as_columns(plot)
        self.result = self._result_split_by(self._split_columns)
        self.keys = (*self.result.stratum_keys, *stat.panel_keys)
        self._refuse_unknown_splits()

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def _input_columns(self, mapped: Mapping[str, object]) -> dict[str, str]:
        columns = {}
        for aesthetic, value in mapped.items():
            if not isinstance(value, str):
                raise InputError(
                    f"Map {aesthetic} to a column's name, so that it can be found in both inputs."
                )
            columns[aesthetic] = value
        return columns

    def _table_to_check(self) -> pd.DataFrame:
        """Give the layer's table, unless it shows a selection of the records that its leader checks."""
        leader = self._layer.leader
        if leader is not None:
            leaders_table = self._shared.layer_table(leader.request.data)
            if rows_in(self._own_table, leaders_table, list(self.input_columns.values())) is not None:
                return leaders_table
        return self._own_table

    def _group_columns(self, groups: Mapping[str, Any]) -> dict[str, str]:
        """Name the column behind each aesthetic. An array is first made one."""
        columns = {}
        for aesthetic, value in groups.items():
            if isinstance(value, str):
                columns[aesthetic] = value
            else:
                columns[aesthetic] = f"{aesthetic} group"
                self._table[columns[aesthetic]] = np.asarray(value)
        return columns

    def _own_key_columns(self) -> set[str]:
        """Give the columns that the check splits by unasked. They must not split its subjects."""
        return {*self._key_names, *(key.name for key in self._definition.panel_keys)}

    def _refuse_own_strata(self, leader: LayerRequest, leaders_columns: Sequence[str]) -> None:
        """Refuse to draw the summaries of strata over bands that pool them."""
        stated_strata = as_list(self._layer.request.options.get("by"))
        allowed = {*leaders_columns, *stated_strata, *self._own_key_columns()}
        for column in self._split_columns:
            if column not in allowed and leader.kind == "band":
                raise InputError(
                    f"The part {self._definition.part_name!r} is split by {column}, but the bands are not."
                    f" To split both, map {column} in ggplot(...) or in the bands' layer. To draw two checks"
                    f" over each other, give this layer by={column!r}."
                )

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
        source = self._layer.request.source
        if isinstance(source, Result):
            return source
        by = [column for column in columns if column not in self._own_key_columns()]
        plot_input = PlotInput(self._table, self._shared.plot_table, self.input_columns)
        return self._shared.result(self._definition, self._layer.request, plot_input, by)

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
        marks = self._definition.part.marks(self._shared.for_marks(result))
        if self._layer.shows_records and self._table is not self._own_table:
            is_selected = self._own_rows(marks.table) >= 0
            marks = replace(marks, table=marks.table[is_selected])
        return marks

    def _knows_rows_of_records(self) -> bool:
        """A finished result may have come from another table than the plot's."""
        is_finished = isinstance(self._layer.request.source, Result)
        return not is_finished or is_table_of(cast(ResultWithRecords, self.result), self._table)

    def _own_rows(self, marks: pd.DataFrame) -> Ints:
        """Give the row of the layer's own table behind each mark of a record, or -1 where it has none."""
        result = cast(ResultWithRecords, self.result)
        if not self._knows_rows_of_records():
            raise InputError(
                "To select or style a result's records by any column, give the table that was checked as the"
                " plot's data, or as the layer's."
            )
        selected_rows = rows_in(self._own_table, self._table, [])
        own_row_of = np.full(len(self._table), -1)
        own_row_of[selected_rows] = np.arange(len(self._own_table))
        own_rows: Ints = own_row_of[result.record_rows[result.records.index.get_indexer(marks.index)]]
        return own_rows

    def record_values(self, mapped: object, marks: pd.DataFrame, plot: ggplot) -> pd.Series:
        """Evaluate a mapping for the marks of records. The check does not run again, so no number changes."""
        result = cast(ResultWithRecords, self.result)
        if isinstance(mapped, str) and mapped in result.records and not self._knows_rows_of_records():
            return result.records[mapped].loc[marks.index]
        own_rows = self._own_rows(marks)
        values = internals.evaluate_in(self._own_table.reset_index(drop=True), mapped, plot)
        return values.take(own_rows)

    def key_rows(self) -> pd.DataFrame:
        """Give one row for each combination of the keys that the layer draws.

        A key that the plot calls by another name is there under both.
        """
        rows = distinct_levels(self._definition.key_table(self.result), self.keys)
        drawn_levels = self._layer.request.drawn_levels
        if drawn_levels is not None:
            rows = rows.merge(drawn_levels)
        rows = rows.reset_index(drop=True)

        for key in self.keys:
            stated_levels = None if drawn_levels is None else drawn_levels.get(key.name)
            if stated_levels is not None and isinstance(stated_levels.dtype, pd.CategoricalDtype):
                rows[key.name] = pd.Categorical(rows[key.name].tolist(), stated_levels.cat.categories)
            elif key.order == "as listed":  # plotnine sorts anything but a categorical.
                rows[key.name] = pd.Categorical(rows[key.name], rows[key.name].unique())
        plot_columns = {column: rows[name] for column, name in self._key_names.items() if name in rows}
        return rows.assign(**plot_columns)


def _with_leaders_groups(own: Mapping[str, str], leaders: Mapping[str, str]) -> dict[str, str]:
    """Show groups as the leader does. A way of the layer's own replaces any but the leader's colours."""
    inherited = {
        aesthetic: column
        for aesthetic, column in leaders.items()
        if column not in own.values() or aesthetic in ("color", "fill")
    }
    return inherited | dict(own)


def distinct_levels(table: pd.DataFrame, keys: Sequence[Key]) -> pd.DataFrame:
    """Give the combinations of keys that a table has. Without keys there is one, which has no columns."""
    if not keys:
        return pd.DataFrame(index=[0])
    return table[[key.name for key in keys]].drop_duplicates()
