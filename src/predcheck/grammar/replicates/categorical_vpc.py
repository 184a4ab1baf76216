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
from predcheck.grammar.figures.assembly import assemble_figure
from predcheck.grammar.figures.recipe import FigureRecipe, Panels, panels_by_strata
from predcheck.grammar.figures.settings import FigureSettings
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

_MOST_CATEGORIES_IN_A_ROW = 4


class CategoricalKeywords(BinnedKeywords, total=False):
    categories: LevelsLike
    cumulative: bool
    classes: NumbersLike
    dropout: str | None


class CategoricalSourceKeywords(CategoricalKeywords, SimulatedKeyword):
    pass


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
        if result.options.cumulative:
            return {"x": result.options.x, "y": "Share of records at or below the level"}
        return {"x": result.options.x, "y": "Share of records"}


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
    users_names = settings.value_labels.get(options.y, {})
    categories = [label(level) for level in result.summary[CATEGORY.name].unique()]
    return {
        category: f"{outcome} {relation} {users_names.get(category, category)}" for category in categories
    }


def _figure(result: CategoricalResult, settings: FigureSettings, panels: Panels) -> ggplot:
    headings = _category_headings(result, settings)
    has_one_row_a_stratum = bool(result.strata) and 1 < len(headings) <= _MOST_CATEGORIES_IN_A_ROW
    return assemble_figure(
        geom_categorical_vpc(
            result, bands=settings.bands, envelope=settings.envelope, only=panels.page_levels
        ),
        settings.with_headings(CATEGORY, headings),
        panels,
        x_title=settings.x_title(result.options.x),
        n_columns=len(headings) if has_one_row_a_stratum else None,
    )


FIGURES = {"shares": FigureRecipe(_figure, panels_by_strata(CATEGORY))}
