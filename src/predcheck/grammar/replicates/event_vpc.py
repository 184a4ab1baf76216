"""The time-to-event VPC in the grammar."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from mizani.breaks import breaks_extended
from plotnine import aes, ggplot

from predcheck.checks.replicates.event_vpc.check import EventResult
from predcheck.grammar.figures.assembly import FigureRecipe, Panels, by_strata, finish
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.theme import INK
from predcheck.grammar.layers.margins import geom_edge_text
from predcheck.grammar.layers.parts import Marks, Part, keyed
from predcheck.grammar.replicates import shared as banded
from predcheck.grammar.replicates.shared import SimulationStat, as_line


def _curve(result: EventResult) -> pd.DataFrame:
    curve = result.curve
    # Those who leave at a time still count in its mean, so the step from there has the next value.
    after = curve["observed"].shift(-1).where(curve["time"].diff(-1) < 0, curve["observed"])
    return curve.assign(x=curve["time"], y=after if result.options.covariate else curve["observed"])


def _ticks(result: EventResult) -> list[float]:
    last = result.curve["time"].max()
    return [float(tick) for tick in breaks_extended(5)((0, last)) if 0 <= tick <= last]


def _at_risk(result: EventResult) -> Marks:
    ticks, keys = _ticks(result), list(result.strata)
    parts = []
    for _, curve in result.curve.groupby(keys, observed=True) if keys else [((), result.curve)]:
        n = np.append(curve["n_at_risk"], 0)[np.searchsorted(curve["time"], ticks)]
        parts.append(curve[keys].iloc[[0] * len(ticks)].assign(x=ticks, y=-np.inf, label=n))
    return Marks(pd.concat(parts))


def _title(result: EventResult, settings: FigureSettings) -> str:
    options = result.options
    if options.covariate:
        return f"Mean {settings.name_of(options.covariate)} of those at risk"
    return (
        "Probability of no event"
        if options.occurrence == 1
        else f"Probability of fewer than {options.occurrence} events"
    )


class stat_event_vpc(SimulationStat):
    """`event_vpc` with time as `x` and the event flag as `y`. Arguments are as for `stat_vpc`."""

    check = "event_vpc"
    computable_roles = ()
    parts = {
        "observed": Part(
            lambda r: as_line(_curve(r), "y", "Observed", "solid"), "step", banded.OBSERVED_STYLE
        ),
        "ribbon": banded.BINNED_PARTS["ribbon"],
        "simulated": banded.BINNED_PARTS["simulated"],
        "envelope": banded.BINNED_PARTS["envelope"],
        "censored": Part(
            lambda r: keyed(_curve(r)[r.curve["n_censored"] > 0], "shape", "Censored", "|"),
            "point",
            {"color": INK, "size": 2, "stroke": 0.4},
        ),
        "at_risk": Part(_at_risk, geom_edge_text, {"heading": "At risk", "show_legend": False}),
    }

    def as_options(self, roles: Mapping[str, str]) -> dict[str, str]:
        return {{"x": "time", "y": "event"}.get(role, role): column for role, column in roles.items()}

    def axis_titles(self, result: EventResult) -> dict[str, str]:
        return {"x": result.options.time, "y": _title(result, FigureSettings())}

    def default_scales(self, result: EventResult) -> dict[str, dict[str, Any]]:
        return {"x": {"breaks": _ticks(result)}}


def geom_event_vpc(
    simulated: Any,
    mapping: aes | None = None,
    data: Any = None,
    *,
    marks: bool = True,
    at_risk: bool = True,
    envelope: bool = False,
    **options: Any,
) -> list[Any]:
    """The Kaplan-Meier curve with its band, censoring `marks` and numbers `at_risk`; see `stat_event_vpc`."""
    parts = [
        "ribbon",
        *["envelope"] * envelope,
        "simulated",
        "observed",
        *["censored"] * marks,
        *["at_risk"] * at_risk,
    ]
    return stat_event_vpc.layers(parts, simulated, mapping, data, **options)


def _figure(result: EventResult, settings: FigureSettings, panels: Panels) -> ggplot:
    return finish(
        geom_event_vpc(result, marks=settings.points, envelope=settings.envelope, only=panels.only),
        settings,
        panels,
        x=settings.x_label or settings.name_of(result.options.time),
        y=settings.y_label or _title(result, settings),
    )


FIGURES = {"curves": FigureRecipe(_figure, by_strata())}
