"""What a template may hold unless its user trusts it. A spec from someone else must be safe to run.

Quarto has many ways to run code or read files, so this lists what is known to be harmless.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import jinja2
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from predcheck.errors import InputError

# Quarto's options that change only how a report looks, so long as their values are plain.
_OPTIONS_OF_LOOKS = frozenset(
    """
    title subtitle author date date-format abstract lang keywords toc toc-depth toc-title toc-location
    number-sections number-depth fontsize mainfont monofont linestretch papersize fig-cap-location
    tbl-cap-location page-layout
    """.split()  # noqa: SIM905
)
_PLAIN_VALUE = re.compile(r"(\w[\w .,:;'’%()-]*)?")
_FRONT_MATTER = re.compile(r"\s*---\n(.*?)\n---\n", re.DOTALL)
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_UNSAFE_IN_BODY = {
    "a line of three dashes, which may open a block of options": r"(?m)^[^\w|]*(?<!-)---[ \t]*$",
    "a shortcode": r"\{\{+<(?! pagebreak >\}\})",
    "a code cell or raw block": r"[`~][ \t]*\{",
    "raw HTML": r"<(?!br ?/?>)[a-zA-Z/?!]",
    "an image from elsewhere": r"!\[(?![^\]\[\\`]*\]\((figures|_report)/\w[\w.-]*\))",
    "an active attribute": r"(?i)\{[^}]*\b(on\w+|src\w*|href|style|file|poster|data[\w-]*)\s*=",
    "a link that runs a script": r"(?i)script:",
}
# What loads a file, ends the style element, or could spell either of those with escapes.
_UNSAFE_IN_CSS = re.compile(rb"(?i)url\(|@import|[<\\]")


def _refusal(template: str, what: str) -> InputError:
    return InputError(
        f"The template {template} has {what}, which could run code or read your files. If you trust it, add "
        "--trust-template to the command."
    )


def refuse_link_to_elsewhere(path: Path, folder: Path) -> None:
    """Refuse a file in a template's folder that symbolic links lead out of it, to any file of the user's."""
    if not path.resolve().is_relative_to(folder.resolve()):
        raise _refusal(f"in {folder.name or '.'}", f"{path.name} as a link to another folder")


class FolderLoader(jinja2.FileSystemLoader):
    """Loads an untrusted template and what it includes, but only .qmd files within its own folder."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._folder = folder

    def get_source(
        self, environment: jinja2.Environment, template: str
    ) -> tuple[str, str, Callable[[], bool]]:
        source, file, is_up_to_date = super().get_source(environment, template)
        refuse_link_to_elsewhere(Path(file), self._folder)
        # The folder may be the user's home or downloads, where any other file could be private.
        if Path(file).resolve().suffix.lower() != ".qmd":
            raise _refusal(f"in {self._folder.name or '.'}", f"{template} among the files that it includes")
        return source, file, is_up_to_date


def refuse_edited_code(asset: Path, built_in: Path) -> None:
    """Refuse a file beside a template, unless it holds only styles or is a copy of the built-in one."""
    content = asset.read_bytes()
    if asset.suffix == ".docx":
        return
    if asset.suffix == ".css" and not _UNSAFE_IN_CSS.search(content):
        return
    # A checkout on Windows may have changed the ends of the lines.
    if content.splitlines() != built_in.read_bytes().splitlines():
        raise _refusal(f"in {asset.parent.name or '.'}", f"a changed {asset.name} beside it")


def made_safe(filled: str, *, built_in_front: str, template: str) -> str:
    """A filled template as Quarto may be given it, if it is harmless.

    `built_in_front` is predcheck's own front matter, filled with the same values.
    """
    options, body = _options_and_body(filled, template)
    built_in_options, _ = _options_and_body(built_in_front, template)
    unsafe_options = list(_unsafe_options(options, built_in_options))
    if unsafe_options:
        raise _refusal(template, f"its own option {unsafe_options[0]!r}")

    # Quarto looks for options after removing comments, which could otherwise hide their dashes.
    body = _COMMENT.sub("", body)
    body = "\n".join(body.splitlines()) + "\n"
    for what, pattern in _UNSAFE_IN_BODY.items():
        if re.search(pattern, body):
            raise _refusal(template, what)

    # Written anew as JSON, the options cannot mean one thing to this parser and another to Quarto's.
    option_lines = [
        f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False, default=str)}"
        for key, value in options.items()
    ]
    return "\n".join(["---", *option_lines, "---", body])


def _options_and_body(text: str, template: str) -> tuple[dict[Any, Any], str]:
    no_options = InputError(f'The template {template} must start with {{% include "_front.qmd" %}}.')
    front_matter = _FRONT_MATTER.match(text)
    if not front_matter:
        raise no_options
    try:
        options = YAML(typ="safe", pure=True).load(front_matter[1])
    except (YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"The options at the top of the template {template} are not valid YAML.") from error
    if not isinstance(options, dict):
        raise no_options
    return options, text[front_matter.end() :]


def _unsafe_options(options: Mapping[Any, Any], built_in: Mapping[Any, Any]) -> Iterator[str]:
    """The options, at any depth, that are added, changed or removed, and are not a matter of looks."""
    for key in dict.fromkeys([*options, *built_in]):
        value = options.get(key)
        built_in_value = built_in.get(key)
        if isinstance(value, dict) and isinstance(built_in_value, dict):
            yield from _unsafe_options(value, built_in_value)
            continue
        is_unchanged = key in built_in and value == built_in_value
        is_a_matter_of_looks = key in _OPTIONS_OF_LOOKS and _is_plain(value)
        if not is_unchanged and not is_a_matter_of_looks:
            yield str(key)


def _is_plain(value: object) -> bool:
    """Whether it is ordinary words or a number, or a flat list of such."""
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, dict | list) for item in items):
        return False
    return all(_PLAIN_VALUE.fullmatch(str(item)) for item in items)
