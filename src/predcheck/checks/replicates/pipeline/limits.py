"""The limits of quantification of the observed records, and which records lie beyond them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Floats, Ints
from predcheck.checks.replicates.pipeline.options import LimitOptions
from predcheck.data.replicates.records import ABOVE, BELOW
from predcheck.data.replicates.row_rules import ENDPOINT_COLUMNS
from predcheck.data.replicates.study import Study
from predcheck.data.tables.labels import recode
from predcheck.errors import InputError
from predcheck.words import count, label, listing

SIDE_NAMES = {BELOW: "below", ABOVE: "above"}
LIMIT_OPTIONS = {BELOW: "lloq", ABOVE: "uloq"}


def is_beyond(values: Floats, limit: Floats | float, side: int) -> Bools:
    """Whether values lie strictly beyond their limit on that side. Nothing lies beyond a missing limit."""
    return values < limit if side == BELOW else values > limit


@dataclass(frozen=True)
class Limits:
    by_side: dict[int, Floats]
    """Each record's limit, for the sides that have a limit or a censored record. NaN is no limit."""
    censored: Ints
    """The side on which each record is censored, or 0."""
    notes: tuple[str, ...]
    removed: dict[int, Bools] = field(default_factory=dict)
    """For the sides from which records were removed, the remaining records of the endpoints concerned."""

    def restricted_to(self, records_by_side: Mapping[int, Bools]) -> dict[int, Floats]:
        """The limits of those sides and records, with NaN for the other records."""
        return {
            side: np.where(records, self.by_side[side], np.nan) for side, records in records_by_side.items()
        }

    @property
    def all_known(self) -> bool:
        """Whether every censored record has a limit."""
        return not any(np.isnan(limit[self.censored == side]).any() for side, limit in self.by_side.items())


def _extended_to_measured_records(study: Study, side: int, limit: Floats) -> Floats:
    """A limit that only the censored records carry holds for the other records' replicates too.

    It is taken for the whole study, or for a stratum, if the censored records there agree on it and no
    measured value lies beyond it. Endpoints never share a limit.
    """
    groups = study.strata.members()
    if not any(name.upper() in ENDPOINT_COLUMNS for name in study.by):
        groups.insert(0, np.arange(len(study)))
    has_limit = (study.flagged == side) & ~np.isnan(limit)
    is_measured = study.flagged == 0
    outcome = study.y
    extended = np.full(len(study), np.nan)
    for members in groups:
        candidates = np.unique(limit[members[has_limit[members]]])
        measured = outcome[members[is_measured[members]]]
        if len(candidates) == 1 and not is_beyond(measured, candidates[0], side).any():
            extended[members] = candidates[0]
    return extended


def _limit_by_group(study: Study, limits: Mapping[str, float], option: str) -> Floats:
    """Each record's limit from those of the endpoints or strata. A group without an entry has no limit."""
    groups = pd.Series(list(limits))
    limit_of_group = np.append(list(limits.values()), np.nan)  # A record in no group has the position −1.
    endpoint_columns = [name for name in ENDPOINT_COLUMNS if study.has(name)]
    readings = {}
    for name in dict.fromkeys([*endpoint_columns, *study.by]):
        levels = study.every_value(name, option).dropna().drop_duplicates()
        if (recode(groups, levels) >= 0).all():
            readings[name] = limit_of_group[recode(study.labels(name, option), groups)]
    if not readings:  # The keys may still name combinations of several columns.
        study.require_strata(limits, option)
        limit_of_stratum = np.array([limits.get(name, np.nan) for name in study.strata.names()])
        return limit_of_stratum[study.strata.codes]

    (name, limit), *other_readings = readings.items()
    for other_name, other_limit in other_readings:
        if not np.array_equal(limit, other_limit, equal_nan=True):
            raise InputError(
                f"The keys of {option} ({listing(limits)}) may be values of {name} or of {other_name}. Give "
                "each record's limit in a column instead."
            )
    return limit


def _limit_from_records(study: Study, side: int, column: str | None, options: LimitOptions) -> Floats:
    """Each record's limit from a column or, without one, from outcomes such as <0.5."""
    is_flagged = study.flagged == side
    if column is None:
        limit = np.where(is_flagged, study.records.stated_limit[study.rows], np.nan)
    else:
        limit = options.limit_as_in_table(study.numbers(column, LIMIT_OPTIONS[side]))
    # Data sets leave the limit of a measured record empty, or fill it with 0.
    others_have_one = np.nan_to_num(limit[~is_flagged]).any()
    if is_flagged.any() and not others_have_one:
        return _extended_to_measured_records(study, side, limit)
    return limit


def _stated_limit(
    study: Study, side: int, stated: float | str | Mapping[str, float], options: LimitOptions
) -> Floats:
    if isinstance(stated, str):
        return _limit_from_records(study, side, stated, options)
    if isinstance(stated, Mapping):
        return options.limit_as_in_table(_limit_by_group(study, stated, LIMIT_OPTIONS[side]))
    return options.limit_as_in_table(np.full(len(study), stated))


def _note_on_flags(study: Study, side: int, limit: Floats, column: str | None) -> str:
    if np.isnan(limit).all():
        source = "not known"
    elif column:
        source = f"column {column}"
    else:
        source = "their own"
    records = count(int((study.flagged == side).sum()), "record")
    return (
        f"{records} marked in {study.records.flag_column or study.y_name} count as {SIDE_NAMES[side]} the "
        f"limit of quantification (limit: {source})."
    )


def _refuse_crossed_limits(study: Study, by_side: Mapping[int, Floats]) -> None:
    if BELOW not in by_side or ABOVE not in by_side:
        return
    is_crossed = by_side[BELOW] >= by_side[ABOVE]
    if is_crossed.any():
        raise InputError(
            f"lloq must be below uloq, and is not in {study.describe(int(is_crossed.argmax()))}."
        )


def _require_measured_values(study: Study, censored: Ints) -> None:
    if (censored == 0).any():
        return
    sentences = ["Every record is censored, so nothing is left to compare."]
    outcomes = study.y[study.flagged == 0]
    if len(outcomes):
        sentences.append(f"{study.y_name} runs from {label(outcomes.min())} to {label(outcomes.max())}.")
    sentences.append(
        "A limit must be in the unit and on the scale of the table: for a log-scale outcome give its "
        "logarithm or, with back_transform, state limit_scale='original'."
    )
    raise InputError(" ".join(sentences))


def find_limits(study: Study, options: LimitOptions) -> Limits:
    """A record is censored if it is flagged, or if its value lies strictly beyond its limit."""
    by_side = {}
    censored = study.flagged.copy()
    notes = []
    for side, stated in ((BELOW, options.lloq), (ABOVE, options.uloq)):
        if stated is not None:
            limit = _stated_limit(study, side, stated, options)
        elif (study.flagged == side).any():
            column = study.records.table.find(LIMIT_OPTIONS[side])
            limit = _limit_from_records(study, side, column, options)
            notes.append(_note_on_flags(study, side, limit, column))
        else:
            continue
        by_side[side] = limit
        censored[(study.flagged == 0) & is_beyond(study.y, limit, side)] = side
    _refuse_crossed_limits(study, by_side)
    _require_measured_values(study, censored)
    return Limits(by_side, censored, tuple(notes))


def not_simulated(study: Study) -> Bools:
    """The flagged records that have no simulated values, as NONMEM makes none where MDV is 1."""
    is_flagged = study.flagged != 0
    if study.aligned is None or not is_flagged.any():
        return np.zeros(len(study), bool)
    has_no_row = study.simulated.columns < 0
    is_copied = ~study.simulated.differing()
    return np.asarray(is_flagged & (has_no_row | is_copied))
