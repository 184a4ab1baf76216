"""Size and power of the checks against replicates. The model is the true one unless a fault is named."""

from collections.abc import Callable
from functools import partial
from typing import Any

import designs
import numpy as np
from designs import FIRST_DAY, LATER_WEEKS, REPLICATES
from rates import STUDIES, outcomes, rejections, row, share

import predcheck as pc
from predcheck import simulate

EDGES = [0, 1.5, 3, 5, 10, 15, 30]


def _pk(seed: int, **wrong: float) -> simulate.Trial:
    return simulate.pk_study(60, REPLICATES, seed, **wrong)


def _sparse(seed: int, **wrong: float) -> designs.Trial:
    """About two samples from each of 100 subjects."""
    return designs.dosed_daily(seed, 100, kept=0.3, **wrong)


def _vpc(trial: simulate.Trial, **options: Any) -> Any:
    return pc.vpc(*trial, **{"pred": "PRED", "bins": EDGES, **options})


def size() -> None:
    limit = simulate.pk_study(6000, 2).observed["DV"].quantile(0.3)
    checks: dict[str, Callable[[int], Any]] = {
        "corrected VPC": lambda seed: _vpc(_pk(seed)),
        "corrected VPC, 30% censored": lambda seed: _vpc(_pk(seed), lloq=limit),
        "uncorrected VPC, 30% censored": lambda seed: _vpc(_pk(seed), lloq=limit, pred=None),
        "categorical VPC": lambda seed: pc.categorical_vpc(
            *simulate.score_study(60, REPLICATES, seed), bins="TIME"
        ),
        "time-to-event VPC": lambda seed: pc.event_vpc(
            *simulate.event_study(100, REPLICATES, seed), by="ARM"
        ),
        "corrected VPC, automatic bins, sparse design": lambda seed: pc.vpc(*_sparse(seed), pred="PRED"),
        "NPDE": lambda seed: pc.npde(*_pk(seed), bins=EDGES),
        "NPDE, 30% censored": lambda seed: pc.npde(*_pk(seed), bins=EDGES, lloq=limit),
        "numerical predictive check": lambda seed: pc.npc(*_pk(seed)),
    }
    for name, check in checks.items():
        rejections(f"rejected: {name}", check)


def _one_wrong_percentile(seed: int) -> Any:
    observed, simulated = _pk(seed)
    in_bin = (observed["DV"] / observed["PRED"])[observed["TIME"].between(3, 5, inclusive="left")]
    highest = observed.index.isin(in_bin.nlargest(len(in_bin) // 20 + 1).index)
    return _vpc(simulate.Trial(observed.assign(DV=observed["DV"] * np.where(highest, 50, 1)), simulated))


def _hidden_below_the_limit(seed: int) -> Any:
    """Late concentrations are a tenth of the model's, so most of their percentiles are censored."""
    observed, simulated = _pk(seed)
    observed = observed.assign(DV=observed["DV"] * np.where(observed["TIME"] >= 15, 0.1, 1))
    return _vpc(simulate.Trial(observed, simulated), lloq=0.5, pred=None)


def power() -> None:
    found = partial(rejections, most=None)
    found("found: clearance 30% too high", lambda seed: _vpc(_pk(seed, clearance=1.3)), 95)
    found("found: between-subject SDs halved", lambda seed: _vpc(_pk(seed, variability=0.5)), 95)
    found("found: one percentile 50 times too high in one bin", _one_wrong_percentile, 95)
    found("found: overprediction hidden below the limit", _hidden_below_the_limit, 95)
    found(
        "found: between-subject SDs 20% too small, 100 subjects",
        lambda seed: _vpc(simulate.pk_study(100, REPLICATES, seed, variability=0.8)),
        60,
    )
    found(
        "found: all values 10% high, sparse design",
        lambda seed: pc.vpc(*_sparse(seed, level=1.1), pred="PRED"),
        80,
    )

    def local(seed: int) -> list[bool]:
        trial = designs.dosed_daily(seed, lag=0.05)
        tests = ("envelope", "combined")
        return [pc.vpc(*trial, pred="PRED", bins="NTIME", test=test).p_value <= 0.05 for test in tests]

    alone, combined = outcomes(local).T
    share("found: a short absorption lag, by the envelope alone", alone)
    share("found: the same, by the whole test", combined, 100 * alone.mean() - 10)


def bins() -> None:
    def study(design: dict[str, Any], seed: int) -> list[bool]:
        trial = designs.dosed_daily(seed, visits=FIRST_DAY + LATER_WEEKS, **design)
        return [pc.vpc(*trial, pred="PRED", bins=scheme).p_value <= 0.05 for scheme in ("NTIME", "auto")]

    for name, design in {
        "a rich first day and sparse weeks": {"subjects": 40, "lag": 0.08},
        "a first day in 15 of 150 subjects": {"subjects": 150, "rich_share": 0.1, "lag": 0.13},
    }.items():
        nominal, automatic = outcomes(partial(study, design)).T
        share(f"found: an absorption lag with {name}, by nominal bins", nominal)
        share("found: the same, by automatic bins", automatic, 100 * nominal.mean() - 10)

    def n_bins(n: int, seed: int) -> list[int]:
        records = {"TIME": np.random.default_rng(seed).uniform(0, 24, n), "DV": 1.0}
        return [len(pc.vpc(records, bins=scheme).bins) for scheme in ("auto", "kmeans")]

    for n in (200, 2000):
        automatic, kmeans = outcomes(partial(n_bins, n), 100).mean(axis=0)
        name = f"automatic bins for {n:,} evenly spread times"
        row(name, f"{automatic:.1f}", f"about {kmeans:.1f}, as by k-means", abs(automatic - kmeans) < 1.5)


def removed() -> None:
    def study(subjects: int, limit: float, seed: int) -> list[bool]:
        trial = designs.without_low_records(seed, subjects, limit)
        checks = (pc.vpc, partial(pc.vpc, pred="PRED"), pc.npc, pc.npde)
        return [check(*trial, lloq=limit).p_value <= 0.05 for check in checks]

    for subjects, limit, lost in ((60, 0.4, "8%"), (60, 0.9, "32%"), (400, 0.4, "8%")):
        found = outcomes(partial(study, subjects, limit))
        name = f"{lost} of {subjects} subjects’ records removed, `lloq` given"
        share(f"rejected: VPC with and without correction, {name}", found[:, :2], most=7)
        share("rejected: NPC and NPDE of the same", found[:, 2:], most=7)

    def unstated(seed: int) -> float:
        result = pc.vpc(*designs.without_low_records(seed, 100, 0.9), pred="PRED")
        return bool(result.likely_cause) if result.p_value <= 0.05 else np.nan

    named = outcomes(unstated)
    share("records removed and no limit given: rejections that name the cause", named[~np.isnan(named)], 90)


def events() -> None:
    """These run near 4%, which takes more studies to tell from 3%."""
    for end, name in ((52, "run to the study’s end"), (30, "stop earlier")):
        for options in ({"by": "ARM"}, {"covariate": "AGE"}):
            rejections(
                f"rejected: staggered entry and dropout, replicates {name}, with `{next(iter(options))}`",
                lambda seed, end=end, options=options: pc.event_vpc(
                    *designs.staggered_events(seed, end), **options
                ),
                studies=4 * STUDIES,
            )


def npde() -> None:
    def study(make: Callable[[int], Any], metric: str, seed: int) -> list[bool]:
        result = pc.npde(*make(seed), metric=metric)
        return [*(result.tests["p_value"] <= 0.05), result.p_value <= 0.05]

    for name, make, metric in (
        ("NPDE, 100 replicates", partial(designs.dosed_daily, replicates=100), "npde"),
        ("NPDE, 300 replicates", partial(designs.dosed_daily, replicates=300), "npde"),
        ("NPD, 200 replicates", partial(designs.dosed_daily, replicates=200), "npd"),
        ("NPDE of counts, 200 replicates", partial(designs.counts, replicates=200), "npde"),
    ):
        found = outcomes(partial(study, make, metric))
        share(f"rejected by each test of {name}", found, 3, 7)


def _height(result: Any, observed: Any) -> float:
    """Of the bands, over that of the data."""
    return float((result.summary["upper"].max() - result.summary["lower"].min()) / np.ptp(observed["DV"]))


def corrections() -> None:
    def predose(seed: int) -> list[float]:
        observed, simulated = designs.with_predose(seed)
        result = pc.vpc(observed, simulated, pred="PRED", bins=EDGES)
        return [result.exclusions["n"].sum() == (observed["TIME"] == 0).sum(), _height(result, observed)]

    def logarithms(seed: int) -> list[float]:
        observed, simulated = designs.on_log_scale(seed)
        result = pc.vpc(observed, simulated, pred="PRED", bins=EDGES)
        return [result.options.correction == "additive", _height(result, observed)]

    for name, study in (
        ("a pre-dose PRED of 1e-7: just those records are left out and counted", predose),
        ("a log-scale outcome gets the additive correction", logarithms),
    ):
        done, height = outcomes(study).T
        share(name, done, 99)
        row(
            "the tallest of their bands, over the data’s range",
            f"{height.max():.2f}",
            "at most 1",
            height.max() <= 1,
        )
    found = outcomes(lambda seed: pc.vpc(*_sparse(seed, additive_sd=0.05), pred="PRED").options.is_additive)
    share("a concentration with combined error gets it", found, most=1)


def units() -> None:
    def study(seed: int) -> bool:
        observed, simulated = designs.dosed_daily(seed, 30)
        results = [
            pc.vpc(
                observed.assign(TIME=x * observed["TIME"], DV=y * observed["DV"], PRED=y * observed["PRED"]),
                y * simulated,
                pred="PRED",
                lloq=0.4 * y,
            )
            for x, y in ((1, 1), (1 / 24, 1000), (60, 0.001))
        ]
        return (
            len({(each.p_value, *each.bins["n"], *each.summary["position"].fillna("")) for each in results})
            > 1
        )

    share("a result changes with the unit of x or y, with only `lloq` given", outcomes(study), 0, 0)


def chance() -> None:
    def study(seed: int) -> list[float]:
        result = _vpc(_pk(seed), pred=None, lloq=0.9, by="SEX")
        outside = [
            table["position"].isin(["below", "above"]).sum() for table in (result.summary, result.censoring)
        ]
        return [result.expected_outside, sum(outside)]

    said, found = outcomes(study).mean(axis=0)
    name = "summaries said to be outside by chance, with censored cells"
    row(name, f"{said:.2f}", f"{found:.2f}, as found", abs(said - found) < 0.1 * found)


PARTS = (size, power, bins, removed, events, npde, corrections, units, chance)
