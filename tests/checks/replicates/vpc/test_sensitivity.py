"""Whether findings survive other bins."""

import pandas as pd
import pytest
from helpers import EDGES

import predcheck as pc
from predcheck import simulate
from predcheck.checks.replicates.vpc.sensitivity import is_found_again, other_schemes


def test_sensitivity_keeps_a_real_finding_and_reports_every_scheme():
    result = pc.vpc(*simulate.pk_study(90, 99, 1, clearance=1.6), pred="PRED", bins=EDGES)
    table = result.sensitivity()
    assert len(table) == 4 * (result.summary["position"] != "inside").sum()
    assert table.query("bin == 4 and quantile == 0.5")["survives"].tolist() == [True] * 4


def test_the_other_schemes_have_about_as_many_bins(trial):
    shifted = trial.observed.assign(DV=5 * trial.observed["DV"])
    table = pc.vpc(shifted, trial.simulated, by="SEX", bins="equal_count:6").sensitivity()
    assert set(table["scheme"]) == {"6 of equal count", "6 of equal width", "4 by k-means", "9 by k-means"}


@pytest.mark.parametrize(("n_bins", "counts"), [(1, [2, 1, 3]), (6, [6, 4, 9]), (61, [60, 40, 90])])
def test_the_other_schemes_start_from_two_to_sixty_bins(n_bins, counts):
    usual, fewer, more = counts
    schemes = other_schemes(pd.DataFrame({"n": [0] + [5] * n_bins}), ())
    assert list(schemes.values()) == [f"equal_count:{usual}", f"equal_width:{usual}", fewer, more]


def test_a_finding_survives_on_the_same_side_in_a_bin_that_overlaps_its_own():
    columns = ["quantile", "position", "x_min", "x_max"]
    findings = [(0.5, "above", 1, 2), (0.5, "above", 0, 1.9), (0.5, "below", 2, 3), (0.9, "above", 2, 3)]
    others = pd.DataFrame([(0.5, "above", 2, 5)], columns=columns)
    assert list(is_found_again(pd.DataFrame(findings, columns=columns), others, ())) == [
        True,
        False,
        False,
        False,
    ]
