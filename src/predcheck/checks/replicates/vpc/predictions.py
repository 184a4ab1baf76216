"""Each record's typical prediction, by which its values are corrected."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from predcheck.arrays import Bools, Floats
from predcheck.checks.replicates.vpc.options import VpcOptions
from predcheck.checks.replicates.vpc.spread import central_range
from predcheck.data.replicates.draws import Draws
from predcheck.data.replicates.study import Study
from predcheck.errors import InputError
from predcheck.words import label

_MOSTLY = 0.9
"""True predictions lie within the central range of their replicates at least this often."""


class RecordPredictions(NamedTuple):
    values: Floats
    for_reference: Floats
    """The same, with NaN for the records that stay out of their bin's reference."""
    is_stand_in: Bools
    """The records whose value is the median of their replicates."""


def _require_one_source(study: Study, column: str, options: VpcOptions, simulated: Draws | None) -> None:
    if simulated and simulated.varies and options.pred_source is None:
        raise InputError(
            f"{column} differs between replicates. State pred_source: 'observed' to correct them all "
            "with the observed prediction, or 'replicate' for each one's own (adaptive dosing)."
        )
    if options.pred_source == "replicate" and simulated is None and study.aligned:
        raise InputError(f"pred_source='replicate' needs the column {column} in the simulation.")
    if options.pred_source == "observed":
        study.records.table.require(column, "pred_source='observed'")


def _look_like_predictions(pred: Floats, replicates: Draws) -> bool:
    """Predictions lie among their replicates whatever the unit of the outcome, and probabilities need not."""
    low, high = central_range(replicates)
    return bool(np.mean((low <= pred) & (pred <= high)) >= _MOSTLY)


def record_predictions(
    study: Study,
    column: str,
    options: VpcOptions,
    *,
    is_censored: Bools,
    lacks_replicates: Bools,
    present_values: Callable[[], Draws],
) -> RecordPredictions:
    """The column's values, mended where a censored record's cannot be trusted.

    Under the M3 likelihood, NONMEM prints a probability as the PRED of a censored record. Such records take
    the simulation's PRED. Without one they stay out of the reference, and keep their own value only if the
    values look like predictions. `present_values` gives the replicates, with NaN after a dropout.
    """
    simulated_pred = study.simulated_column(column)
    _require_one_source(study, column, options, simulated_pred)
    pred = study.numbers(column, "pred").copy()
    is_doubtful = is_censored & ~lacks_replicates
    no_stand_ins = np.zeros(len(study), bool)

    if simulated_pred:
        if is_doubtful.any():
            pred[is_doubtful] = np.median(simulated_pred.select(is_doubtful).copy(), axis=0)
        return RecordPredictions(pred, np.where(lacks_replicates, np.nan, pred), no_stand_ins)

    for_reference = np.where(is_censored, np.nan, pred)
    if study.aligned and is_doubtful.any():
        replicates = present_values().select(is_doubtful)
        if not _look_like_predictions(pred[is_doubtful], replicates):
            pred[is_doubtful] = np.nanmedian(replicates.copy(), axis=0)
            return RecordPredictions(pred, for_reference, is_doubtful)
    return RecordPredictions(pred, for_reference, no_stand_ins)


def at_lower_bound(
    pred: Floats, lower_bound: Floats, options: VpcOptions, describe: Callable[[int], str]
) -> Bools:
    """The predictions that equal the bound. One below it is refused, with `describe` naming its record."""
    is_below = np.atleast_2d(pred < lower_bound)
    if is_below.any():
        row, record = np.argwhere(is_below)[0]
        raise InputError(
            f"{options.pred} is {label(np.atleast_2d(pred)[row, record])} in {describe(int(record))}, below "
            f"the lower bound {label(options.lower_bound)}, so it cannot scale the outcome. Use "
            "correction='additive' for a log-scale outcome, or state a lower_bound."
        )
    return np.asarray(pred == lower_bound)
