"""The note on a plot that says what its axes have no place for, such as a placebo's bin on a log scale."""

import warnings
from collections import defaultdict

import pandas as pd
from plotnine import ggplot

from predcheck.grammar.layers.plotnine_internals import building as internals
from predcheck.words import label

_OPENING = "Not shown on this"


class LeftOutNote:
    """Writes the note under the plot's own caption. It lasts for one build."""

    def __init__(self, plot: ggplot) -> None:
        self._plot = plot
        # An earlier drawing leaves its note on the plot.
        caption_lines = (internals.title_of(plot, "caption") or "").splitlines()
        self._caption_lines = [line for line in caption_lines if not line.startswith(_OPENING)]
        self._summaries: dict[str, set[float]] = defaultdict(set)
        self._n_records: dict[str, dict[str, int]] = defaultdict(dict)

    def add_summaries(self, axis: str, values: pd.Series) -> None:
        self._summaries[axis].update(values)

    def add_records(self, axis: str, part_name: str, n_records: int) -> None:
        self._n_records[axis][part_name] = n_records

    def _line(self, axis: str) -> str | None:
        things = []
        values = self._summaries[axis]
        if values:
            highest = label(float(f"{max(values):.3g}"))
            things.append(f"summaries at {highest}" if len(values) == 1 else f"summaries ≤ {highest}")
        n_records = sum(self._n_records[axis].values())
        if n_records:
            things.append("1 record" if n_records == 1 else f"{n_records:,} records")
        return f"{_OPENING} {axis} axis: {'; '.join(things)}" if things else None

    def write(self) -> None:
        """Write the note, if anything was left out. Where the theme hides captions, it is a warning."""
        lines = [line for line in (self._line("x"), self._line("y")) if line]
        if not lines and internals.title_of(self._plot, "caption") is None:
            return
        internals.set_title(self._plot, "caption", "\n".join([*self._caption_lines, *lines]))
        if lines and internals.is_blank(self._plot, "plot_caption"):
            warnings.warn(". ".join(lines) + ".", stacklevel=1)
