"""Which aesthetics each kind of geom shows groups by, and which of a geom's constants reach each part."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from plotnine import (
    geom_errorbar,
    geom_linerange,
    geom_path,
    geom_point,
    geom_rect,
    geom_ribbon,
    geom_segment,
)

from predcheck.grammar.layers.parts import Part
from predcheck.grammar.layers.plotnine_internals import building as internals
from predcheck.grammar.layers.plotnine_internals.drawing import AllPanelsGeom

GeomKind = Literal["line", "band", "point", "bar", "margin", "other"]

_GEOMS_OF_KIND: Mapping[GeomKind, tuple[type, ...]] = {
    "line": (geom_path,),
    "band": (geom_ribbon, geom_rect),
    "point": (geom_point,),
    "bar": (geom_linerange, geom_segment, geom_errorbar),
    "margin": (AllPanelsGeom,),
}
_KINDS_THAT_A_CONSTANT_MEANS: Mapping[str, tuple[GeomKind, ...]] = {
    "size": ("line", "bar"),
    "fill": ("band", "margin"),
}
"""A width that suits a line would make specks of points and text, and a band's fill would paint points."""


def is_constant(mapped: object) -> bool:
    """Tell whether an aesthetic is mapped to one value, as in aes(color='"Final model"')."""
    if isinstance(mapped, str):
        return mapped.startswith(("'", '"'))
    return not np.ndim(mapped)  # type: ignore[arg-type]


def kind_of(geom_type: type[internals.Geom]) -> GeomKind:
    """Tell what a geom draws. A band shows its colour as a fill, and a margin is at the edge of a panel."""
    for kind, geoms in _GEOMS_OF_KIND.items():
        if issubclass(geom_type, geoms):
            return kind
    return "other"


def shows_groups(aesthetic: str, geom_type: type[internals.Geom], *, has_own_fill: bool) -> bool:
    """Tell whether a part with this geom shows groups by an aesthetic."""
    kind = kind_of(geom_type)
    if kind == "band":
        return aesthetic in ("fill", "alpha")
    if kind == "margin":
        return aesthetic in ("color", "fill")
    if kind == "point" and aesthetic == "fill":
        return not has_own_fill  # A hollow point stays hollow.
    return True


def parts_that_take(keyword: str, parts: Mapping[str, Part]) -> list[str]:
    """Give the parts that a geom's constant or parameter is meant for. There may be none."""
    geom_types = {name: internals.geom_class(part.geom) for name, part in parts.items()}
    able = [
        name
        for name, geom_type in geom_types.items()
        if keyword in geom_type.aesthetics() | internals.geom_parameters(geom_type)
    ]
    # Reference lines and warnings keep their looks, and bands get no outline.
    of_data = [name for name in able if parts[name].follows_groups]
    if keyword == "color":
        of_data = [name for name in of_data if kind_of(geom_types[name]) != "band"]
    kinds = _KINDS_THAT_A_CONSTANT_MEANS.get(keyword, ())
    meant = [name for name in of_data if kind_of(geom_types[name]) in kinds]
    if keyword == "size" and not meant:
        meant = [name for name in of_data if kind_of(geom_types[name]) == "point"]
    return meant or of_data or able
