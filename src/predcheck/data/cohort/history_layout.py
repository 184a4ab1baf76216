"""What a user can state about the columns and codes of an event history."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from predcheck.options import Names, Options, as_list, as_pairs
from predcheck.words import label


def _code_names(value: object) -> dict[str, str]:
    """The name of each code, from a mapping, from items such as "1=Relapse", or from names for 1, 2, ..."""
    pairs = as_pairs(value)
    if pairs is None:
        pairs = {str(code): name for code, name in enumerate(as_list(value), 1)}
    return {label(code): label(name) for code, name in pairs.items()}


def _codes(value: object) -> tuple[str, ...]:
    """One code or several, as text."""
    return tuple(label(code) for code in as_list(value))


class HistoryLayout(Options):
    id: str | None = Field(None, description="The subject column (id).")
    start: str | None = Field(
        None, description="When a stay, or a subject's follow-up, starts (start, tstart)."
    )
    stop: str | None = Field(None, description="When a stay ends (stop, tstop).")
    from_state: str | None = Field(None, description="The state of the stay (from, istate).")
    to_state: str | None = Field(None, description="The next state, empty at censoring (to).")
    time: str | None = Field(None, description="When follow-up ends, with one row a subject (time).")
    status: str | None = Field(None, description="How a row ends (status, event, CNSR).")
    censored: Annotated[
        tuple[str, ...], BeforeValidator(_codes, json_schema_input_type=str | float | list[str | float])
    ] = Field((), description="The codes that mean censoring, if not 0 or empty.")
    states: Annotated[
        Mapping[str, str], BeforeValidator(_code_names, json_schema_input_type=dict[str, str] | list[str])
    ] = Field({}, description="The name of each state code, such as 1=Relapse,2=Death.")
    initial: str = Field("Event-free", description="The name of the first state, where no column gives it.")
    absorbing: Names = Field((), description="States that are absorbing although rows are spent in them.")
    origin_date: str | None = Field(None, description="The column of dates from which dated times count.")
    unit: Literal["hours", "days", "weeks", "months", "years"] | None = Field(
        None, description="The unit into which dates are converted."
    )
    date_format: str | None = Field(
        None, description="How dates are spelt, where that is ambiguous: %d/%m/%Y."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.time and self.stop:
            raise ValueError("Give time for one row a subject, or stop for stays, not both")
        if self.origin_date and not self.unit:
            raise ValueError("With origin_date, state the unit of the horizons: days, weeks, months or years")
        return self

    def refuse_unused(self) -> None:
        if not self.origin_date:
            self.refuse_stated(
                ("unit", "date_format"),
                "without origin_date, since only dates are converted. Numbers must be in the unit of the "
                "horizons, which the check's time_unit names",
            )
