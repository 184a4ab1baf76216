"""From what the user gave to a study: read the records, line up the simulation, filter and stratify."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from predcheck.data.files.spelling import Notation
from predcheck.data.replicates.alignment import Aligned, Wanted, align
from predcheck.data.replicates.records import RecordOptions, read_records
from predcheck.data.replicates.row_rules import DOSE, ENDPOINT_COLUMNS, MISSING_DV, USED, endpoint_note
from predcheck.data.replicates.simulation import SimulatedLike, as_replicates
from predcheck.data.replicates.study import Study
from predcheck.data.tables.filters import Filter
from predcheck.data.tables.labels import endpoint_codes
from predcheck.data.tables.reading import TableLike, as_table
from predcheck.data.tables.subjects import long_id_notes
from predcheck.errors import InputError


def load_study(
    observed: TableLike,
    simulated: SimulatedLike | None,
    options: RecordOptions,
    *,
    numbers: Sequence[object] = (),
    labels: Sequence[object] = (),
    flag_column: str | None = None,
    y_is_label: bool = False,
    dropout: str | None = None,
) -> Study:
    """The records that a check uses, in their strata and with their replicates.

    `numbers` and `labels` are the values of the check's options that may name further columns to take from
    the simulation. `flag_column` marks censored records, and `dropout` marks missed visits.
    """
    table = as_table(observed, "observed table")
    replicates = None if simulated is None else as_replicates(simulated)
    y = replicates.observed_y(table, options.y) if replicates else options.y
    records = read_records(
        table, options, y=y, y_is_label=y_is_label, flag_column=flag_column, dropout=dropout
    )
    study = Study(
        records=records,
        y_name=y,
        rows=np.flatnonzero(records.kinds == USED),
        aligned=None,
        by=(),
        exclusions=records.exclusions,
        notes=tuple(long_id_notes(records.table, records.ids)),
    )
    # The conditions on observed columns have been applied. The others need the simulation.
    remaining_filter = Filter.parse(options.filter).outside(records.table)
    if replicates:
        wanted = Wanted(
            y=y,
            y_is_label=y_is_label,
            numbers=_column_names([*numbers, dropout, records.flag_column]),
            labels=_column_names([*labels, *options.by, *ENDPOINT_COLUMNS, *remaining_filter.columns]),
            dropout=dropout,
        )
        study = _with_simulation(study, align(records, replicates, options, wanted))
    # One at a time, since a column need only be the same in all replicates for the records that are left.
    for condition in remaining_filter:
        study = _filtered(study, Filter((condition,)))
    study = _with_strata(study, options.by)
    if not options.pool_endpoints:
        study = _with_endpoints_apart(study)
    return study


def _column_names(option_values: Iterable[object]) -> list[str]:
    return [value for value in option_values if isinstance(value, str)]


def _with_simulation(study: Study, aligned: Aligned) -> Study:
    """Leave out the records that the simulation flags, and count its rows that stand for no record."""
    partners = aligned.partners[study.rows]
    # A censored record often has MDV 1, and is kept all the same.
    first_kind_left_out = np.where(study.flagged != 0, DOSE, MISSING_DV)
    is_flagged_there = (partners >= 0) & (aligned.kinds[partners] >= first_kind_left_out)
    study = replace(study, aligned=aligned).noting(*aligned.notes)
    study = study.without(is_flagged_there, "MDV or EVID is not 0 in the simulation")
    if len(aligned.kinds) <= len(study.records.table):
        return study
    is_unpaired = aligned.kinds == USED
    is_unpaired[aligned.partners[aligned.partners >= 0]] = False
    unpaired = ("simulated rows with no observed record (each replicate)", int(is_unpaired.sum()))
    return replace(study, exclusions=(*study.exclusions, unpaired))


def _filtered(study: Study, one_condition: Filter) -> Study:
    one_condition.require_values(lambda name: study.every_value(name, "filter"))
    every_record = np.ones(len(study), bool)
    filtered = one_condition.apply(lambda name: study.column(name, "filter"), every_record, Notation())
    reason, removed = filtered.removals[0]
    return study.without(removed, reason)


def _with_strata(study: Study, by: Sequence[str]) -> Study:
    """Split by the user's columns. Records without a value in one of them are left out."""
    names = tuple(dict.fromkeys(by))
    for name in names:
        is_missing = study.labels(name, "by").isna().to_numpy()
        # Leaving out just the censored records would bias the check.
        if not study.records.table.find(name) and (is_missing & (study.flagged != 0)).any():
            raise InputError(
                f"The simulation lacks some censored records, and so their {name}. Put it in the observed"
                " table."
            )
        study = study.without(is_missing, f"no {name}")
    return replace(study, by=names)


def _with_endpoints_apart(study: Study) -> Study:
    """Also split by each endpoint column that has several values within one of the strata so far."""
    for usual_name in ENDPOINT_COLUMNS:
        if not study.has(usual_name):
            continue
        name = study.records.table.find(usual_name) or study.tables[-1].require(usual_name, "endpoint")
        codes = endpoint_codes(study.column(name, "endpoint"), name)
        if codes.groupby(study.strata.codes).nunique().max() > 1:
            study = study.without(codes.isna().to_numpy(), f"no {name}")
            study = replace(study, by=(name, *study.by), endpoints=(name, *study.endpoints))
            study = study.noting(endpoint_note(name, codes))
    return study
