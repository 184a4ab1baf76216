"""Find a Quarto that will do, and run it."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from predcheck.errors import InputError
from predcheck.report.quarto_fetch import fetched_prefix

_LEAST_VERSION = (1, 7)
_TARGET_BY_FORMAT = {"html": "html", "pdf": "typst", "docx": "docx"}
_CONDA_TOOLS = {
    "QUARTO_DENO": "deno",
    "QUARTO_PANDOC": "pandoc",
    "QUARTO_ESBUILD": "esbuild",
    "QUARTO_TYPST": "typst",
    "QUARTO_DART_SASS": "sass",
}
_CONDA_PROGRAM_FOLDERS = ("bin", "Library/bin", "Scripts", ".")
_LOG_CHARACTERS_SHOWN = 1500


@dataclass(frozen=True)
class Quarto:
    """One installation of Quarto."""

    program: Path
    version: str
    """What it says its version is, which is nothing if it does not run."""


def _program_in(prefix: Path, name: str) -> str | None:
    """A program in a conda environment, or in any other folder of that shape."""
    search_path = os.pathsep.join(str(prefix / folder) for folder in _CONDA_PROGRAM_FOLDERS)
    return shutil.which(name, path=search_path)


def _file_in(prefix: Path, pattern: str) -> str | None:
    """The first match in a conda environment. On Windows, conda keeps such files under Library."""
    matches = [*prefix.glob(pattern), *prefix.glob(f"Library/{pattern}")]
    return str(matches[0]) if matches else None


def _conda_prefix_of(program: Path) -> Path | None:
    """The environment into which conda installed this Quarto: above bin, or above Library/bin."""
    for folder in program.resolve().parents[1:3]:
        if any(folder.glob("conda-meta/quarto-[0-9]*.json")):
            return folder
    return None


def _environment_without_conda_tools() -> dict[str, str]:
    """The current variables, less those that point Quarto into the active conda environment."""
    variables = dict(os.environ)
    active_prefix = os.environ.get("CONDA_PREFIX")
    if active_prefix:
        for name, value in os.environ.items():
            if name.startswith("QUARTO_") and Path(value).is_relative_to(active_prefix):
                del variables[name]
    return variables


def environment(program: Path) -> dict[str, str]:
    """The environment variables with which to start a Quarto.

    conda's relies on variables that activating its environment would set. Any other, such as pip's inside
    a conda environment, has its own tools and must not get conda's.
    """
    prefix = _conda_prefix_of(program)
    if prefix is None:
        return _environment_without_conda_tools()
    places = {name: _program_in(prefix, tool) for name, tool in _CONDA_TOOLS.items()}
    places["QUARTO_SHARE_PATH"] = _file_in(prefix, "share/quarto")
    places["QUARTO_DENO_DOM"] = _file_in(prefix, "lib/deno_dom.*")
    return dict(os.environ) | {name: place for name, place in places.items() if place}


def _answer(program: Path, *arguments: str) -> str:
    """What Quarto prints, or nothing if it fails."""
    try:
        run = subprocess.run(
            [program, *arguments], env=environment(program), capture_output=True, check=False
        )
    except OSError:
        return ""
    if run.returncode:
        return ""
    return run.stdout.decode(errors="replace").strip()


def _quarto_at(program: str) -> Quarto:
    """Starting Quarto is slow, so its version is asked here and nowhere else."""
    path = Path(program).absolute()
    return Quarto(path, _answer(path, "--version"))


def _shortcoming(quarto: Quarto, formats: Sequence[str]) -> str | None:
    """Why a Quarto will not do for these formats, to follow its name. It is None if it will do."""
    numbers = re.search(r"(?P<major>\d+)\.(?P<minor>\d+)[.\d]*", quarto.version)
    if not numbers:
        return "does not run"
    if (int(numbers["major"]), int(numbers["minor"])) < _LEAST_VERSION:
        major, minor = _LEAST_VERSION
        return f"is version {numbers[0]}, and reports need {major}.{minor} or later"
    if "pdf" in formats and not _answer(quarto.program, "typst", "--version"):
        return "has no Typst, which PDF needs"
    return None


def _stated_quarto(stated: str, formats: Sequence[str]) -> Quarto:
    """QUARTO_PATH may name the program, or the folder that it was installed in."""
    program = shutil.which(stated) or _program_in(Path(stated), "quarto")
    if not program:
        raise InputError(f"QUARTO_PATH is {stated}, where there is no Quarto. Correct or unset it.")
    quarto = _quarto_at(program)
    if shortcoming := _shortcoming(quarto, formats):
        raise InputError(f"The Quarto in QUARTO_PATH ({stated}) {shortcoming}. Correct or unset it.")
    return quarto


def _installed_programs() -> list[str]:
    """Each Quarto on PATH, and then any beside Python, whose environment may not have been activated."""
    programs = []
    for folder in [*os.get_exec_path(), str(Path(sys.executable).parent)]:
        program = shutil.which("quarto", path=folder)
        if program and program not in programs:
            programs.append(program)
    return programs


def _fetched_quarto() -> Quarto:
    prefix = fetched_prefix()
    program = _program_in(prefix, "quarto")
    if not program:
        raise InputError(f"{prefix} has lost its Quarto. Remove that folder, and it is fetched again.")
    return _quarto_at(program)


def choose_quarto(formats: Sequence[str]) -> Quarto:
    """The stated one, or the first installed one that can write these formats, or else predcheck's own."""
    if stated := os.environ.get("QUARTO_PATH"):
        return _stated_quarto(stated, formats)
    for program in _installed_programs():
        quarto = _quarto_at(program)
        shortcoming = _shortcoming(quarto, formats)
        if not shortcoming:
            return quarto
        print(f"The Quarto at {program} {shortcoming}, so it is passed over.", file=sys.stderr)
    return _fetched_quarto()


def find_quarto(formats: Sequence[str] = tuple(_TARGET_BY_FORMAT)) -> Path:
    """The chosen Quarto's program, for running it on something other than a report."""
    return choose_quarto(formats).program


def _end_with_children(process: subprocess.Popen[bytes]) -> None:
    """Quarto is a script that starts Deno, which starts pandoc and Typst."""
    if sys.platform == "win32":
        if process.poll() is None:
            subprocess.run(
                ["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True, check=False
            )
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def _running(
    command: Sequence[str], *, folder: Path, variables: dict[str, str], log: IO[bytes]
) -> Iterator[subprocess.Popen[bytes]]:
    """A process that runs during the block and is then awaited. An error in the block ends it at once."""
    with subprocess.Popen(
        command,
        cwd=folder,
        env=variables,
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        start_new_session=True,  # Its children can then be ended as one group.
    ) as process:
        try:
            yield process
            process.wait()
        finally:
            _end_with_children(process)


@contextmanager
def _rendering(program: Path, folder: Path, formats: Sequence[str]) -> Iterator[None]:
    """Quarto runs during the block, in a copy of the folder, since two runs cannot share one."""
    targets = ",".join(_TARGET_BY_FORMAT[name] for name in formats)
    command = [str(program), "render", "report.qmd", "--no-execute", "--to", targets]
    with tempfile.TemporaryDirectory(prefix="predcheck-") as scratch, tempfile.TemporaryFile() as log:
        copy = shutil.copytree(folder, Path(scratch, "report"))
        # Quarto's temporary files are then removed with predcheck's, even if it is killed.
        variables = environment(program) | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), scratch)
        with _running(command, folder=copy, variables=variables, log=log) as process:
            yield
        wrote_every_format = all((copy / f"report.{name}").exists() for name in formats)
        if process.returncode or not wrote_every_format:
            log.seek(0)
            last_words = log.read().decode(errors="replace")[-_LOG_CHARACTERS_SHOWN:]
            raise InputError(f"Quarto ({program}) could not render the report. It said:\n{last_words}")
        for written in copy.glob("report.*"):
            shutil.copyfile(written, folder / written.name)


def render(program: Path, folder: Path, formats: Sequence[str], meanwhile: Callable[[], object]) -> None:
    """Render the folder's report.qmd in each format, and call `meanwhile` while Quarto runs.

    HTML takes about as long as PDF and Word together, so it has a run of its own beside theirs.
    """
    paged_formats = sorted(set(formats) - {"html"})
    with ExitStack() as runs:
        if "html" in formats:
            runs.enter_context(_rendering(program, folder, ["html"]))
        if paged_formats:
            runs.enter_context(_rendering(program, folder, paged_formats))
        meanwhile()
