"""What the registry says of a check.

A row gives the place of each part as "module:name", and imports it on first use. So `import predcheck`
and `predcheck --help` stay quick, and computing a check does not load plotnine.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

from predcheck.registry.criteria import Criterion


def places_in(module: str, *names: str) -> tuple[str, ...]:
    return tuple(f"{module}:{name}" for name in names)


def _load(place: str) -> Any:
    return resolve_name(f"predcheck.{place}")


@dataclass(frozen=True, kw_only=True)
class Check:
    name: str
    """In a spec and in `results.json`."""
    command: str
    summary: str
    """What the check shows, for the list of commands."""
    inputs: tuple[str, ...]
    """The function's positional arguments, each of which is a table."""
    optional_inputs: tuple[str, ...] = ()
    input_help: Mapping[str, str] = field(default_factory=dict)
    """The command's help, for an input that may be more than a table."""
    function_place: str
    options_place: str
    result_place: str
    layer_places: tuple[str, ...] = ()
    """The stats and geoms."""
    figures_place: str
    section_place: str
    template: str
    """The report that the check belongs to, where the spec names none."""
    criteria: tuple[Criterion, ...] = ()

    @property
    def public_places(self) -> tuple[str, ...]:
        """What the package offers under its own name, as `predcheck.vpc`."""
        return (self.function_place, self.result_place, *self.layer_places)

    @property
    def function(self) -> Callable[..., Any]:
        function: Callable[..., Any] = _load(self.function_place)
        return function

    @property
    def options(self) -> Any:
        """The model of the function's options."""
        return _load(self.options_place)

    @property
    def figures(self) -> Mapping[str, Any]:
        """The recipe of each finished figure, by name. The first is the default."""
        figures: Mapping[str, Any] = _load(self.figures_place)
        return figures

    @property
    def section(self) -> Callable[..., Any]:
        """From a result and the figure settings to the report's words and tables."""
        section: Callable[..., Any] = _load(self.section_place)
        return section
