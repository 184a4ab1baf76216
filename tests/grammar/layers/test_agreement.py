"""Styling a part never changes a number, and the layers of a plot draw one check."""

import numpy as np
import pytest
from drawn import EDGES, OBSERVED, SIMULATED, Drawn, records, vpc_layers, vpc_stat
from helpers import assert_same, refused
from plotnine import aes, facet_wrap, ggplot, scale_color_manual

import predcheck as pc

POOLED = pc.vpc(OBSERVED, SIMULATED, pred="PRED", bins=EDGES)
BY_SEX = pc.vpc(OBSERVED, SIMULATED, pred="PRED", bins=EDGES, by="SEX")
DOSE_COLOURS = {50: "#ff0000", 150: "#00ff00", 400: "#0000ff"}


def assert_points_by_dose(drawn, check):
    points = drawn["points"].sort_values(["subject", "x"])
    expected = check.records.assign(dose=OBSERVED["DOSE"].to_numpy()[check.record_rows])
    expected = expected.sort_values(["subject", "x"])
    assert list(points["y"]) == list(expected["corrected"])
    assert list(points["color"]) == list(expected["dose"].map(DOSE_COLOURS))


@pytest.mark.parametrize(
    ("points", "points_first"),
    [
        (pc.geom_vpc_points(SIMULATED, aes(color="DOSE", pred="PRED"), bins=EDGES), False),
        (pc.geom_vpc_points(SIMULATED, aes(color="DOSE")), True),
        (pc.geom_vpc_points(aes(color="DOSE")), False),
        (pc.geom_vpc_points(aes(color=OBSERVED["DOSE"].to_numpy())), True),
    ],
    ids=["all stated", "no options", "no source", "an array"],
)
def test_coloured_points_are_those_of_the_pooled_check(points, points_first):
    summaries = vpc_layers(aes(pred="PRED"), points=False)
    plot = records() + ([*points, *summaries] if points_first else [*summaries, *points])
    drawn = Drawn(plot + scale_color_manual(DOSE_COLOURS))
    assert_points_by_dose(drawn, POOLED)
    assert drawn.key_colours("400") == {"#0000ff"}
    assert_same(pc.plot_data(plot), POOLED.summary)


def test_colours_reach_the_right_records_in_strata_and_after_a_filter():
    options = {"pred": "PRED", "filter": "TIME > 1"}
    plot = records() + vpc_layers(points=False, **options) + pc.geom_vpc_points(aes(color="DOSE"))
    drawn = Drawn(plot + facet_wrap("SEX") + scale_color_manual(DOSE_COLOURS))
    assert_points_by_dose(drawn, pc.vpc(OBSERVED, SIMULATED, bins=EDGES, by="SEX", **options))


def test_a_finished_results_points_are_coloured_from_the_table_that_was_checked():
    figure = pc.plot(POOLED, points=False)
    points = pc.geom_vpc_points(POOLED, aes(color="DOSE"), OBSERVED)
    assert_points_by_dose(Drawn(figure + points + scale_color_manual(DOSE_COLOURS)), POOLED)
    for table in (None, OBSERVED.sort_values("TIME")):
        with refused("the table that was checked"):
            (figure + pc.geom_vpc_points(POOLED, aes(color="DOSE"), table)).draw()


@pytest.mark.parametrize(("aesthetic", "column"), [("shape", "SEX"), ("size", "WT"), ("alpha", "WT")])
def test_what_bands_cannot_show_styles_only_the_points(aesthetic, column):
    plot = records(pred="PRED", **{aesthetic: column}) + vpc_layers()
    drawn = Drawn(plot)
    assert sorted(drawn["observed"]["y"]) == sorted(POOLED.summary["observed"])
    assert drawn["points"][aesthetic].nunique() == OBSERVED[column].nunique()


@pytest.mark.parametrize("data", [lambda table: table[table["ID"] == 3], OBSERVED[OBSERVED["ID"] == 3]])
def test_a_selection_of_points_keeps_its_corrections(data):
    drawn = Drawn(records(pred="PRED") + vpc_layers(points=False) + pc.geom_vpc_points(SIMULATED, data=data))
    assert list(drawn["points"]["y"]) == list(POOLED.records.query("subject == 3")["corrected"])


def test_points_of_another_table_are_drawn_as_they_are():
    other_study = OBSERVED.head(20).assign(DV=7.0)
    drawn = Drawn(records() + vpc_layers(points=False) + pc.geom_vpc_points(data=other_study))
    assert list(drawn["points"]["y"]) == [7.0] * 20


@pytest.mark.parametrize("part", ["points", "imputed"])
def test_npde_are_not_computed_anew_for_their_colours(part):
    layers = pc.geom_npde(SIMULATED, lloq=0.5, points=False)
    drawn = Drawn(records() + layers + pc.stat_npde(SIMULATED, aes(color="DOSE"), part=part))
    expected = pc.npde(OBSERVED, SIMULATED, lloq=0.5).records
    expected = expected[expected["imputed"] == (part == "imputed")]
    np.testing.assert_array_equal(drawn[part]["y"], expected["npde"])
    assert drawn[part]["color"].nunique() > 1


def test_lines_take_the_strata_options_and_colours_of_their_bands():
    band = pc.geom_vpc_band(SIMULATED, aes(fill="SEX", pred="PRED"), bins=EDGES)
    drawn = Drawn(records() + pc.geom_vpc_lines(SIMULATED) + band)
    assert sorted(drawn["observed"]["y"]) == sorted(BY_SEX.summary["observed"])
    assert drawn.by("observed", "_by_SEX", "color") == drawn.by("ribbon", "_by_SEX", "fill")


def test_lines_of_strata_are_refused_over_pooled_bands():
    plot = records(pred="PRED") + pc.geom_vpc_band(SIMULATED, bins=EDGES)
    with refused("split by SEX, but the bands are not"):
        (plot + pc.geom_vpc_lines(SIMULATED, aes(color="SEX"))).draw()
    drawn = Drawn(plot + pc.geom_vpc_lines(SIMULATED, aes(color="SEX"), by="SEX"))
    assert sorted(drawn["ribbon"]["ymax"]) == sorted(POOLED.summary["upper"])
    assert sorted(drawn["observed"]["y"]) == sorted(BY_SEX.summary["observed"])


def test_a_part_that_is_drawn_twice_compares_checks_on_purpose():
    drawn = Drawn(records(pred="PRED") + vpc_stat() + vpc_stat(aes(color="SEX")))
    assert sorted(drawn["observed"]["y"]) == sorted(
        [*POOLED.summary["observed"], *BY_SEX.summary["observed"]]
    )


def test_a_later_layers_options_leave_the_bands_alone():
    plot = ggplot(OBSERVED) + vpc_layers(pred="PRED") + pc.stat_vpc(SIMULATED, geom="point", quantiles=[0.25])
    drawn = Drawn(plot)
    assert sorted(drawn["ribbon"]["ymax"]) == sorted(POOLED.summary["upper"])
    expected = pc.vpc(OBSERVED, SIMULATED, pred="PRED", bins=EDGES, quantiles=[0.25])
    assert list(drawn["summary"]["y"]) == list(expected.summary["observed"])


def test_points_coloured_by_the_strata_of_their_check_share_a_panel():
    drawn = Drawn(records() + pc.geom_vpc_points(BY_SEX, aes(color="SEX")))
    assert (drawn["points"]["PANEL"].nunique(), drawn["points"]["color"].nunique()) == (1, 2)
