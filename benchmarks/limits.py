"""Each check at the edge of each limit, and of their products, in a process that may map 6 GB.

Name some words to run only the cases that have one of them. The inputs count toward the memory.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from timing import header, row, seconds

import predcheck as pc
from predcheck.errors import LIMITS

CAP = 6 * 2**30
Case = Callable[[], Callable[[], object]]
"""Makes the inputs, and returns the check to run on them."""
VALUES = LIMITS["simulated values"]
RANKED = LIMITS["simulated values for NPDE or the numerical check"]
ROWS = LIMITS["simulated rows of events or of another design"]
PROBABILITIES = LIMITS["predicted probabilities"]


def _records(n: int, strata: int, per_subject: int) -> pd.DataFrame:
    subject = np.arange(n) // per_subject
    columns = {"ID": subject, "TIME": np.arange(n) % per_subject, "GROUP": subject % strata}
    return pd.DataFrame(columns).assign(PRED=1.0 + subject % 3, DV=1 + np.random.default_rng(1).random(n))


def binned(check: Any, n: int, k: int, strata: int = 1, per_subject: int = 10, **options: Any) -> Case:
    def make() -> Callable[[], object]:
        matrix = np.random.default_rng(2).random((k, n))
        matrix += 0.9
        if check is pc.categorical_vpc:
            matrix.round(2, out=matrix)
        return partial(check, _records(n, strata, per_subject), matrix, by="GROUP", **options)

    return make


def _stacked(n: int, first: int, k: int) -> pd.DataFrame:
    design = {name: np.tile(column, k) for name, column in _records(n, 1, 10)[["ID", "TIME", "PRED"]].items()}
    values = 1 + np.random.default_rng(first).random(n * k)
    return pd.DataFrame(design | {"REP": first + np.arange(n * k) // n, "DV": values})


def from_a_file(n: int, k: int, folder: str) -> Case:
    def make() -> Callable[[], object]:
        path = Path(folder, "simulated.parquet")
        pieces = (pa.Table.from_pandas(_stacked(n, first, 10)) for first in range(0, k, 10))
        with pyarrow.parquet.ParquetWriter(path, pa.Table.from_pandas(_stacked(10, 0, 1)).schema) as writer:
            for piece in pieces:
                writer.write_table(piece)
        return partial(pc.vpc, _records(n, 1, 10), path, pred="PRED")

    return make


def on_another_design(n: int, k: int) -> Case:
    return lambda: partial(pc.vpc, _records(n, 1, 10), _stacked(n, 0, k), pred="PRED", design="other")


def events(n: int, k: int, strata: int, **options: Any) -> Case:
    def make() -> Callable[[], object]:
        time = np.random.default_rng(1).exponential(30, n * (k + 1))
        rows = pd.DataFrame({"ID": np.arange(len(time)) % n, "TIME": np.minimum(time, 52), "DV": time < 52})
        return partial(
            pc.event_vpc, rows[:n].assign(GROUP=np.arange(n) % strata), rows[n:], by="GROUP", **options
        )

    return make


def cohort(
    check: Any,
    n: int,
    horizons: int,
    states: int,
    strata: int = 1,
    models: int = 1,
    ratio: float = 1,
    **options: Any,
) -> Case:
    """`states` competing events. Dropout grows by `ratio` for each SD of risk."""

    def make() -> Callable[[], object]:
        generator = np.random.default_rng(1)
        score = generator.standard_normal(n)
        hazard = 0.1 * 1.5**score
        event, end = generator.exponential(1 / hazard), generator.exponential(20 / ratio**score)
        status = np.where(event < end, 1 + np.arange(n) % states, 0)
        columns = {
            "time": np.minimum(event, end),
            "status": status,
            "score": score,
            "group": np.arange(n) % strata,
        }
        names = [f"Cause {code}" for code in range(1, states + 1)]
        times = np.linspace(0, 8, horizons + 1)[1:]
        risks = np.repeat(-np.expm1(-np.outer(hazard, times))[..., None] / states, states, axis=2)
        predictions = {
            f"Model {m}": pc.Predictions(risks, horizons=times, states=names) for m in range(models)
        }
        return partial(
            check, pc.History(pd.DataFrame(columns), states=names), predictions, by="group", **options
        )

    return make


def long_predictions(n: int) -> Case:
    def make() -> Callable[[], object]:
        history = pd.DataFrame({"time": np.random.default_rng(1).exponential(10, n), "status": 1})
        horizon = np.tile(np.linspace(0.2, 8, 40), n)
        table = pd.DataFrame(
            {"id": np.arange(40 * n) // 40 + 1, "horizon": horizon, "risk": -np.expm1(-horizon / 10)}
        )
        return partial(pc.horizon_error, history, table)

    return make


def cases(folder: str) -> Iterator[tuple[str, Case]]:
    corrected = {"pred": "PRED", "correction": "proportional"}
    yield (
        "`vpc`, most values, with removed records",
        binned(pc.vpc, VALUES // 2000, 2000, lloq=1, **corrected),
    )
    yield (
        "`vpc`, most values, PsN's convention",
        binned(pc.vpc, VALUES // 2000, 2000, bins=1, convention="psn"),
    )
    yield "`vpc`, most values, from a file", from_a_file(VALUES // 2000, 2000, folder)
    yield "`vpc`, most rows of another design", on_another_design(ROWS // 1000, 1000)
    yield (
        "`categorical_vpc`, most values and categories",
        binned(pc.categorical_vpc, VALUES // 2000, 2000, classes=np.linspace(0.9, 2, 100)),
    )
    for check, per_bin, options in (
        (pc.vpc, 3, corrected),
        (pc.categorical_vpc, 2, {"classes": [0, 1.5]}),
        (pc.npde, 3, {}),
        (pc.npc, 10, {}),
    ):
        name = f"`{check.__name__}`"
        bins = 39 // per_bin
        yield (
            f"{name}, most strata and summaries × replicates",
            binned(check, 2000 * bins, 1000, 1000, bins, bins="TIME", **options),
        )
        yield (
            f"{name}, most strata × bins × replicates",
            binned(check, 10**6, 60, 1000, 1000, bins="TIME", **options),
        )
    yield "`vpc`, most summaries", binned(pc.vpc, 666_000, 20, 666, 1000, bins="TIME")
    yield "`vpc`, most automatic bins", binned(pc.vpc, 10**5, 100, 10, 10**4, bins=100)
    yield "`npde`, most values", binned(pc.npde, RANKED // 1000, 1000, lloq=1.1)
    yield "`npde`, most values and records of a subject", binned(pc.npde, 38_000, 2100, 1, 2000)
    yield "`npc`, most values", binned(pc.npc, RANKED // 1000, 1000, lloq=1)
    yield (
        "`goodness_of_fit`, most strata",
        lambda: partial(pc.goodness_of_fit, _records(10**6, 1000, 10), by="GROUP"),
    )
    for k in (200, 1000):
        yield f"`event_vpc`, 2,000 subjects, most strata, {k:,} replicates", events(2000, k, 1000)
    yield "`event_vpc`, most rows", events(ROWS // 1000, 1000, 1)
    yield (
        "`event_vpc`, most grid times and points × replicates",
        events(2000, 100, 200, times=np.linspace(0, 50, 10**4)),
    )
    yield "`event_vpc`, most grid times × strata", events(2000, 200, 1000, times=np.linspace(0, 50, 10**4))
    for check, options in (
        (pc.horizon_error, {}),
        (pc.scores, {}),
        (pc.calibration, {}),
        (pc.subgroup_error, {"subgroups": "score"}),
        (pc.pseudo_residuals, {"covariate": "score"}),
    ):
        name = f"`{check.__name__}`"
        yield (
            f"{name}, most horizons × states and probabilities",
            cohort(check, PROBABILITIES // 5000, 1000, 5, ratio=1.5, **options),
        )
        yield f"{name}, most subjects", cohort(check, LIMITS["rows of a history"], 1, 2, **options)
        yield f"{name}, most strata × horizons × states", cohort(check, 5000, 1000, 5, 1000, **options)
    yield "`horizon_error`, most states and subjects × states", cohort(pc.horizon_error, 800_000, 2, 49)
    yield "`horizon_error`, most rows of predictions", long_predictions(LIMITS["rows of predictions"] // 40)
    yield "`horizon_error`, most strata and cells", cohort(pc.horizon_error, 50_000, 20, 5, 1000)
    yield (
        "`horizon_error`, most resamples × cells",
        cohort(pc.horizon_error, 200, 40, 25, uncertainty="bootstrap", resamples=2000),
    )
    yield "`scores`, most pairs of models", cohort(pc.scores, 1000, 20, 1, models=100)


def _run(case: Case, sender: Any) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
    start = time.perf_counter()
    try:
        check = case()
        start = time.perf_counter()
        check()
        outcome = "finishes"
    except pc.InputError:
        outcome = "refused"
    sender.send(
        (outcome, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000)
    )


def horizons() -> None:
    few, many = seconds(*(cohort(pc.horizon_error, 2000, n, 5)() for n in (100, 1000)), repeats=2)
    row("`horizon_error`, 5 states, 1,000 horizons", f"{many / few:.1f} × 100 horizons", f"{many:.3g} s", "")


if __name__ == "__main__":
    header("case", "outcome", "time", "peak memory")
    with tempfile.TemporaryDirectory() as scratch:
        for title, each in cases(scratch):
            if len(sys.argv) == 1 or any(word in title for word in sys.argv[1:]):
                receiver, sender = multiprocessing.Pipe(duplex=False)
                child = multiprocessing.get_context("fork").Process(target=_run, args=(each, sender))
                child.start()
                child.join()
                outcome, elapsed, peak = receiver.recv() if receiver.poll() else ("FAILS", np.nan, np.nan)
                row(title, outcome, f"{elapsed:.3g} s", f"{peak:,.0f} MB")
    if len(sys.argv) == 1 or "horizons" in sys.argv:
        horizons()
