"""The section on the prediction error by subgroup."""

from predcheck.checks.cohort.subgroup_error import SubgroupResult
from predcheck.checks.shared.keys import HORIZON, STATE
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import Columns, ReportFigure, ReportTable, Section, tabulate
from predcheck.report.sections.cohort import shared
from predcheck.report.sections.cohort.assumptions import assumptions
from predcheck.report.sections.shared import drawn_parts
from predcheck.words import percent


def section(result: SubgroupResult, settings: FigureSettings) -> Section:
    """The forest plot of the subgroups' errors, and its numbers."""
    finding = _finding(result, settings)
    method = (
        f"The error in {shared.estimand(result)} was estimated within each subgroup, by the Aalen-Johansen"
        f" method. {shared.uncertainty_method(result.options, result.summary)}"
        f" Intervals are not adjusted for the number of subgroups. {assumptions(result)}"
    )
    caption = "Observed minus mean predicted probability in each subgroup."
    if "bars" in drawn_parts(result, "forest", settings):
        caption += f" Bars are pointwise {percent(result.options.interval)} intervals."
    return Section(
        title="Prediction error by subgroup",
        brief=finding,
        finding=finding,
        method=[method],
        figures=[ReportFigure(name="forest", caption=caption)],
        details=[_subgroup_table(result, settings)],
        reporting_topics=[shared.SUBGROUP_PERFORMANCE],
    )


def _finding(result: SubgroupResult, settings: FigureSettings) -> str:
    worst = shared.row_of_largest(result.summary, "error")
    if worst is None:
        return shared.NO_ERROR_ESTIMATED
    subgroup = settings.subgroup(worst["variable"], worst["level"])
    return f"{shared.largest_error_clause(result, worst, settings)}, in the subgroup {subgroup}."


def _subgroup_table(result: SubgroupResult, settings: FigureSettings) -> ReportTable:
    columns: Columns = {
        "Subgroup": lambda row: settings.subgroup(row["variable"], row["level"]),
        "Subjects": lambda row: f"{row['n']:,}",
        **shared.error_columns(),
        "Interval": shared.interval,
    }
    return tabulate(
        result.summary,
        name="subgroups",
        caption="The error by subgroup.",
        columns=columns,
        groups=[*result.stratum_keys, HORIZON, STATE],
        settings=settings,
    )
