"""The numerical predictive check: how many observations lie outside their own prediction intervals."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from predcheck.arrays import Floats
from predcheck.checks import privacy
from predcheck.checks.bin_schemes import Bins
from predcheck.checks.binned import Binned
from predcheck.checks.comparison import (
    SimulationResult,
    Summaries,
    check_summary_limits,
    compare,
    study_fields,
)
from predcheck.checks.limits import CensoredBinnedOptions, study_with_limits
from predcheck.checks.result import Check
from predcheck.data.reading import TableLike
from predcheck.numerics.cells import Cells, over_replicates
from predcheck.numerics.quantiles import interval_positions, pick
from predcheck.options import as_numbers, documented, validated


class NpcOptions(CensoredBinnedOptions):
    bins: Bins = Field(1, description="As for a VPC; by default each stratum is one bin.")
    levels: Annotated[list[Annotated[float, Field(ge=0, lt=1)]], BeforeValidator(as_numbers)] = Field(
        [0, 0.4, 0.8, 0.9, 0.95], min_length=1, description="The levels of each record's prediction interval."
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class NpcResult(SimulationResult):
    """`summary` has the count and share of records below and above each level's interval."""

    check: ClassVar[str] = "npc"
    aggregates = ("summary", "exclusions", "bins")

    options: NpcOptions
    bins: pd.DataFrame

    def without_individuals(self) -> Self:
        bins, summary = privacy.bins_without_extremes(self.bins, [self.summary], self.strata)
        return replace(super().without_individuals(), bins=bins, summary=summary)


def _shares_outside(values: Floats, against: Floats, cells: Cells, options: NpcOptions) -> Floats:
    """Each row of `values` as the data, against the intervals of the rows of `against`."""
    ordered = np.array(against.T, order="C")
    ordered.sort(axis=1)
    n = np.full(len(ordered), len(against))
    ends = [
        [pick(ordered, at) for at in interval_positions(n, level, options.method)] for level in options.levels
    ]

    def summarise(rows: slice) -> Floats:
        sides = [flags for lower, upper in ends for flags in (values[rows] < lower, values[rows] > upper)]
        return np.stack([cells.count(flags) / cells.counts for flags in sides], axis=2)

    return over_replicates(len(values), cells, summarise).reshape(len(values), -1)


@documented(NpcOptions)
def npc(observed: TableLike, simulated: Any, **options: Any) -> NpcResult:
    """Count the observations strictly below and above the intervals of their own replicates.

    Parameters
    ----------
    observed, simulated
        As for `vpc`. Values beyond a limit of quantification are held at it on both sides.
    """
    settings = validated(NpcOptions, options)
    study, limits = study_with_limits(observed, simulated, settings)
    binned = Binned.of(study, settings)
    settings.require_replicates(len(study.simulated.matrix))
    check_summary_limits(2 * len(settings.levels) * len(binned.bin_of_cell), len(study.simulated.matrix))
    values = np.vstack([study.y[binned.order], study.simulated.select(binned.order).copy()])
    for side, limit in limits.by_side.items():
        values[0] = np.where(limits.censored[binned.order] == side, limit[binned.order], values[0])
        (np.fmax if side > 0 else np.fmin)(values, limit[binned.order], out=values)
    cells = binned.cells
    shares = _shares_outside(values, values[1:], cells, settings)
    # A replicate helps to make its own intervals. For the test the data must too, or they look extreme.
    alike = _shares_outside(values, values, cells, settings)
    comparison = compare(Summaries(shares, alike), settings)
    compared = comparison.columns()
    del compared["global_lower"], compared["global_upper"]  # They are not on the scale of what is shown.
    per_cell = 2 * len(settings.levels)
    level, n = np.tile(np.repeat(settings.levels, 2), len(cells.counts)), np.repeat(cells.counts, per_cell)
    columns = {
        "level": level,
        "side": np.tile(["below", "above"], len(level) // 2),
        "n": n,
        "count": np.rint(shares[0] * n).astype(int),
        "expected": (1 - level) / 2,
        **compared,
    }
    return NpcResult(
        **study_fields(study),
        options=settings,
        summary=binned.cell_table(per_cell, columns),
        bins=binned.bin_table(),
        **comparison.result_fields(),
    )


CHECK = Check(npc, NpcOptions, ("observed", "simulated"))
