"""Values and tables as JSON, for results and snapshots."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd


def plain(value: Any) -> Any:
    """Only what JSON has; a missing or infinite number is null."""
    value = value.item() if isinstance(value, np.generic) else value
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
    return {str(name): plain(column.tolist()) for name, column in table.items()}


def frame_from_json(columns: Mapping[str, list[Any]]) -> pd.DataFrame:
    return pd.DataFrame(
        {name: [np.nan if cell is None else cell for cell in cells] for name, cells in columns.items()}
    )
