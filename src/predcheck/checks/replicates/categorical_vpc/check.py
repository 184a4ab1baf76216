"""Each category's share of each bin, in the data and in each replicate."""

from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd

from predcheck.arrays import Floats
from predcheck.checks.replicates.categorical_vpc.categories import find_categories
from predcheck.checks.replicates.categorical_vpc.options import CategoricalOptions
from predcheck.checks.replicates.pipeline.bin_option import BinsLike
from predcheck.checks.replicates.pipeline.binned import Binned
from predcheck.checks.replicates.pipeline.comparison import Summaries, check_summary_limits, compare
from predcheck.checks.replicates.pipeline.data_sets import DataSets
from predcheck.checks.replicates.pipeline.result import SimulationResult, study_fields
from predcheck.checks.replicates.pipeline.summarising import BinnedDataSets, Block, summarise_all
from predcheck.checks.shared import privacy
from predcheck.checks.shared.keys import BIN, Key
from predcheck.data.replicates.draws import Draws
from predcheck.data.replicates.loading import load_study
from predcheck.data.replicates.simulation import SimulatedLike, as_replicates
from predcheck.data.replicates.study import Study
from predcheck.data.tables.reading import TableLike
from predcheck.errors import InputError
from predcheck.keywords import (
    LevelsLike,
    NamesLike,
    NumbersLike,
    stated_options,
    with_options,
)
from predcheck.numerics.shared.chunks import row_chunks
from predcheck.numerics.shared.quantiles import Method
from predcheck.numerics.shared.ratios import ratio

CATEGORY = Key("category", order="as listed")
_MOST_DISTINCT_VALUES = 100_000


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CategoricalResult(SimulationResult):
    """The result of `categorical_vpc`.

    Attributes
    ----------
    summary : DataFrame
        One row for the share of each `category` in each `bin`, which is drawn at its median `x`, with the
        columns of a comparison.
    bins : DataFrame
        Each `bin` with its edges `left` and `right`, its counts `n` and `n_subjects`, its median `x`, and its
        `span` from `x_min` to `x_max`.
    """

    check: ClassVar[str] = "categorical_vpc"
    own_keys = (BIN, CATEGORY)
    main_columns = ("x", "observed", "lower", "median", "upper", "position")
    aggregates = ("summary", "exclusions", "bins")

    options: CategoricalOptions
    bins: pd.DataFrame

    def without_individuals(self) -> Self:
        bins, summary = privacy.bins_without_extremes(self.bins, [self.summary], self.strata)
        return replace(super().without_individuals(), bins=bins, summary=summary)


@with_options(CategoricalOptions)
def categorical_vpc(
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
    bins: BinsLike = "auto",
    min_count: int | None = None,
    categories: LevelsLike = (),
    cumulative: bool = False,
    classes: NumbersLike = (),
    dropout: str | None = None,
) -> CategoricalResult:
    """Compare the share of each category, bin by bin, with its share in each replicate.

    Parameters
    ----------
    observed, simulated
        As for `vpc`. Levels may be text or numbers, and may occur on one side only.
    """
    return _categorical_vpc(observed, simulated, stated_options(CategoricalOptions, locals()))


def _distinct_values(draws: Draws) -> Floats:
    distinct: Floats = np.empty(0)
    for rows in row_chunks(len(draws.matrix), len(draws.columns)):
        distinct = np.union1d(distinct, pd.unique(draws.copy(rows).ravel()))
        if len(distinct) > _MOST_DISTINCT_VALUES:
            raise InputError(
                "The simulated outcome has too many distinct values for categories; it needs a VPC."
            )
    return distinct[~np.isnan(distinct)]


def _simulated_levels(study: Study) -> tuple[Floats, pd.Series]:
    """The distinct numbers in the simulated matrix, and the levels that they stand for."""
    aligned = study.aligned
    assert aligned is not None
    numbers = _distinct_values(study.simulated)
    if aligned.y not in aligned.stack.levels:
        return numbers, aligned.stack.decode(aligned.y, numbers)
    codes = numbers[numbers >= 0]  # Text is held as codes, of which −1 is a missing one.
    return codes, aligned.stack.decode(aligned.y, codes.astype(int))


def _as_categories(numbers: pd.Index, categories: Floats, values: Floats, rows: slice) -> Floats:
    """Replace each of the `numbers` by its category, and anything else by NaN."""
    position = numbers.get_indexer(pd.Index(values.ravel(), copy=False))
    return np.append(categories, np.nan)[position].reshape(values.shape)


def _shares(n_levels: int, is_cumulative: bool, block: Block) -> Floats:
    """Each level's share of the values present in each bin: data sets × bins × levels.

    Cumulative shares leave out the last level, whose share is always 1.
    """
    n_data_sets = len(block.values)
    n_bins = len(block.bins.counts)
    n_slots = n_levels + 1
    # Every data set and bin gets a counter for each level, and a last one for absent values.
    slot = np.fmin(block.values, n_levels).astype(np.int64)
    slot += n_slots * np.repeat(np.arange(n_bins), block.bins.counts)
    slot += n_slots * n_bins * np.arange(n_data_sets)[:, None]
    counters = np.bincount(slot.ravel(), minlength=n_data_sets * n_bins * n_slots)
    counts = counters.reshape(n_data_sets, n_bins, n_slots)[..., :n_levels]
    n_present = counts.sum(axis=2, keepdims=True)
    if is_cumulative:
        counts = counts.cumsum(axis=2)[..., : max(n_levels - 1, 1)]
    return ratio(counts, n_present)


def _categorical_vpc(
    observed: TableLike, simulated: SimulatedLike, options: CategoricalOptions
) -> CategoricalResult:
    study = load_study(
        observed,
        as_replicates(simulated),
        options,
        labels=options.bin_columns,
        y_is_label=True,
        dropout=options.dropout,
    )
    dropout_in_data, dropout_in_replicates = study.dropout(options.dropout)
    study.require_simulated_values(dropped=dropout_in_replicates)
    binned = Binned.of(study, options)

    is_present = np.ones(len(study), bool) if dropout_in_data is None else dropout_in_data == 0
    simulated_numbers, simulated_levels = _simulated_levels(study)
    categories = find_categories(study.column(study.y_name, "y")[is_present], simulated_levels, options)
    n_levels = len(categories.levels)
    n_bins = len(binned.filled)
    check_summary_limits(n_levels * n_bins, len(study.simulated.matrix))

    observed_categories = np.full(len(study), np.nan)
    observed_categories[is_present] = categories.of_observed
    data = BinnedDataSets.of(DataSets(Draws.shared(observed_categories)), binned)
    replicates = BinnedDataSets.of(
        DataSets(study.simulated, absent=dropout_in_replicates),
        binned,
        correction=partial(
            _as_categories, pd.Index(simulated_numbers), categories.of_simulated.astype(float)
        ),
    )
    shares = summarise_all(partial(_shares, n_levels, options.cumulative), data, replicates)
    comparison = compare(Summaries.of(shares), options)

    n_shown = shares.shape[1] // n_bins
    category = categories.levels[np.tile(np.arange(n_shown), n_bins)]
    return CategoricalResult(
        **study_fields(study),
        **comparison.result_fields(),
        options=options,
        summary=binned.summary_table(n_shown, {"category": category, **comparison.columns()}),
        bins=binned.bin_table(),
    )
