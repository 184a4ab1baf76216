"""The look and the wording of each kind of mark in a plot, from all that has a say in them.

From the weakest to the strongest these are: the part's style, the entry's look, the shape or line type of
a model, a user's own scale that nothing else uses, `scale_marks`, and what the layer maps or sets.
Entries go through none of the plot's scales, so that no other layer's mapping can change them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import pandas as pd
from plotnine import ggplot

from predcheck.grammar.layers.aesthetics import GeomKind
from predcheck.grammar.layers.default_scales import DefaultScales
from predcheck.grammar.layers.groups import ShownGroups, level_column
from predcheck.grammar.layers.parts import ENTRY, Entry, Look
from predcheck.grammar.layers.plotnine_internals import building as internals
from predcheck.grammar.layers.scale_marks import LABEL, MarkStyles

_MODEL_AES: Mapping[GeomKind, str] = {"point": "shape", "line": "linetype"}
_MODEL_VALUES: Mapping[str, Sequence[Any]] = {
    "shape": ("o", "^", "s", "D", "v", "P", "X", "*", "<", ">"),
    "linetype": (
        "solid",
        "dashed",
        "dotted",
        "dashdot",
        (0, (8, 2)),
        (0, (5, 1.5, 1, 1.5, 1, 1.5)),
        (0, (2, 3)),
        (0, (9, 1.5, 3, 1.5)),
    ),
}
"""What tells models apart in greyscale."""


@dataclass(frozen=True, eq=False)
class LayerMarks:
    """What one layer draws, as far as its looks and the legend are concerned."""

    part_name: str
    kind: GeomKind
    entries: Sequence[Entry]
    drawn_entries: Sequence[Entry]
    """Those that have rows."""
    style: Look
    """The geom's defaults, with the part's style and the user's constants."""
    free_aes: set[str]
    """The geom's aesthetics that the user neither maps nor sets."""
    groups: ShownGroups
    mapped_aes: set[str]
    """All that it maps, whether to groups or to computed variables."""

    def values_of(self, aesthetic: str) -> set[object]:
        return {entry.look.get(aesthetic, self.style.get(aesthetic)) for entry in self.drawn_entries}


class PlotLooks:
    """The looks of the marks of all of a plot's layers. It lasts for one build."""

    def __init__(self, plot: ggplot, layers: Sequence[LayerMarks], scales: DefaultScales) -> None:
        self._plot = plot
        self._all_marks = layers
        known_marks = [entry.name for layer in layers for entry in layer.entries]
        known_marks += [layer.part_name for layer in layers]
        self.stated = MarkStyles(plot, list(dict.fromkeys(known_marks)))

        claimed = set(scales.mapped_by_other_layers)
        for layer in layers:
            claimed |= layer.mapped_aes | layer.groups.claimed
        self._unclaimed_aes = [aesthetic for aesthetic in internals.SCALED_AES if aesthetic not in claimed]
        self._users_scales: dict[str, internals.DiscreteScale] = {}
        for aesthetic in self._unclaimed_aes:
            scale = internals.DiscreteScale.of(plot, aesthetic)
            if scale is not None:
                self._users_scales[aesthetic] = scale.trained_on(self._scale_keys(aesthetic))
                # plotnine warns of a scale with no title, although it draws no legend for this one.
                internals.set_default_title(plot, aesthetic, "")

    def _scale_keys(self, aesthetic: str) -> list[list[str]]:
        return [
            [entry.scale_keys[aesthetic] for entry in layer.drawn_entries if aesthetic in entry.scale_keys]
            for layer in self._all_marks
        ]

    def _from_users_scales(self, entry: Entry) -> dict[str, Any]:
        look = {}
        for aesthetic, level in entry.scale_keys.items():
            if aesthetic in self._users_scales:
                value = self._users_scales[aesthetic].value_of(level)
                if value is not None:
                    look[aesthetic] = value
        return look

    def _stated_look(self, layer: LayerMarks, entry: Entry) -> dict[str, Any]:
        return self._from_users_scales(entry) | self.stated.of(layer.part_name, entry.name)

    def look(self, layer: LayerMarks, entry: Entry, model: object = None) -> dict[str, Any]:
        """Give the aesthetics of an entry's marks, for one model if they have any."""
        look = {**entry.look, **self.model_look(layer, model), **self._stated_look(layer, entry)}
        return {aesthetic: value for aesthetic, value in look.items() if aesthetic in layer.free_aes}

    def model_look(self, layer: LayerMarks, model: object) -> dict[str, Any]:
        """Give the shape or the line type that tells a model from the others without its colour."""
        aesthetic = _MODEL_AES.get(layer.kind)
        if model is None or layer.groups.models is None or aesthetic not in layer.free_aes:
            return {}
        users_scale = self._users_scales.get(aesthetic)
        if users_scale is not None and model in users_scale.named_levels():
            return {aesthetic: users_scale.value_of(model)}
        values = dict(zip(layer.groups.models, cycle(self._spare_values(layer.kind, aesthetic))))
        return {aesthetic: values[model]} if model in values else {}

    def _spare_values(self, kind: GeomKind, aesthetic: str) -> list[Any]:
        """Give the shapes or line types that mean nothing else in the plot."""
        of_models: set[object] = set()
        of_other_marks: set[object] = set()
        for layer in self._all_marks:
            is_seen = layer.style.get("alpha") != 0
            if layer.kind == kind and is_seen:
                values = of_other_marks if layer.groups.models is None else of_models
                values.update(layer.values_of(aesthetic))
        if kind == "line" and len(of_models) > 1:  # They already tell a model's own lines apart.
            return []
        return [value for value in _MODEL_VALUES[aesthetic] if value not in of_other_marks]

    def apply(self, layer: LayerMarks, marks: pd.DataFrame) -> pd.DataFrame:
        """Give each mark the look of its entry and its model."""
        entries = {entry.name: entry for entry in layer.entries}
        columns = [ENTRY]
        if layer.groups.model_scale is not None:
            columns.append(level_column(layer.groups.model_scale))
        kinds_of_mark = marks.groupby(columns, observed=True, sort=False).indices

        restyled: dict[str, list[Any]] = {}
        for levels, rows in kinds_of_mark.items():
            entry_name, model = levels if isinstance(levels, tuple) else (levels, None)
            for aesthetic, value in self.look(layer, entries[str(entry_name)], model).items():
                if aesthetic not in restyled:
                    restyled[aesthetic] = marks[aesthetic].tolist()
                for row in rows:
                    restyled[aesthetic][row] = value
        return marks.assign(**{name: pd.Series(values, marks.index) for name, values in restyled.items()})

    def label(self, layer: LayerMarks, entry: Entry) -> str | None:
        """Give an entry's wording in the legend, or None if it has no key."""
        stated = self.stated.of(layer.part_name, entry.name)
        if LABEL in stated:
            return None if stated[LABEL] is None else str(stated[LABEL])
        for aesthetic, level in entry.scale_keys.items():
            if aesthetic not in self._unclaimed_aes:
                continue
            if internals.guide_of(self._plot, aesthetic) is None:
                return None
            users_scale = self._users_scales.get(aesthetic)
            if users_scale is not None and users_scale.is_reworded:
                return users_scale.labels().get(level)
        colour = "fill" if layer.kind == "band" else "color"
        if colour not in layer.free_aes and entry.label_among_groups is not None:
            return entry.label_among_groups
        return entry.label

    def title(self) -> str:
        """Give the title of the marks in the legend. They have none, unless the user states one."""
        if self.stated.title is not None:
            return self.stated.title
        for aesthetic in self._unclaimed_aes:
            title = internals.stated_legend_title(self._plot, aesthetic)
            if title and any(self._scale_keys(aesthetic)):
                return title
        return ""
