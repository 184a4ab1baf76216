"""Records beyond a limit of quantification that were removed before modelling (Beal's M1).

Each record that is left is known to lie within the limit, so its replicates must too. Dropping their values
beyond it would not do: that thins the records of low doses a second time, and only on the simulated side.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from predcheck.arrays import Bools, Floats, Ints
from predcheck.checks.replicates.pipeline.limits import SIDE_NAMES, Limits, is_beyond
from predcheck.checks.replicates.pipeline.options import CensoredBinnedOptions
from predcheck.data.replicates.draws import Draws
from predcheck.data.replicates.study import Study
from predcheck.errors import InputError
from predcheck.numerics.shared.chunks import row_chunks
from predcheck.words import listing

NEARLY_ALL = 0.95
"""If this share of the replicates goes beyond the limit and no observation does, it is hardly by chance."""
_FEWEST_WITHIN = 2
"""A single value within the limit would make all of a record's replicates equal."""

ReachesLimit = Callable[[Ints, int, Floats], bool]
"""Of some records, a side and their limits: whether nearly every replicate has a value beyond them."""


def reached_by_replicates(simulated: Draws, records: Ints, side: int, limit: Floats | float) -> bool:
    """Whether nearly every replicate of these records has a value beyond the limit."""
    draws = simulated.select(records)
    reaches = [
        is_beyond(draws.copy(rows), limit, side).any(axis=1)
        for rows in row_chunks(len(draws.matrix), len(records))
    ]
    return bool(np.concatenate(reaches).mean() >= NEARLY_ALL)


def _note_on_removal(sides: list[int], is_stated: bool) -> str:
    where = listing((SIDE_NAMES[side] for side in sides), last="or")
    if is_stated:
        reason = f"Records {where} the limit of quantification were removed before modelling."
    else:
        reason = (
            f"No observation is {where} the limit of quantification, and nearly every replicate has such "
            "values, so those records count as removed before modelling (if none were, state removed=False)."
        )
    return f"{reason} Only values within the limit are compared, and the censored fractions are not tested."


def with_removal(
    study: Study, limits: Limits, options: CensoredBinnedOptions, reaches_limit: ReachesLimit
) -> Limits:
    """Find the endpoints whose records beyond a limit were removed, or take the user's word for it."""
    if options.removed and not limits.by_side:
        options.refuse_stated(["removed"], "without lloq or uloq")
    removed: dict[int, Bools] = {}
    for side, limit in limits.by_side.items():
        for members in study.endpoint_members():
            has_censored_records = (limits.censored[members] == side).any()
            if has_censored_records or np.isnan(limit[members]).all():
                continue
            if options.removed or (options.infers_removal and reaches_limit(members, side, limit[members])):
                removed.setdefault(side, np.zeros(len(study), bool))[members] = True
    if options.removed and not removed:
        raise InputError("removed is true, but the table still has records beyond the limit. Leave it out.")
    if not removed:
        return limits
    note = _note_on_removal(list(removed), is_stated=bool(options.removed))
    return replace(limits, removed=removed, notes=(*limits.notes, note))


def within_limits(
    study: Study, limits: Mapping[int, Floats], generator: np.random.Generator | None = None
) -> Study:
    """The study with each record's replicates confined to its simulated values within the limits.

    A limit of NaN is no limit. Replicates are matched by rank or, with a `generator`, drawn at random.
    """
    draws = study.simulated
    matrix = draws.matrix.astype(float)
    n_replicates = len(matrix)
    has_limit = np.any([~np.isnan(limit) for limit in limits.values()], axis=0)
    limited = np.flatnonzero(has_limit & (draws.columns >= 0))
    for batch in row_chunks(len(limited), n_replicates):
        records = limited[batch]
        values = np.ascontiguousarray(draws.select(records).copy().T)
        by_side = [is_beyond(values, limit[records, None], side) for side, limit in limits.items()]
        is_outside = np.any(by_side, axis=0)
        n_within = n_replicates - is_outside.sum(axis=1)
        changes = (n_within >= _FEWEST_WITHIN) & (n_within < n_replicates)
        confined = _confined(values[changes], is_outside[changes], generator)
        matrix[:, draws.columns[records[changes]]] = confined.T
    return replace(study, conditioned=matrix)


def _confined(values: Floats, is_outside: Bools, generator: np.random.Generator | None) -> Floats:
    """New values for records × replicates, taken from the m of each record that are not outside.

    By rank, the replicate at rank r of K (from 0) takes the one at rank ⌊(r + ½)·m/K⌋, which keeps a
    subject's high values together. At random, only the values outside change.
    """
    n_replicates = values.shape[1]
    n_within = n_replicates - is_outside.sum(axis=1, keepdims=True)
    sorted_within = np.sort(np.where(is_outside, np.inf, values), axis=1)
    if generator:
        random_ranks = generator.integers(n_within, size=values.shape)
        return np.where(is_outside, np.take_along_axis(sorted_within, random_ranks, axis=1), values)
    matching_ranks = (2 * np.arange(n_replicates) + 1) * n_within // (2 * n_replicates)
    by_rank = np.take_along_axis(sorted_within, matching_ranks, axis=1)
    confined = np.empty(values.shape)
    np.put_along_axis(confined, np.argsort(values, axis=1, kind="stable"), by_rank, axis=1)
    return confined
