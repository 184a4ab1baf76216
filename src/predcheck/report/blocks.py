"""What a check's section is made of, free of any markup. All its strings are printed as they are."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from predcheck.checks.shared.keys import Key
from predcheck.grammar.figures.settings import FigureSettings

Row = Mapping[Any, Any]
"""One row of a result's table, by column."""
Columns = dict[str, Callable[[Row], str]]
"""For each column of a printed table, its header and the function that writes a row's entry."""


@dataclass(frozen=True, kw_only=True)
class ReportTable:
    """A printed table. One without rows is left out of the report."""

    name: str
    """Part of the table's id, so unique within its section."""
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    """A row with a single entry is a heading across the table."""
    lead: str = ""
    """A sentence before the table; {} stands for the reference to it."""


@dataclass(frozen=True, kw_only=True)
class ReportFigure:
    """One of the check's finished figures, with its caption."""

    name: str
    """Its name among the figures of the check's row in the registry."""
    caption: str
    shows_individuals: bool = False
    """Such a figure is left out of a report without individual data."""


@dataclass(frozen=True)
class Bullets:
    """A list. A single item is printed as a paragraph."""

    items: Sequence[str]


Block = str | ReportTable | Bullets
"""A string is a paragraph."""


@dataclass(frozen=True, kw_only=True)
class Section:
    """All that a report says of one result. The template decides where each piece goes."""

    title: str
    brief: str
    """The main finding in a line, for the first page."""
    finding: str
    """The main finding in full."""
    method: Sequence[str]
    """The paragraphs that say how the result was computed."""
    figures: Sequence[ReportFigure]
    results: Sequence[Block] = ()
    """What follows the figures."""
    details: Sequence[Block] = ()
    """Long tables, for an appendix."""
    extra_tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """Tables that were computed for the report, and are saved with the result's own."""
    cohort: Sequence[Block] = ()
    """Who was followed, and for how long."""
    reporting_topics: Sequence[str] = ()
    """The topics of a reporting guideline that this section supplies, beyond those that every one does."""


def stratum_namer(keys: Sequence[Key], frame: pd.DataFrame, settings: FigureSettings) -> Callable[[Row], str]:
    """A function that heads a row of the frame by its keys, as in "Female, DOSE = 50"; without keys, ""."""
    headings = {}
    for key in keys:
        levels = frame[key.name].unique().tolist()
        headings[key.name] = {level: settings.heading_of(key, level, levels) for level in levels}
    return lambda row: ", ".join(of_level[row[name]] for name, of_level in headings.items())


def tabulate(
    frame: pd.DataFrame,
    *,
    name: str,
    caption: str,
    columns: Columns,
    groups: Sequence[Key],
    settings: FigureSettings,
    lead: str = "",
) -> ReportTable:
    """A printed row for each row of the frame, under a heading for each combination of `groups`."""
    stratum_name = stratum_namer(groups, frame, settings)
    rows_by_heading: dict[str, list[list[str]]] = {}
    for row in frame.to_dict("records"):
        heading = stratum_name(row)
        entries = [write_entry(row) for write_entry in columns.values()]
        rows_by_heading.setdefault(heading, []).append(entries)

    rows = []
    for heading, group_rows in rows_by_heading.items():
        if heading:
            rows.append([heading])
        rows.extend(group_rows)
    return ReportTable(name=name, caption=caption, header=list(columns), rows=rows, lead=lead)
