import numpy as np
import pytest
from drawn import EDGES, Drawn, models, records, vpc_layers
from plotnine import position_dodge, scale_x_log10

import predcheck as pc


def shifts(drawn, part, place=lambda horizon: horizon):
    marks = drawn[part]
    return (
        marks.assign(shift=(marks["x"] - place(marks["horizon"])).round(9)).groupby("model")["shift"].unique()
    )


def test_a_model_moves_alike_in_every_part():
    drawn = Drawn(models(position=position_dodge(0.4)))
    for part in ("band", "bars", "line", "points"):
        assert shifts(drawn, part).map(list).to_dict() == {"Old": [-0.1], "New": [0.1]}
    assert drawn.values("zero", "x") == {-np.inf}


def test_the_usual_width_parts_the_models_on_a_log_axis():
    drawn = Drawn(models(pc.geom_scores, position="dodge") + scale_x_log10())
    (left,), (right,) = shifts(drawn, "points", np.log10)[["Old", "New"]]
    assert left == -right < 0
    assert right < np.diff(np.log10(np.unique(drawn["points"]["horizon"]))).min() / 2
    assert list(shifts(drawn, "bars", np.log10)["New"]) == [right]


def test_marks_that_models_share_stay_in_place():
    observed = Drawn(models(pc.geom_horizon_curves, position="dodge"))["points"]
    assert list(observed["x"]) == list(observed["horizon"])


def test_quantiles_are_not_groups():
    plot = records()
    dodged = Drawn(plot + vpc_layers(position=position_dodge(1)))
    assert list(dodged["observed"]["x"]) == list(Drawn(plot + vpc_layers())["observed"]["x"])


def test_boxes_share_their_bin_and_edges_stay():
    drawn = Drawn(records(color="SEX") + vpc_layers(bands="box", position="dodge"))
    boxes = drawn["box"].query("bin == 3").drop_duplicates("_by_SEX")
    assert boxes[["xmin", "xmax"]].to_numpy().tolist() == [[5, 7.5], [7.5, 10]]
    assert sorted(drawn.values("edges", "x")) == pytest.approx(EDGES)


def test_a_forest_plots_estimates_are_never_moved():
    plot = models(pc.geom_subgroup_error, horizons=[2], subgroups=["stage"], position=position_dodge(0.5))
    points = Drawn(plot)["points"]
    assert list(points["x"]) == list(points["error"])
