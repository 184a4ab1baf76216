"""A folder written by PsN's vpc command: its tables, recorded options and bins."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from predcheck.arrays import Bools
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


@dataclass(frozen=True)
class PsnFolder:
    observed: Table
    simulated: Table
    options: dict[str, Any]
    note: str


def _sources(folder: Path) -> dict[str, Source]:
    unpacked = {path.name: Source(path) for path in folder.glob("m1/*.npctab.dta")}
    archive = folder / "m1.zip"
    if unpacked or not archive.exists():
        return unpacked
    return {PurePosixPath(member.filename).name: Source(archive, member) for member in zip_members(archive)}


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="latin-1").splitlines() if path.is_file() else []


def _recorded_bins(folder: Path, observed: Table, options: Mapping[str, Any]) -> Any:
    """The last line has each stratum's bins in turn, as their upper ends.

    Only PsN's automatic bins also give the lower end of the first, which then lies below every record.
    """
    lines = [line for line in _lines(folder / "vpc_bins.txt") if line.startswith("-bin_array=")]
    if not lines:
        return None
    try:
        lists = [[float(end) for end in part.split(",")] for part in lines[-1].split("=")[1].split(":")]
    except ValueError as error:
        raise InputError(f"{folder.name}: vpc_bins.txt is damaged ({error}). State the bins.") from error
    name = options.get("x", "TIME")
    in_use = RowAccount(observed, Filter(()), observed.find("ID"), observed.require(name, "x")).in_use
    x = observed.numbers(name, "x", in_use)

    def edges(ends: list[float], rows: Bools) -> list[float]:
        return ends if ends[0] < x[rows].min(initial=np.inf) else [-np.inf, *ends]

    if "by" not in options or len(lists) == 1:
        return edges(lists[0], in_use)
    strata = observed.numbers(options["by"], "stratify_on", in_use)
    levels = np.unique(strata[in_use])
    return {
        label(level): edges(ends, in_use & (strata == level))
        for level, ends in zip(levels, lists, strict=False)
    }


def _without_overridden(options: dict[str, Any], stated: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out the recorded options that depend on one which the user has changed."""
    merged = options | dict(stated)
    dependent = set()
    if merged.get("pred") is None:
        dependent |= {"correction", "lower_bound"}
    if str(stated.get("correction")).startswith("additive"):
        dependent.add("lower_bound")
    if merged.get("lloq") is None and merged.get("uloq") is None:
        dependent.add("limit_scale")
    return {name: value for name, value in options.items() if name not in dependent}


def read_psn_folder(folder: Path, stated: Mapping[str, Any]) -> PsnFolder:
    """`stated` are the user's options, which override the recorded ones."""
    sources = _sources(folder)
    numbered = {name: re.fullmatch(r"vpc_simulation\.(\d+)\.npctab\.dta", name) for name in sources}
    parts = sorted((int(found[1]), name) for name, found in numbered.items() if found)
    if "vpc_original.npctab.dta" not in sources or not parts:
        raise InputError(
            f"{folder} is not a PsN vpc folder: neither m1 nor m1.zip holds vpc_original.npctab.dta and "
            "vpc_simulation.1.npctab.dta."
        )
    observed = open_sources([sources["vpc_original.npctab.dta"]], FileOptions())
    simulated = open_sources([sources[name] for _, name in parts], FileOptions())
    observed.name, simulated.name = "vpc_original.npctab.dta", "vpc_simulation.npctab.dta"
    record = _lines(folder / "version_and_option_info.txt")
    command = " ".join(
        _lines(folder / "command.txt")[:1]
        or [after for line, after in pairwise(record) if line == "Command:"]
    )
    recorded = recorded_options(record, command)
    options = _without_overridden(translated(recorded, folder.name, "bins" in stated), stated)
    keeps_design = all(
        as_list(stated[key]) == as_list(options.get(key)) for key in ("x", "by") if key in stated
    )
    if "bins" not in stated and keeps_design:
        if bins := _recorded_bins(folder, observed, options):
            options["bins"] = bins
        elif any(name in recorded for name in BINNING):
            raise InputError(
                f"{folder.name} has no vpc_bins.txt, so PsN's bins are not known. State the bins."
            )
    taken = listing((name for name in options if name not in stated), 20)
    return PsnFolder(
        observed, simulated, {**options, **stated}, f"The PsN folder supplied the options {taken}."
    )
