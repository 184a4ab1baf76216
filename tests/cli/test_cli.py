import json
import subprocess
import sys

import jsonschema
import pandas as pd
import pytest
from helpers import assert_same, refused
from ruamel.yaml import YAML

import predcheck as pc
from predcheck.data.files.delimited import TextReader
from predcheck.registry import CHECKS
from predcheck.report.examples import SPECS, example_tables
from predcheck.report.run import run_checks
from predcheck.report.schema import spec_schema
from predcheck.report.spec import load_spec

HEAD = "title: T\ndata: {observed: observed.csv, simulated: simulated.csv}\n"


@pytest.mark.parametrize("arguments", [["--help"], ["vpc", "--help"], ["horizon", "--help"]])
def test_help_loads_neither_matplotlib_nor_scipy(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "predcheck", *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "usage: predcheck" in done.stdout
    assert "matplotlib" not in done.stderr
    assert "scipy" not in done.stderr


@pytest.mark.parametrize(
    "name", [*(check.command for check in CHECKS.values()), "report", "init", "demo", "verify"]
)
def test_every_command_has_help(command, capsys, name):
    with pytest.raises(SystemExit, match="0"):
        command(name, "--help")
    assert f"predcheck {name}" in capsys.readouterr().out


def test_a_figure_needs_no_quarto_and_criteria_set_the_status(command, trial_files, tmp_path, monkeypatch):
    monkeypatch.setenv("QUARTO_PATH", "nowhere")
    flags = [
        "--pred",
        "PRED",
        "--by",
        "SEX",
        "--bins",
        "0,5,30",
        "--log-y",
        "--value-labels",
        "SEX:Male=Men",
        "--figure",
        "f.svg",
    ]
    assert command("vpc", *trial_files, *flags, "--min-bin-count", 5)[0] == 0
    assert "Men" in (tmp_path / "f.svg").read_text("utf-8")
    status, said = command("vpc", *trial_files, *flags, "--min-bin-count", 500)
    assert (status, "NOT MET" in said) == (1, True)
    assert command("vpc", *trial_files) == (
        2,
        "predcheck: QUARTO_PATH is nowhere, where there is no Quarto. Correct or unset it.\n",
    )


def test_layout_flags(command, tmp_path):
    (tmp_path / "h.csv").write_text("who,t,s\n1,1,1\n2,2,2\n3,5,0\n", encoding="utf-8")
    (tmp_path / "p.csv").write_text("id,r3\n1,0.3\n2,0.3\n3,0.3\n", encoding="utf-8")
    history = [
        "--history-id",
        "who",
        "--history-time",
        "t",
        "--history-status",
        "s",
        "--history-states",
        "1=Relapse,2=Death",
    ]
    predictions = ["--predictions-horizons", "r3=3", "--predictions-states", "Death"]
    status, said = command(
        "horizon",
        "h.csv",
        "p.csv",
        *history,
        *predictions,
        "--figure",
        "f.png",
        "--which",
        "curves",
        "--max-abs-error",
        0.04,
    )
    assert (status, "(0.03333)" in said) == (0, True)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--x", "TIM"], "observed.csv has no column 'TIM' (x). Did you mean 'TIME'?"),
        (["--by", "print('run')"], "has no column"),
        (["--interval", "95"], "--interval is '95'"),
        (["--correction", "additive"], "A correction needs pred"),
        (["--format", "rtf"], "'html', 'pdf' or 'docx'"),
        (["--width", "wide"], "--width is 'wide'"),
        (["--figure", "f.txt"], "--figure must end in"),
    ],
)
def test_bad_input_is_one_message(command, trial_files, tmp_path, flags, message):
    status, said = command("vpc", *trial_files, *flags)
    assert (status, said.count("\n"), message in said) == (2, 1, True), said
    assert not (tmp_path / "predcheck-report").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            HEAD + "checks: [{check: vpc}, {check: vpc, bin: 3}]",
            "checks[2].bin is not a key of vpc. Did you mean 'bins'?",
        ),
        (HEAD + "checks: [{check: vcp}]", "Did you mean 'vpc'?"),
        (
            HEAD + "checks: [{check: vpc, figure: {logy: true}}]",
            "checks[1].figure.logy is not an option. Did you mean 'log_y'?",
        ),
        (HEAD + "checks: [{check: vpc, interval: 2}]", "checks[1].interval is 2"),
        (
            HEAD + "checks: [{check: vpc, simulated: sim}]",
            "checks[1].simulated is 'sim', which is not under data",
        ),
        (HEAD + "checks: [{check: npde, simulated: null}]", "checks[1].simulated is required"),
        (HEAD + "checks: [{check: vpc, criteria: {min_auc: 0.7}}]", "min_auc does not apply to vpc"),
        (
            HEAD + "checks: [{check: vpc}]\ndefaults: {prde: PRED}",
            "defaults.prde is not a key of any of the checks. Did you mean 'pred'?",
        ),
        (
            HEAD + "checks: [{check: vpc}]\noutput: {format: pdf}",
            "output.format is not an option. Did you mean 'formats'?",
        ),
        (HEAD + "checks: [{check: vpc}]\ntitle: again", "duplicate key"),
        (HEAD + "checks: [{check: vpc}]\nversion: 2", "needs a later predcheck"),
        (HEAD + "checks: !!python/object/apply:os.getcwd []", "not valid YAML"),
        (HEAD + "checks: &a [*a]", "more than 100,000 values"),
        (HEAD, "checks is required"),
        ("", "must have the keys"),
    ],
)
def test_bad_specs(command, trial_files, tmp_path, text, message):
    (tmp_path / "spec.yml").write_text(text, encoding="utf-8")
    status, said = command("report", "spec.yml")
    assert (status, message in said) == (2, True), said


def test_a_spec_applies_defaults_and_reads_each_input_once(trial, trial_files, tmp_path, monkeypatch):
    reads, pieces = [], TextReader.pieces
    monkeypatch.setattr(
        TextReader, "pieces", lambda self, *wanted: reads.append(self) or pieces(self, *wanted)
    )
    text = HEAD + (
        "defaults: {pred: PRED, bins: 3}\nchecks: [{check: vpc}, {check: vpc, bins: 2, filter: {SEX: Male}},"
        " {check: npde}]"
    )
    (tmp_path / "spec.yml").write_text(text, encoding="utf-8")
    first, second, _ = run_checks(load_spec(tmp_path / "spec.yml"), tmp_path)
    assert len(reads) == 2
    assert_same(first.result.summary, pc.vpc(*trial, pred="PRED", bins=3).summary)
    assert_same(second.result.summary, pc.vpc(*trial, pred="PRED", bins=2, filter="SEX == Male").summary)


def test_generated_files_are_current(request):
    """tools/regenerate.py rewrites them."""
    root, schema = request.config.rootpath, json.loads(json.dumps(spec_schema()))
    assert json.loads((root / "docs/spec.schema.json").read_bytes()) == schema
    for name, table in example_tables().items():
        assert_same(
            pd.read_csv(root / "reports/data" / name).select_dtypes("number"),
            table.select_dtypes("number").rename_axis(columns=None),
            1e-4,
        )
    for name in SPECS:
        jsonschema.validate(YAML(typ="safe").load(root / "reports" / name), schema)
    with pytest.raises(jsonschema.ValidationError, match="'bin' was unexpected"):
        jsonschema.validate({"title": "T", "data": {}, "checks": [{"check": "vpc", "bin": 3}]}, schema)


def test_an_impossible_date_in_a_spec_is_bad_input(command, tmp_path):
    (tmp_path / "spec.yml").write_text(HEAD + "date: 2027-02-30\nchecks: [{check: vpc}]", encoding="utf-8")
    status, said = command("report", "spec.yml")
    assert (status, "date" in said, "Traceback" in said) == (2, True, False)


def test_a_default_goes_to_the_checks_that_have_a_use_for_it(trial_files, tmp_path):
    def run(checks):
        text = f"{HEAD}defaults: {{lower_bound: -1, interval: 0.9}}\nchecks: {checks}"
        (tmp_path / "spec.yml").write_text(text, encoding="utf-8")
        return [outcome.result.options for outcome in run_checks(load_spec(tmp_path / "spec.yml"), tmp_path)]

    options = run("[{check: vpc, simulated: null}, {check: vpc, pred: PRED}]")
    assert [(each.lower_bound, each.interval) for each in options] == [(0, 0.95), (-1, 0.9)]
    with refused("defaults.lower_bound has no use in any"):
        run("[{check: vpc}]")
    with refused(r"checks\[1\].lower_bound has no use"):
        run("[{check: vpc, lower_bound: -2}]")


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
