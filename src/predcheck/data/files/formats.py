"""One reader for each file format, chosen by the file's ending."""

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


@contextmanager
def _decoding(source: Source, kind: str, encoding: str | None = None) -> Iterator[IO[bytes]]:
    try:
        with source.open() as stream:
            yield stream
    except InputError:
        raise
    except Exception as error:  # Each library has errors of its own for a damaged file.
        if isinstance(error, UnicodeError) or "encoding" in str(error):
            raise not_decodable(source.name, encoding) from error
        raise InputError(f"{source.name} cannot be read as {kind}: {error}. Save it again.") from error


class ParquetReader(Reader):
    description = "Parquet file"

    def __init__(self, source: Source) -> None:
        from pyarrow.parquet import ParquetFile

        super().__init__()
        self._source, self._open = source, ParquetFile
        with _decoding(source, "Parquet") as stream:
            file = ParquetFile(stream)
            self.names, self.expected_rows = file.schema_arrow.names, file.metadata.num_rows

    def pieces(self, wanted: Sequence[int], as_text: Collection[int] = ()) -> Iterator[list[pd.Series]]:
        names = [self.names[i] for i in wanted]
        with _decoding(self._source, "Parquet") as stream:
            for batch in self._open(stream).iter_batches(batch_size=2**19, columns=names):
                yield [batch.column(name).to_pandas() for name in names]


def _workbook(source: Source, options: FileOptions) -> Reader:
    if source.suffix == ".xlsb":
        raise InputError(f"{source.name} is a binary workbook, which is not read. Save it as .xlsx.")
    if source.suffix != ".xls" and source.path.suffix.lower() == source.suffix:
        check_limit("unpacked bytes", sum(part.file_size for part in zip_members(source.path)), source.name)
    with _decoding(source, "a workbook") as stream:
        sheets = sheets_of(stream)
    return read_sheet(sheets, source.name, options)


def _sas(source: Source, options: FileOptions) -> Reader:
    """A sas7bdat file states its own encoding; a transport file does not."""
    import pyreadstat

    read = pyreadstat.read_xport if source.suffix == ".xpt" else pyreadstat.read_sas7bdat
    encoding = options.encoding and codecs.lookup(options.encoding).name
    with _decoding(source, "a SAS data set", encoding) as stream:
        frame, _ = read(io.BytesIO(stream.read()), encoding=encoding)
    reader = FrameReader(frame.mask(frame.eq("")), "SAS data set")
    reader.options_used = ("encoding",)
    return reader


def open_reader(source: Source, options: FileOptions) -> Reader:
    if source.suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        return _workbook(source, options)
    if source.suffix in (".parquet", ".pq"):
        return ParquetReader(source)
    if source.suffix in (".xpt", ".sas7bdat"):
        return _sas(source, options)
    return TextReader(source, options)
