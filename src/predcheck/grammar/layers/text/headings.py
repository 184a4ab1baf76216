"""A key's level in words. Importing this does not load plotnine."""

import re
from collections.abc import Callable, Iterable, Sequence

from predcheck.checks.shared.keys import Key
from predcheck.words import label

HeadingOf = Callable[[Key, object, Sequence[object]], str]
"""Gives the heading of a key's level, from the key, the level and all of the key's levels."""

_FEWEST_LETTERS_OF_A_WORD = 4
"""Anything shorter is taken for a code, such as "F" or "2a"."""
_PLURAL_UNITS = ("seconds", "minutes", "hours", "days", "weeks", "months", "years", "cycles", "visits")


def level_heading(
    key: Key,
    level: object,
    column_name: str | None = None,
    *,
    levels: Iterable[object] = (),
    unit: str | None = None,
) -> str:
    """Give a level as a heading: "Female", "Horizon 2 years" or "DOSE = 50".

    A bare number or code means nothing without its column, which is shown as `column_name` if there is one.
    If any of the key's `levels` needs the column, they all get it, so that their headings match.
    """
    text = label(level)
    are_words = all(_is_word(label(other)) for other in (level, *levels))
    if are_words or key.label == "":
        return text
    if unit:
        text = _with_unit(text, unit)
    is_renamed = column_name not in (None, key.name)
    if is_renamed:
        return f"{column_name} = {text}"
    if key.label:
        return f"{key.label} {text}"
    column = re.sub(r"^factor\((\w+)\)$", r"\1", key.name)  # As in aes(color="factor(DOSE)").
    return f"{column} = {text}"


def usual_heading(key: Key, level: object, levels: Sequence[object]) -> str:
    """The `HeadingOf` of a plot that has no words of the user's."""
    return level_heading(key, level, levels=levels)


def _is_word(text: str) -> bool:
    n_letters = sum(character.isalpha() for character in text)
    return n_letters >= _FEWEST_LETTERS_OF_A_WORD


def _with_unit(number: str, unit: str) -> str:
    if number == "1" and unit in _PLURAL_UNITS:
        unit = unit.removesuffix("s")
    return f"{number} {unit}"
