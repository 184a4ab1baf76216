"""Counts, notes and the censored strip, as they are drawn."""

import numpy as np
import pytest
from figures import EDGES, finished, in_grammar, pk, vpc
from layout import drawn_texts, faults, words
from matplotlib.colors import to_hex
from matplotlib.lines import Line2D
from plotnine import (
    aes,
    coord_cartesian,
    coord_flip,
    element_rect,
    element_text,
    facet_wrap,
    ggplot,
    scale_y_log10,
    scale_y_reverse,
    theme,
)  # fmt: skip

import predcheck as pc
from predcheck.grammar.layers.margins.edge_text import NO_ROOM_NOTE
from predcheck.grammar.layers.margins.margin import InnerMargin

BELOW = "Below the lower limit"


def counts(figure):
    """Each panel's counts in order along the axis, with their Text artists."""
    assert faults(figure) == []
    panels = []
    for ax in figure.axes:
        [margin] = [margin for margin in ax.findobj(InnerMargin) if margin.at_top]
        panels.append(
            sorted(margin.get_children(), key=lambda text: margin.as_drawn(*text.get_position())[0])
        )
    return panels


def numbers(texts):
    return [int(text.get_text().removeprefix("n=")) for text in texts]


def sized(check, width, height=4):
    return (
        ggplot()
        + pc.geom_vpc(check, points=False)
        + pc.theme_predcheck()
        + theme(figure_size=(width, height))
    )


def test_crowded_counts_are_staggered_then_turned_and_all_stay():
    check = vpc()
    looks = []
    for width in (14, 4, 2):
        [texts] = counts(sized(check, width).draw())
        assert numbers(texts) == list(check.bins["n"])
        looks.append((len({text.get_position()[1] for text in texts}), texts[0].get_rotation()))
    assert looks[:2] == [(1, 0), (2, 0)]
    assert looks[2][1] == 90


def test_counts_stand_at_their_bins():
    check = vpc()
    figure = sized(check, 14).draw()
    [texts] = counts(figure)
    low, high = figure.axes[0].get_xlim()
    places = [low + (high - low) * text.get_position()[0] for text in texts]
    assert places == pytest.approx(list(check.bins["x"]), abs=0.1)


def test_if_one_panels_counts_do_not_fit_all_give_way_to_a_note():
    check = vpc(by="SEX", bins={"Female": 2, "Male": "equal_count:40"}, min_count=1)
    first, second = counts(sized(check, 3.3).draw())
    assert " ".join(text.get_text() for text in reversed(first)) in (NO_ROOM_NOTE, "counts No room for the")
    assert second == []


def test_counts_are_sized_from_their_own_panel():
    check = vpc()
    figure = ((sized(check, 14) | sized(check, 14) | sized(check, 14)) & theme(figure_size=(7, 4))).draw()
    assert [numbers(texts) for texts in counts(figure)] == [list(check.bins["n"])] * 3


def test_flipped_and_zoomed_counts():
    check = vpc()
    [texts] = counts((sized(check, 4, 5) + coord_flip()).draw())
    assert (numbers(texts), texts[0].get_rotation()) == (list(check.bins["n"]), 0)

    figure = (sized(check, 4) + coord_cartesian(xlim=(5, 15), ylim=(1, 2), expand=False)).draw()
    [texts] = counts(figure)
    assert numbers(texts) == list(check.bins.loc[check.bins["x"].between(5, 15), "n"])
    assert texts[0].get_text().startswith("n=")
    ax = figure.axes[0]
    top_of_data = ax.transData.transform((0, 2))[1]
    assert [band.get_clip_box().y1 for band in ax.collections] == pytest.approx(
        [top_of_data] * len(ax.collections)
    )
    assert min(text.get_window_extent().y0 for text in texts) > top_of_data


@pytest.mark.parametrize(("background", "color"), [("ivory", "navy"), ("#333333", "white")])
def test_margin_text_follows_the_theme(background, color):
    style = theme(
        axis_text=element_text(size=10, family="DejaVu Serif", color="navy"),
        panel_background=element_rect(fill=background),
    )
    figure = (sized(vpc(lloq=0.4), 9) + style).draw()
    texts = [
        text.artist for text in drawn_texts(figure) if text.label == BELOW or text.label.startswith("n=")
    ]
    assert [(text.get_fontsize(), text.get_fontfamily(), to_hex(text.get_color())) for text in texts] == [
        (8.5, ["DejaVu Serif"], to_hex(color))
    ] * 2
    assert not figure.axes[0].patches  # Nothing hides the background.


@pytest.mark.parametrize(
    ("addition", "arrow"), [(coord_cartesian(), "↑"), (scale_y_reverse(), "↓"), (coord_flip(), "↓")]
)
def test_arrows_point_the_way_of_the_error(addition, arrow):
    """Flipped text has its top at the left, so there ↓ points to the right."""
    figure = (finished("horizon_given") + addition).draw()
    assert f"{arrow} Underprediction" in words(figure)
    assert faults(figure) == []


def strip_values(figure, marker):
    """The fractions that have this marker, read from the first panel's ticks as a reader would."""
    assert faults(figure) == []
    ax = figure.axes[0]
    [strip] = [margin for margin in ax.findobj(InnerMargin) if margin.tick_labels]
    axis = strip.as_drawn(ax.xaxis, ax.yaxis)[1]
    ticks = {
        label.get_text(): place
        for label, place in zip(axis.get_ticklabels(), axis.get_ticklocs(), strict=True)
    }
    ticks = {float(label[:-1]) / 100: place for label, place in ticks.items() if label.endswith("%")}
    fractions = []
    for line in strip.findobj(Line2D):
        is_open = line.get_markerfacecolor() == "none"
        if (line.get_marker(), is_open) == marker:
            places = (ax.transAxes + ax.transData.inverted()).transform(line.get_xydata())
            fractions += list(np.interp(strip.as_drawn(*places.T)[1], list(ticks.values()), list(ticks)))
    return fractions, max(ticks)


@pytest.mark.parametrize("addition", [None, scale_y_log10(), coord_flip(), coord_cartesian(ylim=(2, 3))])
def test_the_strip_shows_the_fractions_and_marks_those_outside(addition):
    check = pc.vpc(*pk(clearance=1.4), lloq=0.4, bins=EDGES)
    table = check.fractions
    is_diamond = table["global_position"].isin(["below", "above"])
    is_ring = table["position"].isin(["below", "above"]) & ~is_diamond
    assert is_diamond.any()
    figure = (sized(check, 6, 5) + addition).draw()
    observed, axis_end = strip_values(figure, ("o", False))
    assert observed == pytest.approx(list(table["observed"]))
    assert strip_values(figure, ("D", True))[0] == pytest.approx(list(table["observed"][is_diamond]))
    assert strip_values(figure, ("o", True))[0] == pytest.approx(list(table["observed"][is_ring]))
    assert 0 <= axis_end - table[["observed", "upper"]].max(axis=None) < 0.1


def test_a_lone_bin_is_marked_once():
    check = pc.vpc(*pk(clearance=1.4), lloq=0.4, bins=1)
    assert strip_values(sized(check, 5).draw(), ("D", True))[0] == pytest.approx(
        list(check.fractions["observed"])
    )


def test_no_strip_where_nothing_is_censored():
    drawn = words(in_grammar(lloq=0.4, uloq=1e6).draw())
    assert BELOW in drawn
    assert "Above the upper limit" not in drawn


@pytest.mark.parametrize(("scales", "titles"), [("free_y", [BELOW]), ("fixed", [f"{BELOW}: none", BELOW])])
def test_a_panel_without_censoring_has_a_strip_only_to_share_its_axis(scales, titles):
    observed, simulated = pk()
    observed = observed.assign(LOQ=np.where(observed["SEX"] == "Male", 0.4, np.nan))
    plot = ggplot(observed, aes("TIME", "DV")) + pc.geom_vpc(simulated, lloq="LOQ", bins=EDGES)
    figure = (plot + facet_wrap("SEX", scales=scales) + pc.theme_predcheck()).draw()
    assert [word for word in words(figure) if word.startswith("Below")] == titles
    assert (figure.axes[0].get_ylim() == figure.axes[1].get_ylim()) == (scales == "fixed")


def test_laying_out_again_changes_nothing_and_resizing_fits_anew():
    figure = finished("vpc_censored").draw()

    def places():
        texts = drawn_texts(figure)
        return [text.label for text in texts], [text.box.extents for text in texts]

    first_labels, first_boxes = places()
    size = figure.get_size_inches()
    figure.set_size_inches(3.3, 5)
    assert faults(figure) == []
    figure.set_size_inches(size)
    labels, boxes = places()
    assert labels == first_labels
    np.testing.assert_allclose(boxes, first_boxes, rtol=0, atol=0.1)


def test_drawing_twice_gives_one_row_of_counts():
    check = vpc()
    plot = sized(check, 9)
    plot.draw()
    assert words(plot.draw()).count(f"n={check.bins['n'].iloc[0]}") == 1
