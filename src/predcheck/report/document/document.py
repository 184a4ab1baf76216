"""Build a report's files in a temporary folder, render them with Quarto, and publish them."""

import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from predcheck.errors import InputError
from predcheck.report import quarto
from predcheck.report.document import word
from predcheck.report.document.markdown import PLACEHOLDER, Markdown
from predcheck.report.document.template import ASSETS, Template, file_named_in_spec
from predcheck.report.folder.files import writing
from predcheck.report.folder.lock import locked
from predcheck.report.folder.publishing import publish
from predcheck.report.spec import Output

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _not_a_formula(value: Any) -> Any:
    """A spreadsheet would run a label such as =1+1, unless an apostrophe marks it as text."""
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value


@dataclass(kw_only=True)
class Document:
    """A report being built in a temporary folder."""

    folder: Path
    output: Output
    base: Path
    """What the paths in `output` are relative to."""
    renderer: quarto.Quarto
    markdown: Markdown = field(default_factory=Markdown)
    files: list[str] = field(default_factory=list)
    """The names of the files to publish, relative to the folder."""
    deferred: list[Callable[[], object]] = field(default_factory=list)
    """Work that Quarto does not need, done while it runs."""

    def new_file(self, name: str) -> Path:
        """Where to write a file that is to be published."""
        self.files.append(name)
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        return path

    def write_json(self, name: str, content: object) -> None:
        """Write strict JSON, with the same bytes on every system."""
        text = json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False)
        self.new_file(name).write_text(text + "\n", encoding="utf-8", newline="\n")

    def write_table(self, name: str, table: pd.DataFrame) -> None:
        """Write tables/NAME.csv, which is safe to open in a spreadsheet."""
        text_columns = {}
        for column in table.columns:
            if table[column].dtype.kind not in "fiub":
                text_columns[column] = table[column].astype(object).map(_not_a_formula)
        safe = table.assign(**text_columns).rename(columns=_not_a_formula)
        safe.to_csv(self.new_file(f"tables/{name}.csv"), index=False, lineterminator="\n")

    def render(self, template: Template, *, title: str, context: Mapping[str, Any]) -> None:
        """Fill the template with the context, and have Quarto write the report in each format."""
        self._copy_template_files(template)
        self._prepare_reference_doc(title)
        logo = self._copy_logo()
        text = template.filled({**context, "title": self.markdown.whole(title), "logo": logo})
        text = re.sub(r"\n{3,}", "\n\n", text)  # Parts that are empty leave runs of blank lines.
        self.new_file("report.qmd").write_text(text, encoding="utf-8", newline="\n")
        self.write_json("_report/strings.json", self.markdown.strings)

        quarto.render(self.renderer.program, self.folder, self.output.formats, self._do_deferred_work)
        self.files += [f"report.{suffix}" for suffix in self.output.formats]
        self._refuse_placeholders()

    def _do_deferred_work(self) -> None:
        for work in self.deferred:
            work()

    def _copy_template_files(self, template: Template) -> None:
        for name in ASSETS:
            shutil.copyfile(template.asset(name), self.new_file(f"_report/{name}"))
        for path in template.extra_filters():
            shutil.copyfile(path, self.new_file(path.name))

    def _prepare_reference_doc(self, title: str) -> None:
        """Word takes its styles and page headers from this file. The spec's replaces the template's."""
        copy = self.folder / "_report/reference.docx"
        stated = self.output.reference_doc
        if stated:
            source = file_named_in_spec("output.reference_doc", stated, base=self.base, suffixes=(".docx",))
            shutil.copyfile(source, copy)
        try:
            word.set_running_title(copy, title)
        except zipfile.BadZipFile as error:
            name = stated or "The template's reference.docx"
            raise InputError(f"{name} is not a Word document. Save it again as .docx.") from error

    def _copy_logo(self) -> str:
        """The logo's name in the report's folder, which is empty if there is none."""
        if not self.output.logo:
            return ""
        suffixes = (".png", ".jpg", ".jpeg")
        source = file_named_in_spec("output.logo", self.output.logo, base=self.base, suffixes=suffixes)
        name = f"_report/logo{source.suffix.lower()}"
        shutil.copyfile(source, self.new_file(name))
        return name

    def _refuse_placeholders(self) -> None:
        """Refuse a report in which a placeholder is left. A PDF is checked through its Typst source."""
        paths = [self.folder / "report.html", self.folder / "report.typ"]
        outputs = [path.read_bytes() for path in paths if path.exists()]
        if "docx" in self.output.formats:
            outputs += word.xml_parts(self.folder / "report.docx")
        # The user's own text may look like a placeholder, and is then rightly in the output.
        users_text = json.dumps(self.markdown.strings)
        for output in outputs:
            placeholders = PLACEHOLDER.findall(output.decode(errors="replace"))
            if any(placeholder not in users_text for placeholder in placeholders):
                raise InputError(
                    "Some text was not filled into the report. An edited template must keep its filters."
                )


@contextmanager
def new_document(
    target: Path, output: Output, *, base: Path = Path(), inputs: Sequence[Path] = ()
) -> Iterator[Document]:
    """A document that is published to `target` when the block ends.

    After an error, any earlier report stays as it was. `inputs` are never replaced or removed.
    """
    renderer = quarto.choose_quarto(output.formats)
    with locked(target), tempfile.TemporaryDirectory(prefix="predcheck-") as folder:
        document = Document(folder=Path(folder), output=output, base=base, renderer=renderer)
        with writing(document.folder):
            yield document
        publish(document.folder, document.files, target, inputs=inputs)
