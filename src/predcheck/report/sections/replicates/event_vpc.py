"""The section on the predictive check of a time to an event."""

from itertools import groupby

from predcheck.checks.replicates.event_vpc.check import EventResult
from predcheck.checks.replicates.event_vpc.options import EventVpcOptions
from predcheck.checks.replicates.pipeline.comparison import OUTSIDE
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import (
    Bullets,
    Columns,
    ReportFigure,
    ReportTable,
    Row,
    Section,
    stratum_namer,
    tabulate,
)
from predcheck.report.sections.replicates import shared, tables
from predcheck.report.sections.shared import drawn_parts, joined
from predcheck.words import number, ordinal

_TIMES_IN_TABLE = 10
"""A grid with at least twice as many is thinned to about this many for the table."""


def section(result: EventResult, settings: FigureSettings) -> Section:
    """The observed curve against the replicates'."""
    curve = _curve_name(result.options, settings)
    shown = (
        f"{curve}, drawn as one minus the curve"
        if settings.cumulative_incidence and not result.options.covariate
        else curve
    )
    bands = shared.band_caption(result, "curves", drawn_parts(result, "curves", settings), settings)
    caption = joined(f"Predictive check of the {shown}.", bands, shared.size_caption(result))
    finding = shared.main_finding(result, "curve points", result.summary["position"])
    return Section(
        title="Time-to-event predictive check",
        brief=finding.brief,
        finding=finding.full,
        method=[_method(result, curve), shared.band_method(result)],
        figures=[ReportFigure(name="curves", caption=caption)],
        results=[_stretches_outside(result, settings)],
        details=[_curve_table(result, curve, settings)],
    )


def _curve_name(options: EventVpcOptions, settings: FigureSettings) -> str:
    event = "first event"
    if options.occurrence != 1:
        event = f"{ordinal(options.occurrence / 100)} event"  # `ordinal` spells 0.02 as "2nd".
    if options.covariate:
        return f"mean {settings.name_of(options.covariate)} among those at risk of their {event}"
    return f"Kaplan-Meier curve of the time to the {event}"


def _method(result: EventResult, curve: str) -> str:
    n_times = result.summary["time"].nunique()
    text = (
        f"The {curve} was computed for the data and for each replicate of the same subjects,"
        f" at {n_times} common times. A subject without that event is censored at their last row."
    )
    if result.options.matches_follow_up:
        text += " The curves are compared only as far as both the data and the replicates are followed."
    return text


def _stretches_outside(result: EventResult, settings: FigureSettings) -> Bullets:
    """A sentence for each run of times over which a stratum's curve stays on one side of its interval."""
    stratum_name = stratum_namer(result.stratum_keys, result.summary, settings)

    def stratum_and_position(row: Row) -> tuple[str, str]:
        return stratum_name(row), row["position"]

    sentences = []
    for (stratum, position), rows in groupby(result.summary.to_dict("records"), stratum_and_position):
        if position not in OUTSIDE:
            continue
        times = [row["time"] for row in rows]
        curve = f"{stratum}: the curve" if stratum else "The curve"
        sentences.append(f"{curve} is {position} its interval at {shared.span(times[0], times[-1])}.")
    return Bullets(sentences)


def _curve_table(result: EventResult, curve: str, settings: FigureSettings) -> ReportTable:
    summary = result.summary
    times = summary["time"].unique()
    step = max(len(times) // _TIMES_IN_TABLE, 1)
    columns: Columns = {
        "Time": lambda row: number(row["time"], 4),
        "At risk": lambda row: f"{row['n_at_risk']:,}",
        **tables.comparison_columns(),
    }
    return tabulate(
        summary[summary["time"].isin(times[::step])],
        name="curve",
        caption=f"The {curve}, at selected times.",
        columns=columns,
        groups=result.stratum_keys,
        settings=settings,
    )
