import numpy as np
import pandas as pd
import pytest

import predcheck as pc
from predcheck.checks.cohort.cells.options import ALLOWANCES
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.registry import CHECKS

EDGES = [0, 1.5, 5, 10, 30]
# For tests of the observed side, whose predictions are only placeholders.
ANY_PREDICTIONS = {"allow": ALLOWANCES}


def refused(pattern):
    return pytest.raises(pc.InputError, match=pattern)


def assert_same(first, second, rtol=1e-9):
    pd.testing.assert_frame_equal(
        first, second, rtol=rtol, atol=1e-12, check_dtype=False, check_categorical=False
    )


def matrix_of(trial):
    return trial.simulated["DV"].to_numpy().reshape(-1, len(trial.observed)).copy()


def one_bin(values, **columns):
    return pd.DataFrame({"ID": np.arange(len(values)), "TIME": 1.0, "DV": values, **columns})


def nonmem_text(table, rows=None, banner=True, labels=True, cell="{:12.4E}", separator=""):
    """As NONMEM writes it, with the headers again after every `rows` rows."""
    head = (
        "TABLE NO.  1\n" * banner
        + (separator.join(f" {name:<11}" for name in table).rstrip() + "\n") * labels
    )
    lines = [separator.join(map(cell.format, row)) + "\n" for row in table.to_numpy(float)]
    return "".join(head * (i % (rows or len(lines)) == 0) + line for i, line in enumerate(lines))


def with_doses(table, keys=("ID",)):
    """Each subject's records follow a dose at the time of the first of them."""
    doses = table.drop_duplicates(list(keys)).assign(DV=0.0, EVID=1)
    return pd.concat([doses, table.assign(EVID=0)]).sort_index(kind="stable").reset_index(drop=True)


def stays(*rows):
    return pd.DataFrame(rows, columns=["id", "start", "stop", "from", "to"])


def flat_predictions(ids, horizons, states, probability=0.25):
    keys = pd.MultiIndex.from_product(
        [pd.unique(pd.Series(ids)), horizons, states], names=["id", "horizon", "state"]
    )
    return keys.to_frame(index=False).assign(probability=probability)


def censored_cohort(n, horizons, rate=0.1, dropout=0.1, ratio=1, seed=1):
    """Survival times with their true risks. Dropout grows by `ratio` for each SD of the score."""
    generator = np.random.default_rng(seed)
    score = generator.standard_normal(n)
    event = generator.exponential(1 / (rate * 2**score))
    end = generator.exponential(1 / (dropout * ratio**score))
    history = pd.DataFrame(
        {"time": np.minimum(event, end), "status": event < end, "score": score, "w": 1 + np.arange(n) % 3}
    )
    return history, -np.expm1(-np.outer(rate * 2**score, horizons))


def section_of(result):
    return CHECKS[result.check].section(result, FigureSettings())


def method_of(result):
    return " ".join(section_of(result).method)
