"""The separator and the layout of a text table, found in its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from predcheck.data.files import nonmem
from predcheck.data.files.header import SAMPLE_ROWS, Rows, column_names, header_row, n_words
from predcheck.data.files.spelling import MISSING
from predcheck.errors import InputError

SPACES = " "
DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", SPACES: "spaces"}
"""With their names. Of two that fit equally well, the earlier is taken."""
EMPTY_ROW_CHARACTERS = ' \t,;|"'
"""A line with nothing but these has no field with a value."""


@dataclass(frozen=True)
class Dialect:
    """How a text table is written."""

    delimiter: str
    names: list[str]
    n_lines_before_data: int
    header_line: str | None
    """The line of names, which may come again among the rows."""
    sample: list[set[str]]
    """The distinct fields in the first rows of each column."""
    is_nonmem: bool


class _Fit(NamedTuple):
    """How well a delimiter splits the lines: so many rows have the commonest width above 1."""

    n_rows: int
    width: int


def sniff(head: str, file_name: str, stated_names: Sequence[str]) -> Dialect:
    """Find the dialect from the start of a file."""
    every_line = head.split("\n")
    line_numbers = _sampled_line_numbers(every_line)
    if not line_numbers:
        raise InputError(f"{file_name} is empty.")
    lines = [every_line[number] for number in line_numbers]
    delimiter, rows, width = _split_lines(lines, file_name)

    has_banner = any(map(nonmem.is_banner, every_line[: line_numbers[0]]))
    is_nonmem = has_banner or nonmem.has_default_numbers(rows[-1])
    top = 0 if has_banner else header_row(rows, width)
    first_row = nonmem.header_fields(lines[top]) if is_nonmem else rows[top]
    names, has_header = column_names(first_row, width, stated_names, file_name)

    body = rows[top:]
    n_lines_before_data = line_numbers[top]
    header_line = None
    if has_header:
        body = [row for row in body if row != rows[top]]
        n_lines_before_data += 1
        header_line = lines[top]
    if not body:
        raise InputError(f"{file_name} has column names but no rows.")
    body = [row for row in body if len(row) == width]
    if len(names) == width - 1:
        names = _with_unnamed_column(names, body, is_nonmem)
    sample = [{row[column] for row in body if column < width} - MISSING for column in range(len(names))]
    return Dialect(delimiter, names, n_lines_before_data, header_line, sample, is_nonmem)


def _sampled_line_numbers(lines: Sequence[str]) -> list[int]:
    """The positions of the first lines that are neither empty nor NONMEM's banner."""
    numbers = []
    for number, line in enumerate(lines):
        if line.strip(EMPTY_ROW_CHARACTERS) and not nonmem.is_banner(line):
            numbers.append(number)
            if len(numbers) == SAMPLE_ROWS:
                break
    return numbers


def _split_lines(lines: Sequence[str], file_name: str) -> tuple[str, Rows, int]:
    """The delimiter that fits best, the fields of each line, and the usual number of fields."""
    try:
        rows_by_delimiter = {mark: [_fields(line, mark) for line in lines] for mark in DELIMITERS}
    except csv.Error as error:
        raise InputError(f"{file_name} is not a table of text: {error}.") from error
    # Comments are prose, so they have no say unless there is hardly anything else.
    telling = [position for position, line in enumerate(lines) if not line.startswith("#")]
    if len(telling) <= 1:
        telling = list(range(len(lines)))
    fits = {mark: _fit([rows[position] for position in telling]) for mark, rows in rows_by_delimiter.items()}
    delimiter = _best_delimiter(fits)
    return delimiter, rows_by_delimiter[delimiter], fits[delimiter].width


def _fields(line: str, delimiter: str) -> list[str]:
    if delimiter == SPACES:
        # The # of "# ID TIME" belongs to the first name, and is no field.
        line = " ".join(re.sub(r"^\s*#\s+", "#", line).split())
    fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [field.strip() for field in fields]


def _fit(rows: Rows) -> _Fit:
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max((_Fit(n_rows, width) for width, n_rows in widths.items()), default=_Fit(n_rows=0, width=1))


def _best_delimiter(fits: Mapping[str, _Fit]) -> str:
    """Spaces also occur in labels and as padding, so they must fit more than twice as many rows."""
    best = max((mark for mark in fits if mark != SPACES), key=lambda mark: fits[mark].n_rows)
    if fits[SPACES].n_rows > 2 * fits[best].n_rows:
        return SPACES
    if fits[best].n_rows == 0:  # The table has one column.
        return ","
    return best


def _with_unnamed_column(names: list[str], body: Rows, is_nonmem: bool) -> list[str]:
    """The names for rows with one field more than the header: notes come last, and R's row names first."""
    if not all(row[-1] for row in body):
        return [*names, ""]
    first_fields_differ = len({row[0] for row in body}) == len(body)
    if first_fields_differ and not is_nonmem:
        return ["", *names]
    if any(n_words(row[-1:]) for row in body):
        return [*names, ""]
    return names
