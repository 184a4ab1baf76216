"""Set any summary of the data against the same summary of each replicate."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, TypedDict

import numpy as np

from predcheck.arrays import Bools, Floats, Values
from predcheck.checks.replicates.pipeline.options import BandOptions
from predcheck.errors import check_limit
from predcheck.numerics.replicates.bands import Band, band
from predcheck.numerics.replicates.envelope import Extremeness, GlobalTest, global_test
from predcheck.numerics.shared.chunks import row_chunks

OUTSIDE = ("below", "above")


@dataclass(frozen=True)
class Summaries:
    """Some summaries of every data set. Arrays are data sets × summaries, with the data first."""

    shown: Floats
    """What the tables and the pointwise bands show."""
    tested: Floats
    """What the global test ranks: the same, in a form that treats all data sets alike."""
    is_reportable: Bools | None = None
    """False for a replicate's summary that would have been censored, had it been the data's."""

    @classmethod
    def of(cls, values: Floats) -> "Summaries":
        """Summaries that are tested as they are shown."""
        return cls(values, values)

    @property
    def n_replicates(self) -> int:
        return len(self.shown) - 1

    def select(self, columns: slice) -> "Summaries":
        is_reportable = None if self.is_reportable is None else self.is_reportable[:, columns]
        return Summaries(self.shown[:, columns], self.tested[:, columns], is_reportable)


class ComparisonFields(TypedDict):
    """The fields of a result that describe its comparison."""

    p_value: float
    expected_outside: float
    n_replicates: int


class Placement(NamedTuple):
    """The data's values as the global test saw them, and the range of the data sets that pass it."""

    value: Floats
    lower: Floats
    upper: Floats

    @property
    def position(self) -> Values:
        return _position(self.value, self.lower, self.upper)


@dataclass(frozen=True)
class Comparison:
    observed: Floats
    band: Band
    """The pointwise prediction interval of each summary."""
    envelope: Placement
    """The global envelope of each summary."""
    overall: Placement | None
    """The same for the overall statistics, if the test has any."""
    test: GlobalTest
    expected_outside: float
    n_replicates: int

    def columns(
        self, summaries: slice = slice(None), display: Callable[[Floats], Floats] = np.asarray
    ) -> dict[str, Values]:
        """The columns of a summary table. `display` is an increasing map onto the scale that is shown."""
        observed = display(self.observed[summaries])
        lower = display(self.band.lower[summaries])
        upper = display(self.band.upper[summaries])
        return {
            "observed": observed,
            "lower": lower,
            "median": display(self.band.median[summaries]),
            "upper": upper,
            "position": _position(observed, lower, upper),
            "excess": np.maximum(np.maximum(lower - observed, observed - upper), 0),
            "global_lower": display(self.envelope.lower[summaries]),
            "global_upper": display(self.envelope.upper[summaries]),
            "global_position": self.envelope.position[summaries],
        }

    def with_simulated_line(self, line: Floats) -> "Comparison":
        """With another line in place of the median over the replicates."""
        return replace(self, band=self.band._replace(median=line))

    def result_fields(self) -> ComparisonFields:
        return ComparisonFields(
            p_value=self.test.p_value, expected_outside=self.expected_outside, n_replicates=self.n_replicates
        )


def _position(observed: Floats, lower: Floats, upper: Floats) -> Values:
    """Below, above or inside; None where the value or its interval is missing."""
    conditions = [observed < lower, observed > upper, observed >= lower]
    return np.select(conditions, np.array([*OUTSIDE, "inside"], object), np.array(None))


def _pointwise_band(summaries: Summaries, options: BandOptions) -> Band:
    if not summaries.n_replicates:
        return band(np.full(summaries.shown.shape, np.nan), options.interval, options.method)
    options.require_replicates(summaries.n_replicates)
    return band(summaries.shown[1:], options.interval, options.method)


def _expected_outside(summaries: Summaries, pointwise: Band) -> float:
    """The number of summaries outside the band of the others, over all replicates, divided by K + 1.

    Only the summaries that the data have are counted.
    """
    replicates = summaries.shown[1:]
    is_outside = (replicates < pointwise.inner_lower) | (replicates > pointwise.inner_upper)
    if summaries.is_reportable is not None:
        is_outside &= summaries.is_reportable[1:]
    is_compared = ~np.isnan(summaries.tested[0])
    return float(is_outside[:, is_compared].sum() / (summaries.n_replicates + 1))


def compare_in_blocks(
    blocks: Callable[[], Iterable[Summaries]],
    options: BandOptions,
    *,
    overall: Floats | None = None,
    is_exchangeable: bool = True,
) -> Comparison:
    """Pointwise bands and the global test, of summaries that come a few at a time.

    `blocks` is called twice, since the envelope needs the test's verdict on every data set.
    `overall` has further statistics of each data set, which share the test's level with the envelope.
    There is a global test only if the data and the replicates are exchangeable under the model.
    """
    bands = []
    observed = []
    tested = []
    expected_outside = 0.0
    extremeness: Extremeness | None = None
    for block in blocks():
        bands.append(_pointwise_band(block, options))
        expected_outside += _expected_outside(block, bands[-1])
        # A view of the first row would keep the whole block in memory.
        observed.append(block.shown[0].copy())
        tested.append(block.tested[0].copy())
        n_replicates = block.n_replicates
        if n_replicates and is_exchangeable:
            of_block = Extremeness.of(block.tested)
            extremeness = extremeness.joined(of_block) if extremeness else of_block

    data = np.concatenate(tested)
    overall_placement = None
    if extremeness is None:
        test = GlobalTest(np.nan, np.array([np.nan]), np.zeros(n_replicates + 1, bool))
        lower, upper = np.full((2, len(data)), np.nan)
    else:
        parts = [extremeness] if overall is None else [extremeness, Extremeness.of(overall)]
        test = global_test(parts, options.interval)
        lower, upper = np.hstack([test.envelope(block.tested) for block in blocks()])
        if overall is not None:
            overall_placement = Placement(overall[0], *test.envelope(overall))
    return Comparison(
        observed=np.concatenate(observed),
        band=Band(*(np.concatenate(pieces) for pieces in zip(*bands, strict=True))),
        envelope=Placement(data, lower, upper),
        overall=overall_placement,
        test=test,
        expected_outside=expected_outside,
        n_replicates=n_replicates,
    )


def compare(
    summaries: Summaries, options: BandOptions, *, overall: Floats | None = None, is_exchangeable: bool = True
) -> Comparison:
    """`compare_in_blocks` for summaries that are all at hand.

    Ranking takes several copies of them, so they are still split into blocks.
    """
    n_data_sets, n_summaries = summaries.shown.shape

    def blocks() -> Iterator[Summaries]:
        for columns in row_chunks(n_summaries, n_data_sets):
            yield summaries.select(columns)

    return compare_in_blocks(blocks, options, overall=overall, is_exchangeable=is_exchangeable)


def check_summary_limits(n_summaries: int, n_replicates: int) -> None:
    """Refuse a comparison that is too large, before any summary is computed."""
    check_limit("summaries", n_summaries, "The check")
    check_limit("binned summaries × replicates", n_summaries * n_replicates, "The check")
