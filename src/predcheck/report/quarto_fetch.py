"""Fetch a pinned Quarto from conda-forge, or from the user's mirror of it, into their cache."""

import asyncio
import os
import platform
import re
import sys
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


def _conda_files() -> list[Path]:
    """The files of conda's and mamba's settings that exist. A later one overrides an earlier one."""
    folders = ["/etc/conda", "C:/ProgramData/conda"]
    if root := os.environ.get("CONDA_ROOT"):
        folders.append(root)
    if program := os.environ.get("CONDA_EXE"):
        folders.append(str(Path(program).parent.parent))
    folders += ["~/.config/conda", "~/.conda", "~"]
    if active_prefix := os.environ.get("CONDA_PREFIX"):
        folders.append(active_prefix)

    paths = [Path(folder, name) for folder in folders for name in (".condarc", "condarc", ".mambarc")]
    paths += [Path(os.environ[name]) for name in ("CONDARC", "MAMBARC") if name in os.environ]
    return [path.expanduser() for path in paths if path.expanduser().is_file()]


def _conda_settings() -> dict[str, Any]:
    """The settings in those files, under those in environment variables."""
    settings: dict[str, Any] = {}
    for path in _conda_files():
        try:
            settings |= YAML(typ="safe", pure=True).load(path) or {}
        except (YAMLError, OSError, TypeError, ValueError) as error:
            raise InputError(f"{path} cannot be read, and it may name a conda mirror. Correct it.") from error
    for tool in ("CONDA", "MAMBA"):
        if alias := os.environ.get(f"{tool}_CHANNEL_ALIAS"):
            settings["channel_alias"] = alias
        if channels := os.environ.get(f"{tool}_CHANNELS"):
            settings["channels"] = channels.split(",")
    return settings


def channel() -> str:
    """conda-forge, at the place where conda would look for it."""
    if stated := os.environ.get(MIRROR_VARIABLE):
        return stated
    settings = _conda_settings()

    # These settings give the channel's whole address.
    mirrored_channels = settings.get("mirrored_channels") or {}
    addresses = list(mirrored_channels.get(_CHANNEL, []))
    for listed in settings.get("channels") or []:
        if "://" in listed and _CHANNEL in listed:
            addresses.append(listed)
    if addresses:
        return os.path.expandvars(str(addresses[0]).strip())

    # These give a server, with or without the channel's name at its end.
    custom_channels = settings.get("custom_channels") or {}
    server = custom_channels.get(_CHANNEL) or settings.get("channel_alias")
    if not server:
        return _CHANNEL
    server = os.path.expandvars(server).rstrip("/").removesuffix(f"/{_CHANNEL}")
    return f"{server}/{_CHANNEL}"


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


def _fetch(prefix: Path, source: str) -> None:
    print(
        f"Fetching Quarto {PINNED_VERSION} from {_without_secrets(source)} into {prefix}, once.",
        file=sys.stderr,
    )
    try:
        _run_install(prefix, source)
    except Exception as error:  # rattler's errors share no base class.
        raise InputError(
            f"Quarto could not be fetched ({_without_secrets(str(error))}). Name your conda-forge mirror in "
            f"{MIRROR_VARIABLE}. Or: Install Quarto 1.7 or later from quarto.org, and put it on PATH or in "
            "QUARTO_PATH."
        ) from None


def fetched_prefix() -> Path:
    """The conda environment that holds predcheck's own Quarto, which is fetched on first use."""
    prefix = user_cache_path("predcheck") / f"quarto-{PINNED_VERSION}"
    completion_mark = prefix / ".complete"
    if completion_mark.exists():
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
        if not completion_mark.exists():  # Another run may have fetched it meanwhile.
            _fetch(prefix, source)
            completion_mark.touch()
    return prefix
