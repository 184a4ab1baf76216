"""A simulation on a design of its own, whose replicates need not repeat the observed rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Ints
from predcheck.data.replicates.records import RecordOptions
from predcheck.data.replicates.row_rules import ENDPOINT_COLUMNS
from predcheck.data.replicates.simulated_rows import (
    numbered_replicates,
    refuse_hidden_endpoints,
    simulated_rows,
)
from predcheck.data.replicates.simulation import Replicates, SimulatedColumns, advice_to_name
from predcheck.data.replicates.study import Study
from predcheck.data.tables.labels import endpoint_codes, recode
from predcheck.data.tables.table import Table
from predcheck.errors import InputError


@dataclass(frozen=True)
class LongSimulation:
    """A simulated table that stays long, since its rows have no observed partners."""

    table: Table
    columns: SimulatedColumns
    replicate: Ints
    """Of each row, counted from 0."""
    in_use: Bools
    """The rows that are observations and pass the filter."""

    @classmethod
    def of(cls, simulated: Replicates, options: RecordOptions, observed: Table | None) -> "LongSimulation":
        table = simulated.table
        if table is None or simulated.matrix is not None:
            raise InputError("A simulation on its own design must be a table with x and replicate columns.")
        columns = simulated.columns(options.x, options.y, options.id, observed)
        table.require(columns.x or options.x, "x", advice_to_name("x"))
        if columns.replicate is None:
            raise InputError(
                f"{table.name} needs a column that numbers the replicates. {advice_to_name('replicate')}"
            )
        account = simulated_rows(table, columns, options, x=options.x, needs_every_column=True)
        replicate = numbered_replicates(account.table, columns, account.in_use)
        return cls(account.table, columns, replicate, account.in_use)

    def first_replicate(self, options: RecordOptions) -> pd.DataFrame:
        """One replicate under the observed table's names, to stand in for it."""
        frame: pd.DataFrame = self.table.frame[self.replicate == 0]
        observed_names = {self.columns.x: options.x, self.columns.y: options.y, self.columns.id: options.id}
        renamed = {observed_name: frame[name] for name, observed_name in observed_names.items() if name}
        taken = {name.casefold() for name in renamed}
        clashing = [name for name in frame.columns if name.casefold() in taken]
        return frame.drop(columns=clashing).assign(**renamed)

    def stratum(self, study: Study, pools_endpoints: bool) -> Ints:
        """Each row's stratum among the observed ones, or −1, as for an endpoint that was not observed."""
        by = {name: self.table.column(name, "by") for name in study.by}
        in_use = self.in_use
        endpoint_columns = [] if pools_endpoints else self.table.find_all(ENDPOINT_COLUMNS)
        for name in endpoint_columns:
            codes = endpoint_codes(self.table.column(name).where(self.in_use), name)
            observed_name = study.records.table.find(name)
            if not observed_name:
                if not study.endpoints:
                    refuse_hidden_endpoints(self.table, name, codes)
            elif observed_name in study.endpoints:
                by[observed_name] = codes
            elif codes.nunique() > 1:
                observed_codes = endpoint_codes(study.column(name, "endpoint"), name)
                in_use = in_use & (recode(codes, observed_codes.dropna().drop_duplicates()) >= 0)
        return np.where(in_use, study.strata.codes_of(by, len(self.table)), -1)
