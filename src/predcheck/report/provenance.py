"""What a reviewer needs to repeat a run, and `results.json`, which holds it with the results."""

import json
import platform
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from predcheck.checks.shared.result import Result
from predcheck.errors import InputError
from predcheck.json_values import frame_from_json, frame_to_json, plain
from predcheck.report.folder import sha256
from predcheck.report.run import Outcome

RESULTS_VERSION = 1
_PACKAGES = ("predcheck", "numpy", "pandas", "scipy", "pyarrow", "plotnine", "matplotlib")


def versions(quarto: str) -> dict[str, str]:
    return {
        **{name: version(name) for name in _PACKAGES},
        "Python": platform.python_version(),
        "Quarto": quarto,
    }


def inputs_of(outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    """By name only: a path would tell of the machine and its user."""
    tables = {(table.name, table.paths): table for outcome in outcomes for table in outcome.result.inputs}
    return [
        {
            "name": table.name,
            "read_as": table.description,
            "rows": table.n_rows,
            "sha256": {path.name: sha256(path) for path in table.paths},
        }
        for table in tables.values()
    ]


def tables_of(
    result: Result, extra: Mapping[str, pd.DataFrame], individual_data: bool
) -> dict[str, pd.DataFrame]:
    """Without individual data, only those that the result declares free of it."""
    return {
        name: table
        for name, table in (result.tables() | dict(extra)).items()
        if len(table.columns) and (individual_data or name in result.aggregates)
    }


def options_of(result: Result) -> dict[str, Any]:
    return dict(plain(dict(result.options)))


def check_record(
    outcome: Outcome, title: str, finding: str, tables: dict[str, pd.DataFrame]
) -> dict[str, Any]:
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


def read_results(path: str | Path) -> dict[str, Any]:
    """Open a report's `results.json`, with each check's tables as DataFrames."""
    try:
        results: dict[str, Any] = json.loads(Path(path).read_bytes())
        stored = results["format_version"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not a results.json of predcheck: {error}.") from error
    if stored != RESULTS_VERSION:
        raise InputError(f"{path} has format version {stored}, which needs a later predcheck.")
    for check in results["checks"]:
        check["tables"] = {name: frame_from_json(table) for name, table in check["tables"].items()}
    return results
