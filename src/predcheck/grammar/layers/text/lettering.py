"""The measuring and wrapping of text. All lengths are in points."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.transforms import Bbox
from matplotlib.typing import ColorType

from predcheck.grammar.layers.plotnine_internals.drawing import POINTS_PER_INCH, renderer_of
from predcheck.grammar.layers.text.fonts import FontChooser

SMALLEST_SIZE = 5
"""Text is never shrunk below this, which is about the least that can be read in print."""
SLACK = 0.98
"""Text fills this share of its room at most, as its width differs a little between kinds of file."""

_LINE_HEIGHT = 1.25
"""As a multiple of the font's size."""
_SHRINKING_STEP = 0.95

_CHINESE_OR_JAPANESE = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
_WORD = re.compile(
    rf"""
    [{_CHINESE_OR_JAPANESE}] [、。\uff0c\uff09]? [ ]*  # One character, and any punctuation after it.
    | (?:[↑↓][ ])? [^ {_CHINESE_OR_JAPANESE}]+? (?: -(?=[a-z]) | [ ]+ | $ | (?=[{_CHINESE_OR_JAPANESE}]) )
    | [ ]+
    """,
    re.VERBOSE,
)
"""A piece after which a line may break, with its trailing spaces. Chinese breaks after any character."""


def shift_into(low: float, high: float, start: float, end: float) -> float:
    """Give the least move that brings a span from `low` to `high` between `start` and `end`."""
    return max(start - low, min(end - high, 0))


class Ruler:
    """Measures a figure's text and artists as its renderer will draw them."""

    def __init__(self, figure: Figure, fonts: FontChooser) -> None:
        self.renderer = renderer_of(figure)
        self.fonts = fonts
        self.points_per_pixel = POINTS_PER_INCH / figure.dpi
        self._widths: dict[tuple[str, FontProperties], float] = {}

    def in_points(self, box: Bbox) -> Bbox:
        return Bbox(box.get_points() * self.points_per_pixel)

    def box(self, artist: Artist) -> Bbox:
        return self.in_points(artist.get_window_extent(self.renderer))

    def line_width(self, line: str, font: FontProperties) -> float:
        if (line, font) not in self._widths:
            pixels, _, _ = self.renderer.get_text_width_height_descent(*self.fonts.legible(line, font), False)
            self._widths[line, font] = pixels * self.points_per_pixel
        return self._widths[line, font]


@dataclass(frozen=True)
class Lettering:
    """A font and colour, with the means to measure labels that are written in them."""

    ruler: Ruler
    font: FontProperties
    color: ColorType = "black"

    @property
    def size(self) -> float:
        return self.font.get_size_in_points()

    @property
    def line_height(self) -> float:
        return _LINE_HEIGHT * self.size

    def restyled(self, *, size: float | None = None, color: ColorType | None = None) -> Self:
        font = self.font.copy()
        font.set_size(size or self.size)
        return replace(self, font=font, color=color or self.color)

    def width(self, label: str) -> float:
        return max(self.ruler.line_width(line, self.font) for line in label.split("\n"))

    def height(self, label: str) -> float:
        return self.line_height * (label.count("\n") + 1)

    def longest_word(self, label: str) -> float:
        """Give the least width to which a label can be wrapped without breaking a word."""
        words = _WORD.findall(label.replace("\n", " "))
        return max((self.width(word.rstrip()) for word in words), default=0)

    def shrunk(self, factor: float) -> Self:
        """Give smaller lettering if the factor is under 1, but none that is too small to read."""
        if factor >= 1:
            return self
        return self.restyled(size=max(factor * self.size, min(SMALLEST_SIZE, self.size)))

    def sizes_to_try(self) -> Iterator[Self]:
        """Give this lettering, and then ever smaller ones down to the smallest that can be read.

        A size cannot be worked out from a width, since glyphs are fitted to whole pixels.
        """
        lettering = self
        yield lettering
        while lettering.size > SMALLEST_SIZE:
            lettering = lettering.shrunk(_SHRINKING_STEP)
            yield lettering

    def shrunk_for_words(self, labels: list[str], width: float) -> Self:
        """Give lettering in which the labels' longest word fits the width, or else the smallest."""
        too_wide = [label for label in labels if self.width(label) > width]
        for lettering in self.sizes_to_try():
            if all(lettering.longest_word(label) <= width for label in too_wide):
                break
        return lettering

    def wrapped_whole(self, label: str, width: float) -> str:
        """As `wrapped`, but the lines are at least as long as the longest word, which is not broken."""
        if self.width(label) <= width:
            return label
        return self.wrapped(label, max(width, self.longest_word(label)))

    def wrapped(self, label: str, width: float, most_lines: int | None = None) -> str:
        """Break a label into lines no longer than the width. Its own line breaks stay."""
        lines = []
        for paragraph in label.split("\n"):
            lines += self._lines(paragraph, width)
        if most_lines is not None and len(lines) > most_lines:
            lines = [*lines[: most_lines - 1], lines[most_lines - 1][:-2] + "…"]
        return "\n".join(lines)

    def _lines(self, paragraph: str, width: float) -> list[str]:
        if self.width(paragraph) <= width:
            return [paragraph]
        lines = [""]
        for word in _WORD.findall(paragraph):
            pieces = [word] if self.width(word.rstrip()) <= width else list(word)
            for piece in pieces:
                if lines[-1] and self.width((lines[-1] + piece).rstrip()) > width:
                    lines.append("")
                lines[-1] += piece
        return [line.rstrip() for line in lines]
