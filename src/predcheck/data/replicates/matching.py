"""Pair the rows of one replicate with the observed rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Floats, Ints
from predcheck.data.replicates.row_rules import COMMENT, DOSE, MISSING_DV, UNUSED, USED
from predcheck.data.tables.precision import Precision

ABSENT, AMBIGUOUS = -1, -2


@dataclass(frozen=True)
class Keys:
    """What identifies each row: whole-number codes, and times that may have been rounded."""

    codes: list[Ints]
    times: list[Floats]
    kinds: Ints
    precisions: list[Precision]
    """Of each of the times."""

    def __len__(self) -> int:
        return len(self.kinds)

    def take(self, rows: Ints) -> "Keys":
        codes = [values[rows] for values in self.codes]
        times = [values[rows] for values in self.times]
        return Keys(codes, times, self.kinds[rows], self.precisions)


def _times(observed: Keys, simulated: Keys) -> Iterator[tuple[Floats, Floats, Precision]]:
    precisions = map(Precision.coarser, observed.precisions, simulated.precisions)
    return zip(observed.times, simulated.times, precisions, strict=True)


def _agree(observed: Keys, simulated: Keys, rows: Ints, partners: Ints) -> Bools:
    agree = np.ones(len(rows), bool)
    for ours, theirs in zip(observed.codes, simulated.codes, strict=True):
        agree &= ours[rows] == theirs[partners]
    for own_times, simulated_times, precision in _times(observed, simulated):
        agree &= precision.close(own_times[rows], simulated_times[partners])
    return agree


def _clusters(observed: Keys, simulated: Keys) -> tuple[Ints, Ints]:
    """Rows of both tables (observed first) in key order, and the group of equal keys of each."""
    cluster = np.zeros(len(observed) + len(simulated), np.int64)
    order: Ints = np.arange(len(cluster))
    for pair in zip(observed.codes, simulated.codes, strict=True):
        codes = np.concatenate(pair) + 1
        cluster = np.unique(cluster * (codes.max() + 1) + codes, return_inverse=True)[1]
    for own_times, simulated_times, precision in _times(observed, simulated):
        times = np.concatenate([own_times, simulated_times])
        order = np.lexsort((times, cluster))
        times = times[order]
        opens = (np.diff(cluster[order]) != 0) | ~precision.close(times[1:], times[:-1])
        cluster[order] = np.concatenate([[0], np.cumsum(opens)])
    return order, cluster[order]


def match(observed: Keys, simulated: Keys) -> Ints:
    """The simulated row of each observed row, or ABSENT or AMBIGUOUS.

    Rows with equal keys, such as a dose and its pre-dose sample, pair in order, and only when both
    tables have as many of them once rows of the same kinds are set aside.
    """
    n = len(observed)
    used = np.flatnonzero(observed.kinds == USED)
    for rows in (np.arange(n), np.flatnonzero(observed.kinds != COMMENT), used):
        same_rows = len(rows) == len(simulated) and (
            not simulated.kinds.any() or not (simulated.kinds[observed.kinds[rows] == USED] == DOSE).any()
        )
        if same_rows and _agree(observed, simulated, rows, np.arange(len(rows))).all():
            partner = np.full(n, ABSENT)
            partner[rows] = np.arange(len(rows))
            return partner
    order, cluster = _clusters(observed, simulated)
    kinds, is_observed = np.concatenate([observed.kinds, simulated.kinds])[order], order < n
    n_clusters = int(cluster[-1]) + 1
    unsettled = np.bincount(cluster[is_observed & (kinds == USED)], minlength=n_clusters) > 0
    partner = np.full(n, ABSENT)
    for theirs_up_to, ours_up_to in product((USED, MISSING_DV, DOSE), (USED, UNUSED, MISSING_DV, DOSE)):
        ours, theirs = is_observed & (kinds <= ours_up_to), ~is_observed & (kinds <= theirs_up_to)
        counts = [np.bincount(cluster[side], minlength=n_clusters) for side in (ours, theirs)]
        settled = unsettled & (counts[0] == counts[1])
        partner[order[ours & settled[cluster]]] = order[theirs & settled[cluster]] - n
        unsettled &= ~settled
        if not unsettled.any():
            break
    has_candidates = np.bincount(cluster[~is_observed], minlength=n_clusters) > 0
    partner[order[is_observed & (unsettled & has_candidates)[cluster]]] = AMBIGUOUS
    paired = np.flatnonzero(partner >= 0)
    partner[paired[~_agree(observed, simulated, paired, partner[paired])]] = ABSENT
    return partner


def match_by_row_key(observed: Keys, simulated: Keys, observed_key: Floats, simulated_key: Floats) -> Ints:
    """As `match`, where the simulation numbers each row after the observed one that it stands for.

    The observed rows may have been cut or reordered since. The key then only orders tied simulated rows.
    """
    known = pd.Index(simulated_key)
    if known.is_unique:
        partner = np.where(observed.kinds == USED, known.get_indexer(observed_key), ABSENT)
        used = np.flatnonzero(observed.kinds == USED)
        if (partner[used] >= 0).all() and _agree(observed, simulated, used, partner[used]).all():
            return partner
    order = np.argsort(simulated_key, kind="stable")
    partner = match(observed, simulated.take(order))
    return np.where(partner >= 0, order[np.maximum(partner, 0)], partner)
