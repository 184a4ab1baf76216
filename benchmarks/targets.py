"""The speed targets, each as a ratio within this run. Name parts to run only those."""

import io
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import inputs
import numpy as np
import pandas as pd
import peers
import plotnine as p9
import pyarrow as pa
import pyarrow.csv
from timing import PREDCHECK, SEED, at_most, faster, header, process, seconds, within_memory

import predcheck as pc
from predcheck import simulate
from predcheck.checks.replicates.vpc.result import VpcResult
from predcheck.report import quarto

USUAL = {"pred": "PRED", "by": "GROUP", "bins": inputs.EDGES}
FLAGS = ["--pred", "PRED", "--by", "GROUP", "--bins", ",".join(map(str, inputs.EDGES))]


def saved(folder: Path, **tables: pd.DataFrame) -> list[Path]:
    for name, table in tables.items():
        pyarrow.csv.write_csv(
            pa.Table.from_pandas(table.round(6), preserve_index=False),
            folder / f"{name}.csv",
            pyarrow.csv.WriteOptions(quoting_header="none"),
        )
    return [folder / f"{name}.csv" for name in tables]


def statistics(folder: Path) -> None:
    trial = inputs.trial(5000, 1000, SEED)
    (observed, matrix), stacked = trial, trial.stacked("PRED")
    dropped = stacked.assign(GONE=(stacked["TIME"] * stacked["DV"] > 150).astype(int))
    limit = observed["DV"].quantile(0.3)
    sort, from_matrix, from_frame, censored, uncorrected, variability, dropout = seconds(
        lambda: np.sort(matrix, axis=1),
        lambda: pc.vpc(observed, matrix, **USUAL),
        lambda: pc.vpc(observed, stacked, **USUAL),
        lambda: pc.vpc(observed, matrix, lloq=limit, **USUAL),
        lambda: pc.vpc(observed, matrix, lloq=limit, **USUAL | {"pred": None}),
        lambda: pc.vpc(observed, matrix, correction="variability", **USUAL),
        lambda: pc.vpc(observed, dropped, dropout="GONE", **USUAL),
        repeats=9,
    )
    at_most("usual VPC from a matrix", from_matrix, sort, 3, "the row sort")
    at_most("usual VPC from a stacked frame", from_frame, sort, 4, "the row sort")
    files = saved(folder, observed=observed.drop(columns="PRED").assign(AMT=0, MDV=0), simulated=stacked)
    faster("usual VPC from a stacked frame", from_frame, peers.in_python("pharmpy", *files), 40, "pharmpy")
    at_most("with censoring", max(censored, uncorrected), from_matrix, 3, "the plain one")
    at_most("with variability correction", variability, from_matrix, 3, "the plain one")
    at_most("with dropout", dropout, from_frame, 3, "the plain one")


def _same_marks(result: VpcResult) -> p9.ggplot:
    summary = result.summary.assign(band=lambda d: d["quantile"] == 0.5, line="Observed", other="Simulated")
    along = {"x": "x", "group": "quantile"}
    return (
        p9.ggplot(summary)
        + p9.geom_vline(p9.aes(xintercept="left"), result.bins)
        + p9.geom_point(p9.aes("x", "corrected"), result.records, alpha=0.35, size=1, stroke=0)
        + p9.geom_ribbon(p9.aes(ymin="lower", ymax="upper", fill="band", **along), alpha=0.3)
        + p9.geom_line(p9.aes(y="median", linetype="other", **along))
        + p9.geom_line(p9.aes(y="observed", linetype="line", **along))
        + p9.geom_point(p9.aes("x", "observed"))
        + p9.geom_point(
            p9.aes("x", "observed", shape="global_position"), summary[summary["position"] != "inside"]
        )
        + p9.geom_text(p9.aes("x", label="n"), result.bins, y=summary["upper"].max())
    )


def drawing(folder: Path) -> None:
    observed, matrix = inputs.trial(5000, 1000, SEED)
    ours = p9.ggplot(observed, p9.aes("TIME", "DV", pred="PRED")) + pc.geom_vpc(matrix, bins=inputs.EDGES)
    plain, rest = (
        _same_marks(pc.vpc(observed, matrix, **USUAL)),
        [p9.facet_wrap("GROUP"), pc.theme_predcheck()],
    )
    drawn, baseline, check = seconds(
        lambda: (ours + rest).save(io.BytesIO(), verbose=False),
        lambda: (plain + rest).save(io.BytesIO(), verbose=False),
        lambda: pc.vpc(observed, matrix, **USUAL),
    )
    at_most("a drawn geom_vpc, less one pc.vpc", drawn - check, baseline, 1.3, "plain layers")


def commands(folder: Path) -> None:
    trial = inputs.trial(5000, 1000, SEED)
    files = saved(folder, observed=trial.observed, simulated=trial.stacked("PRED", "GROUP"))
    command = [*PREDCHECK, "vpc", *files, *FLAGS]
    figure = process([*command, "--figure", folder / "vpc.png"], 3)
    in_r = process(["Rscript", peers.R_SCRIPT, "vpc_png", *files]).seconds if peers.has_r("vpc") else None
    faster("CSV files to PNG", figure.seconds, in_r, 15, "R's vpc")
    within_memory("CSV files to PNG", figure, 500)
    report = process([*command, "-o", folder / "report", "--format", "html,pdf,docx"], 2)
    program = quarto.find_quarto()
    render = partial(
        subprocess.run,
        [program, "render", folder / "report/report.qmd", "--quiet"],
        env=quarto.environment(program),
        check=True,
    )
    (own,) = seconds(render, repeats=2)
    at_most(
        "report in three formats, less Quarto's time",
        report.seconds - own,
        figure.seconds,
        1.2,
        "the figure command",
    )
    pandas = process([sys.executable, "-c", "import pandas"], 5)
    at_most(
        "predcheck --help", process([*PREDCHECK, "--help"], 5).seconds, pandas.seconds, 1.5, "import pandas"
    )


def other_checks(folder: Path) -> None:
    scores, events = simulate.score_study(300, 1000, SEED), simulate.event_study(300, 1000, SEED)
    categorical, event = seconds(
        lambda: pc.categorical_vpc(*scores, bins="TIME"), lambda: pc.event_vpc(*events)
    )
    faster(
        "categorical VPC, 1,800 × 1,000",
        categorical,
        peers.in_r("vpc", "vpc_cat", *saved(folder, **scores._asdict())),
        20,
        "vpc_cat",
    )
    faster(
        "time-to-event VPC, 300 × 1,000",
        event,
        peers.in_r("vpc", "vpc_tte", *saved(folder, **events._asdict())),
        20,
        "vpc_tte",
    )


def horizons(folder: Path) -> None:
    illness, small, large = (
        simulate.illness_death(20_000, SEED, 20),
        inputs.competing_risks(20_000, SEED),
        inputs.competing_risks(200_000, SEED),
    )
    one_cause = small.predictions[small.predictions["state"] == "Ill"]
    multistate, competing, many, scores = seconds(
        lambda: pc.horizon_error(*illness),
        lambda: pc.horizon_error(*small),
        lambda: pc.horizon_error(*large),
        lambda: pc.scores(small.history, one_cause),
    )
    stays, history, predictions = saved(
        folder, stays=illness.history, history=small.history, predictions=one_cause
    )
    illness.history.to_csv(stays, index=False)
    faster(
        "horizon error, 20,000 subjects", multistate, peers.in_r("survival", "survfit", stays), 50, "survfit"
    )
    faster("competing risks, 20,000", competing, peers.in_python("lifelines", history), 2, "lifelines")
    faster(
        "scores, 20,000",
        scores,
        peers.in_r("riskRegression", "score", history, predictions),
        5,
        "riskRegression",
    )
    (history,) = saved(folder, history=large.history)
    faster(
        "competing risks, 200,000",
        many,
        peers.in_r("prodlim", "prodlim", history),
        2,
        "prodlim with its summary at the horizons",
    )
    faster(
        "competing risks, 200,000",
        many,
        peers.in_r("prodlim", "prodlim_fit", history),
        2,
        "prodlim's fit alone",
    )


def reading(folder: Path) -> None:
    trial = inputs.trial(5000, 20, SEED)
    table = (
        trial.stacked("PRED", "GROUP")
        .drop(columns="REP")
        .assign(MDV=0, AMT=0, IPRED=1.5, RES=0.25, WRES=-1.0)
    )
    wanted, tab, bare = ["ID", "TIME", "DV", "MDV"], folder / "simtab", folder / "bare"
    inputs.write_nonmem(table, 5000, tab, copies=50)
    inputs.write_nonmem(table, 5000, bare, headers=False, copies=50)
    ours, every, theirs = seconds(
        lambda: pc.read_table(tab, columns=wanted),
        lambda: pc.read_table(tab),
        lambda: pd.read_csv(bare, sep=r"\s+"),
        repeats=4,
    )
    faster("NONMEM table, 5 million rows, 4 of 10 columns", ours, theirs, 3, "pandas")
    faster("the same, all columns", every, theirs, 3, "pandas")
    observed, csv = saved(
        folder, observed=trial.observed, simulated=inputs.trial(5000, 1000, SEED).stacked("PRED")
    )
    at_most(
        "CSV, 5 million rows",
        *seconds(lambda: pc.read_table(csv), lambda: pyarrow.csv.read_csv(csv).to_pandas()),
        1.3,
        "pyarrow",
    )
    bare.unlink()
    inputs.write_nonmem(table[[*wanted, "PRED"]], 5000, tab, copies=500)
    script = f"import predcheck; predcheck.vpc({str(observed)!r}, {str(tab)!r}, **{USUAL!r})"
    within_memory(
        "VPC from a NONMEM table of 50 million rows", process([sys.executable, "-c", script]), 2 * 400 + 500
    )


if __name__ == "__main__":
    header("work", "time", "measured", "target", "")
    for part in (statistics, drawing, commands, other_checks, horizons, reading):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
