"""The time-to-event VPC in the grammar."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Literal, Unpack

import pandas as pd
from plotnine import aes, ggplot

from predcheck.checks.replicates.event_vpc.check import TIME, EventResult, event_vpc
from predcheck.checks.replicates.event_vpc.options import EventVpcOptions
from predcheck.errors import UnusedOption
from predcheck.grammar.figures.assembly import Design, assemble_figure
from predcheck.grammar.figures.recipe import (
    PANEL_LAYOUT,
    X_AXIS,
    Y_AXIS,
    FigureRecipe,
    Panels,
    panels_by_strata,
)
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.size import PanelShape
from predcheck.grammar.figures.switches import BAND, FigureParts
from predcheck.grammar.layers.keywords import LayerData, Layers
from predcheck.grammar.layers.margins.risk_rows import at_risk_marks
from predcheck.grammar.layers.margins.risk_table import geom_risk_table
from predcheck.grammar.layers.palette import INK
from predcheck.grammar.layers.parts import Entry, Marks, Part, switched_on, with_entry
from predcheck.grammar.replicates.keywords import SimulatedKeyword, SimulationKeywords, SimulationSource
from predcheck.grammar.replicates.marks import (
    BAND_STYLE,
    OBSERVED_STYLE,
    SIMULATED_STYLE,
    band,
    envelope_lines,
    observed_line,
    simulated_line,
    with_y_positions,
)
from predcheck.grammar.replicates.stat import BAND_VARIABLES, SimulationStat
from predcheck.keywords import NumbersLike

_COMPLEMENT_OF = {
    "y": "y",
    "ymin": "ymax",
    "ymax": "ymin",
    "observed": "observed",
    "median": "median",
    "lower": "upper",
    "upper": "lower",
    "global_lower": "global_upper",
    "global_upper": "global_lower",
}
"""For each column of an incidence curve's marks, the column of survival that it is one minus."""
_LEAST_PANEL_INCHES = 1.8
_NO_INCIDENCE = "for the mean of a covariate"


class EventKeywords(SimulationKeywords, total=False):
    time: str
    event: str
    occurrence: int
    times: NumbersLike
    covariate: str | None
    follow_up: Literal["matched", "simulated"] | None
    seed: int


class EventSourceKeywords(EventKeywords, SimulatedKeyword):
    pass


def _observed_curve(result: EventResult) -> pd.DataFrame:
    """Give the observed curve at each of its own times, with `y` as the step that starts there."""
    curve = result.curve
    heights = curve["observed"]
    if result.options.covariate:
        # Those who leave at a time still count in its mean, so the step from there has the next value.
        has_next_in_stratum = curve[TIME.name].diff(-1) < 0
        heights = heights.shift(-1).where(has_next_in_stratum, heights)
    return curve.assign(x=curve[TIME.name], y=heights)


def _observed(result: EventResult) -> Marks:
    return observed_line(_observed_curve(result))


def _censored(result: EventResult) -> Marks:
    """Mark the times of censoring. A covariate's mean takes a step at each, which would hide its mark."""
    curve = _observed_curve(result)
    if result.options.covariate:
        curve = curve.iloc[:0]
    entry = Entry("censored", "Censored", {"shape": "|"}, scale_keys={"shape": "Censored"})
    return with_entry(curve[curve["n_censored"] > 0], entry)


def _on_the_grid(result: EventResult) -> pd.DataFrame:
    """Give the summary, whose times are those at which the replicates are compared."""
    return with_y_positions(result.summary.assign(x=result.summary[TIME.name], series=0))


def _ribbon(result: EventResult) -> Marks:
    return band(_on_the_grid(result), result.options.interval)


def _simulated(result: EventResult) -> Marks:
    return simulated_line(_on_the_grid(result))


def _envelope(result: EventResult) -> Marks:
    return envelope_lines(_on_the_grid(result))


def _summary(result: EventResult) -> Marks:
    return Marks(_on_the_grid(result))


def _at_risk(result: EventResult) -> Marks:
    return at_risk_marks(result.curve, result.stratum_keys, time=TIME.name, number="n_at_risk", is_curve=True)


def _curve_title(result: EventResult, settings: FigureSettings) -> str:
    options = result.options
    if options.covariate:
        return f"Mean {settings.name_of(options.covariate)} of those at risk"
    if settings.cumulative_incidence:
        if options.occurrence == 1:
            return "Cumulative incidence"
        return f"Probability of {options.occurrence} or more events"
    if options.occurrence == 1:
        return "Probability of no event"
    return f"Probability of fewer than {options.occurrence} events"


class stat_event_vpc(SimulationStat[EventResult]):
    """`event_vpc` with time as `x` and the event flag as `y`.

    Parameters
    ----------
    source, mapping, data, part
        As for `stat_vpc`.
    **keywords
        The options of `event_vpc`, and the other keywords of `stat_vpc`.
    """

    check = staticmethod(event_vpc)
    options_model = EventVpcOptions
    INPUT_AES = {
        **SimulationStat.INPUT_AES,
        "x": "the time, TIME unless mapped",
        "y": "the event flag, DV unless mapped",
    }
    COMPUTABLE_AES = ()
    OPTION_OF_AES = {"x": "time", "y": "event"}
    COMPUTED_VARIABLES = {
        "time": "a time at which the curves are compared",
        **BAND_VARIABLES,
        "n_at_risk": "the number of subjects at risk",
    }
    parts = {
        "observed": Part(_observed, "step", OBSERVED_STYLE),
        "ribbon": Part(_ribbon, "ribbon", BAND_STYLE),
        "simulated": Part(_simulated, "line", SIMULATED_STYLE),
        "envelope": Part(_envelope, "line", SIMULATED_STYLE),
        "censored": Part(_censored, "point", {"color": INK, "size": 2, "stroke": 0.4}),
        "at_risk": Part(_at_risk, geom_risk_table, {"show_legend": False}),
        "summary": Part(_summary, "pointrange"),
    }

    def __init__(
        self,
        source: SimulationSource = None,
        mapping: aes | None = None,
        data: LayerData = None,
        *,
        part: str | None = None,
        **keywords: Unpack[EventSourceKeywords],
    ) -> None:
        super().__init__(source, mapping, data, part=part, **keywords)

    def axis_titles(self, result: EventResult) -> Mapping[str, str]:
        return {"x": result.options.time, "y": _curve_title(result, FigureSettings())}


def _as_incidence(marks_of: Callable[[EventResult], Marks], result: EventResult) -> Marks:
    """Give one minus each probability in a part's marks. The ends of a band change places."""
    if result.options.covariate:
        raise UnusedOption("cumulative_incidence", _NO_INCIDENCE)
    marks = marks_of(result)
    table = marks.table
    complements = {name: 1 - table[source] for name, source in _COMPLEMENT_OF.items() if source in table}
    return replace(marks, table=table.assign(**complements))


def _incidence_parts() -> dict[str, Part]:
    parts = dict(stat_event_vpc.parts)
    for name in parts.keys() - {"at_risk"}:
        parts[name] = replace(parts[name], marks=partial(_as_incidence, parts[name].marks))
    return parts


class _stat_incidence(stat_event_vpc):
    """As `stat_event_vpc`, but it draws one minus the curves."""

    parts = _incidence_parts()

    def axis_titles(self, result: EventResult) -> Mapping[str, str]:
        return {
            "x": result.options.time,
            "y": _curve_title(result, FigureSettings(cumulative_incidence=True)),
        }


def geom_event_vpc(
    simulated: SimulationSource,
    mapping: aes | None = None,
    data: LayerData = None,
    *,
    marks: bool = True,
    at_risk: bool = True,
    envelope: bool = False,
    cumulative_incidence: bool = False,
    **keywords: Unpack[EventKeywords],
) -> Layers:
    """The Kaplan-Meier curve with its band.

    Parameters
    ----------
    simulated, mapping, data
        As for `stat_event_vpc`.
    marks : bool
        Mark the times of censoring on a Kaplan-Meier curve.
    at_risk : bool
        Write the numbers at risk under the axis.
    envelope : bool
        Draw the global envelope.
    cumulative_incidence : bool
        Draw one minus the curves.
    **keywords
        As for `stat_event_vpc`.
    """
    switches = {
        "ribbon": True,
        "envelope": envelope,
        "simulated": True,
        "observed": True,
        "censored": marks,
        "at_risk": at_risk,
    }
    stat = _stat_incidence if cumulative_incidence else stat_event_vpc
    return stat.for_parts(switched_on(switches), simulated, mapping, data, keywords)


_PARTS = FigureParts(
    stat_event_vpc,
    [BAND, "envelope", "simulated", "observed", "censored", "at_risk"],
    of_individuals=["censored"],
    off=["envelope"],
)


def _figure(result: EventResult, settings: FigureSettings, panels: Panels) -> ggplot:
    parts = replace(_PARTS, stat=_stat_incidence) if settings.cumulative_incidence else _PARTS
    design = Design(
        x_title=settings.x_title(result.options.time),
        y_title=settings.y_label or _curve_title(result, settings),
        shape=PanelShape(least_width=_LEAST_PANEL_INCHES),
        n_legend_keys=4,
        n_lines_under_axis=1 + panels.count if "at_risk" in parts.drawn(settings) else 0,
    )
    return assemble_figure(parts, result, settings, panels, design)


def _reasons_to_refuse(result: EventResult) -> dict[str, str]:
    return {"cumulative_incidence": _NO_INCIDENCE} if result.options.covariate else {}


FIGURES = {
    "curves": FigureRecipe(
        description="the time-to-event VPC",
        build=_figure,
        panels=panels_by_strata(),
        parts=_PARTS,
        accepts=X_AXIS | Y_AXIS | PANEL_LAYOUT | {"points", "envelope", "cumulative_incidence"},
        reasons_to_refuse=_reasons_to_refuse,
    )
}
