"""Where a table's bytes come from: a file, a gzip file or a member of a zip archive."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, cast

from predcheck.errors import InputError, check_limit
from predcheck.words import listing, nearest


@contextmanager
def _reading(name: str) -> Iterator[None]:
    """Turn the errors of a damaged or locked file into a refusal."""
    try:
        yield
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        reason = str(error)
        if isinstance(error, OSError) and error.strerror:
            reason = error.strerror
        raise InputError(f"{name} cannot be read: {reason}. Save or copy the file again.") from error


def zip_members(path: Path) -> list[zipfile.ZipInfo]:
    """The files in a zip archive, without hidden ones."""
    with _reading(path.name), zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
    return [member for member in members if not PurePosixPath(member.filename).name.startswith(".")]


@dataclass(frozen=True)
class Source:
    """One table on disk."""

    path: Path
    member: zipfile.ZipInfo | None = None
    """The table's file inside `path`, where that is a zip archive."""

    @classmethod
    def at(cls, path: Path) -> "Source":
        """The table at a path that the user has named."""
        if path.is_dir():
            raise InputError(f"{path} is a folder; name a table in it.")
        if not path.exists():
            siblings = [item.name for item in path.parent.glob("*")]
            hint = nearest(path.name, siblings) if siblings else ""
            raise InputError(f"{path} does not exist. {hint}")
        if path.suffix.lower() != ".zip":
            return cls(path)
        members = zip_members(path)
        if len(members) != 1:
            contents = listing(member.filename for member in members) or "nothing"
            raise InputError(f"{path.name} holds {contents}; it must hold one table. Unpack it and name one.")
        return cls(path, members[0])

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def is_gzipped(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    @property
    def suffix(self) -> str:
        """The ending of the file inside any packing."""
        if self.member:
            inner_name = self.member.filename
        elif self.is_gzipped:
            inner_name = self.path.stem
        else:
            inner_name = self.name
        return PurePosixPath(inner_name).suffix.lower()

    @property
    def size(self) -> int | None:
        """The number of unpacked bytes, or None for gzip, which does not record it reliably."""
        if self.member:
            return self.member.file_size
        if self.is_gzipped:
            return None
        return self.path.stat().st_size

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """A stream of the unpacked bytes."""
        check_limit("unpacked bytes", self.size or 0, self.name)
        with _reading(self.name):
            if self.member:
                with zipfile.ZipFile(self.path) as archive, archive.open(self.member) as stream:
                    yield stream
            elif self.is_gzipped:
                with gzip.open(self.path) as unzipped:
                    yield cast(IO[bytes], unzipped)  # The stubs do not count GzipFile as a stream.
            else:
                with self.path.open("rb") as stream:
                    yield stream
