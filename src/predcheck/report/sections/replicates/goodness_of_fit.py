"""The goodness-of-fit section."""

from predcheck.checks.replicates.goodness_of_fit import SPAN, FitResult
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import ReportFigure, Section, tabulate
from predcheck.report.sections.replicates.shared import record_count
from predcheck.words import listing, number


def section(result: FitResult, settings: FigureSettings) -> Section:
    options = result.options
    size = record_count(result.n_records, result.n_subjects)
    rows = result.summary[result.summary["residual"] == result.summary["residual"].iloc[-1]]
    mean, square = (
        (values * rows["n"]).sum() / rows["n"].sum() for values in (rows["mean"], rows["rms"] ** 2)
    )
    finding = (
        f"{rows['residual'].iloc[0]} has mean {number(mean, 2)} and root mean square {number(square**0.5)}"
        f" over {size}."
    )
    used = listing(filter(None, (options.pred, options.ipred, options.residual)))
    columns = {
        "Residual": lambda row: row["residual"],
        "Records": lambda row: f"{row['n']:,}",
        "Mean": lambda row: number(row["mean"]),
        "Root mean square": lambda row: number(row["rms"]),
    }
    figures = [ReportFigure("overview", f"Goodness of fit. Dashed lines mark agreement. {size}.")]
    if result.n_subjects and (options.pred or options.ipred):
        figures.append(
            ReportFigure(
                "individuals", "Individual profiles. Points are the observations.", shows_individuals=True
            )
        )
    return Section(
        "Goodness of fit",
        finding,
        finding,
        [
            f"{used} were taken from the table as they are. Trends are local linear fits with tricube weights"
            f" and a span of {SPAN}."
        ],
        figures,
        [
            tabulate(
                "residuals", "The size of the residuals.", result.summary, result.strata, settings, columns
            )
        ],
    )
