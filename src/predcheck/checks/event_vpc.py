"""The predictive check of a time to an event: Kaplan-Meier curves of the data and of each replicate."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field

from predcheck.arrays import Floats
from predcheck.checks.comparison import BandOptions, SimulationResult, compare
from predcheck.checks.result import Check, exclusion_table, part_numbers, stacked
from predcheck.data.columns import as_numbers
from predcheck.data.event_study import EventStudy
from predcheck.data.events import EventOptions
from predcheck.data.reading import TableLike
from predcheck.data.replicates import as_replicates
from predcheck.errors import check_limit
from predcheck.numerics.cells import ratio
from predcheck.numerics.kaplan_meier import at_risk, survival
from predcheck.options import Numbers, documented, validated

_GRID_STEPS = 100


class EventVpcOptions(BandOptions, EventOptions):
    times: Numbers = Field(
        (), description="Where curves are compared; by default in 100 steps over the follow-up."
    )
    covariate: str | None = Field(
        None, description="Compare this baseline column's mean among those at risk instead."
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class EventResult(SimulationResult):
    """`summary` has the curves at the grid times, and `curve` the observed one at every time of its own."""

    check: ClassVar[str] = "event_vpc"

    options: EventVpcOptions
    curve: pd.DataFrame


def _statistic(time: Floats, is_event: Any, grid: Floats, covariate: Floats | None) -> Floats:
    if covariate is None:
        return survival(time, is_event, grid)
    # Rounding keeps equal risk sets tied, which the order of summing would not.
    centre, scale = covariate.mean(), np.ptp(covariate) or 1
    return np.asarray(
        centre
        + scale * np.round(ratio(at_risk(time, grid, (covariate - centre) / scale), at_risk(time, grid)), 11)
    )


def _curve(time: Floats, is_event: Any, covariate: Floats | None) -> dict[str, Any]:
    own, position = np.unique(np.append(0, time), return_inverse=True)
    n_events = np.bincount(position[1:], is_event[0], len(own)).astype(int)
    return {
        "time": own,
        "observed": _statistic(time, is_event, own, covariate)[0],
        "n_at_risk": at_risk(time, own)[0],
        "n_events": n_events,
        "n_censored": np.bincount(position[1:], minlength=len(own)) - n_events,
    }


@documented(EventVpcOptions)
def event_vpc(observed: TableLike, simulated: Any, **options: Any) -> EventResult:
    """Compare the Kaplan-Meier curve with the curves of replicates of the same subjects.

    Parameters
    ----------
    observed, simulated : frame or path
        Event and censoring rows, or a dense grid. `Replicates(x=, y=)` names the simulated time and event.
    """
    settings = validated(EventVpcOptions, options)
    by = list(dict.fromkeys(settings.by))
    study = EventStudy.of(
        observed, as_replicates(simulated), settings, [*by, *filter(None, [settings.covariate])]
    )
    data, model, strata = study.data, study.model, study.strata(by)
    covariate = None
    if settings.covariate:
        covariate = as_numbers(
            study.baseline(settings.covariate, "covariate"), f"Column {settings.covariate}"
        )
    grid = (
        np.unique(settings.times)
        if settings.times
        else np.unique(np.linspace(0, data.time.max(), _GRID_STEPS + 1))
    )
    check_limit("grid times", len(grid), "The option times")
    statistics, keys, curves, is_past = [], [], [], []
    for members in strata.members():
        time, is_event = (
            np.vstack([getattr(side, name)[:, members] for side in (data, model)])
            for name in ("time", "is_event")
        )
        own_covariate = None if covariate is None else covariate[members]
        statistics.append(_statistic(time, is_event, grid, own_covariate))
        keys.append({"time": grid, "n_at_risk": at_risk(time[:1], grid)[0]})
        curves.append(_curve(time[:1], is_event[:1], own_covariate))
        is_past.append((grid > time[0].max()) & (statistics[-1][0] != 0))
    every = np.hstack(statistics)
    columns, p_value = compare(every[0], every[1:], settings)
    for name in (
        "observed",
        "excess",
        "position",
    ):  # The carried-forward curve is tested, but is no estimate.
        columns[name] = np.where(
            np.concatenate(is_past), np.array(None if name == "position" else np.nan), columns[name]
        )
    times = stacked(keys)
    return EventResult(
        options=settings,
        strata=tuple(strata.keys),
        summary=strata.table(
            part_numbers(keys), {"time": times["time"], **columns, "n_at_risk": times["n_at_risk"]}
        ),
        curve=strata.table(part_numbers(curves), stacked(curves)),
        exclusions=exclusion_table(study.exclusions),
        notes=study.notes,
        inputs=study.tables,
        p_value=p_value,
        n_records=study.n_records,
        n_subjects=study.n_subjects,
        n_replicates=len(model.time),
    )


CHECK = Check(event_vpc, EventVpcOptions, ("observed", "simulated"))
