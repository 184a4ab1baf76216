"""The separator and the header of a table, found in its first rows."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, islice

from predcheck.data.files import nonmem
from predcheck.data.tables.spelling import MISSING, is_number
from predcheck.errors import InputError

SPACES = " "
DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", SPACES: "spaces"}
SAMPLE_ROWS = 400
Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    names: list[str]
    skip: int
    """Lines before the first data row."""
    labels: str | None
    """The line of names, which may come again among the rows."""
    sample: list[set[str]]
    """The first cells of each column."""
    is_nonmem: bool


def _split(line: str, delimiter: str) -> list[str]:
    line = " ".join(re.sub(r"^\s*#\s+", "#", line).split()) if delimiter == SPACES else line
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


def _usual_width(rows: Rows) -> tuple[int, int]:
    """How many rows have the commonest width above 1, and that width."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((n, width) for width, n in widths.items()), default=(0, 1))


def _n_words(row: Sequence[str]) -> int:
    return sum(
        not (cell in MISSING or cell[0].isdecimal() or "**" in cell or is_number(cell)) for cell in row
    )


def header_row(rows: Rows, width: int) -> int:
    """The row of names. Titles above it fill fewer columns, and rows of data have fewer words."""
    body = [row for row in rows[(len(rows) + 1) // 2 :] or rows if len(row) == width]
    # R leaves out the name of its row numbers, and pandas leaves it blank.
    in_use = {i for row in body for i, cell in enumerate(row) if cell and i}
    most_words = max(map(_n_words, body), default=0)
    partly_filled: list[int] = []
    for i, row in enumerate(rows):
        may_be_title = len(row) != width or row[0].startswith(("#", "C "))
        next_has_names = _n_words(rows[min(i + 1, len(rows) - 1)]) > most_words
        if len(row) < width - 1 or (may_be_title and next_has_names):
            continue
        filled = {column for column, cell in enumerate(row, max(width - len(row), 0)) if cell}
        if in_use <= filled and (_n_words(row) > most_words or not partly_filled):
            return i
        if in_use <= filled:
            break
        if 2 * len(filled) > len(in_use) + 1 or _n_words(row) > max(most_words, 1):
            partly_filled.append(i)
    return max(partly_filled, key=lambda i: _n_words(rows[i]), default=0)


def column_names(
    header: Sequence[str], width: int, stated: Sequence[str], source: str
) -> tuple[list[str], bool]:
    """The names, and whether the first row holds names rather than data."""
    are_values = [cell in MISSING or "**" in cell or is_number(cell) for cell in header]
    has_labels = bool(header) and not (header[0] and all(are_values))
    if not has_labels and not stated:
        raise InputError(f"{source} has no line of column names. Give them in order with the option names.")
    if stated and len(stated) != width:
        raise InputError(f"{source} has {width} columns, but {len(stated)} names were given.")
    return list(stated or header), has_labels


def _with_unnamed_column(names: list[str], body: Rows, is_nonmem: bool) -> list[str]:
    """For rows with one field more than the header: notes come last, and R's row names first."""
    if not all(row[-1] for row in body):
        return [*names, ""]
    if len({row[0] for row in body}) == len(body) and not is_nonmem:
        return ["", *names]
    return [*names, ""] if any(_n_words(row[-1:]) for row in body) else names


def sniff(head: str, source: str, stated_names: Sequence[str]) -> Dialect:
    every_line = head.split("\n")
    filled = ((i, line) for i, line in enumerate(every_line) if line.strip(' \t,;|"'))
    lines = dict(islice(((i, line) for i, line in filled if not nonmem.is_banner(line)), SAMPLE_ROWS))
    if not lines:
        raise InputError(f"{source} is empty.")
    try:
        split = {mark: [_split(line, mark) for line in lines.values()] for mark in DELIMITERS}
    except csv.Error as error:
        raise InputError(f"{source} is not a table of text: {error}.") from error
    is_plain = [not line.startswith("#") for line in lines.values()]
    voters = is_plain if sum(is_plain) > 1 else [True] * len(lines)
    usual = {mark: _usual_width(list(compress(rows, voters))) for mark, rows in split.items()}
    fit = {mark: n_rows for mark, (n_rows, _) in usual.items()}
    delimiter = max((mark for mark in fit if mark != SPACES), key=fit.__getitem__)
    if 2 * fit[delimiter] < fit[SPACES]:
        delimiter = SPACES
    elif not fit[delimiter]:
        delimiter = ","
    rows, line_numbers = split[delimiter], list(lines)
    width = usual[delimiter][1]
    has_banner = any(map(nonmem.is_banner, every_line[: line_numbers[0]]))
    is_nonmem = has_banner or nonmem.has_default_numbers(rows[-1])
    at = 0 if has_banner else header_row(rows, width)
    header = re.findall(r'[^\s,"]+', lines[line_numbers[at]]) if is_nonmem else rows[at]
    names, has_labels = column_names(header, width, stated_names, source)
    body = [row for row in rows[at + has_labels :] if not (has_labels and row == rows[at])]
    if not body:
        raise InputError(f"{source} has column names but no rows.")
    body = [row for row in body if len(row) == width]
    if len(names) == width - 1:
        names = _with_unnamed_column(names, body, is_nonmem)
    return Dialect(
        delimiter=delimiter,
        names=names,
        skip=line_numbers[at] + has_labels,
        labels=lines[line_numbers[at]] if has_labels else None,
        sample=[{row[i] for row in body if i < width} - MISSING for i in range(len(names))],
        is_nonmem=is_nonmem,
    )
