"""The names that the package offers: those of each check, and the few that serve all checks."""

from collections import defaultdict

from predcheck.registry import CHECKS

_SHARED_PLACES = (
    "checks.shared.result:Result",
    "data.cohort.history:History",
    "data.cohort.predictions:Predictions",
    "data.replicates.simulation:Replicates",
    "data.tables.reading:read_table",
    "errors:InputError",
    "grammar.figures.plot:plot",
    "grammar.figures.plot:plot_data",
    "grammar.figures.saving:save",
    "grammar.figures.theme:theme_predcheck",
    "grammar.layers.scale_marks:scale_marks",
    "report.excerpts:caption",
    "report.excerpts:tables",
    "report.provenance:read_results",
)


def names_by_module() -> dict[str, list[str]]:
    of_checks = [place for check in CHECKS.values() for place in check.public_places]
    names = defaultdict(list)
    for place in sorted([*_SHARED_PLACES, *of_checks]):
        module, name = place.split(":")
        names[module].append(name)
    return dict(names)
