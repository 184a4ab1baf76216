"""A small panel under each panel, for the fraction of censored records."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from predcheck.arrays import Floats
from predcheck.grammar.layers.margins import GEOM_PARAMS, TEXT_SIZE, as_drawn, reserve_margin, write_text
from predcheck.grammar.layers.palette import GREY, INK, LIGHT_GREY
from predcheck.grammar.layers.plotnine_internals import AllPanelsGeom, PanelView
from predcheck.words import percent

_AXIS_ENDS = (0.05, 0.1, 0.2, 0.5, 1)
"""The axis runs from 0 to the first of these that holds every fraction."""

# As shares of the small panel's height, from its foot.
_AXIS_FOOT = 0.08
_AXIS_LENGTH = 0.62
_TITLE_HEIGHT = 0.86

_TITLE_INDENT = 0.01
"""As a share of the panel's width."""


@dataclass(frozen=True)
class _FractionAxis:
    """The small panel reaches from `low` to `high` on the plot's y axis, and shows fractions up to `end`."""

    low: float
    high: float
    end: float

    def at_height(self, share: float) -> float:
        return self.low + (self.high - self.low) * share

    def place(self, fractions: ArrayLike) -> Floats:
        shares: Floats = _AXIS_FOOT + _AXIS_LENGTH * np.asarray(fractions, float) / self.end
        return self.low + (self.high - self.low) * shares


class geom_fraction_panel(AllPanelsGeom):
    """A fraction with its band, in a panel of its own under each panel, whatever the y scale.

    Each `label` gets such a panel, which takes `share` of the height.
    """

    DEFAULT_AES = {"color": INK, "fill": LIGHT_GREY, "alpha": 0.35, "size": 0.6}
    REQUIRED_AES = {"x", "label"}
    DEFAULT_PARAMS = GEOM_PARAMS | {"share": 0.24}
    READS_VARIABLES = ("observed", "median", "raw_lower", "raw_upper")

    def draw_in_panels(self, marks: pd.DataFrame, panels: Sequence[PanelView]) -> None:
        for title, fractions in marks.groupby("label", sort=False):
            highest = np.nan_to_num(fractions[["observed", "raw_upper"]]).max()
            axis_end = min(end for end in _AXIS_ENDS if end >= highest)
            for panel in panels:
                low, high = reserve_margin(
                    panel, at_top=False, share=self.params["share"], zorder=self.zorder
                )
                axis = _FractionAxis(low, high, axis_end)
                self._draw_frame(panel, axis, str(title))
                for _, group in fractions[fractions["PANEL"] == panel.number].groupby("group"):
                    self._draw_fractions(panel, axis, group)

    def _draw_frame(self, panel: PanelView, axis: _FractionAxis, title: str) -> None:
        """Draw the rule above the small panel, its title and its two ticks."""
        draw_rule = panel.ax.axvline if panel.is_flipped else panel.ax.axhline
        draw_rule(axis.high, color=GREY, linewidth=0.5, zorder=self.zorder + 0.1)
        left, right = panel.along_range
        write_text(
            panel,
            left + _TITLE_INDENT * (right - left),
            axis.at_height(_TITLE_HEIGHT),
            title,
            color=GREY,
            size=TEXT_SIZE,
            zorder=self.zorder + 0.2,
            rotation=90 if panel.is_flipped else 0,
            rotation_mode="anchor",
        )
        panel.add_ticks_across(list(axis.place([0, axis.end])), ["0%", percent(axis.end)])

    def _draw_fractions(self, panel: PanelView, axis: _FractionAxis, group: pd.DataFrame) -> None:
        """Draw one group's band, its simulated median and its observed fractions."""
        x = panel.place_along(group["x"])
        style = group.iloc[0]
        draw_band = panel.ax.fill_betweenx if panel.is_flipped else panel.ax.fill_between
        draw_band(
            x,
            axis.place(group["raw_lower"]),
            axis.place(group["raw_upper"]),
            facecolor=style["fill"],
            alpha=style["alpha"],
            zorder=self.zorder + 0.1,
        )
        line_style = {"color": style["color"], "zorder": self.zorder + 0.2}
        simulated = as_drawn(panel, x, axis.place(group["median"]))
        panel.ax.plot(*simulated, linestyle="dashed", linewidth=style["size"], **line_style)
        observed = as_drawn(panel, x, axis.place(group["observed"]))
        panel.ax.plot(*observed, marker="o", markersize=2, linewidth=1.8 * style["size"], **line_style)
