"""One reader for each file format, chosen by the file's ending.

The libraries of the rarer formats are imported only when a file needs them.
"""

import codecs
import io
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import IO

import pandas as pd

from predcheck.data.files.delimited import TextReader
from predcheck.data.files.reader import FileOptions, FrameReader, Reader, not_decodable
from predcheck.data.files.source import Source, zip_members
from predcheck.data.files.workbook import read_sheet, sheets_of
from predcheck.errors import InputError, check_limit

_PARQUET_ROWS_AT_ONCE = 2**19


def open_reader(source: Source, options: FileOptions) -> Reader:
    """The reader for a file. Any unknown ending means text, since NONMEM's tables have all kinds."""
    if source.suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        return _workbook_reader(source, options)
    if source.suffix in (".parquet", ".pq"):
        return ParquetReader(source)
    if source.suffix in (".xpt", ".sas7bdat"):
        return _sas_reader(source, options)
    return TextReader(source, options)


@contextmanager
def _decoding(source: Source, format_name: str, encoding: str | None = None) -> Iterator[IO[bytes]]:
    """Open a file for a library, and turn whatever that raises into a refusal."""
    try:
        with source.open() as stream:
            yield stream
    except InputError:
        raise
    except Exception as error:  # Each library has errors of its own for a damaged file.
        if isinstance(error, UnicodeError) or "encoding" in str(error):
            raise not_decodable(source.name, encoding) from error
        raise InputError(f"{source.name} cannot be read as {format_name}: {error}. Save it again.") from error


class ParquetReader(Reader):
    """Reads only the wanted columns of a Parquet file."""

    def __init__(self, source: Source) -> None:
        from pyarrow.parquet import ParquetFile

        super().__init__()
        self._source = source
        with _decoding(source, "Parquet") as stream:
            file = ParquetFile(stream)
            self.names = file.schema_arrow.names
            self.expected_rows = file.metadata.num_rows

    @property
    def description(self) -> str:
        return "Parquet file"

    def pieces(self, wanted: Sequence[int], as_text: Collection[int] = ()) -> Iterator[list[pd.Series]]:
        from pyarrow.parquet import ParquetFile

        names = [self.names[position] for position in wanted]
        with _decoding(self._source, "Parquet") as stream:
            for batch in ParquetFile(stream).iter_batches(batch_size=_PARQUET_ROWS_AT_ONCE, columns=names):
                yield [batch.column(name).to_pandas() for name in names]


def _workbook_reader(source: Source, options: FileOptions) -> Reader:
    if source.suffix == ".xlsb":
        raise InputError(f"{source.name} is a binary workbook, which is not read. Save it as .xlsx.")
    is_packed_again = source.path.suffix.lower() != source.suffix
    if source.suffix != ".xls" and not is_packed_again:
        # The newer workbooks are zip archives, and so may be far larger than their files.
        unpacked_size = sum(member.file_size for member in zip_members(source.path))
        check_limit("unpacked bytes", unpacked_size, source.name)
    with _decoding(source, "a workbook") as stream:
        sheets = sheets_of(stream)
    return read_sheet(sheets, source.name, options)


def _sas_reader(source: Source, options: FileOptions) -> Reader:
    """A sas7bdat file states its own encoding; a transport file does not."""
    import pyreadstat

    read = pyreadstat.read_xport if source.suffix == ".xpt" else pyreadstat.read_sas7bdat
    encoding = codecs.lookup(options.encoding).name if options.encoding else None
    with _decoding(source, "a SAS data set", encoding) as stream:
        frame, _ = read(io.BytesIO(stream.read()), encoding=encoding)
    # SAS has no missing text other than the empty one.
    return FrameReader(frame.mask(frame.eq("")), "SAS data set", options_used=("encoding",))
