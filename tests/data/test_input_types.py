"""A type checker accepts the inputs that work, and rejects those that are refused."""

import re
import subprocess
import sys

import pytest

PREAMBLE = """\
from pathlib import Path
import numpy as np
import pandas as pd
import polars as pl
import predcheck as pc
columns = {"id": [1, 2], "time": [1.0, 2.0], "status": [0.0, 1.0]}
by_horizon: dict[str | int, list[float]] = {"id": [1, 2], 5: [0.1, 0.2]}
frame = pd.DataFrame(columns)
path = Path("table.csv")
"""
RIGHT_CALLS = [
    'pc.read_table(path, columns="id", names=["id", 1, 5], decimal=".")',
    'pc.read_table("table.csv", columns=("id", "time"))',
    "pc.read_table([path])",
    "pc.read_table(columns)",
    "pc.read_table(pl.DataFrame(columns))",
    'pc.Replicates(pl.DataFrame(columns), y="time")',
    "pc.Replicates(np.zeros((3, 2)), observed=frame)",
    "pc.Replicates([[1.0, 2.5], [3.0, 4.0]])",
    'pc.Replicates([["mild", "severe"], ["mild", "mild"]])',
    "pc.Replicates([np.zeros(2), np.ones(2)])",
    'pc.History(frame, censored=0, states={1: "Dead"}, absorbing="Dead")',
    "pc.History(pl.DataFrame(columns), censored=[0, 9], states=[2, 3], initial=1)",
    "pc.Predictions([0.1, 0.2], ids=range(2), horizons=5)",
    'pc.Predictions([[[0.1]], [[0.2]]], ids=frame["id"], states=[1])',
    'pc.Predictions(frame["status"], horizons="5")',
    "pc.Predictions(pl.Series([0.1, 0.2]), ids=pl.Series([1, 2]))",
    "pc.Predictions(np.zeros((2, 2)), ids=np.arange(2), horizons=np.array([1, 5]))",
    "pc.Predictions(by_horizon, horizons={5: 5})",
    'pc.Predictions(frame, states={"status": 1})',
]
WRONG_CALLS = [
    "pc.read_table(3)",
    "pc.read_table(np.zeros((2, 2)))",
    'pc.read_table(path, decimal=";")',
    "pc.Replicates(3)",
    "pc.Replicates([1.0, 2.0])",
    "pc.Replicates(np.zeros((3, 2)), observed=3)",
    "pc.History(None)",
    'pc.History(frame, unit="decades")',
    "pc.Predictions(0.5)",
    "pc.Predictions(None)",
    'pc.Predictions(frame, horizons={"risk": "soon"})',
]


def test_the_right_calls_work_and_the_wrong_ones_are_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(PREAMBLE, names)
    names["frame"].to_csv("table.csv", index=False)
    for call in RIGHT_CALLS:
        eval(call, names)
    for call in WRONG_CALLS:
        with pytest.raises(names["pc"].InputError):
            eval(call, names)


def test_mypy_rejects_exactly_the_wrong_calls(request, tmp_path):
    program = PREAMBLE + "\n".join([*RIGHT_CALLS, *WRONG_CALLS])
    path = tmp_path / "calls.py"
    path.write_text(program, encoding="utf-8")
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "--follow-imports=silent", path],
        cwd=request.config.rootpath,
        capture_output=True,
        text=True,
        check=False,
    )
    lines = program.splitlines()
    rejected = {lines[int(number) - 1] for number in re.findall(r"calls\.py:(\d+): error", checked.stdout)}
    assert rejected == set(WRONG_CALLS), checked.stdout + checked.stderr
