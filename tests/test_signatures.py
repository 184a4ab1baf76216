"""The written-out keywords agree with the option models, and a type checker finds wrong calls."""

import inspect
import re
import subprocess
import sys
from pathlib import Path
from typing import Annotated, Literal, get_args, get_origin

import pytest
import regenerate
from helpers import refused

import predcheck as pc
from predcheck.data.cohort.history_layout import HistoryLayout
from predcheck.data.cohort.prediction_columns import PredictionLayout
from predcheck.data.files.reader import FileOptions
from predcheck.data.replicates.simulation import ReplicateLayout
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.registry import CHECKS

MODELS = {name: check.options for name, check in CHECKS.items()} | {
    "plot": FigureSettings,
    "read_table": FileOptions,
    "Replicates": ReplicateLayout,
    "History": HistoryLayout,
    "Predictions": PredictionLayout,
}
# These are data, which no flag or spec can give.
NOT_OPTIONS = {"read_table": {"columns"}, "Replicates": {"observed"}, "Predictions": {"ids"}}


def choices(annotation):
    if get_origin(annotation) is Literal:
        return set(get_args(annotation))
    members = get_args(annotation)[:1] if get_origin(annotation) is Annotated else get_args(annotation)
    return set().union(*(choices(member) for member in members))


def comparable(default):
    """A signature holds a tuple where a model may hold a list or a mapping."""
    return tuple(default) if isinstance(default, list | dict) else default


@pytest.mark.parametrize("name", MODELS)
def test_keywords_are_the_fields_of_the_model(name):
    parameters = inspect.signature(getattr(pc, name)).parameters.values()
    keywords = {each.name: each for each in parameters if each.kind is each.KEYWORD_ONLY}
    fields = MODELS[name].model_fields
    assert set(keywords) == set(fields) | NOT_OPTIONS.get(name, set())
    assert all(each.kind is not each.VAR_KEYWORD and each.annotation is not each.empty for each in parameters)
    for option, field in fields.items():
        keyword = keywords[option]
        default = keyword.empty if field.is_required() else comparable(field.default)
        assert keyword.default == default, option
        takes_any_text = str in get_args(keyword.annotation)
        assert takes_any_text or choices(keyword.annotation) == choices(field.annotation), option


def test_a_misspelt_or_missing_keyword_is_named(trial, cohort):
    with refused("prd is not an option. Did you mean 'pred'"):
        pc.vpc(*trial, prd="PRED")
    with refused("covariate is required"):
        pc.pseudo_residuals(*cohort)


def test_stating_a_default_is_not_the_same_as_leaving_it_out(trial):
    without_ids = trial.observed.drop(columns="ID")
    assert pc.vpc(without_ids).n_subjects == 0
    with refused("no column 'ID'"):
        pc.vpc(without_ids, id="ID")


def test_the_stub_has_the_names_of_the_registry():
    assert regenerate.STUB.read_text("utf-8") == regenerate.stub_text()


CALLS = """\
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from plotnine import aes, ggplot

import predcheck as pc

frame = pd.DataFrame()
check: pc.VpcResult = pc.vpc(frame, Path("sim.csv"), pred="PRED", bins=[0, 1.5, 4], by=["DOSE"], lloq=0.1)
pc.vpc(pl.DataFrame(), np.zeros((2, 2)), bins={"Male": 3}, quantiles=np.array([0.1, 0.9]), by="SEX")
pc.vpc(None, pc.Replicates(["a.csv", "b.csv"], y="SIM"), convention="psn")
error = pc.horizon_error(pc.History(frame, time="t"), {"A": frame, "B": "b.csv"}, horizons=[1, 5])
pc.scores(frame, pc.Predictions(np.zeros((2, 2)), horizons=[1, 5]), censoring="independent")
p_value: float = check.p_value
spans: pd.DataFrame = error.spans
pc.plot(check, log_y=True, x_limits=(0, 24), labels={"SEX": "Sex"})
ggplot(frame, aes("TIME", "DV")) + pc.geom_vpc(frame, bins=4, bands="box", color="red")

pc.vpc(frame, frame, prd="PRED")  # call-arg
pc.vpc(frame, frame, "PRED")  # call-arg
pc.vpc(frame, frame, convention="PsN5")  # arg-type
pc.vpc(frame, frame, interval="95%")  # arg-type
pc.npde(3, frame)  # arg-type
pc.pseudo_residuals(frame, frame)  # call-arg
pc.History(frame, tme="t")  # call-arg
pc.plot(frame)  # arg-type
pc.plot(check, logy=True)  # call-arg
pc.geom_vpc(frame, prd="PRED")  # call-arg
error.bins  # attr-defined
"""


def test_a_type_checker_finds_just_the_wrong_calls(tmp_path):
    (tmp_path / "calls.py").write_text(CALLS, encoding="utf-8")
    # From the project's root, where `make lint` has left mypy's cache.
    root = Path(__file__).parents[1]
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", str(tmp_path / "calls.py")]
    said = subprocess.run(command, cwd=root, capture_output=True, encoding="utf-8", check=False).stdout
    found = {(int(line), code) for line, code in re.findall(r"calls.py:(\d+): error: .*\[([\w-]+)\]", said)}
    lines = enumerate(CALLS.splitlines(), 1)
    assert found == {(number, line.split("# ")[1]) for number, line in lines if "# " in line}, said
