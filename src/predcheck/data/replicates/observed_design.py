"""The keys by which a replicate's rows are matched with the observed ones."""

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Floats, Ints
from predcheck.data.replicates.matching import ABSENT, Keys, match, match_by_row_key
from predcheck.data.replicates.records import RecordOptions, Records
from predcheck.data.replicates.row_rules import ENDPOINT_COLUMNS, ROW_FLAGS, USED, row_kinds
from predcheck.data.replicates.simulation import NLMIXR2, SimulatedColumns
from predcheck.data.replicates.stacking import Columns, Stack
from predcheck.data.tables.columns import is_numeric
from predcheck.data.tables.joining import ROW_KEYS
from predcheck.data.tables.keys import comparable, comparable_labels
from predcheck.data.tables.precision import Precision
from predcheck.data.tables.subjects import IDFORMAT_ADVICE
from predcheck.data.tables.table import Table
from predcheck.errors import InputError
from predcheck.words import label

_NLMIXR2_ROW_KEY = "nlmixrRowNums"


def shared_endpoints(observed: Table, simulated: Table, tool: str | None) -> dict[str, str]:
    """The observed table's endpoint column for each of the simulation's. nlmixr2 writes dvid as CMT."""
    pairs = {simulated.find(name): observed.find(name) for name in ENDPOINT_COLUMNS}
    if tool == NLMIXR2:
        pairs[simulated.find("CMT")] = observed.find(*ENDPOINT_COLUMNS)
    return {theirs: ours for theirs, ours in pairs.items() if theirs and ours}


def _five_digits(ids: pd.Series) -> pd.Series:
    return ids.map({value: float(f"{value:.4e}") for value in ids.dropna().unique()})


class ObservedDesign:
    def __init__(
        self, records: Records, options: RecordOptions, table: Table, own: SimulatedColumns, stack: Stack
    ) -> None:
        observed = records.table
        self._records, self._table, self._stack, self._id = records, table, stack, own.id
        self.notes: set[str] = set()
        self.times = {own.x: (options.x, records.x)} if own.x else {}
        clock = table.find("TIME")
        # Time after dose repeats within a subject, where the clock does not.
        if clock and clock != own.x and observed.find("TIME") and options.x.upper() != "TIME":
            column = observed.column("TIME")
            if column.dtype.kind in "fi":
                self.times = {clock: ("TIME", observed.numbers("TIME")), **self.times}
        if not self.times:
            table.require(options.x, "x", "Name it with Replicates(x=...) or --simulated-x.")
        self._has_ids = records.ids is not None and own.id is not None
        self.in_use = records.kinds == USED
        is_tied = self._is_tied()
        names = shared_endpoints(observed, table, own.tool)
        for name in observed.find_all(("OCC", *options.by)) if is_tied else ():
            names.setdefault(table.find(name) or "", name)
        self.labels = {
            theirs: observed.column(ours)
            for theirs, ours in names.items()
            if theirs not in ("", own.id, *self.times)
            # Numbers under another name may count other things.
            and (observed.find(theirs) == ours or not is_numeric(observed.column(ours)))
        }
        self.row_keys = self._row_keys() if is_tied or table.find(_NLMIXR2_ROW_KEY) else {}
        self._precisions = [Precision.of(times, observed.is_nonmem) for _, times in self.times.values()]
        self.flags = {name: found for name in ROW_FLAGS if (found := table.find(name))}
        if "EVID" in self.flags or "MDV" in self.flags:
            self.flags.pop("AMT", None)
        if not self._has_ids and not observed.frame.index.is_monotonic_increasing:
            raise InputError(
                f"{observed.name} has been sorted, and there is no subject column in both tables to "
                "match its rows with the simulated ones. Name one with id=."
            )
        self.key_names = [*([own.id] if own.id else []), *self.times, *self.labels, *self.row_keys]
        self._required = self.in_use & (records.censored == 0)
        self.n_rows, self.n_required = len(observed), int(self._required.sum())

    def _row_keys(self) -> dict[str, Floats]:
        """The simulation's row key, if it has one, with the observed rows' values of it."""
        observed = self._records.table
        for name in self._table.find_all(ROW_KEYS):
            if observed.find(name):
                return {name: observed.numbers_or_missing(name)}
        if name := self._table.find(_NLMIXR2_ROW_KEY) or "":
            index = observed.frame.index  # A filtered or sorted frame keeps the data set's positions in it.
            return {name: 1.0 + (index.to_numpy() if index.dtype.kind == "i" else np.arange(len(index)))}
        return {}

    def kinds(self, replicate: Columns) -> Ints:
        flags = {name: replicate[found] for name, found in self.flags.items()}
        times = replicate[next(iter(self.times))]
        subjects = pd.factorize(replicate[self._id])[0] if self._id else np.zeros(len(times), np.int64)
        return row_kinds(flags, subjects, times)

    def _keys(self, replicate: Columns) -> tuple[Keys, Keys]:
        pairs = []
        if self._has_ids:
            assert self._id is not None
            ours, theirs = comparable(self._records.ids, self._stack.decode(self._id, replicate[self._id]))
            if ours.dtype.kind in "fi" and ours.max() > 99_999 and not ours.isin(theirs).all():
                ours, theirs = self._allow_rounded_ids(ours, theirs)
            pairs.append((ours, theirs))
        for name, column in self.labels.items():
            ours, theirs = comparable_labels(column, self._stack.decode(name, replicate[name]))
            # A column that the two tables code differently cannot tell rows apart.
            if ours[self.in_use].isin(theirs).all():
                pairs.append((ours, theirs))
        codes = [pd.factorize(pd.concat(pair, ignore_index=True))[0] for pair in pairs]
        n = self.n_rows
        observed_times = [times for _, times in self.times.values()]
        simulated_times = [replicate[name].astype(float) for name in self.times]
        precisions = [Precision.of(times, self._table.is_nonmem) for times in simulated_times]
        return (
            Keys([c[:n] for c in codes], observed_times, self._records.kinds, self._precisions),
            Keys([c[n:] for c in codes], simulated_times, self.kinds(replicate), precisions),
        )

    def _is_tied(self) -> bool:
        """Whether subject and time leave some records alike, so that only a stratum separates them."""
        keys = [times for _, times in self.times.values()]
        keys += [self._records.ids.array] if self._has_ids and self._records.ids is not None else []
        return bool(pd.DataFrame(dict(enumerate(keys)))[self.in_use].duplicated().any())

    def _allow_rounded_ids(self, ours: pd.Series, theirs: pd.Series) -> tuple[pd.Series, pd.Series]:
        rounded = _five_digits(ours)
        if not (theirs.dtype.kind in "fi" and rounded[self.in_use].isin(theirs).all()):
            return ours, theirs
        merged = rounded.nunique() < ours.nunique()
        if merged and not self._records.table.frame.index.is_monotonic_increasing:
            raise InputError(f"{self._table.name}: {IDFORMAT_ADVICE} The sorted records cannot be matched.")
        self.notes.add(f"{self._table.name}: {IDFORMAT_ADVICE} Its rows were matched in order.")
        return rounded, theirs

    def partners(self, replicate: Columns) -> Ints:
        for name, row_key in self.row_keys.items():
            return match_by_row_key(*self._keys(replicate), row_key, replicate[name])
        return match(*self._keys(replicate))

    def missing(self, partners: Ints) -> Bools:
        return np.asarray(self._required & (partners < 0))

    def mismatch(self, replicate: Columns, name: str, required: Bools | None = None) -> InputError:
        records = self._records
        partners = np.where(self._required if required is None else required, self.partners(replicate), 0)
        row = int(np.argmax(partners == ABSENT if (partners == ABSENT).any() else partners < 0))
        key = [f"{column} {label(times[row])}" for column, times in self.times.values()]
        key = key if records.ids is None else [f"{records.ids.name} {label(records.ids.iloc[row])}", *key]
        return InputError(
            f"{self._table.name}: replicate {name} has no single match for row {row + 1} of "
            f"{records.table.name.replace('The ', 'the ')} ({', '.join(key)}). The simulation is cut off or "
            "comes from other data. Simulate the observed records, or state design='other'."
        )
