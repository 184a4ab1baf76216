"""A simulated cohort in an illness-death model, with each subject's predictions."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from predcheck.arrays import Floats

ILLNESS_STATES = ("Well", "Ill", "Dead")
_WELL, _ILL, _DEAD = range(len(ILLNESS_STATES))

# Hazards for each year, at a relative risk of 1.
_ILLNESS_HAZARD = 0.16
_DEATH_HAZARD_WHILE_WELL = 0.04
_DEATH_HAZARD_WHILE_ILL = 0.12
_LAST_HORIZON = 8
_LONGEST_FOLLOW_UP = 9


class Validation(NamedTuple):
    history: pd.DataFrame
    predictions: pd.DataFrame


def _history(people: pd.DataFrame, risk: Floats, generator: np.random.Generator) -> pd.DataFrame:
    """One row for each subject's stay while well, and a second for those who fall ill."""
    illness = generator.exponential(1 / (_ILLNESS_HAZARD * risk))
    death_while_well = generator.exponential(1 / (_DEATH_HAZARD_WHILE_WELL * risk))
    death_while_ill = illness + generator.exponential(1 / (_DEATH_HAZARD_WHILE_ILL * risk))
    censoring = np.minimum(generator.exponential(25, len(people)), _LONGEST_FOLLOW_UP)

    falls_ill = illness < np.minimum(death_while_well, censoring)
    well = people.assign(
        start=0.0,
        stop=np.minimum.reduce([illness, death_while_well, censoring]),
        to=np.select([falls_ill, death_while_well < censoring], ["Ill", "Dead"], ""),
    )
    ill = people.assign(
        start=illness,
        stop=np.minimum(death_while_ill, censoring),
        to=np.where(death_while_ill < censoring, "Dead", ""),
    )
    well["from"] = "Well"
    ill["from"] = "Ill"
    stays = pd.concat([well, ill[falls_ill]]).sort_index(kind="stable")
    history = stays[["id", "start", "stop", "from", "to", "age", "stage"]].reset_index(drop=True)
    history["to"] = history["to"].mask(history["to"] == "")
    return history


def _true_probabilities(risk: Floats, times: Floats) -> Floats:
    """subjects × times × states, which constant hazards give in closed form."""
    illness = _ILLNESS_HAZARD * risk[:, None]
    leaving_well = illness + _DEATH_HAZARD_WHILE_WELL * risk[:, None]
    leaving_ill = _DEATH_HAZARD_WHILE_ILL * risk[:, None]
    well = np.exp(-leaving_well * times)
    ill = illness / (leaving_well - leaving_ill) * (np.exp(-leaving_ill * times) - well)
    return np.stack([well, ill, 1 - well - ill], axis=2)


def _miscalibrate(probabilities: Floats, times: Floats) -> None:
    """Move probability from illness to death at first, and back later. Death still never falls."""
    direction = np.cos(np.pi * np.clip((times - 2) / 5, 0, 1))
    movable = np.where(direction > 0, 0.24 * probabilities[..., _ILL], 0.17 * probabilities[..., _DEAD])
    dead = np.maximum.accumulate(probabilities[..., _DEAD] + movable * direction, axis=1)
    probabilities[..., _DEAD] = dead
    probabilities[..., _ILL] = 1 - probabilities[..., _WELL] - dead


def illness_death(
    subjects: int = 1500, seed: int = 1, horizons: int = 8, miscalibrated: bool = True
) -> Validation:
    """A cohort that falls ill and dies over eight years, with each subject's predictions.

    The miscalibrated model first mistakes illness for death and later death for illness, so its
    errors change sign and cancel between the two. Otherwise the predictions are the true ones.
    """
    generator = np.random.default_rng(seed)
    ids = np.arange(1, subjects + 1)
    age = np.round(generator.normal(62, 11, subjects))
    stage = generator.choice(3, subjects, p=[0.4, 0.35, 0.25])
    risk = np.exp(0.035 * (age - 62) + 0.5 * (stage - 1))
    people = pd.DataFrame({"id": ids, "age": age, "stage": np.array(["I", "II", "III"])[stage]})
    history = _history(people, risk, generator)

    times = np.linspace(0, _LAST_HORIZON, horizons + 1)[1:]
    probabilities = _true_probabilities(risk, times)
    if miscalibrated:
        _miscalibrate(probabilities, times)
    levels: list[pd.Index] = [pd.Index(ids), pd.Index(times), pd.Index(ILLNESS_STATES)]
    keys = pd.MultiIndex.from_product(levels, names=["id", "horizon", "state"]).to_frame(index=False)
    return Validation(history, keys.assign(probability=probabilities.ravel()))
