"""Regression tests of your own figures and numbers, on pytest and pytest-mpl."""

import json
import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec

import numpy as np
import pandas as pd
import pytest

from predcheck.checks.shared.result import Result
from predcheck.json_values import frame_from_json, frame_to_json
from predcheck.words import label

Arguments = ParamSpec("Arguments")
SNAPSHOT_VERSION = 1
UPDATE_VARIABLE = "PREDCHECK_UPDATE_SNAPSHOTS"
TOLERANCE = 0.05
"""pytest-mpl's own default of 2 misses a band that has moved by 2%."""
_KEYS = (
    "against",
    "bin",
    "horizon",
    "time",
    "state",
    "quantile",
    "category",
    "level",
    "side",
    "variable",
    "residual",
)
_MOST_SHOWN = 10
_AFTER_UPGRADE = (
    "\nIf you have upgraded predcheck, its changelog (CHANGELOG.md) says which numbers "
    "moved and how to get the earlier ones."
)


def figure_test(test: Callable[Arguments, Any]) -> Callable[Arguments, Any]:
    """Make a test that returns a ggplot compare its picture with a baseline, in a fixed font and resolution.

    Write the baseline with `pytest --mpl-generate-path=tests/baseline`, look at it, and run `pytest --mpl`.
    """

    @wraps(test)
    def drawn(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Any:
        from predcheck.grammar.figures.plot import draw_for_comparison

        return draw_for_comparison(test(*args, **kwargs))

    compare = pytest.mark.mpl_image_compare(
        style="default", tolerance=TOLERANCE, savefig_kwargs={"dpi": 100}, deterministic=True
    )
    # Without --mpl, pytest-mpl compares nothing and the test would pass whatever it drew.
    needs_comparison = pytest.mark.xfail(
        "not any(map(config.getoption, ('mpl', 'mpl_generate_path', 'mpl_generate_hash_library')))",
        reason="nothing is compared without --mpl",
        strict=True,
    )
    marked: Callable[Arguments, Any] = compare(needs_comparison(drawn))
    return marked


def _differences(old: pd.DataFrame, new: pd.DataFrame, strata: tuple[str, ...], rtol: float) -> list[str]:
    if len(old) != len(new):
        return [f"there were {len(old)} rows, and now there are {len(new)}"]
    keys = [key for key in (*strata, *_KEYS) if key in old]
    found = [f"the column {name} is gone" for name in old if name not in new]
    for name in filter(new.__contains__, old):
        if old[name].dtype.kind in "fi" and new[name].dtype.kind in "fi":
            same = np.isclose(new[name], old[name], rtol=rtol, atol=1e-12, equal_nan=True)
        else:
            same = (old[name] == new[name]) | (old[name].isna() & new[name].isna())
        for row in np.flatnonzero(~same):
            place = ", ".join(f"{key} {label(old[key][row])}" for key in keys)
            found.append(f"{place}: {name} was {label(old[name][row])}, now {label(new[name][row])}")
    return found


def assert_snapshot(checked: Any, path: str | Path, *, table: str = "summary", rtol: float = 1e-7) -> None:
    """Compare a result, or the result behind a plot, with the numbers stored at `path`.

    With the environment variable PREDCHECK_UPDATE_SNAPSHOTS=1, store them instead.
    """
    __tracebackhide__ = True
    if not isinstance(checked, Result):
        from predcheck.grammar.layers.layer import result_of

        checked = result_of(checked)
    path, current = Path(path), frame_to_json(checked.tables()[table])
    scalars = frame_to_json(pd.DataFrame([checked.scalars()]))
    if os.environ.get(UPDATE_VARIABLE) == "1":
        path.parent.mkdir(parents=True, exist_ok=True)
        content = {
            "format_version": SNAPSHOT_VERSION,
            "check": checked.check,
            "values": scalars,
            "table": current,
        }
        path.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")
        return
    if not path.exists():
        raise AssertionError(
            f"There is no snapshot {path}. Run once with {UPDATE_VARIABLE}=1, and commit it."
        )
    stored = json.loads(path.read_bytes())
    if stored["format_version"] != SNAPSHOT_VERSION:
        raise AssertionError(
            f"{path} has format version {stored['format_version']}, which needs a later predcheck."
        )
    found = [
        difference.removeprefix(": ")
        for old, new in ((stored["table"], current), (stored["values"], scalars))
        for difference in _differences(frame_from_json(old), frame_from_json(new), checked.strata, rtol)
    ]
    if found:
        more = [f"and {len(found) - _MOST_SHOWN} more"] * (len(found) > _MOST_SHOWN)
        raise AssertionError(
            "\n  ".join([f"The numbers differ from {path.name}:", *found[:_MOST_SHOWN], *more])
            + _AFTER_UPGRADE
        )
