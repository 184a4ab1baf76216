"""The overall level and spread of the data and of each replicate, for the global test."""

import numpy as np
import pandas as pd

from predcheck.arrays import Floats, Ints
from predcheck.checks.replicates.pipeline.comparison import Comparison
from predcheck.checks.replicates.vpc.samples import Sample, Sides
from predcheck.numerics.replicates.correction import toward
from predcheck.numerics.replicates.envelope import two_sided_p_values
from predcheck.numerics.replicates.standard_scores import level_and_spread, score_totals
from predcheck.numerics.shared.chunks import in_threads, row_chunks


def _held_at_limits(sample: Sample, limits: dict[int, Floats], records: Ints, out: Floats) -> None:
    """Write the uncorrected values, with censored ones at their limit and NaN where they are absent."""
    sample.y.select(records).write(out)
    for side, of_study in limits.items():
        limit = of_study[records]
        (np.maximum if side > 0 else np.minimum)(out, np.nan_to_num(limit, nan=-side * np.inf), out=out)
        if sample.flags:
            np.copyto(out, limit, where=sample.flags.select(records).read(slice(None)) == side)
    if sample.gone:
        np.copyto(out, np.nan, where=sample.gone.select(records).read(slice(None)) == 1)


def overall_statistics(sides: Sides) -> Floats:
    """data sets × 2, with the data first. No bin or correction enters, so none can hide a misfit."""
    model = sides.simulated
    assert model is not None
    n_sets = len(model.y.matrix) + 1

    def totals(batch: slice) -> Floats:
        records = np.arange(batch.start, batch.stop)
        values = np.empty((n_sets, len(records)))
        _held_at_limits(sides.observed, sides.limits.by_side, records, values[:1])
        _held_at_limits(model, sides.limits.by_side, records, values[1:])
        if model.pred and sides.observed.pred and model.pred.varies:
            # With adaptive dosing, take each replicate to the observed dose.
            target, own, bound = (
                draws.select(records).read(slice(None))
                for draws in (sides.observed.pred, model.pred, model.bound)
            )
            toward(target, own, bound).apply(values[1:])
        return score_totals(values)

    return level_and_spread(np.sum(in_threads(totals, list(row_chunks(len(sides.study), n_sets))), axis=0))


def parts_table(comparison: Comparison) -> pd.DataFrame:
    """Each part of the global test: its p-value on its own, and whether it makes the whole test reject."""
    n_cells = len(comparison.observed)
    positions = comparison.global_positions
    leaves_envelope = np.isin(positions[:n_cells], ("below", "above")).any()
    rows = [
        (
            "local",
            np.nan,
            np.nan,
            np.nan,
            "outside" if leaves_envelope else "inside",
            comparison.test.p_by_part[0],
        )
    ]
    if comparison.overall is not None:
        lower, upper = comparison.envelope[:, n_cells:]
        for i, part in enumerate(("level", "spread")):
            statistics = comparison.overall[:, i]
            rows.append(
                (
                    part,
                    statistics[0],
                    lower[i],
                    upper[i],
                    positions[n_cells + i],
                    two_sided_p_values(statistics)[0],
                )
            )
    table = pd.DataFrame(rows, columns=["part", "observed", "lower", "upper", "position", "p_value"])
    return table[table["p_value"].notna()]
