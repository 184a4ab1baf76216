"""A report's captions and tables in a document of the user's own."""

import html
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pypdf
import pytest
from helpers import EDGES, refused, section_of

import predcheck as pc
from predcheck.report import quarto

NOTEBOOK = Path(__file__).parents[2] / "docs/notebook.qmd"
MARKUP = "{{< env HOME >}} a--b ... $x$ *y* <b>z</b> | @fig-vpc #h _u_ \\LaTeX [l](u) ~a~ `c` &amp;"
FURTHER_CELLS = """
```{python}
observed, simulated = pc.simulate.pk_study(20, 20)
text = open("markup.txt").read()
marked = pc.vpc(observed.assign(G=text), simulated, by="G", bins=1, simulation=text)
pc.tables(marked)["bins"]
```

`{python} pc.caption(marked)`

```{python}
marked
```
"""


def test_they_are_the_reports_own(trial):
    check = pc.vpc(*trial, bins=EDGES, by="SEX")
    section = section_of(check)
    assert pc.caption(check) == section.figures[0].caption
    frame = pc.tables(check)["bins"].to_frame()
    assert list(frame["Group"]) == list(check.bins["SEX"])
    assert list(frame["Records"]) == [str(n) for n in check.bins["n"]]
    assert pc.tables(check)["bins"].caption == section.details[0].caption


def test_names_and_figures(trial, cohort):
    check = pc.vpc(*trial, bins=EDGES, by="DOSE")
    assert "check of Concentration:" in pc.caption(check, y_label="Concentration")
    assert "check of Cp:" in pc.caption(check, labels={"DV": "Cp"})
    named = pc.tables(check, labels={"DOSE": "Dose"}, value_labels={"DOSE": {50: "Low"}})
    assert list(named["bins"].to_frame()["Group"].unique()) == ["Low", "Dose = 150", "Dose = 400"]
    errors = pc.horizon_error(*cohort)
    assert pc.caption(errors, "curves").startswith("Observed and mean predicted")
    assert list(pc.tables(errors)) == ["errors", "flow", "spans"]
    with refused("Did you mean 'curves'"):
        pc.caption(errors, "curve")
    with pytest.raises(KeyError, match="Did you mean 'errors'"):
        pc.tables(errors)["error"]
    with refused("result of a check"):
        pc.tables(trial.observed)


def test_a_caption_describes_only_what_is_drawn(trial, cohort):
    check = pc.vpc(*trial, bins=EDGES, lloq=0.6)
    marks = {"band": "Bands are", "simulated": "dashed", "counts": "at the top", "fraction_panel": "strip"}
    for part, words in marks.items():
        assert words in pc.caption(check)
        assert words not in pc.caption(check, hide=part)
    assert "Solid" not in pc.caption(check, style="psn", show="simulated")
    assert "shading" not in pc.caption(pc.horizon_error(*cohort), hide="band")
    assert "Spikes" not in pc.caption(pc.calibration(*cohort), hide="distribution")
    events = pc.event_vpc(*pc.simulate.event_study(30, 20))
    assert "one minus the curve" in pc.caption(events, cumulative_incidence=True)
    with refused("no part 'count'"):
        pc.caption(check, hide="count")


def squeezed(text):
    """Without what a line break may add or take, or the word joiner, which cannot be seen."""
    return re.sub(r"[\s\u2060\u00ad]", "", text)


def without_tags(markup):
    return html.unescape(re.sub(r"<[^>]*>", "", markup))


def test_the_example_document_keeps_text_as_text_in_every_format(tmp_path):
    (tmp_path / "notebook.qmd").write_text(NOTEBOOK.read_text("utf-8") + FURTHER_CELLS, encoding="utf-8")
    (tmp_path / "markup.txt").write_text(MARKUP)
    program = quarto.find_quarto()
    environment = quarto.environment(program) | {"QUARTO_PYTHON": sys.executable}
    command = [program, "render", "notebook.qmd", "--no-execute-daemon"]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)

    page = (tmp_path / "notebook.html").read_text("utf-8")
    assert re.search(r"<img.*<table.*?Median TIME.*?</table>", page, re.DOTALL)
    with zipfile.ZipFile(tmp_path / "notebook.docx") as archive:
        word = archive.read("word/document.xml").decode()
    pdf = " ".join(sheet.extract_text() for sheet in pypdf.PdfReader(tmp_path / "notebook.pdf").pages)
    for text in (without_tags(page), without_tags(word), pdf):
        assert squeezed("predictive check of Concentration (mg/L)") in squeezed(text)
        assert squeezed("The bins. The span runs") in squeezed(text)
        assert squeezed(text).count(squeezed(MARKUP)) >= 2
