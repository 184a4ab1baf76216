"""The categorical VPC in the grammar."""

from typing import Any

from plotnine import aes, ggplot

from predcheck.checks.replicates.categorical_vpc import CategoricalResult
from predcheck.grammar.figures.assembly import FigureRecipe, Panels, by_strata, finish
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.replicates.shared import BINNED_PARTS, SimulationStat, usual_parts
from predcheck.words import label


def _title(result: CategoricalResult) -> str:
    return "Share of records at or below the level" if result.options.cumulative else "Share of records"


class stat_categorical_vpc(SimulationStat):
    """`categorical_vpc` of the plot's `x` and `y`, one panel a `category`.

    Arguments are as for `stat_vpc`.
    """

    check = "categorical_vpc"
    parts = BINNED_PARTS
    panel_keys = ("category",)

    def axis_titles(self, result: CategoricalResult) -> dict[str, str]:
        return {"x": result.options.x, "y": _title(result)}


def geom_categorical_vpc(
    simulated: Any,
    mapping: aes | None = None,
    data: Any = None,
    *,
    bands: str = "ribbon",
    envelope: bool = False,
    **options: Any,
) -> list[Any]:
    """Each category's observed share, with its band and the bins; see `stat_categorical_vpc`."""
    return stat_categorical_vpc.layers(
        usual_parts(bands, envelope=envelope), simulated, mapping, data, **options
    )


def _figure(result: CategoricalResult, settings: FigureSettings, panels: Panels) -> ggplot:
    options, categories = result.options, [label(level) for level in result.summary["category"].unique()]
    outcome, named = settings.y_label or settings.name_of(options.y), settings.value_labels.get(options.y, {})
    headings = {
        level: f"{outcome} {'≤' if options.cumulative else '='} {named.get(level, level)}"
        for level in categories
    }
    return finish(
        geom_categorical_vpc(result, bands=settings.bands, envelope=settings.envelope, only=panels.only),
        settings.model_copy(update={"value_labels": {**settings.value_labels, "category": headings}}),
        panels,
        x=settings.x_label or settings.name_of(options.x),
        columns=len(categories) if result.strata and 1 < len(categories) <= 4 else None,
    )


FIGURES = {"shares": FigureRecipe(_figure, by_strata("category"))}
