"""The words in the strips of our facets."""

import re
from collections.abc import Mapping, Sequence

import pandas as pd

from predcheck.checks.shared.keys import Key
from predcheck.grammar.layers.plotnine_internals.drawing import StripLabeller
from predcheck.grammar.layers.text.headings import HeadingOf


class StripHeadings(StripLabeller):
    """Writes a panel's keys in words, on one line. It is wrapped when the panel's width is known."""

    def __init__(self, heading_of: HeadingOf) -> None:
        super().__init__()
        self.heading_of = heading_of
        self.keys_by_name: dict[str, Key] = {}
        self._levels_by_name: dict[str, Sequence[object]] = {}

    def add_keys(self, keys: Sequence[Key]) -> None:
        self.keys_by_name.update({key.name: key for key in keys})

    def note_levels(self, panels: pd.DataFrame) -> None:
        self._levels_by_name = {name: list(panels[name].unique()) for name in self.keys_by_name}

    def heading(self, levels: Mapping[str, str]) -> str:
        headings = []
        for name, level in levels.items():
            # plotnine has already made text of the level, so a dose of 50 may be "50.0".
            level = re.sub(r"^(-?\d+)\.0$", r"\1", level)
            headings.append(self.heading_of(self.keys_by_name[name], level, self._levels_by_name[name]))
        return ", ".join(heading for heading in headings if heading)
