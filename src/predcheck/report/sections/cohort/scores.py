"""The scores' section."""

from functools import partial

from predcheck.checks.cohort.scores import ScoresResult
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import ReportFigure, Section, tabulate
from predcheck.report.sections.cohort import shared as cohort
from predcheck.report.sections.cohort.shared import estimate, fixed, interval
from predcheck.report.sections.replicates.shared import p_text
from predcheck.words import listing, percent

_NAMES = {"brier": "Brier", "ipa": "Scaled Brier", "auc": "AUC"}


def section(result: ScoresResult, settings: FigureSettings) -> Section:
    summary, level = result.summary, percent(result.options.interval)
    ranges = [f"from {fixed(summary[name].min())} to {fixed(summary[name].max())}" for name in ("auc", "ipa")]
    finding = (
        f"Over all states and horizons the AUC ranges {ranges[0]}, and the scaled Brier score {ranges[1]}."
    )
    within = ""
    if result.censoring_states:
        within = f", estimated within the current state ({listing(result.censoring_states, last='or')})"
    method = (
        f"Scores refer to {cohort.estimand(result)}. Subjects whose state is known are weighted by the"
        f" inverse of their chance of remaining uncensored{within}. The scaled Brier score is the share of a"
        " covariate-free model’s Brier score that the model removes. The AUC compares those in the state"
        " with all others, competing events included. Standard errors use influence functions that include"
        f" the estimation of the weights. {cohort.assumptions(result, uses_weights=True)}"
    )
    groups, horizon = [*result.strata, "state"], cohort.horizon_column(result)
    columns = horizon | {title: partial(estimate, name=name) for name, title in _NAMES.items()}
    paired = horizon | {
        "Score": lambda row: _NAMES[row["score"]],
        "Minus": lambda row: row["reference"],
        "Difference": lambda row: fixed(row["difference"], 4),
        "Interval": lambda row: interval(row, digits=4),
        "p-value": lambda row: p_text(row["p_value"]),
    }
    caption = (
        f"Scores at each horizon, with {level} confidence intervals. Lower is better for the Brier score,"
        f" higher for the others. {cohort.description(result)}"
    )
    return Section(
        "Accuracy and discrimination",
        finding,
        finding,
        [method],
        [ReportFigure("scores", caption)],
        [],
        [
            tabulate(
                "scores", f"Scores with {level} confidence intervals.", summary, groups, settings, columns
            ),
            tabulate(
                "differences",
                "Paired differences between models.",
                result.differences,
                groups,
                settings,
                paired,
            ),
        ],
    )
