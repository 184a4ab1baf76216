"""The section on residuals against a covariate."""

from predcheck.checks.cohort.pseudo_residuals import ResidualResult
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import ReportFigure, Section, tabulate
from predcheck.report.sections.cohort import shared as cohort
from predcheck.report.sections.cohort.calibration import smoother
from predcheck.words import number, signed


def section(result: ResidualResult, settings: FigureSettings) -> Section:
    covariate = settings.name_of(result.options.covariate)
    row, finding = cohort.largest_error(result, result.summary, settings)
    if row is not None:
        finding += f", in the group with mean {covariate} {number(row['x'])}."
    method = (
        f"A subject’s residual is their jackknife pseudo-value of {cohort.estimand(result)}, minus their"
        f" prediction. {smoother(result.options)} {cohort.assumptions(result)}"
    )
    columns = {
        f"Mean {covariate}": lambda row: number(row["x"]),
        "Subjects": lambda row: f"{row['n']:,}",
        "Error": lambda row: signed(row["error"]),
        "Interval": cohort.interval,
    }
    table = tabulate(
        "groups",
        "Mean residuals in groups.",
        result.summary,
        [*result.strata, "horizon", "state"],
        settings,
        columns,
    )
    caption = f"Observed minus predicted probability against {covariate}. {smoother(result.options)}"
    return Section(
        f"Prediction error against {covariate}",
        finding,
        finding,
        [method],
        [ReportFigure("residuals", caption)],
        [],
        [table],
    )
