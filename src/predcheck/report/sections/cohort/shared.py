"""Words and table columns that the checks on a cohort have in common."""

import math

import pandas as pd

from predcheck.checks.cohort.calibration import EVENTS_A_FIT, SmoothOptions
from predcheck.checks.cohort.cells.result import CohortResult
from predcheck.checks.cohort.horizon_error.uncertainty import ErrorOptions
from predcheck.checks.shared.keys import HORIZON, STATE
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import Columns, Row, stratum_namer
from predcheck.words import DASH, count, label, listing, percent, signed

NO_ERROR_ESTIMATED = "Every horizon lies past the last follow-up, so no error can be estimated."
SUBGROUP_PERFORMANCE = "Performance in subgroups"
"""A topic of TRIPOD+AI."""


def fixed(value: float, digits: int = 3) -> str:
    """A number to so many decimals, with a true minus sign."""
    if math.isnan(value):
        return DASH
    rounded = round(float(value), digits) + 0.0  # Adding zero turns −0 into 0.
    return f"{rounded:.{digits}f}".replace("-", "−")


def interval(row: Row, *, prefix: str = "", digits: int = 3) -> str:
    """The columns PREFIXlower and PREFIXupper, as "0.100 to 0.200"."""
    lower = row[f"{prefix}lower"]
    upper = row[f"{prefix}upper"]
    if math.isnan(lower):
        return DASH
    return f"{fixed(lower, digits)} to {fixed(upper, digits)}"


def estimate_with_interval(row: Row, column: str, *, digits: int = 3) -> str:
    """A column's value, with its interval in brackets if it has one."""
    estimate = fixed(row[column], digits)
    ends = interval(row, prefix=f"{column}_", digits=digits)
    if ends == DASH:
        return estimate
    return f"{estimate} ({ends})"


def horizon_column(result: CohortResult) -> Columns:
    """The column that leads a table with a row for each horizon."""
    header = "Horizon"
    if result.options.time_unit:
        header += f" ({result.options.time_unit})"
    return {header: lambda row: label(float(f"{row[HORIZON.name]:.6g}"))}


def error_columns() -> Columns:
    """The columns of an error and of the two probabilities whose difference it is."""
    return {
        "Observed": lambda row: fixed(row["observed"]),
        "Predicted": lambda row: fixed(row["predicted"]),
        "Error": lambda row: signed(row["error"]),
    }


def row_of_largest(table: pd.DataFrame, column: str) -> Row | None:
    """The row with the largest absolute value in a column, or None if the column has no value."""
    if table[column].isna().all():
        return None
    position = int(table[column].abs().argmax())
    # As in `tabulate`, this gives Python's floats. numpy's would round some halves the other way.
    (row,) = table.iloc[[position]].to_dict("records")
    return row


def cell_name(result: CohortResult, row: Row, settings: FigureSettings) -> str:
    """The cell that a row is about, such as "Dead at 5 years (Female)"."""
    name = f"{row[STATE.name]} at {row[HORIZON.name]:.6g}"
    if result.options.time_unit:
        name += f" {result.options.time_unit}"
    stratum_name = stratum_namer(result.stratum_keys, result.summary, settings)
    stratum = stratum_name(row)
    if stratum:
        name += f" ({stratum})"
    return name


def largest_error_clause(result: CohortResult, row: Row, settings: FigureSettings) -> str:
    """The start of a sentence on the row with the largest error. The caller ends it."""
    direction = "overprediction" if row["error"] < 0 else "underprediction"
    return (
        f"The largest error is {signed(row['error'])} ({direction}), for {cell_name(result, row, settings)}"
    )


def cohort_description(result: CohortResult) -> str:
    """A caption's sentence on who is in the cohort."""
    if not result.n_subjects:
        return "The estimates were supplied."
    start_states = listing(result.start_states, most=6, last="or")
    return (
        f"{count(result.n_subjects, 'subject')} in state {start_states} at the origin,"
        f" time {label(result.options.origin)}."
    )


def estimand(result: CohortResult) -> str:
    """The probability that is estimated, in words."""
    if result.options.estimand == "occupation":
        return "the probability of being in each state at the horizon"
    return "the probability of having entered each state by the horizon"


def smoother_method(options: SmoothOptions) -> str:
    """How a curve was fitted through pseudo-values."""
    span = f"a span wide enough for {EVENTS_A_FIT} events"
    if options.span:
        span = f"a span of {label(options.span)}"
    curve = f"The curve is a local linear fit with tricube weights, {span} and no robustness iterations"
    if options.curve == "guarded":
        curve += ", drawn only where there are subjects"
    return (
        f"{curve}; its {percent(options.interval)} band is pointwise."
        f" Points are the means of up to {options.groups} groups of equal size."
    )


def uncertainty_method(options: ErrorOptions, summary: pd.DataFrame) -> str:
    """How the standard errors and pointwise intervals of an error were computed."""
    source = "each subject’s influence (the infinitesimal jackknife)"
    if options.is_bootstrap:
        source = f"{options.resamples:,} bootstrap resamples of subjects"
    text = (
        f"Standard errors come from {source}, and allow for the observed and predicted values sharing"
        f" subjects. Pointwise {percent(options.interval)} intervals are Wilson score intervals at the"
        " effective sample size."
    )
    if summary["thin"].any():
        text += (
            f" With fewer than {options.min_at_risk} at risk, that size is at most the number of subjects"
            " times their chance of remaining uncensored."
        )
    return text
