"""Options are declared once, as fields; Python keywords, flags and spec keys derive from them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from predcheck.errors import InputError, UnusedOption
from predcheck.words import label, nearest


class Options(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    def is_stated(self, name: str) -> bool:
        """Whether an option differs from its default."""
        return bool(getattr(self, name) != type(self).model_fields[name].default)

    def refuse_stated(self, names: Iterable[str], reason: str) -> None:
        """`reason` completes the sentence "NAME has no use ..."."""
        for name in filter(self.is_stated, names):
            raise UnusedOption(name, reason)

    def refuse_unused(self) -> None:
        """Refuse the options that the others leave without effect."""


Model = TypeVar("Model", bound=Options)


def as_list(value: Any) -> Any:
    if value is None:
        return ()
    if getattr(value, "dtype", None) == "float32":  # As text, 0.1 does not become 0.10000000149.
        value = value.astype(str).astype(float)
    if hasattr(value, "tolist"):
        value = value.tolist()
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def as_number_list(value: Any) -> Any:
    return as_list(value.split(",") if isinstance(value, str) else value)


def as_pairs(value: Any) -> dict[str, Any] | None:
    """A mapping, or items spelt KEY=VALUE as on the command line. None for anything else."""
    if isinstance(value, Mapping):
        return {", ".join(map(label, as_list(key))): item for key, item in value.items()}
    items = as_list(value)
    if items and all(isinstance(item, str) and "=" in item for item in items):
        return {key.strip(): item.strip() for key, item in (item.split("=", 1) for item in items)}
    return None


Names = Annotated[
    Sequence[str], BeforeValidator(as_list, json_schema_input_type=str | float | list[str | float])
]
Numbers = Annotated[
    Sequence[float], BeforeValidator(as_number_list, json_schema_input_type=str | float | list[float])
]
Level = Annotated[float, Field(gt=0, lt=1)]
NumberOrColumn = Annotated[float | str, Field(union_mode="left_to_right")]


def validated(model: type[Model], values: Mapping[str, Any], path: str = "") -> Model:
    """Build options, or raise an error that gives the key's path and the nearest valid name."""
    for key in values:
        if key not in model.model_fields:
            raise InputError(f"{path}{key} is not an option. {nearest(str(key), model.model_fields)}")
        nested = model.model_fields[key].annotation
        if isinstance(values[key], Mapping) and isinstance(nested, type) and issubclass(nested, Options):
            validated(nested, values[key], f"{path}{key}.")
    try:
        options = model(**values)
        options.refuse_unused()
    except UnusedOption as error:
        raise UnusedOption(error.name, error.reason, path) from None
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"][:1]))
        reason = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "missing":
            raise InputError(f"{path}{key} is required.") from None
        raise InputError(
            f"{path}{key} is {problem['input']!r}: {reason}."
            if key
            else f"{path.rstrip('.')}{': ' * bool(path)}{reason}."
        ) from None
    return options
