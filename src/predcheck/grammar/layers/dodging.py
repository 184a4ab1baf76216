"""The moving apart of models or other groups whose marks would hide each other.

plotnine would dodge each layer by itself, and every line as a group of its own. Here a group moves by the
same distance in all layers, so that its points stay on its lines and its intervals.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from predcheck.arrays import Floats
from predcheck.grammar.layers.positions import POSITIONS_BY_AXIS

SLOT = "_dodge_slot"
"""The column of marks with the number, from 0, of each one's group."""

_SHARE_OF_THE_AXIS_FOR_A_GROUP = 0.03
"""About the width of a point, in a small panel."""
_LARGEST_SHARE_OF_A_GAP = 0.6
_WIDTH_AT_A_SINGLE_PLACE = 0.1


def usual_width(places: Sequence[Floats], n_groups: int) -> float:
    """Give a width that parts the groups at each place, and keeps them clear of the next place."""
    all_places = np.concatenate(places)
    distinct = np.unique(all_places[np.isfinite(all_places)])
    if len(distinct) < 2:
        return _WIDTH_AT_A_SINGLE_PLACE
    wanted = _SHARE_OF_THE_AXIS_FOR_A_GROUP * n_groups * np.ptp(distinct)
    # Groups with bins of their own nearly share a place, so the smallest gap would be no guide.
    usual_gap = np.quantile(np.diff(distinct), 0.75)
    return float(min(wanted, _LARGEST_SHARE_OF_A_GAP * usual_gap))


def dodged(marks: pd.DataFrame, axis: str, n_groups: int, width: float) -> pd.DataFrame:
    """Move each group to the middle of its share of the width, as `position_dodge` does."""
    shift = width * ((marks[SLOT] + 0.5) / n_groups - 0.5)
    if axis == "y":  # Rows are read from the top down.
        shift = -shift
    if "yend" in marks:  # A line across the whole panel, such as a bin's edge, stays where it is.
        shift = shift.where(np.isfinite(marks["yend"]), 0)
    positions = [aesthetic for aesthetic in POSITIONS_BY_AXIS[axis] if aesthetic in marks]
    return marks.assign(**{aesthetic: marks[aesthetic] + shift for aesthetic in positions})


def side_by_side(boxes: pd.DataFrame, n_groups: int) -> pd.DataFrame:
    """Give each group's box its share of the bin."""
    share = ((boxes["xmax"] - boxes["xmin"]) / n_groups).replace(np.inf, np.nan)
    left = boxes["xmin"] + share * boxes[SLOT]
    return boxes.assign(xmin=left.fillna(boxes["xmin"]), xmax=(left + share).fillna(boxes["xmax"]))
