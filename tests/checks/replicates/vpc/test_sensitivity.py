"""Whether findings survive other bins."""

from helpers import EDGES

import predcheck as pc
from predcheck import simulate


def test_sensitivity_keeps_a_real_finding_and_reports_every_scheme():
    result = pc.vpc(*simulate.pk_study(90, 99, 1, clearance=1.6), pred="PRED", bins=EDGES)
    table = result.sensitivity()
    assert len(table) == 4 * (result.summary["position"] != "inside").sum()
    assert table.query("bin == 4 and quantile == 0.5")["survives"].tolist() == [True] * 4


def test_the_other_schemes_have_about_as_many_bins(trial):
    shifted = trial.observed.assign(DV=5 * trial.observed["DV"])
    table = pc.vpc(shifted, trial.simulated, by="SEX", bins="equal_count:6").sensitivity()
    assert set(table["scheme"]) == {"6 of equal count", "6 of equal width", "4 by k-means", "9 by k-means"}
