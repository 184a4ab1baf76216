"""From the outcomes of a spec's checks to a published report."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from predcheck.checks.cohort.cells.cohort import CohortResult
from predcheck.checks.shared.result import Result
from predcheck.report import provenance, quarto
from predcheck.report.blocks import Bullets, ReportTable, Section
from predcheck.report.document import Document, new_document, today
from predcheck.report.figures import draw_figures
from predcheck.report.run import Outcome, input_files
from predcheck.report.spec import Spec
from predcheck.words import capital, count, label, listing, number


@dataclass(frozen=True)
class _Part:
    outcome: Outcome
    section: Section

    @property
    def title(self) -> str:
        return self.outcome.heading.title or self.section.title

    @property
    def verdict(self) -> str:
        verdicts = self.outcome.verdicts
        return (
            "None stated"
            if not verdicts
            else "Met"
            if all(verdict.met for verdict in verdicts)
            else "Not met"
        )


def _options_text(result: Result) -> str:
    def shown(value: Any) -> str:
        if isinstance(value, dict):
            return ", ".join(f"{key} ({shown(item)})" for key, item in value.items())
        return ", ".join(map(shown, value)) if isinstance(value, list) else label(value)

    options = provenance.options_of(result)
    return "; ".join(
        f"{name} = {shown(value)}" for name, value in options.items() if value not in (None, [], {})
    )


def _method(part: _Part, earlier: Sequence[_Part]) -> list[str]:
    """A paragraph that an earlier check of the same kind has had is referred to, not printed again."""
    first_in = {
        text: other.title
        for other in reversed(earlier)
        if other.outcome.result.check == part.outcome.result.check
        for text in other.section.method
        if len(text) > 100
    }
    own = [text for text in part.section.method if text not in first_in]
    sources = dict.fromkeys(f"“{first_in[text]}”" for text in part.section.method if text in first_in)
    return (
        [" ".join([*own, f"The method is{' otherwise' * bool(own)} that of {listing(sources)}."])]
        if sources
        else own
    )


def _check_context(document: Document, part: _Part, earlier: Sequence[_Part]) -> dict[str, str]:
    markdown, outcome, section = document.markdown, part.outcome, part.section
    prefix, result = f"{outcome.name}-", outcome.result
    figures = dict(draw_figures(document, outcome, section.figures))
    references = [f"[@fig-{name}]" for name in figures]
    criteria = [
        f"{v.statement}: {'met' if v.met else 'not met'} ({number(v.value, 4)})." for v in outcome.verdicts
    ]
    exclusions = [f"{reason}: {n:,}" for reason, n in result.exclusions.itertuples(index=False)]
    left_out = f"Left out: {'; '.join(exclusions)}." if exclusions else "Nothing was left out."
    return {
        "id": f"sec-{outcome.name}",
        "title": markdown.literal(part.title),
        "finding": f"{markdown.literal(section.finding)} See {listing(references, 30)}.",
        "criteria": markdown.blocks(["Criteria stated beforehand:", Bullets(criteria)] if criteria else []),
        "figures": "\n\n".join(figures.values()),
        "results": markdown.blocks(section.results, prefix),
        "comment": markdown.authored(outcome.heading.comment),
        "cohort": markdown.blocks(
            [
                block
                for block in section.cohort
                if all(block not in other.section.cohort for other in earlier)
            ],
            prefix,
        ),
        "method": markdown.blocks(_method(part, earlier)),
        "exclusions": markdown.blocks([" ".join([left_out, *result.notes])]),
        "details": markdown.blocks(section.details, prefix),
    }


def _overview(parts: Sequence[_Part]) -> tuple[ReportTable, str]:
    verdicts = [verdict.met for part in parts for verdict in part.outcome.verdicts]
    rows = [[part.title, part.section.brief, *[part.verdict] * bool(verdicts)] for part in parts]
    table = ReportTable(
        name="overview",
        caption="The checks and their main findings.",
        header=["Check", "Main finding", *["Criteria"] * bool(verdicts)],
        rows=rows,
    )
    if not verdicts:
        return table, "No criteria were stated beforehand, so this report describes and gives no verdict."
    return (
        table,
        (
            f"Of {count(len(verdicts), 'criterion', 'criteria')} stated beforehand, {sum(verdicts)}"
            f" {'was' if sum(verdicts) == 1 else 'were'} met."
        ),
    )


def _traceability(
    parts: Sequence[_Part], inputs: list[dict[str, Any]], versions: dict[str, str]
) -> list[Any]:
    digests = [[name, digest] for each in inputs for name, digest in each["sha256"].items()]
    options = [[part.title, _options_text(part.outcome.result)] for part in parts]
    return [
        f"Software: {listing(f'{name} {number}' for name, number in versions.items())}.",
        ReportTable(
            name="digests", caption="SHA-256 of each input file.", header=["File", "SHA-256"], rows=digests
        ),
        ReportTable(
            name="options",
            caption="The options in force, defaults and seeds included.",
            header=["Check", "Options"],
            rows=options,
        ),
    ]


def _default_template(parts: Sequence[_Part]) -> str:
    return (
        "clinical"
        if all(isinstance(part.outcome.result, CohortResult) for part in parts)
        else "pharmacometric"
    )


def write_report(
    spec: Spec,
    outcomes: Sequence[Outcome],
    base: Path,
    target: Path,
    *,
    spec_file: Path | None = None,
    trusts_template: bool = False,
) -> list[str]:
    """Returns each check's main finding."""
    parts = [_Part(outcome, outcome.section()) for outcome in outcomes]
    title = spec.title or parts[0].title
    protected = [*input_files(spec, base, outcomes), *filter(None, [spec_file])]
    with new_document(target, spec.output, base, protected) as document:
        markdown, date = document.markdown, spec.date or today()
        inputs, versions = (
            provenance.inputs_of(outcomes),
            provenance.versions(quarto.version(document.program)),
        )
        records = []
        for part in parts:
            tables = provenance.tables_of(
                part.outcome.result, part.section.extra_tables, spec.output.individual_data
            )
            for name, table in tables.items():
                document.deferred.append(partial(document.write_table, f"{part.outcome.name}-{name}", table))
            records.append(provenance.check_record(part.outcome, part.title, part.section.finding, tables))
        head = {
            "format_version": provenance.RESULTS_VERSION,
            "title": title,
            "date": date,
            "versions": versions,
        }
        document.write_json("results.json", head | {"inputs": inputs, "checks": records})
        overview, verdict = _overview(parts)
        files = [[each["name"], capital(each["read_as"]), f"{each['rows']:,}"] for each in inputs]
        context = {
            "authors": [markdown.whole(author) for author in spec.authors],
            "date": markdown.whole(date),
            "model": markdown.literal(spec.model or ""),
            "purpose": markdown.literal(spec.purpose or ""),
            "text": {name: markdown.authored(text) for name, text in spec.text},
            "overview": markdown.table(overview),
            "verdict": markdown.literal(verdict),
            "inputs": markdown.table(
                ReportTable(
                    name="inputs",
                    caption="The input data.",
                    header=["File", "Read as", "Rows"],
                    rows=files,
                    lead="{} lists the files that were read.",
                )
            ),
            "checks": [_check_context(document, part, parts[:i]) for i, part in enumerate(parts)],
            "kinds": [part.outcome.result.check for part in parts],
            "traceability": markdown.blocks(_traceability(parts, inputs, versions)),
        }
        document.render(spec.template or _default_template(parts), title, context, trusts_template)
    return [part.section.brief for part in parts]
