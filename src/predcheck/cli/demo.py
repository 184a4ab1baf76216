"""predcheck demo: simulate example data and write their reports."""

import argparse
import tempfile
from pathlib import Path

from predcheck.cli.flags import add_output_flags
from predcheck.cli.report import run_spec
from predcheck.report.examples import SPECS, example_tables, write_tables
from predcheck.report.folder.lock import locked
from predcheck.report.folder.publishing import publish
from predcheck.resources import resource_folder


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    add_output_flags(parser, default_folder="demo")
    parser.set_defaults(run=_run)


def _run(given: argparse.Namespace) -> int:
    _write_data_and_specs(given.output)
    print(f"Wrote simulated data and two specs to {given.output}")
    statuses = [run_spec(given.output / name, formats=given.format) for name in SPECS]
    return max(statuses)


def _write_data_and_specs(target: Path) -> None:
    """They are published as a report is, so that a second demo keeps what the user has edited."""
    tables = example_tables()
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder)
        write_tables(tables, built / "data")
        for name in SPECS:
            # The first line points editors to a schema that only the repository has.
            _, spec = (resource_folder("reports") / name).read_bytes().split(b"\n", 1)
            (built / name).write_bytes(spec)
        names = [*SPECS, *(f"data/{name}" for name in tables)]
        with locked(target):
            publish(built, names, target, manifest=".predcheck-demo.json")
