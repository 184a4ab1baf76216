"""Words that the checks against replicates have in common."""

import math
from collections.abc import Collection
from typing import NamedTuple

import pandas as pd

from predcheck.checks.replicates.pipeline import bin_option
from predcheck.checks.replicates.pipeline.comparison import OUTSIDE
from predcheck.checks.replicates.pipeline.options import BandOptions, BinnedOptions
from predcheck.checks.replicates.pipeline.result import SimulationResult
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.numerics.shared.quantiles import attained_coverage
from predcheck.report.sections.shared import p_text
from predcheck.words import DASH, count, number, percent

_FEW_REPLICATES = 500
"""With fewer, the method says what share of the distribution the band's ranks really cover."""
_QUANTILE_RULES = {
    "inverted_cdf": "the inverse of the empirical distribution, with exact ranks",
    "linear": "linear interpolation (R’s type 7)",
    "psn": "PsN’s nearest rank",
}


class Finding(NamedTuple):
    """The main finding of a check, in a line and in full."""

    brief: str
    full: str


def span(low: float, high: float, digits: int = 3) -> str:
    """A range as "1 to 2", or as one number if both ends print alike."""
    if math.isnan(low):
        return DASH
    low_text = number(low, digits)
    high_text = number(high, digits)
    if low_text == high_text:
        return low_text
    return f"{low_text} to {high_text}"


def record_count(n_records: int, n_subjects: int) -> str:
    """Such as "120 records of 30 subjects". A table without ids has no count of subjects."""
    records = count(n_records, "record")
    if not n_subjects:
        return records
    return f"{records} of {count(n_subjects, 'subject')}"


def size_caption(result: SimulationResult) -> str:
    """A caption's sentence on the numbers of records, subjects and replicates."""
    text = record_count(result.n_records, result.n_subjects)
    if result.n_replicates:
        text += f"; {count(result.n_replicates, 'replicate')}"
        if result.options.simulation:
            text += f" ({result.options.simulation})"
    return f"{text}."


def band_caption(
    result: SimulationResult, summaries: str, parts: Collection[str], settings: FigureSettings
) -> str:
    """A caption's sentences on the lines and bands among the drawn `parts`, of such as "percentiles"."""
    sentences = []
    if settings.style == "default" and {"observed", "simulated"} <= set(parts):
        sentences.append("Solid lines are observed and dashed lines simulated.")
    if "band" in parts:
        level = percent(result.options.interval)
        sentences.append(f"Bands are pointwise {level} intervals of the simulated {summaries}.")
    return " ".join(sentences)


def main_finding(
    result: SimulationResult, summaries: str, positions: pd.Series, *, brief: str = ""
) -> Finding:
    """What the comparison shows. The global test leads, as some pointwise misses come by chance.

    `summaries` names what was compared, such as "percentiles", and `positions` says where each one lies.
    A check may give its own `brief` in place of the sentence on the global envelope.
    """
    n_compared = int(positions.notna().sum())
    n_outside = int(positions.isin(OUTSIDE).sum())
    verb = "is" if n_outside == 1 else "are"
    pointwise = f"Of {n_compared:,} observed {summaries}, {n_outside:,} {verb} outside the pointwise interval"
    if math.isnan(result.p_value):
        return Finding(
            brief=f"{pointwise}; no global test.",
            full=f"{pointwise}. There is no global test for this check.",
        )

    if result.options.rejects(result.p_value):
        relation = "leave"
        meaning = "Replicates of the model seldom depart as far as the data do."
    else:
        relation = "stay within"
        meaning = "The test finds no misfit, which does not prove that there is none."
    if not brief:
        envelope = f"the {percent(result.options.interval)} global envelope"
        brief = f"The observed {summaries} {relation} {envelope} (p = {p_text(result.p_value)})."
    by_chance = f"where chance alone gives about {result.expected_outside:.1f}"
    return Finding(brief=brief, full=f"{brief} {meaning} {pointwise}, {by_chance}.")


def quantile_rule(options: BandOptions) -> str:
    """The definition of a quantile that was used, to follow "by"."""
    rule = _QUANTILE_RULES.get(options.method, f"numpy’s {options.method} rule")
    if options.convention != "default":
        rule += f", under the {options.convention} convention"
    return rule


def band_method(result: SimulationResult) -> str:
    """The paragraph on the pointwise band and the global test."""
    options = result.options
    n_replicates = result.n_replicates
    text = (
        f"The band is the central {percent(options.interval)} of the {n_replicates:,} replicates’ values,"
        f" by {quantile_rule(options)}. It holds for each summary by itself, and so is pointwise."
    )
    if n_replicates < _FEW_REPLICATES:
        coverage = attained_coverage(n_replicates, options.interval, options.method)
        text += f" With so few replicates its ranks cover {100 * coverage:.1f}%."
    if not math.isnan(result.p_value):
        text += (
            " The global area-rank envelope (Myllymäki and Mrkvička) judges all panels and positions"
            f" together. Its p-value is the share of the {n_replicates + 1:,} data sets that are at least as"
            " extreme as the observed one; it is conservative when the model was fitted to these data."
            " The number outside by chance is the mean over replicates, each treated as the data."
        )
    return text


def bin_rule(options: BinnedOptions) -> str:
    """The bins that were used, to follow "grouped into"."""
    rule = bin_option.describe(options.bins)
    if options.min_count:
        rule += f", merged to at least {options.min_count} records"
    return rule


def bin_method(options: BinnedOptions) -> str:
    """The paragraph on how records were put in bins."""
    included_edge = "upper" if options.right_closed else "lower"
    return (
        f"Records were grouped into {bin_rule(options)}."
        f" A bin includes its {included_edge} edge and is drawn at its median {options.x}."
        " The observed data and every replicate share one bin assignment, made without regard to the outcome."
    )
