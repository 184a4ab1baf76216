"""Coverage and bias of the checks on a cohort. The predictions are the true probabilities."""

from functools import partial
from pathlib import Path

import designs
import numpy as np
import pandas as pd
from rates import STUDIES, outcomes, row, share

import predcheck as pc
from predcheck import simulate

CASE_COHORT = Path(__file__).parents[2] / "shared/reference/case_cohort/subjects.csv"
LARGE = 1_000_000
NO_DROPOUT = 1e-9


def _covers(table: pd.DataFrame, truth: float | pd.Series = 0.0, prefix: str = "") -> pd.Series:
    """1 for each row whose interval holds the truth, 0 if it does not, and missing if it has none."""
    lower = table[f"{prefix}lower"]
    upper = table[f"{prefix}upper"]
    return ((lower <= truth) & (truth <= upper)).astype(float).where(lower.notna())


def coverage() -> None:
    """The simultaneous band, and the findings that rest on it."""

    def study(n: int, seed: int) -> list[bool]:
        result = pc.horizon_error(*simulate.illness_death(n, seed, 10, miscalibrated=False))
        has_pattern = result.findings["kind"].isin(["cancelling errors", "hidden by the last horizon"]).any()
        return [_covers(result.summary, prefix="global_").min() == 1, has_pattern]

    for n in (100, 500, 2000):
        covers, has_pattern = outcomes(partial(study, n)).T
        share(f"95% simultaneous band covers 30 cells, {n:,} subjects", covers, 92, 98)
        share(f"errors are said to cancel or to be hidden, {n:,} subjects", has_pattern, most=5)


def _frail_cohort(seed: int) -> list[float]:
    """Frail subjects both die and drop out sooner."""
    generator = np.random.default_rng(seed)
    frail = generator.random(1000) < 0.5
    rate = np.where(frail, 0.4, 0.05)
    death = generator.exponential(1 / rate)
    dropout = generator.exponential(np.where(frail, 3, 40))
    history = pd.DataFrame({"time": np.minimum(death, dropout), "status": death < dropout, "frail": frail})
    predictions = pc.Predictions(-np.expm1(-4 * rate), horizons=4)
    choices = ({"censoring": "independent"}, {}, {"censoring_by": "frail"})
    return [pc.horizon_error(history, predictions, **options).summary["error"][0] for options in choices]


def censoring() -> None:
    """Censoring that depends on risk."""
    biases = np.nanmean(outcomes(_frail_cohort), axis=0)
    for name, bias in zip(("plain", "by default", "with `censoring_by`"), biases, strict=True):
        row(f"bias where the frail drop out: {name}", f"{bias:+.4f}")

    truth = pc.scores(*designs.survival_cohort(0, LARGE, [5], dropout=NO_DROPOUT)).summary.iloc[0]

    def study(n: int, ratio: float, options: dict[str, str], seed: int) -> list[float]:
        cohort = designs.survival_cohort(seed, n, [5], dropout=0.15, ratio=ratio)
        scores = pc.scores(*cohort, **options).summary
        slope = pc.calibration(*cohort, **options).summary.iloc[0]
        return [
            _covers(pc.horizon_error(*cohort, **options).summary)[0],
            abs(slope["slope"] - 1) <= 1.96 * slope["slope_se"],
            *(_covers(scores, truth[name], f"{name}_")[0] for name in ("brier", "auc")),
        ]

    name = "error, slope, Brier and AUC are covered"
    for n, ratio in ((1000, 1), (1000, 1.15), (300, 1.5), (1000, 1.5), (1000, 2), (1000, 0.6), (10_000, 1.5)):
        # The highest ratio is the hardest case, so its rates are measured more precisely.
        n_studies = 4 * STUDIES if ratio == 2 else STUDIES
        covers = outcomes(partial(study, n, ratio, {}), n_studies)
        share(f"{name}: {n:,} subjects, dropout × {ratio} for each SD of risk", covers, 90)
    covers = outcomes(partial(study, 1000, 1.5, {"censoring_by": "score"}))
    share(f"{name}: 1,000 subjects, × 1.5, a continuous `censoring_by`", covers, 90)


def states() -> None:
    """Censoring that depends on the current state."""
    options = {"horizons": [4], "states": ["Ill", "Dead"]}
    truth = pc.scores(*designs.ill_drop_out(0, LARGE, NO_DROPOUT), **options).summary

    def study(seed: int) -> pd.Series:
        summary = pc.scores(*designs.ill_drop_out(seed, 1000, 0.3), **options).summary
        return _covers(summary, truth["brier"], "brier_")

    share("Brier is covered where the ill drop out sooner", outcomes(study), 92)


def thin() -> None:
    """Horizons with fewer than 10 at risk."""
    horizons = [2, 4, 6, 8, 10, 12, 14]

    def study(n: int, rate: float, dropout: float, seed: int) -> list[float]:
        summary = pc.horizon_error(*designs.survival_cohort(seed, n, horizons, rate, dropout)).summary
        return [_covers(summary[summary["thin"]]).mean(), _covers(summary, prefix="global_").min()]

    for n, rate, dropout in ((60, 0.1, 0.15), (200, 0.03, 0.35), (500, 0.25, 0.25)):
        pointwise, simultaneous = outcomes(partial(study, n, rate, dropout)).T
        share(f"fewer than 10 of {n} at risk: pointwise intervals cover", pointwise, 93)
        share(f"fewer than 10 of {n} at risk: the simultaneous band covers", simultaneous, 93)


def weights() -> None:
    """Case-cohort samples, which keep every case and some of the others."""
    truth = pc.scores(*designs.survival_cohort(0, LARGE, [5], 0.02, NO_DROPOUT)).summary.iloc[0]

    def study(seed: int) -> list[float]:
        history, _ = designs.survival_cohort(seed, 4000, [5], 0.02)
        is_sampled = history["status"] | (np.random.default_rng([seed, 1]).random(4000) < 0.2)
        history = history[is_sampled].assign(w=np.where(history["status"][is_sampled], 1, 5))
        predictions = pc.Predictions(-np.expm1(-0.1 * 2 ** history["score"].to_numpy()), horizons=5)
        scores = pc.scores(history, predictions, weights="w").summary
        return [
            _covers(pc.horizon_error(history, predictions, weights="w").summary)[0],
            _covers(pc.calibration(history, predictions, weights="w").summary, 1.0, "oe_")[0],
            *(_covers(scores, truth[name], f"{name}_")[0] for name in ("brier", "auc")),
        ]

    share("error, O/E, Brier and AUC are covered in a case-cohort sample", outcomes(study), 92, 98)
    if CASE_COHORT.exists():
        subjects = pd.read_csv(CASE_COHORT)
        predictions = pc.Predictions(subjects["risk1826"], horizons=1826)
        error = pc.horizon_error(subjects, predictions, weights="w").summary["error"][0]
        row(
            "error in the Wilms tumour case-cohort sample",
            f"{error:.4f}",
            "-0.0059",
            round(error, 4) == -0.0059,
        )


def _clusters(seed: int) -> list[bool]:
    """Two risk classes, each with a little spread."""
    generator = np.random.default_rng(seed)
    risk = np.where(generator.random(600) < 0.7, 0.04, 0.5) * generator.lognormal(0, 0.05, 600)
    event = generator.exponential(-5 / np.log1p(-risk))
    end = generator.exponential(10, 600)
    history = pd.DataFrame({"time": np.minimum(event, end), "status": event < end})
    curve = pc.calibration(history, pc.Predictions(risk, horizons=5)).curves
    return [not (curve["predicted"].isin(risk).all() and curve["observed"].between(0, 1).all())]


def calibration() -> None:
    """The calibration curve, its band and its ICI."""

    def band(n: int, seed: int) -> list[float]:
        curve = pc.calibration(*designs.survival_cohort(seed, n, [5], 0.008)).curves
        return list(_covers(curve, curve["predicted"]).iloc[[0, 5, len(curve) // 2, -6, -1]])

    for n in (700, 5000):
        covers = outcomes(partial(band, n))
        share(f"calibration band covers at 5% risk, from end to end, {n:,} subjects", covers, 90)

    def indices(rate: float, seed: int) -> pd.Series:
        summary = pc.calibration(*designs.survival_cohort(seed, 700, [5], rate)).summary
        return summary.loc[0, ["ici", "ici_perfect"]]

    for rate, risk in ((0.04, "20%"), (0.1, "42%")):
        ici, perfect = outcomes(partial(indices, rate)).T
        result = f"{ici.mean():.3f}, shown beside {perfect.mean():.3f}"
        row(
            f"mean ICI of a perfect model, 700 subjects at {risk} risk",
            result,
            "at most 0.03",
            ici.mean() <= 0.03,
        )
        share("the same fails `max_ici: 0.05`", ici > 0.05)
    share("curve is drawn between two clusters of risk, or leaves 0 to 1", outcomes(_clusters), 0, 0)


PARTS = (coverage, censoring, states, thin, weights, calibration)
