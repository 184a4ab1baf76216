"""A sheet of a workbook, with each cell in its own type.

calamine would be quicker, but it reads an error cell such as #DIV/0! as an empty one.
"""

from itertools import zip_longest
from typing import IO, Any

import pandas as pd

from predcheck.data.files.dialect import SAMPLE_ROWS, column_names, header_row
from predcheck.data.files.reader import FileOptions, FrameReader, Reader
from predcheck.data.tables.spelling import SPREADSHEET_ERROR, Notation, typed_column
from predcheck.errors import InputError
from predcheck.words import label, listing, nearest


def sheets_of(stream: IO[bytes]) -> dict[str, pd.DataFrame]:
    import xlrd

    kind = xlrd.inspect_format(content=stream.read())
    stream.seek(0)
    if kind == "ods":
        return dict(pd.read_excel(stream, None, header=None, dtype=object, na_filter=False, engine="odf"))
    if kind == "xls":
        return _old_sheets(stream)
    import openpyxl

    book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
    for sheet in book:
        sheet.reset_dimensions()  # Some programs record them wrongly, which would cut the sheet short.
    return {sheet.title: pd.DataFrame(list(zip_longest(*sheet.values)), dtype=object).T for sheet in book}


def _old_sheets(stream: IO[bytes]) -> dict[str, pd.DataFrame]:
    import xlrd

    def value(cell: Any) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        return xlrd.error_text_from_code[cell.value] if cell.ctype == xlrd.XL_CELL_ERROR else cell.value

    book = xlrd.open_workbook(file_contents=stream.read())
    return {s.name: pd.DataFrame([[*map(value, row)] for row in s.get_rows()], dtype=object) for s in book}


def _filled_rows(sheet: pd.DataFrame) -> pd.DataFrame:
    """An error cell gets its place, so that a refusal names it."""
    from openpyxl.utils import get_column_letter

    sheet = sheet.where(sheet.notna(), "")
    is_error = sheet.map(lambda cell: isinstance(cell, str) and bool(SPREADSHEET_ERROR.match(cell)))
    for row, column in zip(*is_error.to_numpy().nonzero(), strict=True):
        sheet.iat[row, column] += f" in cell {get_column_letter(column + 1)}{row + 1}"
    return sheet[sheet.ne("").any(axis=1)]


def read_sheet(sheets: dict[str, pd.DataFrame], source: str, options: FileOptions) -> Reader:
    filled = [name for name, sheet in sheets.items() if (sheet.notna() & sheet.ne("")).any(axis=None)]
    if options.sheet is None and len(filled) != 1:
        held = f"has the sheets {listing(filled)}; name one with the option sheet" if filled else "is empty"
        raise InputError(f"{source} {held}.")
    chosen = options.sheet or filled[0]
    if chosen not in filled:
        raise InputError(f"{source} has no sheet {chosen!r} with cells. {nearest(chosen, filled)}")
    cells = _filled_rows(sheets[chosen])
    sample = [[label(cell).strip() for cell in row] for row in cells.head(SAMPLE_ROWS).to_numpy()]
    at = header_row(sample, cells.shape[1])
    names, has_labels = column_names(sample[at], cells.shape[1], options.names, source)
    body = cells.iloc[at:]
    if has_labels:
        body = body[body.ne(body.iloc[0]).any(axis=1)]
    text = {cell for cell in body.to_numpy().flat if isinstance(cell, str)}
    # A number ends up as text in a workbook mostly because it was typed with the other decimal mark.
    notation = Notation.of(text, options.decimal, commas_are_likely=True)
    columns = [
        typed_column(body[i], name, notation, f"{source}, column {name}") for i, name in enumerate(names)
    ]
    reader = FrameReader(pd.concat(columns, axis=1).reset_index(drop=True), f"workbook, sheet {chosen}")
    reader.notation, reader.options_used = notation, ("names", "sheet", "decimal")
    return reader
