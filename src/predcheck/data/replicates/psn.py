"""A folder written by PsN's vpc command: its tables, recorded options and bins."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from predcheck.arrays import Floats
from predcheck.data.files.reader import FileOptions
from predcheck.data.files.source import Source, zip_members
from predcheck.data.replicates.psn_options import BINNING, recorded_options, translated
from predcheck.data.replicates.row_rules import RowAccount
from predcheck.data.tables.filters import Filter
from predcheck.data.tables.reading import open_sources
from predcheck.data.tables.table import Table
from predcheck.errors import InputError
from predcheck.options import as_list
from predcheck.words import label, listing

_OBSERVED_FILE = "vpc_original.npctab.dta"
_SIMULATED_PART = re.compile(r"vpc_simulation\.(\d+)\.npctab\.dta")

Keywords = Mapping[str, Any]
"""Options of `vpc` that are yet to be validated."""


@dataclass(frozen=True)
class PsnFolder:
    """All that a VPC needs in order to reproduce PsN's."""

    observed: Table
    simulated: Table
    options: dict[str, Any]
    """The recorded options, overridden by the user's."""
    note: str


def read_psn_folder(folder: Path, stated: Keywords) -> PsnFolder:
    """`stated` are the user's options, which override the recorded ones."""
    observed, simulated = _tables(folder)
    recorded = _read_options(folder)
    options = _without_overridden(translated(recorded, folder.name, has_own_bins="bins" in stated), stated)
    # PsN's bins are of no use for another x or other strata.
    keeps_design = all(
        as_list(stated[name]) == as_list(options.get(name)) for name in ("x", "by") if name in stated
    )
    if "bins" not in stated and keeps_design:
        upper_ends = _read_upper_ends(folder)
        if upper_ends:
            options["bins"] = _bins(upper_ends, observed, options)
        elif any(name in recorded for name in BINNING):
            raise InputError(
                f"{folder.name} has no vpc_bins.txt, so PsN's bins are not known. State the bins."
            )
    supplied = listing((name for name in options if name not in stated), most=20)
    note = f"The PsN folder supplied the options {supplied}."
    return PsnFolder(observed, simulated, {**options, **stated}, note)


def _sources(folder: Path) -> dict[str, Source]:
    """The files of the subfolder m1 by name, whether or not PsN has zipped it."""
    unpacked = {path.name: Source(path) for path in folder.glob("m1/*.npctab.dta")}
    archive = folder / "m1.zip"
    if unpacked or not archive.exists():
        return unpacked
    return {PurePosixPath(member.filename).name: Source(archive, member) for member in zip_members(archive)}


def _tables(folder: Path) -> tuple[Table, Table]:
    """The observed table, and the parts of the simulation as one table."""
    sources = _sources(folder)
    parts = []
    for name in sources:
        if numbered := _SIMULATED_PART.fullmatch(name):
            parts.append((int(numbered[1]), name))
    if _OBSERVED_FILE not in sources or not parts:
        raise InputError(
            f"{folder} is not a PsN vpc folder: neither m1 nor m1.zip holds {_OBSERVED_FILE} and "
            "vpc_simulation.1.npctab.dta."
        )
    observed = open_sources([sources[_OBSERVED_FILE]], FileOptions())
    observed.name = _OBSERVED_FILE
    simulated = open_sources([sources[name] for _, name in sorted(parts)], FileOptions())
    simulated.name = "vpc_simulation.npctab.dta"
    return observed, simulated


def _lines(path: Path) -> list[str]:
    """The lines of a file, or none if it is absent."""
    return path.read_text(encoding="latin-1").splitlines() if path.is_file() else []


def _read_options(folder: Path) -> dict[str, str]:
    record = _lines(folder / "version_and_option_info.txt")
    command = _lines(folder / "command.txt")[:1]
    if not command:
        command = [next_line for line, next_line in pairwise(record) if line == "Command:"]
    return recorded_options(record, " ".join(command))


def _without_overridden(options: Keywords, stated: Keywords) -> dict[str, Any]:
    """Leave out the recorded options that depend on one which the user has changed."""
    merged = {**options, **stated}
    dependent = set()
    if merged.get("pred") is None:
        dependent |= {"correction", "lower_bound"}
    if str(stated.get("correction")).startswith("additive"):
        dependent.add("lower_bound")
    if merged.get("lloq") is None and merged.get("uloq") is None:
        dependent.add("limit_scale")
    return {name: value for name, value in options.items() if name not in dependent}


def _read_upper_ends(folder: Path) -> list[list[float]]:
    """The upper ends of each stratum's bins, from the last line such as -bin_array=1,2,4:1,3,6."""
    lines = [line for line in _lines(folder / "vpc_bins.txt") if line.startswith("-bin_array=")]
    if not lines:
        return []
    by_stratum = lines[-1].split("=")[1].split(":")
    try:
        return [[float(end) for end in ends.split(",")] for ends in by_stratum]
    except ValueError as error:
        raise InputError(f"{folder.name}: vpc_bins.txt is damaged ({error}). State the bins.") from error


def _bins(
    upper_ends: list[list[float]], observed: Table, options: Keywords
) -> list[float] | dict[str, list[float]]:
    """The option `bins`: the edges for all strata, or those of each. PsN lists the strata in sorted order."""
    x_name = options.get("x", "TIME")
    time_name = observed.require(x_name, "x")
    in_use = RowAccount(observed, Filter(()), id_name=observed.find("ID"), time_name=time_name).in_use
    x = observed.numbers(x_name, "x", in_use)[in_use]
    if "by" not in options or len(upper_ends) == 1:
        return _edges(upper_ends[0], x)
    strata = observed.numbers(options["by"], "stratify_on", in_use)[in_use]
    return {
        label(level): _edges(ends, x[strata == level])
        for level, ends in zip(np.unique(strata), upper_ends, strict=False)
    }


def _edges(upper_ends: list[float], x: Floats) -> list[float]:
    """Only PsN's automatic bins also give the lower end of the first, which then lies below every record."""
    if upper_ends[0] < x.min(initial=np.inf):
        return upper_ends
    return [-np.inf, *upper_ends]
