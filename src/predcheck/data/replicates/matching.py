"""Pair the rows of one replicate with the observed rows. A row's partner is its match in the other table."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Floats, Ints
from predcheck.data.replicates.row_rules import COMMENT, DOSE, MISSING_DV, UNUSED, USED
from predcheck.data.tables.precision import Precision

# In place of a partner: no simulated row fits, or it is not clear which of several does.
ABSENT = -1
AMBIGUOUS = -2


@dataclass(frozen=True)
class Identifiers:
    """What identifies each row of one table. Both tables have the same columns here, in one order."""

    codes: list[Ints]
    """Of the subject and of any labels. They must be equal."""
    times: list[Floats]
    """They need only agree up to rounding."""
    precisions: list[Precision]
    """Of each of the times."""
    kinds: Ints

    def __len__(self) -> int:
        return len(self.kinds)

    def take(self, rows: Ints) -> "Identifiers":
        codes = [column[rows] for column in self.codes]
        times = [column[rows] for column in self.times]
        return Identifiers(codes, times, self.precisions, self.kinds[rows])


def match(observed: Identifiers, simulated: Identifiers) -> Ints:
    """The simulated row of each observed row, or ABSENT or AMBIGUOUS."""
    partners = _match_in_order(observed, simulated)
    if partners is None:
        partners = _match_within_ties(observed, simulated)
    return partners


def match_by_row_key(
    observed: Identifiers, simulated: Identifiers, observed_key: Floats, simulated_key: Floats
) -> Ints:
    """As `match`, where the simulation numbers each row after the observed one that it stands for.

    The observed rows may have been cut or reordered since. The key then only orders tied simulated rows.
    """
    simulated_index = pd.Index(simulated_key)
    if simulated_index.is_unique:
        is_used = observed.kinds == USED
        partners = np.where(is_used, simulated_index.get_indexer(pd.Index(observed_key)), ABSENT)
        used = np.flatnonzero(is_used)
        if (partners[used] >= 0).all() and _agree(observed, simulated, used, partners[used]).all():
            return partners
    order = np.argsort(simulated_key, kind="stable")
    partners = match(observed, simulated.take(order))
    return np.where(partners >= 0, order[np.maximum(partners, 0)], partners)


def _paired_times(
    observed: Identifiers, simulated: Identifiers
) -> Iterator[tuple[Floats, Floats, Precision]]:
    """Each time column of both tables, with the coarser of their precisions."""
    precisions = map(Precision.coarser, observed.precisions, simulated.precisions)
    return zip(observed.times, simulated.times, precisions, strict=True)


def _agree(observed: Identifiers, simulated: Identifiers, rows: Ints, partners: Ints) -> Bools:
    """Whether each of these observed rows has the same identifiers as its partner."""
    agree = np.ones(len(rows), bool)
    for observed_codes, simulated_codes in zip(observed.codes, simulated.codes, strict=True):
        agree &= observed_codes[rows] == simulated_codes[partners]
    for observed_times, simulated_times, precision in _paired_times(observed, simulated):
        agree &= precision.close(observed_times[rows], simulated_times[partners])
    return agree


def _match_in_order(observed: Identifiers, simulated: Identifiers) -> Ints | None:
    """The usual case: the replicate repeats all rows, all but the comments, or just the records in use."""
    every_row = np.arange(len(observed))
    uncommented = np.flatnonzero(observed.kinds != COMMENT)
    used = np.flatnonzero(observed.kinds == USED)
    for rows in (every_row, uncommented, used):
        if len(rows) != len(simulated):
            continue
        # A dose and a sample at one time may have changed places.
        pairs_record_with_dose = ((simulated.kinds == DOSE) & (observed.kinds[rows] == USED)).any()
        in_order = np.arange(len(rows))
        if not pairs_record_with_dose and _agree(observed, simulated, rows, in_order).all():
            partners = np.full(len(observed), ABSENT)
            partners[rows] = in_order
            return partners
    return None


def _ties(observed: Identifiers, simulated: Identifiers) -> tuple[Ints, Ints]:
    """Sort the rows of both tables together, and number the ties: the groups with equal identifiers.

    The rows are numbered through, observed ones first. Gives their sorted order, and the tie at each place
    in that order.
    """
    tie = np.zeros(len(observed) + len(simulated), np.int64)
    order: Ints = np.arange(len(tie))
    for both_tables in zip(observed.codes, simulated.codes, strict=True):
        codes = np.concatenate(both_tables) + 1  # A missing label was −1.
        _, tie = np.unique(tie * (codes.max() + 1) + codes, return_inverse=True)
    for observed_times, simulated_times, precision in _paired_times(observed, simulated):
        times = np.concatenate([observed_times, simulated_times])
        order = np.lexsort((times, tie))
        times = times[order]
        opens_tie = (np.diff(tie[order]) != 0) | ~precision.close(times[1:], times[:-1])
        tie[order] = np.concatenate([[0], np.cumsum(opens_tie)])
    return order, tie[order]


def _match_within_ties(observed: Identifiers, simulated: Identifiers) -> Ints:
    """Match rows in any order.

    Tied rows, such as a dose and its pre-dose sample, pair in order, and only when both tables have as many
    of them. At first only the records in use are counted. Then, for the ties that this leaves open, rows of
    more and more kinds are, since one table may lack the flags of the other.
    """
    n_observed = len(observed)
    order, tie = _ties(observed, simulated)
    kinds = np.concatenate([observed.kinds, simulated.kinds])[order]
    is_observed = order < n_observed

    def count_by_tie(rows: Bools) -> Ints:
        return np.bincount(tie[rows], minlength=int(tie[-1]) + 1)

    partners = np.full(n_observed, ABSENT)
    is_open = count_by_tie(is_observed & (kinds == USED)) > 0
    for simulated_kind, observed_kind in product((USED, MISSING_DV, DOSE), (USED, UNUSED, MISSING_DV, DOSE)):
        observed_rows = is_observed & (kinds <= observed_kind)
        simulated_rows = ~is_observed & (kinds <= simulated_kind)
        is_settled = is_open & (count_by_tie(observed_rows) == count_by_tie(simulated_rows))
        in_settled_tie = is_settled[tie]
        partners[order[observed_rows & in_settled_tie]] = order[simulated_rows & in_settled_tie] - n_observed
        is_open &= ~is_settled
        if not is_open.any():
            break
    is_ambiguous = is_open & (count_by_tie(~is_observed) > 0)
    partners[order[is_observed & is_ambiguous[tie]]] = AMBIGUOUS

    # A tie is a chain of close times, and its two ends need not be close.
    paired = np.flatnonzero(partners >= 0)
    agree = _agree(observed, simulated, paired, partners[paired])
    partners[paired[~agree]] = ABSENT
    return partners
