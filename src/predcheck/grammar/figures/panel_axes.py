"""Panels that show different quantities, and so need their own axis titles, limits and ticks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes

from predcheck.checks.shared.keys import Key
from predcheck.grammar.figures.axes import Axis, figure_x_scale, figure_y_scale
from predcheck.grammar.figures.size import FigureSize
from predcheck.grammar.layers.facets import KeyFacet
from predcheck.grammar.layers.plotnine_internals.building import Scale
from predcheck.grammar.layers.plotnine_internals.panelwise import PanelwiseFacet
from predcheck.grammar.layers.text.headings import HeadingOf


@dataclass(frozen=True)
class AxesByPanel:
    """The axes that go with each level of a key. An axis that is not listed is the whole figure's."""

    key: Key
    x: Mapping[str, Axis]
    y: Mapping[str, Axis] | None = None

    def by_axis(self) -> dict[str, Mapping[str, Axis]]:
        return {"x": self.x} if self.y is None else {"x": self.x, "y": self.y}


class PanelAxesFacet(PanelwiseFacet, KeyFacet):
    """Gives each panel its own axes. A scale or a title that the user adds takes the place of them all."""

    def __init__(self, axes: AxesByPanel, size: FigureSize, *, heading_of: HeadingOf) -> None:
        super().__init__(heading_of=heading_of, n_columns=size.n_columns)
        self._key = axes.key
        self._axes = axes.by_axis()
        self._panel_width = size.panel_width

    def panel_scale(self, axis: str, levels: Mapping[Any, Any], plot_scale: Scale) -> Scale:
        if axis not in self._axes or not isinstance(plot_scale, figure_x_scale | figure_y_scale):
            return plot_scale
        return self._axes[axis][levels[self._key.name]].scale(self._panel_width)

    def title_panel(self, ax: Axes, levels: Mapping[Any, Any]) -> None:
        for axis, axes_by_level in self._axes.items():
            if not self.plot_title(axis):
                set_title = ax.set_xlabel if self.is_horizontal(axis) else ax.set_ylabel
                set_title(
                    axes_by_level[levels[self._key.name]].title, parse_math=False, **self.title_style(axis)
                )
