"""Simulated trials, each with replicates from a model that is true unless it is told otherwise."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from predcheck.arrays import Floats, Values

_NOMINAL_HOURS = np.array([0.5, 1, 2, 4, 6, 8, 12, 18, 24])
_DOSES = np.array([50.0, 150.0, 400.0])
_BETWEEN_SUBJECT_SDS = np.array([0.3, 0.2, 0.3])
"""Of the logarithms of clearance, volume and absorption rate."""
_RESIDUAL_SD = 0.15
_VISIT_WEEKS = np.array([0, 2, 4, 8, 12, 16])
_SCORE_THRESHOLDS = [-2, -0.3, 1.3]
_LAST_WEEK = 52


class Trial(NamedTuple):
    observed: pd.DataFrame
    simulated: pd.DataFrame


def _stacked(design: pd.DataFrame, **outcomes: Values) -> pd.DataFrame:
    """The design once for each replicate. Each outcome is replicates × records."""
    n_replicates = len(next(iter(outcomes.values())))
    columns: dict[str, Values] = {"REP": np.repeat(np.arange(1, n_replicates + 1), len(design))}
    for name, column in design.items():
        columns[str(name)] = np.tile(column.to_numpy(), n_replicates)
    for name, values in outcomes.items():
        columns[name] = values.ravel()
    return pd.DataFrame(columns)


def _concentration(
    dose: Floats, time: Floats, clearance: Floats, volume: Floats, absorption: Floats
) -> Floats:
    """One compartment with oral dosing: D·ka/(V(ka − k))·(exp(−kt) − exp(−ka·t)), with k = CL/V."""
    elimination = clearance / volume
    rise_and_fall = np.exp(-elimination * time) - np.exp(-absorption * time)
    return np.asarray(dose * absorption / (volume * (absorption - elimination)) * rise_and_fall)


def pk_study(
    subjects: int = 120,
    replicates: int = 200,
    seed: int = 1,
    clearance: float = 1.0,
    variability: float = 1.0,
) -> Trial:
    """An oral one-compartment study with three doses, in which higher doses are sampled later.

    The observations come from the true model. The replicates, and PRED, come from a model whose
    clearance and between-subject standard deviations are the true ones times these factors.
    """
    generator = np.random.default_rng(seed)
    arm = np.arange(subjects) % len(_DOSES)
    weight = np.round(70 * generator.lognormal(0, 0.18, subjects))
    lateness = np.linspace(-1, 1, len(_NOMINAL_HOURS)) * (arm[:, None] - 1)
    is_sampled = generator.random(lateness.shape) < 0.65 + 0.33 * lateness
    subject, visit = np.nonzero(is_sampled)
    time = np.round(_NOMINAL_HOURS[visit] * generator.lognormal(0, 0.05, len(visit)), 2)
    dose = _DOSES[arm[subject]]
    size = weight[subject] / 70

    def profiles(n: int, clearance_factor: float, sd_factor: float) -> Floats:
        """n × records, without residual error."""
        etas = sd_factor * _BETWEEN_SUBJECT_SDS[:, None, None] * generator.standard_normal((3, n, subjects))
        of_clearance, of_volume, of_absorption = np.exp(etas).take(subject, axis=2)
        return _concentration(
            dose,
            time,
            clearance=4 * clearance_factor * size**0.75 * of_clearance,
            volume=50 * size * of_volume,
            absorption=1.3 * of_absorption,
        )

    (individual,) = profiles(1, clearance_factor=1, sd_factor=1)
    outcome = individual * generator.lognormal(0, _RESIDUAL_SD, len(time))
    (typical,) = profiles(1, clearance, sd_factor=0)
    simulated = profiles(replicates, clearance, variability)
    simulated *= generator.lognormal(0, _RESIDUAL_SD, simulated.shape)

    logs = np.log(simulated)
    design = pd.DataFrame({"ID": subject + 1, "TIME": time, "PRED": typical})
    observed = design.assign(
        DV=outcome,
        IPRED=individual,
        WRES=(np.log(outcome) - logs.mean(axis=0)) / logs.std(axis=0),
        NTIME=_NOMINAL_HOURS[visit],
        DOSE=dose.astype(int),
        WT=weight[subject],
        SEX=np.where(subject % 2, "Male", "Female"),
    )
    return Trial(observed, _stacked(design, DV=simulated))


def score_study(subjects: int = 120, replicates: int = 200, seed: int = 1, effect: float = 1.0) -> Trial:
    """A symptom score of 0 to 3 at six visits. The model's drug effect is the true one times `effect`."""
    generator = np.random.default_rng(seed)
    subject = np.repeat(np.arange(subjects), len(_VISIT_WEEKS))
    week = np.tile(_VISIT_WEEKS, subjects)
    is_active = subject % 2

    def scores(n: int, effect_factor: float) -> Values:
        """n × records, from a proportional-odds model with a random effect of the subject."""
        of_subject = generator.standard_normal((n, subjects))[:, subject]
        severity = of_subject + generator.logistic(size=(n, len(week)))
        improvement = (0.6 + 1.6 * effect_factor * is_active) * week / (week + 4)
        return np.asarray(np.digitize(severity - improvement, _SCORE_THRESHOLDS))

    design = pd.DataFrame({"ID": subject + 1, "TIME": week})
    observed = design.assign(DV=scores(1, effect_factor=1)[0], ARM=np.where(is_active, "Active", "Placebo"))
    return Trial(observed, _stacked(design, DV=scores(replicates, effect)))


def event_study(subjects: int = 200, replicates: int = 200, seed: int = 1, hazard: float = 1.0) -> Trial:
    """Weeks to a first event, with dropout. The model's hazard is the true one times `hazard`."""
    generator = np.random.default_rng(seed)
    is_active = np.arange(subjects) % 2
    age = np.round(generator.normal(60, 10, subjects))

    def outcomes(n: int, hazard_factor: float) -> dict[str, Values]:
        """Each is n × subjects."""
        mean_weeks = 35 / hazard_factor * np.exp(0.7 * is_active - 0.03 * (age - 60))
        event = generator.exponential(mean_weeks, (n, subjects))
        dropout = generator.exponential(200, (n, subjects))
        end = np.minimum(dropout, _LAST_WEEK)
        return {"TIME": np.round(np.minimum(event, end), 1), "DV": (event <= end).astype(int)}

    design = pd.DataFrame({"ID": np.arange(1, subjects + 1)})
    actual = outcomes(1, hazard_factor=1)
    observed = design.assign(
        TIME=actual["TIME"][0], DV=actual["DV"][0], ARM=np.where(is_active, "Active", "Placebo"), AGE=age
    )
    return Trial(observed, _stacked(design, **outcomes(replicates, hazard)))
