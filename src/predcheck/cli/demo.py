"""predcheck demo"""

import argparse
import tempfile
from pathlib import Path

from predcheck.cli.flags import add_output_flags
from predcheck.cli.report import run_spec
from predcheck.report.examples import SPECS, example_tables, write_tables
from predcheck.report.folder import locked, publish
from predcheck.resources import resource_folder


def configure(parser: argparse.ArgumentParser) -> None:
    add_output_flags(parser, "demo")
    parser.set_defaults(run=run)


def run(given: argparse.Namespace) -> int:
    tables = example_tables()
    with tempfile.TemporaryDirectory() as folder:
        write_tables(tables, Path(folder, "data"))
        for name in SPECS:
            _editor_hint, spec = (resource_folder("reports") / name).read_bytes().split(b"\n", 1)
            Path(folder, name).write_bytes(spec)
        names = [*SPECS, *(f"data/{name}" for name in tables)]
        with locked(given.output):
            publish(Path(folder), names, given.output, (), ".predcheck-demo.json")
    print(f"Wrote simulated data and two specs to {given.output}")
    return max(run_spec(given.output / name, None, given.format) for name in SPECS)
