"""predcheck report: run the checks of a spec file and write one report."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from predcheck.cli.flags import add_output_flags
from predcheck.cli.messages import print_reports_written, print_verdicts
from predcheck.errors import InputError
from predcheck.options import validated
from predcheck.report.run import run_checks
from predcheck.report.spec import Output, load_spec


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    parser.add_argument(
        "spec", type=Path, metavar="SPEC", help="The YAML file; its paths are relative to it."
    )
    add_output_flags(parser)
    parser.add_argument(
        "--trust-template",
        action="store_true",
        help="Run the filters and other code of the spec's own template.",
    )
    parser.set_defaults(run=_run)


def _run(given: argparse.Namespace) -> int:
    return run_spec(
        given.spec, target=given.output, formats=given.format, trusts_template=given.trust_template
    )


def run_spec(
    path: Path,
    *,
    target: Path | None = None,
    formats: Sequence[str] | None = None,
    trusts_template: bool = False,
) -> int:
    """Write a spec's report, and give the exit status. `target` and `formats` override the spec's own."""
    spec = load_spec(path)
    base = path.parent
    if formats:
        output = validated(Output, dict(spec.output) | {"formats": formats})
        spec = spec.model_copy(update={"output": output})
    if target is None:
        target = base / (spec.output.folder or f"{path.stem}-report")
    outcomes = run_checks(spec, base)

    # These load plotnine, which --help and an error in the input should not wait for.
    from predcheck.report.assemble import write_report
    from predcheck.report.unused_settings import unused_settings

    for setting in unused_settings(spec, outcomes):
        if not setting.may_be_in_stored_spec:
            raise InputError(str(setting))
        print(f"predcheck: {setting}", file=sys.stderr)
    write_report(spec, outcomes, base=base, target=target, spec_file=path, trusts_template=trusts_template)
    print_reports_written(target, spec.output.formats)
    return print_verdicts(outcomes)
