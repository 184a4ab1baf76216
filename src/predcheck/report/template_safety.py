"""What a template may hold unless its user trusts it. A spec from someone else must be safe to run.

Quarto has many ways to run code or read files, so this lists what is known to be harmless.
"""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from predcheck.errors import InputError

FLAG = "--trust-template"
_LOOKS = frozenset(
    """
    title subtitle author date date-format abstract lang keywords toc toc-depth toc-title toc-location
    number-sections number-depth fontsize mainfont monofont linestretch papersize fig-cap-location
    tbl-cap-location page-layout
    """.split()  # noqa: SIM905
)
_PLAIN_VALUE = re.compile(r"(\w[\w .,:;'’%()-]*)?")
_FRONT_MATTER = re.compile(r"\s*---\n(.*?)\n---\n", re.DOTALL)
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_IN_BODY = {
    "a line of three dashes, which may open a block of options": r"(?m)^[^\w|]*(?<!-)---[ \t]*$",
    "a shortcode": r"\{\{+<(?! pagebreak >\}\})",
    "a code cell or raw block": r"[`~][ \t]*\{",
    "raw HTML": r"<(?!br ?/?>)[a-zA-Z/?!]",
    "an image from elsewhere": r"!\[(?![^\]\[\\`]*\]\((figures|_report)/\w[\w.-]*\))",
    "an active attribute": r"(?i)\{[^}]*\b(on\w+|src\w*|href|style|file|poster|data[\w-]*)\s*=",
    "a link that runs a script": r"(?i)script:",
}
_IN_CSS = re.compile(rb"(?i)url\(|@import|[<\\]")


def _refusal(name: str, what: str) -> InputError:
    return InputError(
        f"The template {name} has {what}, which could run code or read your files. If you trust it, add "
        f"{FLAG} to the command."
    )


def refuse_edited_code(own: Path, original: Path) -> None:
    """For one of the files beside a template. An unchanged copy is predcheck's own code."""
    content = own.read_bytes()
    if own.suffix == ".docx" or content.splitlines() == original.read_bytes().splitlines():
        return
    if own.suffix != ".css" or _IN_CSS.search(content):
        raise _refusal(f"in {own.parent.name or '.'}", f"a changed {own.name} beside it")


def _is_plain(value: Any) -> bool:
    values = value if isinstance(value, list) else [value]
    return all(not isinstance(each, dict | list) and _PLAIN_VALUE.fullmatch(str(each)) for each in values)


def _unsafe_keys(own: Mapping[Any, Any], original: Mapping[Any, Any]) -> Iterator[str]:
    """Those that are added, changed or removed, and are not a matter of looks."""
    for key in dict.fromkeys([*own, *original]):
        value, usual = own.get(key), original.get(key)
        if isinstance(value, dict) and isinstance(usual, dict):
            yield from _unsafe_keys(value, usual)
        elif (value != usual or key not in original) and not (key in _LOOKS and _is_plain(value)):
            yield str(key)


def _split(text: str, name: str) -> tuple[dict[Any, Any], str]:
    found = _FRONT_MATTER.match(text)
    try:
        options = YAML(typ="safe", pure=True).load(found[1]) if found else None
    except (YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"The options at the top of the template {name} are not valid YAML.") from error
    if not found or not isinstance(options, dict):
        raise InputError(f'The template {name} must start with {{% include "_front.qmd" %}}.')
    return options, text[found.end() :]


def made_safe(text: str, original_front: str, name: str) -> str:
    """The filled template, if it is harmless. `original_front` is predcheck's own front matter, filled."""
    options, body = _split(text, name)
    usual, _ = _split(original_front, name)
    for key in _unsafe_keys(options, usual):
        raise _refusal(name, f"its own option {key!r}")
    # Quarto looks for options after removing comments, which could otherwise hide their dashes.
    body = "\n".join(_COMMENT.sub("", body).splitlines()) + "\n"
    for what, pattern in _IN_BODY.items():
        if re.search(pattern, body):
            raise _refusal(name, what)
    # Written anew, the options cannot mean one thing to this parser and another to Quarto's.
    lines = [
        f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False, default=str)}"
        for key, value in options.items()
    ]
    return "\n".join(["---", *lines, "---", body])
