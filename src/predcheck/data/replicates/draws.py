"""A simulated quantity for each record, without a copy of the simulation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from predcheck.arrays import Bools, Floats, Ints, Values


@dataclass(frozen=True)
class Draws:
    """Some columns of a matrix that may be too large to copy. Its methods give replicates × records."""

    matrix: Values
    """One row for each replicate, or a single row if all replicates share it."""
    columns: Ints
    """The matrix's column for each record. It is negative for a record that was not simulated."""

    @classmethod
    def shared(cls, values: Values) -> "Draws":
        """One value for each record, the same in all replicates."""
        return cls(values[None], np.arange(len(values)))

    @property
    def varies(self) -> bool:
        """Whether each replicate has a row of its own."""
        return len(self.matrix) > 1

    def select(self, records: Ints | Bools) -> "Draws":
        return Draws(self.matrix, self.columns[records])

    def copy(self, rows: slice = slice(None)) -> Floats:
        """These replicates as a new array. A record that was not simulated gets an arbitrary value."""
        return self.matrix[rows].take(self.columns, axis=1, mode="clip").astype(float, copy=False)

    def write(self, out: Floats) -> None:
        """Copy all replicates into an array that exists."""
        start = int(self.columns[0])
        if start >= 0 and (np.diff(self.columns) == 1).all():
            # A run of neighbouring columns is copied whole, which is several times quicker than picking.
            out[:] = self.matrix[:, start : start + len(self.columns)]
        else:
            out[:] = self.copy()

    @cached_property
    def first(self) -> Floats:
        """The first replicate, as 1 × records."""
        return self.copy(slice(1))

    def read(self, rows: slice) -> Floats:
        """Something that broadcasts over these replicates; not to be written to."""
        return self.copy(rows) if self.varies else self.first

    def differing(self) -> Bools:
        """The records whose value is not the same in all replicates that have one."""
        highest = np.fmax.reduce(self.matrix)
        lowest = np.fmin.reduce(self.matrix)
        return np.asarray((highest > lowest)[self.columns])
