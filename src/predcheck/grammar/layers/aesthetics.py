"""Which aesthetics of a part follow the plot's groups, which its own legends, and which stay constant."""

from collections.abc import Collection, Mapping

from plotnine import geom_rect, geom_ribbon, ggplot

from predcheck.grammar.layers import plotnine_internals as internals


def is_band(geom_type: type[internals.Geom]) -> bool:
    """Tell whether a geom shows its colour as a fill, and has no outline."""
    return issubclass(geom_type, geom_ribbon | geom_rect)


def with_matching_colours(group_columns: Mapping[str, str], plot: ggplot) -> dict[str, str]:
    """Give bands the colour of their lines, and lines that of their bands, under one legend title."""
    columns = dict(group_columns)
    for aesthetic, partner in (("fill", "color"), ("color", "fill")):
        if partner in columns and aesthetic not in columns:
            columns[aesthetic] = columns[partner]
            internals.set_default_title(plot, aesthetic, internals.title_of(plot, partner) or "")
    return columns


def shows_groups(aesthetic: str, geom_type: type[internals.Geom], constants: Collection[str]) -> bool:
    """Tell whether a geom shows groups by this aesthetic. It uses only one of `color` and `fill`."""
    if is_band(geom_type):
        return aesthetic != "color"
    if aesthetic == "fill":
        # Points take their fill from their colour, unless the part's style has set one.
        return "fill" in constants
    return True
