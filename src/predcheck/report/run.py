"""Run the checks of a spec."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from predcheck.checks.shared.result import Result
from predcheck.errors import InputError
from predcheck.registry import CHECKS
from predcheck.report.blocks import Section
from predcheck.report.criteria import Verdict
from predcheck.report.data_sets import DataSets
from predcheck.report.spec import Heading, Spec, entries


@dataclass(frozen=True)
class Outcome:
    name: str
    """Made by predcheck, so safe in ids and file names."""
    heading: Heading
    result: Result
    verdicts: list[Verdict]

    def section(self) -> Section:
        section: Section = CHECKS[self.result.check].section(self.result, self.heading.figure)
        return section


def _run(check: str, inputs: list[Any], options: dict[str, Any]) -> Result:
    result: Result = CHECKS[check].function(*inputs, **options)
    return result


def input_files(spec: Spec, folder: Path, outcomes: Sequence[Outcome]) -> list[Path]:
    """Every file that the spec names, used or not, and those read from inside a folder."""
    named = [spec.template, spec.output.logo, spec.output.reference_doc]
    read = [path for outcome in outcomes for table in outcome.result.inputs for path in table.paths]
    return [*DataSets(spec.data, folder, []).paths, *(folder / name for name in named if name), *read]


def run_checks(spec: Spec, folder: Path) -> list[Outcome]:
    planned = entries(spec)
    data = DataSets(spec.data, folder, [entry.inputs for entry in planned])
    outcomes = []
    for i, entry in enumerate(planned, 1):
        inputs = [data.get(role, name, entry.path) for role, name in entry.inputs.items()]
        try:
            result = entry.without_unused_defaults(partial(_run, entry.heading.check, inputs))
            verdicts = entry.heading.criteria.judge(result)
            if not spec.output.individual_data:
                result = result.without_individuals()
        except InputError as error:
            raise InputError(
                f"{entry.path.rstrip('.')}: {error}" if len(planned) > 1 else str(error)
            ) from error
        name = (f"{i:02}-" if len(planned) > 1 else "") + result.check.replace("_", "-")
        outcomes.append(Outcome(name, entry.heading, result, verdicts))
    for name in sorted({name for entry in planned for name in entry.defaults}):
        if not any(name in entry.options for entry in planned):
            raise InputError(f"defaults.{name} has no use in any of the checks. Leave it out.")
    return outcomes
