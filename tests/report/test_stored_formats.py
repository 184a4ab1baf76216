"""Files as users stored them with format version 1. They must open in every release: never rewrite them."""

import shutil
from pathlib import Path

import pytest
from helpers import assert_same

import predcheck as pc
from predcheck.report.run import run_checks
from predcheck.report.spec import load_spec
from predcheck.report.verification.cases import DATA
from predcheck.testing import assert_snapshot

STORED = Path(__file__).parents[1] / "samples" / "version1"


def test_a_spec_its_results_and_a_snapshot(tmp_path):
    shutil.copytree(DATA, tmp_path, dirs_exist_ok=True)
    (by_default,) = run_checks(load_spec(STORED / "spec.yml"), tmp_path)
    with pytest.raises(AssertionError, match=r"(?s)p_value was.*CHANGELOG"):
        assert_snapshot(by_default.result, STORED / "snapshot.json")
    # The changelog's way to the earlier numbers.
    earlier = (STORED / "spec.yml").read_text("utf-8").replace("{pred: PRED}", "{pred: PRED, test: envelope}")
    (tmp_path / "spec.yml").write_text(earlier, encoding="utf-8")
    (outcome,) = run_checks(load_spec(tmp_path / "spec.yml"), tmp_path)
    (stored,) = pc.read_results(STORED / "results.json")["checks"]
    assert_same(stored["tables"]["summary"], outcome.result.summary)
    assert_snapshot(outcome.result, STORED / "snapshot.json")
