"""The base of every check's stat: from the user's arguments to layers."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import pandas as pd
from plotnine import aes, ggplot, position_jitter

from predcheck.checks.shared.result import Result
from predcheck.errors import InputError
from predcheck.grammar.layers.aesthetics import kind_of, parts_that_take
from predcheck.grammar.layers.definition import PlotInput, Request, ResultType, StatDefinition
from predcheck.grammar.layers.keywords import LayerData, Layers
from predcheck.grammar.layers.layer import CheckLayer
from predcheck.grammar.layers.parts import Part
from predcheck.grammar.layers.plotnine_internals import building as internals
from predcheck.words import capital, nearest

_LAYER_ARGUMENTS = ("position", "inherit_aes", "show_legend", "raster")
_PART_FOR_ANY_GEOM = "summary"
_PART_FOR_AN_INTERVAL = "ribbon"
"""For a geom that needs `ymin` and `ymax`, where a stat has no part that suits any geom."""


def _docstring_section(heading: str, meanings: Mapping[str, str]) -> str:
    lines = [heading, "-" * len(heading)]
    for name, meaning in meanings.items():
        lines += [name, f"    {capital(meaning)}."]
    return "\n".join(lines)


class CheckStat(StatDefinition[ResultType]):
    """A stat that runs a check. A subclass declares what `StatDefinition` lists."""

    DEFAULT_PARAMS: dict[str, Any] = {"na_rm": True}

    source_keyword: ClassVar[str]
    """The family's own name for `source`."""

    def __init_subclass__(cls) -> None:
        """Repeat a finished stat's declarations where plotnine looks for them, and in its docstring."""
        super().__init_subclass__()
        if "parts" not in vars(cls):
            return
        cls.DEFAULT_AES = dict.fromkeys(cls.INPUT_AES)  # plotnine's way to declare optional aesthetics.
        cls.CREATES = set(cls.COMPUTED_VARIABLES)
        part_names = ", ".join(map(repr, cls.parts))
        paragraphs = [
            inspect.cleandoc(cls.__doc__ or ""),
            _docstring_section("Aesthetics", cls.INPUT_AES),
            _docstring_section("Computed variables", cls.COMPUTED_VARIABLES),
            f"Notes\n-----\nThe parts are {part_names}.",
        ]
        cls.__doc__ = "\n\n".join(paragraphs)

    def __init__(
        self,
        source: object = None,
        mapping: aes | None = None,
        data: LayerData = None,
        *,
        geom: str | type[internals.Geom] | None = None,
        part: str | None = None,
        only: pd.DataFrame | None = None,
        **keywords: Any,
    ) -> None:
        super().__init__()
        source, self._mapping = self._source_and_mapping(source, mapping, keywords)
        self._users_geom = geom
        self.part_name = self._chosen_part(part)

        options = {name: keywords.pop(name) for name in self.options_model.model_fields if name in keywords}
        if options and isinstance(source, Result):
            raise InputError(f"The result is already computed, so {next(iter(options))} cannot change it.")
        self.request = Request(source, data, options, drawn_levels=only)
        self.layer_arguments = {name: keywords.pop(name) for name in _LAYER_ARGUMENTS if name in keywords}
        self._geom_arguments = internals.with_standard_names(keywords)

    def _source_and_mapping(self, first: Any, second: Any, keywords: dict[str, Any]) -> tuple[object, aes]:
        """Take the mapping in either place, as plotnine does, and the source under either name."""
        source, mapping = (second, first) if isinstance(first, aes) else (first, second)
        if self.source_keyword in keywords:
            if source is not None:
                raise InputError(f"{self.source_keyword} is another name for source. Give only one of them.")
            source = keywords.pop(self.source_keyword)
        return source, mapping or aes()

    def _chosen_part(self, name: str | None) -> str:
        if name is not None:
            if name not in self.parts:
                raise InputError(f"{type(self).__name__} has no part {name!r}. {nearest(name, self.parts)}")
            return name
        if self._users_geom and _PART_FOR_ANY_GEOM in self.parts:
            return _PART_FOR_ANY_GEOM
        needs_interval = self._users_geom and "ymin" in internals.geom_class(self._users_geom).REQUIRED_AES
        if needs_interval and _PART_FOR_AN_INTERVAL in self.parts:
            return _PART_FOR_AN_INTERVAL
        return next(iter(self.parts))

    @classmethod
    def for_parts(
        cls,
        part_names: Sequence[str],
        source: object,
        mapping: aes | None,
        data: LayerData,
        keywords: Mapping[str, Any],
    ) -> Layers:
        """Give one stat for each part, as a geom does.

        A constant such as color="red" goes only to the parts that draw the data and have that aesthetic.
        """
        parts = {name: cls.parts[name] for name in part_names if name in cls.parts}
        keywords_of: dict[str, dict[str, Any]] = {name: {} for name in part_names}
        for keyword, value in internals.with_standard_names(keywords).items():
            for name in cls._parts_given(keyword, value, parts) or part_names:
                keywords_of[name][keyword] = value
        return [cls(source, mapping, data, part=name, **keywords_of[name]) for name in part_names]

    @classmethod
    def _parts_given(cls, keyword: str, value: object, parts: Mapping[str, Part]) -> list[str]:
        """Give the parts that one of a geom's keywords is meant for, or none if it is meant for all."""
        if keyword == "position":
            # Jittered lines and bands would show numbers that the check does not have.
            is_jitter = value == "jitter" or isinstance(value, position_jitter)
            return [name for name, part in parts.items() if is_jitter and part.shows_records]
        if keyword in (*cls.options_model.model_fields, *_LAYER_ARGUMENTS, "na_rm"):
            return []
        return parts_that_take(keyword, parts)

    def __radd__(self, other: ggplot) -> ggplot:
        other += self.to_layer()
        return other

    def to_layer(self) -> CheckLayer:
        """Make the layer: with the part's geom and style, or with the user's geom and no style."""
        geom_type = internals.geom_class(self._users_geom or self.part.geom)
        self._refuse_unknown_arguments(geom_type)
        # A band keeps its style, since an opaque one would hide the lines.
        is_band = kind_of(geom_type) == kind_of(internals.geom_class(self.part.geom)) == "band"
        style = self.part.style if is_band or not self._users_geom else {}
        arguments: dict[str, Any] = {"na_rm": True, **style, **self._geom_arguments, **self.layer_arguments}
        return CheckLayer(geom_type(**arguments), self, self._mapping, set(self._geom_arguments))

    def _refuse_unknown_arguments(self, geom_type: type[internals.Geom]) -> None:
        understood = geom_type.aesthetics() | internals.geom_parameters(geom_type)
        unknown = sorted(set(self._geom_arguments) - understood)
        if unknown:
            known = [*self.options_model.model_fields, *understood]
            raise InputError(f"{unknown[0]} is not an option. {nearest(unknown[0], known)}")

    def compute_layer(self, data: pd.DataFrame, layout: object) -> pd.DataFrame:
        """Refuse to run in an ordinary layer, whose scales have already changed the data."""
        raise InputError(f"Add {type(self).__name__}(geom=...) to the plot, rather than a geom with stat=.")

    def refuse_computed_inputs(self, plot_input: PlotInput) -> None:
        for aesthetic in plot_input.columns:
            if aesthetic not in self.COMPUTABLE_AES:
                plot_input.refuse_computed(aesthetic)
