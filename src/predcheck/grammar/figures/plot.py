"""From a result to a finished figure, and from a figure back to its numbers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import matplotlib
import pandas as pd
from matplotlib.figure import Figure
from plotnine import element_text, ggplot, theme

from predcheck.checks.shared.result import Result
from predcheck.errors import InputError
from predcheck.grammar.figures.recipe import FigureRecipe
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.layers.layer import result_of
from predcheck.keywords import NamesLike, NumbersLike, stated_options, with_options
from predcheck.registry import CHECKS
from predcheck.words import nearest

_PRINT_DPI = 300
_QUICK_PNG_COMPRESSION = 3


def figure_of(check: Result, name: str | None) -> FigureRecipe:
    """Give the recipe of one of a check's figures. Without a name it is the first."""
    figures: Mapping[str, FigureRecipe] = CHECKS[check.check].figures
    if name is None:
        return next(iter(figures.values()))
    if name not in figures:
        raise InputError(f"{check.check} has no figure {name!r}. {nearest(name, figures)}")
    return figures[name]


@with_options(FigureSettings)
def plot(
    check: Result,
    figure: str | None = None,
    *,
    x_label: str | None = None,
    y_label: str | None = None,
    labels: Mapping[str, str] | NamesLike = (),
    value_labels: Mapping[str, Mapping[Any, str]] | NamesLike = (),
    log_x: bool = False,
    log_y: bool = False,
    x_limits: NumbersLike | None = None,
    y_limits: NumbersLike | None = None,
    free_scales: bool | None = None,
    columns: int | None = None,
    width: float = 6.5,
    height: float | None = None,
    bands: Literal["ribbon", "box"] = "ribbon",
    points: bool = True,
    envelope: bool = False,
    page: int | None = None,
) -> ggplot:
    """A finished figure, made of the public layers; add scales, labels or a theme to change it.

    Parameters
    ----------
    check : result of any check
    figure : str, optional
        For checks that have several: 'error' or 'curves'; 'bands' or 'qq'; 'overview' or 'individuals'.
    """
    if not isinstance(check, Result):
        raise InputError(f"plot takes the result of a check, not {type(check).__name__}.")
    recipe = figure_of(check, figure)
    settings = stated_options(FigureSettings, locals())
    return recipe.build(check, settings, recipe.panels(check, settings))


def plot_data(figure: ggplot, table: str = "summary") -> pd.DataFrame:
    """A table of the result behind a plot's first predcheck layer, in the data's own units."""
    tables = result_of(figure).tables()
    if table not in tables:
        raise InputError(f"The result has no table {table!r}. {nearest(table, tables)}")
    return tables[table].copy()


def draw_for_comparison(figure: ggplot) -> Figure:
    """Draw at a fixed resolution, in the one font that every matplotlib has."""
    drawn: Figure = (figure + theme(text=element_text(family="DejaVu Sans"), dpi=100)).draw()
    return drawn


def save(drawn: Figure, path: Path) -> None:
    """Save a drawn figure reproducibly. Its layout is then fixed, so further formats cost less."""
    # A fixed salt gives an SVG the same ids each time, and font type 42 is TrueType.
    with matplotlib.rc_context({"svg.hashsalt": "predcheck", "pdf.fonttype": 42}):
        engine = drawn.get_layout_engine()
        if engine is not None:
            engine.execute(drawn)
            drawn.set_layout_engine(None)
        if path.suffix.lower() == ".png":
            drawn.savefig(path, dpi=_PRINT_DPI, pil_kwargs={"compress_level": _QUICK_PNG_COMPRESSION})
        else:
            drawn.savefig(path, dpi=_PRINT_DPI)
