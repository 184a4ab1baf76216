"""A report's caption and tables for one result, to put in a document of the user's own."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import pandas as pd

from predcheck.checks.shared.result import Result
from predcheck.errors import InputError
from predcheck.grammar.figures.plot import refuse_unusable
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.keywords import NamesLike
from predcheck.options import validated
from predcheck.registry import CHECKS
from predcheck.report.blocks import ReportTable, Section
from predcheck.report.document.markdown import pipe_table
from predcheck.report.document.table_layout import width_percentages
from predcheck.words import nearest

_COULD_BE_MARKUP = re.compile(r"[!-$&'*+/:-@\[-`{-~]|(?<!\w)[-.]|[-.](?!\w)")
"""ASCII punctuation, except for what Markdown leaves alone: % ( ) , and a hyphen or point within a word."""
# Quarto finds a shortcode, and Typst a dash or an ellipsis, even in text that was escaped.
_READ_AGAIN = re.compile(r"(?<=\{)(?=\{)|(?<=-)(?=[-?])|(?<=\.)(?=\.)")
_WORD_JOINER = "\u2060"


def _as_text(text: str) -> str:
    """Markdown that prints as it is. The user's document lacks the filter that fills a report's placeholders.

    A word joiner, which cannot be seen, parts the characters that only act together.
    """
    text = _READ_AGAIN.sub(_WORD_JOINER, " ".join(text.split()))
    return _COULD_BE_MARKUP.sub(lambda character: f"&#{ord(character[0])};", text)


class Caption(str):
    """Plain text, which stays so in a Quarto document. Quarto would read @ or $ in any other string."""

    def _repr_markdown_(self) -> str:
        return _as_text(self)


def _with_headings_as_column(table: ReportTable) -> ReportTable:
    """Only the report's own filters can set a heading across a table, so here it leads each of its rows."""
    heading = ""
    rows = []
    for row in table.rows:
        if len(row) == len(table.header):
            rows.append([heading, *row])
        else:
            heading = row[0]
    if not heading:
        return table
    return replace(table, header=["Group", *table.header], rows=rows)


class FormattedTable:
    """One of a report's tables. It shows itself as Markdown, which Quarto sets in HTML, PDF and Word."""

    def __init__(self, table: ReportTable) -> None:
        self._table = _with_headings_as_column(table)
        self.caption = table.caption

    def to_frame(self) -> pd.DataFrame:
        """The entries as text."""
        return pd.DataFrame(list(self._table.rows), columns=list(self._table.header))

    def to_markdown(self) -> str:
        """The caption and a pipe table, with widths that keep a number on one line.

        The caption is a paragraph, since Quarto drops that of a table without an id from a PDF.
        """
        widths = ",".join(str(percentage) for percentage in width_percentages(self._table))
        paragraphs = [
            _as_text(self.caption),
            pipe_table(self._table, _as_text),
            f': {{tbl-colwidths="[{widths}]"}}',
        ]
        return "\n\n".join(paragraphs)

    def _repr_markdown_(self) -> str:
        return self.to_markdown()

    def __repr__(self) -> str:
        return f"{self.caption}\n{self.to_frame().to_string(index=False)}"


class FormattedTables(Mapping[str, FormattedTable]):
    """A report's tables for one result, by name. It shows itself as all of them in turn."""

    def __init__(self, tables: Sequence[ReportTable]) -> None:
        self._by_name = {table.name: FormattedTable(table) for table in tables}

    def __getitem__(self, name: str) -> FormattedTable:
        if name not in self._by_name:
            raise KeyError(f"There is no table {name!r}. {nearest(name, self._by_name)}")
        return self._by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)

    def _repr_markdown_(self) -> str:
        return "\n\n".join(table.to_markdown() for table in self.values())

    def __repr__(self) -> str:
        return "\n\n".join(repr(table) for table in self.values())


def _section(check: Result, settings: FigureSettings) -> Section:
    if not isinstance(check, Result):
        raise InputError(f"This takes the result of a check, not {type(check).__name__}.")
    section: Section = CHECKS[check.check].section(check, settings)
    return section


def caption(
    check: Result,
    figure: str | None = None,
    *,
    y_label: str | None = None,
    labels: Mapping[str, str] | NamesLike = (),
    hide: NamesLike = (),
    show: NamesLike = (),
    cumulative_incidence: bool = False,
    style: Literal["default", "psn"] = "default",
) -> str:
    """The caption that a report gives a figure, as plain text.

    Parameters
    ----------
    check : result of any check
        The result that the figure shows.
    figure : str, optional
        As for `plot`.
    y_label, labels, hide, show, cumulative_incidence, style
        As for `plot`. These are the settings that change a caption.
    """
    settings = validated(
        FigureSettings,
        {
            "y_label": y_label,
            "labels": labels,
            "hide": hide,
            "show": show,
            "cumulative_incidence": cumulative_incidence,
            "style": style,
        },
    )
    captions = {each.name: each.caption for each in _section(check, settings).figures}
    if figure is None:
        figure = next(iter(captions))
    if figure not in captions:
        raise InputError(f"{check.check} has no figure {figure!r}. {nearest(figure, captions)}")
    refuse_unusable(check, figure, settings)
    return Caption(captions[figure])


def tables(
    check: Result,
    *,
    labels: Mapping[str, str] | NamesLike = (),
    value_labels: Mapping[str, Mapping[Any, str]] | NamesLike = (),
) -> FormattedTables:
    """The tables that a report gives a result, by name, rounded and headed as they are there.

    A notebook or a Quarto document shows all of them, or one that is picked by its name. Each has a
    `caption`, `to_markdown()` and `to_frame()`. A table that would have no rows is left out.

    Parameters
    ----------
    check : result of any check
        The result that the tables describe.
    labels, value_labels
        As for `plot`.
    """
    section = _section(check, validated(FigureSettings, {"labels": labels, "value_labels": value_labels}))
    blocks = [*section.results, *section.details, *section.cohort]
    return FormattedTables([block for block in blocks if isinstance(block, ReportTable) and block.rows])
