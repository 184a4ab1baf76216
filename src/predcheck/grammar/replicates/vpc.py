"""The VPC in the grammar."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Literal, Unpack

import numpy as np
import pandas as pd
from plotnine import aes, ggplot

from predcheck.checks.replicates.vpc.check import vpc
from predcheck.checks.replicates.vpc.options import VpcOptions
from predcheck.checks.replicates.vpc.result import VpcResult
from predcheck.checks.shared.keys import SIDE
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
from predcheck.grammar.layers.margins.fraction_panel import geom_fraction_panel, has_fractions
from predcheck.grammar.layers.palette import GREY, INK, LIGHT_GREY
from predcheck.grammar.layers.parts import Marks, Part, switched_on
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

_LIMIT_NAMES = {"below": "LLOQ", "above": "ULOQ"}
_PANELS_PER_PAGE = 6
_FRACTION_PANEL_INCHES = 0.6
_LEAST_PANEL_INCHES = 2.4
"""In width. The counts and the early bins need it."""
_LARGEST_RATIO_ON_A_SHARED_AXIS = 4


class VpcKeywords(CensoredBinnedKeywords, total=False):
    pred: str | None
    quantiles: NumbersLike
    correction: Literal["proportional", "additive", "variability", "additive_variability"] | None
    lower_bound: float | str
    near_bound: Literal["omit", "keep"] | None
    reference: NumbersLike
    pred_source: Literal["observed", "replicate"] | None
    back_transform: Literal["exp", "exp10"] | bool | None
    limit_scale: Literal["log", "original"] | None
    dropout: str | None
    design: Literal["observed", "other"]
    test: Literal["combined", "envelope"]


class VpcSourceKeywords(VpcKeywords, SimulatedKeyword):
    pass


def _points(result: VpcResult) -> Marks:
    records = result.records[result.records["corrected"].notna()]
    return Marks(records.assign(raw_y=records["y"], y=records["corrected"]))


def _limits(result: VpcResult) -> Marks:
    """Give each limit of quantification as a step across each bin."""
    table = binned.in_filled_bins(result, result.censoring)
    if result.options.pred:  # Corrected values have no common limit.
        table = table.iloc[:0]
    both_ends = pd.concat([table.assign(x=table["xmin"]), table.assign(x=table["xmax"])])
    steps = both_ends.sort_index(kind="stable")
    names = [name for side, name in _LIMIT_NAMES.items() if side in set(table[SIDE.name])]
    entry = marks.line_entry("limit", ", ".join(names), "dashdot", scale_key="Limit of quantification")
    return marks.line(steps, "limit", replace(entry, comes_last=True))


def _fractions(result: VpcResult) -> pd.DataFrame:
    table = binned.for_lines(result, result.fractions)
    titles = np.where(table[SIDE.name] == "below", "Below the lower limit", "Above the upper limit")
    return table.assign(label=titles)


def _fraction_panel(result: VpcResult) -> Marks:
    return Marks(_fractions(result))


def _fraction_band(result: VpcResult) -> Marks:
    return marks.band(_fractions(result), result.options.interval)


def _fraction_simulated(result: VpcResult) -> Marks:
    return marks.simulated_line(_fractions(result))


def _fraction_observed(result: VpcResult) -> Marks:
    return marks.observed_line(_fractions(result))


def _fraction_outside(result: VpcResult) -> Marks:
    return marks.outside_points(binned.in_filled_bins(result, result.censoring))


def _fraction_key(result: VpcResult) -> Marks:
    """Give marks without a place, so that the legend explains those that the small panel draws itself."""
    outside = _fraction_outside(result)
    return replace(outside, table=outside.table.assign(y=np.nan))


def _outcome_title(result: VpcResult, name: str) -> str:
    """Give the title of the y axis, which says how the outcome of this name was corrected."""
    options = result.options
    if options.back_transform and name == options.y:
        name = f"{name}, back-transformed"
    if options.kind is None:
        return name

    inferred_kind = ""
    if result.correction_is_inferred:
        inferred_kind = " (additive)" if options.is_additive else " (partly additive)"
    if "corrected" in name.lower():  # The user's own title says so already.
        return name + inferred_kind
    correction = "Prediction-corrected"
    if options.corrects_variability:
        correction = "Prediction- and variability-corrected"
    return f"{correction}{inferred_kind} {within_a_sentence(name)}"


class stat_vpc(SimulationStat[VpcResult]):
    """The VPC of the plot's data, with facets and colour groups as strata. No scale changes its numbers.

    Parameters
    ----------
    source : frame, path, array, Replicates or result of `vpc`
        The simulation, or a finished check to draw. It may also be given as `simulated`.
    mapping : aes, optional
        The input's columns, any groups, and anything that follows a computed variable.
    data : frame or function, optional
        The observations, if they are not the plot's data.
    part : str, optional
        What to draw. It is the first of the parts below, or 'summary' where there is a `geom`.
    geom : str, optional
        Any geom. It gets the observed quantile as `y`, its band as `ymin` and `ymax`, and the bin
        as `x`, `xmin` and `xmax`.
    only : frame, optional
        The strata to draw, one a row. The check still covers the others.
    **keywords
        The options of `vpc`, and the geom's aesthetics and parameters.
    """

    check = staticmethod(vpc)
    options_model = VpcOptions
    INPUT_AES = {
        **SimulationStat.INPUT_AES,
        "pred": "the population prediction, which turns the correction on",
    }
    COMPUTED_VARIABLES = {"quantile": "the level of the quantile", **BINNED_VARIABLES}
    parts = binned.QUANTILE_PARTS | {
        "points": Part(_points, "point", marks.POINT_STYLE, shows_records=True),
        "limit": Part(_limits, "path", {"color": GREY, "size": 0.35}, follows_groups=False),
        "fraction_panel": Part(
            _fraction_panel, geom_fraction_panel, {"fill": LIGHT_GREY, "color": INK, "show_legend": False}
        ),
        "fraction_band": Part(_fraction_band, "ribbon", marks.BAND_STYLE),
        "fraction_simulated": Part(_fraction_simulated, "line", marks.SIMULATED_STYLE),
        "fraction_observed": Part(_fraction_observed, "line", marks.OBSERVED_STYLE),
        "fraction_outside": Part(_fraction_outside, "point", marks.OUTSIDE_STYLE, follows_groups=False),
        "fraction_key": Part(_fraction_key, "point", marks.OUTSIDE_STYLE, follows_groups=False),
    }

    def __init__(
        self,
        source: SimulationSource = None,
        mapping: aes | None = None,
        data: LayerData = None,
        *,
        part: str | None = None,
        **keywords: Unpack[VpcSourceKeywords],
    ) -> None:
        super().__init__(source, mapping, data, part=part, **keywords)

    def axis_titles(self, result: VpcResult) -> Mapping[str, str]:
        if self.part_name in ("fraction_band", "fraction_observed"):
            return {"x": result.options.x, "y": "Censored fraction"}
        return {"x": result.options.x, "y": _outcome_title(result, result.options.y)}


def geom_vpc(
    simulated: SimulationSource = None,
    mapping: aes | None = None,
    data: LayerData = None,
    *,
    bands: BandShape = "ribbon",
    points: bool = True,
    edges: bool = True,
    counts: bool = True,
    outside: bool = True,
    envelope: bool = False,
    fraction: bool = True,
    **keywords: Unpack[VpcKeywords],
) -> Layers:
    """The usual layers of a VPC.

    Parameters
    ----------
    simulated, mapping, data
        As for `stat_vpc`.
    bands : 'ribbon' or 'box'
        Join the bins' bands, or draw a box for each.
    points : bool
        Draw the observations.
    edges : bool
        Draw the edges of the bins.
    counts : bool
        Write the number of records above each bin.
    outside : bool
        Mark the observed quantiles that are outside their interval or the envelope.
    envelope : bool
        Draw the global envelope.
    fraction : bool
        Draw the panel of censored fractions, where there is a limit of quantification.
    **keywords
        As for `stat_vpc`.
    """
    switches = {
        "edges": edges,
        "points": points,
        bands: True,
        "envelope": envelope,
        "simulated": True,
        "observed": True,
        "knots": True,
        "outside": outside,
        "limit": True,
        "counts": counts,
        "fraction_panel": fraction,
        "fraction_key": fraction and outside,
    }
    return stat_vpc.for_parts(switched_on(switches), simulated, mapping, data, keywords)


def geom_vpc_band(
    simulated: SimulationSource,
    mapping: aes | None = None,
    data: LayerData = None,
    *,
    bands: BandShape = "ribbon",
    **keywords: Unpack[VpcKeywords],
) -> Layers:
    """The interval of each simulated quantile.

    Parameters
    ----------
    simulated, mapping, data
        As for `stat_vpc`.
    bands : 'ribbon' or 'box'
        Join the bins' bands, or draw a box for each.
    **keywords
        As for `stat_vpc`.
    """
    return stat_vpc.for_parts([bands], simulated, mapping, data, keywords)


def geom_vpc_censored(
    simulated: SimulationSource = None,
    mapping: aes | None = None,
    data: LayerData = None,
    *,
    panel: bool = False,
    **keywords: Unpack[VpcKeywords],
) -> Layers:
    """The censored fraction with its band.

    Parameters
    ----------
    simulated, mapping, data
        As for `stat_vpc`.
    panel : bool
        Draw it in a small panel under the plot's own, rather than on the plot's y axis.
    **keywords
        As for `stat_vpc`.
    """
    if panel:
        parts = ["fraction_panel", "fraction_key"]
    else:
        parts = ["fraction_band", "fraction_simulated", "fraction_observed", "fraction_outside"]
    return stat_vpc.for_parts(parts, simulated, mapping, data, keywords)


def geom_vpc_lines(
    source: SimulationSource = None,
    mapping: aes | None = None,
    data: LayerData = None,
    **keywords: Unpack[VpcSourceKeywords],
) -> Layers:
    """The observed quantiles, and the simulated ones dashed.

    Parameters
    ----------
    source, mapping, data, **keywords
        As for `stat_vpc`.
    """
    return stat_vpc.for_parts(["simulated", "observed"], source, mapping, data, keywords)


def geom_vpc_points(
    source: SimulationSource = None,
    mapping: aes | None = None,
    data: LayerData = None,
    **keywords: Unpack[VpcSourceKeywords],
) -> Layers:
    """The observations, corrected if the VPC is.

    Parameters
    ----------
    source, mapping, data, **keywords
        As for `stat_vpc`.
    """
    return stat_vpc.for_parts(["points"], source, mapping, data, keywords)


def geom_vpc_edges(
    source: SimulationSource = None,
    mapping: aes | None = None,
    data: LayerData = None,
    **keywords: Unpack[VpcSourceKeywords],
) -> Layers:
    """A faint line at each bin edge.

    Parameters
    ----------
    source, mapping, data, **keywords
        As for `stat_vpc`.
    """
    return stat_vpc.for_parts(["edges"], source, mapping, data, keywords)


def geom_vpc_counts(
    source: SimulationSource = None,
    mapping: aes | None = None,
    data: LayerData = None,
    **keywords: Unpack[VpcSourceKeywords],
) -> Layers:
    """The number of records in each bin, above the panel's data.

    Parameters
    ----------
    source, mapping, data, **keywords
        As for `stat_vpc`.
    """
    return stat_vpc.for_parts(["counts"], source, mapping, data, keywords)


def geom_vpc_outside(
    source: SimulationSource = None,
    mapping: aes | None = None,
    data: LayerData = None,
    **keywords: Unpack[VpcSourceKeywords],
) -> Layers:
    """A mark on each observed quantile outside its interval or the envelope.

    Parameters
    ----------
    source, mapping, data, **keywords
        As for `stat_vpc`.
    """
    return stat_vpc.for_parts(["outside"], source, mapping, data, keywords)


def geom_vpc_envelope(
    source: SimulationSource = None,
    mapping: aes | None = None,
    data: LayerData = None,
    **keywords: Unpack[VpcSourceKeywords],
) -> Layers:
    """The global envelope, which spans all panels.

    Parameters
    ----------
    source, mapping, data, **keywords
        As for `stat_vpc`.
    """
    return stat_vpc.for_parts(["envelope"], source, mapping, data, keywords)


def geom_vpc_limit(
    source: SimulationSource = None,
    mapping: aes | None = None,
    data: LayerData = None,
    **keywords: Unpack[VpcSourceKeywords],
) -> Layers:
    """The limits of quantification of an uncorrected VPC.

    Parameters
    ----------
    source, mapping, data, **keywords
        As for `stat_vpc`.
    """
    return stat_vpc.for_parts(["limit"], source, mapping, data, keywords)


def _needs_free_y(result: VpcResult) -> bool:
    """Tell whether a shared y axis would flatten some stratum, as it does a low dose."""
    if not result.strata:
        return False
    summary = result.summary
    heights = summary[["observed", "upper"]].abs().max(axis=1)
    highest = heights.groupby([summary[name] for name in result.strata], observed=True).max()
    return bool(highest.max() > _LARGEST_RATIO_ON_A_SHARED_AXIS * highest.min())


_PARTS = FigureParts(
    stat_vpc,
    [
        "edges",
        "points",
        BAND,
        "envelope",
        "simulated",
        "observed",
        "knots",
        "outside",
        "limit",
        "counts",
        "fraction_panel",
    ],
    of_individuals=["points"],
    off=["envelope"],
)


def _margin_inches(result: VpcResult, drawn: Collection[str]) -> float:
    inches = binned.COUNTS_INCHES if "counts" in drawn else 0.0
    if "fraction_panel" in drawn:
        for _, fractions in _fractions(result).groupby(SIDE.name, observed=True):
            if has_fractions(fractions):
                inches += _FRACTION_PANEL_INCHES
    return inches


def _figure(result: VpcResult, settings: FigureSettings, panels: Panels) -> ggplot:
    drawn = _PARTS.drawn(settings)
    additions = []
    if "fraction_panel" in drawn and "outside" in drawn:
        additions.append(stat_vpc(result, part="fraction_key", only=panels.page_levels))
    design = Design(
        x_title=binned.x_title(result, settings),
        y_title=_outcome_title(result, settings.y_title(result.options.y)),
        scale_arguments=binned.visit_axis(result, settings),
        free_axes={"y"} if _needs_free_y(result) else (),
        shape=PanelShape(least_width=_LEAST_PANEL_INCHES, margins=_margin_inches(result, drawn)),
        n_legend_keys=6,
        additions=additions,
    )
    rasterise = partial(binned.rasterise_many_points, n_points=len(result.records))
    return assemble_figure(_PARTS, result, settings, panels, design, rasterise)


FIGURES = {
    "vpc": FigureRecipe(
        description="the VPC",
        build=_figure,
        panels=panels_by_strata(per_page=_PANELS_PER_PAGE),
        parts=_PARTS,
        accepts=X_AXIS | Y_AXIS | PANEL_LAYOUT | binned.BINNED_SETTINGS | {"points", "visits"},
        reasons_to_refuse=binned.reasons_to_refuse,
    )
}
