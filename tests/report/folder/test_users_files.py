"""No run loses a file of the user's, or writes to an input."""

import errno
import json
import os
import shutil
import signal
import sys
from itertools import count
from pathlib import Path

import pytest
from helpers import refused

from predcheck.report.folder import publishing
from predcheck.report.folder.files import sha256
from predcheck.report.folder.lock import locked

FIRST = {"report.docx": "one", "results.json": "1", "figures/a.svg": "a", "tables/old.csv": "old"}
SECOND = {"report.docx": "two", "results.json": "2", "figures/a.svg": "b", "tables/new.csv": "new"}


def written(place, files):
    for name, text in files.items():
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        (place / name).write_text(text, encoding="utf-8")


def publish(target, files, inputs=()):
    built = target.parent / "built"
    written(built, files)
    with locked(target):
        publishing.publish(built, list(files), target, inputs=inputs)


def contents(target):
    paths = (path for path in target.rglob("*") if path.is_file() and path.name != "files.json")
    return {path.relative_to(target).as_posix(): path.read_text("utf-8") for path in paths}


@pytest.fixture
def out(tmp_path):
    publish(tmp_path / "out", FIRST)
    return tmp_path / "out"


def test_unchanged_files_are_replaced_silently(out, capsys):
    publish(out, SECOND)
    assert (contents(out), capsys.readouterr().err) == (SECOND, "")


def test_edited_files_are_kept_and_named(out, capsys):
    for number in (1, 2):
        written(out, {"report.docx": f"edit {number}", "tables/old.csv": "mine"})
        publish(out, SECOND)
        said = capsys.readouterr().err
        assert (f"report-kept-{number}.docx" in said, "tables/old.csv" in said) == (True, True)
    kept = {"report-kept-1.docx": "edit 1", "report-kept-2.docx": "edit 2", "tables/old.csv": "mine"}
    assert contents(out) == SECOND | kept
    publish(out, FIRST)
    assert contents(out)["tables/old-kept-1.csv"] == "mine"


@pytest.mark.parametrize("manifest", [json.dumps([*FIRST, "_report/files.json"]), "[damaged", None])
def test_files_without_a_hash_are_kept(out, manifest):
    """The first is a manifest of version 1."""
    written(out, {"report.qmd": "source", "_report/files.json": manifest or ""})
    if manifest is None:
        shutil.rmtree(out / "_report")
    publish(out, SECOND)
    assert set(contents(out).values()) == {*FIRST.values(), *SECOND.values(), "source"}
    assert SECOND.items() <= contents(out).items()


def test_a_manifest_cannot_remove_files_elsewhere(out, tmp_path):
    written(tmp_path, {"mine.txt": "mine"})
    (out / "link").symlink_to(tmp_path)
    names = dict.fromkeys(
        ["../mine.txt", "link/mine.txt", str(tmp_path / "mine.txt")], (sha256(tmp_path / "mine.txt"),)
    )
    manifest = json.loads((out / "_report/files.json").read_bytes())
    written(out, {"_report/files.json": json.dumps({"files": manifest["files"] | names})})
    publish(out, SECOND)
    assert (tmp_path / "mine.txt").exists()


def test_an_input_is_neither_removed_nor_replaced(out):
    with refused("a.svg is an input"):
        publish(out, SECOND, [out / "tables/../figures/a.svg"])
    assert contents(out) == FIRST
    publish(out, SECOND, [out / "tables/old.csv"])
    assert contents(out) == SECOND | {"tables/old.csv": "old"}


def test_a_symlinked_subfolder_works_twice(tmp_path):
    for name in ("out", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "out/tables").symlink_to(tmp_path / "elsewhere")
    for files in (FIRST, FIRST | {"tables/old.csv": "newer"}, SECOND):
        publish(tmp_path / "out", files)
    assert contents(tmp_path / "elsewhere") == {"new.csv": "new"}


def test_a_second_run_at_once_is_told_so(out):
    with locked(out), refused("Another run of predcheck is writing to"):
        publish(out, SECOND)
    publish(out, SECOND)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("is_first_run", [False, True])
def test_after_a_kill_at_any_point_the_next_run_succeeds(tmp_path, is_first_run):
    """The run is killed before each of its operations on files in turn."""
    third = SECOND | {"report.docx": "three", "figures/a.svg": "c"}
    for point in count():
        out = tmp_path / str(point) / "out"
        if not is_first_run:
            publish(out, FIRST)
            written(out, {"report.docx": "edited"})
        written(out, {"notes.txt": "mine"})
        if not (child := os.fork()):
            operations = count()

            def kill(event, arguments, operations=operations, point=point):
                if event in ("open", "os.rename", "os.remove", "os.mkdir") and next(operations) == point:
                    os.kill(os.getpid(), signal.SIGKILL)

            sys.addaudithook(kill)
            publish(out, SECOND)
            os._exit(0)
        was_killed = os.waitpid(child, 0)[1] != 0
        publish(out, third)
        users = {"notes.txt": "mine"} | ({} if is_first_run else {"report-kept-1.docx": "edited"})
        assert contents(out) == third | users, point
        if not was_killed:
            break
    assert point > 20


@pytest.mark.parametrize("step", ["copyfile", "replace"])
def test_a_write_error_names_its_path_and_changes_nothing(out, monkeypatch, step):
    owner = shutil if step == "copyfile" else Path
    original = getattr(owner, step)

    def failing(source, destination, **keywords):
        if "new.csv" in str(destination):
            raise OSError(errno.ENOSPC, "No space left on device")
        return original(source, destination, **keywords)

    written(out, {"report.docx": "edited"})
    with monkeypatch.context() as patch, refused(r"tables.new.csv cannot be written.*No space"):
        patch.setattr(owner, step, failing)
        publish(out, SECOND)
    assert contents(out) == FIRST | {"report.docx": "edited"}


def test_a_command_keeps_its_input_in_the_report_folder(command, trial_files, tmp_path, without_quarto):
    assert command("vpc", *trial_files, "-o", "out")[0] == 0
    records = tmp_path / "out/tables/vpc-records.csv"
    before = records.read_bytes()
    status, said = command("vpc", records, "--x", "x", "--y", "y", "-o", "out")
    assert (status, "is an input" in said) == (2, True)
    assert command("gof", records, "--x", "x", "--y", "y", "--pred", "corrected", "-o", "out")[0] == 0
    assert records.read_bytes() == before


def test_a_figure_does_not_replace_its_input(command, trial_files, tmp_path):
    shutil.copy(trial_files[0], tmp_path / "data.svg")
    status, said = command("vpc", "data.svg", "--figure", tmp_path / "data.svg")
    assert (status, "is an input" in said) == (2, True)
    assert (tmp_path / "data.svg").read_bytes() == trial_files[0].read_bytes()


def test_init_keeps_another_schema(command, tmp_path):
    written(tmp_path, {"predcheck.schema.json": "mine"})
    for spec in ("a.yml", "b.yml"):
        assert "was kept" in command("init", "-o", spec)[1]
        assert "$schema=predcheck-2.schema.json" in (tmp_path / spec).read_text("utf-8")
    assert (tmp_path / "predcheck.schema.json").read_text("utf-8") == "mine"
