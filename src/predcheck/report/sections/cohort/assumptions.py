"""What a check on a cohort assumes of censoring, sampling and the model, in words."""

import pandas as pd

from predcheck.checks.cohort.cells.censoring import (
    BY_COX,
    BY_RISK,
    BY_STRATA,
    BY_WEIGHTS,
    TREND_LEVEL,
    column_name,
)
from predcheck.checks.cohort.cells.result import CohortResult
from predcheck.checks.cohort.horizon_error.uncertainty import ErrorOptions
from predcheck.words import listing, p_statement


def assumptions(result: CohortResult, *, uses_weights: bool = False) -> str:
    """The sentences that end a method.

    `uses_weights` is for a measure that weights subjects, rather than estimating by Aalen-Johansen.
    """
    options = result.options
    sentences = [_censoring_assumption(result, uses_weights=uses_weights)]
    if options.weights:
        sentences.append(
            f"A subject’s {options.weights} at the origin is a sampling weight, of both outcome and"
            " prediction."
        )
    if isinstance(options, ErrorOptions) and options.refit:
        sentences.append("Subjects are assumed independent, and the model is refitted in each resample.")
    else:
        sentences.append("Subjects are assumed independent, and the model is treated as fixed.")
    return " ".join(sentences)


def _censoring_assumption(result: CohortResult, *, uses_weights: bool) -> str:
    options = result.options
    adjustments = set(result.censoring["adjustment"])
    assumed = "Censoring is assumed independent of the outcome"
    covariates = listing(column_name(covariate) for covariate in options.censoring_by)
    if BY_WEIGHTS in adjustments:
        return f"{assumed} given the weights in {options.weights}, which are treated as known."
    if BY_STRATA in adjustments:
        return f"{assumed} within each stratum of {covariates}."
    if BY_COX in adjustments:
        product = "the weights" if uses_weights else "the strata over which estimates were averaged"
        return f"{assumed} given {covariates}. A Cox model of censoring on these gives {product}."
    if options.censoring == "independent":
        return f"{assumed}."
    if result.censoring["p_value"].isna().all():
        return f"{assumed}; its dependence on predicted risk could not be tested."
    return _trend_test_outcome(result.censoring)


def _trend_test_outcome(censoring: pd.DataFrame) -> str:
    """What the test of censoring against predicted risk found. The table has a row for each subgroup."""
    adjusted = censoring[censoring["adjustment"] == BY_RISK]
    if len(censoring) == 1:
        evidence = f"({p_statement(censoring['p_value'].iloc[0])})"
    elif adjusted.empty:
        evidence = f"in any group at p < {TREND_LEVEL}"
    else:
        evidence = f"in {len(adjusted)} of {len(censoring)} groups at p < {TREND_LEVEL}"

    if adjusted.empty:
        return (
            f"A log-rank test did not show censoring to depend on predicted risk {evidence}, and it is"
            " assumed independent of the outcome."
        )
    return (
        f"A log-rank test showed censoring to depend on predicted risk {evidence}. Estimates were therefore"
        f" averaged over up to {adjusted['n_strata'].max()} strata of that risk, merged as their follow-up"
        " thinned, and censoring is assumed independent of the outcome within them."
    )
