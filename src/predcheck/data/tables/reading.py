"""From paths or frames to tables. A frame from `read_table` means the same as its path."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Protocol

import pandas as pd

from predcheck.data.files.formats import open_reader
from predcheck.data.files.reader import FileOptions, FrameReader, Reader
from predcheck.data.files.source import Source
from predcheck.data.tables.joining import Consecutive, column_key, side_by_side
from predcheck.data.tables.spelling import Notation
from predcheck.data.tables.subjects import returning_ids
from predcheck.data.tables.table import Table
from predcheck.errors import InputError
from predcheck.keywords import NamesLike, stated_options, with_options
from predcheck.options import as_list
from predcheck.words import listing


class HasToPandas(Protocol):
    """A frame of polars or pyarrow."""

    def to_pandas(self) -> pd.DataFrame: ...


FilePath = str | PathLike[str]
TableLike = pd.DataFrame | HasToPandas | Mapping[str, Any] | FilePath | Sequence[FilePath] | Table
"""A pandas or polars frame, a mapping of columns, a path, or a list of paths."""


def _joined(readers: Mapping[Source, Reader]) -> Reader:
    paths = [source.path for source in readers]
    frames = {}
    for source, reader in readers.items():
        name = str(source.path) if source.name in frames else source.name
        frames[name] = Table(source.name, reader, paths).frame
    frame, left_out = side_by_side(frames)
    parts = list(readers.values())
    joined = FrameReader(frame, f"{parts[0].description}, joined from {len(parts)} files")
    joined.is_nonmem = any(part.is_nonmem for part in parts)
    joined.notation = max(parts, key=lambda part: not part.is_nonmem).notation
    joined.left_out = {"comment line": sum(part.left_out.get("comment line", 0) for part in parts)} | left_out
    return joined


def open_sources(sources: Sequence[Source], options: FileOptions) -> Table:
    name = listing((source.name for source in dict.fromkeys(Source(source.path) for source in sources)), 3)
    paths = [source.path for source in sources]
    readers = {source: open_reader(source, options) for source in sources}
    if len(readers) < len(sources):
        raise InputError(f"{name}: a file is named twice.")
    first, *others = readers.values()
    used = {option for reader in readers.values() for option in reader.options_used}
    unused = [option for option in FileOptions.model_fields if option not in used]
    options.refuse_stated(unused, f"for {name}, which is a {first.description}")
    if not others:
        return Table(name, first, paths)
    if all(sorted(map(column_key, other.names)) == sorted(map(column_key, first.names)) for other in others):
        return Table(name, Consecutive([first, *others]), paths)
    return Table(name, _joined(readers), paths)


def is_path(source: object) -> bool:
    several = isinstance(source, list | tuple) and len(source) > 0 and all(map(is_path, source))
    return several or isinstance(source, str | PathLike)


def _what_the_file_told(table: Table) -> dict[str, Any]:
    """What a frame's cells do not show. pandas carries it through filters and copies."""
    return {
        "is_nonmem": table.is_nonmem,
        "notation": list(table.notation),
        "left_out": table.reader.left_out,
    }


def _from_frame(source: pd.DataFrame, role: str) -> Table:
    named_levels = [name for name in source.index.names if name is not None and name not in source]
    reader = FrameReader(source.reset_index(named_levels) if named_levels else source, "data frame")
    table = Table(source.attrs.get("file", f"The {role}"), reader)
    if told := source.attrs.get("predcheck"):
        reader.is_nonmem = told["is_nonmem"]
        reader.notation = Notation(*told["notation"])
        reader.left_out = told["left_out"]
        table.subjects_in_file = told["subjects"]
    return table


def as_table(source: TableLike, role: str, options: FileOptions | None = None) -> Table:
    if is_path(source):
        paths = source if isinstance(source, list | tuple) else [source]
        return open_sources([Source.at(Path(path)) for path in paths], options or FileOptions())
    if options:
        options.refuse_stated(FileOptions.model_fields, "for a table that is not a file")
    if isinstance(source, Table):
        return source
    if hasattr(source, "to_pandas"):
        source = source.to_pandas()
    elif isinstance(source, Mapping):
        source = pd.DataFrame(source)
    if not isinstance(source, pd.DataFrame):
        raise InputError(
            f"The {role} must be a pandas or polars frame or a path, not {type(source).__name__}."
        )
    return _from_frame(source, role)


@with_options(FileOptions)
def read_table(
    source: TableLike,
    *,
    columns: Sequence[str] | None = None,
    names: NamesLike = (),
    sheet: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a NONMEM table, delimited text, a workbook, Parquet or a SAS data set.

    Parameters
    ----------
    source : path or list of paths
        May be gzipped or zipped. Files with the same columns are read in turn; others are joined
        as the tables of one run.
    columns : list of str, optional
        Read only these.
    """
    table = as_table(source, "table", stated_options(FileOptions, locals()))
    if columns is None:
        frame = table.frame
    else:
        names = list(dict.fromkeys(table.require(name, "in columns") for name in as_list(columns)))
        frame = table.read(names)[names]
    if table.paths:
        frame.attrs["file"] = table.name
        frame.attrs["predcheck"] = _what_the_file_told(table) | {"subjects": returning_ids(table, frame)}
    return frame
