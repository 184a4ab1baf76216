"""A strip under each panel, for the fraction of censored records."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from numpy.typing import ArrayLike

from predcheck.arrays import Floats
from predcheck.checks.replicates.pipeline.comparison import OUTSIDE
from predcheck.checks.shared.keys import BIN
from predcheck.grammar.layers.margins.margin import GEOM_PARAMS, INDENT, InnerMargin, fitted_note
from predcheck.grammar.layers.palette import GREY, INK, LIGHT_GREY, VERMILION
from predcheck.grammar.layers.plotnine_internals.drawing import AllPanelsGeom, PanelView
from predcheck.grammar.layers.text.lettering import Lettering
from predcheck.words import percent

_AXIS_ENDS = (0.01, 0.02, 0.03, 0.05, 0.08, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1)
"""The axis runs from 0 to the first of these that holds every fraction."""


# In points.
_PADDING = 4
"""Beyond each end of the axis, so that a ring there is whole."""
_OUTSIDE_MARKER_SIZE = 5.5

_SHORTEST_AXIS_LINES = 1.3


def _highest(fractions: pd.DataFrame) -> float:
    # Marks call the band's end `raw_upper` once they are on the axes.
    columns = fractions.columns.intersection(["observed", "median", "upper", "raw_upper"])
    return float(np.nan_to_num(fractions[columns].to_numpy(float)).max(initial=0))


def has_fractions(fractions: pd.DataFrame) -> bool:
    """Whether a strip would show anything: some observed or simulated fraction is above 0."""
    return _highest(fractions) > 0


class _Strip(InnerMargin):
    """One panel's strip, whose axis runs from 0 to `axis_end`."""

    def __init__(
        self,
        panel: PanelView,
        zorder: float,
        fractions: pd.DataFrame,
        *,
        title: str,
        axis_end: float,
        share: float,
    ) -> None:
        super().__init__(panel, zorder)
        self.tick_labels = ["0%", percent(axis_end)]
        self._fractions = fractions
        self._title = title
        self._axis_end = axis_end
        self._share = share

    def depth(self, lettering: Lettering) -> float:
        self._note, self._lettering = fitted_note(self._title, [self], lettering)
        self._title_depth = self._lettering.height(self._note) + INDENT / 2
        # The labels of the two ticks must be apart. Flipped, they stand end to end.
        axis_length = _SHORTEST_AXIS_LINES * lettering.line_height
        if self.panel.is_flipped:
            axis_length = lettering.width(" ".join(self.tick_labels))
        least = self._title_depth + 2 * _PADDING + axis_length
        return max(self._share * self.breadth, least)

    def fill(self, low: float, high: float) -> Sequence[float]:
        self._foot = low + _PADDING
        self._head = max(high - self._title_depth - _PADDING, self._foot)
        self._draw_line([0, self.length], [high, high], color=GREY, linewidth=0.5)
        if has_fractions(self._fractions):
            self.write_note(self._note, high - self._title_depth, high - INDENT / 2, self._lettering)
            for _, group in self._fractions.groupby("group"):
                self._draw_group(group)
        else:  # The panel shares its y axis with others, so it must give up the same room.
            note, lettering = fitted_note(f"{self._title}: none", [self], self._lettering)
            self.write_note(note, high - lettering.height(note) - INDENT / 2, high - INDENT / 2, lettering)
        return [self._foot, self._head]

    def _across(self, fractions: ArrayLike) -> Floats:
        shares: Floats = np.asarray(fractions, float) / self._axis_end
        return self._foot + (self._head - self._foot) * shares

    def _draw_line(self, along: ArrayLike, across: ArrayLike, **style: Any) -> None:
        self.add(Line2D(*self.in_shares(along, across), **style))

    def _draw_group(self, group: pd.DataFrame) -> None:
        """Draw one group's band, its simulated median and its observed fractions."""
        group = group.assign(along=self.along(self.panel.place_along(group["x"])))
        style = group.iloc[0]
        group = group[np.isfinite(group["along"])]  # A bin at 0 has no place on a log axis.
        band = group.dropna(subset=["raw_lower", "raw_upper"])
        if len(band):
            along = np.concatenate([band["along"], band["along"][::-1]])
            across = self._across(np.concatenate([band["raw_lower"], band["raw_upper"][::-1]]))
            outline = np.column_stack(self.in_shares(along, across))
            self.add(Polygon(outline, facecolor=style["fill"], alpha=style["alpha"], linewidth=0))

        simulated = self._across(group["median"])
        self._draw_line(
            group["along"], simulated, color=style["color"], linestyle="dashed", linewidth=style["size"]
        )
        observed = self._across(group["observed"])
        self._draw_line(
            group["along"],
            observed,
            color=style["color"],
            marker="o",
            markersize=2,
            linewidth=1.8 * style["size"],
        )
        self._mark_outside(group)

    def _mark_outside(self, group: pd.DataFrame) -> None:
        """Put a ring on each fraction outside its interval, and a diamond if outside the envelope."""
        is_outside_envelope = group["global_position"].isin(OUTSIDE)
        is_outside_interval = group["position"].isin(OUTSIDE) & ~is_outside_envelope
        for marker, is_marked in (("o", is_outside_interval), ("D", is_outside_envelope)):
            if not is_marked.any():
                continue
            # A stratum's only bin has a row at each of its ends, and is marked between them.
            bins = group[is_marked].groupby(BIN.name, observed=True)[["along", "observed"]].mean()
            self._draw_line(
                bins["along"],
                self._across(bins["observed"]),
                linestyle="none",
                marker=marker,
                markersize=_OUTSIDE_MARKER_SIZE,
                markerfacecolor="none",
                markeredgecolor=VERMILION,
            )


class geom_fraction_panel(AllPanelsGeom):
    """A fraction with its band, in a strip of its own under each panel, whatever the y scale.

    Each `label` gets such a strip, which takes `share` of the height, unless it would be empty.
    """

    DEFAULT_AES = {"color": INK, "fill": LIGHT_GREY, "alpha": 0.35, "size": 0.6}
    REQUIRED_AES = {"x", "label"}
    DEFAULT_PARAMS = GEOM_PARAMS | {"share": 0.24}

    def draw_in_panels(self, marks: pd.DataFrame, panels: Sequence[PanelView]) -> None:
        for title, fractions in marks.groupby("label", sort=False):
            for scale_number in {panel.y_scale_number for panel in panels}:
                sharing = [panel for panel in panels if panel.y_scale_number == scale_number]
                self._add_strips(str(title), fractions, sharing)

    def _add_strips(self, title: str, fractions: pd.DataFrame, panels: Sequence[PanelView]) -> None:
        """Give panels that share their y axis strips with one axis, or none."""
        fractions = fractions[fractions["PANEL"].isin([panel.number for panel in panels])]
        if not has_fractions(fractions):
            return
        highest = _highest(fractions)
        axis_end = min(end for end in _AXIS_ENDS if end >= highest)
        for panel in panels:
            in_panel = fractions[fractions["PANEL"] == panel.number]
            _Strip(panel, self.zorder, in_panel, title=title, axis_end=axis_end, share=self.params["share"])
