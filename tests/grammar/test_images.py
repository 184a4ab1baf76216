import dataclasses

import pytest
from figures import FIGURES, UNITS, vpc
from matplotlib.testing.compare import compare_images

import predcheck as pc
from predcheck.grammar.figures.plot import draw_for_comparison
from predcheck.testing import TOLERANCE, figure_test


@pytest.mark.parametrize("name", FIGURES)
@figure_test
def test_figure(name):
    return FIGURES[name]()


@pytest.mark.parametrize(("factor", "passes"), [(1, True), (1.02, False)])
def test_a_band_moved_by_two_percent_fails(tmp_path, request, factor, passes):
    check = vpc()
    moved = check.summary.copy()
    moved.loc[moved["quantile"] == 0.5, ["lower", "upper"]] *= factor
    draw_for_comparison(pc.plot(dataclasses.replace(check, summary=moved), **UNITS)).savefig(
        tmp_path / "moved.png", dpi=100
    )
    baseline = request.config.rootpath / "baseline_images" / "test_figure_vpc.png"
    assert (compare_images(str(baseline), str(tmp_path / "moved.png"), TOLERANCE) is None) == passes
