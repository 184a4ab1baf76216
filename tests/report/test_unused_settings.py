"""A figure setting is used or refused, from a spec and from the command line."""

import json
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("without_quarto", "trial_files")
DATA = {"observed": "observed.csv", "simulated": "simulated.csv"}


def report(command, npc_figure=None, defaults=None):
    checks = [{"check": "vpc", "bins": 2}, {"check": "npc", "figure": npc_figure or {}}]
    spec = {"title": "T", "data": DATA, "defaults": {"figure": defaults or {}}, "checks": checks}
    Path("spec.yml").write_text(json.dumps(spec), encoding="utf-8")
    return command("report", "spec.yml")


def test_a_checks_own_setting_is_refused_before_anything_is_written(command):
    status, printed = report(command, {"hide": ["counts"]})
    assert status == 2
    assert "checks[2].figure: hide: " in printed
    assert not Path("spec-report").exists()


def test_a_default_needs_one_check_that_can_use_it(command):
    status, printed = report(command, defaults={"hide": ["counts", "count"]})
    assert status == 2
    assert "defaults.figure: hide: " in printed
    assert "no part 'count'. Did you mean 'counts'" in printed


def test_a_stored_spec_still_gives_its_report_and_names_the_unused_setting(command):
    status, printed = report(command, {"envelope": True}, defaults={"hide": ["counts"]})
    assert status == 0
    assert "checks[2].figure: envelope has no use" in printed
    assert "counts" not in printed


@pytest.mark.parametrize("output", [["--figure", "figure.png"], ["-o", "report"]])
def test_a_flag_is_refused(command, output):
    status, printed = command("npc", *DATA.values(), "--envelope", *output)
    assert status == 2
    assert "envelope has no use" in printed


def test_leaving_out_individual_data_suits_a_figure_without_points(command):
    status, _ = command("npc", *DATA.values(), "--no-individual-data", "--figure", "figure.jpg")
    assert status == 0
    assert Path("figure.jpg").read_bytes().startswith(b"\xff\xd8")
