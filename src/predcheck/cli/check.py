"""The command of any single check: a spec of one check, built from flags."""

import argparse
import re
from functools import partial
from pathlib import Path
from typing import Any

from predcheck.cli.flags import FlagHolder, add_flags, add_output_flags, values_in
from predcheck.cli.messages import print_reports_written, print_verdicts
from predcheck.data.files.reader import FileOptions
from predcheck.errors import InputError
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.options import validated
from predcheck.registry.row import Check
from predcheck.report.criteria import Criteria, criterion_names
from predcheck.report.data_sets import LAYOUTS
from predcheck.report.folder.files import refuse_input
from predcheck.report.run import Outcome, input_files, run_checks
from predcheck.report.spec import Output, Spec

_DEFAULT_FOLDER = Path("predcheck-report")
_WORKING_FOLDER = Path()
_IMAGE_SUFFIXES = (".png", ".svg", ".pdf", ".tif", ".tiff", ".jpg", ".jpeg")
# A key's place in the spec, at the start of a message.
_PLACE_OF_A_KEY = re.compile(r"^(?:checks\[1\]\.(?:figure\.|criteria\.)?|output\.)(?P<key>\w+)")


def configure(parser: argparse.ArgumentParser, check: Check) -> None:
    """Add the flags of one check's command."""
    for position, role in enumerate(check.inputs):
        # Inputs are told apart by their order, so the first cannot be left out.
        is_optional = position > 0 and role in check.optional_inputs
        keywords: dict[str, Any] = {"nargs": "?"} if is_optional else {}
        description = check.input_help.get(role, f"The {role} table.")
        parser.add_argument(role, metavar=role.upper(), help=description, **keywords)
    add_flags(parser.add_argument_group("the check"), check.options, scope="option")
    _add_output_flags(parser.add_argument_group("output"))
    add_flags(parser.add_argument_group("figures"), FigureSettings, scope="setting")
    add_flags(
        parser.add_argument_group("criteria"), Criteria, scope="criterion", fields=criterion_names(check)
    )
    for role in check.inputs:
        _add_reading_flags(parser.add_argument_group(f"reading {role.upper()}"), role)
    parser.set_defaults(run=partial(_run, check))


def _add_output_flags(group: FlagHolder) -> None:
    add_output_flags(group)
    group.add_argument("--title", help="The report's title.")
    group.add_argument("--figure", type=Path, metavar="FILE", help="Draw just the figure, without Quarto.")
    group.add_argument(
        "--which", metavar="NAME", help="The figure for --figure, where the check has several."
    )
    add_flags(group, Output, scope="output", fields=("individual_data", "reference_doc", "logo"))


def _add_reading_flags(group: FlagHolder, role: str) -> None:
    group.add_argument(
        f"--{role}-with",
        nargs="+",
        default=[],
        metavar="FILE",
        help="Further parts of it, or tables to join.",
    )
    add_flags(group, FileOptions, scope=f"{role}-file", prefix=f"{role}-")
    if role in LAYOUTS:
        add_flags(group, LAYOUTS[role].options, scope=f"{role}-layout", prefix=f"{role}-")


def _run(check: Check, given: argparse.Namespace) -> int:
    if given.figure and given.figure.suffix.lower() not in _IMAGE_SUFFIXES:
        raise InputError(f"--figure must end in one of {', '.join(_IMAGE_SUFFIXES)}.")
    try:
        spec = _spec(check, given)
        outcomes = run_checks(spec, _WORKING_FOLDER)
    except InputError as error:
        raise InputError(_in_terms_of_flags(str(error))) from error

    wants_only_the_figure = given.figure and not given.output and not given.format
    if wants_only_the_figure:
        _refuse_unused_by_figure(outcomes[0], given.which)
    else:
        _refuse_unused_by_report(spec, outcomes)

    if given.figure:
        refuse_input(given.figure, input_files(spec, _WORKING_FOLDER, outcomes))
        if not spec.output.individual_data:
            _refuse_figure_of_individuals(outcomes[0], given.which)
        _write_figure(outcomes[0], given.which, given.figure)
    if not wants_only_the_figure:
        _write_report(spec, outcomes, given.output or _DEFAULT_FOLDER)
    return print_verdicts(outcomes)


def _spec(check: Check, given: argparse.Namespace) -> Spec:
    """The spec that says what the flags do. Each data set is named after its role."""
    arguments = vars(given)
    data = {}
    for role in check.inputs:
        if arguments[role]:
            data[role] = {
                "file": [arguments[role], *arguments[f"{role}_with"]],
                "layout": values_in(given, f"{role}-layout"),
                **values_in(given, f"{role}-file"),
            }
    check_keys = {
        "check": check.name,
        "figure": values_in(given, "setting"),
        "criteria": values_in(given, "criterion"),
        **values_in(given, "option"),
    }
    content = {
        "title": given.title or "",
        "template": "check",
        "data": data,
        "checks": [check_keys],
        "output": {"formats": given.format or ["html"], **values_in(given, "output")},
    }
    return validated(Spec, content)


def _in_terms_of_flags(message: str) -> str:
    """The user wrote no spec, so "checks[1].figure.log_y" becomes "--log-y"."""
    message = _PLACE_OF_A_KEY.sub(lambda place: f"--{place['key'].replace('_', '-')}", message)
    return message.removeprefix("checks[1]: ")


def _refuse_figure_of_individuals(outcome: Outcome, which: str | None) -> None:
    if which is None:
        return
    for figure in outcome.section().figures:
        if figure.name == which and figure.shows_individuals:
            raise InputError(f"The figure {which} shows individual data, which were to be left out.")


# The functions below load plotnine, which --help and an error in the input should not wait for.


def _refuse_unused_by_figure(outcome: Outcome, which: str | None) -> None:
    from predcheck.grammar.figures.plot import refuse_unusable

    settings = outcome.heading.figure
    # Leaving out individual data sets `points`, also for a figure that has none.
    implied = {"points"} - outcome.own_settings
    refuse_unusable(outcome.result, which, settings.without(implied))


def _refuse_unused_by_report(spec: Spec, outcomes: list[Outcome]) -> None:
    from predcheck.report.unused_settings import unused_settings

    unused = unused_settings(spec, outcomes)
    if unused:
        raise InputError(unused[0].sentence)


def _write_figure(outcome: Outcome, which: str | None, path: Path) -> None:
    from predcheck.grammar.figures.plot import finished_figure
    from predcheck.grammar.figures.saving import save

    save(finished_figure(outcome.result, which, outcome.heading.figure), path)
    print(f"Wrote {path}")


def _write_report(spec: Spec, outcomes: list[Outcome], target: Path) -> None:
    from predcheck.report.assemble import write_report

    (finding,) = write_report(spec, outcomes, base=_WORKING_FOLDER, target=target)
    print(finding)
    print_reports_written(target, spec.output.formats)
