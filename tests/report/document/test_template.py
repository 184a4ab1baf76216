"""Which template a report gets, and what it is filled with."""

import shutil
from pathlib import Path

import pytest

from predcheck.resources import resource_folder

# Those of the released templates that have changed since. Users keep copies, so never rewrite these.
RELEASED = Path(__file__).parents[2] / "samples" / "released_templates"
SUBGROUP_TOPIC = "| Performance in subgroups | Results and Appendix A |"
VPC = "{check: vpc, bins: 1}"
SCORES = "{check: scores}"
SUBGROUPS = "{check: subgroup_error, subgroups: stage}"
RESIDUALS = "{check: pseudo_residuals, covariate: age}"


@pytest.fixture
def filled(command, trial_files, cohort, tmp_path, without_quarto):
    """Gives the Markdown of a report of some checks, made without --trust-template."""
    history, predictions = cohort
    history.to_csv(tmp_path / "history.csv", index=False)
    predictions.query("state == 'Dead' and horizon == 4").to_csv(tmp_path / "risks.csv", index=False)

    def run(*checks, template="null"):
        spec = f"""
            title: T
            template: {template}
            data:
              observed: observed.csv
              simulated: simulated.csv
              history: history.csv
              predictions: risks.csv
            defaults: {{figure: {{width: 3, height: 2}}}}
            checks: [{", ".join(checks)}]
        """
        (tmp_path / "spec.yml").write_text(spec, encoding="utf-8")
        status, said = command("report", "spec.yml", "-o", "out")
        assert status == 0, said
        return (tmp_path / "out/report.qmd").read_text("utf-8")

    return run


@pytest.mark.parametrize(
    ("checks", "first_heading"),
    [([VPC], "# Executive summary"), ([SCORES], "# Summary"), ([SCORES, VPC], "# Executive summary")],
)
def test_the_default_template_follows_the_checks(filled, checks, first_heading):
    assert first_heading in filled(*checks)


@pytest.mark.parametrize(("checks", "n_rows"), [([SCORES], 0), ([RESIDUALS], 1), ([SUBGROUPS, RESIDUALS], 1)])
def test_a_sections_reporting_topic_is_listed_once(filled, checks, n_rows):
    assert filled(*checks).count(SUBGROUP_TOPIC) == n_rows


@pytest.mark.parametrize("name", ["check", "clinical", "pharmacometric"])
def test_copies_of_the_released_templates_still_fill(filled, tmp_path, name):
    shutil.copytree(resource_folder("templates"), tmp_path / "copies")
    shutil.copytree(RELEASED, tmp_path / "copies", dirs_exist_ok=True)
    text = filled(SUBGROUPS, template=f"copies/{name}.qmd")
    assert "The largest error is" in text
    assert (SUBGROUP_TOPIC in text) == (name == "clinical")


def test_a_damaged_word_file_beside_a_template_is_named(command, trial_files, tmp_path, without_quarto):
    command("init", *trial_files, "--templates")
    (tmp_path / "predcheck-templates/reference.docx").write_text("damaged", encoding="utf-8")
    status, said = command("report", "predcheck.yml")
    assert (status, "reference.docx is not a Word document" in said) == (2, True), said
