"""Confirm by their other columns that rows paired on subject and time are the same records.

Simulation tools renumber subjects. On a nominal design every subject has the same times, so only a
stratum, a dose or a covariate shows that the wrong ones have been paired.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from predcheck.arrays import Ints
from predcheck.data.replicates.row_rules import endpoint_codes
from predcheck.data.tables.agreement import differing, has_same_values, is_recoding, is_translation
from predcheck.data.tables.columns import is_numeric
from predcheck.data.tables.table import Table
from predcheck.errors import InputError
from predcheck.words import label


@dataclass(frozen=True)
class Pairing:
    observed: Table
    simulated: Table
    ids: pd.Series | None
    """Of every observed row."""
    simulated_id: str | None
    rows: Ints
    """The observed rows that have a partner."""
    partners: Ints
    """Their positions in the first replicate."""
    replicates: list[Ints]
    """The simulated rows of the first replicate, and of the second if there is one."""

    def confirm(
        self, strata: Iterable[str], endpoints: Mapping[str, str], unrelated: Collection[str | None]
    ) -> None:
        """Strata, endpoints and the dose must agree, unless they are simulated anew in each replicate.

        Another column that describes subjects may mean something else in each table, and so speaks against
        the pairing only if both have the same values, for other subjects.
        """
        shared = {
            name: found
            for name in self.simulated.names
            if name not in ("", self.simulated_id, *unrelated)
            and self.simulated.names.count(name) == 1
            and (found := self._observed_name(name))
            and (self.ids is None or found != self.ids.name)
        }
        required = {*self.simulated.find_all([*strata, "DOSE"]), *endpoints}
        names = {
            name: found
            for name, found in (shared | dict(endpoints)).items()
            if name in required or self._describes_subjects(found)
        }
        if not names or not len(self.rows):
            return
        read = self.simulated.rows(
            {*names, *filter(None, [self.simulated_id])}, np.concatenate(self.replicates)
        )
        for name, found in names.items():
            ours = self.observed.column(found).take(self.rows)
            theirs = read[name].take(self.partners)
            if name in endpoints:
                ours, theirs = endpoint_codes(ours, found), endpoint_codes(theirs, name)
            differs = differing(ours, theirs)
            if not differs.any() or self._is_simulated(read, name):
                continue
            if name.upper() == "DOSE":
                is_explained = is_numeric(ours) != is_numeric(theirs) and is_translation(ours, theirs)
            elif name in required:
                is_explained = is_recoding(ours, theirs)
            else:
                is_explained = not has_same_values(ours, theirs)
            if not is_explained:
                first = int(differs.argmax())
                raise self._disagreement(found, name, self.rows[first], ours.iloc[first], theirs.iloc[first])

    def _observed_name(self, name: str) -> str | None:
        alike = [own for own in self.observed.frame if own.casefold() == name.casefold()]
        return alike[0] if len(alike) == 1 else None

    def _describes_subjects(self, name: str) -> bool:
        """Whether a column has one value for each subject, and not the same for all."""
        if self.ids is None:
            return False
        values = pd.factorize(self.observed.column(name).take(self.rows))[0]
        subjects = pd.factorize(self.ids.take(self.rows))[0]
        of_subject = np.full(len(subjects), -1)
        np.maximum.at(of_subject, subjects, values)
        return bool(values.max(initial=0) > 0 and ((values < 0) | (values == of_subject[subjects])).all())

    def _is_simulated(self, read: pd.DataFrame, name: str) -> bool:
        """Whether some subject has other values in the second replicate than in the first."""
        if len(self.replicates) == 1:
            return False
        pairs, n = read[[*filter(None, [self.simulated_id]), name]], len(self.replicates[0])
        if self.simulated_id is None:
            return not pairs[:n].reset_index(drop=True).equals(pairs[n:].reset_index(drop=True))
        codes = pairs.groupby(list(pairs), dropna=False, observed=True).ngroup().to_numpy()
        return not np.array_equal(np.sort(codes[:n]), np.sort(codes[n:]))

    def _disagreement(
        self, name: str, simulated_name: str, row: int, ours: object, theirs: object
    ) -> InputError:
        subject = "" if self.ids is None else f" (subject {label(self.ids.iloc[row])})"
        return InputError(
            f"{self.observed.where(name)}, row {row + 1}{subject} is {label(ours)}, but its partner in "
            f"{self.simulated.name.replace('The ', 'the ')} has {simulated_name} {label(theirs)}. The "
            "subjects may have been renumbered, or the tables are of other data. Give both tables the same "
            "ids or, if the column means something else in one of them, rename it there."
        )
