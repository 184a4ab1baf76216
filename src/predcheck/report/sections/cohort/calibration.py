"""The section on calibration by risk level."""

from predcheck.checks.cohort.calibration import CalibrationResult
from predcheck.checks.cohort.cells.censoring import BY_RISK
from predcheck.checks.cohort.cells.risk_strata import FEW_AT_RISK
from predcheck.checks.shared.keys import STATE
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import Columns, ReportFigure, ReportTable, Section, tabulate
from predcheck.report.sections.cohort import shared
from predcheck.report.sections.cohort.assumptions import assumptions
from predcheck.report.sections.cohort.shared import fixed
from predcheck.report.sections.shared import drawn_parts


def section(result: CalibrationResult, settings: FigureSettings) -> Section:
    """The calibration curves and their indices."""
    finding = _finding(result, settings)
    caption = f"Calibration at each horizon. {shared.smoother_method(result.options)}"
    if "distribution" in drawn_parts(result, "curves", settings):
        caption += " Spikes along the axis show the distribution of the predictions."
    return Section(
        title="Calibration by risk level",
        brief=finding,
        finding=finding,
        method=[_method(result)],
        figures=[ReportFigure(name="curves", caption=caption)],
        results=[_index_table(result, settings)],
    )


def _finding(result: CalibrationResult, settings: FigureSettings) -> str:
    worst = shared.row_of_largest(result.summary, "ici")
    if worst is None:
        return "Every horizon lies past the last follow-up, so calibration cannot be estimated."
    ratios = result.summary["oe"]
    return (
        f"The mean distance from perfect calibration (ICI) is at most {fixed(worst['ici'])},"
        f" for {shared.cell_name(result, worst, settings)},"
        f" where chance alone would give a perfect model about {fixed(worst['ici_perfect'])}."
        f" Observed over expected ranges from {fixed(ratios.min(), 2)} to {fixed(ratios.max(), 2)}."
    )


def _method(result: CalibrationResult) -> str:
    sentences = [
        f"Jackknife pseudo-values of {shared.estimand(result)} were set against the predictions.",
        shared.smoother_method(result.options),
    ]
    if result.options.curve == "guarded":
        sentences.append(
            "The curve is kept within 0 to 1, and its band is at least Wilson’s at the smoother’s"
            " effective size."
        )
    sentences.append(
        "ICI, E50 and E90 are the mean, median and 90th percentile of the distance between the curve and"
        " the predictions. The ICI of a perfect model is the mean distance that the curve’s standard error"
        " alone gives. The slope comes from least squares on the pseudo-values with a complementary log-log"
        " link, and the intercept from a separate fit with the slope fixed at 1."
    )
    if (result.censoring["adjustment"] == BY_RISK).any():
        sentences.append(
            f"The slope’s standard error is widened for any stratum of risk with fewer than {FEW_AT_RISK} at"
            " risk."
        )
    sentences.append(assumptions(result))
    return " ".join(sentences)


def _index_table(result: CalibrationResult, settings: FigureSettings) -> ReportTable:
    columns: Columns = {
        **shared.horizon_column(result),
        "O/E": lambda row: shared.estimate_with_interval(row, "oe", digits=2),
        "Intercept (SE)": lambda row: f"{fixed(row['intercept'], 2)} ({fixed(row['intercept_se'], 2)})",
        "Slope (SE)": lambda row: f"{fixed(row['slope'], 2)} ({fixed(row['slope_se'], 2)})",
        "ICI (if perfect)": lambda row: f"{fixed(row['ici'])} ({fixed(row['ici_perfect'])})",
        "E50": lambda row: fixed(row["e50"]),
        "E90": lambda row: fixed(row["e90"]),
    }
    return tabulate(
        result.summary,
        name="indices",
        caption="Calibration indices. Beside each ICI is the one that a perfect model would show by chance.",
        columns=columns,
        groups=[*result.stratum_keys, STATE],
        settings=settings,
        lead="{} gives the indices.",
    )
