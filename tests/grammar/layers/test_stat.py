from figures import RECORDS, built
from helpers import assert_same, matrix_of, refused
from plotnine import aes, after_stat, facet_wrap, geom_line, geom_point, ggplot

import predcheck as pc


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


def test_the_stat_feeds_any_geom(trial):
    stat = pc.stat_vpc(
        trial.simulated,
        aes(y=after_stat("median"), color=after_stat("quantile")),
        geom="point",
        part="summary",
    )
    parts, _ = built(ggplot(trial.observed, RECORDS) + stat + geom_point())
    assert sorted(parts["summary"]["y"]) == sorted(pc.vpc(*trial, pred="PRED").summary["median"])


def test_constants_reach_the_parts_that_have_them(trial):
    parts, _ = built(
        ggplot(trial.observed, RECORDS) + pc.geom_vpc(simulated=trial.simulated, fill="red", color="blue")
    )
    assert (set(parts["ribbon"]["fill"]), set(parts["observed"]["color"])) == ({"red"}, {"blue"})
    assert "blue" not in {*parts["edges"]["color"], *parts["ribbon"]["color"]}


def test_the_mapping_may_come_before_a_named_source(trial):
    plot = ggplot(trial.observed) + pc.geom_vpc_lines(RECORDS, simulated=trial.simulated)
    assert_same(pc.plot_data(plot), pc.vpc(*trial, pred="PRED").summary)


def test_two_sources_are_refused(trial):
    with refused("another name for source"):
        pc.stat_vpc(trial.simulated, simulated=trial.simulated)
