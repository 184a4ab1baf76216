"""The section on the predictive check of categories."""

from predcheck.checks.replicates.categorical_vpc.check import CategoricalResult
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import Columns, ReportFigure, ReportTable, Section
from predcheck.report.sections.replicates import shared, tables
from predcheck.report.sections.shared import drawn_parts, joined
from predcheck.words import capital, label


def section(result: CategoricalResult, settings: FigureSettings) -> Section:
    """The share of each level in each bin, against the replicates'."""
    options = result.options
    relation = "at or below" if options.cumulative else "at"
    outcome = settings.y_label or settings.name_of(options.y)
    share = f"share of records {relation} each level of {outcome}"
    caption = joined(
        f"Predictive check of the {share}.",
        shared.band_caption(result, "shares", drawn_parts(result, "shares", settings), settings),
        shared.size_caption(result),
        f"{capital(shared.bin_rule(options))}.",
    )
    method = (
        f"{shared.bin_method(options)}"
        f" The {share} was taken in each bin, over the levels of both the data and the simulation."
    )
    finding = shared.main_finding(result, "shares", result.summary["position"])
    return Section(
        title="Categorical predictive check",
        brief=finding.brief,
        finding=finding.full,
        method=[method, shared.band_method(result)],
        figures=[ReportFigure(name="shares", caption=caption)],
        results=[_outside_table(result, settings)],
        details=[tables.bin_table(result.bins, options, groups=result.stratum_keys, settings=settings)],
    )


def _outside_table(result: CategoricalResult, settings: FigureSettings) -> ReportTable:
    leading_columns: Columns = {
        **tables.bin_place_columns(result.options.x),
        "Level": lambda row: label(row["category"]),
    }
    return tables.outside_table(
        result.summary,
        summaries="shares",
        leading_columns=leading_columns,
        groups=result.stratum_keys,
        settings=settings,
    )
