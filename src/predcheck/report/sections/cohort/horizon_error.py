"""The section on the prediction error across horizons."""

from collections.abc import Collection
from functools import partial

from predcheck.checks.cohort.horizon_error.check import HorizonResult
from predcheck.checks.shared.keys import MODEL, STATE
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import (
    Block,
    Bullets,
    Columns,
    ReportFigure,
    ReportTable,
    Row,
    Section,
    stratum_namer,
    tabulate,
)
from predcheck.report.sections.cohort import shared
from predcheck.report.sections.cohort.assumptions import assumptions
from predcheck.report.sections.shared import drawn_parts, joined
from predcheck.words import capital, count, percent

_MEAN_ONLY = (
    "This is calibration of the mean only: overprediction for some subjects can cancel underprediction for"
    " others."
)


def section(result: HorizonResult, settings: FigureSettings) -> Section:
    """The errors, their patterns and the cohort. A result of supplied estimates has no subjects."""
    finding = _finding(result, settings)
    return Section(
        title="Prediction error across horizons",
        brief=finding,
        finding=finding,
        method=_method(result),
        figures=_figures(result, settings),
        results=[_patterns(result, settings), *_coherence(result, settings)],
        details=[_error_table(result, settings)],
        cohort=[_flow_table(result), _follow_up_table(result, settings)],
    )


def _finding(result: HorizonResult, settings: FigureSettings) -> str:
    summary = result.summary
    worst = shared.row_of_largest(summary, "error")
    if worst is None:
        finding = shared.NO_ERROR_ESTIMATED
    else:
        finding = f"{shared.largest_error_clause(result, worst, settings)}."

    n_with_band = int(summary["global_lower"].notna().sum())
    if not n_with_band:
        return finding
    n_excluding_zero = ((summary["global_lower"] > 0) | (summary["global_upper"] < 0)).sum()
    band = f"The {percent(result.options.interval)} simultaneous band"
    estimates = count(n_with_band, "estimate")
    if n_excluding_zero:
        return f"{finding} {band} excludes zero for {n_excluding_zero} of {estimates}."
    return f"{finding} {band} includes zero for all {estimates}."


def _method(result: HorizonResult) -> list[str]:
    if not result.n_subjects:
        return [
            f"The error is the supplied observed probability minus the supplied mean prediction. {_MEAN_ONLY}"
        ]
    estimation = (
        f"The estimand is {shared.estimand(result)}. It was estimated by the Aalen-Johansen method with"
        " exact ties, from follow-up after the origin. The error is that estimate minus the mean of the"
        " individual predictions of the same fixed cohort, so a negative error is overprediction."
        f" {_MEAN_ONLY}"
    )
    uncertainty = [
        shared.uncertainty_method(result.options, result.summary),
        "The simultaneous band holds over all horizons and states of one subgroup and model"
        f" (sup-t critical value, seed {result.options.seed}).",
    ]
    if result.options.findings == "clear":
        uncertainty.append("Patterns in the errors are described only where they go beyond it.")
    uncertainty.append(assumptions(result))
    return [estimation, " ".join(uncertainty)]


def _intervals_caption(result: HorizonResult, parts: Collection[str]) -> str:
    """Given estimates may have no intervals."""
    sentences = []
    if "bars" in parts and result.summary["lower"].notna().any():
        sentences.append(f"Bars are pointwise {percent(result.options.interval)} intervals.")
    if "band" in parts and result.summary["global_lower"].notna().any():
        sentences.append("The shading is the simultaneous band.")
    return " ".join(sentences)


def _figures(result: HorizonResult, settings: FigureSettings) -> list[ReportFigure]:
    error_caption = joined(
        "Observed minus mean predicted probability at each horizon. Negative values are overprediction.",
        _intervals_caption(result, drawn_parts(result, "error", settings)),
        shared.cohort_description(result),
    )
    curves_caption = joined(
        "Observed and mean predicted probability at each horizon.",
        _intervals_caption(result, drawn_parts(result, "curves", settings)),
        "Lines only join the horizons.",
    )
    return [
        ReportFigure(name="error", caption=error_caption),
        ReportFigure(name="curves", caption=curves_caption),
    ]


def _patterns(result: HorizonResult, settings: FigureSettings) -> Bullets:
    """The check's own sentences on the errors, each led by its stratum."""
    stratum_name = stratum_namer(result.stratum_keys, result.summary, settings)
    sentences = []
    for row in result.findings.to_dict("records"):
        sentences.append(joined(stratum_name(row), row["sentence"], by=": "))
    return Bullets(sentences)


def _coherence(result: HorizonResult, settings: FigureSettings) -> list[Block]:
    if not result.n_subjects:
        return []
    if result.coherence.empty:
        return [
            "The coherence checks found nothing: no probability outside 0 to 1, no impossible total over"
            " states, and no fall for a state that cannot be left."
        ]
    sentences = []
    for row in result.coherence.to_dict("records"):
        # A lone model may have no name, and a problem with the total has no state.
        problem = joined(row[MODEL.name], row[STATE.name], row["problem"], by=": ")
        problem += f", for {count(row['n_subjects'], 'subject')}"
        if settings.points:  # The examples are subjects' ids.
            problem += f" (such as {row['examples']})"
        sentences.append(f"{capital(problem)}.")
    return ["Some predictions are incoherent:", Bullets(sentences)]


def _at_risk_entry(row: Row) -> str:
    entry = f"{row['n_at_risk']:,.0f}"
    if row["thin"]:
        entry += "*"
    return entry


def _error_table(result: HorizonResult, settings: FigureSettings) -> ReportTable:
    """Supplied estimates may come without numbers at risk or intervals, which then get no column."""
    summary = result.summary
    columns = shared.horizon_column(result)
    if summary["n_at_risk"].notna().any():
        columns["At risk"] = _at_risk_entry
    columns |= shared.error_columns()
    if summary["lower"].notna().any():
        columns["Pointwise interval"] = shared.interval
    if summary["global_lower"].notna().any():
        columns["Simultaneous band"] = partial(shared.interval, prefix="global_")

    caption = "Observed minus mean predicted probability."
    if summary["thin"].any():
        caption += f" * Fewer than {result.options.min_at_risk} at risk."
    if summary["error"].isna().any():
        caption += " A dash marks a horizon past the last follow-up."
    return tabulate(
        summary,
        name="errors",
        caption=caption,
        columns=columns,
        groups=[*result.stratum_keys, STATE],
        settings=settings,
        lead="{} gives every error.",
    )


def _flow_table(result: HorizonResult) -> ReportTable:
    """From the subjects in the histories, through each exclusion, to those in the cohort."""
    rows = []
    if result.n_subjects:
        n_in_histories = result.n_subjects + int(result.exclusions["n"].sum())
        rows.append(["In the event histories", f"{n_in_histories:,}"])
        for reason, n_excluded in result.exclusions.itertuples(index=False):
            rows.append([capital(reason), f"−{n_excluded:,}"])
        rows.append(["In the cohort", f"{result.n_subjects:,}"])
    return ReportTable(name="flow", caption="Cohort flow.", header=["Subjects", "Number"], rows=rows)


def _count_entry(column: str, row: Row) -> str:
    return f"{row[column]:,}"


def _follow_up_table(result: HorizonResult, settings: FigureSettings) -> ReportTable:
    """The models share their subjects, so the counts are split by subgroup only."""
    columns: Columns = {"Span": lambda row: f"{row['start']:.6g} to {row['end']:.6g}"}
    not_counts = {"start", "end", *(key.name for key in result.subgroup_keys)}
    for column in result.spans.columns:
        if column not in not_counts:
            header = "At risk at start" if column == "at_risk" else capital(column)
            columns[header] = partial(_count_entry, column)
    caption = (
        "Follow-up in each span between horizons: those at risk just after its start, moves by destination,"
        " and censoring."
    )
    return tabulate(
        result.spans,
        name="spans",
        caption=caption,
        columns=columns,
        groups=result.subgroup_keys,
        settings=settings,
        lead="{} shows how much follow-up each horizon rests on.",
    )
