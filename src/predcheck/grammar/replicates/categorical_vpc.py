"""The categorical VPC in the grammar."""

from collections.abc import Mapping
from typing import Unpack

from plotnine import aes, ggplot

from predcheck.checks.replicates.categorical_vpc.check import (
    CATEGORY,
    CategoricalResult,
    categorical_vpc,
)
from predcheck.checks.replicates.categorical_vpc.options import CategoricalOptions
from predcheck.grammar.figures.assembly import Design, assemble_figure
from predcheck.grammar.figures.recipe import (
    PANEL_LAYOUT,
    X_AXIS,
    Y_AXIS,
    FigureRecipe,
    Panels,
    panels_by_strata,
)
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.size import PanelShape
from predcheck.grammar.figures.switches import BAND, FigureParts
from predcheck.grammar.layers.keywords import LayerData, Layers
from predcheck.grammar.layers.parts import switched_on
from predcheck.grammar.replicates import binned
from predcheck.grammar.replicates.keywords import (
    BandShape,
    BinnedKeywords,
    SimulatedKeyword,
    SimulationSource,
)
from predcheck.grammar.replicates.stat import BINNED_VARIABLES, SimulationStat
from predcheck.keywords import LevelsLike, NumbersLike
from predcheck.words import label


class CategoricalKeywords(BinnedKeywords, total=False):
    categories: LevelsLike
    cumulative: bool
    classes: NumbersLike
    dropout: str | None


class CategoricalSourceKeywords(CategoricalKeywords, SimulatedKeyword):
    pass


def _share_title(result: CategoricalResult) -> str:
    return "Share of records at or below the level" if result.options.cumulative else "Share of records"


class stat_categorical_vpc(SimulationStat[CategoricalResult]):
    """`categorical_vpc` of the plot's `x` and `y`, one panel a `category`.

    Parameters
    ----------
    source, mapping, data, part
        As for `stat_vpc`.
    **keywords
        The options of `categorical_vpc`, and the other keywords of `stat_vpc`.
    """

    check = staticmethod(categorical_vpc)
    options_model = CategoricalOptions
    panel_keys = (CATEGORY,)
    COMPUTED_VARIABLES = {"category": "the category whose share is summarised", **BINNED_VARIABLES}
    parts = binned.BINNED_PARTS

    def __init__(
        self,
        source: SimulationSource = None,
        mapping: aes | None = None,
        data: LayerData = None,
        *,
        part: str | None = None,
        **keywords: Unpack[CategoricalSourceKeywords],
    ) -> None:
        super().__init__(source, mapping, data, part=part, **keywords)

    def axis_titles(self, result: CategoricalResult) -> Mapping[str, str]:
        return {"x": result.options.x, "y": _share_title(result)}


def geom_categorical_vpc(
    simulated: SimulationSource,
    mapping: aes | None = None,
    data: LayerData = None,
    *,
    bands: BandShape = "ribbon",
    envelope: bool = False,
    **keywords: Unpack[CategoricalKeywords],
) -> Layers:
    """Each category's observed share, with its band and the bins.

    Parameters
    ----------
    simulated, mapping, data
        As for `stat_categorical_vpc`.
    bands : 'ribbon' or 'box'
        Join the bins' bands, or draw a box for each.
    envelope : bool
        Draw the global envelope.
    **keywords
        As for `stat_categorical_vpc`.
    """
    switches = {
        "edges": True,
        bands: True,
        "envelope": envelope,
        "simulated": True,
        "observed": True,
        "knots": True,
        "outside": True,
        "counts": True,
    }
    return stat_categorical_vpc.for_parts(switched_on(switches), simulated, mapping, data, keywords)


def _category_headings(result: CategoricalResult, settings: FigureSettings) -> dict[str, str]:
    """Give each category's heading, as in "Score ≤ 2"."""
    options = result.options
    outcome = settings.y_title(options.y)
    relation = "≤" if options.cumulative else "="
    users_names = settings.names_of_levels(options.y)
    categories = [label(level) for level in result.summary[CATEGORY.name].unique()]
    return {
        category: f"{outcome} {relation} {users_names.get(category, category)}" for category in categories
    }


_PARTS = FigureParts(
    stat_categorical_vpc,
    ["edges", BAND, "envelope", "simulated", "observed", "knots", "outside", "counts"],
    off=["envelope"],
)


def _figure(result: CategoricalResult, settings: FigureSettings, panels: Panels) -> ggplot:
    headings = _category_headings(result, settings)
    design = Design(
        x_title=binned.x_title(result, settings),
        y_title=_share_title(result),  # `y_label` names the outcome, which the headings show.
        scale_arguments=binned.visit_axis(result, settings),
        shape=PanelShape(in_sets_of=len(headings), margins=binned.COUNTS_INCHES),
        n_legend_keys=4,
    )
    return assemble_figure(_PARTS, result, settings.with_headings(CATEGORY, headings), panels, design)


FIGURES = {
    "shares": FigureRecipe(
        description="the categorical VPC",
        build=_figure,
        panels=panels_by_strata(CATEGORY),
        parts=_PARTS,
        accepts=X_AXIS | Y_AXIS | PANEL_LAYOUT | binned.BINNED_SETTINGS | {"visits"},
        reasons_to_refuse=binned.reasons_to_refuse,
    )
}
