"""Figures as the files that journals ask for."""

import os
import tempfile
from collections.abc import Callable
from functools import partial
from io import BytesIO
from math import isfinite
from numbers import Real
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from PIL import Image
from plotnine import ggplot, theme

from predcheck.errors import InputError
from predcheck.grammar.layers.plotnine_internals.drawing import Composition, lay_out, own_size, with_theme

PRINT_DPI = 300

_MILLIMETRES_PER_INCH = 25.4
_SIZES_MM = (20, 1000)
"""A size under the least was most likely meant in inches or centimetres."""
_DPIS = (50, 2400)
_MOST_PIXELS = 150_000_000
"""A page of A4 at 1200 dots an inch has 139 million."""
_QUICK_PNG_COMPRESSION = 3
_JPEG_QUALITY = 95


def _pdf(drawn: Figure) -> bytes:
    content = BytesIO()
    # Font type 42 is TrueType, whose text can be searched and edited.
    with matplotlib.rc_context({"pdf.fonttype": 42, "pdf.use14corefonts": False}):
        drawn.savefig(content, format="pdf", dpi=drawn.dpi, metadata={"CreationDate": None})
    return content.getvalue()


def _svg(drawn: Figure, *, keeps_text: bool = True) -> bytes:
    content = BytesIO()
    font_type = "none" if keeps_text else "path"
    # A fixed salt gives the same ids each time.
    with matplotlib.rc_context(
        {"svg.hashsalt": "predcheck", "svg.fonttype": font_type, "svg.image_inline": True}
    ):
        drawn.savefig(content, format="svg", dpi=drawn.dpi, metadata={"Date": None})
    return content.getvalue()


def _png(drawn: Figure) -> bytes:
    content = BytesIO()
    drawn.savefig(content, format="png", dpi=drawn.dpi, pil_kwargs={"compress_level": _QUICK_PNG_COMPRESSION})
    return content.getvalue()


def _on_white(drawn: Figure) -> Image.Image:
    """Give RGB pixels. matplotlib's own have an alpha channel, which journals refuse."""
    pixels = BytesIO()
    drawn.savefig(pixels, format="rgba", dpi=drawn.dpi)
    picture = Image.frombuffer("RGBA", drawn.canvas.get_width_height(physical=True), pixels.getvalue())
    page = Image.new("RGB", picture.size, "white")
    page.paste(picture, mask=picture)
    return page


def _jpeg(drawn: Figure) -> bytes:
    content = BytesIO()
    _on_white(drawn).save(content, format="jpeg", quality=_JPEG_QUALITY, dpi=(drawn.dpi, drawn.dpi))
    return content.getvalue()


def _tiff(drawn: Figure) -> bytes:
    # In memory, the TIFF library leaves a byte of padding unset, so the content would vary.
    with tempfile.TemporaryFile() as file:
        _on_white(drawn).save(file, format="tiff", compression="tiff_lzw", dpi=(drawn.dpi, drawn.dpi))
        file.seek(0)
        return file.read()


_WRITERS: dict[str, Callable[[Figure], bytes]] = {
    ".pdf": _pdf,
    ".svg": _svg,
    ".png": _png,
    ".tif": _tiff,
    ".tiff": _tiff,
    ".jpg": _jpeg,
    ".jpeg": _jpeg,
}


def _refuse_outside(name: str, value: object, limits: tuple[float, float], unit: str) -> None:
    least, most = limits
    if not (isinstance(value, Real) and isfinite(value) and least <= float(value) <= most):
        raise InputError(f"{name} is in {unit}, and must be from {least} to {most}, not {value!r}.")


def _inches(name: str, millimetres: float | None, own_inches: float) -> float:
    if millimetres is None:
        return own_inches
    _refuse_outside(name, millimetres, _SIZES_MM, "millimetres")
    return millimetres / _MILLIMETRES_PER_INCH


def _settle_layout(drawn: Figure) -> None:
    """Settle the layout, which matplotlib would do again as it saves, hiding any failure."""
    if not lay_out(drawn):
        width, height = drawn.get_size_inches() * _MILLIMETRES_PER_INCH
        raise InputError(
            f"At {width:.0f} by {height:.0f} mm, the titles and the legend leave no room for the panels. "
            "Give a greater width or height."
        )
    drawn.set_layout_engine(None)


def _write_whole(path: Path, content: bytes) -> None:
    """Write beside the file and then move into place, so that a failure leaves an earlier file whole."""
    try:
        target = path.resolve()  # A link is written through, not replaced.
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            incoming = Path(folder, target.name)
            incoming.write_bytes(content)
            incoming.replace(target)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error}.") from error


def save(
    figure: ggplot | Composition,
    path: str | os.PathLike[str],
    *,
    width: float | None = None,
    height: float | None = None,
    dpi: float = PRINT_DPI,
) -> None:
    """Save a plot or a composition at a size in millimetres. The same figure always gives the same bytes.

    Parameters
    ----------
    figure : ggplot or composition
    path : str or path
        Its ending chooses the format: .pdf with TrueType fonts, .svg with text that can be edited, .tif or
        .tiff in RGB with LZW compression, .png, or .jpg.
    width, height : float, optional
        In millimetres. Text keeps its size in points, so either one that is left out stays the figure's own.
        A composition is then as wide as its widest plot, and tall enough for each to keep its height.
        So give a composition its size here, and not by adding a `figure_size` to all its plots.
    dpi : float
        Dots an inch. In a PDF or an SVG, only large clouds of points are held as pixels.
    """
    if not isinstance(figure, ggplot | Composition):
        raise InputError(f"save takes a plot, such as that of pc.plot, not {type(figure).__name__}.")
    path = Path(path).expanduser()
    writer = _WRITERS.get(path.suffix.lower())
    if writer is None:
        raise InputError(f"{path.name} must end in one of {', '.join(_WRITERS)}.")
    own_width, own_height = own_size(figure)
    size = (_inches("width", width, own_width), _inches("height", height, own_height))
    _refuse_outside("dpi", dpi, _DPIS, "dots an inch")
    n_pixels = size[0] * size[1] * dpi**2
    if n_pixels > _MOST_PIXELS:
        raise InputError(
            f"The figure would have {n_pixels:,.0f} pixels; the limit is {_MOST_PIXELS:,}. Lower dpi."
        )

    drawn = with_theme(figure, theme(figure_size=size, dpi=dpi)).draw()
    _settle_layout(drawn)
    # A user's own settings of matplotlib must not crop the figure to another size.
    with matplotlib.rc_context({"savefig.bbox": "standard"}):
        content = writer(drawn)
    _write_whole(path, content)


def save_for_report(drawn: Figure, path: Path) -> None:
    """Save a drawn figure. Its layout is then fixed, so further formats cost less.

    An SVG's text is outlined, so that the report looks the same whatever fonts its reader has.
    """
    if drawn.get_layout_engine() is not None:
        drawn.set_dpi(PRINT_DPI)  # Text is fitted at the resolution at which it is written.
        _settle_layout(drawn)
    writer = partial(_svg, keeps_text=False) if path.suffix == ".svg" else _WRITERS[path.suffix]
    path.write_bytes(writer(drawn))
