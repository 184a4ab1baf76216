"""A key's level in words. Importing this does not load plotnine."""

from predcheck.checks.shared.keys import Key
from predcheck.words import label

_FEWEST_LETTERS_OF_A_WORD = 4
"""Anything shorter is taken for a code, such as "F" or "2a"."""


def level_heading(key: Key, level: object, column_name: str | None = None) -> str:
    """Give a level as a heading: "Female", "Horizon 2" or "DOSE = 50".

    A bare number or code means nothing without its column, which is shown as `column_name` if there is one.
    """
    text = label(level)
    n_letters = sum(character.isalpha() for character in text)
    if n_letters >= _FEWEST_LETTERS_OF_A_WORD or key.label == "":
        return text
    if key.label:
        return f"{key.label} {text}"
    if column_name is None:
        column_name = key.name
    return f"{column_name} = {text}"
