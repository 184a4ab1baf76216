"""The restyling and rewording of a check's marks, by name."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal

from matplotlib.colors import to_hex
from plotnine import ggplot

from predcheck.errors import InputError
from predcheck.grammar.layers.plotnine_internals import building as internals
from predcheck.words import nearest

LABEL = "label"
_PROPERTIES = (*internals.SCALED_AES, LABEL)


class scale_marks(internals.InertScale):
    """Restyle and reword the marks of predcheck's layers, and their legend. No number changes.

    Several of these add up, and the later one wins. What a layer maps or sets for itself comes first.

    Parameters
    ----------
    name : str, optional
        A title for the marks in the legend.
    breaks : list of str, optional
        The marks that the legend lists, in this order.
    guide : 'legend' or None
        None leaves the marks out of the legend. Models and groups stay in it.
    if_drawn : bool
        Pass over the names that the plot does not have, rather than refuse them. It is for a house style
        that serves several checks.
    **marks : dict
        For each kind of mark or each part, any of `color`, `fill`, `linetype`, `shape`, `alpha`, `size` and
        `stroke`, and its `label` in the legend, where None means no key. An example is
        `observed={"color": "red", "label": "Data"}`.
    """

    def __init__(
        self,
        *,
        name: str | None = None,
        breaks: Sequence[str] | None = None,
        guide: Literal["legend"] | None = "legend",
        if_drawn: bool = False,
        **marks: Mapping[str, Any],
    ) -> None:
        super().__init__("mark_styles")
        self.title = name
        self.listed_marks = [] if guide is None else breaks
        self.styles = {mark: _checked_style(mark, style) for mark, style in marks.items()}
        self.required_marks = [] if if_drawn else [*marks, *(breaks or ())]

    def __radd__(self, other: ggplot) -> ggplot:
        self.add_to(other)
        return other


def _checked_style(mark: str, style: object) -> dict[str, Any]:
    if not isinstance(style, Mapping):
        raise InputError(f"scale_marks takes a dict for each mark, as in {mark}={{'color': 'red'}}.")
    properties = internals.with_standard_names(style)
    for name in properties:
        if name not in _PROPERTIES:
            raise InputError(f"scale_marks cannot set {name!r}. {nearest(name, _PROPERTIES)}")
        if name in ("color", "fill") and isinstance(properties[name], tuple):
            # plotnine's lines cannot take a colour as numbers.
            properties[name] = to_hex(properties[name], keep_alpha=len(properties[name]) > len("rgb"))
    return properties


class MarkStyles:
    """All that a plot's `scale_marks` say, taken together."""

    def __init__(self, plot: ggplot, known_marks: Collection[str]) -> None:
        self._scales = internals.scales_of_type(plot, scale_marks)
        self.title: str | None = None
        self.listed_marks: Sequence[str] | None = None
        for scale in self._scales:
            for mark in scale.required_marks:
                if mark not in known_marks:
                    raise InputError(f"The plot has no marks called {mark!r}. {nearest(mark, known_marks)}")
            if scale.title is not None:
                self.title = scale.title
            if scale.listed_marks is not None:
                self.listed_marks = scale.listed_marks

    def of(self, part_name: str, entry_name: str) -> dict[str, Any]:
        """Give what is stated for an entry, or else for the whole part that draws it."""
        style: dict[str, Any] = {}
        for scale in self._scales:
            style |= scale.styles.get(part_name, {})
            style |= scale.styles.get(entry_name, {})
        return style
