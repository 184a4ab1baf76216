"""A simulation as the user holds it, and the layouts that other tools write."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field

from predcheck.arrays import Values
from predcheck.data.tables.reading import TableLike, as_table, is_path
from predcheck.data.tables.table import Table
from predcheck.errors import InputError, UnusedOption, check_limit
from predcheck.keywords import stated_options, with_options
from predcheck.options import Options

NLMIXR2 = "nlmixr2 (sim is the value, sim.id the replicate)"
PHARMPY = "pharmpy (rows in the order of the data set)"
_REPLICATE_COLUMNS = ("sim.id", "sim_id", "REP", "IREP", "REPL", "REPLICATE", "ISIM", "NSIM", "SIM")


class ReplicateLayout(Options):
    x: str | None = Field(
        None, description="The simulation's x column, if named otherwise than the observed."
    )
    y: str | None = Field(None, description="The simulation's outcome column, if named otherwise.")
    id: str | None = Field(None, description="The simulation's subject column, if named otherwise.")
    replicate: str | None = Field(None, description="The column that numbers the replicates.")


@dataclass(frozen=True)
class SimulatedColumns:
    x: str | None
    y: str
    id: str | None
    replicate: str | None
    tool: str | None


class Replicates:
    """Simulated replicates of the observed records."""

    @with_options(ReplicateLayout)
    def __init__(
        self,
        table: TableLike | ArrayLike,
        *,
        observed: TableLike | None = None,
        x: str | None = None,
        y: str | None = None,
        id: str | None = None,
        replicate: str | None = None,
    ) -> None:
        """
        Parameters
        ----------
        table : frame, path, list of paths or array
            The replicates one after another, or a replicates × records array.
        observed : frame, optional
            The records that an array's columns stand for. They are then matched by subject and x, so
            the observed table may be sorted or filtered afterwards.
        """
        self.layout = stated_options(ReplicateLayout, locals())
        self.matrix: Values | None = None
        self.table: Table | None = None
        if not isinstance(table, np.ndarray | list | tuple) or is_path(table):
            if observed is not None:
                raise UnusedOption("observed", "for a simulated table, which has its own subjects and times")
            self.table = as_table(table, "simulated table")
            check_limit("simulated values", self.table.n_rows, self.table.name)
            return
        self.matrix = np.asarray(table)
        if self.matrix.ndim != 2:
            raise InputError(f"A simulated array must be replicates × records, not {self.matrix.shape}.")
        check_limit("simulated values", self.matrix.size, "The simulated array")
        self.layout.refuse_stated(("y", "replicate"), "for an array")
        if observed is None:
            self.layout.refuse_stated(("x", "id"), "for an array without observed")
        else:
            self.table = as_table(observed, "table bound to the array")

    def __deepcopy__(self, memo: object) -> "Replicates":
        return self

    def columns(self, x: str, y: str, id: str, observed: Table | None) -> SimulatedColumns:
        """Resolve the layout against the names used for the observed table."""
        table, layout = self.table, self.layout
        assert table is not None
        tool, own_y = None, table.find(y)
        states_keys = bool(layout.x or layout.id or layout.replicate)
        if table.find("sim.id") and table.find("sim"):
            tool, own_y = NLMIXR2, table.find("sim")
        elif table.find(f"sim_{y}"):
            tool, own_y = "Monolix chart data", table.find(f"sim_{y}")
        elif table.find("SIM") and table.find("index") and not (table.find(x) or states_keys):
            tool = PHARMPY
        elif not own_y and observed and observed.find(y) and observed.find("DV"):
            is_synonym = observed.column(y).equals(observed.column("DV"))
            own_y = table.find("DV") if is_synonym else None
        if layout.y or not (own_y or self.matrix is not None):
            own_y = table.require(layout.y or y, "y", "Name it with Replicates(y=...) or --simulated-y.")

        def stated_or(name: str | None, role: str, *usual: str) -> str | None:
            return table.require(name, role) if name else table.find(*usual)

        return SimulatedColumns(
            x=stated_or(layout.x, "x", x),
            y=own_y or y,
            id=stated_or(layout.id, "id", id, "ID"),
            replicate=stated_or(layout.replicate, "replicate") or self._numbering(own_y, observed, tool),
            tool=tool,
        )

    def _numbering(self, y: str | None, observed: Table | None, tool: str | None) -> str | None:
        """The column that numbers the replicates, among those with a usual name."""
        table = self.table
        assert table is not None
        if tool == NLMIXR2:
            return table.find("sim.id")
        # A column of this name that varies in the observed table is part of the design.
        found = [
            name
            for name in table.find_all(_REPLICATE_COLUMNS)
            if name != y and not (observed and observed.find(name) and observed.column(name).nunique() > 1)
        ]
        if len(found) > 1:
            codes = {name: pd.factorize(column)[0] for name, column in table.read(found).items()}
            found = [name for name in found if codes[name].any()] or found
            for other in found[1:]:
                if not np.array_equal(codes[found[0]], codes[other]):
                    raise table.two_readings(
                        found[0], other, "Replicates(replicate=...) or --simulated-replicate"
                    )
        return found[0] if found else None

    def observed_y(self, observed: Table, y: str) -> str:
        """Monolix names the outcome as its user did, and prefixes sim_ in the simulation."""
        if self.table is None or observed.find(y) or y != "DV":
            return y
        named = [name[4:] for name in self.table.names if name.startswith("sim_") and observed.find(name[4:])]
        return named[0] if len(named) == 1 else y


SimulatedLike = TableLike | Values | Replicates
"""A table of replicates, a replicates × records array, or either one with its layout."""


def as_replicates(simulated: SimulatedLike) -> Replicates:
    return simulated if isinstance(simulated, Replicates) else Replicates(simulated)
