"""A spec's data sets, each opened once however many checks use it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from predcheck.data.cohort.history import History
from predcheck.data.cohort.history_layout import HistoryLayout
from predcheck.data.cohort.prediction_columns import PredictionLayout
from predcheck.data.cohort.predictions import Predictions
from predcheck.data.files.reader import FileOptions
from predcheck.data.replicates.simulation import ReplicateLayout, Replicates
from predcheck.data.tables.reading import as_table
from predcheck.errors import InputError
from predcheck.options import Names, Options, validated
from predcheck.words import nearest

LAYOUTS: dict[str, tuple[type[Options], Callable[..., Any]]] = {
    "simulated": (ReplicateLayout, Replicates),
    "history": (HistoryLayout, History),
    "predictions": (PredictionLayout, Predictions),
}


class DataSet(FileOptions):
    file: Names = Field(
        min_length=1, description="A path, or several: parts of a simulation, or tables of one run."
    )
    layout: Annotated[dict[str, Any], BeforeValidator(lambda keys: {} if keys is None else keys)] = Field(
        {}, description="The keywords of Replicates, History or Predictions."
    )


class DataSets:
    def __init__(self, declared: Mapping[str, Any], folder: Path, uses: Sequence[Mapping[str, Any]]) -> None:
        self._folder = folder
        self._declared = {
            name: validated(
                DataSet, value if isinstance(value, Mapping) else {"file": value}, f"data.{name}."
            )
            for name, value in declared.items()
        }
        self._n_uses = Counter(name for inputs in uses for name in inputs.values() if isinstance(name, str))
        self._tables: dict[str, Any] = {}
        self._wrapped: dict[tuple[str, str], Any] = {}

    @property
    def paths(self) -> list[Path]:
        return [self._folder / file for data_set in self._declared.values() for file in data_set.file]

    def get(self, role: str, name: Any, path: str) -> Any:
        if role == "predictions" and isinstance(name, Mapping):
            return {model: self.get(role, each, path) for model, each in name.items()}
        if name is None:
            return None
        if not isinstance(name, str) or name not in self._declared:
            raise InputError(
                f"{path}{role} is {name!r}, which is not under data. {nearest(str(name), self._declared)}"
            )
        if (role, name) not in self._wrapped:
            self._wrapped[role, name] = self._open(role, name)
        return self._wrapped[role, name]

    def _open(self, role: str, name: str) -> Any:
        data_set = self._declared[name]
        paths = [self._folder / file for file in data_set.file]
        if role == "observed" and paths[0].is_dir():
            data_set.refuse_stated([*FileOptions.model_fields, "layout"], "for a PsN folder")
            if len(paths) > 1:
                raise InputError(f"{paths[0].name} is a folder, which cannot be joined to other files.")
            return paths[0]
        if name not in self._tables:
            self._tables[name] = as_table(paths, role, data_set)
        table = self._tables[name]
        if role not in LAYOUTS:
            if data_set.layout:
                raise InputError(
                    f"data.{name}.layout has no use for observed records; name their columns in the check."
                )
            return table
        layout, wrap = LAYOUTS[role]
        validated(layout, data_set.layout, f"data.{name}.layout.")
        wrapped = wrap(table, **data_set.layout)
        if self._n_uses[name] > 1:
            len(table)  # Reads it whole, so that later checks need not stream the file again.
        return wrapped
