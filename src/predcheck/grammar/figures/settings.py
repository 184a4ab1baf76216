"""The settings of a finished figure. Importing them does not load plotnine."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from predcheck.checks.shared.keys import Key
from predcheck.grammar.layers.text.headings import level_heading
from predcheck.options import Names, Numbers, Options, as_list
from predcheck.words import label

_Range = Annotated[Numbers, Field(min_length=2, max_length=2)]


def _as_labels(value: Any) -> dict[str, Any]:
    """Take a mapping, or items spelt NAME=LABEL as on the command line."""
    if isinstance(value, Mapping):
        return {label(name): text for name, text in value.items()}
    items = as_list(value)
    if not all(isinstance(item, str) and "=" in item for item in items):
        raise ValueError("Give a mapping, or items spelt NAME=TEXT")
    return dict(item.split("=", 1) for item in items)


def _as_labels_by_column(value: Any) -> dict[str, dict[str, Any]]:
    """Take a mapping of mappings, or items spelt COLUMN:VALUE=LABEL,VALUE=LABEL."""
    if isinstance(value, Mapping):
        return {column: _as_labels(labels) for column, labels in value.items()}
    labels_by_column = {}
    for item in as_list(value):
        column, pairs = item.split(":", 1)
        labels_by_column[column] = _as_labels(pairs.split(","))
    return labels_by_column


_TextByName = Annotated[dict[str, str], BeforeValidator(_as_labels)]


class FigureSettings(Options):
    """What `plot`, the command line and a spec can set, and the names that follow from it."""

    x_label: str | None = Field(None, description="The title of the x axis, with its unit.")
    y_label: str | None = Field(None, description="The name and unit of the outcome.")
    labels: _TextByName = Field({}, description="A name to show for each column, such as SEX=Sex.")
    value_labels: Annotated[dict[str, dict[str, str]], BeforeValidator(_as_labels_by_column)] = Field(
        {}, description="A name to show for each value of a column, in order, such as SEX:1=Male,2=Female."
    )
    log_x: bool = Field(False, description="Use a logarithmic x axis.")
    log_y: bool = Field(False, description="Use a logarithmic y axis.")
    x_limits: _Range | None = Field(None, description="The range of the x axis.")
    y_limits: _Range | None = Field(None, description="The range of the y axis.")
    x_breaks: Numbers = Field((), description="The places of the ticks on the x axis.")
    y_breaks: Numbers = Field((), description="The places of the ticks on the y axis.")
    visits: bool = Field(False, description="Name the bins of a text column on the x axis, evenly spaced.")
    free_scales: bool | None = Field(None, description="Give each panel its own y axis.")
    free_x: bool | None = Field(None, description="Give each panel its own x axis.")
    columns: int | None = Field(None, ge=1, le=12, description="The number of panels in a row.")
    grid: Names = Field(
        (), max_length=2, description="Set the panels in a grid: what makes its rows, then its columns."
    )
    width: float = Field(6.5, ge=2, le=25, description="The width in inches.")
    height: float | None = Field(None, ge=1.5, le=25, description="The height in inches.")
    bands: Literal["ribbon", "box"] = Field(
        "ribbon", description="Join the bins' bands, or draw a box for each."
    )
    points: bool = Field(True, description="Draw individual data points.")
    envelope: bool = Field(False, description="Draw the global envelope.")
    hide: Names = Field((), description="Parts to leave out, such as counts, outside or legend.")
    show: Names = Field((), description="Parts to draw that the figure or its style leaves out.")
    cumulative_incidence: bool = Field(False, description="Draw one minus the Kaplan-Meier curve.")
    style: Literal["default", "psn"] = Field(
        "default", description="psn gives the classic look: red lines, with red and blue boxes."
    )
    colors: _TextByName = Field(
        {}, description="A colour for a part, a legend entry or a model, such as observed=red."
    )
    legend: _TextByName = Field(
        {}, description="Words for a legend entry or a model, such as observed=Data. Empty ones drop its key."
    )
    font: str | None = Field(None, description="The name of an installed font.")
    font_size: float | None = Field(None, ge=4, le=40, description="The size of the axis titles, in points.")
    page: int | None = Field(None, ge=1, description="Draw only this page of a figure with many panels.")

    @model_validator(mode="before")
    @classmethod
    def _give_psn_its_boxes(cls, values: Any) -> Any:
        if isinstance(values, Mapping) and values.get("style") == "psn":
            return {"bands": "box", **values}
        return values

    def refuse_unused(self) -> None:
        if self.grid:
            self.refuse_stated(["columns"], "beside grid, which decides the columns")
        if self.visits:
            self.refuse_stated(["x_breaks", "log_x"], "beside visits, which places the ticks")
        if set(self.hide) & set(self.show):
            self.refuse_stated(["show"], "for a part that is also in hide")
        if "envelope" in self.hide:
            self.refuse_stated(["envelope"], "while it is also in hide")

    @property
    def stated_names(self) -> list[str]:
        """The settings that differ from their defaults."""
        return [name for name in type(self).model_fields if self.is_stated(name)]

    def without(self, names: Iterable[str]) -> Self:
        """Give the settings with these back at their defaults."""
        fields = type(self).model_fields
        return self.model_copy(update={name: fields[name].default for name in names})

    def with_headings(self, key: Key, headings: Mapping[str, str]) -> Self:
        """Give the settings with a figure's own heading for each level of a key."""
        others = {
            column: names
            for column, names in self.value_labels.items()
            if column.casefold() != key.name.casefold()
        }
        return self.model_copy(update={"value_labels": {**others, key.name: dict(headings)}})

    def names_of_levels(self, column: str) -> Mapping[str, str]:
        """Give the names to show for a column's values, whatever the case in which it is spelt."""
        for labelled_column, names in self.value_labels.items():
            if labelled_column.casefold() == column.casefold():
                return names
        return {}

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
        level_name = self.names_of_levels(column).get(level, level)
        names = [name for name in (self.name_of(column), level_name) if name]
        return ": ".join(names)

    def heading_of(
        self, key: Key, level: object, levels: Iterable[object] = (), *, unit: str | None = None
    ) -> str:
        """Give one of a key's `levels` as a heading, in the user's own words if there are any."""
        names = self.names_of_levels(key.name)
        if label(level) in names:
            return names[label(level)]
        return level_heading(key, level, self.name_of(key.name), levels=levels, unit=unit)
