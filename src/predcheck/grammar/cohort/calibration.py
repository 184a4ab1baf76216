"""Calibration curves in the grammar."""

from typing import Any

import pandas as pd
from mizani.breaks import breaks_extended
from plotnine import ggplot

from predcheck.checks.cohort.calibration import CalibrationResult
from predcheck.grammar.cohort.shared import REFERENCE_STYLE, CohortStat, cohort_subtitle
from predcheck.grammar.figures.assembly import FigureRecipe, Panels, by_strata, finish
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.theme import BLUE, GREY, INK
from predcheck.grammar.layers.parts import Marks, Part, keyed
from predcheck.words import label, percent


def smooth_parts(table_of: Any, groups_of: Any, x: str, y: str, group_name: str) -> dict[str, Part]:
    """A smooth curve with its band, and group means with their intervals."""

    def placed(table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(x=table[x], y=table[y], ymin=table["lower"], ymax=table["upper"])

    def segments(result: Any) -> pd.DataFrame:
        """A lone point between two gaps makes no curve."""
        table = table_of(result)
        keys = [*result.strata, "horizon", "state", "segment"]
        is_drawn = table.groupby(keys, observed=True)["segment"].transform("size") > 1
        return placed(table[is_drawn]).rename(columns={"segment": "series"})

    def curve(result: Any) -> Marks:
        span = f", span {label(result.options.span)}" if result.options.span else ""
        return keyed(segments(result), "linetype", f"Local linear smooth{span}", "solid")

    def band(result: Any) -> Marks:
        return keyed(segments(result), "fill", f"{percent(result.options.interval)} pointwise band", BLUE)

    return {
        "curve": Part(curve, "line", {"color": INK, "size": 0.5}),
        "band": Part(band, "ribbon", {"alpha": 0.2}),
        "bars": Part(
            lambda r: Marks(placed(groups_of(r))),
            "linerange",
            {"color": GREY, "size": 0.3, "show_legend": False},
        ),
        "groups": Part(
            lambda r: keyed(placed(groups_of(r)), "shape", group_name, "o"),
            "point",
            {"color": INK, "size": 1},
        ),
    }


def _with_reach(result: CalibrationResult, table: pd.DataFrame) -> pd.DataFrame:
    """Add how far each panel's axes go."""
    keys = [name for name in (*result.strata, "horizon", "state") if name != "model"]
    # A few distinct predictions may leave no curve.
    drawn = pd.concat([result.curves, result.distribution], ignore_index=True)
    highest = drawn.assign(reach=drawn[["predicted", "upper"]].max(axis=1), widest=drawn["predicted"])
    return table.merge(highest.groupby(keys, observed=True)[["reach", "widest"]].max().reset_index())


def _identity(result: CalibrationResult) -> Marks:
    panels = _with_reach(
        result,
        result.summary[
            [name for name in (*result.strata, "horizon", "state") if name != "model"]
        ].drop_duplicates(),
    )
    ends = pd.concat(panels.assign(x=end, y=end) for end in (0.0, panels["widest"]))
    return keyed(ends, "linetype", "Perfect calibration", "dashed")


def _spikes(result: CalibrationResult) -> Marks:
    table = _with_reach(result, result.distribution)
    tallest = table.groupby([*result.strata, "horizon", "state"], observed=True)["n"].transform("max")
    base = -0.14 * table["reach"]
    return Marks(
        table.assign(
            x=table["predicted"],
            ymin=base,
            ymax=base + table["reach"] * (0.008 + 0.11 * table["n"] / tallest),
        )
    )


def _probability_breaks(limits: tuple[float, float]) -> list[float]:
    return [tick for tick in breaks_extended(4)((0, max(limits[1], 1e-6))) if 0 <= tick <= 1]


class stat_calibration(CohortStat):
    """`calibration` of the plot's predictions, one panel a `state` and `horizon`.

    Arguments are as for `stat_horizon_error`.
    """

    check = "calibration"
    panel_keys = ("state", "horizon")
    parts = smooth_parts(lambda r: r.curves, lambda r: r.groups, "predicted", "observed", "Risk group") | {
        "identity": Part(_identity, "line", REFERENCE_STYLE, follows_groups=False),
        "distribution": Part(_spikes, "linerange", {"color": GREY, "size": 0.6, "show_legend": False}),
    }

    def axis_titles(self, result: CalibrationResult) -> dict[str, str]:
        return {"x": "Predicted probability", "y": "Observed probability"}

    def default_scales(self, result: CalibrationResult) -> dict[str, dict[str, Any]]:
        return {axis: {"breaks": _probability_breaks} for axis in "xy"}


geom_calibration = stat_calibration.geom_of(
    ["band", "identity", "distribution", "bars", "curve", "groups"],
    "The smooth curve, risk groups and distribution of predictions.",
)


def _figure(result: CalibrationResult, settings: FigureSettings, panels: Panels) -> ggplot:
    return finish(
        geom_calibration(result, only=panels.only),
        settings,
        panels,
        subtitle=cohort_subtitle(result),
        scales="free",
    )


FIGURES = {"curves": FigureRecipe(_figure, by_strata("horizon", "state"))}
