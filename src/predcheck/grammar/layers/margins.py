"""Geoms that make room at the edge of each panel, so that they stay aligned with any x axis."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.text import Text
from plotnine import coord_flip
from plotnine.geoms.geom import geom

from predcheck.arrays import Floats
from predcheck.grammar.figures.theme import GREY, INK
from predcheck.words import percent

_LINE_HEIGHT = 1.25
_PARAMS = {"stat": "identity", "position": "identity", "na_rm": True}


class _Panel:
    """A panel in terms of the data's x (along) and y (across), whichever way they are drawn."""

    def __init__(self, layout: Any, index: int, coord: Any) -> None:
        self.ax, self._view, self._coord = layout.axs[index], layout.panel_params[index], coord
        self.flipped = isinstance(coord, coord_flip)
        self.along, self.across = self.xy(self._view.x, self._view.y)

    def xy(self, along: Any, across: Any) -> tuple[Any, Any]:
        return (across, along) if self.flipped else (along, across)

    def place(self, x: pd.Series) -> Floats:
        placed = self._coord.transform(pd.DataFrame({"x": x.to_numpy(), "y": 1.0}), self._view)
        return np.asarray(placed["y" if self.flipped else "x"])

    def inches_across(self, figure_size: tuple[float, float], n_rows: int) -> float:
        """An estimate; the layout is not settled until the figure is drawn."""
        return float(max((self.xy(*figure_size)[1] - 1.5) / n_rows - 0.3, 0.5))

    def reserve(self, at_top: bool, share: float, zorder: float) -> tuple[float, float]:
        """Lengthen the axis by a blank strip that takes this share of it."""
        low, high = self.across.range if np.isfinite(self.across.range).all() else (0, 1)
        extra = (high - low) * share / (1 - share)
        strip = (high, high + extra) if at_top else (low - extra, low)
        self.across.range = (min(low, strip[0]), max(high, strip[1]))
        span = self.ax.axvspan if self.flipped else self.ax.axhspan
        span(*strip, facecolor="white", linewidth=0, zorder=zorder)
        return strip

    def text(self, along: float, across: float, label: str, **style: Any) -> Text:
        text: Text = self.ax.text(
            *self.xy(along, across), label, va="center", parse_math=False, in_layout=False, **style
        )
        return text


class _Untangler(Artist):
    """Once sizes are known, moves colliding labels to a second row and hides those that still collide."""

    def __init__(self, panel: _Panel, texts: list[Text], rows: list[float]) -> None:
        super().__init__()
        self._panel, self._texts, self._rows = panel, texts, rows
        self._homes = [panel.xy(*text.get_position())[0] for text in texts]

    def draw(self, renderer: Any) -> None:
        panel, axis = self._panel, int(self._panel.flipped)
        first, last = panel.ax.bbox.get_points()[:, axis]
        low, high = panel.along.range
        taken, per_unit = [-np.inf] * len(self._rows), (last - first) / (high - low)
        for text, home in zip(self._texts, self._homes, strict=True):
            size = renderer.get_text_width_height_descent(text.get_text(), text.get_fontproperties(), False)
            half = size[axis] / 2 + renderer.points_to_pixels(1.5)
            centre = float(np.clip(first + (home - low) * per_unit, first + half, last - half))
            row = next((i for i, end in enumerate(taken) if centre - half >= end), None)
            text.set_visible(row is not None)
            if row is not None:
                taken[row] = centre + half
                text.set_position(panel.xy(low + (centre - first) / per_unit, self._rows[row]))


class geom_edge_text(geom):
    """Rows of labels along the top (y = inf) or bottom (y = −inf) of each panel, one row a group."""

    DEFAULT_AES = {"color": GREY, "size": 6.5}
    REQUIRED_AES = {"x", "y", "label"}
    DEFAULT_PARAMS = _PARAMS | {"heading": None, "stagger": False}

    def draw_layer(self, data: pd.DataFrame, layout: Any, coord: Any) -> None:
        for at_top, side in data.groupby(data["y"] > 0):
            n_groups = int(side.groupby("PANEL", observed=True)["group"].nunique().max())
            has_heading, staggers = bool(self.params["heading"]), self.params["stagger"] and n_groups == 1
            n_lines = n_groups + has_heading + staggers
            for index in range(len(layout.axs)):
                panel = _Panel(layout, index, coord)
                line = _LINE_HEIGHT * side["size"].max() / 72 * (3 if panel.flipped else 1)
                inches = panel.inches_across(
                    self.params["figure_size"], layout.layout["COL" if panel.flipped else "ROW"].max()
                )
                low, high = panel.reserve(
                    at_top, min((n_lines + 0.4) * line / inches, 0.5), self.params["zorder"]
                )
                rows = list(high - (high - low) * (np.arange(n_lines) + 0.7) / (n_lines + 0.4))
                own = side[side["PANEL"] == index + 1]
                if has_heading and len(own):
                    heading = own.iloc[:1].assign(x=-np.inf, label=self.params["heading"], color=GREY)
                    self._draw_row(panel, heading, rows[:1])
                for row, (_, group) in enumerate(own.groupby("group"), has_heading):
                    self._draw_row(panel, group.sort_values("x"), rows[row : row + 1 + staggers])

    def _draw_row(self, panel: _Panel, labels: pd.DataFrame, rows: list[float]) -> None:
        (low, high), zorder = panel.along.range, self.params["zorder"]
        texts = [
            panel.text(x, rows[0], str(label), ha="center", color=color, size=size, zorder=zorder + 0.2)
            for x, label, color, size in zip(
                panel.place(labels["x"]), labels["label"], labels["color"], labels["size"], strict=True
            )
            if low <= x <= high
        ]
        untangler = _Untangler(panel, texts, rows)
        untangler.set_zorder(zorder + 0.1)
        panel.ax.add_artist(untangler)


class geom_fraction_panel(geom):
    """A share with its band, in a panel of its own under each panel, whatever the y scale."""

    DEFAULT_AES = {"color": INK, "fill": "#999999", "alpha": 0.35, "size": 0.6}
    REQUIRED_AES = {"x", "label"}
    DEFAULT_PARAMS = _PARAMS | {"share": 0.24}
    COMPUTED_VARIABLES = ("observed", "median", "raw_lower", "raw_upper")

    def draw_layer(self, data: pd.DataFrame, layout: Any, coord: Any) -> None:
        for title, rows in data.groupby("label", sort=False) if len(data) else ():
            highest = max(np.nan_to_num(rows[["observed", "raw_upper"]]).max(), 0.05)
            top = next(tick for tick in (0.05, 0.1, 0.2, 0.5, 1) if tick >= highest)
            for index in range(len(layout.axs)):
                self._draw(_Panel(layout, index, coord), rows[rows["PANEL"] == index + 1], str(title), top)

    def _draw(self, panel: _Panel, rows: pd.DataFrame, title: str, top: float) -> None:
        zorder, ax = self.params["zorder"], panel.ax
        low, high = panel.reserve(False, self.params["share"], zorder)

        def height(share: Any) -> Any:
            return low + (high - low) * (0.08 + 0.62 * np.asarray(share, float) / top)

        (ax.axvline if panel.flipped else ax.axhline)(high, color=GREY, linewidth=0.5, zorder=zorder + 0.1)
        left, right = panel.along.range
        panel.text(
            left + 0.01 * (right - left),
            low + 0.86 * (high - low),
            title,
            color=GREY,
            size=6.5,
            zorder=zorder + 0.2,
            rotation=90 * panel.flipped,
            rotation_mode="anchor",
        )
        panel.across.breaks = [*height([0, top]), *panel.across.breaks]
        panel.across.labels = ["0%", percent(top), *panel.across.labels]
        for _, group in rows.groupby("group"):
            x, style = panel.place(group["x"]), group.iloc[0]
            fill = ax.fill_betweenx if panel.flipped else ax.fill_between
            fill(
                x,
                height(group["raw_lower"]),
                height(group["raw_upper"]),
                facecolor=style["fill"],
                alpha=style["alpha"],
                zorder=zorder + 0.1,
            )
            line = {"color": style["color"], "zorder": zorder + 0.2}
            ax.plot(
                *panel.xy(x, height(group["median"])), linestyle="dashed", linewidth=style["size"], **line
            )
            ax.plot(
                *panel.xy(x, height(group["observed"])),
                marker="o",
                markersize=2,
                linewidth=1.8 * style["size"],
                **line,
            )
