"""Every setting changes every figure that accepts it, and is refused by the others.

Figures are compared by their parts, words, marks and axes, since drawing them all would be slow.
"""

from functools import cache

import pytest
from figures import EDGES, as_built, as_stated, cohort, drawn_layers, texts, with_visit_names

import predcheck as pc
from predcheck import simulate
from predcheck.grammar.figures.acceptance import accepted_settings
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.registry import CHECKS

FIGURES = [(check.name, figure) for check in CHECKS.values() for figure in check.figures]


@cache
def result_of(check_name):
    """A small result with two strata of G, in which every part has something to draw."""
    function = CHECKS[check_name].function
    if "history" in CHECKS[check_name].inputs:
        history, predictions = cohort(200)
        options = {
            "horizon_error": {"min_at_risk": 40},
            "subgroup_error": {"subgroups": "stage", "horizons": [2]},
            "pseudo_residuals": {"covariate": "age", "horizons": [2]},
            "calibration": {"horizons": [2]},
        }.get(check_name, {})
        predictions = predictions.assign(G=predictions["id"] % 2)
        return function(history, predictions, by="G", states=["Ill", "Dead"], **options)

    if check_name == "event_vpc":
        observed, simulated = simulate.event_study(60, 40)
        return function(observed.assign(G=observed["ID"] % 2), simulated, by="G")
    if check_name == "categorical_vpc":
        observed, simulated = simulate.score_study(60, 40, effect=0.3)
        observed = with_visit_names(observed.assign(G=observed["ID"] % 2), "TIME")
        return function(observed, simulated, by="G", bins="VISIT")
    observed, simulated = simulate.pk_study(40, 60, clearance=1.6)
    observed = with_visit_names(observed.assign(G=observed["ID"] % 2), "NTIME")
    if check_name == "goodness_of_fit":
        return function(observed, by="G", filter="ID <= 4")
    bins = {"vpc": "VISIT", "npde": EDGES, "npc": 1}[check_name]
    return function(observed, simulated, by="G", bins=bins, lloq=0.3)


VALUES = {
    "x_label": ["Other"],
    "y_label": ["Other"],
    "labels": [{"G": "Group"}],
    "value_labels": [{"G": {0: "Even", 1: "Odd"}}],
    "log_x": [True],
    "log_y": [True],
    "x_limits": [[0.1, 0.7]],
    "y_limits": [[0.1, 0.7]],
    "x_breaks": [[0.01, 0.33, 3.3]],
    "y_breaks": [[0.01, 0.33, 3.3]],
    "visits": [True],
    "free_scales": [True, False],
    "free_x": [True, False],
    "columns": [5],
    "grid": ["G"],
    "width": [5],
    "height": [9],
    "bands": ["box"],
    "points": [False],
    "envelope": [True],
    "cumulative_incidence": [True],
    "style": ["psn"],
    "font": ["DejaVu Serif"],
    "font_size": [12],
}
"""Where there are two values, one of them is the figure's own default."""
TESTED_APART = {"hide", "show", "colors", "legend", "page"}


@cache
def usual(describe, check_name, figure):
    return describe(pc.plot(result_of(check_name), figure))


def changes(check_name, figure, **settings):
    """The quicker comparison comes first."""
    plot = pc.plot(result_of(check_name), figure, **settings)
    return any(describe(plot) != usual(describe, check_name, figure) for describe in (as_stated, as_built))


def test_every_setting_has_a_value():
    assert {*VALUES, *TESTED_APART} == set(FigureSettings.model_fields)


@pytest.mark.parametrize(("check_name", "figure"), FIGURES)
def test_a_setting_changes_the_figure_or_is_refused(check_name, figure):
    accepted = accepted_settings(CHECKS[check_name].figures[figure])
    ignored = []
    for name, values in VALUES.items():
        if name not in accepted:
            with pytest.raises(pc.InputError, match=f"^{name} has no use in the "):
                pc.plot(result_of(check_name), figure, **{name: values[0]})
        elif not any(changes(check_name, figure, **{name: value}) for value in values):
            ignored.append(name)
    assert ignored == []


@pytest.mark.parametrize(("check_name", "figure"), FIGURES)
def test_each_part_is_switched_on_and_off(check_name, figure):
    parts = CHECKS[check_name].figures[figure].parts
    result = result_of(check_name)
    n_layers = len(pc.plot(result, figure).layers)
    for name in parts.switches:
        if name in ("legend", "subtitle"):
            assert changes(check_name, figure, hide=name)
        elif name in parts.off:
            assert len(pc.plot(result, figure, show=name).layers) == n_layers + 1
        else:
            layers = pc.plot(result, figure, hide=name).layers
            stand_ins = [layer for layer in layers if layer.stat.part_name in parts.in_their_place]
            assert len(layers) - len(stand_ins) < n_layers


@pytest.mark.parametrize(("check_name", "figure"), FIGURES)
def test_every_part_and_entry_takes_a_colour_and_words(check_name, figure):
    parts = CHECKS[check_name].figures[figure].parts
    marks_by_name = parts.marks_by_name(result_of(check_name), FigureSettings())
    colours = {name: f"#1234{number:02}" for number, name in enumerate(parts.drawn(FigureSettings()))}
    colours = {name: colours[name] for name in colours.keys() - {"range", "predicted_points"}}
    worded = [name for name, marks in marks_by_name.items() if marks.has_key]
    plot = pc.plot(result_of(check_name), figure, colors=colours, legend=dict.fromkeys(worded, "My words"))
    layers, drawn = drawn_layers(plot)
    for layer, name in zip(layers, parts.drawn(FigureSettings()), strict=False):
        if name in colours and len(layer.data):
            assert colours[name] in {*layer.data.get("color", ()), *layer.data.get("fill", ())}, name
    assert "My words" in texts(drawn)


@pytest.mark.parametrize(("check_name", "figure"), FIGURES)
@pytest.mark.parametrize("name", ["hide", "show", "colors", "legend"])
def test_an_unknown_name_is_refused(check_name, figure, name):
    value = "no_such" if name in ("hide", "show") else {"no_such": "red"}
    with pytest.raises(pc.InputError, match=f"^{name}: the .* has no .* 'no_such'"):
        pc.plot(result_of(check_name), figure, **{name: value})


@pytest.mark.parametrize(("check_name", "figure"), FIGURES)
def test_a_page_that_is_not_there_is_refused(check_name, figure):
    with pytest.raises(pc.InputError, match="no page 9"):
        pc.plot(result_of(check_name), figure, page=9)
