"""The steps in which plotnine builds a layer, and the inner state of plots, facets, scales and legends."""

from collections.abc import Callable, Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from matplotlib.offsetbox import DrawingArea, PackerBase
from matplotlib.text import Text
from matplotlib.transforms import BboxBase
from plotnine import aes, facet_grid, facet_wrap, geom_ribbon, geom_segment, ggplot, guide_legend
from plotnine._mpl.offsetbox import ColoredDrawingArea
from plotnine._utils.registry import Registry
from plotnine.coords.coord import coord
from plotnine.facets.facet import facet
from plotnine.facets.layout import Layout
from plotnine.geoms.geom import geom
from plotnine.guides.guide import guide
from plotnine.iapi import labels_view
from plotnine.layer import layer
from plotnine.mapping.aes import rename_aesthetics
from plotnine.mapping.evaluation import evaluate
from plotnine.positions.position import position
from plotnine.scales.scale import scale
from plotnine.scales.scale_continuous import scale_continuous
from plotnine.scales.scale_discrete import scale_discrete
from plotnine.scales.scales import Scales
from plotnine.stats.stat import stat

from predcheck.arrays import Floats

# The base classes of the grammar.
Facet = facet
Geom = geom
Position = position
Scale: TypeAlias = "scale[Any, Any, Any, Any]"
Stat = stat

SCALED_AES = ("color", "fill", "linetype", "shape", "alpha", "size", "stroke")
"""The aesthetics that can have a legend."""

_IS_BEFORE_0_16 = hasattr(layer, "from_geom")
_PIECES_OF_A_SEGMENT = 50


# Mappings and geoms


def starting_values(mapping: aes) -> dict[str, Any]:
    """Give what each aesthetic is mapped to in the data, without `after_stat` and `after_scale`."""
    return dict(mapping._starting)


def computed_values(mapping: aes) -> dict[str, Any]:
    """Give the expression of each aesthetic that is mapped with `after_stat`."""
    return dict(mapping._calculated)


def evaluate_in(table: pd.DataFrame, expression: object, plot: ggplot) -> pd.Series:
    """Evaluate an expression as `aes` does: in the table first, then where the plot was made."""
    values: pd.Series = evaluate({"value": expression}, table, plot.environment)["value"]
    return values


def with_standard_names(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Spell `colour` as `color`."""
    renamed: dict[str, Any] = rename_aesthetics(dict(arguments))
    return renamed


def geom_class(name_or_class: str | type[Geom]) -> type[Geom]:
    """Find a geom's class by its name, with or without "geom_"."""
    if not isinstance(name_or_class, str):
        return name_or_class
    registered: type[Geom] = Registry[f"geom_{name_or_class.removeprefix('geom_')}"]
    return registered


def geom_parameters(geom_type: type[Geom]) -> set[str]:
    """Give the names of a geom's arguments that are not aesthetics."""
    if _IS_BEFORE_0_16:
        return set(geom_type.DEFAULT_PARAMS)
    # From 0.16, a geom declares only the parameters that it does not inherit.
    return set(geom_type.default_params)  # type: ignore[attr-defined, unused-ignore]


def dodge_width(layer_position: Position) -> float | None:
    """Give the width that a `position_dodge` was made with."""
    width: float | None = layer_position.params["width"]
    return width


# Titles of axes and legends


def title_of(plot: ggplot, aesthetic: str) -> str | None:
    title: str | None = getattr(plot.labels, aesthetic, None)
    return title


def set_title(plot: ggplot, aesthetic: str, title: str) -> None:
    setattr(plot.labels, aesthetic, title)


def set_default_title(plot: ggplot, aesthetic: str, title: str) -> None:
    """Title an axis or a legend, unless it has a title."""
    if title_of(plot, aesthetic) is None:
        set_title(plot, aesthetic, title)


def is_blank(plot: ggplot, element: str) -> bool:
    """Tell whether the plot's theme hides an element, such as "plot_caption"."""
    return bool(plot.theme.T.is_blank(element))


# Facets. From 0.16 a build keeps the facet object that it started with, so these change it in place.

LAYOUT_COLUMNS = (
    "PANEL", "ROW", "COL", "SCALE_X", "SCALE_Y", "AXIS_X", "AXIS_Y", "AXIS_X_SEC", "AXIS_Y_SEC",
)  # fmt: skip
"""plotnine lists the panels in a table with these columns, beside those that it facets by."""
MARGIN_LEVEL = "(all)"
"""The level of a panel that pools a column, under `facet_grid(margins=True)`."""


def facet_of(plot: ggplot) -> Facet:
    return plot.facet


def facet_columns(panels: Facet) -> list[str]:
    """Give the columns or expressions that a facet splits by."""
    if isinstance(panels, facet_wrap):
        return list(panels.vars)
    if isinstance(panels, facet_grid):
        return [*panels.rows, *panels.cols]
    return []


def add_facet_columns(panels: facet_wrap | facet_grid, columns: Sequence[str]) -> None:
    """Split by further columns. In a grid they make rows."""
    if isinstance(panels, facet_grid):
        panels.rows = [*panels.rows, *columns]
    else:
        panels.vars = [*panels.vars, *columns]


def set_free_axes(panels: Facet, axes: Collection[str]) -> None:
    """Give each panel its own range on these axes."""
    panels.free = {"x": "x" in axes, "y": "y" in axes}


def turn_facet_into(plot: ggplot, replacement: Facet) -> None:
    """Replace the facet of a plot whose build has begun."""
    plot.facet.__class__ = type(replacement)
    vars(plot.facet).update(vars(replacement), environment=plot.environment)


# Scales. From 0.16 a build keeps the list of scales that it started with, so these change it in place.

_DEFAULT_MARK = "is_predcheck_default"
_FALLBACK_MARK = "is_predcheck_fallback"


def scaled_aesthetics(plot: ggplot) -> set[str]:
    """Give the aesthetics that the plot has a scale for."""
    return {aesthetic for plot_scale in plot.scales for aesthetic in plot_scale.aesthetics}


def has_continuous_scale(plot: ggplot, aesthetic: str) -> bool:
    return isinstance(plot.scales.get_scales(aesthetic), scale_continuous)


def set_default_scale(plot: ggplot, default: Scale) -> None:
    """Use a scale in place of any for the same aesthetics, without plotnine's warning."""
    vars(default)[_DEFAULT_MARK] = True
    others = [other for other in plot.scales if other.aesthetics != default.aesthetics]
    plot.scales[:] = [*others, default]


class _ScalesWithFallbacks(Scales):
    """A plot's scales, of which the fallbacks give way to a user's without plotnine's warning."""

    def append(self, sc: Scale) -> None:
        self[:] = [old for old in self if _FALLBACK_MARK not in vars(old) or old.aesthetics != sc.aesthetics]
        super().append(sc)


def add_fallback_scale(plot: ggplot, fallback: Scale) -> None:
    """Add a scale that stays until another is added for its aesthetic."""
    fallback = copy(fallback)
    vars(fallback)[_FALLBACK_MARK] = True
    plot.scales = _ScalesWithFallbacks(plot.scales)
    plot.scales.append(fallback)


def aesthetics_with_fallbacks(plot: ggplot) -> set[str]:
    fallbacks = [plot_scale for plot_scale in plot.scales if _FALLBACK_MARK in vars(plot_scale)]
    return {aesthetic for fallback in fallbacks for aesthetic in fallback.aesthetics}


def drop_scale(plot: ggplot, aesthetic: str) -> None:
    plot.scales[:] = [plot_scale for plot_scale in plot.scales if aesthetic not in plot_scale.aesthetics]


def drop_default_scales(plot: ggplot) -> None:
    """Forget the defaults of an earlier build. Before 0.16, drawing leaves them on the plot."""
    plot.scales[:] = [plot_scale for plot_scale in plot.scales if _DEFAULT_MARK not in vars(plot_scale)]


def copy_scale(plot: ggplot, source: str, target: str) -> None:
    """Scale one aesthetic as the plot scales another."""
    original = plot.scales.get_scales(source)
    assert original is not None
    copied = original.clone()
    copied.aesthetics = [target]
    set_default_scale(plot, copied)


def guide_of(plot: ggplot, aesthetic: str) -> guide | str | None:
    """Give the guide that the user chose for an aesthetic, "legend" for the usual one, or None for none."""
    chosen = getattr(plot.guides, aesthetic, None)
    if chosen is None:
        plot_scale = plot.scales.get_scales(aesthetic)
        chosen = "legend" if plot_scale is None else plot_scale.guide
    return None if chosen in ("none", False) else chosen


def stated_legend_title(plot: ggplot, aesthetic: str) -> str | None:
    """Give the title from the aesthetic's guide, its scale or the plot's labels, in plotnine's order."""
    chosen = guide_of(plot, aesthetic)
    if isinstance(chosen, guide) and chosen.title is not None:
        return chosen.title
    plot_scale = plot.scales.get_scales(aesthetic)
    if plot_scale is not None and plot_scale.name:
        return plot_scale.name
    return title_of(plot, aesthetic)


class DiscreteScale:
    """A plot's scale of categories for a colour, a line type or the like."""

    def __init__(self, plot_scale: scale_discrete) -> None:
        self._scale = plot_scale

    @classmethod
    def of(cls, plot: ggplot, aesthetic: str) -> Self | None:
        plot_scale = plot.scales.get_scales(aesthetic)
        return cls(plot_scale) if isinstance(plot_scale, scale_discrete) else None

    def trained_on(self, levels_by_layer: Sequence[Sequence[str]]) -> Self:
        """Give a copy that has seen these levels, and leave the plot's own scale as it is."""
        copied = self._scale.clone()
        for levels in levels_by_layer:
            copied.train(pd.Series(levels))
        return type(self)(copied)

    def named_levels(self) -> Collection[object]:
        """Give the levels of a manual scale whose values are a dict."""
        palette = self._scale.palette(1)
        return palette if isinstance(palette, dict) else ()

    def value_of(self, level: object) -> Any:
        """Give a level's colour, line type or the like, or None if the scale has none for it."""
        palette = self._scale.palette(1)
        if isinstance(palette, dict):
            return palette.get(level)
        (value,) = self._scale.map(pd.Series([level]))
        is_missing = value is self._scale.na_value or (isinstance(value, float) and np.isnan(value))
        return None if is_missing else value

    def labels(self) -> dict[object, str]:
        """Give the wording of each level that the legend lists, in its order."""
        breaks = self._scale.get_bounded_breaks()
        labels = self._scale.get_labels(breaks) or [""] * len(breaks)
        return dict(zip(breaks, map(str, labels), strict=True))

    @property
    def is_reworded(self) -> bool:
        return self._scale.labels is not True


class InertScale(scale_discrete):
    """A scale that maps no column. A plot keeps its scales through copies and builds, and so keeps this."""

    def __init__(self, aesthetic: str, legend: "OwnLegend | None" = None) -> None:
        super().__init__(aesthetics=[aesthetic], guide=legend)  # type: ignore[arg-type, list-item]

    def add_to(self, plot: ggplot) -> None:
        """Join the plot's scales, under a name of its own so that it takes the place of no other."""
        added = copy(self)
        n_earlier = len(scales_of_type(plot, type(self)))
        added.aesthetics = [f"{self.aesthetics[0]}_{n_earlier}"]  # type: ignore[list-item]
        plot.scales.append(added)


_InertScale = TypeVar("_InertScale", bound=InertScale)


def scales_of_type(plot: ggplot, scale_type: type[_InertScale]) -> list[_InertScale]:
    return [plot_scale for plot_scale in plot.scales if isinstance(plot_scale, scale_type)]


class AxisScale:
    """The x or y scale of a plot that is being built."""

    def __init__(self, plot: ggplot, axis: str) -> None:
        axis_scale = plot.scales.get_scales(axis)
        assert axis_scale is not None  # plotnine adds both before any stat runs.
        self._scale = axis_scale

    @property
    def stated_limits(self) -> Floats:
        """The two limits after the transformation, as the user ordered them. One left open is NaN."""
        limits = self._scale.limits
        if not isinstance(limits, Sequence | np.ndarray):
            return np.full(2, np.nan)
        return np.array([np.nan if limit is None else limit for limit in limits], float)

    def transform(self, values: Floats) -> Floats:
        """Transform values. Those that have no place, such as 0 on a log scale, are no longer finite."""
        with np.errstate(all="ignore"):
            return np.asarray(self._scale.transform(values), np.float64)


# Layers


class SteppedLayer(layer):  # type: ignore[misc]
    """A layer that takes over some steps of plotnine's build.

    The first five methods are for a subclass to write, and are called in this order. The others are
    plotnine's own steps, which call them.
    """

    adjusts_own_positions = False
    """Whether `place_marks` does the work of the layer's `position`."""

    def start(self, plot: ggplot) -> tuple[pd.DataFrame, aes]:
        """Give the rows that go through the facet and the scales, and their mapping."""
        raise NotImplementedError

    def join_marks(self, rows: pd.DataFrame, panels: pd.DataFrame) -> pd.DataFrame:
        """Give the rows to draw. `rows` now have a PANEL, and `panels` has the levels of each PANEL."""
        raise NotImplementedError

    def place_marks(self, marks: pd.DataFrame, plot: ggplot) -> pd.DataFrame:
        """Transform the positions, once `after_stat` has been evaluated."""
        raise NotImplementedError

    def after_scales(self, marks: pd.DataFrame) -> pd.DataFrame:
        """Make the last changes, once the scales have mapped every aesthetic."""
        raise NotImplementedError

    def unused_columns(self) -> list[str]:
        """Give the columns that the geom does not need for drawing."""
        raise NotImplementedError

    def __init__(self, layer_geom: Geom, layer_stat: Stat, mapping: aes) -> None:
        plain = layer.from_geom(layer_geom) if _IS_BEFORE_0_16 else layer(geom=layer_geom)
        self.__dict__.update(vars(plain), stat=layer_stat)
        self.stated_mapping = mapping
        self.geom_type = type(layer_geom)
        self.constants = dict(layer_geom.aes_params)
        self._stated_show_legend = plain.show_legend
        self._titles_so_far = labels_view()

    def add_to(self, plot: ggplot) -> None:
        plot.layers.append(self)

    def inherited_mapping(self, plot: ggplot) -> aes:
        """Give the layer's mapping together with what it inherits from the plot's."""
        return self.stated_mapping.inherit(self.plot_mapping(plot))

    def plot_mapping(self, plot: ggplot) -> aes:
        """Give the plot's mapping, if the layer inherits it."""
        return plot.mapping if self.inherit_aes else aes()

    def is_in_legend(self, aesthetic: str | None = None) -> bool:
        """Tell whether `show_legend` allows the layer in any legend, or in that of one aesthetic."""
        stated = self._stated_show_legend
        if isinstance(stated, Mapping):
            return aesthetic is None or bool(with_standard_names(stated).get(aesthetic, True))
        return stated is not False

    def join_legends_of(
        self, aesthetics: Collection[str], key_look: Callable[[pd.Series], pd.Series]
    ) -> None:
        """Appear in plotnine's own legends of these aesthetics only. `key_look` completes each key."""
        self.show_legend = {name: name in aesthetics and self.is_in_legend(name) for name in SCALED_AES}
        self.geom.draw_legend = partial(_draw_completed_key, self.geom_type, key_look)

    def set_key_constants(self, look: Mapping[str, object]) -> None:
        """Give the keys in plotnine's own legends this look, which `override_aes` may then change."""
        self.geom.aes_params = {**self.geom.aes_params, **look}

    def draw_key(self, look: Mapping[str, object], area: DrawingArea) -> None:
        self.geom_type.draw_legend(pd.Series(look, dtype=object), area, self)

    def usual_value(self, aesthetic: str) -> Any:
        """Give what the geom draws where nothing is mapped to an aesthetic."""
        return self.constants.get(aesthetic, self.geom_type.DEFAULT_AES.get(aesthetic))

    def has_stated_title(self, plot: ggplot, axis: str) -> bool:
        """Tell whether an axis has a title that plotnine did not just take from some mapping."""
        title = getattr(self._titles_so_far, axis)
        earlier_layers = takewhile(lambda other: other is not self, plot.layers)
        for mapping in [plot.mapping, *map(_stated_mapping, earlier_layers), self.stated_mapping]:
            if axis in mapping.labels:
                return title not in (None, getattr(mapping.labels, axis))
        return title is not None

    def update_labels(self, target: ggplot | labels_view) -> None:
        # Before 0.16 this step is given the plot, and from then on its labels.
        labels = target.labels if isinstance(target, ggplot) else target
        labels.add_defaults(self.stated_mapping.labels)
        self._titles_so_far = copy(labels)

    def setup(self, plot: ggplot) -> None:
        self.data, self.mapping = self.start(plot)
        # In plotnine a constant overrides a mapping, but a part's style is only a default.
        self.geom.aes_params = {
            name: value for name, value in self.constants.items() if name not in self.mapping
        }
        self._make_layer_environments(plot.environment)
        self._share_layer_params()

    def compute_statistic(self, layout: Layout) -> None:
        self.data = self.join_marks(self.data.reset_index(drop=True), layout.layout.set_index("PANEL"))

    def map_statistic(self, plot: ggplot) -> None:
        marks = self.data
        if len(marks):
            computed = evaluate(self.mapping._calculated, marks, plot.environment)
            plot.scales.add_defaults(computed, {name: name for name in computed})
            computed = plot.scales.non_position_scales().transform_df(computed)
            marks = marks.assign(**{name: computed[name] for name in computed.columns})
        self.data = self.place_marks(marks, plot)

    def compute_position(self, layout: Layout) -> None:
        if not self.adjusts_own_positions:
            super().compute_position(layout)

    def finish_statistics(self) -> None:
        self.data = self.after_scales(self.data)

    def draw(self, layout: Layout, coordinates: coord) -> None:
        marks = self.data.drop(columns=self.unused_columns(), errors="ignore")
        marks = self.geom.handle_na(marks)
        if len(marks) and not coordinates.is_linear:
            if isinstance(self.geom, geom_ribbon):
                marks = _in_short_pieces(marks)
            elif isinstance(self.geom, geom_segment):
                marks = _ending_at_the_edges(marks, layout, coordinates)
        self.geom.draw_layer(marks, layout, coordinates)


def _ending_at_the_edges(segments: pd.DataFrame, layout: Layout, coordinates: coord) -> pd.DataFrame:
    """Give finite ends to lines across a panel, since `coord_trans` cannot transform minus infinity."""
    pieces = []
    for _, in_panel in segments.groupby("PANEL", observed=True):
        ranges = coordinates.backtransform_range(layout.panel_params[in_panel["PANEL"].iloc[0] - 1])
        ends = {}
        for axis, (low, high) in (("x", ranges.x), ("y", ranges.y)):
            for name in (axis, f"{axis}end"):
                ends[name] = in_panel[name].replace({-np.inf: low, np.inf: high})
        pieces.append(in_panel.assign(**ends))
    return pd.concat(pieces)


def _in_short_pieces(ribbons: pd.DataFrame) -> pd.DataFrame:
    """Add vertices to ribbons. Under `coord_trans`, plotnine draws a step from each vertex to the next."""
    pieces = []
    for _, ribbon in ribbons.groupby(["PANEL", "group"], observed=True):
        ribbon = ribbon.sort_values("x", kind="stable")
        vertices = np.arange(len(ribbon))
        places = np.linspace(0, vertices[-1], _PIECES_OF_A_SEGMENT * vertices[-1] + 1)
        between = {name: np.interp(places, vertices, ribbon[name]) for name in ("x", "ymin", "ymax")}
        pieces.append(ribbon.iloc[places.astype(int)].assign(**between))
    return pd.concat(pieces, ignore_index=True)


def _draw_completed_key(
    geom_type: type[Geom],
    key_look: Callable[[pd.Series], pd.Series],
    key: pd.Series,
    area: DrawingArea,
    key_layer: layer,
) -> DrawingArea:
    return geom_type.draw_legend(key_look(key), area, key_layer)


_Layer = TypeVar("_Layer", bound=SteppedLayer)


def layers_of_type(plot: ggplot, layer_type: type[_Layer]) -> list[_Layer]:
    return [plot_layer for plot_layer in plot.layers if isinstance(plot_layer, layer_type)]


def stated_mappings(plot: ggplot, aesthetic: str) -> set[str]:
    """Give, as text, all that the plot and its layers map to an aesthetic."""
    mappings = [plot.mapping, *map(_stated_mapping, plot.layers)]
    return {str(mapping[aesthetic]) for mapping in mappings if aesthetic in mapping}


def computed_aesthetics(plot: ggplot) -> set[str]:
    """Give the aesthetics that any of our layers maps with `after_stat`."""
    layers = layers_of_type(plot, SteppedLayer)
    return {aesthetic for plot_layer in layers for aesthetic in plot_layer.stated_mapping._calculated}


def _stated_mapping(plot_layer: layer) -> aes:
    return plot_layer.stated_mapping if isinstance(plot_layer, SteppedLayer) else plot_layer.mapping


def aesthetics_of_other_layers(plot: ggplot) -> set[str]:
    """Give the aesthetics that the plot's ordinary layers map."""
    mapped: set[str] = set()
    for plot_layer in plot.layers:
        if isinstance(plot_layer, SteppedLayer):
            continue
        inherited = plot.mapping if plot_layer.inherit_aes else ()
        mapped |= {*plot_layer.mapping, *inherited} - set(plot_layer.geom.aes_params)
    return mapped


# Legends


@dataclass(frozen=True)
class LegendStyle:
    """What the theme says of a legend, and the room that the plot has for it. Lengths are in points."""

    key_size: tuple[float, float]
    column_gap: float
    row_gap: float
    margin: float
    has_text: bool
    has_title: bool
    is_vertical: bool
    plot_box: BboxBase
    """The plot's part of the figure, in pixels. It follows the figure's size and resolution."""


@dataclass(frozen=True)
class DrawnLegend:
    """A legend's box, and the artists in it that the theme styles."""

    box: PackerBase
    title: Text | None
    texts: Sequence[Text]
    keys: Sequence[DrawingArea]


def key_area(width: float, height: float) -> DrawingArea:
    """Give a blank key, which has a background for the theme to style."""
    return ColoredDrawingArea(width, height, 0, 0)


class OwnLegend(guide_legend):
    """A legend that finds its own keys, and lays them out itself."""

    def __init__(self) -> None:
        super().__init__(title="", order=1)

    def find_labels(self) -> Sequence[str]:
        """Give the wording of each key, once the plot is built. Without any there is no legend."""
        raise NotImplementedError

    def identity(self) -> str:
        """Give a text that is the same for legends that look the same, which a composition draws once."""
        raise NotImplementedError

    def draw_in(self, style: LegendStyle) -> DrawnLegend:
        raise NotImplementedError

    def setup(self, plot_guides: Any) -> None:
        super().setup(plot_guides)
        self._drawn_by = plot_guides.plot

    def _bind_source(self, plot: Any) -> None:
        super()._bind_source(plot)  # type: ignore[misc, unused-ignore]
        # From 0.16 the caption that is drawn is not the build's, and only a guide gets to see both.
        plot.labels.caption = plot.built.labels.caption

    def _bind_owner(self, owner: Any) -> None:
        # From 0.16 this takes the place of `setup`, and the owner may be a composition.
        super()._bind_owner(owner)  # type: ignore[misc, unused-ignore]
        self._drawn_by = owner

    def train(self, scale: object, aesthetic: object = None) -> Self | None:
        self.key = pd.DataFrame({"label": self.find_labels()})
        self.hash = self.identity()
        return self if len(self.key) else None

    def merge(self, other: object) -> Self:
        return self

    def create_geoms(self) -> Self:
        return self

    def draw(self) -> PackerBase:
        setting = self.theme.getp
        style = LegendStyle(
            key_size=(setting("legend_key_width"), setting("legend_key_height")),
            column_gap=self.elements.key_spacing_x,
            row_gap=self.elements.key_spacing_y,
            margin=self.elements.margin,
            has_text=not self.theme.T.is_blank("legend_text_legend"),
            has_title=not self.theme.T.is_blank("legend_title"),
            is_vertical=self.elements.is_vertical,
            plot_box=self._drawn_by._gridspec.bbox,
        )
        drawn = self.draw_in(style)
        targets = self.theme.targets
        targets.legend_text_legend = list(drawn.texts)
        targets.legend_key = list(drawn.keys)  # type: ignore[arg-type]
        targets.legend_title = drawn.title
        return drawn.box
