"""Small tables and checks that several tests of the data layer share."""

import pandas as pd
import pytest
from hypothesis import strategies as st

import predcheck as pc
from predcheck import simulate

TABLE = pd.DataFrame(
    {
        "ID": ["007", "008", "010"],
        "TIME": [0.5, 1, 1250.25],
        "DV": [1.25, -2e-5, 3],
        "SITE": ["NA", "Málaga", "a, b"],
    }
)

CLEAN = TABLE.to_csv(index=False, lineterminator="\n")

TRIAL = simulate.pk_study(8, 20, seed=5)

OBSERVED, SIMULATED = (
    TRIAL.observed[["ID", "TIME", "DV", "PRED", "DOSE"]].round(2),
    TRIAL.simulated.drop(columns="REP").round(2),
)

edits = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 15), st.text('\n ,:="*.-+E019TAN\0\xff', max_size=4)),
    min_size=1,
    max_size=4,
)


def mutated(text, changes):
    for place, n_removed, inserted in changes:
        at = int(place * len(text))
        text = text[:at] + inserted + text[at + n_removed :]
    return text


CHECKS = {
    pc.vpc: simulate.pk_study(12, 30),
    pc.npde: simulate.pk_study(12, 30),
    pc.npc: simulate.pk_study(12, 30),
    pc.categorical_vpc: simulate.score_study(12, 30),
    pc.event_vpc: simulate.event_study(12, 30),
}

every_check = pytest.mark.parametrize("check", CHECKS)


def numeric(check):
    return [table.select_dtypes("number") for table in CHECKS[check]]


def left_out(result):
    return dict(result.exclusions.to_numpy().tolist())


def with_rows(table, usual, **changes):
    """After each row, a changed copy of it."""
    copies = table.assign(**usual).assign(**changes)
    return pd.concat([table.assign(**usual), copies]).sort_index(kind="stable").reset_index(drop=True)


def saved(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def summary(history, predictions, **options):
    return pc.horizon_error(history, predictions, **options).summary
