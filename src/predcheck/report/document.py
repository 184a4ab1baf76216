"""Fill a template, render it with Quarto, and publish the result."""

import json
import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import jinja2
import pandas as pd
from jinja2.sandbox import SandboxedEnvironment

from predcheck.errors import InputError
from predcheck.report import quarto, template_safety
from predcheck.report.folder import locked, publish, writing
from predcheck.report.markdown import PLACEHOLDER, Markdown
from predcheck.report.spec import Output
from predcheck.resources import resource_folder

_ASSETS = ("text.lua", "layout.lua", "report.css", "page.typ", "typst-show.typ", "reference.docx")
_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")


def today() -> str:
    epoch = os.environ.get("SOURCE_DATE_EPOCH", "")
    return (
        (datetime.fromtimestamp(int(epoch), UTC) if epoch.isdecimal() else datetime.now()).date().isoformat()
    )


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run a label such as =1+1."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_START) else cell


def _with_running_title(reference: Path, title: str) -> None:
    with zipfile.ZipFile(reference) as archive:
        parts = [(member, archive.read(member)) for member in archive.infolist()]
    short = re.sub(r"[\x00-\x1f]", " ", title if len(title) <= 90 else title[:89] + "…")
    with zipfile.ZipFile(reference, "w") as archive:
        for member, content in parts:
            archive.writestr(member, content.replace(b"REPORT-TITLE", escape(short).encode()))


@dataclass
class Document:
    """A report being built in a temporary folder."""

    folder: Path
    output: Output
    base: Path
    """What the paths in `output` are relative to."""
    program: Path
    markdown: Markdown = field(default_factory=Markdown)
    files: list[str] = field(default_factory=list)
    deferred: list[Callable[[], object]] = field(default_factory=list)
    """Work that Quarto does not need, done while it runs."""

    def path(self, name: str) -> Path:
        self.files.append(name)
        (self.folder / name).parent.mkdir(exist_ok=True)
        return self.folder / name

    def write_json(self, name: str, content: Any) -> None:
        text = json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False)
        self.path(name).write_text(text + "\n", encoding="utf-8", newline="\n")

    def write_table(self, name: str, table: pd.DataFrame) -> None:
        text = {
            column: values.astype(object).map(_as_text)
            for column, values in table.items()
            if values.dtype.kind not in "fiub"
        }
        safe = table.assign(**text).rename(columns=_as_text)
        safe.to_csv(self.path(f"tables/{name}.csv"), index=False, lineterminator="\n")

    def _users_file(self, key: str, name: str, suffixes: tuple[str, ...]) -> Path:
        path = self.base / name
        if path.suffix.lower() not in suffixes or not path.is_file():
            raise InputError(f"{key} is {name!r}, which is not a {' or '.join(suffixes)} file that exists.")
        return path

    def _copy_assets(self, folders: list[Path], title: str) -> str:
        for name in _ASSETS:
            source = next(folder / name for folder in folders if (folder / name).exists())
            shutil.copyfile(source, self.path(f"_report/{name}"))
        reference = self.folder / "_report/reference.docx"
        if self.output.reference_doc:
            shutil.copyfile(
                self._users_file("output.reference_doc", self.output.reference_doc, (".docx",)), reference
            )
        try:
            _with_running_title(reference, title)
        except zipfile.BadZipFile as error:
            raise InputError(
                f"{self.output.reference_doc} is not a Word document. Save it again as .docx."
            ) from error
        if not self.output.logo:
            return ""
        logo = self._users_file("output.logo", self.output.logo, (".png", ".jpg", ".jpeg"))
        shutil.copyfile(logo, self.path(f"_report/logo{logo.suffix.lower()}"))
        return self.files[-1]

    def _filled(self, folders: list[Path], name: str, context: Mapping[str, Any]) -> str:
        # The sandbox keeps a template, like a spec, from running code. Quarto has its own use for {#.
        environment = SandboxedEnvironment(
            loader=jinja2.FileSystemLoader(folders),
            undefined=jinja2.StrictUndefined,
            comment_start_string="{##",
            trim_blocks=True,
            keep_trailing_newline=True,
        )
        try:
            return environment.get_template(name).render(context)
        except (jinja2.TemplateError, UnicodeError) as error:
            raise InputError(f"The template {name} cannot be filled: {error}.") from error

    def _filled_own(self, template: Path, title: str, context: Mapping[str, Any], is_trusted: bool) -> str:
        usual = resource_folder("templates")
        folders = [template.parent, usual]
        if is_trusted:
            for path in template.parent.glob("*.lua"):
                if path.name not in _ASSETS:
                    shutil.copyfile(path, self.path(path.name))
        else:
            for path in filter(Path.exists, (template.parent / name for name in _ASSETS)):
                template_safety.refuse_edited_code(path, usual / path.name)
        context = {**context, "logo": self._copy_assets(folders, title)}
        text = self._filled(folders, template.name, context)
        if is_trusted:
            return text
        return template_safety.made_safe(text, self._filled([usual], "_front.qmd", context), template.name)

    def render(self, template: str, title: str, context: Mapping[str, Any], is_trusted: bool = False) -> None:
        usual = resource_folder("templates")
        context = {**context, "title": self.markdown.whole(title)}
        if template.isalpha() and (usual / f"{template}.qmd").is_file():
            text = self._filled(
                [usual], f"{template}.qmd", {**context, "logo": self._copy_assets([usual], title)}
            )
        else:
            text = self._filled_own(
                self._users_file("template", template, (".qmd",)), title, context, is_trusted
            )
        self.path("report.qmd").write_text(re.sub(r"\n{3,}", "\n\n", text), encoding="utf-8", newline="\n")
        self.write_json("_report/strings.json", self.markdown.strings)
        quarto.render(
            self.program, self.folder, self.output.formats, lambda: [work() for work in self.deferred]
        )
        self.files += [f"report.{name}" for name in self.output.formats]
        self._refuse_placeholders()

    def _refuse_placeholders(self) -> None:
        pages = [
            path.read_bytes() for path in self.folder.glob("report.*") if path.suffix in (".html", ".typ")
        ]
        if "docx" in self.output.formats:
            with zipfile.ZipFile(self.folder / "report.docx") as archive:
                pages += [archive.read(name) for name in archive.namelist() if name.endswith(".xml")]
        typed = json.dumps(self.markdown.strings)
        left = {
            found.decode() for page in pages for found in re.findall(rb"%b\d+X" % PLACEHOLDER.encode(), page)
        }
        if any(placeholder not in typed for placeholder in left):
            raise InputError(
                "Some text was not filled into the report. An edited template must keep its filters."
            )


@contextmanager
def new_document(target: Path, output: Output, base: Path, inputs: Sequence[Path] = ()) -> Iterator[Document]:
    """Publishes on leaving; after an error, any earlier report stays as it was. `inputs` are left alone."""
    program = quarto.find_quarto(output.formats)
    with locked(target), tempfile.TemporaryDirectory(prefix="predcheck-") as folder:
        document = Document(Path(folder), output, base, program)
        with writing(Path(folder)):
            yield document
        publish(document.folder, document.files, target, inputs)
