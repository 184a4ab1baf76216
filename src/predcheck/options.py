"""Models of options. They validate values, and give the command's flags and the keys of a spec."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from predcheck.errors import InputError, UnusedOption
from predcheck.words import label, nearest


class Options(BaseModel):
    """The base of every model of options."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    def is_stated(self, name: str) -> bool:
        """Whether an option differs from its default."""
        return bool(getattr(self, name) != type(self).model_fields[name].default)

    def refuse_stated(self, names: Iterable[str], reason: str) -> None:
        """Refuse any of these options. `reason` completes the sentence "NAME has no use ..."."""
        for name in names:
            if self.is_stated(name):
                raise UnusedOption(name, reason)

    def refuse_unused(self) -> None:
        """Refuse the options that the others leave without effect."""


Model = TypeVar("Model", bound=Options)


def as_list(value: Any) -> tuple[Any, ...]:
    """The items of nothing, of one value or of several, as plain Python values."""
    if value is None:
        return ()
    if getattr(value, "dtype", None) == "float32":  # As text, 0.1 does not become 0.10000000149.
        value = value.astype(str).astype(float)
    if hasattr(value, "tolist"):  # An array, a series or a scalar of numpy's.
        value = value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, str):
        return tuple(value)
    return (value,)


def as_number_list(value: Any) -> tuple[Any, ...]:
    """As `as_list`, but a text is split at its commas, as on the command line."""
    if isinstance(value, str):
        return tuple(value.split(","))
    return as_list(value)


def group_name(key: object) -> str:
    """The name of a stratum that is given as one level, or as a level of each of its columns."""
    return ", ".join(label(level) for level in as_list(key))


def as_pairs(value: Any) -> dict[str, Any] | None:
    """A mapping, or items spelt KEY=VALUE as on the command line. None for anything else."""
    if isinstance(value, Mapping):
        return {group_name(key): item for key, item in value.items()}
    items = as_list(value)
    if not items or not all(isinstance(item, str) and "=" in item for item in items):
        return None
    pairs = [item.split("=", 1) for item in items]
    return {key.strip(): text.strip() for key, text in pairs}


Names = Annotated[
    Sequence[str], BeforeValidator(as_list, json_schema_input_type=str | float | list[str | float])
]
Numbers = Annotated[
    Sequence[float], BeforeValidator(as_number_list, json_schema_input_type=str | float | list[float])
]
Level = Annotated[float, Field(gt=0, lt=1)]
NumberOrColumn = Annotated[float | str, Field(union_mode="left_to_right")]


def _refuse_unknown_keys(model: type[Options], values: Mapping[str, Any], path: str) -> None:
    for key, value in values.items():
        if key not in model.model_fields:
            raise InputError(f"{path}{key} is not an option. {nearest(str(key), model.model_fields)}")
        nested = model.model_fields[key].annotation
        if isinstance(value, Mapping) and isinstance(nested, type) and issubclass(nested, Options):
            validated(nested, value, f"{path}{key}.")


def _first_problem(error: ValidationError, path: str) -> str:
    """pydantic's first complaint, as a sentence that names the option."""
    problem = error.errors()[0]
    reason = problem["msg"].removeprefix("Value error, ")
    if not problem["loc"]:  # Several options do not go together.
        return f"{path.rstrip('.')}: {reason}." if path else f"{reason}."
    key = problem["loc"][0]
    if problem["type"] == "missing":
        return f"{path}{key} is required."
    return f"{path}{key} is {problem['input']!r}: {reason}."


def validated(model: type[Model], values: Mapping[str, Any], path: str = "") -> Model:
    """Build options, or raise an error that says what is wrong. `path` is their place in a spec."""
    _refuse_unknown_keys(model, values, path)
    try:
        options = model(**values)
        options.refuse_unused()
    except UnusedOption as error:
        raise UnusedOption(error.name, error.reason, path) from None
    except ValidationError as error:
        raise InputError(_first_problem(error, path)) from None
    return options
