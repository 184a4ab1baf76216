"""Where a table's bytes come from: a file, a gzip file or a member of a zip archive."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, cast

from predcheck.errors import InputError, check_limit
from predcheck.words import listing, nearest


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{name} cannot be read: {reason}. Save or copy the file again.") from error


def zip_members(path: Path) -> list[zipfile.ZipInfo]:
    with _reading(path.name), zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
    return [member for member in members if not PurePosixPath(member.filename).name.startswith(".")]


@dataclass(frozen=True)
class Source:
    path: Path
    member: zipfile.ZipInfo | None = None

    @classmethod
    def at(cls, path: Path) -> "Source":
        if path.is_dir():
            raise InputError(f"{path} is a folder; name a table in it.")
        if not path.exists():
            siblings = [item.name for item in path.parent.glob("*")]
            raise InputError(f"{path} does not exist. {nearest(path.name, siblings) if siblings else ''}")
        if path.suffix.lower() != ".zip":
            return cls(path)
        members = zip_members(path)
        if len(members) != 1:
            held = listing(member.filename for member in members) or "nothing"
            raise InputError(f"{path.name} holds {held}; it must hold one table. Unpack it and name one.")
        return cls(path, members[0])

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def gzipped(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    @property
    def suffix(self) -> str:
        """The ending of the file inside any packing."""
        inner = self.member.filename if self.member else self.path.stem if self.gzipped else self.name
        return PurePosixPath(inner).suffix.lower()

    @property
    def size(self) -> int | None:
        """Unpacked bytes; gzip does not record them reliably."""
        return self.member.file_size if self.member else None if self.gzipped else self.path.stat().st_size

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        check_limit("unpacked bytes", self.size or 0, self.name)
        with _reading(self.name), ExitStack() as stack:
            if self.member:
                yield stack.enter_context(stack.enter_context(zipfile.ZipFile(self.path)).open(self.member))
            elif self.gzipped:
                yield cast(IO[bytes], stack.enter_context(gzip.open(self.path)))
            else:
                yield stack.enter_context(self.path.open("rb"))
