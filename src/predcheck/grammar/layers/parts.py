"""What a stat can draw from a result, described without plotnine's machinery."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from predcheck.grammar.layers.plotnine_internals.building import Geom

SERIES = "series"
"""The column of marks that tells apart several lines or bands of one stratum."""
ENTRY = "_entry"
"""The column of marks that has the name of each row's entry."""
STRATUM_PREFIX = "_by_"
"""In marks, it goes before the name of a stratum column, which may be called label, size or source."""

Look = Mapping[str, Any]
"""Values of aesthetics, such as a colour and a line type."""


@dataclass(frozen=True)
class Entry:
    """A kind of mark, with its look and its wording in the legend. Entries worded alike share one key."""

    name: str
    """What `scale_marks` calls it."""
    label: str | None
    """None gives it no key."""
    look: Look = field(default_factory=dict)
    """It overrides the part's style, and gives way to whatever the user maps or sets."""
    scale_keys: Mapping[str, str] = field(default_factory=dict)
    """The level that it is in a user's own scale of each aesthetic, as in {"linetype": "Observed"}."""
    label_among_groups: str | None = None
    """Its wording where its colour no longer tells it from the part's other entries."""
    drawn_within: Sequence[str] = ()
    """The entries whose keys it joins, as a line does its band's. It has its own only if they have none."""
    comes_last: bool = False
    """Whether its key goes after all others, rather than with those of its kind."""


@dataclass(frozen=True)
class Marks:
    """Rows to draw: the result's keys, positions in the data's units, and perhaps a `series`."""

    table: pd.DataFrame
    entries: Sequence[Entry] = ()
    """Every kind of mark that the part can draw. Without any, its marks go by the part's name."""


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
    shows_records: bool = False
    """Whether its marks are rows of the result's `records`, with their index. Its mappings make no strata."""


def with_entry(table: pd.DataFrame, entry: Entry) -> Marks:
    """Give marks that are all of one kind."""
    return Marks(table.assign(**{ENTRY: entry.name}), (entry,))


def with_entries(table: pd.DataFrame, names: ArrayLike, entries: Sequence[Entry]) -> Marks:
    """Give marks of several kinds. `names` has the name of each row's entry."""
    return Marks(table.assign(**{ENTRY: np.asarray(names, object)}), tuple(entries))


def switched_on(switches: Mapping[str, bool]) -> list[str]:
    """Give the names of the parts that are wanted, in the order in which they are drawn."""
    return [name for name, is_wanted in switches.items() if is_wanted]
