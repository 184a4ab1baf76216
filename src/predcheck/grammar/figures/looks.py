"""The colours and legend wording of a finished figure: its style's, and then the user's."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from matplotlib.colors import is_color_like
from plotnine import scale_color_manual

from predcheck.checks.shared.result import Result
from predcheck.errors import InputError
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.switches import FigureParts
from predcheck.grammar.layers.default_scales import default_scale
from predcheck.grammar.layers.keywords import Layers
from predcheck.grammar.layers.palette import GROUP_COLOURS, PSN_BLUE, PSN_RED
from predcheck.grammar.layers.scale_marks import scale_marks
from predcheck.words import label

Looks = Mapping[str, Any]
"""Aesthetics by the name of a legend entry or a part, as for `scale_marks`."""

_PSN_LOOKS: Looks = {
    "observed": {"color": PSN_RED},
    "observed_median": {"color": PSN_RED, "size": 0.7},
    "observed_outer": {"color": PSN_RED, "size": 0.6, "linetype": "dashed"},
    "band": {"fill": PSN_BLUE, "alpha": 0.25},
    "median_band": {"fill": PSN_RED, "alpha": 0.3},
    "outer_band": {"fill": PSN_BLUE, "alpha": 0.25},
    "points": {"color": PSN_BLUE, "fill": "none", "alpha": 0.6, "stroke": 0.3},
}

_NARROW_PANEL_INCHES = 2.9
"""Panels narrower than this, as in any single column, get smaller points."""
_SMALLER_POINTS: Looks = {
    "knots": {"size": 1.0},
    "outside": {"size": 1.9, "stroke": 0.45},
    "outside_envelope": {"size": 1.5, "stroke": 0.45},
    "groups": {"size": 0.7},
}


def model_names(result: Result) -> list[str]:
    if result.model_key is None:
        return []
    return [label(model) for model in result.summary[result.model_key.name].unique()]


def restyling(parts: FigureParts, result: Result, settings: FigureSettings, *, panel_width: float) -> Layers:
    """Give the scales that restyle a figure's marks. Later ones win."""
    for name, colour in settings.colors.items():
        if not is_color_like(colour):
            raise InputError(f"colors: {colour!r}, for {name}, is not a colour. Try red or #0072B2.")

    all_looks = []
    if panel_width < _NARROW_PANEL_INCHES:
        all_looks.append(_SMALLER_POINTS)
    if settings.style == "psn":
        all_looks.append(_PSN_LOOKS)
    if settings.colors or settings.legend:
        all_looks.append(_stated_looks(parts, result, settings))
    scales: Layers = [scale_marks(if_drawn=True, **looks) for looks in all_looks if looks]
    return scales + _model_colours(result, settings)


def _stated_looks(parts: FigureParts, result: Result, settings: FigureSettings) -> Looks:
    marks_by_name = parts.marks_by_name(result, settings)
    looks: dict[str, dict[str, Any]] = defaultdict(dict)
    for name, marks in marks_by_name.items():
        if name in settings.colors:
            looks[marks.name][marks.colour_aesthetic] = settings.colors[name]
        if name in settings.legend:
            looks[marks.name]["label"] = settings.legend[name] or None
    return looks


def _model_colours(result: Result, settings: FigureSettings) -> Layers:
    """Give a colour scale, if the user has coloured or renamed any model."""
    if result.model_key is None:
        return []
    models = model_names(result)
    names = {**settings.names_of_levels(result.model_key.name), **settings.legend}
    if not any(model in settings.colors or model in names for model in models):
        return []
    colours = {}
    for number, model in enumerate(models):
        colours[model] = settings.colors.get(model, GROUP_COLOURS[number % len(GROUP_COLOURS)])
    labels = [names.get(model, model) for model in models]
    return [default_scale(scale_color_manual(colours, breaks=models, labels=labels))]
