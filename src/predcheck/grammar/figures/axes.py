"""The scales of a finished figure's axes: their limits, their ticks and the ticks' labels."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
from mizani.breaks import breaks_extended
from mizani.labels import label_number
from plotnine import scale_x_continuous, scale_y_continuous

from predcheck.errors import InputError
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.layers.plotnine_internals.building import Scale
from predcheck.words import label

Limits = tuple[float, float]

_UNIT_PATTERNS = {
    "hours": re.compile(r"(^|[(\[/,]\s*)(h|hr|hrs)\s*[)\]]?$|\bhours?\b", re.IGNORECASE),
    "months": re.compile(r"\bmonths?\b", re.IGNORECASE),
}
_RATE = re.compile(r"[(\[][^)\]]*/|\bper\b", re.IGNORECASE)
"""As in "Clearance (L/h)", which is not a time."""
_STEPS_BY_UNIT = {
    "hours": (1, 2, 4, 6, 12, 24, 48, 96, 168, 336, 672, 1344),
    "months": (1, 2, 3, 6, 12, 24, 36, 60),
}
_INCHES_PER_TICK = 0.45
_FEWEST_TICKS = 4
_MOST_TICKS = 7


def time_unit_in(title: str) -> str | None:
    """Give "hours" or "months" if an axis's title is in that unit, since neither is counted in tens."""
    if _RATE.search(title):
        return None
    for unit, pattern in _UNIT_PATTERNS.items():
        if pattern.search(title):
            return unit
    return None


def round_times(limits: Limits, *, unit: str | None, most: int = _MOST_TICKS) -> list[float]:
    """Give ticks at the smallest customary step of a unit that makes no more than `most` of them."""
    low, high = sorted(limits)
    for step in _STEPS_BY_UNIT.get(unit or "", ()):
        ticks = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1)
        if len(ticks) <= most:
            if len(ticks) > 1:
                return [float(tick) + 0.0 for tick in ticks]  # Adding 0.0 turns -0.0 into 0.0.
            break
    return [float(tick) for tick in breaks_extended(min(most, 5))((low, high))]


def plain_numbers(breaks: Sequence[float]) -> list[str]:
    """Write 0.001 and 1000 in full, without the rounding errors of a power of ten."""
    return _with_true_minus(label(float(f"{value:.6g}")) for value in breaks)


def _aligned_numbers(breaks: Sequence[float]) -> list[str]:
    """Write numbers to the same decimal place, as suits a column of them."""
    return _with_true_minus(label_number()(np.asarray(breaks)))


def _with_true_minus(numbers: Iterable[str]) -> list[str]:
    return [number.replace("-", "−") for number in numbers]


class figure_x_scale(scale_x_continuous):
    """A finished figure's own x scale, as opposed to one that the user adds."""


class figure_y_scale(scale_y_continuous):
    """A finished figure's own y scale, as opposed to one that the user adds."""


_SCALES: Mapping[str, Callable[..., Scale]] = {"x": figure_x_scale, "y": figure_y_scale}


@dataclass(frozen=True)
class Axis:
    """What one axis should look like."""

    name: str
    """Either "x" or "y"."""
    title: str
    is_log: bool = False
    limits: Sequence[float] | None = None
    breaks: Sequence[float] = ()
    usual: Mapping[str, Any] = field(default_factory=dict)
    """The figure's own arguments of the scale, which give way to all of the above."""

    @classmethod
    def stated(cls, name: str, title: str, settings: FigureSettings) -> Self:
        """Give the x or y axis as the settings have it."""
        if name == "x":
            return cls(name, title, settings.log_x, settings.x_limits, settings.x_breaks)
        return cls(name, title, settings.log_y, settings.y_limits, settings.y_breaks)

    def __post_init__(self) -> None:
        if not self.is_log:
            return
        for setting, values in (("limits", self.limits), ("breaks", self.breaks)):
            if values and min(values) <= 0:
                raise InputError(f"{self.name}_{setting} must be above 0 on a logarithmic axis.")

    def with_usual(self, arguments: Mapping[str, Any]) -> Self:
        return replace(self, usual={**self.usual, **arguments})

    def scale_arguments(self, inches: float) -> dict[str, Any]:
        """Give the arguments of the scale of an axis of this length."""
        arguments = {"minor_breaks": [], **self.usual}
        if self.is_log:
            arguments["trans"] = "log10"
            if callable(arguments.get("breaks")):  # It would space them for a linear axis.
                del arguments["breaks"]
        elif self.name == "x" and "breaks" not in arguments:
            most = int(np.clip(inches / _INCHES_PER_TICK, _FEWEST_TICKS, _MOST_TICKS))
            arguments["breaks"] = partial(round_times, unit=time_unit_in(self.title), most=most)
        arguments.setdefault("labels", plain_numbers if self.is_log or self.name == "x" else _aligned_numbers)
        if self.limits:
            arguments["limits"] = tuple(self.limits)
        if self.breaks:
            arguments["breaks"] = list(self.breaks)
        return arguments

    def scale(self, inches: float) -> Scale:
        return _SCALES[self.name](**self.scale_arguments(inches))
