"""Observed and mean predicted values that were estimated elsewhere."""

from typing import Any

import numpy as np
import pandas as pd

from predcheck.arrays import Bools
from predcheck.checks.cohort.horizon_error.uncertainty import ErrorOptions
from predcheck.checks.shared.keys import MODEL, stratum_key
from predcheck.checks.shared.result import exclusion_table
from predcheck.data.cohort.stays import state_key
from predcheck.data.tables.conditions import Condition, failures
from predcheck.data.tables.keys import Strata
from predcheck.data.tables.reading import TableLike, as_table
from predcheck.errors import InputError
from predcheck.numerics.cohort.intervals import normal_critical_value
from predcheck.words import label, listing

_OPTIONAL = (
    "observed_se",
    "error_se",
    "lower",
    "upper",
    "global_lower",
    "global_upper",
    "n_at_risk",
    "n_events",
)


_NEED_SUBJECTS = (
    "origin", "start_state", "estimand", "censoring", "censoring_by", "weights", "missing_predictions",
    "allow", "uncertainty", "refit", "seed",
)  # fmt: skip


def _chosen(summary: pd.DataFrame, options: ErrorOptions, source: str) -> Bools:
    """The rows of the stated horizons and states."""
    horizons, states = summary["horizon"].to_numpy(), summary["state"].map(state_key).to_numpy()
    matches: dict[str, dict[Any, Bools]] = {
        "horizon": {horizon: np.isclose(horizons, horizon, rtol=1e-6) for horizon in options.horizons},
        "state": {state: states == state_key(state) for state in options.states},
    }
    kept = np.ones(len(summary), bool)
    for key, rows_of in matches.items():
        for value, rows in rows_of.items():
            if not rows.any():
                raise InputError(
                    f"{source} has no {key} {label(value)}, only {listing(summary[key].unique())}."
                )
        if rows_of:
            kept &= np.any(list(rows_of.values()), axis=0)
    return kept


def given_estimates(source: TableLike, options: ErrorOptions) -> dict[str, Any]:
    """The fields of a result, from the columns horizon, observed and predicted."""
    table = as_table(source, "table of estimates")
    table.require("observed", "an estimate", "To estimate it, give predictions as well as the history.")
    options.refuse_stated(_NEED_SUBJECTS, "for estimates that were made elsewhere")
    if not table.find("n_at_risk"):
        options.refuse_stated(["min_at_risk"], "for estimates without n_at_risk")
    if not table.find("global_lower"):
        options.refuse_stated(["findings"], "for estimates without a simultaneous band")
    if "state" in options.by:
        table.require("state", "by")
    missing = np.full(len(table), np.nan)
    names = (*_OPTIONAL, *(f"observed_{end}" for end in _OPTIONAL[2:6]))
    given = {name: table.numbers(name) if table.find(name) else missing for name in names}
    observed, predicted = (
        table.numbers("observed"),
        table.complete_numbers("predicted", "the mean prediction"),
    )
    for name, values in (("observed", observed), ("predicted", predicted)):
        table.refuse_rows(
            (values < 0) | (values > 1), name, "is not between 0 and 1. Divide percentages by 100"
        )
    error, z = observed - predicted, normal_critical_value(options.interval)
    for end, sign in (("lower", -1), ("upper", 1)):
        if not table.find(f"observed_{end}"):
            given[f"observed_{end}"] = np.clip(observed + sign * z * given["observed_se"], 0, 1)
        if not table.find(end):
            from_se = error + sign * z * given["error_se"]
            given[end] = from_se if table.find("error_se") else given[f"observed_{end}"] - predicted
        advice = (
            "does not bound observed − predicted. Name an interval of observed observed_lower and"
            " observed_upper"
        )
        table.refuse_rows(sign * (given[end] - error) < -1e-9, end, advice)
    by = [
        name
        for name in dict.fromkeys([*options.by, *["model"] * bool(table.find("model"))])
        if name != "state"
    ]
    strata = Strata.of({name: table.column(name, "by") for name in by}, len(table))
    state = table.column("state").astype(str) if table.find("state") else pd.Series(["Event"] * len(table))
    keys = {"horizon": table.complete_numbers("horizon", "horizon"), "state": state.array}
    columns = {"observed": observed, "predicted": predicted, "error": error, **given}
    summary = strata.table(
        strata.codes, {**keys, **columns, "thin": given["n_at_risk"] < options.min_at_risk}
    )
    table.refuse_rows(
        summary.duplicated([*by, *keys]).to_numpy(),
        "horizon",
        "repeats a horizon of its state. Name subgroups with by",
    )
    kept = _chosen(summary, options, table.name)
    conditions = [
        (each, table.column(each.column, "filter")) for each in map(Condition.parse, options.filter)
    ]
    for condition, column in conditions:
        condition.require_values(column)
    for _, removed in failures(conditions, kept, table.notation):
        kept = kept & ~removed
    table.refuse_rows(np.array([not kept.any()]), "horizon", "and all others are filtered out")
    return {
        "options": options,
        "stratum_keys": tuple(MODEL if name == MODEL.name else stratum_key(name) for name in by),
        "summary": summary[kept].sort_values([*by, "horizon"], kind="stable", ignore_index=True),
        "exclusions": exclusion_table([("filter", int((~kept).sum()))]),
        "notes": ("The observed and mean predicted values were given, not estimated here.",),
        "inputs": (table,),
        "stratum_sizes": (),
        "id_columns": (),
        "n_subjects": 0,
        "start_states": (),
        "censoring": pd.DataFrame(columns=["adjustment", "n_strata", "p_value"]),
    }
