"""The horizon error's section."""

from functools import partial
from typing import Any

import pandas as pd

from predcheck.checks.cohort.horizon_error.check import HorizonResult
from predcheck.checks.cohort.horizon_error.uncertainty import ErrorOptions
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import Block, Bullets, ReportFigure, ReportTable, Section, stratum_name, tabulate
from predcheck.report.sections.cohort import shared as cohort
from predcheck.report.sections.cohort.shared import fixed, interval
from predcheck.words import capital, count, percent, signed

_MEAN_ONLY = (
    "This is calibration of the mean only: overprediction for some subjects can cancel underprediction for"
    " others."
)


def uncertainty(options: ErrorOptions, summary: pd.DataFrame) -> str:
    source = (
        f"{options.resamples:,} bootstrap resamples of subjects"
        if options.is_bootstrap
        else "each subject’s influence (the infinitesimal jackknife)"
    )
    cap = ""
    if summary["thin"].any():
        cap = (
            f" With fewer than {options.min_at_risk} at risk, that size is at most the number of subjects "
            "times their chance of remaining uncensored."
        )
    return (
        f"Standard errors come from {source}, and allow for the observed and predicted values sharing"
        f" subjects. Pointwise {percent(options.interval)} intervals are Wilson score intervals at the"
        f" effective sample size.{cap}"
    )


def _method(result: HorizonResult) -> list[str]:
    if not result.n_subjects:
        return [
            f"The error is the supplied observed probability minus the supplied mean prediction. {_MEAN_ONLY}"
        ]
    patterns = ""
    if result.options.findings == "clear":
        patterns = " Patterns in the errors are described only where they go beyond it."
    return [
        (
            f"The estimand is {cohort.estimand(result)}. It was estimated by the Aalen-Johansen method with"
            " exact ties, from follow-up after the origin. The error is that estimate minus the mean of the"
            " individual predictions of the same fixed cohort, so a negative error is overprediction."
            f" {_MEAN_ONLY}"
        ),
        (
            f"{uncertainty(result.options, result.summary)} The simultaneous band holds over all horizons "
            "and states of one subgroup and model (sup-t critical value, seed "
            f"{result.options.seed}).{patterns} {cohort.assumptions(result)}"
        ),
    ]


def _errors(result: HorizonResult, settings: FigureSettings) -> ReportTable:
    summary = result.summary
    columns = cohort.horizon_column(result)
    if summary["n_at_risk"].notna().any():
        columns["At risk"] = lambda row: f"{row['n_at_risk']:,.0f}" + "*" * row["thin"]
    columns |= {
        "Observed": lambda row: fixed(row["observed"]),
        "Predicted": lambda row: fixed(row["predicted"]),
        "Error": lambda row: signed(row["error"]),
    }
    for title, prefix in (("Pointwise interval", ""), ("Simultaneous band", "global_")):
        if summary[f"{prefix}lower"].notna().any():
            columns[title] = partial(interval, prefix=prefix)
    caption = (
        "Observed minus mean predicted probability."
        + f" * Fewer than {result.options.min_at_risk} at risk." * bool(summary["thin"].any())
    )
    caption += " A dash marks a horizon past the last follow-up." * bool(summary["error"].isna().any())
    return tabulate(
        "errors", caption, summary, [*result.strata, "state"], settings, columns, "{} gives every error."
    )


def _spans(result: HorizonResult, settings: FigureSettings) -> ReportTable:
    def whole(name: str, row: dict[str, Any]) -> str:
        return f"{row[name]:,}"

    strata = [name for name in result.strata if name != "model"]
    counted = [name for name in result.spans if name not in (*strata, "start", "end")]
    columns = {"Span": lambda row: f"{row['start']:.6g} to {row['end']:.6g}"}
    columns |= {
        "At risk at start" if name == "at_risk" else capital(name): partial(whole, name) for name in counted
    }
    caption = (
        "Follow-up in each span between horizons: those at risk just after its start, moves by destination, "
        "and censoring."
    )
    return tabulate(
        "spans",
        caption,
        result.spans,
        strata,
        settings,
        columns,
        "{} shows how much follow-up each horizon rests on.",
    )


def _coherence(result: HorizonResult, settings: FigureSettings) -> list[Block]:
    if not result.n_subjects:
        return []
    problems = [
        f"{': '.join(filter(None, (row['model'], row['state'], row['problem'])))}, for"
        f" {count(row['n_subjects'], 'subject')}"
        + (f" (such as {row['examples']})" if settings.points else "")
        for row in result.coherence.to_dict("records")
    ]
    if not problems:
        return [
            "The coherence checks found nothing: no probability outside 0 to 1, no impossible total over"
            " states, and no fall for a state that cannot be left."
        ]
    return ["Some predictions are incoherent:", Bullets([f"{capital(problem)}." for problem in problems])]


def section(result: HorizonResult, settings: FigureSettings) -> Section:
    summary, level = result.summary, percent(result.options.interval)
    row, brief = cohort.largest_error(result, summary, settings)
    brief += "." * (row is not None)
    n_banded, n_clear = (
        summary["global_lower"].notna().sum(),
        ((summary["global_lower"] > 0) | (summary["global_upper"] < 0)).sum(),
    )
    if n_banded:
        extent = f"excludes zero for {n_clear} of" if n_clear else "includes zero for all"
        brief += f" The {level} simultaneous band {extent} {count(n_banded, 'estimate')}."
    patterns = [
        ": ".join(
            filter(
                None, (stratum_name({name: row[name] for name in result.strata}, settings), row["sentence"])
            )
        )
        for row in result.findings.to_dict("records")
    ]
    marks = f"Bars are pointwise {level} intervals and the shading is the simultaneous band. " * bool(
        n_banded
    )
    figures = [
        ReportFigure(
            "error",
            "Observed minus mean predicted probability at each horizon. Negative values are overprediction."
            f" {marks}{cohort.description(result)}",
        ),
        ReportFigure(
            "curves",
            f"Observed and mean predicted probability at each horizon. {marks}Lines only join the horizons.",
        ),
    ]
    return Section(
        "Prediction error across horizons",
        brief,
        brief,
        _method(result),
        figures,
        [Bullets(patterns), *_coherence(result, settings)],
        [_errors(result, settings)],
        cohort=[cohort.flow(result), _spans(result, settings)],
    )
