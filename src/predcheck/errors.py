"""The error for bad input, and the limits past which input is refused."""


class InputError(ValueError):
    """Input that cannot give a right answer. The message names the cause and the remedy."""


class UnusedOption(InputError):
    """An option that is stated where it can have no effect."""

    def __init__(self, name: str, reason: str, path: str = "") -> None:
        super().__init__(name, reason, path)
        self.name = name
        self.reason = reason
        self.path = path

    def __str__(self) -> str:
        return f"{self.path}{self.name} has no use {self.reason}. Leave it out."


LIMITS = {
    "simulated values": 200_000_000,
    "simulated values for NPDE or the numerical check": 80_000_000,
    "simulated rows of events or of another design": 20_000_000,
    "binned summaries × replicates": 40_000_000,
    "curve points × replicates": 200_000_000,
    "summaries": 2_000_000,
    "predicted probabilities": 80_000_000,
    "rows of predictions": 40_000_000,
    "rows of a history": 5_000_000,
    "subjects × states": 40_000_000,
    "cells": 100_000,
    "pairs of models × cells": 100_000,
    "resamples × cells": 20_000_000,
    "resamples × subjects": 1_000_000_000,
    "bins in a stratum": 1_000,
    "automatic bins in a stratum": 100,
    "strata": 1_000,
    "categories": 100,
    "horizons": 1_000,
    "states": 50,
    "horizons × states": 5_000,
    "grid times": 10_000,
    "records of one subject": 2_000,
    "panels in a figure": 200,
    "unpacked bytes": 64 * 2**30,
}


def check_limit(what: str, size: int, source: str = "The input") -> None:
    """Refuse a size past the limit that `what` names. `source` opens the message."""
    if size > LIMITS[what]:
        raise InputError(
            f"{source} has {size:,} {what}; the limit is {LIMITS[what]:,}. "
            "Check that the right column was named, or split the work."
        )
