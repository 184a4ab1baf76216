"""The scales that a check's layers bring, where the plot has none of its own."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Self

import pandas as pd
from plotnine import ggplot, scale_color_manual, scale_fill_manual, scale_x_continuous, scale_y_continuous

from predcheck.grammar.layers.definition import ScaleArguments
from predcheck.grammar.layers.palette import GROUP_COLOURS
from predcheck.grammar.layers.plotnine_internals import building as internals

_COLOUR_SCALES: Mapping[str, Callable[..., internals.Scale]] = {
    "color": scale_color_manual,
    "fill": scale_fill_manual,
}
_AXIS_SCALES: Mapping[str, Callable[..., internals.Scale]] = {
    "x": scale_x_continuous,
    "y": scale_y_continuous,
}
_AES_OF_CATEGORIES = ("linetype", "shape")


class default_scale:
    """A finished figure's scale, which a user may replace as if the figure had none."""

    def __init__(self, scale: internals.Scale) -> None:
        self._scale = scale

    def __radd__(self, other: ggplot) -> ggplot:
        internals.add_fallback_scale(other, self._scale)
        return other


class DefaultScales:
    """Adds a scale only where the user gave none and no ordinary layer needs one. It lasts for one build."""

    def __init__(self, plot: ggplot) -> None:
        internals.drop_default_scales(plot)
        self._plot = plot
        self._already_scaled = internals.scaled_aesthetics(plot)
        self.scaled_by_user = self._already_scaled - internals.aesthetics_with_fallbacks(plot)
        self.mapped_by_other_layers = internals.aesthetics_of_other_layers(plot)
        self._levels: dict[str, dict[object, None]] = defaultdict(dict)
        self._all_levels: dict[object, None] = {}
        self._axis_arguments: dict[str, dict[str, object]] = defaultdict(dict)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def borrow(self, aesthetic: str, source: str) -> None:
        """Use the user's scale of fills for colours too, or the reverse."""
        internals.copy_scale(self._plot, source, aesthetic)
        self._already_scaled.add(aesthetic)

    def is_discrete(self, aesthetic: str, *, has_few_levels: bool = True) -> bool:
        """Tell whether the values shown by this aesthetic are categories, even if they are numbers."""
        if aesthetic in self._already_scaled:
            return not internals.has_continuous_scale(self._plot, aesthetic)
        if aesthetic in _AES_OF_CATEGORIES:
            return True
        return has_few_levels and aesthetic in _COLOUR_SCALES and aesthetic not in self.mapped_by_other_layers

    def add_group_colours(self, aesthetic: str, groups: pd.Series) -> None:
        """Colour groups from the palette. More groups than it has colours are left to plotnine."""
        not_ours = self._already_scaled | self.mapped_by_other_layers
        if aesthetic not in _COLOUR_SCALES or aesthetic in not_ours:
            return
        levels = self._levels[aesthetic]
        levels.update(dict.fromkeys(pd.Categorical(groups).remove_unused_categories().categories))
        # Colours and fills draw on one palette, so that no colour stands for two things.
        self._all_levels.update(levels)
        if len(self._all_levels) > len(GROUP_COLOURS):
            internals.drop_scale(self._plot, aesthetic)
            return
        colours = dict(zip(self._all_levels, GROUP_COLOURS, strict=False))
        scale = _COLOUR_SCALES[aesthetic](values=colours, limits=list(levels))
        internals.set_default_scale(self._plot, scale)

    def add_axes(self, arguments: Mapping[str, ScaleArguments]) -> None:
        """Add the x and y scales, with a stat's arguments for each on top of those of earlier layers."""
        for axis, make_scale in _AXIS_SCALES.items():
            if axis not in self._already_scaled:
                self._axis_arguments[axis].update(arguments.get(axis, {}))
                # Minor ticks take about half the time of drawing many panels.
                scale = make_scale(minor_breaks=[], **self._axis_arguments[axis])
                internals.set_default_scale(self._plot, scale)
