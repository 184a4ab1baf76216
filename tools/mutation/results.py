"""The numbers of every result that a test makes, whether or not the test asserts them."""

from typing import Any

import numpy as np

# A difference below this share of a column's largest finite value, or of 1, is taken for rounding.
ROUNDING = 1e-9

Numbers = dict[str, np.ndarray]
"""The scalars and numeric columns of one result, by name."""


class ResultRecorder:
    """Sees each `Result` that is made from now on."""

    def __init__(self) -> None:
        from predcheck.checks.shared.result import Result

        self._results: list[Result] = []

        def recorded(result_type: type[Result], *_: Any, **__: Any) -> Result:
            self._results.append(object.__new__(result_type))
            return self._results[-1]

        Result.__new__ = recorded

    def take(self) -> list[Numbers]:
        """The numbers of the results that were made since the last call."""
        # A result whose arguments were refused has no fields.
        numbers = [_numbers_of(result) for result in self._results if vars(result)]
        self._results.clear()
        return numbers


def _numbers_of(result: Any) -> Numbers:
    numbers = {name: np.array([value], float) for name, value in result.scalars().items()}
    for table_name, table in result.tables().items():
        for column_name, column in table.items():
            if column.dtype.kind in "biuf":
                numbers[f"{table_name}.{column_name}"] = column.to_numpy(float, na_value=np.nan, copy=True)
    return numbers


def first_moved(before: list[Numbers], after: list[Numbers]) -> str | None:
    """The name of the first scalar or column that differs between two runs of a test."""
    if len(before) != len(after):
        return "the number of results"
    for expected, actual in zip(before, after, strict=True):
        for name in expected | actual:
            if name not in expected or name not in actual or not _are_close(expected[name], actual[name]):
                return name
    return None


def _are_close(expected: np.ndarray, actual: np.ndarray) -> bool:
    if expected.shape != actual.shape:
        return False
    if expected.tobytes() == actual.tobytes():
        return True
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=1)
    return np.allclose(actual, expected, rtol=0, atol=ROUNDING * scale, equal_nan=True)
