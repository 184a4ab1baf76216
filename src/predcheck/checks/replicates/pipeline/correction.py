"""Prediction correction, which moves each value to where it would lie at its bin's reference prediction."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from predcheck.arrays import Floats
from predcheck.checks.replicates.pipeline.data_sets import TypicalPredictions
from predcheck.data.replicates.draws import Draws
from predcheck.numerics.replicates.correction import Correction, toward, variability
from predcheck.numerics.shared.chunks import row_chunks
from predcheck.numerics.shared.ratios import ratio
from predcheck.numerics.shared.runs import Runs

_FIRST_ROW = slice(1)


@dataclass(frozen=True)
class PredictionCorrection:
    """With m the reference and l the lower bound, z = l + (y − l)(m − l)/(pred − l), or else y + m − pred.

    The variability correction then gives m + (z − m)·stretch. All arrays are in bin order.
    """

    predictions: TypicalPredictions
    reference: Floats
    """The reference of each record's bin."""
    stretch: Floats | None = None

    def __call__(self, values: Floats, rows: slice) -> Floats:
        """Correct the values of these data sets in place."""
        correction = self._shared or self._of_rows(rows)
        return correction.apply(values)

    def _of_rows(self, rows: slice) -> Correction:
        pred, lower_bound = self.predictions
        correction = toward(self.reference, pred.read(rows), lower_bound.read(rows))
        if self.stretch is None:
            return correction
        return variability(correction, self.reference, self.stretch)

    @cached_property
    def _shared(self) -> Correction | None:
        """The one correction of all data sets, unless they have predictions of their own."""
        pred, lower_bound = self.predictions
        if pred.varies or lower_bound.varies:
            return None
        return self._of_rows(_FIRST_ROW)


def stretch_to_common_spread(replicates: Draws, correction: PredictionCorrection, bins: Runs) -> Floats:
    """median(s)/s for each record, with s the SD (n − 1) of its corrected replicates and the median by bin.

    It is NaN for a record whose replicates are all equal.
    """
    n_replicates = len(replicates.matrix)
    n_records = len(replicates.columns)
    # Sums of squares lose precision far from 0, so they are taken around the first replicate.
    centre = np.nan_to_num(correction(replicates.copy(_FIRST_ROW), _FIRST_ROW))
    counts = np.full(n_records, n_replicates)
    sums = np.zeros(n_records)
    squares = np.zeros(n_records)
    for rows in row_chunks(n_replicates, n_records):
        deviations = correction(replicates.copy(rows), rows)
        deviations -= centre
        if np.isnan(deviations.sum()):
            counts -= np.isnan(deviations).sum(axis=0)
            deviations = np.nan_to_num(deviations)
        sums += deviations.sum(axis=0)
        squares += np.einsum("ij,ij->j", deviations, deviations)
    variance = ratio(squares - ratio(sums**2, counts), np.maximum(counts - 1, 0))
    sd = np.sqrt(np.maximum(variance, 0))
    return ratio(bins.spread(bins.median(sd)), sd)
