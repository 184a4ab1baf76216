"""The VPC's summary of a data set: each bin's quantiles and censored fractions."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from predcheck.arrays import Floats
from predcheck.checks.replicates.pipeline.summarising import BinnedDataSets, Block, blank
from predcheck.checks.replicates.vpc.binned_vpc import BinnedVpc
from predcheck.checks.replicates.vpc.options import VpcOptions
from predcheck.numerics.shared.chunks import row_chunks
from predcheck.numerics.shared.quantiles import exact
from predcheck.numerics.shared.runs import RunQuantiles, pooled


class BinStatistics(NamedTuple):
    """Each is data sets × bins × (quantiles, or sides with a limit)."""

    quantiles: Floats
    held_at_limit: Floats
    """The quantiles with censored values held at the limit, which treats all data sets alike."""
    fractions: Floats


@dataclass(frozen=True)
class VpcSummary:
    """The summary of the observed data, or of the replicates."""

    vpc: BinnedVpc
    data_sets: BinnedDataSets

    @property
    def _options(self) -> VpcOptions:
        return self.vpc.prepared.options

    @cached_property
    def _levels(self) -> list[Fraction]:
        return [exact(level) for level in self._options.quantiles]

    @cached_property
    def _quantiles(self) -> RunQuantiles:
        return RunQuantiles(self.data_sets.bins, self._levels, self._options.method)

    @cached_property
    def _limits(self) -> dict[int, Floats]:
        """By side, the value that stands for a censored one in each column."""
        return {
            side: self.data_sets.bins.spread(self._options.as_ranked(limit))
            for side, limit in self.vpc.limits_of_bins.items()
        }

    def ranked_values(self, block: Block) -> Floats:
        """The values that quantiles are taken of, with NaN for those that are left out."""
        values = self._options.as_ranked(block.values)
        if self.vpc.prepared.drops_censored:
            for is_censored in block.censored.values():
                blank(values, is_censored)
        return values

    def _of_block(self, block: Block) -> Floats:
        """The three arrays of `BinStatistics`, side by side along the last axis."""
        values = self.ranked_values(block)
        if not block.censored or self.vpc.prepared.drops_censored:
            quantiles = self._quantiles(values)
            return np.concatenate([quantiles, quantiles, block.censored_fractions], axis=2)

        held_at_limit = values
        for side, is_censored in block.censored.items():
            held_at_limit = np.where(is_censored, self._limits[side], held_at_limit)
            # A replicate stays whole. Of a censored observation only the side is known, so it ranks last.
            if self.data_sets is self.vpc.observed:
                values = np.where(is_censored, -side * np.inf, values)
        shown = self._quantiles(values)
        shown[np.isinf(shown)] = np.nan
        return np.concatenate([shown, self._quantiles(held_at_limit), block.censored_fractions], axis=2)

    def statistics(self) -> BinStatistics:
        """The quantiles and censored fractions of every data set."""
        side_by_side = self.data_sets.summarise(self._of_block)
        n_levels = len(self._levels)
        return BinStatistics(*np.split(side_by_side, [n_levels, 2 * n_levels], axis=2))

    def pooled_quantiles(self) -> Floats:
        """The quantiles of all data sets together, bin after bin. PsN draws these as the simulated line."""
        bins = self.data_sets.bins
        values = np.empty((len(self.data_sets), int(bins.counts.sum())))
        for rows in row_chunks(*values.shape):
            values[rows] = self.ranked_values(self.data_sets.block(rows))
        by_bin = [pooled(values[:, columns], self._levels, self._options.method) for columns in bins.slices]
        return np.concatenate(by_bin)
