"""A simulation whose replicates need not repeat the observed rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Floats, Ints
from predcheck.data.replicates.records import RecordOptions, RowOptions
from predcheck.data.replicates.row_rules import ENDPOINT_COLUMNS, RowAccount, endpoint_codes
from predcheck.data.replicates.simulation import Replicates, SimulatedColumns
from predcheck.data.replicates.study import Study
from predcheck.data.tables.filters import Filter
from predcheck.data.tables.keys import Strata, recode
from predcheck.data.tables.table import Table
from predcheck.errors import InputError, check_limit
from predcheck.words import listing


def simulated_rows(
    table: Table, own: SimulatedColumns, options: RowOptions, x: str, needs_every_column: bool
) -> RowAccount:
    """The account of a simulation's rows, by the observed table's rules and filter."""
    check_limit("simulated rows of events or of another design", table.n_rows, table.name)
    renamed = {x.casefold(): own.x, options.id.casefold(): own.id}
    row_filter = Filter.parse(options.filter)
    names = {}
    for name in row_filter.columns:
        found = renamed.get(name.casefold()) or table.find(name)
        if found or needs_every_column:
            names[name] = found or table.require(name, "filter")
    account = RowAccount(table, row_filter.on_columns(names.get), own.id, table.find("TIME") or own.x, names)
    account.apply_flags_and_filter()
    return account


def labelled_replicates(table: Table, own: SimulatedColumns, in_use: Bools) -> Ints:
    """Each row's replicate, by the column that numbers them.

    The parts of a simulation may each count from 1. A number that comes back for the same subjects and
    endpoints, with time starting again, is therefore a new replicate.
    """
    assert own.replicate is not None
    numbers: Ints = pd.factorize(table.column(own.replicate))[0]
    table.refuse_rows(in_use & (numbers < 0), own.replicate, "is empty")
    starts = np.flatnonzero(np.diff(numbers, prepend=-2))
    n_labels = int(numbers.max()) + 1
    if len(starts) == n_labels or n_labels == 1 or own.x is None:
        return numbers
    again = next(block for block in range(1, len(starts)) if numbers[starts[block]] == numbers[0])
    bounds = np.append(starts, len(numbers))
    blocks = [slice(bounds[block], bounds[block + 1]) for block in (0, again)]
    keys = [table.column(name) for name in table.find_all([*filter(None, [own.id]), *ENDPOINT_COLUMNS])]
    has_same_keys = all(
        set(key.iloc[blocks[0]].dropna()) == set(key.iloc[blocks[1]].dropna()) for key in keys
    )
    has_all_subjects = own.id is not None and keys[0].iloc[blocks[0]].nunique() == keys[0].nunique()
    times: Floats = table.numbers_or_missing(own.x)
    restarts = np.nanmin(times[blocks[1]]) < np.nanmax(times[blocks[0]])
    if has_same_keys and has_all_subjects and restarts:
        return np.repeat(np.arange(len(starts)), np.diff(bounds))
    return numbers


def refuse_hidden_endpoints(table: Table, name: str, codes: pd.Series) -> None:
    """For a simulation's endpoint column that the observed table lacks."""
    if codes.nunique() > 1:
        raise InputError(
            f"{table.name} has the endpoints {listing(sorted(codes.dropna().unique()))} in {name}, and the "
            "observed table does not say which it holds. Give it that column, or state pool_endpoints."
        )


@dataclass(frozen=True)
class LongSimulation:
    table: Table
    columns: SimulatedColumns
    replicate: Ints
    in_use: Bools

    @classmethod
    def of(cls, simulated: Replicates, options: RecordOptions, observed: Table | None) -> "LongSimulation":
        table = simulated.table
        if table is None or simulated.matrix is not None:
            raise InputError("A simulation on its own design must be a table with x and replicate columns.")
        own = simulated.columns(options.x, options.y, options.id, observed)
        table.require(own.x or options.x, "x", "Name it with Replicates(x=...) or --simulated-x.")
        if own.replicate is None:
            raise InputError(
                f"{table.name} needs a column that numbers the replicates. "
                "Name it with Replicates(replicate=...) or --simulated-replicate."
            )
        account = simulated_rows(table, own, options, options.x, needs_every_column=True)
        return cls(
            account.table, own, labelled_replicates(account.table, own, account.in_use), account.in_use
        )

    def first_replicate(self, options: RecordOptions) -> pd.DataFrame:
        """One replicate under the observed table's names, to stand in for it."""
        own = self.columns
        names = {own.x: options.x, own.y: options.y, own.id: options.id}
        frame = self.table.frame[self.replicate == 0]
        renamed = {new: frame[old] for old, new in names.items() if old}
        clashing = [name for name in frame if name.casefold() in map(str.casefold, renamed)]
        return frame.drop(columns=clashing).assign(**renamed)

    def stratum(self, study: Study, pools_endpoints: bool) -> Ints:
        """Each row's stratum among the observed ones, or −1, as for an endpoint that was not observed."""
        columns = {name: self.table.column(name, "by") for name in study.by}
        in_use = self.in_use
        for name in () if pools_endpoints else self.table.find_all(ENDPOINT_COLUMNS):
            codes = endpoint_codes(self.table.column(name).where(self.in_use), name)
            if observed_name := study.records.table.find(name):
                if observed_name in study.endpoints:
                    columns[observed_name] = codes
                elif codes.nunique() > 1:
                    observed = endpoint_codes(study.column(name, "endpoint"), name)
                    in_use = in_use & (recode(codes, observed.dropna().drop_duplicates()) >= 0)
            elif not study.endpoints:
                refuse_hidden_endpoints(self.table, name, codes)
        return np.where(in_use, stratum_of_rows(study.strata, columns, len(self.table)), -1)


def stratum_of_rows(strata: Strata, columns: dict[str, pd.Series], n_rows: int) -> Ints:
    known, own = np.zeros(len(strata), np.int64), np.zeros(n_rows, np.int64)
    for name, keys in strata.keys.items():
        levels = keys.drop_duplicates()
        known = known * (len(levels) + 1) + recode(keys, levels) + 1
        own = own * (len(levels) + 1) + recode(columns[str(name)], levels) + 1
    return np.asarray(pd.Index(known).get_indexer(own))
