"""Apply a spec's defaults to its checks, and validate them all before any data are read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from predcheck.errors import InputError, UnusedOption
from predcheck.options import validated
from predcheck.registry import CHECKS
from predcheck.registry.row import Check
from predcheck.report.criteria import Criteria
from predcheck.report.spec import Heading, Spec
from predcheck.words import nearest

Returned = TypeVar("Returned")


@dataclass(frozen=True, kw_only=True)
class PlannedCheck:
    """One check of a spec, with the defaults applied."""

    place: str
    """In the spec, for messages: "checks[2]"."""
    check: Check
    heading: Heading
    inputs: dict[str, Any]
    """For each of the check's inputs, the name of its data set."""
    options: dict[str, Any]
    defaults: frozenset[str]
    """Those of the options that came from the spec's defaults."""
    own_settings: frozenset[str]
    """The figure settings that were stated for this check, rather than for all."""

    def call_with_options(self, function: Callable[[dict[str, Any]], Returned]) -> Returned:
        """Call a function with the options, dropping for good any default that it refuses as unused.

        A default is meant only for the checks that can use it, and some uses depend on the data.
        """
        while True:
            try:
                return function(self.options)
            except UnusedOption as error:
                if error.name not in self.defaults or error.name not in self.options:
                    raise
                del self.options[error.name]


def spec_names(check: Check) -> set[str]:
    """A spec may call a check by its name or by its command."""
    return {check.name, check.command}


def plan_checks(spec: Spec) -> list[PlannedCheck]:
    """Each of the spec's checks, ready to run."""
    plans = []
    for position, stated in enumerate(spec.checks, start=1):
        plans.append(_plan_check(spec, stated, place=f"checks[{position}]"))
    _refuse_stray_defaults(spec, plans)
    return plans


def _plan_check(spec: Spec, stated: Mapping[str, Any], *, place: str) -> PlannedCheck:
    name = str(stated.get("check", spec.defaults.get("check", "")))
    check = _check_called(name, place)
    known_keys = _keys_of(check)
    for key in stated:
        if key not in known_keys:
            raise InputError(f"{place}.{key} is not a key of {name}. {nearest(key, sorted(known_keys))}")

    keys = {**spec.defaults, **stated}
    heading_keys = {key: keys[key] for key in Heading.model_fields if key in keys}
    heading_keys["check"] = check.name
    heading_keys["figure"] = _figure_settings(spec, stated, place)
    heading_keys["criteria"] = _criteria(spec, stated, check, place)
    heading = validated(Heading, heading_keys, f"{place}.")
    heading.criteria.require_applicable(check, f"{place}.criteria.")

    options = {key: value for key, value in keys.items() if key in check.options.model_fields}
    plan = PlannedCheck(
        place=place,
        check=check,
        heading=heading,
        inputs=_inputs(spec, keys, check, place),
        options=options,
        defaults=frozenset(options) - set(stated),
        own_settings=frozenset(stated.get("figure", ())),
    )
    # Observations alone may be a PsN folder, whose own options complete these once it is read.
    may_be_a_psn_folder = "simulated" in plan.inputs and not plan.inputs["simulated"]
    if not may_be_a_psn_folder:
        plan.call_with_options(lambda options: validated(check.options, options, f"{place}."))
    return plan


def _check_called(name: str, place: str) -> Check:
    for check in CHECKS.values():
        if name in spec_names(check):
            return check
    raise InputError(f"{place}.check is {name!r}, which is not a check. {nearest(name, CHECKS)}")


def _keys_of(check: Check) -> set[str]:
    return {*Heading.model_fields, *check.inputs, *check.options.model_fields}


def _mapping(value: object, place: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{place} must be a mapping of keys to values.")
    return value


def _labels_with_units(spec: Spec) -> dict[str, str]:
    labels = dict(spec.labels)
    for column, unit in spec.units.items():
        labels[column] = f"{labels.get(column, column)} ({unit})"
    return labels


def _figure_settings(spec: Spec, stated: Mapping[str, Any], place: str) -> dict[str, Any]:
    """The check's own settings win over the defaults, and those over the spec's labels."""
    settings: dict[str, Any] = {"labels": _labels_with_units(spec), "value_labels": spec.value_labels}
    settings |= _mapping(spec.defaults.get("figure", {}), f"{place}.figure")
    settings |= _mapping(stated.get("figure", {}), f"{place}.figure")
    if not spec.output.individual_data:
        settings["points"] = False
    return settings


def _default_criteria(spec: Spec) -> Criteria:
    limits = _mapping(spec.defaults.get("criteria", {}), "defaults.criteria")
    return validated(Criteria, limits, "defaults.criteria.")


def _criteria(spec: Spec, stated: Mapping[str, Any], check: Check, place: str) -> dict[str, Any]:
    default_limits = _default_criteria(spec).applying_to(check)
    return {**default_limits, **_mapping(stated.get("criteria", {}), f"{place}.criteria")}


def _inputs(spec: Spec, keys: Mapping[str, Any], check: Check, place: str) -> dict[str, Any]:
    """An input that is not stated takes the data set of its own name, if there is one."""
    inputs: dict[str, Any] = {}
    for role in check.inputs:
        if role in keys:
            inputs[role] = keys[role]
        elif role in spec.data:
            inputs[role] = role
        else:
            inputs[role] = None
    for role, data_set in inputs.items():
        may_be_left_out = role in check.optional_inputs and any(inputs.values())
        if data_set is None and not may_be_left_out:
            raise InputError(f"{place}.{role} is required: the name of a data set.")
    return inputs


def _refuse_stray_defaults(spec: Spec, plans: Sequence[PlannedCheck]) -> None:
    """Refuse a default that none of the checks has a key or a criterion for."""
    known_keys = {key for plan in plans for key in _keys_of(plan.check)}
    for key in spec.defaults:
        if key not in known_keys:
            raise InputError(
                f"defaults.{key} is not a key of any of the checks. {nearest(key, sorted(known_keys))}"
            )
    for criterion in _default_criteria(spec).stated():
        if not any(criterion in plan.heading.criteria.stated() for plan in plans):
            raise InputError(f"defaults.criteria.{criterion} applies to none of the checks.")
