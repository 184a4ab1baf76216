"""Fonts for the characters that a theme's font lacks, such as those of Chinese and Japanese."""

import unicodedata
import warnings
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text

_PLACEHOLDER = "□"
_MOST_NAMED_CHARACTERS = 8

# Chinese and Japanese share characters but shape them differently, so each has its own fonts.
_CHINESE_FAMILIES = (
    "Noto Sans CJK SC", "Noto Sans SC", "Source Han Sans SC", "Microsoft YaHei", "PingFang SC",
    "Hiragino Sans GB", "SimHei", "WenQuanYi Zen Hei",
)  # fmt: skip
_JAPANESE_FAMILIES = (
    "Noto Sans CJK JP", "Noto Sans JP", "Source Han Sans JP", "Yu Gothic", "Meiryo", "Hiragino Sans",
    "MS Gothic", "IPAexGothic",
)  # fmt: skip
_BUNDLED_FAMILY = "DejaVu Sans"
_FAMILIES_WITHOUT_TRUE_GLYPHS = ("Last Resort", "LastResort", ".LastResort", "Adobe Blank")
"""They claim every character, and draw a box or nothing."""


class MissingFontWarning(UserWarning):
    """No installed font has some of a figure's characters."""


@cache
def _characters_in(path: str) -> frozenset[str]:
    try:
        return frozenset(map(chr, font_manager.get_font(path).get_charmap()))
    except (OSError, RuntimeError):  # matplotlib's list of fonts outlives their files.
        return frozenset()


def _lacking(characters: set[str], families: Iterable[str]) -> set[str]:
    """Give the characters that none of the families has."""
    for family in families:
        with suppress(ValueError):  # The family is not installed.
            path = font_manager.findfont(FontProperties(family=[family]), fallback_to_default=False)
            characters = characters - _characters_in(path)
    return characters


def _is_kana(character: str) -> bool:
    return unicodedata.name(character, "").startswith(("HIRAGANA", "KATAKANA"))


@cache
def _register_new_fonts() -> None:
    """matplotlib lists the system's fonts once and keeps the list, so it misses any installed since."""
    listed = {entry.fname for entry in font_manager.fontManager.ttflist}
    for path in sorted(set(font_manager.findSystemFonts()) - listed):
        with suppress(OSError, RuntimeError, ValueError):  # It is not a font that matplotlib can draw.
            font_manager.fontManager.addfont(path)


def _best_family(characters: set[str], *, is_japanese: bool) -> str | None:
    """Give the installed family that has most of the characters, if any has one."""
    installed = {entry.name: entry.fname for entry in font_manager.fontManager.ttflist}
    usual = [*_CHINESE_FAMILIES, *_JAPANESE_FAMILIES]
    if is_japanese:
        usual = [*_JAPANESE_FAMILIES, *_CHINESE_FAMILIES]

    best = None
    most_found = 0
    for family in (_BUNDLED_FAMILY, *usual, *sorted(installed)):
        if family not in installed or family.startswith(_FAMILIES_WITHOUT_TRUE_GLYPHS):
            continue
        n_found = len(characters & _characters_in(installed[family]))
        if n_found == len(characters):
            return family
        if n_found > most_found:
            best = family
            most_found = n_found
    return best


class FontChooser:
    """Finds fonts for one figure's labels, and remembers the characters that no font has."""

    def __init__(self) -> None:
        self._added_families: list[str] = []
        self._missing: set[str] = set()
        self._has_warned = False

    def legible(self, label: str, font: FontProperties) -> tuple[str, FontProperties]:
        """Give a label and a font that can draw it: the same font, with others for what it lacks.

        A character that no font has becomes a box, since matplotlib would warn of it at every use.
        """
        if label.isascii():
            return label, font
        lacking = _lacking(set(label) - {"\n"}, font.get_family())
        if not lacking:
            return label, font
        self._find_families(lacking)
        font = font.copy()
        font.set_family(list(dict.fromkeys([*font.get_family(), *self._added_families, _BUNDLED_FAMILY])))
        boxes = dict.fromkeys(map(ord, lacking & self._missing), _PLACEHOLDER)
        return label.translate(boxes), font

    def make_legible(self, text: Text) -> None:
        label, font = self.legible(text.get_text(), text.get_fontproperties())
        text.set_text(label)
        text.set_fontproperties(font)

    def _find_families(self, characters: set[str]) -> None:
        is_japanese = any(_is_kana(character) for character in characters)
        lacking = _lacking(characters - self._missing, self._added_families)
        while lacking:
            family = _best_family(lacking, is_japanese=is_japanese)
            if family is None:
                _register_new_fonts()
                family = _best_family(lacking, is_japanese=is_japanese)
            if family is None or family in self._added_families:
                self._missing |= lacking
                return
            self._added_families.append(family)
            lacking = _lacking(lacking, [family])

    def warn_of_missing(self) -> None:
        """Say once which characters could not be drawn."""
        if self._has_warned or not self._missing:
            return
        self._has_warned = True
        named = " ".join(sorted(self._missing)[:_MOST_NAMED_CHARACTERS])
        if len(self._missing) > _MOST_NAMED_CHARACTERS:
            named += f" and {len(self._missing) - _MOST_NAMED_CHARACTERS} more"
        message = (
            f"No installed font has the characters {named}, so the figure shows boxes in their place. "
            "Install a font that has them, such as Noto Sans CJK for Chinese or Japanese, and run this again."
        )
        warnings.warn(message, MissingFontWarning, stacklevel=2)
