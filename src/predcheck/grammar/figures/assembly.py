"""What finished figures share: panels, pages, axes, size and theme."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import pandas as pd
import plotnine
from plotnine import ggplot, labs, theme

from predcheck.checks.shared.result import Result
from predcheck.errors import InputError, check_limit
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.theme import theme_predcheck
from predcheck.grammar.layers.scales import usual_freedom, wrap_panels
from predcheck.words import label

PANELS_PER_PAGE = 12


@dataclass(frozen=True)
class Panels:
    """The panels of a figure, or of the page that the settings ask for."""

    names: list[str]
    keys: pd.DataFrame
    n_pages: int

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        names: Sequence[str],
        settings: FigureSettings,
        per_page: int = PANELS_PER_PAGE,
    ) -> "Panels":
        names = [name for name in names if name != "model"]
        keys = table[names].drop_duplicates() if names else pd.DataFrame(index=[0])
        n_pages = ceil(len(keys) / per_page)
        if settings.page is not None:
            if settings.page > n_pages:
                raise InputError(f"This figure has no page {settings.page}; the last is {n_pages}.")
            keys = keys.iloc[(settings.page - 1) * per_page :][:per_page]
        check_limit("panels in a figure", len(keys), "The figure (choose a page)")
        return cls(names, keys, n_pages)

    @property
    def only(self) -> pd.DataFrame | None:
        return self.keys if self.n_pages > 1 else None


@dataclass(frozen=True)
class FigureRecipe:
    """One of a check's finished figures."""

    build: Callable[[Any, FigureSettings, Panels], ggplot]
    panels: Callable[[Any, FigureSettings], Panels]


def by_strata(*extra: str, per_page: int = PANELS_PER_PAGE) -> Callable[[Result, FigureSettings], Panels]:
    return lambda result, settings: Panels.of(result.summary, [*result.strata, *extra], settings, per_page)


def _axis_scales(settings: FigureSettings) -> list[Any]:
    scales = []
    for axis, is_log, limits in (
        ("x", settings.log_x, settings.x_limits),
        ("y", settings.log_y, settings.y_limits),
    ):
        if is_log and limits and min(limits) <= 0:
            raise InputError(f"{axis}_limits must be above 0 on a logarithmic axis.")
        if is_log or limits:
            plain = (
                {"labels": lambda breaks: [label(float(f"{value:.6g}")) for value in breaks]}
                if is_log
                else {}
            )
            kind = getattr(plotnine, f"scale_{axis}_{'log10' if is_log else 'continuous'}")
            scales.append(kind(limits=limits and tuple(limits), minor_breaks=[], **plain))
    return scales


def finish(
    layers: list[Any],
    settings: FigureSettings,
    panels: Panels,
    *,
    x: str | None = None,
    y: str | None = None,
    subtitle: str | None = None,
    scales: str | None = None,
    columns: int | None = None,
    extra_height: float = 0,
) -> ggplot:
    n = len(panels.keys)
    n_columns = (
        settings.columns or columns or (n if n < 4 else 2 if n == 4 else 3 if n <= 12 else ceil(n**0.5))
    )
    n_rows = ceil(n / n_columns)
    plot = ggplot() + layers + _axis_scales(settings) + theme_predcheck()
    if panels.names:
        usual = scales or usual_freedom(panels.names)
        chosen = {None: usual, True: "free" if usual in ("free", "free_x") else "free_y", False: "fixed"}
        plot += wrap_panels(panels.names, settings, ncol=n_columns, scales=chosen[settings.free_scales])
    panel_height = (3.0 if n == 1 else 2.5 if n_rows == 1 else 2.1 if n_rows == 2 else 1.7) + extra_height
    height = settings.height or min(1.5 + n_rows * panel_height, 7.8 if n <= PANELS_PER_PAGE else 25)
    widths = {"x": 14 * settings.width, "y": 15 * (height - 1), "subtitle": 14 * settings.width}
    titles = {"x": x, "y": y, "subtitle": subtitle}
    wrapped = {name: textwrap.fill(text, int(widths[name])) for name, text in titles.items() if text}
    return plot + labs(**wrapped) + theme(figure_size=(settings.width, height))
