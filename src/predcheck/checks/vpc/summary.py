"""Bin the two sides of a VPC, compare them, and lay the answer out in tables."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from predcheck.arrays import Floats, Values
from predcheck.checks.binned import Binned
from predcheck.checks.comparison import (
    SimulationResult,
    band_columns,
    envelope_columns,
    envelope_of,
    study_fields,
)
from predcheck.checks.limits import SIDES
from predcheck.checks.vpc import diagnostics, sensitivity
from predcheck.checks.vpc.options import VpcOptions
from predcheck.checks.vpc.other_design import on_other_design
from predcheck.checks.vpc.samples import Sides
from predcheck.checks.vpc.statistics import Statistics, Summariser
from predcheck.data.records import ABOVE, BELOW
from predcheck.errors import InputError
from predcheck.numerics.bands import Band, band


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class VpcResult(SimulationResult):
    """`summary` has the quantiles, `bins` the bins and their diagnostics, `censoring` the censored
    fractions and `records` the corrected observations. `p_value` is that of the global envelope."""

    check: ClassVar[str] = "vpc"

    options: VpcOptions
    bins: pd.DataFrame
    censoring: pd.DataFrame
    records: pd.DataFrame
    sides: Sides

    def sensitivity(self) -> pd.DataFrame:
        """Whether each quantile outside its band is also outside under other bin schemes."""
        others = sensitivity.other_schemes(self.bins, self.strata)
        rebinned = {
            name: summarise(self.sides, self.options.model_copy(update={"bins": bins, **sensitivity.NEUTRAL}))
            for name, bins in others.items()
        }
        outcomes = {name: (result.summary, result.bins, result.p_value) for name, result in rebinned.items()}
        return sensitivity.survival(self.summary, self.bins, self.strata, outcomes)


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


def _blank_like(statistics: Statistics) -> Statistics:
    return Statistics(*(np.full((1, part.shape[1]), np.nan) for part in statistics))


def _summarisers(
    sides: Sides, binned: Binned, options: VpcOptions
) -> tuple[Summariser, Summariser | None, int]:
    """Of the data and of the model, and the simulated rows of another design that fall in no bin."""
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
        sample, own_cells, n_outside = on_other_design(sides, binned, options)
        return data, replace(data, sample=sample, cells=own_cells), n_outside
    if sides.simulated is None:
        return data, None, 0
    model = replace(data, sample=sides.simulated.select(order))
    if not options.corrects_variability:
        return data, model, 0
    stretch = model.stretch_to_common_spread()
    flat = np.isnan(stretch) & (sides.limits.censored[order] == 0)
    if flat.any():
        raise InputError(
            f"All replicates of {sides.study.describe(order[flat.argmax()])} are equal, so its variability "
            "cannot be corrected. Filter it out, or use the proportional correction."
        )
    return replace(data, stretch=stretch), replace(model, stretch=stretch), 0


def _global_test(
    sides: Sides, observed: Statistics, simulated: Statistics, level: float
) -> tuple[list[dict[str, Values]], float]:
    """The envelope's columns for the quantiles and for the fractions, which are tested together."""
    n = observed.tested.shape[1]
    data, replicates = (np.hstack([side.tested, side.fractions]) for side in (observed, simulated))
    if sides.lacks_values:  # The fractions are then of different records on the two sides.
        data[:, n:] = replicates[:, n:] = np.nan
    envelope = envelope_of(data[0], replicates, level, sides.simulated is not None and sides.can_test)
    parts = (slice(n), slice(n, None))
    return [
        envelope_columns(data[0, part], envelope.lower[part], envelope.upper[part]) for part in parts
    ], envelope.p_value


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
    data, model, n_outside = _summarisers(sides, binned, options)
    observed = data.statistics(hides_censored=True)
    simulated = model.statistics(hides_censored=False) if model else _blank_like(observed)
    if model:
        options.require_replicates(len(simulated.shown))
    if sides.observed_is_stand_in:
        observed = _blank_like(observed)
    if not sides.can_cut:
        simulated.fractions[:] = np.nan
    (of_quantiles, of_fractions), p_value = _global_test(sides, observed, simulated, options.interval)
    for end in ("global_lower", "global_upper"):
        of_quantiles[end] = options.as_shown(of_quantiles[end])

    n_cells, quantile_band = len(binned.bin_of_cell), band(simulated.shown, options.interval, options.method)
    if model and options.convention == "psn":
        quantile_band = quantile_band._replace(median=model.pooled_quantiles())
    shown_band = Band(*map(options.as_shown, quantile_band))
    quantiles = {
        "quantile": np.tile(options.quantiles, n_cells),
        **band_columns(options.as_shown(observed.shown[0]), shown_band),
    }
    fractions = {
        "side": np.tile(np.array([SIDES[side] for side in data.clamps], object), n_cells),
        "limit": options.unlogged(np.array(list(data.clamps.values())).T.ravel()),
        **band_columns(observed.fractions[0], band(simulated.fractions, options.interval, options.method)),
    }
    stability = diagnostics.stability(binned, observed.shown[0], quantile_band, options.quantiles)
    bins, records = _bins_and_records(sides, binned, data, stability)

    if sides.simulated and not sides.can_test:
        study = study.noting(
            "Without the limit of quantification there is no global envelope. State lloq or uloq."
        )
    unbinned = ("simulated rows outside the observed bins (all replicates)", n_outside)
    fields = study_fields(replace(study, exclusions=(*study.exclusions, unbinned)))
    if sides.other_design:
        fields["inputs"] = (*(() if sides.observed_is_stand_in else study.tables), sides.other_design.table)
    return VpcResult(
        **fields,
        options=options,
        summary=binned.cell_table(len(options.quantiles), quantiles | of_quantiles),
        censoring=binned.cell_table(len(data.clamps), fractions | of_fractions),
        bins=bins,
        records=records,
        p_value=p_value,
        n_replicates=len(simulated.shown) if model else 0,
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
    # A log-scale prediction may be near 0, so it is set against the range of the outcome instead.
    if options.is_additive:
        if options.back_transform and options.convention == "psn":
            values = options.logged(values)
        scale = 4 * np.sqrt(cells.mean((values - cells.spread(cells.mean(values))) ** 2))
    else:
        scale = reference - cells.mean(sides.observed.bound.first[0, order])
    return diagnostics.steepness(binned, sides.reference_pred[order], scale)
