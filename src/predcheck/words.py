"""Numbers and lists as they read in messages, legends and reports."""

import math
from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Real

DASH = "–"
"""Stands for a value that could not be estimated."""
_ORDINAL_ENDINGS = {"1": "st", "2": "nd", "3": "rd"}
_LARGEST_IN_FULL = 1e9
_MOST_NAMES_OFFERED = 30


def label(value: object) -> str:
    """Spell a key so that 1, 1.0 and "1" agree."""
    if isinstance(value, Real) and not isinstance(value, bool):
        return f"{float(value):.15g}"
    return str(value)


def _with_true_minus(text: str) -> str:
    return text.replace("-", "−")


def number(value: float, digits: int = 3) -> str:
    """Round to significant digits without losing whole units. A missing value is a dash."""
    if math.isnan(value):
        return DASH
    if 10 ** (digits - 1) <= abs(value) < _LARGEST_IN_FULL:
        return _with_true_minus(f"{value:.0f}")
    return _with_true_minus(f"{value + 0.0:.{digits}g}")  # Adding 0 turns −0 into 0.


def signed(value: float) -> str:
    """A difference of probabilities, with its sign and three decimals."""
    if math.isnan(value):
        return DASH
    return _with_true_minus(f"{round(value, 3) + 0.0:+.3f}")


def p_statement(p_value: float) -> str:
    """As in "p = 0.03" or "p < 0.001"."""
    if p_value < 0.001:
        return "p < 0.001"
    return f"p = {number(p_value, 2)}"


def percent(share: float) -> str:
    """0.95 is "95%"."""
    return f"{100 * share:.4g}%"


def ordinal(level: float) -> str:
    """0.05 is the "5th" percentile."""
    text = f"{100 * level:.6g}"
    if "." in text or text.endswith(("11", "12", "13")):
        return f"{text}th"
    return text + _ORDINAL_ENDINGS.get(text[-1], "th")


def percentiles(levels: Iterable[float]) -> str:
    """As in "5th and 95th percentiles", or "median"."""
    names = [ordinal(level) for level in levels]
    if names == ["50th"]:
        return "median"
    noun = "percentiles" if len(names) > 1 else "percentile"
    return f"{listing(names)} {noun}"


def count(n: int, noun: str, plural: str | None = None) -> str:
    """As in "1 bin" or "1,200 records"."""
    if n == 1:
        return f"1 {noun}"
    return f"{n:,} {plural or noun + 's'}"


def listing(items: Iterable[object], most: int = 12, last: str = "and") -> str:
    """As in "a, b and c". Items beyond the `most` are only counted."""
    names = [label(item) for item in items]
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} {last} {names[-1]}"


def capital(text: str) -> str:
    """With the first letter in upper case, and the others as they are."""
    return text[:1].upper() + text[1:]


def nearest(name: str, known: Iterable[str]) -> str:
    """The sentence that follows a misspelt name."""
    spellings = {str(item).casefold(): str(item) for item in known}
    close = get_close_matches(name.casefold(), spellings, n=1)
    if close:
        return f"Did you mean {spellings[close[0]]!r}?"
    return f"There are: {listing(spellings.values(), _MOST_NAMES_OFFERED)}."
