"""From paths or frames to tables. A frame from `read_table` means the same as its path."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Protocol, TypeGuard, runtime_checkable

import pandas as pd

from predcheck.data.files.formats import open_reader
from predcheck.data.files.reader import COMMENT_LINE, FileOptions, FrameReader, Reader
from predcheck.data.files.source import Source
from predcheck.data.files.spelling import Notation
from predcheck.data.tables.consecutive import Consecutive, have_same_columns
from predcheck.data.tables.joining import side_by_side
from predcheck.data.tables.subjects import returning_ids
from predcheck.data.tables.table import Table
from predcheck.errors import InputError
from predcheck.keywords import LevelsLike, NamesLike, stated_options, with_options
from predcheck.options import as_list
from predcheck.words import listing


@runtime_checkable
class HasToPandas(Protocol):
    """A frame of polars or pyarrow."""

    def to_pandas(self) -> pd.DataFrame: ...


FilePath = str | PathLike[str]
# A column's name may be a number, and only Any admits mappings with either kind of key.
TableLike = pd.DataFrame | HasToPandas | Mapping[Any, object] | FilePath | Sequence[FilePath] | Table
"""A pandas or polars frame, a mapping of columns, a path, or a list of paths."""

_MOST_FILES_NAMED = 3


@with_options(FileOptions)
def read_table(
    source: TableLike,
    *,
    columns: NamesLike | None = None,
    names: LevelsLike = (),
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
        wanted = list(dict.fromkeys(table.require(name, "in columns") for name in as_list(columns)))
        frame = table.read(wanted)[wanted]
    if table.paths:
        _remember_file(frame, table)
    return frame


def as_table(source: object, role: str, options: FileOptions | None = None) -> Table:
    """The table for anything `TableLike`; all else is refused. Messages call a frame by its `role`."""
    if is_path(source):
        paths = [source] if isinstance(source, str | PathLike) else source
        return open_sources([Source.at(Path(path)) for path in paths], options or FileOptions())
    if options:
        options.refuse_stated(FileOptions.model_fields, "for a table that is not a file")
    if isinstance(source, Table):
        return source
    if isinstance(source, Mapping):
        source = pd.DataFrame(dict(source))
    elif not isinstance(source, pd.DataFrame) and isinstance(source, HasToPandas):
        source = source.to_pandas()
    if not isinstance(source, pd.DataFrame):
        raise InputError(
            f"The {role} must be a pandas or polars frame or a path, not {type(source).__name__}."
        )
    return _from_frame(source, role)


def is_path(source: object) -> TypeGuard[FilePath | Sequence[FilePath]]:
    """Whether it is a path, or a list of paths."""
    if isinstance(source, list | tuple):
        return len(source) > 0 and all(isinstance(item, str | PathLike) for item in source)
    return isinstance(source, str | PathLike)


def open_sources(sources: Sequence[Source], options: FileOptions) -> Table:
    """One table from one file, from several with the same columns, or from the tables of one run."""
    paths = [source.path for source in sources]
    name = listing((path.name for path in dict.fromkeys(paths)), _MOST_FILES_NAMED)
    readers = [open_reader(source, options) for source in sources]
    if len(set(sources)) < len(sources):
        raise InputError(f"{name}: a file is named twice.")
    used = {option for reader in readers for option in reader.options_used}
    unused = [option for option in FileOptions.model_fields if option not in used]
    options.refuse_stated(unused, f"for {name}, which is a {readers[0].description}")
    if len(readers) == 1:
        return Table(name, readers[0], paths)
    if have_same_columns(readers):
        return Table(name, Consecutive(readers), paths)
    return Table(name, _joined(paths, readers), paths)


def _joined(paths: Sequence[Path], readers: Sequence[Reader]) -> Reader:
    """Read files with different columns, and put them side by side."""
    frames: dict[str, pd.DataFrame] = {}
    for path, reader in zip(paths, readers, strict=True):
        unique_name = str(path) if path.name in frames else path.name
        frames[unique_name] = Table(path.name, reader, paths).frame
    frame, unmatched = side_by_side(frames)
    n_comments = sum(reader.left_out.get(COMMENT_LINE, 0) for reader in readers)
    # NONMEM's tables hold only numbers, so any text that is still to be read comes from another file.
    reader_of_text = next((reader for reader in readers if not reader.is_nonmem), readers[0])
    return FrameReader(
        frame,
        f"{readers[0].description}, joined from {len(readers)} files",
        notation=reader_of_text.notation,
        is_nonmem=any(reader.is_nonmem for reader in readers),
        left_out={COMMENT_LINE: n_comments, **unmatched},
    )


def _remember_file(frame: pd.DataFrame, table: Table) -> None:
    """Record what the file showed and the frame does not. pandas carries it through filters and copies."""
    frame.attrs["file"] = table.name
    frame.attrs["predcheck"] = {
        "is_nonmem": table.is_nonmem,
        "notation": list(table.notation),
        "left_out": table.reader.left_out,
        "subjects": returning_ids(table, frame),
    }


def _from_frame(frame: pd.DataFrame, role: str) -> Table:
    """A frame as a table, with its named index levels as columns and with all it remembers of its file."""
    name = frame.attrs.get("file", f"The {role}")
    remembered = frame.attrs.get("predcheck")
    named_levels = [level for level in frame.index.names if level is not None and level not in frame]
    if named_levels:
        frame = frame.reset_index(named_levels)
    if not remembered:
        return Table(name, FrameReader(frame, "data frame"))
    reader = FrameReader(
        frame,
        "data frame",
        notation=Notation(*remembered["notation"]),
        is_nonmem=remembered["is_nonmem"],
        left_out=remembered["left_out"],
    )
    table = Table(name, reader)
    table.subjects_in_file = remembered["subjects"]
    return table
