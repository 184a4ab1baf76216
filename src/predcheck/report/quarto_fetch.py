"""Fetch a pinned Quarto from conda-forge, or from the user's mirror of it, into their cache."""

import asyncio
import os
import platform
import re
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from predcheck.errors import InputError

PINNED_VERSION = "1.9.38"
MIRROR_VARIABLE = "PREDCHECK_CONDA_CHANNEL"
_CHANNEL = "conda-forge"
_OTHERWISE = "Install Quarto 1.7 or later from quarto.org, and put it on PATH or in QUARTO_PATH."


def _conda_files() -> Iterator[Path]:
    """conda's and mamba's settings, with those that win last."""
    folders = ["/etc/conda", "C:/ProgramData/conda", os.environ.get("CONDA_ROOT")]
    if program := os.environ.get("CONDA_EXE"):
        folders.append(str(Path(program).parent.parent))
    folders += ["~/.config/conda", "~/.conda", "~", os.environ.get("CONDA_PREFIX")]
    for folder in filter(None, folders):
        yield from (Path(folder, name).expanduser() for name in (".condarc", "condarc", ".mambarc"))
    yield from (Path(os.environ[name]).expanduser() for name in ("CONDARC", "MAMBARC") if name in os.environ)


def _conda_settings() -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for path in filter(Path.is_file, _conda_files()):
        try:
            settings |= YAML(typ="safe", pure=True).load(path) or {}
        except (YAMLError, OSError, TypeError, ValueError) as error:
            raise InputError(f"{path} cannot be read, and it may name a conda mirror. Correct it.") from error
    for prefix in ("CONDA", "MAMBA"):
        if alias := os.environ.get(f"{prefix}_CHANNEL_ALIAS"):
            settings["channel_alias"] = alias
        if channels := os.environ.get(f"{prefix}_CHANNELS"):
            settings["channels"] = channels.split(",")
    return settings


def channel() -> str:
    """conda-forge, at the place where conda would look for it."""
    if stated := os.environ.get(MIRROR_VARIABLE):
        return stated
    settings = _conda_settings()
    mirrors = [
        *(settings.get("mirrored_channels") or {}).get(_CHANNEL, []),
        *(each for each in settings.get("channels") or [] if "://" in each and _CHANNEL in each),
    ]
    if mirrors:
        return os.path.expandvars(str(mirrors[0]).strip())
    base = (settings.get("custom_channels") or {}).get(_CHANNEL) or settings.get("channel_alias")
    if not base:
        return _CHANNEL
    return f"{os.path.expandvars(base).rstrip('/').removesuffix(f'/{_CHANNEL}')}/{_CHANNEL}"


def _without_secrets(text: str) -> str:
    """A mirror's address may hold a password or a token."""
    return re.sub(r"(?<=://)[^/@\s]*@|(?<=/)t/[\w-]+/", "", text)


async def _install(prefix: Path, source: str) -> None:
    from rattler import VirtualPackage, install, solve

    records = await solve([source], [f"quarto=={PINNED_VERSION}"], virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=False)


def _run_install(prefix: Path, source: str) -> None:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        asyncio.run(_install(prefix, source))
    else:  # Jupyter's own event loop is running in this thread.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, _install(prefix, source)).result()


def fetched_prefix() -> Path:
    prefix = user_cache_path("predcheck") / f"quarto-{PINNED_VERSION}"
    complete = prefix / ".complete"
    if complete.exists():
        return prefix
    if platform.system() == "Linux" and platform.machine() in ("aarch64", "arm64"):
        raise InputError(
            "conda-forge has no Quarto for Linux on Arm, so predcheck cannot fetch one. Install the "
            "linux-arm64 package or archive of Quarto 1.7 or later from quarto.org, and put it on PATH or "
            "in QUARTO_PATH."
        )
    source = channel()
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix.parent / "quarto.lock"):
        if not complete.exists():  # Another run may have fetched it meanwhile.
            print(
                f"Fetching Quarto {PINNED_VERSION} from {_without_secrets(source)} into {prefix}, once.",
                file=sys.stderr,
            )
            try:
                _run_install(prefix, source)
            except Exception as error:  # rattler's errors share no base class.
                raise InputError(
                    f"Quarto could not be fetched ({_without_secrets(str(error))}). Name your conda-forge "
                    f"mirror in {MIRROR_VARIABLE}. Or: {_OTHERWISE}"
                ) from None
            complete.touch()
    return prefix
