import subprocess
import sys

import pytest

from predcheck.registry import CHECKS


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
