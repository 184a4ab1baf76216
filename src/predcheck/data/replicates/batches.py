"""Cut the rows of a long simulation table into replicates, while it is being read.

A batch is some consecutive replicates, as one replicates × rows array for each column. The period is the
number of rows in a replicate.
"""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from predcheck.arrays import Values
from predcheck.data.replicates.observed_design import ObservedDesign
from predcheck.data.replicates.stack import Columns, differs_from, joined, length, take
from predcheck.errors import InputError

# The period is first sought in this many times the observed rows, and the search widens by the same factor.
_SEARCH_FACTOR = 4
# The search ends once it has gone this many rows further, so that a wrong table is not held whole.
_MOST_EXTRA_ROWS = 2**22
# Where nothing repeats, each length that is tried costs a full matching.
_MOST_GUESSES = 20


class UnevenReplicates(Exception):
    """The replicates are not consecutive blocks of one length."""


def even_batches(
    pieces: Iterator[Columns], design: ObservedDesign, replicate_column: str | None, table_name: str
) -> Iterator[Columns]:
    """The replicates of a table in which all have the same number of rows and follow one another."""
    head, period = _head_and_period(pieces, design, replicate_column)
    if period < design.n_required:
        raise UnevenReplicates
    leftover = take(head, slice(0))
    n_done = 0
    for piece in chain([head], pieces):
        rows = joined([leftover, piece])
        n_replicates = length(rows) // period
        end = n_replicates * period
        batch = {name: values[:end].reshape(n_replicates, period) for name, values in rows.items()}
        if replicate_column:
            numbers = batch[replicate_column]
            if (numbers != numbers[:, :1]).any():
                raise UnevenReplicates
        leftover = take(rows, slice(end, None))
        n_done += n_replicates
        if n_replicates:
            yield batch
    if length(leftover) == 0:
        return
    if replicate_column:
        raise UnevenReplicates
    raise InputError(
        f"{table_name} is cut off: after {n_done:,} replicates of {period:,} rows, the next has only "
        f"{length(leftover):,}. Run the simulation again, or remove those rows."
    )


def _head_and_period(
    pieces: Iterator[Columns], design: ObservedDesign, replicate_column: str | None
) -> tuple[Columns, int]:
    """Read pieces until the period is known. Gives the rows read so far, and the period."""
    head = next(pieces)
    n_searched = _SEARCH_FACTOR * design.n_rows
    most_searched = n_searched + _MOST_EXTRA_ROWS
    while True:
        head = _extended(head, pieces, n_searched)
        is_whole_table = length(head) < n_searched
        sample = take(head, slice(n_searched))
        if replicate_column is None:
            period = _period_by_design(
                sample, design, is_last_try=is_whole_table or n_searched > most_searched
            )
        else:
            period = _period_by_numbers(sample[replicate_column], is_whole_table=is_whole_table)
        if period:
            return head, period
        n_searched *= _SEARCH_FACTOR


def _extended(head: Columns, pieces: Iterator[Columns], n_rows: int) -> Columns:
    """The head with further pieces, until it has at least so many rows or the table ends."""
    parts = [head]
    while sum(map(length, parts)) < n_rows:
        piece = next(pieces, None)
        if piece is None:
            break
        parts.append(piece)
    return joined(parts)


def _period_by_numbers(numbers: Values, *, is_whole_table: bool) -> int | None:
    """The first row with another replicate number, or None if more rows are needed to find it."""
    first_change = int(np.argmax(numbers != numbers[0]))
    if first_change:
        return first_change
    return len(numbers) if is_whole_table else None


def _period_by_design(sample: Columns, design: ObservedDesign, *, is_last_try: bool) -> int | None:
    """The first length after which the identifiers repeat and all records have come.

    An id may come back as a new subject, so neither a banner nor a returning id proves anything. Gives None
    if more rows are needed.
    """
    n_rows = length(sample)
    identifiers = [sample[name] for name in design.identifiers]
    is_like_first_row = np.ones(n_rows, bool)
    for values in identifiers:
        is_missing = values != values
        is_like_first_row &= (values == values[0]) | is_missing
    shortest = max(design.n_required, 1)  # No record is required if all are censored.
    restarts = [row for row in np.flatnonzero(is_like_first_row).tolist() if row >= shortest]

    def repeats_after(period: int) -> bool:
        for values in identifiers:
            second = values[period : 2 * period]
            if differs_from(second[None], values[: len(second)]).any():
                return False
        return True

    def holds_all_records(period: int) -> bool:
        return design.is_complete(design.partners(take(sample, slice(period))))

    for period in restarts:
        can_be_tested = 2 * period <= n_rows or is_last_try
        if can_be_tested and repeats_after(period) and holds_all_records(period):
            return period
    if not is_last_try:
        return None
    # These guesses serve replicates whose rows are in different orders, or to name a fault in the second.
    for period in [design.n_required, design.n_rows, *restarts[:_MOST_GUESSES], n_rows]:
        if shortest <= period <= n_rows and holds_all_records(period):
            return period
    likeliest_period = restarts[0] if restarts else n_rows
    raise design.mismatch(take(sample, slice(likeliest_period)), 1)
