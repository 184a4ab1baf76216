"""predcheck verify: check this installation against known values."""

import argparse

from predcheck.cli.flags import add_output_flags
from predcheck.options import validated
from predcheck.report.spec import Output
from predcheck.report.verification.cases import comparisons
from predcheck.report.verification.writing import write_verification


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    add_output_flags(parser, default_folder="predcheck-verification", default_format="html")
    parser.set_defaults(run=_run)


def _run(given: argparse.Namespace) -> int:
    output = validated(Output, {"formats": given.format})
    compared = comparisons()
    outcome = write_verification(compared, output, given.output)
    print(outcome)
    print(f"Wrote {given.output}")
    return 0 if compared["agrees"].all() else 1
