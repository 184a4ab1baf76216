"""The inputs of the example specs in reports/, from the package's own simulator."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from predcheck import simulate

SPECS = ("pharmacometric.yml", "clinical.yml")
_GZIP: dict[str, Any] = {"method": "gzip", "mtime": 0, "compresslevel": 6}
"""Without a time stamp, the same table gives the same bytes."""


def example_tables() -> dict[str, pd.DataFrame]:
    """The tables that the example specs read, by file name."""
    return _pharmacometric_tables() | _clinical_tables()


def _pharmacometric_tables() -> dict[str, pd.DataFrame]:
    """Three kinds of outcome under their true models, and a PK model whose clearance is too fast."""
    size = {"subjects": 90, "replicates": 200, "seed": 4}
    trial = simulate.pk_study(**size)
    too_fast = simulate.pk_study(**size, clearance=1.35)
    scores = simulate.score_study(**size)
    events = simulate.event_study(**size)
    return {
        "pk_observed.csv": trial.observed.assign(PRED_FAST=too_fast.observed["PRED"]),
        "pk_simulated.csv.gz": trial.simulated.drop(columns="PRED"),
        "pk_simulated_fast.csv.gz": too_fast.simulated.drop(columns="PRED"),
        "score_observed.csv": scores.observed,
        "score_simulated.csv.gz": scores.simulated,
        "event_observed.csv": events.observed,
        "event_simulated.csv.gz": events.simulated,
    }


def _clinical_tables() -> dict[str, pd.DataFrame]:
    """One cohort, with the predictions of a miscalibrated model and of a correct one."""
    published = simulate.illness_death(1200, seed=2)
    updated = simulate.illness_death(1200, seed=2, miscalibrated=False)
    return {
        "history.csv": published.history,
        "predictions_published.csv.gz": _column_for_each_state(published.predictions),
        "predictions_updated.csv.gz": _column_for_each_state(updated.predictions),
    }


def _column_for_each_state(predictions: pd.DataFrame) -> pd.DataFrame:
    wide = predictions.pivot(index=["id", "horizon"], columns="state", values="probability")
    return wide.round(4).reset_index()


def write_tables(tables: Mapping[str, pd.DataFrame], folder: Path) -> None:
    """Write each table as CSV to five significant digits, compressed if its name ends in .gz."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        compression = _GZIP if name.endswith(".gz") else None
        table.to_csv(
            folder / name, index=False, float_format="%.5g", lineterminator="\n", compression=compression
        )
