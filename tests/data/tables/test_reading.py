import numpy as np
import pandas as pd
import pytest
from helpers import assert_same
from sample_tables import CHECKS, every_check, numeric, saved


@every_check
@pytest.mark.parametrize("name", ["#ID", "@ID", "# ID"])
def test_a_header_hidden_from_nonmem(check, name, tmp_path):
    observed, simulated = numeric(check)
    for separator in ", ":
        text = observed.to_csv(index=False, sep=separator).replace("ID", name, 1)
        assert check(saved(tmp_path, "data.csv", text), simulated).n_subjects == 12


@every_check
@pytest.mark.parametrize("backend", ["pyarrow", "numpy_nullable"])
def test_frames_with_other_backends(check, backend):
    observed, simulated = CHECKS[check]
    arm = pd.Series(np.where(observed["ID"] % 2, "a", "b")).mask(observed["ID"] == 1)
    observed = observed.assign(
        ARM=arm, MDV=np.where(observed["ID"] == 2, np.nan, 0), NAME="s" + observed["ID"].astype(str)
    )
    simulated = simulated.assign(NAME="s" + simulated["ID"].astype(str))
    options = {"by": "ARM", "filter": ["ARM in a, b", "ID > 0"], "id": "NAME"}
    converted = [table.convert_dtypes(dtype_backend=backend) for table in (observed, simulated)]
    assert_same(check(*converted, **options).summary, check(observed, simulated, **options).summary)
