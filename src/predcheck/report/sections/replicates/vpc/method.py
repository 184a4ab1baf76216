"""How a VPC was made, in words: its title, its caption and its method."""

from collections.abc import Mapping

from predcheck.checks.replicates.vpc.options import VpcOptions
from predcheck.checks.replicates.vpc.result import VpcResult
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.layers.margins.fraction_panel import has_fractions
from predcheck.report.sections.replicates import shared
from predcheck.report.sections.shared import drawn_parts, joined
from predcheck.words import capital, count, label, listing, percent, percentiles


def title(result: VpcResult) -> str:
    """The name of this kind of VPC."""
    if result.options.corrects_variability:
        return "Prediction- and variability-corrected visual predictive check"
    if result.options.kind:
        return "Prediction-corrected visual predictive check"
    return "Visual predictive check"


def caption(result: VpcResult, settings: FigureSettings) -> str:
    """Enough to read the figure without the method."""
    options = result.options
    outcome = settings.y_label or settings.name_of(options.y)
    parts = drawn_parts(result, "vpc", settings)
    sentences = [f"{title(result)} of {outcome}: the {percentiles(options.quantiles)}."]
    if result.n_replicates:
        sentences.append(shared.band_caption(result, "percentiles", parts, settings))
    sentences.append(shared.size_caption(result))
    counts = ", with their record counts at the top" if "counts" in parts else ""
    sentences.append(f"{capital(shared.bin_rule(options))}{counts}.")
    sentences.append(f"Quantiles by {shared.quantile_rule(options)}.")
    if options.kind:
        sentences.append(f"{capital(_correction_name(result))} correction by {options.pred}.")
    else:
        sentences.append("No correction.")
    if "fraction_panel" in parts and has_fractions(result.fractions):
        sentences.append("The lower strip shows the censored fraction.")
    return joined(*sentences)


def paragraphs(result: VpcResult) -> list[str]:
    """The method, in the order of the computation: bins, values, quantiles, bands and the test."""
    method = [shared.bin_method(result.options), _values_method(result), _quantile_method(result)]
    if result.n_replicates:
        method.append(shared.band_method(result))
    tests_more_than_the_envelope = len(result.parts) > 1
    if tests_more_than_the_envelope:
        method.append(
            "The p-value also takes in the overall level and spread: the mean and standard deviation of each"
            " data set’s standard scores, which place each value among those of its record. These share the"
            " level of the test equally with the envelope."
        )
    return method


def _values_method(result: VpcResult) -> str:
    """What was done to the values before their quantiles were taken."""
    options = result.options
    sentences = [_correction_method(result)]
    if options.back_transform:
        sentences.append("Results are shown back-transformed from the log scale.")
    if options.dropout:
        sentences.append(
            f"Values marked in {options.dropout} were removed from the data set that marks them."
        )
    if len(result.censoring):
        sentences.append(_censoring_method(result))
    return " ".join(sentences)


def _has_mixed_corrections(result: VpcResult) -> bool:
    """Whether the check chose the additive correction for only some of the records."""
    return result.correction_is_inferred and not result.options.is_additive


def _correction_name(result: VpcResult) -> str:
    if _has_mixed_corrections(result):
        return "proportional or additive"
    return str(result.options.kind).replace("_", " and ")


def _correction_method(result: VpcResult) -> str:
    options = result.options
    if options.kind is None:
        return "No prediction correction was applied."
    text = (
        f"For the {_correction_name(result)} correction, each observed and simulated value"
        f" was {_correction_steps(result)}."
    )
    if options.pred_source == "replicate":
        text += " Each replicate used its own predictions."
    if any("too near" in reason for reason in result.exclusions["reason"]):
        text += (
            " A record so near the lower bound that its corrected values would swamp its bin was left out."
        )
    return text


def _correction_steps(result: VpcResult) -> str:
    """The correction's formula in words, to follow "each value was"."""
    options = result.options
    reference = "given reference value"
    if isinstance(options.reference, str):
        reference = f"{options.reference} {options.pred}"
    additive = f"shifted by its bin’s {reference} minus its own {options.pred}"
    proportional = f"multiplied by its bin’s {reference} over its own {options.pred}"
    if options.lower_bound != 0:
        proportional += f", measured from the lower bound {label(options.lower_bound)}"

    if options.is_additive:
        steps = additive
    elif _has_mixed_corrections(result):
        steps = f"{proportional}, or {additive}"
    else:
        steps = proportional
    if options.corrects_variability:
        steps += (
            "; its distance from that reference was then scaled by the bin’s median simulated standard"
            " deviation over its own"
        )
    return steps


def _limit_text(limit: float | str | Mapping[str, float]) -> str:
    """A limit is a number, a column, or a number for each endpoint."""
    if isinstance(limit, Mapping):
        return ", ".join(f"{label(value)} for {endpoint}" for endpoint, value in limit.items())
    return label(limit)


def _stated_limits(options: VpcOptions) -> str:
    """The limits of quantification. There are none where a column only flags the censored records."""
    limits = []
    if options.lloq is not None:
        limits.append(f"lower limit {_limit_text(options.lloq)}")
    if options.uloq is not None:
        limits.append(f"upper limit {_limit_text(options.uloq)}")
    return listing(limits)


def _censoring_method(result: VpcResult) -> str:
    limits = _stated_limits(result.options)
    n_censored = int(result.bins["n_censored"].sum())
    if result.records_were_removed and not n_censored:
        return (
            f"Records beyond a limit of quantification ({limits}) count as removed from the data, so"
            " each record’s replicates were confined to its simulated values within the limit."
        )

    share = percent(round(n_censored / result.n_records, 3))
    extent = f"{count(n_censored, 'record')} ({share}) lay beyond a limit of quantification"
    if limits:
        extent += f" ({limits})"
    if result.drops_censored:
        treatment = (
            "Censored values, identified before any correction, were left out of the quantiles of the data"
            " and of each replicate alike."
        )
    else:
        treatment = (
            "They rank beyond all measured values, and an observed quantile that falls on one is not drawn;"
            " the replicates are not cut."
        )
    return f"{extent}. {treatment} The censored fraction of each bin is checked too."


def _quantile_method(result: VpcResult) -> str:
    options = result.options
    text = f"The {percentiles(options.quantiles)} of each bin were taken by {shared.quantile_rule(options)}."
    if result.n_replicates:
        if options.convention == "psn":
            text += " The simulated line is the quantile of all replicates pooled."
        else:
            text += " The simulated line is the median over replicates."
    if options.design == "other":
        text += (
            " The simulation has its own design, so its bands do not show the sampling variation of the"
            " observed one."
        )
    return text
