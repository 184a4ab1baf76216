"""Inputs that several tests of the checks against replicates share."""

import numpy as np
import pandas as pd
from helpers import matrix_of

from predcheck import simulate

VALUES = ["observed", "lower", "median", "upper"]


def at_times(times, **columns):
    return pd.DataFrame({"TIME": times, "DV": 1.0, **columns})


def coded(observed, how, limit):
    """The values below the limit, marked in one of the ways that data sets use."""
    below = observed["DV"] < limit
    columns = {
        "BLQ": {"BLQ": below.astype(int), "DV": observed["DV"].mask(below, 0), "LLOQ": limit},
        "MDV": {
            "BLQ": below.astype(int),
            "MDV": below.astype(int),
            "EVID": 0,
            "DV": observed["DV"].mask(below),
            "LLOQ": limit,
        },
        "sparse": {"BLQ": below.astype(int), "LLOQ": below * limit},
        "CENS": {"CENS": below.astype(int), "DV": observed["DV"].mask(below, limit)},
        "text": {"DV": observed["DV"].astype(object).mask(below, f"<{limit}")},
        "word": {"DV": observed["DV"].astype(object).mask(below, "blq"), "LLOQ": limit},
    }
    return observed.assign(**columns[how])


def without_low_records(limit, subjects=150, seed=1, **misfit):
    """The records that are left after removing those below the limit, and their replicates."""
    trial = simulate.pk_study(subjects, 99, seed, **misfit)
    kept = (trial.observed["DV"] >= limit).to_numpy()
    return trial.observed[kept].reset_index(drop=True), matrix_of(trial)[:, kept]


def staggered(end=52, n=120, k=59):
    """Event times with staggered entry and dropout, and replicates that are followed up to `end`."""
    generator = np.random.default_rng(1)
    event = generator.exponential(40, (k + 1, n))
    last = np.broadcast_to(end, event.shape).astype(float)
    last[0] = np.minimum(generator.uniform(10, 50, n), generator.exponential(60, n))
    columns = {"TIME": np.minimum(event, last), "DV": (event <= last).astype(int)}
    rows = pd.DataFrame(
        {"ID": np.resize(np.arange(n), event.size), **{k: v.ravel() for k, v in columns.items()}}
    )
    return rows[:n], rows[n:]
