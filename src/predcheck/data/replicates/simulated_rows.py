"""The rows of a simulation that need not repeat the observed ones: events, or another design."""

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Ints
from predcheck.data.replicates.records import RowOptions
from predcheck.data.replicates.row_rules import ENDPOINT_COLUMNS, RowAccount
from predcheck.data.replicates.simulation import SimulatedColumns
from predcheck.data.tables.filters import Filter
from predcheck.data.tables.table import Table
from predcheck.errors import InputError, check_limit
from predcheck.words import listing


def simulated_rows(
    table: Table, columns: SimulatedColumns, options: RowOptions, *, x: str, needs_every_column: bool
) -> RowAccount:
    """The account of a simulation's rows, by the observed table's rules and filter.

    `x` is the observed table's name for the time. A condition on a column that the simulation lacks is
    refused if it `needs_every_column`, and is otherwise left to act through the observed subjects.
    """
    check_limit("simulated rows of events or of another design", table.n_rows, table.name)
    row_filter = Filter.parse(options.filter)
    by_role = {x.casefold(): columns.x, options.id.casefold(): columns.id}
    simulated_names = {}
    for name in row_filter.columns:
        simulated_name = by_role.get(name.casefold()) or table.find(name)
        if simulated_name:
            simulated_names[name] = simulated_name
        elif needs_every_column:
            table.require(name, "filter")
    account = RowAccount(
        table,
        row_filter.on_columns(lambda name: name in simulated_names),
        id_name=columns.id,
        time_name=table.find("TIME") or columns.x,
        renamed=simulated_names,
    )
    account.apply_flags_and_filter()
    return account


def numbered_replicates(table: Table, columns: SimulatedColumns, in_use: Bools) -> Ints:
    """Each row's replicate, counted from 0, by the column that numbers them. A row not in use may have −1.

    The parts of a simulation may each count from 1. A number that comes back for the same subjects and
    endpoints, with time starting again, is therefore a new replicate.
    """
    assert columns.replicate is not None
    numbers, _ = pd.factorize(table.column(columns.replicate))
    table.refuse_rows(in_use & (numbers < 0), columns.replicate, "is empty")
    # A run is some consecutive rows with one number. No number is −2, so the first row starts one.
    run_starts = np.flatnonzero(np.diff(numbers, prepend=-2))
    number_of_run = numbers[run_starts]
    comes_back = pd.Index(number_of_run).duplicated(keep=False) & (number_of_run >= 0)
    if not comes_back.any() or numbers.max() == 0:
        return numbers
    bounds = np.append(run_starts, len(numbers))
    first, later = np.flatnonzero(number_of_run == number_of_run[comes_back][0])[:2]
    first_run = slice(bounds[first], bounds[first + 1])
    later_run = slice(bounds[later], bounds[later + 1])
    if _starts_anew(table, columns, first_run, later_run):
        return np.repeat(np.arange(len(run_starts)), np.diff(bounds))
    return numbers


def _starts_anew(table: Table, columns: SimulatedColumns, first_run: slice, later_run: slice) -> bool:
    """Whether the first run has all subjects, and the later one repeats its ids, endpoints and times."""
    if columns.id is None or columns.x is None:
        return False
    ids = table.column(columns.id)
    if ids.iloc[first_run].nunique() < ids.nunique():
        return False
    for name in table.find_all([columns.id, *ENDPOINT_COLUMNS]):
        values = table.column(name)
        if set(values.iloc[first_run].dropna()) != set(values.iloc[later_run].dropna()):
            return False
    times = table.numbers_or_missing(columns.x)
    return bool(np.nanmin(times[later_run]) < np.nanmax(times[first_run]))


def refuse_hidden_endpoints(table: Table, name: str, codes: pd.Series) -> None:
    """Refuse several endpoints in a column of the simulation that the observed table lacks."""
    if codes.nunique() > 1:
        raise InputError(
            f"{table.name} has the endpoints {listing(sorted(codes.dropna().unique()))} in {name}, and the "
            "observed table does not say which it holds. Give it that column, or state pool_endpoints."
        )
