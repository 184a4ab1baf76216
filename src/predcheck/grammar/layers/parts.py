"""What a stat can draw from a result, described without plotnine's machinery."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Legend:
    """An aesthetic that follows a computed column, unless the user maps or sets it."""

    column: str
    values: Mapping[str, Any]
    title: str = ""


@dataclass(frozen=True)
class Marks:
    """Rows to draw: the result's keys, positions in the data's units, and `series` to tell lines apart."""

    table: pd.DataFrame
    legends: Mapping[str, Legend] = field(default_factory=dict)


@dataclass(frozen=True)
class Part:
    marks: Callable[[Any], Marks]
    geom: Any
    style: Mapping[str, Any] = field(default_factory=dict)
    """Constant aesthetics, which give way to the user's mappings, and the geom's parameters."""
    follows_groups: bool = True


def keyed(table: pd.DataFrame, aesthetic: str, name: str, value: Any, title: str = "") -> Marks:
    """Marks with one legend entry of their own."""
    return Marks(table.assign(source=name), {aesthetic: Legend("source", {name: value}, title)})
