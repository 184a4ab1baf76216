"""Write docs/api.md from the docstrings and the pictures from their code; with --site, the site."""

import contextlib
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from api_page import api_page

from predcheck.grammar.figures.plot import draw_for_comparison
from predcheck.report import quarto

DOCS = Path(__file__).resolve().parents[1] / "docs"
PAGES_WITH_PICTURES = ("gallery.md", "restyling.md")


def pictures(page: str) -> Iterator[tuple[str, Any]]:
    """Each picture's path in docs, and the figure that the code above it makes."""
    names: dict[str, Any] = {}
    text = (DOCS / page).read_text(encoding="utf-8")
    for code, image in re.findall(r"```python\n(.*?)```\n+(?:!\[[^\]]*\]\((.*?)\))?", text, re.DOTALL):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):  # Some code saves files.
            exec(code, names)
        if image:
            yield image, draw_for_comparison(names.pop("figure"))


if __name__ == "__main__":
    (DOCS / "api.md").write_text(api_page(), encoding="utf-8")
    for page in PAGES_WITH_PICTURES:
        for path, figure in pictures(page):
            figure.savefig(DOCS / path, dpi=120, metadata={"Software": None})
    if "--site" in sys.argv:
        program = quarto.find_quarto()
        subprocess.run([program, "render", DOCS], env=quarto.environment(program), check=True)
