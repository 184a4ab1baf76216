"""A type checker accepts the documented calls of stats and geoms, and rejects wrong ones."""

import re
import subprocess
import sys

PREAMBLE = """\
import numpy as np
import pandas as pd
from plotnine import aes, after_stat, facet_wrap, ggplot, position_dodge
import predcheck as pc
obs = sim = history = pd.DataFrame()
plot = ggplot(obs, aes("TIME", "DV", pred="PRED"))
"""
RIGHT_CALLS = [
    'plot + pc.geom_vpc(sim, bins=[0, 1.5, 5, 10, 28]) + facet_wrap("SEX")',
    "plot + pc.geom_vpc_band(sim, quantiles=[0.5]) + pc.geom_vpc_lines(sim, quantiles=[0.5])",
    "plot + pc.geom_horizon_error(history) + pc.geom_at_risk(history)",
    'plot + pc.stat_vpc(sim, aes(y=after_stat("median")), geom="point", part="summary")',
    'pc.geom_vpc(simulated=sim, pred="PRED", bands="box", color="blue", alpha=0.5, lloq=0.1)',
    'pc.geom_vpc(np.zeros((9, 9)), data=lambda table: table[table["DOSE"] > 50])',
    'pc.geom_vpc(pc.vpc(obs, "sim.csv"), only=obs, show_legend=False)',
    "pc.geom_vpc_lines(source=sim, position=position_dodge(0.2))",
    'pc.geom_vpc_points(aes(color="SEX"), simulated=sim)',
    "pc.geom_vpc_censored(sim, panel=True, share=0.3)",
    'pc.geom_event_vpc(sim, at_risk=False, covariate="AGE")',
    "pc.geom_categorical_vpc(sim, cumulative=True)",
    'pc.geom_npde(sim, against="prediction", metric="npd")',
    "pc.geom_npc(sim, levels=[0.5, 0.9])",
    "pc.geom_horizon_error()",
    'pc.stat_horizon_error(history=history, geom="pointrange", states="Dead")',
    "pc.geom_calibration(history, horizons=[2], span=0.5)",
    'pc.geom_subgroup_error(history, subgroups=["stage", "age"])',
    'pc.geom_pseudo_residuals(history, covariate="age")',
]
WRONG_CALLS = [
    'pc.geom_vpc(sim, prd="PRED")',
    'pc.geom_vpc(sim, bands="boxes")',
    'pc.geom_vpc_lines(sim, correction="multiplicative")',
    'pc.geom_vpc_points(sim, alpha="faint")',
    'pc.stat_vpc(sim, prd="PRED")',
    'pc.geom_npde(sim, pred="PRED")',
    "pc.geom_scores(history, bins=3)",
    "pc.stat_horizon_curves(history, horizon=[2])",
]


def test_mypy_rejects_exactly_the_wrong_calls(request, tmp_path):
    program = PREAMBLE + "\n".join([*RIGHT_CALLS, *WRONG_CALLS])
    path = tmp_path / "calls.py"
    path.write_text(program, encoding="utf-8")
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "--follow-imports=silent", path],
        cwd=request.config.rootpath,
        capture_output=True,
        text=True,
        check=False,
    )
    lines = program.splitlines()
    rejected = {lines[int(number) - 1] for number in re.findall(r"calls\.py:(\d+): error", checked.stdout)}
    assert rejected == set(WRONG_CALLS), checked.stdout + checked.stderr
