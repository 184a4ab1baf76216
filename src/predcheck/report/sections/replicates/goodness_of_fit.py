"""The section on goodness of fit."""

from predcheck.checks.replicates.goodness_of_fit import SPAN, FitResult
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import Columns, ReportFigure, ReportTable, Section, tabulate
from predcheck.report.sections.replicates.shared import record_count
from predcheck.report.sections.shared import drawn_parts, joined
from predcheck.words import listing, number


def section(result: FitResult, settings: FigureSettings) -> Section:
    """The observations and residuals against the predictions."""
    options = result.options
    records = record_count(result.n_records, result.n_subjects)
    finding = _finding(result, records)
    columns_used = [column for column in (options.pred, options.ipred, options.residual) if column]
    method = (
        f"{listing(columns_used)} were taken from the table as they are."
        f" Trends are local linear fits with tricube weights and a span of {SPAN}."
    )
    return Section(
        title="Goodness of fit",
        brief=finding,
        finding=finding,
        method=[method],
        figures=_figures(result, records, settings),
        results=[_residual_table(result, settings)],
    )


def _finding(result: FitResult, records: str) -> str:
    """The size of the summary's last kind of residual, pooled over the strata by their numbers of records."""
    summary = result.summary
    residual = summary["residual"].iloc[-1]
    strata = summary[summary["residual"] == residual]
    n_records = strata["n"].sum()
    mean = (strata["mean"] * strata["n"]).sum() / n_records
    mean_square = (strata["rms"] ** 2 * strata["n"]).sum() / n_records
    return (
        f"{residual} has mean {number(mean, 2)} and root mean square {number(mean_square**0.5)}"
        f" over {records}."
    )


def _figures(result: FitResult, records: str, settings: FigureSettings) -> list[ReportFigure]:
    has_reference = "reference" in drawn_parts(result, "overview", settings)
    caption = joined(
        "Goodness of fit.", "Dashed lines mark agreement." if has_reference else "", f"{records}."
    )
    figures = [ReportFigure(name="overview", caption=caption)]
    has_predictions = result.options.pred or result.options.ipred
    if result.n_subjects and has_predictions:
        caption = "Individual profiles. Points are the observations."
        figures.append(ReportFigure(name="individuals", caption=caption, shows_individuals=True))
    return figures


def _residual_table(result: FitResult, settings: FigureSettings) -> ReportTable:
    columns: Columns = {
        "Residual": lambda row: row["residual"],
        "Records": lambda row: f"{row['n']:,}",
        "Mean": lambda row: number(row["mean"]),
        "Root mean square": lambda row: number(row["rms"]),
    }
    return tabulate(
        result.summary,
        name="residuals",
        caption="The size of the residuals.",
        columns=columns,
        groups=result.stratum_keys,
        settings=settings,
    )
