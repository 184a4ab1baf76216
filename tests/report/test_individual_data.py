"""With individual_data false, values that are planted in the inputs appear in no written file."""

import io
import re
import zipfile

import numpy as np
import pandas as pd
import pypdf
import pytest
from helpers import assert_same, refused
from ruamel.yaml import YAML

import predcheck as pc
from predcheck import simulate
from predcheck.checks.shared.result import Result
from predcheck.cli.main import main
from predcheck.report import provenance

# Each is searched for by its first five digits, whatever follows.
PLANTED = {
    "an id": 7654321,
    "a filtered id": 7531975,
    "a filtered name": "PT-4242",
    "the oldest age": 113.4321,
    "the youngest age": 13.57913,
    "the highest risk": 0.9876543,
    "the lowest risk": 0.0012345678,
    "the last sample": 47.13579,
    "the highest value": 86.42086,
    "the highest prediction": 24.68024,
    "the last follow-up": 61.73951,
}


def inputs():
    def with_ids(table, column):
        return table.assign(
            **{column: table[column].replace({1: PLANTED["an id"], 2: PLANTED["a filtered id"]})}
        )

    observed, simulated = (with_ids(table, "ID") for table in simulate.pk_study(30, 40))
    row = observed.index[observed["ID"] == PLANTED["an id"]][-1]
    observed.loc[row, ["TIME", "DV", "PRED"]] = [
        PLANTED[f"the {name}"] for name in ("last sample", "highest value", "highest prediction")
    ]
    simulated = simulated.assign(
        **{name: np.resize(observed[name], len(simulated)) for name in ("TIME", "PRED")}
    )
    events, replicates = (with_ids(table, "ID") for table in simulate.event_study(40, 40))
    events.loc[0, ["TIME", "DV", "AGE"]] = [PLANTED["the last follow-up"], 0, PLANTED["the oldest age"]]
    replicates.loc[replicates["ID"] == PLANTED["an id"], ["TIME", "DV"]] = [70, 0]
    history, predictions = (with_ids(table, "id") for table in simulate.illness_death(120, horizons=2))
    history["age"] = (
        history["id"]
        .map({PLANTED["an id"]: PLANTED["the oldest age"], 3: PLANTED["the youngest age"]})
        .fillna(history["age"])
    )
    history["name"] = history["id"].map("PT-{}".format).replace("PT-4", PLANTED["a filtered name"])
    history["stage"] = history["stage"].mask(history["id"] == PLANTED["an id"])
    predictions = predictions.query("state == 'Dead'")
    planted = predictions["id"].map(
        {PLANTED["an id"]: PLANTED["the highest risk"], 3: PLANTED["the lowest risk"]}
    )
    predictions = predictions.assign(probability=planted.fillna(predictions["probability"]))
    predictions.loc[predictions.index[1], "probability"] -= 1e-8  # Incoherent, so the subject is an example.
    names = ("observed", "simulated", "events", "replicates", "history", "predictions")
    return dict(zip(names, (observed, simulated, events, replicates, history, predictions), strict=True))


def texts(name, content):
    if name.endswith(".docx"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        return " ".join(texts(part, archive.read(part)) for part in archive.namelist())
    if name.endswith(".pdf"):
        return " ".join(page.extract_text() for page in pypdf.PdfReader(io.BytesIO(content)).pages)
    # Drawing coordinates and embedded fonts hold any run of digits by chance.
    text = "" if name.endswith(".png") else content.decode(errors="replace")
    return re.sub(r'<(script|style).*?</\1>|\s(d|x|y|transform|src|href)="[^"]*"', "", text, flags=re.DOTALL)


def found_in_report(folder, individual_data, formats):
    tables = inputs()
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    of_events = {"check": "event_vpc", "observed": "events", "simulated": "replicates"}
    of_cohort = {
        "filter": [
            f"id not in {PLANTED['a filtered id']}, 5",
            f"name != {PLANTED['a filtered name']}",
            "age > 1",
        ],
        "horizons": 4,
    }
    spec = {
        "title": "Planted",
        "data": {name: f"{name}.csv" for name in tables},
        "defaults": {"filter": f"ID != {PLANTED['a filtered id']}", "figure": {"width": 4, "height": 3}},
        "checks": [
            {"check": "vpc", "bins": [0, 5, 30], "lloq": 0.3},
            {"check": "vpc", "pred": "PRED", "bins": [5, 40]},
            {"check": "npde"},
            {"check": "npc"},
            {"check": "categorical_vpc", "classes": [0, 2]},
            {"check": "goodness_of_fit"},
            of_events,
            of_events | {"covariate": "AGE"},
            of_cohort | {"check": "horizon_error", "horizons": [4, 8]},
            of_cohort | {"check": "calibration"},
            of_cohort | {"check": "scores"},
            of_cohort | {"check": "subgroup_error", "subgroups": ["age", "stage"]},
            of_cohort | {"check": "pseudo_residuals", "covariate": "age"},
        ],
        "output": {"formats": formats, "individual_data": individual_data},
    }
    YAML(typ="safe").dump(spec, folder / "spec.yml")
    assert main(["report", str(folder / "spec.yml"), "-o", str(folder / "out")]) == 0
    found = set()
    for path in filter(lambda path: path.is_file(), (folder / "out").rglob("*")):
        text = texts(path.name, path.read_bytes())
        for what, value in PLANTED.items():
            spellings = [value] if isinstance(value, str) else [re.match(r"[0.]*[\d.]{5}\d?", str(value))[0]]
            if re.search(rf"(?<![\d.]){re.escape(spellings[0])}", text):
                found.add((what, path.name))
    return found


def test_nothing_planted_is_written(tmp_path):
    assert found_in_report(tmp_path, False, ["html", "pdf", "docx"]) == set()
    results = pc.read_results(tmp_path / "out/results.json")
    assert results["checks"][-1]["options"]["filter"] == ["id not in (hidden)", "name != (hidden)", "age > 1"]
    levels = results["checks"][-2]["tables"]["summary"].query("variable == 'age'")["level"]
    assert (levels.iloc[0].endswith("or less"), levels.iloc[-1].endswith("or more")) == (True, True)


def test_the_search_finds_them_all_otherwise(tmp_path, without_quarto):
    assert {what for what, _ in found_in_report(tmp_path, True, ["html"])} == set(PLANTED)


def test_a_table_is_private_until_it_is_declared(trial, monkeypatch):
    result = pc.npc(*trial)
    assert set(provenance.tables_of(result, {"new": pd.DataFrame({"a": [1]})}, individual_data=False)) == {
        "summary",
        "exclusions",
        "bins",
    }
    assert not Result.aggregates


def test_a_stratum_of_one_subject_is_refused(trial, cohort):
    for result in (pc.vpc(*trial, by="ID", bins=1), pc.scores(*cohort, by="age")):
        with refused("single subject"):
            result.without_individuals()


def test_rounding_keeps_the_curves_and_the_shared_times(trial, cohort):
    exact = pc.calibration(*cohort, horizons=4, states="Dead")
    rounded = exact.without_individuals()
    np.testing.assert_allclose(rounded.curves["predicted"], rounded.curves["predicted"].round(3), atol=1e-15)
    expected = np.interp(rounded.curves["predicted"], exact.curves["predicted"], exact.curves["observed"])
    np.testing.assert_allclose(rounded.curves["observed"], expected)
    assert (len(rounded.curves) > 15, rounded.distribution["n"].sum()) == (True, 150)
    nominal = pc.npc(
        trial.observed.assign(TIME=trial.observed["NTIME"]),
        trial.simulated["DV"].to_numpy().reshape(40, -1),
        bins="TIME",
    )
    assert_same(nominal.without_individuals().bins, nominal.bins)


@pytest.mark.parametrize("flag", ["--no-individual-data", "--individual-data"])
def test_individual_profiles_are_not_drawn_against_the_flag(command, trial_files, flag):
    status = command(
        "gof", trial_files[0], "--filter", "ID < 3", "--which", "individuals", "--figure", "f.png", flag
    )[0]
    assert status == (2 if "no" in flag else 0)
