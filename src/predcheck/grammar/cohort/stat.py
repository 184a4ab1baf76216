"""The base of the stats that set a plot's predictions against a cohort's history."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from predcheck.arrays import Floats
from predcheck.checks.shared.keys import HORIZON, MODEL, STATE, Key
from predcheck.checks.shared.result import Result
from predcheck.data.cohort.predictions import Predictions
from predcheck.grammar.figures.axes import plain_numbers, round_times, time_unit_in
from predcheck.grammar.figures.recipe import Panels
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.layers.definition import PlotInput, ResultType, ScaleArguments
from predcheck.grammar.layers.stat import CheckStat

CELL_VARIABLES = {"horizon": "the horizon of the prediction", "state": "the state that is predicted"}
"""The computed variables that every such stat has."""
ERROR_VARIABLES = {
    **CELL_VARIABLES,
    "observed": "the observed probability",
    "predicted": "the mean predicted probability",
    "error": "observed minus predicted",
    "error_se": "the standard error of the error",
    "lower": "the lower end of its pointwise interval",
    "upper": "the upper end of its pointwise interval",
    "global_lower": "the lower end of its simultaneous band",
    "global_upper": "the upper end of its simultaneous band",
    "n_at_risk": "the number of subjects at risk",
    "thin": "whether that is fewer than `min_at_risk`",
}

_PREDICTIONS_OPTION_OF_AES = {
    "x": "horizon",
    "y": "probability",
    "subject": "id",
    "state": "state",
    "model": "model",
}
_ESTIMATES_COLUMN_OF_AES = {"x": HORIZON.name, "y": "observed"}
"""For estimates made elsewhere. Any other aesthetic gives the column of its own name."""

_MOST_HORIZON_TICKS = 8
_SMALLEST_TICK_GAP = 0.14
"""As a share of the axis. Closer labels may collide."""


class CohortStat(CheckStat[ResultType]):
    """The plot's table has the predictions, and the stat's source the event histories."""

    source_keyword = "history"
    panel_keys: ClassVar[Sequence[Key]] = (STATE,)
    INPUT_AES: ClassVar[Mapping[str, str]] = {
        "x": "the horizon",
        "y": "the predicted probability",
        "subject": "the subject",
        "state": "the state that is predicted",
        "model": "the model, if there are several",
    }
    KEY_AES = {"x": HORIZON, "state": STATE, "model": MODEL}

    def compute(self, plot_input: PlotInput, options: Mapping[str, object]) -> ResultType:
        history = self.request.source
        if history is None:
            inputs: tuple[object, ...] = (_given_estimates(plot_input),)
        else:
            self.refuse_computed_inputs(plot_input)
            inputs = (history, _predictions(plot_input))
        result: ResultType = type(self).check(*inputs, **options)
        return result

    def key_table(self, result: ResultType) -> pd.DataFrame:
        return reachable_rows(result)

    def default_scales(self, result: ResultType) -> Mapping[str, ScaleArguments]:
        """An axis of horizons has its ticks at horizons, where the numbers at risk are."""
        if HORIZON in self.panel_keys:
            return {}
        horizons = np.sort(result.summary[HORIZON.name].unique())
        unit = time_unit_in(dict(result.options)["time_unit"] or "")
        return {"x": {"breaks": _horizon_ticks(horizons, unit), "labels": plain_numbers}}


def reachable_rows(result: Result) -> pd.DataFrame:
    """Give the summary without any state that no subject is in, or is predicted to be in, at any horizon."""
    summary = result.summary
    # Each check has some of these, and for such a state all are exactly 0.
    probabilities = summary[summary.columns.intersection(["observed", "predicted", "error", "brier"])]
    is_reached = probabilities.ne(0).any(axis=1)
    reached_states = summary.loc[is_reached, STATE.name]
    if reached_states.empty:
        return summary
    return summary[summary[STATE.name].isin(reached_states)]


def panels_by_state(*keys: Key) -> Callable[[Result, FigureSettings], Panels]:
    """Give the `panels` of a recipe: one a stratum, level of `keys` and state that can be reached."""

    def panels(result: Result, settings: FigureSettings) -> Panels:
        return Panels.of(reachable_rows(result), [*result.subgroup_keys, *keys, STATE], settings)

    return panels


def _horizon_ticks(horizons: Floats, unit: str | None) -> list[float]:
    """Give all horizons if they are few and spread out, else round ones, else as many as have room."""
    smallest_gap = _SMALLEST_TICK_GAP * np.ptp(horizons)
    if len(horizons) <= _MOST_HORIZON_TICKS and (np.diff(horizons) > smallest_gap).all():
        return list(horizons)
    first, last = horizons[[0, -1]]
    round_ticks = [tick for tick in round_times((first, last), unit=unit) if first <= tick <= last]
    if len(round_ticks) > 1 and np.isin(round_ticks, horizons).all():
        return round_ticks
    ticks = [first]
    for horizon in horizons:
        if horizon - ticks[-1] > smallest_gap and last - horizon > smallest_gap:
            ticks.append(horizon)
    return [*ticks, last]


def _predictions(plot_input: PlotInput) -> Predictions:
    """Give the plot's table as predictions. `observed` and `predicted` mean nothing there."""
    layout: dict[str, Any] = {}
    for aesthetic, column in plot_input.columns.items():
        if aesthetic in _PREDICTIONS_OPTION_OF_AES:
            layout[_PREDICTIONS_OPTION_OF_AES[aesthetic]] = column
    return Predictions(plot_input.table, **layout)


def _given_estimates(plot_input: PlotInput) -> pd.DataFrame:
    """Give the plot's table with its mapped columns under the names that the check expects."""
    columns = {
        _ESTIMATES_COLUMN_OF_AES.get(aesthetic, aesthetic): plot_input.table[column]
        for aesthetic, column in plot_input.columns.items()
    }
    return plot_input.table.assign(**columns)
