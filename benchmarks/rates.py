"""Run a simulation over many seeds, and print its result as a row of a table."""

import multiprocessing
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from predcheck.arrays import Floats

STUDIES = int(os.environ.get("STUDIES", 1000))
_study: Callable[[int], Any]


def _run(seed: int) -> Any:
    return _study(seed)


def outcomes(study: Callable[[int], Any], studies: int = STUDIES) -> Floats:
    """What the study returns for each seed. Forked workers inherit it, so it may be a closure."""
    global _study
    _study = study
    with multiprocessing.get_context("fork").Pool() as pool:
        return np.array(pool.map(_run, range(studies)), float)


def row(name: str, result: str, target: str = "", is_met: bool | None = None) -> None:
    verdict = {True: "met", False: "missed", None: ""}[None if is_met is None else bool(is_met)]
    print(f"| {name} | {result} | {target} | {verdict} |", flush=True)


def share(name: str, flags: Floats, least: float | None = None, most: float | None = None) -> None:
    """The percentage of studies (rows) with a flag; for several flags (columns), their range."""
    percent = 100 * np.nanmean(flags.reshape(len(flags), -1), axis=0)
    ends = dict.fromkeys(f"{value:.1f}" for value in (percent.min(), percent.max()))
    target = ""
    if least is not None and most is not None:
        target = f"{least:.3g}–{most:.3g}%"
    elif least is not None:
        target = f"at least {least:.3g}%"
    elif most is not None:
        target = f"at most {most:.3g}%"
    is_met = percent.min() >= (least or 0) - 1e-9 and percent.max() <= (most or 100) + 1e-9
    row(name, f"{'–'.join(ends)}% of {len(flags):,}", target, is_met if target else None)


def rejections(
    name: str,
    check: Callable[[int], Any],
    least: float | None = 3,
    most: float | None = 7,
    studies: int = STUDIES,
) -> None:
    share(name, outcomes(lambda seed: check(seed).p_value <= 0.05, studies), least, most)
