"""NPDE in the grammar."""

from collections.abc import Mapping
from functools import partial
from typing import Literal, Unpack

import pandas as pd
from plotnine import aes, ggplot

from predcheck.checks.replicates.npde.check import AGAINST, NpdeOptions, NpdeResult, npde
from predcheck.errors import InputError
from predcheck.grammar.figures.assembly import Design, assemble_figure
from predcheck.grammar.figures.axes import Axis
from predcheck.grammar.figures.panel_axes import AxesByPanel
from predcheck.grammar.figures.recipe import (
    LINEAR_X,
    LINEAR_Y,
    PANEL_LAYOUT,
    X_AXIS,
    FigureRecipe,
    Panels,
    panels_by_strata,
)
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.size import PanelShape
from predcheck.grammar.figures.switches import BAND, FigureParts
from predcheck.grammar.layers.keywords import LayerData, Layers
from predcheck.grammar.layers.palette import GREEN, INK
from predcheck.grammar.layers.parts import Entry, Marks, Part, switched_on, with_entry
from predcheck.grammar.replicates import binned, marks
from predcheck.grammar.replicates.keywords import (
    BandShape,
    CensoredBinnedKeywords,
    SimulatedKeyword,
    SimulationSource,
)
from predcheck.grammar.replicates.stat import BINNED_VARIABLES, SimulationStat
from predcheck.grammar.replicates.titles import within_a_sentence
from predcheck.keywords import NumbersLike

_PANELS_PER_PAGE = 6
_LEAST_PANEL_INCHES = 2.0
_MARGINS_INCHES = 0.3
"""For the counts, and a title under each panel."""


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
    entry = Entry("imputed", "Censored, imputed", {"color": GREEN}, scale_keys={"color": "Censored, imputed"})
    return with_entry(_against_both(result, records), entry)


def _prediction_title(outcome: str) -> str:
    return f"Mean simulated {within_a_sentence(outcome)}"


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
        "points": Part(_measured_points, "point", marks.POINT_STYLE, shows_records=True),
        "imputed": Part(
            _imputed_points,
            "point",
            {"size": 1.4, "shape": "x", "stroke": 0.3},
            follows_groups=False,
            shows_records=True,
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
        options = result.options
        x_titles = {"x": options.x, "prediction": _prediction_title(options.y)}
        drawn_levels = self.request.drawn_levels
        drawn = list(x_titles)
        if drawn_levels is not None and AGAINST.name in drawn_levels:
            drawn = list(drawn_levels[AGAINST.name].unique())
        return {"x": " or ".join(x_titles[against] for against in drawn), "y": options.metric.upper()}


def _qq_points(result: NpdeResult) -> Marks:
    return Marks(marks.with_y_positions(result.qq))


def _qq_line(result: NpdeResult) -> Marks:
    return marks.observed_line(marks.with_y_positions(result.qq))


def _qq_ribbon(result: NpdeResult) -> Marks:
    return marks.band(marks.with_y_positions(result.qq), result.options.interval)


def _qq_identity(result: NpdeResult) -> Marks:
    entry = marks.line_entry("identity", "Standard normal", "dashed")
    return marks.line(marks.with_y_positions(result.qq), "x", entry)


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
        "identity": Part(_qq_identity, "line", marks.REFERENCE_STYLE),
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
    if against not in ("x", "prediction", None):
        raise InputError(f"against is {against!r}. It must be 'x', 'prediction' or None.")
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


_BANDS_PARTS = FigureParts(
    stat_npde,
    ["edges", "points", "imputed", BAND, "envelope", "simulated", "observed", "knots", "outside", "counts"],
    of_individuals=["points", "imputed"],
    off=["envelope"],
)
_QQ_PARTS = FigureParts(
    stat_npde_qq,
    [BAND, "identity", "observed", "points"],
    of_individuals=["points"],
    in_their_place=["observed"],
    off=["observed"],
)


def _bands_figure(result: NpdeResult, settings: FigureSettings, panels: Panels) -> ggplot:
    """The limits and breaks of x are the independent variable's, so they leave the prediction alone."""
    x_axes = {
        "x": Axis.stated("x", settings.x_title(result.options.x), settings),
        "prediction": Axis("x", _prediction_title(settings.y_title(result.options.y)), settings.log_x),
    }
    design = Design(
        y_title=result.options.metric.upper(),  # `y_label` names the outcome, which is predicted.
        shape=PanelShape(least_width=_LEAST_PANEL_INCHES, in_sets_of=len(x_axes), margins=_MARGINS_INCHES),
        panel_axes=AxesByPanel(AGAINST, x_axes),
        n_legend_keys=6,
    )
    rasterise = partial(binned.rasterise_many_points, n_points=2 * len(result.records))
    return assemble_figure(_BANDS_PARTS, result, settings, panels, design, rasterise)


def _qq_figure(result: NpdeResult, settings: FigureSettings, panels: Panels) -> ggplot:
    design = Design(shape=PanelShape(is_square=True), n_legend_keys=2)
    return assemble_figure(_QQ_PARTS, result, settings, panels, design)


FIGURES = {
    "bands": FigureRecipe(
        description="the figure of NPDE in bins",
        build=_bands_figure,
        panels=panels_by_strata(AGAINST, per_page=_PANELS_PER_PAGE),
        parts=_BANDS_PARTS,
        accepts=X_AXIS | LINEAR_Y | binned.BINNED_SETTINGS | {"points", "free_scales"},
        not_of_outcome=frozenset({"y_limits", "y_breaks"}),
    ),
    "qq": FigureRecipe(
        description="the QQ plot",
        build=_qq_figure,
        panels=panels_by_strata(),
        parts=_QQ_PARTS,
        accepts=LINEAR_X | LINEAR_Y | PANEL_LAYOUT | {"points"},
        not_of_outcome=LINEAR_X | LINEAR_Y,
    ),
}
