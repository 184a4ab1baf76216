import pandas as pd
import pytest
from figures import RECORDS, assert_draws, built, texts
from helpers import EDGES, assert_same
from plotnine import aes, facet_grid, facet_null, facet_wrap, ggplot, labs

import predcheck as pc
from predcheck.checks.shared.keys import stratum_key
from predcheck.grammar.layers.facets import KeyFacet, KeyGrid


@pytest.mark.parametrize(
    ("addition", "by"),
    [
        (facet_wrap("SEX", scales="free"), ["SEX"]),
        (facet_grid("SEX", "DOSE"), ["SEX", "DOSE"]),
        (aes(color="DOSE"), ["DOSE"]),
        (aes(fill="SEX"), ["SEX"]),
        (aes(group="SEX"), ["SEX"]),
        (aes(color="factor(DOSE)"), ["factor(DOSE)"]),
        (facet_wrap("WT > WT.median()"), ["WT > WT.median()"]),
    ],
)
def test_facets_and_groups_are_strata(trial, addition, by):
    observed, simulated = trial
    columns = {
        "factor(DOSE)": pd.Categorical(observed["DOSE"]),
        "WT > WT.median()": observed["WT"] > observed["WT"].median(),
    }
    expected = pc.vpc(observed.assign(**columns), simulated, pred="PRED", bins=[0, 5, 30], by=by).summary
    assert_draws(ggplot(observed, RECORDS) + pc.geom_vpc(simulated, bins=[0, 5, 30]) + addition, expected)


def test_each_stratum_is_in_its_own_panel_and_margins_pool(trial):
    plot = (
        ggplot(trial.observed, RECORDS)
        + pc.geom_vpc(trial.simulated, bins=EDGES)
        + facet_grid(cols="SEX", margins=True)
    )
    line = built(plot)[0]["observed"]
    for panel, condition in enumerate(["SEX == Female", "SEX == Male", "TIME > 0"], 1):
        expected = pc.vpc(*trial, pred="PRED", bins=EDGES, filter=condition).summary
        assert sorted(line.loc[line["PANEL"] == panel, "y"]) == sorted(expected["observed"])


def test_endpoints_get_panels(trial):
    both = [pd.concat([t.assign(DVID=1), t.assign(DVID=2)]).sort_index(kind="stable") for t in trial]
    assert {"DVID = 1", "DVID = 2"} <= texts(built(ggplot(both[0], RECORDS) + pc.geom_vpc(both[1]))[1])


def test_drawing_twice_gives_the_same_plot(trial):
    plot = ggplot(trial.observed, RECORDS) + pc.geom_vpc(trial.simulated, by="SEX")
    plot.draw()
    assert_same(pc.plot_data(plot), pc.vpc(*trial, pred="PRED", by="SEX").summary)


@pytest.mark.parametrize("name", ["label", "source", "group", "size", "series"])
def test_a_stratum_may_have_the_name_of_an_aesthetic(trial, name):
    parts, _ = built(
        pc.plot(pc.vpc(trial.observed.rename(columns={"SEX": name}), trial.simulated, by=name, bins=EDGES))
    )
    assert (len(parts["observed"]), parts["observed"]["group"].nunique(), len(parts["counts"])) == (24, 6, 8)


@pytest.mark.parametrize("later_facet", [None, facet_null(), facet_wrap("DOSE"), facet_grid(cols="DOSE")])
def test_strata_keep_their_panels_under_a_later_facet(trial, later_facet):
    plot = (
        ggplot(trial.observed, RECORDS) + pc.geom_vpc_lines(trial.simulated, by="SEX", bins=1) + later_facet
    )
    by = ["DOSE", "SEX"] if isinstance(later_facet, facet_wrap | facet_grid) else ["SEX"]
    expected = pc.vpc(*trial, pred="PRED", by=by, bins=1).summary
    parts, figure = built(plot)
    assert len(figure.axes) == parts["observed"]["PANEL"].nunique() == len(expected[by].drop_duplicates())
    assert set(parts["observed"]["y"]) == set(expected["observed"])


def test_data_and_colours_may_come_after_the_layer(trial):
    plot = ggplot(mapping=RECORDS) + pc.geom_vpc(trial.simulated, by="SEX")
    assert len(built(trial.observed >> (plot + labs()))[1].axes) == 2
    assert len(built(trial.observed >> (plot + aes(color="SEX")))[1].axes) == 1


@pytest.mark.parametrize("name", ["model", "against", "state"])
def test_a_stratum_is_not_known_by_its_name(trial, name):
    observed = trial.observed.assign(**{name: trial.observed["ID"] % 2})
    _, figure = built(pc.plot(pc.vpc(observed, trial.simulated, by=name, bins=EDGES)))
    assert {f"{name} = 0", f"{name} = 1"} <= texts(figure)
    assert figure.axes[0].get_xlim() == figure.axes[1].get_xlim()


def test_composed_plots_keep_their_panels(trial, cohort):
    by_sex = ggplot(trial.observed, RECORDS) + pc.geom_vpc(trial.simulated, by="SEX")
    by_state = pc.plot(pc.horizon_error(*cohort))
    figure = (by_sex / by_state).draw()
    assert len(figure.axes) == 5
    assert {"Female", "Male", "Dead", "Prediction-corrected DV"} <= texts(figure)


def test_strips_of_one_key_match(trial):
    observed = trial.observed.assign(RF=trial.observed["SEX"].map({"Female": "mild", "Male": "mod"}))
    check = pc.vpc(observed, trial.simulated, by="RF", bins=2)
    for plot in (pc.plot(check), ggplot() + pc.geom_vpc(check)):
        assert {"RF = mild", "RF = mod"} <= texts(plot.draw())


def test_a_grid_heads_rows_and_columns_and_takes_further_keys(trial):
    observed = trial.observed.assign(HALF=(trial.observed["ID"] > trial.observed["ID"].median()).astype(int))
    check = pc.vpc(observed, trial.simulated, by=["SEX", "DOSE", "HALF"], bins=1)
    grid = KeyGrid([stratum_key("SEX")], [stratum_key("DOSE")])
    figure = (ggplot() + pc.geom_vpc_lines(check) + grid).draw()
    doses = {f"DOSE = {dose:g}" for dose in observed["DOSE"]}
    assert {"Female, HALF = 0", "Male, HALF = 1", *doses} <= texts(figure)
    assert len(figure.axes) == 4 * len(doses)


@pytest.mark.parametrize("is_grid", [False, True])
def test_x_axes_can_be_free(trial, is_grid):
    key = stratum_key("LATE")
    facet = KeyFacet()
    facet.split_by([key], {"x"})
    if is_grid:
        facet = KeyGrid([], [key], free_axes={"x"})
    observed = trial.observed.assign(LATE=trial.observed["TIME"] > 10)
    check = pc.vpc(observed, trial.simulated, by="LATE", bins=2)
    early, late = (ggplot() + pc.geom_vpc_lines(check) + facet).draw().axes
    assert early.get_xlim()[1] < 10 < late.get_xlim()[0]
    assert early.get_ylim() == late.get_ylim()
