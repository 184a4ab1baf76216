"""The report of expected against obtained values."""

import platform
from pathlib import Path

import pandas as pd

from predcheck.report.blocks import ReportTable
from predcheck.report.document.document import new_document
from predcheck.report.document.template import Template
from predcheck.report.provenance import software_listing, software_versions, today
from predcheck.report.spec import Output
from predcheck.report.verification.cases import DATA, TOLERANCE


def write_verification(compared: pd.DataFrame, output: Output, target: Path) -> str:
    """Write the report of `comparisons()` into the folder `target`, and give its outcome in a sentence."""
    outcome = (
        f"{compared['agrees'].sum()} of {len(compared)} values agree with the expected ones"
        f" to a relative {TOLERANCE:g}."
    )
    with new_document(target, output) as document:
        markdown = document.markdown
        document.write_table("verification", compared)
        context = {
            "authors": [],
            "date": markdown.whole(today()),
            "outcome": markdown.blocks([outcome, _case_table(compared)]),
            "cases": markdown.table(_value_table(compared)),
            "software": markdown.blocks(_software(document.renderer.version)),
        }
        title = "Verification of a predcheck installation"
        document.render(Template.named("verification"), title=title, context=context)
    return outcome


def _case_table(compared: pd.DataFrame) -> ReportTable:
    rows = []
    for case, values in compared.groupby("case", sort=False):
        largest_difference = (values["obtained"] - values["expected"]).abs().max(skipna=False)
        verdict = "Pass" if values["agrees"].all() else "FAIL"
        rows.append([str(case), str(len(values)), f"{largest_difference:.1g}", verdict])
    header = ["Case", "Values", "Largest difference", "Result"]
    return ReportTable(name="cases", caption="The cases.", header=header, rows=rows)


def _value_table(compared: pd.DataFrame) -> ReportTable:
    rows = []
    for case, values in compared.groupby("case", sort=False):
        rows.append([str(case)])
        for value in values.to_dict("records"):
            agrees = "yes" if value["agrees"] else "NO"
            rows.append([value["quantity"], f"{value['expected']:.10g}", f"{value['obtained']:.10g}", agrees])
    header = ["Quantity", "Expected", "Obtained", "Agrees"]
    return ReportTable(name="values", caption="Every value compared.", header=header, rows=rows)


def _software(quarto_version: str) -> list[str]:
    installed = software_listing(software_versions(quarto_version))
    r_versions = (DATA / "versions.txt").read_text(encoding="utf-8").strip()
    return [
        f"This installation: {installed}, on {platform.system()} ({platform.machine()}).",
        f"The data are simulated. Expected values other than the worked examples come from {r_versions}.",
    ]
