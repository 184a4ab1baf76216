"""Labels in Chinese or Japanese. The tests see only matplotlib's own fonts, and one that they build."""

import warnings
from io import BytesIO

import matplotlib
import pytest
from figures import finished
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from layout import drawn_texts, faults
from matplotlib import font_manager
from plotnine import annotate, labs, scale_y_continuous
from pypdf import PdfReader

from predcheck.grammar.figures.saving import save
from predcheck.grammar.layers.text import fonts

CHARACTERS = "時間血中濃度女性男低高注ですを"


def build_font(path, family, characters):
    pen = TTGlyphPen(None)
    pen.moveTo((100, 0))
    pen.lineTo((500, 700))
    pen.lineTo((900, 0))
    pen.closePath()
    triangle = pen.glyph()
    names = {ord(character): f"uni{ord(character):04X}" for character in characters}
    order = [".notdef", *names.values()]
    builder = FontBuilder(1000, isTTF=True)
    builder.setupGlyphOrder(order)
    builder.setupCharacterMap(names)
    builder.setupGlyf(dict.fromkeys(order, triangle))
    builder.setupHorizontalMetrics(dict.fromkeys(order, (1000, 100)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": family, "styleName": "Regular", "psName": family.replace(" ", "")})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path)


def forget_searches():
    fonts._register_new_fonts.cache_clear()
    font_manager.fontManager._findfont_cached.cache_clear()


@pytest.fixture
def install(monkeypatch, tmp_path):
    """Installs a font as a user would: on the system, where matplotlib has not yet seen it."""
    bundled = [
        font for font in font_manager.fontManager.ttflist if font.fname.startswith(matplotlib.get_data_path())
    ]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", bundled)
    monkeypatch.setattr(
        font_manager, "findSystemFonts", lambda: [str(path) for path in tmp_path.glob("*.ttf")]
    )
    forget_searches()
    yield lambda family, characters=CHARACTERS: build_font(tmp_path / f"{family}.ttf", family, characters)
    forget_searches()


def labelled():
    names = {"ARM": {"Active": "女性", "Placebo": "男性"}}
    return (
        finished("event", x_label="時間 (h)", y_label="血中濃度", value_labels=names, columns=1)
        + scale_y_continuous(breaks=[0.3, 0.9], labels=["低", "高"])
        + annotate("text", x=30, y=0.9, label="注")
    )


def test_an_installed_font_is_used_everywhere(install):
    install("Tiny")
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        figure = labelled().draw()
        texts = [text for text in drawn_texts(figure) if not text.label.isascii()]
        figure.savefig(BytesIO())
    assert {text.label for text in texts} == {"時間 (h)", "血中濃度", "女性", "男性", "低", "高", "注"}
    assert {tuple(text.artist.get_fontfamily()) for text in texts} == {("DejaVu Sans", "Tiny")}


def test_the_font_is_embedded(install, tmp_path):
    install("Tiny")
    save(labelled(), tmp_path / "a.pdf")
    page = PdfReader(tmp_path / "a.pdf").pages[0]
    assert any("Tiny" in font["/BaseFont"] for font in page["/Resources"]["/Font"].values())
    assert "女性" in page.extract_text()


@pytest.mark.parametrize(
    ("label", "family"), [("時間", "Noto Sans CJK SC"), ("時間です", "Noto Sans CJK JP")]
)
def test_each_language_gets_its_own_font(install, label, family):
    for name in ("A Tiny", "Noto Sans CJK JP", "Noto Sans CJK SC"):
        install(name)
    _, font = fonts.FontChooser().legible(label, font_manager.FontProperties(family=["DejaVu Sans"]))
    assert font.get_family() == ["DejaVu Sans", family]


def test_two_fonts_may_share_a_label(install):
    install("First", "時")
    install("Second", "間")
    label, font = fonts.FontChooser().legible("時間", font_manager.FontProperties(family=["DejaVu Sans"]))
    assert (label, font.get_family()) == ("時間", ["DejaVu Sans", "First", "Second"])


def test_without_a_font_there_is_one_message(install):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = labelled().draw()
        for kind in ("png", "pdf"):
            figure.savefig(BytesIO(), format=kind)
    messages = [warning for warning in caught if issubclass(warning.category, UserWarning)]
    assert [warning.category for warning in messages] == [fonts.MissingFontWarning]
    assert "No installed font has the characters 中" in str(messages[0].message)
    assert "□□ (h)" in [text.label for text in drawn_texts(figure)]


def test_text_without_spaces_wraps(install):
    install("Tiny")
    figure = (finished("event", width=3.3) + labs(subtitle="血中濃度を" * 12)).draw()
    assert faults(figure) == []
