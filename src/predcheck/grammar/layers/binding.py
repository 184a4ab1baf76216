"""From a plot's raw table, mapping and facets to the result of a layer's check."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from plotnine import ggplot

from predcheck.checks.shared.keys import Key
from predcheck.checks.shared.result import Result
from predcheck.errors import InputError
from predcheck.grammar.layers.agreement import GROUPING_AES, LayerRequest
from predcheck.grammar.layers.definition import PlotInput
from predcheck.grammar.layers.parts import Marks
from predcheck.grammar.layers.plotnine_internals import building as internals
from predcheck.grammar.layers.records import RecordSource, ResultWithRecords, rows_in
from predcheck.grammar.layers.shared_work import SharedWork, private_name
from predcheck.options import as_list
from predcheck.words import nearest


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
        if layer.leader is None:
            self.group_columns |= self._styles_by_strata()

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

    def _styles_by_strata(self) -> dict[str, str]:
        """Give the styles of records that show strata which the check has anyway. These need no panels."""
        return {
            aesthetic: column
            for aesthetic, column in self._layer.styles.items()
            if aesthetic in GROUPING_AES and isinstance(column, str) and column in self.result.strata
        }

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
        return private_name(keys_by_name[self.key_name(column)])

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
            is_selected = self.records.rows_of(marks.table) >= 0
            marks = replace(marks, table=marks.table[is_selected])
        return marks

    @property
    def records(self) -> RecordSource:
        """The way from the result's records to the layer's table, for a part that shows records."""
        is_finished = isinstance(self._layer.request.source, Result)
        result = cast(ResultWithRecords, self.result)
        return RecordSource(result, self._table, self._own_table, is_finished=is_finished)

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
