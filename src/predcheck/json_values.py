"""Values and tables as JSON, for results and snapshots."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd


def plain(value: Any) -> Any:
    """The value in the types that JSON has. A missing or infinite number is null."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str | int):
        return value
    return None if pd.isna(value) else str(value)


def frame_to_json(table: pd.DataFrame) -> dict[str, list[Any]]:
    """A list of values for each column."""
    return {str(name): plain(column.tolist()) for name, column in table.items()}


def frame_from_json(columns: Mapping[str, list[Any]]) -> pd.DataFrame:
    """The inverse of `frame_to_json`, with NaN for null."""
    return pd.DataFrame(
        {name: [np.nan if value is None else value for value in values] for name, values in columns.items()}
    )
