import subprocess
import sys

import pytest
from helpers import EDGES

import predcheck as pc
from predcheck.testing import UPDATE_VARIABLE, assert_snapshot

USERS_TEST = """
import os
import predcheck as pc
from predcheck import simulate
from predcheck.testing import figure_test

@figure_test
def test_vpc():
    return pc.plot(pc.vpc(*simulate.pk_study(30, 40, clearance=float(os.environ["CLEARANCE"]))))
"""


def test_figure_test_in_a_project_of_its_own(tmp_path, monkeypatch):
    (tmp_path / "test_mine.py").write_text(USERS_TEST, encoding="utf-8")

    def status(clearance, *flags):
        monkeypatch.setenv("CLEARANCE", str(clearance))
        return subprocess.run(
            [sys.executable, "-m", "pytest", *flags], cwd=tmp_path, capture_output=True, check=False
        ).returncode

    assert [
        status(1, "--mpl-generate-path=baseline"),
        status(1, "--mpl"),
        status(1.02, "--mpl"),
        status(1),
        status(1, "--mpl-generate-hash-library=hashes.json"),
        status(1, "--mpl", "--mpl-hash-library=hashes.json"),
        status(1.02, "--mpl", "--mpl-hash-library=hashes.json"),
    ] == [0, 0, 1, 1, 0, 0, 1]


def test_a_snapshot_names_what_moved(tmp_path, monkeypatch, trial, cohort):
    observed, simulated = trial
    with pytest.raises(AssertionError, match=UPDATE_VARIABLE):
        assert_snapshot(pc.vpc(*trial), tmp_path / "vpc.json")
    with monkeypatch.context() as patch:
        patch.setenv(UPDATE_VARIABLE, "1")
        assert_snapshot(pc.vpc(*trial, bins=EDGES, by="SEX", lloq=0.5), tmp_path / "vpc.json")
        assert_snapshot(pc.horizon_error(*cohort), tmp_path / "horizon.json")
    assert_snapshot(pc.plot(pc.vpc(*trial, bins=EDGES, by="SEX", lloq=0.5)), tmp_path / "vpc.json")
    late = simulated.assign(DV=simulated["DV"].mask(simulated["TIME"] > 10, simulated["DV"] * 1.001))
    with pytest.raises(AssertionError, match=r"vpc.json:\n  SEX Female, bin 4, quantile 0.05: lower was"):
        assert_snapshot(pc.vpc(observed, late, bins=EDGES, by="SEX", lloq=0.5), tmp_path / "vpc.json")
    cohort.predictions.loc[4, "probability"] = 0
    with pytest.raises(AssertionError, match="horizon 4, state Ill: predicted was"):
        assert_snapshot(pc.horizon_error(*cohort), tmp_path / "horizon.json")
