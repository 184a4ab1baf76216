"""The tables and results that the layers of a plot share."""

from collections.abc import Hashable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from plotnine import ggplot

from predcheck.checks.shared.keys import Key
from predcheck.checks.shared.result import Result
from predcheck.grammar.layers.agreement import LayerRequest
from predcheck.grammar.layers.definition import PLOT_ROW, PlotInput, Request, StatDefinition
from predcheck.grammar.layers.keywords import LayerData
from predcheck.grammar.layers.parts import STRATUM_PREFIX
from predcheck.grammar.layers.plotnine_internals import building as internals
from predcheck.grammar.layers.records import ResultWithRecords, is_table_of, rows_in
from predcheck.options import as_list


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


def private_name(key: Key) -> str:
    """Give the name that a key has in marks."""
    return STRATUM_PREFIX + key.name if key.role == "stratum" else key.name


def _with_private_strata(result: Result) -> Result:
    new_names = {key.name: private_name(key) for key in result.stratum_keys}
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
