"""The predictions of a cohort's members, as one array."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import ceil

import numpy as np

from predcheck.arrays import Bools, Floats, Ints
from predcheck.checks.cohort.cells import plausibility
from predcheck.checks.cohort.cells.members import Members
from predcheck.checks.cohort.cells.options import HORIZON_TOLERANCE, CohortOptions
from predcheck.checks.cohort.cells.states import is_state, match_states, sums_to_one
from predcheck.checks.cohort.cells.subjects import confirm_subjects, match_subjects
from predcheck.data.cohort.predictions import Predictions
from predcheck.data.cohort.state_names import state_key
from predcheck.data.tables.subjects import some_subjects
from predcheck.errors import InputError, check_limit
from predcheck.words import label, listing

_SUBJECTS_A_CHUNK = 2048
"""A table in the order of its subjects is turned around in chunks that stay in the processor's cache."""
_OMIT_THEM = "or state missing_predictions='omit' to leave them out"


@dataclass(frozen=True, kw_only=True)
class Predicted:
    """The predictions that are checked, with the names along their axes."""

    values: Floats
    """models × horizons × states × members"""
    models: list[str]
    horizons: Floats
    """In increasing order."""
    states: list[str]
    state_codes: Ints
    """In the history's numbering. States that nobody entered come after the history's own."""
    is_exhaustive: bool
    """Whether these are all the states, so that their predictions should sum to 1."""
    is_lacking: Bools
    """Whether each member lacks some prediction, which is allowed only where they are to be left out."""

    def of_complete_members(self) -> "Predicted":
        """Drop the members who lack some prediction."""
        if not self.is_lacking.any():
            return self
        is_complete = ~self.is_lacking
        return replace(self, values=self.values[..., is_complete], is_lacking=self.is_lacking[is_complete])


def predicted_for(members: Members, options: CohortOptions, describing: Sequence[str]) -> Predicted:
    """Gather the predictions of all models. The `describing` columns must agree with the history's."""
    by_source: dict[str, Predicted] = {}
    n_values = 0
    for name, predictions in members.sources.items():
        by_source[name] = _Source(name, predictions, members, options).checked(describing)
        n_values += by_source[name].values.size
        check_limit("predicted probabilities", n_values, "The set of models")

    parts = list(by_source.values())
    models: list[str] = []
    for name, part in by_source.items():
        if not _have_same_horizons_and_states(part, parts[0]):
            raise InputError(
                f"The model {name} has other horizons or states than the first. Choose with horizons= and"
                " states=."
            )
        models += [_model_name(name, model) for model in part.models]
    if len(parts) == 1:  # The array may be large, and needs no copy.
        return replace(parts[0], models=models)
    values = np.concatenate([part.values for part in parts])
    is_lacking = np.logical_or.reduce([part.is_lacking for part in parts])
    return replace(parts[0], values=values, models=models, is_lacking=is_lacking)


def _have_same_horizons_and_states(part: Predicted, first: Predicted) -> bool:
    if [state_key(name) for name in part.states] != [state_key(name) for name in first.states]:
        return False
    return len(part.horizons) == len(first.horizons) and np.allclose(part.horizons, first.horizons)


def _model_name(source_name: str, name_in_table: str) -> str:
    """A model may be named by its key in a mapping, by a column of its table, by both or by neither."""
    if source_name and name_in_table:
        return f"{source_name} {name_in_table}"
    return source_name or name_in_table


class _Source:
    """One table or array of predictions, matched to the history's states and to the cohort's members."""

    def __init__(self, name: str, predictions: Predictions, members: Members, options: CohortOptions) -> None:
        history = members.history
        self.predictions = predictions
        self.members = members
        self.options = options
        self.name = f"{predictions.name} ({name})" if name else predictions.name
        self.cube = predictions.cube(partial(is_state, history=history), options.horizons)
        self.states = match_states(self.cube, history, options.states, self.name)
        self._refuse_unpredicted_states()
        self.horizons = self._chosen_horizons()
        """The positions in the cube of the horizons that are checked, by increasing time."""
        self.subjects = match_subjects(predictions, self.cube, history, members.entry)
        """Each member's position in the cube, or −1."""

    def checked(self, describing: Sequence[str]) -> Predicted:
        """Give the members' predictions, unless some are lacking or they seem to have been misread."""
        values = self._gathered()
        is_lacking = np.zeros(len(self.members), bool)
        lowest = values.min()
        highest = values.max()
        if not (np.isfinite(lowest) and np.isfinite(highest)):
            is_lacking |= ~np.isfinite(values).all(axis=(0, 1, 2))
            if self.options.missing_predictions == "refuse" or is_lacking.all():
                raise self._lacking_error(values, is_lacking)
            lowest = values[..., ~is_lacking].min()
            highest = values[..., ~is_lacking].max()

        confirm_subjects(self.predictions, self.cube, self.members.history, self.members.entry, describing)
        plausibility.refuse_out_of_range(lowest, highest, self.name, self.options)
        self._refuse_implausible(np.flatnonzero(~is_lacking))
        states = self.states
        return Predicted(
            values=values,
            models=self.cube.models,
            horizons=self.cube.horizons[self.horizons],
            states=[states.names[position] for position in states.chosen],
            state_codes=states.codes[states.chosen],
            is_exhaustive=states.covers_history and len(states.chosen) == len(states.names),
            is_lacking=is_lacking,
        )

    def _refuse_unpredicted_states(self) -> None:
        """Refuse predictions that leave no chance for a state in which the cohort is seen."""
        if self.options.estimand != "occupation" or self.states.covers_history or not sums_to_one(self.cube):
            return
        unpredicted = np.setdiff1d(self.members.entry.paths.visited, self.states.codes)
        if len(unpredicted):
            names = [repr(self.members.history.stays.states[code]) for code in unpredicted]
            raise InputError(
                f"The cohort is seen in {listing(names)}, but in {self.name.replace('The ', 'the ')} "
                f"{listing(self.states.names)} sum to 1 without it. Use the same state names in both."
            )

    def _chosen_horizons(self) -> Ints:
        horizons = self.cube.horizons
        options = self.options
        if not np.isfinite(horizons).all() or len(np.unique(horizons)) < len(horizons):
            raise InputError(f"{self.name} must have distinct, finite horizons, not {listing(horizons)}.")
        chosen = np.argsort(horizons)
        if options.horizons:
            matches = np.isclose(horizons[chosen, None], options.horizons, rtol=HORIZON_TOLERANCE)
            if not matches.any(axis=0).all():
                raise InputError(
                    f"{self.name} has the horizons {listing(horizons[chosen])}; choose among them."
                )
            chosen = chosen[matches.any(axis=1)]
        earliest = horizons[chosen[0]]
        if earliest < options.origin:
            raise InputError(
                f"{self.name} has the horizon {label(earliest)}, before the origin {label(options.origin)}. "
                "Horizons are on the history's clock, not counted from the origin."
            )
        return chosen

    def _gathered(self) -> Floats:
        """Give models × chosen horizons × chosen states × members, missing where a member has none."""
        n_members = len(self.subjects)
        values = np.empty((len(self.cube.models), len(self.horizons), len(self.states.chosen), n_members))
        is_in_order = np.array_equal(self.subjects, np.arange(n_members))
        for first in range(0, n_members, _SUBJECTS_A_CHUNK):
            chunk = slice(first, min(first + _SUBJECTS_A_CHUNK, n_members))
            subjects = chunk if is_in_order else self.subjects[chunk]  # A slice needs no copy.
            of_chunk = self.cube.values[..., subjects]
            values[..., chunk] = of_chunk[:, self.horizons[:, None], self.states.chosen]
        values[..., self.subjects < 0] = np.nan
        return values

    def _lacking_error(self, values: Floats, is_lacking: Bools) -> InputError:
        ids = self.members.ids
        is_absent = self.subjects < 0
        if is_absent.any():
            return InputError(
                f"{self.name} has no prediction for {some_subjects(ids[is_absent])} of the cohort. Add them, "
                f"{_OMIT_THEM}."
            )
        _, horizon, state, _ = np.unravel_index(np.isfinite(values).argmin(), values.shape)
        names = [self.states.names[position] for position in self.states.chosen]
        return InputError(
            f"{self.name} lacks predictions for {some_subjects(ids[is_lacking])} of the cohort, first for "
            f"{names[state]} at horizon {label(self.cube.horizons[self.horizons[horizon]])}. Give every "
            f"member each horizon of {listing(names)}, {_OMIT_THEM}."
        )

    def _refuse_implausible(self, complete_members: Ints) -> None:
        """Look at each model's predictions for an evenly spaced sample of these members."""
        sampled = complete_members[:: ceil(len(complete_members) / plausibility.MOST_SUBJECTS)]
        paths = self.members.entry.paths.with_sampling_weights_only().of_subjects(sampled)
        paths = paths.with_states(self.states.codes.max() + 1)
        by_time = np.argsort(self.cube.horizons)
        by_model = self.cube.values[..., self.subjects[sampled]]
        for model, values in zip(self.cube.models, by_model, strict=True):
            sample = plausibility.Sample(
                source=f"{self.name}, model {model}," if model else self.name,
                values=values[by_time],
                horizons=self.cube.horizons[by_time],
                chosen_horizons=np.flatnonzero(np.isin(by_time, self.horizons)),
                states=self.states,
                paths=paths,
                stays=self.members.history.stays,
                options=self.options,
            )
            sample.refuse_implausible()
