"""What a stat can draw from a result, described without plotnine's machinery."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from predcheck.grammar.layers.plotnine_internals import Geom

SERIES = "series"
"""The column of marks that tells apart several lines or bands of one stratum."""


@dataclass(frozen=True)
class Legend:
    """An aesthetic that follows a computed column, unless the user maps or sets it."""

    column: str
    values: Mapping[str, str]
    """The colour, line type or shape of each entry."""
    title: str = ""


@dataclass(frozen=True)
class Marks:
    """Rows to draw: the result's keys, positions in the data's units, and perhaps a `series`."""

    table: pd.DataFrame
    legends: Mapping[str, Legend] = field(default_factory=dict)
    """By aesthetic."""


@dataclass(frozen=True)
class Part:
    """One layer's worth of a figure, such as the bands or the observed lines."""

    marks: Callable[[Any], Marks]
    """From the check's result."""
    geom: str | type[Geom]
    style: Mapping[str, object] = field(default_factory=dict)
    """Constant aesthetics, which give way to the user's mappings, and the geom's parameters."""
    follows_groups: bool = True
    """Whether it takes the colours of models and strata. A reference line or a warning does not."""


def with_legend_entry(table: pd.DataFrame, entry: str, **look: str) -> Marks:
    """Give marks that have one entry in a legend, as in `with_legend_entry(rows, "Observed", shape="o")`."""
    legends = {aesthetic: Legend("source", {entry: value}) for aesthetic, value in look.items()}
    return Marks(table.assign(source=entry), legends)


def switched_on(switches: Mapping[str, bool]) -> list[str]:
    """Give the names of the parts that are wanted, in the order in which they are drawn."""
    return [name for name, is_wanted in switches.items() if is_wanted]
