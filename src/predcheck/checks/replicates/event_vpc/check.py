"""The predictive check of a time to an event: Kaplan-Meier curves of the data and of each replicate."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from predcheck.arrays import Bools, Floats
from predcheck.checks.replicates.event_vpc import follow_up as event_follow_up
from predcheck.checks.replicates.pipeline.comparison import (
    BandOptions,
    SimulationResult,
    Summaries,
    compare_in_blocks,
    stratum_keys,
)
from predcheck.checks.shared import privacy
from predcheck.checks.shared.keys import Key
from predcheck.checks.shared.result import exclusion_table, part_numbers, stacked
from predcheck.data.replicates.event_study import EventStudy
from predcheck.data.replicates.events import EventOptions, Outcomes
from predcheck.data.replicates.simulation import SimulatedLike, as_replicates
from predcheck.data.tables.columns import as_numbers
from predcheck.data.tables.reading import TableLike
from predcheck.errors import check_limit
from predcheck.keywords import NamesLike, NumbersLike, stated_options, with_options
from predcheck.numerics.replicates.kaplan_meier import at_risk, survival
from predcheck.numerics.shared.chunks import row_chunks
from predcheck.numerics.shared.quantiles import Method
from predcheck.numerics.shared.ratios import ratio
from predcheck.options import Numbers

_GRID_STEPS = 100
_MOST_KEPT = 2**22

TIME = Key("time")


class EventVpcOptions(BandOptions, EventOptions):
    times: Numbers = Field(
        (), description="Where curves are compared; by default in 100 steps over the follow-up."
    )
    covariate: str | None = Field(
        None, description="Compare this baseline column's mean among those at risk instead."
    )
    follow_up: Literal["matched", "simulated"] | None = Field(
        None,
        description="'matched' censors the replicates as the data were, and compares only as far as both are "
        "followed. 'simulated' takes them as they are, and is the default of the other tools' conventions.",
    )
    seed: int = Field(1, ge=0, description="The seed for matching the follow-up of subjects with an event.")

    def refuse_unused(self) -> None:
        if not self.matches_follow_up:
            self.refuse_stated(["seed"], "without follow_up='matched'")

    @property
    def matches_follow_up(self) -> bool:
        return self.follow_up == "matched" if self.follow_up else self.convention == "default"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class EventResult(SimulationResult):
    """`summary` has the curves at the grid times, and `curve` the observed one at every time of its own."""

    check: ClassVar[str] = "event_vpc"
    own_keys = (TIME,)
    aggregates = ("summary", "exclusions")

    options: EventVpcOptions
    curve: pd.DataFrame

    def without_individuals(self) -> Self:
        """The grid ends at one subject's time, and the mean of the last few at risk is theirs."""
        summary, curve = self.summary, self.curve
        if not self.options.times:
            summary = summary.assign(time=privacy.on_round_steps(summary["time"], 2 * _GRID_STEPS))
        if self.options.covariate:
            summary, curve = (table[table["n_at_risk"] >= privacy.SEVERAL] for table in (summary, curve))
        return replace(super().without_individuals(), summary=summary, curve=curve)


def _statistic(outcomes: Outcomes, grid: Floats, covariate: Floats | None) -> Floats:
    """data sets × grid times"""
    if covariate is None:
        return survival(outcomes.time, outcomes.is_event, grid)
    centre = covariate.mean()
    scale = np.ptp(covariate) or 1
    totals = at_risk(outcomes.time, grid, (covariate - centre) / scale)
    # Rounding keeps equal risk sets tied, which the order of summing would not.
    return np.asarray(centre + scale * np.round(ratio(totals, at_risk(outcomes.time, grid)), 11))


def _curve(data: Outcomes, covariate: Floats | None) -> dict[str, Any]:
    times, position = np.unique(np.append(0, data.time), return_inverse=True)
    n_events = np.bincount(position[1:], data.is_event[0], len(times)).astype(int)
    return {
        "time": times,
        "observed": _statistic(data, times, covariate)[0],
        "n_at_risk": at_risk(data.time, times)[0],
        "n_events": n_events,
        "n_censored": np.bincount(position[1:], minlength=len(times)) - n_events,
    }


def _is_past_follow_up(outcomes: Outcomes, statistic: Floats, grid: Floats) -> Bools:
    """A curve that has fallen to 0 stays known."""
    return np.asarray((grid > outcomes.time.max()) & (statistic != 0).any(axis=0))


def _summaries(
    data: Outcomes, model: Outcomes, grid: Floats, covariate: Floats | None, is_matched: bool
) -> Summaries:
    """Past its last follow-up a curve is carried forward, which is no estimate."""
    carried = np.vstack([_statistic(data, grid, covariate), _statistic(model, grid, covariate)])
    if is_matched:
        carried[1:, _is_past_follow_up(model, carried[1:], grid)] = np.nan
    shown = carried.copy()
    shown[0, _is_past_follow_up(data, carried[:1], grid)] = np.nan
    return Summaries(shown, np.where(np.isnan(shown[0]), np.nan, shown) if is_matched else carried)


def _grid(study: EventStudy, options: EventVpcOptions) -> Floats:
    if options.times:
        check_limit("grid times", len(set(options.times)), "The option times")
        return np.unique(options.times)
    last = study.data.time.max()
    if options.matches_follow_up and not study.model.is_event.all():
        last = min(last, study.model.time.max())
    grid = np.linspace(0, last, _GRID_STEPS + 1)
    # A time that only rounding parts from a grid time is that grid time, whatever its unit.
    for times in (study.model.time, study.data.time):
        steps = times * (_GRID_STEPS / (last or 1))
        is_on_grid = (np.abs(steps - np.rint(steps)) < 1e-10) & (times <= last)
        grid[np.rint(steps[is_on_grid]).astype(int)] = times[is_on_grid]
    return np.unique(grid)


@with_options(EventVpcOptions)
def event_vpc(
    observed: TableLike,
    simulated: SimulatedLike,
    *,
    time: str = "TIME",
    event: str = "DV",
    id: str = "ID",
    by: NamesLike = (),
    filter: NamesLike = (),
    pool_endpoints: bool = False,
    occurrence: int = 1,
    interval: float = 0.95,
    convention: Literal["default", "tidyvpc", "psn"] = "default",
    quantile_method: Method | None = None,
    simulation: str | None = None,
    times: NumbersLike = (),
    covariate: str | None = None,
    follow_up: Literal["matched", "simulated"] | None = None,
    seed: int = 1,
) -> EventResult:
    """Compare the Kaplan-Meier curve with the curves of replicates of the same subjects.

    Parameters
    ----------
    observed, simulated : frame or path
        Event and censoring rows, or a dense grid. `Replicates(x=, y=)` names the simulated time and event.
    """
    settings = stated_options(EventVpcOptions, locals())
    by = list(dict.fromkeys(settings.by))
    described = [*by, settings.covariate] if settings.covariate else by
    study = EventStudy.of(observed, as_replicates(simulated), settings, described)
    strata = study.strata(by)
    covariate = None
    if settings.covariate:
        column = study.baseline(settings.covariate, "covariate")
        covariate = as_numbers(column, f"Column {settings.covariate}")
    grid = _grid(study, settings)
    uniform = np.random.default_rng(settings.seed).random(len(study.id_ranks))[study.id_ranks]

    n_points = len(strata) * len(grid)
    check_limit("summaries", n_points, "The check")
    check_limit("curve points × replicates", n_points * len(study.model.time), "The check")

    keys = []
    curves = []
    by_stratum = []
    is_censored_anew = False
    for members in strata.members():
        data = study.data.of_courses(members)
        model = study.model.of_courses(members)
        if settings.matches_follow_up:
            matched = event_follow_up.matched(data, model, uniform[members])
            is_censored_anew |= bool((matched.time < model.time).any())
            model = matched
        own_covariate = None if covariate is None else covariate[members]
        by_stratum.append((data, model, own_covariate))
        keys.append({"time": grid, "n_at_risk": at_risk(data.time, grid)[0]})
        curves.append(_curve(data, own_covariate))

    def blocks() -> Iterator[Summaries]:
        for data, model, own_covariate in by_stratum:
            for run in row_chunks(len(grid), len(model.time) // 8):
                yield _summaries(data, model, grid[run], own_covariate, settings.matches_follow_up)

    # Small summaries are kept for the envelope, and large ones are computed again.
    is_small = n_points * len(study.model.time) < _MOST_KEPT
    comparison = compare_in_blocks(cache(lambda: list(blocks())) if is_small else blocks, settings)
    notes = list(study.notes)
    if is_censored_anew:
        notes.append(
            "The replicates were followed longer than the data, so they were censored alike: a censored "
            "subject at their own time, and one with an event at a draw from the censoring curve beyond it "
            f"(seed {settings.seed}). follow_up='simulated' takes them as they are."
        )
    times = stacked(keys)
    columns = {"time": times["time"], **comparison.columns(), "n_at_risk": times["n_at_risk"]}
    return EventResult(
        **comparison.result_fields(),
        options=settings,
        stratum_keys=stratum_keys(strata),
        summary=strata.table(part_numbers(keys), columns),
        curve=strata.table(part_numbers(curves), stacked(curves)),
        exclusions=exclusion_table(study.exclusions),
        notes=tuple(notes),
        inputs=study.tables,
        stratum_sizes=strata.sizes(study.subjects),
        id_columns=(str(study.observed.ids.name),),
        n_records=study.n_records,
        n_subjects=study.n_subjects,
    )
