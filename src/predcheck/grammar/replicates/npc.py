"""The coverage plot of the numerical predictive check."""

from collections.abc import Mapping, Sequence
from typing import Unpack

import pandas as pd
from plotnine import aes, ggplot

from predcheck.checks.replicates.npc import LEVEL, NpcOptions, NpcResult, npc
from predcheck.checks.shared.keys import BIN, SIDE
from predcheck.grammar.figures.assembly import Design, assemble_figure
from predcheck.grammar.figures.recipe import (
    LINEAR_X,
    PANEL_LAYOUT,
    Y_AXIS,
    FigureRecipe,
    Panels,
)
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.size import PanelShape
from predcheck.grammar.figures.switches import BAND, FigureParts
from predcheck.grammar.layers.definition import ScaleArguments
from predcheck.grammar.layers.keywords import LayerData, Layers
from predcheck.grammar.layers.parts import Marks, Part
from predcheck.grammar.replicates import marks
from predcheck.grammar.replicates.keywords import (
    CensoredBinnedKeywords,
    SimulatedKeyword,
    SimulationSource,
)
from predcheck.grammar.replicates.stat import BAND_VARIABLES, SimulationStat
from predcheck.keywords import NumbersLike
from predcheck.words import percent

_SIDE_HEADINGS = {"below": "Below the interval", "above": "Above the interval"}


class NpcSourceKeywords(CensoredBinnedKeywords, SimulatedKeyword, total=False):
    levels: NumbersLike


def _ratios(result: NpcResult) -> pd.DataFrame:
    """Give each number of records outside an interval, and its band, over the nominal number."""
    table = result.summary
    return table.assign(
        x=table[LEVEL.name],
        y=table["observed"] / table["expected"],
        ymin=table["lower"] / table["expected"],
        ymax=table["upper"] / table["expected"],
        nominal=1.0,
    )


def _observed(result: NpcResult) -> Marks:
    return marks.observed_line(_ratios(result))


def _nominal(result: NpcResult) -> Marks:
    return marks.line(_ratios(result), "nominal", marks.line_entry("nominal", "Nominal", "dashed"))


def _ribbon(result: NpcResult) -> Marks:
    return marks.band(_ratios(result), result.options.interval)


def _knots(result: NpcResult) -> Marks:
    return Marks(_ratios(result))


def _outside(result: NpcResult) -> Marks:
    return marks.outside_points(_ratios(result))


def _as_percentages(levels: Sequence[float]) -> list[str]:
    return [percent(level) for level in levels]


class stat_npc(SimulationStat[NpcResult]):
    """`npc` of the plot's `x` and `y`, drawn against the interval's level, one panel a `bin` and `side`.

    Parameters
    ----------
    source, mapping, data, part
        As for `stat_vpc`.
    **keywords
        The options of `npc`, and the other keywords of `stat_vpc`.
    """

    check = staticmethod(npc)
    options_model = NpcOptions
    panel_keys = (BIN, SIDE)
    COMPUTED_VARIABLES = {
        "bin": "the number of the bin",
        "level": "the level of each record's prediction interval",
        "side": "'below' or 'above' that interval",
        "expected": "the nominal share of records on that side",
        **BAND_VARIABLES,
    }
    parts = {
        "observed": Part(_observed, "line", marks.OBSERVED_STYLE),
        "nominal": Part(_nominal, "line", marks.REFERENCE_STYLE),
        "ribbon": Part(_ribbon, "ribbon", marks.BAND_STYLE),
        "knots": Part(_knots, "point", marks.KNOT_STYLE),
        "outside": Part(_outside, "point", marks.OUTSIDE_STYLE, follows_groups=False),
    }

    def __init__(
        self,
        source: SimulationSource = None,
        mapping: aes | None = None,
        data: LayerData = None,
        *,
        part: str | None = None,
        **keywords: Unpack[NpcSourceKeywords],
    ) -> None:
        super().__init__(source, mapping, data, part=part, **keywords)

    def axis_titles(self, result: NpcResult) -> Mapping[str, str]:
        return {
            "x": "Level of each record’s prediction interval",
            "y": "Records outside / nominal number",
        }

    def default_scales(self, result: NpcResult) -> Mapping[str, ScaleArguments]:
        return {"x": {"labels": _as_percentages}}


def geom_npc(
    source: SimulationSource = None,
    mapping: aes | None = None,
    data: LayerData = None,
    **keywords: Unpack[NpcSourceKeywords],
) -> Layers:
    """The coverage plot.

    Parameters
    ----------
    source, mapping, data, **keywords
        As for `stat_npc`.
    """
    parts = ["ribbon", "nominal", "observed", "knots", "outside"]
    return stat_npc.for_parts(parts, source, mapping, data, keywords)


def _panels(result: NpcResult, settings: FigureSettings) -> Panels:
    """A single bin is left out of the headings."""
    has_several_bins = result.summary[BIN.name].max() > 1
    own_keys = [BIN, SIDE] if has_several_bins else [SIDE]
    return Panels.of(result.summary, [*result.subgroup_keys, *own_keys], settings)


_PARTS = FigureParts(stat_npc, [BAND, "nominal", "observed", "knots", "outside"])


def _figure(result: NpcResult, settings: FigureSettings, panels: Panels) -> ggplot:
    design = Design(shape=PanelShape(in_sets_of=len(_SIDE_HEADINGS)), n_legend_keys=4)
    return assemble_figure(_PARTS, result, settings.with_headings(SIDE, _SIDE_HEADINGS), panels, design)


FIGURES = {
    "coverage": FigureRecipe(
        description="the coverage plot",
        build=_figure,
        panels=_panels,
        parts=_PARTS,
        accepts=LINEAR_X | Y_AXIS | PANEL_LAYOUT,
        not_of_outcome=LINEAR_X | Y_AXIS,
    )
}
