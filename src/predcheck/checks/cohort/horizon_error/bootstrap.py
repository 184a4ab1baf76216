"""Resample a group's subjects, and if asked refit the model to each resample."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from predcheck.arrays import Floats, Ints
from predcheck.checks.cohort.cells.cohort import Cohort
from predcheck.checks.cohort.cells.group import Group
from predcheck.checks.cohort.cells.options import ALLOWANCES, CohortOptions
from predcheck.data.cohort.predictions import PredictionsLike
from predcheck.data.tables.reading import as_table
from predcheck.errors import InputError, check_limit

Refit = Callable[[pd.DataFrame], PredictionsLike]
"""The user's function from a resampled history to the predictions of a model that is fitted to it."""


class Draws(NamedTuple):
    """The estimates of each resample, by horizon and then by state."""

    observed: Floats
    """resamples × estimates"""
    mean_predicted: Floats
    """models × resamples × estimates"""


def resampled_estimates(
    cohort: Cohort[CohortOptions], group: Group, *, n_resamples: int, seed: int, refit: Refit | None
) -> Draws:
    """Draw whole subjects with replacement. Each keeps their weights and their stratum of censoring."""
    check_limit("resamples × cells", n_resamples * cohort.n_cells, "The bootstrap")
    check_limit("resamples × subjects", n_resamples * len(cohort.members), "The bootstrap")
    generator = np.random.default_rng(seed)
    # Drawing from subjects in the order of their ids makes the result independent of row order.
    by_id = np.argsort(cohort.members.ids[group.members].astype(str))
    observed = []
    mean_predicted = []
    for _ in range(n_resamples):
        resample = group.of_subjects(by_id[generator.integers(len(group), size=len(group))])
        observed.append(resample.occupation(with_influence=False).probability.ravel())
        means = _refitted_means(cohort, resample.members, refit) if refit else resample.mean_predicted
        mean_predicted.append(means.reshape(len(means), -1))
    return Draws(np.stack(observed), np.stack(mean_predicted, axis=1))


def _refitted_means(cohort: Cohort[CohortOptions], members: Ints, refit: Refit) -> Floats:
    """Give the mean prediction of models refitted to these members: models × horizons × states."""
    history = cohort.members.history
    rows_by_draw = [history.rows_by_subject[subject] for subject in cohort.members.entry.subjects[members]]
    resample = history.table.frame.take(np.concatenate(rows_by_draw)).reset_index(drop=True)
    # A subject who is drawn twice becomes two subjects.
    new_ids = np.arange(1, len(members) + 1)
    resample[history.id_column or "id"] = np.repeat(new_ids, [len(rows) for rows in rows_by_draw])

    # The resample is already split and filtered, and chance must not make its predictions look misread.
    same_cells = {
        "by": (),
        "filter": (),
        "allow": ALLOWANCES,
        "horizons": cohort.predicted.horizons.tolist(),
        "states": cohort.predicted.states,
    }
    refitted = Cohort.of(
        history.with_table(as_table(resample, "resample")),
        refit(resample.copy()),
        cohort.options.model_copy(update=same_cells),
    )
    if len(refitted.predicted.models) != len(cohort.predicted.models):
        raise InputError("refit must return predictions for as many models as were given.")
    state_order = pd.Index(refitted.predicted.states).get_indexer(pd.Index(cohort.predicted.states))
    return refitted.everyone.mean_predicted[:, :, state_order]
