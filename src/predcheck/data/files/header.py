"""The row of column names among the first rows of a text file or a sheet."""

from collections.abc import Sequence

from predcheck.data.files.spelling import MISSING, is_number
from predcheck.errors import InputError

SAMPLE_ROWS = 400
"""How many of a file's first rows are looked at to find its layout."""

Rows = Sequence[Sequence[str]]


def _is_value(field: str) -> bool:
    """Whether a field is a number, is missing, or holds the stars that Fortran prints for an overflow."""
    return field in MISSING or "**" in field or is_number(field)


def n_words(row: Sequence[str]) -> int:
    """How many fields of a row could be names. One that starts with a digit, as a date does, could not."""
    return sum(not (field[:1].isdecimal() or _is_value(field)) for field in row)


def header_row(rows: Rows, width: int) -> int:
    """The position of the row of names. Titles above it fill fewer columns, and data have fewer words."""
    # The second half of the sample is taken to be data.
    later_rows = rows[(len(rows) + 1) // 2 :] or rows
    data = [row for row in later_rows if len(row) == width]
    data_words = max(map(n_words, data), default=0)
    # The first column needs no name: R leaves out that of its row numbers, and pandas leaves it blank.
    data_columns = {column for row in data for column, field in enumerate(row) if field} - {0}

    incomplete_headers: list[int] = []
    for position, row in enumerate(rows):
        if len(row) < width - 1:
            continue
        may_be_title = len(row) != width or row[0].startswith(("#", "C "))
        next_row = rows[min(position + 1, len(rows) - 1)]
        if may_be_title and n_words(next_row) > data_words:
            continue
        first_column = max(width - len(row), 0)
        filled_columns = {column for column, field in enumerate(row, first_column) if field}
        if data_columns <= filled_columns:
            if n_words(row) > data_words or not incomplete_headers:
                return position
            break  # The data have begun, so the header is one of the rows with gaps.
        fills_most_columns = 2 * len(filled_columns) > len(data_columns) + 1
        if fills_most_columns or n_words(row) > max(data_words, 1):
            incomplete_headers.append(position)
    return max(incomplete_headers, key=lambda position: n_words(rows[position]), default=0)


def column_names(
    first_row: Sequence[str], width: int, stated: Sequence[str], file_name: str
) -> tuple[list[str], bool]:
    """The stated names or else the file's, and whether its first row is a header rather than data."""
    # Under a blank corner, numbers are names too.
    is_header = bool(first_row) and (not first_row[0] or not all(map(_is_value, first_row)))
    if not is_header and not stated:
        raise InputError(
            f"{file_name} has no line of column names. Give them in order with the option names."
        )
    if stated and len(stated) != width:
        raise InputError(f"{file_name} has {width} columns, but {len(stated)} names were given.")
    return list(stated or first_row), is_header
