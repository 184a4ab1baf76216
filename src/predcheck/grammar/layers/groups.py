"""How one layer shows models and other groups: by which scales, and with which colour following which."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd
from plotnine import ggplot

from predcheck.grammar.layers.aesthetics import is_constant
from predcheck.grammar.layers.default_scales import DefaultScales
from predcheck.grammar.layers.plotnine_internals import building as internals

MODELS_TITLE = "Model"
PARTNER_COLOUR = {"color": "fill", "fill": "color"}


@dataclass
class ShownGroups:
    """What a layer maps to the plot's own scales."""

    scale_of: dict[str, str] = field(default_factory=dict)
    """For each drawn aesthetic, the one whose scale it takes. A band's fill may take that of color."""
    claimed: set[str] = field(default_factory=set)
    """The aesthetics whose scales are about groups, even if this layer does not draw them."""
    models: pd.Index | None = None
    """All models in order, if this layer tells them apart by colour."""
    model_scale: str | None = None

    @property
    def scaled(self) -> list[str]:
        """The aesthetics that go through a scale."""
        return list(dict.fromkeys(self.scale_of.values()))


def level_column(aesthetic: str) -> str:
    """Name the column of marks that keeps each one's level, once a scale has made a colour of it."""
    return f"_level_{aesthetic}"


def scales_for(group_columns: Mapping[str, str], plot: ggplot, scales: DefaultScales) -> dict[str, str]:
    """Give the aesthetic whose scale each aesthetic takes, so that bands and lines have the same colours.

    They follow one scale, whichever of the two the user has mapped, scaled or titled. They differ only if
    the user maps them to two columns, or gives each a scale of its own.
    """
    scale_of = {aesthetic: aesthetic for aesthetic in group_columns}
    mapped = [aesthetic for aesthetic in PARTNER_COLOUR if aesthetic in group_columns]
    if len({group_columns[aesthetic] for aesthetic in mapped}) != 1:
        return scale_of

    scaled_and_mapped = [aesthetic for aesthetic in mapped if aesthetic in scales.scaled_by_user]
    leader = (scaled_and_mapped or mapped)[0]
    follower = PARTNER_COLOUR[leader]
    column = group_columns[leader]
    if internals.computed_aesthetics(plot) & PARTNER_COLOUR.keys() == {leader}:
        # Some layer needs this scale for a computed variable, so the groups take the other one.
        internals.set_default_title(plot, follower, column)
        return scale_of | {leader: follower, follower: follower}
    scale_of[follower] = leader
    if follower not in mapped and internals.stated_mappings(plot, follower) - {column}:
        return scale_of  # Its scale and its title are about something else.

    _share_title(plot, leader, follower, column)
    if follower in scales.scaled_by_user:
        if leader in scales.scaled_by_user:
            scale_of[follower] = follower
        else:
            scales.borrow(leader, source=follower)
    return scale_of


def _share_title(plot: ggplot, leader: str, follower: str, column: str) -> None:
    """Give both colours the title that the user stated for either."""
    # plotnine's own title is whatever is mapped first, and for a named layer that has quotes.
    title = "" if is_constant(column) else internals.title_of(plot, leader) or column
    unstated = {column, MODELS_TITLE, *filter(is_constant, internals.stated_mappings(plot, leader))}
    for aesthetic in (follower, leader):
        stated_title = internals.stated_legend_title(plot, aesthetic)
        if stated_title is not None and stated_title not in unstated:
            title = stated_title
    for aesthetic in (leader, follower):
        internals.set_title(plot, aesthetic, title)
