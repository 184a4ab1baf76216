import pandas as pd
from helpers import section_of

import predcheck as pc


def test_the_finding_and_its_table_round_alike():
    """numpy rounds 0.0125 down, and Python rounds it up."""
    estimates = pd.DataFrame({"horizon": [1], "state": "Dead", "observed": 0.0125, "predicted": 0.0})
    section = section_of(pc.horizon_error(estimates))
    (table,) = section.details
    assert table.rows[-1][table.header.index("Error")] == "+0.013"
    assert section.finding.startswith("The largest error is +0.013")
