"""The numerical predictive check: how many observations lie outside their own prediction intervals."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from predcheck.arrays import Floats
from predcheck.checks.replicates.pipeline.bin_option import Bins, BinsLike
from predcheck.checks.replicates.pipeline.binned import Binned
from predcheck.checks.replicates.pipeline.comparison import (
    Comparison,
    Summaries,
    check_summary_limits,
    compare,
)
from predcheck.checks.replicates.pipeline.data_sets import DataSets, held_at_limits
from predcheck.checks.replicates.pipeline.options import CensoredBinnedOptions, LimitLike
from predcheck.checks.replicates.pipeline.records import fully_simulated_records
from predcheck.checks.replicates.pipeline.result import SimulationResult, study_fields
from predcheck.checks.replicates.pipeline.summarising import BinnedDataSets, Block, summarise_all
from predcheck.checks.shared import privacy
from predcheck.checks.shared.keys import BIN, SIDE, Key
from predcheck.data.replicates.draws import Draws
from predcheck.data.replicates.simulation import SimulatedLike
from predcheck.data.tables.reading import TableLike
from predcheck.keywords import (
    NamesLike,
    NumbersLike,
    stated_options,
    with_options,
)
from predcheck.numerics.shared.quantiles import Method, interval_positions, pick
from predcheck.options import as_number_list

LEVEL = Key("level")
_SIDES = ("below", "above")


class NpcOptions(CensoredBinnedOptions):
    bins: Bins = Field(1, description="As for a VPC; by default each stratum is one bin.")
    levels: Annotated[list[Annotated[float, Field(ge=0, lt=1)]], BeforeValidator(as_number_list)] = Field(
        [0, 0.4, 0.8, 0.9, 0.95], min_length=1, description="The levels of each record's prediction interval."
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class NpcResult(SimulationResult):
    """The result of `npc`.

    Attributes
    ----------
    summary : DataFrame
        One row for each `side` of the interval of each `level`, in each `bin` at its median `x`. Of the bin's
        `n` records, `count` lie on that side. Their share is compared, and `expected` is the nominal share.
        The global envelope has only its position here.
    bins : DataFrame
        Each `bin` with its edges `left` and `right`, its counts `n` and `n_subjects`, its median `x`, and its
        `span` from `x_min` to `x_max`.
    """

    check: ClassVar[str] = "npc"
    own_keys = (BIN, LEVEL, SIDE)
    main_columns = ("x", "observed", "lower", "upper", "position")
    aggregates = ("summary", "exclusions", "bins")

    options: NpcOptions
    bins: pd.DataFrame

    def without_individuals(self) -> Self:
        bins, summary = privacy.bins_without_extremes(self.bins, [self.summary], self.strata)
        return replace(super().without_individuals(), bins=bins, summary=summary)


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
    return _npc(observed, simulated, stated_options(NpcOptions, locals()))


def _record_intervals(values: Floats, options: NpcOptions) -> list[tuple[Floats, Floats]]:
    """For each level, the ends of each record's central interval. `values` is data sets × records."""
    ordered = np.array(values.T, order="C")
    ordered.sort(axis=1)
    n_values = np.full(len(ordered), len(values))
    intervals = []
    for level in options.levels:
        lower, upper = interval_positions(n_values, level, options.method)
        intervals.append((pick(ordered, lower), pick(ordered, upper)))
    return intervals


def _shares_outside(intervals: list[tuple[Floats, Floats]], block: Block) -> Floats:
    """The share of each bin strictly below and above each interval: data sets × bins × (levels · sides)."""
    counts = []
    for lower, upper in intervals:
        counts.append(block.bins.count(block.values < lower))
        counts.append(block.bins.count(block.values > upper))
    return np.stack(counts, axis=2) / block.bins.counts[:, None]


def _summary_table(binned: Binned, comparison: Comparison, options: NpcOptions) -> pd.DataFrame:
    compared = comparison.columns()
    del compared["global_lower"], compared["global_upper"]  # They are not on the scale of what is shown.
    rows_per_bin = len(options.levels) * len(_SIDES)
    level = np.tile(np.repeat(options.levels, len(_SIDES)), len(binned.filled))
    n_records = np.repeat(binned.runs.counts, rows_per_bin)
    columns = {
        "level": level,
        "side": np.resize(_SIDES, len(level)),
        "n": n_records,
        "count": np.rint(comparison.observed * n_records).astype(int),
        "expected": (1 - level) / 2,
        **compared,
    }
    return binned.summary_table(rows_per_bin, columns)


def _npc(observed: TableLike, simulated: SimulatedLike, options: NpcOptions) -> NpcResult:
    study, limits = fully_simulated_records(observed, simulated, options)
    binned = Binned.of(study, options)
    replicates = DataSets(study.simulated)
    options.require_replicates(len(replicates))
    check_summary_limits(len(options.levels) * len(_SIDES) * len(binned.filled), len(replicates))

    values = held_at_limits(DataSets.observed(study, limits), replicates, limits, binned.order)
    data_sets = BinnedDataSets(DataSets(Draws(values, np.arange(len(study)))), binned.runs)
    shown = summarise_all(partial(_shares_outside, _record_intervals(values[1:], options)), data_sets)
    # A replicate helps to make its own intervals. For the test the data must too, or they look extreme.
    tested = summarise_all(partial(_shares_outside, _record_intervals(values, options)), data_sets)
    comparison = compare(Summaries(shown, tested), options)
    return NpcResult(
        **study_fields(study),
        **comparison.result_fields(),
        options=options,
        summary=_summary_table(binned, comparison, options),
        bins=binned.bin_table(),
    )
