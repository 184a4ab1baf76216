"""The predictions of a cohort's members, matched to the history's subjects and states."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Floats, Ints
from predcheck.checks.cohort.cells import plausibility
from predcheck.checks.cohort.cells.entry import CohortAtOrigin
from predcheck.checks.cohort.cells.options import CohortOptions
from predcheck.checks.cohort.cells.states import (
    is_state,
    predicted_states,
    state_codes,
    state_named,
    sums_to_one,
)
from predcheck.data.cohort.history import History
from predcheck.data.cohort.predictions import Cube, Predictions
from predcheck.data.cohort.stays import some_subjects, state_key
from predcheck.data.tables.keys import comparable
from predcheck.data.tables.pairing import Pairing
from predcheck.errors import InputError, check_limit
from predcheck.words import label, listing, nearest

_OMIT_THEM = "or state missing_predictions='omit' to leave them out"


@dataclass(frozen=True)
class Predicted:
    values: Floats
    """models × horizons × states × members"""
    models: list[str]
    horizons: Floats
    states: list[str]
    state_codes: Ints
    """In the history's numbering; states that nobody entered come after its own."""
    is_exhaustive: bool
    lacking: Bools
    """The members without some prediction, where the user has asked to omit them."""

    def of_the_others(self) -> "Predicted":
        if not self.lacking.any():
            return self
        return replace(self, values=self.values[..., ~self.lacking], lacking=self.lacking[~self.lacking])


def positions(wanted: pd.Index, among: pd.Series) -> Ints:
    ours, theirs = comparable(pd.Series(wanted), among)
    return np.arange(len(ours)) if ours.equals(theirs) else np.asarray(pd.Index(theirs).get_indexer(ours))


def _chosen_horizons(cube: Cube, options: CohortOptions, source: str) -> Ints:
    order = np.argsort(cube.horizons)
    if not np.isfinite(cube.horizons).all() or (np.diff(cube.horizons[order]) == 0).any():
        raise InputError(f"{source} must have distinct, finite horizons, not {listing(cube.horizons)}.")
    if options.horizons:
        close = np.isclose(cube.horizons[order, None], options.horizons, rtol=1e-6)
        if not close.any(axis=0).all():
            raise InputError(f"{source} has the horizons {listing(cube.horizons[order])}; choose among them.")
        order = order[close.any(axis=1)]
    if cube.horizons[order[0]] < options.origin:
        raise InputError(
            f"{source} has the horizon {label(cube.horizons[order[0]])}, before the origin"
            f" {label(options.origin)}. Horizons are on the history's clock, not counted from the origin."
        )
    return order


def _chosen_states(names: list[str], history: History, options: CohortOptions, source: str) -> list[int]:
    keys = [state_key(name) for name in names]
    chosen = {state_key(state_named(name, history)): name for name in options.states}
    for key, name in chosen.items():
        if key not in keys:
            raise InputError(f"{source} does not predict the state {name!r}. {nearest(name, names)}")
    return [i for i, key in enumerate(keys) if key in chosen or not chosen]


def _subject_positions(predictions: Predictions, cube: Cube, history: History, entry: CohortAtOrigin) -> Ints:
    """Each member's place among the predictions, or −1."""
    ids, n_predicted = history.stays.ids[entry.subjects], cube.values.shape[3]
    if cube.ids is not None:
        return positions(ids, cube.ids)
    index, own_index = predictions.index, history.table.frame.index
    if (
        index is not None
        and not index.equals(own_index)
        and not (index.is_monotonic_increasing and own_index.is_monotonic_increasing)
    ):
        raise InputError(
            f"{predictions.name} and the history have their indexes in different orders, so one has been "
            "sorted. Give the subject of each prediction with Predictions(ids=...)."
        )
    if n_predicted == len(history.stays.ids):
        return entry.subjects
    everyone = history.whole.ids.drop_duplicates().reset_index(drop=True)
    if n_predicted == len(everyone):
        return positions(ids, everyone)
    if n_predicted == len(ids):
        return np.arange(len(ids))
    raise InputError(
        f"{predictions.name} has {n_predicted:,} rows for {len(everyone):,} subjects. Give its ids=."
    )


def _confirm_subjects(
    predictions: Predictions, cube: Cube, history: History, entry: CohortAtOrigin, described: list[str]
) -> None:
    """By the columns that the history and the table of predictions share."""
    table = predictions.table
    if table is None or not {
        name.casefold() for name in table.names if name and name not in cube.key_columns
    } & {name.casefold() for name in history.table.names}:
        return
    ids = table.column(predictions.id_column).reset_index(drop=True).drop_duplicates()
    partners = positions(history.stays.ids[entry.subjects], ids.reset_index(drop=True))
    found = partners >= 0
    pairing = Pairing(
        history.table,
        table,
        history.ids,
        None,
        entry.table_rows[found],
        partners[found],
        [ids.index.to_numpy()],
    )
    pairing.confirm(strata=described, endpoints={}, unrelated=cube.key_columns)


def _gathered(cube: Cube, horizons: Ints, states: list[int], subjects: Ints) -> Floats:
    values = np.empty((len(cube.models), len(horizons), len(states), len(subjects)))
    is_run = np.array_equal(subjects, np.arange(len(subjects)))
    # In blocks of subjects, so that turning a subject-major table around stays in the cache.
    for first in range(0, len(subjects), 2048):
        block = slice(first, min(first + 2048, len(subjects)))
        values[..., block] = cube.values[..., block if is_run else subjects[block]][
            :, horizons[:, None], states
        ]
    values[..., subjects < 0] = np.nan
    return values


def _refuse_lacking(predicted: Predicted, ids: pd.Index, is_absent: Bools, source: str) -> None:
    if is_absent.any():
        raise InputError(
            f"{source} has no prediction for {some_subjects(ids[is_absent])} of the cohort. Add them, "
            f"{_OMIT_THEM}."
        )
    if predicted.lacking.any():
        _, h, s, _ = np.unravel_index(np.isfinite(predicted.values).argmin(), predicted.values.shape)
        raise InputError(
            f"{source} lacks predictions for {some_subjects(ids[predicted.lacking])} of the cohort, first "
            f"for {predicted.states[s]} at horizon {label(predicted.horizons[h])}. Give every member each "
            f"horizon of {listing(predicted.states)}, {_OMIT_THEM}."
        )


def _refuse_implausible(
    cube: Cube,
    names: list[str],
    codes: Ints,
    subjects: Ints,
    history: History,
    entry: CohortAtOrigin,
    options: CohortOptions,
    source: str,
) -> None:
    """`subjects` are the members' places in the cube, and −1 for those who are omitted."""
    members = np.flatnonzero(subjects >= 0)
    members = members[:: -(-len(members) // plausibility.MOST_SUBJECTS)]
    order = np.argsort(cube.horizons)
    chosen = np.searchsorted(cube.horizons[order], cube.horizons[_chosen_horizons(cube, options, source)])
    paths = entry.paths.with_sampling_weights_only().of_subjects(members).with_states(codes.max() + 1)
    for model, values in zip(cube.models, cube.values[..., subjects[members]], strict=True):
        name = f"{source}, model {model}," if model else source
        sample = plausibility.Sample(
            name, values[order], cube.horizons[order], chosen, names, codes, paths, history.stays, options
        )
        sample.refuse_implausible()


def _of_members(
    predictions: Predictions,
    source: str,
    history: History,
    entry: CohortAtOrigin,
    options: CohortOptions,
    described: list[str],
) -> Predicted:
    stays = history.stays
    cube = predictions.cube(partial(is_state, history=history), options.horizons)
    names = predicted_states(cube, history, source)
    wanted = _chosen_states(names, history, options, source)
    codes = state_codes(names, wanted, cube, stays, source)
    unpredicted = [stays.states[code] for code in np.setdiff1d(entry.paths.visited, codes)]
    if unpredicted and options.estimand == "occupation" and sums_to_one(cube):
        raise InputError(
            f"The cohort is seen in {listing(map(repr, unpredicted))}, but in"
            f" {source.replace('The ', 'the ')} {listing(names)} sum to 1 without it. Use the same state"
            " names in both."
        )
    n_starting = np.bincount(stays.state[np.diff(stays.subject, prepend=-1) > 0], minlength=codes.max() + 1)
    is_absorbing = np.append(stays.absorbing, np.ones(len(names), bool))
    wanted.sort(key=lambda i: (-n_starting[codes[i]], is_absorbing[codes[i]], state_key(names[i])))
    horizons = _chosen_horizons(cube, options, source)
    subjects = _subject_positions(predictions, cube, history, entry)
    values = _gathered(cube, horizons, wanted, subjects)
    lowest, highest = values.min(), values.max()
    lacking: Bools = np.zeros(len(subjects), bool)
    if not np.isfinite(lowest + highest):
        lacking = np.asarray(~np.isfinite(values).all(axis=(0, 1, 2)))
    is_exhaustive = len(wanted) == len(names) and set(range(len(stays.states))) <= set(codes.tolist())
    predicted = Predicted(
        values,
        cube.models,
        cube.horizons[horizons],
        [names[i] for i in wanted],
        codes[wanted],
        is_exhaustive,
        lacking,
    )
    if options.missing_predictions == "refuse" or lacking.all():
        _refuse_lacking(predicted, stays.ids[entry.subjects], subjects < 0, source)
    if lacking.any():
        lowest, highest = values[..., ~lacking].min(), values[..., ~lacking].max()
    _confirm_subjects(predictions, cube, history, entry, described)
    plausibility.refuse_out_of_range(lowest, highest, source, options)
    _refuse_implausible(cube, names, codes, np.where(lacking, -1, subjects), history, entry, options, source)
    return predicted


def predicted_for(
    sources: Mapping[str, Predictions],
    history: History,
    entry: CohortAtOrigin,
    options: CohortOptions,
    described: list[str],
) -> Predicted:
    """`described` are the columns that describe the subjects in this check."""
    parts = []
    for name, predictions in sources.items():
        source = f"{predictions.name} ({name})" if name else predictions.name
        parts.append(_of_members(predictions, source, history, entry, options, described))
        check_limit("predicted probabilities", sum(part.values.size for part in parts), "The set of models")
    first, *others = parts
    for name, other in zip(list(sources)[1:], others, strict=True):
        same_states = list(map(state_key, other.states)) == list(map(state_key, first.states))
        if (
            not same_states
            or other.horizons.shape != first.horizons.shape
            or not np.allclose(other.horizons, first.horizons)
        ):
            raise InputError(
                f"The model {name} has other horizons or states than the first. Choose with horizons= and"
                " states=."
            )
    models = [
        " ".join(filter(None, (name, own)))
        for name, part in zip(sources, parts, strict=True)
        for own in part.models
    ]
    values = np.concatenate([part.values for part in parts]) if others else first.values
    lacking = np.any([part.lacking for part in parts], axis=0)
    return replace(first, values=values, models=models, lacking=lacking)
