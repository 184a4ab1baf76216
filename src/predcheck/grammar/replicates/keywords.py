"""The keywords of this family's stats and geoms, for editors and type checkers.

They mirror the checks' shared option models, and a test holds the two equal. The checks describe each option.
"""

from typing import Literal, TypedDict

from plotnine import aes

from predcheck.checks.replicates.pipeline.bin_option import BinsLike
from predcheck.checks.replicates.pipeline.options import LimitLike
from predcheck.checks.shared.result import Result
from predcheck.data.replicates.simulation import SimulatedLike
from predcheck.grammar.layers.keywords import LayerKeywords
from predcheck.keywords import NamesLike
from predcheck.numerics.shared.quantiles import Method

SimulationSource = SimulatedLike | Result | aes | None
"""The replicates, or a finished check to draw. As in plotnine, the mapping may come first instead."""
BandShape = Literal["ribbon", "box"]


class SimulationKeywords(LayerKeywords, total=False):
    id: str
    by: NamesLike
    filter: NamesLike
    pool_endpoints: bool
    interval: float
    convention: Literal["default", "tidyvpc", "psn"]
    quantile_method: Method | None
    simulation: str | None


class BinnedKeywords(SimulationKeywords, total=False):
    x: str
    y: str
    bins: BinsLike
    min_count: int | None


class CensoredBinnedKeywords(BinnedKeywords, total=False):
    lloq: LimitLike | None
    uloq: LimitLike | None
    censored: str | None
    removed: bool | None


class SimulatedKeyword(TypedDict, total=False):
    """For a stat or geom whose first argument is called `source`."""

    simulated: SimulationSource
