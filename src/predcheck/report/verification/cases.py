"""Worked examples, and simulated data whose expected values come from R."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from predcheck.checks.cohort.horizon_error.check import horizon_error
from predcheck.checks.replicates.vpc.check import vpc
from predcheck.checks.shared.result import Result
from predcheck.registry import CHECKS

DATA = Path(__file__).parent / "data"
TOLERANCE = 1e-8
"""Relative to the expected value."""
_ROUNDING = 1e-12
"""A difference that counts as none, since no relative tolerance is met by a value that should be 0."""


class _ComparedValue(NamedTuple):
    case: str
    quantity: str
    expected: float
    obtained: float


@dataclass(frozen=True, kw_only=True)
class _RCase:
    """A check of files in `DATA`, and the file there with R's values for one of the result's tables."""

    title: str
    check: str
    inputs: tuple[str, str]
    options: Mapping[str, Any]
    table: str = "summary"
    expected: str


_TRIAL = ("pk_observed.csv", "pk_simulated.csv.gz")
_COMPETING_RISKS = ("competing_history.csv", "competing_predictions.csv.gz")
_VPC_AS_IN_R: dict[str, Any] = {"bins": [0, 1.5, 5, 10, 30], "convention": "tidyvpc"}
_CENSORING_AS_IN_R = {"censoring": "independent"}
_R_CASES = (
    _RCase(
        title="VPC (R: vpc)",
        check="vpc",
        inputs=_TRIAL,
        options=_VPC_AS_IN_R,
        expected="expected_vpc.csv",
    ),
    _RCase(
        title="Corrected VPC by sex (R: vpc)",
        check="vpc",
        inputs=_TRIAL,
        options=_VPC_AS_IN_R | {"pred": "PRED", "by": "SEX"},
        expected="expected_corrected.csv",
    ),
    _RCase(
        title="Censored fraction (R: vpc)",
        check="vpc",
        inputs=_TRIAL,
        options=_VPC_AS_IN_R | {"lloq": 0.8},
        table="censoring",
        expected="expected_censored.csv",
    ),
    _RCase(
        title="Illness-death model (R: survival)",
        check="horizon_error",
        inputs=("history.csv", "predictions.csv.gz"),
        options=_CENSORING_AS_IN_R,
        expected="expected_multistate.csv",
    ),
    _RCase(
        title="Tied competing risks (R: survival)",
        check="horizon_error",
        inputs=_COMPETING_RISKS,
        options=_CENSORING_AS_IN_R,
        expected="expected_competing.csv",
    ),
    _RCase(
        title="Scores under heavy censoring (R: riskRegression)",
        check="scores",
        inputs=_COMPETING_RISKS,
        options=_CENSORING_AS_IN_R,
        expected="expected_scores.csv",
    ),
)


def comparisons() -> pd.DataFrame:
    """A row for each value: its `case` and `quantity`, `expected`, `obtained`, and whether it `agrees`."""
    values = [*_bin_example(), *_correction_example(), *_rank_example(), *_occupancy_example()]
    for case in _R_CASES:
        values.extend(_against_r(case))
    table = pd.DataFrame(values)
    agrees = np.isclose(table["obtained"], table["expected"], rtol=TOLERANCE, atol=_ROUNDING)
    return table.assign(agrees=agrees)


def _against_r(case: _RCase) -> Iterator[_ComparedValue]:
    """Each of R's values. One whose row the result lacks is obtained as NaN, and so does not agree."""
    inputs = [DATA / file for file in case.inputs]
    result: Result = CHECKS[case.check].function(*inputs, **case.options)
    expected = pd.read_csv(DATA / case.expected)
    keys = [key.name for key in result.keys_of(expected)]
    both = expected.merge(result.tables()[case.table], how="left", on=keys, suffixes=("", " obtained"))
    for row in both.to_dict("records"):
        place = ", ".join(f"{key} {row[key]}" for key in keys)
        for column in expected.columns.drop(keys):
            yield _ComparedValue(case.title, f"{place}: {column}", row[column], row[f"{column} obtained"])


def _worked(
    example: str, quantity: str, expected: Iterable[float], obtained: Iterable[float]
) -> Iterator[_ComparedValue]:
    for position, pair in enumerate(zip(expected, obtained, strict=True), start=1):
        yield _ComparedValue(f"Worked example: {example}", f"{quantity} {position}", *pair)


def _bin_example() -> Iterator[_ComparedValue]:
    """Six of the times lie below 3, five from 3 to 7, and four above."""
    times = [1.0, 1.2, 1.5, 1.8, 2.2, 2.7, 3.1, 3.5, 4.4, 5.2, 6.3, 8.0, 9.0, 10.5, 12.0]
    result = vpc(pd.DataFrame({"TIME": times, "DV": 1.0}), bins=[0, 3, 7, 13])
    return _worked("bins", "count of bin", [6, 5, 4], result.bins["n"])


def _correction_example() -> Iterator[_ComparedValue]:
    """The median prediction is 10, so the first value becomes 7.2 × 10 / 8."""
    observed = pd.DataFrame({"TIME": 1, "DV": [7.2, 11.0, 9.6], "PRED": [8, 10, 12]})
    result = vpc(observed, pred="PRED")
    return _worked("correction", "corrected value", [9, 11, 8], result.records["corrected"])


def _rank_example() -> Iterator[_ComparedValue]:
    """Each value is its own rank. In floating point 0.07 × 100 exceeds 7, which must not give rank 8."""
    hundred_records = pd.DataFrame({"TIME": 1, "DV": np.arange(1, 101)})
    summary = vpc(hundred_records, quantiles=[0.07, 0.5]).summary
    yield from _worked("exact ranks", "quantile", [7, 50], summary["observed"])

    one_record = pd.DataFrame({"TIME": [1], "DV": 50})
    thousand_replicates = np.arange(1.0, 1001)[:, None]
    band = vpc(one_record, thousand_replicates, quantiles=[0.5]).summary.iloc[0]
    yield from _worked("exact ranks", "band edge", [25, 975], [band["lower"], band["upper"]])


def _occupancy_example() -> Iterator[_ComparedValue]:
    """Of 200 subjects, 36, 62 and 86 have had the event by the horizons: 0.18, 0.31 and 0.43."""
    times = np.repeat([5, 10, 20, 30], [36, 26, 24, 114])
    history = pd.DataFrame({"time": times, "status": np.arange(200) < 86})
    predictions = pd.DataFrame({"id": np.arange(1, 201), "6": 0.20, "12": 0.29, "24": 0.38})
    result = horizon_error(history, predictions)
    return _worked("occupancy", "error", [-0.02, 0.02, 0.05], result.summary["error"])
