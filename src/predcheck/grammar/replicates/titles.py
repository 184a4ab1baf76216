"""Pieces of the titles that this family's figures share."""

import re

_UNIT_AT_THE_END = re.compile(r"\s*(\([^()]*\)|\[[^][]*\])$")


def within_a_sentence(name: str) -> str:
    """Begin a word such as "Concentration" in lower case, but leave "DV" or "Cp (mg/L)" alone."""
    is_ordinary_word = name[1:3].islower() and name[1:5].isalpha()
    if is_ordinary_word:
        return name[0].lower() + name[1:]
    return name


def unit_of(title: str) -> str:
    """Give the unit in brackets that ends a title, such as "(mg/L)". It is empty if there is none."""
    unit = _UNIT_AT_THE_END.search(title)
    return unit[1] if unit else ""
