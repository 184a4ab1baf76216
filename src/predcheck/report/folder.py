"""Move finished files into a folder without losing anything of the user's, wherever the run is killed.

A manifest holds the hash of each file that predcheck wrote. Only a file that still has its hash is
replaced or removed. The manifest takes in the new hashes before any file moves, and each move is atomic,
so after a kill every file is either the old one or the new one, and is known as such.
"""

import hashlib
import json
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from predcheck.errors import InputError
from predcheck.words import listing

REPORT_MANIFEST = "_report/files.json"
_MANIFEST_VERSION = 2
_LOCK = ".predcheck.lock"
_NEW, _OLD = ".predcheck-new", ".predcheck-old"
# A manifest may come with someone else's spec, so it can name only files such as predcheck writes.
_OWN_NAME = re.compile(r"((figures|tables|data|_report)/)?\w[\w .-]*")
Hashes = Mapping[str, Sequence[str]]
"""For each file, the hashes with which predcheck may have written it. None are known for a kept file."""


def sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """A full disk, unlike most errors, does not say which file it stopped."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error}.") from error


def refuse_input(path: Path, inputs: Iterable[Path]) -> None:
    if _is_among(path, inputs):
        raise InputError(f"{path} is an input of this run, so it cannot be written. Choose another place.")


def _is_among(path: Path, others: Iterable[Path]) -> bool:
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)


@contextmanager
def locked(target: Path) -> Iterator[None]:
    """The system releases the lock if the run is killed. A folder made only for it is removed again."""
    if target.exists() and not target.is_dir():
        raise InputError(f"{target} is a file. Name a folder for the report.")
    is_new = not target.exists()
    lock = FileLock(target / _LOCK, blocking=False)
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
            (target / _LOCK).unlink()
        lock.release()
        if is_new and not any(target.iterdir()):
            target.rmdir()


def _read_manifest(path: Path) -> Hashes | None:
    """None if it is missing or damaged. Version 1 is a list of names, without hashes."""
    try:
        content = json.loads(path.read_bytes())
        files = dict.fromkeys(content, ()) if isinstance(content, list) else content["files"]
        return {name: list(map(str, hashes)) for name, hashes in files.items() if _OWN_NAME.fullmatch(name)}
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        return None


def _beside(path: Path, ending: str) -> Path:
    return path.with_name(f".{path.name}{ending}")


def _write_manifest(path: Path, hashes: Hashes) -> None:
    content = {"format_version": _MANIFEST_VERSION, "files": dict(sorted(hashes.items()))}
    with writing(path):
        path.parent.mkdir(exist_ok=True)
        _beside(path, _NEW).write_text(json.dumps(content, indent=1), encoding="utf-8")
        _beside(path, _NEW).replace(path)


def _free_name(path: Path) -> Path:
    stem, dot, suffixes = path.name.partition(".")
    names = (path.with_name(f"{stem}-kept-{number}{dot}{suffixes}") for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _remove_spares(folders: Iterable[Path]) -> None:
    """These are only ever copies of predcheck's own files."""
    for folder in set(folders):
        for spare in (*folder.glob(f".*{_NEW}"), *folder.glob(f".*{_OLD}")):
            spare.unlink()


def _replace_all(paths: Sequence[Path], set_aside: Mapping[Path, Path]) -> None:
    """If one fails, as a report that is open in Word does, the others are put back."""
    earlier: dict[Path, Path | None] = {}
    try:
        for path in paths:
            with writing(path):
                if path in set_aside:
                    earlier[path] = path.rename(set_aside[path])
                elif path.exists():
                    earlier[path] = Path(shutil.copy2(path, _beside(path, _OLD)))
                else:
                    earlier[path] = None
                _beside(path, _NEW).replace(path)
    except BaseException:
        for path, spare in earlier.items():
            with suppress(OSError):
                if spare:
                    spare.replace(path)
                else:
                    path.unlink()
        raise


def _has_hash(path: Path, hashes: Iterable[str]) -> bool:
    return path.is_file() and sha256(path) in hashes


def _known_files(target: Path, manifest: str, names: Sequence[str]) -> Hashes:
    """If a report has lost its manifest, nothing can be told of its files."""
    known = _read_manifest(target / manifest)
    if known is not None:
        return known
    was_written = (target / manifest).exists() or all(
        (target / name).exists() for name in ("report.qmd", "results.json")
    )
    return dict.fromkeys(names, ()) if was_written else {}


def _say_what_was_kept(target: Path, set_aside: Mapping[Path, Path], left: Sequence[Path]) -> None:
    reason = "changed since predcheck wrote them, or may have"
    for paths, treatment in (
        (list(set_aside.values()), "under other names"),
        (left, "beside the new report"),
    ):
        if paths:
            names = listing(path.relative_to(target).as_posix() for path in paths)
            print(f"Files in {target} that {reason}, were kept {treatment}: {names}.", file=sys.stderr)


def publish(
    built: Path, names: Sequence[str], target: Path, inputs: Sequence[Path], manifest: str = REPORT_MANIFEST
) -> None:
    """`names` are relative to `built`, and `target` must be `locked`."""
    names = sorted(set(names), key=lambda name: (not name.startswith("report."), name))
    new = {name: [sha256(built / name)] for name in names}
    known = _known_files(target, manifest, names)
    either = {name: [*known.get(name, ()), *new.get(name, ())] for name in {*known, *new} - {manifest}}
    refuse_input(target / manifest, inputs)
    set_aside = {}
    for name in names:
        path = target / name
        refuse_input(path, inputs)
        if not os.path.lexists(path) or _has_hash(path, either[name]):
            continue
        if name not in known:
            raise InputError(
                f"{path} exists and predcheck did not write it. Move it, or choose another folder."
            )
        set_aside[path] = _free_name(path)
    outdated = [name for name in sorted(either) if name not in new and (target / name).is_file()]
    left = [
        name
        for name in outdated
        if _is_among(target / name, inputs) or not _has_hash(target / name, either[name])
    ]

    folders = [(target / name).parent for name in (*either, manifest)]
    try:
        _remove_spares(folders)
        for name in names:
            with writing(target / name):
                (target / name).parent.mkdir(exist_ok=True)
                shutil.copyfile(built / name, _beside(target / name, _NEW))
        _write_manifest(target / manifest, either)
        try:
            _replace_all([target / name for name in names], set_aside)
        except BaseException:
            _write_manifest(target / manifest, known)
            raise
        for name in set(outdated) - set(left):
            with writing(target / name):
                (target / name).unlink()
        _write_manifest(target / manifest, new | dict.fromkeys(left, ()))
    finally:
        _remove_spares(folders)
    _say_what_was_kept(target, set_aside, [target / name for name in left])
