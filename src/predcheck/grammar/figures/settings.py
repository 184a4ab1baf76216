"""The settings of a finished figure. Importing them does not load plotnine."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field

from predcheck.checks.shared.keys import Key
from predcheck.options import Numbers, Options, as_list
from predcheck.words import label

_Range = Annotated[Numbers, Field(min_length=2, max_length=2)]


def _pairs(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {label(key): item for key, item in value.items()}
    return dict(item.split("=", 1) for item in as_list(value))


def _pairs_by_column(value: Any) -> Any:
    if not isinstance(value, Mapping):
        value = {
            column: pairs.split(",") for column, pairs in (item.split(":", 1) for item in as_list(value))
        }
    return {column: _pairs(pairs) for column, pairs in value.items()}


class FigureSettings(Options):
    x_label: str | None = Field(None, description="The title of the x axis, with its unit.")
    y_label: str | None = Field(None, description="The name and unit of the outcome.")
    labels: Annotated[dict[str, str], BeforeValidator(_pairs)] = Field(
        {}, description="A name to show for each column, such as SEX=Sex."
    )
    value_labels: Annotated[dict[str, dict[str, str]], BeforeValidator(_pairs_by_column)] = Field(
        {}, description="A name to show for each value of a column, such as SEX:1=Male,2=Female."
    )
    log_x: bool = Field(False, description="Use a logarithmic x axis.")
    log_y: bool = Field(False, description="Use a logarithmic y axis.")
    x_limits: _Range | None = Field(None, description="The range of the x axis.")
    y_limits: _Range | None = Field(None, description="The range of the y axis.")
    free_scales: bool | None = Field(None, description="Give each panel its own y axis.")
    columns: int | None = Field(None, ge=1, le=12, description="The number of panels in a row.")
    width: float = Field(6.5, ge=2, le=25, description="The width in inches.")
    height: float | None = Field(None, ge=1.5, le=25, description="The height in inches.")
    bands: Literal["ribbon", "box"] = Field(
        "ribbon", description="Join the bins' bands, or draw a box for each."
    )
    points: bool = Field(True, description="Draw individual data points.")
    envelope: bool = Field(False, description="Draw the global envelope.")
    page: int | None = Field(None, ge=1, description="Draw only this page of a figure with many panels.")

    def without_axes(self) -> Self:
        """For a figure whose axes are not the outcome's."""
        return self.model_copy(update={"log_x": False, "log_y": False, "x_limits": None, "y_limits": None})

    def name_of(self, column: str) -> str:
        return next(
            (name for key, name in self.labels.items() if key.casefold() == column.casefold()), column
        )

    def subgroup(self, column: str, level: str) -> str:
        return ": ".join(
            filter(None, [self.name_of(column), self.value_labels.get(column, {}).get(level, level)])
        )

    def heading_of(self, key: Key, level: object) -> str:
        """A key's level as a heading. A bare number or letter means nothing without its column."""
        text = label(level)
        for column, names in self.value_labels.items():
            if column.casefold() == key.name.casefold() and text in names:
                return names[text]
        is_a_word = sum(map(str.isalpha, text)) > 3
        if is_a_word or key.label == "":
            return text
        if key.label:
            return f"{key.label} {text}"
        return f"{self.name_of(key.name)} = {text}"

    def level_of(self, column: str, value: object) -> str:
        """A value as a heading. A bare number or letter means nothing without its column."""
        text = label(value)
        names = next(
            (names for key, names in self.value_labels.items() if key.casefold() == column.casefold()), {}
        )
        if text in names:
            return names[text]
        if column in ("state", "model", "panel", "score") or sum(map(str.isalpha, text)) > 3:
            return text
        if column in ("horizon", "bin", "subject"):
            return f"{column.capitalize()} {text}"
        return f"{self.name_of(column)} = {text}"
