"""Rows of labels along the top or bottom of each panel: counts, numbers at risk and directions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Text

from predcheck.grammar.layers.margins import GEOM_PARAMS, TEXT_SIZE, as_drawn, reserve_margin, write_text
from predcheck.grammar.layers.palette import GREY
from predcheck.grammar.layers.plotnine_internals import AllPanelsGeom, PanelView

_POINTS_PER_INCH = 72
_LINE_HEIGHT = 1.25
"""As a multiple of the font's size."""
_FLIPPED_LINE_HEIGHTS = 3
"""In a flipped plot a row of labels is a column, about this many lines wide."""
_PADDING_LINES = 0.4
_FIRST_ROW_LINES = 0.7
"""From the margin's upper end to the middle of its first row: half of the padding, and half a line."""
_LARGEST_SHARE = 0.5
_SIDE_BEARING_POINTS = 1.5
"""The space kept free on each side of a label."""

# In inches. The layout is not settled until the figure is drawn, so a panel's size is estimated.
_TITLES_AND_LEGEND = 1.5
_STRIP_AND_GAP = 0.3
_SMALLEST_PANEL = 0.5


class _Untangler(Artist):
    """Once sizes are known, moves colliding labels to a further row, and hides those that still collide.

    It draws nothing. matplotlib calls it just before the labels, which must be in order along the axis.
    """

    def __init__(self, panel: PanelView, texts: Sequence[Text], rows: Sequence[float]) -> None:
        super().__init__()
        self._panel = panel
        self._texts = texts
        self._rows = rows
        self._places = [as_drawn(panel, *text.get_position())[0] for text in texts]

    def draw(self, renderer: RendererBase) -> None:
        panel = self._panel
        dimension = 1 if panel.is_flipped else 0
        first_pixel, last_pixel = panel.ax.bbox.get_points()[:, dimension]
        low, high = panel.along_range
        pixels_per_unit = (last_pixel - first_pixel) / (high - low)

        side_bearing = np.asarray(renderer.points_to_pixels(_SIDE_BEARING_POINTS)).item()
        row_ends = [-np.inf] * len(self._rows)
        for text, place in zip(self._texts, self._places, strict=True):
            size = renderer.get_text_width_height_descent(text.get_text(), text.get_fontproperties(), False)
            half_length = size[dimension] / 2 + side_bearing
            centre = first_pixel + (place - low) * pixels_per_unit
            centre = np.clip(centre, first_pixel + half_length, last_pixel - half_length)

            free_rows = [row for row, end in enumerate(row_ends) if centre - half_length >= end]
            text.set_visible(bool(free_rows))
            if free_rows:
                row = free_rows[0]
                row_ends[row] = centre + half_length
                along = low + (centre - first_pixel) / pixels_per_unit
                text.set_position(as_drawn(panel, along, self._rows[row]))


class geom_edge_text(AllPanelsGeom):
    """Rows of labels along the top (y = inf) or bottom (y = −inf) of each panel, one row a group.

    `heading` is a line above the rows. With `stagger`, a single group has a second row for crowded labels.
    """

    DEFAULT_AES = {"color": GREY, "size": TEXT_SIZE}
    REQUIRED_AES = {"x", "y", "label"}
    DEFAULT_PARAMS = GEOM_PARAMS | {"heading": None, "stagger": False}

    def draw_in_panels(self, marks: pd.DataFrame, panels: Sequence[PanelView]) -> None:
        for at_top, labels in marks.groupby(marks["y"] > 0):
            self._draw_edge(labels, panels, at_top=bool(at_top))

    def _draw_edge(self, labels: pd.DataFrame, panels: Sequence[PanelView], *, at_top: bool) -> None:
        """Every panel gets the same number of rows, so that shared axes stay equal."""
        heading = self.params["heading"]
        n_heading_rows = 1 if heading else 0
        n_groups = int(labels.groupby("PANEL", observed=True)["group"].nunique().max())
        rows_per_group = 2 if self.params["stagger"] and n_groups == 1 else 1
        n_rows = n_heading_rows + n_groups * rows_per_group

        for panel in panels:
            rows = self._reserve_rows(panel, n_rows, font_size=labels["size"].max(), at_top=at_top)
            panel_labels = labels[labels["PANEL"] == panel.number]
            if heading and len(panel_labels):
                heading_label = panel_labels.iloc[:1].assign(x=-np.inf, label=heading, color=GREY)
                self._draw_labels(panel, heading_label, rows[:1])
            for row, (_, group) in enumerate(panel_labels.groupby("group"), start=n_heading_rows):
                self._draw_labels(panel, group.sort_values("x"), rows[row : row + rows_per_group])

    def _reserve_rows(self, panel: PanelView, n_rows: int, *, font_size: float, at_top: bool) -> list[float]:
        """Make room for rows of text, and give the middle of each, from the top down."""
        line_inches = _LINE_HEIGHT * font_size / _POINTS_PER_INCH
        if panel.is_flipped:
            line_inches *= _FLIPPED_LINE_HEIGHTS
        n_lines = n_rows + _PADDING_LINES
        share = min(n_lines * line_inches / self._inches_across(panel), _LARGEST_SHARE)
        low, high = reserve_margin(panel, at_top=at_top, share=share, zorder=self.zorder)
        return [high - (high - low) * (row + _FIRST_ROW_LINES) / n_lines for row in range(n_rows)]

    def _inches_across(self, panel: PanelView) -> float:
        _, figure_inches = as_drawn(panel, *self.figure_size)
        inches = (figure_inches - _TITLES_AND_LEGEND) / panel.n_panels_across - _STRIP_AND_GAP
        return float(max(inches, _SMALLEST_PANEL))

    def _draw_labels(self, panel: PanelView, labels: pd.DataFrame, rows: Sequence[float]) -> None:
        low, high = panel.along_range
        places = panel.place_along(labels["x"])
        texts = []
        for place, label, color, size in zip(
            places, labels["label"], labels["color"], labels["size"], strict=True
        ):
            if low <= place <= high:
                style = {"ha": "center", "color": color, "size": size, "zorder": self.zorder + 0.2}
                texts.append(write_text(panel, place, rows[0], str(label), **style))
        untangler = _Untangler(panel, texts, rows)
        untangler.set_zorder(self.zorder + 0.1)
        panel.ax.add_artist(untangler)
