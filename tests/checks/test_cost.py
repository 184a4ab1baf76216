"""Work in blocks gives the numbers of work done at once, and input past a limit is refused."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same, censored_cohort, one_bin, refused
from replicate_studies import at_times

import predcheck as pc
from predcheck import simulate
from predcheck.checks.cohort.horizon_error import uncertainty
from predcheck.checks.replicates.event_vpc import check as event_vpc
from predcheck.errors import LIMITS
from predcheck.numerics.cohort import simultaneous
from predcheck.numerics.shared import chunks


@pytest.mark.parametrize("options", [{}, {"uncertainty": "bootstrap", "resamples": 400}])
def test_the_band_of_many_horizons_is_drawn_block_by_block(monkeypatch, options):
    cohort = simulate.illness_death(1000 if not options else 200, horizons=10 if options else 400)
    for module in (simultaneous, uncertainty):
        monkeypatch.setattr(module, "BLOCK", 12 if options else 128)
    in_blocks = pc.horizon_error(*cohort, **options).summary
    for module in (simultaneous, uncertainty):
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
    assert max(sizes) == simultaneous.BLOCK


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
        ("simulated rows of events or of another design", pc.vpc, "pk", {"design": "other"}),
        ("simulated rows of events or of another design", pc.event_vpc, "events", {}),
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


@pytest.mark.parametrize(
    ("limit", "check", "options", "size"),
    [
        ("simulated values for NPDE or the numerical check", pc.npde, {}, 6 * 20),
        ("binned summaries × replicates", pc.npde, {}, 2 * 3 * 20),
        ("binned summaries × replicates", pc.npc, {}, 2 * 5 * 2 * 20),
        ("binned summaries × replicates", pc.categorical_vpc, {}, 2 * 6 * 20),
    ],
)
def test_the_size_of_a_check_of_six_records_in_two_bins(monkeypatch, limit, check, options, size):
    observed = at_times([1, 1, 1, 2, 2, 2], ID=range(6)).assign(DV=range(1, 7))
    simulated = pd.concat([observed.assign(REP=i, DV=np.roll(observed["DV"], i)) for i in range(20)])
    monkeypatch.setitem(LIMITS, limit, 9)
    with refused(f"has {size} {limit}; the limit is 9"):
        check(observed, simulated, bins=2, **options)


@pytest.mark.parametrize(("limit", "size"), [("summaries", 2 * 5), ("curve points × replicates", 2 * 5 * 20)])
def test_the_size_of_an_event_vpc_of_two_arms_at_five_times(monkeypatch, limit, size):
    monkeypatch.setitem(LIMITS, limit, 9)
    with refused(f"has {size} {limit}; the limit is 9"):
        pc.event_vpc(*simulate.event_study(20, 20), by="ARM", times=range(5))


def test_the_padding_of_another_design_counts_toward_its_size(monkeypatch):
    """One replicate has six rows, and the other nineteen have one each."""
    simulated = one_bin(np.arange(25.0), REP=np.maximum(np.arange(25), 5))
    monkeypatch.setitem(LIMITS, "simulated values", 100)
    with refused("has 120 simulated values"):
        pc.vpc(one_bin([1]), simulated, design="other")
