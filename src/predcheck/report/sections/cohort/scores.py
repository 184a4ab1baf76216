"""The section on the Brier score and the AUC."""

import pandas as pd

from predcheck.checks.cohort.scores import ScoresResult
from predcheck.checks.shared.keys import STATE
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import Columns, ReportFigure, ReportTable, Section, tabulate
from predcheck.report.sections.cohort import shared
from predcheck.report.sections.cohort.assumptions import assumptions
from predcheck.report.sections.cohort.shared import fixed
from predcheck.report.sections.shared import p_text
from predcheck.words import listing, percent

_SCORE_NAMES = {"brier": "Brier", "ipa": "Scaled Brier", "auc": "AUC"}


def section(result: ScoresResult, settings: FigureSettings) -> Section:
    """The scores of each model, and the differences between models."""
    finding = (
        f"Over all states and horizons the AUC ranges {_range(result.summary['auc'])},"
        f" and the scaled Brier score {_range(result.summary['ipa'])}."
    )
    caption = (
        f"Scores at each horizon, with {percent(result.options.interval)} confidence intervals."
        f" Lower is better for the Brier score, higher for the others. {shared.cohort_description(result)}"
    )
    return Section(
        title="Accuracy and discrimination",
        brief=finding,
        finding=finding,
        method=[_method(result)],
        figures=[ReportFigure(name="scores", caption=caption)],
        details=[_score_table(result, settings), _difference_table(result, settings)],
    )


def _range(scores: pd.Series) -> str:
    return f"from {fixed(scores.min())} to {fixed(scores.max())}"


def _method(result: ScoresResult) -> str:
    weights = "the inverse of their chance of remaining uncensored"
    if result.censoring_states:
        weights += f", estimated within the current state ({listing(result.censoring_states, last='or')})"
    return (
        f"Scores refer to {shared.estimand(result)}. Subjects whose state is known are weighted by {weights}."
        " The scaled Brier score is the share of a covariate-free model’s Brier score that the model removes."
        " The AUC compares those in the state with all others, competing events included."
        " Standard errors use influence functions that include the estimation of the weights."
        f" {assumptions(result, uses_weights=True)}"
    )


def _score_table(result: ScoresResult, settings: FigureSettings) -> ReportTable:
    columns: Columns = {
        **shared.horizon_column(result),
        _SCORE_NAMES["brier"]: lambda row: shared.estimate_with_interval(row, "brier"),
        _SCORE_NAMES["ipa"]: lambda row: shared.estimate_with_interval(row, "ipa"),
        _SCORE_NAMES["auc"]: lambda row: shared.estimate_with_interval(row, "auc"),
    }
    return tabulate(
        result.summary,
        name="scores",
        caption=f"Scores with {percent(result.options.interval)} confidence intervals.",
        columns=columns,
        groups=[*result.stratum_keys, STATE],
        settings=settings,
    )


def _difference_table(result: ScoresResult, settings: FigureSettings) -> ReportTable:
    columns: Columns = {
        **shared.horizon_column(result),
        "Score": lambda row: _SCORE_NAMES[row["score"]],
        "Minus": lambda row: row["reference"],
        "Difference": lambda row: fixed(row["difference"], 4),
        "Interval": lambda row: shared.interval(row, digits=4),
        "p-value": lambda row: p_text(row["p_value"]),
    }
    return tabulate(
        result.differences,
        name="differences",
        caption="Paired differences between models.",
        columns=columns,
        groups=[*result.stratum_keys, STATE],
        settings=settings,
    )
