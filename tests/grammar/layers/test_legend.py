"""The one legend, and the looks of the marks that it lists."""

import pandas as pd
import pytest
from drawn import Drawn, models, records, vpc_layers
from helpers import refused
from layout import faults
from matplotlib.colors import to_hex
from plotnine import (
    aes,
    geom_hline,
    geom_rect,
    guide_legend,
    guides,
    labs,
    scale_color_brewer,
    scale_color_grey,
    scale_color_manual,
    scale_fill_brewer,
    scale_fill_manual,
    scale_linetype_manual,
    scale_shape_manual,
    theme,
)

import predcheck as pc
from predcheck.grammar.layers.default_scales import default_scale
from predcheck.grammar.layers.legend_layout import LegendBox, _narrowest_columns

LIMITS = pd.DataFrame({"level": [1, 4], "name": ["A limit", "Toxic"], "start": [0, 10], "stop": [5, 15]})
RED, GREEN, BLUE = "#ff0000", "#00ff00", "#0000ff"


def looks(drawn):
    parts = {"observed": "linetype", "simulated": "linetype", "ribbon": "fill", "outside": "shape"}
    return {part: list(drawn[part][aesthetic]) for part, aesthetic in parts.items()}


@pytest.mark.parametrize(
    "addition",
    [
        [geom_hline(aes(yintercept="level", linetype="name"), LIMITS)],
        [geom_hline(aes(yintercept="level", linetype="name"), LIMITS), scale_linetype_manual([":", "-."])],
        [geom_rect(aes(xmin="start", xmax="stop", fill="name"), LIMITS, ymin=0, ymax=1, inherit_aes=False)],
    ],
    ids=["line types", "their own scale", "fills"],
)
def test_other_layers_mappings_leave_our_marks_and_keys_alone(addition):
    plot = records() + vpc_layers()
    alone, together = Drawn(plot), Drawn(plot + addition)
    assert looks(together) == looks(alone)
    assert list(together.keys) == [*alone.keys, "A limit", "Toxic"]
    assert len(together.keys["Toxic"]) == 1


def test_a_users_scales_restyle_the_marks_by_their_released_names_and_order():
    plot = records() + vpc_layers()
    named = Drawn(plot + scale_fill_manual({"Median": RED}) + scale_linetype_manual({"Observed": "dotted"}))
    assert named.by("ribbon", "quantile", "fill")[0.5] == RED
    assert (named.values("observed", "linetype"), named.values("simulated", "linetype")) == (
        {"dotted"},
        {"dashed"},
    )
    assert sum(RED in named.key_colours(label) for label in named.keys) == 1

    listed = Drawn(plot + scale_fill_manual([RED, BLUE], labels=["Outer", "Middle"], name="Bands"))
    assert listed.by("ribbon", "quantile", "fill") == {0.05: RED, 0.5: BLUE, 0.95: RED}
    assert BLUE in listed.key_colours("Middle")
    assert "Bands" in listed.texts


def test_guides_hide_the_marks_of_their_aesthetic():
    keys = Drawn(records() + vpc_layers() + guides(fill="none")).keys
    assert "Observed median" in keys
    assert not any("95% interval" in label for label in keys)


def test_scale_marks_restyles_rewords_and_adds_up():
    drawn = Drawn(
        records()
        + vpc_layers()
        + pc.scale_marks(observed={"colour": (1, 0, 0)}, median_band={"fill": GREEN, "label": "Middle"})
        + pc.scale_marks(points={"color": BLUE, "label": "Data"}, simulated={"label": None}, name="Key")
        + labs(x="Time")
    )
    assert (drawn.values("observed", "color"), drawn.values("points", "color")) == ({RED}, {BLUE})
    assert drawn.by("ribbon", "quantile", "fill")[0.5] == GREEN
    assert (drawn.key_colours("Middle"), drawn.key_colours("Data")) == ({GREEN}, {BLUE})
    assert "Simulated" not in drawn.keys
    assert "Key" in drawn.texts


def test_scale_marks_chooses_and_orders_the_keys():
    plot = records() + vpc_layers()
    chosen = Drawn(plot + pc.scale_marks(breaks=["simulated", "observed_median"]))
    assert list(chosen.keys) == ["Simulated", "Observed median"]
    assert list(Drawn(models() + pc.scale_marks(guide=None)).keys) == ["Old", "New"]


def test_scale_marks_refuses_what_it_cannot_use():
    plot = records() + vpc_layers()
    with refused("Did you mean 'observed'"):
        (plot + pc.scale_marks(obseved={"color": RED})).draw()
    with refused("Did you mean 'color'"):
        pc.scale_marks(observed={"colr": RED})
    with refused("takes a dict"):
        pc.scale_marks(observed=RED)
    Drawn(plot + pc.scale_marks(censored={"color": RED}, if_drawn=True))


@pytest.mark.parametrize(
    ("geom", "options"),
    [
        (pc.geom_horizon_error, {}),
        (pc.geom_horizon_curves, {}),
        (pc.geom_scores, {}),
        (pc.geom_calibration, {"horizons": [2]}),
        (pc.geom_subgroup_error, {"horizons": [2], "subgroups": ["stage"]}),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_two_models_keep_every_key_and_differ_in_greyscale(geom, options):
    both = Drawn(models(geom, **options))
    one = Drawn(models(geom, data=lambda table: table[table["model"] == "Old"], **options))
    assert list(both.keys) == [*one.keys, "Old", "New"]
    assert all(both.keys.values())
    assert len(both.figure.findobj(LegendBox)) == 1

    def without_colour(model):
        lines = [symbol for symbol in both.keys[model] if hasattr(symbol, "get_marker")]
        return [(line.get_marker(), line.get_linestyle()) for line in lines]

    assert without_colour("Old") != without_colour("New")


def test_models_take_no_line_type_that_means_something_else():
    drawn = Drawn(models(pc.geom_horizon_curves))
    assert len(drawn.values("predicted", "linetype") - drawn.values("observed", "linetype")) == 2


def test_a_scale_that_names_the_models_gives_their_shapes():
    drawn = Drawn(models() + scale_shape_manual({"Old": "s", "New": "X"}))
    assert drawn.by("points", "model", "shape") == {"Old": "s", "New": "X"}


@pytest.mark.parametrize(
    ("mapping", "scale", "first_colour"),
    [
        (None, scale_color_manual([RED, BLUE]), RED),
        (None, scale_fill_manual({"New": RED, "Old": BLUE}), BLUE),
        (aes(color="model"), scale_fill_brewer(type="qual", palette="Dark2"), "#1b9e77"),
        (aes(fill="model"), scale_color_brewer(type="qual", palette="Dark2"), "#1b9e77"),
        (aes(color="model", fill="model"), scale_color_grey(start=0, end=0.5), "#000000"),
        (aes(color="model", fill="model"), scale_fill_manual([RED, BLUE]), RED),
    ],
)
def test_bands_and_lines_follow_one_scale(mapping, scale, first_colour):
    drawn = Drawn(models(mapping=mapping) + scale)
    colours = drawn.by("line", "model", "color")
    assert drawn.by("band", "model", "fill") == drawn.by("points", "model", "color") == colours
    assert colours["Old"] == to_hex(first_colour)
    assert {model: drawn.key_colours(model) for model in colours} == {
        model: {colour} for model, colour in colours.items()
    }


def test_each_of_two_scales_is_used():
    drawn = Drawn(models() + scale_color_manual([RED, BLUE]) + scale_fill_manual([GREEN, RED]))
    assert drawn.key_colours("Old") == {RED, GREEN}


def test_a_figures_own_scale_gives_way_without_a_warning():
    plot = models() + default_scale(scale_color_manual([RED, BLUE]))
    assert Drawn(plot).values("band", "fill") == {RED, BLUE}
    assert Drawn(plot + scale_color_manual([GREEN, RED])).values("band", "fill") == {GREEN, RED}
    assert Drawn(plot + scale_fill_manual([GREEN, RED])).values("line", "color") == {GREEN, RED}


@pytest.mark.parametrize(
    "title",
    [
        labs(color="Fit"),
        labs(fill="Fit"),
        guides(color=guide_legend("Fit")),
        guides(fill=guide_legend("Fit")),
    ],
    ids=["color", "fill", "guide of color", "guide of fill"],
)
def test_either_title_names_the_one_set_of_keys(title):
    drawn = Drawn(models() + title)
    assert {"Fit", "Model"} & drawn.texts == {"Fit"}
    assert len(drawn.keys["New"]) == 3  # A band, a line and a point.


def test_long_names_fit_a_single_column():
    names = ["The published model, with all of its covariates and interactions", "The same after an update"]
    plot = models() + scale_color_manual([RED, BLUE], labels=names) + pc.theme_predcheck()
    assert faults((plot + theme(figure_size=(3.35, 3.5))).draw()) == []


def test_long_labels_share_a_column():
    assert _narrowest_columns([1, 1, 9, 9, 1], most_rows=3) == [range(2), range(2, 5)]
    assert _narrowest_columns([5, 5, 5, 5], most_rows=3) == [range(2), range(2, 4)]


def test_a_plot_can_be_drawn_twice():
    plot = models() + scale_fill_manual([RED, BLUE])
    plot.draw()
    again = Drawn(plot)
    assert again.by("line", "model", "color") == {"Old": RED, "New": BLUE}


def test_a_line_is_drawn_in_its_bands_keys_unless_it_is_worded_or_alone():
    plot = records() + vpc_layers()
    keys = Drawn(plot).keys
    assert "Simulated" not in keys
    assert len(keys["Simulated median, 95% interval"]) == 2
    assert "Model" in Drawn(plot + pc.scale_marks(simulated={"label": "Model"})).keys
    assert "Simulated" in Drawn(plot + guides(fill="none")).keys
