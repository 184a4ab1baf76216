"""From the outcomes of a spec's checks to a published report."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from predcheck.report.document.chapter import Chapter
from predcheck.report.document.context import report_context
from predcheck.report.document.document import Document, new_document
from predcheck.report.document.template import Template
from predcheck.report.provenance import Provenance, check_record, results_record, tables_of
from predcheck.report.run import Outcome, input_files
from predcheck.report.spec import Spec

_TEMPLATE_FOR_A_MIXTURE = "pharmacometric"
"""For checks whose rows in the registry name different templates."""


def write_report(
    spec: Spec,
    outcomes: Sequence[Outcome],
    *,
    base: Path,
    target: Path,
    spec_file: Path | None = None,
    trusts_template: bool = False,
) -> list[str]:
    """Write the report into the folder `target`, and give each check's main finding in a line.

    The spec's paths are relative to `base`.
    """
    chapters = [Chapter(outcome, outcome.section()) for outcome in outcomes]
    title = spec.title or chapters[0].title
    template = Template.named(
        spec.template or _default_template(outcomes), base=base, is_trusted=trusts_template
    )
    inputs = input_files(spec, base, outcomes)
    if spec_file:
        inputs.append(spec_file)

    with new_document(target, spec.output, base=base, inputs=inputs) as document:
        provenance = Provenance.of(outcomes, date=spec.date, quarto_version=document.renderer.version)
        _write_results(document, title, chapters, provenance)
        context = report_context(document, spec, chapters, provenance)
        document.render(template, title=title, context=context)
    return [chapter.section.brief for chapter in chapters]


def _default_template(outcomes: Sequence[Outcome]) -> str:
    templates = {outcome.check.template for outcome in outcomes}
    if len(templates) > 1:
        return _TEMPLATE_FOR_A_MIXTURE
    return templates.pop()


def _write_results(
    document: Document, title: str, chapters: Sequence[Chapter], provenance: Provenance
) -> None:
    """Write results.json. Each table's CSV file can wait until Quarto is running."""
    checks = []
    for chapter in chapters:
        outcome = chapter.outcome
        tables = tables_of(
            outcome.result, chapter.section.extra_tables, individual_data=document.output.individual_data
        )
        for name, table in tables.items():
            document.deferred.append(partial(document.write_table, f"{outcome.name}-{name}", table))
        checks.append(
            check_record(outcome, title=chapter.title, finding=chapter.section.finding, tables=tables)
        )
    document.write_json("results.json", results_record(title, provenance, checks))
