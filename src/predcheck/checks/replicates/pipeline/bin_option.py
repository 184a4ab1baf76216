"""The `bins` option, from its many spellings to one.

A scheme in that one spelling is a count of k-means bins, a tuple of edges, "auto", "kmeans",
"equal_width:N", "equal_count:N", "centres:A,B,C" or the name of a column. The option holds one scheme, a
mapping from each stratum to its scheme, or a tuple with each stratum's edges.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator

from predcheck.errors import InputError, check_limit
from predcheck.keywords import NumbersLike
from predcheck.options import as_list, as_number_list, group_name
from predcheck.words import count, listing, nearest

Scheme = int | str | tuple[float, ...]

SchemeLike = int | NumbersLike
"""A number of bins, their edges, a column, or the name of a scheme."""
BinsLike = SchemeLike | Iterable[NumbersLike] | Mapping[Any, SchemeLike]
"""One scheme for all strata, or one for each."""

_WHOLE_NUMBER = re.compile(r"\d+(\.0*)?")
_EDGES_AS_TEXT = re.compile(r"[-+\d.eE,:\s]*\d[-+\d.eE,:\s]*")
_NAMED_SCHEME = re.compile(r"(equal[_ -]width|equal[_ -]count|cent(?:re|er)s)(?::\s*(.+))?", re.IGNORECASE)
_USUAL_NUMBER_OF_BINS = 8
_MOST_LISTED = 14
_AUTOMATIC = {
    "auto": "automatic bins (the visits that fit the sampling times best)",
    "kmeans": "automatic bins (exact k-means on x)",
}


def _increasing(values: Any) -> tuple[float, ...]:
    numbers = tuple(float(value) for value in as_number_list(values))
    if not numbers or np.isnan(numbers).any() or (np.diff(numbers) <= 0).any():
        raise ValueError("edges and centres must be increasing numbers")
    check_limit("bins in a stratum", len(numbers) - 1, "The option")
    return numbers


def _number_of_bins(n_bins: int, limit: str) -> int:
    if n_bins < 1:
        raise ValueError("the number of bins must be at least 1")
    check_limit(limit, n_bins, "The option")
    return n_bins


def _is_whole_number(value: object) -> bool:
    if isinstance(value, str):
        return _WHOLE_NUMBER.fullmatch(value) is not None
    return isinstance(value, Real) and float(value).is_integer()


def _from_edges(value: Any) -> Any:
    """One list of edges, or one for each stratum."""
    items = as_list(value)
    if items and all(np.ndim(item) == 1 for item in items):
        return tuple(_increasing(edges) for edges in items)
    return _increasing(items)


def _from_text(text: str) -> Any:
    # A name such as E1 has only the characters of numbers, and is still a column.
    if _EDGES_AS_TEXT.fullmatch(text) and not text[0].isalpha():
        if ":" in text:  # PsN separates the strata's edges by colons.
            return _from_edges([as_number_list(part) for part in text.split(":")])
        return _from_edges(as_number_list(text))
    named = _NAMED_SCHEME.fullmatch(text)
    if not named:
        return text
    name = named[1].lower()
    argument = named[2]
    if name.startswith("cent"):
        return "centres:" + ",".join(repr(centre) for centre in _increasing(argument))
    n_bins = int(re.sub(r"\.0*$", "", argument)) if argument else _USUAL_NUMBER_OF_BINS
    kind = "equal_width" if name.endswith("width") else "equal_count"
    return f"{kind}:{_number_of_bins(n_bins, 'bins in a stratum')}"


def _normalised(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {group_name(key): _normalised(scheme) for key, scheme in value.items()}
    if isinstance(value, np.ndarray | np.bool_) and np.ndim(value) == 0:
        value = value.item()
    if isinstance(value, bool):
        raise ValueError("give a number of bins, their edges, or a column")
    if _is_whole_number(value):
        return _number_of_bins(int(float(value)), "automatic bins in a stratum")
    if isinstance(value, str):
        return _from_text(value)
    return _from_edges(value)


_SchemeInJson = int | str | list[float]
_BinsInJson = _SchemeInJson | list[list[float]] | dict[str, _SchemeInJson]
Bins = Annotated[Any, PlainValidator(_normalised, json_schema_input_type=_BinsInJson)]


def column_named(scheme: object) -> str | None:
    """The column whose values are the bins, if the scheme names one."""
    if isinstance(scheme, str) and scheme not in _AUTOMATIC and not _NAMED_SCHEME.fullmatch(scheme):
        return scheme
    return None


def is_per_stratum(bins: Bins) -> bool:
    """Whether each stratum has a scheme of its own."""
    has_lists_of_edges = isinstance(bins, tuple) and isinstance(bins[0], tuple)
    return isinstance(bins, Mapping) or has_lists_of_edges


def for_each_stratum(bins: Bins, strata: Sequence[str]) -> list[Scheme]:
    """The scheme of each of the named strata."""
    if isinstance(bins, Mapping):
        for name in strata:
            if name not in bins:
                raise InputError(f"bins has no entry for the stratum {name!r}. {nearest(name, bins)}")
        return [bins[name] for name in strata]
    if not is_per_stratum(bins):
        return [bins] * len(strata)
    if len(bins) != len(strata):
        n_strata = count(len(strata), "stratum", "strata")
        raise InputError(f"bins has {len(bins)} lists of edges for {n_strata}.")
    return list(bins)


def describe(bins: Bins) -> str:
    """The option in words, for a caption."""
    if is_per_stratum(bins):
        return "bins given for each stratum"
    if isinstance(bins, tuple):
        return f"bins at the given edges {listing(bins, _MOST_LISTED)}"
    if isinstance(bins, int):
        return f"up to {count(bins, 'bin')} by exact k-means on x"
    if bins in _AUTOMATIC:
        return _AUTOMATIC[bins]
    if column_named(bins):
        return f"one bin for each value of {bins}"
    kind, _, argument = bins.partition(":")
    if kind == "centres":
        return f"bins around the centres {listing(as_number_list(argument), _MOST_LISTED)}"
    return f"up to {count(int(argument), 'bin')} of {kind.replace('_', ' ')}"
