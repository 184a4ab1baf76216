"""Command-line flags from the option models. A field's type decides what kind of flag it gets."""

import argparse
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic.fields import FieldInfo

from predcheck.data.tables.conditions import Conditions
from predcheck.options import Options
from predcheck.words import label

FlagHolder = argparse._ActionsContainer
"""A parser, or a group of its flags. argparse has no public name for this."""


def add_flags(
    holder: FlagHolder,
    model: type[Options],
    *,
    scope: str,
    prefix: str = "",
    fields: Collection[str] | None = None,
) -> None:
    """Add --PREFIXNAME for each of a model's fields, or for those listed in `fields`.

    `values_in` finds them again by their `scope`. A flag that the user leaves out has no value at all,
    since stating a default differs from stating nothing.
    """
    for name, field in model.model_fields.items():
        if fields is not None and name not in fields:
            continue
        if _takes_a_function(field):  # Only Python can give one.
            continue
        holder.add_argument(
            f"--{prefix}{name}".replace("_", "-"),
            dest=f"{scope}.{name}",
            default=argparse.SUPPRESS,
            help=_help(field),
            **_how_to_read(name, field),
        )


def values_in(given: argparse.Namespace, scope: str) -> dict[str, Any]:
    """The values of the flags in a scope that the user gave, by the names of their fields."""
    return {
        name.removeprefix(f"{scope}."): value
        for name, value in vars(given).items()
        if name.startswith(f"{scope}.")
    }


def add_output_flags(
    holder: FlagHolder, *, default_folder: str | None = None, default_format: str | None = None
) -> None:
    """Add -o and --format."""
    holder.add_argument(
        "-o",
        "--output",
        type=Path,
        default=default_folder,
        metavar="DIR",
        help=_with_default("The folder to write.", default_folder),
    )
    holder.add_argument(
        "--format",
        type=lambda text: text.lower().split(","),
        default=default_format,
        help=_with_default("Any of html,pdf,docx.", default_format),
    )


def _with_default(description: str, default: object) -> str:
    if not default:
        return description
    if isinstance(default, tuple | list):
        return f"{description} [{','.join(label(item) for item in default)}]"
    return f"{description} [{label(default)}]"


def _help(field: FieldInfo) -> str:
    default = None if field.is_required() else field.default
    return _with_default(field.description or "", default).replace("%", "%%")  # argparse formats with %.


def _how_to_read(name: str, field: FieldInfo) -> dict[str, Any]:
    """argparse's keywords for a flag. Values stay text, which the model then converts and validates."""
    if bool in _alternatives(field):
        return {"action": argparse.BooleanOptionalAction}
    keywords: dict[str, Any] = {"metavar": name.split("_")[-1].upper()}
    if _has_items_with_commas(field):
        keywords["action"] = "append"
    elif _is_a_list_of_names(field):
        keywords["action"] = "extend"
        keywords["type"] = _split_at_commas
    return keywords


def _alternatives(field: FieldInfo) -> tuple[Any, ...]:
    """A field's type, and the members of that type if it is a union such as `bool | None`."""
    return (field.annotation, *get_args(field.annotation))


def _takes_a_function(field: FieldInfo) -> bool:
    return any(get_origin(alternative) is Callable for alternative in _alternatives(field))


def _has_items_with_commas(field: FieldInfo) -> bool:
    """Whether the flag is repeated for each item, rather than split at commas.

    A condition may be "id not in 3, 5". A `dict` holds text to show, such as "WT=Weight, kg", whereas a
    `Mapping` pairs codes and names.
    """
    _, *condition_validators = get_args(Conditions)
    holds_conditions = all(validator in field.metadata for validator in condition_validators)
    return holds_conditions or get_origin(field.annotation) is dict


def _is_a_list_of_names(field: FieldInfo) -> bool:
    return get_origin(field.annotation) in (Sequence, Mapping) and get_args(field.annotation)[0] is str


def _split_at_commas(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]
