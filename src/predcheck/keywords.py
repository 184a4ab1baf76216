"""The link between a public function's written-out keywords and the model of its options.

The signature is for readers, editors and type checkers. The model validates the values, and also gives
the flags and the keys of a spec. A test holds the two equal.
"""

import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from predcheck.errors import InputError
from predcheck.options import Options, validated
from predcheck.words import nearest

NamesLike = str | Iterable[str]
"""One name, or several."""
NumbersLike = float | str | Iterable[float]
"""One number, several, or several in one text with commas."""
LevelsLike = str | float | Iterable[str | float]
"""One value of a column, or several."""

Model = TypeVar("Model", bound=Options)
Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

_UNSTATED = object()


def _parameter_entries(model: type[Options]) -> list[str]:
    entries = []
    for name, field in model.model_fields.items():
        default = "required" if field.is_required() else f"default {field.default!r}"
        entries.append(f"{name} : {default}")
        entries.append(textwrap.indent(textwrap.fill(field.description or "", 84), "    "))
    return entries


def with_options(
    model: type[Options],
) -> Callable[[Callable[Arguments, Returned]], Callable[Arguments, Returned]]:
    """For a function whose keywords are the fields of `model`, and which reads them with `stated_options`.

    Stating the default differs from stating nothing: id="ID" needs that column, and bins="auto" overrides
    a PsN folder's bins. So a keyword that the caller leaves out reaches the function marked as unstated.
    The fields' descriptions are added to the docstring, which must end in its Parameters section.
    """

    def decorate(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
        parameters = inspect.signature(function).parameters

        @wraps(function)
        def call(*args: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
            for name in keywords:
                if name not in parameters:
                    raise InputError(f"{name} is not an option. {nearest(name, model.model_fields)}")
            for name in model.model_fields:
                keywords.setdefault(name, _UNSTATED)
            return function(*args, **keywords)

        call.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), *_parameter_entries(model)])
        return call

    return decorate


def stated_keywords(model: type[Options], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Of a function's `locals()`, the options that its caller gave."""
    return {name: arguments[name] for name in model.model_fields if arguments[name] is not _UNSTATED}


def stated_options(model: type[Model], arguments: Mapping[str, Any]) -> Model:
    """The validated options among a function's `locals()`."""
    return validated(model, stated_keywords(model, arguments))
