"""Calibration curves in the grammar."""

from collections.abc import Mapping
from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator
from plotnine import aes, ggplot

from predcheck.checks.cohort.calibration import CalibrationResult, SmoothOptions, calibration
from predcheck.checks.shared.keys import HORIZON, STATE
from predcheck.grammar.cohort import marks
from predcheck.grammar.cohort.keywords import CohortSource, SmoothKeywords
from predcheck.grammar.cohort.stat import CELL_VARIABLES, CohortStat, panels_by_state
from predcheck.grammar.cohort.titles import cohort_subtitle, quantity
from predcheck.grammar.figures.assembly import Design, assemble_figure
from predcheck.grammar.figures.axes import plain_numbers
from predcheck.grammar.figures.recipe import (
    X_AXIS,
    Y_AXIS,
    FigureRecipe,
    Panels,
)
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.size import PanelShape
from predcheck.grammar.figures.switches import BAND, RANGE, FigureParts
from predcheck.grammar.layers.definition import ScaleArguments
from predcheck.grammar.layers.keywords import LayerData, Layers
from predcheck.grammar.layers.palette import GREY
from predcheck.grammar.layers.parts import Marks, Part, with_entry

# The spikes that show the distribution of predictions stand below 0. These are shares of the axis's end.
_SPIKE_FOOT = -0.09
_SHORTEST_SPIKE = 0.006
_SPIKE_RANGE = 0.07

_N_IDENTITY_POINTS = 30
"""The line of identity is a curve where just one axis is logarithmic."""
_AXIS_EXPANSION = (0.02, 0)
_MOST_TICK_STEPS = 5
_SHORTEST_AXIS = 1e-6


class CalibrationKeywords(SmoothKeywords, total=False):
    span: float | None


def _segments(result: CalibrationResult) -> pd.DataFrame:
    return marks.with_positions(marks.curve_segments(result, result.curves), x="predicted", y="observed")


def _curve(result: CalibrationResult) -> Marks:
    return marks.smooth_curve(_segments(result), result.options.span)


def _band(result: CalibrationResult) -> Marks:
    return marks.smooth_band(_segments(result), result.options.interval)


def _group_bars(result: CalibrationResult) -> Marks:
    return Marks(marks.with_positions(result.groups, x="predicted", y="observed"))


def _group_points(result: CalibrationResult) -> Marks:
    return with_entry(_group_bars(result).table, marks.legend_entry("groups", "Risk group", shape="o"))


def _panel_columns(result: CalibrationResult) -> list[str]:
    return [key.name for key in (*result.subgroup_keys, HORIZON, STATE)]


def _axis_ends(result: CalibrationResult) -> pd.DataFrame:
    """Give how far each panel's marks go on either axis, over all models.

    They lie between `axis_start` and `axis_end`, and `least_prediction` is the least one above 0.
    """
    # The distribution counts too, since a few distinct predictions may leave no curve.
    drawn = pd.concat([result.curves, result.groups, result.distribution], ignore_index=True)
    positions = drawn[["predicted", "observed", "lower", "upper"]]
    drawn = drawn.assign(
        axis_start=positions.min(axis=1),
        axis_end=positions.max(axis=1),
        least_prediction=drawn["predicted"].where(drawn["predicted"] > 0),
    )
    ends = drawn.groupby(_panel_columns(result), observed=True).agg(
        {"axis_start": "min", "axis_end": "max", "least_prediction": "min"}
    )
    return ends.reset_index()


def _square(result: CalibrationResult) -> Marks:
    """Give two points that are not seen, but give both axes the same range."""
    panels = _axis_ends(result)
    foot = np.minimum(panels["axis_start"], _SPIKE_FOOT * panels["axis_end"])
    places = (foot, panels["axis_end"])
    return Marks(pd.concat([panels.assign(x=place, y=place) for place in places]))


def _identity(result: CalibrationResult) -> Marks:
    panels = _axis_ends(result)
    points = [panels.assign(x=0.0, y=0.0)]
    ratio = panels["axis_end"] / panels["least_prediction"]
    for power in np.linspace(0, 1, _N_IDENTITY_POINTS):
        place = panels["least_prediction"] * ratio**power
        points.append(panels.assign(x=place, y=place))
    entry = marks.legend_entry("identity", "Perfect calibration", linetype="dashed")
    return with_entry(pd.concat(points).dropna(subset="x"), entry)


def _spikes(result: CalibrationResult) -> Marks:
    """Give a spike at each prediction, whose height shows how many subjects have it."""
    table = result.distribution.merge(_axis_ends(result))
    cell_columns = [*result.strata, HORIZON.name, STATE.name]
    largest_count = table.groupby(cell_columns, observed=True)["n"].transform("max")
    foot = _SPIKE_FOOT * table["axis_end"]
    height = table["axis_end"] * (_SHORTEST_SPIKE + _SPIKE_RANGE * table["n"] / largest_count)
    return Marks(table.assign(x=table["predicted"], ymin=foot, ymax=foot + height))


def _probability_ticks(limits: tuple[float, float]) -> list[float]:
    """Give round probabilities only, although the spikes take the axis below 0."""
    end = min(max(limits[1], _SHORTEST_AXIS), 1)
    ticks = MaxNLocator(_MOST_TICK_STEPS, steps=[1, 2, 5, 10]).tick_values(0, end)
    return [float(tick) for tick in ticks if 0 <= tick <= 1]


class stat_calibration(CohortStat[CalibrationResult]):
    """`calibration` of the plot's predictions, one panel a `state` and `horizon`.

    Parameters
    ----------
    source, mapping, data, part
        As for `stat_horizon_error`.
    **keywords
        The options of `calibration`, and the other keywords of `stat_horizon_error`.
    """

    check = staticmethod(calibration)
    options_model = SmoothOptions
    panel_keys = (STATE, HORIZON)
    COMPUTED_VARIABLES = {
        **CELL_VARIABLES,
        "predicted": "a predicted probability",
        "observed": "the smooth estimate of the observed probability there",
        "lower": "the lower end of its pointwise band",
        "upper": "the upper end of its pointwise band",
    }
    parts = {
        "curve": Part(_curve, "line", marks.LINE_STYLE),
        "band": Part(_band, "ribbon", marks.BAND_STYLE),
        "bars": Part(_group_bars, "linerange", marks.GROUP_BAR_STYLE),
        "groups": Part(_group_points, "point", marks.GROUP_STYLE),
        "identity": Part(_identity, "line", marks.REFERENCE_STYLE, follows_groups=False),
        "distribution": Part(_spikes, "linerange", {"color": GREY, "size": 0.6, "show_legend": False}),
        "range": Part(_square, "point", {"alpha": 0, "show_legend": False}, follows_groups=False),
    }

    def __init__(
        self,
        source: CohortSource = None,
        mapping: aes | None = None,
        data: LayerData = None,
        *,
        part: str | None = None,
        **keywords: Unpack[CalibrationKeywords],
    ) -> None:
        super().__init__(source, mapping, data, part=part, **keywords)

    def axis_titles(self, result: CalibrationResult) -> Mapping[str, str]:
        return {"x": f"Predicted {quantity(result)}", "y": f"Observed {quantity(result)}"}

    def default_scales(self, result: CalibrationResult) -> Mapping[str, ScaleArguments]:
        arguments = {"breaks": _probability_ticks, "labels": plain_numbers, "expand": _AXIS_EXPANSION}
        return {"x": arguments, "y": arguments}


def geom_calibration(
    source: CohortSource = None,
    mapping: aes | None = None,
    data: LayerData = None,
    **keywords: Unpack[CalibrationKeywords],
) -> Layers:
    """The smooth curve, risk groups and distribution of predictions.

    Parameters
    ----------
    source, mapping, data, **keywords
        As for `stat_calibration`.
    """
    parts = ["range", "band", "identity", "distribution", "bars", "curve", "groups"]
    return stat_calibration.for_parts(parts, source, mapping, data, keywords)


_PARTS = FigureParts(
    stat_calibration, [RANGE, BAND, "identity", "distribution", "bars", "curve", "groups"], has_subtitle=True
)


def _figure(result: CalibrationResult, settings: FigureSettings, panels: Panels) -> ggplot:
    design = Design(
        subtitle=cohort_subtitle(result, settings, "Calibration of the"),
        # In a grid, x and y can be equal in every panel only if all panels share them.
        free_axes=() if settings.grid else {"x", "y"},
        shape=PanelShape(in_sets_of=panels.n_levels(STATE), is_square=True),
        units={HORIZON: result.options.time_unit},
        n_legend_keys=4,
    )
    return assemble_figure(_PARTS, result, settings, panels, design)


FIGURES = {
    "curves": FigureRecipe(
        description="the calibration plot",
        build=_figure,
        panels=panels_by_state(HORIZON),
        parts=_PARTS,
        accepts=X_AXIS | Y_AXIS | {"free_scales", "grid"},
        not_of_outcome=frozenset({"x_label", "y_label", "x_breaks", "y_breaks"}),
    )
}
