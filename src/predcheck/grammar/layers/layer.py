"""The layer of a check's stat.

plotnine's scales transform, censor and drop rows before an ordinary stat runs, which changes quantiles.
So this layer runs the check on the raw table at the start of the build. In place of the data, it sends
plotnine one row for each combination of the result's keys. plotnine gives these key rows their panels and
colours, and the marks are then joined to them.
"""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
from plotnine import aes, after_stat, geom_path, geom_point, ggplot

from predcheck.arrays import Ints
from predcheck.checks.shared.keys import Key
from predcheck.checks.shared.result import Result
from predcheck.errors import InputError, check_limit
from predcheck.grammar.layers import plotnine_internals as internals
from predcheck.grammar.layers.aesthetics import shows_groups, with_matching_colours
from predcheck.grammar.layers.binding import Binding, SharedWork, distinct_levels
from predcheck.grammar.layers.default_scales import DefaultScales
from predcheck.grammar.layers.definition import StatDefinition
from predcheck.grammar.layers.facets import add_panels, provide_facet
from predcheck.grammar.layers.parts import SERIES
from predcheck.grammar.layers.positions import POSITION_AES, onto_axes, restore_positions

_KEY_ROW = "_key_row"
"""The number of a key row. It is mapped as an aesthetic, since plotnine keeps no other column."""


class CheckLayer(internals.SteppedLayer):
    """Draws one part of a check's result. `fixed_by_user` names the aesthetics given as constants."""

    _shared_work: SharedWork
    _default_scales: DefaultScales

    def __init__(
        self, geom: internals.Geom, stat: StatDefinition[Any], mapping: aes, fixed_by_user: set[str]
    ) -> None:
        super().__init__(geom, stat, mapping)
        self.definition = stat
        self._mappable_aes = geom.aesthetics() - fixed_by_user

    def __radd__(self, other: ggplot) -> ggplot:
        provide_facet(other)
        self.add_to(other)
        return other

    def start(self, plot: ggplot) -> tuple[pd.DataFrame, aes]:
        """Run the check, and give its key rows with their mapping."""
        self._share_work(plot)
        mapping = self.inherited_mapping(plot)
        self.binding = Binding(self.definition, mapping, plot, self._shared_work)
        self._marks = self.binding.marks()
        self._key_rows = self.binding.key_rows()

        group_columns = self._tell_keys_apart(plot)
        layer_mapping = self._users_own_mapping(mapping, group_columns)
        group_columns = with_matching_colours(group_columns, plot)
        rows = self._key_rows.assign(**{_KEY_ROW: np.arange(len(self._key_rows))})
        for aesthetic, groups in self._groups_shown(group_columns).items():
            rows[f"_{aesthetic}"] = groups
            layer_mapping[aesthetic] = f"_{aesthetic}"
        layer_mapping |= self._legend_mapping(taken={*group_columns, *layer_mapping})

        self._set_up_axes(plot)
        return rows, aes(**layer_mapping, **{_KEY_ROW: _KEY_ROW})

    def _share_work(self, plot: ggplot) -> None:
        """The plot's first layer of ours starts afresh, and the others use what it made."""
        first = internals.layers_of_type(plot, CheckLayer)[0]
        if self is first:
            self._shared_work = SharedWork(plot)
            self._default_scales = DefaultScales(plot)
        else:
            self._shared_work = first._shared_work
            self._default_scales = first._default_scales

    def _keys_drawn_over_each_other(self, plot: ggplot) -> list[Key]:
        """Give the keys that have several levels, but neither panels nor an aesthetic."""
        columns = [*internals.facet_columns(internals.facet_of(plot)), *self.binding.group_columns.values()]
        shown = {self.binding.key_name(column) for column in columns}
        return [
            key
            for key in self.binding.keys
            if key.name not in shown and self._key_rows[key.name].nunique() > 1
        ]

    def _tell_keys_apart(self, plot: ggplot) -> dict[str, str]:
        """Give colours to models and panels to other keys, if need be. Returns the column of each group."""
        group_columns = dict(self.binding.group_columns)
        keys = self._keys_drawn_over_each_other(plot)
        model_key = self.binding.result.model_key
        if model_key is not None and model_key in keys and "color" not in group_columns:
            keys.remove(model_key)
            group_columns["color"] = model_key.name
            internals.set_default_title(plot, "color", "Model")
        if keys:
            check_limit("panels in a figure", len(distinct_levels(self._key_rows, keys)), "The plot")
            add_panels(plot, keys)
        return group_columns

    def _users_own_mapping(self, mapping: aes, group_columns: Mapping[str, str]) -> dict[str, Any]:
        """Give what the user maps that is neither an input nor a group, such as `after_stat(...)`."""
        aesthetics = self._mappable_aes - {*self.binding.input_columns, *group_columns}
        return {aesthetic: value for aesthetic, value in mapping.items() if aesthetic in aesthetics}

    def _groups_shown(self, group_columns: Mapping[str, str]) -> dict[str, pd.Series]:
        """Give each key row's group, for every aesthetic by which this part shows groups."""
        if not self.definition.part.follows_groups:
            return {}
        groups_by_aesthetic = {}
        for aesthetic, column in group_columns.items():
            is_shown = (
                aesthetic in self._mappable_aes
                and shows_groups(aesthetic, self.geom_type, self.constants)
                # Marks that all groups share, such as the observed curve of several models, lack the column.
                and self.binding.name_in_marks(column) in self._marks.table
            )
            if not is_shown:
                continue
            groups = self._key_rows[column]
            self._default_scales.add_group_colours(aesthetic, groups)
            if self._default_scales.is_discrete(aesthetic):
                groups = groups.astype("category")
            groups_by_aesthetic[aesthetic] = groups
        return groups_by_aesthetic

    def _legend_mapping(self, taken: set[str]) -> dict[str, Any]:
        """Map the part's own legends to the aesthetics that are not taken."""
        if not len(self._marks.table):
            return {}
        mapping = {}
        for aesthetic, legend in self._marks.legends.items():
            if aesthetic in self._mappable_aes and aesthetic not in taken:
                mapping[aesthetic] = after_stat(legend.column)
                self._default_scales.add_legend(aesthetic, legend)
        return mapping

    def _set_up_axes(self, plot: ggplot) -> None:
        result = self.binding.result
        for axis, title in self.definition.axis_titles(result).items():
            mapped_column = self.binding.input_columns.get(axis)
            if internals.title_of(plot, axis) in (None, mapped_column):
                internals.set_title(plot, axis, title)
        self._default_scales.add_axes(self.definition.default_scales(result))

    def join_marks(self, rows: pd.DataFrame, panels: pd.DataFrame) -> pd.DataFrame:
        """Replace each key row, which now has its panel and aesthetics, by its marks."""
        rows["group"] = rows.groupby(["PANEL", _KEY_ROW], observed=True).ngroup()
        pooled_by_row = self._pooled_columns(rows, panels)
        pieces = []
        for pooled in dict.fromkeys(pooled_by_row):
            is_in_piece = [row_pooled == pooled for row_pooled in pooled_by_row]
            pieces.append(self._joined(rows[is_in_piece], pooled))
        marks = pd.concat(pieces, ignore_index=True)
        return marks.assign(group=_line_numbers(marks))

    def _pooled_columns(self, rows: pd.DataFrame, panels: pd.DataFrame) -> list[tuple[str, ...]]:
        """Give the columns that each row's panel pools. There are none except in the margins of a grid."""
        columns = [key.name for key in self.binding.keys if key.name in panels]
        levels = panels.loc[rows["PANEL"], columns]
        is_pooled = levels.astype(object).eq(internals.MARGIN_LEVEL).to_numpy(bool)
        return [tuple(levels.columns[in_row]) for in_row in is_pooled]

    def _joined(self, rows: pd.DataFrame, pooled: Sequence[str]) -> pd.DataFrame:
        """Join marks to key rows on the keys that they have. Marks that lack a key repeat in its panels."""
        marks = self.binding.marks(pooled).table if pooled else self._marks.table
        row_numbers = rows[_KEY_ROW].to_numpy()
        levels = {}
        for key in self.binding.keys:
            name = self.binding.name_in_marks(key.name)
            if name in marks:
                levels[name] = self._key_rows[key.name].array.take(row_numbers)
        rows = rows.drop(columns=_KEY_ROW).assign(**levels).drop_duplicates(["PANEL", *levels])

        # What the user has mapped takes the place of a computed column of the same name.
        marks = marks.drop(columns=[name for name in marks if name in rows and name not in levels])
        if not levels:
            return rows.merge(marks, how="cross")
        return rows.merge(marks, on=list(levels))

    def place_marks(self, marks: pd.DataFrame, plot: ggplot) -> pd.DataFrame:
        are_points = issubclass(self.geom_type, geom_point)
        marks = onto_axes(marks, plot, self.geom_type.aesthetics(), are_points=are_points)
        if issubclass(self.geom_type, geom_path):  # plotnine warns of a line with one point.
            marks = marks[marks.groupby("group")["y"].transform("count") > 1]
        return marks

    def after_scales(self, marks: pd.DataFrame) -> pd.DataFrame:
        self.draw_only_own_keys(marks, self._marks.legends)
        return restore_positions(marks)

    def unused_columns(self) -> list[str]:
        """Give the computed variables, since plotnine copies the table several times for each line."""
        used = {*POSITION_AES, *self.geom_type.aesthetics()}
        if issubclass(self.geom_type, internals.AllPanelsGeom):
            used.update(self.geom_type.READS_VARIABLES)
        return [column for column in self._marks.table.columns if column not in used]


def _line_numbers(marks: pd.DataFrame) -> Ints:
    """Number the lines or bands from 1: one for each series within each key row's group."""
    line_codes = marks["group"].to_numpy()
    if SERIES in marks:
        series_codes, _ = pd.factorize(marks[SERIES])
        n_series = np.max(series_codes, initial=0) + 1
        line_codes = line_codes * n_series + series_codes
    numbers, _ = pd.factorize(line_codes)
    return numbers + 1


def result_of(plot: ggplot) -> Result:
    """Run the check of a plot's first predcheck layer, without drawing."""
    plot = deepcopy(plot)
    layers = internals.layers_of_type(plot, CheckLayer)
    if not layers:
        raise InputError("The plot has no predcheck layer.")
    layers[0].start(plot)
    return layers[0].binding.result
