"""The columns that say what a row of a result's table is about."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Key:
    """One such column, with all that a figure or a report needs to know of it."""

    name: str
    role: Literal["stratum", "model", "own"] = "own"
    """A stratum is a column of the user's, and an own key is one that the check makes."""
    label: str | None = None
    """The word before a level in a heading, as in "Horizon 2". It is empty where levels are names that
    explain themselves, and None where the heading names the column, as in "DOSE = 50"."""
    order: Literal["sorted", "as listed"] = "sorted"
    """Whether the levels follow their own values, or the order of the table's rows."""
    own_axis: Literal["x", "y"] | None = None
    """The axis that the levels cannot share, because they show different quantities on it."""


def stratum_key(column: str, is_endpoint: bool = False) -> Key:
    """Endpoints are measured in different units, so each needs its own y axis."""
    return Key(column, role="stratum", own_axis="y" if is_endpoint else None)


MODEL = Key("model", role="model", label="", order="as listed")

SUBJECT = Key("subject", label="Subject")
BIN = Key("bin", label="Bin")
QUANTILE = Key("quantile")
SIDE = Key("side", order="as listed")

HORIZON = Key("horizon", label="Horizon")
STATE = Key("state", label="", order="as listed")
