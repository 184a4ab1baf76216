"""Panels for the keys of a result."""

from collections.abc import Collection, Sequence

from plotnine import facet_grid, facet_null, facet_wrap, ggplot

from predcheck.checks.shared.keys import Key
from predcheck.errors import InputError
from predcheck.grammar.layers.plotnine_internals import building as internals
from predcheck.grammar.layers.plotnine_internals.drawing import LevelTellingFacet
from predcheck.grammar.layers.text.fitting import fit_text
from predcheck.grammar.layers.text.headings import HeadingOf, usual_heading
from predcheck.grammar.layers.text.strip_headings import StripHeadings


def unshared_axes(keys: Sequence[Key]) -> set[str]:
    """Give the axis, if any, that panels cannot share because they show different quantities on it."""
    own_axes = {key.own_axis for key in keys}
    for axis in ("x", "y"):
        if axis in own_axes:
            return {axis}
    return set()


def _refuse_names_of_layout(keys: Sequence[Key]) -> None:
    for key in keys:
        if key.name in internals.LAYOUT_COLUMNS:
            raise InputError(
                f"plotnine cannot make panels by a column called {key.name}. Write it in lower case."
            )


class KeyFacet(LevelTellingFacet, facet_wrap):
    """One panel for each combination of some keys, headed in words. Without keys it is a single panel."""

    def __init__(self, *, heading_of: HeadingOf = usual_heading, n_columns: int | None = None) -> None:
        super().__init__(ncol=n_columns)
        self._headings = StripHeadings(heading_of)
        self.labeller = self._headings

    def split_by(self, keys: Sequence[Key], free_axes: Collection[str]) -> None:
        """Add keys. Those that come first decide which axes are free."""
        _refuse_names_of_layout(keys)
        if not self._headings.keys_by_name:
            internals.set_free_axes(self, free_axes)
        self._headings.add_keys(keys)
        internals.add_facet_columns(self, [key.name for key in keys])


class KeyGrid(LevelTellingFacet, facet_grid):
    """Rows of panels by some keys and columns by others, headed in words.

    As in any grid, a free x axis is shared within a column, and a free y axis within a row.
    """

    def __init__(
        self,
        rows: Sequence[Key],
        columns: Sequence[Key],
        *,
        heading_of: HeadingOf = usual_heading,
        free_axes: Collection[str] = (),
    ) -> None:
        _refuse_names_of_layout([*rows, *columns])
        super().__init__([key.name for key in rows], [key.name for key in columns])
        internals.set_free_axes(self, free_axes)
        self._headings = StripHeadings(heading_of)
        self._headings.add_keys([*rows, *columns])
        self.labeller = self._headings

    def add_rows(self, keys: Sequence[Key]) -> None:
        _refuse_names_of_layout(keys)
        self._headings.add_keys(keys)
        internals.add_facet_columns(self, [key.name for key in keys])


def prepare_plot(plot: ggplot) -> None:
    """As a layer is added, have the plot's text fitted, and give it a facet if it has none.

    That facet has no keys yet. They depend on the result, and so on data, mappings and facets
    that may come later.
    """
    if isinstance(internals.facet_of(plot), facet_null):
        plot += KeyFacet()
    fit_text(plot)


def add_panels(plot: ggplot, keys: Sequence[Key]) -> None:
    """Split the plot's facet, whether ours or the user's, by further keys."""
    if isinstance(internals.facet_of(plot), facet_null):
        # The user added facet_null() after the layer, but strata drawn over each other would mislead.
        internals.turn_facet_into(plot, KeyFacet())
    facet = internals.facet_of(plot)
    if isinstance(facet, KeyFacet):
        facet.split_by(keys, unshared_axes(keys))
    elif isinstance(facet, KeyGrid):
        facet.add_rows(keys)
    elif isinstance(facet, facet_wrap | facet_grid):
        internals.add_facet_columns(facet, [key.name for key in keys])
    else:
        raise InputError(f"{type(facet).__name__} cannot be split by {keys[0].name}. Use facet_wrap.")
