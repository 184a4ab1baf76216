"""The records of a check that sets each observation against its own replicates, as NPDE and the NPC do."""

from functools import partial

import numpy as np

from predcheck.checks.replicates.pipeline.limits import Limits, find_limits, not_simulated
from predcheck.checks.replicates.pipeline.options import CensoredBinnedOptions
from predcheck.checks.replicates.pipeline.removed import reached_by_replicates, with_removal, within_limits
from predcheck.data.replicates.loading import load_study
from predcheck.data.replicates.simulation import SimulatedLike, as_replicates
from predcheck.data.replicates.study import Study
from predcheck.data.tables.reading import TableLike
from predcheck.errors import InputError, check_limit


def fully_simulated_records(
    observed: TableLike,
    simulated: SimulatedLike,
    options: CensoredBinnedOptions,
    generator: np.random.Generator | None = None,
) -> tuple[Study, Limits]:
    """Records that all have replicates, and a known limit if they are censored.

    Where records were removed, the replicates are confined by `within_limits`, which takes the `generator`.
    """
    study = load_study(
        observed,
        as_replicates(simulated),
        options,
        numbers=(options.lloq, options.uloq),
        labels=options.bin_columns,
        flag_column=options.censored,
    )
    n_values = len(study) * len(study.simulated.matrix)
    check_limit("simulated values for NPDE or the numerical check", n_values, "The simulation")

    limits = find_limits(study, options)
    if not limits.all_known:
        raise InputError("Some records are censored at a limit that is not known. State lloq or uloq.")
    lacks_replicates = not_simulated(study)
    if lacks_replicates.any():
        record = study.describe(int(lacks_replicates.argmax()))
        raise InputError(
            f"The simulation has no values for the censored record in {record}. Simulate censored records "
            "too, with MDV set to 0."
        )
    study.require_simulated_values()

    limits = with_removal(study, limits, options, partial(reached_by_replicates, study.simulated))
    if limits.removed:
        study = within_limits(study, limits.restricted_to(limits.removed), generator)
    return study.noting(*limits.notes), limits
