"""Find a report's template and the files that go with it, and fill it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from predcheck.errors import InputError
from predcheck.report.document import template_safety
from predcheck.resources import resource_folder

ASSETS = ("text.lua", "layout.lua", "report.css", "page.typ", "typst-show.typ", "reference.docx")
"""The files that the front matter names. A copy beside a user's template replaces the built-in one."""
_BUILT_IN_FOLDER = resource_folder("templates")


def file_named_in_spec(key: str, name: str, *, base: Path, suffixes: tuple[str, ...]) -> Path:
    """The file that a key of the spec names, relative to `base`."""
    path = base / name
    if path.suffix.lower() not in suffixes or not path.is_file():
        raise InputError(f"{key} is {name!r}, which is not a {' or '.join(suffixes)} file that exists.")
    return path


@dataclass(frozen=True, kw_only=True)
class Template:
    """A .qmd file with Jinja tags. What it includes is looked for beside it, and then among the built-in."""

    path: Path
    is_trusted: bool
    """An untrusted template may change only words and looks."""

    @classmethod
    def named(cls, name: str, *, base: Path = Path(), is_trusted: bool = False) -> Self:
        """A built-in template, or else the user's file of that name, relative to `base`."""
        built_in = _BUILT_IN_FOLDER / f"{name}.qmd"
        if name.isalpha() and built_in.is_file():
            return cls(path=built_in, is_trusted=True)
        path = file_named_in_spec("template", name, base=base, suffixes=(".qmd",))
        return cls(path=path, is_trusted=is_trusted)

    def asset(self, name: str) -> Path:
        """The file to use for one of `ASSETS`."""
        beside = self.path.parent / name
        built_in = _BUILT_IN_FOLDER / name
        if not beside.exists():
            return built_in
        if not self.is_trusted:
            template_safety.refuse_link_to_elsewhere(beside, self.path.parent)
            template_safety.refuse_edited_code(beside, built_in)
        return beside

    def extra_filters(self) -> list[Path]:
        """The user's own Lua files, which only a trusted template may run."""
        if not self.is_trusted:
            return []
        return [path for path in self.path.parent.glob("*.lua") if path.name not in ASSETS]

    def filled(self, context: Mapping[str, Any]) -> str:
        """The Markdown for Quarto."""
        built_in_loader = jinja2.FileSystemLoader(_BUILT_IN_FOLDER)
        text = _fill(self.path.name, jinja2.ChoiceLoader([self._loader(), built_in_loader]), context)
        if self.is_trusted:
            return text
        built_in_front = _fill("_front.qmd", built_in_loader, context)
        return template_safety.made_safe(text, built_in_front=built_in_front, template=self.path.name)

    def _loader(self) -> jinja2.BaseLoader:
        if self.is_trusted:
            return jinja2.FileSystemLoader(self.path.parent)
        return template_safety.FolderLoader(self.path.parent)


def _fill(name: str, loader: jinja2.BaseLoader, context: Mapping[str, Any]) -> str:
    # The sandbox keeps a template, like a spec, from running code.
    environment = SandboxedEnvironment(
        loader=loader,
        undefined=jinja2.StrictUndefined,
        comment_start_string="{##",  # Quarto has its own use for {#.
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    try:
        return environment.get_template(name).render(context)
    except (jinja2.TemplateError, UnicodeError) as error:
        raise InputError(f"The template {name} cannot be filled: {error}.") from error
