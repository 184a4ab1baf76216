"""Everything that a template can print: the spec's words, an overview, each check, and their provenance."""

from collections.abc import Sequence
from typing import Any

from predcheck.checks.shared.result import Result
from predcheck.report.blocks import Block, ReportTable
from predcheck.report.criteria import Verdict
from predcheck.report.document.chapter import Chapter, chapter_context
from predcheck.report.document.document import Document
from predcheck.report.provenance import InputRecord, Provenance, options_of, software_listing
from predcheck.report.spec import Spec
from predcheck.words import capital, count, label


def report_context(
    document: Document, spec: Spec, chapters: Sequence[Chapter], provenance: Provenance
) -> dict[str, Any]:
    """The variables of a template, with all text as Markdown. The figures are drawn on the way.

    Users keep edited copies of the templates, so a variable must stay even if no built-in one uses it.
    """
    markdown = document.markdown
    verdicts = [verdict for chapter in chapters for verdict in chapter.outcome.verdicts]
    topics = dict.fromkeys(topic for chapter in chapters for topic in chapter.section.reporting_topics)
    return {
        "authors": [markdown.whole(author) for author in spec.authors],
        "date": markdown.whole(provenance.date),
        "model": markdown.literal(spec.model or ""),
        "purpose": markdown.literal(spec.purpose or ""),
        "text": {name: markdown.authored(text) for name, text in spec.text},
        "overview": markdown.table(_overview_table(chapters)),
        "verdict": markdown.literal(_overall_verdict(verdicts)),
        "inputs": markdown.table(_input_table(provenance.inputs)),
        "checks": [chapter_context(document, chapter, chapters[:i]) for i, chapter in enumerate(chapters)],
        "kinds": [chapter.outcome.result.check for chapter in chapters],
        "reporting_topics": [markdown.literal(topic) for topic in topics],
        "traceability": markdown.blocks(_traceability(chapters, provenance)),
    }


def _overview_table(chapters: Sequence[Chapter]) -> ReportTable:
    header = ["Check", "Main finding"]
    rows = [[chapter.title, chapter.section.brief] for chapter in chapters]
    if any(chapter.outcome.verdicts for chapter in chapters):
        header.append("Criteria")
        for row, chapter in zip(rows, chapters, strict=True):
            row.append(_criteria_entry(chapter.outcome.verdicts))
    return ReportTable(
        name="overview", caption="The checks and their main findings.", header=header, rows=rows
    )


def _criteria_entry(verdicts: Sequence[Verdict]) -> str:
    if not verdicts:
        return "None stated"
    if all(verdict.met for verdict in verdicts):
        return "Met"
    return "Not met"


def _overall_verdict(verdicts: Sequence[Verdict]) -> str:
    if not verdicts:
        return "No criteria were stated beforehand, so this report describes and gives no verdict."
    n_met = sum(verdict.met for verdict in verdicts)
    verb = "was" if n_met == 1 else "were"
    return f"Of {count(len(verdicts), 'criterion', 'criteria')} stated beforehand, {n_met} {verb} met."


def _input_table(inputs: Sequence[InputRecord]) -> ReportTable:
    return ReportTable(
        name="inputs",
        caption="The input data.",
        header=["File", "Read as", "Rows"],
        rows=[[record.name, capital(record.read_as), f"{record.rows:,}"] for record in inputs],
        lead="{} lists the files that were read.",
    )


def _traceability(chapters: Sequence[Chapter], provenance: Provenance) -> list[Block]:
    digests = ReportTable(
        name="digests",
        caption="SHA-256 of each input file.",
        header=["File", "SHA-256"],
        rows=[[file, digest] for record in provenance.inputs for file, digest in record.sha256.items()],
    )
    options = ReportTable(
        name="options",
        caption="The options in force, defaults and seeds included.",
        header=["Check", "Options"],
        rows=[[chapter.title, _options_text(chapter.outcome.result)] for chapter in chapters],
    )
    return [f"Software: {software_listing(provenance.versions)}.", digests, options]


def _options_text(result: Result) -> str:
    """Each option that has a value, as "x = TIME; by = SEX, DOSE"."""
    options = []
    for name, value in options_of(result).items():
        if value not in (None, [], {}):
            options.append(f"{name} = {_value_text(value)}")
    return "; ".join(options)


def _value_text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} ({_value_text(item)})" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(_value_text(item) for item in value)
    return label(value)
