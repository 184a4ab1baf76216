"""predcheck report"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from predcheck.cli.flags import add_output_flags
from predcheck.options import validated
from predcheck.report.run import Outcome, run_checks
from predcheck.report.spec import Output, load_spec
from predcheck.words import number


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "spec", type=Path, metavar="SPEC", help="The YAML file; its paths are relative to it."
    )
    add_output_flags(parser, None)
    parser.add_argument(
        "--trust-template",
        action="store_true",
        help="Run the filters and other code of the spec's own template.",
    )
    parser.set_defaults(
        run=lambda given: run_spec(given.spec, given.output, given.format, given.trust_template)
    )


def exit_status(outcomes: Sequence[Outcome]) -> int:
    verdicts = [
        (outcome.heading.title or outcome.name, verdict)
        for outcome in outcomes
        for verdict in outcome.verdicts
    ]
    for name, verdict in verdicts:
        print(
            f"{'Met' if verdict.met else 'NOT MET'}: {name}: {verdict.statement} ({number(verdict.value, 4)})"
        )
    return int(not all(verdict.met for _, verdict in verdicts))


def run_spec(
    path: Path, folder: Path | None, formats: Sequence[str] | None, trusts_template: bool = False
) -> int:
    spec = load_spec(path)
    if formats:
        spec = spec.model_copy(update={"output": validated(Output, dict(spec.output) | {"formats": formats})})
    outcomes = run_checks(spec, path.parent)
    from predcheck.report.assemble import write_report

    target = folder or path.parent / (spec.output.folder or f"{path.stem}-report")
    write_report(spec, outcomes, path.parent, target, spec_file=path, trusts_template=trusts_template)
    print(f"Wrote {', '.join(str(target / f'report.{name}') for name in spec.output.formats)}")
    return exit_status(outcomes)
