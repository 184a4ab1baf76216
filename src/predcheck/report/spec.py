"""The report spec: one YAML file of data, never code.

The descriptions of these models and their fields are also those of the spec's JSON schema.
"""

import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from predcheck.errors import InputError
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.options import Names, Options, as_list, validated
from predcheck.report.criteria import Criteria

SPEC_VERSION = 1
_MOST_BYTES = 2**20
_MOST_VALUES = 100_000


def _date_as_text(value: object) -> object:
    """YAML reads 2027-01-04 as a date, even where it is meant as text."""
    return value.isoformat() if isinstance(value, datetime.date) else value


Format = Literal["html", "pdf", "docx"]
_Formats = Annotated[list[Format], BeforeValidator(as_list, json_schema_input_type=Format | list[Format])]
_Text = Annotated[str, BeforeValidator(_date_as_text)]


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
    formats: _Formats = Field(["html"], min_length=1, description="Any of html, pdf and docx.")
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


# The keys that any check has in a spec, beside its inputs and its options.
class Heading(Options):
    check: str = Field(description="The name of the check.")
    title: _Text | None = Field(None, description="The heading of its section.")
    comment: str | None = Field(None, description="The author's Markdown on its result.")
    figure: FigureSettings = Field(FigureSettings(), description="Settings of its figures.")
    criteria: Criteria = Field(Criteria(), description="Limits stated beforehand, which set the exit status.")


def load_spec(path: Path) -> Spec:
    """Read a spec and validate its top level. `plan_checks` validates the keys of its checks."""
    content = _read_yaml(path)
    if not isinstance(content, dict):
        raise InputError(
            f"{path.name} must have the keys title, data and checks. predcheck init writes a starter."
        )
    _refuse_expansion(content, path.name)
    if content.get("version", SPEC_VERSION) != SPEC_VERSION:
        raise InputError(f"{path.name} has version {content['version']}, which needs a later predcheck.")
    return validated(Spec, content, f"{path.name}: ")


def _read_yaml(path: Path) -> object:
    # The command of a single check reads no YAML, and starts sooner without it.
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        with path.open("rb") as stream:
            text = stream.read(_MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    if len(text) > _MOST_BYTES:
        raise InputError(f"{path.name} is larger than 1 MB, which no spec is.")
    try:
        return YAML(typ="safe", pure=True).load(text)
    except (YAMLError, RecursionError) as error:
        reason = " ".join(str(error).split())
        raise InputError(f"{path.name} is not valid YAML (in UTF-8): {reason}") from error
    except ValueError as error:
        raise InputError(
            f"{path.name} has a date or number that cannot be: {error}. Correct or quote it."
        ) from error


def _refuse_expansion(content: object, name: str) -> None:
    """YAML aliases can make a small file stand for an enormous one, or for one without end."""
    uncounted = [content]
    for _ in range(_MOST_VALUES):
        if not uncounted:
            return
        value = uncounted.pop()
        if isinstance(value, dict):
            uncounted.extend(value.values())
        elif isinstance(value, list):
            uncounted.extend(value)
    raise InputError(f"{name} has more than {_MOST_VALUES:,} values.")
