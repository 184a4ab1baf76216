"""The one legend of a plot's checks: its kinds of mark, and its models or other groups.

Each key is drawn with the aesthetics of a mark that is in the plot, so none can be blank or out of date.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import pandas as pd
from matplotlib.offsetbox import DrawingArea
from plotnine import ggplot

from predcheck.grammar.layers.aesthetics import GeomKind
from predcheck.grammar.layers.groups import level_column
from predcheck.grammar.layers.legend_layout import LegendKey, Section, draw_sections
from predcheck.grammar.layers.looks import LayerMarks, PlotLooks
from predcheck.grammar.layers.palette import GREY, INK
from predcheck.grammar.layers.parts import ENTRY, Entry, Look
from predcheck.grammar.layers.plotnine_internals import building as internals

_COLOURS = ("color", "fill")
_SMALLEST_POINT = 2.0


@dataclass(frozen=True)
class _Samples:
    """One of a layer's marks for each entry and group, as they are drawn."""

    layer: internals.SteppedLayer
    marks: LayerMarks
    rows: Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class _Glyph:
    """What one layer draws in a key."""

    layer: internals.SteppedLayer
    look: Look


@dataclass(frozen=True)
class _ListedEntry:
    entry: Entry
    kind: GeomKind
    label: str
    place: tuple[int, ...]
    """What sorts it among the others."""
    glyph: _Glyph


_Keys = list[tuple[str, list[_Glyph]]]
"""The wording and the glyphs of each key."""


class PlotLegend:
    """Gathers the keys as the layers are built. It lasts for one build."""

    def __init__(self, plot: ggplot, looks: PlotLooks, mapped_by_other_layers: set[str]) -> None:
        self._plot = plot
        self._looks = looks
        self._mapped_by_other_layers = mapped_by_other_layers
        self._samples: list[_Samples] = []
        self._group_aes: dict[str, None] = {}
        internals.set_default_scale(plot, internals.InertScale("marks", _Guide(self)))

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def lists_groups_of(self, aesthetic: str) -> bool:
        """Tell whether this legend lists a scale's groups.

        It leaves them to plotnine's own if other layers share the scale, if the scale is continuous, or if
        the user has designed a guide for it.
        """
        return (
            aesthetic not in self._mapped_by_other_layers
            and internals.DiscreteScale.of(self._plot, aesthetic) is not None
            and internals.guide_of(self._plot, aesthetic) == "legend"
        )

    def add(self, layer: internals.SteppedLayer, marks: LayerMarks, table: pd.DataFrame) -> None:
        """Take samples of a layer's finished marks."""
        group_aes = [
            name for name in marks.groups.scaled if self.lists_groups_of(name) and layer.is_in_legend(name)
        ]
        self._group_aes.update(dict.fromkeys(group_aes))
        kinds = [ENTRY, *map(level_column, group_aes)]
        aesthetics = [aesthetic for aesthetic in layer.geom_type.DEFAULT_AES if aesthetic in table]
        rows = table.loc[~table.duplicated(kinds), [*kinds, *aesthetics]].to_dict("records")
        self._samples.append(_Samples(layer, marks, rows))  # type: ignore[arg-type]

    def sections(self) -> list[tuple[str, _Keys]]:
        """Give the title and the keys of the marks, and then those of each set of groups."""
        # Scales with the same title and wording share their keys, as they do in plotnine.
        levels_by_wording: dict[tuple[str, tuple[str, ...]], dict[str, list[object]]] = {}
        for aesthetic in self._group_aes:
            scale = internals.DiscreteScale.of(self._plot, aesthetic)
            assert scale is not None
            title = internals.stated_legend_title(self._plot, aesthetic) or ""
            labels = scale.labels()
            levels_by_wording.setdefault((title, tuple(labels.values())), {})[aesthetic] = list(labels)

        sections = [(self._looks.title(), self._entry_keys())]
        for (title, wording), levels in levels_by_wording.items():
            keys = []
            for index, label in enumerate(wording):
                glyphs = self._group_glyphs({aesthetic: levels[aesthetic][index] for aesthetic in levels})
                if glyphs:
                    keys.append((label, glyphs))
            sections.append((title, keys))
        return [(title, keys) for title, keys in sections if keys]

    def _listed_entries(self) -> list[_ListedEntry]:
        """Give the entries that have marks and a wording, in the order in which they are drawn."""
        listed = []
        for layer_number, samples in enumerate(self._samples):
            for entry in samples.marks.drawn_entries:
                label = self._looks.label(samples.marks, entry)
                place = self._place(samples.marks, entry, layer_number)
                rows = [row for row in samples.rows if row[ENTRY] == entry.name]
                if label is not None and place is not None and rows:
                    glyph = _Glyph(samples.layer, _without_group_colours(rows[0], samples.marks))
                    listed.append(_ListedEntry(entry, samples.marks.kind, label, place, glyph))
        return listed

    def _entry_keys(self) -> _Keys:
        entries = self._listed_entries()
        glyphs_by_label: dict[str, dict[GeomKind, _Glyph]] = defaultdict(dict)
        with_own_keys = []
        for listed in entries:
            # An entry that the user words or lists is wanted for itself.
            may_join = listed.label == listed.entry.label and self._looks.stated.listed_marks is None
            hosts = [host for host in entries if may_join and host.entry.name in listed.entry.drawn_within]
            if not hosts:
                with_own_keys.append(listed)
            for host in hosts or [listed]:  # A key has one line, one band and one point at most.
                glyphs_by_label[host.label].setdefault(listed.kind, listed.glyph)
        in_order = sorted(with_own_keys, key=lambda listed: listed.place)
        labels = dict.fromkeys(listed.label for listed in in_order)
        return [(label, list(glyphs_by_label[label].values())) for label in labels]

    def _place(self, marks: LayerMarks, entry: Entry, layer_number: int) -> tuple[int, ...] | None:
        """Give an entry's place in the order, or None if the user lists the entries and not this one.

        Lines come first, from the one that is drawn on top, then bands, and then points.
        """
        listed = self._looks.stated.listed_marks
        if listed is not None:
            numbers = [listed.index(name) for name in (entry.name, marks.part_name) if name in listed]
            return (numbers[0],) if numbers else None
        is_line = marks.kind == "line"
        return (
            entry.comes_last,
            not is_line,
            marks.kind != "band",
            -layer_number if is_line else layer_number,
        )

    def _group_glyphs(self, levels: Mapping[str, object]) -> list[_Glyph]:
        """Give a group's band, its topmost line and its point, from its level on each of its scales."""
        glyphs_by_kind: dict[str, _Glyph] = {}
        for samples in self._samples:
            kind = samples.marks.kind
            rows = [row for row in samples.rows if _is_of_group(row, levels)]
            if rows and (kind == "line" or kind not in glyphs_by_kind):
                look = _without_other_groups(rows[0], samples, levels)
                if kind == "point":
                    look = _legible_point(look, levels)
                glyphs_by_kind[kind] = _Glyph(samples.layer, look)
        return list(glyphs_by_kind.values())


def _is_of_group(row: Look, levels: Mapping[str, object]) -> bool:
    return any(row.get(level_column(aesthetic)) == level for aesthetic, level in levels.items())


def _without_other_groups(row: Look, samples: _Samples, scaled_aes: Collection[str]) -> Look:
    """Give a mark's look without what other scales say, so that a key for a shape has no dose's colour."""
    look = dict(row)
    for aesthetic, scale in samples.marks.groups.scale_of.items():
        if scale not in scaled_aes:
            look[aesthetic] = GREY if aesthetic in _COLOURS else samples.layer.usual_value(aesthetic)
    return look


def _legible_point(look: Look, scaled_aes: Collection[str]) -> Look:
    """Records are faint and small so as not to hide the summaries, but a key must show its colour."""
    legible = {"alpha": 1.0, "size": max(look["size"], _SMALLEST_POINT)}
    return {**look, **{name: value for name, value in legible.items() if name not in scaled_aes}}


def _without_group_colours(row: Look, marks: LayerMarks) -> Look:
    """Give a mark's look in a neutral colour, since its key stands for the marks of all groups."""
    look = dict(row)
    for aesthetic in _COLOURS:
        if aesthetic not in marks.groups.scale_of and aesthetic not in marks.mapped_aes:
            continue
        if marks.kind == "band":
            look[aesthetic] = GREY if aesthetic == "fill" else look[aesthetic]
        elif aesthetic in look:
            look[aesthetic] = INK
    return look


def _draw_glyphs(glyphs: Sequence[_Glyph], area: DrawingArea) -> None:
    for glyph in glyphs:
        glyph.layer.draw_key(glyph.look, area)


class _Guide(internals.OwnLegend):
    """The legend as one of the plot's guides, which the theme places and styles."""

    def __init__(self, legend: PlotLegend) -> None:
        super().__init__()
        self._legend = legend
        self._sections: list[Section] = []
        self._looks: list[object] = []

    def find_labels(self) -> Sequence[str]:
        self._sections = []
        self._looks = []
        for title, keys in self._legend.sections():
            drawable_keys = [LegendKey(label, partial(_draw_glyphs, glyphs)) for label, glyphs in keys]
            self._sections.append(Section(title, drawable_keys))
            self._looks += [(title, label, [glyph.look for glyph in glyphs]) for label, glyphs in keys]
        return [key.label for section in self._sections for key in section.keys]

    def identity(self) -> str:
        return repr(self._looks)

    def draw_in(self, style: internals.LegendStyle) -> internals.DrawnLegend:
        return draw_sections(self._sections, style)
