"""The time-to-event VPC in the grammar."""

from collections.abc import Mapping
from typing import Literal, Unpack

import numpy as np
import pandas as pd
from mizani.breaks import breaks_extended
from plotnine import aes, ggplot

from predcheck.checks.replicates.event_vpc.check import TIME, EventResult, event_vpc
from predcheck.checks.replicates.event_vpc.options import EventVpcOptions
from predcheck.grammar.figures.assembly import assemble_figure
from predcheck.grammar.figures.recipe import FigureRecipe, Panels, panels_by_strata
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.layers.definition import ScaleArguments
from predcheck.grammar.layers.edge_text import geom_edge_text
from predcheck.grammar.layers.keywords import LayerData, Layers
from predcheck.grammar.layers.palette import INK
from predcheck.grammar.layers.parts import Marks, Part, switched_on, with_legend_entry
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
from predcheck.grammar.replicates.stat import SimulationStat
from predcheck.keywords import NumbersLike

_ABOUT_N_TICKS = 5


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
    curve = _observed_curve(result)
    return with_legend_entry(curve[curve["n_censored"] > 0], "Censored", shape="|")


def _on_the_grid(result: EventResult) -> pd.DataFrame:
    """Give the summary, whose times are those at which the replicates are compared."""
    return with_y_positions(result.summary.assign(x=result.summary[TIME.name], series=0))


def _ribbon(result: EventResult) -> Marks:
    return band(_on_the_grid(result), result.options.interval)


def _simulated(result: EventResult) -> Marks:
    return simulated_line(_on_the_grid(result))


def _envelope(result: EventResult) -> Marks:
    return envelope_lines(_on_the_grid(result))


def _ticks(result: EventResult) -> list[float]:
    """Give round times within the follow-up, for the x axis and the numbers at risk."""
    last_time = result.curve[TIME.name].max()
    round_times = breaks_extended(_ABOUT_N_TICKS)((0, last_time))
    return [float(time) for time in round_times if 0 <= time <= last_time]


def _at_risk(result: EventResult) -> Marks:
    ticks = _ticks(result)
    strata = list(result.strata)
    curves = [result.curve]
    if strata:
        curves = [curve for _, curve in result.curve.groupby(strata, observed=True)]

    rows = []
    for curve in curves:
        # Those at risk at a tick are those at the curve's next time. After its last time there are none.
        next_times = np.searchsorted(curve[TIME.name], ticks)
        n_at_risk = np.append(curve["n_at_risk"], 0)[next_times]
        stratum_for_each_tick = curve[strata].iloc[[0] * len(ticks)]
        rows.append(stratum_for_each_tick.assign(x=ticks, y=-np.inf, label=n_at_risk))
    return Marks(pd.concat(rows))


def _curve_title(result: EventResult, settings: FigureSettings) -> str:
    options = result.options
    if options.covariate:
        return f"Mean {settings.name_of(options.covariate)} of those at risk"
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
        "time": "a time at which a subject has an event or is censored",
        "observed": "the observed curve at that time",
        "n_at_risk": "the number of subjects at risk",
        "n_events": "the number of events",
        "n_censored": "the number of subjects censored",
    }
    parts = {
        "observed": Part(_observed, "step", OBSERVED_STYLE),
        "ribbon": Part(_ribbon, "ribbon", BAND_STYLE),
        "simulated": Part(_simulated, "line", SIMULATED_STYLE),
        "envelope": Part(_envelope, "line", SIMULATED_STYLE),
        "censored": Part(_censored, "point", {"color": INK, "size": 2, "stroke": 0.4}),
        "at_risk": Part(_at_risk, geom_edge_text, {"heading": "At risk", "show_legend": False}),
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

    def default_scales(self, result: EventResult) -> Mapping[str, ScaleArguments]:
        return {"x": {"breaks": _ticks(result)}}


def geom_event_vpc(
    simulated: SimulationSource,
    mapping: aes | None = None,
    data: LayerData = None,
    *,
    marks: bool = True,
    at_risk: bool = True,
    envelope: bool = False,
    **keywords: Unpack[EventKeywords],
) -> Layers:
    """The Kaplan-Meier curve with its band.

    Parameters
    ----------
    simulated, mapping, data
        As for `stat_event_vpc`.
    marks : bool
        Mark the times of censoring on the curve.
    at_risk : bool
        Write the numbers at risk under the curve.
    envelope : bool
        Draw the global envelope.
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
    return stat_event_vpc.for_parts(switched_on(switches), simulated, mapping, data, keywords)


def _figure(result: EventResult, settings: FigureSettings, panels: Panels) -> ggplot:
    return assemble_figure(
        geom_event_vpc(result, marks=settings.points, envelope=settings.envelope, only=panels.page_levels),
        settings,
        panels,
        x_title=settings.x_title(result.options.time),
        y_title=settings.y_label or _curve_title(result, settings),
    )


FIGURES = {"curves": FigureRecipe(_figure, panels_by_strata())}
