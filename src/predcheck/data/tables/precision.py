"""How closely two columns of numbers must agree, given the digits with which they were written."""

from dataclasses import dataclass

import numpy as np

from predcheck.arrays import Bools, Floats

# Relative errors: the spacing of single-precision numbers, and half a unit in the fifth significant digit.
_SINGLE_PRECISION = 1.2e-7
_FIVE_DIGITS = 5.001e-5
# NONMEM prints 1.2345E+00 by default.
_NONMEM_DECIMALS = 4
# Numbers with more decimals than this count as not rounded.
_MOST_DECIMALS = 9
# What arithmetic in double precision may leave in a number.
_RELATIVE_NOISE = 1e-13
_ABSOLUTE_NOISE = 1e-12


def _decimals(values: Floats) -> int | None:
    """The fewest decimals that spell all these non-negative values, or None if they are not rounded."""
    for decimals in range(_MOST_DECIMALS + 1):
        if (np.abs(np.round(values, decimals) - values) <= _RELATIVE_NOISE * values).all():
            return decimals
    return None


def _magnitude(values: Floats) -> Floats:
    """The power of 10 at or below each non-negative value."""
    return np.asarray(10 ** np.floor(np.log10(np.maximum(values, 1e-300))))


def _half_unit(decimals: int) -> float:
    return 0.5 * 10.0**-decimals


@dataclass(frozen=True)
class Precision:
    """The greatest error that rounding can have left in a number."""

    absolute: float
    """Half a unit in the last decimal."""
    of_magnitude: float
    """Half a unit in the last significant digit of a number between 1 and 10."""
    relative: float
    """A share of the number, for rounding that its digits do not show."""

    @classmethod
    def of(cls, values: Floats, from_nonmem: bool = False) -> "Precision":
        """The precision that a column's digits show.

        Values as round as 0.5 or 24 are nominal rather than rounded, and count as NONMEM prints them.
        """
        values = np.unique(np.abs(values[np.isfinite(values)]))
        decimals = _decimals(values)
        is_nominal = decimals is not None and decimals < 2
        if decimals is None:
            absolute = 0.0
        elif is_nominal:
            absolute = _half_unit(_NONMEM_DECIMALS)
        else:
            absolute = _half_unit(decimals)

        mantissa_decimals = _decimals(values / _magnitude(values))
        if mantissa_decimals is None:
            # A change of unit hides that NONMEM rounded them.
            relative = _FIVE_DIGITS if from_nonmem else _SINGLE_PRECISION
            return cls(absolute, of_magnitude=0.0, relative=relative)
        if is_nominal or mantissa_decimals < 3:
            mantissa_decimals = max(mantissa_decimals, _NONMEM_DECIMALS)
        return cls(absolute, of_magnitude=_half_unit(mantissa_decimals), relative=_SINGLE_PRECISION)

    def coarser(self, other: "Precision") -> "Precision":
        """The precision that allows for the errors of either."""
        return Precision(
            max(self.absolute, other.absolute),
            max(self.of_magnitude, other.of_magnitude),
            max(self.relative, other.relative),
        )

    def close(self, first: Floats, second: Floats) -> Bools:
        """Row by row, whether rounding explains the difference. Two missing values are alike."""
        with np.errstate(invalid="ignore"):
            size = np.maximum(np.abs(first), np.abs(second))
            rounding = np.maximum(self.absolute, self.of_magnitude * _magnitude(size))
            tolerance = rounding + self.relative * size + _ABSOLUTE_NOISE
            is_close = (np.abs(first - second) <= tolerance) & np.isfinite(size)
        both_missing = np.isnan(first) & np.isnan(second)
        return np.asarray(is_close | (first == second) | both_missing)


def same_numbers(first: Floats, second: Floats) -> Bools:
    """Row by row, whether two columns agree at the precision of the coarser one."""
    is_equal = np.asarray(first == second)
    if is_equal.all():
        return is_equal
    return Precision.of(first).coarser(Precision.of(second)).close(first, second)
