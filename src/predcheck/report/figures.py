"""Draw each page of a check's figures once, and save it in every format."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from predcheck.grammar.figures.plot import figure_of, save
from predcheck.report.blocks import ReportFigure
from predcheck.report.document import Document
from predcheck.report.run import Outcome

_MOST_PAGES = 12
_IMAGE_FOR = {"html": "svg", "pdf": "svg", "docx": "png"}


def _save(document: Document, drawn: Any, name: str) -> None:
    needed = {_IMAGE_FOR[kind] for kind in document.output.formats}
    for suffix in ("png", "svg", "pdf"):
        work = partial(save, drawn, document.path(f"figures/{name}.{suffix}"))
        if suffix in needed:
            work()
        else:
            document.deferred.append(work)


def draw_figures(
    document: Document, outcome: Outcome, figures: Sequence[ReportFigure]
) -> Iterator[tuple[str, str]]:
    """Yields each picture's name and Markdown."""
    result, settings = outcome.result, outcome.heading.figure
    for figure in figures:
        if figure.shows_individuals and not settings.points:
            continue
        maker = figure_of(result, figure.name)
        n_pages = maker.panels(result, settings.model_copy(update={"page": 1})).n_pages
        stem = f"{outcome.name}-{figure.name}" if len(figures) > 1 else outcome.name
        pages = [settings.page] if settings.page and n_pages > 1 else range(1, min(n_pages, _MOST_PAGES) + 1)
        for page in pages:
            paged, name, caption = settings.model_copy(update={"page": page}), stem, figure.caption
            if n_pages > 1:
                caption = caption if page == pages[0] else f"{caption.split('. ')[0]}, continued."
                name, caption = f"{stem}-{page}", f"{caption} Part {page} of {n_pages}."
            _save(document, maker.build(result, paged, maker.panels(result, paged)).draw(), name)
            yield name, document.markdown.figure(name, caption, settings.width)
