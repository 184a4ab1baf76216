"""Rewrite the generated files: the stub, example inputs, the schema, and with R the verification data.

R needs the packages vpc, survival and riskRegression.
"""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

from predcheck import simulate
from predcheck.registry.public import names_by_module
from predcheck.report.examples import example_tables, write_tables
from predcheck.report.schema import spec_schema
from predcheck.report.verification.cases import DATA

ROOT = Path(__file__).parents[1]
STUB = ROOT / "src" / "predcheck" / "__init__.pyi"


def tied_competing_risks(n: int = 400) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Whole-number times with about 60% censored, and predictions that are often tied."""
    generator = np.random.default_rng(8)
    risk = np.exp(0.6 * generator.standard_normal(n).round(1))
    times = np.ceil(generator.exponential([np.full(n, 8), 22 / risk, np.full(n, 35)]))
    status = np.argmin(times + np.array([0.1, 0, 0])[:, None], axis=0)
    ids = np.arange(1, n + 1)
    to = np.array(["", "Relapse", "Death"])[status]
    history = pd.DataFrame({"id": ids, "start": 0, "stop": times.min(axis=0), "from": "Well", "to": to})
    parts = [
        pd.DataFrame(
            {"id": ids, "horizon": h, "state": state, "probability": rate / total * -np.expm1(-total * h)}
        )
        for total in [risk / 20 + 1 / 30]
        for h in (2, 5, 9)
        for state, rate in (("Relapse", risk / 20), ("Death", 1 / 30))
    ]
    return history, pd.concat(parts)


def stub_text() -> str:
    """The package's names for editors and type checkers, which cannot follow its lazy imports."""
    lines = ["# Written by tools/regenerate.py from the registry.", "from . import simulate as simulate"]
    for module, names in sorted(names_by_module().items()):
        lines += [f"from .{module} import {name} as {name}" for name in sorted(names)]
    return "\n".join([*lines, "", "__version__: str", ""])


def main() -> None:
    STUB.write_text(stub_text(), encoding="utf-8")
    write_tables(example_tables(), ROOT / "reports" / "data")
    (ROOT / "docs" / "spec.schema.json").write_text(
        json.dumps(spec_schema(), indent=1) + "\n", encoding="utf-8"
    )
    if not shutil.which("Rscript"):
        print("Rscript is not on PATH, so the verification data were left alone.")
        return
    trial, cohort = simulate.pk_study(30, 40, seed=3), simulate.illness_death(200, seed=3, horizons=4)
    names = ["pk_observed.csv", "pk_simulated.csv.gz", "history.csv", "predictions.csv.gz"]
    names += ["competing_history.csv", "competing_predictions.csv.gz"]
    simulated = trial.simulated.assign(SEX=np.resize(trial.observed["SEX"], len(trial.simulated)))
    write_tables(
        dict(zip(names, [trial.observed, simulated, *cohort, *tied_competing_risks()], strict=True)), DATA
    )
    subprocess.run(["Rscript", ROOT / "tools" / "expected_values.R"], cwd=DATA, check=True)


if __name__ == "__main__":
    main()
