"""All that predcheck needs of plotnine beyond the names that `plotnine` itself exports.

That is its private modules and attributes, the steps in which it builds a layer, and the inner state of
plots, facets, scales and panels. They change between releases, so no other module touches them, and a test
holds this. The differences between plotnine 0.15 and 0.16 are all marked here.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.offsetbox import DrawingArea
from plotnine import aes, coord_flip, facet_grid, facet_wrap, ggplot, labeller
from plotnine._utils.registry import Registry
from plotnine.coords.coord import coord
from plotnine.facets.facet import facet
from plotnine.facets.layout import Layout
from plotnine.geoms.geom import geom
from plotnine.iapi import labels_view, strip_label_details
from plotnine.layer import layer
from plotnine.mapping.aes import rename_aesthetics
from plotnine.mapping.evaluation import evaluate
from plotnine.positions.position import position
from plotnine.scales.scale import scale
from plotnine.scales.scale_continuous import scale_continuous
from plotnine.stats.stat import stat

from predcheck.arrays import Floats

# The base classes of the grammar.
Facet = facet
Geom = geom
Position = position
Scale: TypeAlias = "scale[Any, Any, Any, Any]"
Stat = stat

_IS_BEFORE_0_16 = hasattr(layer, "from_geom")


# Mappings and geoms


def starting_values(mapping: aes) -> dict[str, Any]:
    """Give what each aesthetic is mapped to in the data, without `after_stat` and `after_scale`."""
    return dict(mapping._starting)


def evaluate_in(table: pd.DataFrame, expression: str, plot: ggplot) -> pd.Series:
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


# Titles of axes and legends


def title_of(plot: ggplot, aesthetic: str) -> str | None:
    title: str | None = getattr(plot.labels, aesthetic)
    return title


def set_title(plot: ggplot, aesthetic: str, title: str) -> None:
    setattr(plot.labels, aesthetic, title)


def set_default_title(plot: ggplot, aesthetic: str, title: str) -> None:
    """Title an axis or a legend, unless it has a title."""
    if title_of(plot, aesthetic) is None:
        set_title(plot, aesthetic, title)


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


class StripLabeller(labeller):
    """A labeller that writes a panel's whole heading from all of its levels."""

    def heading(self, levels: Mapping[str, str]) -> str:
        """Give the text of a strip from the level, as text, of each column."""
        raise NotImplementedError

    def __call__(self, label_info: strip_label_details) -> strip_label_details:
        strip = label_info.copy()
        strip.variables = {"heading": self.heading(label_info.variables)}
        return strip


# Scales. From 0.16 a build keeps the list of scales that it started with, so these change it in place.

_DEFAULT_MARK = "is_predcheck_default"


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


def drop_default_scales(plot: ggplot) -> None:
    """Forget the defaults of an earlier build. Before 0.16, drawing leaves them on the plot."""
    plot.scales[:] = [plot_scale for plot_scale in plot.scales if _DEFAULT_MARK not in vars(plot_scale)]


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

    def add_to(self, plot: ggplot) -> None:
        plot.layers.append(self)

    def inherited_mapping(self, plot: ggplot) -> aes:
        """Give the layer's mapping together with what it inherits from the plot's."""
        return self.stated_mapping.inherit(plot.mapping if self.inherit_aes else aes())

    def draw_only_own_keys(self, marks: pd.DataFrame, aesthetics: Collection[str]) -> None:
        """Appear only in the legend keys whose values of these aesthetics are among the marks.

        plotnine draws every layer in every key, which would put a solid line over the dashed one.
        """
        drawn_values = {name: set(marks.get(name, ())) for name in aesthetics if name in self.mapping}
        self.geom.draw_legend = partial(_draw_key_if_own, self.geom_type, drawn_values)

    def update_labels(self, target: ggplot | labels_view) -> None:
        # Before 0.16 this step is given the plot, and from then on its labels.
        labels = target.labels if isinstance(target, ggplot) else target
        labels.add_defaults(self.stated_mapping.labels)

    def setup(self, plot: ggplot) -> None:
        self.data, self.mapping = self.start(plot)
        # In plotnine a constant overrides a mapping, but a part's style is only a default.
        self.geom.aes_params = {
            name: value for name, value in self.constants.items() if name not in self.mapping
        }
        self._make_layer_environments(plot.environment)
        self._share_layer_params()
        self.geom.params["figure_size"] = plot.theme.getp("figure_size")

    def compute_statistic(self, layout: Layout) -> None:
        self.data = self.join_marks(self.data.reset_index(drop=True), layout.layout.set_index("PANEL"))

    def map_statistic(self, plot: ggplot) -> None:
        marks = self.data
        if len(marks):
            computed = evaluate(self.mapping._calculated, marks, plot.environment)
            marks = marks.assign(**{name: computed[name] for name in computed.columns})
            plot.scales.add_defaults(marks, {name: name for name in computed})
        self.data = self.place_marks(marks, plot)

    def finish_statistics(self) -> None:
        self.data = self.after_scales(self.data)

    def draw(self, layout: Layout, coordinates: coord) -> None:
        marks = self.data.drop(columns=self.unused_columns(), errors="ignore")
        self.geom.draw_layer(self.geom.handle_na(marks), layout, coordinates)


def _draw_key_if_own(
    geom_type: type[Geom],
    drawn_values: Mapping[str, Collection[object]],
    key: pd.Series,
    area: DrawingArea,
    key_layer: layer,
) -> DrawingArea:
    for aesthetic, values in drawn_values.items():
        if aesthetic in key and key[aesthetic] not in values:
            return area
    return geom_type.draw_legend(key, area, key_layer)


_Layer = TypeVar("_Layer", bound=SteppedLayer)


def layers_of_type(plot: ggplot, layer_type: type[_Layer]) -> list[_Layer]:
    return [plot_layer for plot_layer in plot.layers if isinstance(plot_layer, layer_type)]


def aesthetics_of_other_layers(plot: ggplot) -> set[str]:
    """Give the aesthetics that the plot's ordinary layers map."""
    mapped: set[str] = set()
    for plot_layer in plot.layers:
        if isinstance(plot_layer, SteppedLayer):
            continue
        mapped.update(plot_layer.mapping)
        if plot_layer.inherit_aes:
            mapped.update(plot.mapping)
    return mapped


# Panels, as they are drawn


class PanelView:
    """A panel in terms of the data's x (along) and y (across), whichever way they are drawn."""

    def __init__(self, layout: Layout, index: int, coordinates: coord) -> None:
        self.number = index + 1
        """The value of PANEL in this panel's rows."""
        self.ax: Axes = layout.axs[index]
        self.is_flipped = isinstance(coordinates, coord_flip)
        self.n_panels_across = int(layout.layout["COL" if self.is_flipped else "ROW"].max())
        self._coordinates = coordinates
        self._view = layout.panel_params[index]
        self._along = self._view.y if self.is_flipped else self._view.x
        self._across = self._view.x if self.is_flipped else self._view.y

    @property
    def along_range(self) -> tuple[float, float]:
        return self._along.range

    @property
    def across_range(self) -> tuple[float, float]:
        return self._across.range

    def set_across_range(self, low: float, high: float) -> None:
        self._across.range = (low, high)

    def add_ticks_across(self, places: Sequence[float], labels: Sequence[str]) -> None:
        self._across.breaks = [*places, *self._across.breaks]
        self._across.labels = [*labels, *self._across.labels]

    def place_along(self, x: pd.Series) -> Floats:
        """Apply the coordinate system to values of x."""
        placed = self._coordinates.transform(pd.DataFrame({"x": x.to_numpy(), "y": 1.0}), self._view)
        return np.asarray(placed["y" if self.is_flipped else "x"])


class AllPanelsGeom(geom):
    """A geom that sees every panel at once, even those in which it has no rows."""

    READS_VARIABLES: ClassVar[Sequence[str]] = ()
    """The computed variables that it draws, beside its aesthetics."""

    def draw_in_panels(self, marks: pd.DataFrame, panels: Sequence[PanelView]) -> None:
        raise NotImplementedError

    def draw_layer(self, data: pd.DataFrame, layout: Layout, coord: coord) -> None:
        if len(data):
            self.draw_in_panels(data, [PanelView(layout, index, coord) for index in range(len(layout.axs))])

    @property
    def zorder(self) -> float:
        """The layer's place in matplotlib's order of drawing. The next layer's is greater by 1."""
        return float(self.params["zorder"])

    @property
    def figure_size(self) -> tuple[float, float]:
        """The width and height in inches."""
        width, height = self.params["figure_size"]
        return width, height
