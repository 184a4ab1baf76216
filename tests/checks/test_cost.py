"""Work in blocks gives the numbers of work done at once, and input past a limit is refused."""

import tracemalloc

import numpy as np
import pytest
from helpers import assert_same, censored_cohort, refused

import predcheck as pc
from predcheck import simulate
from predcheck.checks.cohort.horizon_error import uncertainty
from predcheck.checks.replicates.event_vpc import check as event_vpc
from predcheck.errors import LIMITS
from predcheck.numerics.cohort import intervals
from predcheck.numerics.shared import chunks


@pytest.mark.parametrize("options", [{}, {"uncertainty": "bootstrap", "resamples": 400}])
def test_the_band_of_many_horizons_is_drawn_block_by_block(monkeypatch, options):
    cohort = simulate.illness_death(1000 if not options else 200, horizons=10 if options else 400)
    for module in (intervals, uncertainty):
        monkeypatch.setattr(module, "BLOCK", 12 if options else 128)
    in_blocks = pc.horizon_error(*cohort, **options).summary
    for module in (intervals, uncertainty):
        monkeypatch.setattr(module, "BLOCK", 1200)
    at_once = pc.horizon_error(*cohort, **options).summary
    assert_same(in_blocks.filter(regex="^(?!.*global)"), at_once.filter(regex="^(?!.*global)"))
    widths = [(table["global_upper"] - table["global_lower"]) for table in (in_blocks, at_once)]
    np.testing.assert_allclose(*widths, rtol=0.03)


def test_no_matrix_grows_with_the_square_of_the_horizons(monkeypatch):
    sizes, eigh = [], np.linalg.eigh
    monkeypatch.setattr(np.linalg, "eigh", lambda matrix: sizes.append(len(matrix)) or eigh(matrix))
    horizons = np.linspace(0.01, 8, 600)
    history, risks = censored_cohort(100, horizons)
    pc.horizon_error(history, pc.Predictions(risks, horizons=horizons))
    assert max(sizes) == intervals.BLOCK


def test_summaries_in_blocks(monkeypatch, trial):
    events = simulate.event_study(60, 40)
    checks = [lambda: pc.vpc(*trial, by="SEX", lloq=0.5), lambda: pc.event_vpc(*events, by="ARM")]
    at_once = [check() for check in checks]
    monkeypatch.setattr(chunks, "_CACHE_VALUES", 1)
    monkeypatch.setattr(event_vpc, "_MOST_KEPT", 0)
    for check, expected in zip(checks, at_once, strict=True):
        found = check()
        assert_same(found.summary, expected.summary)
        assert found.scalars() == pytest.approx(expected.scalars())


def test_the_memory_of_an_event_vpc_does_not_follow_its_strata():
    observed, simulated = simulate.event_study(400, 200)
    tracemalloc.start()
    pc.event_vpc(observed.assign(SITE=observed["ID"] % 210), simulated, by="SITE")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 210 * 101 * 200 * 8


@pytest.mark.parametrize(
    ("limit", "check", "kind", "options"),
    [
        ("simulated values", pc.vpc, "pk", {}),
        ("simulated values for NPDE or the numerical check", pc.npde, "pk", {}),
        ("simulated rows of events or of another design", pc.vpc, "pk", {"design": "other"}),
        ("simulated rows of events or of another design", pc.event_vpc, "events", {}),
        *[("binned summaries × replicates", check, "pk", {}) for check in (pc.vpc, pc.npde, pc.npc)],
        ("binned summaries × replicates", pc.categorical_vpc, "pk", {"classes": [0, 1]}),
        ("curve points × replicates", pc.event_vpc, "events", {}),
        ("summaries", pc.event_vpc, "events", {}),
        ("predicted probabilities", pc.scores, "cohort", {}),
        ("rows of predictions", pc.scores, "cohort", {}),
        ("rows of a history", pc.scores, "cohort", {}),
        ("subjects × states", pc.scores, "cohort", {}),
        ("cells", pc.calibration, "cohort", {}),
        ("pairs of models × cells", pc.scores, "models", {}),
        ("resamples × cells", pc.horizon_error, "cohort", {"uncertainty": "bootstrap"}),
        ("resamples × subjects", pc.horizon_error, "cohort", {"uncertainty": "bootstrap"}),
    ],
)
def test_each_limit_refuses(monkeypatch, trial, cohort, limit, check, kind, options):
    models = (cohort.history, dict.fromkeys("ab", cohort.predictions))
    inputs = {"pk": trial, "events": simulate.event_study(20, 20), "cohort": cohort, "models": models}[kind]
    monkeypatch.setitem(LIMITS, limit, 9)
    with refused(f"{limit}; the limit is 9"):
        check(*inputs, **options)
