"""Run the checks of a spec."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from predcheck.checks.shared.result import Result
from predcheck.errors import InputError
from predcheck.registry.row import Check
from predcheck.report.blocks import Section
from predcheck.report.criteria import Verdict
from predcheck.report.data_sets import DataSets
from predcheck.report.plan import PlannedCheck, plan_checks
from predcheck.report.spec import Heading, Spec


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """One check of a spec, after it has run."""

    name: str
    """Such as "02-event-vpc". It is made by predcheck, and so is safe in ids and file names."""
    check: Check
    heading: Heading
    own_settings: frozenset[str]
    """The figure settings that were stated for this check, rather than for all."""
    result: Result
    verdicts: list[Verdict]

    def section(self) -> Section:
        """The result in words and tables."""
        section: Section = self.check.section(self.result, self.heading.figure)
        return section


def run_checks(spec: Spec, base: Path) -> list[Outcome]:
    """Run each check in turn. The spec's paths are relative to `base`."""
    plans = plan_checks(spec)
    data_sets = DataSets(spec.data, base, uses=[name for plan in plans for name in plan.inputs.values()])
    has_several_checks = len(plans) > 1
    outcomes = []
    for position, plan in enumerate(plans, start=1):
        name = plan.check.name.replace("_", "-")
        if has_several_checks:
            name = f"{position:02}-{name}"
        inputs = [data_sets.get(role, data_set, plan.place) for role, data_set in plan.inputs.items()]
        try:
            outcomes.append(_run(plan, inputs, name=name, individual_data=spec.output.individual_data))
        except InputError as error:
            message = f"{plan.place}: {error}" if has_several_checks else str(error)
            raise InputError(message) from error
    _refuse_unused_defaults(plans)
    return outcomes


def _run(plan: PlannedCheck, inputs: Sequence[object], *, name: str, individual_data: bool) -> Outcome:
    result: Result = plan.call_with_options(lambda options: plan.check.function(*inputs, **options))
    # Criteria judge the exact result, before any rounding for privacy.
    verdicts = plan.heading.criteria.judge(plan.check, result)
    if not individual_data:
        result = result.without_individuals()
    return Outcome(
        name=name,
        check=plan.check,
        heading=plan.heading,
        own_settings=plan.own_settings,
        result=result,
        verdicts=verdicts,
    )


def _refuse_unused_defaults(plans: Sequence[PlannedCheck]) -> None:
    """By now each check has dropped the defaults that it has no use for."""
    offered = {option for plan in plans for option in plan.defaults}
    used = {option for plan in plans for option in plan.options}
    unused = sorted(offered - used)
    if unused:
        raise InputError(f"defaults.{unused[0]} has no use in any of the checks. Leave it out.")


def input_files(spec: Spec, base: Path, outcomes: Sequence[Outcome]) -> list[Path]:
    """Every file that the spec names, used or not, and those that were read from inside a folder."""
    files = DataSets(spec.data, base).paths
    for name in (spec.template, spec.output.logo, spec.output.reference_doc):
        if name:
            files.append(base / name)
    for outcome in outcomes:
        for table in outcome.result.inputs:
            files.extend(table.paths)
    return files
