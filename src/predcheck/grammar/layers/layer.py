"""The layer of a check's stat.

plotnine's scales transform, censor and drop rows before an ordinary stat runs, which changes quantiles.
So this layer runs the check on the raw table at the start of the build. In place of the data, it sends
plotnine one row for each combination of the result's keys. plotnine gives these key rows their panels and
colours, and the marks are then joined to them.
"""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any, Self

import numpy as np
import pandas as pd
from plotnine import aes, geom_rect, ggplot, position_dodge

from predcheck.arrays import Floats, Ints
from predcheck.checks.shared.keys import Key
from predcheck.checks.shared.result import Result
from predcheck.errors import InputError, check_limit
from predcheck.grammar.layers import dodging
from predcheck.grammar.layers.aesthetics import is_constant, kind_of
from predcheck.grammar.layers.agreement import GROUPING_AES, LayerRequest, agreed
from predcheck.grammar.layers.binding import Binding, distinct_levels
from predcheck.grammar.layers.default_scales import DefaultScales
from predcheck.grammar.layers.definition import StatDefinition
from predcheck.grammar.layers.facets import add_panels, prepare_plot
from predcheck.grammar.layers.groups import MODELS_TITLE
from predcheck.grammar.layers.left_out import LeftOutNote
from predcheck.grammar.layers.legend import PlotLegend
from predcheck.grammar.layers.looks import PlotLooks
from predcheck.grammar.layers.mapping import LayerMapping
from predcheck.grammar.layers.parts import ENTRY, SERIES, Entry, Marks
from predcheck.grammar.layers.plotnine_internals import building as internals
from predcheck.grammar.layers.positions import (
    POSITION_AES,
    held_within_limits,
    onto_axes,
    restore_positions,
    with_lone_vertices_widened,
)
from predcheck.grammar.layers.shared_work import SharedWork

_KEY_ROW = "_key_row"
"""The number of a key row. It is mapped as an aesthetic, since plotnine keeps no other column."""


class _Build:
    """What the check layers of a plot share while it is built. The first of them makes it afresh."""

    def __init__(self, plot: ggplot) -> None:
        self.check_layers = internals.layers_of_type(plot, CheckLayer)
        self.default_scales = DefaultScales(plot)
        self.left_out = LeftOutNote(plot)
        self.titled_axes: set[str] = set()

        work = SharedWork(plot)
        for layer, request in zip(self.check_layers, _agreed_requests(plot, work), strict=True):
            layer.prepare(plot, Binding(request, plot, work), request, self)
        # A layer's looks depend on what all the others map and draw.
        self.looks = PlotLooks(
            plot, [layer.styling.marks for layer in self.check_layers], self.default_scales
        )
        self.legend = PlotLegend(plot, self.looks, self.default_scales.mapped_by_other_layers)

    def __deepcopy__(self, memo: object) -> Self:
        return self


def _agreed_requests(plot: ggplot, work: SharedWork) -> list[LayerRequest]:
    own_requests = [layer.own_request(plot) for layer in internals.layers_of_type(plot, CheckLayer)]
    return agreed(own_requests, work.has_records_of)


class CheckLayer(internals.SteppedLayer):
    """Draws one part of a check's result. `fixed_by_user` names the aesthetics given as constants."""

    _shared: _Build

    def __init__(
        self, geom: internals.Geom, stat: StatDefinition[Any], mapping: aes, fixed_by_user: set[str]
    ) -> None:
        super().__init__(geom, stat, mapping)
        self.definition = stat
        self._fixed_by_user = fixed_by_user
        self._kind = kind_of(self.geom_type)

    def __radd__(self, other: ggplot) -> ggplot:
        prepare_plot(other)
        self.add_to(other)
        return other

    # Before the build

    def own_request(self, plot: ggplot) -> LayerRequest:
        """Give what the layer asks for, before it agrees with the others."""
        stat = self.definition
        mapped = internals.starting_values(self.inherited_mapping(plot))
        # aes(y=after_stat(...)) says what to draw. The plot's own y is still what to check.
        with_plots = internals.starting_values(self.plot_mapping(plot)) | mapped
        inputs = {name: value for name, value in with_plots.items() if name in stat.INPUT_AES}
        variables = {name: value for name, value in mapped.items() if not is_constant(value)}
        groups = {name: value for name, value in variables.items() if name in GROUPING_AES}
        styles = {}
        if stat.part.shows_records:
            styles = {name: value for name, value in variables.items() if name not in stat.INPUT_AES}
        drawing = (type(stat), stat.part_name, self.geom_type)
        return LayerRequest(stat, stat.request, self._kind, drawing, inputs, groups, styles)

    def prepare(self, plot: ggplot, binding: Binding, request: LayerRequest, build: _Build) -> None:
        """Make the marks of the check's result, and decide what shows each of its keys."""
        self._shared = build
        self.binding = binding
        self._key_rows = binding.key_rows()
        self._group_columns = self._tell_keys_apart(plot)

        marks = binding.marks()
        self._entries = marks.entries or [Entry(self.definition.part_name, label=None)]
        self.styling = LayerMapping(self, plot, build.default_scales, request, self._fixed_by_user)
        self.styling.map_groups(binding, self._group_columns, self._key_rows, marks.table)
        self._table = self._marks_table(marks)
        self.styling.map_records(self._table)
        self.styling.describe_marks(self._entries, self._table)

        self.adjusts_own_positions = self._dodges_groups()
        self._set_up_axes(plot)

    def _marks_table(self, marks: Marks) -> pd.DataFrame:
        table = marks.table if marks.entries else marks.table.assign(**{ENTRY: self.definition.part_name})
        return self.styling.with_record_values(table, self.binding)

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
            internals.set_default_title(plot, "color", MODELS_TITLE)
        if keys:
            check_limit("panels in a figure", len(distinct_levels(self._key_rows, keys)), "The plot")
            add_panels(plot, keys)
        return group_columns

    def _set_up_axes(self, plot: ggplot) -> None:
        """Title each axis after the first check that has a title for it, unless the user has one."""
        result = self.binding.result
        first_layer = self._shared.check_layers[0]
        for axis, title in self.definition.axis_titles(result).items():
            if axis not in self._shared.titled_axes and not first_layer.has_stated_title(plot, axis):
                internals.set_title(plot, axis, title)
                self._shared.titled_axes.add(axis)
        self._shared.default_scales.add_axes(self.definition.default_scales(result))

    # The steps of the build

    def start(self, plot: ggplot) -> tuple[pd.DataFrame, aes]:
        """Give the key rows with their mapping. The plot's first such layer runs the checks of all."""
        if self is internals.layers_of_type(plot, CheckLayer)[0]:
            _Build(plot)
        rows = self._key_rows.assign(**self.styling.key_columns, **{_KEY_ROW: np.arange(len(self._key_rows))})
        return rows, aes(**self.styling.mapping, **{_KEY_ROW: _KEY_ROW})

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
        # Groups that have a colour or the like stay apart in a margin, as they do in any other layer.
        groups = {self.binding.key_name(column) for column in self._group_columns.values()}
        columns = [key.name for key in self.binding.keys if key.name in panels and key.name not in groups]
        levels = panels.loc[rows["PANEL"], columns]
        is_pooled = levels.astype(object).eq(internals.MARGIN_LEVEL).to_numpy(bool)
        return [tuple(levels.columns[in_row]) for in_row in is_pooled]

    def _joined(self, rows: pd.DataFrame, pooled: Sequence[str]) -> pd.DataFrame:
        """Join marks to key rows on the keys that they have. Marks that lack a key repeat in its panels."""
        marks = self._marks_table(self.binding.marks(pooled)) if pooled else self._table
        row_numbers = rows[_KEY_ROW].to_numpy()
        levels = {}
        for key in self.binding.keys:
            name = self.binding.name_in_marks(key.name)
            if name in marks:
                levels[name] = self._key_rows[key.name].array.take(row_numbers)
        if self.adjusts_own_positions:
            rows = rows.assign(**{dodging.SLOT: self._dodge_slots()[row_numbers]})
        rows = rows.drop(columns=_KEY_ROW).assign(**levels).drop_duplicates(["PANEL", *levels])

        # What the user has mapped takes the place of a computed column of the same name.
        marks = marks.drop(columns=[name for name in marks if name in rows and name not in levels])
        if not levels:
            return rows.merge(marks, how="cross")
        return rows.merge(marks, on=list(levels))

    def place_marks(self, marks: pd.DataFrame, plot: ggplot) -> pd.DataFrame:
        marks = self.styling.with_levels(marks)
        marks, left_out = onto_axes(
            marks, plot, self.geom_type.aesthetics(), are_points=self._kind == "point"
        )
        self._note(left_out)
        if "x" in left_out and self._kind in ("line", "band"):
            marks = with_lone_vertices_widened(marks)
        if self.adjusts_own_positions and len(marks):
            marks = self._dodged(marks, plot)
        if self._kind == "line":  # plotnine warns of a line with one point.
            marks = marks[marks.groupby("group")["y"].transform("count") > 1]
        return held_within_limits(marks, plot)

    def _note(self, left_out: Mapping[str, pd.Series]) -> None:
        part = self.definition.part
        for axis, values in left_out.items():
            if part.shows_records:
                self._shared.left_out.add_records(axis, self.definition.part_name, len(values))
            elif part.follows_groups and len(values):
                self._shared.left_out.add_summaries(axis, values)
        if self is self._shared.check_layers[-1]:
            self._shared.left_out.write()

    def after_scales(self, marks: pd.DataFrame) -> pd.DataFrame:
        if not len(marks):
            self.join_legends_of((), self.styling.with_followers)
            return marks
        marks = self.styling.finish(marks, self._shared.looks, self._shared.legend)
        return restore_positions(marks)

    def unused_columns(self) -> list[str]:
        """Give the computed variables, since plotnine copies the table several times for each line."""
        if self._kind == "margin":
            return []
        used = {*POSITION_AES, *self.geom_type.aesthetics()}
        columns = [*self._table.columns, *self.styling.level_columns, dodging.SLOT]
        return [column for column in columns if column not in used]

    # Dodging

    def _dodges_groups(self) -> bool:
        """Tell whether the layer is to be dodged by us. Bars, and the user's own groups, are plotnine's."""
        if not isinstance(self.position, position_dodge):
            return False
        is_bar = self._kind == "band" and "y" in self.geom_type.REQUIRED_AES
        return not is_bar and bool(self._group_columns or not self.styling.computed_groups)

    def _dodge_slots(self) -> Ints:
        """Number from 0 the groups that share a panel, and give each key row's."""
        facet_columns = self.binding.facet_columns
        columns = [name for name in dict.fromkeys(self._group_columns.values()) if name not in facet_columns]
        # Marks that all groups share lack the column.
        columns = [name for name in columns if self.binding.name_in_marks(name) in self._table]
        if not columns:
            return np.zeros(len(self._key_rows), int)
        return self._key_rows.groupby(columns, observed=True, dropna=False).ngroup().to_numpy()

    def _dodged(self, marks: pd.DataFrame, plot: ggplot) -> pd.DataFrame:
        n_groups = int(self._dodge_slots().max()) + 1
        if n_groups == 1 or self._kind == "margin":
            return marks
        if issubclass(self.geom_type, geom_rect):
            return dodging.side_by_side(marks, n_groups)
        axis = self.definition.DODGE_AXIS
        width = internals.dodge_width(self.position)
        if width is None:
            places = [layer._places(axis, plot) for layer in self._shared.check_layers]
            width = dodging.usual_width(places, n_groups)
        return dodging.dodged(marks, axis, n_groups, width)

    def _places(self, axis: str, plot: ggplot) -> Floats:
        """Give the places of the summaries that the layer dodges along an axis."""
        part = self.definition.part
        is_summary = part.follows_groups and not part.shows_records and self._kind != "margin"
        if not (self.adjusts_own_positions and is_summary and axis in self._table):
            return np.empty(0)
        return internals.AxisScale(plot, axis).transform(self._table[axis].to_numpy(float))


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
    work = SharedWork(plot)
    requests = _agreed_requests(plot, work)
    if not requests:
        raise InputError("The plot has no predcheck layer.")
    return Binding(requests[0], plot, work).result
