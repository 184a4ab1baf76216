import numpy as np
import pandas as pd
import pytest
from helpers import refused
from sample_tables import summary

import predcheck as pc


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%Y", "%d%b%Y", "%Y%m%d", None]
)
def test_dates(spelling):
    entry = pd.Series(pd.to_datetime(["2020-01-15", "2020-03-01", "2020-02-02"]))
    dates = pd.DataFrame({"entry": entry, "time": entry + pd.to_timedelta([7, 14, 35], "D")})
    table = (dates.apply(lambda column: column.dt.strftime(spelling)) if spelling else dates).assign(
        status=[1, 1, 0]
    )
    predictions = pc.Predictions(np.zeros((3, 3)), horizons=[1, 1.9, 2])
    assert list(
        summary(pc.History(table, origin_date="entry", unit="weeks"), predictions)["observed"]
    ) == pytest.approx([1 / 3, 1 / 3, 2 / 3])


def test_ambiguous_dates():
    table = pd.DataFrame({"entry": ["01/02/2020"], "time": ["03/02/2020"], "status": [1]})
    predictions = pc.Predictions(np.zeros((1, 1)), horizons=[2])
    with refused("origin_date and unit"):
        summary(table, predictions)
    with refused("'01/02/2020'.*date_format"):
        summary(pc.History(table, origin_date="entry", unit="days"), predictions)
    assert (
        summary(pc.History(table, origin_date="entry", unit="days", date_format="%d/%m/%Y"), predictions)[
            "observed"
        ][0]
        == 1
    )


def test_day_numbers_as_dates():
    history = pc.History(
        pd.DataFrame({"entry": [43000, 43100], "time": [43007, 43130], "status": 1}),
        origin_date="entry",
        unit="weeks",
    )
    assert summary(history, pc.Predictions(np.zeros((2, 1)), horizons=[1]))["observed"][0] == 0.5
