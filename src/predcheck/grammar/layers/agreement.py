"""The agreement of a plot's layers on one check, so that none is drawn over the results of another.

Layers that run the same check on the same inputs form a family. Its bands say what the check is. The other
layers take from them the strata, and whatever columns and options they do not state for themselves.
A family that draws some summary twice is comparing checks on purpose, and only its records follow.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from predcheck.grammar.layers.aesthetics import GeomKind
from predcheck.grammar.layers.definition import Request, StatDefinition

GROUPING_AES = ("color", "fill", "linetype", "shape", "alpha", "size", "group")
"""Mapped to a column, each of these makes strata, as a facet does."""
_AES_OF_POINTS = ("shape", "alpha", "size")
"""Bands that differed only in these could not be told apart. Where a check has records, they style those."""


@dataclass(frozen=True, eq=False)
class LayerRequest:
    """What one layer asks for."""

    stat: StatDefinition[Any]
    request: Request
    kind: GeomKind
    drawing: tuple[object, ...]
    """What it draws and how. Two layers with the same value would lie over each other."""
    inputs: Mapping[str, Any]
    """What each input aesthetic is mapped to."""
    groups: Mapping[str, Any]
    """What each aesthetic that splits the data is mapped to: a column, an expression or an array."""
    styles: Mapping[str, Any] = field(default_factory=dict)
    """The same for the aesthetics that only style records."""
    leader: "LayerRequest | None" = None
    """The layer whose check this one must draw too."""

    @property
    def shows_records(self) -> bool:
        return self.stat.part.shows_records


RecordsTest = Callable[[LayerRequest, LayerRequest], bool]
"""Tells whether the first layer's records are among those that the second one checks."""


def _is_same_source(first: object, second: object) -> bool:
    if isinstance(first, str | Path) and isinstance(second, str | Path):
        return Path(first) == Path(second)
    return first is second


def _are_related(layer: LayerRequest, other: LayerRequest, has_records_of: RecordsTest) -> bool:
    """Tell whether a layer could draw another's check. Records need no source, and may be a selection."""
    if type(layer.stat).check is not type(other.stat).check:
        return False
    for aesthetic in layer.inputs.keys() & other.inputs.keys():
        if str(layer.inputs[aesthetic]) != str(other.inputs[aesthetic]):
            return False
    has_same_source = _is_same_source(layer.request.source, other.request.source)
    if layer.shows_records:
        return (has_same_source or layer.request.source is None) and has_records_of(layer, other)
    return has_same_source and layer.request.data is other.request.data


def _closest(records: LayerRequest, summaries: Sequence[LayerRequest]) -> list[LayerRequest]:
    """Give the summaries that were asked for together with some records, or else all of them."""
    with_same_data = [other for other in summaries if other.request.data is records.request.data]
    summaries = with_same_data or summaries
    stated = records.request.options
    with_same_options = [
        other
        for other in summaries
        if stated.keys() == other.request.options.keys()
        and all(value is other.request.options[name] for name, value in stated.items())
        and repr(other.groups) == repr({name: records.groups.get(name) for name in other.groups})
    ]
    return with_same_options or list(summaries)


def _leader(summaries: Sequence[LayerRequest]) -> LayerRequest:
    """Give the first band, or else the first summary that has groups, or else the first."""
    bands = [layer for layer in summaries if layer.kind == "band"]
    with_groups = [layer for layer in summaries if layer.groups]
    return (bands or with_groups or summaries)[0]


def _without_point_styles(layer: LayerRequest, family: Sequence[LayerRequest]) -> LayerRequest:
    has_records = any(part.shows_records for part in layer.stat.parts.values())
    has_bands = any(other.kind == "band" for other in family)
    if not (has_records and has_bands):
        return layer
    # Such an aesthetic may still repeat what another one says, as in aes(color="SEX", shape="SEX").
    splits = [value for name, value in layer.groups.items() if name not in _AES_OF_POINTS]
    columns = [value for value in splits if isinstance(value, str)]
    groups = {
        name: value
        for name, value in layer.groups.items()
        if name not in _AES_OF_POINTS or (isinstance(value, str) and value in columns)
    }
    return replace(layer, groups=groups)


def _following(layer: LayerRequest, leader: LayerRequest) -> LayerRequest:
    options = {**leader.request.options, **layer.request.options}
    drawn_levels = layer.request.drawn_levels
    if drawn_levels is None:
        drawn_levels = leader.request.drawn_levels
    return replace(
        layer,
        request=Request(leader.request.source, layer.request.data, options, drawn_levels),
        inputs={**leader.inputs, **layer.inputs},
        leader=leader,
    )


def agreed(layers: Sequence[LayerRequest], has_records_of: RecordsTest) -> list[LayerRequest]:
    """Give each layer's request as it stands once the layers agree."""
    all_summaries = [layer for layer in layers if not layer.shows_records]
    families = {}
    for layer in layers:
        families[layer] = [other for other in all_summaries if _are_related(layer, other, has_records_of)]
    own_requests = {layer: _without_point_styles(layer, families[layer]) for layer in all_summaries}

    requests = []
    for layer in layers:
        family = [own_requests[other] for other in families[layer]]
        if layer.shows_records:
            request = replace(layer, groups={})
            if family:
                request = _following(request, _leader(_closest(layer, family)))
        else:
            request = own_requests[layer]
            is_one_check = len({other.drawing for other in family}) == len(family)
            if is_one_check and _leader(family) is not request:
                request = _following(request, _leader(family))
        requests.append(request)
    return requests
