"""Patterns in the errors that a single number would hide, as sentences."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Ints
from predcheck.words import label, listing, signed

# Errors below one point of probability are not worth a sentence.
_NOTABLE = 0.01 - 1e-12
_NEGLIGIBLE_SHARE = 1 / 3
_DIRECTION = {1: "underpredicted", -1: "overpredicted"}
Finding = tuple[str, str]
"""A kind and a sentence."""


def _side(rows: pd.DataFrame, prefix: str = "") -> Ints:
    """1 where the interval lies above zero, −1 where it lies below, and else 0."""
    return np.asarray((rows[f"{prefix}lower"] > 0).astype(int) - (rows[f"{prefix}upper"] < 0))


def _beyond_chance(rows: pd.DataFrame) -> Bools:
    """Beyond the simultaneous band. Given estimates without one are taken at their word."""
    return np.asarray((_side(rows, "global_") != 0) | rows["global_lower"].isna())


def _sign_changes(rows: pd.DataFrame, state: str) -> Iterator[Finding]:
    horizon = [label(h) for h in rows["horizon"]]
    error = rows["error"].to_numpy()
    includes_zero = (_side(rows) == 0) & rows["lower"].notna().to_numpy()
    notable = np.flatnonzero(np.abs(error) >= _NOTABLE).tolist()
    peaks = [max(run, key=lambda i: abs(error[i])) for _, run in groupby(notable, lambda i: error[i] > 0)]
    for a, b in pairwise(peaks):
        if not rows["counts"].iloc[[a, b]].any():
            continue
        change = f"from {signed(error[a])} at {horizon[a]} to {signed(error[b])} at {horizon[b]}"
        if includes_zero[[a, b]].any():
            change += ", though not beyond its pointwise interval on both sides"
        yield "sign change", f"The error for {state} changes sign, {change}."


def _sustained(rows: pd.DataFrame, state: str) -> Iterator[Finding]:
    for side, run in groupby(zip(_side(rows, "global_"), rows["horizon"], strict=True), lambda pair: pair[0]):
        span = [label(horizon) for _, horizon in run]
        if side and len(span) > 1:
            sentence = (
                f"{state} is {_DIRECTION[side]} at every horizon from {span[0]} to {span[-1]}: "
                "the simultaneous band excludes zero."
            )
            yield "sustained departure", sentence


def _hidden(rows: pd.DataFrame, state: str) -> Iterator[Finding]:
    excludes_zero = _side(rows) != 0
    stands_out = excludes_zero | rows["lower"].isna().to_numpy()
    position = int(rows["error"].abs().argmax())
    worst, last = rows.iloc[position], rows.iloc[-1]
    last_agrees = abs(last["error"]) < _NEGLIGIBLE_SHARE * abs(worst["error"]) and not excludes_zero[-1]
    if last_agrees and abs(worst["error"]) >= _NOTABLE and stands_out[position] and worst["counts"]:
        sentence = (
            f"For {state}, agreement at the last horizon ({signed(last['error'])} at "
            f"{label(last['horizon'])}) hides an earlier error of {signed(worst['error'])} at "
            f"{label(worst['horizon'])}."
        )
        yield "hidden by the last horizon", sentence


def _cancelling(rows: pd.DataFrame) -> Iterator[Finding]:
    horizons: dict[tuple[str, ...], list[float]] = {}
    errors = rows.pivot(index="horizon", columns="state", values="error")
    counts = rows.pivot(index="horizon", columns="state", values="counts").to_numpy()
    for horizon, error, counted in zip(errors.index, errors.to_numpy(), counts, strict=True):
        pair = [np.nanargmax(error), np.nanargmin(error)]
        are_opposed = error[pair[0]] >= _NOTABLE and error[pair[1]] <= -_NOTABLE
        cancel = abs(np.nansum(error)) < _NEGLIGIBLE_SHARE * np.nansum(np.abs(error))
        if are_opposed and cancel and counted[pair].all():
            horizons.setdefault(tuple(sorted(map(str, errors.columns[pair]))), []).append(horizon)
    for states, found in horizons.items():
        sentence = (
            f"At {listing(found)}, the errors for {listing(states)} have opposite signs and largely cancel"
            " in their total."
        )
        yield "cancelling errors", sentence


def find_patterns(
    summary: pd.DataFrame, strata: Sequence[str], start_states: Sequence[str], every_error_counts: bool
) -> pd.DataFrame:
    known = summary[summary["error"].notna()]
    by_stratum = known.groupby(list(strata), observed=True, sort=False) if strata else [((), known)]
    found = []
    for keys, of_stratum in by_stratum:
        counts = _beyond_chance(of_stratum) | every_error_counts
        if not counts.any():
            continue
        rows = of_stratum.assign(counts=counts)
        for state, of_state in rows.groupby("state", sort=False):
            for find in (_sign_changes, _sustained, _hidden):
                found += [(*keys, kind, state, text) for kind, text in find(of_state, str(state))]
        # The error of a common starting state is minus the total of the others.
        destinations = rows[rows["state"] != start_states[0]] if len(start_states) == 1 else rows
        found += [(*keys, kind, "", text) for kind, text in _cancelling(destinations)]
    return pd.DataFrame(found, columns=[*strata, "kind", "state", "sentence"])
