"""predcheck init: write a starter spec for the user's files."""

import argparse
import json
import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from predcheck.cli.starter.text import clinical_starter, pharmacometric_starter
from predcheck.data.tables.reading import as_table
from predcheck.data.tables.table import Table
from predcheck.errors import InputError
from predcheck.report.folder.files import writing
from predcheck.report.schema import spec_schema
from predcheck.resources import resource_folder
from predcheck.words import listing

_SCHEMA_FILE = "predcheck.schema.json"
_TEMPLATE_FOLDER = "predcheck-templates"
_CLINICAL_COLUMNS = ("horizon", "probability", "risk", "landmark", "stop", "tstop", "status", "CNSR")


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    parser.add_argument(
        "files", nargs="*", type=Path, metavar="FILE", help="OBSERVED SIMULATED, or HISTORY PREDICTIONS."
    )
    parser.add_argument(
        "-o", "--output", type=Path, default="predcheck.yml", metavar="SPEC", help="[predcheck.yml]"
    )
    parser.add_argument(
        "--clinical", action="store_true", help="Start a clinical report, if the columns do not show it."
    )
    parser.add_argument(
        "--templates", action="store_true", help=f"Also copy the templates to {_TEMPLATE_FOLDER}, to edit."
    )
    parser.set_defaults(run=_run)


def _run(given: argparse.Namespace) -> int:
    spec: Path = given.output
    template_folder = spec.parent / _TEMPLATE_FOLDER
    if len(given.files) not in (0, 2):
        raise InputError("Name two files: OBSERVED SIMULATED, or HISTORY PREDICTIONS.")
    _refuse_existing(spec)
    if given.templates:
        _refuse_existing(template_folder)

    tables = [as_table(path, "table") for path in given.files]
    is_clinical = given.clinical or _look_clinical(tables)
    starter = clinical_starter(tables) if is_clinical else pharmacometric_starter(tables)
    if given.templates:
        starter = replace(starter, template=f"{_TEMPLATE_FOLDER}/{starter.template}.qmd")
    files = [Path(os.path.relpath(path, spec.parent)).as_posix() for path in given.files]

    schema = _write_schema_beside(spec)
    _write(spec, starter.text(files=files, spec_name=spec.name, schema_name=schema.name))
    if given.templates:
        # Without the permissions of the installed files, which may be read-only.
        shutil.copytree(resource_folder("templates"), template_folder, copy_function=shutil.copyfile)

    task = "Edit it"
    if starter.open_keys:
        task = f"Fill in {listing(starter.open_keys)} under the history's layout"
    print(f"Wrote {spec}. {task}, then run: predcheck report {spec}")
    return 0


def _refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} exists already. Remove it, or choose another name with -o.")


def _look_clinical(tables: Sequence[Table]) -> bool:
    # A NONMEM data set may well have a column STATUS or RISK.
    if all(table.find("DV") for table in tables):
        return False
    return any(table.find(*_CLINICAL_COLUMNS) for table in tables)


def _write(path: Path, text: str) -> None:
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")


def _is_free_for(path: Path, text: str) -> bool:
    """Whether writing the text there would lose nothing."""
    if not os.path.lexists(path):
        return True
    return path.is_file() and path.read_bytes() == text.encode()


def _write_schema_beside(spec: Path) -> Path:
    """Write the schema under the first name that is free, or that already holds it, and give that path."""
    text = json.dumps(spec_schema(), indent=1)
    usual_path = spec.with_name(_SCHEMA_FILE)
    path = usual_path
    number = 1
    while path == spec or not _is_free_for(path, text):
        number += 1
        path = spec.with_name(f"predcheck-{number}.schema.json")
    _write(path, text)
    if path != usual_path:
        print(f"{usual_path} differs from this version's schema and was kept. The new one is {path}.")
    return path
