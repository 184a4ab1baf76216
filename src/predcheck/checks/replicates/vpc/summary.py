"""Bin the two sides of a VPC, compare them, and lay the answer out in tables."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from predcheck.arrays import Floats, Values
from predcheck.checks.replicates.pipeline.binned import Binned
from predcheck.checks.replicates.pipeline.comparison import (
    Comparison,
    SimulationResult,
    Summaries,
    check_summary_limits,
    compare,
    study_fields,
)
from predcheck.checks.replicates.pipeline.limits import SIDES
from predcheck.checks.replicates.vpc import diagnostics, sensitivity
from predcheck.checks.replicates.vpc.options import VpcOptions
from predcheck.checks.replicates.vpc.other_design import on_other_design
from predcheck.checks.replicates.vpc.overall import overall_statistics, parts_table
from predcheck.checks.replicates.vpc.samples import Sides
from predcheck.checks.replicates.vpc.statistics import Summariser
from predcheck.checks.shared import privacy
from predcheck.checks.shared.keys import BIN, QUANTILE, SIDE, SUBJECT
from predcheck.data.replicates.records import ABOVE, BELOW
from predcheck.errors import InputError
from predcheck.numerics.replicates.bands import Band
from predcheck.words import ordinal


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class VpcResult(SimulationResult):
    """`summary` has the quantiles, `bins` the bins and their diagnostics, `censoring` the censored
    fractions and `records` the corrected observations. `p_value` is that of the global test, and
    `parts` has its local, level and spread parts."""

    check: ClassVar[str] = "vpc"
    own_keys = (BIN, QUANTILE, SIDE, SUBJECT)
    aggregates = ("summary", "exclusions", "bins", "censoring", "parts", "sensitivity")

    options: VpcOptions
    bins: pd.DataFrame
    censoring: pd.DataFrame
    records: pd.DataFrame
    parts: pd.DataFrame
    sides: Sides
    likely_cause: str = ""
    """A cause in the data that would explain a rejection."""

    @property
    def correction_is_inferred(self) -> bool:
        return self.sides.correction_is_inferred

    @property
    def records_were_removed(self) -> bool:
        return bool(self.sides.limits.removed)

    @property
    def drops_censored(self) -> bool:
        return self.sides.drops_censored

    @property
    def fractions(self) -> pd.DataFrame:
        """The rows of `censoring`, but for those of limits beyond which the records were removed."""
        table = self.censoring
        is_removed = (table["observed"] == 0) & table["median"].isna() & bool(self.sides.limits.removed)
        return table[~is_removed]

    def sensitivity(self) -> pd.DataFrame:
        """Whether each quantile outside its band is also outside under other bin schemes."""
        others = sensitivity.other_schemes(self.bins, self.strata)
        rebinned = {
            name: summarise(self.sides, self.options.model_copy(update={"bins": bins, **sensitivity.NEUTRAL}))
            for name, bins in others.items()
        }
        outcomes = {name: (result.summary, result.bins, result.p_value) for name, result in rebinned.items()}
        return sensitivity.survival(self.summary, self.bins, self.strata, outcomes)

    def without_individuals(self) -> Self:
        """A coarse percentile is one record's value, and the reference of a tiny bin one's prediction."""
        bins, summary, censoring = privacy.bins_without_extremes(
            self.bins, [self.summary, self.censoring], self.strata
        )
        coarse = summary.merge(bins[[*self.strata, "bin", "coarse"]])["coarse"].str.split(", ")
        is_coarse = [
            ordinal(level) in names for level, names in zip(summary["quantile"], coarse, strict=True)
        ]
        # Either end of the envelope may be the observed value.
        for name in ("observed", "excess", "global_lower", "global_upper"):
            summary.loc[is_coarse, name] = privacy.significant(summary.loc[is_coarse, name])
        is_tiny = bins["n"] < privacy.SEVERAL
        bins.loc[is_tiny, "reference"] = privacy.significant(bins.loc[is_tiny, "reference"])
        bins["merged_span"] = privacy.significant(bins["merged_span"])
        return replace(super().without_individuals(), bins=bins, summary=summary, censoring=censoring)


def _reference(sides: Sides, binned: Binned, options: VpcOptions) -> Floats | None:
    if sides.reference_pred is None or sides.observed.pred is None:
        return None
    if isinstance(options.reference, str):
        typical = binned.cells.median if options.reference == "median" else binned.cells.mean
        reference = typical(sides.reference_pred[binned.order])
        if np.isnan(reference).any():  # A wholly censored bin.
            reference = np.where(
                np.isnan(reference), typical(sides.observed.pred.first[0, binned.order]), reference
            )
        return reference
    given = np.array(options.reference)
    if len(given) == len(binned.counts):
        return given[binned.bin_of_cell]
    if len(given) != binned.number_of_bin.max():
        raise InputError(
            f"reference has {len(given)} values for {binned.number_of_bin.max()} bins; give one for each."
        )
    return np.asarray(given[binned.number_of_bin[binned.bin_of_cell] - 1])


def _summarisers(
    sides: Sides, binned: Binned, options: VpcOptions
) -> tuple[Summariser, Summariser | None, list[tuple[str, int]]]:
    """Of the data and of the model, and the simulated rows of another design that are left out."""
    cells, order = binned.cells, binned.order
    clamps = {
        side: (np.fmin if side == BELOW else np.fmax).reduceat(limit[order], cells.starts)
        for side, limit in sides.limits.by_side.items()
    }
    reference = _reference(sides, binned, options)
    data = Summariser(
        sides.observed.select(order), cells, options, reference, None, sides.drops_censored, clamps
    )
    if sides.other_design:
        sample, own_cells, left_out = on_other_design(sides, binned, options)
        return data, replace(data, sample=sample, cells=own_cells), left_out
    if sides.simulated is None:
        return data, None, []
    model = replace(data, sample=sides.simulated.select(order))
    if not options.corrects_variability:
        return data, model, []
    stretch = model.stretch_to_common_spread()
    flat = np.isnan(stretch) & (sides.limits.censored[order] == 0)
    if flat.any():
        raise InputError(
            f"All replicates of {sides.study.describe(order[flat.argmax()])} are equal, so its variability "
            "cannot be corrected. Filter it out, or use the proportional correction."
        )
    return replace(data, stretch=stretch), replace(model, stretch=stretch), []


def _compared(sides: Sides, binned: Binned, data: Summariser, model: Summariser | None) -> Comparison:
    """The quantiles and then the censored fractions of all cells, which are tested together."""
    options = data.options
    per_cell = len(options.quantiles) + len(data.clamps)
    check_summary_limits(per_cell * len(binned.bin_of_cell), len(model.sample.y.matrix) if model else 0)
    parts = [data.statistics(hides_censored=True)]
    if model:
        parts.append(model.statistics(hides_censored=False))
    shown, tested, fractions = (np.vstack(each) for each in zip(*parts, strict=True))
    if sides.observed_is_stand_in:
        shown[0] = tested[0] = fractions[0] = np.nan
    if not sides.can_cut:
        fractions[1:] = np.nan
    by_side = fractions.reshape(len(fractions), len(binned.bin_of_cell), len(data.clamps))
    for i, side in enumerate(data.clamps):
        if side in sides.uncompared:
            by_side[1:, binned.cells.count(sides.uncompared[side][binned.order]) > 0, i] = np.nan
    is_exchangeable = sides.simulated is not None and sides.can_test
    summaries = Summaries(np.hstack([shown, fractions]), np.hstack([tested, fractions]), hides_censored=True)
    overall = overall_statistics(sides) if is_exchangeable and options.test == "combined" else None
    comparison = compare(summaries, options, overall, is_exchangeable)
    if model and options.convention == "psn":
        median = np.concatenate([model.pooled_quantiles(), comparison.band.median[shown.shape[1] :]])
        return replace(comparison, band=comparison.band._replace(median=median))
    return comparison


def _bins_and_records(
    sides: Sides, binned: Binned, data: Summariser, stability: dict[str, Values]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    options, cells, censored = data.options, binned.cells, sides.limits.censored
    values = data.values(slice(1))[0][0]
    n_ranked = cells.count(~np.isnan(values))
    bins = binned.bin_table(
        {
            "reference": np.full(len(n_ranked), np.nan) if data.reference is None else data.reference,
            "n_censored": cells.count(censored[binned.order] != 0),
            "n_ranked": n_ranked,
            **diagnostics.sparseness(binned, n_ranked, options.quantiles, options.method),
            **_trend(sides, binned, options, data.reference, values),
            **stability,
        }
    )
    corrected = np.empty(len(values))
    corrected[binned.order] = values
    measured = {"y": options.unlogged(sides.study.y), "corrected": options.as_shown(corrected)}
    records = binned.record_table(
        {
            **{name: np.where(censored == 0, y, np.nan) for name, y in measured.items()},
            "censored": np.array(["", SIDES[BELOW], SIDES[ABOVE]], object)[censored],
        }
    )
    return bins, records.iloc[:0] if sides.observed_is_stand_in else records


def summarise(sides: Sides, options: VpcOptions) -> VpcResult:
    study, binned = sides.study, Binned.of(sides.study, options)
    data, model, left_out = _summarisers(sides, binned, options)
    comparison = _compared(sides, binned, data, model)
    n_cells = len(binned.bin_of_cell)
    of_quantiles = slice(n_cells * len(options.quantiles))
    quantiles = {
        "quantile": np.tile(options.quantiles, n_cells),
        **comparison.columns(of_quantiles, options.as_shown),
    }
    fractions = {
        "side": np.tile(np.array([SIDES[side] for side in data.clamps], object), n_cells),
        "limit": options.unlogged(np.array(list(data.clamps.values())).T.ravel()),
        **comparison.columns(slice(of_quantiles.stop, None)),
    }
    quantile_band = Band(*(values[of_quantiles] for values in comparison.band))
    stability = diagnostics.stability(
        binned, comparison.observed[of_quantiles], quantile_band, options.quantiles
    )
    bins, records = _bins_and_records(sides, binned, data, stability)

    if sides.simulated and not sides.can_test:
        study = study.noting(
            "Without the limit of quantification there is no global envelope. State lloq or uloq."
        )
    fields = study_fields(replace(study, exclusions=(*study.exclusions, *left_out)))
    if sides.other_design:
        fields["inputs"] = (*(() if sides.observed_is_stand_in else study.tables), sides.other_design.table)
    return VpcResult(
        **fields,
        options=options,
        summary=binned.cell_table(len(options.quantiles), quantiles),
        censoring=binned.cell_table(len(data.clamps), fractions),
        bins=bins,
        records=records,
        parts=parts_table(comparison),
        **comparison.result_fields(),
        sides=sides,
    )


def _trend(
    sides: Sides, binned: Binned, options: VpcOptions, reference: Floats | None, values: Floats
) -> dict[str, Values]:
    cells, order = binned.cells, binned.order
    if sides.reference_pred is None or reference is None:
        if sides.simulated is None:
            return diagnostics.steepness(binned, np.full(len(order), np.nan), binned.x)
        pred = sides.simulated.y.select(order).copy(slice(20)).mean(axis=0)
        return diagnostics.steepness(binned, pred, cells.median(np.abs(pred)))
    if options.back_transform and options.convention == "psn":
        values = options.logged(values)
    height = reference - cells.mean(sides.observed.bound.first[0, order])
    # A log-scale prediction may be near 0, so it is set against the range of the outcome instead.
    sd = np.sqrt(cells.mean((values - cells.spread(cells.mean(values))) ** 2))
    scale = np.where(np.isinf(height), 4 * sd, height)
    return diagnostics.steepness(binned, sides.reference_pred[order], scale)
