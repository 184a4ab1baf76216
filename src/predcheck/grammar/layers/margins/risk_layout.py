"""The room for a plot's numbers at risk, and the place of their row labels. Lengths are in points."""

from collections.abc import Mapping, Sequence
from math import ceil

from matplotlib.axes import Axes

from predcheck.checks.shared.keys import Key
from predcheck.grammar.layers.margins.risk_table import RiskTable
from predcheck.grammar.layers.plotnine_internals.drawing import DrawnPlot, Room
from predcheck.grammar.layers.text.headings import usual_heading
from predcheck.grammar.layers.text.lettering import Lettering, Ruler
from predcheck.grammar.layers.text.strip_headings import StripHeadings
from predcheck.grammar.layers.text.ticks import AxisTicks

_GAP_AFTER_LABELS = 3
_HEADING_OVERHANG = 10
_WIDEST_LABELS = 0.25
"""Row labels that take more than this share of the plot's width go above their numbers instead."""
_POOLED_LABEL = "All"
"""For the row of a panel that pools the strata."""


class RiskLayout:
    """All the parts of one plot's table. It must have at least one."""

    def __init__(
        self,
        plot: DrawnPlot,
        tables: Sequence[RiskTable],
        x_ticks: Mapping[Axes, AxisTicks],
        y_ticks: Mapping[Axes, AxisTicks],
    ) -> None:
        self._plot = plot
        self._tables = tables
        self._is_flipped = tables[0].panel.is_flipped
        self._time_ticks = y_ticks if self._is_flipped else x_ticks
        self._y_ticks = y_ticks
        self._label_rows()

    def _label_rows(self) -> None:
        """Name each row's stratum in the words that the strips use."""
        labeller = self._plot.labeller
        heading_of = labeller.heading_of if isinstance(labeller, StripHeadings) else usual_heading
        levels_by_key: dict[Key, list[object]] = {}
        for table in self._tables:
            for row in table.risk_rows:
                for key, level in row.levels.items():
                    levels_by_key.setdefault(key, []).append(level)
        for table in self._tables:
            table.labels = []
            for row in table.risk_rows:
                headings = [heading_of(key, level, levels_by_key[key]) for key, level in row.levels.items()]
                label = ", ".join(heading for heading in headings if heading)
                is_pooled = bool(levels_by_key) and not row.levels
                table.labels.append(_POOLED_LABEL if is_pooled else label)

    def fit(self, themed: Lettering) -> Room:
        """Choose the numbers and the places of the labels, and give the room that the table needs."""
        for table in self._tables:
            table.choose_numbers(self._time_ticks[table.panel.ax].labelled_breaks(themed.ruler), themed)
        label_room = self._place_labels(themed.restyled(size=self._tables[0].risk_rows[0].size))

        outer_depth = 0.0
        inner_depth = 0.0
        for table in self._tables:
            if table.panel.steps_from_foot == 0:
                outer_depth = max(outer_depth, table.depth)
            elif table.panel.has_panel_beneath:
                inner_depth = max(inner_depth, table.depth)
        if self._is_flipped:
            return Room(left=outer_depth, between_columns=inner_depth)
        return Room(
            left=max(ceil(label_room - self._y_axis_width(themed.ruler)), 0),
            right=ceil(max(table.overhang[1] for table in self._tables)),
            under_axis=outer_depth,
            between_rows=inner_depth,
        )

    def _place_labels(self, lettering: Lettering) -> float:
        """Place the row labels, and give the room that they take at the left.

        They go left of the first column if they are short and serve all columns, or else above their rows.
        """
        at_left = {table.panel.steps_from_foot: table for table in self._tables if table.panel.stack == 1}
        labels_at_left = {height: table.labels for height, table in at_left.items()}
        serve_all = all(
            table.labels == labels_at_left.get(table.panel.steps_from_foot) for table in self._tables
        )
        labels = [label for table in self._tables for label in table.labels if label]
        widest = max(lettering.width(label) for label in labels or [self._tables[0].heading])
        if labels:
            are_short = widest <= _WIDEST_LABELS * lettering.ruler.in_points(self._plot.box).width
        else:  # The heading labels the only row. It is not worth narrowing the panels for.
            are_short = widest <= self._y_axis_width(lettering.ruler) + _HEADING_OVERHANG

        if self._is_flipped or not (serve_all and are_short):
            for table in self._tables:
                table.put_labels_above(lettering)
            return 0
        room = ceil(widest + _GAP_AFTER_LABELS + max(table.overhang[0] for table in at_left.values()))
        for table in self._tables:
            start = -room if table.panel.stack == 1 else None
            table.put_labels_beside(lettering, start, has_heading_line=bool(labels))
        return room

    def _y_axis_width(self, ruler: Ruler) -> float:
        """Give the room that the y axis's labels and title take in any case, under which row labels fit."""
        width = self._y_ticks[self._plot.panel_axes[0]].widest_label(ruler)
        if self._plot.left_title is not None:
            width += ruler.box(self._plot.left_title).width
        return width

    def fill(self, ruler: Ruler) -> None:
        for table in self._tables:
            table.fill(self._distance_from_panel(table, ruler))

    def _distance_from_panel(self, table: RiskTable, ruler: Ruler) -> float:
        """Give the depth of what lies between a panel and its table: the axis, and perhaps its title."""
        ax = table.panel.ax
        time_axis, _ = table.as_drawn(ax.xaxis, ax.yaxis)
        between = [label for label in time_axis.get_majorticklabels() if label.get_text()]
        title, _ = table.as_drawn(self._plot.bottom_title, self._plot.left_title)
        if title is not None and table.panel.steps_from_foot == 0:
            between.append(title)
        _, edge = table.as_drawn(*ruler.box(ax).p0)
        far_sides = [table.as_drawn(*ruler.box(text).p0)[1] for text in between]
        return float(edge - min(far_sides, default=edge))
