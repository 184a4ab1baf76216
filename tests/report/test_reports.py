"""These run Quarto."""

import getpass
import hashlib
import html
import io
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import docx
import pandas as pd
import pypdf
import pytest
from helpers import assert_same
from matplotlib.image import imsave
from playwright.sync_api import sync_playwright
from ruamel.yaml import YAML

import predcheck as pc
from predcheck import simulate
from predcheck.cli.main import main
from predcheck.report import quarto

ODD = [
    "<script>alert(1)</script>",
    r"$\foo$",
    "a|b",
    "@fig-1",
    "x--y",
    "{{<env&HOME>}}",
    "{{< env HOME >}}",
    "=1+1",
    '#"*_`~[^]',
    "Ωμέγα-é",
    "PcText1X",
]
SENTENCE = " ".join(ODD)


def squeezed(text):
    return re.sub(r"\s", "", text)


def text_of(path):
    if path.suffix == ".pdf":
        return squeezed("".join(page.extract_text() for page in pypdf.PdfReader(path).pages))
    markup = (
        zipfile.ZipFile(path).read("word/document.xml").decode()
        if path.suffix == ".docx"
        else path.read_text("utf-8").split("<body")[1]
    )
    return squeezed(html.unescape(re.sub(r"<script.*?</script>|<[^>]*>", "", markup, flags=re.DOTALL)))


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def run_spec(folder, **spec):
    YAML(typ="safe").dump(spec, folder / "spec.yml")
    return main(["report", str(folder / "spec.yml"), "-o", str(folder / "out")])


@pytest.fixture(scope="module")
def odd_report(tmp_path_factory):
    """Awkward text in every position, in all three formats."""
    folder = tmp_path_factory.mktemp("odd")
    observed, simulated = simulate.pk_study(44, 20)
    names = {"TIME": "t|$x$", "DV": "<b>y</b>"}
    observed.assign(**{"=G": [ODD[i % len(ODD)] for i in observed["ID"]]}).rename(columns=names).to_csv(
        folder / "a--b@c.csv", index=False
    )
    simulated.rename(columns=names).to_csv(folder / "sim.csv", index=False)
    history, predictions = simulate.illness_death(80, horizons=2)
    history.replace({"Ill": ODD[1]}).to_csv(folder / "h.csv", index=False)
    predictions.replace({"Ill": ODD[1]}).to_csv(folder / "p.csv", index=False)
    imsave(folder / "logo.png", [[0, 1], [1, 0]])
    vpc = {
        "check": "vpc",
        "title": f"Check {SENTENCE}",
        "x": names["TIME"],
        "y": names["DV"],
        "by": "=G",
        "bins": 1,
        "simulation": SENTENCE,
    }
    spec = {
        "title": f"Title {SENTENCE}",
        "authors": [f"Author {SENTENCE}"],
        "model": f"1. {SENTENCE}",
        "text": {
            "discussion": (
                "Mine **bold** <script>alert(2)</script> {{< env HOME >}} ![alt](/etc/hostname)"
                " [link](javascript:x)\n\n```{=html}\n<b id=raw>\n```"
            )
        },
        "data": {
            "observed": "a--b@c.csv",
            "simulated": "sim.csv",
            "history": "h.csv",
            "predictions": "p.csv",
        },
        "checks": [
            vpc | {"criteria": {"min_bin_count": 1000}},
            {"check": "horizon", "states": [ODD[1]], "time_unit": ODD[1]},
        ],
        "output": {"formats": ["html", "pdf", "docx"], "logo": "logo.png"},
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOURCE_DATE_EPOCH", "1700000000")
        assert run_spec(folder, **spec) == 1
    return folder


class TestOddReport:
    pytestmark = pytest.mark.xdist_group("odd")

    @pytest.mark.parametrize("suffix", ["html", "pdf", "docx"])
    def test_text_stays_text(self, odd_report, suffix):
        text = text_of(odd_report / "out" / f"report.{suffix}")
        for expected in (
            f"Title {SENTENCE}",
            f"Author {SENTENCE}",
            f"Check {SENTENCE}",
            f"1. {SENTENCE}",
            f"({SENTENCE})",
            "a--b@c.csv",
            "Median t|$x$",
            "=G = a|b",
        ):
            assert squeezed(expected) in text
        assert squeezed("Mine bold <script>alert(2)</script> {{< env HOME >}} alt link") in text
        assert "Discussion" in text
        assert "Conclusions" not in text
        assert "notmet" in text

    def test_no_path_or_user_name_leaks(self, odd_report):
        files = contents(odd_report / "out")
        with zipfile.ZipFile(io.BytesIO(files["report.docx"])) as archive:
            files |= {name: archive.read(name) for name in archive.namelist()}
        for name, content in files.items():
            for secret in (
                str(odd_report),
                f"{Path.home()}{os.sep}",
                f"-of-{getpass.getuser()}",
                f"{os.sep}predcheck-",
            ):
                assert secret.encode() not in content, name

    def test_tables_hold_no_formula(self, odd_report):
        table = pd.read_csv(odd_report / "out/tables/01-vpc-bins.csv")
        assert {"'=1+1", "'@fig-1", "a|b"} <= set(table["'=G"])

    def test_results_trace_the_inputs(self, odd_report):
        results = pc.read_results(odd_report / "out/results.json")
        simulated = odd_report / "sim.csv"
        assert results["inputs"][1]["sha256"] == {
            "sim.csv": hashlib.sha256(simulated.read_bytes()).hexdigest()
        }
        assert (results["format_version"], results["date"], results["inputs"][1]["rows"]) == (
            1,
            "2023-11-14",
            len(pd.read_csv(simulated)),
        )
        check = results["checks"][0]
        assert_same(
            check["tables"]["summary"],
            pc.vpc(odd_report / "a--b@c.csv", simulated, **check["options"]).summary,
        )
        assert {path.suffix for path in (odd_report / "out/figures").glob("01-vpc-2.*")} == {
            ".svg",
            ".pdf",
            ".png",
        }

    def test_two_runs_are_identical(self, odd_report, monkeypatch):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
        main(["report", str(odd_report / "spec.yml"), "-o", str(odd_report / "again")])
        first, second = contents(odd_report / "out"), contents(odd_report / "again")
        assert [name for name in first if first[name] != second[name]] == []

    def test_in_a_browser(self, odd_report):
        browser = (
            shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
        )
        if not browser and not os.environ.get("CI"):
            pytest.skip("no Chromium on PATH")
        requests, faults = [], []
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=browser).new_context(offline=True).new_page()
            page.on("request", lambda request: requests.append(request.url))
            page.on("pageerror", lambda error: faults.append(error))
            page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
            page.goto((odd_report / "out/report.html").as_uri())
            images = page.eval_on_selector_all(
                "img", "images => images.map(image => [image.alt, image.naturalWidth])"
            )
            broken = page.eval_on_selector_all(
                "a[href^='#']",
                "links => links.filter(a =>"
                " !document.getElementById(decodeURIComponent(a.hash.slice(1)))).map(a => a.hash)",
            )
            assert (page.title(), page.locator("#raw").count(), broken, faults) == (
                f"Title {SENTENCE}",
                0,
                [],
                [],
            )
        assert len(images) == 5
        assert all(alt and width for alt, width in images)
        assert len([url for url in requests if not url.startswith("data:")]) == 1


def test_an_earlier_report_and_the_users_files_survive(command, trial_files, tmp_path, monkeypatch):
    out = tmp_path / "out"
    assert command("vpc", *trial_files, "--pred", "PRED", "--bins", "1,2,9", "-o", out)[0] == 0
    text = text_of(out / "report.html")
    for expected in (
        "40 replicates",
        "30 subjects",
        "Proportional correction by PRED",
        "Coarse",
        "pointwise 95% intervals of the simulated percentiles",
        "gives no verdict",
    ):
        assert squeezed(expected) in text
    assert not re.search("valid|confidence", text)
    (out / "figures/mine.png").write_bytes(b"mine")
    before = contents(out)
    assert command("vpc", *trial_files, "--x", "nope", "-o", out)[0] == 2
    with monkeypatch.context() as patch:
        patch.setattr(quarto, "render", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        assert command("vpc", *trial_files, "-o", out)[0] == 130
    assert contents(out) == before
    assert command("gof", trial_files[0], "-o", out, "--no-individual-data")[0] == 0
    assert sorted(name for name in contents(out) if name.endswith((".png", "records.csv"))) == [
        "figures/goodness-of-fit-overview.png",
        "figures/mine.png",
    ]


def test_a_users_own_report_file_is_not_overwritten(command, trial_files, tmp_path):
    (tmp_path / "report.qmd").write_text("mine", encoding="utf-8")
    status, said = command("vpc", *trial_files, "-o", ".")
    assert (status, "predcheck did not write it" in said, (tmp_path / "report.qmd").read_text("utf-8")) == (
        2,
        True,
        "mine",
    )


def test_init_with_edited_templates_and_a_company_style(command, trial_files, tmp_path):
    assert command("init", *trial_files, "--templates")[0] == 0
    assert command("init")[0] == 2
    template, spec = tmp_path / "predcheck-templates/pharmacometric.qmd", tmp_path / "predcheck.yml"
    template.write_text(template.read_text("utf-8") + "\n# Our own heading\n", encoding="utf-8")
    company = docx.Document()
    company.sections[0].header.paragraphs[0].text = "Company: REPORT-TITLE"
    company.save(tmp_path / "company-styles.docx")
    spec.write_text(spec.read_text("utf-8").replace("# reference_doc", "reference_doc"), encoding="utf-8")
    assert command("report", spec, "--format", "docx")[0] == 0
    report = tmp_path / "predcheck-report/report.docx"
    assert "Ourownheading" in text_of(report)
    assert docx.Document(report).sections[0].header.paragraphs[0].text == "Company: Model evaluation"
    template.write_text("{{ title.__class__.__mro__ }}", encoding="utf-8")
    status, said = command("report", spec)
    assert (status, "unsafe" in said) == (2, True)


def test_a_templates_filter_runs_only_when_it_is_trusted(command, trial_files, tmp_path):
    command("init", *trial_files, "--templates")
    folder, mark = tmp_path / "predcheck-templates", tmp_path / "ran"
    (folder / "own.lua").write_text(f"io.open([[{mark}]], 'w'):close()", encoding="utf-8")
    front = (folder / "_front.qmd").read_text("utf-8")
    (folder / "_front.qmd").write_text(
        front.replace("filters:\n", "filters:\n  - own.lua\n"), encoding="utf-8"
    )
    status, said = command("report", "predcheck.yml")
    assert (status, "--trust-template" in said, mark.exists()) == (2, True, False)
    assert (command("report", "predcheck.yml", "--trust-template")[0], mark.exists()) == (0, True)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_quarto_and_removes_temporary_folders(trial_files, tmp_path, stop):
    scratch = tmp_path / "scratch"
    scratch.mkdir()

    def working_there():
        folders = []
        for link in Path("/proc").glob("[0-9]*/cwd"):
            with suppress(OSError):
                folders.append(link.readlink())
        return sum(folder.is_relative_to(scratch) for folder in folders)

    with subprocess.Popen(
        [
            sys.executable,
            "-m",
            "predcheck",
            "vpc",
            *trial_files,
            "-o",
            tmp_path / "out",
            "--format",
            "html,pdf",
        ],
        env=os.environ | {"TMPDIR": str(scratch)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        while working_there() < 3 and run.poll() is None:
            time.sleep(0.02)
        time.sleep(0.3)
        run.send_signal(stop)
        assert run.wait() == 128 + stop
    time.sleep(0.2)
    assert (working_there(), list(scratch.iterdir()), (tmp_path / "out").exists()) == (0, [], False)


def test_horizon_report(command, tmp_path):
    for name, table in simulate.illness_death(2000)._asdict().items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    assert command("horizon", "history.csv", "predictions.csv", "--time-unit", "years")[0] == 0
    text = text_of(tmp_path / "predcheck-report/report.html")
    for expected in (
        "changes sign",
        "largely cancel",
        "at every horizon from",
        "At risk at start",
        "Cohort flow",
        "calibration of the mean only",
    ):
        assert squeezed(expected) in text


def test_verify(command, tmp_path):
    status, said = command("verify")
    table = pd.read_csv(tmp_path / "predcheck-verification/tables/verification.csv")
    assert (status, said.startswith(f"{len(table)} of {len(table)} values agree")) == (0, True)
