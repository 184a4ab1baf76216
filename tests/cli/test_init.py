import pytest
from helpers import assert_same

import predcheck as pc
from predcheck.report.run import run_checks
from predcheck.report.spec import load_spec


@pytest.mark.parametrize(
    "names",
    [
        {"id": "patient", "start": "t_start", "stop": "t_end", "from": "from_state", "to": "to_state"},
        {"id": "PATNO", "stop": "futime", "to": "died"},
        {"id": "USUBJID", "stop": "os_years", "to": "status"},
    ],
)
def test_init_for_a_history_with_other_column_names(command, cohort, tmp_path, names):
    history, predictions = cohort
    if "start" not in names:
        history = history.drop_duplicates("id").drop(columns=["start", "from"])
        history["to"] = history["to"].notna().astype(int)
        predictions = predictions.query("state == 'Well'").drop(columns="state")
        predictions["probability"] = 1 - predictions["probability"]
    history.rename(columns=names).to_csv(tmp_path / "history.csv", index=False)
    predictions.rename(columns=names).to_csv(tmp_path / "risks.csv", index=False)
    assert command("init", "history.csv", "risks.csv")[0] == 0
    (outcome,) = run_checks(load_spec(tmp_path / "predcheck.yml"), tmp_path)
    usual = history if "start" in names else history.rename(columns={"stop": "time", "to": "status"})
    assert_same(outcome.result.summary, pc.horizon_error(usual, predictions).summary)


def test_init_leaves_open_what_has_two_readings(command, tmp_path):
    (tmp_path / "history.csv").write_text(
        "id,os_time,pfs_time,cause\n1,2,1,0\n2,3,2,1\n3,5,4,2\n", encoding="utf-8"
    )
    (tmp_path / "risks.csv").write_text("id,horizon,risk\n1,2,0.1\n", encoding="utf-8")
    assert "Fill in time, censored and states" in command("init", "history.csv", "risks.csv")[1]
    assert "# time: COLUMN  # One of os_time or pfs_time" in (tmp_path / "predcheck.yml").read_text("utf-8")
    assert command("report", "predcheck.yml")[0] == 2
