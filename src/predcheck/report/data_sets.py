"""A spec's data sets, each opened once however many checks use it."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from predcheck.data.cohort.history import History
from predcheck.data.cohort.history_layout import HistoryLayout
from predcheck.data.cohort.prediction_columns import PredictionLayout
from predcheck.data.cohort.predictions import Predictions
from predcheck.data.files.reader import FileOptions
from predcheck.data.replicates.simulation import ReplicateLayout, Replicates
from predcheck.data.tables.reading import as_table
from predcheck.data.tables.table import Table
from predcheck.errors import InputError
from predcheck.options import Names, Options, validated
from predcheck.words import nearest

OpenedInput = Table | Replicates | History | Predictions | Path
"""What a check is given for a data set. A path is that of a PsN folder."""


class Layout(NamedTuple):
    """How the table of one kind of input is interpreted."""

    options: type[Options]
    """The model of the keys under `layout`."""
    interpret: Callable[..., OpenedInput]
    """Takes the table, and those keys as keywords."""


LAYOUTS = {
    "simulated": Layout(ReplicateLayout, Replicates),
    "history": Layout(HistoryLayout, History),
    "predictions": Layout(PredictionLayout, Predictions),
}
"""By role, which is the name of a check's input. Observed records have no layout."""


def _none_as_empty(layout: object) -> object:
    """YAML reads a layout whose lines are all commented out as null."""
    return {} if layout is None else layout


class DataSet(FileOptions):
    file: Names = Field(
        min_length=1, description="A path, or several: parts of a simulation, or tables of one run."
    )
    layout: Annotated[dict[str, Any], BeforeValidator(_none_as_empty)] = Field(
        {}, description="The keywords of Replicates, History or Predictions."
    )


def _data_set(name: str, declaration: object) -> DataSet:
    """A data set may be declared by its file alone."""
    keys = declaration if isinstance(declaration, Mapping) else {"file": declaration}
    return validated(DataSet, keys, f"data.{name}.")


class DataSets:
    """Opens the data sets of a spec when a check asks for them."""

    def __init__(self, declared: Mapping[str, Any], base: Path, uses: Iterable[object] = ()) -> None:
        """`declared` is the spec's `data`, and `uses` is what its checks give for each of their inputs."""
        self._base = base
        self._declared = {name: _data_set(name, declaration) for name, declaration in declared.items()}
        self._n_uses = Counter(name for name in uses if isinstance(name, str))
        self._tables: dict[str, Table] = {}
        self._opened: dict[tuple[str, str], OpenedInput] = {}

    @property
    def paths(self) -> list[Path]:
        """The files of every data set, used or not."""
        return [self._base / file for data_set in self._declared.values() for file in data_set.file]

    def get(self, role: str, name: object, place: str) -> OpenedInput | dict[str, Any] | None:
        """The argument for one of a check's inputs. `place` is the check's place in the spec.

        Predictions may name a data set for each of several models.
        """
        if name is None:
            return None
        if role == "predictions" and isinstance(name, Mapping):
            return {model: self.get(role, data_set, place) for model, data_set in name.items()}
        if not isinstance(name, str) or name not in self._declared:
            raise InputError(
                f"{place}.{role} is {name!r}, which is not under data. {nearest(str(name), self._declared)}"
            )
        if (role, name) not in self._opened:
            self._opened[role, name] = self._open(role, name)
        return self._opened[role, name]

    def _open(self, role: str, name: str) -> OpenedInput:
        data_set = self._declared[name]
        paths = [self._base / file for file in data_set.file]
        if role == "observed" and paths[0].is_dir():
            return _psn_folder(data_set, paths)
        if name not in self._tables:
            self._tables[name] = as_table(paths, role, data_set)
        table = self._tables[name]

        if role not in LAYOUTS:
            if data_set.layout:
                raise InputError(
                    f"data.{name}.layout has no use for observed records; name their columns in the check."
                )
            return table
        # Validated here first, so that an error gives the key's place in the spec.
        validated(LAYOUTS[role].options, data_set.layout, f"data.{name}.layout.")
        interpreted = LAYOUTS[role].interpret(table, **data_set.layout)
        if self._n_uses[name] > 1:
            len(table)  # Reads it whole, so that later checks need not stream the file again.
        return interpreted


def _psn_folder(data_set: DataSet, paths: list[Path]) -> Path:
    data_set.refuse_stated([*FileOptions.model_fields, "layout"], "for a PsN folder")
    if len(paths) > 1:
        raise InputError(f"{paths[0].name} is a folder, which cannot be joined to other files.")
    return paths[0]
