"""NPDE in the grammar."""

from collections.abc import Mapping
from typing import Literal, Unpack

import pandas as pd
from plotnine import aes, ggplot

from predcheck.checks.replicates.npde.check import AGAINST, NpdeOptions, NpdeResult, npde
from predcheck.grammar.figures.assembly import assemble_figure
from predcheck.grammar.figures.recipe import FigureRecipe, Panels, panels_by_strata
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.layers.keywords import LayerData, Layers
from predcheck.grammar.layers.palette import GREEN, INK
from predcheck.grammar.layers.parts import Marks, Part, switched_on, with_legend_entry
from predcheck.grammar.replicates import binned, marks
from predcheck.grammar.replicates.keywords import (
    BandShape,
    CensoredBinnedKeywords,
    SimulatedKeyword,
    SimulationSource,
)
from predcheck.grammar.replicates.stat import BINNED_VARIABLES, SimulationStat
from predcheck.keywords import NumbersLike

_PANELS_PER_PAGE = 6


class NpdeKeywords(CensoredBinnedKeywords, total=False):
    metric: Literal["npde", "npd"]
    quantiles: NumbersLike
    seed: int


class NpdeSourceKeywords(NpdeKeywords, SimulatedKeyword):
    pass


def _against_both(result: NpdeResult, records: pd.DataFrame) -> pd.DataFrame:
    """Give each record twice: at its x, and at its prediction."""
    records = records.assign(y=records[result.options.metric])
    against_x = records.assign(**{AGAINST.name: "x"})
    against_prediction = records.assign(**{AGAINST.name: "prediction"}, x=records["prediction"])
    return pd.concat([against_x, against_prediction])


def _measured_points(result: NpdeResult) -> Marks:
    records = result.records[~result.records["imputed"]]
    return Marks(_against_both(result, records))


def _imputed_points(result: NpdeResult) -> Marks:
    records = result.records[result.records["imputed"]]
    return with_legend_entry(_against_both(result, records), "Censored, imputed", color=GREEN)


class stat_npde(SimulationStat[NpdeResult]):
    """`npde` of the plot's `x` and `y`, one panel against 'x' and one against 'prediction'.

    Parameters
    ----------
    source, mapping, data, part
        As for `stat_vpc`.
    **keywords
        The options of `npde`, and the other keywords of `stat_vpc`.
    """

    check = staticmethod(npde)
    options_model = NpdeOptions
    panel_keys = (AGAINST,)
    COMPUTED_VARIABLES = {
        "against": "'x' or 'prediction', whichever the bins are of",
        "quantile": "the level of the quantile",
        **BINNED_VARIABLES,
    }
    parts = binned.QUANTILE_PARTS | {
        "points": Part(_measured_points, "point", marks.POINT_STYLE),
        "imputed": Part(
            _imputed_points, "point", {"size": 1.4, "shape": "x", "stroke": 0.3}, follows_groups=False
        ),
    }

    def __init__(
        self,
        source: SimulationSource = None,
        mapping: aes | None = None,
        data: LayerData = None,
        *,
        part: str | None = None,
        **keywords: Unpack[NpdeSourceKeywords],
    ) -> None:
        super().__init__(source, mapping, data, part=part, **keywords)

    def axis_titles(self, result: NpdeResult) -> Mapping[str, str]:
        return {"x": result.options.x, "y": result.options.metric.upper()}


def _qq_points(result: NpdeResult) -> Marks:
    return Marks(marks.with_y_positions(result.qq))


def _qq_line(result: NpdeResult) -> Marks:
    return marks.observed_line(marks.with_y_positions(result.qq))


def _qq_ribbon(result: NpdeResult) -> Marks:
    return marks.band(marks.with_y_positions(result.qq), result.options.interval)


def _qq_identity(result: NpdeResult) -> Marks:
    return marks.line(marks.with_y_positions(result.qq), "x", "Standard normal", "dashed")


class stat_npde_qq(SimulationStat[NpdeResult]):
    """The ordered NPDE against normal quantiles.

    Parameters
    ----------
    source, mapping, data, part
        As for `stat_vpc`.
    **keywords
        The options of `npde`, and the other keywords of `stat_vpc`.
    """

    check = staticmethod(npde)
    options_model = NpdeOptions
    COMPUTED_VARIABLES = {
        "observed": "the ordered NPDE",
        "lower": "the lower end of its band",
        "upper": "the upper end of its band",
    }
    parts = {
        "points": Part(_qq_points, "point", {"color": INK, "size": 1, "stroke": 0}),
        "observed": Part(_qq_line, "line", marks.OBSERVED_STYLE),
        "ribbon": Part(_qq_ribbon, "ribbon", marks.BAND_STYLE),
        "identity": Part(_qq_identity, "line", marks.SIMULATED_STYLE),
    }

    def __init__(
        self,
        source: SimulationSource = None,
        mapping: aes | None = None,
        data: LayerData = None,
        *,
        part: str | None = None,
        **keywords: Unpack[NpdeSourceKeywords],
    ) -> None:
        super().__init__(source, mapping, data, part=part, **keywords)

    def axis_titles(self, result: NpdeResult) -> Mapping[str, str]:
        return {"x": "Standard normal quantile", "y": f"Ordered {result.options.metric.upper()}"}


def geom_npde(
    simulated: SimulationSource,
    mapping: aes | None = None,
    data: LayerData = None,
    *,
    against: Literal["x", "prediction"] | None = "x",
    bands: BandShape = "ribbon",
    points: bool = True,
    envelope: bool = False,
    **keywords: Unpack[NpdeKeywords],
) -> Layers:
    """NPDE with the bands of their binned quantiles.

    Parameters
    ----------
    simulated, mapping, data
        As for `stat_npde`.
    against : 'x', 'prediction' or None
        What the x axis shows. None gives a panel to each.
    bands : 'ribbon' or 'box'
        Join the bins' bands, or draw a box for each.
    points : bool
        Draw each record's NPDE.
    envelope : bool
        Draw the global envelope.
    **keywords
        As for `stat_npde`.
    """
    if against is not None:
        drawn_levels = keywords.get("only")
        if drawn_levels is None:
            drawn_levels = pd.DataFrame(index=[0])
        keywords["only"] = drawn_levels.assign(**{AGAINST.name: against}).drop_duplicates()
    switches = {
        "edges": True,
        "points": points,
        "imputed": points,
        bands: True,
        "envelope": envelope,
        "simulated": True,
        "observed": True,
        "knots": True,
        "outside": True,
        "counts": True,
    }
    return stat_npde.for_parts(switched_on(switches), simulated, mapping, data, keywords)


def geom_npde_qq(
    source: SimulationSource = None,
    mapping: aes | None = None,
    data: LayerData = None,
    **keywords: Unpack[NpdeSourceKeywords],
) -> Layers:
    """A normal QQ plot of the NPDE, with its band.

    Parameters
    ----------
    source, mapping, data, **keywords
        As for `stat_npde_qq`.
    """
    parts = ["ribbon", "identity", "points"]
    return stat_npde_qq.for_parts(parts, source, mapping, data, keywords)


def _bands_figure(result: NpdeResult, settings: FigureSettings, panels: Panels) -> ggplot:
    layers = geom_npde(
        result,
        against=None,
        bands=settings.bands,
        points=settings.points,
        envelope=settings.envelope,
        only=panels.page_levels,
    )
    binned.rasterise_many_points(layers, 2 * len(result.records))
    x_name = settings.x_title(result.options.x)
    outcome_name = settings.y_title(result.options.y)
    headings = {"x": f"Against {x_name}", "prediction": "Against the prediction"}
    # The y axis shows NPDE, so the outcome's scale and limits do not suit it.
    settings = settings.model_copy(update={"log_y": False, "y_limits": None})
    return assemble_figure(
        layers,
        settings.with_headings(AGAINST, headings),
        panels,
        x_title=f"{x_name}, or mean simulated {outcome_name}",
        n_columns=2,
        extra_height=0.4,
    )


def _qq_figure(result: NpdeResult, settings: FigureSettings, panels: Panels) -> ggplot:
    parts = ["ribbon", "identity", "points" if settings.points else "observed"]
    layers = [stat_npde_qq(result, part=part, only=panels.page_levels) for part in parts]
    return assemble_figure(layers, settings.without_axes(), panels)


FIGURES = {
    "bands": FigureRecipe(_bands_figure, panels_by_strata(AGAINST, per_page=_PANELS_PER_PAGE)),
    "qq": FigureRecipe(_qq_figure, panels_by_strata()),
}
