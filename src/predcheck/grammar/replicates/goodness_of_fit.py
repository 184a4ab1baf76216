"""Goodness-of-fit pages. Their stats draw only a finished check, so they are not public."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from mizani.breaks import breaks_log
from plotnine import ggplot

from predcheck.checks.replicates.goodness_of_fit import PANEL, PANELS, FitOptions, FitResult, goodness_of_fit
from predcheck.checks.shared.keys import SUBJECT
from predcheck.errors import InputError
from predcheck.grammar.figures.assembly import Design, assemble_figure
from predcheck.grammar.figures.axes import Axis, Limits, plain_numbers
from predcheck.grammar.figures.panel_axes import AxesByPanel
from predcheck.grammar.figures.recipe import X_AXIS, Y_AXIS, FigureRecipe, Panels
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.size import PanelShape, is_single_column
from predcheck.grammar.figures.switches import RANGE, FigureParts
from predcheck.grammar.layers.palette import BLUE, INK, VERMILION
from predcheck.grammar.layers.parts import Entry, Marks, Part, with_entry
from predcheck.grammar.layers.stat import CheckStat
from predcheck.grammar.replicates import binned, marks
from predcheck.grammar.replicates.titles import unit_of, within_a_sentence
from predcheck.words import count

_OUTCOME_COLUMNS = ("y", "pred", "ipred")
"""The columns of `records` that are in the outcome's unit."""
# The least widths of a panel of the overview, with its own y axis and title.
_LEAST_INCHES_IN_A_COLUMN = 1.35
_LEAST_INCHES_ON_A_PAGE = 1.7
_TITLES_INCHES = 0.25
"""The room for the axis titles of each panel of the overview."""


class _FitStat(CheckStat[FitResult]):
    check = staticmethod(goodness_of_fit)
    options_model = FitOptions
    source_keyword = "result"
    INPUT_AES: ClassVar[Mapping[str, str]] = {}
    COMPUTED_VARIABLES: ClassVar[Mapping[str, str]] = {}

    def axis_titles(self, result: FitResult) -> Mapping[str, str]:
        return {"x": result.options.x, "y": result.options.y}


# The overview


def _drawn_panels(result: FitResult) -> dict[str, tuple[str, str]]:
    return {panel: PANELS[panel] for panel in result.trends[PANEL.name].unique()}


def _scatter(result: FitResult) -> Marks:
    """Give every record once in each panel."""
    records = result.records
    strata = records[list(result.strata)]
    pieces = []
    for panel, (x, y) in _drawn_panels(result).items():
        pieces.append(strata.assign(**{PANEL.name: panel}, x=records[x], y=records[y]))
    return Marks(pd.concat(pieces))


def _trend(result: FitResult) -> Marks:
    wording = "Local linear trend"
    return with_entry(result.trends, Entry("trend", wording, {"color": VERMILION}, {"color": wording}))


def _extents(result: FitResult) -> pd.DataFrame:
    """Give each panel's `low` and `high`, over both axes for observations and over y for residuals."""
    points = pd.concat([_scatter(result).table, result.trends])
    shows_observations = points[PANEL.name].map(lambda panel: PANELS[panel][1] == "y")
    size = points["y"].abs()
    points = points.assign(
        shows_observations=shows_observations,
        low=points[["x", "y"]].min(axis=1).where(shows_observations, -size),
        high=points[["x", "y"]].max(axis=1).where(shows_observations, size),
    )
    # The two panels of each kind are read side by side, so they get the same range.
    same_kind = points.groupby([*result.strata, "shows_observations"], observed=True)
    points = points.assign(low=same_kind["low"].transform("min"), high=same_kind["high"].transform("max"))
    return points.dropna(subset="x").drop_duplicates([*result.strata, PANEL.name])


def _range(result: FitResult) -> Marks:
    """Give points that are not seen, but make observed axes equal and centre residuals on 0."""
    panels = _extents(result)
    ends = []
    for end in ("low", "high"):
        ends.append(
            panels.assign(x=panels[end].where(panels["shows_observations"], panels["x"]), y=panels[end])
        )
    return Marks(pd.concat(ends))


def _reference(result: FitResult) -> Marks:
    """Give the line of identity under observations, and the line of zero under residuals."""
    panels = _extents(result)
    identity = panels[panels["shows_observations"]]
    identity = identity.assign(
        x=identity["low"], y=identity["low"], xend=identity["high"], yend=identity["high"]
    )
    zero = panels[~panels["shows_observations"]].assign(x=-np.inf, y=0.0, xend=np.inf, yend=0.0)
    return Marks(pd.concat([identity, zero]))


def _logarithm(values: pd.Series) -> pd.Series:
    return pd.Series(np.log10(values.where(values > 0)), values.index)


def _in_logarithms(result: FitResult, columns: Collection[str]) -> FitResult:
    """Give the result with the logarithms of these columns of `records`, also in the trends."""
    records = result.records
    records = records.assign(**{name: _logarithm(records[name]) for name in columns if name in records})
    trends = result.trends
    for place, axis in enumerate(("x", "y")):
        log_panels = [panel for panel, panel_columns in PANELS.items() if panel_columns[place] in columns]
        is_log = trends[PANEL.name].isin(log_panels)
        trends = trends.assign(**{axis: trends[axis].mask(is_log, _logarithm(trends[axis]))})
    return replace(result, records=records, trends=trends.dropna(subset=["x", "y"]))


class _stat_overview(_FitStat):
    """The four panels of the overview.

    One plot has one transformation of each axis, whereas here the panels differ. So the marks of a
    logarithmic axis are its logarithms, and its ticks are labelled with their powers of ten.
    """

    panel_keys = (PANEL,)
    parts = {
        "points": Part(_scatter, "point", marks.POINT_STYLE),
        "reference": Part(
            _reference, "segment", {**marks.REFERENCE_STYLE, "linetype": "dashed", "show_legend": False}
        ),
        "trend": Part(_trend, "line", {"size": 0.7}),
        "range": Part(_range, "point", {"alpha": 0, "show_legend": False}),
    }
    log_columns: Collection[str] = ()

    @property
    def part(self) -> Part:
        part = self.parts[self.part_name]
        return replace(part, marks=lambda result: part.marks(_in_logarithms(result, self.log_columns)))

    def key_table(self, result: FitResult) -> pd.DataFrame:
        return result.trends


def _log_ticks(exponents: Limits) -> list[float]:
    low, high = exponents
    return list(np.log10(breaks_log()((10**low, 10**high))))


def _powers_of_ten(exponents: Sequence[float]) -> list[str]:
    return plain_numbers([10**exponent for exponent in exponents])


def _for_logarithms(axis: Axis) -> Axis:
    """Give the linear axis that shows logarithms as this logarithmic one would show their values."""
    if not axis.is_log:
        return axis
    return Axis(
        axis.name,
        axis.title,
        limits=list(np.log10(axis.limits)) if axis.limits else None,
        breaks=list(np.log10(axis.breaks)),
        usual={"breaks": _log_ticks, "labels": _powers_of_ten},
    )


def _outcome_titles(result: FitResult, settings: FigureSettings) -> dict[str, str]:
    """Title the observations and predictions. Small panels get few words."""
    options = result.options
    outcome = settings.y_title(options.y)
    observed = f"Observed {within_a_sentence(outcome)}"
    names = {"pred": "Population prediction", "ipred": "Individual prediction"}
    if is_single_column(settings) or result.strata:
        names = {"pred": settings.name_of(options.pred or ""), "ipred": settings.name_of(options.ipred or "")}
        if unit_of(outcome):
            observed = f"Observed {unit_of(outcome)}"
    return {"y": observed} | {column: f"{name} {unit_of(outcome)}".strip() for column, name in names.items()}


def _overview_axes(result: FitResult, settings: FigureSettings) -> AxesByPanel:
    """The settings of y apply wherever the outcome or a prediction is shown, and those of x to time."""
    outcome_axis = Axis.stated("y", "", settings)
    axis_of_column = {
        **{
            name: replace(outcome_axis, title=title)
            for name, title in _outcome_titles(result, settings).items()
        },
        "x": Axis.stated("x", settings.x_title(result.options.x), settings),
        "residual": Axis("y", settings.name_of(result.options.residual or "")),
    }
    x_axes = {}
    y_axes = {}
    for panel, (x, y) in _drawn_panels(result).items():
        x_axes[panel] = _for_logarithms(replace(axis_of_column[x], name="x"))
        y_axes[panel] = _for_logarithms(axis_of_column[y])
    return AxesByPanel(PANEL, x_axes, y_axes)


def _prepare(stat: CheckStat[Any], *, log_columns: Collection[str], n_points: int) -> None:
    assert isinstance(stat, _stat_overview)
    stat.log_columns = log_columns
    binned.rasterise_many_points(stat, n_points=n_points)


def _note_of_values_without_a_logarithm(result: FitResult, columns: Collection[str]) -> str | None:
    values = result.records[result.records.columns.intersection(list(columns))]
    n_records = int(values.le(0).any(axis=1).sum())
    if not n_records:
        return None
    return f"Not shown on a logarithmic axis: {count(n_records, 'record')} at 0 or less."


_OVERVIEW_PARTS = FigureParts(
    _stat_overview, [RANGE, "points", "reference", "trend"], of_individuals=["points"]
)


def _overview_figure(result: FitResult, settings: FigureSettings, panels: Panels) -> ggplot:
    log_columns: list[str] = []
    if settings.log_x:
        log_columns.append("x")
    if settings.log_y:
        log_columns += _OUTCOME_COLUMNS

    # The panels of a stratum belong together. Without strata they make two rows.
    set_size = len(_drawn_panels(result)) if result.strata else 2
    design = Design(
        caption=_note_of_values_without_a_logarithm(result, log_columns),
        free_axes={"x", "y"},
        shape=PanelShape(
            least_width=_LEAST_INCHES_IN_A_COLUMN if is_single_column(settings) else _LEAST_INCHES_ON_A_PAGE,
            in_sets_of=set_size,
            is_square=True,
            margins=_TITLES_INCHES,
            between_columns=_TITLES_INCHES,
        ),
        panel_axes=_overview_axes(result, settings),
        n_legend_keys=1,
    )
    prepare = partial(_prepare, log_columns=log_columns, n_points=len(result.records) * len(PANELS))
    # The panels have taken the settings of the axes, which leaves none for the plot as a whole.
    return assemble_figure(
        _OVERVIEW_PARTS, result, settings.without(X_AXIS | Y_AXIS), panels, design, prepare
    )


def _overview_panels(result: FitResult, settings: FigureSettings) -> Panels:
    return Panels.of(result.trends, [*result.subgroup_keys, PANEL], settings)


# Individual profiles


def _observations(result: FitResult) -> Marks:
    return with_entry(result.records, Entry("observed", "Observed", {"color": INK}))


def _prediction(column: str, wording: str, look: Mapping[str, str], result: FitResult) -> Marks:
    records = result.records
    line = records.assign(y=records[column]) if column in records else records.iloc[:0]
    return with_entry(line, Entry(column, wording, look, scale_keys=dict.fromkeys(look, wording)))


_population_line = partial(
    _prediction, "pred", "Population prediction", {"color": BLUE, "linetype": "dashed"}
)
_individual_line = partial(
    _prediction, "ipred", "Individual prediction", {"color": VERMILION, "linetype": "solid"}
)


class _stat_individuals(_FitStat):
    """Each subject's observations and predictions."""

    panel_keys = (SUBJECT,)
    parts = {
        "observed": Part(_observations, "point", {"size": 1.6, "stroke": 0}),
        "pred": Part(_population_line, "line", {"size": 0.5}),
        "ipred": Part(_individual_line, "line", {"size": 0.5}),
    }

    def key_table(self, result: FitResult) -> pd.DataFrame:
        return result.records


_INDIVIDUALS_PARTS = FigureParts(_stat_individuals, ["pred", "ipred", "observed"])


def _individuals_figure(result: FitResult, settings: FigureSettings, panels: Panels) -> ggplot:
    if "pred" not in result.records and "ipred" not in result.records:
        raise InputError("Individual profiles need a column of predictions. Name it with pred or ipred.")
    if not result.n_subjects:
        raise InputError("Individual profiles need a subject column. Name it with id.")
    design = Design(
        x_title=settings.x_title(result.options.x),
        y_title=settings.y_title(result.options.y),
        free_axes={"x", "y"},
    )
    return assemble_figure(_INDIVIDUALS_PARTS, result, settings, panels, design)


def _individuals_panels(result: FitResult, settings: FigureSettings) -> Panels:
    """A study has too many subjects for one figure, so without a page it is the first."""
    settings = settings.model_copy(update={"page": settings.page or 1})
    return Panels.of(result.records, [*result.subgroup_keys, SUBJECT], settings)


FIGURES = {
    "overview": FigureRecipe(
        description="the goodness-of-fit page",
        build=_overview_figure,
        panels=_overview_panels,
        parts=_OVERVIEW_PARTS,
        accepts=X_AXIS | Y_AXIS | {"points"},
    ),
    "individuals": FigureRecipe(
        description="the individual profiles",
        build=_individuals_figure,
        panels=_individuals_panels,
        parts=_INDIVIDUALS_PARTS,
        accepts=X_AXIS | Y_AXIS | {"free_scales", "free_x"},
    ),
}
