import numpy as np
import polars as pl
import pytest
from figures import RECORDS, assert_draws, built
from helpers import EDGES, matrix_of, refused
from plotnine import (
    aes,
    facet_wrap,
    ggplot,
)

import predcheck as pc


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


def test_layers_share_one_computation_and_never_copy_the_replicates(trial, monkeypatch):
    sources = []

    def recording_vpc(observed, simulated, **options):
        sources.append(simulated)
        return pc.vpc(observed, simulated, **options)

    monkeypatch.setattr(pc.stat_vpc, "check", staticmethod(recording_vpc))
    matrix = matrix_of(trial)
    built(
        ggplot(trial.observed, RECORDS)
        + pc.geom_vpc_band(matrix)
        + pc.geom_vpc_lines(matrix)
        + pc.geom_vpc_counts(matrix)
        + facet_wrap("SEX")
    )
    assert len(sources) == 1
    assert sources[0] is matrix
