"""From the normal scores to their quantiles in bins, their QQ plot and their tests."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from predcheck.arrays import Floats, Ints, Values
from predcheck.checks.replicates.npde.distribution_tests import distribution_tests
from predcheck.checks.replicates.npde.scores import Scores, normal_scores
from predcheck.checks.replicates.pipeline.bin_option import BinsLike
from predcheck.checks.replicates.pipeline.binned import Binned
from predcheck.checks.replicates.pipeline.comparison import (
    Comparison,
    Summaries,
    check_summary_limits,
    compare,
)
from predcheck.checks.replicates.pipeline.data_sets import DataSets
from predcheck.checks.replicates.pipeline.limits import Limits
from predcheck.checks.replicates.pipeline.options import CensoredBinnedOptions, LimitLike, QuantileLevels
from predcheck.checks.replicates.pipeline.records import fully_simulated_records
from predcheck.checks.replicates.pipeline.result import SimulationResult, study_fields
from predcheck.checks.replicates.pipeline.summarising import BinnedDataSets, summarise_all
from predcheck.checks.shared import privacy
from predcheck.checks.shared.keys import BIN, QUANTILE, SUBJECT, Key
from predcheck.checks.shared.stacking import part_numbers, stacked
from predcheck.data.replicates.draws import Draws
from predcheck.data.replicates.simulation import SimulatedLike
from predcheck.data.replicates.study import Study
from predcheck.data.tables.reading import TableLike
from predcheck.keywords import (
    NamesLike,
    NumbersLike,
    stated_options,
    with_options,
)
from predcheck.numerics.replicates.bands import band
from predcheck.numerics.shared.quantiles import Method, exact
from predcheck.numerics.shared.runs import RunQuantiles

AGAINST = Key("against", order="as listed", own_axis="x")
_MOST_QQ_POINTS = 400
_RECORDS_A_PREDICTION_BIN = 40
_MOST_PREDICTION_BINS = 10


class NpdeOptions(CensoredBinnedOptions):
    metric: Literal["npde", "npd"] = Field("npde", description="The one that is tested, binned and drawn.")
    quantiles: QuantileLevels = Field((0.05, 0.5, 0.95), description="The quantiles to compare in each bin.")
    seed: int = Field(1, ge=0, description="The seed for imputing censored or removed values.")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class NpdeResult(SimulationResult):
    """The result of `npde`.

    Attributes
    ----------
    summary : DataFrame
        One row for each `quantile` of the scores in each `bin` at its median `x`, with the columns of a
        comparison. `against` says whether x is the check's own or the mean simulated value (prediction).
    bins : DataFrame
        Each `bin` with its edges `left` and `right`, its counts `n` and `n_subjects`, its median `x`, and its
        `span` from `x_min` to `x_max`. `against` is as above.
    records : DataFrame
        Each record's `subject`, `bin`, `x`, `y`, mean simulated value `prediction`, `npd` and `npde`, and
        whether y is `imputed`. The subject and x come again under the observed table's names.
    qq : DataFrame
        The ordered scores, `observed`, at the normal quantiles `x`, with a band from `lower` to `upper`.
    tests : DataFrame
        Each `test` of mean, variance and normality, with its `estimate`, its `p_value` among the replicates
        and its `textbook_p_value`.
    """

    check: ClassVar[str] = "npde"
    own_keys = (AGAINST, BIN, QUANTILE, SUBJECT)
    main_columns = ("x", "observed", "lower", "median", "upper", "position")
    aggregates = ("summary", "exclusions", "bins", "tests")

    options: NpdeOptions
    records: pd.DataFrame
    record_rows: Ints
    """The row of the observed table that each of `records` came from."""
    bins: pd.DataFrame
    qq: pd.DataFrame
    tests: pd.DataFrame

    def without_individuals(self) -> Self:
        bins, summary = privacy.bins_without_extremes(self.bins, [self.summary], [*self.strata, AGAINST.name])
        return replace(super().without_individuals(), bins=bins, summary=summary)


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
    return _npde(observed, simulated, stated_options(NpdeOptions, locals()))


def _bins_of_prediction(study: Study, prediction: Floats, options: NpdeOptions) -> Binned:
    """Bins of equal count, with the mean simulated value in place of x."""
    of_every_row = study.records.x.copy()
    of_every_row[study.rows] = prediction
    by_prediction = replace(study, records=replace(study.records, x=of_every_row))
    usual_stratum_size = len(study) // len(study.strata)
    n_bins = np.clip(usual_stratum_size // _RECORDS_A_PREDICTION_BIN, 1, _MOST_PREDICTION_BINS)
    return Binned.of(by_prediction, options.model_copy(update={"bins": f"equal_count:{n_bins}"}))


def _binned_quantiles(scores: DataSets, binned: Binned, options: NpdeOptions) -> Floats:
    quantiles = RunQuantiles(binned.runs, [exact(level) for level in options.quantiles], options.method)
    return summarise_all(lambda block: quantiles(block.values), BinnedDataSets.of(scores, binned))


def _qq_columns(scores: Floats, options: NpdeOptions) -> dict[str, Values]:
    """The ordered scores against Φ⁻¹((i − ½)/n), at ranks that are evenly spread along that axis."""
    from scipy.special import ndtri

    n_records = scores.shape[1]
    normal = ndtri((np.arange(n_records) + 0.5) / n_records)
    ranks = np.unique(np.searchsorted(normal, np.linspace(normal[0], normal[-1], _MOST_QQ_POINTS)))
    ordered = np.sort(scores, axis=1)[:, ranks]
    pointwise = band(ordered[1:], options.interval, options.method)
    return {"x": normal[ranks], "observed": ordered[0], "lower": pointwise.lower, "upper": pointwise.upper}


def _summary_table(axes: dict[str, Binned], comparison: Comparison, options: NpdeOptions) -> pd.DataFrame:
    by_axis = [
        binned.summary_table(len(options.quantiles), {}).assign(against=axis) for axis, binned in axes.items()
    ]
    keys = pd.concat(by_axis, ignore_index=True)
    return keys.assign(quantile=np.resize(options.quantiles, len(keys)), **comparison.columns())


def _record_table(binned: Binned, scores: Scores, limits: Limits, options: NpdeOptions) -> pd.DataFrame:
    table = binned.record_table(
        {
            "y": scores.y,
            "prediction": scores.mean_simulated,
            "npd": scores.npd,
            "npde": scores.npde,
            "imputed": limits.censored != 0,
        }
    )
    # Under the user's own names too, so that the table can be merged with theirs.
    for name, standard_name in ((options.id, "subject"), (options.x, "x")):
        if name not in table:
            table[name] = table[standard_name]
    return table


def _npde(observed: TableLike, simulated: SimulatedLike, options: NpdeOptions) -> NpdeResult:
    study, limits = fully_simulated_records(observed, simulated, options, np.random.default_rng(options.seed))
    study.require_subjects("Records are decorrelated within each subject.")
    by_x = Binned.of(study, options)
    check_summary_limits(len(options.quantiles) * len(by_x.filled), len(study.simulated.matrix))
    scores = normal_scores(study, limits, options.metric, options.seed)

    axes = {"x": by_x, "prediction": _bins_of_prediction(study, scores.mean_simulated, options)}
    data_sets = DataSets(Draws(scores.of_data_sets, np.arange(len(study))))
    quantiles = np.hstack([_binned_quantiles(data_sets, binned, options) for binned in axes.values()])
    comparison = compare(Summaries.of(quantiles), options)

    qq = []
    tests = []
    for members in study.strata.members():
        of_stratum = scores.of_data_sets[:, members]
        qq.append(_qq_columns(of_stratum, options))
        tests.append(distribution_tests(of_stratum))
    bins = [binned.bin_table().assign(against=axis) for axis, binned in axes.items()]
    return NpdeResult(
        **study_fields(study),
        **comparison.result_fields(),
        options=options,
        summary=_summary_table(axes, comparison, options),
        records=_record_table(by_x, scores, limits, options),
        record_rows=study.rows,
        bins=pd.concat(bins, ignore_index=True).fillna({"bin_name": ""}),
        qq=study.strata.table(part_numbers(qq), stacked(qq)),
        tests=study.strata.table(part_numbers(tests), stacked(tests)),
    )
