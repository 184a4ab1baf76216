"""Put a VPC's method, findings and tables of bins together."""

from predcheck.checks.replicates.pipeline.comparison import OUTSIDE
from predcheck.checks.replicates.vpc.result import VpcResult
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.report.blocks import Block, ReportFigure, Section
from predcheck.report.sections.replicates.vpc import bins, findings, method
from predcheck.report.sections.shared import joined


def section(result: VpcResult, settings: FigureSettings) -> Section:
    """The percentiles against the replicates', with what a reader should know of the bins."""
    results: list[Block] = []
    details: list[Block] = [bins.bin_table(result, settings), *bins.bin_diagnostics(result, settings)]
    extra_tables = {}
    caveat = ""

    is_compared = result.n_replicates > 0 and len(result.records) > 0
    if is_compared:
        finding = findings.main_finding(result)
        results.append(findings.outside_table(result, settings))
        results.append(findings.censored_fraction_table(result, settings))
    else:
        finding = findings.nothing_compared(result)

    # Other bins are tried only if there is a percentile outside its interval, which they might move.
    if is_compared and result.summary["position"].isin(OUTSIDE).any():
        sensitivity = result.sensitivity()
        extra_tables["sensitivity"] = sensitivity
        details.append(bins.sensitivity_table(result, sensitivity, settings))
        caveat = bins.sensitivity_caveat(result, sensitivity)

    return Section(
        title=method.title(result),
        brief=joined(finding.brief, caveat),
        finding=joined(finding.full, caveat),
        method=method.paragraphs(result),
        figures=[ReportFigure(name="vpc", caption=method.caption(result, settings))],
        results=results,
        details=details,
        extra_tables=extra_tables,
    )
