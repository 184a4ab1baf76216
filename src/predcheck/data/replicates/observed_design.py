"""The columns by which a replicate's rows are matched with the observed ones."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Floats, Ints
from predcheck.data.replicates.matching import ABSENT, Identifiers, match, match_by_row_key
from predcheck.data.replicates.records import RecordOptions, Records
from predcheck.data.replicates.row_rules import ENDPOINT_COLUMNS, ROW_FLAGS, USED, row_kinds
from predcheck.data.replicates.simulation import NLMIXR2, SimulatedColumns, advice_to_name
from predcheck.data.replicates.stack import Columns, Stack
from predcheck.data.tables.columns import is_numeric
from predcheck.data.tables.labels import comparable, comparable_labels
from predcheck.data.tables.names import NLMIXR2_ROW_KEY, ROW_KEYS
from predcheck.data.tables.precision import Precision
from predcheck.data.tables.subjects import IDFORMAT_ADVICE, LARGEST_EXACT_ID, as_nonmem_prints
from predcheck.data.tables.table import Table
from predcheck.errors import InputError
from predcheck.words import label


class _SharedNumbers(NamedTuple):
    """A column of numbers that both tables have."""

    simulated_name: str
    observed_name: str
    observed_values: Floats


def shared_endpoints(observed: Table, simulated: Table, tool: str | None) -> dict[str, str]:
    """The observed table's endpoint column for each of the simulation's. nlmixr2 writes dvid as CMT."""
    pairs = {simulated.find(name): observed.find(name) for name in ENDPOINT_COLUMNS}
    if tool == NLMIXR2:
        pairs[simulated.find("CMT")] = observed.find(*ENDPOINT_COLUMNS)
    return {name: observed_name for name, observed_name in pairs.items() if name and observed_name}


class ObservedDesign:
    """The observed rows, ready to be matched with any replicate of one simulation.

    Rows match on subject, time and endpoint. Where that leaves records tied, the occasion, the strata and a
    row key also count.
    """

    def __init__(
        self,
        records: Records,
        stack: Stack,
        columns: SimulatedColumns,
        options: RecordOptions,
        dropout: str | None,
    ) -> None:
        assert stack.table is not None
        self._records = records
        self._observed = records.table
        self._simulated = stack.table
        self._stack = stack
        self._columns = columns
        self._shared_ids = records.ids if columns.id is not None else None
        """The observed ids, if the simulation has ids too."""

        self.notes: set[str] = set()
        self.n_rows = len(records.table)
        self.in_use: Bools = records.kinds == USED
        # A simulation often lacks the censored records, so only the others must have a partner.
        self._is_required: Bools = self.in_use & (records.censored == 0)
        self.n_required = int(self._is_required.sum())

        self._times = self._shared_times(options.x)
        self._precisions = [
            Precision.of(time.observed_values, records.table.is_nonmem) for time in self._times
        ]
        has_ties = self._has_ties()
        self.labels = self._shared_labels(tie_breakers=["OCC", *options.by] if has_ties else [])
        """The observed values of each column of labels that identifies rows, by the simulation's name."""
        self._row_key = None
        if has_ties or self._simulated.find(NLMIXR2_ROW_KEY):
            self._row_key = self._shared_row_key()
        self.flags = self._simulated_flags(dropout)
        """The simulation's spelling of EVID, MDV or AMT."""
        if self._shared_ids is None and self._is_sorted_since_read():
            raise InputError(
                f"{self._observed.name} has been sorted, and there is no subject column in both tables to "
                "match its rows with the simulated ones. Name one with id=."
            )

        self.numeric_identifiers = [time.simulated_name for time in self._times]
        """The simulation's columns of times, and its row key."""
        if self._row_key:
            self.numeric_identifiers.append(self._row_key.simulated_name)
        self.identifiers = [*self.numeric_identifiers, *self.labels]
        """All the simulation's columns that identify a row."""
        if columns.id:
            self.identifiers.append(columns.id)

    # Choosing the columns

    def _shared_times(self, x: str) -> list[_SharedNumbers]:
        """The clock and x. Time after dose repeats within a subject, where the clock does not."""
        times = []
        clock = self._simulated.find("TIME")
        is_not_x = clock != self._columns.x and x.upper() != "TIME"
        if (
            clock
            and is_not_x
            and self._observed.find("TIME")
            and _holds_quantities(self._observed.column("TIME"))
        ):
            times.append(_SharedNumbers(clock, "TIME", self._observed.numbers("TIME")))
        if self._columns.x:
            times.append(_SharedNumbers(self._columns.x, x, self._records.x))
        if not times:
            self._simulated.require(x, "x", advice_to_name("x"))
        return times

    def _has_ties(self) -> bool:
        """Whether subject and time leave some records alike."""
        identifiers = pd.DataFrame(
            {position: time.observed_values for position, time in enumerate(self._times)}
        )
        if self._shared_ids is not None:
            identifiers["id"] = self._shared_ids.array
        return bool(identifiers[self.in_use].duplicated().any())

    def _shared_labels(self, tie_breakers: list[str]) -> dict[str, pd.Series]:
        observed_names = shared_endpoints(self._observed, self._simulated, self._columns.tool)
        for observed_name in self._observed.find_all(tie_breakers):
            if name := self._simulated.find(observed_name):
                observed_names.setdefault(name, observed_name)
        in_other_roles = [self._columns.id, *(time.simulated_name for time in self._times)]
        labels = {}
        for name, observed_name in observed_names.items():
            if name in in_other_roles:
                continue
            column = self._observed.column(observed_name)
            # Numbers under another name may count other things.
            if self._observed.find(name) == observed_name or not is_numeric(column):
                labels[name] = column
        return labels

    def _shared_row_key(self) -> _SharedNumbers | None:
        for name in self._simulated.find_all(ROW_KEYS):
            if self._observed.find(name):
                return _SharedNumbers(name, name, self._observed.numbers_or_missing(name))
        nlmixr2_key = self._simulated.find(NLMIXR2_ROW_KEY)
        if not nlmixr2_key:
            return None
        # It counts the data set's rows from 1. A filtered or sorted frame keeps those positions in its index.
        index = self._observed.frame.index
        positions = index.to_numpy() if index.dtype.kind == "i" else np.arange(len(index))
        return _SharedNumbers(nlmixr2_key, nlmixr2_key, positions + 1.0)

    def _simulated_flags(self, dropout: str | None) -> dict[str, str]:
        flags = {}
        for flag in ROW_FLAGS:
            if name := self._simulated.find(flag):
                flags[flag] = name
        if "EVID" in flags or "MDV" in flags:
            flags.pop("AMT", None)
        if dropout:  # It may be MDV, which then says nothing of the design.
            flags.pop(dropout.upper(), None)
        return flags

    def _is_sorted_since_read(self) -> bool:
        return not self._observed.frame.index.is_monotonic_increasing

    # Matching one replicate

    def partners(self, replicate: Columns) -> Ints:
        """The replicate's row for each observed row; negative where it has no single one."""
        observed, simulated = self._identify(replicate)
        if self._row_key is None:
            return match(observed, simulated)
        simulated_key = replicate[self._row_key.simulated_name]
        return match_by_row_key(observed, simulated, self._row_key.observed_values, simulated_key)

    def is_complete(self, partners: Ints) -> bool:
        """Whether every record that needs a partner has one."""
        return not (self._is_required & (partners < 0)).any()

    def kinds(self, replicate: Columns) -> Ints:
        """The kind of each of the replicate's rows, by its own flags."""
        flags = {flag: replicate[name] for flag, name in self.flags.items()}
        times = replicate[self._times[0].simulated_name]
        subjects: Ints = np.zeros(len(times), np.int64)
        if self._columns.id:
            subjects, _ = pd.factorize(replicate[self._columns.id])
        return row_kinds(flags, subjects, times)

    def mismatch(self, replicate: Columns, number: object, required: Bools | None = None) -> InputError:
        """The refusal of a replicate. It names a record that is absent, or else one that is ambiguous."""
        if required is None:
            required = self._is_required
        partners = self.partners(replicate)
        unmatched = required & (partners == ABSENT)
        if not unmatched.any():
            unmatched = required & (partners < 0)
        row = int(unmatched.argmax())
        identifiers = [f"{time.observed_name} {label(time.observed_values[row])}" for time in self._times]
        ids = self._records.ids
        if ids is not None:
            identifiers.insert(0, f"{ids.name} {label(ids.iloc[row])}")
        return InputError(
            f"{self._simulated.name}: replicate {number} has no single match for row {row + 1} of "
            f"{self._observed.name_in_sentence} ({', '.join(identifiers)}). The simulation is cut off or "
            "comes from other data. Simulate the observed records, or state design='other'."
        )

    def _identify(self, replicate: Columns) -> tuple[Identifiers, Identifiers]:
        """The identifiers of the observed rows and of the replicate's."""
        codes = [
            pd.factorize(pd.concat(pair, ignore_index=True))[0] for pair in self._paired_labels(replicate)
        ]
        observed = Identifiers(
            codes=[column[: self.n_rows] for column in codes],
            times=[time.observed_values for time in self._times],
            precisions=self._precisions,
            kinds=self._records.kinds,
        )
        simulated_times = [replicate[time.simulated_name].astype(float) for time in self._times]
        simulated = Identifiers(
            codes=[column[self.n_rows :] for column in codes],
            times=simulated_times,
            precisions=[Precision.of(times, self._simulated.is_nonmem) for times in simulated_times],
            kinds=self.kinds(replicate),
        )
        return observed, simulated

    def _paired_labels(self, replicate: Columns) -> list[tuple[pd.Series, pd.Series]]:
        """The ids and the labels, each as an observed and a simulated column in one spelling."""
        pairs = []
        id_name = self._columns.id
        if self._shared_ids is not None and id_name is not None:
            observed, simulated = comparable(
                self._shared_ids, self._stack.decode(id_name, replicate[id_name])
            )
            pairs.append((self._rounded_as_in(simulated, observed), simulated))
        for name, column in self.labels.items():
            observed, simulated = comparable_labels(column, self._stack.decode(name, replicate[name]))
            # A column that the two tables code differently cannot tell rows apart.
            if observed[self.in_use].isin(simulated).all():
                pairs.append((observed, simulated))
        return pairs

    def _rounded_as_in(self, simulated_ids: pd.Series, ids: pd.Series) -> pd.Series:
        """The observed ids, rounded to five digits if that is how NONMEM has printed the simulated ones."""
        if not (_holds_quantities(ids) and _holds_quantities(simulated_ids) and ids.max() > LARGEST_EXACT_ID):
            return ids
        if ids.isin(simulated_ids).all():
            return ids
        rounded = ids.map({value: as_nonmem_prints(value) for value in ids.dropna().unique()})
        if not rounded[self.in_use].isin(simulated_ids).all():
            return ids
        advice = f"{self._simulated.name}: {IDFORMAT_ADVICE}"
        merges_subjects = rounded.nunique() < ids.nunique()
        if merges_subjects and self._is_sorted_since_read():
            raise InputError(f"{advice} The sorted records cannot be matched.")
        self.notes.add(f"{advice} Its rows were matched in order.")
        return rounded


def _holds_quantities(column: pd.Series) -> bool:
    """Whether its type is one of floats or signed integers."""
    return column.dtype.kind in "fi"
