"""Where a VPC's data depart from the replicates, in words and tables."""

import pandas as pd

from predcheck.checks.replicates.pipeline.comparison import OUTSIDE
from predcheck.checks.replicates.vpc.result import VpcResult
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import Columns, ReportTable, Row, tabulate
from predcheck.report.sections.replicates import shared, tables
from predcheck.report.sections.replicates.shared import Finding
from predcheck.report.sections.shared import joined, p_text
from predcheck.words import capital, listing, number, percent


def nothing_compared(result: VpcResult) -> Finding:
    """The finding of a VPC of only the observations, or of only the simulation."""
    if result.n_replicates:
        text = "Only the simulation is summarised; nothing is compared."
    else:
        text = "Only the observations are summarised; nothing is compared."
    return Finding(brief=text, full=text)


def main_finding(result: VpcResult) -> Finding:
    """The outcome of the global test, and the count of percentiles and fractions outside their intervals."""
    summaries = "percentiles"
    if len(result.fractions):
        summaries += " and censored fractions"
    positions = pd.concat([result.summary[["position"]], result.censoring[["position"]]])["position"]
    return shared.main_finding(result, summaries, positions, brief=_departures(result, summaries))


def _departures(result: VpcResult, summaries: str) -> str:
    """Which parts of the global test reject, and any likely cause in the data. It is empty if none does."""
    position_of = dict(zip(result.parts["part"], result.parts["position"], strict=True))
    clauses = []
    if position_of.get("local") == "outside":
        level = percent(result.options.interval)
        clauses.append(f"the observed {summaries} leave the {level} global envelope")
    if position_of.get("level") in OUTSIDE:
        clauses.append(f"the observations lie {position_of['level']} the model overall")
    if position_of.get("spread") in OUTSIDE:
        comparative = "more" if position_of["spread"] == "above" else "less"
        clauses.append(f"the data vary {comparative} than the replicates")
    if not clauses and result.options.rejects(result.p_value):
        clauses.append("the data depart from the replicates")
    if not clauses:
        return ""
    return joined(f"{capital(listing(clauses))} (p = {p_text(result.p_value)}).", result.likely_cause)


def outside_table(result: VpcResult, settings: FigureSettings) -> ReportTable:
    """The percentiles that lie outside their interval or the envelope."""
    return tables.outside_table(
        result.summary,
        summaries="percentiles",
        leading_columns=tables.bin_place_columns(result.options.x) | tables.percentile_column(),
        groups=result.stratum_keys,
        settings=settings,
    )


def _fraction_position_entry(row: Row) -> str:
    is_compared = isinstance(row["position"], str)
    return tables.with_envelope_mark(row["position"] if is_compared else "", row)


def censored_fraction_table(result: VpcResult, settings: FigureSettings) -> ReportTable:
    """The censored fraction of each bin, against the replicates'."""
    columns: Columns = {
        **tables.bin_place_columns(result.options.x),
        "Side": lambda row: row["side"],
        "Observed": lambda row: number(row["observed"], 2),
        "Interval": lambda row: shared.span(row["lower"], row["upper"], 2),
        "Position": _fraction_position_entry,
    }
    return tabulate(
        result.fractions,
        name="censoring",
        caption=f"The fraction of each bin beyond a limit of quantification. {tables.ENVELOPE_FOOTNOTE}",
        columns=columns,
        groups=result.stratum_keys,
        settings=settings,
        lead="{} gives the censored fractions.",
    )
