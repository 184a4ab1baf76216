"""Doubts about a VPC's inputs, as notes or refusals."""

import numpy as np
import pandas as pd

from predcheck.checks.replicates.pipeline.limits import Limits
from predcheck.checks.replicates.vpc.options import VpcOptions
from predcheck.data.replicates.records import ABOVE, BELOW
from predcheck.data.replicates.study import Study
from predcheck.errors import InputError
from predcheck.words import count


def repeated_replicates(study: Study) -> list[str]:
    """Replicates with few distinct values, such as scores, may be alike by chance, and are not counted."""
    if study.aligned is None or len(study) < 20:
        return []
    draws = study.simulated
    some_values = draws.select(np.arange(0, len(study), len(study) // 20)).copy()
    suspects = np.flatnonzero(pd.Series([row.tobytes() for row in some_values]).duplicated(keep=False))
    whole = (draws.matrix[replicate].take(draws.columns) for replicate in suspects)
    hashes = [hash(values.tobytes()) for values in whole if len(np.unique(values[:200])) >= 10]
    n_repeats = len(hashes) - len(set(hashes))
    if not n_repeats:
        return []
    return [
        f"{count(n_repeats, 'replicate')} seem to repeat others; parts of a simulation need different seeds."
    ]


def limit_scale_notes(study: Study, limits: Limits, options: VpcOptions) -> list[str]:
    """With back_transform, a limit may be meant on the scale of the figure or on that of the table."""
    if not limits.by_side:
        options.refuse_stated(["limit_scale"], "without a limit")
    if not options.back_transform or not limits.by_side:
        return []
    for side, name in ((BELOW, "lloq"), (ABOVE, "uloq")):
        if options.limit_scale or getattr(options, name) is None or not (limits.by_side[side] > 0).any():
            continue
        y, limit = (values[study.flagged == 0] for values in (study.y, limits.by_side[side]))
        as_log, as_original = (side * y < side * each for each in (limit, options.logged(limit)))
        # A limit of quantification lies just outside the measured values, or cuts off a few of them.
        if side == BELOW:
            is_doubtful = as_log.mean() > 0.5 or (as_log.any() and not as_original.any())
        else:
            is_doubtful = not as_log.any() and as_original.mean() < 0.5
        if is_doubtful:
            raise InputError(
                f"{name} censors {count(int(as_log.sum()), 'measured value')} on the log scale of the "
                f"table, and {int(as_original.sum()):,} on the original scale of the figure. State "
                "limit_scale as 'log' or 'original'."
            )
    scale = "original scale" if options.limit_scale == "original" else "log scale of the table"
    return [f"Limits of quantification were taken to be on the {scale}."]
