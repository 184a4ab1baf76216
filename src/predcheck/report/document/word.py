"""The little that predcheck reads and changes inside a Word file, which is a zip archive of XML."""

import re
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

_TITLE_MARK = b"REPORT-TITLE"
_LONGEST_RUNNING_TITLE = 90
"""In characters."""


def set_running_title(reference_doc: Path, title: str) -> None:
    """Put the title wherever a reference document has REPORT-TITLE, as in the header of its pages."""
    if len(title) > _LONGEST_RUNNING_TITLE:
        title = title[: _LONGEST_RUNNING_TITLE - 1] + "…"
    title = re.sub(r"[\x00-\x1f]", " ", title)  # XML cannot hold control characters.
    with zipfile.ZipFile(reference_doc) as archive:
        members = [(member, archive.read(member)) for member in archive.infolist()]
    with zipfile.ZipFile(reference_doc, "w") as archive:
        for member, content in members:
            archive.writestr(member, content.replace(_TITLE_MARK, escape(title).encode()))


def xml_parts(path: Path) -> list[bytes]:
    """The parts of a Word file that can hold text."""
    with zipfile.ZipFile(path) as archive:
        return [archive.read(name) for name in archive.namelist() if name.endswith(".xml")]
