"""The parts of a report, free of any markup. All their strings are printed as they are."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from predcheck.grammar.figures.settings import FigureSettings


@dataclass(frozen=True)
class ReportTable:
    """A row of one cell is a heading across the table."""

    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    lead: str = ""
    """A sentence before the table; {} stands for the reference to it."""


@dataclass(frozen=True)
class ReportFigure:
    name: str
    caption: str
    shows_individuals: bool = False


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


Block = str | ReportTable | Bullets


@dataclass(frozen=True)
class Section:
    title: str
    brief: str
    """The main finding in a line, for the first page."""
    finding: str
    method: Sequence[str]
    figures: Sequence[ReportFigure]
    results: Sequence[Block]
    details: Sequence[Block] = ()
    """Long tables, for an appendix."""
    extra_tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    cohort: Sequence[Block] = ()


def stratum_name(keys: Mapping[str, Any], settings: FigureSettings) -> str:
    return ", ".join(settings.level_of(name, value) for name, value in keys.items())


def tabulate(
    name: str,
    caption: str,
    frame: pd.DataFrame,
    groups: Sequence[str],
    settings: FigureSettings,
    columns: Mapping[str, Callable[[dict[str, Any]], str]],
    lead: str = "",
) -> ReportTable:
    """One row for each of the frame's, under a heading for each combination of `groups`."""
    by_heading: dict[str, list[list[str]]] = {}
    for row in frame.to_dict("records"):
        heading = stratum_name({key: row[key] for key in groups}, settings)
        by_heading.setdefault(heading, []).append([cell(row) for cell in columns.values()])
    rows = [row for heading, own in by_heading.items() for row in [[heading]] * bool(heading) + own]
    return ReportTable(name, caption, list(columns), rows, lead)
