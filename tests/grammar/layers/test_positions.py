import numpy as np
import pytest
from figures import RECORDS, assert_draws, built, texts
from helpers import EDGES
from plotnine import (
    aes,
    coord_cartesian,
    coord_flip,
    coord_trans,
    element_blank,
    ggplot,
    labs,
    scale_x_log10,
    scale_y_log10,
    scale_y_reverse,
    scale_y_sqrt,
    theme,
    xlim,
    ylim,
)

import predcheck as pc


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


def dose_response(trial):
    observed, simulated = trial
    observed = observed.assign(AMOUNT=observed["DOSE"] - 50)
    return ggplot(observed, aes("AMOUNT", "DV")) + pc.geom_vpc(simulated, bins="AMOUNT") + scale_x_log10()


def test_what_a_log_axis_leaves_out_is_written_under_the_caption(trial):
    n_on_placebo = (trial.observed["DOSE"] == 50).sum()
    plot = dose_response(trial) + labs(caption="Study 1")
    plot.draw()
    assert f"Study 1\nNot shown on this x axis: summaries at 0; {n_on_placebo} records" in texts(plot.draw())


def test_without_captions_that_is_a_warning(trial):
    with pytest.warns(UserWarning, match="Not shown on this x axis") as warned:
        (dose_response(trial) + theme(plot_caption=element_blank())).draw()
    assert sum("Not shown" in str(warning.message) for warning in warned) == 1


def test_nothing_is_written_where_nothing_is_left_out(trial):
    plot = ggplot(trial.observed, RECORDS) + pc.geom_vpc(trial.simulated, bins=EDGES) + scale_x_log10()
    assert not any("Not shown" in text for text in texts(plot.draw()))


def test_the_one_dose_beside_a_placebo_keeps_its_bands_on_a_log_axis(trial):
    observed = trial.observed.assign(AMOUNT=100.0 * (trial.observed["DOSE"] > 50))
    plot = ggplot(observed, aes("AMOUNT", "DV")) + pc.geom_vpc(trial.simulated, bins="AMOUNT")
    parts, _ = built(plot + scale_x_log10())
    for part in ("ribbon", "observed", "simulated"):
        assert list(parts[part].groupby("quantile")["x"].nunique()) == [2, 2, 2]
