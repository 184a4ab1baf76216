from copy import deepcopy

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import EDGES, assert_same, matrix_of, refused
from matplotlib.text import Text
from plotnine import (
    aes,
    after_stat,
    coord_cartesian,
    coord_flip,
    coord_trans,
    facet_grid,
    facet_wrap,
    geom_line,
    geom_point,
    ggplot,
    labs,
    scale_fill_manual,
    scale_x_log10,
    scale_y_log10,
    scale_y_reverse,
    scale_y_sqrt,
    xlim,
    ylim,
)  # fmt: skip

import predcheck as pc
from predcheck import simulate
from predcheck.grammar.layers.stat import CheckStat

RECORDS = aes("TIME", "DV", pred="PRED")
PREDICTIONS = aes("horizon", "probability", subject="id", state="state")


def built(plot):
    """The data of each part as it is drawn, and the figure."""
    plot = deepcopy(plot)
    figure = plot.draw()
    return {getattr(layer.stat, "part_name", "other"): layer.data for layer in plot.layers}, figure


def texts(figure):
    return {text.get_text() for text in figure.findobj(Text)}


def assert_draws(plot, expected):
    assert_same(pc.plot_data(plot), expected)
    band = built(plot)[0]["ribbon"]
    for drawn, column in (("observed", "observed"), ("raw_lower", "lower"), ("raw_upper", "upper")):
        assert sorted(band[drawn]) == sorted(expected[column])


@pytest.mark.parametrize(
    "addition",
    [
        scale_x_log10(),
        scale_y_log10(),
        scale_y_sqrt(),
        scale_y_reverse(),
        xlim(2, 9),
        ylim(1, 2),
        ylim(2, 1),
        coord_flip(),
        coord_cartesian(ylim=(1, 2)),
        coord_trans(x="sqrt"),
        scale_y_log10(limits=(0.5, None)),
    ],
    ids=lambda addition: type(addition).__name__,
)
def test_no_scale_or_coordinate_system_changes_a_number(trial, addition):
    trial = [table.assign(DV=table["DV"] - 0.5) for table in trial]
    edges = [0.1, *EDGES[1:]]
    plot = ggplot(trial[0], RECORDS) + pc.geom_vpc(trial[1], bins=edges) + addition
    assert_draws(plot, pc.vpc(*trial, pred="PRED", bins=edges).summary)


def test_marks_sit_at_the_transformed_values(trial):
    observed, simulated = (table.assign(DV=table["DV"] - 0.5) for table in trial)
    parts, _ = built(
        ggplot(observed, aes("TIME", "DV"))
        + pc.geom_vpc(simulated, bins=EDGES)
        + scale_y_log10(limits=(0.3, 3))
    )
    band = parts["ribbon"]
    assert (band["raw_lower"] <= 0).any()
    np.testing.assert_allclose(10 ** band["ymin"], band["raw_lower"].clip(lower=0))
    assert len(parts["points"]) == (observed["DV"] > 0).sum()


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


def test_a_stratum_that_only_the_simulation_has(trial):
    observed, simulated = trial
    simulated = simulated.assign(SEX=np.resize(observed["SEX"], len(simulated)))
    plot = ggplot(observed.drop(columns="SEX"), RECORDS) + pc.geom_vpc(simulated) + facet_wrap("SEX")
    assert_draws(plot, pc.vpc(*trial, pred="PRED", by="SEX").summary)


@pytest.mark.parametrize("as_matrix", [True, False])
def test_a_filtering_and_sorting_data_function(trial, as_matrix):
    layers = pc.geom_vpc(
        matrix_of(trial) if as_matrix else trial.simulated,
        data=lambda d: d[d["DOSE"] > 50].sort_values("TIME"),
    )
    assert_draws(
        ggplot(trial.observed, RECORDS) + layers, pc.vpc(*trial, pred="PRED", filter="DOSE > 50").summary
    )


def test_duplicate_index_polars_and_a_late_mapping(trial):
    observed, simulated = trial
    expected = pc.vpc(*trial, pred="PRED").summary
    assert_draws(ggplot(observed.set_axis([0] * len(observed)), RECORDS) + pc.geom_vpc(simulated), expected)
    assert_draws(ggplot(pl.from_pandas(observed), RECORDS) + pc.geom_vpc(pl.from_pandas(simulated)), expected)
    assert_draws(ggplot(observed, aes("TIME", "DV")) + pc.geom_vpc(simulated) + aes(pred="PRED"), expected)


def test_x_may_be_computed(trial):
    plot = ggplot(trial.observed, aes("TIME / 2", "DV")) + pc.geom_vpc(
        trial.simulated, bins=np.array(EDGES) / 2
    )
    assert list(pc.plot_data(plot)["upper"]) == list(pc.vpc(*trial, bins=EDGES).summary["upper"])


@pytest.mark.parametrize(
    "arguments",
    [
        {"mapping": aes(y="np.log(DV)")},
        {"mapping": aes(y="DV / 1000")},
        {"mapping": aes(pred="PRED * 2")},
        {"data": lambda d: d.assign(DV=d["DV"] / 1000)},
    ],
)
def test_changing_one_side_only_is_refused(trial, arguments):
    with refused("one side of the comparison"):
        (ggplot(trial.observed, RECORDS) + pc.geom_vpc(trial.simulated, **arguments)).draw()


def test_misuse_is_refused(trial):
    observed, simulated = trial
    with refused("has been sorted"):
        (ggplot(observed.sort_values("TIME"), RECORDS) + pc.geom_vpc(matrix_of(trial))).draw()
    with refused("rather than a geom with stat="):
        (ggplot(observed, RECORDS) + geom_line(stat=pc.stat_vpc(simulated))).draw()
    with refused("Did you mean 'bins'"):
        ggplot(observed, RECORDS) + pc.geom_vpc(simulated, bin=3)
    with refused("not split by 'SEX'"):
        (pc.plot(pc.vpc(*trial)) + facet_wrap("SEX")).draw()


def test_layers_share_one_computation_and_never_copy_the_replicates(trial, monkeypatch):
    calls, compute, matrix = [], CheckStat.compute, matrix_of(trial)
    monkeypatch.setattr(
        CheckStat, "compute", lambda self, *given: calls.append(self.request.source) or compute(self, *given)
    )
    built(
        ggplot(trial.observed, RECORDS)
        + pc.geom_vpc_band(matrix)
        + pc.geom_vpc_lines(matrix)
        + pc.geom_vpc_counts(matrix)
        + facet_wrap("SEX")
    )
    assert len(calls) == 1
    assert calls[0] is matrix


def test_drawing_twice_gives_the_same_plot(trial):
    plot = ggplot(trial.observed, RECORDS) + pc.geom_vpc(trial.simulated, by="SEX")
    plot.draw()
    assert_same(pc.plot_data(plot), pc.vpc(*trial, pred="PRED", by="SEX").summary)


def test_the_stat_feeds_any_geom(trial):
    stat = pc.stat_vpc(
        trial.simulated,
        aes(y=after_stat("median"), color=after_stat("quantile")),
        geom="point",
        part="summary",
    )
    parts, _ = built(ggplot(trial.observed, RECORDS) + stat + geom_point())
    assert sorted(parts["summary"]["y"]) == sorted(pc.vpc(*trial, pred="PRED").summary["median"])


def test_labels_and_restyling(trial):
    check = pc.vpc(*trial, pred="PRED", by="DOSE", bins=1)
    parts, figure = built(
        pc.plot(check, y_label="Concentration (mg/L)", labels={"DOSE": "Dose"})
        + scale_fill_manual(["#111111", "#222222"])
    )
    assert {
        "Prediction-corrected concentration (mg/L)",
        "Dose = 50",
        "Observed",
        "5th and 95th percentiles",
    } <= texts(figure)
    assert set(parts["ribbon"]["fill"]) == {"#111111", "#222222"}
    assert (parts["ribbon"].groupby("group")["x"].nunique() == 2).all()
    plain = ggplot(trial.observed, RECORDS) + pc.geom_vpc(trial.simulated)
    assert "Prediction-corrected DV" in texts(built(plain)[1])
    assert "Mine" in texts(built(plain + labs(y="Mine"))[1])


def test_endpoints_get_panels(trial):
    both = [pd.concat([t.assign(DVID=1), t.assign(DVID=2)]).sort_index(kind="stable") for t in trial]
    assert {"DVID = 1", "DVID = 2"} <= texts(built(ggplot(both[0], RECORDS) + pc.geom_vpc(both[1]))[1])


def test_horizon_facets_share_or_split_the_cohort(cohort):
    history, predictions = cohort
    models = pd.concat([predictions.assign(fit="a"), predictions.assign(fit="b", probability=1 / 3)]).rename(
        columns={"state": "to"}
    )
    mapping = aes("horizon", "probability", subject="id", state="to", model="fit", color="fit")
    plot = (
        ggplot(models, mapping)
        + pc.geom_horizon_error(history)
        + pc.geom_at_risk(history)
        + facet_grid("stage", "to")
        + ylim(-0.1, 0.1)
    )
    expected = pc.horizon_error(history, pc.Predictions(models, state="to", model="fit"), by="stage").summary
    assert_same(pc.plot_data(plot), expected)
    parts = built(plot)[0]
    points = pd.concat([parts["points"], parts["thin"]])
    assert (points["PANEL"].nunique(), points["color"].nunique(), sorted(points["y"])) == (
        9,
        2,
        sorted(expected["error"]),
    )


def test_given_estimates_in_the_grammar():
    table = pd.DataFrame({"month": [6, 12], "seen": [0.12, 0.25], "predicted": [0.1, 0.22]})
    parts, figure = built(ggplot(table, aes("month", observed="seen")) + pc.geom_horizon_error())
    assert list(parts["points"]["y"]) == pytest.approx([0.02, 0.03])
    assert {"↑ Underprediction", "↓ Overprediction"} <= texts(figure)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("scores", {}),
        ("calibration", {"horizons": [4]}),
        ("subgroup_error", {"subgroups": "stage", "horizons": [4]}),
        ("pseudo_residuals", {"covariate": "age", "horizons": [4]}),
    ],
)
def test_cohort_geoms_equal_their_functions(cohort, name, options):
    plot = ggplot(cohort.predictions, PREDICTIONS) + getattr(pc, f"geom_{name}")(cohort.history, **options)
    assert_same(pc.plot_data(plot), getattr(pc, name)(*cohort, **options).summary)
    assert len(built(plot)[1].axes) == (9 if name == "scores" else 3)


@pytest.mark.parametrize(
    ("geom", "name", "study"),
    [
        ("categorical_vpc", "categorical_vpc", "score"),
        ("event_vpc", "event_vpc", "event"),
        ("npde", "npde", "pk"),
        ("npde_qq", "npde", "pk"),
        ("npc", "npc", "pk"),
    ],
)
def test_simulation_geoms_equal_their_functions(geom, name, study):
    observed, simulated = getattr(simulate, f"{study}_study")(30, 30)
    observed = observed.assign(HALF=observed["ID"] % 2)
    plot = ggplot(observed, aes("TIME", "DV")) + getattr(pc, f"geom_{geom}")(simulated) + facet_wrap("HALF")
    assert_same(pc.plot_data(plot), getattr(pc, name)(observed, simulated, by="HALF").summary)
    assert len(built(plot)[1].axes) == {"categorical_vpc": 8, "npc": 4}.get(geom, 2)


@pytest.mark.parametrize("name", ["label", "source", "group", "size", "series"])
def test_a_stratum_may_have_the_name_of_an_aesthetic(trial, name):
    parts, _ = built(
        pc.plot(pc.vpc(trial.observed.rename(columns={"SEX": name}), trial.simulated, by=name, bins=EDGES))
    )
    assert (len(parts["observed"]), parts["observed"]["group"].nunique(), len(parts["counts"])) == (24, 6, 8)


def test_constants_reach_the_parts_that_have_them(trial):
    parts, _ = built(
        ggplot(trial.observed, RECORDS) + pc.geom_vpc(simulated=trial.simulated, fill="red", color="blue")
    )
    assert (set(parts["ribbon"]["fill"]), set(parts["observed"]["color"])) == ({"red"}, {"blue"})
    assert "blue" not in {*parts["edges"]["color"], *parts["ribbon"]["color"]}
