"""The list of the files that predcheck wrote into a folder, with their hashes."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from predcheck.report.folder.files import INCOMING, spare_beside, writing

Hashes = Mapping[str, Sequence[str]]
"""For each file, the hashes with which predcheck may have written it. None are known for a kept file."""

_VERSION = 2
# A manifest may come with someone else's spec, so it can name only files such as predcheck writes.
_ALLOWED_NAME = re.compile(r"((figures|tables|data|_report)/)?\w[\w .-]*")


def read_manifest(path: Path) -> Hashes | None:
    """The hashes in a manifest, or None if it is missing or damaged."""
    try:
        content = json.loads(path.read_bytes())
        if isinstance(content, list):  # Version 1 has names, but no hashes.
            content = {"files": dict.fromkeys(content, ())}
        hashes = {}
        for name, digests in content["files"].items():
            if _ALLOWED_NAME.fullmatch(name):
                hashes[name] = [str(digest) for digest in digests]
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        return None
    return hashes


def write_manifest(path: Path, hashes: Hashes) -> None:
    """Replace the manifest in one atomic move."""
    content = {"format_version": _VERSION, "files": dict(sorted(hashes.items()))}
    incoming = spare_beside(path, INCOMING)
    with writing(path):
        path.parent.mkdir(exist_ok=True)
        incoming.write_text(json.dumps(content, indent=1), encoding="utf-8")
        incoming.replace(path)
