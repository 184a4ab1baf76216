"""The options that the checks against replicates share."""

from collections.abc import Mapping, Sequence
from math import ceil, isnan
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from predcheck.arrays import Floats
from predcheck.checks.replicates.pipeline.bin_option import Bins, column_named
from predcheck.data.replicates.records import RecordOptions
from predcheck.errors import InputError
from predcheck.numerics.shared.quantiles import Method, exact
from predcheck.options import Level, Numbers, Options, as_pairs

_METHOD_OF_CONVENTION: dict[str, Method] = {"default": "inverted_cdf", "tidyvpc": "linear", "psn": "psn"}


def _sorted_levels(levels: Sequence[float]) -> Sequence[float]:
    if not levels or not all(0 <= level <= 1 for level in levels):
        raise ValueError("give shares between 0 and 1, such as 0.05, 0.5, 0.95")
    return tuple(sorted(set(levels)))


def _limit_by_endpoint(value: Any) -> Any:
    """Turn a text such as 1=0.1,2=5 into a mapping, and leave a number or a column's name as it is."""
    pairs = as_pairs(value.split(",") if isinstance(value, str) else value)
    if isinstance(value, bool) or pairs == {}:
        raise ValueError("give a number, a column, or a number for each endpoint")
    return value if pairs is None else pairs


QuantileLevels = Annotated[Numbers, AfterValidator(_sorted_levels)]
Limit = Annotated[
    float | str | dict[str, float], Field(union_mode="left_to_right"), BeforeValidator(_limit_by_endpoint)
]
LimitLike = float | str | Mapping[Any, float]
"""A number, a column, or a number for each endpoint."""


class BandOptions(Options):
    interval: Level = Field(0.95, description="The level of the prediction interval and the global envelope.")
    convention: Literal["default", "tidyvpc", "psn"] = Field(
        "default", description="Take quantiles, bands and bin edges as that tool does."
    )
    quantile_method: Method | None = Field(
        None, description="One of numpy's rules, instead of the convention's."
    )
    simulation: str | None = Field(
        None, description="What was simulated, such as 'new subjects'; for the caption."
    )

    @property
    def method(self) -> Method:
        """The quantile rule in force."""
        return self.quantile_method or _METHOD_OF_CONVENTION[self.convention]

    def rejects(self, p_value: float) -> bool:
        """Whether p ≤ 1 − level. The fractions are exact, since 1 − 0.9 falls short of 0.1 as a float."""
        return not isnan(p_value) and exact(p_value) <= 1 - exact(self.interval)

    def require_replicates(self, n_replicates: int) -> None:
        """A band from K replicates needs (K + 1)(1 − level) ≥ 1."""
        fewest = ceil(1 / (1 - exact(self.interval))) - 1
        if n_replicates < fewest:
            raise InputError(
                f"A {100 * self.interval:g}% interval needs at least {fewest} replicates, and there are "
                f"{n_replicates}. Simulate more, or lower the interval."
            )


class BinnedOptions(BandOptions, RecordOptions):
    bins: Bins = Field(
        "auto",
        description=(
            "Edges, a column, a number of k-means bins, 'auto', 'kmeans', 'equal_width:N', 'equal_count:N' "
            "or 'centres:A,B,C'; or one of these for each stratum."
        ),
    )
    min_count: int | None = Field(None, ge=1, description="Merge bins until each has this many records.")

    @property
    def bin_columns(self) -> list[str]:
        """The columns whose values are the bins of some stratum."""
        schemes = self.bins.values() if isinstance(self.bins, Mapping) else [self.bins]
        names = [column_named(scheme) for scheme in schemes]
        return [name for name in names if name]

    @property
    def right_closed(self) -> bool:
        """PsN's bins are (a, b], and all others [a, b)."""
        return self.convention == "psn"


class LimitOptions(Options):
    lloq: Limit | None = Field(
        None,
        description="The lower limit of quantification, its column, or that of each endpoint: 1=0.1,2=5.",
    )
    uloq: Limit | None = Field(None, description="The upper limit of quantification, given in the same ways.")
    censored: str | None = Field(
        None,
        description="A column with 1 below the limit and −1 above it. CENS, BLQ, BQL and BLOQ are found.",
    )

    @model_validator(mode="after")
    def _ordered_limits(self) -> Self:
        if isinstance(self.lloq, float) and isinstance(self.uloq, float) and self.lloq >= self.uloq:
            raise ValueError("lloq must be below uloq")
        return self

    def limit_as_in_table(self, limit: Floats) -> Floats:
        """A limit that was stated in an option or a column, on the scale of the table's outcome."""
        return limit


class CensoredBinnedOptions(LimitOptions, BinnedOptions):
    removed: bool | None = Field(
        None,
        description="Whether records beyond the limit were removed before modelling. By default they "
        "count as removed if none is left and nearly every replicate has some, except under another "
        "tool's convention.",
    )

    @property
    def infers_removal(self) -> bool:
        """Whether the data decide if records were removed."""
        return self.removed is None and self.convention == "default"
