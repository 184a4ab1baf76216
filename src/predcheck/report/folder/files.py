"""Guards and helpers for any file that predcheck writes."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from predcheck.errors import InputError

INCOMING = ".predcheck-new"
"""Ends the name of a file that waits beside the one it will replace."""
BACKUP = ".predcheck-old"
"""Ends the name of a copy from which a replaced file can be put back."""


def sha256(path: Path) -> str:
    """The hash of a file's content, in hexadecimal."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def spare_beside(path: Path, ending: str) -> Path:
    """A hidden name in the same folder, since only a move within one file system is atomic."""
    return path.with_name(f".{path.name}{ending}")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name the path in any error of the block. A full disk does not say which file it stopped."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error}.") from error


def is_among(path: Path, others: Iterable[Path]) -> bool:
    """Whether a file is one of the others, under whatever name or link."""
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)


def refuse_input(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse to write over a file that the run reads."""
    if is_among(path, inputs):
        raise InputError(f"{path} is an input of this run, so it cannot be written. Choose another place.")
