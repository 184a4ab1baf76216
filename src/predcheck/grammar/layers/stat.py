"""The base of every check's stat: from a plot's data and mapping to one call of the check."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd
from plotnine import aes
from plotnine.stats.stat import stat

from predcheck.checks.shared.result import Result
from predcheck.errors import InputError
from predcheck.grammar.layers.binding import ROW
from predcheck.grammar.layers.layer import CheckLayer, geom_class, is_filled
from predcheck.grammar.layers.parts import Part
from predcheck.options import as_list
from predcheck.registry import CHECKS
from predcheck.words import nearest

_LAYER_ARGUMENTS = ("position", "inherit_aes", "show_legend", "raster")


@dataclass(frozen=True, eq=False)
class Request:
    """A layer's large inputs. plotnine deep-copies layers several times a plot; this it shares."""

    source: Any
    data: Any
    options: Mapping[str, Any]
    only: pd.DataFrame | None

    def __deepcopy__(self, memo: object) -> "Request":
        return self


class CheckStat(stat):
    DEFAULT_PARAMS: dict[str, Any] = {"na_rm": True}

    check: ClassVar[str]
    parts: ClassVar[Mapping[str, Part]]
    """The first is the default."""
    roles: ClassVar[Sequence[str]]
    """The aesthetics that name the check's input columns."""
    computable_roles: ClassVar[Sequence[str]] = ()
    """Those that may be expressions, as the other input does not need them."""
    panel_keys: ClassVar[Sequence[str]] = ()
    """Columns of the result, beside its strata, that need panels or colours of their own."""

    def __init__(
        self,
        source: Any = None,
        mapping: aes | None = None,
        data: Any = None,
        *,
        geom: Any = None,
        part: str | None = None,
        only: pd.DataFrame | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__()
        source = kwargs.pop("simulated", kwargs.pop("history", source))
        if isinstance(source, aes):
            source, mapping = mapping, source
        if part is not None and part not in self.parts:
            raise InputError(f"{type(self).__name__} has no part {part!r}. {nearest(part, self.parts)}")
        self.part_name = part or ("summary" if geom and "summary" in self.parts else next(iter(self.parts)))
        self.mapping, self.geom = mapping or aes(), geom
        self.option_names = list(CHECKS[self.check].options.model_fields)
        options = {name: kwargs.pop(name) for name in self.option_names if name in kwargs}
        if options and isinstance(source, Result):
            raise InputError(f"The result is already computed, so {next(iter(options))} cannot change it.")
        self.request = Request(source, data, options, only)
        self.layer_arguments = {name: kwargs.pop(name) for name in _LAYER_ARGUMENTS if name in kwargs}
        self.geom_arguments = kwargs

    @property
    def part(self) -> Part:
        return self.parts[self.part_name]

    @classmethod
    def layers(
        cls, parts: Sequence[str], source: Any, mapping: aes | None, data: Any, **kwargs: Any
    ) -> list[Any]:
        """A constant such as color="red" goes to the parts that draw the data and have that aesthetic."""

        def takes(part: Part) -> set[str]:
            kind = geom_class(part.geom)
            return set(kind.aesthetics() - {"color", "colour"} if is_filled(kind) else kind.aesthetics())

        taken = {
            name: takes(cls.parts[name])
            for name in parts
            if name in cls.parts and cls.parts[name].follows_groups
        }
        constants = set().union(*taken.values()) - set(CHECKS[cls.check].options.model_fields)
        return [
            cls(
                source,
                mapping,
                data,
                part=part,
                **{k: v for k, v in kwargs.items() if k not in constants - taken.get(part, set())},
            )
            for part in parts
        ]

    @classmethod
    def geom_of(cls, parts: Sequence[str], summary: str) -> Callable[..., list[Any]]:
        """A geom that is a fixed set of this stat's parts."""

        def geom(
            source: Any = None, mapping: aes | None = None, data: Any = None, **kwargs: Any
        ) -> list[Any]:
            return cls.layers(parts, source, mapping, data, **kwargs)

        geom.__doc__ = f"{summary}\n\nThe arguments are those of `{cls.__name__}`."
        return geom

    def to_layer(self) -> CheckLayer:
        return CheckLayer(self)

    def compute_layer(self, data: pd.DataFrame, layout: Any) -> pd.DataFrame:
        raise InputError(f"Add {type(self).__name__}(geom=...) to the plot, rather than a geom with stat=.")

    def compute(
        self, frame: pd.DataFrame, whole: pd.DataFrame, roles: Mapping[str, str], by: Sequence[str]
    ) -> Result:
        """`whole` is the plot's data before the layer's own `data=` function; ROW numbers its rows."""
        options = dict(self.request.options)
        options["by"] = list(dict.fromkeys([*by, *as_list(options.get("by"))]))
        return self.call(frame, whole, roles, options)

    def call(
        self, frame: pd.DataFrame, whole: pd.DataFrame, roles: Mapping[str, str], options: dict[str, Any]
    ) -> Result:
        raise NotImplementedError

    def aliases(self, roles: Mapping[str, str]) -> dict[str, str]:
        """The user's names for columns that the result names itself."""
        return {}

    def key_table(self, result: Any) -> pd.DataFrame:
        """A table with every combination of the keys."""
        return result.summary

    def keys(self, result: Any) -> list[str]:
        return [*result.strata, *self.panel_keys]

    def axis_titles(self, result: Any) -> dict[str, str]:
        """Used where the plot has no title but the name of a column."""
        return {}

    def default_scales(self, result: Any) -> dict[str, dict[str, Any]]:
        """Arguments of the x and y scales, where the plot has none."""
        return {}

    def require_columns(self, frame: pd.DataFrame, whole: pd.DataFrame, roles: Mapping[str, str]) -> None:
        """A value computed in the plot would change the plot's table but not the other input."""
        for name in set(roles) - set(self.computable_roles):
            column = roles[name]
            changed = (
                ROW in frame
                and column in frame
                and not (column in whole and frame[column].array.equals(whole[column].array.take(frame[ROW])))
            )
            if changed or not (column in frame or column.isidentifier()):
                raise InputError(
                    f"{name}={column!r} is computed in the plot, which would change one side of the"
                    " comparison only. Make it a column of both tables, or transform the axis with a scale."
                )
