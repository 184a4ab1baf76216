"""The tables, filters and options that a VPC takes."""

import pandas as pd
import pytest
from helpers import assert_same, refused
from replicate_studies import VALUES

import predcheck as pc


@pytest.mark.parametrize("column", ["DVID", "CMT"])
def test_endpoints_are_never_pooled_unasked(trial, column):
    both = [
        pd.concat([t.assign(**{column: 1}), t.assign(**{column: 2}, DV=t["DV"] * 100)]).sort_index(
            kind="stable"
        )
        for t in trial
    ]
    result, alone = pc.vpc(*both), pc.vpc(*trial).summary
    assert result.strata == (column,)
    assert_same(result.summary.loc[result.summary[column] == 1, VALUES], alone[VALUES])
    assert_same(pc.vpc(*both, filter=f"{column} == 1").summary, alone)
    assert pc.vpc(*both, pool_endpoints=True).strata == ()


@pytest.mark.parametrize(
    ("condition", "query"),
    [
        ("TIME <= 5", "TIME <= 5"),
        ("DOSE in 50, 400", "DOSE != 150"),
        ("sex != male", "SEX == 'Female'"),
        ({"SEX": "Male"}, "SEX == 'Male'"),
    ],
)
def test_filters(trial, condition, query):
    assert pc.vpc(*trial, filter=condition).n_records == len(trial.observed.query(query))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": "TIMES"}, "no column 'TIMES'.*Did you mean 'TIME'"),
        ({"by": "SEXX"}, "Did you mean 'SEX'"),
        ({"quantile": [0.5]}, "Did you mean 'quantiles'"),
        ({"quantiles": [5, 95]}, "between 0 and 1"),
        ({"interval": 95}, "interval is 95"),
        ({"bins": [3, 1]}, "increasing"),
        ({"bins": 10**6}, "the limit is"),
        ({"bins": "equal_width:100000"}, "the limit is"),
        ({"correction": "additive"}, "needs pred"),
        ({"filter": "TIME > 100"}, "no record left"),
        ({"filter": "__import__('os').getcwd()"}, "not one condition"),
        ({"filter": "TIME > 1 and DOSE == 50"}, "not one condition"),
    ],
)
def test_bad_options(trial, options, message):
    with refused(message):
        pc.vpc(*trial, **options)


def test_one_side_alone(trial):
    both = pc.vpc(*trial, pred="PRED").summary
    simulation, observation = (
        pc.vpc(None, trial.simulated, pred="PRED").summary,
        pc.vpc(trial.observed, pred="PRED").summary,
    )
    assert_same(simulation[VALUES[1:]], both[VALUES[1:]])
    assert_same(observation[["observed"]], both[["observed"]])
    assert simulation["observed"].isna().all()
    assert observation["lower"].isna().all()
