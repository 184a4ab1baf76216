"""The quantiles and censored fractions of one side of a VPC. Both sides go through the same code."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from predcheck.arrays import Bools, Floats
from predcheck.checks.replicates.vpc.options import VpcOptions
from predcheck.checks.replicates.vpc.samples import Sample
from predcheck.numerics.replicates import correction
from predcheck.numerics.replicates.correction import Correction
from predcheck.numerics.shared.chunks import over_replicates, row_chunks
from predcheck.numerics.shared.quantiles import exact
from predcheck.numerics.shared.ratios import ratio
from predcheck.numerics.shared.runs import RunQuantiles, Runs, pooled


class Statistics(NamedTuple):
    """Each is replicates × (cells · levels or sides)."""

    shown: Floats
    tested: Floats
    """As shown, but with censored values held at the limit."""
    fractions: Floats


def _blank(block: Floats, where: Bools) -> None:
    # 0/0 is NaN and x/1 is x; dividing is several times quicker than a masked assignment.
    kept = ~where
    block *= kept
    with np.errstate(invalid="ignore"):
        block /= kept


@dataclass(frozen=True)
class Summariser:
    sample: Sample
    cells: Runs
    options: VpcOptions
    reference: Floats | None
    stretch: Floats | None
    drops_censored: bool
    clamps: dict[int, Floats]
    """For each side with a limit, the value of each cell that stands for a censored one."""

    @cached_property
    def levels(self) -> list[Fraction]:
        return [exact(level) for level in self.options.quantiles]

    @cached_property
    def _quantiles(self) -> RunQuantiles:
        return RunQuantiles(self.cells, self.levels, self.options.method)

    def _correction_of(self, rows: slice) -> Correction:
        if self.sample.pred is None or self.reference is None:
            return Correction()
        pred, reference = self.sample.pred.read(rows), self.cells.spread(self.reference)
        first = correction.toward(reference, pred, self.sample.bound.read(rows))
        return first if self.stretch is None else correction.variability(first, reference, self.stretch)

    @cached_property
    def _shared_correction(self) -> Correction | None:
        varies = self.sample.bound.varies or (self.sample.pred is not None and self.sample.pred.varies)
        return None if varies else self._correction_of(slice(1))

    def _corrected(self, block: Floats, rows: slice) -> Floats:
        return (self._shared_correction or self._correction_of(rows)).apply(block)

    def values(self, rows: slice) -> tuple[Floats, dict[int, Bools], Floats]:
        """Corrected values, which are censored, and the censored fractions.

        Flags are set before correcting.
        """
        sample = self.sample
        block = sample.y.copy(rows)
        if sample.gone:
            _blank(block, sample.gone.read(rows) == 1)
        censored = {}
        fractions = np.empty((len(block), len(self.cells.counts), len(sample.limits)))
        if sample.limits:
            absent = np.isnan(block)
            n_present = self.cells.counts - (self.cells.count(absent) if absent.any() else 0)
        for i, (side, limit) in enumerate(sample.limits.items()):
            censored[side] = (np.less if side > 0 else np.greater)(block, limit.read(rows))
            if sample.flags:
                censored[side] |= (sample.flags.read(rows) == side) & ~absent
            fractions[..., i] = ratio(self.cells.count(censored[side]), n_present)
        block = self.options.as_ranked(self._corrected(block, rows))
        for flags in censored.values() if self.drops_censored else ():
            _blank(block, flags)
        return block, censored, fractions

    def _summarise(self, rows: slice, hides_censored: bool) -> Floats:
        block, censored, fractions = self.values(rows)
        if not censored or self.drops_censored:
            shown = tested = self._quantiles(block)
            return np.concatenate([shown, tested, fractions], axis=2)
        clamped = block
        for side, flags in censored.items():
            clamped = np.where(flags, self.cells.spread(self.options.as_ranked(self.clamps[side])), clamped)
            if hides_censored:
                block = np.where(flags, -side * np.inf, block)
        shown = self._quantiles(block)
        shown[np.isinf(shown)] = np.nan
        return np.concatenate([shown, self._quantiles(clamped), fractions], axis=2)

    def statistics(self, hides_censored: bool) -> Statistics:
        """`hides_censored` is for observed data, whose censored values are not known."""
        n = len(self.sample.y.matrix)
        stacked = over_replicates(n, self.cells, lambda rows: self._summarise(rows, hides_censored))
        parts = np.split(stacked, [len(self.levels), 2 * len(self.levels)], axis=2)
        return Statistics(*(part.reshape(n, -1) for part in parts))

    def pooled_quantiles(self) -> Floats:
        """Quantiles of all replicates together, which PsN draws as the simulated line."""
        n, width = len(self.sample.y.matrix), len(self.sample.y.columns)
        values = np.empty((n, width))
        for rows in row_chunks(n, width):
            values[rows] = self.values(rows)[0]
        return np.concatenate(
            [pooled(values[:, cell], self.levels, self.options.method) for cell in self.cells.slices]
        )

    def stretch_to_common_spread(self) -> Floats:
        """The bin's median standard deviation over each record's, among its corrected replicates."""
        n, width = len(self.sample.y.matrix), len(self.sample.y.columns)
        origin = np.nan_to_num(self._corrected(self.sample.y.copy(slice(1)), slice(1)))
        sums, squares, counts = np.zeros(width), np.zeros(width), np.full(width, n)
        for rows in row_chunks(n, width):
            block = self._corrected(self.sample.y.copy(rows), rows)
            block -= origin
            if np.isnan(block.sum()):
                counts -= np.isnan(block).sum(axis=0)
                block = np.nan_to_num(block)
            sums += block.sum(axis=0)
            squares += np.einsum("ij,ij->j", block, block)
        sd = np.sqrt(np.maximum(ratio(squares - ratio(sums**2, counts), np.maximum(counts - 1, 0)), 0))
        return ratio(self.cells.spread(self.cells.median(sd)), sd)
