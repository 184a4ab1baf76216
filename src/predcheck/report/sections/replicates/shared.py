"""Words and tables for any check that sets the data against replicates."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from predcheck.checks.replicates.pipeline import bin_schemes
from predcheck.checks.replicates.pipeline.binned import BinnedOptions
from predcheck.checks.replicates.pipeline.comparison import BandOptions, SimulationResult
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.numerics.shared.quantiles import attained_coverage
from predcheck.report.blocks import ReportTable, tabulate
from predcheck.words import count, number, percent

Columns = Mapping[str, Callable[[dict[str, Any]], str]]
OUTSIDE = ("below", "above")
_FEW_REPLICATES = 500


def p_text(p_value: float) -> str:
    return number(p_value, 2 if not 0.04 < p_value < 0.06 else 3)


def span(low: float, high: float, digits: int = 3) -> str:
    return "–" if math.isnan(low) else " to ".join(dict.fromkeys([number(low, digits), number(high, digits)]))


def quantile_rule(options: BandOptions) -> str:
    rules = {
        "inverted_cdf": "the inverse of the empirical distribution, with exact ranks",
        "linear": "linear interpolation (R’s type 7)",
        "psn": "PsN’s nearest rank",
    }
    convention = f", under the {options.convention} convention" * (options.convention != "default")
    return rules.get(options.method, f"numpy’s {options.method} rule") + convention


def bin_rule(options: BinnedOptions) -> str:
    return bin_schemes.describe(options.bins) + (
        f", merged to at least {options.min_count} records" if options.min_count else ""
    )


def record_count(n_records: int, n_subjects: int) -> str:
    """A table without ids has no count of subjects."""
    records = count(n_records, "record")
    return f"{records} of {count(n_subjects, 'subject')}" if n_subjects else records


def sizes(result: SimulationResult) -> str:
    simulated = f" ({result.options.simulation})" if result.options.simulation else ""
    replicates = f"; {count(result.n_replicates, 'replicate')}{simulated}" * bool(result.n_replicates)
    return f"{record_count(result.n_records, result.n_subjects)}{replicates}."


def band_caption(result: SimulationResult) -> str:
    return (
        "Solid lines are observed and dashed lines simulated; bands are pointwise"
        f" {percent(result.options.interval)} prediction intervals."
    )


def verdict(
    result: SimulationResult, what: str, table: pd.DataFrame | None = None, brief: str = ""
) -> tuple[str, str]:
    """The finding in a line and in full. The global test leads, as pointwise misses come by chance."""
    table = result.summary if table is None else table
    compared = int(table["position"].notna().sum())
    n_outside = int(table["position"].isin(OUTSIDE).sum())
    pointwise = (
        f"Of {compared:,} observed {what}, {n_outside:,} {'is' if n_outside == 1 else 'are'} outside the"
        " pointwise interval"
    )
    if math.isnan(result.p_value):
        return f"{pointwise}; no global test.", f"{pointwise}. There is no global test for this check."
    rejects = result.options.rejects(result.p_value)
    brief = brief or (
        f"The observed {what} {'leave' if rejects else 'stay within'} the {percent(result.options.interval)}"
        f" global envelope (p = {p_text(result.p_value)})."
    )
    meaning = "The test finds no misfit, which does not prove that there is none."
    if rejects:
        meaning = "Replicates of the model seldom depart as far as the data do."
    chance = f"where chance alone gives about {result.expected_outside:.1f}"
    return brief, f"{brief} {meaning} {pointwise}, {chance}."


def band_method(result: SimulationResult) -> str:
    options, k = result.options, result.n_replicates
    text = (
        f"The band is the central {percent(options.interval)} of the {k:,} replicates’ values, by"
        f" {quantile_rule(options)}. It is a pointwise prediction interval of the summary."
    )
    if k < _FEW_REPLICATES:
        text += (
            " With so few replicates its ranks cover"
            f" {100 * attained_coverage(k, options.interval, options.method):.1f}%."
        )
    if not math.isnan(result.p_value):
        text += (
            " The global area-rank envelope (Myllymäki and Mrkvička) judges all panels and positions"
            f" together. Its p-value is the share of the {k + 1:,} data sets that are at least as extreme as"
            " the observed one; it is conservative when the model was fitted to these data. The number "
            "outside by chance is the mean over replicates, each treated as the data."
        )
    return text


def bin_method(options: BinnedOptions) -> str:
    side = "upper" if options.right_closed else "lower"
    return (
        f"Records were grouped into {bin_rule(options)}. A bin includes its {side} edge and is drawn at its"
        f" median {options.x}. The observed data and every replicate share one bin assignment, made without"
        " regard to the outcome."
    )


def bin_columns(options: BinnedOptions) -> Columns:
    return {
        "Bin": lambda row: str(row["bin"]),
        "Edges": lambda row: span(row["left"], row["right"], 4),
        "Records": lambda row: f"{row['n']:,}",
        "Subjects": lambda row: f"{row['n_subjects']:,}" if row["n_subjects"] or not row["n"] else "–",
        f"Median {options.x}": lambda row: number(row["x"], 4),
        "Span": lambda row: number(row["span"]),
    }


def bin_table(result: Any, settings: FigureSettings, groups: tuple[str, ...] = ()) -> ReportTable:
    caption = "The bins: their edges, their size, and the span from their first record to their last."
    return tabulate(
        "bins", caption, result.bins, [*result.strata, *groups], settings, bin_columns(result.options)
    )


def outside_table(
    result: SimulationResult,
    settings: FigureSettings,
    what: str,
    keys: Columns,
    table: pd.DataFrame | None = None,
    groups: tuple[str, ...] = (),
) -> ReportTable:
    table = result.summary if table is None else table

    def place(row: dict[str, Any]) -> str:
        where = (
            f"{row['position']} by {number(row['excess'], 2)}"
            if row["position"] in OUTSIDE
            else "inside"
            if row["position"] == "inside"
            else "censored"
        )
        return where + " †" * (row["global_position"] in OUTSIDE)

    columns = {
        **keys,
        "Observed": lambda row: number(row["observed"]),
        "Simulated": lambda row: number(row["median"]),
        "Interval": lambda row: span(row["lower"], row["upper"]),
        "Position": place,
    }
    rows = table[table["position"].isin(OUTSIDE) | table["global_position"].isin(OUTSIDE)]
    caption = f"Observed {what} outside their interval." + " † Outside the global envelope." * bool(
        rows["global_position"].isin(OUTSIDE).any()
    )
    lead = f"{{}} gives the direction and distance of the {what} that lie outside."
    return tabulate(
        f"{what.split()[-1]}-outside", caption, rows, [*result.strata, *groups], settings, columns, lead
    )


def at_bin(x: str) -> Columns:
    return {"Bin": lambda row: str(row["bin"]), x: lambda row: number(row["x"], 4)}
