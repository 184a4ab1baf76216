"""What every stat and geom takes and gives, for editors and type checkers."""

from collections.abc import Callable, Mapping
from typing import Literal, Protocol, TypedDict

import pandas as pd
import plotnine

from predcheck.data.tables.reading import HasToPandas
from predcheck.grammar.layers.plotnine_internals.building import Geom, Position

LayerData = pd.DataFrame | HasToPandas | Callable[[pd.DataFrame], pd.DataFrame] | None
"""A layer's own table, a function of the plot's table, or None for the plot's table itself."""


class PlotComponent(Protocol):
    """Anything that can be added to a plot."""

    def __radd__(self, other: plotnine.ggplot) -> plotnine.ggplot: ...


Layers = list[PlotComponent]
"""What a geom gives: a stat for each of its parts. plotnine's `+` is typed to take no narrower list."""

_Colour = str | tuple[float, ...] | None


class LayerKeywords(TypedDict, total=False):
    """All keywords but the options of the check. Each family adds those of its checks."""

    geom: str | type[Geom] | None
    only: pd.DataFrame | None

    # plotnine's arguments of any layer.
    position: str | Position
    inherit_aes: bool
    show_legend: bool | Mapping[str, bool] | None
    raster: bool
    na_rm: bool

    # Constant aesthetics.
    color: _Colour
    colour: _Colour
    fill: _Colour
    alpha: float
    size: float
    stroke: float
    linetype: str | tuple[float, tuple[float, ...]]
    shape: str | int | tuple[float, ...]
    group: str | int

    # Parameters of plotnine's lines, steps, ribbons and ranges.
    lineend: Literal["butt", "round", "projecting"]
    linejoin: Literal["round", "miter", "bevel"]
    arrow: plotnine.arrow | None
    direction: Literal["hv", "vh", "mid"]
    outline_type: Literal["upper", "lower", "both", "full"]
    fatten: float
    width: float

    # Parameters of the counts, the numbers at risk and the panel of censored fractions.
    heading: str | None
    prefix: str
    share: float
