"""The parts of a finished figure, and which of them the settings leave on."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from predcheck.checks.shared.result import Result
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.layers.aesthetics import kind_of
from predcheck.grammar.layers.plotnine_internals.building import geom_class
from predcheck.grammar.layers.stat import CheckStat

LEGEND = "legend"
SUBTITLE = "subtitle"
BAND = "band"
"""Every figure's name for its bands. A stat may call them "ribbon" and "box"."""
RANGE = "range"
"""A part that is not seen, but sets the range of the axes. It cannot be switched off."""

_OFF_IN_PSN_STYLE = ("edges", "counts", "knots", "outside", "simulated")


class NamedMarks(NamedTuple):
    """A part, or one of its legend entries."""

    name: str
    """What `scale_marks` calls it."""
    has_key: bool
    colour_aesthetic: str


@dataclass(frozen=True)
class FigureParts:
    """What a figure can draw."""

    stat: type[CheckStat[Any]]
    names: Sequence[str]
    """In the order in which they are drawn."""
    of_individuals: Collection[str] = ()
    """Those that `points=False` leaves out, whatever else is stated."""
    in_their_place: Collection[str] = ()
    """Those of `off` that are drawn when the points are not, since the data would otherwise be absent."""
    off: Collection[str] = ()
    """Those that are drawn only on request."""
    has_subtitle: bool = False
    other_stats: Mapping[str, type[CheckStat[Any]]] = field(default_factory=dict)
    """For any part that `stat` does not have."""

    @property
    def switches(self) -> list[str]:
        """The names that `hide` and `show` take."""
        names = [name for name in self.names if name != RANGE]
        if self.has_subtitle:
            names.append(SUBTITLE)
        return [*names, LEGEND]

    def drawn(self, settings: FigureSettings) -> list[str]:
        """Give the parts that are on."""
        off = set(self.off)
        if settings.style == "psn":
            off.update(_OFF_IN_PSN_STYLE)
        if settings.envelope:
            off.discard("envelope")
        if not settings.points or "points" in settings.hide:
            off.difference_update(self.in_their_place)
        off = (off - set(settings.show)) | set(settings.hide)
        if not settings.points:
            off.update(self.of_individuals)
        return [name for name in self.names if name not in off]

    def stats(self, result: Result, settings: FigureSettings, **keywords: Any) -> list[CheckStat[Any]]:
        """Give a stat for each part that is on."""
        return [self._stat_for(name, result, settings, **keywords) for name in self.drawn(settings)]

    def _stat_for(
        self, name: str, result: Result, settings: FigureSettings, **keywords: Any
    ) -> CheckStat[Any]:
        stat_type = self.other_stats.get(name, self.stat)
        if name == BAND and BAND not in stat_type.parts:
            name = settings.bands
        return stat_type(result, part=name, **keywords)

    def marks_by_name(self, result: Result, settings: FigureSettings) -> dict[str, NamedMarks]:
        """Give what each name in `colors` or `legend` stands for."""
        marks_by_name = {}
        for name in self.drawn(settings):
            if name == RANGE:
                continue
            stat = self._stat_for(name, result, settings)
            aesthetic = "fill" if kind_of(geom_class(stat.part.geom)) == "band" else "color"
            entries = stat.part.marks(result).entries
            marks_by_name[name] = NamedMarks(stat.part_name, bool(entries), aesthetic)
            for entry in entries:
                marks_by_name.setdefault(entry.name, NamedMarks(entry.name, True, aesthetic))
        return marks_by_name
