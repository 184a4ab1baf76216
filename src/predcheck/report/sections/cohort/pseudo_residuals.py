"""The section on the prediction error against a covariate."""

from predcheck.checks.cohort.pseudo_residuals import ResidualResult
from predcheck.checks.shared.keys import HORIZON, STATE
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import Columns, ReportFigure, ReportTable, Section, tabulate
from predcheck.report.sections.cohort import shared
from predcheck.report.sections.cohort.assumptions import assumptions
from predcheck.words import number, signed


def section(result: ResidualResult, settings: FigureSettings) -> Section:
    """The curve of the residuals, and their means in groups of the covariate."""
    covariate = settings.name_of(result.options.covariate)
    finding = _finding(result, covariate, settings)
    smoother = shared.smoother_method(result.options)
    method = (
        f"A subject’s residual is their jackknife pseudo-value of {shared.estimand(result)}, minus their"
        f" prediction. {smoother} {assumptions(result)}"
    )
    caption = f"Observed minus predicted probability against {covariate}. {smoother}"
    return Section(
        title=f"Prediction error against {covariate}",
        brief=finding,
        finding=finding,
        method=[method],
        figures=[ReportFigure(name="residuals", caption=caption)],
        details=[_group_table(result, covariate, settings)],
        reporting_topics=[shared.SUBGROUP_PERFORMANCE],
    )


def _finding(result: ResidualResult, covariate: str, settings: FigureSettings) -> str:
    worst = shared.row_of_largest(result.summary, "error")
    if worst is None:
        return shared.NO_ERROR_ESTIMATED
    largest_error = shared.largest_error_clause(result, worst, settings)
    return f"{largest_error}, in the group with mean {covariate} {number(worst['x'])}."


def _group_table(result: ResidualResult, covariate: str, settings: FigureSettings) -> ReportTable:
    columns: Columns = {
        f"Mean {covariate}": lambda row: number(row["x"]),
        "Subjects": lambda row: f"{row['n']:,}",
        "Error": lambda row: signed(row["error"]),
        "Interval": shared.interval,
    }
    return tabulate(
        result.summary,
        name="groups",
        caption="Mean residuals in groups.",
        columns=columns,
        groups=[*result.stratum_keys, HORIZON, STATE],
        settings=settings,
    )
