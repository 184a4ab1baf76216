import numpy as np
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
