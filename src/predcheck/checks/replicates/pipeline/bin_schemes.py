"""The `bins` option, and what it gives for the records of one stratum."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import PlainValidator

from predcheck.arrays import Floats, Ints
from predcheck.errors import InputError, check_limit
from predcheck.keywords import NumbersLike
from predcheck.numerics.replicates.visits import automatic_edges
from predcheck.numerics.shared import binning
from predcheck.options import as_list, as_number_list
from predcheck.words import count, label, listing, nearest

_NAMED = re.compile(r"(equal[_ -]width|equal[_ -]count|cent(?:re|er)s)(?::\s*(.+))?", re.IGNORECASE)
_USUAL_COUNT = 8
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


def _normalised(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {", ".join(map(label, as_list(key))): _normalised(scheme) for key, scheme in value.items()}
    if isinstance(value, np.ndarray | np.bool_) and np.ndim(value) == 0:
        value = value.item()
    if isinstance(value, bool):
        raise ValueError("give a number of bins, their edges, or a column")
    is_one_number = isinstance(value, Real) or (isinstance(value, str) and re.fullmatch(r"\d+(\.0*)?", value))
    if is_one_number and float(value).is_integer():
        n_bins = int(float(value))
        if n_bins < 1:
            raise ValueError("the number of bins must be at least 1")
        check_limit("automatic bins in a stratum", n_bins, "The option")
        return n_bins
    if not isinstance(value, str):
        items = as_list(value)
        nested = len(items) > 0 and all(np.ndim(item) == 1 for item in items)
        return tuple(map(_increasing, items)) if nested else _increasing(items)
    if re.fullmatch(r"[-+\d.eE,:\s]*\d[-+\d.eE,:\s]*", value) and not value[0].isalpha():
        return _normalised(
            [as_number_list(part) for part in value.split(":")] if ":" in value else as_number_list(value)
        )
    named = _NAMED.fullmatch(value)
    if not named:
        return value
    if named[1].lower().startswith("cent"):
        return "centres:" + ",".join(map(repr, _increasing(named[2])))
    n_bins = int(re.sub(r"\.0*$", "", named[2] or str(_USUAL_COUNT)))
    check_limit("bins in a stratum", n_bins, "The option")
    if n_bins < 1:
        raise ValueError("the number of bins must be at least 1")
    return f"equal_{named[1][6:].lower()}:{n_bins}"


SchemeLike = int | NumbersLike
"""A number of bins, their edges, a column, or the name of a scheme."""
BinsLike = SchemeLike | Iterable[NumbersLike] | Mapping[Any, SchemeLike]
"""One scheme for all strata, or one for each."""

_Scheme = int | str | list[float]
Bins = Annotated[
    Any, PlainValidator(_normalised, json_schema_input_type=_Scheme | list[list[float]] | dict[str, _Scheme])
]


def column_of(scheme: Any) -> str | None:
    """The column that a scheme names, if it names one."""
    is_name = isinstance(scheme, str) and scheme not in _AUTOMATIC and not _NAMED.fullmatch(scheme)
    return str(scheme) if is_name else None


def is_per_stratum(bins: Any) -> bool:
    return isinstance(bins, Mapping) or (isinstance(bins, tuple) and isinstance(bins[0], tuple))


def for_each_stratum(bins: Any, names: Sequence[str]) -> list[Any]:
    if isinstance(bins, Mapping):
        for name in names:
            if name not in bins:
                raise InputError(f"bins has no entry for the stratum {name!r}. {nearest(name, bins)}")
        return [bins[name] for name in names]
    if not is_per_stratum(bins):
        return [bins] * len(names)
    if len(bins) != len(names):
        raise InputError(f"bins has {len(bins)} lists of edges for {count(len(names), 'stratum', 'strata')}.")
    return list(bins)


def describe(bins: Any) -> str:
    if is_per_stratum(bins):
        return "bins given for each stratum"
    if isinstance(bins, tuple):
        return f"bins at the given edges {listing(bins, 14)}"
    if isinstance(bins, int):
        return f"up to {count(bins, 'bin')} by exact k-means on x"
    if bins in _AUTOMATIC:
        return _AUTOMATIC[bins]
    kind, _, argument = bins.partition(":")
    if column_of(bins):
        return f"one bin for each value of {bins}"
    if kind == "centres":
        return f"bins around the centres {listing(as_number_list(argument), 14)}"
    return f"up to {count(int(argument), 'bin')} of {kind.replace('_', ' ')}"


@dataclass(frozen=True)
class StratumBins:
    """Cuts on x, or the values of a column, and the bin that each piece belongs to."""

    edges: Floats | None
    values: pd.Index | None
    bin_of_piece: Ints
    left: Floats
    right: Floats


def _edges(
    scheme: Any, x: Floats, subjects: Ints, every_x: Floats, min_count: int | None, right_closed: bool
) -> Floats:
    if isinstance(scheme, tuple):
        return binning.covering(np.array(scheme), every_x, right_closed)
    if isinstance(scheme, int):
        return binning.kmeans(x, scheme, min_count or 1)
    if scheme == "auto":
        return automatic_edges(x, subjects, min_count)
    if scheme == "kmeans":
        return binning.kmeans(x, None, min_count or binning.automatic_min_count(len(x)))
    kind, _, argument = scheme.partition(":")
    if kind == "centres":
        return binning.from_centres(np.array(as_number_list(argument), float), every_x)
    return (binning.equal_width if kind == "equal_width" else binning.equal_count)(x, int(argument))


def bin_stratum(
    scheme: Any,
    x: Floats,
    subjects: Ints,
    every_x: Floats,
    column: pd.Series | None,
    min_count: int | None,
    right_closed: bool,
) -> tuple[StratumBins, Ints]:
    """The stratum's bins and each record's bin. Shared edges are extended to cover `every_x`."""
    edges, values = None, None
    if column is None:
        edges = _edges(scheme, x, subjects, every_x, min_count, right_closed)
        pieces, left, right = binning.assign(x, edges, right_closed), edges[:-1], edges[1:]
    else:
        check_limit("bins in a stratum", column.nunique(), f"Column {scheme}")
        values = pd.Series(x).groupby(column.to_numpy()).median().sort_values(kind="stable").index
        pieces = values.get_indexer(column)
        left, right = binning.extents(x, pieces, len(values))
    merged = binning.merge_sparse(x, pieces, len(left), min_count) if min_count else np.arange(len(left))
    firsts = np.flatnonzero(np.diff(merged, prepend=-1))
    bins = StratumBins(
        edges, values, merged, np.minimum.reduceat(left, firsts), np.maximum.reduceat(right, firsts)
    )
    return bins, merged[pieces]
