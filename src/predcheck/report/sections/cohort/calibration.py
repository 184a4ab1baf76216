"""The calibration section."""

from predcheck.checks.cohort.calibration import EVENTS_A_FIT, CalibrationResult, SmoothOptions
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import ReportFigure, Section, tabulate
from predcheck.report.sections.cohort import shared as cohort
from predcheck.report.sections.cohort.shared import estimate, fixed
from predcheck.words import label, percent


def smoother(options: SmoothOptions) -> str:
    span = (
        f"a span of {label(options.span)}"
        if options.span
        else f"a span wide enough for {EVENTS_A_FIT} events"
    )
    support = ", drawn only where there are subjects" if options.curve == "guarded" else ""
    return (
        f"The curve is a local linear fit with tricube weights, {span} and no robustness iterations{support};"
        f" its {percent(options.interval)} band is pointwise. Points are the means of up to {options.groups}"
        " groups of equal size."
    )


def section(result: CalibrationResult, settings: FigureSettings) -> Section:
    summary = result.summary
    finding = "Every horizon lies past the last follow-up, so calibration cannot be estimated."
    if summary["ici"].notna().any():
        worst = summary.loc[summary["ici"].idxmax()]
        finding = (
            f"The mean distance from perfect calibration (ICI) is at most {fixed(worst['ici'])}, for"
            f" {cohort.where(result, worst, settings)}, where chance alone would give a perfect model about"
            f" {fixed(worst['ici_perfect'])}. Observed over expected ranges from"
            f" {fixed(summary['oe'].min(), 2)} to {fixed(summary['oe'].max(), 2)}."
        )
    guards = ""
    if result.options.curve == "guarded":
        guards = (
            " The curve is kept within 0 to 1, and its band is at least Wilson’s at the smoother’s "
            "effective size."
        )
    method = (
        f"Jackknife pseudo-values of {cohort.estimand(result)} were set against the predictions."
        f" {smoother(result.options)}{guards} ICI, E50 and E90 are the mean, median and 90th percentile of"
        " the distance between the curve and the predictions. The ICI of a perfect model is the mean"
        " distance that the curve’s standard error alone gives. The slope comes from least squares on the"
        " pseudo-values with a complementary log-log link, and the intercept from a separate fit with the"
        f" slope fixed at 1. {cohort.assumptions(result)}"
    )
    columns = cohort.horizon_column(result) | {
        "O/E": lambda row: estimate(row, "oe", 2),
        "Intercept (SE)": lambda row: f"{fixed(row['intercept'], 2)} ({fixed(row['intercept_se'], 2)})",
        "Slope (SE)": lambda row: f"{fixed(row['slope'], 2)} ({fixed(row['slope_se'], 2)})",
        "ICI (if perfect)": lambda row: f"{fixed(row['ici'])} ({fixed(row['ici_perfect'])})",
        "E50": lambda row: fixed(row["e50"]),
        "E90": lambda row: fixed(row["e90"]),
    }
    caption = (
        f"Calibration at each horizon. {smoother(result.options)} Spikes along the axis show the distribution"
        " of the predictions."
    )
    table = tabulate(
        "indices",
        "Calibration indices. Beside each ICI is the one that a perfect model would show by chance.",
        summary,
        [*result.strata, "state"],
        settings,
        columns,
        "{} gives the indices.",
    )
    return Section(
        "Calibration by risk level", finding, finding, [method], [ReportFigure("curves", caption)], [table]
    )
