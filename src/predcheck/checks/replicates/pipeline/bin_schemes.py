"""The bins that a scheme gives for the records of one stratum. No scheme sees the outcome."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from predcheck.arrays import Floats, Ints
from predcheck.checks.replicates.pipeline.bin_option import Scheme
from predcheck.checks.replicates.pipeline.options import BinnedOptions
from predcheck.errors import check_limit
from predcheck.numerics.replicates.visits import automatic_edges
from predcheck.numerics.shared import binning, merging
from predcheck.options import as_number_list
from predcheck.words import label


class StratumRecords(NamedTuple):
    """What a scheme may know of a stratum's records."""

    x: Floats
    subjects: Ints
    x_to_cover: Floats
    """Given edges and centres get outer bins that reach these. Strata that share edges share them too."""
    column: pd.Series | None
    """The values of the column that the scheme names, if it names one."""


@dataclass(frozen=True)
class StratumBins:
    """A scheme cuts the records into pieces, and `min_count` may merge neighbouring pieces into a bin."""

    pieces: Floats | pd.Index
    """The edges between the pieces, or each piece's value of the column."""
    bin_of_piece: Ints
    left: Floats
    right: Floats
    """Each bin's edges, or for the values of a column its least and greatest x."""

    def __len__(self) -> int:
        return len(self.left)

    @property
    def names(self) -> list[str]:
        """Where the pieces are the values of a text column, each bin's value, or its first and last."""
        if not isinstance(self.pieces, pd.Index) or pd.api.types.is_numeric_dtype(self.pieces):
            return [""] * len(self)
        names = []
        for number in range(len(self)):
            texts = [label(piece) for piece in self.pieces[self.bin_of_piece == number]]
            names.append(texts[0] if len(texts) == 1 else f"{texts[0]} to {texts[-1]}")
        return names


def _edges(scheme: Scheme, records: StratumRecords, options: BinnedOptions) -> Floats:
    x = records.x
    if isinstance(scheme, tuple):
        return binning.covering(np.array(scheme), records.x_to_cover, options.right_closed)
    if isinstance(scheme, int):
        return binning.kmeans(x, scheme, options.min_count or 1)
    if scheme == "auto":
        return automatic_edges(x, records.subjects, options.min_count)
    if scheme == "kmeans":
        return binning.kmeans(x, None, options.min_count or binning.automatic_min_count(len(x)))
    kind, _, argument = scheme.partition(":")
    if kind == "centres":
        return binning.from_centres(np.array(as_number_list(argument), float), records.x_to_cover)
    if kind == "equal_width":
        return binning.equal_width(x, int(argument))
    return binning.equal_count(x, int(argument))


def _values_in_order_of_x(column: pd.Series, x: Floats) -> pd.Index:
    """Visits may be named in words, which do not sort by time."""
    median_x = pd.Series(x).groupby(column.to_numpy()).median()
    return median_x.sort_values(kind="stable").index


def bin_stratum(scheme: Scheme, records: StratumRecords, options: BinnedOptions) -> tuple[StratumBins, Ints]:
    """The stratum's bins, and the bin of each of its records."""
    pieces: Floats | pd.Index
    if records.column is None:
        pieces = _edges(scheme, records, options)
        piece_of_record = binning.assign(records.x, pieces, options.right_closed)
        left = pieces[:-1]
        right = pieces[1:]
    else:
        check_limit("bins in a stratum", records.column.nunique(), f"Column {scheme}")
        pieces = _values_in_order_of_x(records.column, records.x)
        piece_of_record = pieces.get_indexer(pd.Index(records.column))
        left, right = merging.extents(records.x, piece_of_record, len(pieces))

    bin_of_piece: Ints = np.arange(len(left))
    if options.min_count:
        bin_of_piece = merging.merge_sparse(records.x, piece_of_record, len(left), options.min_count)
    first_pieces = np.flatnonzero(np.diff(bin_of_piece, prepend=-1))
    bins = StratumBins(
        pieces,
        bin_of_piece,
        left=np.minimum.reduceat(left, first_pieces),
        right=np.maximum.reduceat(right, first_pieces),
    )
    return bins, bin_of_piece[piece_of_record]
