"""Tables and columns that the checks against replicates have in common."""

from collections.abc import Sequence

import pandas as pd

from predcheck.checks.replicates.pipeline.comparison import OUTSIDE
from predcheck.checks.replicates.pipeline.options import BinnedOptions
from predcheck.checks.shared.keys import BIN, QUANTILE, Key
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import Columns, ReportTable, Row, tabulate
from predcheck.report.sections.replicates.shared import span
from predcheck.words import DASH, number, ordinal

ENVELOPE_FOOTNOTE = "† Outside the global envelope."


def with_envelope_mark(entry: str, row: Row) -> str:
    """An entry with the mark that `ENVELOPE_FOOTNOTE` explains, if its row earns it."""
    if row["global_position"] in OUTSIDE:
        return f"{entry} †"
    return entry


def bin_number_column() -> Columns:
    """The column that leads a table with rows for bins."""
    return {"Bin": lambda row: str(row[BIN.name])}


def bin_place_columns(x_header: str) -> Columns:
    """A bin's number, and the x at which it is drawn."""
    return {**bin_number_column(), x_header: lambda row: number(row["x"], 4)}


def percentile_column() -> Columns:
    """A row's quantile, such as "5th"."""
    return {"Percentile": lambda row: ordinal(row[QUANTILE.name])}


def comparison_columns() -> Columns:
    """An observed summary, beside the median and the interval of the replicates'."""
    return {
        "Observed": lambda row: number(row["observed"]),
        "Simulated": lambda row: number(row["median"]),
        "Interval": lambda row: span(row["lower"], row["upper"]),
    }


def _subject_count_entry(row: Row) -> str:
    """A filled bin counts no subjects only if the table has no ids."""
    if row["n"] and not row["n_subjects"]:
        return DASH
    return f"{row['n_subjects']:,}"


def bin_columns(options: BinnedOptions) -> Columns:
    """The columns that describe a bin."""
    return {
        **bin_number_column(),
        "Edges": lambda row: span(row["left"], row["right"], 4),
        "Records": lambda row: f"{row['n']:,}",
        "Subjects": _subject_count_entry,
        f"Median {options.x}": lambda row: number(row["x"], 4),
        "Span": lambda row: number(row["span"]),
    }


def bin_table(
    bins: pd.DataFrame, options: BinnedOptions, *, groups: Sequence[Key], settings: FigureSettings
) -> ReportTable:
    """A row for each bin."""
    return tabulate(
        bins,
        name="bins",
        caption="The bins: their edges, their size, and the span from their first record to their last.",
        columns=bin_columns(options),
        groups=groups,
        settings=settings,
    )


def _position_entry(row: Row) -> str:
    if row["position"] in OUTSIDE:
        position = f"{row['position']} by {number(row['excess'], 2)}"
    elif row["position"] == "inside":
        position = "inside"
    else:
        position = "censored"
    return with_envelope_mark(position, row)


def outside_table(
    summary: pd.DataFrame,
    *,
    summaries: str,
    leading_columns: Columns,
    groups: Sequence[Key],
    settings: FigureSettings,
) -> ReportTable:
    """A row for each summary that is outside its pointwise interval or the global envelope.

    `summaries` names them in one word, such as "percentiles", and `leading_columns` say which each one is.
    """
    is_outside_interval = summary["position"].isin(OUTSIDE)
    is_outside_envelope = summary["global_position"].isin(OUTSIDE)
    caption = f"Observed {summaries} outside their interval."
    if is_outside_envelope.any():
        caption += f" {ENVELOPE_FOOTNOTE}"
    return tabulate(
        summary[is_outside_interval | is_outside_envelope],
        name=f"{summaries}-outside",
        caption=caption,
        columns={**leading_columns, **comparison_columns(), "Position": _position_entry},
        groups=groups,
        settings=settings,
        lead=f"{{}} gives the direction and distance of the {summaries} that lie outside.",
    )
