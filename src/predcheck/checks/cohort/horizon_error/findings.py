"""Patterns in the errors that a single number would hide, as sentences."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from math import isnan
from typing import NamedTuple

import pandas as pd

from predcheck.checks.shared.keys import HORIZON, STATE, Key
from predcheck.words import label, listing, signed

_NOTABLE = 0.01 - 1e-12
"""An error below one point of probability is not worth a sentence. One of exactly that size is."""
_NEGLIGIBLE_SHARE = 1 / 3
"""Below this share, a total is small beside its parts, and a last error small beside an earlier one."""


class _Interval(NamedTuple):
    lower: float
    upper: float

    @property
    def is_missing(self) -> bool:
        return isnan(self.lower)

    @property
    def direction(self) -> str | None:
        """What an interval of the error shows, if it excludes zero."""
        if self.lower > 0:
            return "underpredicted"
        if self.upper < 0:
            return "overpredicted"
        return None

    @property
    def includes_zero(self) -> bool:
        """Estimates that were given without an interval are taken at their word."""
        return not self.is_missing and self.direction is None


class _Error(NamedTuple):
    """One row of the summary."""

    horizon: float
    state: str
    value: float
    pointwise: _Interval
    simultaneous: _Interval
    may_be_cited: bool
    """Whether a pattern may rest on it. By default it must lie beyond the simultaneous band."""

    @property
    def size(self) -> float:
        return abs(self.value)

    def __str__(self) -> str:
        return f"{signed(self.value)} at {label(self.horizon)}"


class _Finding(NamedTuple):
    kind: str
    state: str
    sentence: str


def findings_table(
    summary: pd.DataFrame, stratum_keys: Sequence[Key], start_states: Sequence[str], *, only_clear: bool
) -> pd.DataFrame:
    """Describe the patterns in each stratum of a summary, whose horizons increase within each state."""
    strata = [key.name for key in stratum_keys]
    errors_by_stratum = defaultdict(list)
    stratum_columns = [summary[name].tolist() for name in strata]
    for error, *stratum in zip(_errors(summary, only_clear=only_clear), *stratum_columns, strict=True):
        if not isnan(error.value):
            errors_by_stratum[tuple(stratum)].append(error)

    rows = []
    for levels, errors in errors_by_stratum.items():
        rows += [(*levels, *finding) for finding in _findings(errors, start_states)]
    return pd.DataFrame(rows, columns=[*strata, "kind", STATE.name, "sentence"])


def _errors(summary: pd.DataFrame, *, only_clear: bool) -> Iterator[_Error]:
    names = [HORIZON.name, STATE.name, "error", "lower", "upper", "global_lower", "global_upper"]
    rows = zip(*(summary[name].tolist() for name in names), strict=True)
    for horizon, state, value, lower, upper, global_lower, global_upper in rows:
        simultaneous = _Interval(global_lower, global_upper)
        may_be_cited = not (only_clear and simultaneous.includes_zero)
        yield _Error(horizon, state, value, _Interval(lower, upper), simultaneous, may_be_cited)


def _findings(errors: Sequence[_Error], start_states: Sequence[str]) -> Iterator[_Finding]:
    """Yield the patterns of one stratum: first within each state, and then between the states."""
    by_state = defaultdict(list)
    for error in errors:
        by_state[error.state].append(error)
    for state, of_state in by_state.items():
        yield from _sign_changes(state, of_state)
        yield from _sustained_departures(state, of_state)
        yield from _hidden_by_last_horizon(state, of_state)
    if len(start_states) == 1:
        # The error of a common starting state is minus the total of the others, so it always cancels them.
        errors = [error for error in errors if error.state != start_states[0]]
    yield from _cancelling_errors(errors)


def _sign_changes(state: str, errors: Sequence[_Error]) -> Iterator[_Finding]:
    """Compare the largest errors of neighbouring runs of one sign."""
    notable = [error for error in errors if error.size >= _NOTABLE]
    runs = groupby(notable, key=lambda error: error.value > 0)
    peaks = [max(run, key=lambda error: error.size) for _, run in runs]
    for before, after in pairwise(peaks):
        if not (before.may_be_cited or after.may_be_cited):
            continue
        change = f"from {before} to {after}"
        if before.pointwise.includes_zero or after.pointwise.includes_zero:
            change += ", though not beyond its pointwise interval on both sides"
        yield _Finding("sign change", state, f"The error for {state} changes sign, {change}.")


def _sustained_departures(state: str, errors: Sequence[_Error]) -> Iterator[_Finding]:
    """Find the runs of several horizons at which the simultaneous band stays on one side of zero."""
    for direction, run in groupby(errors, key=lambda error: error.simultaneous.direction):
        horizons = [label(error.horizon) for error in run]
        if direction and len(horizons) > 1:
            sentence = (
                f"{state} is {direction} at every horizon from {horizons[0]} to {horizons[-1]}: "
                "the simultaneous band excludes zero."
            )
            yield _Finding("sustained departure", state, sentence)


def _hidden_by_last_horizon(state: str, errors: Sequence[_Error]) -> Iterator[_Finding]:
    """Find a clear error that someone who looked only at the last horizon would miss."""
    worst = max(errors, key=lambda error: error.size)
    last = errors[-1]
    worst_stands_out = worst.size >= _NOTABLE and worst.may_be_cited and not worst.pointwise.includes_zero
    last_agrees = last.size < _NEGLIGIBLE_SHARE * worst.size and last.pointwise.direction is None
    if worst_stands_out and last_agrees:
        sentence = f"For {state}, agreement at the last horizon ({last}) hides an earlier error of {worst}."
        yield _Finding("hidden by the last horizon", state, sentence)


def _cancelling_errors(errors: Sequence[_Error]) -> Iterator[_Finding]:
    """Find the horizons at which the highest and the lowest error largely cancel in the total of all."""
    horizons_by_pair = defaultdict(list)
    ordered = sorted(errors, key=lambda error: (error.horizon, error.state))
    for horizon, run in groupby(ordered, key=lambda error: error.horizon):
        at_horizon = list(run)
        highest = max(at_horizon, key=lambda error: error.value)
        lowest = min(at_horizon, key=lambda error: error.value)
        are_opposed = highest.value >= _NOTABLE and lowest.value <= -_NOTABLE
        total = sum(error.value for error in at_horizon)
        total_size = sum(error.size for error in at_horizon)
        do_cancel = abs(total) < _NEGLIGIBLE_SHARE * total_size
        if are_opposed and do_cancel and highest.may_be_cited and lowest.may_be_cited:
            pair = tuple(sorted([highest.state, lowest.state]))
            horizons_by_pair[pair].append(horizon)
    for states, horizons in horizons_by_pair.items():
        sentence = (
            f"At {listing(horizons)}, the errors for {listing(states)} have opposite signs and largely cancel"
            " in their total."
        )
        yield _Finding("cancelling errors", "", sentence)
