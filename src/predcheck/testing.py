"""Regression tests of your own figures and numbers, on pytest and pytest-mpl."""

import json
import os
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec

import numpy as np
import pandas as pd
import pytest

from predcheck.arrays import Bools
from predcheck.checks.shared.keys import Key
from predcheck.checks.shared.result import Result
from predcheck.json_values import frame_from_json, frame_to_json
from predcheck.words import label

Arguments = ParamSpec("Arguments")
SNAPSHOT_VERSION = 1
UPDATE_VARIABLE = "PREDCHECK_UPDATE_SNAPSHOTS"
TOLERANCE = 0.05
"""Of a picture. pytest-mpl's own default of 2 misses a band that has moved by 2%."""
_ROUNDING = 1e-12
"""A difference that counts as none, since no relative tolerance is met by a value that should be 0."""
_MOST_DIFFERENCES_SHOWN = 10
_AFTER_UPGRADE = (
    "If you have upgraded predcheck, its changelog (CHANGELOG.md) says which numbers "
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


def assert_snapshot(checked: Any, path: str | Path, *, table: str = "summary", rtol: float = 1e-7) -> None:
    """Compare a result, or the result behind a plot, with the numbers stored at `path`.

    With the environment variable PREDCHECK_UPDATE_SNAPSHOTS=1, store them instead.
    """
    __tracebackhide__ = True
    path = Path(path)
    result = _result_behind(checked)
    current = _snapshot_of(result, table)
    if os.environ.get(UPDATE_VARIABLE) == "1":
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(current, indent=1) + "\n", encoding="utf-8")
        return

    earlier = _read_snapshot(path)
    differences = []
    for part in ("table", "values"):
        # Both come from JSON, so that their types differ only if their values do.
        old = frame_from_json(earlier[part])
        new = frame_from_json(current[part])
        differences += _differences(old, new, result.keys_of(old), rtol)
    if differences:
        raise AssertionError(_failure_message(path, differences))


def _result_behind(checked: Any) -> Result:
    if isinstance(checked, Result):
        return checked
    from predcheck.grammar.layers.layer import result_of  # Only a plot needs plotnine.

    return result_of(checked)


def _snapshot_of(result: Result, table: str) -> dict[str, Any]:
    return {
        "format_version": SNAPSHOT_VERSION,
        "check": result.check,
        "values": frame_to_json(pd.DataFrame([result.scalars()])),
        "table": frame_to_json(result.tables()[table]),
    }


def _read_snapshot(path: Path) -> dict[str, Any]:
    __tracebackhide__ = True
    if not path.exists():
        raise AssertionError(
            f"There is no snapshot {path}. Run once with {UPDATE_VARIABLE}=1, and commit it."
        )
    snapshot: dict[str, Any] = json.loads(path.read_bytes())
    if snapshot["format_version"] != SNAPSHOT_VERSION:
        raise AssertionError(
            f"{path} has format version {snapshot['format_version']}, which needs a later predcheck."
        )
    return snapshot


def _agree(old: pd.Series, new: pd.Series, rtol: float) -> Bools:
    """For each row, whether the two values agree. Two missing values do."""
    if old.dtype.kind in "fi" and new.dtype.kind in "fi":
        return np.isclose(new, old, rtol=rtol, atol=_ROUNDING, equal_nan=True)
    return np.asarray((old == new) | (old.isna() & new.isna()))


def _differences(old: pd.DataFrame, new: pd.DataFrame, keys: Sequence[Key], rtol: float) -> list[str]:
    """A line for each value that has moved. A new column is no difference, as a release may add one."""
    if len(old) != len(new):
        return [f"there were {len(old)} rows, and now there are {len(new)}"]
    differences = [f"the column {column} is gone" for column in old if column not in new]
    for column in old.columns:
        if column not in new:
            continue
        for row in np.flatnonzero(~_agree(old[column], new[column], rtol)):
            change = f"{column} was {label(old[column][row])}, now {label(new[column][row])}"
            place = ", ".join(f"{key.name} {label(old[key.name][row])}" for key in keys)
            differences.append(f"{place}: {change}" if place else change)
    return differences


def _failure_message(path: Path, differences: Sequence[str]) -> str:
    lines = [f"The numbers differ from {path.name}:"]
    lines += [f"  {difference}" for difference in differences[:_MOST_DIFFERENCES_SHOWN]]
    if len(differences) > _MOST_DIFFERENCES_SHOWN:
        lines.append(f"  and {len(differences) - _MOST_DIFFERENCES_SHOWN} more")
    lines.append(_AFTER_UPGRADE)
    return "\n".join(lines)
