"""A simulation with its own subjects and times, and which of its rows answer to which observed records."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from predcheck.arrays import Floats, Ints
from predcheck.checks.replicates.pipeline.binned import Binned
from predcheck.checks.replicates.pipeline.removed import NEARLY_ALL
from predcheck.checks.replicates.vpc.options import VpcOptions
from predcheck.data.replicates.long_simulation import LongSimulation
from predcheck.data.replicates.study import Study
from predcheck.data.tables.labels import recode
from predcheck.numerics.shared import binning

NO_BIN = -1


@dataclass(frozen=True)
class OtherDesign:
    simulation: LongSimulation
    dropout: str | None
    """The column of dropout flags, which the simulation need not have."""
    is_alone: bool = False
    """Whether there are no observations, so that its first replicate stands in for their records."""

    def numbers(self, name: str, role: str) -> Floats:
        """A column of the simulation, with one value for each of its rows."""
        return self.simulation.table.numbers(name, role, self.simulation.in_use)

    @cached_property
    def x(self) -> Floats:
        return self.numbers(str(self.simulation.columns.x), "x")

    @cached_property
    def y(self) -> Floats:
        """The outcomes, with NaN in place of whatever the simulation holds after a dropout."""
        y = self.numbers(self.simulation.columns.y, "y")
        if self.dropout and self.simulation.table.find(self.dropout):
            return np.where(self.numbers(self.dropout, "dropout") == 1, np.nan, y)
        return y

    @cached_property
    def n_replicates(self) -> int:
        return int(self.simulation.replicate.max()) + 1

    def rows_like(self, study: Study, records: Ints, options: VpcOptions) -> Ints:
        """The rows in the strata, and over the times, of some observed records."""
        stratum = self.simulation.stratum(study, options.pool_endpoints)
        in_their_strata = np.isin(stratum, np.unique(study.strata.codes[records]))
        observed_x = study.x[records]
        return np.flatnonzero(in_their_strata & (self.x >= observed_x.min()) & (self.x <= observed_x.max()))

    def reaches_limit(
        self, study: Study, options: VpcOptions, records: Ints, side: int, limit: Floats
    ) -> bool:
        """Whether nearly every replicate has a row like these records that lies beyond all their limits."""
        rows = self.rows_like(study, records, options)
        # The side is 1 for a lower limit and −1 for an upper one, so the product turns both into lower ones.
        is_beyond = side * self.y[rows] < np.nanmin(side * limit)
        n_reaching = len(np.unique(self.simulation.replicate[rows[is_beyond]]))
        return n_reaching >= NEARLY_ALL * self.n_replicates

    def filled_bin_of_rows(self, binned: Binned) -> Ints:
        """Each row's position among the bins that have observed records, or NO_BIN."""
        stratum = self.simulation.stratum(binned.study, binned.options.pool_endpoints)
        position_of_bin = np.full(len(binned.counts), NO_BIN)
        position_of_bin[binned.filled] = np.arange(len(binned.filled))
        positions = np.full(len(self.x), NO_BIN)
        n_earlier_bins = 0
        for i, bins in enumerate(binned.per_stratum):
            rows = np.flatnonzero(stratum == i)
            if isinstance(bins.pieces, pd.Index):
                column = self.simulation.table.column(str(binned.schemes[i]), "bins")
                piece = recode(column.take(rows), bins.pieces)
                is_inside = piece >= 0
            else:
                piece = binning.assign(self.x[rows], bins.pieces, binned.options.right_closed)
                is_inside = (self.x[rows] >= bins.pieces[0]) & (self.x[rows] <= bins.pieces[-1])
            positions[rows[is_inside]] = position_of_bin[n_earlier_bins + bins.bin_of_piece[piece[is_inside]]]
            n_earlier_bins += len(bins)
        return positions
