"""The section on normalised prediction distribution errors."""

from predcheck.checks.replicates.npde.check import AGAINST, NpdeResult
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import Columns, ReportFigure, ReportTable, Section, tabulate
from predcheck.report.sections.replicates import shared, tables
from predcheck.report.sections.shared import drawn_parts, joined, p_text
from predcheck.words import capital, count, number, percentiles


def section(result: NpdeResult, settings: FigureSettings) -> Section:
    """The percentiles of the errors in bins, and the tests of their distribution."""
    options = result.options
    metric = options.metric.upper()
    finding = shared.main_finding(result, f"{metric} percentiles", result.summary["position"])

    # The records are binned twice, so the tables of bins have a heading for each axis.
    groups = [*result.stratum_keys, AGAINST]
    axis_names = {"x": f"Against {options.x}", "prediction": "Against the mean simulated value"}
    value_labels = {**settings.value_labels, AGAINST.name: axis_names}
    with_axis_names = settings.model_copy(update={"value_labels": value_labels})
    outside_table = tables.outside_table(
        result.summary,
        summaries="percentiles",
        leading_columns=tables.bin_place_columns("At") | tables.percentile_column(),
        groups=groups,
        settings=with_axis_names,
    )
    return Section(
        title="Normalised prediction distribution errors",
        brief=finding.brief,
        finding=finding.full,
        method=[_method(result, metric), shared.band_method(result)],
        figures=_figures(result, metric, settings),
        results=[_test_table(result, metric, settings), outside_table],
        details=[tables.bin_table(result.bins, options, groups=groups, settings=with_axis_names)],
    )


def _method(result: NpdeResult, metric: str) -> str:
    options = result.options
    sentences = []
    if options.metric == "npde":
        sentences.append(
            "Each subject’s records were decorrelated, in the order of the table, with the Cholesky factor of"
            " their simulated covariance."
        )
    sentences.append(f"The {metric} is the normal score of the share of replicates below the observation.")
    n_imputed = int(result.records["imputed"].sum())
    if n_imputed:
        sentences.append(
            f"{count(n_imputed, 'censored observation')} were drawn from their replicates beyond the limit"
            f" (seed {options.seed})."
        )
    sentences.append(
        f"Its {percentiles(options.quantiles)} were taken in bins of {options.x} and of the mean simulated"
        " value, for the data and for each replicate treated as the data."
    )
    sentences.append(
        "Its mean, variance and normality (Shapiro and Francia’s statistic) were ranked among those of the"
        " replicates."
    )
    return " ".join(sentences)


def _figures(result: NpdeResult, metric: str, settings: FigureSettings) -> list[ReportFigure]:
    bands_caption = joined(
        f"{metric} with their {percentiles(result.options.quantiles)} in bins.",
        shared.band_caption(result, "percentiles", drawn_parts(result, "bands", settings), settings),
        shared.size_caption(result),
    )
    qq_caption = joined(
        f"Normal quantile plot of the {metric}.",
        shared.band_caption(result, "quantiles", drawn_parts(result, "qq", settings), settings),
    )
    return [ReportFigure(name="bands", caption=bands_caption), ReportFigure(name="qq", caption=qq_caption)]


def _test_table(result: NpdeResult, metric: str, settings: FigureSettings) -> ReportTable:
    columns: Columns = {
        "Test": lambda row: capital(row["test"]),
        "Estimate": lambda row: number(row["estimate"]),
        "p-value": lambda row: p_text(row["p_value"]),
        "Textbook p-value": lambda row: p_text(row["textbook_p_value"]),
    }
    caption = (
        f"Tests that the {metric} are standard normal. The p-value ranks each statistic among the"
        " replicates’. The textbook test, named in brackets, assumes independent values, and rejects many"
        " correct models."
    )
    return tabulate(
        result.tests,
        name="tests",
        caption=caption,
        columns=columns,
        groups=result.stratum_keys,
        settings=settings,
        lead="{} gives the usual tests.",
    )
