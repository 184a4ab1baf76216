"""The settings of a finished figure. Importing them does not load plotnine."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field

from predcheck.checks.shared.keys import Key
from predcheck.grammar.layers.headings import level_heading
from predcheck.options import Numbers, Options, as_list
from predcheck.words import label

_Range = Annotated[Numbers, Field(min_length=2, max_length=2)]


def _as_labels(value: Any) -> dict[str, Any]:
    """Take a mapping, or items spelt NAME=LABEL as on the command line."""
    if isinstance(value, Mapping):
        return {label(name): text for name, text in value.items()}
    return dict(item.split("=", 1) for item in as_list(value))


def _as_labels_by_column(value: Any) -> dict[str, dict[str, Any]]:
    """Take a mapping of mappings, or items spelt COLUMN:VALUE=LABEL,VALUE=LABEL."""
    if isinstance(value, Mapping):
        return {column: _as_labels(labels) for column, labels in value.items()}
    labels_by_column = {}
    for item in as_list(value):
        column, pairs = item.split(":", 1)
        labels_by_column[column] = _as_labels(pairs.split(","))
    return labels_by_column


class FigureSettings(Options):
    """What `plot`, the command line and a spec can set, and the names that follow from it."""

    x_label: str | None = Field(None, description="The title of the x axis, with its unit.")
    y_label: str | None = Field(None, description="The name and unit of the outcome.")
    labels: Annotated[dict[str, str], BeforeValidator(_as_labels)] = Field(
        {}, description="A name to show for each column, such as SEX=Sex."
    )
    value_labels: Annotated[dict[str, dict[str, str]], BeforeValidator(_as_labels_by_column)] = Field(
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
        """Give the settings for a figure whose axes are not the outcome's: no log scales and no limits."""
        return self.model_copy(update={"log_x": False, "log_y": False, "x_limits": None, "y_limits": None})

    def with_headings(self, key: Key, headings: Mapping[str, str]) -> Self:
        """Give the settings with a figure's own heading for each level of a key."""
        return self.model_copy(update={"value_labels": {**self.value_labels, key.name: dict(headings)}})

    def name_of(self, column: str) -> str:
        """Give the name to show for a column, whatever the case in which `labels` spells it."""
        for labelled_column, name in self.labels.items():
            if labelled_column.casefold() == column.casefold():
                return name
        return column

    def x_title(self, column: str) -> str:
        """Give the title of an x axis that shows this column."""
        return self.x_label or self.name_of(column)

    def y_title(self, column: str) -> str:
        """Give the name of the outcome, which is in this column."""
        return self.y_label or self.name_of(column)

    def subgroup(self, column: str, level: str) -> str:
        """Give a subgroup's name, as in "Stage: II". All subjects together have no level."""
        level_name = self.value_labels.get(column, {}).get(level, level)
        names = [name for name in (self.name_of(column), level_name) if name]
        return ": ".join(names)

    def heading_of(self, key: Key, level: object, levels: Sequence[object] = ()) -> str:
        """Give a key's level as a heading, in the user's own words if there are any."""
        text = label(level)
        for column, names in self.value_labels.items():
            if column.casefold() == key.name.casefold() and text in names:
                return names[text]
        return level_heading(key, level, self.name_of(key.name), levels=levels)
