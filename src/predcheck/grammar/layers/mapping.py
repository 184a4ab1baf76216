"""What one layer maps to the plot's scales, and how its marks are finished once the scales have run."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import pandas as pd
from plotnine import after_stat, ggplot

from predcheck.grammar.layers.aesthetics import is_constant, kind_of, shows_groups
from predcheck.grammar.layers.agreement import GROUPING_AES, LayerRequest
from predcheck.grammar.layers.binding import Binding
from predcheck.grammar.layers.default_scales import DefaultScales
from predcheck.grammar.layers.groups import PARTNER_COLOUR, ShownGroups, level_column, scales_for
from predcheck.grammar.layers.legend import PlotLegend
from predcheck.grammar.layers.looks import LayerMarks, PlotLooks
from predcheck.grammar.layers.palette import GROUP_COLOURS
from predcheck.grammar.layers.parts import ENTRY, Entry
from predcheck.grammar.layers.plotnine_internals import building as internals

_MISSING = "Missing"


def _value_column(aesthetic: str) -> str:
    return f"_{aesthetic}"


def _as_categories(values: pd.Series) -> pd.Series:
    """Make missing values a category too, since plotnine would drop their points."""
    categories = values.astype("category")
    if not categories.isna().any():
        return categories
    if _MISSING not in categories.cat.categories:
        categories = categories.cat.add_categories(_MISSING)
    return categories.fillna(_MISSING)


class LayerMapping:
    """A layer's mapping for one build.

    Attributes
    ----------
    mapping : dict
        What plotnine is to evaluate, in the key rows or after the stat in the marks.
    key_columns : dict
        The columns that the key rows need for it.
    computed_groups : set of str
        The grouping aesthetics that the user maps to computed variables.
    marks : LayerMarks
        What the plot's looks and legend need to know of the layer.
    """

    marks: LayerMarks

    def __init__(
        self,
        layer: internals.SteppedLayer,
        plot: ggplot,
        scales: DefaultScales,
        request: LayerRequest,
        fixed_by_user: set[str],
    ) -> None:
        self._layer = layer
        self._plot = plot
        self._scales = scales
        self._part = request.stat.part
        self._part_name = request.stat.part_name
        self._mappable_aes = layer.geom_type.aesthetics() - fixed_by_user
        self._groups = ShownGroups()
        self.key_columns: dict[str, pd.Series] = {}

        stated = layer.inherited_mapping(plot)
        starting = internals.starting_values(stated)
        # A part that keeps its look, such as the imputed values, takes no style from the plot's mapping.
        styling = stated if self._part.follows_groups else layer.stated_mapping
        self._record_styles = {name: value for name, value in request.styles.items() if name in styling}
        self._names = {
            aesthetic: value
            for aesthetic, value in starting.items()
            if aesthetic in GROUPING_AES and isinstance(value, str) and is_constant(value)
        }
        """Quoted constants. Each names the layer's marks as one group, such as one of two models."""
        self.mapping = self._left_to_plotnine(request)
        self.computed_groups = {name for name in GROUPING_AES if name in self.mapping}

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def _left_to_plotnine(self, request: LayerRequest) -> dict[str, Any]:
        """Give what the user maps that is no input, group or style of records, such as `after_stat(...)`."""
        stated = self._layer.inherited_mapping(self._plot)
        computed = internals.computed_values(stated)
        handled = {*request.stat.INPUT_AES, *request.styles, *self._names}
        for aesthetic, value in internals.starting_values(stated).items():
            if aesthetic in GROUPING_AES:
                if not is_constant(value):
                    handled.add(aesthetic)
            elif aesthetic not in self._layer.stated_mapping:
                handled.add(aesthetic)  # It is about the plot's table, and so meant for other layers.

        mapping = {}
        for aesthetic in self._mappable_aes & stated.keys():
            if aesthetic not in handled:
                mapping[aesthetic] = stated[aesthetic]
            elif aesthetic in computed:
                mapping[aesthetic] = after_stat(computed[aesthetic])
        return mapping

    def _can_show(self, aesthetic: str) -> bool:
        has_own_fill = "fill" in self._layer.constants
        return (
            aesthetic in self._mappable_aes
            and aesthetic not in self.computed_groups
            and shows_groups(aesthetic, self._layer.geom_type, has_own_fill=has_own_fill)
        )

    def map_groups(
        self, binding: Binding, group_columns: Mapping[str, str], key_rows: pd.DataFrame, marks: pd.DataFrame
    ) -> None:
        """Map each aesthetic by which this part shows models, strata or a name."""
        columns = {**group_columns, **self._names}
        scale_of = scales_for(columns, self._plot, self._scales)
        self._groups.claimed = set(scale_of)
        for aesthetic, value in list(self._record_styles.items()):
            is_a_group = isinstance(value, str) and value == columns.get(aesthetic)
            if is_a_group or not self._can_show(aesthetic):
                del self._record_styles[aesthetic]
        if not self._part.follows_groups:
            return

        # A record's own style comes before the colour of its stratum.
        styled = set(self._record_styles)
        if styled & PARTNER_COLOUR.keys():
            styled.update(PARTNER_COLOUR)

        for aesthetic, scale in scale_of.items():
            column = columns[scale] if scale in columns else columns[PARTNER_COLOUR[scale]]
            if aesthetic in styled or not self._shows_group(aesthetic, is_mapped=aesthetic in columns):
                continue
            if is_constant(column):
                groups = internals.evaluate_in(key_rows.assign(_row=0), column, self._plot)
            elif binding.name_in_marks(column) in marks:
                groups = key_rows[column]
            else:  # The marks are shared by all groups, as the observed curve of several models is.
                continue
            self._map_key_column(aesthetic, scale, groups)

            model_key = binding.result.model_key
            are_models = model_key is not None and binding.key_name(column) == model_key.name
            if are_models and scale in PARTNER_COLOUR:
                self._groups.models = pd.Categorical(groups).categories
                self._groups.model_scale = scale

    def _shows_group(self, aesthetic: str, *, is_mapped: bool) -> bool:
        """Tell whether the layer shows groups by an aesthetic that is mapped, or that follows its partner."""
        kind = kind_of(self._layer.geom_type)
        if is_mapped:
            return self._can_show(aesthetic)
        if aesthetic == "fill":  # A point takes its fill from its colour.
            return kind in ("band", "margin") and self._can_show(aesthetic)
        # A filled box of the user's needs its outline to show its middle line.
        has_fill = kind == "other" and "fill" in self._mappable_aes
        return not has_fill and self._can_show(aesthetic)

    def _map_key_column(self, aesthetic: str, scale: str, groups: pd.Series) -> None:
        self._scales.add_group_colours(scale, groups)
        if self._scales.is_discrete(scale):
            groups = groups.astype("category")
        self.key_columns[_value_column(scale)] = groups
        self.mapping[scale] = _value_column(scale)
        if aesthetic != "group":
            internals.set_default_title(self._plot, scale, "")  # An array has no name.
            self._groups.scale_of[aesthetic] = scale

    def with_record_values(self, marks: pd.DataFrame, binding: Binding) -> pd.DataFrame:
        """Give the marks of records a column for each aesthetic that styles them."""
        columns = {}
        for aesthetic, mapped in self._record_styles.items():
            values = binding.records.values(mapped, marks, self._plot)
            has_few_levels = values.nunique() <= len(GROUP_COLOURS)
            if self._scales.is_discrete(aesthetic, has_few_levels=has_few_levels):
                values = _as_categories(values)
            columns[_value_column(aesthetic)] = values.array
        return marks.assign(**columns)

    def map_records(self, marks: pd.DataFrame) -> None:
        """Map the columns of `with_record_values`."""
        for aesthetic in self._record_styles:
            values = marks[_value_column(aesthetic)]
            if isinstance(values.dtype, pd.CategoricalDtype):
                self._scales.add_group_colours(aesthetic, values)
            self.mapping[aesthetic] = after_stat(_value_column(aesthetic))
            if aesthetic in internals.SCALED_AES:
                self._groups.scale_of[aesthetic] = aesthetic
                internals.set_default_title(self._plot, aesthetic, "")  # An array has no name.

    def describe_marks(self, entries: Sequence[Entry], marks: pd.DataFrame) -> None:
        """Set `marks`, now that the mapping is complete."""
        geom_type = self._layer.geom_type
        drawn_names = set(marks[ENTRY].unique())
        only_lends_its_scale = set(self._groups.scaled) - set(self._groups.scale_of)
        taken = (set(self.mapping) - only_lends_its_scale) | set(self._groups.scale_of)
        self.marks = LayerMarks(
            part_name=self._part_name,
            kind=kind_of(geom_type),
            entries=entries,
            drawn_entries=[entry for entry in entries if entry.name in drawn_names],
            style={**geom_type.DEFAULT_AES, **self._layer.constants},
            free_aes=(self._mappable_aes & geom_type.DEFAULT_AES.keys()) - taken,
            groups=self._groups,
            mapped_aes=taken,
        )

    @property
    def level_columns(self) -> list[str]:
        return [level_column(scale) for scale in self._groups.scaled]

    def with_levels(self, marks: pd.DataFrame) -> pd.DataFrame:
        """Keep each mark's groups, before the scales turn them into colours and the like."""
        return marks.assign(
            **{level_column(name): marks[name] for name in self._groups.scaled if name in marks}
        )

    def with_followers(self, marks: Any) -> Any:
        """Move each colour from the scale that made it to the aesthetic that shows it, in marks or a key."""
        marks = marks.copy()
        scale_of = self._groups.scale_of
        for aesthetic, scale in scale_of.items():
            if scale in marks:
                marks[aesthetic] = marks[scale]
        for scale in self._groups.scaled:
            if scale not in scale_of:
                marks[scale] = self._layer.usual_value(scale)
        return marks

    def finish(self, marks: pd.DataFrame, looks: PlotLooks, legend: PlotLegend) -> pd.DataFrame:
        """Give scaled marks their final looks, and give the legends their keys."""
        model_scale = self._groups.model_scale
        model_of_colour = {}
        if model_scale is not None:
            model_of_colour = dict(zip(marks[model_scale], marks[level_column(model_scale)], strict=True))

        marks = looks.apply(self.marks, self.with_followers(marks))
        if self._layer.is_in_legend() and self.marks.kind != "margin":
            legend.add(self._layer, self.marks, marks)

        # The rest is for the groups that plotnine's own legends list, whose keys have only a colour.
        def completed(key: pd.Series) -> pd.Series:
            model = model_of_colour.get(key.get(model_scale))
            followed: pd.Series = self.with_followers(key)
            for aesthetic, value in looks.model_look(self.marks, model).items():
                followed[aesthetic] = value
            return followed

        in_our_legend = {name for name in self._groups.scaled if legend.lists_groups_of(name)}
        self._layer.set_key_constants(looks.look(self.marks, self.marks.drawn_entries[0]))
        self._layer.join_legends_of(self.mapping.keys() - in_our_legend, completed)
        return marks
