"""The API reference, from the public signatures and their numpydoc docstrings."""

import ast
import inspect
import re
import textwrap
from typing import Any, NamedTuple, get_args

import predcheck
from predcheck import simulate, testing
from predcheck.checks.cohort.cells.result import CohortResult
from predcheck.checks.replicates.pipeline.result import SimulationResult
from predcheck.checks.shared.result import Result
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.numerics.shared.quantiles import Method
from predcheck.registry import CHECKS

INTRODUCTION = """# API reference

This page is generated from the signatures and docstrings. An option has the same name as a keyword in Python
and as a key in a spec, and `lower_bound` is `--lower-bound` on the command line. A type of the form
`"a"` or `"b"` lists the choices."""

TYPES = {
    "TableLike": "A pandas or polars frame, a mapping of columns, a path, or a list of paths.",
    "SimulatedLike": "A table of replicates, an array of replicates × records, or `Replicates`.",
    "HistoryLike": "A table of event histories, or `History`.",
    "PredictionsLike": "A table or an array of predictions, `Predictions`, or a mapping of models to these.",
    "SimulationSource": "What `SimulatedLike` allows, or a finished result to draw.",
    "CohortSource": "What `HistoryLike` allows, or a finished result to draw.",
    "LayerData": "A frame, or a function of the plot's frame.",
    "BandShape": '`"ribbon"` or `"box"`.',
    "NamesLike": "One text, or several.",
    "NumbersLike": "One number, several, or several in one text with commas.",
    "LevelsLike": "One value of a column, or several.",
    "LimitLike": "A number, a column, or a mapping of endpoints or strata to numbers.",
    "BinsLike": "A number, edges, a column or the name of a scheme; or a mapping of strata to these.",
    "Method": "One of " + ", ".join(f'`"{name}"`' for name in get_args(Method)) + ".",
}

_HEADING = re.compile(r"^([A-Z][\w ]+)\n-{3,}\n", re.MULTILINE)
_ITEM = re.compile(r"^(\S[^:\n]*):?(.*)\n?((?:    .*\n?)*)", re.MULTILINE)


class Item(NamedTuple):
    """One entry of a docstring's section."""

    names: list[str]
    kind: str
    meaning: str


def _sections(docstring: str | None) -> dict[str, str]:
    """The text under each heading. That before the first has the heading ""."""
    summary, *rest = _HEADING.split(inspect.cleandoc(docstring or ""))
    return {"": summary.strip(), **dict(zip(rest[::2], rest[1::2], strict=True))}


def _items(section: str) -> list[Item]:
    return [
        Item([name.strip() for name in names.split(",")], kind.strip(), " ".join(meaning.split()))
        for names, kind, meaning in _ITEM.findall(section)
    ]


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _code(*texts: str) -> str:
    return ", ".join(f"`{text}`" for text in texts)


def _alternatives(annotation: ast.expr) -> list[str]:
    """The members of a union, with each choice of a Literal as one."""
    if isinstance(annotation, ast.BinOp):
        return [*_alternatives(annotation.left), *_alternatives(annotation.right)]
    if isinstance(annotation, ast.Subscript) and ast.unparse(annotation.value) == "Literal":
        return re.findall(r'"[^"]*"', ast.unparse(annotation.slice).replace("'", '"'))
    return [ast.unparse(annotation).replace(" | ", " or ")]


def _types(function: Any) -> dict[str, str]:
    """Each argument's type as the source spells it, since at run time an alias has lost its name."""
    definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    assert isinstance(definition, ast.FunctionDef)
    return {
        argument.arg: " or ".join(_code(each) for each in _alternatives(argument.annotation))
        for argument in (*definition.args.args, *definition.args.kwonlyargs)
        if argument.annotation
    }


def _default(parameter: inspect.Parameter | None) -> str:
    if parameter is None:
        return ""
    if parameter.default is parameter.empty:
        return "required"
    return _code(repr(parameter.default).replace("'", '"'))


def _argument_table(function: Any, section: str) -> str:
    types = _types(function)
    parameters = inspect.signature(function).parameters
    rows = [
        [_code(name), types.get(name, ""), _default(parameters.get(name)), item.meaning]
        for item in _items(section)
        for name in item.names
    ]
    return _table(["Argument", "Type", "Default", "Meaning"], rows)


def _call(name: str, function: Any, documented: set[str]) -> str:
    """The call, with "…" for the keywords that the table below it lists."""
    shown = []
    for parameter in inspect.signature(function).parameters.values():
        is_keyword = parameter.kind in (parameter.KEYWORD_ONLY, parameter.VAR_KEYWORD)
        if parameter.kind is parameter.VAR_KEYWORD or (is_keyword and parameter.name in documented):
            shown.append("…")
        elif parameter.name != "self":
            shown.append(str(parameter.replace(annotation=parameter.empty)))
    return _code(f"{name}({', '.join(dict.fromkeys(shown))})")


def _list_section(heading: str, text: str) -> str:
    """A section that lists names, such as a result's attributes or a stat's computed variables."""
    rows = [[_code(*item.names), item.kind, item.meaning] for item in _items(text)]
    if any(kind for _, kind, _ in rows):
        return _table([heading, "Type", "Meaning"], rows)
    return _table([heading, "Meaning"], [[names, meaning] for names, _, meaning in rows])


def _entry(name: str, target: Any) -> str:
    sections = _sections(target.__doc__)
    paragraphs = [f"### {name}"]
    function = target.__init__ if inspect.isclass(target) else target
    is_called = not (inspect.isclass(target) and issubclass(target, Result | Exception))
    if is_called:
        sections = _sections(function.__doc__) | sections
        documented = {each for item in _items(sections.get("Parameters", "")) for each in item.names}
        paragraphs.append(_call(name, function, documented))
    paragraphs.append(sections.pop(""))
    for heading, text in sections.items():
        if heading == "Parameters":
            paragraphs.append(_argument_table(function, text))
        elif heading == "Notes":
            paragraphs.append(text.strip())
        else:
            paragraphs.append(_list_section(heading, text))
    return "\n\n".join(paragraphs)


def _public(*places: str) -> dict[str, Any]:
    """The public objects with these names, which may come after a module and a colon."""
    names = [place.rpartition(":")[2] for place in places]
    return {name: getattr(predcheck, name) for name in names}


def _groups() -> dict[str, dict[str, Any]]:
    checks = CHECKS.values()
    results = {each.__name__: each for each in (Result, SimulationResult, CohortResult)}
    examples = (simulate.pk_study, simulate.score_study, simulate.event_study, simulate.illness_death)
    groups = {
        "Checks": _public(*(check.function_place for check in checks)),
        "Results": results | _public(*(check.result_place for check in checks)),
        "Figures": _public(
            "plot", "save", "plot_data", "scale_marks", "theme_predcheck", "caption", "tables"
        ),
        "Stats and geoms": _public(*(place for check in checks for place in check.layer_places)),
        "Testing": {
            f"testing.{each.__name__}": each for each in (testing.figure_test, testing.assert_snapshot)
        },
        "Simulated examples": {f"simulate.{each.__name__}": each for each in examples},
    }
    listed = {"simulate"}.union(*groups.values())
    others = _public(*(name for name in predcheck.__all__ if name not in listed))
    return {"Checks": groups.pop("Checks"), "Inputs and outputs": others, **groups}


def _parts_of_figures() -> str:
    rows = []
    for check in CHECKS.values():
        for name, recipe in check.figures.items():
            drawn = [part for part in recipe.parts.switches if part not in recipe.parts.off]
            further = [setting for setting in FigureSettings.model_fields if setting in recipe.accepts]
            rows.append(
                [_code(check.name), _code(name), _code(*drawn), _code(*recipe.parts.off), _code(*further)]
            )
    paragraphs = [
        "### Parts of the figures",
        "`hide` and `show` take these parts. A setting that no row lists is taken by every figure.",
        _table(["Check", "Figure", "Parts", "Parts on request", "Settings"], rows),
    ]
    return "\n\n".join(paragraphs)


def api_page() -> str:
    """The text of docs/api.md."""
    types = _table(["Type", "Meaning"], [[_code(name), meaning] for name, meaning in TYPES.items()])
    parts = [INTRODUCTION, types]
    for title, members in _groups().items():
        parts.append(f"## {title}")
        parts += [_entry(name, target) for name, target in members.items()]
        if title == "Figures":
            parts.append(_parts_of_figures())
    return "\n\n".join(parts) + "\n"
