"""From a plot's raw table, mapping and facets to the result of a layer's check."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from plotnine import aes, ggplot
from plotnine.mapping.evaluation import evaluate

from predcheck.checks.shared.result import Result
from predcheck.errors import InputError
from predcheck.grammar.layers.parts import Marks
from predcheck.words import nearest

if TYPE_CHECKING:
    from predcheck.grammar.layers.stat import CheckStat

ROW = "_predcheck_row"
GROUPING = ("color", "fill", "linetype", "shape", "alpha", "size", "group")
_ORDERED_AS_FOUND = {"state", "model", "category", "against", "score", "side"}


def facet_names(facet: Any) -> list[str]:
    return [*getattr(facet, "vars", ()), *getattr(facet, "rows", ()), *getattr(facet, "cols", ())]


def _as_frame(data: Any) -> pd.DataFrame:
    return pd.DataFrame() if data is None else data.to_pandas() if hasattr(data, "to_pandas") else data


class Build:
    """The work that layers share within one build of a plot, so nothing can go stale between builds."""

    def __init__(self, plot: ggplot) -> None:
        self.plot_data, self.facets = _as_frame(plot.data), facet_names(plot.facet)
        self.frames: dict[int, pd.DataFrame] = {}
        self.results: dict[tuple[Any, ...], list[tuple[dict[str, Any], Result]]] = {}
        self.views: dict[Result, Result] = {}

    def frame(self, data: Any) -> pd.DataFrame:
        if id(data) not in self.frames:
            whole = self.plot_data
            own = data(whole.assign(**{ROW: np.arange(len(whole))})) if callable(data) else data
            self.frames[id(data)] = _as_frame(whole if own is None else own).copy(deep=False)
        return self.frames[id(data)]


class Binding:
    def __init__(self, stat: CheckStat, mapping: aes, build: Build, environment: Any) -> None:
        self._stat, self._build = stat, build
        self._frame = build.frame(stat.request.data)
        self.roles = {name: value for name, value in mapping._starting.items() if name in stat.roles}
        for name, value in self.roles.items():
            if not isinstance(value, str):
                raise InputError(f"Map {name} to a column's name, so that it can be found in both inputs.")
        self.groups = self._named_groups(mapping)
        self.aliases = stat.aliases(self.roles)
        self.by = list(dict.fromkeys([*build.facets, *self.groups.values()]))
        if not isinstance(stat.request.source, Result):
            self._evaluate_expressions(environment)
        self.result = self._result(self.by)
        self.keys = stat.keys(self.result)
        for name in self.by:
            if self.aliases.get(name, name) not in self.keys:
                raise InputError(f"The result is not split by {name!r}. {nearest(name, self.keys)}")

    def __deepcopy__(self, memo: object) -> Binding:
        return self

    def _named_groups(self, mapping: aes) -> dict[str, str]:
        """The column or expression behind each aesthetic that splits the data; constants do not."""
        groups = {}
        for name, value in mapping._starting.items():
            if name in GROUPING and isinstance(value, str) and value[0] not in "'\"":
                groups[name] = value
            elif name in GROUPING and np.ndim(value):
                self._frame[f"{name} group"], groups[name] = np.asarray(value), f"{name} group"
        return groups

    def _evaluate_expressions(self, environment: Any) -> None:
        """plotnine takes a column of the expression's own name in place of evaluating it again."""
        computable = [self.roles[role] for role in self._stat.computable_roles if role in self.roles]
        for expression in [*self.by, *computable]:
            if not (expression in self._frame or expression.isidentifier()):
                values = evaluate({"value": expression}, self._frame.reset_index(drop=True), environment)
                self._frame[expression] = values["value"].array

    def _result(self, by: list[str]) -> Result:
        stat, request = self._stat, self._stat.request
        if isinstance(request.source, Result):
            return request.source
        options = {
            name: value.tolist() if isinstance(value, np.ndarray | pd.Series) else value
            for name, value in request.options.items()
        }
        key = (stat.check, id(request.source), id(request.data), *self.roles.items(), *by)
        known = self._build.results.setdefault(key, [])
        found = next((result for earlier, result in known if earlier == options), None)
        if found is None:
            split = [name for name in by if name not in (*stat.panel_keys, *self.aliases)]
            found = stat.compute(self._frame, self._build.plot_data, self.roles, split)
            known.append((options, found))
        return found

    def in_marks(self, key: str) -> str:
        """Strata get private names there, since a user's column may be called label or source."""
        key = self.aliases.get(key, key)
        return f"_by_{key}" if key in self.result.strata and key != "model" else key

    def marks(self, pooled: tuple[str, ...] = ()) -> Marks:
        """Of the result itself, or of the one that pools some facets for a margin."""
        result = self._result([name for name in self.by if name not in pooled])
        if set(pooled) & set(self._stat.keys(result)):
            raise InputError(f"A margin cannot pool {pooled[0]} here. Name the other facets in margins=.")
        if result not in self._build.views:
            names = {name: self.in_marks(name) for name in result.strata}
            tables: Any = {name: table.rename(columns=names) for name, table in result.tables().items()}
            self._build.views[result] = replace(
                result,
                stratum_keys=tuple(replace(key, name=names[key.name]) for key in result.stratum_keys),
                **tables,
            )
        return self._stat.part.marks(self._build.views[result])

    def key_rows(self) -> pd.DataFrame:
        """One row for each combination of the keys that the layer draws."""
        only = self._stat.request.only
        rows = (
            self._stat.key_table(self.result)[self.keys].drop_duplicates()
            if self.keys
            else pd.DataFrame(index=[0])
        )
        rows = (rows if only is None else rows.merge(only)).reset_index(drop=True)
        for name in _ORDERED_AS_FOUND.intersection(self.keys):
            rows[name] = pd.Categorical(rows[name], rows[name].unique())
        return rows.assign(**{alias: rows[name] for alias, name in self.aliases.items() if name in rows})
