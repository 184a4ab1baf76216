"""Set any summary of the data against the same summary of each replicate."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, isnan
from typing import Any, Literal

import numpy as np
from pydantic import Field

from predcheck.arrays import Bools, Floats, Values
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

    def rejects(self, p_value: float) -> bool:
        return not isnan(p_value) and exact(p_value) <= 1 - exact(self.interval)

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
    """Of the global test."""
    expected_outside: float
    """How many summaries of a replicate lie outside their pointwise intervals, on average."""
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


@dataclass(frozen=True)
class Comparison:
    observed: Floats
    band: Band
    tested: Floats
    """The data's summaries as the global test saw them, followed by any overall statistics."""
    overall: Floats | None
    envelope: Envelope
    expected_outside: float
    n_replicates: int

    def columns(
        self, cells: slice = slice(None), display: Callable[[Floats], Floats] = np.asarray
    ) -> dict[str, Values]:
        """Of a summary table. `display` is an increasing function onto the scale that is shown."""
        observed, lower, median, upper, global_lower, global_upper = (
            display(values[: len(self.observed)][cells])
            for values in (self.observed, *self.band[:3], self.envelope.lower, self.envelope.upper)
        )
        return {
            "observed": observed,
            "lower": lower,
            "median": median,
            "upper": upper,
            "position": placement(observed, lower, upper),
            "excess": np.maximum(np.maximum(lower - observed, observed - upper), 0),
            "global_lower": global_lower,
            "global_upper": global_upper,
            "global_position": self.global_positions[: len(self.observed)][cells],
        }

    @property
    def global_positions(self) -> Values:
        return placement(self.tested, self.envelope.lower, self.envelope.upper)

    def result_fields(self) -> dict[str, Any]:
        return {
            "p_value": self.envelope.p_value,
            "expected_outside": self.expected_outside,
            "n_replicates": self.n_replicates,
        }


def compare(
    shown: Floats,
    options: BandOptions,
    *,
    tested: Floats | None = None,
    overall: Floats | None = None,
    is_seen: Bools | bool = True,
    is_exchangeable: bool = True,
) -> Comparison:
    """Pointwise bands and the global test. Arrays are data sets × summaries, with the data first.

    `tested` are the summaries in a form that treats all data sets alike, where `shown` does not. `overall`
    are further statistics, which share the test's level with the envelope. `is_seen` marks the replicates'
    summaries that would have been reported, had they been the data's.
    """
    n_replicates = len(shown) - 1
    if n_replicates:
        options.require_replicates(n_replicates)
    replicates = shown[1:] if n_replicates else np.full(shown.shape, np.nan)
    pointwise = band(replicates, options.interval, options.method)
    is_outside = is_seen & ((replicates < pointwise.inner_lower) | (replicates > pointwise.inner_upper))

    tested = shown if tested is None else tested
    parts = [tested] if overall is None else [tested, overall]
    data = np.concatenate([part[0] for part in parts])
    if n_replicates and is_exchangeable:
        envelope = global_envelope(parts, options.interval)
    else:
        envelope = Envelope(data * np.nan, data * np.nan, np.nan, np.full(len(parts), np.nan))
    expected = float(is_outside[:, ~np.isnan(tested[0])].sum() / len(shown))
    return Comparison(shown[0], pointwise, data, overall, envelope, expected, n_replicates)


def placement(observed: Floats, lower: Floats, upper: Floats) -> Values:
    sides = [observed < lower, observed > upper, observed >= lower]
    return np.select(sides, np.array(["below", "above", "inside"], object), np.array(None))
