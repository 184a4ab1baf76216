"""What every check returns."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from html import escape
from typing import ClassVar, Self

import pandas as pd

from predcheck.checks.shared.hidden_filters import hidden_filters
from predcheck.checks.shared.keys import Key
from predcheck.data.tables.table import Table
from predcheck.errors import InputError
from predcheck.options import Options
from predcheck.words import count, listing


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """What every check returns. Results are frozen, and their tables are pandas frames.

    Attributes
    ----------
    options : Options
        The options in force, defaults included.
    strata : tuple of str
        The columns that lead each table: the user's strata, and `model` if there are several models.
    exclusions : DataFrame
        What was left out: the `reason`, and the count `n`.
    notes : tuple of str
        What the check inferred or changed, in sentences.
    """

    check: ClassVar[str]
    """The name of the check's row in the registry."""
    own_keys: ClassVar[tuple[Key, ...]] = ()
    """The keys that the check adds after the strata. A table may have only some of them."""
    aggregates: ClassVar[Collection[str]] = ()
    """The tables that, after `without_individuals`, describe no subject. Any other is taken to."""
    main_columns: ClassVar[Sequence[str]] = ()
    """The columns of the summary that fit on a page beside its keys. With none named, all do."""

    options: Options
    stratum_keys: tuple[Key, ...]
    """The keys that lead each table: the user's strata, and the model if there are several."""
    summary: pd.DataFrame
    exclusions: pd.DataFrame
    notes: tuple[str, ...]
    inputs: tuple[Table, ...]
    stratum_sizes: tuple[int, ...]
    """The subjects of each stratum; none where they cannot be counted."""
    id_columns: tuple[str, ...]

    @property
    def keys(self) -> tuple[Key, ...]:
        return (*self.stratum_keys, *self.own_keys)

    @property
    def strata(self) -> tuple[str, ...]:
        return tuple(key.name for key in self.stratum_keys)

    @property
    def subgroup_keys(self) -> tuple[Key, ...]:
        """The user's strata alone. Models share their subjects, and so their panels and counts."""
        return tuple(key for key in self.stratum_keys if key.role == "stratum")

    @property
    def model_key(self) -> Key | None:
        return next((key for key in self.stratum_keys if key.role == "model"), None)

    def keys_of(self, table: pd.DataFrame) -> tuple[Key, ...]:
        """The keys that one of the result's tables has."""
        return tuple(key for key in self.keys if key.name in table)

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table of the result, by name."""
        return {name: value for name, value in self._fields().items() if isinstance(value, pd.DataFrame)}

    def scalars(self) -> dict[str, float]:
        """Every single number of the result, by name."""
        numbers = {name: value for name, value in self._fields().items() if isinstance(value, int | float)}
        return {name: value for name, value in numbers.items() if not isinstance(value, bool)}

    def without_individuals(self) -> Self:
        """For a report that may show no subject's own values. Each check adds what its tables need."""
        self._refuse_lone_subjects()
        filters = dict(self.options)["filter"]
        shown = hidden_filters(filters, self.inputs, self.id_columns)
        options = self.options.model_copy(update={"filter": tuple(shown.get(text, text) for text in filters)})
        shown_reasons = {f"filter {text}": f"filter {harmless}" for text, harmless in shown.items()}
        reasons = [shown_reasons.get(reason, reason) for reason in self.exclusions["reason"]]
        return replace(self, options=options, exclusions=self.exclusions.assign(reason=reasons))

    def _refuse_lone_subjects(self) -> None:
        if 1 not in self.stratum_sizes:
            return
        if not self.strata:
            raise InputError("individual_data is false, but the check has a single subject.")
        raise InputError(
            f"individual_data is false, but a stratum of {listing(self.strata)} has a single subject. "
            "Filter it out, or merge it with another."
        )

    def _fields(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _heading(self) -> str:
        numbers = ", ".join(f"{name} = {value:.6g}" for name, value in self.scalars().items())
        return f"{self.check}: {numbers}"

    def _remarks(self) -> list[str]:
        if self.exclusions.empty:
            return list(self.notes)
        reasons = "; ".join(f"{reason}: {n:,}" for reason, n in self.exclusions.itertuples(index=False))
        return [f"Left out: {reasons}.", *self.notes]

    def __repr__(self) -> str:
        return "\n".join([self._heading(), repr(self.summary), *self._remarks()])

    def _repr_html_(self) -> str:
        """How a notebook or a Quarto document shows the result."""
        shown = self.summary
        if self.main_columns:
            shown = shown[[*(key.name for key in self.keys_of(shown)), *self.main_columns]]
        table = shown.to_html(index=False, max_rows=60, na_rep="", float_format="{:.4g}".format)

        remarks = self._remarks()
        n_further = len(self.summary.columns) - len(shown.columns)
        if n_further:
            remarks.insert(0, f"The summary has {count(n_further, 'further column')}.")
        paragraphs = "".join(f"<p>{escape(remark)}</p>" for remark in remarks)
        return f"<p>{self._heading()}</p>{table}{paragraphs}"

    def __deepcopy__(self, memo: object) -> "Result":
        """plotnine copies a layer's arguments several times, and a frozen result can be shared instead."""
        return self


def exclusion_table(exclusions: Iterable[tuple[str, int]]) -> pd.DataFrame:
    """The reasons for which anything was left out, with their counts."""
    return pd.DataFrame([(reason, n) for reason, n in exclusions if n], columns=["reason", "n"])
