"""Every example in the manual runs."""

import re
import shlex
import shutil
from pathlib import Path

import build_docs
import pytest
from api_page import api_page
from matplotlib.testing.compare import compare_images

from predcheck.errors import LIMITS
from predcheck.report.run import run_checks
from predcheck.report.spec import load_spec
from predcheck.testing import TOLERANCE, UPDATE_VARIABLE

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
PYTHON_RUN_BY_OTHER_TESTS = (*build_docs.PAGES_WITH_PICTURES, "architecture.md")
LIBRARIES = "## From lifelines and scikit-survival"
pytestmark = pytest.mark.filterwarnings("ignore:(Saving|Filename):plotnine.exceptions.PlotnineWarning")


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.fixture
def at_a_root(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "reports/data", tmp_path / "reports/data")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "page",
    [
        name
        for name, text in PAGES.items()
        if "```sh" in text or ("```python" in text and name not in PYTHON_RUN_BY_OTHER_TESTS)
    ],
)
def test_examples(page, at_a_root, command, monkeypatch):
    text, names = PAGES[page].split(LIBRARIES)[0], {}
    lines = [line for block in blocks(text, "sh") for line in block.splitlines()]
    assert [command(*shlex.split(line)[1:])[0] for line in lines] == [0] * len(lines)
    if page in PYTHON_RUN_BY_OTHER_TESTS:
        return
    for code in blocks(text, "python"):
        exec(code, names)
    monkeypatch.setenv(UPDATE_VARIABLE, "1")
    for test in [names[name] for name in names if name.startswith("test_")]:
        test()


def test_survival_libraries():
    """lifelines needs pandas 2, so this runs under make test-wheel."""
    pytest.importorskip("lifelines")
    pytest.importorskip("sksurv")
    names = {}
    for code in blocks(PAGES["start-clinical.md"].split(LIBRARIES)[1], "python"):
        exec(code, names)
    assert list(names["check"].summary["horizon"]) == [12, 24, 48]


def test_the_example_spec(at_a_root, tmp_path):
    (tmp_path / "spec.yml").write_text(blocks(PAGES["reports.md"], "yaml")[0], encoding="utf-8")
    assert [outcome.result.check for outcome in run_checks(load_spec(tmp_path / "spec.yml"), tmp_path)] == [
        "vpc",
        "npde",
    ]


@pytest.mark.parametrize("page", build_docs.PAGES_WITH_PICTURES)
def test_pictures_come_from_their_code(page, tmp_path):
    for path, figure in build_docs.pictures(page):
        figure.savefig(tmp_path / "drawn.png", dpi=120)
        assert compare_images(str(ROOT / "docs" / path), str(tmp_path / "drawn.png"), TOLERANCE) is None, path


def test_reference_pages_are_current():
    assert PAGES["api.md"] == api_page()
    assert all(f"| {name} | {limit:,} |" in PAGES["inputs.md"] for name, limit in LIMITS.items())


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    folder = ROOT if page == "README.md" else ROOT / "docs"
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", PAGES[page])
    assert [target for target in targets if not (folder / target).exists()] == []
