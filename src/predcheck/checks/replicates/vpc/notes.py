"""What a VPC says of its inputs and of the choices that it made. A doubt with two readings is refused."""

import numpy as np
import pandas as pd

from predcheck.arrays import Floats
from predcheck.checks.replicates.pipeline.limits import LIMIT_OPTIONS, Limits, is_beyond
from predcheck.checks.replicates.vpc.options import VpcOptions
from predcheck.checks.replicates.vpc.records import VpcRecords
from predcheck.data.replicates.records import ABOVE, BELOW
from predcheck.data.replicates.study import Study
from predcheck.errors import InputError
from predcheck.words import count, listing

_RECORDS_SAMPLED = 20
_FEWEST_DISTINCT_VALUES = 10
"""Replicates of scores or counts may be alike by chance, so they are not taken for repeats."""
_VALUES_INSPECTED = 200


def _n_repeated_replicates(study: Study) -> int:
    """A few records pick out the suspects, so that only those replicates are read whole."""
    if study.aligned is None or len(study) < _RECORDS_SAMPLED:
        return 0
    draws = study.simulated
    sample = draws.select(np.arange(0, len(study), len(study) // _RECORDS_SAMPLED)).copy()
    is_suspect = pd.Series([row.tobytes() for row in sample]).duplicated(keep=False)
    hashes = []
    for replicate in np.flatnonzero(is_suspect):
        values = draws.matrix[replicate].take(draws.columns)
        if len(np.unique(values[:_VALUES_INSPECTED])) >= _FEWEST_DISTINCT_VALUES:
            hashes.append(hash(values.tobytes()))
    return len(hashes) - len(set(hashes))


def _refuse_doubtful_scale(study: Study, side: int, limit: Floats, options: VpcOptions) -> None:
    """A limit of quantification lies just outside the measured values, or cuts off a few of them."""
    is_measured = study.flagged == 0
    outcome = study.y[is_measured]
    cut_if_log = is_beyond(outcome, limit[is_measured], side)
    cut_if_original = is_beyond(outcome, options.logged(limit[is_measured]), side)
    if side == BELOW:
        is_doubtful = cut_if_log.mean() > 0.5 or (cut_if_log.any() and not cut_if_original.any())
    else:
        is_doubtful = not cut_if_log.any() and cut_if_original.mean() < 0.5
    if is_doubtful:
        raise InputError(
            f"{LIMIT_OPTIONS[side]} censors {count(int(cut_if_log.sum()), 'measured value')} on the log "
            f"scale of the table, and {int(cut_if_original.sum()):,} on the original scale of the figure. "
            "State limit_scale as 'log' or 'original'."
        )


def _notes_on_limit_scale(study: Study, limits: Limits, options: VpcOptions) -> list[str]:
    """With back_transform, a limit may be meant on the scale of the figure or on that of the table."""
    if not limits.by_side:
        options.refuse_stated(["limit_scale"], "without a limit")
    if not options.back_transform or not limits.by_side:
        return []
    for side, stated in ((BELOW, options.lloq), (ABOVE, options.uloq)):
        # A limit that is not positive can only be a logarithm.
        if options.limit_scale is None and stated is not None and (limits.by_side[side] > 0).any():
            _refuse_doubtful_scale(study, side, limits.by_side[side], options)
    scale = "original scale" if options.limit_scale == "original" else "log scale of the table"
    return [f"Limits of quantification were taken to be on the {scale}."]


def _note_on_additive_correction(records: VpcRecords) -> str:
    where = ""
    if not records.is_found_additive.all():
        strata = records.study.strata
        names = strata.names()
        where = f" for {listing(names[code] for code in np.unique(strata.codes[records.is_found_additive]))}"
    return (
        f"The replicates’ spread does not grow with {records.options.pred}{where}, as on a log scale, so "
        "that correction is additive. correction='proportional' overrides this."
    )


def notes_on(records: VpcRecords, limits: Limits) -> list[str]:
    """The sentences that the result and the report print."""
    options = records.options
    notes = [*limits.notes, *_notes_on_limit_scale(records.study, limits, options)]
    n_repeats = _n_repeated_replicates(records.study)
    if n_repeats:
        notes.append(
            f"{count(n_repeats, 'replicate')} seem to repeat others; parts of a simulation need "
            "different seeds."
        )
    if records.is_found_additive.any():
        notes.append(_note_on_additive_correction(records))
    if options.pred and records.predictions.is_stand_in.any():
        notes.append(
            f"{options.pred} may be a likelihood on censored records and is not in the simulation, so their "
            "simulated values are corrected with the median of their replicates."
        )
    if records.lacks_replicates.any():
        unsimulated = count(int(records.lacks_replicates.sum()), "censored record")
        notes.append(
            f"The simulation has no values for {unsimulated}, so only values within the limit enter the "
            "quantiles on both sides. Simulate those records for an exact comparison."
        )
    return notes
