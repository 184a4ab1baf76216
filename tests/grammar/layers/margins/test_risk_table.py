"""The numbers that are drawn, and where, against a count of the subjects' own times."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from figures import cohort, finished
from layout import drawn_texts, faults, in_points, words
from plotnine import (
    aes,
    coord_cartesian,
    coord_flip,
    coord_trans,
    element_text,
    facet_grid,
    facet_wrap,
    ggplot,
    labs,
    scale_x_continuous,
    scale_x_log10,
    scale_x_reverse,
    theme,
)  # fmt: skip

import predcheck as pc
from predcheck import simulate
from predcheck.checks.shared.keys import STATE, stratum_key
from predcheck.grammar.layers.margins.risk_rows import SERIES_COLUMN, at_risk_marks
from predcheck.grammar.layers.margins.risk_table import RiskTable


@cache
def study():
    observed, simulated = simulate.event_study(replicates=20)
    return observed.assign(SITE=np.where(observed["ID"] % 3, "North", "South")), simulated


def at_risk(times, **levels):
    subjects = study()[0].groupby("ID").last()
    for column, level in levels.items():
        subjects = subjects[subjects[column] == level]
    return [int((subjects["TIME"] >= time).sum()) for time in times]


def curves(**mapping):
    observed, simulated = study()
    return (
        ggplot(observed, aes("TIME", "DV", **mapping)) + pc.geom_event_vpc(simulated) + pc.theme_predcheck()
    )


def tables(plot):
    """For each panel with a table: its labels, and its rows as {place on the axis: number}."""
    figure = plot.draw()
    assert faults(figure) == []
    drawn = {text.artist: text for text in drawn_texts(figure)}
    found = {}
    for table in figure.findobj(RiskTable):
        ax = table.panel.ax
        along, across = (1, 0) if table.panel.is_flipped else (0, 1)
        labels = []
        rows = {}
        for text in (drawn[artist] for artist in table.get_children()):
            assert text.box.p1[across] < in_points(ax.bbox, figure).p0[across]
            if not text.label.isdigit():
                labels.append(text.label)
                continue
            place = ax.transData.inverted().transform(np.array([text.x, text.y]) * figure.dpi / 72)[along]
            rows.setdefault(text.artist.get_position()[across], {})[round(place, 2)] = int(text.label)
        found[figure.axes.index(ax)] = (labels, list(rows.values()))
    return found


def row(times, places=None, **levels):
    places = np.round(times if places is None else places, 2)
    return dict(zip(places, at_risk(times, **levels), strict=True))


@pytest.mark.parametrize(
    ("additions", "times", "places"),
    [
        ([scale_x_continuous(breaks=[0, 12, 24, 48])], [0, 12, 24, 48], None),
        ([scale_x_continuous(breaks=[-10, 0, 52, 70], limits=(-10, 70))], [0, 52, 70], None),
        ([scale_x_continuous(breaks=[0, 10, 20, 30], limits=(5, 25))], [10, 20], None),
        ([scale_x_continuous(breaks=[0, 10, 20, 40]), coord_cartesian(xlim=(5, 25))], [10, 20], None),
        ([scale_x_continuous(breaks=[0, 12, 48]), coord_flip()], [0, 12, 48], None),
        ([scale_x_log10(breaks=[1, 8, 52])], [1, 8, 52], np.log10([1, 8, 52])),
        ([scale_x_reverse(breaks=[0, 20, 52])], [0, 20, 52], [0, -20, -52]),
        ([scale_x_continuous(breaks=[4, 25], expand=(0, 0)), coord_trans(x="sqrt")], [4, 25], [2, 5]),
        ([scale_x_continuous(breaks=[0, 25]), labs(x="", caption="A note")], [0, 25], None),
        (
            [scale_x_continuous(breaks=[0, 25]), labs(x="", caption="A note"), theme(legend_position="none")],
            [0, 25],
            None,
        ),
    ],
)
def test_rows_follow_the_breaks(additions, times, places):
    rows = [row(times, places, ARM=arm) for arm in ("Active", "Placebo")]
    assert tables(curves(color="ARM") + additions) == {0: (["At risk", "Active", "Placebo"], rows)}


BREAKS = [0, 20, 40]


def test_each_column_has_the_rows_of_its_own_panels():
    plot = curves() + facet_grid("ARM", "SITE") + scale_x_continuous(breaks=BREAKS)
    rows = {
        site: [row(BREAKS, ARM=arm, SITE=site) for arm in ("Active", "Placebo")]
        for site in ("North", "South")
    }
    assert tables(plot) == {2: (["At risk", "Active", "Placebo"], rows["North"]), 3: ([], rows["South"])}


def test_columns_with_different_rows_each_have_labels():
    plot = curves() + facet_wrap(["ARM", "SITE"], ncol=3) + scale_x_continuous(breaks=BREAKS)
    found = tables(plot)
    assert found[3] == (
        ["At risk", "Active, North", "Placebo, South"],
        [row(BREAKS, ARM="Active", SITE="North"), row(BREAKS, ARM="Placebo", SITE="South")],
    )
    assert found[1] == (["At risk", "Active, South"], [row(BREAKS, ARM="Active", SITE="South")])


def test_with_free_x_each_axis_has_its_own_numbers():
    plot = curves() + facet_wrap("ARM", ncol=1, scales="free_x") + scale_x_continuous(breaks=BREAKS)
    assert tables(plot) == {
        0: (["At risk"], [row(BREAKS, ARM="Active")]),
        1: (["At risk"], [row(BREAKS, ARM="Placebo")]),
    }


def test_a_pooled_panel_has_a_pooled_row():
    plot = curves() + facet_grid(rows=["ARM"], margins=True) + scale_x_continuous(breaks=BREAKS)
    rows = [row(BREAKS, ARM="Active"), row(BREAKS, ARM="Placebo"), row(BREAKS)]
    assert tables(plot) == {2: (["At risk", "Active", "Placebo", "All"], rows)}


def test_a_row_is_named_if_another_panel_has_none():
    check = pc.event_vpc(*study(), by="ARM")
    only_active = pc.stat_event_vpc(check, part="at_risk", only=pd.DataFrame({"ARM": ["Active"]}))
    plot = ggplot() + pc.geom_event_vpc(check, at_risk=False) + only_active + facet_wrap("ARM", ncol=1)
    assert tables(plot + scale_x_continuous(breaks=BREAKS)) == {
        1: (["At risk", "Active"], [row(BREAKS, ARM="Active")])
    }


def test_rows_stay_aligned_in_a_composition():
    left = curves(color="ARM") + scale_x_continuous(breaks=BREAKS)
    right = curves() + scale_x_continuous(breaks=[0, 52]) + theme(figure_size=(2, 9))
    found = tables((left | right) / (finished("npc") + theme(figure_size=(7, 7))))
    assert list(found.values()) == [
        (["At risk", "Active", "Placebo"], [row(BREAKS, ARM="Active"), row(BREAKS, ARM="Placebo")]),
        (["At risk"], [row([0, 52])]),
    ]


def test_crowded_breaks_are_thinned_evenly():
    [numbers] = tables(curves() + scale_x_continuous(breaks=range(53)) + theme(figure_size=(3.3, 3)))[0][1]
    assert len(numbers) > 4
    assert len(set(np.diff(list(numbers)))) == 1
    assert numbers == row(list(numbers))


def test_rows_have_the_users_names_however_long():
    names = {"Active": "Those who were given the active treatment at the higher dose", "Placebo": "None"}
    labels, _ = tables(finished("event", value_labels={"ARM": names}, columns=1, width=3.3))[1]
    assert " ".join(labels) == f"At risk {names['Active']} None"


@pytest.mark.parametrize(("breaks", "horizons"), [([2, 4, 6], [2, 4, 6]), ([1.5, 3, 4.5], [1, 2, 4, 6])])
def test_states_and_models_share_the_numbers_at_their_horizons(breaks, horizons):
    history, predictions = cohort()
    check = pc.horizon_error(history, {"A": predictions, "B": predictions}, horizons=[1, 2, 4, 6])
    plot = ggplot() + pc.geom_horizon_error(check) + pc.geom_at_risk(check) + pc.theme_predcheck()
    numbers = check.summary.groupby("horizon")["n_at_risk"].first()[horizons].to_dict()
    assert tables(plot + scale_x_continuous(breaks=breaks)) == {0: (["At risk (all panels)"], [numbers])}


def test_text_follows_the_theme_and_the_groups():
    plot = curves(color="ARM") + theme(axis_text=element_text(size=10, family="DejaVu Serif", color="purple"))
    figure = plot.draw()
    assert "At risk" in words(figure)
    texts = figure.findobj(RiskTable)[0].get_children()
    assert {(text.get_fontsize(), *text.get_fontfamily()) for text in texts} == {(8.5, "DejaVu Serif")}
    assert texts[0].get_color() == "purple"
    assert len({text.get_color() for text in texts[1:]}) == 2


def test_a_curve_is_read_between_its_times_and_given_numbers_are_not():
    table = pd.DataFrame({"ARM": "A", "state": "Dead", "time": [8.0, 2.0], "n": [3, 5]})
    times = np.array([-1, 0, 2, 2.1, 8 + 1e-12, 9])
    for is_curve, numbers in ((True, [None, 5, 5, 3, 3, 0]), (False, [None, None, 5, None, 3, None])):
        marks = at_risk_marks(table, [stratum_key("ARM"), STATE], time="time", number="n", is_curve=is_curve)
        assert marks.table[SERIES_COLUMN].iloc[0].at(times) == numbers
