"""Set any summary of the data against the same summary of each replicate."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from math import ceil, isnan
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from predcheck.arrays import Floats, Values
from predcheck.checks.shared.keys import Key, stratum_key
from predcheck.checks.shared.result import Result, exclusion_table
from predcheck.data.replicates.row_rules import ENDPOINT_COLUMNS
from predcheck.data.replicates.study import Study
from predcheck.data.tables.keys import Strata
from predcheck.errors import InputError, check_limit
from predcheck.numerics.replicates.bands import Band, band
from predcheck.numerics.replicates.envelope import Extremeness, GlobalTest, global_test
from predcheck.numerics.shared.chunks import row_chunks
from predcheck.numerics.shared.quantiles import Method, exact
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


def stratum_keys(strata: Strata) -> tuple[Key, ...]:
    return tuple(stratum_key(name, is_endpoint=name.upper() in ENDPOINT_COLUMNS) for name in strata.keys)


def study_fields(study: Study) -> dict[str, Any]:
    return {
        "stratum_keys": stratum_keys(study.strata),
        "exclusions": exclusion_table(study.exclusions),
        "notes": study.notes,
        "inputs": study.tables,
        "stratum_sizes": study.strata.sizes(study.subjects) if study.n_subjects else (),
        "id_columns": () if study.records.ids is None else (str(study.records.ids.name),),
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
    test: GlobalTest
    envelope: Floats
    """2 × the cells of `tested`"""
    expected_outside: float
    n_replicates: int

    def columns(
        self, cells: slice = slice(None), display: Callable[[Floats], Floats] = np.asarray
    ) -> dict[str, Values]:
        """Of a summary table. `display` is an increasing function onto the scale that is shown."""
        observed, lower, median, upper, global_lower, global_upper = (
            display(values[: len(self.observed)][cells])
            for values in (self.observed, *self.band[:3], *self.envelope)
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
        return placement(self.tested, *self.envelope)

    def result_fields(self) -> dict[str, Any]:
        return {
            "p_value": self.test.p_value,
            "expected_outside": self.expected_outside,
            "n_replicates": self.n_replicates,
        }


class Summaries(NamedTuple):
    """Some summaries of every data set. Arrays are data sets × summaries, with the data first."""

    shown: Floats
    tested: Floats
    """The same in a form that treats all data sets alike, where `shown` does not."""
    hides_censored: bool = False
    """Whether a summary that differs between the two would, as the data's, not have been reported."""


def _pointwise(block: Summaries, options: BandOptions) -> tuple[Band, float]:
    """The band, and the mean number of summaries outside it when each replicate is the data."""
    shown, tested = block.shown, block.tested
    replicates = shown[1:] if len(shown) > 1 else np.full(shown.shape, np.nan)
    pointwise = band(replicates, options.interval, options.method)
    is_outside = (replicates < pointwise.inner_lower) | (replicates > pointwise.inner_upper)
    if block.hides_censored and len(shown) > 1:
        is_outside &= replicates == tested[1:]
    return pointwise, float(is_outside[:, ~np.isnan(tested[0])].sum() / len(shown))


def compare_in_blocks(
    blocks: Callable[[], Iterable[Summaries]],
    options: BandOptions,
    overall: Floats | None = None,
    is_exchangeable: bool = True,
) -> Comparison:
    """Pointwise bands and the global test. `blocks` is called twice, so that only one need be held at a time.

    `overall` are further statistics of each data set, which share the test's level with the envelope.
    """
    bands = []
    observed = []
    tested = []
    expected = 0.0
    local: Extremeness | None = None
    for block in blocks():
        n_replicates = len(block.shown) - 1
        if n_replicates:
            options.require_replicates(n_replicates)
        pointwise, outside = _pointwise(block, options)
        bands.append(pointwise)
        observed.append(block.shown[0].copy())
        tested.append(block.tested[0].copy())
        expected += outside
        if n_replicates and is_exchangeable:
            own = Extremeness.of(block.tested)
            local = local.joined(own) if local else own
    further = [] if overall is None else [overall]
    data = np.concatenate([*tested, *(each[0] for each in further)])
    if local:
        test = global_test([local, *map(Extremeness.of, further)], options.interval)
        envelope = np.hstack([test.envelope(each) for each in chain((b.tested for b in blocks()), further)])
    else:
        test = GlobalTest(np.nan, np.array([np.nan]), np.zeros(n_replicates + 1, bool))
        envelope = np.full((2, len(data)), np.nan)
    whole_band = Band(*map(np.concatenate, zip(*bands, strict=True)))
    return Comparison(
        np.concatenate(observed), whole_band, data, overall, test, envelope, expected, n_replicates
    )


def compare(
    summaries: Summaries, options: BandOptions, overall: Floats | None = None, is_exchangeable: bool = True
) -> Comparison:
    """For summaries that are all at hand. Ranking them takes many copies, so it is still done in blocks."""
    n_sets, n_summaries = summaries.shown.shape

    def blocks() -> Iterator[Summaries]:
        for cells in row_chunks(n_summaries, n_sets):
            yield summaries._replace(shown=summaries.shown[:, cells], tested=summaries.tested[:, cells])

    return compare_in_blocks(blocks, options, overall, is_exchangeable)


def check_summary_limits(n_summaries: int, n_replicates: int) -> None:
    check_limit("summaries", n_summaries, "The check")
    check_limit("binned summaries × replicates", n_summaries * n_replicates, "The check")


def placement(observed: Floats, lower: Floats, upper: Floats) -> Values:
    sides = [observed < lower, observed > upper, observed >= lower]
    return np.select(sides, np.array(["below", "above", "inside"], object), np.array(None))
