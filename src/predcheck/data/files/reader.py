"""What the readers of all formats share."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Annotated, Literal

import pandas as pd
from pydantic import AfterValidator, Field

from predcheck.data.files.spelling import Notation
from predcheck.errors import InputError
from predcheck.options import Names, Options

COMMENT_LINE = "comment line"
"""The reason under which a file's comment lines are counted."""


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


def not_decodable(file_name: str, encoding: str | None) -> InputError:
    """The refusal of a file that is not in the stated encoding."""
    return InputError(
        f"{file_name} is not text in {encoding or 'UTF-8'}. State the option encoding: cp1252 if it was "
        "saved on Windows in a western European language, or utf-16 for Excel's Unicode text."
    )


class Reader(ABC):
    """Gives the columns of one table, which are asked for by position since their names may repeat."""

    names: list[str]
    expected_rows: int
    """Exact for some formats, and an estimate for others."""
    options_used: Collection[str] = ()
    """The fields of `FileOptions` that have an effect on this file."""
    notation = Notation()
    is_nonmem = False
    is_text = False
    """Whether its pieces hold fields as they were spelt, which only a whole column can type."""

    def __init__(self) -> None:
        self.left_out: dict[str, int] = {}
        """Lines or rows of the files that are not in the table, by reason."""

    @property
    @abstractmethod
    def description(self) -> str:
        """The format, in words for messages and reports."""

    @abstractmethod
    def pieces(self, wanted: Sequence[int], as_text: Collection[int] = ()) -> Iterator[list[pd.Series]]:
        """The wanted columns, a few rows at a time. Those in `as_text` keep their spelling, as 007 must."""

    def whole(self, wanted: Sequence[int]) -> list[pd.Series]:
        """The wanted columns with all their rows."""
        parts_by_column = zip(*self.pieces(wanted), strict=True)
        return [pd.concat(parts, ignore_index=True) for parts in parts_by_column]


class FrameReader(Reader):
    """A table that is in memory already."""

    def __init__(
        self,
        frame: pd.DataFrame,
        description: str,
        *,
        options_used: Collection[str] = (),
        notation: Notation = Reader.notation,
        is_nonmem: bool = False,
        left_out: Mapping[str, int] | None = None,
    ) -> None:
        super().__init__()
        self.frame = frame
        self.names = [str(name) for name in frame.columns]
        self.expected_rows = len(frame)
        self.options_used = options_used
        self.notation = notation
        self.is_nonmem = is_nonmem
        self.left_out.update(left_out or {})
        self._description = description

    @property
    def description(self) -> str:
        return self._description

    def pieces(self, wanted: Sequence[int], as_text: Collection[int] = ()) -> Iterator[list[pd.Series]]:
        yield [self.frame.iloc[:, position] for position in wanted]
