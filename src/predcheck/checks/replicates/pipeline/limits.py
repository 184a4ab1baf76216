"""Limits of quantification of the observed records."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, model_validator

from predcheck.arrays import Bools, Floats, Ints
from predcheck.checks.replicates.pipeline.binned import BinnedOptions
from predcheck.checks.replicates.pipeline.removed import Detector, reached_by_replicates, within_limits
from predcheck.data.replicates.records import ABOVE, BELOW
from predcheck.data.replicates.row_rules import ENDPOINT_COLUMNS
from predcheck.data.replicates.simulation import as_replicates
from predcheck.data.replicates.study import Study, load_study
from predcheck.data.tables.keys import recode
from predcheck.data.tables.reading import TableLike
from predcheck.errors import InputError, check_limit
from predcheck.options import Options, as_pairs
from predcheck.words import count, label, listing

SIDES = {BELOW: "below", ABOVE: "above"}


def _by_endpoint(value: Any) -> Any:
    pairs = as_pairs(value.split(",") if isinstance(value, str) else value)
    if isinstance(value, bool) or pairs == {}:
        raise ValueError("give a number, a column, or a number for each endpoint")
    return value if pairs is None else pairs


LimitLike = float | str | Mapping[Any, float]
"""A number, a column, or a number for each endpoint."""

Limit = Annotated[
    float | str | dict[str, float], Field(union_mode="left_to_right"), BeforeValidator(_by_endpoint)
]


class LimitOptions(Options):
    lloq: Limit | None = Field(
        None,
        description="The lower limit of quantification, its column, or that of each endpoint: 1=0.1,2=5.",
    )
    uloq: Limit | None = Field(None, description="The upper limit of quantification, given in the same ways.")
    censored: str | None = Field(
        None,
        description="A column with 1 below the limit and −1 above it. CENS, BLQ, BQL and BLOQ are found.",
    )

    @model_validator(mode="after")
    def _ordered_limits(self) -> Self:
        if isinstance(self.lloq, float) and isinstance(self.uloq, float) and self.lloq >= self.uloq:
            raise ValueError("lloq must be below uloq")
        return self

    def limit_as_in_table(self, limit: Floats) -> Floats:
        """A limit that was stated in an option or a column, on the scale of the table's outcome."""
        return limit


class CensoredBinnedOptions(LimitOptions, BinnedOptions):
    removed: bool | None = Field(
        None,
        description="Whether records beyond the limit were removed before modelling. By default they "
        "count as "
        "removed if none is left and nearly every replicate has some, except under another tool's "
        "convention.",
    )

    @property
    def infers_removal(self) -> bool:
        return self.removed is None and self.convention == "default"


@dataclass(frozen=True)
class Limits:
    by_side: dict[int, Floats]
    """Each record's limit, for the sides that have a limit or a censored record. NaN is no limit."""
    censored: Ints
    notes: tuple[str, ...]
    removed: dict[int, Bools] = field(default_factory=dict)
    """For the sides from which records were removed, the records of the endpoints concerned."""

    @property
    def where_removed(self) -> dict[int, Floats]:
        return {side: np.where(rows, self.by_side[side], np.nan) for side, rows in self.removed.items()}

    @property
    def all_known(self) -> bool:
        return not any(np.isnan(limit[self.censored == side]).any() for side, limit in self.by_side.items())


def _extended(study: Study, side: int, stated: Floats) -> Floats:
    """For all records, the one limit that the censored ones state, overall or else in each stratum."""
    stated = np.where(study.flagged == side, stated, np.nan)
    has_endpoints = any(name.upper() in ENDPOINT_COLUMNS for name in study.by)
    limit = np.full(len(study), np.nan)
    for members in [*[np.arange(len(study))] * (not has_endpoints), *study.strata.members()]:
        values = np.unique(stated[members][~np.isnan(stated[members])])
        measured = study.y[members][study.flagged[members] == 0]
        if len(values) == 1 and not (side * measured < side * values[0]).any():
            limit[members] = values[0]
    return limit


def _by_group(study: Study, limits: Mapping[str, float], option: str) -> Floats:
    """Each record's limit from those of the endpoints or strata. A group without an entry has no limit."""
    keys, values = pd.Series(list(limits)), np.append(list(limits.values()), np.nan)
    readings = {}
    for name in dict.fromkeys([*filter(study.has, ENDPOINT_COLUMNS), *study.by]):
        if (recode(keys, study.every_value(name, option).dropna().drop_duplicates()) >= 0).all():
            readings[name] = values[recode(study.labels(name, option), keys)]
    if not readings:
        study.require_strata(limits, option)
        return np.array([limits.get(name, np.nan) for name in study.strata.names()])[study.strata.codes]
    (name, limit), *others = readings.items()
    for other, other_limit in others:
        if not np.array_equal(limit, other_limit, equal_nan=True):
            raise InputError(
                f"The keys of {option} ({listing(limits)}) may be values of {name} or of {other}. Give each "
                "record's limit in a column instead."
            )
    return limit


def _require_measured_values(study: Study, by_side: Mapping[int, Floats], censored: Ints) -> None:
    if len(by_side) == 2 and (crossed := by_side[BELOW] >= by_side[ABOVE]).any():
        raise InputError(f"lloq must be below uloq, and is not in {study.describe(int(crossed.argmax()))}.")
    if (censored != 0).all():
        outcomes = study.y[study.flagged == 0]
        extent = (
            f" {study.y_name} runs from {label(outcomes.min())} to {label(outcomes.max())}."
            if len(outcomes)
            else ""
        )
        raise InputError(
            f"Every record is censored, so nothing is left to compare.{extent} A limit must be in the unit "
            "and on the scale of the table: for a log-scale outcome give its logarithm or, with "
            "back_transform, state limit_scale='original'."
        )


def find_limits(study: Study, options: LimitOptions) -> Limits:
    by_side, censored, notes = {}, study.flagged.copy(), []
    for side, given, name in ((BELOW, options.lloq, "lloq"), (ABOVE, options.uloq, "uloq")):
        flagged = study.flagged == side
        if given is None and not flagged.any():
            continue
        source = study.records.table.find(name) if given is None else given
        if source is None:
            limit = np.where(flagged, study.records.stated_limit[study.rows], np.nan)
        elif isinstance(source, Mapping):
            limit = options.limit_as_in_table(_by_group(study, source, name))
        else:
            limit = options.limit_as_in_table(study.numbers(source, name))
        # A limit that only the censored records carry holds for the others' replicates too.
        if (
            not isinstance(source, float | Mapping)
            and flagged.any()
            and not np.nan_to_num(limit[~flagged]).any()
        ):
            limit = _extended(study, side, limit)
        if given is None:
            known = "not known" if np.isnan(limit).all() else f"column {source}" if source else "their own"
            notes.append(
                f"{count(int(flagged.sum()), 'record')} marked in {study.records.flag_column or study.y_name}"
                f" count as {SIDES[side]} the limit of quantification (limit: {known})."
            )
        by_side[side] = limit
        censored[(study.flagged == 0) & (side * study.y < side * limit)] = side
    _require_measured_values(study, by_side, censored)
    return Limits(by_side, censored, tuple(notes))


def with_removal(
    study: Study, limits: Limits, options: CensoredBinnedOptions, seem_removed: Detector
) -> Limits:
    """Find the endpoints whose records beyond a limit were removed, or take the user's word for it."""
    if options.removed and not limits.by_side:
        options.refuse_stated(["removed"], "without lloq or uloq")
    removed = {}
    for side, limit in limits.by_side.items():
        rows = np.zeros(len(study), bool)
        for members in study.endpoint_members():
            if (limits.censored[members] == side).any() or np.isnan(limit[members]).all():
                continue
            if options.removed or (options.infers_removal and seem_removed(members, side, limit[members])):
                rows[members] = True
        if rows.any():
            removed[side] = rows
    if options.removed and not removed:
        raise InputError("removed is true, but the table still has records beyond the limit. Leave it out.")
    if not removed:
        return limits
    sides = listing((SIDES[side] for side in removed), last="or")
    note = f"Records {sides} the limit of quantification were removed before modelling"
    if not options.removed:
        note = (
            f"No observation is {sides} the limit of quantification, and nearly every replicate has such "
            "values, so those records count as removed before modelling (if none were, state removed=False)"
        )
    note += ". Only values within the limit are compared, and the censored fractions are not tested."
    return replace(limits, removed=removed, notes=(*limits.notes, note))


def not_simulated(study: Study) -> Bools:
    """The flagged records that have no simulated values, as NONMEM makes none where MDV is 1."""
    flagged = study.flagged != 0
    if study.aligned is None or not flagged.any():
        return np.zeros(len(study), bool)
    return np.asarray(flagged & ((study.simulated.columns < 0) | ~study.simulated.differing()))


def study_with_limits(
    observed: TableLike,
    simulated: Any,
    options: CensoredBinnedOptions,
    generator: np.random.Generator | None = None,
) -> tuple[Study, Limits]:
    """For checks that cannot do without the limit or the censored records' replicates.

    `generator` is that of `within_limits`.
    """
    study = load_study(
        observed,
        as_replicates(simulated),
        options,
        numbers=(options.lloq, options.uloq),
        labels=options.bin_columns,
        flag_column=options.censored,
    )
    size = len(study) * len(study.simulated.matrix)
    check_limit("simulated values for NPDE or the numerical check", size, "The simulation")
    limits, lacking = find_limits(study, options), not_simulated(study)
    if not limits.all_known:
        raise InputError("Some records are censored at a limit that is not known. State lloq or uloq.")
    if lacking.any():
        raise InputError(
            "The simulation has no values for the censored record in"
            f" {study.describe(int(lacking.argmax()))}. Simulate censored records too, with MDV set to 0."
        )
    study.require_simulated_values()
    limits = with_removal(study, limits, options, partial(reached_by_replicates, study.simulated))
    if limits.removed:
        study = within_limits(study, limits.where_removed, generator)
    return study.noting(*limits.notes), limits
