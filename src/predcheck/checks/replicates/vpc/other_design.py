"""A simulation with its own subjects and times, laid out in the observed bins."""

from dataclasses import replace

import numpy as np

from predcheck.arrays import Floats
from predcheck.checks.replicates.pipeline.binned import Binned
from predcheck.checks.replicates.vpc.correction import TINY_SHARE, at_lower_bound
from predcheck.checks.replicates.vpc.options import VpcOptions
from predcheck.checks.replicates.vpc.samples import Sample, Sides
from predcheck.data.replicates.records import BELOW
from predcheck.data.replicates.study import Draws
from predcheck.errors import InputError, check_limit
from predcheck.numerics.shared.runs import Runs


def on_other_design(
    sides: Sides, binned: Binned, options: VpcOptions
) -> tuple[Sample, Runs, list[tuple[str, int]]]:
    """The simulation in cell order, padded with NaN where a replicate has fewer records in a cell.

    Also returns how many of its rows are left out, by reason.
    """
    simulation = sides.other_design
    assert simulation is not None
    table, n_cells = simulation.table, len(binned.bin_of_cell)
    cell = binned.cells_of(simulation)
    rows = np.flatnonzero(cell >= 0)
    if not len(rows):
        raise InputError(f"No row of {table.name} falls in a bin and stratum of the observed data.")
    n_replicates = int(simulation.replicate.max()) + 1
    group = simulation.replicate[rows] * n_cells + cell[rows]
    sizes = np.bincount(group, minlength=n_replicates * n_cells)
    cells = Runs(np.maximum(sizes.reshape(n_replicates, n_cells).max(axis=0), 1))
    width = int(cells.counts.sum())
    check_limit("simulated values", n_replicates * width, table.name)
    rows = rows[np.argsort(group, kind="stable")]
    column = cells.starts[cell[rows]] + np.arange(len(rows)) - np.repeat(np.cumsum(sizes) - sizes, sizes)

    def spread(source: str | float, role: str, complete: bool = False) -> Draws:
        if not isinstance(source, str):
            return Draws.shared(np.full(width, source))
        values = table.numbers(source, role, cell >= 0)
        if complete:
            kept = np.nan_to_num(table.numbers(dropout)) == 0 if dropout else True
            table.refuse_rows((cell >= 0) & kept & ~np.isfinite(values), source, "is missing or infinite")
        matrix = np.full((n_replicates, width), np.nan)
        matrix[simulation.replicate[rows], column] = values[rows]
        return Draws(matrix, np.arange(width))

    def limit(side: int, of_records: Floats) -> Draws:
        given = options.lloq if side == BELOW else options.uloq
        if isinstance(given, str) and table.find(given):
            own = spread(given, "limit")
            return Draws(options.limit_as_in_table(own.matrix), own.columns)
        by_cell = [f.reduceat(of_records[binned.order], binned.cells.starts) for f in (np.fmin, np.fmax)]
        if (by_cell[0] < by_cell[1]).any():
            raise InputError(
                f"The limit varies within a bin, so {table.name} needs a column with its own limits."
            )
        return Draws.shared(cells.spread(by_cell[0]))

    dropout = options.dropout if options.dropout and table.find(options.dropout) else None
    bound = spread(options.lower_bound, "lower_bound")
    is_additive = np.isinf(sides.observed.bound.first[0, binned.order[binned.cells.starts]])
    bound = Draws(np.where(np.repeat(is_additive, cells.counts), -np.inf, bound.matrix), bound.columns)
    sample = Sample(
        spread(simulation.columns.y, "y", complete=True),
        spread(options.pred, "pred", complete=True) if options.pred else None,
        bound,
        {side: limit(side, of_records) for side, of_records in sides.limits.by_side.items()},
        None,
        spread(dropout, "dropout") if dropout else None,
    )
    n_unscalable = 0
    if sample.pred and sides.observed.pred:
        at_bound = at_lower_bound(sample.pred.matrix, sample.bound.matrix, options, lambda _: table.name)
        if options.omits_near_bound:
            height = sample.pred.matrix - sample.bound.matrix
            usual = binned.cells.median(
                (sides.observed.pred.first - sides.observed.bound.first)[0, binned.order]
            )
            at_bound |= height < TINY_SHARE * cells.spread(usual)
        n_unscalable = int(at_bound.sum())
        sample = replace(
            sample, pred=Draws(np.where(at_bound, np.nan, sample.pred.matrix), sample.pred.columns)
        )
    left_out = [
        (
            "simulated rows outside the observed bins (all replicates)",
            int(simulation.in_use.sum()) - len(rows),
        ),
        (f"simulated rows whose {options.pred} cannot be corrected (all replicates)", n_unscalable),
    ]
    return sample, cells, left_out
