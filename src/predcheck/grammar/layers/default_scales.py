"""The scales that a check's layers bring, where the plot has none of its own."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import pandas as pd
from plotnine import (
    ggplot,
    guide_legend,
    scale_color_manual,
    scale_fill_manual,
    scale_linetype_manual,
    scale_shape_manual,
    scale_x_continuous,
    scale_y_continuous,
)

from predcheck.grammar.layers import plotnine_internals as internals
from predcheck.grammar.layers.definition import ScaleArguments
from predcheck.grammar.layers.palette import GROUP_COLOURS
from predcheck.grammar.layers.parts import Legend

_MANUAL_SCALES: Mapping[str, Callable[..., internals.Scale]] = {
    "fill": scale_fill_manual,
    "color": scale_color_manual,
    "linetype": scale_linetype_manual,
    "shape": scale_shape_manual,
}
"""In the order of their legends."""
_AXIS_SCALES: Mapping[str, Callable[..., internals.Scale]] = {
    "x": scale_x_continuous,
    "y": scale_y_continuous,
}

# In characters. A legend longer than a row of a figure 6.5 inches wide is set in two columns.
_LEGEND_ROW_LENGTH = 85
_LEGEND_KEY_LENGTH = 8


class DefaultScales:
    """Adds a scale only where the user gave none and no ordinary layer needs one. It lasts for one build."""

    def __init__(self, plot: ggplot) -> None:
        internals.drop_default_scales(plot)
        self._plot = plot
        self._scaled_by_user = internals.scaled_aesthetics(plot)
        self._mapped_by_other_layers = internals.aesthetics_of_other_layers(plot)
        self._legend_entries: dict[str, dict[str, str]] = {}

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def add_legend(self, aesthetic: str, legend: Legend) -> None:
        """Add a part's entries to those that earlier layers have for this aesthetic."""
        internals.set_default_title(self._plot, aesthetic, legend.title)
        if self._is_ours_to_scale(aesthetic):
            entries = self._legend_entries.setdefault(aesthetic, {})
            entries.update(legend.values)
            self._set_manual_scale(aesthetic, entries)

    def is_discrete(self, aesthetic: str) -> bool:
        """Tell whether groups shown by this aesthetic are categories, even if their levels are numbers."""
        if aesthetic in self._scaled_by_user:
            return not internals.has_continuous_scale(self._plot, aesthetic)
        return aesthetic in _MANUAL_SCALES and aesthetic not in self._mapped_by_other_layers

    def add_group_colours(self, aesthetic: str, groups: pd.Series) -> None:
        """Colour groups from the palette. More groups than it has colours are left to plotnine."""
        if aesthetic not in ("color", "fill") or not self._is_ours_to_scale(aesthetic):
            return
        levels = pd.Categorical(groups).remove_unused_categories().categories
        if len(levels) <= len(GROUP_COLOURS):
            self._set_manual_scale(aesthetic, dict(zip(levels, GROUP_COLOURS, strict=False)))

    def add_axes(self, arguments: Mapping[str, ScaleArguments]) -> None:
        """Add the x and y scales, with a stat's arguments for each."""
        for axis, make_scale in _AXIS_SCALES.items():
            if axis not in self._scaled_by_user:
                # Minor ticks take about half the time of drawing many panels.
                scale = make_scale(minor_breaks=[], **arguments.get(axis, {}))
                internals.set_default_scale(self._plot, scale)

    def _is_ours_to_scale(self, aesthetic: str) -> bool:
        return aesthetic not in self._scaled_by_user and aesthetic not in self._mapped_by_other_layers

    def _set_manual_scale(self, aesthetic: str, values: Mapping[Any, str]) -> None:
        length = sum(len(str(entry)) + _LEGEND_KEY_LENGTH for entry in values)
        guide = guide_legend(
            order=list(_MANUAL_SCALES).index(aesthetic) + 1,
            ncol=2 if length > _LEGEND_ROW_LENGTH else None,
        )
        scale = _MANUAL_SCALES[aesthetic](values=dict(values), limits=list(values), guide=guide)
        internals.set_default_scale(self._plot, scale)
