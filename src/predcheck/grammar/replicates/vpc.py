"""The VPC in the grammar."""

from typing import Any

import numpy as np
import pandas as pd
from plotnine import aes, ggplot

from predcheck.checks.replicates.vpc.summary import VpcResult
from predcheck.grammar.figures.assembly import FigureRecipe, Panels, by_strata, finish
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.theme import GREY
from predcheck.grammar.layers.margins import geom_fraction_panel
from predcheck.grammar.layers.parts import Marks, Part
from predcheck.grammar.replicates import shared as banded
from predcheck.grammar.replicates.shared import (
    BINNED_PARTS,
    SimulationStat,
    as_band,
    as_line,
    as_outside,
    cells,
    joined_up,
)


def _points(result: VpcResult) -> Marks:
    records = result.records[result.records["corrected"].notna()]
    return Marks(records.assign(raw_y=records["y"], y=records["corrected"]))


def _limits(result: VpcResult) -> Marks:
    """Corrected values have no common limit, so then none is drawn."""
    table = cells(result, result.censoring).iloc[: 0 if result.options.pred else None]
    steps = pd.concat([table.assign(x=table["xmin"]), table.assign(x=table["xmax"])]).sort_index(
        kind="stable"
    )
    return as_line(steps, "limit", "Limit of quantification", "dashdot")


def _fractions(result: VpcResult) -> pd.DataFrame:
    table = joined_up(cells(result, result.fractions))
    return table.assign(
        label=np.where(table["side"] == "below", "Below the lower limit", "Above the upper limit")
    )


def outcome_title(result: VpcResult, name: str) -> str:
    options = result.options
    if options.back_transform and name == options.y:
        name = f"{name}, back-transformed"
    if options.kind is None:
        return name
    kind = ""
    if result.correction_is_inferred:
        kind = " (additive)" if options.is_additive else " (partly additive)"
    if "corrected" in name.lower():
        return name + kind
    name = name[0].lower() + name[1:] if name[1:3].islower() and name[1:5].isalpha() else name
    return f"Prediction-{' and variability-' * options.corrects_variability}corrected{kind} {name}"


class stat_vpc(SimulationStat):
    """The VPC of the plot's data, with facets and colour groups as strata. No scale changes its numbers.

    Parameters
    ----------
    source : frame, path, array, Replicates or result of `vpc`
        The simulation, or a finished check to draw.
    mapping : aes
        `x`, `y`, and optionally `pred` (which turns the correction on) and `id`.
    geom : str, optional
        Any geom. It gets the observed quantile as `y`, its band as `ymin` and `ymax`, and the bin
        as `x`, `xmin` and `xmax`.
    part : str, optional
        What to draw: 'observed', 'simulated', 'summary', 'ribbon', 'box', 'points', 'outside', ...
    **kwargs
        The options of `vpc`, and the geom's aesthetics and parameters.

    Notes
    -----
    Computed variables for `after_stat`: the columns of the result's `summary`.
    """

    check = "vpc"
    roles = ("x", "y", "pred", "id")
    parts = BINNED_PARTS | {
        "points": Part(_points, "point", banded.POINT_STYLE),
        "limit": Part(_limits, "path", {"color": GREY, "size": 0.35}, follows_groups=False),
        "fraction_panel": Part(
            lambda r: Marks(_fractions(r)),
            geom_fraction_panel,
            {"fill": "#999999", "color": "#1A1A1A", "show_legend": False},
        ),
        "fraction_band": Part(lambda r: as_band(r, _fractions(r)), "ribbon", banded.BAND_STYLE),
        "fraction_simulated": Part(
            lambda r: as_line(_fractions(r), "median", "Simulated", "dashed"), "line", banded.SIMULATED_STYLE
        ),
        "fraction_observed": Part(
            lambda r: as_line(_fractions(r), "observed", "Observed", "solid"), "line", banded.OBSERVED_STYLE
        ),
        "fraction_outside": Part(
            lambda r: as_outside(cells(r, r.censoring)), "point", banded.OUTSIDE_STYLE, follows_groups=False
        ),
    }

    def axis_titles(self, result: VpcResult) -> dict[str, str]:
        is_fraction = self.part_name in ("fraction_band", "fraction_observed")
        return {
            "x": result.options.x,
            "y": "Censored fraction" if is_fraction else outcome_title(result, result.options.y),
        }


def geom_vpc(
    simulated: Any = None,
    mapping: aes | None = None,
    data: Any = None,
    *,
    bands: str = "ribbon",
    points: bool = True,
    edges: bool = True,
    counts: bool = True,
    outside: bool = True,
    envelope: bool = False,
    fraction: bool = True,
    **options: Any,
) -> list[Any]:
    """The usual layers of a VPC; see `stat_vpc`.

    `bands` is 'ribbon' or 'box', and the other switches add or remove a part. `fraction` is the
    panel of censored fractions, which appears only where there is a limit of quantification.
    """
    parts = [*banded.usual_parts(bands, points, edges, False, envelope, outside), "limit"]
    return stat_vpc.layers(
        parts + ["counts"] * counts + ["fraction_panel"] * fraction, simulated, mapping, data, **options
    )


def geom_vpc_band(
    simulated: Any, mapping: aes | None = None, data: Any = None, *, bands: str = "ribbon", **kwargs: Any
) -> list[Any]:
    """The prediction interval of each quantile, as a 'ribbon' or as a 'box' for each bin."""
    return stat_vpc.layers([bands], simulated, mapping, data, **kwargs)


def geom_vpc_censored(
    simulated: Any = None, mapping: aes | None = None, data: Any = None, *, panel: bool = False, **kwargs: Any
) -> list[Any]:
    """The censored fraction with its band: on the plot's y axis, or as a `panel` under the plot's own."""
    parts = ["panel"] if panel else ["band", "simulated", "observed", "outside"]
    return stat_vpc.layers([f"fraction_{part}" for part in parts], simulated, mapping, data, **kwargs)


geom_vpc_lines = stat_vpc.geom_of(
    ["simulated", "observed"], "The observed quantiles, and the simulated ones dashed."
)
geom_vpc_points = stat_vpc.geom_of(["points"], "The observations, corrected if the VPC is.")
geom_vpc_edges = stat_vpc.geom_of(["edges"], "A faint line at each bin edge.")
geom_vpc_counts = stat_vpc.geom_of(["counts"], "The number of records in each bin, above the panel's data.")
geom_vpc_outside = stat_vpc.geom_of(
    ["outside"], "A mark on each observed quantile outside its interval or the envelope."
)
geom_vpc_envelope = stat_vpc.geom_of(["envelope"], "The global envelope, which spans all panels.")
geom_vpc_limit = stat_vpc.geom_of(["limit"], "The limits of quantification of an uncorrected VPC.")


def _levels_differ(result: VpcResult) -> bool:
    """Whether a shared y axis would flatten some stratum, as it does a low dose."""
    if not result.strata:
        return False
    reach = result.summary[["observed", "upper"]].abs().max(axis=1)
    highest = reach.groupby([result.summary[name] for name in result.strata], observed=True).max()
    return bool(highest.max() > 4 * highest.min())


def _figure(result: VpcResult, settings: FigureSettings, panels: Panels) -> ggplot:
    options = result.options
    layers = geom_vpc(
        result, bands=settings.bands, points=settings.points, envelope=settings.envelope, only=panels.only
    )
    return finish(
        banded.rasterise_many(layers, len(result.records)),
        settings,
        panels,
        x=settings.x_label or settings.name_of(options.x),
        y=outcome_title(result, settings.y_label or settings.name_of(options.y)),
        scales="free_y" if _levels_differ(result) else None,
        columns=2 if 3 < len(panels.keys) <= 6 or (settings.page and panels.n_pages > 1) else None,
        extra_height=0.6 * result.fractions["side"].nunique(),
    )


FIGURES = {"vpc": FigureRecipe(_figure, by_strata(per_page=6))}
