"""The observed and the simulated side of a VPC, each with all that its values are judged by."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Floats, Ints
from predcheck.checks.limits import Limits, find_limits, not_simulated
from predcheck.checks.vpc.options import VpcOptions
from predcheck.data.long_simulation import LongSimulation
from predcheck.data.records import ABOVE, BELOW
from predcheck.data.study import Draws, Study
from predcheck.errors import InputError
from predcheck.words import count, label


@dataclass(frozen=True)
class Sample:
    y: Draws
    pred: Draws | None
    bound: Draws
    limits: dict[int, Draws]
    flags: Draws | None
    gone: Draws | None

    def select(self, records: Ints) -> "Sample":
        def chosen(draws: Draws | None) -> Draws | None:
            return None if draws is None else draws.select(records)

        limits = {side: limit.select(records) for side, limit in self.limits.items()}
        y, bound = self.y.select(records), self.bound.select(records)
        return Sample(y, chosen(self.pred), bound, limits, chosen(self.flags), chosen(self.gone))


@dataclass(frozen=True)
class Sides:
    """Everything that does not depend on the bins."""

    study: Study
    limits: Limits
    observed: Sample
    simulated: Sample | None
    other_design: LongSimulation | None
    reference_pred: Floats | None
    """NaN for the records that stay out of their bin's reference."""
    drops_censored: bool
    lacks_values: bool
    """Whether the simulation has no values for some censored records."""
    observed_is_stand_in: bool

    @property
    def can_cut(self) -> bool:
        """Whether it is known which simulated values are censored."""
        return self.limits.all_known or bool(self.simulated and self.simulated.flags)

    @property
    def can_test(self) -> bool:
        """Censored values that are kept must be held at the limit for the global test."""
        return self.limits.all_known or (self.can_cut and self.drops_censored)


def _predictions(
    study: Study, options: VpcOptions, censored: Bools, lacking: Bools
) -> tuple[Floats, Floats, str]:
    """Each record's prediction, the same with NaN where it may not enter a reference, and a note."""
    assert options.pred is not None
    simulated = study.simulated_column(options.pred)
    if simulated and simulated.varies and options.pred_source is None:
        raise InputError(
            f"{options.pred} differs between replicates. State pred_source: 'observed' to correct them all "
            "with the observed prediction, or 'replicate' for each one's own (adaptive dosing)."
        )
    if options.pred_source == "replicate" and simulated is None and study.aligned:
        raise InputError(f"pred_source='replicate' needs the column {options.pred} in the simulation.")
    if options.pred_source == "observed":
        study.records.table.require(options.pred, "pred_source='observed'")
    pred = study.numbers(options.pred, "pred").copy()
    if not censored.any():
        return pred, pred, ""
    # Under the M3 likelihood, NONMEM prints a probability as the PRED of a censored record.
    doubtful = censored.copy()
    if simulated:
        doubtful &= lacking
        pred[censored & ~lacking] = np.median(simulated.select(censored & ~lacking).copy(), axis=0)
    for_reference = np.where(doubtful, np.nan, pred)
    needed = doubtful & ~lacking
    if study.aligned is None or not needed.any() or (np.abs(pred[needed] - 0.5) > 0.5).any():
        return pred, for_reference, ""
    pred[needed] = np.median(study.simulated.select(needed).copy(), axis=0)
    note = (
        f"{options.pred} may be a likelihood on censored records and is not in the simulation, so their "
        "simulated values are corrected with the median of their replicates."
    )
    return pred, for_reference, note


def at_lower_bound(pred: Floats, bound: Floats, options: VpcOptions, where: Callable[[int], str]) -> Bools:
    """Refuse predictions below the bound, and return those that equal it."""
    if options.is_additive:
        return np.zeros(pred.shape, bool)
    below = np.atleast_2d(pred < bound)
    if below.any():
        row, record = np.argwhere(below)[0]
        raise InputError(
            f"{options.pred} is {label(np.atleast_2d(pred)[row, record])} in {where(int(record))}, below the"
            f" lower bound {label(options.lower_bound)}, so it cannot scale the outcome. Use"
            " correction='additive' for a log-scale outcome, or state a lower_bound."
        )
    return np.asarray(pred == bound)


def _repeated_replicates(study: Study) -> list[str]:
    """Replicates with few distinct values, such as scores, may be alike by chance, and are not counted."""
    if study.aligned is None or len(study) < 20:
        return []
    draws = study.simulated
    some_values = draws.select(np.arange(0, len(study), len(study) // 20)).copy()
    suspects = np.flatnonzero(pd.Series([row.tobytes() for row in some_values]).duplicated(keep=False))
    whole = (draws.matrix[replicate].take(draws.columns) for replicate in suspects)
    hashes = [hash(values.tobytes()) for values in whole if len(np.unique(values[:200])) >= 10]
    n_repeats = len(hashes) - len(set(hashes))
    if not n_repeats:
        return []
    return [
        f"{count(n_repeats, 'replicate')} seem to repeat others; parts of a simulation need different seeds."
    ]


def _limit_scale_notes(study: Study, limits: Limits, options: VpcOptions) -> list[str]:
    """With back_transform, a limit may be meant on the scale of the figure or on that of the table."""
    if not limits.by_side:
        options.refuse_stated(["limit_scale"], "without a limit")
    if not options.back_transform or not limits.by_side:
        return []
    for side, name in ((BELOW, "lloq"), (ABOVE, "uloq")):
        if options.limit_scale or getattr(options, name) is None or not (limits.by_side[side] > 0).any():
            continue
        y, limit = (values[study.flagged == 0] for values in (study.y, limits.by_side[side]))
        as_log, as_original = (side * y < side * each for each in (limit, options.logged(limit)))
        # A limit of quantification lies just outside the measured values, or cuts off a few of them.
        if side == BELOW:
            is_doubtful = as_log.mean() > 0.5 or (as_log.any() and not as_original.any())
        else:
            is_doubtful = not as_log.any() and as_original.mean() < 0.5
        if is_doubtful:
            raise InputError(
                f"{name} censors {count(int(as_log.sum()), 'measured value')} on the log scale of the "
                f"table, and {int(as_original.sum()):,} on the original scale of the figure. State "
                "limit_scale as 'log' or 'original'."
            )
    scale = "original scale" if options.limit_scale == "original" else "log scale of the table"
    return [f"Limits of quantification were taken to be on the {scale}."]


def prepare(study: Study, options: VpcOptions, other: LongSimulation | None, stand_in: bool) -> Sides:
    gone, gone_in_replicates = study.dropout(options.dropout)
    if gone is not None and gone_in_replicates and gone.any():
        always = (gone != 0) & (gone_in_replicates.matrix == 1).all(axis=0)[gone_in_replicates.columns]
        if always.any():
            return prepare(
                study.without(always, "dropout in the data and all replicates"), options, other, stand_in
            )
    limits = find_limits(study, options)
    censored = limits.censored != 0
    lacking = not_simulated(study)
    if study.aligned:
        study.require_simulated_values(lacking, gone_in_replicates)
    bound = study.numbers(options.lower_bound, "lower_bound")
    pred = for_reference = None
    notes = [*limits.notes, *_limit_scale_notes(study, limits, options), *_repeated_replicates(study)]
    if options.pred:
        pred, for_reference, note = _predictions(study, options, censored, lacking)
        needed = ~lacking & ~(censored & (study.aligned is None))
        unknown = needed & ~np.isfinite(pred + bound)
        if unknown.any():
            raise InputError(
                f"{options.pred} or its lower bound is missing in {study.describe(int(unknown.argmax()))}."
                " Fill it in."
            )
        # A stand-in is the median of noisy values, and may stray below the bound.
        pred = np.where(needed & ~(np.isnan(for_reference) & (pred <= bound) & bool(note)), pred, np.nan)
        at_bound = at_lower_bound(pred, bound, options, study.describe)
        if at_bound.any():
            reason = f"{options.pred} equals the lower bound, so it cannot be corrected"
            return prepare(study.without(at_bound, reason), options, other, stand_in)
        notes += [note] if note else []
    observed = Sample(
        Draws.shared(np.where(censored, 0, study.y)),
        None if pred is None else Draws.shared(pred),
        Draws.shared(bound),
        {side: Draws.shared(np.full(len(study), np.nan)) for side in limits.by_side},
        Draws.shared(limits.censored) if limits.by_side else None,
        None if gone is None else Draws.shared(gone),
    )
    simulated = (
        _replicated(study, options, observed, limits, gone_in_replicates, lacking) if study.aligned else None
    )
    drops = bool(options.pred) or bool(lacking.any())
    if drops and (study.aligned or other) and not limits.all_known and not (simulated and simulated.flags):
        raise InputError(
            "Censored records are left out of these quantiles, so the replicates must be cut at the same "
            "limit, which is not known. State lloq or uloq, as a number or a column."
        )
    if lacking.any():
        notes.append(
            f"The simulation has no values for {count(int(lacking.sum()), 'censored record')}, so values"
            " beyond the limit are left out of the quantiles on both sides. Simulate those records for an"
            " exact comparison."
        )
    return Sides(
        study.noting(*notes),
        limits,
        observed,
        simulated,
        other,
        for_reference,
        drops,
        bool(lacking.any()),
        stand_in,
    )


def _replicated(
    study: Study, options: VpcOptions, observed: Sample, limits: Limits, gone: Draws | None, lacking: Bools
) -> Sample:
    pred = observed.pred
    if options.pred_source == "replicate":
        own = study.simulated_column(str(options.pred))
        assert own is not None
        values = np.where(lacking, np.nan, own.copy())
        values[
            at_lower_bound(
                values, observed.bound.first, options, lambda i: f"a replicate of {study.describe(i)}"
            )
        ] = np.nan
        pred = Draws(values, np.arange(len(study)))
    if lacking.any():
        absent = lacking if gone is None else lacking | (gone.copy() == 1)
        gone = Draws(np.atleast_2d(absent), np.arange(len(study)))
    flags = study.simulated_column(study.records.flag_column) if study.records.flag_column else None
    if flags:  # Any positive code is below the limit.
        flags = Draws(np.sign(flags.matrix), flags.columns)
    by_side = {side: Draws.shared(limit) for side, limit in limits.by_side.items()}
    return Sample(
        study.simulated, pred, observed.bound, by_side, flags if flags and flags.varies else None, gone
    )
