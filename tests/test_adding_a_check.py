"""The check that docs/architecture.md builds needs its own files and one row of the registry, and no more."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import predcheck as pc
from predcheck import simulate

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/architecture.md").read_text("utf-8")
FILES = dict(re.findall(r"```python\n# (src/\S+)\n(.*?)```", PAGE, re.DOTALL))
REGISTRY = "src/predcheck/registry/__init__.py"
TRIAL = simulate.pk_study(30, 39, seed=2, clearance=4)
pytestmark = pytest.mark.xdist_group("adding a check")

SPEC = """\
title: Spread
data: {observed: observed.csv, simulated: simulated.csv}
checks:
  - {check: spread_check, bins: NTIME, by: SEX, criteria: {min_p_value: 0.05}}
"""
GRAMMAR = """\
import pandas as pd
from plotnine import aes, facet_wrap, ggplot
import predcheck as pc

figure = ggplot(pd.read_csv("observed.csv"), aes("TIME", "DV"))
figure += pc.geom_spread_check("simulated.csv", bins="NTIME")
figure += facet_wrap("SEX")
check = pc.spread_check("observed.csv", "simulated.csv", bins="NTIME", by="SEX")
assert isinstance(check, pc.SpreadResult)
assert pc.plot_data(figure).equals(check.summary)
assert [bool(axes.lines and axes.collections) for axes in figure.draw().axes] == [True, True]
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A copy of the package with the page's code in it, beside the inputs."""
    folder = tmp_path_factory.mktemp("project")
    for name in ("src", "templates"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name, code in FILES.items():
        path = folder / name
        if name == REGISTRY:
            code = path.read_text("utf-8").replace("_ROWS = [\n", f"_ROWS = [\n{code},")
        else:
            assert not path.exists()
        path.write_text(code, encoding="utf-8")
    for name, table in TRIAL._asdict().items():
        table.to_csv(folder / f"{name}.csv", index=False)
    return folder


def python(project, *arguments):
    environment = os.environ | {"PYTHONPATH": str(project / "src"), "MPLBACKEND": "Agg"}
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, cwd=project, env=environment, capture_output=True, encoding="utf-8", check=False
    )


def test_function_and_layers(project):
    done = python(project, "-c", GRAMMAR)
    assert done.returncode == 0, done.stderr


def test_command(project):
    flags = ["--min-bin-count", "1000", "--figure", "spread.png"]
    done = python(project, "-m", "predcheck", "spread", "observed.csv", "simulated.csv", *flags)
    assert (done.returncode, "NOT MET" in done.stdout) == (1, True), done.stderr
    assert (project / "spread.png").exists()


def test_report_and_its_numbers(project):
    (project / "spec.yml").write_text(SPEC, encoding="utf-8")
    done = python(project, "-m", "predcheck", "report", "spec.yml")
    assert done.returncode == 1, done.stderr  # The model's clearance is far too high.
    assert "Check of the spread" in (project / "spec-report/report.html").read_text("utf-8")

    summary = pc.read_results(project / "spec-report/results.json")["checks"][0]["tables"]["summary"]
    observed, simulated = TRIAL
    np.testing.assert_allclose(summary["observed"], observed.groupby(["SEX", "NTIME"])["DV"].std())
    design = {name: np.resize(observed[name], len(simulated)) for name in ("SEX", "NTIME")}
    of_replicates = simulated.assign(**design).groupby(["SEX", "NTIME", "REP"])["DV"].std()
    np.testing.assert_allclose(summary["median"], of_replicates.groupby(["SEX", "NTIME"]).median())
