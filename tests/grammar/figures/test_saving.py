import re
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from figures import finished
from PIL import Image
from plotnine import aes, element_rect, geom_point, ggplot, labs, theme
from pypdf import PdfReader

from predcheck.errors import InputError
from predcheck.grammar.figures.saving import save

POINTS_PER_MM = 72 / 25.4


def small(height=2):
    points = pd.DataFrame({"dose": [1, 2], "effect": [3, 4]})
    return ggplot(points, aes("dose", "effect")) + geom_point() + theme(figure_size=(3, height))


def test_pdf_has_its_size_and_truetype_text(tmp_path):
    save(finished("vpc"), tmp_path / "vpc.pdf", width=85, height=90)
    page = PdfReader(tmp_path / "vpc.pdf").pages[0]
    assert (page.mediabox.width, page.mediabox.height) == pytest.approx(
        (85 * POINTS_PER_MM, 90 * POINTS_PER_MM)
    )
    assert "Time (h)" in page.extract_text()
    fonts = [font.get_object() for font in page["/Resources"]["/Font"].values()]
    assert fonts
    assert all("/FontFile2" in font["/DescendantFonts"][0]["/FontDescriptor"] for font in fonts)


def test_svg_has_real_text_in_its_margins_too(tmp_path):
    save(finished("vpc_censored"), tmp_path / "vpc.svg", width=180, height=100)
    root = ElementTree.parse(tmp_path / "vpc.svg").getroot()
    assert float(root.get("width").removesuffix("pt")) == pytest.approx(180 * POINTS_PER_MM)
    texts = {text.text for text in root.iter("{http://www.w3.org/2000/svg}text")}
    assert {"Time (h)", "Female", "Below the lower limit"} <= texts


@pytest.mark.parametrize("dpi", [150, 254, 333])
def test_tiff_is_rgb_and_has_the_pixels_of_the_png(tmp_path, dpi):
    for name in ("a.TIF", "a.png"):
        save(small(), tmp_path / name, width=85, height=60, dpi=dpi)
    with Image.open(tmp_path / "a.TIF") as tiff, Image.open(tmp_path / "a.png") as png:
        assert (tiff.mode, tiff.info["compression"], tiff.info["dpi"]) == ("RGB", "tiff_lzw", (dpi, dpi))
        assert tiff.size == pytest.approx((85 / 25.4 * dpi, 60 / 25.4 * dpi), abs=1)
        assert png.info["dpi"] == pytest.approx((dpi, dpi), abs=0.1)
        assert np.array_equal(tiff, png.convert("RGB"))


def test_a_clear_background_is_white_in_a_tiff(tmp_path):
    with matplotlib.rc_context({"savefig.transparent": True}):
        save(small() + theme(plot_background=element_rect(fill="none", color="none")), tmp_path / "a.tiff")
    with Image.open(tmp_path / "a.tiff") as tiff:
        assert tiff.getpixel((2, 2)) == (255, 255, 255)


@pytest.mark.parametrize("suffix", ["pdf", "svg", "png", "tiff"])
def test_the_same_figure_gives_the_same_bytes(tmp_path, monkeypatch, suffix):
    figure = finished("event")
    for name, seconds in (("first", "0"), ("second", "1000000")):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", seconds)  # matplotlib takes it for the time.
        save(figure, tmp_path / f"{name}.{suffix}", dpi=100)
    assert (tmp_path / f"first.{suffix}").read_bytes() == (tmp_path / f"second.{suffix}").read_bytes()


@pytest.mark.parametrize(
    ("figure", "size", "pixels"),
    [
        (small, {}, (300, 200)),
        (small, {"width": 127}, (500, 200)),
        (lambda: small() | small(3), {}, (300, 300)),
        (lambda: (small() | small()) / small(3), {"width": 127}, (500, 500)),
        (lambda: small() / small(), {"width": 127, "height": 254}, (500, 1000)),
    ],
)
def test_sizes(tmp_path, figure, size, pixels):
    with matplotlib.rc_context({"savefig.bbox": "tight"}):
        save(figure(), tmp_path / "new" / "a.png", dpi=100, **size)
    with Image.open(tmp_path / "new" / "a.png") as png:
        assert png.size == pixels


@pytest.mark.parametrize(
    ("name", "keywords", "message"),
    [
        ("a.gif", {}, "must end in one of .pdf"),
        ("a", {}, "must end in one of"),
        ("a.pdf", {"width": 6.5}, "width is in millimetres"),
        ("a.pdf", {"height": "85"}, "height is in millimetres"),
        ("a.pdf", {"width": np.nan}, "width is in millimetres"),
        ("a.png", {"dpi": 0}, "dpi is in dots"),
        ("a.png", {"dpi": 2400, "width": 900, "height": 900}, "Lower dpi"),
    ],
)
def test_refusals(tmp_path, name, keywords, message):
    with pytest.raises(InputError, match=re.escape(message)):
        save(small(), tmp_path / name, **keywords)
    assert not list(tmp_path.iterdir())


def test_only_plots_are_taken(tmp_path):
    with pytest.raises(InputError, match="not DataFrame"):
        save(pd.DataFrame(), tmp_path / "a.pdf")


@pytest.mark.parametrize("compose", [lambda plot: plot, lambda plot: plot / plot])
def test_a_size_that_leaves_no_room_is_refused(tmp_path, compose):
    plot = finished("vpc") + labs(title="A long title " * 6)
    with pytest.raises(InputError, match="no room for the panels"):
        save(compose(plot), tmp_path / "a.pdf", width=40, height=25)


def test_a_full_disk_leaves_the_earlier_file_whole(tmp_path, monkeypatch):
    path = tmp_path / "a.png"
    path.write_bytes(b"earlier")

    def write_half(self, content):
        with self.open("wb") as file:
            file.write(content[:100])
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_half)
    with pytest.raises(InputError, match="cannot be written: No space"):
        save(small(), path, dpi=50)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"earlier"


@pytest.mark.parametrize("compose", [lambda plot: plot, lambda plot: plot | small()])
def test_a_figure_that_was_drawn_before_is_saved_afresh(tmp_path, compose):
    figure = compose(finished("event"))
    save(figure, tmp_path / "first.png", width=150, height=80, dpi=60)
    figure.draw()
    save(figure, tmp_path / "second.png", width=150, height=80, dpi=60)
    assert (tmp_path / "first.png").read_bytes() == (tmp_path / "second.png").read_bytes()
