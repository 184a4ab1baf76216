"""The NPDE section."""

from predcheck.checks.replicates.npde.check import NpdeResult
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import ReportFigure, Section, tabulate
from predcheck.report.sections.replicates import shared as banded
from predcheck.words import capital, count, number, ordinal, percent, percentiles


def section(result: NpdeResult, settings: FigureSettings) -> Section:
    options, n_imputed = result.options, int(result.records["imputed"].sum())
    name = options.metric.upper()
    decorrelation = (
        "Each subject’s records were decorrelated, in the order of the table, with the Cholesky factor of "
        "their simulated covariance."
    )
    imputation = (
        f"{count(n_imputed, 'censored observation')} were drawn from their replicates beyond the limit "
        f"(seed {options.seed})."
    )
    sentences = [
        *[decorrelation] * (options.metric == "npde"),
        f"The {name} is the normal score of the share of replicates below the observation.",
        *[imputation] * bool(n_imputed),
        f"Its {percentiles(options.quantiles)} were taken in bins of {options.x} and of the mean simulated "
        "value, for the data and for each replicate treated as the data.",
        "Its mean, variance and normality (Shapiro and Francia’s statistic) were ranked among those of the "
        "replicates.",
    ]
    columns = {
        "Test": lambda row: capital(row["test"]),
        "Estimate": lambda row: number(row["estimate"]),
        "p-value": lambda row: banded.p_text(row["p_value"]),
        "Textbook p-value": lambda row: banded.p_text(row["textbook_p_value"]),
    }
    tests = tabulate(
        "tests",
        f"Tests that the {name} are standard normal. The p-value ranks each statistic among the "
        "replicates’. The textbook test, named in brackets, assumes independent values, and rejects many "
        "correct models.",
        result.tests,
        result.strata,
        settings,
        columns,
        "{} gives the usual tests.",
    )
    axes = {"against": {"x": f"Against {options.x}", "prediction": "Against the mean simulated value"}}
    named = settings.model_copy(update={"value_labels": settings.value_labels | axes})
    keys = {**banded.at_bin("At"), "Percentile": lambda row: ordinal(row["quantile"])}
    figures = [
        ReportFigure(
            "bands",
            f"{name} with their {percentiles(options.quantiles)} in bins. {banded.band_caption(result)}"
            f" {banded.sizes(result)}",
        ),
        ReportFigure(
            "qq",
            f"Normal quantile plot of the {name}. The band is the pointwise {percent(options.interval)}"
            " prediction interval.",
        ),
    ]
    return Section(
        "Normalised prediction distribution errors",
        *banded.verdict(result, f"{name} percentiles"),
        [" ".join(sentences), banded.band_method(result)],
        figures,
        [tests, banded.outside_table(result, named, "percentiles", keys, groups=("against",))],
        [banded.bin_table(result, named, ("against",))],
    )
