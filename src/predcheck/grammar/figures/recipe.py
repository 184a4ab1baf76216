"""What a check says of each of its finished figures: which panels it has, and how it is built."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any, Self

import pandas as pd
from plotnine import ggplot

from predcheck.checks.shared.keys import Key
from predcheck.checks.shared.result import Result
from predcheck.errors import InputError, check_limit
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.layers.binding import distinct_levels

PANELS_PER_PAGE = 12


@dataclass(frozen=True)
class Panels:
    """The panels of a figure, or of the page that the settings ask for."""

    keys: tuple[Key, ...]
    levels: pd.DataFrame
    """One row a panel, and one column a key."""
    n_pages: int

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        keys: Sequence[Key],
        settings: FigureSettings,
        per_page: int = PANELS_PER_PAGE,
    ) -> Self:
        """Give a panel to each combination of the keys that the table has."""
        levels = distinct_levels(table, keys)
        n_pages = ceil(len(levels) / per_page)
        if settings.page is not None:
            if settings.page > n_pages:
                raise InputError(f"This figure has no page {settings.page}; the last is {n_pages}.")
            first = (settings.page - 1) * per_page
            levels = levels.iloc[first : first + per_page]
        check_limit("panels in a figure", len(levels), "The figure (choose a page)")
        return cls(tuple(keys), levels, n_pages)

    @property
    def count(self) -> int:
        return len(self.levels)

    @property
    def page_levels(self) -> pd.DataFrame | None:
        """What the layers take as `only`: this page's levels, or None if there is just one page."""
        return self.levels if self.n_pages > 1 else None


@dataclass(frozen=True)
class FigureRecipe:
    """One of a check's finished figures. Both functions take the check's result first."""

    build: Callable[[Any, FigureSettings, Panels], ggplot]
    panels: Callable[[Any, FigureSettings], Panels]


def panels_by_strata(
    *own_keys: Key, per_page: int = PANELS_PER_PAGE
) -> Callable[[Result, FigureSettings], Panels]:
    """Give the usual `panels` of a recipe: one a stratum and level of `own_keys`, shared by models."""

    def panels(result: Result, settings: FigureSettings) -> Panels:
        return Panels.of(result.summary, [*result.subgroup_keys, *own_keys], settings, per_page)

    return panels
