"""The VPC's section."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from predcheck.checks.replicates.vpc import diagnostics
from predcheck.checks.replicates.vpc.summary import VpcResult
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import Block, ReportFigure, ReportTable, Section, tabulate
from predcheck.report.sections.replicates import shared as banded
from predcheck.report.sections.replicates.shared import p_text, span
from predcheck.words import capital, count, label, listing, number, ordinal, percent, percentiles


def _kind(result: VpcResult) -> str:
    if result.correction_is_inferred and not result.options.is_additive:
        return "proportional or additive"
    return str(result.options.kind).replace("_", " and ")


def _limit(limit: float | str | Mapping[str, float]) -> str:
    if isinstance(limit, Mapping):
        return ", ".join(f"{label(value)} for {group}" for group, value in limit.items())
    return label(limit)


def _correction(result: VpcResult) -> str:
    options = result.options
    if options.kind is None:
        return "No prediction correction was applied."
    reference = (
        f"{options.reference} {options.pred}"
        if isinstance(options.reference, str)
        else "given reference value"
    )
    bound = f", measured from the lower bound {label(options.lower_bound)}" * (options.lower_bound != 0)
    scaled = f"was multiplied by its bin’s {reference} over its own {options.pred}{bound}"
    shifted = f"was shifted by its bin’s {reference} minus its own {options.pred}"
    how = shifted if options.is_additive else scaled
    if result.correction_is_inferred and not options.is_additive:
        how += f", or {shifted.removeprefix('was ')}"
    if options.corrects_variability:
        how += (
            "; its distance from that reference was then scaled by the bin’s median simulated standard "
            "deviation over its own"
        )
    own = " Each replicate used its own predictions." * (options.pred_source == "replicate")
    near = ""
    if any("too near" in reason for reason in result.exclusions["reason"]):
        near = " A record so near the lower bound that its corrected values would swamp its bin was left out."
    return f"For the {_kind(result)} correction, each observed and simulated value {how}.{own}{near}"


def _censoring(result: VpcResult) -> list[str]:
    if not len(result.censoring):
        return []
    options = result.options
    limits = [
        f"{name} limit {_limit(limit)}"
        for name, limit in (("lower", options.lloq), ("upper", options.uloq))
        if limit is not None
    ]
    n = int(result.bins["n_censored"].sum())
    if result.records_were_removed and not n:
        return [
            f"Records beyond a limit of quantification ({listing(limits)}) count as removed from the data, so"
            " each record’s replicates were confined to its simulated values within the limit."
        ]
    treatment = (
        "Censored values, identified before any correction, were left out of the quantiles of the data and of"
        " each replicate alike."
        if result.drops_censored
        else (
            "They rank beyond all measured values, and an observed quantile that falls on one is not drawn;"
            " the replicates are not cut."
        )
    )
    return [
        f"{count(n, 'record')} ({percent(round(n / result.n_records, 3))}) lay beyond a limit of"
        f" quantification{f' ({listing(limits)})' if limits else ''}. {treatment} The censored fraction of"
        " each bin is checked too."
    ]


def _method(result: VpcResult) -> list[str]:
    options = result.options
    sentences = [_correction(result)]
    sentences += ["Results are shown back-transformed from the log scale."] * bool(options.back_transform)
    sentences += [
        f"Values marked in {options.dropout} were removed from the data set that marks them."
    ] * bool(options.dropout)
    sentences += _censoring(result)
    line = (
        "the quantile of all replicates pooled"
        if options.convention == "psn"
        else "the median over replicates"
    )
    compared = [
        f"The {percentiles(options.quantiles)} of each bin were taken by {banded.quantile_rule(options)}."
    ]
    compared += [f"The simulated line is {line}."] * bool(result.n_replicates)
    if options.design == "other":
        compared.append(
            "The simulation has its own design, so its bands do not show the sampling variation of the"
            " observed one."
        )
    bands = [banded.band_method(result)] if result.n_replicates else []
    if len(result.parts) > 1:
        bands.append(
            "The p-value also takes in the overall level and spread: the mean and standard deviation of each"
            " data set’s standard scores, which place each value among those of its record. These share the"
            " level of the test equally with the envelope."
        )
    return [banded.bin_method(options), " ".join(sentences), " ".join(compared), *bands]


def _caption(result: VpcResult, title: str, settings: FigureSettings) -> str:
    options = result.options
    outcome = settings.y_label or settings.name_of(options.y)
    parts = [
        f"{title} of {outcome}: the {percentiles(options.quantiles)}.",
        banded.band_caption(result) * bool(result.n_replicates),
        banded.sizes(result),
        f"{capital(banded.bin_rule(options))}, with their record counts at the top.",
        f"Quantiles by {banded.quantile_rule(options)}.",
        f"{capital(_kind(result))} correction by {options.pred}." if options.kind else "No correction.",
        "The lower strip shows the censored fraction." if len(result.fractions) else "",
    ]
    return " ".join(filter(None, parts))


def _bin_table(result: VpcResult, settings: FigureSettings) -> ReportTable:
    columns = dict(banded.bin_columns(result.options))
    if result.options.pred:
        columns["Reference"] = lambda row: number(row["reference"])
    columns["Coarse"] = lambda row: row["coarse"]
    reference = " The reference is the prediction to which values are corrected." * bool(result.options.pred)
    caption = (
        f"The bins. The span runs from a bin’s first record to its last.{reference} A coarse percentile is"
        " the bin’s smallest or largest value."
    )
    return tabulate("bins", caption, result.bins, result.strata, settings, columns, "{} lists the bins.")


def _remarks(row: dict[str, Any], has_many_replicates: bool) -> str:
    remarks = []
    if row["sparse"]:
        remarks.append(
            f"Sparse: ranks {row['ranks']} of {row['n_ranked']}; {row['n_needed']} records would be enough."
        )
    if row["merge_with"]:
        remarks.append(
            f"Merged with bin {row['merge_with']} it would have {row['merged_n']} records over a span of"
            f" {number(row['merged_span'])}."
        )
    if row["steep"]:
        remarks.append(
            f"The prediction {'rises' if row['pred_change'] > 0 else 'falls'} steeply within the bin."
        )
    if row["unstable"] and has_many_replicates:
        remarks.append(f"Unstable band: {row['unstable']}.")
    if row["jump"]:
        remarks.append(f"Jump from the previous bin: {row['jump']}.")
    return " ".join(remarks)


def _diagnostics(result: VpcResult, settings: FigureSettings) -> list[Block]:
    bins = result.bins
    n_unstable = int((bins["unstable"] != "").sum())
    is_general = n_unstable > (bins["n"] > 0).sum() / 3
    remarks = bins.assign(remarks=[_remarks(row, not is_general) for row in bins.to_dict("records")])
    caption = (
        "Bin diagnostics. Steep: the prediction’s trend changes by more than"
        f" {percent(diagnostics.STEEP_CHANGE)} across the bin. Unstable: a band’s edge has a Monte Carlo"
        f" error above {percent(diagnostics.UNSTABLE_SHARE)} of its width. Jump: the observed percentile"
        " moves against the simulated one by more than the two bands explain."
    )
    columns = {"Bin": lambda row: str(row["bin"]), "Remarks": lambda row: row["remarks"]}
    table = tabulate(
        "diagnostics",
        caption,
        remarks[remarks["remarks"] != ""],
        result.strata,
        settings,
        columns,
        "{} names the bins to read with care.",
    )
    return [
        table,
        *[f"The bands of {count(n_unstable, 'bin')} are unstable; more replicates would settle them."]
        * bool(is_general),
    ]


def _sensitivity(result: VpcResult, table: pd.DataFrame, settings: FigureSettings) -> ReportTable:
    schemes = table.drop_duplicates("scheme")
    keys = [*result.strata, "bin", "quantile", "position"]
    wide = table.drop_duplicates(keys)[keys].copy()
    for scheme in schemes["scheme"]:
        wide[f"_{scheme}"] = table.loc[table["scheme"] == scheme, "survives"].to_numpy()
    columns = {
        "Bin": lambda row: str(row["bin"]),
        "Percentile": lambda row: f"{ordinal(row['quantile'])} {row['position']}",
    }
    columns |= {scheme: partial(_survives, scheme) for scheme in schemes["scheme"]}
    caption = (
        "Whether each percentile outside its interval is also outside, on the same side, in an overlapping"
        " bin of other schemes. No scheme was chosen for its agreement."
    )
    built = tabulate(
        "sensitivity",
        caption,
        wide,
        result.strata,
        settings,
        columns,
        "{} shows which findings depend on the choice of bins.",
    )
    p_values = [["Whole plot"], ["", "Global p-value", *map(p_text, schemes["p_value"])]]
    return replace(built, rows=[*built.rows, *p_values * bool(schemes["p_value"].notna().any())])


def _dependence_on_bins(result: VpcResult, table: pd.DataFrame) -> str:
    p_values = table.drop_duplicates("scheme")["p_value"].dropna()
    rejects = result.options.rejects
    n_differing = sum(rejects(p) != rejects(result.p_value) for p in p_values)
    return (
        f" The test comes out the other way under {n_differing} of {len(p_values)} other bin schemes."
        * bool(n_differing)
    )


def _survives(scheme: str, row: dict[str, Any]) -> str:
    return "outside" if row[f"_{scheme}"] else "no"


def _fractions(result: VpcResult, settings: FigureSettings) -> ReportTable:
    columns = {
        **banded.at_bin(result.options.x),
        "Side": lambda row: row["side"],
        "Observed": lambda row: number(row["observed"], 2),
        "Interval": lambda row: span(row["lower"], row["upper"], 2),
        "Position": lambda row: (
            (row["position"] if isinstance(row["position"], str) else "")
            + " †" * (row["global_position"] in banded.OUTSIDE)
        ),
    }
    caption = "The fraction of each bin beyond a limit of quantification. † Outside the global envelope."
    return tabulate(
        "censoring",
        caption,
        result.fractions,
        result.strata,
        settings,
        columns,
        "{} gives the censored fractions.",
    )


def _departures(result: VpcResult, what: str) -> str:
    """Which parts of the global test reject, and any cause in the data. Empty if none does."""
    position = dict(zip(result.parts["part"], result.parts["position"], strict=True))
    clauses = []
    if position.get("local") == "outside":
        clauses.append(f"the observed {what} leave the {percent(result.options.interval)} global envelope")
    if position.get("level") in banded.OUTSIDE:
        clauses.append(f"the observations lie {position['level']} the model overall")
    if position.get("spread") in banded.OUTSIDE:
        clauses.append(
            f"the data vary {'more' if position['spread'] == 'above' else 'less'} than the replicates"
        )
    if not clauses and result.options.rejects(result.p_value):
        clauses.append("the data depart from the replicates")
    if not clauses:
        return ""
    return f"{capital(listing(clauses))} (p = {p_text(result.p_value)}). {result.likely_cause}".strip()


def section(result: VpcResult, settings: FigureSettings) -> Section:
    options = result.options
    kind = "prediction-corrected " if options.kind else ""
    if options.corrects_variability:
        kind = "prediction- and variability-corrected "
    title = capital(f"{kind}visual predictive check")
    results: list[Block] = []
    extra = {}
    if result.n_replicates and len(result.records):
        what = "percentiles and censored fractions" if len(result.fractions) else "percentiles"
        positions = pd.concat([result.summary[["position"]], result.censoring[["position"]]])
        brief, finding = banded.verdict(result, what, positions, _departures(result, what))
        keys = {**banded.at_bin(options.x), "Percentile": lambda row: ordinal(row["quantile"])}
        results = [banded.outside_table(result, settings, "percentiles", keys), _fractions(result, settings)]
        if result.summary["position"].isin(banded.OUTSIDE).any():
            extra["sensitivity"] = result.sensitivity()
            caveat = _dependence_on_bins(result, extra["sensitivity"])
            brief, finding = brief + caveat, finding + caveat
    else:
        brief = finding = (
            f"Only the {'simulation is' if result.n_replicates else 'observations are'} summarised; nothing"
            " is compared."
        )
    details = [_bin_table(result, settings), *_diagnostics(result, settings)]
    details += [_sensitivity(result, table, settings) for table in extra.values()]
    return Section(
        title,
        brief,
        finding,
        _method(result),
        [ReportFigure("vpc", _caption(result, title, settings))],
        results,
        details,
        extra,
    )
