"""The overall level and spread of the data and of each replicate: the second part of the global test."""

import numpy as np
import pandas as pd

from predcheck.arrays import Floats, Ints
from predcheck.checks.replicates.pipeline.comparison import OUTSIDE, Comparison
from predcheck.checks.replicates.pipeline.data_sets import DataSets, TypicalPredictions, held_at_limits
from predcheck.checks.replicates.pipeline.limits import Limits
from predcheck.numerics.replicates.correction import toward
from predcheck.numerics.replicates.envelope import two_sided_p_values
from predcheck.numerics.replicates.standard_scores import level_and_spread, score_totals
from predcheck.numerics.shared.chunks import in_threads, row_chunks

_EVERY_ROW = slice(None)
_PART_COLUMNS = ["part", "observed", "lower", "upper", "position", "p_value"]


def _to_observed_dose(
    values: Floats, observed: TypicalPredictions, simulated: TypicalPredictions, records: Ints
) -> None:
    """Under adaptive dosing, correct each replicate's values in place from its predictions to the data's."""
    target = observed.pred.select(records).read(_EVERY_ROW)
    pred, lower_bound = simulated.select(records)
    toward(target, pred.read(_EVERY_ROW), lower_bound.read(_EVERY_ROW)).apply(values)


def overall_statistics(observed: DataSets, replicates: DataSets, limits: Limits) -> Floats:
    """The mean and SD of each data set's standard scores: data sets × 2, with the data first.

    No bin or correction enters, so none can hide a misfit.
    """

    def totals_of(batch: slice) -> Floats:
        records = np.arange(batch.start, batch.stop)
        values = held_at_limits(observed, replicates, limits, records)
        if observed.predictions and replicates.predictions and replicates.predictions.pred.varies:
            _to_observed_dose(values[1:], observed.predictions, replicates.predictions, records)
        return score_totals(values)

    batches = list(row_chunks(len(limits.censored), 1 + len(replicates)))
    return level_and_spread(np.sum(in_threads(totals_of, batches), axis=0))


def parts_table(comparison: Comparison, overall: Floats | None) -> pd.DataFrame:
    """Each part of the global test: its p-value on its own, and whether it makes the whole test reject."""
    leaves_envelope = np.isin(comparison.envelope.position, OUTSIDE).any()
    position = "outside" if leaves_envelope else "inside"
    rows = [("local", np.nan, np.nan, np.nan, position, comparison.test.p_by_part[0])]
    if overall is not None and comparison.overall is not None:
        value, lower, upper = comparison.overall
        for i, part in enumerate(("level", "spread")):
            p_value = two_sided_p_values(overall[:, i])[0]
            rows.append((part, value[i], lower[i], upper[i], comparison.overall.position[i], p_value))
    table = pd.DataFrame(rows, columns=_PART_COLUMNS)
    return table[table["p_value"].notna()]
