"""Observed and mean predicted values that were estimated elsewhere."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Floats
from predcheck.checks.cohort.cells.account import Account
from predcheck.checks.cohort.cells.options import HORIZON_TOLERANCE
from predcheck.checks.cohort.horizon_error.uncertainty import ErrorOptions
from predcheck.checks.shared.keys import HORIZON, MODEL, STATE, Key, stratum_key
from predcheck.checks.shared.result import exclusion_table
from predcheck.data.cohort.history import History, HistoryLike
from predcheck.data.cohort.state_names import state_key
from predcheck.data.tables.filters import Filter
from predcheck.data.tables.reading import as_table
from predcheck.data.tables.strata import Strata
from predcheck.data.tables.table import Table
from predcheck.errors import InputError
from predcheck.numerics.cohort.intervals import normal_critical_value
from predcheck.words import label, listing

_OPTIONAL_COLUMNS = (
    "observed_se",
    "error_se",
    "lower",
    "upper",
    "global_lower",
    "global_upper",
    "n_at_risk",
    "n_events",
    "observed_lower",
    "observed_upper",
    "observed_global_lower",
    "observed_global_upper",
)
_OPTIONS_ON_SUBJECTS = (
    "origin",
    "start_state",
    "estimand",
    "censoring",
    "censoring_by",
    "weights",
    "missing_predictions",
    "allow",
    "uncertainty",
    "refit",
    "seed",
)
_ROUNDING = 1e-9


def given_estimates(source: HistoryLike, options: ErrorOptions) -> tuple[pd.DataFrame, Account]:
    """Make a result's summary and its other fields from the columns horizon, observed and predicted."""
    table = source.table if isinstance(source, History) else as_table(source, "table of estimates")
    table.require("observed", "an estimate", "To estimate it, give predictions as well as the history.")
    _refuse_unusable_options(table, options)
    stratum_keys = _stratum_keys(table, options)
    strata = [key.name for key in stratum_keys]
    summary = _summary(table, strata, options)
    is_kept = _is_kept(summary, table, options)
    account = Account(
        stratum_keys=stratum_keys,
        exclusions=exclusion_table([("filter", int((~is_kept).sum()))]),
        notes=("The observed and mean predicted values were given, not estimated here.",),
        censoring=pd.DataFrame(columns=["adjustment", "n_strata", "p_value"]),
        inputs=(table,),
        stratum_sizes=(),
        id_columns=(),
        n_subjects=0,
        start_states=(),
        all_states=(),
        absorbing_states=(),
    )
    return summary[is_kept].sort_values([*strata, HORIZON.name], kind="stable", ignore_index=True), account


def _refuse_unusable_options(table: Table, options: ErrorOptions) -> None:
    options.refuse_stated(_OPTIONS_ON_SUBJECTS, "for estimates that were made elsewhere")
    if not table.find("n_at_risk"):
        options.refuse_stated(["min_at_risk"], "for estimates without n_at_risk")
    if not table.find("global_lower"):
        options.refuse_stated(["findings"], "for estimates without a simultaneous band")
    if STATE.name in options.by:
        table.require(STATE.name, "by")


def _stratum_keys(table: Table, options: ErrorOptions) -> tuple[Key, ...]:
    """Give the columns in `by`, and the model if the table names one. The state is a key in any case."""
    names = [name for name in options.by if name != STATE.name]
    if table.find(MODEL.name):
        names.append(MODEL.name)
    return tuple(MODEL if name == MODEL.name else stratum_key(name) for name in dict.fromkeys(names))


def _summary(table: Table, strata: list[str], options: ErrorOptions) -> pd.DataFrame:
    """Give every row of the table in the columns of a summary."""
    estimates = _estimates(table, normal_critical_value(options.interval))
    subgroups = Strata.of({name: table.column(name, "by") for name in strata}, len(table))
    states = table.column(STATE.name).astype(str).array if table.find(STATE.name) else "Event"
    columns = {
        HORIZON.name: table.complete_numbers(HORIZON.name, "horizon"),
        STATE.name: states,
        **estimates,
        "thin": estimates["n_at_risk"] < options.min_at_risk,
    }
    summary = subgroups.table(subgroups.codes, columns)
    is_repeated = summary.duplicated([*strata, HORIZON.name, STATE.name]).to_numpy()
    table.refuse_rows(is_repeated, HORIZON.name, "repeats a horizon of its state. Name subgroups with by")
    return summary


def _estimates(table: Table, z: float) -> dict[str, Floats]:
    """Read the numbers, and fill in the pointwise intervals that follow from them. The rest are missing."""
    observed = table.numbers("observed")
    predicted = table.complete_numbers("predicted", "the mean prediction")
    for name, values in (("observed", observed), ("predicted", predicted)):
        is_outside = (values < 0) | (values > 1)
        table.refuse_rows(is_outside, name, "is not between 0 and 1. Divide percentages by 100")
    error = observed - predicted
    estimates = {"observed": observed, "predicted": predicted, "error": error}
    for name in _OPTIONAL_COLUMNS:
        estimates[name] = table.numbers(name) if table.find(name) else np.full(len(table), np.nan)

    for end, sign in (("lower", -1), ("upper", 1)):
        observed_end = f"observed_{end}"
        if not table.find(observed_end):
            estimates[observed_end] = np.clip(observed + sign * z * estimates["observed_se"], 0, 1)
        if not table.find(end):
            if table.find("error_se"):
                estimates[end] = error + sign * z * estimates["error_se"]
            else:
                estimates[end] = estimates[observed_end] - predicted
        is_on_wrong_side = sign * (estimates[end] - error) < -_ROUNDING
        table.refuse_rows(
            is_on_wrong_side,
            end,
            "does not bound observed − predicted. Name an interval of observed observed_lower and"
            " observed_upper",
        )
    return estimates


def _is_kept(summary: pd.DataFrame, table: Table, options: ErrorOptions) -> Bools:
    """Tell which rows have the stated horizons and states, and pass the filter."""
    is_kept = np.ones(len(summary), bool)
    if options.horizons:
        horizons = summary[HORIZON.name]
        matches = np.isclose(horizons.to_numpy()[:, None], options.horizons, rtol=HORIZON_TOLERANCE)
        is_kept &= _matches_any(horizons, options.horizons, matches, table)
    if options.states:
        states = summary[STATE.name]
        matches = states.map(state_key).to_numpy()[:, None] == [state_key(name) for name in options.states]
        is_kept &= _matches_any(states, options.states, matches, table)

    row_filter = Filter.parse(options.filter)
    column = partial(table.column, role="filter")
    row_filter.require_values(column)
    is_kept &= row_filter.apply(column, is_kept, table.notation).passes
    if not is_kept.any():
        table.refuse_rows(~is_kept, HORIZON.name, "and all others are filtered out")
    return is_kept


def _matches_any(column: pd.Series, stated: Sequence[float | str], matches: Bools, table: Table) -> Bools:
    """Tell which rows match a stated value, and refuse one that none does. `matches` is rows × values."""
    for value, of_value in zip(stated, matches.T, strict=True):
        if not of_value.any():
            raise InputError(
                f"{table.name} has no {column.name} {label(value)}, only {listing(column.unique())}."
            )
    return np.asarray(matches.any(axis=1))
