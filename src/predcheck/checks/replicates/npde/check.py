"""Normalised prediction distribution errors, with and without decorrelation."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from predcheck.arrays import Floats
from predcheck.checks.replicates.npde.distribution_tests import distribution_tests
from predcheck.checks.replicates.pipeline.bin_schemes import BinsLike
from predcheck.checks.replicates.pipeline.binned import Binned
from predcheck.checks.replicates.pipeline.comparison import (
    SimulationResult,
    Summaries,
    check_summary_limits,
    compare,
    study_fields,
)
from predcheck.checks.replicates.pipeline.limits import (
    CensoredBinnedOptions,
    LimitLike,
    Limits,
    study_with_limits,
)
from predcheck.checks.replicates.vpc.options import Levels
from predcheck.checks.shared import privacy
from predcheck.checks.shared.keys import BIN, QUANTILE, SUBJECT, Key
from predcheck.checks.shared.result import part_numbers, stacked
from predcheck.data.replicates.simulation import SimulatedLike
from predcheck.data.replicates.study import Study
from predcheck.data.tables.reading import TableLike
from predcheck.errors import InputError, check_limit
from predcheck.keywords import NamesLike, NumbersLike, stated_options, with_options
from predcheck.numerics.replicates.bands import band
from predcheck.numerics.replicates.decorrelation import (
    SingularSubject,
    share_below,
    shares_among_others,
    whiten,
)
from predcheck.numerics.shared.chunks import over_replicates, row_chunks
from predcheck.numerics.shared.quantiles import Method, exact
from predcheck.numerics.shared.runs import RunQuantiles

_MOST_QQ_POINTS = 400

AGAINST = Key("against", order="as listed", own_axis="x")


class NpdeOptions(CensoredBinnedOptions):
    metric: Literal["npde", "npd"] = Field("npde", description="The one that is tested, binned and drawn.")
    quantiles: Levels = Field((0.05, 0.5, 0.95), description="The quantiles to compare in each bin.")
    seed: int = Field(1, ge=0, description="The seed for imputing censored or removed values.")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class NpdeResult(SimulationResult):
    """`records` has npd and npde, `summary` their quantiles in `bins` against x and against the mean
    prediction, `qq` their order statistics, and `tests` the tests of mean, variance and normality."""

    check: ClassVar[str] = "npde"
    own_keys = (AGAINST, BIN, QUANTILE, SUBJECT)
    aggregates = ("summary", "exclusions", "bins", "tests")

    options: NpdeOptions
    records: pd.DataFrame
    bins: pd.DataFrame
    qq: pd.DataFrame
    tests: pd.DataFrame

    def without_individuals(self) -> Self:
        bins, summary = privacy.bins_without_extremes(self.bins, [self.summary], [*self.strata, "against"])
        return replace(super().without_individuals(), bins=bins, summary=summary)


def _impute(y: Floats, replicates: Floats, limits: Limits, seed: int) -> None:
    """Draw each censored value from its record's replicates beyond the limit.

    Such a draw ignores the subject's other records, so the replicates' own are shuffled to match.
    """
    generator = np.random.default_rng(seed)
    for side, limit in limits.by_side.items():
        for record, values in enumerate(replicates):
            beyond = side * values < side * limit[record]
            values[beyond] = pool = generator.permutation(values[beyond])
            if limits.censored[record] == side:
                y[record] = np.quantile(pool, generator.random()) if len(pool) else limit[record]


def _decorrelated(
    study: Study, y: Floats, replicates: Floats, with_replicates: bool
) -> tuple[Floats, Floats]:
    """The pde of each record, and of each replicate as if it were the data."""
    k, sizes = replicates.shape[1], np.bincount(study.subjects)
    by_subject = np.argsort(study.subjects, kind="stable")
    starts = np.cumsum(sizes) - sizes
    check_limit("records of one subject", int(sizes.max()), study.records.table.name)
    if k < sizes.max() + 2:
        raise InputError(
            f"The subject in {study.describe(by_subject[starts[sizes.argmax()]])} has {sizes.max()} records,"
            f" and their covariance needs at least {sizes.max() + 2} replicates, not {k}. Simulate more."
        )
    pde, own = np.empty(len(y)), np.empty(replicates.shape)
    for size in np.unique(sizes).tolist():
        alike = by_subject[starts[sizes == size, None] + np.arange(size)]
        for batch in row_chunks(len(alike), size * k):
            records = alike[batch]
            try:
                z, z_replicates, left_out = whiten(y[records], replicates[records])
            except SingularSubject as error:
                raise InputError(
                    f"The replicates of the subject in {study.describe(records[error.args[0], 0])} cannot be"
                    " decorrelated: a record is constant or repeats another. Simulate with residual error,"
                    " or filter it."
                ) from None
            pde[records] = share_below(z, z_replicates)
            if with_replicates:
                own[records.ravel()] = shares_among_others(
                    left_out.reshape(-1, k), z_replicates.reshape(-1, k)
                )
    return pde, own


def _qq(values: Floats, theoretical: Floats, ranks: Any, options: NpdeOptions) -> dict[str, Any]:
    ordered = np.sort(values, axis=1)[:, ranks]
    spread = band(ordered[1:], options.interval, options.method)
    return {"x": theoretical, "observed": ordered[0], "lower": spread.lower, "upper": spread.upper}


def _binned_quantiles(binned: Binned, values: Floats, options: NpdeOptions) -> Floats:
    quantiles = RunQuantiles(binned.cells, [exact(level) for level in options.quantiles], options.method)
    found = over_replicates(
        len(values), binned.cells, lambda rows: quantiles(values[rows].take(binned.order, axis=1))
    )
    return found.reshape(len(values), -1)


@with_options(NpdeOptions)
def npde(
    observed: TableLike,
    simulated: SimulatedLike,
    *,
    x: str = "TIME",
    y: str = "DV",
    id: str = "ID",
    by: NamesLike = (),
    filter: NamesLike = (),
    pool_endpoints: bool = False,
    interval: float = 0.95,
    convention: Literal["default", "tidyvpc", "psn"] = "default",
    quantile_method: Method | None = None,
    simulation: str | None = None,
    bins: BinsLike = "auto",
    min_count: int | None = None,
    lloq: LimitLike | None = None,
    uloq: LimitLike | None = None,
    censored: str | None = None,
    removed: bool | None = None,
    metric: Literal["npde", "npd"] = "npde",
    quantiles: NumbersLike = (0.05, 0.5, 0.95),
    seed: int = 1,
) -> NpdeResult:
    """The normal score of each observation among its replicates; standard normal under the model.

    Parameters
    ----------
    observed, simulated
        As for `vpc`. A subject's records are decorrelated in the observed table's order.
    """
    from scipy.special import ndtri

    settings = stated_options(NpdeOptions, locals())
    study, limits = study_with_limits(observed, simulated, settings, np.random.default_rng(settings.seed))
    study.require_subjects("Records are decorrelated within each subject.")
    by_x = Binned.of(study, settings)
    check_summary_limits(len(settings.quantiles) * len(by_x.bin_of_cell), len(study.simulated.matrix))
    y, replicates = study.y.copy(), np.ascontiguousarray(study.simulated.copy().T)
    _impute(y, replicates, limits, settings.seed)
    pde, own = _decorrelated(study, y, replicates, settings.metric == "npde")
    scores = {"npd": ndtri(share_below(y, replicates)), "npde": ndtri(pde)}
    own = own if settings.metric == "npde" else shares_among_others(replicates, replicates)
    values = np.vstack([scores[settings.metric], ndtri(own.T)])

    prediction = study.records.x.copy()
    prediction[study.rows] = replicates.mean(axis=1)
    by_prediction = settings.model_copy(
        update={"bins": f"equal_count:{np.clip(len(y) // len(study.strata) // 40, 1, 10)}"}
    )
    axes = {
        "x": by_x,
        "prediction": Binned.of(replace(study, records=replace(study.records, x=prediction)), by_prediction),
    }
    quantiles = np.hstack([_binned_quantiles(binned, values, settings) for binned in axes.values()])
    comparison = compare(Summaries(quantiles, quantiles), settings)
    keys = pd.concat(
        [b.cell_table(len(settings.quantiles), {}).assign(against=name) for name, b in axes.items()],
        ignore_index=True,
    )

    qq, tests = [], []
    for members in study.strata.members():
        normal = ndtri((np.arange(len(members)) + 0.5) / len(members))
        ranks = np.unique(np.searchsorted(normal, np.linspace(normal[0], normal[-1], _MOST_QQ_POINTS)))
        qq.append(_qq(values[:, members], normal[ranks], ranks, settings))
        tests.append(distribution_tests(values[:, members]))
    records = axes["x"].record_table(
        {"y": y, "prediction": prediction[study.rows], **scores, "imputed": limits.censored != 0}
    )
    as_named = {settings.id: study.ids, settings.x: study.x}
    return NpdeResult(
        **study_fields(study),
        options=settings,
        summary=keys.assign(quantile=np.resize(settings.quantiles, len(keys)), **comparison.columns()),
        records=records.assign(**{name: column for name, column in as_named.items() if name not in records}),
        bins=pd.concat(
            [binned.bin_table().assign(against=name) for name, binned in axes.items()], ignore_index=True
        ),
        qq=study.strata.table(part_numbers(qq), stacked(qq)),
        tests=study.strata.table(part_numbers(tests), stacked(tests)),
        **comparison.result_fields(),
    )
