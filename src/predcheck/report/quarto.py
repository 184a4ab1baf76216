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
from pathlib import Path

from predcheck.errors import InputError
from predcheck.report.quarto_fetch import fetched_prefix

_LEAST_VERSION = (1, 7)
_TARGETS = {"html": "html", "pdf": "typst", "docx": "docx"}
_TOOLS = {"DENO": "deno", "PANDOC": "pandoc", "ESBUILD": "esbuild", "TYPST": "typst", "DART_SASS": "sass"}
_CONDA_FOLDERS = ("bin", "Library/bin", "Scripts", ".")


def _in_prefix(prefix: Path, program: str) -> str | None:
    return shutil.which(program, path=os.pathsep.join(str(prefix / folder) for folder in _CONDA_FOLDERS))


def _first_match(prefix: Path, pattern: str) -> str | None:
    """On Windows, conda keeps such files under Library."""
    return next(map(str, [*prefix.glob(pattern), *prefix.glob(f"Library/{pattern}")]), None)


def environment(program: Path) -> dict[str, str]:
    """conda's Quarto relies on variables that activating its environment would set.

    Any other, such as pip's inside a conda environment, has its own tools and must not get conda's.
    """
    folders = program.resolve().parents[1:3]
    prefix = next((folder for folder in folders if any(folder.glob("conda-meta/quarto-[0-9]*.json"))), None)
    if prefix is None:
        active = os.environ.get("CONDA_PREFIX")
        return {
            name: value
            for name, value in os.environ.items()
            if not (active and name.startswith("QUARTO_") and Path(value).is_relative_to(active))
        }
    own = {f"QUARTO_{name}": _in_prefix(prefix, tool) for name, tool in _TOOLS.items()}
    own["QUARTO_SHARE_PATH"] = _first_match(prefix, "share/quarto")
    own["QUARTO_DENO_DOM"] = _first_match(prefix, "lib/deno_dom.*")
    return {**os.environ, **{name: value for name, value in own.items() if value}}


def _answer(program: Path, *arguments: str) -> str:
    """What Quarto prints, or nothing if it fails."""
    try:
        done = subprocess.run(
            [program, *arguments], env=environment(program), capture_output=True, check=False
        )
    except OSError:
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace").strip()


def version(program: Path) -> str:
    return _answer(program, "--version")


def _shortcoming(program: Path, formats: Sequence[str]) -> str | None:
    found = re.search(r"(\d+)\.(\d+)[.\d]*", version(program))
    if not found:
        return "does not run"
    if (int(found[1]), int(found[2])) < _LEAST_VERSION:
        return f"is version {found[0]}, and reports need {'.'.join(map(str, _LEAST_VERSION))} or later"
    if "pdf" in formats and not _answer(program, "typst", "--version"):
        return "has no Typst, which PDF needs"
    return None


def find_quarto(formats: Sequence[str] = tuple(_TARGETS)) -> Path:
    """The stated one, or the first installed one that can write these formats, or else predcheck's own."""
    if stated := os.environ.get("QUARTO_PATH"):
        found = shutil.which(stated) or _in_prefix(Path(stated), "quarto")
        if not found:
            raise InputError(f"QUARTO_PATH is {stated}, where there is no Quarto. Correct or unset it.")
        if fault := _shortcoming(Path(found), formats):
            raise InputError(f"The Quarto in QUARTO_PATH ({stated}) {fault}. Correct or unset it.")
        return Path(found).absolute()
    folders = [*os.get_exec_path(), str(Path(sys.executable).parent)]
    for found in dict.fromkeys(filter(None, (shutil.which("quarto", path=folder) for folder in folders))):
        if not (fault := _shortcoming(Path(found), formats)):
            return Path(found).absolute()
        print(f"The Quarto at {found} {fault}, so it is passed over.", file=sys.stderr)
    prefix = fetched_prefix()
    if not (found := _in_prefix(prefix, "quarto")):
        raise InputError(f"{prefix} has lost its Quarto. Remove that folder, and it is fetched again.")
    return Path(found)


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
def _rendering(program: Path, folder: Path, formats: Sequence[str]) -> Iterator[None]:
    """Quarto runs during the block, in a copy of the folder, since two runs cannot share one."""
    targets = ",".join(_TARGETS[name] for name in formats)
    command = [str(program), "render", "report.qmd", "--no-execute", "--to", targets]
    with tempfile.TemporaryDirectory(prefix="predcheck-") as scratch, tempfile.TemporaryFile() as log:
        copy = shutil.copytree(folder, Path(scratch, "report"))
        # Its own temporary files then go with ours.
        variables = environment(program) | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), scratch)
        with subprocess.Popen(
            command,
            cwd=copy,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as process:
            try:
                yield
                process.wait()
            finally:
                _end_with_children(process)
        if process.returncode or not all((copy / f"report.{name}").exists() for name in formats):
            log.seek(0)
            said = log.read().decode(errors="replace")[-1500:]
            raise InputError(f"Quarto ({program}) could not render the report. It said:\n{said}")
        for written in copy.glob("report.*"):
            shutil.copyfile(written, folder / written.name)


def render(program: Path, folder: Path, formats: Sequence[str], meanwhile: Callable[[], object]) -> None:
    """HTML takes about as long as PDF and Word together, so the two run side by side."""
    with ExitStack() as stack:
        for lane in filter(None, ({"html"} & set(formats), set(formats) - {"html"})):
            stack.enter_context(_rendering(program, folder, sorted(lane)))
        meanwhile()
