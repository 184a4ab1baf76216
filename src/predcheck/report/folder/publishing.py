"""Move finished files into a folder without losing anything of the user's, wherever the run is killed.

A manifest holds the hash of each file that predcheck wrote. Only a file that still has its hash is
replaced or removed. The manifest takes in the new hashes before any file moves, and each move is atomic,
so after a kill every file is either the old one or the new one, and is known as such.
"""

import os
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from predcheck.errors import InputError
from predcheck.report.folder.files import (
    BACKUP,
    INCOMING,
    is_among,
    refuse_input,
    sha256,
    spare_beside,
    writing,
)
from predcheck.report.folder.manifest import Hashes, read_manifest, write_manifest
from predcheck.words import listing

_REPORT_MANIFEST = "_report/files.json"


@dataclass(frozen=True, kw_only=True)
class _Plan:
    """What is to happen in the folder, decided before anything there changes."""

    hashes_before: Hashes
    hashes_during: Hashes
    """Both the old and the new, as a kill may leave either."""
    hashes_after: Hashes
    set_aside: Mapping[Path, Path]
    """Edited files that are in the way of new ones, and the names under which they are kept."""
    to_remove: Sequence[Path]
    """Unedited files of an earlier run, which this one does not write."""
    left_in_place: Sequence[Path]
    """Other such files, which are edited or are inputs."""


def publish(
    built: Path,
    names: Sequence[str],
    target: Path,
    *,
    inputs: Sequence[Path] = (),
    manifest: str = _REPORT_MANIFEST,
) -> None:
    """Copy the named files from `built` to `target`, which must be `locked`. `inputs` are left alone."""
    # The reports go first: one that is open in Word is the likeliest to fail, and then nothing has moved.
    names = sorted(set(names), key=lambda name: (not name.startswith("report."), name))
    plan = _plan(built, names, target, inputs, manifest)
    folders = {(target / name).parent for name in (*plan.hashes_during, manifest)}
    try:
        _remove_spares(folders)
        for name in names:
            _copy_beside(built / name, target / name)
        write_manifest(target / manifest, plan.hashes_during)
        try:
            _replace_all([target / name for name in names], plan.set_aside)
        except BaseException:
            write_manifest(target / manifest, plan.hashes_before)
            raise
        for path in plan.to_remove:
            with writing(path):
                path.unlink()
        write_manifest(target / manifest, plan.hashes_after)
    finally:
        _remove_spares(folders)
    _say_kept(target, list(plan.set_aside.values()), "under other names")
    _say_kept(target, plan.left_in_place, "beside the new report")


def _plan(built: Path, names: Sequence[str], target: Path, inputs: Sequence[Path], manifest: str) -> _Plan:
    old = _known_files(target, manifest, names)
    new = {name: [sha256(built / name)] for name in names}
    old_or_new = {name: [*old.get(name, ()), *new.get(name, ())] for name in {*old, *new} - {manifest}}

    refuse_input(target / manifest, inputs)
    set_aside = {}
    for name in names:
        path = target / name
        refuse_input(path, inputs)
        if not os.path.lexists(path) or _has_hash(path, old_or_new[name]):
            continue
        if name not in old:
            raise InputError(
                f"{path} exists and predcheck did not write it. Move it, or choose another folder."
            )
        set_aside[path] = _free_name(path)

    to_remove = []
    left_in_place = []
    hashes_after = dict(new)
    for name in sorted(old_or_new):
        path = target / name
        if name in new or not path.is_file():
            continue
        if _has_hash(path, old_or_new[name]) and not is_among(path, inputs):
            to_remove.append(path)
        else:
            left_in_place.append(path)
            hashes_after[name] = []  # Without a hash, no later run removes it either.
    return _Plan(
        hashes_before=old,
        hashes_during=old_or_new,
        hashes_after=hashes_after,
        set_aside=set_aside,
        to_remove=to_remove,
        left_in_place=left_in_place,
    )


def _known_files(target: Path, manifest: str, names: Sequence[str]) -> Hashes:
    """What predcheck wrote into the folder before. If a report has lost its manifest, no hash is known."""
    hashes = read_manifest(target / manifest)
    if hashes is not None:
        return hashes
    manifest_is_damaged = (target / manifest).exists()
    holds_a_report = (target / "report.qmd").exists() and (target / "results.json").exists()
    if manifest_is_damaged or holds_a_report:
        return dict.fromkeys(names, ())
    return {}


def _has_hash(path: Path, hashes: Iterable[str]) -> bool:
    return path.is_file() and sha256(path) in hashes


def _free_name(path: Path) -> Path:
    """The first of report-kept-1.docx, report-kept-2.docx and so on that is not taken."""
    stem, dot, suffixes = path.name.partition(".")
    candidates = (path.with_name(f"{stem}-kept-{number}{dot}{suffixes}") for number in count(1))
    return next(candidate for candidate in candidates if not os.path.lexists(candidate))


def _remove_spares(folders: Iterable[Path]) -> None:
    """Spares, even those that a killed run left, are only ever copies of predcheck's own files."""
    for folder in folders:
        for spare in (*folder.glob(f".*{INCOMING}"), *folder.glob(f".*{BACKUP}")):
            spare.unlink()


def _copy_beside(source: Path, path: Path) -> None:
    with writing(path):
        path.parent.mkdir(exist_ok=True)
        shutil.copyfile(source, spare_beside(path, INCOMING))


def _replace_all(paths: Sequence[Path], set_aside: Mapping[Path, Path]) -> None:
    """Move each incoming file into place. If one fails, the others are put back."""
    backups: dict[Path, Path | None] = {}
    try:
        for path in paths:
            with writing(path):
                if path in set_aside:
                    backups[path] = path.rename(set_aside[path])
                elif path.exists():
                    backups[path] = Path(shutil.copy2(path, spare_beside(path, BACKUP)))
                else:
                    backups[path] = None
                spare_beside(path, INCOMING).replace(path)
    except BaseException:
        _put_back(backups)
        raise


def _put_back(backups: Mapping[Path, Path | None]) -> None:
    """A file without a backup did not exist before."""
    for path, backup in backups.items():
        with suppress(OSError):
            if backup:
                backup.replace(path)
            else:
                path.unlink()


def _say_kept(target: Path, paths: Sequence[Path], where: str) -> None:
    if not paths:
        return
    names = listing(path.relative_to(target).as_posix() for path in paths)
    files = f"Files in {target} that changed since predcheck wrote them, or may have,"
    print(f"{files} were kept {where}: {names}.", file=sys.stderr)
