"""Without --trust-template, a template can change words and looks, and nothing else."""

import re

import pytest
from matplotlib.image import imsave


@pytest.fixture
def edited(command, trial_files, tmp_path, without_quarto):
    command("init", *trial_files, "--templates")
    spec = tmp_path / "predcheck.yml"
    spec.write_text(
        spec.read_text("utf-8").replace("check: vpc", "check: vpc\n    bins: 1"), encoding="utf-8"
    )

    def run(name, old, new, *flags):
        path = tmp_path / "predcheck-templates" / name
        text = path.read_text("utf-8")
        assert old in text
        path.write_text(text.replace(old, new) if old else f"{text}\n{new}\n", encoding="utf-8")
        return command("report", spec, *flags)

    return run


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("text.lua", "", "print('x')"),
        ("layout.lua", "", "print('x')"),
        ("page.typ", "", '#read("x")'),
        ("report.css", "", "p {background: url(/notes.txt)}"),
        ("_front.qmd", "_report/layout.lua", "/elsewhere.lua"),
        ("_front.qmd", "lang: en", "from: reader.lua"),
        ("_front.qmd", "engine: markdown", "engine: knitr"),
        ("_front.qmd", "    toc: true", "    include-in-header: notes.txt"),
        ("_front.qmd", "lang: en", "<<: {shortcodes: [own.lua]}"),
        ("_front.qmd", "lang: en", 'abstract: "{{ "{{< env HOME >}}" }}"'),
        ("_front.qmd", "lang: en", '"shortcodes: [own.lua]\\nother": null'),
        ("pharmacometric.qmd", "", "\n---\nfilters: [own.lua]\n---"),
        ("pharmacometric.qmd", "", "\n-<!-- -->--\nfilters: [own.lua]\n-<!-- -->--"),
        ("pharmacometric.qmd", "", '{{ "{{" }}< include notes.txt >}}'),
        ("pharmacometric.qmd", "", "```{python}\nprint(1)\n```"),
        ("pharmacometric.qmd", "", "<script>print()</script>"),
        ("pharmacometric.qmd", "", "![a](/notes.txt)"),
        ("pharmacometric.qmd", "", "[a]{onclick=print()}"),
    ],
)
def test_code_needs_the_flag(edited, command, name, old, new):
    status, said = edited(name, old, new)
    assert (status, "--trust-template" in said) == (2, True), said


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (
            "pharmacometric.qmd",
            "",
            "# Ours\n\nA table --- ours:\n\n| a | b |\n|---|---|\n| 1 < 2 | x<br>y |\n<!-- draft -->",
        ),
        ("_front.qmd", "toc-depth: 2", "toc-depth: 3\n    fontsize: 11pt"),
        ("report.css", "", "h1 {color: navy}"),
        ("text.lua", "\n", "\r\n"),
    ],
)
def test_words_and_looks_do_not(edited, name, old, new):
    status, said = edited(name, old, new)
    assert status == 0, said


def test_an_unchanged_clinical_template_with_a_logo(command, cohort, tmp_path):
    for name, table in cohort._asdict().items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    imsave(tmp_path / "logo.png", [[0, 1], [1, 0]])
    command("init", "history.csv", "predictions.csv", "--templates")
    spec = tmp_path / "predcheck.yml"
    text = re.sub(r"# (logo|authors|- check: scores)", r"\1", spec.read_text("utf-8"))
    spec.write_text(text, encoding="utf-8")
    status, said = command("report", spec, "--format", "pdf")
    assert status == 0, said


def replace_with_link(path, target):
    target.parent.mkdir(exist_ok=True)
    path.rename(target)
    path.symlink_to(target)


@pytest.mark.parametrize("name", ["pharmacometric.qmd", "_summary.qmd", "report.css", "reference.docx"])
def test_a_link_to_a_file_elsewhere_needs_the_flag(edited, command, tmp_path, name):
    replace_with_link(tmp_path / "predcheck-templates" / name, tmp_path / "private" / name)
    status, said = command("report", "predcheck.yml")
    assert (status, name in said, "--trust-template" in said) == (2, True, True), said
    assert not (tmp_path / "predcheck-report").exists()
    assert command("report", "predcheck.yml", "--trust-template")[0] == 0


def test_a_link_to_a_folder_elsewhere_needs_the_flag(edited, tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/notes.qmd").write_text("My notes", encoding="utf-8")
    (tmp_path / "predcheck-templates/parts").symlink_to(tmp_path / "private")
    status, said = edited("pharmacometric.qmd", "", '{% include "parts/notes.qmd" ignore missing %}')
    assert (status, "--trust-template" in said) == (2, True), said


def test_including_another_kind_of_file_needs_the_flag(edited, tmp_path):
    (tmp_path / "predcheck-templates/patients.csv").write_text("id,name", encoding="utf-8")
    status, said = edited("pharmacometric.qmd", "", '{% include "patients.csv" %}')
    assert (status, "patients.csv" in said, "--trust-template" in said) == (2, True, True), said


def test_links_that_stay_in_the_templates_folder_do_not(edited, command, tmp_path):
    """That folder may itself be reached through a link."""
    replace_with_link(tmp_path / "predcheck-templates", tmp_path / "company")
    for name in ("_summary.qmd", "report.css"):
        replace_with_link(tmp_path / "company" / name, tmp_path / "company/current" / name)
    status, said = command("report", "predcheck.yml")
    assert status == 0, said
