"""Worked examples, and simulated data whose expected values come from R."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from predcheck.checks.cohort.horizon_error.check import horizon_error
from predcheck.checks.replicates.vpc.check import vpc
from predcheck.registry import CHECKS

DATA = Path(__file__).parent / "data"
TOLERANCE = 1e-8
_TRIAL, _BINS = ("pk_observed.csv", "pk_simulated.csv.gz"), [0, 1.5, 5, 10, 30]
_LINEAR: dict[str, Any] = {"bins": _BINS, "convention": "tidyvpc"}
_PLAIN = {"censoring": "independent"}
_COMPETING = ("competing_history.csv", "competing_predictions.csv.gz")
# The file of expected values: its title, check, inputs, options and table.
R_CASES: dict[str, tuple[str, str, tuple[str, str], dict[str, Any], str]] = {
    "vpc": ("VPC (R: vpc)", "vpc", _TRIAL, _LINEAR, "summary"),
    "corrected": (
        "Corrected VPC by sex (R: vpc)",
        "vpc",
        _TRIAL,
        _LINEAR | {"pred": "PRED", "by": "SEX"},
        "summary",
    ),
    "censored": ("Censored fraction (R: vpc)", "vpc", _TRIAL, _LINEAR | {"lloq": 0.8}, "censoring"),
    "multistate": (
        "Illness-death model (R: survival)",
        "horizon_error",
        ("history.csv", "predictions.csv.gz"),
        _PLAIN,
        "summary",
    ),
    "competing": ("Tied competing risks (R: survival)", "horizon_error", _COMPETING, _PLAIN, "summary"),
    "scores": ("Scores under heavy censoring (R: riskRegression)", "scores", _COMPETING, _PLAIN, "summary"),
}
_KEYS = ("SEX", "bin", "quantile", "horizon", "state")
Comparison = tuple[str, str, float, float]


def _worked_examples() -> Iterator[Comparison]:
    def of(case: str, quantity: str, expected: list[float], obtained: pd.Series) -> Iterator[Comparison]:
        yield from (
            (case, f"{quantity} {i + 1}", *pair)
            for i, pair in enumerate(zip(expected, obtained, strict=True))
        )

    times = [1.0, 1.2, 1.5, 1.8, 2.2, 2.7, 3.1, 3.5, 4.4, 5.2, 6.3, 8.0, 9.0, 10.5, 12.0]
    binned = vpc(pd.DataFrame({"TIME": times, "DV": 1.0}), bins=[0, 3, 7, 13])
    yield from of("Worked example: bins", "count of bin", [6, 5, 4], binned.bins["n"])
    corrected = vpc(pd.DataFrame({"TIME": 1, "DV": [7.2, 11.0, 9.6], "PRED": [8, 10, 12]}), pred="PRED")
    yield from of("Worked example: correction", "corrected value", [9, 11, 8], corrected.records["corrected"])
    ranked = vpc(pd.DataFrame({"TIME": 1, "DV": np.arange(1, 101)}), quantiles=[0.07, 0.5])
    yield from of("Worked example: exact ranks", "quantile", [7, 50], ranked.summary["observed"])
    band = vpc(pd.DataFrame({"TIME": [1], "DV": 50}), np.arange(1.0, 1001)[:, None], quantiles=[0.5]).summary
    yield from of("Worked example: exact ranks", "band edge", [25, 975], band.loc[0, ["lower", "upper"]])
    history = pd.DataFrame(
        {"time": np.repeat([5, 10, 20, 30], [36, 26, 24, 114]), "status": np.arange(200) < 86}
    )
    predictions = pd.DataFrame({"id": np.arange(1, 201), "6": 0.20, "12": 0.29, "24": 0.38})
    yield from of(
        "Worked example: occupancy",
        "error",
        [-0.02, 0.02, 0.05],
        horizon_error(history, predictions).summary["error"],
    )


def _against_r() -> Iterator[Comparison]:
    for name, (title, check, inputs, options, table) in R_CASES.items():
        expected = pd.read_csv(DATA / f"expected_{name}.csv")
        keys = [key for key in _KEYS if key in expected]
        result = CHECKS[check].function(*(DATA / file for file in inputs), **options)
        both = expected.merge(result.tables()[table], how="left", on=keys, suffixes=("", " obtained"))
        for row in both.to_dict("records"):
            place = ", ".join(f"{key} {row[key]}" for key in keys)
            yield from (
                (title, f"{place}: {c}", row[c], row[f"{c} obtained"]) for c in expected.columns.drop(keys)
            )


def comparisons() -> pd.DataFrame:
    table = pd.DataFrame(
        [*_worked_examples(), *_against_r()], columns=["case", "quantity", "expected", "obtained"]
    )
    return table.assign(agrees=np.isclose(table["obtained"], table["expected"], rtol=TOLERANCE, atol=1e-12))
