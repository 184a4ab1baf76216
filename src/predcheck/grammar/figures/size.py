"""The columns, height and type size that suit a figure's width. All lengths are in inches."""

from dataclasses import dataclass
from math import ceil
from typing import Self

from predcheck.grammar.figures.recipe import PANELS_PER_PAGE, Panels
from predcheck.grammar.figures.settings import FigureSettings

_WIDEST_SINGLE_COLUMN = 4.5
"""A journal's single column is about 3.3 wide, and its page about 7."""
_USUAL_FONT_POINTS = 9
_SINGLE_COLUMN_FONT_POINTS = 8

# At the usual size of type.
_Y_AXIS = 0.6
_X_AXIS = 0.5
_TICK_LABELS = 0.3
_STRIP_AND_GAP = 0.28
_LINE_OF_TEXT = 0.17
_NARROWEST_FOR_TWO_KEYS = 1.6
"""The heading of a narrower panel takes a second line."""

_MOST_ROWS = 3
"""Beyond these, sets of panels go two to a row if they can."""
_MOST_COLUMNS = 8
_MOST_ROWS_THAT_SAVE = 16
_PANEL_ASPECT = 0.72
_STACKED_PANEL_ASPECT = 0.52
_LOWEST_PANEL = 1.2
_LOWEST_SQUEEZED_PANEL = 0.9
_LOWEST_LONE_ROW = 2.3
_LOWEST_LONE_ROW_ON_A_PAGE = 2.8
"""It holds "Prediction-corrected concentration (mg/L)" on one line."""
_HIGHEST_PANEL = 3.3
_TALLEST_ON_A_PAGE = 7.8
"""It leaves room for a caption."""
_TALLEST_THAT_PLOTNINE_SAVES = 25


def is_single_column(settings: FigureSettings) -> bool:
    return settings.width <= _WIDEST_SINGLE_COLUMN


def font_points(settings: FigureSettings) -> float:
    usual = _SINGLE_COLUMN_FONT_POINTS if is_single_column(settings) else _USUAL_FONT_POINTS
    return settings.font_size or usual


@dataclass(frozen=True)
class PanelShape:
    """What a figure's panels need."""

    least_width: float = 1.35
    in_sets_of: int = 1
    """The number of panels that belong side by side, such as the categories of one stratum."""
    is_square: bool = False
    least_height: float = 0
    margins: float = 0
    """The further height of each panel's counts, strips and titles."""
    between_columns: float = 0
    """The further width of each panel's own titles."""
    side_labels: float = 0
    """The further width of the labels on the y axis."""


@dataclass(frozen=True)
class FigureSize:
    n_columns: int
    panel_width: float
    height: float
    fills_downwards: bool
    """Whether each set of panels is a column, since it is too wide for a row."""

    @classmethod
    def of(
        cls,
        panels: Panels,
        shape: PanelShape,
        settings: FigureSettings,
        *,
        has_free_y: bool,
        n_lines_of_text: int,
    ) -> Self:
        """`n_lines_of_text` counts the rows of the legend and the subtitle."""
        type_scale = font_points(settings) / _USUAL_FONT_POINTS
        room = max(settings.width - type_scale * _Y_AXIS - shape.side_labels, shape.least_width)
        n_that_fit = max(int(room / shape.least_width), 1)
        fills_downwards = _sets_are_columns(panels, shape, settings, n_that_fit)
        if fills_downwards:
            n_rows = shape.in_sets_of
            n_columns = panels.count // n_rows
        else:
            n_rows, n_columns = _rows_and_columns(panels, shape, settings, n_that_fit)
        between_columns = shape.between_columns + (_TICK_LABELS if has_free_y else 0)
        room -= type_scale * between_columns * (n_columns - 1)
        panel_width = max(room / n_columns, _TICK_LABELS)

        around_a_panel = shape.margins + (_STRIP_AND_GAP if panels.keys else 0)
        if len(panels.keys) > 1 and panel_width < _NARROWEST_FOR_TWO_KEYS:
            around_a_panel += _LINE_OF_TEXT
        around_all = _X_AXIS + _LINE_OF_TEXT * n_lines_of_text
        fixed_height = type_scale * (n_rows * around_a_panel + around_all)
        # Panels are lowered to fit a page, but only so far.
        highest_on_a_page = max((_TALLEST_ON_A_PAGE - fixed_height) / n_rows, _LOWEST_SQUEEZED_PANEL)
        panel_height = min(_panel_height(panel_width, shape, n_rows, n_columns), highest_on_a_page)
        height = min(fixed_height + n_rows * panel_height, _TALLEST_THAT_PLOTNINE_SAVES)
        return cls(n_columns, panel_width, settings.height or height, fills_downwards)


def _panel_height(panel_width: float, shape: PanelShape, n_rows: int, n_columns: int) -> float:
    has_wide_panels = n_columns <= 2 and n_columns * panel_width > _WIDEST_SINGLE_COLUMN
    if shape.is_square:
        height = panel_width
    elif n_rows == 1 and has_wide_panels:
        height = max(_PANEL_ASPECT * panel_width, _LOWEST_LONE_ROW_ON_A_PAGE)
    elif n_rows == 1:  # There is height to spare.
        height = max(_PANEL_ASPECT * panel_width, _LOWEST_LONE_ROW)
    elif n_columns == 1:  # A stack of panels soon fills a page.
        height = max(_STACKED_PANEL_ASPECT * panel_width, _LOWEST_PANEL)
    else:
        height = max(_PANEL_ASPECT * panel_width, _LOWEST_PANEL)
    return max(min(height, _HIGHEST_PANEL), shape.least_height)


def _sets_are_columns(panels: Panels, shape: PanelShape, settings: FigureSettings, n_that_fit: int) -> bool:
    if settings.grid or settings.columns:
        return False
    n_sets, n_left_over = divmod(panels.count, shape.in_sets_of)
    return shape.in_sets_of > n_that_fit and 1 < n_sets <= n_that_fit and not n_left_over


def _rows_and_columns(
    panels: Panels, shape: PanelShape, settings: FigureSettings, n_that_fit: int
) -> tuple[int, int]:
    if settings.grid:
        row_keys, column_keys = panels.in_grid(settings.grid)
        return panels.n_levels(*row_keys), panels.n_levels(*column_keys)
    # The last of several pages should look like the others.
    n_panels = panels.count if settings.page is None else panels.on_a_full_page
    n_columns = settings.columns or _usual_columns(n_panels, shape, n_that_fit)
    return ceil(panels.count / n_columns), n_columns


def _usual_columns(n_panels: int, shape: PanelShape, n_that_fit: int) -> int:
    set_size = shape.in_sets_of
    if set_size > n_that_fit >= 2 and set_size % 2 == 0:  # Each set takes whole rows of two.
        set_size = 2
    if n_panels > PANELS_PER_PAGE:  # It is too much for a page anyway, but must not get too tall to save.
        n_columns = max(min(n_that_fit, _MOST_COLUMNS), ceil(n_panels / _MOST_ROWS_THAT_SAVE))
        return n_columns if n_columns < set_size else n_columns - n_columns % set_size
    if 1 < set_size <= n_that_fit and n_panels > set_size:
        is_tall = n_panels > _MOST_ROWS * set_size
        return 2 * set_size if is_tall and 2 * set_size <= n_that_fit else set_size
    if n_panels == 4:
        return min(2, n_that_fit)
    if n_panels == 3 and n_that_fit == 2 and not shape.is_square:  # Two columns would leave a hole.
        return 1
    return min(n_panels, 3, n_that_fit)
