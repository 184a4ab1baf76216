"""Words for the section of any check."""

from predcheck.checks.shared.result import Result
from predcheck.grammar.figures.plot import figure_of
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.words import number


def p_text(p_value: float) -> str:
    """Two significant digits, or three near 0.05, where rounding could hide which side it is on."""
    if 0.04 < p_value < 0.06:
        return number(p_value, 3)
    return number(p_value, 2)


def drawn_parts(result: Result, figure: str, settings: FigureSettings) -> list[str]:
    """The parts of a figure that the settings leave on. A caption describes no other."""
    return figure_of(result, figure).parts.drawn(settings)


def joined(*pieces: str, by: str = " ") -> str:
    """Those of the pieces that are not empty, as one text."""
    return by.join(piece for piece in pieces if piece)
