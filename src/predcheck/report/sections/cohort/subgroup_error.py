"""The subgroup section."""

from predcheck.checks.cohort.subgroup_error import SubgroupResult
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import ReportFigure, Section, tabulate
from predcheck.report.sections.cohort import shared as cohort
from predcheck.report.sections.cohort.horizon_error import uncertainty
from predcheck.report.sections.cohort.shared import fixed, interval
from predcheck.words import percent, signed


def section(result: SubgroupResult, settings: FigureSettings) -> Section:
    row, finding = cohort.largest_error(result, result.summary, settings)
    if row is not None:
        finding += f", in the subgroup {settings.subgroup(row['variable'], row['level'])}."
    method = (
        f"The error in {cohort.estimand(result)} was estimated within each subgroup, by the Aalen-Johansen"
        f" method. {uncertainty(result.options, result.summary)} Intervals are not adjusted for the number "
        f"of subgroups. {cohort.assumptions(result)}"
    )
    columns = {
        "Subgroup": lambda row: settings.subgroup(row["variable"], row["level"]),
        "Subjects": lambda row: f"{row['n']:,}",
        "Observed": lambda row: fixed(row["observed"]),
        "Predicted": lambda row: fixed(row["predicted"]),
        "Error": lambda row: signed(row["error"]),
        "Interval": interval,
    }
    caption = (
        "Observed minus mean predicted probability in each subgroup. Bars are pointwise"
        f" {percent(result.options.interval)} intervals."
    )
    table = tabulate(
        "subgroups",
        "The error by subgroup.",
        result.summary,
        [*result.strata, "horizon", "state"],
        settings,
        columns,
    )
    return Section(
        "Prediction error by subgroup",
        finding,
        finding,
        [method],
        [ReportFigure("forest", caption)],
        [],
        [table],
    )
