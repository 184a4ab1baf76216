"""The options of every check on a cohort."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from predcheck.data.tables.conditions import Conditions
from predcheck.options import Level, Names, Numbers, Options
from predcheck.words import listing

ALLOWANCES = ("outside_0_1", "wrong_sum", "like_survival", "risk_at_origin", "other_time_scale")
"""The signs of misread predictions that `allow` can overrule."""
HORIZON_TOLERANCE = 1e-6
"""A stated horizon is a predicted one if they differ by less than this share, as in single precision."""


def _known_allowances(names: Sequence[str]) -> Sequence[str]:
    if not set(names) <= set(ALLOWANCES):
        raise ValueError(f"choose among {listing(ALLOWANCES)}")
    return names


class CohortOptions(Options):
    origin: float = Field(0.0, description="The time from which the predictions are made.")
    start_state: str | None = Field(None, description="Keep only those in this state at the origin.")
    estimand: Literal["occupation", "ever_entered"] = Field(
        "occupation", description="Being in a state at the horizon, or having entered it by then."
    )
    by: Names = Field((), description="Columns that split the cohort into subgroups.")
    filter: Conditions = Field((), description="Conditions that a subject must meet, such as 'age >= 65'.")
    horizons: Numbers = Field((), description="Use only these of the predicted horizons.")
    states: Names = Field((), description="Use only these of the predicted states.")
    interval: Level = Field(0.95, description="The level of the intervals.")
    censoring: Literal["auto", "independent"] = Field(
        "auto",
        description="'auto' adjusts for censoring that depends on predicted risk and, in scores, on the "
        "current state. 'independent' does neither.",
    )
    censoring_by: Names = Field(
        (),
        description="Columns on which censoring depends: their strata, or a Cox model if one is continuous. "
        "Write factor(NAME) for numbers that are codes.",
    )
    weights: str | None = Field(
        None,
        description="A column of the history. Its value at the origin is a sampling weight, and any later "
        "change a censoring weight.",
    )
    time_unit: str | None = Field(None, description="The unit of time, for labels.")
    missing_predictions: Literal["refuse", "omit"] = Field(
        "refuse", description="'omit' leaves out and counts the subjects who lack a prediction."
    )
    allow: Annotated[Names, AfterValidator(_known_allowances)] = Field(
        (), description=f"Take predictions that look misread as they are: {listing(ALLOWANCES, last='or')}."
    )

    @property
    def further_columns(self) -> Sequence[str]:
        """The columns by which a check's own options describe the subjects."""
        return ()

    @model_validator(mode="after")
    def _one_weighting(self) -> Self:
        if self.weights and self.censoring_by:
            raise ValueError("Give weights or censoring_by, not both")
        return self
