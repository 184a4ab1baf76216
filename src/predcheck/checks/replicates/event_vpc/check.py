"""The curves of the data and of each replicate, compared on a common grid of times."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd

from predcheck.arrays import Floats
from predcheck.checks.replicates.event_vpc.curves import StratumEvents
from predcheck.checks.replicates.event_vpc.follow_up import matched
from predcheck.checks.replicates.event_vpc.options import EventVpcOptions
from predcheck.checks.replicates.pipeline.comparison import Comparison, Summaries, compare_in_blocks
from predcheck.checks.replicates.pipeline.result import SimulationResult, stratum_keys
from predcheck.checks.shared import privacy
from predcheck.checks.shared.keys import Key
from predcheck.checks.shared.result import exclusion_table
from predcheck.checks.shared.stacking import part_numbers, stacked
from predcheck.data.replicates.event_study import EventStudy
from predcheck.data.replicates.simulation import SimulatedLike, as_replicates
from predcheck.data.tables.columns import as_numbers
from predcheck.data.tables.reading import TableLike
from predcheck.data.tables.strata import Strata
from predcheck.errors import check_limit
from predcheck.keywords import (
    NamesLike,
    NumbersLike,
    stated_options,
    with_options,
)
from predcheck.numerics.shared.chunks import row_chunks
from predcheck.numerics.shared.quantiles import Method

TIME = Key("time")
_GRID_STEPS = 100
_ON_GRID = 1e-10
"""In steps of the grid."""
_MOST_KEPT = 2**22
"""Up to this many curve points are kept for the envelope. More are computed again, to spare memory."""
_CHUNKS_A_BLOCK = 8
"""Each block sorts the event times anew, so blocks are larger than the usual chunk."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class EventResult(SimulationResult):
    """The result of `event_vpc`.

    Attributes
    ----------
    summary : DataFrame
        One row for the curves at each `time` of the grid, with the columns of a comparison and the data's
        `n_at_risk`.
    curve : DataFrame
        The `observed` curve at each `time` of its own, with `n_at_risk`, `n_events` and `n_censored`.
    """

    check: ClassVar[str] = "event_vpc"
    own_keys = (TIME,)
    main_columns = ("time", "observed", "lower", "median", "upper", "position", "n_at_risk")
    aggregates = ("summary", "exclusions")

    options: EventVpcOptions
    curve: pd.DataFrame

    def without_individuals(self) -> Self:
        """The grid ends at one subject's time, and the mean of the last few at risk is theirs."""
        summary = self.summary
        curve = self.curve
        if not self.options.times:
            summary = summary.assign(time=privacy.on_round_steps(summary["time"], 2 * _GRID_STEPS))
        if self.options.covariate:
            summary = summary[summary["n_at_risk"] >= privacy.SEVERAL]
            curve = curve[curve["n_at_risk"] >= privacy.SEVERAL]
        return replace(super().without_individuals(), summary=summary, curve=curve)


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
    return _event_vpc(observed, simulated, stated_options(EventVpcOptions, locals()))


def _grid(study: EventStudy, options: EventVpcOptions) -> Floats:
    """The stated times, or 100 equal steps over the follow-up."""
    if options.times:
        check_limit("grid times", len(set(options.times)), "The option times")
        return np.unique(options.times)
    last = study.data.time.max()
    if options.matches_follow_up and not study.model.is_event.all():
        last = min(last, study.model.time.max())
    grid = np.linspace(0, last, _GRID_STEPS + 1)
    # A grid time that only rounding parts from an event's becomes that time, so that no unit moves the event.
    for times in (study.model.time, study.data.time):
        steps = times * (_GRID_STEPS / (last or 1))
        is_on_grid = (np.abs(steps - np.rint(steps)) < _ON_GRID) & (times <= last)
        grid[np.rint(steps[is_on_grid]).astype(int)] = times[is_on_grid]
    return np.unique(grid)


def _events_by_stratum(
    study: EventStudy, strata: Strata, options: EventVpcOptions
) -> tuple[list[StratumEvents], bool]:
    """Each stratum's events, and whether matching the follow-up cut any replicate short."""
    covariate = None
    if options.covariate:
        covariate = as_numbers(study.baseline(options.covariate, "covariate"), f"Column {options.covariate}")
    # Drawn in the order of the ids, so that the order of the rows changes nothing.
    uniform = np.random.default_rng(options.seed).random(len(study.id_ranks))[study.id_ranks]

    by_stratum = []
    was_cut_short = False
    for members in strata.members():
        observed = study.data.of_courses(members)
        replicates = study.model.of_courses(members)
        if options.matches_follow_up:
            censored_alike = matched(observed, replicates, uniform[members])
            was_cut_short |= bool((censored_alike.time < replicates.time).any())
            replicates = censored_alike
        by_stratum.append(
            StratumEvents(observed, replicates, None if covariate is None else covariate[members])
        )
    return by_stratum, was_cut_short


def _compared(by_stratum: Sequence[StratumEvents], grid: Floats, options: EventVpcOptions) -> Comparison:
    n_replicates = len(by_stratum[0].replicates.time)

    def blocks() -> Iterator[Summaries]:
        for events in by_stratum:
            for times in row_chunks(len(grid), n_replicates // _CHUNKS_A_BLOCK):
                yield events.summaries(grid[times], options.matches_follow_up)

    if len(by_stratum) * len(grid) * n_replicates >= _MOST_KEPT:
        return compare_in_blocks(blocks, options)
    kept = list(blocks())
    return compare_in_blocks(lambda: kept, options)


def _event_vpc(observed: TableLike, simulated: SimulatedLike, options: EventVpcOptions) -> EventResult:
    by = list(dict.fromkeys(options.by))
    baseline_columns = [*by, options.covariate] if options.covariate else by
    study = EventStudy.of(observed, as_replicates(simulated), options, baseline_columns)
    strata = study.strata(by)
    grid = _grid(study, options)
    n_points = len(strata) * len(grid)
    check_limit("summaries", n_points, "The check")
    check_limit("curve points × replicates", n_points * len(study.model.time), "The check")

    by_stratum, was_cut_short = _events_by_stratum(study, strata, options)
    comparison = _compared(by_stratum, grid, options)
    notes = list(study.notes)
    if was_cut_short:
        notes.append(
            "The replicates were followed longer than the data, so they were censored alike: a censored "
            "subject at their own time, and one with an event at a draw from the censoring curve beyond it "
            f"(seed {options.seed}). follow_up='simulated' takes them as they are."
        )
    columns = {
        "time": np.tile(grid, len(strata)),
        **comparison.columns(),
        "n_at_risk": np.concatenate([events.n_at_risk(grid) for events in by_stratum]),
    }
    curves = [events.observed_curve() for events in by_stratum]
    return EventResult(
        **comparison.result_fields(),
        options=options,
        stratum_keys=stratum_keys(strata),
        summary=strata.table(np.repeat(np.arange(len(strata)), len(grid)), columns),
        curve=strata.table(part_numbers(curves), stacked(curves)),
        exclusions=exclusion_table(study.exclusions),
        notes=tuple(notes),
        inputs=study.tables,
        stratum_sizes=strata.sizes(study.subjects),
        id_columns=(str(study.observed.ids.name),),
        n_records=study.n_records,
        n_subjects=study.n_subjects,
    )
