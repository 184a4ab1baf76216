"""Words and tables for any check on a cohort."""

import math
from typing import Any

import pandas as pd

from predcheck.checks.cohort.cells.censoring import (
    BY_COX,
    BY_RISK,
    BY_STRATA,
    BY_WEIGHTS,
    TREND_LEVEL,
    column_name,
)
from predcheck.checks.cohort.cells.cohort import CohortResult
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import ReportTable, stratum_name
from predcheck.words import capital, count, label, listing, p_statement, signed


def fixed(value: float, digits: int = 3) -> str:
    return "–" if math.isnan(value) else f"{round(value, digits) + 0.0:.{digits}f}".replace("-", "−")


def interval(row: dict[str, Any], prefix: str = "", digits: int = 3) -> str:
    low, high = row[f"{prefix}lower"], row[f"{prefix}upper"]
    return "–" if math.isnan(low) else f"{fixed(low, digits)} to {fixed(high, digits)}"


def estimate(row: dict[str, Any], name: str, digits: int = 3) -> str:
    ends = interval(row, f"{name}_", digits)
    return fixed(row[name], digits) + f" ({ends})" * (ends != "–")


def horizon_column(result: CohortResult) -> dict[str, Any]:
    unit = f" ({result.options.time_unit})" if result.options.time_unit else ""
    return {f"Horizon{unit}": lambda row: label(float(f"{row['horizon']:.6g}"))}


def where(result: CohortResult, row: pd.Series, settings: FigureSettings) -> str:
    stratum = stratum_name({name: row[name] for name in result.strata}, settings)
    horizon = " ".join(filter(None, [f"{row['horizon']:.6g}", result.options.time_unit]))
    return f"{row['state']} at {horizon}" + f" ({stratum})" * bool(stratum)


def largest_error(
    result: CohortResult, table: pd.DataFrame, settings: FigureSettings
) -> tuple[pd.Series | None, str]:
    if table["error"].isna().all():
        return None, "Every horizon lies past the last follow-up, so no error can be estimated."
    row = table.loc[table["error"].abs().idxmax()]
    direction = "overprediction" if row["error"] < 0 else "underprediction"
    return (
        row,
        f"The largest error is {signed(row['error'])} ({direction}), for {where(result, row, settings)}",
    )


def description(result: CohortResult) -> str:
    if not result.n_subjects:
        return "The estimates were supplied."
    return (
        f"{count(result.n_subjects, 'subject')} in state {listing(result.start_states, 6, 'or')} at the"
        f" origin, time {label(result.options.origin)}."
    )


def estimand(result: CohortResult) -> str:
    is_occupation = result.options.estimand == "occupation"
    return (
        "the probability of being in each state at the horizon"
        if is_occupation
        else "the probability of having entered each state by the horizon"
    )


def _trend_sentence(result: CohortResult) -> str:
    table = result.censoring
    adjusted = table[table["adjustment"] == BY_RISK]
    if len(table) > 1:
        where = f"{len(adjusted)} of {len(table)} groups" if len(adjusted) else "any group"
        evidence = f"in {where} at p < {TREND_LEVEL}"
    else:
        evidence = f"({p_statement(table['p_value'].iloc[0])})"
    if not len(adjusted):
        return (
            f"A log-rank test did not show censoring to depend on predicted risk {evidence}, and it is "
            "assumed independent of the outcome."
        )
    return (
        f"A log-rank test showed censoring to depend on predicted risk {evidence}. Estimates were therefore "
        f"averaged over up to {adjusted['n_strata'].max()} strata of that risk, merged as their follow-up "
        "thinned, and censoring is assumed independent of the outcome within them."
    )


def _censoring_sentence(result: CohortResult, uses_weights: bool) -> str:
    options = result.options
    adjustments = set(result.censoring["adjustment"])
    assumed = "Censoring is assumed independent of the outcome"
    columns = listing(map(column_name, options.censoring_by))
    if BY_WEIGHTS in adjustments:
        return f"{assumed} given the weights in {options.weights}, which are treated as known."
    if BY_STRATA in adjustments:
        return f"{assumed} within each stratum of {columns}."
    if BY_COX in adjustments:
        use = "gives the weights" if uses_weights else "gives the strata over which estimates were averaged"
        return f"{assumed} given {columns}. A Cox model of censoring on these {use}."
    if options.censoring == "independent":
        return f"{assumed}."
    if result.censoring["p_value"].isna().all():
        return f"{assumed}; its dependence on predicted risk could not be tested."
    return _trend_sentence(result)


def assumptions(result: CohortResult, uses_weights: bool = False) -> str:
    """`uses_weights` is for measures that weight subjects, rather than estimate by Aalen-Johansen."""
    options = result.options
    sentences = [_censoring_sentence(result, uses_weights)]
    if options.weights:
        sentences.append(
            f"A subject’s {options.weights} at the origin is a sampling weight, of both outcome and "
            "prediction."
        )
    model = "is refitted in each resample" if getattr(options, "refit", None) else "is treated as fixed"
    sentences.append(f"Subjects are assumed independent, and the model {model}.")
    return " ".join(sentences)


def flow(result: CohortResult) -> ReportTable:
    left_out = [[capital(reason), f"−{n:,}"] for reason, n in result.exclusions.itertuples(index=False)]
    total = result.n_subjects + int(result.exclusions["n"].sum())
    rows = [["In the event histories", f"{total:,}"], *left_out, ["In the cohort", f"{result.n_subjects:,}"]]
    return ReportTable("flow", "Cohort flow.", ["Subjects", "Number"], rows if result.n_subjects else [])
