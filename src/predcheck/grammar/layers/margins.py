"""Room at the edge of a panel. What is drawn there stays aligned with any x axis."""

from typing import Any

import numpy as np
from matplotlib.text import Text

from predcheck.grammar.layers.plotnine_internals import PanelView

GEOM_PARAMS = {"stat": "identity", "position": "identity", "na_rm": True}
"""The parameters that every geom must declare."""
TEXT_SIZE = 6.5
"""In points."""


def as_drawn(panel: PanelView, along: Any, across: Any) -> tuple[Any, Any]:
    """Put a pair in the order (horizontal, vertical). Applied again, it gives (along, across) back."""
    return (across, along) if panel.is_flipped else (along, across)


def reserve_margin(panel: PanelView, *, at_top: bool, share: float, zorder: float) -> tuple[float, float]:
    """Lengthen the y axis by a blank margin that takes this share of it, and give the margin's two ends."""
    low, high = panel.across_range
    if not (np.isfinite(low) and np.isfinite(high)):  # The panel has nothing but margins.
        low, high = 0, 1
    depth = (high - low) * share / (1 - share)
    if at_top:
        margin = (high, high + depth)
        panel.set_across_range(low, high + depth)
    else:
        margin = (low - depth, low)
        panel.set_across_range(low - depth, high)

    # Cover the marks that run on beyond the old end of the axis.
    cover = panel.ax.axvspan if panel.is_flipped else panel.ax.axhspan
    cover(*margin, facecolor="white", linewidth=0, zorder=zorder)
    return margin


def write_text(panel: PanelView, along: float, across: float, label: str, **style: Any) -> Text:
    """Write a label that keeps `$` as text, and that the figure's layout does not make room for."""
    horizontal, vertical = as_drawn(panel, along, across)
    return panel.ax.text(horizontal, vertical, label, va="center", parse_math=False, in_layout=False, **style)
