"""The normal score of each observation among its replicates, and of each replicate as if it were the data.

Here the replicates are held as records × replicates.
"""

from typing import NamedTuple

import numpy as np

from predcheck.arrays import Floats, Ints
from predcheck.checks.replicates.pipeline.limits import Limits, is_beyond
from predcheck.data.replicates.study import Study
from predcheck.errors import InputError, check_limit
from predcheck.numerics.replicates.decorrelation import (
    SingularSubject,
    share_below,
    shares_among_others,
    whiten,
)
from predcheck.numerics.shared.chunks import row_chunks


class Scores(NamedTuple):
    y: Floats
    """The observations, with the censored ones imputed."""
    mean_simulated: Floats
    npd: Floats
    npde: Floats
    of_data_sets: Floats
    """The chosen metric of the data and of each replicate: data sets × records."""


def _impute(y: Floats, replicates: Floats, limits: Limits, seed: int) -> None:
    """Draw each censored value, in place, from its record's replicates beyond the limit.

    Such a draw ignores the subject's other records, so the replicates' own are shuffled to match.
    """
    generator = np.random.default_rng(seed)
    for side, limit in limits.by_side.items():
        for record, values in enumerate(replicates):
            is_censored = is_beyond(values, limit[record], side)
            pool = generator.permutation(values[is_censored])
            values[is_censored] = pool
            if limits.censored[record] == side:
                y[record] = np.quantile(pool, generator.random()) if len(pool) else limit[record]


def _require_enough_replicates(study: Study, n_replicates: int) -> None:
    """A covariance of r records needs r + 1 replicates, and one more once each is left out in turn."""
    sizes = np.bincount(study.subjects)
    most_records = int(sizes.max())
    check_limit("records of one subject", most_records, study.records.table.name)
    if n_replicates < most_records + 2:
        first_record = int(np.argmax(study.subjects == sizes.argmax()))
        raise InputError(
            f"The subject in {study.describe(first_record)} has {most_records} records, and their covariance "
            f"needs at least {most_records + 2} replicates, not {n_replicates}. Simulate more."
        )


def _batches_of_like_subjects(subjects: Ints, n_replicates: int) -> list[Ints]:
    """Arrays of subjects × their records, so that subjects with as many records are decorrelated at once."""
    sizes = np.bincount(subjects)
    by_subject = np.argsort(subjects, kind="stable")
    starts = np.cumsum(sizes) - sizes
    batches = []
    for size in np.unique(sizes).tolist():
        records = by_subject[starts[sizes == size, None] + np.arange(size)]
        batches += [records[rows] for rows in row_chunks(len(records), size * n_replicates)]
    return batches


def _decorrelated_shares(
    study: Study, y: Floats, replicates: Floats, of_replicates_too: bool
) -> tuple[Floats, Floats]:
    """The pde of each record and, if asked for, of each replicate as if it were the data."""
    n_replicates = replicates.shape[1]
    _require_enough_replicates(study, n_replicates)
    of_data = np.empty(len(y))
    of_replicates = np.empty(replicates.shape)
    for records in _batches_of_like_subjects(study.subjects, n_replicates):
        try:
            z, z_replicates, z_left_out = whiten(y[records], replicates[records])
        except SingularSubject as error:
            raise InputError(
                f"The replicates of the subject in {study.describe(records[error.args[0], 0])} cannot be "
                "decorrelated: a record is constant or repeats another. Simulate with residual error, or "
                "filter it."
            ) from None
        of_data[records] = share_below(z, z_replicates)
        if of_replicates_too:
            of_replicates[records.ravel()] = shares_among_others(
                z_left_out.reshape(-1, n_replicates), z_replicates.reshape(-1, n_replicates)
            )
    return of_data, of_replicates


def normal_scores(study: Study, limits: Limits, metric: str, seed: int) -> Scores:
    """npd = Φ⁻¹(the share of replicates below y). npde is the same after decorrelating each subject."""
    from scipy.special import ndtri

    y = study.y.copy()
    replicates = np.ascontiguousarray(study.simulated.copy().T)
    _impute(y, replicates, limits, seed)
    pde, pde_of_replicates = _decorrelated_shares(study, y, replicates, of_replicates_too=metric == "npde")
    npd = ndtri(share_below(y, replicates))
    npde = ndtri(pde)
    if metric == "npde":
        of_data_sets = np.vstack([npde, ndtri(pde_of_replicates.T)])
    else:
        of_data_sets = np.vstack([npd, ndtri(shares_among_others(replicates, replicates).T)])
    return Scores(y, replicates.mean(axis=1), npd, npde, of_data_sets)
