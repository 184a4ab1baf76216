"""The report of expected against obtained values."""

import platform
from pathlib import Path

import pandas as pd

from predcheck.report import provenance, quarto
from predcheck.report.blocks import ReportTable
from predcheck.report.document import new_document, today
from predcheck.report.spec import Output
from predcheck.report.verification.cases import DATA, TOLERANCE
from predcheck.words import listing


def write_verification(compared: pd.DataFrame, output: Output, target: Path) -> str:
    """Returns the outcome in a sentence."""
    outcome = (
        f"{compared['agrees'].sum()} of {len(compared)} values agree with the expected ones to a relative"
        f" {TOLERANCE:g}."
    )
    overview, details = [], []
    for case, rows in compared.groupby("case", sort=False):
        largest = (rows["obtained"] - rows["expected"]).abs().max(skipna=False)
        overview.append(
            [str(case), str(len(rows)), f"{largest:.1g}", "Pass" if rows["agrees"].all() else "FAIL"]
        )
        details += [
            [str(case)],
            *(
                [r.quantity, f"{r.expected:.10g}", f"{r.obtained:.10g}", "yes" if r.agrees else "NO"]
                for r in rows.itertuples()
            ),
        ]
    with new_document(target, output, Path()) as document:
        markdown, versions = document.markdown, provenance.versions(quarto.version(document.program))
        document.write_table("verification", compared)
        software = [
            (
                f"This installation: {listing(f'{name} {number}' for name, number in versions.items())}, on"
                f" {platform.system()} ({platform.machine()})."
            ),
            (
                "The data are simulated. Expected values other than the worked examples come from"
                f" {(DATA / 'versions.txt').read_text(encoding='utf-8').strip()}."
            ),
        ]
        context = {
            "authors": [],
            "date": markdown.whole(today()),
            "outcome": markdown.blocks(
                [
                    outcome,
                    ReportTable(
                        name="cases",
                        caption="The cases.",
                        header=["Case", "Values", "Largest difference", "Result"],
                        rows=overview,
                    ),
                ]
            ),
            "cases": markdown.table(
                ReportTable(
                    name="values",
                    caption="Every value compared.",
                    header=["Quantity", "Expected", "Obtained", "Agrees"],
                    rows=details,
                )
            ),
            "software": markdown.blocks(software),
        }
        document.render("verification", "Verification of a predcheck installation", context)
    return outcome
