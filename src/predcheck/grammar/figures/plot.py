"""From a result to a finished figure, and from a figure back to its numbers."""

from collections.abc import Collection, Mapping
from typing import Any, Literal

import pandas as pd
from matplotlib.figure import Figure
from plotnine import element_text, ggplot, theme

from predcheck.checks.shared.result import Result
from predcheck.errors import InputError
from predcheck.grammar.figures.acceptance import Unusable, complaints, narrowed
from predcheck.grammar.figures.recipe import FigureRecipe
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.layers.layer import result_of
from predcheck.keywords import NamesLike, NumbersLike, stated_options, with_options
from predcheck.registry import CHECKS
from predcheck.words import nearest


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
    x_breaks: NumbersLike = (),
    y_breaks: NumbersLike = (),
    visits: bool = False,
    free_scales: bool | None = None,
    free_x: bool | None = None,
    columns: int | None = None,
    grid: NamesLike = (),
    width: float = 6.5,
    height: float | None = None,
    bands: Literal["ribbon", "box"] = "ribbon",
    points: bool = True,
    envelope: bool = False,
    hide: NamesLike = (),
    show: NamesLike = (),
    cumulative_incidence: bool = False,
    style: Literal["default", "psn"] = "default",
    colors: Mapping[str, str] | NamesLike = (),
    legend: Mapping[str, str] | NamesLike = (),
    font: str | None = None,
    font_size: float | None = None,
    page: int | None = None,
) -> ggplot:
    """A finished figure, made of the public layers; add scales, labels or a theme to change it.

    A setting that the figure cannot use is refused.

    Parameters
    ----------
    check : result of any check
    figure : str, optional
        For checks that have several: 'error' or 'curves'; 'bands' or 'qq'; 'overview' or 'individuals'.
    """
    if not isinstance(check, Result):
        raise InputError(f"plot takes the result of a check, not {type(check).__name__}.")
    settings = stated_options(FigureSettings, locals())
    refuse_unusable(check, figure, settings)
    return finished_figure(check, figure, settings)


def finished_figure(check: Result, name: str | None, settings: FigureSettings) -> ggplot:
    """Make one of a check's figures with those of the settings that it can use."""
    recipe = figure_of(check, name)
    settings = narrowed(recipe, check, settings)
    return recipe.build(check, settings, recipe.panels(check, settings))


def refuse_unusable(check: Result, name: str | None, settings: FigureSettings) -> None:
    """Refuse any stated setting that this one of a check's figures cannot use."""
    sentences = list(complaints(figure_of(check, name), check, settings).values())
    if sentences:
        raise InputError(sentences[0])


def settings_in_report(
    check: Result, name: str | None, settings: FigureSettings, own: Collection[str] = ()
) -> FigureSettings:
    """Narrow the settings that a report gives to all of a check's figures to those meant for this one.

    They describe the outcome and its time axis, so they do not reach an axis that shows something else.
    `own` names the settings that were stated for this check, rather than for all. Any of those that no
    figure would otherwise take goes to the figures that accept it.
    """
    recipe = figure_of(check, name)
    recipes: Collection[FigureRecipe] = CHECKS[check.check].figures.values()
    shared = set[str]().union(*(other.accepts - other.not_of_outcome for other in recipes))
    meant_for_others = recipe.not_of_outcome - (set(own) - shared)
    return narrowed(recipe, check, settings.without(meant_for_others))


def unused_in_report(check: Result, settings: FigureSettings) -> dict[Unusable, str]:
    """Give a sentence for each stated setting, or item of one, that none of a check's figures can use."""
    first, *others = [complaints(recipe, check, settings) for recipe in CHECKS[check.check].figures.values()]
    return {item: sentence for item, sentence in first.items() if all(item in other for other in others)}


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
