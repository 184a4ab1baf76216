"""The error for bad input, and the limits past which input is refused."""


class InputError(ValueError):
    """Input that cannot give a right answer. The message names the cause and the remedy."""


class UnusedOption(InputError):
    """An option that is stated where it can have no effect."""

    def __init__(self, name: str, reason: str, path: str = "") -> None:
        super().__init__(name, reason, path)
        self.name, self.reason, self.path = name, reason, path

    def __str__(self) -> str:
        return f"{self.path}{self.name} has no use {self.reason}. Leave it out."


LIMITS = {
    "simulated values": 500_000_000,
    "predicted probabilities": 500_000_000,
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
    if size > LIMITS[what]:
        raise InputError(
            f"{source} has {size:,} {what}; the limit is {LIMITS[what]:,}. "
            "Check that the right column was named, or split the work."
        )
