"""The base of the stats that set a plot's observations against replicates."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from predcheck.data.replicates.simulation import Replicates
from predcheck.errors import InputError
from predcheck.grammar.layers.definition import PLOT_ROW, PlotInput, ResultType
from predcheck.grammar.layers.stat import CheckStat

BAND_VARIABLES = {
    "observed": "the summary of the observations",
    "lower": "the lower end of its interval over the replicates",
    "median": "its median over the replicates",
    "upper": "the upper end of that interval",
    "position": "where the observed value lies against that interval",
    "global_position": "where it lies against the global envelope",
}
"""The computed variables of any summary that is set against its replicates."""
BINNED_VARIABLES = {
    "bin": "the number of the bin",
    **BAND_VARIABLES,
    "global_lower": "the lower end of the global envelope",
    "global_upper": "the upper end of the global envelope",
}


class SimulationStat(CheckStat[ResultType]):
    """The plot's table has the observations, and the stat's source their replicates."""

    source_keyword = "simulated"
    INPUT_AES: ClassVar[Mapping[str, str]] = {
        "x": "the independent variable, TIME unless mapped; it may be an expression",
        "y": "the outcome, DV unless mapped",
        "id": "the subject, ID unless mapped",
    }
    COMPUTABLE_AES: ClassVar[Sequence[str]] = ("x",)
    OPTION_OF_AES: ClassVar[Mapping[str, str]] = {}
    """The check's option for each input aesthetic, where their names differ."""

    def compute(self, plot_input: PlotInput, options: Mapping[str, object]) -> ResultType:
        self.refuse_computed_inputs(plot_input)
        columns = {
            self.OPTION_OF_AES.get(aesthetic, aesthetic): column
            for aesthetic, column in plot_input.columns.items()
        }
        simulated = _bound_to_plot_rows(self.request.source, plot_input)
        result: ResultType = type(self).check(plot_input.table, simulated, **{**columns, **options})
        return result


def _bound_to_plot_rows(simulated: object, plot_input: PlotInput) -> object:
    """Tie an array's columns to the plot's rows, if a `data` function may have dropped or moved some."""
    if isinstance(simulated, Replicates) and simulated.table is None:
        simulated = simulated.matrix
    if not isinstance(simulated, np.ndarray) or PLOT_ROW not in plot_input.table:
        return simulated
    index = plot_input.plot_table.index
    if index.is_unique and not index.is_monotonic_increasing:
        raise InputError(
            "The plot's data have been sorted. Bind the array with Replicates(array, observed=...)."
        )
    return Replicates(simulated, observed=plot_input.plot_table)
