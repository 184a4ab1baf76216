"""How closely two columns of numbers must agree, given the digits with which they were written."""

from dataclasses import dataclass

import numpy as np

from predcheck.arrays import Bools, Floats

_SINGLE_PRECISION = 1.2e-7
_FIVE_DIGITS = 5.001e-5
_MOST_DECIMALS = 9


def _decimals(values: Floats) -> int | None:
    """The fewest decimals that spell all the values, or None if they are not rounded."""
    for decimals in range(_MOST_DECIMALS + 1):
        if (np.abs(np.round(values, decimals) - values) <= 1e-13 * values).all():
            return decimals
    return None


def _magnitude(values: Floats) -> Floats:
    return np.asarray(10 ** np.floor(np.log10(np.maximum(values, 1e-300))))


@dataclass(frozen=True)
class Precision:
    """The greatest error that rounding can have left in a number."""

    absolute: float
    """Half a unit in the last decimal."""
    of_magnitude: float
    """Half a unit in the last significant digit of a number between 1 and 10."""
    relative: float

    @classmethod
    def of(cls, values: Floats, from_nonmem: bool = False) -> "Precision":
        """Values as round as 0.5 or 24 are nominal rather than rounded, and count as NONMEM prints them."""
        values = np.unique(np.abs(values[np.isfinite(values)]))
        decimals = _decimals(values)
        after_first_digit = _decimals(values / _magnitude(values))
        is_nominal = decimals is not None and decimals < 2
        absolute = 0.0 if decimals is None else 0.5 * 10.0 ** -(4 if is_nominal else decimals)
        if after_first_digit is None:
            # A change of unit hides that NONMEM rounded them.
            return cls(absolute, 0.0, _FIVE_DIGITS if from_nonmem else _SINGLE_PRECISION)
        if is_nominal or after_first_digit < 3:
            after_first_digit = max(after_first_digit, 4)
        return cls(absolute, 0.5 * 10.0**-after_first_digit, _SINGLE_PRECISION)

    def coarser(self, other: "Precision") -> "Precision":
        return Precision(
            max(self.absolute, other.absolute),
            max(self.of_magnitude, other.of_magnitude),
            max(self.relative, other.relative),
        )

    def close(self, first: Floats, second: Floats) -> Bools:
        """Two missing values are alike."""
        with np.errstate(invalid="ignore"):
            size = np.maximum(np.abs(first), np.abs(second))
            rounding = np.maximum(self.absolute, self.of_magnitude * _magnitude(size))
            is_close = np.abs(first - second) <= rounding + self.relative * size + 1e-12
        return np.asarray(
            is_close & np.isfinite(size) | (first == second) | np.isnan(first) & np.isnan(second)
        )


def same_numbers(first: Floats, second: Floats) -> Bools:
    """Row by row, at the precision of the coarser column."""
    equal = np.asarray(first == second)
    return equal if equal.all() else Precision.of(first).coarser(Precision.of(second)).close(first, second)
