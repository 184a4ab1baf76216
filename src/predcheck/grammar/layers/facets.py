"""Panels for the keys of a result."""

import re
import textwrap
from collections.abc import Callable, Mapping, Sequence

from plotnine import facet_grid, facet_null, facet_wrap, ggplot

from predcheck.checks.shared.keys import Key
from predcheck.errors import InputError
from predcheck.grammar.layers import plotnine_internals as internals
from predcheck.grammar.layers.headings import level_heading

# For a plot that is not a finished figure, whose size and layout are not known.
_USUAL_WIDTH_INCHES = 6.5
_USUAL_COLUMNS = 2

_Y_AXIS_INCHES = 0.8
_CHARACTERS_PER_INCH = 13
_SHORTEST_LINE = 10
_MOST_LINES_OF_A_LEVEL = 3


def unshared_axes(keys: Sequence[Key]) -> set[str]:
    """Give the axis, if any, that panels cannot share because they show different quantities on it."""
    own_axes = {key.own_axis for key in keys}
    for axis in ("x", "y"):
        if axis in own_axes:
            return {axis}
    return set()


class _Headings(internals.StripLabeller):
    """Writes a panel's keys in words, on one line where they fit."""

    def __init__(self, heading_of: Callable[[Key, object], str], line_length: int) -> None:
        super().__init__()
        self.keys_by_name: dict[str, Key] = {}
        self._heading_of = heading_of
        self._line_length = line_length

    def heading(self, levels: Mapping[str, str]) -> str:
        lines = []
        for name, level in levels.items():
            # plotnine has already made text of the level, so a dose of 50 may be "50.0".
            level = re.sub(r"^(-?\d+)\.0$", r"\1", level)
            lines.append(self._heading_of(self.keys_by_name[name], level))
        one_line = ", ".join(lines)
        if len(one_line) <= self._line_length:
            lines = [one_line]
        return "\n".join(self._wrapped(line) for line in lines)

    def _wrapped(self, line: str) -> str:
        return textwrap.fill(line, self._line_length, max_lines=_MOST_LINES_OF_A_LEVEL, placeholder="…")


class KeyFacet(facet_wrap):
    """One panel for each combination of some keys, headed in words. Without keys it is a single panel."""

    def __init__(
        self,
        *,
        heading_of: Callable[[Key, object], str] = level_heading,
        figure_width: float = _USUAL_WIDTH_INCHES,
        n_columns: int | None = None,
    ) -> None:
        super().__init__(ncol=n_columns)
        row_length = _CHARACTERS_PER_INCH * (figure_width - _Y_AXIS_INCHES)
        line_length = max(int(row_length / (n_columns or _USUAL_COLUMNS)), _SHORTEST_LINE)
        self._headings = _Headings(heading_of, line_length)
        self.labeller = self._headings

    def split_by(self, keys: Sequence[Key], free_axes: set[str]) -> None:
        """Add keys. Those that come first decide which axes are free."""
        for key in keys:
            if key.name in internals.LAYOUT_COLUMNS:
                raise InputError(
                    f"plotnine cannot make panels by a column called {key.name}. Write it in lower case."
                )
        if not self._headings.keys_by_name:
            internals.set_free_axes(self, free_axes)
        self._headings.keys_by_name.update({key.name: key for key in keys})
        internals.add_facet_columns(self, [key.name for key in keys])


def provide_facet(plot: ggplot) -> None:
    """Give a plot without a facet one that can take a result's keys. This is done as a layer is added.

    It has no keys yet. They depend on the result, and so on data, mappings and facets that may come later.
    """
    if isinstance(internals.facet_of(plot), facet_null):
        plot += KeyFacet()


def add_panels(plot: ggplot, keys: Sequence[Key]) -> None:
    """Split the plot's facet, whether ours or the user's, by further keys."""
    if isinstance(internals.facet_of(plot), facet_null):
        # The user added facet_null() after the layer, but strata drawn over each other would mislead.
        internals.turn_facet_into(plot, KeyFacet())
    facet = internals.facet_of(plot)
    if isinstance(facet, KeyFacet):
        facet.split_by(keys, unshared_axes(keys))
    elif isinstance(facet, facet_wrap | facet_grid):
        internals.add_facet_columns(facet, [key.name for key in keys])
    else:
        raise InputError(f"{type(facet).__name__} cannot be split by {keys[0].name}. Use facet_wrap.")
