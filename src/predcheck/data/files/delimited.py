"""Text tables, read in pieces and only in the wanted columns."""

import io
import re
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain
from typing import Any, TextIO

import pandas as pd
import pyarrow as pa
import pyarrow.csv as pacsv
from tqdm import tqdm

from predcheck.data.files import nonmem
from predcheck.data.files.dialect import DELIMITERS, SPACES, sniff
from predcheck.data.files.reader import FileOptions, Reader, not_decodable
from predcheck.data.files.source import Source
from predcheck.data.tables.spelling import MISSING, Notation, is_number, may_be_name, typed_column
from predcheck.errors import InputError, check_limit

CHUNK_BYTES = 4 * 2**20
_HEAD_BYTES = 2**20
_EMPTY_ROW = re.compile(rb'^[ \t,;|"]*\n', re.MULTILINE)
_WORKERS = min(pa.cpu_count(), 8)
_TEXT = pa.dictionary(pa.int32(), pa.string())


class TextReader(Reader):
    is_text = True

    def __init__(self, source: Source, options: FileOptions) -> None:
        super().__init__()
        self._source, self._options = source, options
        with self._open() as stream:
            head = stream.read(_HEAD_BYTES) + stream.readline(_HEAD_BYTES)
        if "\0" in head:
            raise not_decodable(source.name, options.encoding)
        self._dialect = dialect = sniff(head, source.name, options.names)
        self.names, self.is_nonmem = dialect.names, dialect.is_nonmem
        self.expected_rows = (source.size or 0) * head.count("\n") // len(head)
        self._decimal = options.decimal
        if self.is_nonmem and not any("," in cell for cell in chain(*dialect.sample)):
            self._decimal = "."
        self.options_used = ["names", "encoding"]
        if self._decimal == options.decimal:
            self.options_used.append("decimal")
        self._find_notation(dialect.sample)

    @property
    def description(self) -> str:  # type: ignore[override]
        kind = "NONMEM table" if self.is_nonmem else "text table"
        commas = ", with decimal commas" if self.notation.usual_mark == "," else ""
        return f"{kind} separated by {DELIMITERS[self._dialect.delimiter]}{commas}"

    def _find_notation(self, columns: Sequence[Collection[str]]) -> None:
        # Programs write semicolons where the comma is the decimal mark.
        self.notation = Notation.of(chain(*columns), self._decimal, self._dialect.delimiter == ";")

    @contextmanager
    def _open(self) -> Iterator[TextIO]:
        with self._source.open() as stream:
            try:
                yield io.TextIOWrapper(stream, self._options.encoding or "utf-8-sig")
            except UnicodeError as error:
                raise not_decodable(self._source.name, self._options.encoding) from error

    def _chunks(self) -> Iterator[bytes]:
        """Whole rows in UTF-8, from the first row of data on."""
        source, total = self._source, 0
        bar = tqdm(total=source.size, desc=source.name, unit="B", unit_scale=True, disable=None, delay=1)
        with self._open() as stream, bar:
            for _ in range(self._dialect.skip):
                stream.readline()
            while text := stream.read(CHUNK_BYTES):
                lines = [text + stream.readline(CHUNK_BYTES)]
                in_quotes = '"' in lines[0] and lines[0].count('"') % 2 == 1
                while in_quotes and lines[-1] and len(lines) < 1000:  # A quoted cell may span lines.
                    lines.append(stream.readline())
                    in_quotes = lines[-1].count('"') % 2 == 0
                chunk = "".join(lines).encode()
                total += len(chunk)
                check_limit("unpacked bytes", total, source.name)
                bar.update(len(chunk))
                if self.is_nonmem and nonmem.is_cut_off(chunk):
                    raise InputError(f"{source.name} is cut off in its last line. Run or copy it again.")
                yield chunk if chunk.endswith(b"\n") else chunk + b"\n"

    def _parse(self, chunk: bytes, wanted: Sequence[int], as_text: Collection[int]) -> list[pd.Series]:
        labels = self._dialect.labels
        chunk = nonmem.without_headers(chunk, labels.encode() if labels else None, self.is_nonmem)
        if self._dialect.delimiter == SPACES:
            if self.is_nonmem and (fields := nonmem.fixed_width_fields(chunk, len(self.names), wanted)):
                return [pd.Series(field, copy=False) for field in fields]
            chunk = nonmem.single_spaced(chunk)
        try:
            table, n_comments = self._read_csv(chunk, wanted, as_text)
        except pa.ArrowInvalid:
            table, n_comments = self._read_csv(chunk, wanted, wanted)
        self._refuse_open_quote(chunk, table.num_rows + n_comments)
        columns = [column.to_pandas() for column in table.columns]
        if columns[0].hasnans or any(not cell.strip() for cell in _spellings(columns[0])):
            filled, n_empty = _EMPTY_ROW.subn(b"", chunk)
            if n_empty:
                return self._parse(filled, wanted, as_text)
        self._comments.append(n_comments)
        if self.is_nonmem:
            return [self._typed([column], i) for i, column in zip(wanted, columns, strict=True)]
        return columns

    def _refuse_open_quote(self, chunk: bytes, n_rows: int) -> None:
        """The parser would take all the following rows for one cell."""
        if b'"' not in chunk or not (self.is_nonmem or chunk.count(b'"') % 2):
            return
        lines = _EMPTY_ROW.sub(b"", chunk).splitlines()
        if len(lines) > n_rows:
            unclosed = next((line for line in lines if line.count(b'"') % 2), b"").decode()
            raise InputError(
                f"{self._source.name}: a quotation mark in {unclosed[:80]!r} is not closed. Remove it."
            )

    def _read_csv(
        self, chunk: bytes, wanted: Sequence[int], as_text: Collection[int]
    ) -> tuple[pa.Table, int]:
        """The rows, and how many lines were comments."""
        names = list(map(str, range(len(self.names))))
        ragged: list[Any] = []

        def set_aside(row: Any) -> str:
            if row.text.strip(' \t,;|"\x1a'):
                ragged.append(row)
            return "skip"

        table = pacsv.read_csv(
            pa.py_buffer(chunk or b"\n"),
            pacsv.ReadOptions(column_names=names, use_threads=False, block_size=len(chunk) + 1),
            pacsv.ParseOptions(
                delimiter=self._dialect.delimiter,
                newlines_in_values=b'"' in chunk,
                invalid_row_handler=set_aside,
            ),
            pacsv.ConvertOptions(
                include_columns=list(map(str, wanted)),
                column_types={str(i): _TEXT if i in as_text else pa.float64() for i in wanted},
                null_values=list(MISSING),
                decimal_point=self.notation.usual_mark,
            ),
        )
        for row in ragged:
            if self.is_nonmem or not nonmem.is_comment(row.text, self._dialect.sample[0]):
                raise InputError(
                    f"{self._source.name}: the line {row.text[:80]!r} has {row.actual_columns} fields, not "
                    f"{row.expected_columns}. The file is cut off or damaged there, or holds more than one "
                    "table."
                )
        return table, len(ragged)

    def pieces(self, wanted: Sequence[int], as_text: Collection[int] = ()) -> Iterator[list[pd.Series]]:
        """Plain numbers are converted at once. Other cells come as categoricals of their spellings."""
        if self.is_nonmem:
            as_text = ()
        elif not (self.notation.if_point or self.notation.if_comma):
            as_text = wanted
        self._comments: list[int] = []
        with ThreadPoolExecutor(_WORKERS) as pool:
            pending: deque[Future[list[pd.Series]]] = deque()
            for chunk in self._chunks():
                pending.append(pool.submit(self._parse, chunk, wanted, as_text))
                if len(pending) > _WORKERS:
                    yield pending.popleft().result()
            for piece in pending:
                yield piece.result()
        self.left_out = {"comment line": sum(self._comments)}

    def _is_measured(self, i: int) -> bool:
        """Whether the first rows show numbers that can be no names, so that their spelling is not needed."""
        cells = self._dialect.sample[i]
        return all(map(is_number, cells)) and not all(may_be_name(cell, self.names[i]) for cell in cells)

    def whole(self, wanted: Sequence[int]) -> list[pd.Series]:
        pieces = self.pieces(wanted, [i for i in wanted if not self._is_measured(i)])
        parts = dict(zip(wanted, zip(*pieces, strict=True), strict=True))
        if self.is_nonmem:
            return [pd.concat(parts.pop(i), ignore_index=True) for i in wanted]
        # Where text came after numbers, those numbers may have been labels too.
        if mixed := [i for i in wanted if len({part.dtype.kind for part in parts[i]}) > 1]:
            parts.update(zip(mixed, zip(*self.pieces(mixed, mixed), strict=True), strict=True))
        self._find_notation([*self._dialect.sample, *map(_spellings, chain(*parts.values()))])
        return [self._typed(parts.pop(i), i) for i in wanted]

    def _typed(self, parts: Sequence[pd.Series], i: int) -> pd.Series:
        if parts[0].dtype == float:
            return pd.concat(parts, ignore_index=True)
        cells = pd.Series(pd.api.types.union_categoricals([part for part in parts if len(part)] or parts))
        return typed_column(
            cells, self.names[i], self.notation, f"{self._source.name}, column {self.names[i]}"
        )


def _spellings(piece: pd.Series) -> list[str]:
    return [] if piece.dtype == float else piece.cat.categories.tolist()
