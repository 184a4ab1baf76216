"""The predictive check of a categorical or count outcome: each level's share of each bin."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from predcheck.arrays import Floats, Ints
from predcheck.checks.replicates.pipeline.bin_schemes import BinsLike
from predcheck.checks.replicates.pipeline.binned import Binned, BinnedOptions
from predcheck.checks.replicates.pipeline.comparison import (
    SimulationResult,
    Summaries,
    check_summary_limits,
    compare,
    study_fields,
)
from predcheck.checks.shared import privacy
from predcheck.checks.shared.keys import BIN, Key
from predcheck.data.replicates.records import DropoutColumn
from predcheck.data.replicates.simulation import SimulatedLike, as_replicates
from predcheck.data.replicates.study import Draws, load_study
from predcheck.data.tables.columns import as_numbers
from predcheck.data.tables.keys import comparable_labels, levels_of, recode
from predcheck.data.tables.reading import TableLike
from predcheck.errors import InputError, check_limit
from predcheck.keywords import LevelsLike, NamesLike, NumbersLike, stated_options, with_options
from predcheck.numerics.shared.chunks import over_replicates, row_chunks
from predcheck.numerics.shared.quantiles import Method
from predcheck.numerics.shared.ratios import ratio
from predcheck.numerics.shared.runs import Runs
from predcheck.options import Names, Numbers
from predcheck.words import label, listing

CATEGORY = Key("category", order="as listed")


class CategoricalOptions(BinnedOptions):
    categories: Names = Field((), description="All levels in order; text levels need it to be cumulative.")
    cumulative: bool = Field(False, description="Use the share at or below each level.")
    classes: Numbers = Field((), description="For counts, the least value of each class, such as 0,1,2,5.")
    dropout: DropoutColumn = None

    def refuse_unused(self) -> None:
        if self.classes:
            self.refuse_stated(["categories"], "beside classes")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CategoricalResult(SimulationResult):
    """`summary` has the share of each category in each bin, and `bins` the bins."""

    check: ClassVar[str] = "categorical_vpc"
    own_keys = (BIN, CATEGORY)
    aggregates = ("summary", "exclusions", "bins")

    options: CategoricalOptions
    bins: pd.DataFrame

    def without_individuals(self) -> Self:
        bins, summary = privacy.bins_without_extremes(self.bins, [self.summary], self.strata)
        return replace(super().without_individuals(), bins=bins, summary=summary)


def _simulated_values(draws: Draws) -> Floats:
    found: Floats = np.empty(0)
    for rows in row_chunks(len(draws.matrix), len(draws.columns)):
        found = np.union1d(found, pd.unique(draws.copy(rows).ravel()))
        if len(found) > 100_000:
            raise InputError(
                "The simulated outcome has too many distinct values for categories; it needs a VPC."
            )
    return found[~np.isnan(found)]


def _classes(values: Floats, bounds: Floats) -> tuple[Ints, list[str]]:
    bounds = np.unique([*bounds, min(values.min(), bounds.min())])
    whole = bool((values == np.rint(values)).all() and (bounds == np.rint(bounds)).all())
    tops = [label(top - 1) if whole else f"<{label(top)}" for top in bounds[1:]]
    names = ["–".join(dict.fromkeys([label(low), top])) for low, top in zip(bounds, tops, strict=False)]
    return np.searchsorted(bounds, values, side="right") - 1, [*names, f"{label(bounds[-1])}+"]


def _categories(observed: pd.Series, simulated: pd.Series, options: CategoricalOptions) -> tuple[Ints, Any]:
    """The category of each observed value and then each simulated one, and the categories in order."""
    declared = list(observed.cat.categories) if isinstance(observed.dtype, pd.CategoricalDtype) else []
    ours, theirs = comparable_labels(observed, simulated)
    both = pd.concat([ours, theirs], ignore_index=True)
    if options.classes:
        return _classes(as_numbers(both, f"The counts in {options.y}"), np.array(options.classes))
    check_limit("categories", both.nunique(), f"{options.y} (group counts with classes)")
    if not theirs.isin(ours).any():
        raise InputError(
            f"The data have the levels {listing(ours.unique())} and the simulation {listing(theirs)}. Code"
            " them alike."
        )
    order = list(options.categories) or (declared if (recode(both, pd.Series(declared)) >= 0).all() else [])
    if not order:
        if options.cumulative and both.dtype.kind not in "fiub":
            raise InputError(f"To accumulate {listing(both.unique())}, give their order with categories.")
        codes, levels = levels_of(both, options.y)
        return codes, levels
    codes = recode(both, pd.Series(order))
    if (codes < 0).any():
        raise InputError(f"categories leaves out {listing(both[codes < 0].unique())}.")
    return codes, [label(level) for level in order]


def _shares(codes: Ints, cells: Runs, n_levels: int, cumulative: bool) -> Floats:
    """replicates × (cells · levels) from codes by cell; the code `n_levels` is an absent value."""
    n_cells, width = len(cells.counts), n_levels + 1
    slot = codes + width * np.repeat(np.arange(n_cells), cells.counts)
    slot += (width * n_cells * np.arange(len(codes)))[:, None]
    counts = np.bincount(slot.ravel(), minlength=len(codes) * n_cells * width).reshape(
        len(codes), n_cells, width
    )
    counts = counts[..., :-1]
    shown = counts.cumsum(axis=2)[..., : max(n_levels - 1, 1)] if cumulative else counts
    return ratio(shown, counts.sum(axis=2, keepdims=True)).reshape(len(codes), -1)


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
    settings = stated_options(CategoricalOptions, locals())
    study = load_study(
        observed,
        as_replicates(simulated),
        settings,
        labels=settings.bin_columns,
        y_is_label=True,
        dropout=settings.dropout,
    )
    assert study.aligned is not None
    gone, gone_in_replicates = study.dropout(settings.dropout)
    study.require_simulated_values(dropped=gone_in_replicates)
    binned = Binned.of(study, settings)
    cells, draws = binned.cells, study.simulated.select(binned.order)
    present = np.ones(len(study), bool) if gone is None else gone == 0
    stack, values = study.aligned.stack, _simulated_values(draws)
    values = values[values >= 0] if study.aligned.y in stack.levels else values
    spelt = stack.decode(study.aligned.y, values.astype(int) if study.aligned.y in stack.levels else values)
    codes, levels = _categories(study.column(study.y_name, "y")[present], spelt, settings)
    check_summary_limits(len(levels) * len(cells.counts), len(draws.matrix))
    own = np.full(len(study), len(levels))
    own[present] = codes[: present.sum()]
    # A value that is not among the simulated ones (−1 from the look-up) is absent.
    code_of_value, lookup = np.append(codes[present.sum() :], len(levels)), pd.Index(values)
    dropped = gone_in_replicates.select(binned.order) if gone_in_replicates else None

    def summarise(rows: slice) -> Floats:
        block = draws.copy(rows)
        coded = code_of_value[lookup.get_indexer(block.ravel())].reshape(block.shape)
        coded = np.where(dropped.read(rows) == 1, len(levels), coded) if dropped else coded
        return _shares(coded, cells, len(levels), settings.cumulative)

    replicates = over_replicates(len(draws.matrix), cells, summarise)
    data = _shares(own[None, binned.order], cells, len(levels), settings.cumulative)
    shares = np.vstack([data, replicates])
    comparison = compare(Summaries(shares, shares), settings)
    shown = replicates.shape[1] // len(cells.counts)
    category = pd.Index(levels)[np.tile(np.arange(shown), len(cells.counts))]
    return CategoricalResult(
        **study_fields(study),
        options=settings,
        summary=binned.cell_table(shown, {"category": category, **comparison.columns()}),
        bins=binned.bin_table(),
        **comparison.result_fields(),
    )
