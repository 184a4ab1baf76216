"""What the readers of all formats share."""

from collections.abc import Collection, Iterator, Sequence
from typing import Annotated, Literal

import pandas as pd
from pydantic import AfterValidator, Field

from predcheck.data.tables.spelling import Notation
from predcheck.errors import InputError
from predcheck.options import Names, Options


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError("that is not the name of an encoding, as cp1252 is") from None
    return name


class FileOptions(Options):
    names: Names = Field((), description="Column names in order, for a file that has none.")
    sheet: str | None = Field(None, description="The sheet of a workbook that has several.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark, where it is ambiguous.")
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = Field(
        None, description="The encoding of text or a SAS file, if it is not UTF-8: cp1252, utf-16, ..."
    )


def not_decodable(source: str, encoding: str | None) -> InputError:
    return InputError(
        f"{source} is not text in {encoding or 'UTF-8'}. State the option encoding: cp1252 if it was saved "
        "on Windows in a western European language, or utf-16 for Excel's Unicode text."
    )


class Reader:
    """Gives columns by their position."""

    names: list[str]
    description: str
    expected_rows: int
    options_used: Collection[str] = ()
    notation = Notation()
    is_nonmem = False
    is_text = False
    """Whether its pieces hold cells as they were spelt, which only a whole column can type."""

    def __init__(self) -> None:
        self.left_out: dict[str, int] = {}
        """Lines or rows of the files that are not in the table, by reason."""

    def pieces(self, wanted: Sequence[int], as_text: Collection[int] = ()) -> Iterator[list[pd.Series]]:
        """A few rows at a time."""
        raise NotImplementedError

    def whole(self, wanted: Sequence[int]) -> list[pd.Series]:
        return [pd.concat(parts, ignore_index=True) for parts in zip(*self.pieces(wanted), strict=True)]


class FrameReader(Reader):
    def __init__(self, frame: pd.DataFrame, description: str) -> None:
        super().__init__()
        self.frame = frame
        self.names = [str(name) for name in frame.columns]
        self.description = description
        self.expected_rows = len(frame)

    def pieces(self, wanted: Sequence[int], as_text: Collection[int] = ()) -> Iterator[list[pd.Series]]:
        yield [self.frame.iloc[:, i] for i in wanted]
