"""Text tables, read in chunks of whole lines and only in the wanted columns."""

import io
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain
from typing import TextIO

import pandas as pd
import pyarrow as pa
import pyarrow.csv as pacsv
from tqdm import tqdm

from predcheck.data.files import nonmem
from predcheck.data.files.dialect import DELIMITERS, EMPTY_ROW_CHARACTERS, SPACES, sniff
from predcheck.data.files.reader import COMMENT_LINE, FileOptions, Reader, not_decodable
from predcheck.data.files.source import Source
from predcheck.data.files.spelling import MISSING, Notation, is_number, may_be_label, typed_column
from predcheck.errors import InputError, check_limit

CHUNK_BYTES = 4 * 2**20
_HEAD_BYTES = 2**20
"""The dialect is found in this much of the file."""
_MOST_LINES_IN_A_FIELD = 1000
"""Beyond this, a quotation mark is taken to be a stray one."""
_WORKERS = min(pa.cpu_count(), 8)

_EMPTY_ROW = re.compile(f"^[{EMPTY_ROW_CHARACTERS}]*\n".encode(), re.MULTILINE)
_DOS_END_OF_FILE = "\x1a"
_CODED_TEXT = pa.dictionary(pa.int32(), pa.string())


class TextReader(Reader):
    """Reads a NONMEM table or any other delimited text."""

    is_text = True

    def __init__(self, source: Source, options: FileOptions) -> None:
        super().__init__()
        self._source = source
        self._encoding = options.encoding
        self._comments_by_chunk: list[int] = []
        with self._open() as stream:
            head = stream.read(_HEAD_BYTES) + stream.readline(_HEAD_BYTES)
        if "\0" in head:  # UTF-16 can pass for UTF-8, but has a zero in every other byte.
            raise not_decodable(source.name, options.encoding)
        self._dialect = sniff(head, source.name, options.names)
        self.names = self._dialect.names
        self.is_nonmem = self._dialect.is_nonmem
        self.expected_rows = (source.size or 0) * head.count("\n") // len(head)

        # NONMEM writes points, so its table has commas only if another program has saved it since.
        self._decimal = options.decimal
        if self.is_nonmem and not any("," in field for field in chain(*self._dialect.sample)):
            self._decimal = "."
        self.options_used = ["names", "encoding"]
        if self._decimal == options.decimal:
            self.options_used.append("decimal")
        self.notation = self._notation_of(self._dialect.sample)

    @property
    def description(self) -> str:
        kind = "NONMEM table" if self.is_nonmem else "text table"
        description = f"{kind} separated by {DELIMITERS[self._dialect.delimiter]}"
        if self.notation.usual_mark == ",":
            description += ", with decimal commas"
        return description

    def pieces(self, wanted: Sequence[int], as_text: Collection[int] = ()) -> Iterator[list[pd.Series]]:
        """Plain numbers are converted at once. Other fields come as categoricals of their spellings."""
        if self.is_nonmem:
            as_text = ()
        elif self.notation.is_undecided:
            as_text = wanted
        self._comments_by_chunk = []
        with ThreadPoolExecutor(_WORKERS) as pool:
            # Only a few chunks are read ahead, which bounds the memory.
            pending: deque[Future[list[pd.Series]]] = deque()
            for chunk in self._chunks():
                pending.append(pool.submit(self._parse, chunk, wanted, as_text))
                if len(pending) > _WORKERS:
                    yield pending.popleft().result()
            for piece in pending:
                yield piece.result()
        self.left_out = {COMMENT_LINE: sum(self._comments_by_chunk)}

    def whole(self, wanted: Sequence[int]) -> list[pd.Series]:
        may_be_labels = [position for position in wanted if not self._is_measured(position)]
        parts = self._parts_by_column(wanted, may_be_labels)
        if self.is_nonmem:
            return [pd.concat(parts.pop(position), ignore_index=True) for position in wanted]
        # Where text came after numbers, those numbers may have been labels too, so they are read again.
        mixed = [position for position in wanted if len({part.dtype.kind for part in parts[position]}) > 1]
        if mixed:
            parts.update(self._parts_by_column(mixed, mixed))
        spellings = [_spellings(part) for part in chain(*parts.values())]
        self.notation = self._notation_of([*self._dialect.sample, *spellings])
        return [self._typed(parts.pop(position), position) for position in wanted]

    def _parts_by_column(
        self, wanted: Sequence[int], as_text: Collection[int]
    ) -> dict[int, Sequence[pd.Series]]:
        parts = zip(*self.pieces(wanted, as_text), strict=True)
        return dict(zip(wanted, parts, strict=True))

    def _notation_of(self, columns: Iterable[Collection[str]]) -> Notation:
        # Programs write semicolons where the comma is the decimal mark.
        return Notation.of(chain(*columns), self._decimal, commas_are_likely=self._dialect.delimiter == ";")

    def _is_measured(self, position: int) -> bool:
        """Whether a column starts with numbers that cannot be labels, so that its spelling is not needed."""
        fields = self._dialect.sample[position]
        if not all(map(is_number, fields)):
            return False
        return not all(may_be_label(field, self.names[position]) for field in fields)

    def _typed(self, parts: Sequence[pd.Series], position: int) -> pd.Series:
        """The parts of a column as one, in numbers if every field is a number."""
        if parts[0].dtype == float:
            return pd.concat(parts, ignore_index=True)
        filled_parts = [part for part in parts if len(part)] or list(parts)
        fields = pd.Series(pd.api.types.union_categoricals(filled_parts))
        name = self.names[position]
        return typed_column(fields, name, self.notation, f"{self._source.name}, column {name}")

    @contextmanager
    def _open(self) -> Iterator[TextIO]:
        with self._source.open() as stream:
            try:
                yield io.TextIOWrapper(stream, self._encoding or "utf-8-sig")
            except UnicodeError as error:
                raise not_decodable(self._source.name, self._encoding) from error

    def _chunks(self) -> Iterator[bytes]:
        """Whole rows in UTF-8, from the first row of data on."""
        source = self._source
        n_bytes = 0
        progress = tqdm(total=source.size, desc=source.name, unit="B", unit_scale=True, disable=None, delay=1)
        with self._open() as stream, progress:
            for _ in range(self._dialect.n_lines_before_data):
                stream.readline()
            while text := stream.read(CHUNK_BYTES):
                chunk = _to_end_of_row(text, stream).encode()
                n_bytes += len(chunk)
                check_limit("unpacked bytes", n_bytes, source.name)
                progress.update(len(chunk))
                if self.is_nonmem and nonmem.is_cut_off(chunk):
                    raise InputError(f"{source.name} is cut off in its last line. Run or copy it again.")
                if not chunk.endswith(b"\n"):
                    chunk += b"\n"
                yield chunk

    def _parse(self, chunk: bytes, wanted: Sequence[int], as_text: Collection[int]) -> list[pd.Series]:
        """The wanted columns of one chunk. Several threads run this at once."""
        header = self._dialect.header_line
        chunk = nonmem.without_headers(chunk, header.encode() if header else None, has_banners=self.is_nonmem)
        if self._dialect.delimiter == SPACES:
            if self.is_nonmem:
                numbers = nonmem.fixed_width_fields(chunk, len(self.names), wanted)
                if numbers:
                    return [pd.Series(column, copy=False) for column in numbers]
            chunk = nonmem.single_spaced(chunk)
        try:
            rows, n_comments = self._read_csv(chunk, wanted, as_text)
        except pa.ArrowInvalid:  # Some field is no plain number.
            rows, n_comments = self._read_csv(chunk, wanted, as_text=wanted)
        self._refuse_open_quote(chunk, rows.num_rows + n_comments)
        columns = [column.to_pandas() for column in rows.columns]
        # The search for empty rows is slow, so it is made only where the first column has a gap.
        if _has_gap(columns[0]):
            without_empty_rows, n_empty = _EMPTY_ROW.subn(b"", chunk)
            if n_empty:
                return self._parse(without_empty_rows, wanted, as_text)
        self._comments_by_chunk.append(n_comments)
        if self.is_nonmem:  # It has no labels, so a piece can be typed by itself.
            return [self._typed([column], position) for position, column in zip(wanted, columns, strict=True)]
        return columns

    def _read_csv(
        self, chunk: bytes, wanted: Sequence[int], as_text: Collection[int]
    ) -> tuple[pa.Table, int]:
        """The rows of a chunk, and how many of its lines were comments."""
        ragged_rows: list[pacsv.InvalidRow] = []

        def set_aside(row: pacsv.InvalidRow) -> str:
            if row.text.strip(EMPTY_ROW_CHARACTERS + _DOS_END_OF_FILE):
                ragged_rows.append(row)
            return "skip"

        # The columns go by their positions, since their names may repeat.
        every_column = [str(position) for position in range(len(self.names))]
        types = {str(position): _CODED_TEXT if position in as_text else pa.float64() for position in wanted}
        rows = pacsv.read_csv(
            pa.py_buffer(chunk or b"\n"),
            pacsv.ReadOptions(column_names=every_column, use_threads=False, block_size=len(chunk) + 1),
            pacsv.ParseOptions(
                delimiter=self._dialect.delimiter,
                newlines_in_values=b'"' in chunk,
                invalid_row_handler=set_aside,
            ),
            pacsv.ConvertOptions(
                include_columns=[str(position) for position in wanted],
                column_types=types,
                null_values=list(MISSING),
                decimal_point=self.notation.usual_mark,
            ),
        )
        for row in ragged_rows:
            if self.is_nonmem or not nonmem.is_comment(row.text, self._dialect.sample[0]):
                raise InputError(
                    f"{self._source.name}: the line {row.text[:80]!r} has {row.actual_columns} fields, not "
                    f"{row.expected_columns}. The file is cut off or damaged there, or holds more than one "
                    "table."
                )
        return rows, len(ragged_rows)

    def _refuse_open_quote(self, chunk: bytes, n_rows: int) -> None:
        """Refuse a quotation mark that has made the parser take the following rows for one field."""
        if b'"' not in chunk:
            return
        # Quotes in pairs may rightly span lines, but not in NONMEM's tables.
        if not self.is_nonmem and chunk.count(b'"') % 2 == 0:
            return
        lines = _EMPTY_ROW.sub(b"", chunk).splitlines()
        if len(lines) > n_rows:
            unclosed = next((line for line in lines if line.count(b'"') % 2), b"").decode()
            raise InputError(
                f"{self._source.name}: a quotation mark in {unclosed[:80]!r} is not closed. Remove it."
            )


def _to_end_of_row(text: str, stream: TextIO) -> str:
    """The text with the rest of its last row, in which a quoted field may span lines."""
    lines = [text + stream.readline(CHUNK_BYTES)]
    in_quotes = '"' in lines[0] and lines[0].count('"') % 2 == 1
    while in_quotes and lines[-1] and len(lines) < _MOST_LINES_IN_A_FIELD:
        lines.append(stream.readline())
        in_quotes = lines[-1].count('"') % 2 == 0
    return "".join(lines)


def _spellings(part: pd.Series) -> list[str]:
    """The distinct fields in a part of a column, or none if it was converted at once."""
    if part.dtype == float:
        return []
    return part.cat.categories.tolist()


def _has_gap(part: pd.Series) -> bool:
    return part.hasnans or any(not field.strip() for field in _spellings(part))
