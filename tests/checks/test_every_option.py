"""Every option of every check and input type changes the result, or is refused.

Each is tried on each kind of input that its owner takes. It must also change the result on at least one, so
that a value which is always refused proves nothing.
"""

import gzip
from functools import cache, partial

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from helpers import EDGES, matrix_of, nonmem_text, section_of

import predcheck as pc
from predcheck import simulate
from predcheck.checks.cohort.cells.options import ALLOWANCES
from predcheck.data.cohort.history_layout import HistoryLayout
from predcheck.data.cohort.prediction_columns import PredictionLayout
from predcheck.data.files.reader import FileOptions
from predcheck.data.replicates.simulation import ReplicateLayout
from predcheck.registry import CHECKS


def outcome(run, options):
    """All that a user is shown, but for the list of options itself; None for a refusal."""
    try:
        result = run(**options)
    except pc.InputError:
        return None
    if isinstance(result, pd.DataFrame):
        return f"{result.dtypes}{result.to_csv()}"
    section = section_of(result)
    words = [section.finding, section.method, section.figures, section.results, section.details]
    return str([words, result.scalars(), *(table.to_csv() for table in result.tables().values())])


def assert_used_or_refused(runs, name, value, beside):
    changed = []
    for kind, run in runs.items():
        for options in ({}, beside) if beside else ({},):
            stated = outcome(run, options | {name: value})
            if stated is not None:
                assert stated != outcome(run, options), f"{name} is ignored for {kind} beside {options}"
                changed.append(kind)
    assert changed, f"{name} was always refused"


def with_variety(trial, scramble):
    """Further columns on both sides, so that each option has something to name."""

    def extended(table):
        row = np.resize(np.arange(len(trial.observed)), len(table))
        subject = table["ID"].to_numpy()
        return table.assign(
            LATER=table["TIME"] + 1,
            OTHER=scramble(table["DV"], row),
            PAIR=(subject + 1) // 2,
            GROUP=subject % 2,
            CMT=1 + subject % 3 // 2,
            GONE=(row % 9 == 0).astype(int),
            SIZE=subject % 7,
        )

    observed, simulated = map(extended, trial)
    observed["OTHER"] = np.roll(observed["OTHER"], 1)
    return observed, simulated


@cache
def concentrations():
    observed, simulated = with_variety(
        simulate.pk_study(24, 40, seed=3), lambda y, row: y ** (1 + row % 3 / 9) + row % 2 * y.mean()
    )
    observed = observed.assign(LOW=(observed["DV"] < 0.7).astype(int), FLOOR=0.7)
    observed, simulated = (
        table.assign(TINY=table["PRED"].mask(table["ID"] == 1, 1e-7)) for table in (observed, simulated)
    )
    return observed, simulated.assign(DOSED=simulated["PRED"] * (1 + simulated["REP"] / 50))


def inputs_of(check):
    """The check with each kind of input that it takes."""
    function = CHECKS[check].function
    if check == "categorical_vpc":
        scores = with_variety(simulate.score_study(24, 40), lambda y, row: (y + row) % 4)
        return {"replicates": partial(function, *scores)}
    if check == "event_vpc":
        observed, simulated = with_variety(simulate.event_study(40, 40), lambda y, row: 1 - y)
        to_the_end = simulated.assign(TIME=simulated["TIME"].where(simulated["DV"] == 1, 52))
        return {"replicates": partial(function, observed, to_the_end)}
    observed, simulated = concentrations()
    if check == "goodness_of_fit":
        return {"a fit": partial(function, observed)}
    if "observed" in CHECKS[check].inputs:
        kinds = {"replicates": partial(function, observed, simulated)}
        if check == "vpc":
            kinds["observations alone"] = partial(function, observed)
            kinds["a simulation alone"] = partial(function, None, simulated)
            kinds["another design"] = partial(function, observed, simulated, design="other")
        return kinds
    history, predictions = simulate.illness_death(240, seed=3, horizons=3)
    history = history.assign(w=1 + history["id"] % 3, site=history["id"] % 2)
    required = {"subgroup_error": {"subgroups": "site"}, "pseudo_residuals": {"covariate": "w"}}.get(
        check, {}
    )
    kinds = {"a cohort": partial(function, history, predictions, **required)}
    if check == "horizon_error":
        estimates = function(history, predictions).summary
        columns = ["horizon", "state", "observed", "predicted", "observed_se", "n_at_risk"]
        kinds["given estimates"] = partial(function, estimates[columns])
    return kinds


def refit(resample):
    keys = pd.MultiIndex.from_product(
        [resample["id"].unique(), [8 / 3, 16 / 3, 8], simulate.ILLNESS_STATES],
        names=["id", "horizon", "state"],
    )
    return keys.to_frame(index=False).assign(probability=1 / 3)


# For each option: a value, and the options beside which it has an effect.
OF_REPLICATES = {
    "x": ("LATER", {}),
    "time": ("LATER", {}),
    "y": ("OTHER", {}),
    "event": ("OTHER", {}),
    "id": ("PAIR", {}),
    "by": ("GROUP", {}),
    "filter": ("GROUP == 1", {}),
    "pool_endpoints": (True, {}),
    "interval": (0.8, {}),
    "convention": ("tidyvpc", {}),
    "quantile_method": ("hazen", {}),
    "simulation": ("new subjects", {}),
    "bins": (EDGES, {}),
    "min_count": (45, {"bins": EDGES}),
    "lloq": (0.7, {}),
    "uloq": (5, {}),
    "censored": ("LOW", {"lloq": 0.1}),
    "pred": ("LATER", {}),
    "quantiles": ([0.1, 0.9], {}),
    "correction": ("additive", {"pred": "PRED"}),
    "lower_bound": (-1, {"pred": "PRED"}),
    "reference": ("mean", {"pred": "PRED"}),
    "pred_source": ("replicate", {"pred": "DOSED"}),
    "back_transform": ("exp", {}),
    "limit_scale": ("original", {"back_transform": "exp", "lloq": 2}),
    "dropout": ("GONE", {}),
    "design": ("other", {}),
    "categories": ([3, 2, 1, 0], {"classes": [0, 2]}),
    "cumulative": (True, {}),
    "classes": ([0, 2], {}),
    "occurrence": (2, {}),
    "times": ([10, 20], {}),
    "covariate": ("SIZE", {}),
    "metric": ("npd", {}),
    "seed": (2, {"lloq": 0.7}),
    "levels": ([0.5], {}),
    "removed": (True, {"lloq": 0.7, "filter": "DV >= 0.7", "convention": "tidyvpc"}),
    "near_bound": ("keep", {"pred": "TINY"}),
    "test": ("envelope", {}),
    "follow_up": ("simulated", {}),
    "ipred": ("LATER", {}),
    "residual": ("LATER", {}),
}
OF_COHORTS = {
    "origin": (1, {}),
    "start_state": ("Ill", {"origin": 2}),
    "estimand": ("ever_entered", {"allow": "like_survival"}),
    "by": ("stage", {}),
    "filter": ("age > 60", {}),
    "horizons": ([8], {}),
    "states": (["Dead"], {}),
    "interval": (0.8, {}),
    "censoring_by": ("stage", {"weights": "w"}),
    "time_unit": ("years", {}),
    "weights": ("w", {"censoring_by": "stage"}),
    "uncertainty": ("bootstrap", {"resamples": 20}),
    "resamples": (25, {"uncertainty": "bootstrap", "resamples": 20}),
    "refit": (refit, {"resamples": 20}),
    "seed": (2, {}),
    "min_at_risk": (200, {}),
    "span": (0.5, {}),
    "groups": (2, {}),
    "censoring": ("independent", {}),
    "findings": ("all", {}),
    "curve": ("plain", {}),
    "subgroups": ("stage", {}),
    "covariate": ("age", {}),
}
# These say what to do in a case that the usual inputs do not have, so each is tried on inputs that do.
OF_SPECIAL_CASES = {
    "missing_predictions": ("omit", lambda predictions: predictions.iloc[1:]),
    "allow": (
        "wrong_sum",
        lambda predictions: predictions.assign(probability=predictions["probability"] / 2),
    ),
}
# These have their effect where the check meets the case, as a seed has where something is drawn.
ONLY_BESIDE = {("vpc", "near_bound"), ("npde", "seed"), ("npc", "min_count"), ("npde", "min_count")}


def every_option():
    return [(check, name) for check in CHECKS for name in CHECKS[check].options.model_fields]


@pytest.mark.parametrize(("check", "name"), every_option())
def test_options_of_checks(check, name):
    runs = inputs_of(check)
    if name in OF_SPECIAL_CASES:
        value, damage = OF_SPECIAL_CASES[name]
        run = runs["a cohort"]
        runs["a cohort"] = partial(run.func, run.args[0], damage(run.args[1]), **run.keywords)
        assert_used_or_refused(runs, name, value, {})
        return
    value, beside = (OF_REPLICATES if "observed" in CHECKS[check].inputs else OF_COHORTS)[name]
    if name == "design":  # These two are on another design already.
        runs = {
            kind: run for kind, run in runs.items() if kind not in ("another design", "a simulation alone")
        }
    if name == "removed":  # A simulation alone has no column to filter on but its own outcome.
        runs = {kind: run for kind, run in runs.items() if kind != "a simulation alone"}
    if name in ("uncertainty", "refit"):
        runs, beside = {kind: partial(run, **beside) for kind, run in runs.items()}, {}
    if (check, name) in ONLY_BESIDE:
        runs, beside = {kind: partial(run, **beside) for kind, run in runs.items()}, {}
    assert_used_or_refused(runs, name, value, beside)


@cache
def histories():
    """Each layout, with spare columns for the options to name."""
    stays = simulate.illness_death(120, seed=3).history
    stays = stays.assign(to=stays["to"].fillna("lost2"))
    spare = {"other_id": lambda t: 121 - t["id"], "late": lambda t: (t["id"] % 5 == 0) * 0.01}
    first = stays.drop_duplicates("id").assign(**spare).query("stop > 0.01")
    subjects = first[["id", "other_id", "late"]].assign(
        time=first["stop"], status=(first["to"] != "lost2").astype(int), half=first["stop"] / 2 + 0.01
    )
    subjects = subjects.assign(
        flipped=1 - subjects["status"], was="Well", went=first["to"].replace("lost2", None)
    )
    counting = subjects.rename(columns={"time": "tstop", "status": "event"}).assign(tstart=0.0)
    long = subjects.rename(columns={"time": "stop"}).drop(columns="status")
    long = long.assign(
        start=0.0, **{"from": "Event-free", "to": subjects["status"].map({1: "Event", 0: None})}
    )
    day = pd.Timestamp("2020-01-01")
    dated = subjects.assign(
        entered="01/01/2020",
        earlier="01/01/2019",
        time=(day + pd.to_timedelta(subjects["id"] % 12, "D")).dt.strftime("%d/%m/%Y"),
    )
    return {
        "one row a subject": (subjects, {}),
        "counting rows": (counting, {}),
        "stays": (long, {}),
        "dates": (dated, {"origin_date": "entered", "unit": "days", "date_format": "%d/%m/%Y"}),
    }


OF_HISTORIES = {
    "id": ("other_id", {}),
    "start": ("late", {}),
    "stop": ("half", {}),
    "from_state": ("was", {}),
    "to_state": ("went", {}),
    "time": ("half", {}),
    "status": ("flipped", {}),
    "censored": (1, {}),
    "states": ({1: "Relapse"}, {}),
    "initial": ("Healthy", {}),
    "absorbing": ("Event-free", {}),
    "origin_date": ("earlier", {}),
    "unit": ("weeks", {}),
    "date_format": ("%m/%d/%Y", {}),
}


@pytest.mark.parametrize("name", HistoryLayout.model_fields)
def test_options_of_histories(name):
    predictions = pd.DataFrame(
        {"id": np.arange(1, 121), "horizon": 2.0, "probability": np.linspace(0.2, 0.4, 120)}
    )

    def run(table, usual, **layout):
        history = pc.History(table, **usual | layout)
        event = history.stays.states[history.stays.absorbing.argmax()]
        return pc.scores(history, pc.Predictions(predictions, states=event), allow=ALLOWANCES)

    runs = {kind: partial(run, *given) for kind, given in histories().items()}
    if name == "absorbing":  # Only a state in which some rest, and which nobody leaves, can be declared so.
        resting = pd.DataFrame(
            {
                "id": [1, 1, 2],
                "start": [0, 1, 0],
                "stop": [1, 1.5, 3],
                "from": list("ABA"),
                "to": ["B", None, None],
            }
        )
        assert_used_or_refused({"stays": partial(run, resting, {})}, name, "B", {})
        assert [outcome(each, {name: "Event-free"}) for each in runs.values()] == [None] * len(runs)
    else:
        assert_used_or_refused(runs, name, *OF_HISTORIES[name])


OF_PREDICTIONS = {
    "id": "other_id",
    "horizon": "half",
    "state": "renamed",
    "probability": "smaller",
    "model": "fit",
    "landmark": "made",
    "states": ["Ill"],
    "horizons": {"4.0": 3},
    "ids": np.arange(120, 0, -1),
}


@pytest.mark.parametrize("name", [*PredictionLayout.model_fields, "ids"])
def test_options_of_predictions(name):
    history, long = simulate.illness_death(120, seed=3, horizons=2)
    long = long[long["state"] != "Well"]
    spare = {
        "other_id": lambda table: 121 - table["id"],
        "fit": "A",
        "made": lambda table: table["id"] // 120,
    }
    by_state = long.pivot(index=["id", "horizon"], columns="state", values="probability").reset_index()
    by_horizon = long.pivot(index=["id", "state"], columns="horizon", values="probability").reset_index()
    swapped = {"renamed": lambda table: table["state"].map({"Ill": "Dead", "Dead": "Ill"})}
    halved = {"half": lambda table: table["horizon"] / 2}
    layouts = {
        "long": (long.assign(**spare, **swapped, **halved, smaller=long["probability"] / 2), {}),
        "wide by state": (by_state.assign(**spare, **halved), {}),
        "wide by horizon": (by_horizon.assign(**spare, **swapped), {}),
        "array": (
            long["probability"].to_numpy().reshape(120, 2, 2),
            {"horizons": [4, 8], "states": ["Ill", "Dead"]},
        ),
    }

    def run(table, usual, **layout):
        predictions = pc.Predictions(table, **usual | layout)
        return pc.scores(history, predictions, allow=ALLOWANCES, missing_predictions="omit")

    runs = {kind: partial(run, *given) for kind, given in layouts.items()}
    assert_used_or_refused(runs, name, OF_PREDICTIONS[name], {})


@pytest.mark.parametrize("name", [*ReplicateLayout.model_fields, "observed"])
def test_options_of_replicates(name):
    trial = simulate.score_study(12, 40)
    observed, simulated = trial.observed[["ID", "TIME", "DV"]], trial.simulated

    def spare(table):
        reverse = dict(zip(observed["TIME"][:6], observed["TIME"][5::-1], strict=True))
        return table.assign(WHO=13 - table["ID"], WHEN=table["TIME"].map(reverse), VALUE=table["DV"] + 1)

    # Each subject's records move to a replicate of their own choosing.
    simulated = spare(simulated).assign(DRAW=(simulated["REP"] + simulated["ID"]) % 40)
    layouts = {
        "table": (simulated, {}),
        "array": (matrix_of(trial), {}),
        "bound array": (matrix_of(trial), {"observed": spare(observed)}),
    }
    value = {"x": "WHEN", "y": "VALUE", "id": "WHO", "replicate": "DRAW", "observed": observed[::-1]}[name]

    def run(table, usual, **layout):
        return pc.npde(observed, pc.Replicates(table, **usual | layout))

    assert_used_or_refused({kind: partial(run, *given) for kind, given in layouts.items()}, name, value, {})


@pytest.mark.parametrize("name", FileOptions.model_fields)
def test_options_of_files(name, tmp_path):
    table = pd.DataFrame({"A": [1.5, 2.5], "B": ["1,250", "é"]})
    numbers = table.assign(B=[1.25, 2])
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(table.to_csv(index=False).encode()))
    (tmp_path / "t.tab").write_text(nonmem_text(numbers).replace("B\n", "É\n"), encoding="utf-8")
    with pd.ExcelWriter(tmp_path / "t.xlsx") as workbook:
        table.assign(A=["1.500", "2.500"]).to_excel(workbook, sheet_name="first", index=False)
        numbers.to_excel(workbook, sheet_name="second", index=False)
    table.to_parquet(tmp_path / "t.parquet")
    pyreadstat.write_xport(table, tmp_path / "t.xpt")
    runs = {path.name: partial(pc.read_table, path) for path in tmp_path.iterdir()}
    runs["t.xlsx"] = partial(runs["t.xlsx"], sheet="first")
    runs["frame"] = partial(pc.read_table, table)
    value = {"names": ["X", "Y"], "sheet": "second", "decimal": ",", "encoding": "cp1252"}[name]
    assert_used_or_refused(runs, name, value, {})
