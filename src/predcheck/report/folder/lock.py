"""Keep two runs from writing to one folder at once."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from predcheck.errors import InputError
from predcheck.report.folder.files import writing

_LOCK_FILE = ".predcheck.lock"


@contextmanager
def locked(target: Path) -> Iterator[None]:
    """Make the folder if need be, and hold its lock during the block.

    The system releases the lock if the run is killed. A folder made only for the lock is removed again.
    """
    if target.exists() and not target.is_dir():
        raise InputError(f"{target} is a file. Name a folder for the report.")
    is_new = not target.exists()
    lock = FileLock(target / _LOCK_FILE, blocking=False)
    with writing(target):
        target.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(
                f"Another run of predcheck is writing to {target}. Wait for it, or choose another folder."
            ) from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows removes it on release.
            (target / _LOCK_FILE).unlink()
        lock.release()
        if is_new and not any(target.iterdir()):
            target.rmdir()
