"""The options of a VPC."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from predcheck.arrays import Floats
from predcheck.checks.replicates.pipeline.options import CensoredBinnedOptions, QuantileLevels
from predcheck.data.replicates.records import DropoutColumn
from predcheck.options import NumberOrColumn, Numbers


def _transform_named(value: Any) -> Any:
    """True stands for the natural logarithm, which is the usual one."""
    return {True: "exp", False: None}.get(value, value)


class VpcOptions(CensoredBinnedOptions):
    pred: str | None = Field(None, description="The typical prediction's column; turns the correction on.")
    quantiles: QuantileLevels = Field((0.05, 0.5, 0.95), description="The quantiles to compare.")
    correction: Literal["proportional", "additive", "variability", "additive_variability"] | None = Field(
        None,
        description="The kind of correction. By default it is proportional, or additive if the "
        "replicates' spread does not grow with pred.",
    )
    lower_bound: NumberOrColumn = Field(0.0, description="The least possible outcome, or its column.")
    near_bound: Literal["omit", "keep"] | None = Field(
        None,
        description="Whether to leave out records whose pred is so near the lower bound that correcting "
        "them would swamp their bin. The default is 'omit', except under another tool's convention.",
    )
    reference: Literal["median", "mean"] | Numbers = Field(
        "median", description="A bin's reference prediction: 'median', 'mean', or a value for each bin."
    )
    pred_source: Literal["observed", "replicate"] | None = Field(
        None, description="Whose prediction corrects a replicate, where it varies between them."
    )
    back_transform: Annotated[Literal["exp", "exp10"] | None, BeforeValidator(_transform_named)] = Field(
        None, description="Show a log-scale outcome on its original scale."
    )
    limit_scale: Literal["log", "original"] | None = Field(
        None,
        description="With back_transform, the scale of lloq and uloq; by default the table's, which is log.",
    )
    dropout: DropoutColumn = None
    design: Literal["observed", "other"] = Field(
        "observed", description="'other' if the simulation has its own subjects and times."
    )
    test: Literal["combined", "envelope"] = Field(
        "combined", description="Test the overall level and spread with the envelope, or the envelope alone."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.pred is None and (self.correction or self.pred_source or self.reference != "median"):
            raise ValueError("A correction needs pred, the column of typical predictions")
        if self.corrects_variability and self.design == "other":
            raise ValueError("The variability correction needs replicates of the observed records")
        if self.back_transform and self.kind and not self.is_additive:
            raise ValueError("A log-scale outcome needs correction='additive'")
        return self

    def refuse_unused(self) -> None:
        if self.kind is None or self.is_additive:
            self.refuse_stated(["lower_bound", "near_bound"], "without a proportional correction")
        if not self.back_transform:
            self.refuse_stated(["limit_scale"], "without back_transform")
        if self.design == "other":
            self.refuse_stated(["test"], "on another design, which has no global test")
        if self.design == "other" and self.pred_source == "observed":
            self.refuse_stated(["pred_source"], "on another design, whose rows need their own predictions")

    @property
    def kind(self) -> str | None:
        """The correction in force."""
        if self.pred is None:
            return None
        if self.correction:
            return self.correction
        return "additive" if self.back_transform else "proportional"

    @property
    def infers_correction(self) -> bool:
        """Whether the data may make the correction additive. Stating how to correct forbids that."""
        is_asked = self.correction or self.is_stated("lower_bound") or self.near_bound
        return self.kind == "proportional" and self.convention == "default" and not is_asked

    @property
    def omits_near_bound(self) -> bool:
        """Whether records that a proportional correction would blow up are left out."""
        if self.is_additive:
            return False
        if self.near_bound:
            return self.near_bound == "omit"
        return self.convention == "default"

    @property
    def is_additive(self) -> bool:
        return self.kind in ("additive", "additive_variability")

    @property
    def corrects_variability(self) -> bool:
        return self.correction in ("variability", "additive_variability")

    def unlogged(self, values: Floats) -> Floats:
        """Values of the table on the original scale."""
        if self.back_transform is None:
            return values
        return np.asarray(np.exp(values) if self.back_transform == "exp" else 10.0**values)

    def logged(self, values: Floats) -> Floats:
        """Values of the original scale on that of the table. A limit of 0 or less becomes no limit."""
        positive = np.where(values > 0, values, np.nan)
        return np.asarray(np.log(positive) if self.back_transform == "exp" else np.log10(positive))

    def limit_as_in_table(self, limit: Floats) -> Floats:
        return self.logged(limit) if self.limit_scale == "original" else limit

    def as_ranked(self, values: Floats) -> Floats:
        """PsN back-transforms values before it takes quantiles, which moves an interpolated one."""
        return self.unlogged(values) if self.convention == "psn" else values

    def as_shown(self, quantiles: Floats) -> Floats:
        """The other conventions back-transform the quantiles instead."""
        return quantiles if self.convention == "psn" else self.unlogged(quantiles)
