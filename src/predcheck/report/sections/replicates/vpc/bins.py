"""A VPC's bins: what they are, which to read with care, and whether the findings depend on them."""

from dataclasses import replace
from functools import partial

import pandas as pd

from predcheck.checks.replicates.vpc.diagnostics import STEEP_CHANGE, UNSTABLE_SHARE
from predcheck.checks.replicates.vpc.result import VpcResult
from predcheck.checks.shared.keys import BIN, QUANTILE
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import Block, Columns, ReportTable, Row, tabulate
from predcheck.report.sections.replicates import tables
from predcheck.report.sections.shared import p_text
from predcheck.words import count, number, ordinal, percent

_DIAGNOSTICS_CAPTION = (
    f"Bin diagnostics. Steep: the prediction’s trend changes by more than {percent(STEEP_CHANGE)} across the"
    f" bin. Unstable: a band’s edge has a Monte Carlo error above {percent(UNSTABLE_SHARE)} of its width."
    " Jump: the observed percentile moves against the simulated one by more than the two bands explain."
)
_SENSITIVITY_CAPTION = (
    "Whether each percentile outside its interval is also outside, on the same side, in an overlapping"
    " bin of other schemes. No scheme was chosen for its agreement."
)


def bin_table(result: VpcResult, settings: FigureSettings) -> ReportTable:
    """A row for each bin, with its reference prediction and its coarse percentiles."""
    columns = tables.bin_columns(result.options)
    caption = "The bins. The span runs from a bin’s first record to its last."
    if result.options.pred:
        columns["Reference"] = lambda row: number(row["reference"])
        caption += " The reference is the prediction to which values are corrected."
    columns["Coarse"] = lambda row: row["coarse"]
    caption += " A coarse percentile is the bin’s smallest or largest value."
    return tabulate(
        result.bins,
        name="bins",
        caption=caption,
        columns=columns,
        groups=result.stratum_keys,
        settings=settings,
        lead="{} lists the bins.",
    )


def bin_diagnostics(result: VpcResult, settings: FigureSettings) -> list[Block]:
    """The remarks on single bins. If over a third have unstable bands, one sentence says so instead."""
    bins = result.bins
    n_filled = int((bins["n"] > 0).sum())
    n_unstable = int((bins["unstable"] != "").sum())
    many_are_unstable = n_unstable > n_filled / 3

    remarks = [_remarks(row, mentions_unstable=not many_are_unstable) for row in bins.to_dict("records")]
    bins = bins.assign(remarks=remarks)
    table = tabulate(
        bins[bins["remarks"] != ""],
        name="diagnostics",
        caption=_DIAGNOSTICS_CAPTION,
        columns={**tables.bin_number_column(), "Remarks": lambda row: row["remarks"]},
        groups=result.stratum_keys,
        settings=settings,
        lead="{} names the bins to read with care.",
    )
    if not many_are_unstable:
        return [table]
    return [
        table,
        f"The bands of {count(n_unstable, 'bin')} are unstable; more replicates would settle them.",
    ]


def _remarks(row: Row, *, mentions_unstable: bool) -> str:
    remarks = []
    if row["sparse"]:
        remarks.append(
            f"Sparse: ranks {row['ranks']} of {row['n_ranked']}; {row['n_needed']} records would be enough."
        )
    if row["merge_with"]:
        remarks.append(
            f"Merged with bin {row['merge_with']} it would have {row['merged_n']} records"
            f" over a span of {number(row['merged_span'])}."
        )
    if row["steep"]:
        direction = "rises" if row["pred_change"] > 0 else "falls"
        remarks.append(f"The prediction {direction} steeply within the bin.")
    if row["unstable"] and mentions_unstable:
        remarks.append(f"Unstable band: {row['unstable']}.")
    if row["jump"]:
        remarks.append(f"Jump from the previous bin: {row['jump']}.")
    return " ".join(remarks)


def _survival_entry(column: str, row: Row) -> str:
    return "outside" if row[column] else "no"


def sensitivity_table(result: VpcResult, sensitivity: pd.DataFrame, settings: FigureSettings) -> ReportTable:
    """A row for each percentile outside its interval, and a column for each other scheme of bins.

    `sensitivity` has a row for each such percentile and scheme, in the same order for every scheme.
    """
    finding_columns = [*result.strata, BIN.name, QUANTILE.name, "position"]
    findings = sensitivity[finding_columns].drop_duplicates().copy()
    schemes = sensitivity.drop_duplicates("scheme")
    columns: Columns = {
        **tables.bin_number_column(),
        "Percentile": lambda row: f"{ordinal(row[QUANTILE.name])} {row['position']}",
    }
    for scheme in schemes["scheme"]:
        column = f"survives {scheme}"
        findings[column] = sensitivity.loc[sensitivity["scheme"] == scheme, "survives"].to_numpy()
        columns[scheme] = partial(_survival_entry, column)
    table = tabulate(
        findings,
        name="sensitivity",
        caption=_SENSITIVITY_CAPTION,
        columns=columns,
        groups=result.stratum_keys,
        settings=settings,
        lead="{} shows which findings depend on the choice of bins.",
    )
    if schemes["p_value"].isna().all():
        return table
    p_values = [p_text(p_value) for p_value in schemes["p_value"]]
    return replace(table, rows=[*table.rows, ["Whole plot"], ["", "Global p-value", *p_values]])


def sensitivity_caveat(result: VpcResult, sensitivity: pd.DataFrame) -> str:
    """A sentence if the global test comes out the other way under another scheme, and otherwise nothing."""
    p_values = sensitivity.drop_duplicates("scheme")["p_value"].dropna()
    rejects = result.options.rejects
    n_differing = sum(rejects(p_value) != rejects(result.p_value) for p_value in p_values)
    if not n_differing:
        return ""
    return f"The test comes out the other way under {n_differing} of {len(p_values)} other bin schemes."
