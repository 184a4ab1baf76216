"""The numerical predictive check: how many observations lie outside their own prediction intervals."""

from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from predcheck.arrays import Floats
from predcheck.checks.replicates.pipeline.bin_schemes import Bins, BinsLike
from predcheck.checks.replicates.pipeline.binned import Binned
from predcheck.checks.replicates.pipeline.comparison import (
    SimulationResult,
    Summaries,
    check_summary_limits,
    compare,
    study_fields,
)
from predcheck.checks.replicates.pipeline.limits import CensoredBinnedOptions, LimitLike, study_with_limits
from predcheck.checks.shared import privacy
from predcheck.checks.shared.keys import BIN, SIDE, Key
from predcheck.data.replicates.simulation import SimulatedLike
from predcheck.data.tables.reading import TableLike
from predcheck.keywords import NamesLike, NumbersLike, stated_options, with_options
from predcheck.numerics.shared.chunks import over_replicates
from predcheck.numerics.shared.quantiles import Method, interval_positions, pick
from predcheck.numerics.shared.runs import Runs
from predcheck.options import as_number_list

LEVEL = Key("level")


class NpcOptions(CensoredBinnedOptions):
    bins: Bins = Field(1, description="As for a VPC; by default each stratum is one bin.")
    levels: Annotated[list[Annotated[float, Field(ge=0, lt=1)]], BeforeValidator(as_number_list)] = Field(
        [0, 0.4, 0.8, 0.9, 0.95], min_length=1, description="The levels of each record's prediction interval."
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class NpcResult(SimulationResult):
    """`summary` has the count and share of records below and above each level's interval."""

    check: ClassVar[str] = "npc"
    own_keys = (BIN, LEVEL, SIDE)
    aggregates = ("summary", "exclusions", "bins")

    options: NpcOptions
    bins: pd.DataFrame

    def without_individuals(self) -> Self:
        bins, summary = privacy.bins_without_extremes(self.bins, [self.summary], self.strata)
        return replace(super().without_individuals(), bins=bins, summary=summary)


def _shares_outside(values: Floats, against: Floats, cells: Runs, options: NpcOptions) -> Floats:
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


@with_options(NpcOptions)
def npc(
    observed: TableLike,
    simulated: SimulatedLike,
    *,
    x: str = "TIME",
    y: str = "DV",
    id: str = "ID",
    by: NamesLike = (),
    filter: NamesLike = (),
    pool_endpoints: bool = False,
    interval: float = 0.95,
    convention: Literal["default", "tidyvpc", "psn"] = "default",
    quantile_method: Method | None = None,
    simulation: str | None = None,
    bins: BinsLike = 1,
    min_count: int | None = None,
    lloq: LimitLike | None = None,
    uloq: LimitLike | None = None,
    censored: str | None = None,
    removed: bool | None = None,
    levels: NumbersLike = (0, 0.4, 0.8, 0.9, 0.95),
) -> NpcResult:
    """Count the observations strictly below and above the intervals of their own replicates.

    Parameters
    ----------
    observed, simulated
        As for `vpc`. Values beyond a limit of quantification are held at it on both sides.
    """
    settings = stated_options(NpcOptions, locals())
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
