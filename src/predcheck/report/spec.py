"""The report spec: one YAML file of data, never code."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, Field

from predcheck.errors import InputError, UnusedOption
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.options import Names, Options, as_list, validated
from predcheck.registry import CHECKS
from predcheck.report.criteria import Criteria
from predcheck.words import nearest

SPEC_VERSION = 1
_MOST_BYTES, _MOST_VALUES = 2**20, 100_000

Outcome = TypeVar("Outcome")
Format = Literal["html", "pdf", "docx"]
_Text = Annotated[
    str, BeforeValidator(lambda value: value.isoformat() if hasattr(value, "isoformat") else value)
]


class AuthorText(Options):
    """The author's own Markdown. A section without any is left out."""

    summary: str | None = Field(None, description="Opens the executive summary.")
    introduction: str | None = Field(None, description="Background and context of use.")
    objectives: str | None = Field(None, description="The questions that the evaluation answers.")
    data: str | None = Field(None, description="Sources, participants and handling of the data.")
    methods: str | None = Field(None, description="The model and how it was simulated or applied.")
    discussion: str | None = Field(None, description="Interpretation and limitations.")
    conclusions: str | None = Field(None, description="The author's conclusions.")


class Output(Options):
    folder: str | None = Field(
        None, description="Where the report goes; by default NAME-report beside the spec."
    )
    formats: Annotated[
        list[Format], BeforeValidator(as_list, json_schema_input_type=Format | list[Format])
    ] = Field(["html"], min_length=1, description="Any of html, pdf and docx.")
    individual_data: bool = Field(True, description="Include individual data points and subject ids.")
    reference_doc: str | None = Field(
        None, description="A Word file whose styles, header and footer are used."
    )
    logo: str | None = Field(None, description="A PNG or JPEG for the first page.")


class Spec(Options):
    version: Literal[1] = Field(1, description="The version of the spec format.")
    template: str | None = Field(
        None, description="'pharmacometric', 'clinical', or the path of an edited .qmd template."
    )
    title: _Text = Field(description="The report's title.")
    authors: Names = Field((), description="The authors' names.")
    date: _Text | None = Field(None, description="The date to print; by default that of the run.")
    model: _Text | None = Field(None, description="The model under evaluation.")
    purpose: str | None = Field(None, description="What the model is to be used for.")
    text: AuthorText = Field(AuthorText(), description="The author's own sections, in Markdown.")
    data: dict[str, Any] = Field(description="The data sets by name.")
    labels: dict[str, str] = Field({}, description="A name to show for each column.")
    units: dict[str, str] = Field({}, description="The unit of each column.")
    value_labels: dict[str, dict[Any, str]] = Field(
        {}, description="A name to show for each value of a column."
    )
    defaults: dict[str, Any] = Field({}, description="Keys for every check that has them.")
    checks: list[dict[str, Any]] = Field(min_length=1, max_length=200, description="The checks, in order.")
    output: Output = Field(Output(), description="What is written.")


class Heading(Options):
    check: str = Field(description="The name of the check.")
    title: _Text | None = Field(None, description="The heading of its section.")
    comment: str | None = Field(None, description="The author's Markdown on its result.")
    figure: FigureSettings = Field(FigureSettings(), description="Settings of its figures.")
    criteria: Criteria = Field(Criteria(), description="Limits stated beforehand, which set the exit status.")


@dataclass(frozen=True)
class PlannedCheck:
    """One check of a spec, with the defaults applied."""

    path: str
    heading: Heading
    inputs: dict[str, Any]
    options: dict[str, Any]
    defaults: frozenset[str]
    """Those of the options that come from the spec's defaults."""

    def without_unused_defaults(self, use: Callable[[dict[str, Any]], Outcome]) -> Outcome:
        """Call `use` with the options, less any default for which this check has no use."""
        while True:
            try:
                return use(self.options)
            except UnusedOption as error:
                if error.name not in self.defaults & set(self.options):
                    raise
                del self.options[error.name]


def _refuse_expansion(content: object, name: str) -> None:
    """YAML aliases can make a small file stand for an enormous one."""
    pending = [content]
    for _ in range(_MOST_VALUES):
        if not pending:
            return
        item = pending.pop()
        pending += item.values() if isinstance(item, dict) else item if isinstance(item, list) else ()
    raise InputError(f"{name} has more than {_MOST_VALUES:,} values.")


def load_spec(path: Path) -> Spec:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        with path.open("rb") as stream:
            text = stream.read(_MOST_BYTES + 1)
        content = YAML(typ="safe", pure=True).load(text) if len(text) <= _MOST_BYTES else None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except (YAMLError, RecursionError) as error:
        raise InputError(
            f"{path.name} is not valid YAML (in UTF-8): {' '.join(str(error).split())}"
        ) from error
    except ValueError as error:
        raise InputError(
            f"{path.name} has a date or number that cannot be: {error}. Correct or quote it."
        ) from error
    if len(text) > _MOST_BYTES:
        raise InputError(f"{path.name} is larger than 1 MB, which no spec is.")
    if not isinstance(content, dict):
        raise InputError(
            f"{path.name} must have the keys title, data and checks. predcheck init writes a starter."
        )
    _refuse_expansion(content, path.name)
    if content.get("version", SPEC_VERSION) != SPEC_VERSION:
        raise InputError(f"{path.name} has version {content['version']}, which needs a later predcheck.")
    return validated(Spec, content, f"{path.name}: ")


def _figure_defaults(spec: Spec) -> dict[str, Any]:
    names = {column: spec.labels.get(column, column) for column in (*spec.labels, *spec.units)}
    with_units = {
        column: f"{name} ({spec.units[column]})" if column in spec.units else name
        for column, name in names.items()
    }
    return {"labels": with_units, "value_labels": spec.value_labels}


def _merged(path: str, *layers: Any) -> dict[str, Any]:
    if not all(isinstance(layer, Mapping) for layer in layers):
        raise InputError(f"{path} must be a mapping of keys to values.")
    return {key: value for layer in layers for key, value in layer.items()}


def entries(spec: Spec) -> list[PlannedCheck]:
    """Validate every check before any data are read."""
    names = {alias: name for name, check in CHECKS.items() for alias in (name, check.command)}
    found, every_key = [], set(Heading.model_fields)
    for i, given in enumerate(spec.checks):
        path, kind = f"checks[{i + 1}].", str(given.get("check", spec.defaults.get("check", "")))
        if kind not in names:
            raise InputError(f"{path}check is {kind!r}, which is not a check. {nearest(kind, CHECKS)}")
        check = CHECKS[names[kind]]
        known = {*Heading.model_fields, *check.inputs, *check.options.model_fields}
        every_key |= known
        for key in set(given) - known:
            raise InputError(f"{path}{key} is not a key of {kind}. {nearest(key, sorted(known))}")
        keys: dict[str, Any] = (
            {key: value for key, value in spec.defaults.items() if key in known}
            | given
            | {"check": names[kind]}
        )
        keys["figure"] = _merged(
            f"{path}figure", _figure_defaults(spec), spec.defaults.get("figure", {}), given.get("figure", {})
        )
        shared = validated(
            Criteria, _merged("defaults.criteria", spec.defaults.get("criteria", {})), "defaults.criteria."
        )
        keys["criteria"] = _merged(
            f"{path}criteria", shared.applying_to(names[kind]), given.get("criteria", {})
        )
        if not spec.output.individual_data:
            keys["figure"]["points"] = False
        heading = validated(
            Heading, {key: keys.pop(key) for key in Heading.model_fields if key in keys}, path
        )
        heading.criteria.require_applicable(heading.check, f"{path}criteria.")
        inputs = {role: keys.pop(role, role if role in spec.data else None) for role in check.inputs}
        for role in check.inputs:
            if inputs[role] is None and (role not in check.optional_inputs or not any(inputs.values())):
                raise InputError(f"{path}{role} is required: the name of a data set.")
        # A PsN folder adds options of its own, so these may be incomplete until it is read.
        entry = PlannedCheck(path, heading, inputs, keys, frozenset(keys) - set(given))
        if inputs.get("simulated", True):
            entry.without_unused_defaults(partial(validated, check.options, path=path))
        found.append(entry)
    for key in set(spec.defaults) - every_key:
        raise InputError(
            f"defaults.{key} is not a key of any of the checks. {nearest(key, sorted(every_key))}"
        )
    for key, value in spec.defaults.get("criteria", {}).items():
        if value is not None and all(getattr(entry.heading.criteria, key) is None for entry in found):
            raise InputError(f"defaults.criteria.{key} applies to none of the checks.")
    return found
