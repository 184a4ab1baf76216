"""What a check says of each of its finished figures: its panels, parts and settings, and how it is built."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any, Self

import pandas as pd
from plotnine import ggplot

from predcheck.checks.shared.keys import Key
from predcheck.checks.shared.result import Result
from predcheck.errors import InputError, check_limit
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.switches import FigureParts
from predcheck.grammar.layers.binding import distinct_levels
from predcheck.words import label

PANELS_PER_PAGE = 12

# Groups of settings, for a recipe's `accepts`.
LINEAR_X = frozenset({"x_label", "x_limits", "x_breaks"})
LINEAR_Y = frozenset({"y_label", "y_limits", "y_breaks"})
X_AXIS = LINEAR_X | {"log_x"}
Y_AXIS = LINEAR_Y | {"log_y"}
PANEL_LAYOUT = frozenset({"free_scales", "free_x", "grid"})

_NUMBER = re.compile(r"((?:^-)?\d+(?:\.\d+)?)")


def _by_numbers_within(text: str) -> list[str | float]:
    """Give a sorting key that puts "50 mg" before "150 mg". Text and numbers alternate in it."""
    pieces = _NUMBER.split(text)
    return [float(piece) if place % 2 else piece.casefold() for place, piece in enumerate(pieces)]


def _ordered_levels(column: pd.Series, key: Key, settings: FigureSettings) -> list[Any]:
    """Order a key's levels by `value_labels` if it names them all, else as a categorical, else by number."""
    levels = list(column.unique())
    labelled = list(settings.names_of_levels(key.name))
    if all(label(level) in labelled for level in levels):
        return sorted(levels, key=lambda level: labelled.index(label(level)))
    if key.order == "as listed":
        return levels
    if isinstance(column.dtype, pd.CategoricalDtype):
        return [level for level in column.cat.categories if level in levels]
    if all(isinstance(level, str) for level in levels):
        return sorted(levels, key=_by_numbers_within)
    return levels  # A result lists numbers in order.


@dataclass(frozen=True)
class Panels:
    """The panels of a figure, or of the page that the settings ask for."""

    keys: tuple[Key, ...]
    levels: pd.DataFrame
    """One row a panel, and one categorical column a key."""
    n_pages: int
    on_a_full_page: int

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
        for key in keys:
            order = _ordered_levels(levels[key.name], key, settings)
            levels = levels.assign(**{key.name: pd.Categorical(levels[key.name].to_numpy(), order)})
        if keys:
            levels = levels.sort_values([key.name for key in keys])

        if settings.grid:  # A page could end in the middle of a row.
            per_page = len(levels)
        on_a_full_page = min(per_page, len(levels))
        n_pages = ceil(len(levels) / per_page)
        if settings.page is not None:
            if settings.page > n_pages:
                raise InputError(f"This figure has no page {settings.page}; the last is {n_pages}.")
            first = (settings.page - 1) * per_page
            levels = levels.iloc[first : first + per_page]
        check_limit("panels in a figure", len(levels), "The figure (choose a page)")
        return cls(tuple(keys), levels, n_pages, on_a_full_page)

    @property
    def count(self) -> int:
        return len(self.levels)

    @property
    def page_levels(self) -> pd.DataFrame | None:
        """What the layers take as `only`, which also gives the panels their order."""
        return self.levels if self.keys else None

    def in_grid(self, names: Sequence[str]) -> tuple[list[Key], list[Key]]:
        """Give the keys of a grid's rows and of its columns. Any that is not named joins the columns."""
        keys_by_name = {key.name: key for key in self.keys}
        row_name, *column_names = dict.fromkeys([*names, *keys_by_name])
        return [keys_by_name[row_name]], [keys_by_name[name] for name in column_names]

    def n_levels(self, *keys: Key) -> int:
        """Count the combinations of some of the keys."""
        return len(distinct_levels(self.levels, keys))


def _no_reasons(result: Result) -> Mapping[str, str]:
    return {}


@dataclass(frozen=True, kw_only=True)
class FigureRecipe:
    """One of a check's finished figures. Its functions take the check's result first."""

    description: str
    """For messages, as in "the QQ plot"."""
    build: Callable[[Any, FigureSettings, Panels], ggplot]
    panels: Callable[[Any, FigureSettings], Panels]
    parts: FigureParts
    accepts: frozenset[str]
    """The settings that it uses, beside those that every figure does."""
    not_of_outcome: frozenset[str] = frozenset()
    """Those of them that here concern something other than the outcome and its time axis."""
    reasons_to_refuse: Callable[[Any], Mapping[str, str]] = _no_reasons
    """For each setting that this very result cannot use, the end of the sentence "NAME has no use ..."."""


def panels_by_strata(
    *own_keys: Key, per_page: int = PANELS_PER_PAGE
) -> Callable[[Result, FigureSettings], Panels]:
    """Give the usual `panels` of a recipe: one a stratum and level of `own_keys`, shared by models."""

    def panels(result: Result, settings: FigureSettings) -> Panels:
        return Panels.of(result.summary, [*result.subgroup_keys, *own_keys], settings, per_page)

    return panels
