"""The time-to-event VPC's section."""

from itertools import groupby

from predcheck.checks.replicates.event_vpc.check import EventResult
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import Bullets, ReportFigure, Section, stratum_name, tabulate
from predcheck.report.sections.replicates import shared as banded
from predcheck.words import number, ordinal


def _stretches(result: EventResult, settings: FigureSettings) -> list[str]:
    sentences = []
    rows = result.summary.to_dict("records")
    for (stratum, side), run in groupby(
        rows, lambda row: (stratum_name({key: row[key] for key in result.strata}, settings), row["position"])
    ):
        times = [row["time"] for row in run]
        if side in banded.OUTSIDE:
            sentences.append(
                f"{stratum + ': the' if stratum else 'The'} curve is {side} its interval at"
                f" {banded.span(times[0], times[-1])}."
            )
    return sentences


def section(result: EventResult, settings: FigureSettings) -> Section:
    options, times = result.options, result.summary["time"].unique()
    event = "first event" if options.occurrence == 1 else f"{ordinal(options.occurrence / 100)} event"
    curve = (
        f"mean {settings.name_of(options.covariate)} among those at risk of their {event}"
        if options.covariate
        else f"Kaplan-Meier curve of the time to the {event}"
    )
    method = (
        f"The {curve} was computed for the data and for each replicate of the same subjects, at {len(times)}"
        " common times. A subject without that event is censored at their last row."
    )
    if options.matches_follow_up:
        method += " The curves are compared only as far as both the data and the replicates are followed."
    columns = {
        "Time": lambda row: number(row["time"], 4),
        "At risk": lambda row: f"{row['n_at_risk']:,}",
        "Observed": lambda row: number(row["observed"]),
        "Simulated": lambda row: number(row["median"]),
        "Interval": lambda row: banded.span(row["lower"], row["upper"]),
    }
    shown = result.summary[result.summary["time"].isin(times[:: max(len(times) // 10, 1)])]
    return Section(
        "Time-to-event predictive check",
        *banded.verdict(result, "curve points"),
        [method, banded.band_method(result)],
        [
            ReportFigure(
                "curves",
                f"Predictive check of the {curve}. {banded.band_caption(result)} {banded.sizes(result)}",
            )
        ],
        [Bullets(_stretches(result, settings))],
        [tabulate("curve", f"The {curve}, at selected times.", shown, result.strata, settings, columns)],
    )
