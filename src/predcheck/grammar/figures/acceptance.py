"""Which of the stated settings a figure can use."""

from collections.abc import Mapping
from typing import NamedTuple

from predcheck.checks.shared.result import Result
from predcheck.grammar.figures.looks import model_names
from predcheck.grammar.figures.recipe import FigureRecipe
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.words import nearest

_OF_EVERY_FIGURE = frozenset(
    {
        "labels",
        "value_labels",
        "columns",
        "width",
        "height",
        "page",
        "hide",
        "show",
        "colors",
        "legend",
        "font",
        "font_size",
    }
)
_KIND_OF_ITEM = {
    "hide": "part",
    "show": "part",
    "colors": "part, legend entry or model",
    "legend": "legend entry or model",
    "grid": "panels by",
}
"""The settings that list names, and what a message calls each name."""


class Unusable(NamedTuple):
    """A whole setting, or one of the names that it lists."""

    setting: str
    item: str | None = None


def accepted_settings(recipe: FigureRecipe) -> frozenset[str]:
    """Give the settings that a figure can use, for some result at least."""
    return _OF_EVERY_FIGURE | recipe.accepts


def complaints(recipe: FigureRecipe, result: Result, settings: FigureSettings) -> dict[Unusable, str]:
    """Give a sentence for each stated setting, or item of one, that the figure cannot use."""
    reasons = recipe.reasons_to_refuse(result)
    sentences = {}
    # The style goes first, since it states other settings on the user's behalf.
    for name in sorted(settings.stated_names, key=lambda name: name != "style"):
        if name not in accepted_settings(recipe):
            sentences[Unusable(name)] = f"{name} has no use in {recipe.description}. Leave it out."
        elif name in reasons:
            sentences[Unusable(name)] = f"{name} has no use {reasons[name]}. Leave it out."
        elif name in _KIND_OF_ITEM:
            sentences |= _unknown_items(recipe, result, settings, name)
    return sentences


def _unknown_items(
    recipe: FigureRecipe, result: Result, settings: FigureSettings, name: str
) -> dict[Unusable, str]:
    known = _known_items(recipe, result, settings, name)
    sentences = {}
    for item in getattr(settings, name):
        if item not in known:
            advice = nearest(item, known) if known else "Leave it out."
            lack = f"{recipe.description} has no {_KIND_OF_ITEM[name]} {item!r}"
            sentences[Unusable(name, item)] = f"{name}: {lack}. {advice}"
    return sentences


def _known_items(recipe: FigureRecipe, result: Result, settings: FigureSettings, name: str) -> list[str]:
    if name in ("hide", "show"):
        return recipe.parts.switches
    if name == "grid":
        first_page = settings.model_copy(update={"page": 1, "grid": ()})
        return [key.name for key in recipe.panels(result, first_page).keys]
    marks_by_name = recipe.parts.marks_by_name(result, settings)
    items = [item for item, marks in marks_by_name.items() if name == "colors" or marks.has_key]
    return [*items, *model_names(result)]


def narrowed(recipe: FigureRecipe, result: Result, settings: FigureSettings) -> FigureSettings:
    """Give the settings without anything that the figure cannot use."""
    for name, item in complaints(recipe, result, settings):
        stated = getattr(settings, name)
        if item is None or name == "grid":  # Half of a grid is another layout.
            settings = settings.without([name])
        elif isinstance(stated, Mapping):
            others = {other: text for other, text in stated.items() if other != item}
            settings = settings.model_copy(update={name: others})
        else:
            settings = settings.model_copy(update={name: tuple(other for other in stated if other != item)})
    return settings
