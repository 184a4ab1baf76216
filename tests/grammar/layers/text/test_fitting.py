"""Titles, strips, ticks and ordinary legends in too little room. Every word stays."""

import numpy as np
import pytest
from figures import finished, in_grammar, pk
from layout import drawn_texts, faults, words
from plotnine import (
    aes,
    element_text,
    facet_grid,
    geom_point,
    labs,
    scale_x_continuous,
    scale_y_continuous,
    theme,
)

import predcheck as pc

LONG = "words that are too many for one line of a narrow figure"
NARROW = [pc.theme_predcheck(), theme(figure_size=(3.3, 5))]


def fitted(plot):
    figure = plot.draw()
    assert faults(figure) == []
    return figure


def test_titles_wrap_and_keep_their_words():
    titles = {name: f"{name} has {LONG}" for name in ("title", "subtitle", "caption", "x", "y")}
    assert set(titles.values()) <= set(words(fitted(in_grammar() + labs(**titles) + NARROW)))


def test_what_fits_is_left_alone():
    figure = fitted(in_grammar() + labs(title="Two\nlines", x=r"$\alpha + \beta$"))
    assert {"Two\nlines", r"$\alpha + \beta$"} <= {text.label for text in drawn_texts(figure)}


def test_strips_wrap_on_both_sides_and_stay_equally_tall():
    def longer(level):
        return f"{level} has {LONG}" if level in ("Male", "False") else level

    figure = fitted(in_grammar(counts=False) + facet_grid("WT > 70", "SEX", labeller=longer) + NARROW)
    assert {longer("Male"), longer("False"), "Female"} <= set(words(figure))
    strips = [text.artist for text in drawn_texts(figure) if text.label.startswith(("Male", "Female"))]
    heights = [strip.patch.get_window_extent(figure.canvas.get_renderer()).height for strip in strips]
    assert heights[0] == pytest.approx(heights[1])


def test_numbers_on_an_axis_are_thinned_evenly_and_ticks_stay():
    scales = [scale_x_continuous(breaks=range(25)), scale_y_continuous(breaks=np.arange(0, 10, 0.125))]
    [ax] = fitted(in_grammar() + scales + NARROW).axes
    assert len(ax.get_xticks()) == 25
    for axis in (ax.xaxis, ax.yaxis):
        labels = [label.get_text() for label in axis.get_ticklabels()]
        shown = {
            place: float(label) for place, label in zip(axis.get_ticklocs(), labels, strict=True) if label
        }
        assert list(shown) == pytest.approx(list(shown.values()), abs=0.01)
        assert len(shown) > 5
        assert len(set(np.diff(list(shown)))) == 1


@pytest.mark.parametrize(("n_visits", "rotation"), [(4, 0), (12, 90)])
def test_names_on_an_axis_are_wrapped_or_turned_and_never_left_out(n_visits, rotation):
    names = [f"Visit number {number}" for number in range(n_visits)]
    scale = scale_x_continuous(breaks=np.linspace(2, 26, n_visits), labels=names)
    figure = fitted(in_grammar() + scale + NARROW)
    assert set(names) <= set(words(figure))
    assert {label.get_rotation() for label in figure.axes[0].get_xticklabels()} == {rotation}


def test_the_users_own_slant_stays():
    figure = (in_grammar() + NARROW + theme(axis_text_x=element_text(rotation=45))).draw()
    drawn_texts(figure)
    assert {label.get_rotation() for label in figure.axes[0].get_xticklabels()} == {45}


def test_neighbouring_axes_move_apart():
    scale = scale_x_continuous(breaks=[0, 30], labels=["0.000", "30.000"], limits=(0, 30), expand=(0, 0))
    drawn = words(fitted(finished("vpc_censored") + scale))
    assert (drawn.count("0.000"), drawn.count("30.000")) == (2, 2)


@pytest.mark.parametrize("box", ["vertical", "horizontal"])
@pytest.mark.parametrize("name", ["Site {}", "Site {} has a longer name", "Site {} has " + LONG])
def test_an_ordinary_legend_is_set_in_fewer_columns(name, box):
    sites = [name.format(number) for number in range(5)]
    records = pk().observed.head(5).assign(Hospital=sites)
    plot = in_grammar() + geom_point(aes(shape="Hospital"), records) + NARROW + theme(legend_box=box)
    assert {"Hospital", *sites} <= set(words(fitted(plot)))


def test_the_theme_is_left_as_it_was():
    plot = finished("event", columns=1, value_labels={"ARM": {"Active": "The active treatment"}})
    margin = plot.theme.getp("plot_margin_left")
    fitted(plot)
    assert plot.theme.getp("plot_margin_left") == margin


def test_a_colour_bar_is_long_enough_for_its_labels():
    plot = in_grammar() + geom_point(aes(color="WT * 100")) + NARROW
    assert len([word for word in words(fitted(plot)) if word.endswith("000")]) >= 2


def test_the_titles_of_small_square_panels_do_not_squeeze_them_out():
    check = pc.goodness_of_fit(pk().observed, by="SEX")
    figure = fitted(pc.plot(check, columns=4, y_label="A long name without any unit"))
    assert min(ax.bbox.width / figure.dpi for ax in figure.axes) > 0.6
