"""The layer of a check's stat, which steps into plotnine's build of a plot.

Scales transform, censor and drop rows before an ordinary stat runs, which changes quantiles. So
the check runs on the raw table when the layer is set up, and only one row a stratum goes through
facets and scales. The marks join those rows afterwards.
"""

from __future__ import annotations

from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import plotnine as p9
from plotnine import aes, ggplot
from plotnine._utils.registry import Registry
from plotnine.iapi import labels_view
from plotnine.layer import layer
from plotnine.mapping.aes import rename_aesthetics
from plotnine.mapping.evaluation import evaluate

from predcheck.checks.shared.result import Result
from predcheck.errors import InputError, check_limit
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.layers import scales
from predcheck.grammar.layers.binding import Binding, Build, facet_names
from predcheck.words import nearest

if TYPE_CHECKING:
    from predcheck.grammar.layers.stat import CheckStat

_MARGIN = "(all)"


def geom_class(geom: Any) -> Any:
    return Registry[f"geom_{geom.removeprefix('geom_')}"] if isinstance(geom, str) else geom


def is_filled(kind: Any) -> bool:
    return issubclass(kind, p9.geom_ribbon | p9.geom_rect)


class CheckLayer(layer):  # type: ignore[misc]
    stat: CheckStat

    def __init__(self, stat: CheckStat) -> None:
        kind, given = geom_class(stat.geom or stat.part.geom), rename_aesthetics(dict(stat.geom_arguments))
        known = kind.aesthetics() | set(kind.DEFAULT_PARAMS)
        if unknown := sorted(set(given) - known):
            raise InputError(
                f"{unknown[0]} is not an option. {nearest(unknown[0], [*stat.option_names, *known])}"
            )
        style = {} if stat.geom else stat.part.style
        built = layer.from_geom(kind(**{"na_rm": True, **style, **given, **stat.layer_arguments}))
        self.__dict__.update(vars(built), stat=stat)
        self._constants, self._set_by_user = dict(built.geom.aes_params), set(given)

    def update_labels(self, plot: ggplot) -> None:
        plot.labels.add_defaults(self.stat.mapping.labels)

    def setup(self, plot: ggplot) -> None:
        first = next(each for each in plot.layers if isinstance(each, CheckLayer))
        if self is first:
            foreign = [each for each in plot.layers if not isinstance(each, CheckLayer)]
            used = {
                name
                for each in foreign
                for name in (*each.mapping, *(plot.mapping if each.inherit_aes else ()))
            }
            self._shared = _Shared(Build(plot), scales.Defaults(plot, used))
        self._shared = first._shared
        mapping = aes(**self.stat.mapping).inherit(plot.mapping if self.inherit_aes else aes())
        self.binding = Binding(self.stat, mapping, self._shared.build, plot.environment)
        self._marks, self._key_rows = self.binding.marks(), self.binding.key_rows()
        self.data = self._key_rows.assign(_stratum=np.arange(len(self._key_rows)))
        self._map_aesthetics(plot, mapping, self._separate_strata(plot))
        self._title_axes(plot)
        self._make_layer_environments(plot.environment)
        self._share_layer_params()
        self.geom.params["figure_size"] = plot.theme.getp("figure_size")

    def _separate_strata(self, plot: ggplot) -> dict[str, str]:
        """Give colours (models) or panels to strata that the plot does not tell apart; returns the groups."""
        binding, groups = self.binding, dict(self.binding.groups)
        shown = {binding.aliases.get(name, name) for name in (*facet_names(plot.facet), *groups.values())}
        hidden = [name for name in binding.keys if name not in shown and self.data[name].nunique() > 1]
        if "model" in hidden and "color" not in groups:
            groups["color"] = hidden.pop(hidden.index("model"))
            plot.labels.add_defaults(labels_view(color="Model"))
        if not hidden:
            return groups
        check_limit("panels in a figure", len(self.data[hidden].drop_duplicates()), "The plot")
        if isinstance(plot.facet, p9.facet_null):
            scales.wrap_panels(hidden, FigureSettings(), scales=scales.usual_freedom(hidden)).__radd__(plot)
        else:
            side = "rows" if isinstance(plot.facet, p9.facet_grid) else "vars"
            setattr(plot.facet, side, [*getattr(plot.facet, side), *hidden])
        return groups

    def _map_aesthetics(self, plot: ggplot, mapping: aes, groups: dict[str, str]) -> None:
        binding, defaults = self.binding, self._shared.defaults
        free = self.geom.aesthetics() - self._set_by_user
        own = {name: value for name, value in mapping.items() if name in free - {*binding.roles, *groups}}
        # Bands take the colour of their lines, and lines that of their bands.
        for name, partner in (("fill", "color"), ("color", "fill")):
            if partner in groups and name not in groups:
                groups[name] = groups[partner]
                plot.labels.add_defaults(labels_view(**{name: plot.labels.get(partner, "")}))
        unused = {"color"} if is_filled(type(self.geom)) else {"fill"} - set(self._constants)
        for name, column in groups.items() if self.stat.part.follows_groups else ():
            if name in free - unused and binding.in_marks(column) in self._marks.table:
                values = self.data[column]
                is_discrete = name != "group" and defaults.for_groups(name, values)
                self.data[f"_{name}"], own[name] = (
                    pd.Categorical(values) if is_discrete else values,
                    f"_{name}",
                )
        for name, legend in self._marks.legends.items():
            if name in free - {*groups, *own} and len(self._marks.table):
                own[name] = p9.after_stat(legend.column)
                defaults.for_legend(name, legend)
        self.geom.aes_params = {name: value for name, value in self._constants.items() if name not in own}
        self.mapping = aes(**own, _stratum="_stratum")

    def _title_axes(self, plot: ggplot) -> None:
        for axis, title in self.stat.axis_titles(self.binding.result).items():
            if getattr(plot.labels, axis) in (None, self.binding.roles.get(axis)):
                setattr(plot.labels, axis, title)
        self._shared.defaults.for_axes(self.stat.default_scales(self.binding.result))

    def compute_statistic(self, layout: Any) -> None:
        panels, rows = layout.layout.set_index("PANEL"), self.data.reset_index(drop=True)
        facets = panels.loc[rows["PANEL"], [name for name in self.binding.keys if name in panels]]
        pooled = [tuple(facets.columns[row]) for row in facets.astype(object).eq(_MARGIN).to_numpy(bool)]
        rows["group"] = rows.groupby(["PANEL", "_stratum"], observed=True).ngroup()
        parts = [
            self._join(rows[[each == names for each in pooled]], names) for names in dict.fromkeys(pooled)
        ]
        data = pd.concat(parts, ignore_index=True)
        series = pd.factorize(data["series"])[0] if "series" in data else 0
        self.data = data.assign(
            group=pd.factorize(data["group"] * (np.max(series, initial=0) + 1) + series)[0] + 1
        )

    def _join(self, rows: pd.DataFrame, pooled: tuple[str, ...]) -> pd.DataFrame:
        table, in_marks = (self.binding.marks(pooled) if pooled else self._marks).table, self.binding.in_marks
        on = {in_marks(name): name for name in self.binding.keys if in_marks(name) in table}
        keys = {own: self._key_rows[name].array.take(rows["_stratum"]) for own, name in on.items()}
        rows = rows.drop(columns="_stratum").assign(**keys).drop_duplicates(["PANEL", *on])
        table = table.drop(columns=[name for name in table if name in rows and name not in on])
        return rows.merge(table, on=list(on)) if on else rows.merge(table, how="cross")

    def map_statistic(self, plot: ggplot) -> None:
        data = self.data
        if len(data):
            computed = evaluate(self.mapping._calculated, data, plot.environment)
            data = data.assign(**dict(computed.items()))
            plot.scales.add_defaults(data, {name: name for name in computed})
        data = scales.onto_axes(
            data, plot.scales, self.geom.aesthetics(), isinstance(self.geom, p9.geom_point)
        )
        if isinstance(self.geom, p9.geom_path):  # plotnine warns of a line with one point.
            data = data[data.groupby("group")["y"].transform("count") > 1]
        self.data = data

    def finish_statistics(self) -> None:
        self.data = scales.unclipped(self.data)
        drawn = {name: set(self.data.get(name, ())) for name in self._marks.legends if name in self.mapping}
        self.geom.draw_legend = partial(_draw_own_keys, type(self.geom), drawn)

    def draw(self, layout: Any, coord: Any) -> None:
        # plotnine copies the table several times for each line, so give it no computed variables.
        needed = {
            *scales.POSITION_NAMES,
            *self.geom.aesthetics(),
            *getattr(self.geom, "COMPUTED_VARIABLES", ()),
        }
        data = self.data.drop(columns=list({*self._marks.table} - needed), errors="ignore")
        self.geom.draw_layer(self.geom.handle_na(data), layout, coord)


@dataclass(frozen=True)
class _Shared:
    build: Build
    defaults: scales.Defaults

    def __deepcopy__(self, memo: object) -> _Shared:
        return self


def _draw_own_keys(kind: Any, drawn: dict[str, set[Any]], key: pd.Series, area: Any, owner: layer) -> Any:
    """plotnine draws every layer in every key, which would put a solid line over the dashed one."""
    is_own = all(key[name] in values for name, values in drawn.items() if name in key)
    return kind.draw_legend(key, area, owner) if is_own else area


def result_of(plot: ggplot) -> Result:
    """Run the check of a plot's first predcheck layer, without drawing."""
    plot = deepcopy(plot)
    first = next((each for each in plot.layers if isinstance(each, CheckLayer)), None)
    if first is None:
        raise InputError("The plot has no predcheck layer.")
    first.setup(plot)
    return first.binding.result
