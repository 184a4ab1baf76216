"""The figure settings of a spec that no figure can use. Some uses depend on the results."""

from collections.abc import Sequence
from typing import NamedTuple

from predcheck.grammar.figures.plot import unused_in_report
from predcheck.report.run import Outcome
from predcheck.report.spec import Spec

_OF_THE_FIRST_SPECS = frozenset(
    {
        "x_label",
        "y_label",
        "log_x",
        "log_y",
        "x_limits",
        "y_limits",
        "free_scales",
        "bands",
        "points",
        "envelope",
    }
)


class UnusedSetting(NamedTuple):
    place: str
    """In the spec: "checks[2].figure"."""
    name: str
    sentence: str

    @property
    def may_be_in_stored_spec(self) -> bool:
        """Whether predcheck 0.1.0 took it for any check. Its specs must still give their reports."""
        return self.name in _OF_THE_FIRST_SPECS

    def __str__(self) -> str:
        return f"{self.place}: {self.sentence}"


def unused_settings(spec: Spec, outcomes: Sequence[Outcome]) -> list[UnusedSetting]:
    """Each check's own settings that none of its figures can use, and the defaults that no check can."""
    default_names = set(spec.defaults.get("figure", ()))
    unused = []
    defaults_by_check = []
    for position, outcome in enumerate(outcomes, start=1):
        defaults = {}
        for item, sentence in unused_in_report(outcome.result, outcome.heading.figure).items():
            if item.setting in outcome.own_settings:
                unused.append(UnusedSetting(f"checks[{position}].figure", item.setting, sentence))
            elif item.setting in default_names:
                defaults[item] = sentence
        defaults_by_check.append(defaults)

    for item, sentence in defaults_by_check[0].items():
        if all(item in defaults for defaults in defaults_by_check):
            unused.append(UnusedSetting("defaults.figure", item.setting, sentence))
    return unused
