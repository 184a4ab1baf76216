"""What a reviewer needs to repeat a run, and `results.json`, which holds it with the results."""

import json
import os
import platform
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import pandas as pd

from predcheck.checks.shared.result import Result
from predcheck.errors import InputError
from predcheck.json_values import frame_from_json, frame_to_json, plain
from predcheck.report.folder.files import sha256
from predcheck.report.run import Outcome
from predcheck.words import listing

RESULTS_VERSION = 1
_PACKAGES = ("predcheck", "numpy", "pandas", "scipy", "pyarrow", "plotnine", "matplotlib")


def today() -> str:
    """The date of the run, or that of SOURCE_DATE_EPOCH, which makes two runs' reports identical."""
    epoch = os.environ.get("SOURCE_DATE_EPOCH", "")
    if epoch.isdecimal():
        return datetime.fromtimestamp(int(epoch), UTC).date().isoformat()
    return datetime.now().date().isoformat()


def software_versions(quarto_version: str) -> dict[str, str]:
    """The version of each program that has a part in the numbers, the figures or the pages."""
    versions = {package: version(package) for package in _PACKAGES}
    versions["Python"] = platform.python_version()
    versions["Quarto"] = quarto_version
    return versions


def software_listing(versions: Mapping[str, str]) -> str:
    """The versions as part of a sentence."""
    return listing(f"{program} {number}" for program, number in versions.items())


@dataclass(frozen=True, kw_only=True)
class InputRecord:
    """An input table. Its files go by name only, as a path would tell of the machine and its user."""

    name: str
    read_as: str
    rows: int
    sha256: Mapping[str, str]
    """Of each of its files."""


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """When a report was made, with what, and from what."""

    date: str
    versions: Mapping[str, str]
    inputs: Sequence[InputRecord]

    @classmethod
    def of(cls, outcomes: Sequence[Outcome], *, date: str | None, quarto_version: str) -> Self:
        """A table that several checks read is recorded once."""
        tables = {(table.name, table.paths): table for outcome in outcomes for table in outcome.result.inputs}
        inputs = [
            InputRecord(
                name=table.name,
                read_as=table.description,
                rows=table.n_rows,
                sha256={path.name: sha256(path) for path in table.paths},
            )
            for table in tables.values()
        ]
        return cls(date=date or today(), versions=software_versions(quarto_version), inputs=inputs)


def tables_of(
    result: Result, extra_tables: Mapping[str, pd.DataFrame], *, individual_data: bool
) -> dict[str, pd.DataFrame]:
    """The tables to save: without individual data, only those that the result declares free of it."""
    tables = {}
    for name, table in {**result.tables(), **extra_tables}.items():
        may_be_shown = individual_data or name in result.aggregates
        if may_be_shown and len(table.columns):
            tables[name] = table
    return tables


def options_of(result: Result) -> dict[str, Any]:
    """The options in force, as JSON can hold them."""
    return {name: plain(value) for name, value in result.options}


def check_record(
    outcome: Outcome, *, title: str, finding: str, tables: Mapping[str, pd.DataFrame]
) -> dict[str, Any]:
    """One check in `results.json`. Tables of individuals are saved only as CSV files."""
    result = outcome.result
    return {
        "name": outcome.name,
        "check": result.check,
        "title": title,
        "finding": finding,
        "inputs": [table.name for table in result.inputs],
        "options": options_of(result),
        "criteria": plain([asdict(verdict) for verdict in outcome.verdicts]),
        "values": plain(result.scalars()),
        "notes": list(result.notes),
        "tables": {name: frame_to_json(table) for name, table in tables.items() if name in result.aggregates},
    }


def results_record(title: str, provenance: Provenance, checks: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The content of `results.json`, given each check's record."""
    return {"format_version": RESULTS_VERSION, "title": title, **asdict(provenance), "checks": checks}


def read_results(path: str | Path) -> dict[str, Any]:
    """Open a report's `results.json`, with each check's tables as DataFrames."""
    try:
        results: dict[str, Any] = json.loads(Path(path).read_bytes())
        format_version = results["format_version"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not a results.json of predcheck: {error}.") from error
    if format_version != RESULTS_VERSION:
        raise InputError(f"{path} has format version {format_version}, which needs a later predcheck.")
    for check in results["checks"]:
        check["tables"] = {name: frame_from_json(table) for name, table in check["tables"].items()}
    return results
