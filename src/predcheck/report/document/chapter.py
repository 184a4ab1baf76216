"""One check's part of a report, as the pieces of Markdown that a template arranges."""

from collections.abc import Sequence
from dataclasses import dataclass

from predcheck.checks.shared.result import Result
from predcheck.report.blocks import Block, Bullets, Section
from predcheck.report.criteria import Verdict
from predcheck.report.document.document import Document
from predcheck.report.document.figures import draw_figures
from predcheck.report.run import Outcome
from predcheck.words import listing, number

_LONGEST_REPEATED_PARAGRAPH = 100
"""In characters. A reference to a shorter one would save the reader nothing."""
_MOST_FIGURES_NAMED = 30


@dataclass(frozen=True)
class Chapter:
    """A check's outcome, with the section that puts it in words."""

    outcome: Outcome
    section: Section

    @property
    def title(self) -> str:
        return self.outcome.heading.title or self.section.title


def chapter_context(document: Document, chapter: Chapter, earlier: Sequence[Chapter]) -> dict[str, str]:
    """Draw the chapter's figures, and give what a template sees as one of its `checks`.

    Users keep edited copies of the templates, so these keys must stay.
    """
    markdown = document.markdown
    outcome = chapter.outcome
    section = chapter.section
    id_prefix = f"{outcome.name}-"
    pictures = draw_figures(document, outcome, section.figures)
    references = listing([f"[@fig-{name}]" for name in pictures], most=_MOST_FIGURES_NAMED)
    return {
        "id": f"sec-{outcome.name}",
        "title": markdown.literal(chapter.title),
        "finding": f"{markdown.literal(section.finding)} See {references}.",
        "criteria": markdown.blocks(_criteria(outcome.verdicts)),
        "figures": "\n\n".join(pictures.values()),
        "results": markdown.blocks(section.results, id_prefix),
        "comment": markdown.authored(outcome.heading.comment),
        "cohort": markdown.blocks(_cohort_not_yet_described(chapter, earlier), id_prefix),
        "method": markdown.blocks(_method_without_repeats(chapter, earlier)),
        "exclusions": markdown.literal(_exclusions_and_notes(outcome.result)),
        "details": markdown.blocks(section.details, id_prefix),
    }


def _criteria(verdicts: Sequence[Verdict]) -> list[Block]:
    if not verdicts:
        return []
    sentences = []
    for verdict in verdicts:
        judgement = "met" if verdict.met else "not met"
        sentences.append(f"{verdict.statement}: {judgement} ({number(verdict.value, 4)}).")
    return ["Criteria stated beforehand:", Bullets(sentences)]


def _cohort_not_yet_described(chapter: Chapter, earlier: Sequence[Chapter]) -> list[Block]:
    described = [block for other in earlier for block in other.section.cohort]
    return [block for block in chapter.section.cohort if block not in described]


def _method_without_repeats(chapter: Chapter, earlier: Sequence[Chapter]) -> list[str]:
    """A long paragraph that an earlier check of the same kind has had is referred to, not printed again."""
    first_title_with: dict[str, str] = {}
    for other in earlier:
        if other.outcome.result.check == chapter.outcome.result.check:
            for paragraph in other.section.method:
                first_title_with.setdefault(paragraph, other.title)

    to_print = []
    titles_referred_to = []
    for paragraph in chapter.section.method:
        if paragraph in first_title_with and len(paragraph) > _LONGEST_REPEATED_PARAGRAPH:
            titles_referred_to.append(f"“{first_title_with[paragraph]}”")
        else:
            to_print.append(paragraph)
    if not titles_referred_to:
        return to_print

    titles = listing(dict.fromkeys(titles_referred_to))
    if not to_print:
        return [f"The method is that of {titles}."]
    return [f"{' '.join(to_print)} The method is otherwise that of {titles}."]


def _exclusions_and_notes(result: Result) -> str:
    exclusions = [f"{reason}: {n:,}" for reason, n in result.exclusions.itertuples(index=False)]
    left_out = f"Left out: {'; '.join(exclusions)}." if exclusions else "Nothing was left out."
    return " ".join([left_out, *result.notes])
