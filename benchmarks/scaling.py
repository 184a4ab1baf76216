"""Every check through each interface at a small, a usual and a ten-times size; then unusual shapes."""

import io
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import inputs
import pandas as pd
from plotnine import aes, ggplot
from timing import PREDCHECK, SEED, Cost, cost, header, process, row

import predcheck as pc
from predcheck import simulate
from predcheck.registry import CHECKS

Tables = tuple[pd.DataFrame, ...]
_RECORDS, _COHORT = aes("TIME", "DV"), aes("horizon", "probability", subject="id", state="state")


def _continuous(size: float) -> Tables:
    trial = inputs.trial(int(5000 * size), 200, SEED)
    return trial.observed, trial.stacked()


def _cohort(size: float) -> Tables:
    return simulate.illness_death(int(20_000 * size), SEED, horizons=4)


# Each check's tables at a multiple of its usual size, and its options.
WORK: dict[str, tuple[Callable[[float], Tables], dict[str, Any]]] = {
    "vpc": (_continuous, {"pred": "PRED"}),
    "categorical_vpc": (lambda size: simulate.score_study(int(800 * size), 200, SEED), {}),
    "event_vpc": (lambda size: simulate.event_study(int(2000 * size), 200, SEED), {}),
    "npde": (_continuous, {}),
    "npc": (_continuous, {}),
    "goodness_of_fit": (lambda size: _continuous(size)[:1], {}),
    "horizon_error": (_cohort, {}),
    "calibration": (_cohort, {}),
    "scores": (_cohort, {}),
    "subgroup_error": (_cohort, {"subgroups": "stage"}),
    "pseudo_residuals": (_cohort, {"covariate": "age"}),
}


def _draw(name: str, tables: Tables, options: dict[str, Any]) -> None:
    if name == "goodness_of_fit":
        plot = pc.plot(pc.goodness_of_fit(*tables))
    else:
        data, source, mapping = (*tables[::-1], _COHORT) if "horizon" in tables[1] else (*tables, _RECORDS)
        plot = ggplot(data, mapping) + getattr(pc, f"geom_{name}")(source, **options)
    plot.save(io.BytesIO(), verbose=False)


def _command(name: str, tables: Tables, options: dict[str, Any]) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{i}.parquet") for i in range(len(tables))]
        for table, file in zip(tables, files, strict=True):
            table.to_parquet(file)
        flags = [f"--{key}={value}" for key, value in options.items()]
        return process([*PREDCHECK, CHECKS[name][0], *files, *flags, "--figure", Path(folder, "figure.png")])


def _shown(measured: Cost) -> str:
    return f"{measured.seconds:.3g} s, {measured.megabytes:.0f} MB"


def sizes(names: list[str]) -> None:
    header("check", "interface", "a tenth", "usual", "ten times", "growth of time, memory")
    for name in names:
        make, options = WORK[name]
        costs: dict[str, list[Cost]] = {"function": [], "grammar": [], "command": []}
        for tables in map(make, (0.1, 1, 10)):
            costs["function"].append(cost(partial(getattr(pc, name), *tables, **options), 3))
            costs["grammar"].append(cost(partial(_draw, name, tables, options), 1))
            costs["command"].append(_command(name, tables, options))
        for interface, (small, usual, large) in costs.items():
            growth = f"{large.seconds / usual.seconds:.1f}, {large.megabytes / usual.megabytes:.1f}"
            row(name, interface, _shown(small), _shown(usual), _shown(large), growth)


def shapes() -> None:
    header("VPC of 1,000 replicates", "cost")
    given: dict[str, Any] = {"pred": "PRED", "by": "GROUP", "bins": inputs.EDGES}
    cases: dict[str, tuple[dict[str, int], dict[str, Any]]] = {
        "5,000 records, one stratum": ({"strata": 1}, {}),
        "5,000 records, fifty strata": ({"strata": 50}, {}),
        "sparse: 2 records a subject": ({"per_subject": 2}, {}),
        "rich: 100 records a subject": ({"per_subject": 100}, {}),
        "censored": ({}, {"lloq": 4}),
        "PsN's convention": ({}, {"convention": "psn"}),
        "automatic bins, four strata": ({}, {"bins": "auto"}),
        "automatic bins, fifty strata": ({"strata": 50}, {"bins": "auto"}),
        "50,000 records": ({"records": 50_000}, {}),
        "automatic bins on 50,000 distinct times": ({"records": 50_000, "strata": 1}, {"bins": "auto"}),
    }
    for name, (shape, options) in cases.items():
        trial = inputs.trial(**{"records": 5000, "replicates": 1000, "seed": SEED} | shape)
        row(name, _shown(cost(partial(pc.vpc, *trial, **given | options), 3)))
    header("200,000 subjects × 20 horizons × 3 states", "cost")
    history, predictions = simulate.illness_death(200_000, SEED, 20)
    for name in ("horizon_error", "scores", "calibration"):
        row(name, _shown(cost(partial(getattr(pc, name), history, predictions))))
    row(
        "horizon_error, shuffled rows",
        _shown(cost(partial(pc.horizon_error, history, predictions.sample(frac=1)))),
    )


if __name__ == "__main__":
    chosen = sys.argv[1:] or [*WORK, "shapes"]
    sizes([name for name in chosen if name in WORK])
    if "shapes" in chosen:
        shapes()
