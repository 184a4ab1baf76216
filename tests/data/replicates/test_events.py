import numpy as np
import pandas as pd
from helpers import assert_same, refused
from sample_tables import CHECKS

import predcheck as pc


def test_censoring_on_rows_that_are_no_observations_is_not_lost():
    observed, simulated = CHECKS[pc.event_vpc]
    for coding in ({"MDV": 1 - observed["DV"]}, {"DV": observed["DV"].replace(0, np.nan)}):
        with refused("no other row shows when its subject was censored"):
            pc.event_vpc(observed.assign(**coding), simulated)


def test_events_of_a_data_set_whose_ids_come_back_are_ambiguous():
    observed, simulated = (table.assign(ID=table["ID"] % 6) for table in CHECKS[pc.event_vpc])
    with refused("an id comes back"):
        pc.event_vpc(observed, simulated.drop(columns="REP"))


def test_cdiscs_flag_as_the_event():
    observed, simulated = CHECKS[pc.event_vpc]
    adtte = observed.assign(CNSR=(1 - observed["DV"]) * (1 + observed["ID"] % 2)).drop(columns="DV")
    found = pc.event_vpc(adtte, pc.Replicates(simulated, y="DV"), event="CNSR")
    assert_same(found.summary, pc.event_vpc(observed, simulated).summary)


def test_a_row_that_is_no_observation_needs_no_replicate_number():
    observed, simulated = CHECKS[pc.event_vpc]
    dose = simulated[-1:].assign(TIME=0, DV=0, EVID=1, REP=float("nan"))
    with_dose = pd.concat([simulated.assign(EVID=0), dose], ignore_index=True)
    assert_same(pc.event_vpc(observed, with_dose).summary, pc.event_vpc(observed, simulated).summary)


def test_a_replicate_number_other_than_the_first_may_come_back():
    observed, simulated = CHECKS[pc.event_vpc]
    renumbered = simulated.assign(REP=simulated["REP"].where(simulated["REP"] <= 20, simulated["REP"] - 10))
    assert_same(pc.event_vpc(observed, renumbered).summary, pc.event_vpc(observed, simulated).summary)
