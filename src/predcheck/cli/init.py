"""predcheck init"""

import argparse
import json
import os
import shutil
from itertools import chain, count
from pathlib import Path
from string import Template

from predcheck.cli.history_starter import layout_lines, prediction_layout_lines
from predcheck.data.tables.reading import as_table
from predcheck.errors import InputError
from predcheck.report.folder import writing
from predcheck.report.schema import spec_schema
from predcheck.resources import resource_folder
from predcheck.words import listing

_SCHEMA, _TEMPLATES = "predcheck.schema.json", "predcheck-templates"
_CLINICAL_COLUMNS = ("horizon", "probability", "risk", "landmark", "stop", "tstop", "status", "CNSR")
_STARTER = Template("""\
# yaml-language-server: $$schema=$schema
# Run with: predcheck report $name
version: 1
template: $template
title: $title
# authors: [First Author, Second Author]
# model: The model under evaluation
# purpose: What the model is to be used for

# Your own Markdown. Also: summary, objectives, data, methods, discussion.
# text:
#   introduction: |
#     ...
#   conclusions: |
#     ...

data:  # Paths are relative to this file.
$data
# labels: {COLUMN: The name to show}
# units: {COLUMN: its unit}

checks:
$checks
output:
  formats: [html]  # Also: pdf, docx
  # reference_doc: company-styles.docx
  # logo: logo.png
  # individual_data: false
""")
_VPC = """\
  - check: vpc
    x: TIME
    y: DV
    {hide}pred: PRED  # Turns prediction correction on.
    # by: [DOSE]
    # bins: [0, 1, 2, 4, 8, 24]  # Automatic if left out.
    # lloq: 0.1
    # figure: {{log_y: true}}
    # criteria: {{min_p_value: 0.05}}  # Sets the exit status.
  # - check: npde
  # - check: goodness_of_fit
"""
_HORIZON = """\
  - check: horizon_error
    origin: 0
    # start_state: Well
    # time_unit: years
    # criteria: {max_abs_error: 0.05}  # Sets the exit status.
  # - check: calibration
  # - check: scores
"""


def configure(parser: argparse.ArgumentParser) -> None:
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
        "--templates", action="store_true", help=f"Also copy the templates to {_TEMPLATES}, to edit."
    )
    parser.set_defaults(run=run)


def _data_set(role: str, path: str, layout: list[str]) -> str:
    file = json.dumps(path, ensure_ascii=False)
    if not layout:
        return f"  {role}: {file}\n"
    lines = [f"  {role}:", f"    file: {file}", "    layout:  # Check that these are the right columns."]
    return "\n".join([*lines, *(f"      {line}" for line in layout), ""])


def _schema_path(spec: Path, text: str) -> Path:
    """The first name that is free, or already holds this schema."""
    names = chain([_SCHEMA], (f"predcheck-{number}.schema.json" for number in count(2)))
    return next(
        path
        for path in map(spec.with_name, names)
        if path != spec
        and (not os.path.lexists(path) or (path.is_file() and path.read_bytes() == text.encode()))
    )


def run(given: argparse.Namespace) -> int:
    if len(given.files) not in (0, 2):
        raise InputError("Name two files: OBSERVED SIMULATED, or HISTORY PREDICTIONS.")
    folder = given.output.parent
    for path in (given.output, *[folder / _TEMPLATES] * given.templates):
        if os.path.lexists(path):
            raise InputError(f"{path} exists already. Remove it, or choose another name with -o.")
    tables = [as_table(path, "table") for path in given.files]
    is_clinical = given.clinical or any(table.find(*_CLINICAL_COLUMNS) for table in tables)
    # A NONMEM data set may well have a column STATUS or RISK.
    if tables and not given.clinical and all(table.find("DV") for table in tables):
        is_clinical = False
    layouts: list[list[str]] = [[], []]
    open_keys: list[str] = []
    if is_clinical and tables:
        layouts[0], open_keys = layout_lines(*tables)
        layouts[1] = prediction_layout_lines(*tables)
    roles, kind = (
        (("history", "predictions"), "clinical")
        if is_clinical
        else (("observed", "simulated"), "pharmacometric")
    )
    paths = [Path(os.path.relpath(path, folder)).as_posix() for path in given.files] or [
        f"{role}.csv" for role in roles
    ]
    schema_text = json.dumps(spec_schema(), indent=1)
    schema = _schema_path(given.output, schema_text)
    text = _STARTER.substitute(
        schema=schema.name,
        name=" ".join(given.output.name.split()),
        template=f"{_TEMPLATES}/{kind}.qmd" if given.templates else kind,
        title="Model validation" if is_clinical else "Model evaluation",
        data="".join(map(_data_set, roles, paths, layouts)),
        checks=(
            _HORIZON
            if is_clinical
            else _VPC.format(hide="# " * (not any(table.find("PRED") for table in tables)))
        ),
    )
    for path, content in ((schema, schema_text), (given.output, text)):
        with writing(path):
            folder.mkdir(parents=True, exist_ok=True)
            path.write_text(content, encoding="utf-8", newline="\n")
    if schema.name != _SCHEMA:
        print(f"{folder / _SCHEMA} differs from this version's schema and was kept. The new one is {schema}.")
    if given.templates:
        shutil.copytree(resource_folder("templates"), folder / _TEMPLATES, copy_function=shutil.copyfile)
    task = f"Fill in {listing(open_keys)} under the history's layout" if open_keys else "Edit it"
    print(f"Wrote {given.output}. {task}, then run: predcheck report {given.output}")
    return 0
