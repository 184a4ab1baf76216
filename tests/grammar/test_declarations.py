"""What stats and geoms declare in their signatures, attributes and docstrings is true."""

import inspect
from functools import cache
from typing import get_args, get_type_hints

import pytest
from figures import PREDICTIONS, built
from plotnine import aes, after_stat, ggplot

import predcheck as pc
from predcheck import simulate
from predcheck.grammar.cohort.horizon_error import stat_at_risk
from predcheck.grammar.layers.keywords import LayerKeywords
from predcheck.grammar.layers.plotnine_internals.building import geom_class, geom_parameters
from predcheck.registry import CHECKS

CHECK_OF_LAYER = {place.split(":")[1]: check for check in CHECKS.values() for place in check.layer_places}
STATS = [getattr(pc, name) for name in CHECK_OF_LAYER if name.startswith("stat_")] + [stat_at_risk]
REQUIRED_OPTIONS = {"subgroup_error": {"subgroups": "stage"}, "pseudo_residuals": {"covariate": "age"}}


def stat_name(stat):
    return stat.__name__


def typed_keywords(function):
    """The types of the keywords that a function takes as **keywords."""
    (typed_dict,) = get_args(get_type_hints(function)["keywords"])
    return get_type_hints(typed_dict)


@pytest.mark.parametrize("name", CHECK_OF_LAYER)
def test_keywords_are_the_options_of_the_check(name):
    check = CHECK_OF_LAYER[name]
    layer = getattr(pc, name)
    function = layer.__init__ if inspect.isclass(layer) else layer
    keywords = typed_keywords(function)
    other_input = "history" if "history" in check.inputs else "simulated"
    assert other_input in {*keywords, *inspect.signature(function).parameters}

    not_options = {other_input, *get_type_hints(LayerKeywords)}
    options = {option: kind for option, kind in keywords.items() if option not in not_options}
    types_in_check = get_type_hints(check.function)
    assert options == {option: types_in_check[option] for option in check.options.model_fields}


@pytest.mark.parametrize("name", CHECK_OF_LAYER)
def test_docstrings_list_every_argument(name):
    layer = getattr(pc, name)
    parameters = inspect.cleandoc(layer.__doc__).split("Parameters\n----------\n")[1].split("\n\n")[0]
    headings = [line.split(" : ")[0] for line in parameters.splitlines() if line and line[0] != " "]
    listed = {argument.strip("* ") for heading in headings for argument in heading.split(",")}
    assert listed - {"geom", "only"} == set(inspect.signature(layer).parameters)


def test_every_style_of_a_part_is_typed():
    geoms = {geom_class(part.geom) for stat in STATS for part in stat.parts.values()}
    styles = {name for geom in geoms for name in (*geom.DEFAULT_AES, *geom_parameters(geom))}
    # These are not a style: the stat is ours, and the others take a value for each row or come with 0.16.
    assert styles - set(get_type_hints(LayerKeywords)) <= {"stat", "where", "subgroup"}


@cache
def inputs_of(check_name):
    """The plot's table, the stat's source, and a mapping that names every input column."""
    if "history" in CHECKS[check_name].inputs:
        history, predictions = simulate.illness_death(100, horizons=2)
        return predictions.assign(model="Only"), history, {**PREDICTIONS, "model": "model"}
    make_study = {"categorical_vpc": simulate.score_study, "event_vpc": simulate.event_study}
    observed, simulated = make_study.get(check_name, simulate.pk_study)(20, 20)
    return observed, simulated, {"x": "TIME", "y": "DV", "id": "ID"}


@pytest.mark.parametrize("stat", STATS, ids=stat_name)
def test_declared_aesthetics_are_read_and_none_is_required(stat):
    check_name = stat.check.__name__
    table, source, mapping = inputs_of(check_name)
    options = REQUIRED_OPTIONS.get(check_name, {})
    assert set() == stat.REQUIRED_AES
    assert stat.aesthetics() == set(stat.INPUT_AES) >= set(mapping)
    unmapped = pc.plot_data(ggplot(table) + stat(source, **options))
    assert unmapped.equals(pc.plot_data(ggplot(table, aes(**mapping)) + stat(source, **options)))

    for aesthetic in set(stat.INPUT_AES) - {"observed", "predicted"}:
        assert f"\n{aesthetic}\n    " in stat.__doc__
        with pytest.raises(pc.InputError, match="NO_SUCH_COLUMN"):
            pc.plot_data(ggplot(table, aes(**{aesthetic: "NO_SUCH_COLUMN"})) + stat(source, **options))


@pytest.mark.parametrize("stat", STATS, ids=stat_name)
def test_declared_variables_are_computed(stat):
    check_name = stat.check.__name__
    table, source, _ = inputs_of(check_name)
    assert set(stat.COMPUTED_VARIABLES) == stat.CREATES != set()
    for variable in stat.CREATES:
        assert f"\n{variable}\n    " in stat.__doc__

    # It fails to evaluate if any variable is missing.
    n_variables = after_stat(f"len([{', '.join(stat.CREATES)}])")
    layer = stat(source, aes(alpha=n_variables), geom="point", **REQUIRED_OPTIONS.get(check_name, {}))
    (marks,) = built(ggplot(table) + layer)[0].values()
    assert len(marks)
