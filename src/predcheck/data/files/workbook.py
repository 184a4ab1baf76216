"""A sheet of a workbook, with each spreadsheet cell in its own type.

calamine would be quicker, but it reads an error such as #DIV/0! as an empty cell.
"""

from itertools import zip_longest
from typing import IO

import pandas as pd

from predcheck.data.files.header import SAMPLE_ROWS, column_names, header_row
from predcheck.data.files.reader import FileOptions, FrameReader, Reader
from predcheck.data.files.spelling import SPREADSHEET_ERROR, Notation, typed_column
from predcheck.errors import InputError
from predcheck.words import label, listing, nearest

Sheets = dict[str, pd.DataFrame]
"""By the name of each sheet, all its fields, with the rows and columns numbered from 0."""


def sheets_of(stream: IO[bytes]) -> Sheets:
    """The sheets of a workbook, whose format is told from its content rather than its name."""
    import xlrd

    kind = xlrd.inspect_format(content=stream.read())
    stream.seek(0)
    if kind == "ods":
        return pd.read_excel(stream, None, header=None, dtype=object, na_filter=False, engine="odf")
    if kind == "xls":
        return _xls_sheets(stream)
    return _xlsx_sheets(stream)


def _xlsx_sheets(stream: IO[bytes]) -> Sheets:
    import openpyxl

    sheets = {}
    for sheet in openpyxl.load_workbook(stream, read_only=True, data_only=True):
        sheet.reset_dimensions()  # Some programs record them wrongly, which would cut the sheet short.
        columns = list(zip_longest(*sheet.values))
        sheets[sheet.title] = pd.DataFrame(columns, dtype=object).T
    return sheets


def _xls_sheets(stream: IO[bytes]) -> Sheets:
    import xlrd

    book = xlrd.open_workbook(file_contents=stream.read())

    def value(field: xlrd.sheet.Cell) -> object:
        if field.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(field.value, book.datemode)
        if field.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[field.value]
        return field.value

    sheets = {}
    for sheet in book:
        rows = [[value(field) for field in row] for row in sheet.get_rows()]
        sheets[sheet.name] = pd.DataFrame(rows, dtype=object)
    return sheets


def _chosen_sheet(sheets: Sheets, file_name: str, stated: str | None) -> str:
    """The name of the stated sheet, or else of the only one that is not empty."""
    filled = [name for name, sheet in sheets.items() if (sheet.notna() & sheet.ne("")).any(axis=None)]
    if stated is None and not filled:
        raise InputError(f"{file_name} is empty.")
    if stated is None and len(filled) > 1:
        raise InputError(f"{file_name} has the sheets {listing(filled)}; name one with the option sheet.")
    chosen = stated or filled[0]
    if chosen not in filled:
        raise InputError(f"{file_name} has no sheet {chosen!r} with cells. {nearest(chosen, filled)}")
    return chosen


def _filled_rows(sheet: pd.DataFrame) -> pd.DataFrame:
    """The rows that are not empty. An error such as #REF! gets its address, so that a refusal names it."""
    from openpyxl.utils import get_column_letter

    sheet = sheet.where(sheet.notna(), "")
    is_error = sheet.map(lambda field: isinstance(field, str) and bool(SPREADSHEET_ERROR.match(field)))
    for row, column in zip(*is_error.to_numpy().nonzero(), strict=True):
        address = f"{get_column_letter(column + 1)}{row + 1}"
        sheet.iat[row, column] = f"{sheet.iat[row, column]!s} in cell {address}"
    return sheet[sheet.ne("").any(axis=1)]


def _names_and_body(
    sheet: pd.DataFrame, file_name: str, options: FileOptions
) -> tuple[list[str], pd.DataFrame]:
    """The column names, and the rows of data below them."""
    rows = _filled_rows(sheet)
    width = rows.shape[1]
    sample = [[label(field).strip() for field in row] for row in rows.head(SAMPLE_ROWS).to_numpy()]
    top = header_row(sample, width)
    names, has_header = column_names(sample[top], width, options.names, file_name)
    body = rows.iloc[top:]
    if has_header:
        # This also drops the header wherever it is repeated among the rows.
        body = body[body.ne(body.iloc[0]).any(axis=1)]
    return names, body


def read_sheet(sheets: Sheets, file_name: str, options: FileOptions) -> Reader:
    """The table on one sheet, without any titles above it."""
    sheet_name = _chosen_sheet(sheets, file_name, options.sheet)
    names, body = _names_and_body(sheets[sheet_name], file_name, options)
    texts = {field for field in body.to_numpy().flat if isinstance(field, str)}
    # A number ends up as text in a workbook mostly because it was typed with the other decimal mark.
    notation = Notation.of(texts, options.decimal, commas_are_likely=True)
    columns = [
        typed_column(body[position], name, notation, f"{file_name}, column {name}")
        for position, name in enumerate(names)
    ]
    return FrameReader(
        pd.concat(columns, axis=1).reset_index(drop=True),
        f"workbook, sheet {sheet_name}",
        options_used=("names", "sheet", "decimal"),
        notation=notation,
    )
