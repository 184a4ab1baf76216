"""What is particular to NONMEM's files: banners, repeated labels, comments and fields of fixed width."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pac

from predcheck.arrays import Floats

_BANNER = "TABLE NO."


def is_banner(line: str) -> bool:
    return line.lstrip(' "').startswith(_BANNER)


def is_comment(line: str, first_cells: Collection[str]) -> bool:
    """A leading C marks a comment too, except in a file whose rows start with ids such as C001."""
    has_such_ids = (
        sum(cell.startswith("C") for cell in first_cells) > sum(map(str.isdecimal, first_cells)) + 1
    )
    return line.lstrip(' "').startswith("#" if has_such_ids else ("#", "C"))


def has_default_numbers(cells: Sequence[str]) -> bool:
    return all(re.fullmatch(r"-?\d\.\d+(E[+-]\d\d|[+-]\d{3})", cell) for cell in cells)


def without_headers(chunk: bytes, labels: bytes | None, banners: bool) -> bytes:
    """Drop banners and repeated labels. They come every 900 rows, so they never mark a replicate."""
    # Most lines hold only numbers, and a search for one letter is many times quicker than for a line.
    letter = re.search(rb"[A-DF-Za-df-z]", labels or b"")
    probes = {b"T"} if banners else set()
    if labels and not (banners and b"T" in labels) and (not letter or letter[0] in chunk):
        probes.add(letter[0] if letter and banners else labels.strip())
    spans = set()
    for probe in probes:
        found = chunk.find(probe)
        while found >= 0:
            start, end = chunk.rfind(b"\n", 0, found) + 1, chunk.find(b"\n", found) + 1
            line = chunk[start:end]
            if (banners and is_banner(line.decode("latin-1"))) or (labels and line.strip() == labels.strip()):
                spans.add((start, end))
            found = chunk.find(probe, end)
    if not spans:
        return chunk
    bounds = [0, *(bound for span in sorted(spans) for bound in span), len(chunk)]
    view = memoryview(chunk)
    return b"".join(view[start:end] for start, end in zip(bounds[::2], bounds[1::2], strict=True))


def is_cut_off(chunk: bytes) -> bool:
    """Whether an unfinished last line is shorter than the two before it, which are alike."""
    *before, last = chunk[-(2**16) :].split(b"\n")[-3:]
    same_widths = len(before) == 2 and len(before[0]) == len(before[1])
    return same_widths and 0 < len(last.strip()) < len(before[1].strip())


def single_spaced(chunk: bytes) -> bytes:
    codes = np.frombuffer(b"\n" + chunk.replace(b"\t", b" "), np.uint8)
    repeated = (codes[1:] == ord(" ")) & (codes[:-1] <= ord(" "))
    return bytes(codes[1:][~repeated]).replace(b" \n", b"\n")


def fixed_width_fields(chunk: bytes, n_columns: int, wanted: Sequence[int]) -> list[Floats] | None:
    """Convert only the wanted fields, or return None unless all lines have numbers in the same places."""
    length = chunk.find(b"\n") + 1
    ends = [0, *(field.end() for field in re.finditer(rb"\S+", chunk[:length]))]
    if len(ends) != n_columns + 1 or len(chunk) % length:
        return None
    lines = np.frombuffer(chunk, np.uint8).reshape(-1, length)
    borders = sorted({ends[column + side] for column in wanted for side in (0, 1)} - {0})
    if (lines[:, -1] != ord("\n")).any() or (lines[:, borders] > ord(" ")).any():
        return None
    columns = []
    for column in wanted:
        width = ends[column + 1] - ends[column]
        fields = np.ndarray(len(lines), f"V{width}", chunk, ends[column], (length,)).copy()
        offsets = np.arange(len(lines) + 1, dtype=np.int32) * width
        text = pa.StringArray.from_buffers(len(lines), pa.py_buffer(offsets), pa.py_buffer(fields.view("u1")))
        try:
            columns.append(np.asarray(pac.ascii_ltrim_whitespace(text).cast(pa.float64())))
        except pa.ArrowInvalid:
            return None
    return columns
