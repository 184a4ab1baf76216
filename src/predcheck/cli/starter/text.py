"""The text of a starter spec, which shows the commonest keys as comments."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from string import Template

from predcheck.cli.starter.history_layout import history_layout, prediction_layout
from predcheck.data.tables.table import Table

_STARTER = Template("""\
# yaml-language-server: $$schema=$schema
# Run with: predcheck report $name
version: 1
template: $template
title: $title
# authors: [First Author, Second Author]
# model: The model under evaluation
# purpose: What the model is to be used for

# Your own Markdown. Also: summary, objectives, data, methods, discussion.
# text:
#   introduction: |
#     ...
#   conclusions: |
#     ...

data:  # Paths are relative to this file.
$data
# labels: {COLUMN: The name to show}
# units: {COLUMN: its unit}

checks:
$checks
output:
  formats: [html]  # Also: pdf, docx
  # reference_doc: company-styles.docx
  # logo: logo.png
  # individual_data: false
""")
_PHARMACOMETRIC_CHECKS = Template("""\
  - check: vpc
    x: TIME
    y: DV
    $pred  # Turns prediction correction on.
    # by: [DOSE]
    # bins: [0, 1, 2, 4, 8, 24]  # Automatic if left out.
    # lloq: 0.1
    # figure: {log_y: true}
    # criteria: {min_p_value: 0.05}  # Sets the exit status.
  # - check: npde
  # - check: goodness_of_fit
""")
_CLINICAL_CHECKS = """\
  - check: horizon_error
    origin: 0
    # start_state: Well
    # time_unit: years
    # criteria: {max_abs_error: 0.05}  # Sets the exit status.
  # - check: calibration
  # - check: scores
"""


@dataclass(frozen=True, kw_only=True)
class Starter:
    """What differs between the starters of the two kinds of report."""

    template: str
    title: str
    roles: tuple[str, str]
    """The names of the two data sets, in the order of their files."""
    checks: str
    layouts: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a role, the lines under its `layout`."""
    open_keys: Sequence[str] = ()
    """The keys of the history's layout that the user must still fill in."""

    def text(self, *, files: Sequence[str], spec_name: str, schema_name: str) -> str:
        """The spec. Without `files`, it names files after the roles."""
        if not files:
            files = [f"{role}.csv" for role in self.roles]
        data_sets = [self._data_set(role, file) for role, file in zip(self.roles, files, strict=True)]
        return _STARTER.substitute(
            schema=schema_name,
            name=" ".join(spec_name.split()),  # A line break would end the comment that holds it.
            template=self.template,
            title=self.title,
            data="".join(data_sets),
            checks=self.checks,
        )

    def _data_set(self, role: str, file: str) -> str:
        quoted_file = json.dumps(file, ensure_ascii=False)
        layout = self.layouts.get(role)
        if not layout:
            return f"  {role}: {quoted_file}\n"
        lines = [
            f"  {role}:",
            f"    file: {quoted_file}",
            "    layout:  # Check that these are the right columns.",
        ]
        lines += [f"      {line}" for line in layout]
        return "\n".join(lines) + "\n"


def pharmacometric_starter(tables: Sequence[Table]) -> Starter:
    """A VPC, which is prediction-corrected if the user's tables have PRED."""
    has_predictions = any(table.find("PRED") for table in tables)
    pred_line = "pred: PRED" if has_predictions else "# pred: PRED"
    return Starter(
        template="pharmacometric",
        title="Model evaluation",
        roles=("observed", "simulated"),
        checks=_PHARMACOMETRIC_CHECKS.substitute(pred=pred_line),
    )


def clinical_starter(tables: Sequence[Table]) -> Starter:
    """The error across horizons, with layouts for the user's history and predictions if they are given."""
    layouts = {}
    open_keys: list[str] = []
    if tables:
        history, predictions = tables
        suggested = history_layout(history, predictions)
        layouts = {"history": suggested.lines, "predictions": prediction_layout(history, predictions)}
        open_keys = suggested.open_keys
    return Starter(
        template="clinical",
        title="Model validation",
        roles=("history", "predictions"),
        checks=_CLINICAL_CHECKS,
        layouts=layouts,
        open_keys=open_keys,
    )
