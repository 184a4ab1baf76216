"""Draw each page of a check's figures once, and save it in every format."""

from collections.abc import Sequence
from functools import partial

from matplotlib.figure import Figure

from predcheck.grammar.figures.plot import figure_of, settings_in_report
from predcheck.grammar.figures.saving import save_for_report
from predcheck.report.blocks import ReportFigure
from predcheck.report.document.document import Document
from predcheck.report.document.markdown import first_sentence
from predcheck.report.run import Outcome

_MOST_PAGES = 12
"""Of one figure. Its captions say how many there are, and the setting `page` draws any other."""
_IMAGE_SUFFIXES = ("png", "svg", "pdf")
_IMAGE_SUFFIX_BY_FORMAT = {"html": "svg", "pdf": "svg", "docx": "png"}


def draw_figures(document: Document, outcome: Outcome, figures: Sequence[ReportFigure]) -> dict[str, str]:
    """Draw a section's figures, and give each picture's Markdown by its name."""
    pictures: dict[str, str] = {}
    for figure in figures:
        if figure.shows_individuals and not outcome.heading.figure.points:
            continue
        name = f"{outcome.name}-{figure.name}" if len(figures) > 1 else outcome.name
        pictures |= _draw_pages(document, outcome, figure, name)
    return pictures


def _draw_pages(document: Document, outcome: Outcome, figure: ReportFigure, name: str) -> dict[str, str]:
    result = outcome.result
    settings = settings_in_report(result, figure.name, outcome.heading.figure, outcome.own_settings)
    recipe = figure_of(result, figure.name)
    n_pages = recipe.panels(result, settings.model_copy(update={"page": 1})).n_pages
    pages = list(range(1, min(n_pages, _MOST_PAGES) + 1))
    if settings.page and n_pages > 1:
        pages = [settings.page]

    pictures = {}
    for page in pages:
        page_name = name
        caption = figure.caption
        if page != pages[0]:
            caption = f"{first_sentence(caption)}, continued."
        if n_pages > 1:
            page_name += f"-{page}"
            caption += f" Part {page} of {n_pages}."
        page_settings = settings.model_copy(update={"page": page})
        plot = recipe.build(result, page_settings, recipe.panels(result, page_settings))
        _save_in_every_format(document, plot.draw(), page_name)
        pictures[page_name] = document.markdown.figure(page_name, caption, settings.width)
    return pictures


def _save_in_every_format(document: Document, drawn: Figure, name: str) -> None:
    """The images that Quarto needs are saved now, and the others while it runs."""
    needed_by_quarto = {_IMAGE_SUFFIX_BY_FORMAT[report_format] for report_format in document.output.formats}
    for suffix in _IMAGE_SUFFIXES:
        path = document.new_file(f"figures/{name}.{suffix}")
        if suffix in needed_by_quarto:
            save_for_report(drawn, path)
        else:
            document.deferred.append(partial(save_for_report, drawn, path))
