"""The tables of one run side by side, such as NONMEM's sdtab and patab and the data set."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Ints
from predcheck.data.tables.agreement import differing
from predcheck.data.tables.columns import is_numeric, numbers_or_missing
from predcheck.data.tables.names import ROW_KEYS, column_key
from predcheck.data.tables.subjects import starts_run
from predcheck.errors import InputError


def side_by_side(frames: Mapping[str, pd.DataFrame]) -> tuple[pd.DataFrame, dict[str, int]]:
    """Join each frame to the longest one by subject, by a row key or else by position.

    The frames come by the names of their files. Also counts the rows that are lost because a file lacks them.
    """
    (main_name, joined), *others = sorted(frames.items(), key=lambda item: -len(item[1]))
    left_out = {}
    for name, frame in others:
        rows = _rows_by_subject(joined, frame)
        is_by_subject = rows is not None
        if rows is None:
            rows = _rows_by_key(joined, frame)

        if rows is not None:
            left_out[f"not in {name}"] = int((rows < 0).sum())
            joined = joined[rows >= 0].reset_index(drop=True)
            frame = frame.take(rows[rows >= 0]).reset_index(drop=True)
            must_agree = ["id"]
        elif len(frame) == len(joined):
            must_agree = ["id", "time"]
        else:
            raise InputError(
                f"{name} has {len(frame):,} rows and {main_name} has {len(joined):,}. To be joined, it needs "
                "the same rows, a row key such as NUM, or an ID column and one row for each subject."
            )

        if is_by_subject:
            # A column that both have holds only each subject's first value here, so it adds nothing.
            added = [column for _, column in frame.items() if _column(joined, str(column.name)) is None]
        else:
            added = _new_or_differing_columns(joined, frame, must_agree, f"{name} and {main_name}")
        joined = pd.concat([joined, *added], axis=1)
    return joined, left_out


def _column(frame: pd.DataFrame, name: str) -> pd.Series | None:
    """The first column with this name, in any letter case."""
    keys = [column_key(known) for known in frame.columns]
    if column_key(name) not in keys:
        return None
    return frame.iloc[:, keys.index(column_key(name))]


def _rows_by_subject(main: pd.DataFrame, other: pd.DataFrame) -> Ints | None:
    """For each row of the main table, its row in a table with one row for each subject (FIRSTONLY)."""
    main_ids = _column(main, "ID")
    other_ids = _column(other, "ID")
    if main_ids is None or other_ids is None or len(other) == len(main):
        return None
    starts_subject = starts_run(main_ids)
    if np.array_equal(main_ids[starts_subject], other_ids):
        return np.asarray(np.cumsum(starts_subject) - 1)
    if other_ids.is_unique and main_ids.isin(other_ids).all():
        return np.asarray(pd.Index(other_ids).get_indexer(pd.Index(main_ids)))
    return None


def _rows_by_key(main: pd.DataFrame, other: pd.DataFrame) -> Ints | None:
    """For each row of the main table, the other's row with the same row key, or −1."""
    for name in ROW_KEYS:
        main_column = _column(main, name)
        other_column = _column(other, name)
        if main_column is None or other_column is None:
            continue
        main_keys = pd.Index(numbers_or_missing(main_column, name))
        other_keys = pd.Index(numbers_or_missing(other_column, name))
        if main_keys.dropna().is_unique and other_keys.is_unique and other_keys.isin(main_keys).all():
            return np.asarray(other_keys.get_indexer(main_keys))
    return None


def _new_or_differing_columns(
    main: pd.DataFrame, other: pd.DataFrame, must_agree: list[str], file_names: str
) -> list[pd.Series]:
    """The columns that the other table adds, once its rows are lined up with those of the main one.

    Where the two give a column different values, both are kept under one name, so that using it is refused.
    """
    added = []
    for name, column in other.items():
        known = _column(main, str(name))
        if known is None:
            added.append(column)
            continue
        conflicts = _conflicts(known, column)
        if not conflicts.any():
            continue
        if column_key(str(name)) in must_agree:
            raise InputError(
                f"{file_names} differ in {name} at row {conflicts.argmax() + 1}; join only tables of one run."
            )
        added.append(column.rename(str(known.name)))
    return added


def _conflicts(first: pd.Series, second: pd.Series) -> Bools:
    """The rows that differ. Where a data set has text or a gap, any number in NONMEM's table agrees."""
    if is_numeric(first) != is_numeric(second):
        first = pd.Series(numbers_or_missing(first, ""))
        second = pd.Series(numbers_or_missing(second, ""))
    return differing(first, second)
