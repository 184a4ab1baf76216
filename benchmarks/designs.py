"""Simulated studies as they are really run, each with the true model unless a misfit is asked for."""

from typing import NamedTuple

import numpy as np
import pandas as pd

import predcheck as pc
from predcheck import simulate
from predcheck.arrays import Floats

REPLICATES = 199
FIRST_DAY = [0.25, 0.5, 1, 2, 4, 8, 24]
LATER_WEEKS = [168, 336, 672, 1344, 2016]


class Trial(NamedTuple):
    observed: pd.DataFrame
    simulated: Floats | pd.DataFrame


def dosed_daily(
    seed: int,
    subjects: int = 60,
    visits: list[float] = FIRST_DAY,
    *,
    kept: float = 1.0,
    rich_share: float = 1.0,
    replicates: int = REPLICATES,
    additive_sd: float = 0.0,
    lag: float = 0.0,
    level: float = 1.0,
    spread: float = 1.0,
) -> Trial:
    """An oral drug at three doses. Samples after the first day are troughs at steady state.

    Each subject keeps a share `kept` of the visits, and only `rich_share` of them have the first day's.
    The data alone have the absorption `lag` and are `level` times too high. The model's between-subject
    SDs are `spread` times the true ones.
    """
    generator = np.random.default_rng(seed)
    is_planned = generator.random((subjects, len(visits))) < kept
    is_planned[int(rich_share * subjects) :, np.array(visits) < 24] = False
    subject, visit = np.nonzero(is_planned)
    nominal = np.array(visits, float)[visit]
    time = np.round(nominal * generator.lognormal(0, 0.04, len(visit)), 2)
    dose = np.array([50.0, 150.0, 400.0])[subject % 3]

    def profiles(k: int, spread: float, lag: float) -> Floats:
        eta = spread * np.array([0.3, 0.2, 0.3])[:, None, None] * generator.standard_normal((3, k, subjects))
        clearance, volume, absorption = (np.array([4, 50, 1.3])[:, None, None] * np.exp(eta))[..., subject]
        rate = clearance / volume
        since_dose = np.where(nominal > 24, 22, np.maximum(time - lag, 0.2 * time))
        accumulation = np.where(nominal > 24, 1 / -np.expm1(-24 * rate), 1)
        shape = np.exp(-rate * since_dose) - np.exp(-absorption * since_dose)
        return np.asarray(dose * absorption / (volume * (absorption - rate)) * shape * accumulation)

    def measured(values: Floats) -> Floats:
        noise = additive_sd * generator.standard_normal(values.shape)
        return np.asarray(values * generator.lognormal(0, 0.15, values.shape) + noise)

    observed = pd.DataFrame({"ID": subject + 1, "TIME": time, "NTIME": nominal, "PRED": profiles(1, 0, 0)[0]})
    observed["DV"] = level * measured(profiles(1, 1, lag))[0]
    return Trial(observed, measured(profiles(replicates, spread, 0)))


def without_low_records(seed: int, subjects: int, limit: float) -> Trial:
    observed, simulated = simulate.pk_study(subjects, REPLICATES, seed)
    kept = (observed["DV"] >= limit).to_numpy()
    matrix = simulated["DV"].to_numpy().reshape(REPLICATES, -1)
    return Trial(observed[kept].reset_index(drop=True), matrix[:, kept])


def with_predose(seed: int) -> Trial:
    """A solver leaves 1e-7 as the prediction of a sample before the dose."""
    observed, simulated = dosed_daily(seed, visits=[0, *FIRST_DAY], additive_sd=0.05)
    return Trial(observed.assign(PRED=observed["PRED"].clip(lower=1e-7)), simulated)


def on_log_scale(seed: int) -> Trial:
    """In a unit that keeps the predictions positive, some barely."""
    observed, simulated = dosed_daily(seed)
    unit = 1.02 / observed["PRED"].min()
    logs = {name: np.log(unit * observed[name]) for name in ("DV", "PRED")}
    return Trial(observed.assign(**logs), np.log(unit * simulated))


def counts(seed: int, replicates: int) -> Trial:
    generator = np.random.default_rng(seed)
    subject, week = np.divmod(np.arange(360), 6)
    rate = 4 * np.exp(0.5 * generator.standard_normal((replicates + 1, 60))[:, subject] - 0.15 * week)
    values = generator.poisson(rate).astype(float)
    return Trial(pd.DataFrame({"ID": subject, "TIME": week, "DV": values[0]}), values[1:])


def staggered_events(seed: int, replicates_end: float = 52, subjects: int = 200) -> Trial:
    """Entry over 40 of the study's 52 weeks, and dropout. The replicates have neither."""
    generator = np.random.default_rng(seed)
    ids = np.arange(subjects)
    age = np.round(generator.normal(60, 10, subjects))
    event = generator.exponential(
        35 * np.exp(0.7 * (ids % 2) - 0.04 * (age - 60)), (REPLICATES + 1, subjects)
    )
    end = np.full(event.shape, float(replicates_end))
    end[0] = np.minimum(generator.uniform(12, 52, subjects), generator.exponential(60, subjects))
    columns = {"TIME": np.minimum(event, end).round(2), "DV": (event <= end).astype(int)}
    rows = pd.DataFrame({"ID": np.resize(ids, event.size), **{k: v.ravel() for k, v in columns.items()}})
    return Trial(rows[:subjects].assign(ARM=ids % 2, AGE=age), rows[subjects:])


def survival_cohort(
    seed: int,
    subjects: int,
    horizons: list[float],
    rate: float = 0.1,
    dropout: float = 0.1,
    ratio: float = 1.0,
) -> tuple[pd.DataFrame, pc.Predictions]:
    """The event's hazard doubles with each SD of the score, and that of dropout grows by `ratio`."""
    generator = np.random.default_rng(seed)
    score = generator.standard_normal(subjects)
    hazard = rate * 2**score
    event = generator.exponential(1 / hazard)
    end = generator.exponential(1 / (dropout * ratio**score))
    history = pd.DataFrame({"time": np.minimum(event, end), "status": event < end, "score": score})
    return history, pc.Predictions(-np.expm1(-np.outer(hazard, horizons)), horizons=horizons)


def ill_drop_out(seed: int, subjects: int, dropout_when_ill: float) -> simulate.Validation:
    """The illness-death cohort with true predictions, in which the ill also leave at this rate."""
    history, predictions = simulate.illness_death(subjects, seed, 2, miscalibrated=False)
    waiting = np.random.default_rng([seed, 1]).exponential(1 / dropout_when_ill, len(history))
    leaves = (history["from"] == "Ill") & (history["start"] + waiting < history["stop"])
    stop = history["stop"].mask(leaves, history["start"] + waiting)
    return simulate.Validation(history.assign(stop=stop, to=history["to"].mask(leaves)), predictions)
