"""The numerical predictive check's section."""

from predcheck.checks.replicates.npc import NpcResult
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import ReportFigure, Section, tabulate
from predcheck.report.sections.replicates import shared as banded
from predcheck.words import listing, number, percent


def section(result: NpcResult, settings: FigureSettings) -> Section:
    options = result.options
    method = (
        f"Each record has prediction intervals of {listing(map(percent, options.levels))} from its own"
        " replicates. The observations strictly below and above them were counted, and so were those of each"
        " replicate treated as the data."
    )
    columns = {
        "Level": lambda row: percent(row["level"]),
        "Side": lambda row: row["side"],
        "Records": lambda row: f"{row['count']:,}",
        "Observed (%)": lambda row: number(100 * row["observed"]),
        "Nominal (%)": lambda row: number(100 * row["expected"]),
        "Interval (%)": lambda row: banded.span(100 * row["lower"], 100 * row["upper"]),
        "Position": lambda row: row["position"],
    }
    groups = [*result.strata, *["bin"] * bool(result.summary["bin"].max() > 1)]
    caption = (
        "Coverage: the observations outside each prediction interval, over the nominal number. The band is"
        f" the pointwise {percent(options.interval)} prediction interval of that ratio."
        f" {banded.sizes(result)}"
    )
    table = tabulate(
        "coverage",
        "Observations outside their own prediction intervals.",
        result.summary,
        groups,
        settings,
        columns,
        "{} gives the counts.",
    )
    return Section(
        "Numerical predictive check",
        *banded.verdict(result, "coverage counts"),
        [method, banded.band_method(result)],
        [ReportFigure("coverage", caption)],
        [table],
        [banded.bin_table(result, settings)],
    )
