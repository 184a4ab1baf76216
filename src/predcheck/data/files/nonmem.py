"""What is particular to NONMEM's files: banners, repeated headers, comments and fields of fixed width.

A chunk is a run of whole lines in UTF-8.
"""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pac

from predcheck.arrays import Floats

_BANNER = "TABLE NO."
_DEFAULT_NUMBER = re.compile(r"-?\d\.\d+(E[+-]\d\d|[+-]\d{3})")
_LETTER_OF_NO_NUMBER = re.compile(rb"[A-DF-Za-df-z]")
# Enough for the last three lines of a table.
_TAIL_BYTES = 2**16


def is_banner(line: str) -> bool:
    return line.lstrip(' "').startswith(_BANNER)


def header_fields(line: str) -> list[str]:
    """The names in a header, which need not have the same separator as the numbers."""
    return re.findall(r'[^\s,"]+', line)


def is_comment(line: str, first_column: Collection[str]) -> bool:
    """A leading # marks a comment. So does a C, except in a file whose rows start with ids such as C001."""
    line = line.lstrip(' "')
    if not line.startswith("C"):
        return line.startswith("#")
    n_with_c = sum(field.startswith("C") for field in first_column)
    n_numbers = sum(field.isdecimal() for field in first_column)
    has_ids_with_c = n_with_c > n_numbers + 1
    return not has_ids_with_c


def has_default_numbers(fields: Sequence[str]) -> bool:
    """Whether all the fields are spelt as NONMEM does by default: 1.2345E+00."""
    return all(map(_DEFAULT_NUMBER.fullmatch, fields))


def _search_terms(chunk: bytes, header: bytes | None, has_banners: bool) -> set[bytes]:
    """Texts of which every banner and every repeated header holds at least one.

    Most of NONMEM's lines hold only numbers, and a search for one letter is many times quicker than for a
    whole line.
    """
    terms = set()
    if has_banners:
        terms.add(b"T")
    if not header or (has_banners and b"T" in header):
        return terms
    letter = _LETTER_OF_NO_NUMBER.search(header)
    if letter and letter[0] not in chunk:
        return terms
    if letter and has_banners:
        terms.add(letter[0])
    else:
        terms.add(header.strip())
    return terms


def without_headers(chunk: bytes, header: bytes | None, has_banners: bool) -> bytes:
    """Drop banners and repeated headers. They come every 900 rows, so they never mark a replicate."""

    def is_dropped(line: bytes) -> bool:
        if has_banners and is_banner(line.decode("latin-1")):
            return True
        return header is not None and line.strip() == header.strip()

    dropped_spans = set()
    for term in _search_terms(chunk, header, has_banners):
        position = chunk.find(term)
        while position >= 0:
            start = chunk.rfind(b"\n", 0, position) + 1
            end = chunk.find(b"\n", position) + 1
            if is_dropped(chunk[start:end]):
                dropped_spans.add((start, end))
            position = chunk.find(term, end)
    if not dropped_spans:
        return chunk

    view = memoryview(chunk)
    kept = []
    kept_from = 0
    for start, end in sorted(dropped_spans):
        kept.append(view[kept_from:start])
        kept_from = end
    kept.append(view[kept_from:])
    return b"".join(kept)


def is_cut_off(chunk: bytes) -> bool:
    """Whether an unfinished last line is shorter than the two before it, which are equally long."""
    lines = chunk[-_TAIL_BYTES:].split(b"\n")
    if len(lines) < 3:
        return False
    earlier, previous, last = lines[-3:]
    return len(earlier) == len(previous) and 0 < len(last.strip()) < len(previous.strip())


def single_spaced(chunk: bytes) -> bytes:
    """The lines with one space between their fields, and none at either end."""
    characters = np.frombuffer(b"\n" + chunk.replace(b"\t", b" "), np.uint8)
    follows_blank = characters[:-1] <= ord(" ")
    is_extra_space = (characters[1:] == ord(" ")) & follows_blank
    return bytes(characters[1:][~is_extra_space]).replace(b" \n", b"\n")


def fixed_width_fields(chunk: bytes, n_columns: int, wanted: Sequence[int]) -> list[Floats] | None:
    """Convert only the wanted columns, or return None unless all lines have numbers in the same places."""
    line_length = chunk.find(b"\n") + 1
    # Numbers are aligned to the right, so column k lies between borders k and k + 1.
    borders = [0, *(field.end() for field in re.finditer(rb"\S+", chunk[:line_length]))]
    if len(borders) != n_columns + 1 or len(chunk) % line_length:
        return None
    lines = np.frombuffer(chunk, np.uint8).reshape(-1, line_length)
    if (lines[:, -1] != ord("\n")).any():
        return None
    wanted_borders = {borders[column] for column in wanted} | {borders[column + 1] for column in wanted}
    if (lines[:, sorted(wanted_borders - {0})] > ord(" ")).any():  # A number runs across a border.
        return None
    try:
        return [
            _numbers_between(chunk, line_length, borders[column], borders[column + 1]) for column in wanted
        ]
    except pa.ArrowInvalid:
        return None


def _numbers_between(chunk: bytes, line_length: int, start: int, end: int) -> Floats:
    """The number in the characters from `start` to `end` of each line."""
    n_lines = len(chunk) // line_length
    width = end - start
    fields = np.ndarray(n_lines, f"V{width}", buffer=chunk, offset=start, strides=(line_length,)).copy()
    offsets = np.arange(n_lines + 1, dtype=np.int32) * width
    texts = pa.StringArray.from_buffers(n_lines, pa.py_buffer(offsets), pa.py_buffer(fields.view("u1")))
    return np.asarray(pac.ascii_ltrim_whitespace(texts).cast(pa.float64()))
