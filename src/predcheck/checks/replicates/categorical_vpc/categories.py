"""The categories of an outcome, and which of them each observed and simulated value falls in."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from predcheck.arrays import Floats, Ints
from predcheck.checks.replicates.categorical_vpc.options import CategoricalOptions
from predcheck.data.tables.columns import as_numbers
from predcheck.data.tables.labels import comparable_labels, levels_of, recode
from predcheck.errors import InputError, check_limit
from predcheck.words import label, listing


class Categories(NamedTuple):
    levels: pd.Index
    """The categories, in order."""
    of_observed: Ints
    of_simulated: Ints
    """The position of each value among the levels."""


def _class_name(least: float, next_least: float, are_whole: bool) -> str:
    if not are_whole:
        return f"{label(least)}–<{label(next_least)}"
    greatest = next_least - 1
    if greatest == least:
        return label(least)
    return f"{label(least)}–{label(greatest)}"


def _classes(counts: Floats, least_values: Floats) -> tuple[Ints, pd.Index]:
    """Each count's class, and the classes' names. Counts below the first class get one more."""
    bounds = np.unique([*least_values, min(counts.min(), least_values.min())])
    are_whole = bool((counts == np.rint(counts)).all() and (bounds == np.rint(bounds)).all())
    names = [_class_name(least, next_least, are_whole) for least, next_least in pairwise(bounds)]
    names.append(f"{label(bounds[-1])}+")
    return np.searchsorted(bounds, counts, side="right") - 1, pd.Index(names)


def _stated_order(observed: pd.Series, values: pd.Series, options: CategoricalOptions) -> list[object]:
    """The option's order, or that of a categorical column which has all the values. Else it is empty."""
    if options.categories:
        return list(options.categories)
    if isinstance(observed.dtype, pd.CategoricalDtype):
        declared = list(observed.cat.categories)
        if (recode(values, pd.Series(declared)) >= 0).all():
            return declared
    return []


def _levels(values: pd.Series, order: list[object], options: CategoricalOptions) -> tuple[Ints, pd.Index]:
    """Each value's level, and the levels."""
    if not order:
        if options.cumulative and values.dtype.kind not in "fiub":
            raise InputError(f"To accumulate {listing(values.unique())}, give their order with categories.")
        return levels_of(values, options.y)
    codes = recode(values, pd.Series(order))
    if (codes < 0).any():
        raise InputError(f"categories leaves out {listing(values[codes < 0].unique())}.")
    return codes, pd.Index([label(level) for level in order])


def find_categories(observed: pd.Series, simulated: pd.Series, options: CategoricalOptions) -> Categories:
    """The categories of both sides together, since a level may occur on one side only."""
    in_data, in_simulation = comparable_labels(observed, simulated)
    values = pd.concat([in_data, in_simulation], ignore_index=True)
    if options.classes:
        codes, levels = _classes(as_numbers(values, f"The counts in {options.y}"), np.array(options.classes))
    else:
        check_limit("categories", values.nunique(), f"{options.y} (group counts with classes)")
        if not in_simulation.isin(in_data).any():
            raise InputError(
                f"The data have the levels {listing(in_data.unique())} and the simulation "
                f"{listing(in_simulation)}. Code them alike."
            )
        codes, levels = _levels(values, _stated_order(observed, values, options), options)
    return Categories(levels, codes[: len(observed)], codes[len(observed) :])
