"""Default scales, and the placing of raw values on whatever scales the plot has."""

import re
import textwrap
from collections.abc import Mapping, Sequence, Set
from typing import Any

import numpy as np
import pandas as pd
import plotnine
from plotnine import ggplot
from plotnine.facets.labelling import labeller
from plotnine.iapi import labels_view, strip_label_details

from predcheck.data.replicates.row_rules import ENDPOINT_COLUMNS
from predcheck.errors import InputError
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.theme import PALETTE
from predcheck.grammar.layers.parts import Legend

_POSITIONS = {"x": ("x", "xmin", "xmax", "xend"), "y": ("y", "ymin", "ymax", "yend")}
POSITION_NAMES = (*_POSITIONS["x"], *_POSITIONS["y"])
_LAYOUT_NAMES = ("PANEL", "ROW", "COL", "SCALE_X", "SCALE_Y", "AXIS_X", "AXIS_Y")
_LEGEND_ORDER = ("fill", "color", "linetype", "shape")
_CHARACTERS_PER_INCH = 13
_TRUE = "_true_"


class Defaults:
    """Adds a scale only where the user gave none and no other kind of layer needs one."""

    def __init__(self, plot: ggplot, used_by_others: Set[str]) -> None:
        self._plot, self._used = plot, used_by_others
        self._values: dict[str, dict[str, Any]] = {}
        plot.scales[:] = [scale for scale in plot.scales if not hasattr(scale, "is_predcheck_default")]
        self._given = {name for scale in plot.scales for name in scale.aesthetics}

    def _use(self, scale: Any) -> None:
        scale.is_predcheck_default = True
        self._plot.scales[:] = [
            *(other for other in self._plot.scales if other.aesthetics != scale.aesthetics),
            scale,
        ]

    def _manual(self, name: str, values: Mapping[Any, Any]) -> None:
        long = sum(len(str(key)) + 8 for key in values) > 85
        guide = plotnine.guide_legend(order=_LEGEND_ORDER.index(name) + 1, ncol=2 if long else None)
        self._use(
            getattr(plotnine, f"scale_{name}_manual")(values=dict(values), limits=list(values), guide=guide)
        )

    def for_legend(self, name: str, legend: Legend) -> None:
        self._plot.labels.add_defaults(labels_view(**{name: legend.title}))
        if name not in self._given | self._used:
            self._values.setdefault(name, {}).update(legend.values)
            self._manual(name, self._values[name])

    def for_groups(self, name: str, values: pd.Series) -> bool:
        """Whether numbers are to be taken as categories."""
        if name in self._given:
            return not isinstance(
                self._plot.scales.get_scales(name), plotnine.scales.scale_continuous.scale_continuous
            )
        if name in self._used or name in ("size", "alpha"):
            return False
        levels = list(pd.Categorical(values).remove_unused_categories().categories)
        if name in ("color", "fill") and len(levels) <= len(PALETTE):
            self._manual(name, dict(zip(levels, PALETTE, strict=False)))
        return True

    def for_axes(self, arguments: Mapping[str, Mapping[str, Any]]) -> None:
        # Minor ticks take about half the time of drawing many panels.
        for axis in set(_POSITIONS) - self._given:
            self._use(
                getattr(plotnine, f"scale_{axis}_continuous")(minor_breaks=[], **arguments.get(axis, {}))
            )


def onto_axes(data: pd.DataFrame, scales: Any, understood: Set[str], are_points: bool) -> pd.DataFrame:
    """Transform the positions. Values beyond a scale's limits wait at the limit, as it would delete them."""
    data = data.rename(columns={"lower": "raw_lower", "upper": "raw_upper"})
    drawable = np.ones(len(data), bool)
    for axis, names in _POSITIONS.items():
        scale = scales.get_scales(axis)
        limits = scale.limits if isinstance(scale.limits, Sequence | np.ndarray) else (None, None)
        ends = np.array([np.nan if end is None else end for end in limits], float)
        low, high = (
            np.sort(ends) if np.isfinite(ends).all() else np.where(np.isnan(ends), [-np.inf, np.inf], ends)
        )
        for name in filter(data.__contains__, names):
            raw = data.pop(name).to_numpy(float)
            if name not in understood:
                continue
            with np.errstate(all="ignore"):
                placed = np.asarray(scale.transform(raw), float)
            off_scale = np.isfinite(raw) & ~np.isfinite(placed)
            placed = np.where(np.isnan(placed) & ~np.isnan(raw), -np.inf, placed)
            if are_points or (name == "x" and "xend" not in understood):
                drawable &= ~off_scale
            data[name] = np.where(np.isfinite(placed), np.clip(placed, low, high), placed)
            if np.isfinite([low, high]).any():
                data[_TRUE + name] = np.where(data[name] == placed, np.nan, placed)
    return data[drawable].reset_index(drop=True)


def unclipped(data: pd.DataFrame) -> pd.DataFrame:
    """Once the scales are done, let the panel cut the marks; moving them would bend lines."""
    for column in [name for name in data if str(name).startswith(_TRUE)]:
        name = column.removeprefix(_TRUE)
        data[name] = data.pop(column).fillna(data[name])
    return data


class Headings(labeller):
    """A panel's keys in words, on one line where they fit."""

    def __init__(self, settings: FigureSettings, n_columns: int) -> None:
        super().__init__()
        self._settings = settings
        self._width = max(int(_CHARACTERS_PER_INCH * (settings.width - 0.8) / n_columns), 10)

    def __call__(self, label_info: strip_label_details) -> strip_label_details:
        names = [
            self._settings.level_of(name, re.sub(r"^(-?\d+)\.0$", r"\1", value))
            for name, value in label_info.variables.items()
        ]
        lines = [", ".join(names)] if len(", ".join(names)) <= self._width else names
        heading = label_info.copy()
        heading.variables = {
            "heading": "\n".join(
                textwrap.fill(line, self._width, max_lines=3, placeholder="…") for line in lines
            )
        }
        return heading


def usual_freedom(names: Sequence[str]) -> str:
    """Which axes panels cannot share, because they show different quantities."""
    if "against" in names:
        return "free_x"
    return "free_y" if any(name == "score" or name.upper() in ENDPOINT_COLUMNS for name in names) else "fixed"


def wrap_panels(names: list[str], settings: FigureSettings, **arguments: Any) -> Any:
    if clash := [name for name in names if name in _LAYOUT_NAMES]:
        raise InputError(
            f"plotnine cannot make panels by a column called {clash[0]}. Write it in lower case."
        )
    headings: Any = Headings(settings, arguments.get("ncol") or 2)
    return plotnine.facet_wrap(names, labeller=headings, **arguments)
