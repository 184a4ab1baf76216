"""The steps of a facet at which each panel can be given axes of its own."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from plotnine import coord_flip, facet_wrap

from predcheck.errors import InputError
from predcheck.grammar.layers.plotnine_internals.building import Scale, title_of

_TEXT_PROPERTIES = ("size", "family", "color", "weight", "style")


class PanelwiseFacet(facet_wrap):
    """A facet whose panels may differ in their scales and titles. A subclass writes the first two methods."""

    def panel_scale(self, axis: str, levels: Mapping[Any, Any], plot_scale: Scale) -> Scale:
        """Give a panel's scale for a free axis. `plot_scale` is a copy of the plot's."""
        raise NotImplementedError

    def title_panel(self, ax: Axes, levels: Mapping[Any, Any]) -> None:
        """Write a panel's axis titles."""
        raise NotImplementedError

    def init_scales(
        self, layout: pd.DataFrame, x_scale: "Scale | None" = None, y_scale: "Scale | None" = None
    ) -> SimpleNamespace:
        scales = super().init_scales(layout, x_scale, y_scale)
        for axis, is_free in self.free.items():
            panel_scales = vars(scales).get(axis)
            if not (is_free and panel_scales):
                continue
            if len(panel_scales) < len(layout):  # A flip hands an axis's freedom to the other one.
                raise InputError("These panels cannot share an axis once flipped. Add free_scales=True.")
            for index, levels in enumerate(layout.to_dict("records")):
                panel_scales[index] = self.panel_scale(axis, levels, panel_scales[index])
        return scales

    def make_strips(self, layout_info: Any, ax: Axes) -> Any:
        """This is the one step that every version of plotnine takes in a facet for each panel."""
        self.title_panel(ax, layout_info.variables)
        strips = super().make_strips(layout_info, ax)
        if len(self.vars) == 1:  # The axis titles say what its only key does.
            strips.clear()
        return strips

    def is_horizontal(self, axis: str) -> bool:
        return (axis == "x") != isinstance(self.coordinates, coord_flip)

    def plot_title(self, axis: str) -> str:
        """Give the title that the whole plot has for an axis."""
        return title_of(self.plot, axis) or ""

    def title_style(self, axis: str) -> dict[str, Any]:
        """Give the theme's style of an axis title, as matplotlib's properties of a text."""
        style = {name: self.theme.getp((f"axis_title_{axis}", name)) for name in _TEXT_PROPERTIES}
        return {name: value for name, value in style.items() if value is not None}
