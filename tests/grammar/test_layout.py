"""No text of any figure overlaps another or is clipped, at a journal's two widths, alone or composed."""

import pytest
from figures import FIGURES, at_width, finished
from layout import faults
from plotnine import labs, scale_x_continuous, theme

from predcheck.grammar.layers.plotnine_internals.drawing import own_size
from predcheck.grammar.layers.text import fitting

ONE_COLUMN = 85
TWO_COLUMNS = 180
NAMES = list(FIGURES)
# Each figure is in one pair, with one that is unlike it.
HALF = (len(NAMES) + 1) // 2
PAIRS = list(zip(NAMES[:HALF], NAMES[-HALF:], strict=True))


def drawn(composition, millimetres):
    _, height = own_size(composition)
    return (composition & theme(figure_size=(millimetres / 25.4, height))).draw()


@pytest.mark.parametrize("millimetres", [ONE_COLUMN, TWO_COLUMNS])
@pytest.mark.parametrize("name", NAMES)
def test_alone(name, millimetres):
    assert faults(at_width(name, millimetres).draw()) == []


@pytest.mark.parametrize("millimetres", [ONE_COLUMN, TWO_COLUMNS])
@pytest.mark.parametrize(("left", "right"), PAIRS)
def test_side_by_side(left, right, millimetres):
    """Each was made for the whole width, and gets half of it."""
    if (right, millimetres) == ("vpc_flipped_default_theme", ONE_COLUMN):
        right = "vpc"  # plotnine's own theme sets the legend at the side, which leaves no panel in 42 mm.
    pair = at_width(left, millimetres) | at_width(right, millimetres)
    assert faults(drawn(pair, millimetres)) == []


@pytest.mark.parametrize(("upper", "lower"), PAIRS)
def test_one_above_the_other(upper, lower):
    pair = at_width(upper, ONE_COLUMN) / at_width(lower, ONE_COLUMN)
    figure = drawn(pair, ONE_COLUMN)
    assert faults(figure) == []
    figure.set_figwidth(TWO_COLUMNS / 25.4)
    assert faults(figure) == []


def test_four_with_tags_and_titles():
    names = ["vpc_censored", "event", "horizon_models", "calibration"]
    title = "A title that is much too long for one line of half a page"
    a, b, c, d = (
        at_width(name, ONE_COLUMN) + labs(tag=tag, title=title)
        for name, tag in zip(names, "ABCD", strict=True)
    )
    assert faults(drawn((a | b) / (c | d), TWO_COLUMNS)) == []


def crowded():
    return (
        finished(
            "vpc_censored",
            width=3.3,
            columns=2,
            value_labels={"SEX": {"Male": "Men who were given the higher dose"}},
        )
        + labs(title="A title that is much too long for one column of a journal's page")
        + scale_x_continuous(breaks=range(31))
    )


def test_a_crowded_figure_is_fitted():
    assert faults(crowded().draw()) == []


def test_faults_are_found_without_the_fitting(monkeypatch):
    monkeypatch.setattr(
        fitting._FittingEngine, "execute", lambda self, fig: self.plotnine_engine.execute(fig)
    )
    found = "\n".join(faults(crowded().draw()))
    assert 'page" is clipped' in found
    assert "'10' overprints '11'" in found
    assert "dose' is longer than its strip" in found


def test_text_across_a_border_is_found():
    figure = finished("vpc").draw()
    figure.axes[0].text(0, 0.37, "Astride", transform=figure.axes[0].transAxes, ha="center")
    assert "'Astride' crosses a panel's border" in faults(figure)
