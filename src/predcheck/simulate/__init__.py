"""Seeded, simulated example studies. None of these data come from real patients."""

from predcheck.simulate.cohort import ILLNESS_STATES, Validation, illness_death
from predcheck.simulate.trials import Trial, event_study, pk_study, score_study

__all__ = ["ILLNESS_STATES", "Trial", "Validation", "event_study", "illness_death", "pk_study", "score_study"]
