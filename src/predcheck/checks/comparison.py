"""Set any summary of the data against the same summary of each replicate."""

from dataclasses import dataclass
from math import ceil
from typing import Any, Literal

import numpy as np
from pydantic import Field

from predcheck.arrays import Floats, Values
from predcheck.checks.result import Result, exclusion_table
from predcheck.data.study import Study
from predcheck.errors import InputError
from predcheck.numerics.bands import Band, band
from predcheck.numerics.envelope import Envelope, global_envelope
from predcheck.numerics.quantiles import Method, exact
from predcheck.options import Level, Options

_METHODS: dict[str, Method] = {"default": "inverted_cdf", "tidyvpc": "linear", "psn": "psn"}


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
        return self.quantile_method or _METHODS[self.convention]

    def require_replicates(self, n: int) -> None:
        least = ceil(1 / (1 - exact(self.interval))) - 1
        if n < least:
            raise InputError(
                f"A {100 * self.interval:g}% interval needs at least {least} replicates, and there are {n}. "
                "Simulate more, or lower the interval."
            )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SimulationResult(Result):
    options: BandOptions
    p_value: float
    """Of the global envelope test."""
    n_records: int
    n_subjects: int
    """0 where the table has no subject column."""
    n_replicates: int


def study_fields(study: Study) -> dict[str, Any]:
    return {
        "strata": study.by,
        "exclusions": exclusion_table(study.exclusions),
        "notes": study.notes,
        "inputs": study.tables,
        "n_records": len(study),
        "n_subjects": study.n_subjects,
    }


def compare(observed: Floats, replicates: Floats, options: BandOptions) -> tuple[dict[str, Values], float]:
    """The columns of a summary table, and the global p-value."""
    options.require_replicates(len(replicates))
    envelope = global_envelope(observed, replicates, options.interval)
    pointwise = band_columns(observed, band(replicates, options.interval, options.method))
    return pointwise | envelope_columns(observed, envelope.lower, envelope.upper), envelope.p_value


def placement(observed: Floats, lower: Floats, upper: Floats) -> Values:
    sides = [observed < lower, observed > upper, observed >= lower]
    return np.select(sides, np.array(["below", "above", "inside"], object), np.array(None))


def band_columns(observed: Floats, band: Band) -> dict[str, Values]:
    return {
        "observed": observed,
        "lower": band.lower,
        "median": band.median,
        "upper": band.upper,
        "position": placement(observed, band.lower, band.upper),
        "excess": np.maximum(np.maximum(band.lower - observed, observed - band.upper), 0),
    }


def envelope_of(observed: Floats, replicates: Floats, level: float, is_valid: bool = True) -> Envelope:
    """The envelope, or missing values where the data are not exchangeable with the replicates."""
    if is_valid:
        return global_envelope(observed, replicates, level)
    return Envelope(np.full(len(observed), np.nan), np.full(len(observed), np.nan), np.nan)


def envelope_columns(observed: Floats, lower: Floats, upper: Floats) -> dict[str, Values]:
    return {
        "global_lower": lower,
        "global_upper": upper,
        "global_position": placement(observed, lower, upper),
    }
