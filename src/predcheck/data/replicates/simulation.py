"""A simulation as the user holds it, and the layouts that other tools write."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pydantic import Field

from predcheck.arrays import Values
from predcheck.data.tables.reading import TableLike, as_table, is_path
from predcheck.data.tables.table import Table
from predcheck.errors import InputError, UnusedOption, check_limit
from predcheck.keywords import stated_options, with_options
from predcheck.options import Options

# The tools whose layouts are recognised, as a note describes them.
NLMIXR2 = "nlmixr2 (sim is the value, sim.id the replicate)"
PHARMPY = "pharmpy (rows in the order of the data set)"
MONOLIX = "Monolix chart data"

_MONOLIX_PREFIX = "sim_"
_REPLICATE_COLUMNS = ("sim.id", "sim_id", "REP", "IREP", "REPL", "REPLICATE", "ISIM", "NSIM", "SIM")

MatrixLike = Values | Sequence[Values | pd.Series | Sequence[float | str | None]]
"""A replicates × records array, or a list of its rows."""


def how_to_state(role: str) -> str:
    """The keyword and the flag that name one of the simulation's columns."""
    return f"Replicates({role}=...) or --simulated-{role}"


def advice_to_name(role: str) -> str:
    """The sentence that follows the refusal of a simulation that lacks this column."""
    return f"Name it with {how_to_state(role)}."


class ReplicateLayout(Options):
    x: str | None = Field(
        None, description="The simulation's x column, if named otherwise than the observed."
    )
    y: str | None = Field(None, description="The simulation's outcome column, if named otherwise.")
    id: str | None = Field(None, description="The simulation's subject column, if named otherwise.")
    replicate: str | None = Field(None, description="The column that numbers the replicates.")


@dataclass(frozen=True)
class SimulatedColumns:
    """The simulation's name for the column in each role, if it has one, and the tool that wrote it."""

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
        table: TableLike | MatrixLike,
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
        """The replicates × records array, if one was given."""
        self.table: Table | None = None
        """The simulated table or, beside an array, the records that are bound to it."""
        if isinstance(table, np.ndarray | list | tuple) and not is_path(table):
            self._hold_array(np.asarray(table), observed)
            return
        if observed is not None:
            raise UnusedOption("observed", "for a simulated table, which has its own subjects and times")
        self.table = as_table(table, "simulated table")
        check_limit("simulated values", self.table.n_rows, self.table.name)

    def _hold_array(self, matrix: Values, observed: TableLike | None) -> None:
        if matrix.ndim != 2:
            raise InputError(f"A simulated array must be replicates × records, not {matrix.shape}.")
        check_limit("simulated values", matrix.size, "The simulated array")
        self.matrix = matrix
        self.layout.refuse_stated(("y", "replicate"), "for an array")
        if observed is None:
            self.layout.refuse_stated(("x", "id"), "for an array without observed")
        else:
            self.table = as_table(observed, "table bound to the array")

    def __deepcopy__(self, memo: object) -> "Replicates":
        """plotnine copies its parameters several times a plot, which a large simulation cannot afford."""
        return self

    def columns(self, x: str, y: str, id: str, observed: Table | None) -> SimulatedColumns:
        """Find the simulation's columns from its layout and the names used for the observed table."""
        table = self.table
        assert table is not None
        layout = self.layout
        outcome = table.find(y)
        tool = self._tool(table, x, y)
        if tool == NLMIXR2:
            outcome = table.find("sim")
        elif tool == MONOLIX:
            outcome = table.find(_MONOLIX_PREFIX + y)
        elif tool is None and not outcome and observed and _is_synonym_of_dv(observed, y):
            outcome = table.find("DV")
        if layout.y or (not outcome and self.matrix is None):
            outcome = table.require(layout.y or y, "y", advice_to_name("y"))

        x_name = table.require(layout.x, "x") if layout.x else table.find(x)
        id_name = table.require(layout.id, "id") if layout.id else table.find(id, "ID")
        if layout.replicate:
            replicate: str | None = table.require(layout.replicate, "replicate")
        elif tool == NLMIXR2:
            replicate = table.find("sim.id")
        else:
            replicate = _usual_replicate_column(table, outcome, observed)
        return SimulatedColumns(x=x_name, y=outcome or y, id=id_name, replicate=replicate, tool=tool)

    def _tool(self, table: Table, x: str, y: str) -> str | None:
        """The tool whose layout the table has, if it is one with a layout of its own."""
        if table.find("sim.id") and table.find("sim"):
            return NLMIXR2
        if table.find(_MONOLIX_PREFIX + y):
            return MONOLIX
        states_columns = self.layout.x or self.layout.id or self.layout.replicate
        if table.find("SIM") and table.find("index") and not table.find(x) and not states_columns:
            return PHARMPY
        return None

    def observed_y(self, observed: Table, y: str) -> str:
        """The name of the observed outcome, which Monolix leaves to its user and repeats after sim_."""
        if self.table is None or observed.find(y) or y != "DV":
            return y
        prefixed = [name for name in self.table.names if name.startswith(_MONOLIX_PREFIX)]
        outcomes = [name.removeprefix(_MONOLIX_PREFIX) for name in prefixed]
        candidates = [name for name in outcomes if observed.find(name)]
        return candidates[0] if len(candidates) == 1 else y


def _is_synonym_of_dv(observed: Table, y: str) -> bool:
    """Whether the observed table has the same values under y and DV, as $INPUT CONC=DV gives."""
    if not (observed.find(y) and observed.find("DV")):
        return False
    return observed.column(y).equals(observed.column("DV"))


def _usual_replicate_column(table: Table, outcome: str | None, observed: Table | None) -> str | None:
    """The column that numbers the replicates, among those with a usual name. Several must agree."""

    def is_part_of_design(name: str) -> bool:
        return bool(observed and observed.find(name) and observed.column(name).nunique() > 1)

    usual = table.find_all(_REPLICATE_COLUMNS)
    names = [name for name in usual if name != outcome and not is_part_of_design(name)]
    if len(names) > 1:
        codes = {name: pd.factorize(column)[0] for name, column in table.read(names).items()}
        varying = [name for name in names if codes[name].any()]
        names = varying or names
        for rival in names[1:]:
            if not np.array_equal(codes[names[0]], codes[rival]):
                raise table.two_readings(names[0], rival, how_to_state("replicate"))
    return names[0] if names else None


SimulatedLike = TableLike | MatrixLike | Replicates
"""A table of replicates, a replicates × records array, or either one with its layout."""


def as_replicates(simulated: SimulatedLike) -> Replicates:
    return simulated if isinstance(simulated, Replicates) else Replicates(simulated)
