"""Words for the section of any check."""

from predcheck.words import number


def p_text(p_value: float) -> str:
    """Two significant digits, or three near 0.05, where rounding could hide which side it is on."""
    if 0.04 < p_value < 0.06:
        return number(p_value, 3)
    return number(p_value, 2)


def joined(*pieces: str, by: str = " ") -> str:
    """Those of the pieces that are not empty, as one text."""
    return by.join(piece for piece in pieces if piece)
