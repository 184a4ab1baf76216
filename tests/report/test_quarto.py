"""Choosing, fetching and starting Quarto, with stand-ins for it and for the fetch."""

import asyncio
import os
import sys
from pathlib import Path

import pytest
from helpers import refused

import predcheck as pc
from predcheck.report import quarto, quarto_fetch

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts")
MIRROR = "https://mirror.example/conda"


def stand_in(folder, version="1.9.38", has_typst=True, name="quarto"):
    folder.mkdir(parents=True, exist_ok=True)
    script = f'#!/bin/sh\n[ "$1" = typst ] && status={int(not has_typst)}\necho {version}\nexit $status\n'
    (folder / name).write_text(script, encoding="utf-8")
    (folder / name).chmod(0o755)
    return folder / name


@pytest.fixture
def fetches(tmp_path, monkeypatch):
    """A machine with no Quarto and no conda settings. Gives the channels that were fetched from."""
    sources = []

    async def install(prefix, source):
        sources.append(source)
        stand_in(prefix / "bin")

    for name in [name for name in os.environ if name.startswith(("CONDA", "MAMBA", "QUARTO", "PREDCHECK"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path / "first") + os.pathsep + str(tmp_path / "second"))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "venv/python"))
    monkeypatch.setattr(quarto_fetch, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setattr(quarto_fetch, "_install", install)
    monkeypatch.setattr(quarto_fetch.platform, "machine", lambda: "x86_64")
    return sources


@pytest.mark.parametrize(
    ("version", "has_typst", "formats", "fault"),
    [
        ("1.3.450", True, ["html"], "is version 1.3.450"),
        ("1.6.42", True, ["pdf"], "need 1.7 or later"),
        ("1.9.38", False, ["html", "pdf"], "has no Typst"),
        ("", True, ["html"], "does not run"),
        ("1.10.2", False, ["docx"], None),
        ("1.7.0", True, ["pdf"], None),
    ],
)
def test_a_quarto_that_will_not_do_is_passed_over(
    fetches, tmp_path, capsys, monkeypatch, version, has_typst, formats, fault
):
    installed = stand_in(tmp_path / "first", version, has_typst)
    chosen = quarto.find_quarto(formats)
    if not fault:
        assert (chosen, fetches) == (installed, [])
    else:
        assert (chosen == installed, fetches) == (False, ["conda-forge"])
        assert fault in capsys.readouterr().err
        newer = stand_in(tmp_path / "second")
        assert quarto.find_quarto(formats) == newer
        monkeypatch.setenv("QUARTO_PATH", str(installed))
        with refused(fault):
            quarto.find_quarto(formats)


def test_a_report_asks_for_quartos_version_once(command, trial_files, tmp_path, monkeypatch, without_quarto):
    program, calls = stand_in(tmp_path / "bin"), tmp_path / "calls"
    program.write_text(f'#!/bin/sh\necho "$@" >> "{calls}"\necho 1.8.2\n', encoding="utf-8")
    monkeypatch.setenv("QUARTO_PATH", str(program))
    assert command("vpc", *trial_files, "--bins", 1, "-o", "out")[0] == 0
    assert calls.read_text("utf-8").splitlines() == ["--version"]
    assert pc.read_results(tmp_path / "out/results.json")["versions"]["Quarto"] == "1.8.2"


def test_only_condas_quarto_gets_condas_tools(fetches, tmp_path, monkeypatch):
    program, pandoc = stand_in(tmp_path / "env/bin"), stand_in(tmp_path / "env/bin", name="pandoc")
    for name in ("conda-meta/pandoc-3.1-0.json", "Library/lib/deno_dom.dll"):
        (tmp_path / "env" / name).parent.mkdir(parents=True)
        (tmp_path / "env" / name).touch()
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path / "env"))
    monkeypatch.setenv("QUARTO_PANDOC", str(pandoc))
    assert "QUARTO_PANDOC" not in quarto.environment(program)
    (tmp_path / "env/conda-meta/quarto-1.9.38-0.json").touch()
    variables = quarto.environment(program)
    assert (variables["QUARTO_PANDOC"], Path(variables["QUARTO_DENO_DOM"]).name) == (
        str(pandoc),
        "deno_dom.dll",
    )


@pytest.mark.parametrize(
    ("condarc", "variables"),
    [
        (f"channel_alias: {MIRROR}/", {}),
        (f"channel_alias: https://other.example\ncustom_channels: {{conda-forge: {MIRROR}}}", {}),
        (f"custom_channels: {{conda-forge: {MIRROR}/conda-forge}}", {}),
        (f"channels: [defaults, {MIRROR}/conda-forge]", {}),
        (f"mirrored_channels: {{conda-forge: [{MIRROR}/conda-forge]}}", {}),
        ("channel_alias: https://other.example", {"CONDA_CHANNEL_ALIAS": MIRROR}),
        ("", {quarto_fetch.MIRROR_VARIABLE: f"{MIRROR}/conda-forge"}),
    ],
)
def test_the_fetch_uses_the_users_mirror(fetches, tmp_path, monkeypatch, condarc, variables):
    (tmp_path / ".condarc").write_text(condarc, encoding="utf-8")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    quarto.find_quarto()
    quarto.find_quarto()
    assert fetches == [f"{MIRROR}/conda-forge"]


def test_a_mirrors_password_is_not_printed(fetches, monkeypatch, capsys):
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", "https://me:secret@mirror.example/t/secret-2/conda")
    quarto.find_quarto()
    assert ("secret" in fetches[0], "secret" in capsys.readouterr().err) == (True, False)


def test_the_fetch_works_inside_an_event_loop(fetches):
    async def notebook():
        return quarto.find_quarto()

    assert asyncio.run(notebook()).exists()


def test_linux_on_arm_is_told_what_to_install(fetches, monkeypatch):
    monkeypatch.setattr(quarto_fetch.platform, "system", lambda: "Linux")
    monkeypatch.setattr(quarto_fetch.platform, "machine", lambda: "aarch64")
    with refused("linux-arm64"):
        quarto.find_quarto()
    assert fetches == []
