import json

import jsonschema
import pandas as pd
import pytest
from helpers import assert_same, refused
from ruamel.yaml import YAML

import predcheck as pc
from predcheck.data.files.delimited import TextReader
from predcheck.report.examples import SPECS, example_tables
from predcheck.report.run import run_checks
from predcheck.report.schema import spec_schema
from predcheck.report.spec import load_spec

HEAD = "title: T\ndata: {observed: observed.csv, simulated: simulated.csv}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            HEAD + "checks: [{check: vpc}, {check: vpc, bin: 3}]",
            "checks[2].bin is not a key of vpc. Did you mean 'bins'?",
        ),
        (HEAD + "checks: [{check: vcp}]", "Did you mean 'vpc'?"),
        (
            HEAD + "checks: [{check: vpc, figure: {logy: true}}]",
            "checks[1].figure.logy is not an option. Did you mean 'log_y'?",
        ),
        (HEAD + "checks: [{check: vpc, interval: 2}]", "checks[1].interval is 2"),
        (
            HEAD + "checks: [{check: vpc, simulated: sim}]",
            "checks[1].simulated is 'sim', which is not under data",
        ),
        (HEAD + "checks: [{check: npde, simulated: null}]", "checks[1].simulated is required"),
        (HEAD + "checks: [{check: vpc, criteria: {min_auc: 0.7}}]", "min_auc does not apply to vpc"),
        (
            HEAD + "checks: [{check: vpc}]\ndefaults: {prde: PRED}",
            "defaults.prde is not a key of any of the checks. Did you mean 'pred'?",
        ),
        (
            HEAD + "checks: [{check: vpc}]\noutput: {format: pdf}",
            "output.format is not an option. Did you mean 'formats'?",
        ),
        (HEAD + "checks: [{check: vpc}]\ntitle: again", "duplicate key"),
        (HEAD + "checks: [{check: vpc}]\nversion: 2", "needs a later predcheck"),
        (HEAD + "checks: !!python/object/apply:os.getcwd []", "not valid YAML"),
        (HEAD + "checks: &a [*a]", "more than 100,000 values"),
        (HEAD, "checks is required"),
        ("", "must have the keys"),
    ],
)
def test_bad_specs(command, trial_files, tmp_path, text, message):
    (tmp_path / "spec.yml").write_text(text, encoding="utf-8")
    status, said = command("report", "spec.yml")
    assert (status, message in said) == (2, True), said


def test_a_spec_applies_defaults_and_reads_each_input_once(trial, trial_files, tmp_path, monkeypatch):
    reads, pieces = [], TextReader.pieces
    monkeypatch.setattr(
        TextReader, "pieces", lambda self, *wanted: reads.append(self) or pieces(self, *wanted)
    )
    text = HEAD + (
        "defaults: {pred: PRED, bins: 3}\nchecks: [{check: vpc}, {check: vpc, bins: 2, filter: {SEX: Male}},"
        " {check: npde}]"
    )
    (tmp_path / "spec.yml").write_text(text, encoding="utf-8")
    first, second, _ = run_checks(load_spec(tmp_path / "spec.yml"), tmp_path)
    assert len(reads) == 2
    assert_same(first.result.summary, pc.vpc(*trial, pred="PRED", bins=3).summary)
    assert_same(second.result.summary, pc.vpc(*trial, pred="PRED", bins=2, filter="SEX == Male").summary)


def test_generated_files_are_current(request):
    """tools/regenerate.py rewrites them."""
    root, schema = request.config.rootpath, json.loads(json.dumps(spec_schema()))
    assert json.loads((root / "docs/spec.schema.json").read_bytes()) == schema
    for name, table in example_tables().items():
        assert_same(
            pd.read_csv(root / "reports/data" / name).select_dtypes("number"),
            table.select_dtypes("number").rename_axis(columns=None),
            1e-4,
        )
    for name in SPECS:
        jsonschema.validate(YAML(typ="safe").load(root / "reports" / name), schema)
    with pytest.raises(jsonschema.ValidationError, match="'bin' was unexpected"):
        jsonschema.validate({"title": "T", "data": {}, "checks": [{"check": "vpc", "bin": 3}]}, schema)


def test_an_impossible_date_in_a_spec_is_bad_input(command, tmp_path):
    (tmp_path / "spec.yml").write_text(HEAD + "date: 2027-02-30\nchecks: [{check: vpc}]", encoding="utf-8")
    status, said = command("report", "spec.yml")
    assert (status, "date" in said, "Traceback" in said) == (2, True, False)


def test_a_default_goes_to_the_checks_that_have_a_use_for_it(trial_files, tmp_path):
    def run(checks):
        text = f"{HEAD}defaults: {{lower_bound: -1, interval: 0.9}}\nchecks: {checks}"
        (tmp_path / "spec.yml").write_text(text, encoding="utf-8")
        return [outcome.result.options for outcome in run_checks(load_spec(tmp_path / "spec.yml"), tmp_path)]

    options = run("[{check: vpc, simulated: null}, {check: vpc, pred: PRED}]")
    assert [(each.lower_bound, each.interval) for each in options] == [(0, 0.95), (-1, 0.9)]
    with refused("defaults.lower_bound has no use in any"):
        run("[{check: vpc}]")
    with refused(r"checks\[1\].lower_bound has no use"):
        run("[{check: vpc, lower_bound: -2}]")
