"""Numbers and lists as they read in messages, legends and reports."""

import math
from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Real


def label(value: object) -> str:
    """Spell a key so that 1, 1.0 and "1" agree."""
    if isinstance(value, Real) and not isinstance(value, bool):
        return f"{float(value):.15g}"
    return str(value)


def number(value: float, digits: int = 3) -> str:
    """Round to significant digits without losing whole units; a missing value is a dash."""
    if math.isnan(value):
        return "–"
    whole = 10 ** (digits - 1) <= abs(value) < 1e9
    return (f"{value:.0f}" if whole else f"{value + 0.0:.{digits}g}").replace("-", "−")


def signed(value: float) -> str:
    return "–" if math.isnan(value) else f"{round(value, 3) + 0.0:+.3f}".replace("-", "−")


def p_statement(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {number(p_value, 2)}"


def percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def ordinal(level: float) -> str:
    """0.05 is the "5th" percentile."""
    text = f"{100 * level:.6g}"
    teen = text[-2:] in ("11", "12", "13") or "." in text
    return text + ("th" if teen else {"1": "st", "2": "nd", "3": "rd"}.get(text[-1], "th"))


def percentiles(levels: Iterable[float]) -> str:
    names = [ordinal(level) for level in levels]
    return "median" if names == ["50th"] else f"{listing(names)} percentile{'s' * (len(names) > 1)}"


def count(n: int, noun: str, plural: str | None = None) -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def listing(items: Iterable[object], most: int = 12, last: str = "and") -> str:
    names = [label(item) for item in items]
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def nearest(name: str, known: Iterable[str]) -> str:
    """The sentence that follows a misspelt name."""
    spelling = {str(item).casefold(): str(item) for item in known}
    close = get_close_matches(name.casefold(), spelling, n=1)
    if close:
        return f"Did you mean {spelling[close[0]]!r}?"
    return f"There are: {listing(spelling.values(), 30)}."
