"""predcheck vpc, horizon and the other single checks: a spec of one check, built from flags."""

import argparse
import re
import tempfile
from pathlib import Path
from typing import Any, cast

from predcheck.cli.flags import add_flags, add_output_flags, values_in
from predcheck.cli.report import exit_status
from predcheck.data.files.reader import FileOptions
from predcheck.errors import InputError
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.options import validated
from predcheck.registry import CHECKS
from predcheck.report.criteria import Criteria, criterion_names
from predcheck.report.data_sets import LAYOUTS
from predcheck.report.folder import refuse_input, writing
from predcheck.report.run import Outcome, input_files, run_checks
from predcheck.report.spec import Output, Spec

_DEFAULT_FOLDER = "predcheck-report"
_IMAGE_SUFFIXES = (".png", ".svg", ".pdf", ".tif", ".tiff", ".jpg", ".jpeg")


def configure(parser: argparse.ArgumentParser) -> None:
    name = parser.get_default("check")
    check = CHECKS[name]
    for i, role in enumerate(check.inputs):
        optional = {"nargs": "?"} if i and role in check.optional_inputs else {}
        parser.add_argument(
            role,
            metavar=role.upper(),
            help=check.input_help.get(role, f"The {role} table."),
            **cast(Any, optional),
        )
    add_flags(parser.add_argument_group("the check"), check.options, "", "option")
    output = parser.add_argument_group("output")
    add_output_flags(output, None)
    output.add_argument("--title", help="The report's title.")
    output.add_argument("--figure", type=Path, metavar="FILE", help="Draw just the figure, without Quarto.")
    output.add_argument(
        "--which", metavar="NAME", help="The figure for --figure, where the check has several."
    )
    add_flags(output, Output, "", "output", ("individual_data", "reference_doc", "logo"))
    add_flags(parser.add_argument_group("figures"), FigureSettings, "", "setting")
    add_flags(parser.add_argument_group("criteria"), Criteria, "", "criterion", criterion_names(name))
    for role in check.inputs:
        group = parser.add_argument_group(f"reading {role.upper()}")
        group.add_argument(
            f"--{role}-with",
            nargs="+",
            default=[],
            metavar="FILE",
            help="Further parts of it, or tables to join.",
        )
        add_flags(group, FileOptions, f"{role}-", f"{role}-file")
        if role in LAYOUTS:
            add_flags(group, LAYOUTS[role][0], f"{role}-", f"{role}-layout")
    parser.set_defaults(run=run)


def _spec(given: argparse.Namespace) -> Spec:
    data = {
        role: {
            "file": [getattr(given, role), *getattr(given, f"{role}_with")],
            "layout": values_in(given, f"{role}-layout"),
            **values_in(given, f"{role}-file"),
        }
        for role in CHECKS[given.check].inputs
        if getattr(given, role)
    }
    check = {
        "check": given.check,
        "figure": values_in(given, "setting"),
        "criteria": values_in(given, "criterion"),
    }
    output = {"formats": given.format or ["html"], **values_in(given, "output")}
    content = {"title": given.title or "", "template": "check", "data": data, "output": output}
    return validated(Spec, content | {"checks": [check | values_in(given, "option")]})


def _shows_individuals(outcome: Outcome, which: str | None) -> bool:
    return any(figure.shows_individuals for figure in outcome.section().figures if figure.name == which)


def _draw(outcome: Outcome, which: str | None, path: Path, individual_data: bool) -> None:
    from predcheck.grammar.figures.plot import plot, save

    if which and not individual_data and _shows_individuals(outcome, which):
        raise InputError(f"The figure {which} shows individual data, which were to be left out.")
    drawn = plot(outcome.result, which, **dict(outcome.heading.figure)).draw()
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            save(drawn, Path(folder, path.name))
            Path(folder, path.name).replace(path)
    print(f"Wrote {path}")


def run(given: argparse.Namespace) -> int:
    if given.figure and given.figure.suffix.lower() not in _IMAGE_SUFFIXES:
        raise InputError(f"--figure must end in one of {', '.join(_IMAGE_SUFFIXES)}.")
    try:
        spec = _spec(given)
        outcomes = run_checks(spec, Path())
    except InputError as error:
        as_flag = re.sub(
            r"^(?:checks\[1\]\.(?:figure\.|criteria\.)?|output\.)(\w+)",
            lambda key: f"--{key[1].replace('_', '-')}",
            str(error),
        )
        raise InputError(as_flag.removeprefix("checks[1]: ")) from error
    if given.figure:
        refuse_input(given.figure, input_files(spec, Path(), outcomes))
        _draw(outcomes[0], given.which, given.figure, spec.output.individual_data)
    if given.output or given.format or not given.figure:
        from predcheck.report.assemble import write_report

        target = given.output or Path(_DEFAULT_FOLDER)
        (finding,) = write_report(spec, outcomes, Path(), target)
        print(f"{finding}\nWrote {', '.join(str(target / f'report.{name}') for name in spec.output.formats)}")
    return exit_status(outcomes)
