"""Confirm by their other columns that rows paired on subject and time are the same records.

Simulation tools renumber subjects. On a nominal design every subject has the same times, so only a
stratum, a dose or a covariate shows that the wrong ones have been paired.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from predcheck.arrays import Ints
from predcheck.data.tables.agreement import differing, has_same_values, is_recoding, is_translation
from predcheck.data.tables.columns import is_numeric
from predcheck.data.tables.labels import endpoint_codes
from predcheck.data.tables.table import Table
from predcheck.errors import InputError
from predcheck.words import label


@dataclass(frozen=True)
class Pairing:
    """Observed rows with their partners in a simulation. A table of predictions counts as one replicate."""

    observed: Table
    simulated: Table
    ids: pd.Series | None
    """Of every observed row."""
    simulated_id: str | None
    """The name of the simulation's subject column."""
    rows: Ints
    """The observed rows that have a partner."""
    partners: Ints
    """Their positions in the first replicate."""
    replicates: list[Ints]
    """The simulated rows of the first replicate, and of the second if there is one."""

    def confirm(
        self, strata: Iterable[str], endpoints: Mapping[str, str], unrelated: Collection[str | None]
    ) -> None:
        """Refuse the pairing if a column that both tables have speaks against it.

        Strata, endpoints and the dose must agree, unless they are simulated anew in each replicate. Other
        columns are compared if they describe subjects and are not among the simulation's `unrelated` ones.
        `endpoints` gives the observed column for each of the simulation's.
        """
        shared = self._shared_columns(unrelated) | dict(endpoints)
        required = {*self.simulated.find_all([*strata, "DOSE"]), *endpoints}
        compared = {
            name: observed_name
            for name, observed_name in shared.items()
            if name in required or self._describes_subjects(observed_name)
        }
        if not compared or len(self.rows) == 0:
            return
        wanted = set(compared)
        if self.simulated_id:
            wanted.add(self.simulated_id)
        first_replicates = self.simulated.rows(wanted, np.concatenate(self.replicates))

        for name, observed_name in compared.items():
            observed = self.observed.column(observed_name).take(self.rows)
            simulated = first_replicates[name].take(self.partners)
            if name in endpoints:
                observed = endpoint_codes(observed, observed_name)
                simulated = endpoint_codes(simulated, name)
            differs = differing(observed, simulated)
            if not differs.any() or self._is_simulated_anew(first_replicates, name):
                continue
            if not _is_explained(observed, simulated, name, is_required=name in required):
                pair = int(differs.argmax())
                raise InputError(
                    f"{self._place(observed_name, self.rows[pair])} is {label(observed.iloc[pair])}, but its "
                    f"partner in {self.simulated.name_in_sentence} has {name} {label(simulated.iloc[pair])}. "
                    "The subjects may have been renumbered, or the tables are of other data. Give both "
                    "tables the same ids or, if the column means something else in one of them, rename it "
                    "there."
                )

    def _shared_columns(self, unrelated: Collection[str | None]) -> dict[str, str]:
        """The observed name of each simulated column that both tables have just once, other than the id."""
        shared = {}
        for name in self.simulated.names:
            if name in ("", self.simulated_id, *unrelated) or self.simulated.names.count(name) > 1:
                continue
            alike = [other for other in self.observed.frame.columns if other.casefold() == name.casefold()]
            if len(alike) == 1 and (self.ids is None or alike[0] != self.ids.name):
                shared[name] = alike[0]
        return shared

    def _describes_subjects(self, name: str) -> bool:
        """Whether an observed column has one value for each subject, and not the same for all."""
        if self.ids is None:
            return False
        codes, distinct = pd.factorize(self.observed.column(name).take(self.rows))
        if len(distinct) < 2:
            return False
        subjects, _ = pd.factorize(self.ids.take(self.rows))
        code_of_subject = np.full(len(subjects), -1)
        np.maximum.at(code_of_subject, subjects, codes)
        is_missing = codes < 0
        return bool((is_missing | (codes == code_of_subject[subjects])).all())

    def _is_simulated_anew(self, first_replicates: pd.DataFrame, name: str) -> bool:
        """Whether some subject has other values in the second replicate than in the first."""
        if len(self.replicates) == 1:
            return False
        n_rows = len(self.replicates[0])
        if self.simulated_id is None:
            values = first_replicates[name]
            return not values[:n_rows].reset_index(drop=True).equals(values[n_rows:].reset_index(drop=True))
        # The replicates may have their rows in different orders, so their pairs of id and value are sorted.
        pairs = first_replicates.groupby([self.simulated_id, name], dropna=False, observed=True)
        codes = pairs.ngroup().to_numpy()
        return not np.array_equal(np.sort(codes[:n_rows]), np.sort(codes[n_rows:]))

    def _place(self, name: str, row: int) -> str:
        """An observed field, as a message names it."""
        place = f"{self.observed.where(name)}, row {row + 1}"
        if self.ids is not None:
            place += f" (subject {label(self.ids.iloc[row])})"
        return place


def _is_explained(observed: pd.Series, simulated: pd.Series, name: str, *, is_required: bool) -> bool:
    """Whether a column that differs between the tables is still no sign of a wrong pairing."""
    if name.upper() == "DOSE":
        # Other numbers are other doses, but words such as "low" may stand for numbers.
        return is_numeric(observed) != is_numeric(simulated) and is_translation(observed, simulated)
    if is_required:
        return is_recoding(observed, simulated)
    # Any other column may mean something else in each table, unless both have the same values.
    return not has_same_values(observed, simulated)
