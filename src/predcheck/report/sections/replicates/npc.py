"""The section on the numerical predictive check."""

from predcheck.checks.replicates.npc import NpcResult
from predcheck.checks.shared.keys import BIN
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import Columns, ReportFigure, ReportTable, Section, tabulate
from predcheck.report.sections.replicates import shared, tables
from predcheck.report.sections.shared import drawn_parts, joined
from predcheck.words import listing, number, percent


def section(result: NpcResult, settings: FigureSettings) -> Section:
    """The counts of observations outside their own prediction intervals, against the replicates'."""
    options = result.options
    levels = listing(percent(level) for level in options.levels)
    method = (
        f"Each record has prediction intervals of {levels} from its own replicates."
        " The observations strictly below and above them were counted, and so were those of each replicate"
        " treated as the data."
    )
    caption = joined(
        "Coverage: the observations outside each prediction interval, over the nominal number.",
        shared.band_caption(result, "ratios", drawn_parts(result, "coverage", settings), settings),
        shared.size_caption(result),
    )
    finding = shared.main_finding(result, "coverage counts", result.summary["position"])
    return Section(
        title="Numerical predictive check",
        brief=finding.brief,
        finding=finding.full,
        method=[method, shared.band_method(result)],
        figures=[ReportFigure(name="coverage", caption=caption)],
        results=[_coverage_table(result, settings)],
        details=[tables.bin_table(result.bins, options, groups=result.stratum_keys, settings=settings)],
    )


def _coverage_table(result: NpcResult, settings: FigureSettings) -> ReportTable:
    columns: Columns = {
        "Level": lambda row: percent(row["level"]),
        "Side": lambda row: row["side"],
        "Records": lambda row: f"{row['count']:,}",
        "Observed (%)": lambda row: number(100 * row["observed"]),
        "Nominal (%)": lambda row: number(100 * row["expected"]),
        "Interval (%)": lambda row: shared.span(100 * row["lower"], 100 * row["upper"]),
        "Position": lambda row: row["position"],
    }
    groups = list(result.stratum_keys)
    if result.summary[BIN.name].max() > 1:
        groups.append(BIN)
    return tabulate(
        result.summary,
        name="coverage",
        caption="Observations outside their own prediction intervals.",
        columns=columns,
        groups=groups,
        settings=settings,
        lead="{} gives the counts.",
    )
