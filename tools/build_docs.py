"""Write docs/api.md from the docstrings and the gallery's pictures from its code; with --site, the site."""

import inspect
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import predcheck
from predcheck import simulate, testing
from predcheck.grammar.figures.plot import draw_for_comparison
from predcheck.report import quarto

DOCS = Path(__file__).parents[1] / "docs"


def _without_annotations(target: Any) -> str:
    parameters = inspect.signature(target).parameters.values()
    if "Parameters" in (target.__doc__ or ""):
        parameters = [p for p in parameters if p.kind is not p.KEYWORD_ONLY]
        return f"({', '.join(p.name for p in parameters if p.kind is not p.VAR_KEYWORD)}, …)"
    return str(inspect.Signature([p.replace(annotation=p.empty) for p in parameters]))


def _entry(name: str, target: Any) -> str:
    summary, _, rest = inspect.cleandoc(target.__doc__).partition("Parameters\n----------\n")
    rest, _, notes = rest.partition("Notes\n-----\n")
    rows = []
    for key, kind, text in re.findall(r"^([^\s:][^:\n]*):?(.*)\n?((?:    .*\n?)*)", rest, re.MULTILINE):
        shown = re.sub(r"^default (.*)", r"`\1`", kind.strip())
        rows.append(f"| `{key.strip()}` | {shown} | {' '.join(text.split())} |")
    table = "\n".join(["| Argument | Type or default | Meaning |", "|---|---|---|", *rows]) if rows else ""
    result = getattr(getattr(target, "__annotations__", {}).get("return"), "check", None)
    returns = f"Result: {' '.join(target.__annotations__['return'].__doc__.split())}" if result else ""
    call = "" if name == "InputError" else f"`{name}{_without_annotations(target)}`"
    return "\n\n".join(filter(None, [f"### {name}", call, summary.strip(), table, notes.strip(), returns]))


def api_page() -> str:
    public = {name: getattr(predcheck, name) for name in predcheck.__all__ if name != "simulate"}
    layers = {
        name: each for name, each in public.items() if name.startswith(("geom_", "stat_", "plot", "theme"))
    }
    checks = {name: each for name, each in public.items() if each.__module__.startswith("predcheck.checks")}
    groups = {
        "Checks": checks,
        "Inputs and outputs": {name: each for name, each in public.items() if name not in layers | checks},
        "Grammar": layers,
        "Testing": {
            f"testing.{each.__name__}": each for each in (testing.figure_test, testing.assert_snapshot)
        },
        "Simulated examples": {
            f"simulate.{each.__name__}": each
            for each in (
                simulate.pk_study,
                simulate.score_study,
                simulate.event_study,
                simulate.illness_death,
            )
        },
    }
    intro = (
        "# API reference\n\nGenerated from the docstrings. Options are keywords in Python, keys in a spec,"
        " and flags (`lower_bound` is `--lower-bound`). Every result is frozen, and has `options`, `strata`,"
        " `exclusions` and `notes`."
    )
    sections = (
        "\n\n".join([f"## {title}", *(_entry(*item) for item in members.items())])
        for title, members in groups.items()
    )
    return "\n\n".join([intro, *sections]) + "\n"


def gallery() -> Iterator[tuple[str, Any]]:
    """Each picture's path in docs, and the figure that the code above it makes."""
    names: dict[str, Any] = {}
    page = (DOCS / "gallery.md").read_text(encoding="utf-8")
    for code, image in re.findall(r"```python\n(.*?)```\n+(?:!\[[^\]]*\]\((.*?)\))?", page, re.DOTALL):
        exec(code, names)
        if image:
            yield image, draw_for_comparison(names.pop("figure"))


if __name__ == "__main__":
    (DOCS / "api.md").write_text(api_page(), encoding="utf-8")
    for path, figure in gallery():
        figure.savefig(DOCS / path, dpi=120, metadata={"Software": None})
    if "--site" in sys.argv:
        program = quarto.find_quarto()
        subprocess.run([program, "render", DOCS], env=quarto.environment(program), check=True)
