"""Lay a simulation on another design out in the observed bins, as if it were replicates of their records.

Each bin gets as many columns as its fullest replicate needs, and the others are padded with NaN.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from predcheck.arrays import Bools, Floats, Ints
from predcheck.checks.replicates.pipeline.binned import Binned
from predcheck.checks.replicates.pipeline.data_sets import DataSets, TypicalPredictions
from predcheck.checks.replicates.vpc.options import VpcOptions
from predcheck.checks.replicates.vpc.other_design import NO_BIN, OtherDesign
from predcheck.checks.replicates.vpc.predictions import at_lower_bound
from predcheck.checks.replicates.vpc.preparation import PreparedVpc
from predcheck.checks.replicates.vpc.spread import TINY_SHARE
from predcheck.data.replicates.draws import Draws
from predcheck.data.replicates.records import BELOW
from predcheck.data.tables.table import Table
from predcheck.errors import InputError, check_limit
from predcheck.numerics.shared.runs import Runs


class LaidOut(NamedTuple):
    data_sets: DataSets
    bins: Runs
    exclusions: list[tuple[str, int]]
    """How many of the simulation's rows are left out, by reason."""


@dataclass(frozen=True)
class _Layout:
    """Where each row of the simulation goes in an array of replicates × columns."""

    table: Table
    bins: Runs
    shape: tuple[int, int]
    is_placed: Bools
    rows: Ints
    places: tuple[Ints, Ints]
    """The replicate and the column of each of `rows`."""

    @classmethod
    def of(cls, design: OtherDesign, binned: Binned) -> "_Layout":
        table = design.simulation.table
        replicate = design.simulation.replicate
        bin_of_row = design.filled_bin_of_rows(binned)
        is_placed = bin_of_row != NO_BIN
        if not is_placed.any():
            raise InputError(f"No row of {table.name} falls in a bin and stratum of the observed data.")

        # A group is one bin of one replicate.
        n_bins = len(binned.filled)
        rows = np.flatnonzero(is_placed)
        group = replicate[rows] * n_bins + bin_of_row[rows]
        group_sizes = np.bincount(group, minlength=design.n_replicates * n_bins)
        bins = Runs(np.maximum(group_sizes.reshape(-1, n_bins).max(axis=0), 1))
        n_columns = int(bins.counts.sum())
        check_limit("simulated values", design.n_replicates * n_columns, table.name)

        rows = rows[np.argsort(group, kind="stable")]
        group_starts = np.cumsum(group_sizes) - group_sizes
        rank_in_group = np.arange(len(rows)) - np.repeat(group_starts, group_sizes)
        places = (replicate[rows], bins.starts[bin_of_row[rows]] + rank_in_group)
        return cls(table, bins, (design.n_replicates, n_columns), is_placed, rows, places)

    def column(self, name: str, role: str, needed: Bools | None = None) -> Floats:
        """A column as replicates × columns. It must have a value in the `needed` rows."""
        values = self.table.numbers(name, role, self.is_placed)
        if needed is not None:
            self.table.refuse_rows(needed & ~np.isfinite(values), name, "is missing or infinite")
        matrix = np.full(self.shape, np.nan)
        matrix[self.places] = values[self.rows]
        return matrix


def _as_draws(matrix: Floats) -> Draws:
    return Draws(matrix, np.arange(matrix.shape[1]))


def _limit(layout: _Layout, binned: Binned, options: VpcOptions, side: int, of_records: Floats) -> Draws:
    """The simulation's own column of limits, or else the one limit of each bin's observed records."""
    stated = options.lloq if side == BELOW else options.uloq
    if isinstance(stated, str) and layout.table.find(stated):
        return _as_draws(options.limit_as_in_table(layout.column(stated, "limit")))
    least = binned.least(of_records)
    if (least < binned.greatest(of_records)).any():
        raise InputError(
            f"The limit varies within a bin, so {layout.table.name} needs a column with its own limits."
        )
    return Draws.shared(layout.bins.spread(least))


def _lower_bound(layout: _Layout, binned: Binned, prepared: PreparedVpc, needed: Bools) -> Floats:
    """−∞ in the bins whose observed records are corrected additively."""
    stated = prepared.options.lower_bound
    if isinstance(stated, str):
        bound = layout.column(stated, "lower_bound")
        is_missing = np.isnan(layout.table.numbers(stated, "lower_bound", needed))
        layout.table.refuse_rows(needed & is_missing, stated, "is missing")
    else:
        bound = np.full((1, layout.shape[1]), stated)
    of_observed_bins = binned.least(prepared.records.lower_bound)
    return np.where(np.isinf(layout.bins.spread(of_observed_bins)), -np.inf, bound)


def _predictions(
    layout: _Layout, binned: Binned, prepared: PreparedVpc, needed: Bools
) -> tuple[TypicalPredictions, int]:
    """The rows' predictions, with NaN for those at or near the lower bound, and how many those are."""
    options = prepared.options
    pred = layout.column(str(options.pred), "pred", needed)
    lower_bound = _lower_bound(layout, binned, prepared, needed)
    is_unusable = at_lower_bound(pred, lower_bound, options, lambda _: layout.table.name)
    if options.omits_near_bound:
        observed_height = prepared.records.usable_pred - prepared.records.lower_bound
        usual_height = layout.bins.spread(binned.runs.median(observed_height[binned.order]))
        is_unusable |= pred - lower_bound < TINY_SHARE * usual_height
    usable = np.where(is_unusable, np.nan, pred)
    return TypicalPredictions(_as_draws(usable), _as_draws(lower_bound)), int(is_unusable.sum())


def lay_out(design: OtherDesign, prepared: PreparedVpc, binned: Binned) -> LaidOut:
    """The simulation's data sets in bin order."""
    options = prepared.options
    layout = _Layout.of(design, binned)
    n_outside = int(design.simulation.in_use.sum()) - len(layout.rows)
    exclusions = [("simulated rows outside the observed bins (all replicates)", n_outside)]

    needed = layout.is_placed
    absent = None
    if options.dropout and layout.table.find(options.dropout):
        needed = needed & (np.nan_to_num(layout.table.numbers(options.dropout)) == 0)
        absent = _as_draws(layout.column(options.dropout, "dropout"))
    outcome = _as_draws(layout.column(design.simulation.columns.y, "y", needed))

    predictions = None
    if options.pred:
        predictions, n_unusable = _predictions(layout, binned, prepared, needed)
        exclusions.append(
            (f"simulated rows whose {options.pred} cannot be corrected (all replicates)", n_unusable)
        )
    limits = {
        side: _limit(layout, binned, options, side, of_records)
        for side, of_records in prepared.limits.by_side.items()
    }
    data_sets = DataSets(outcome, absent=absent, limits=limits, predictions=predictions)
    return LaidOut(data_sets, layout.bins, exclusions)
