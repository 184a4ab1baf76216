import pytest
from cohorts import HISTORY, ILLNESS, LONG, cohort_of, every_check
from helpers import assert_same, refused


@every_check
@pytest.mark.parametrize("name", ["state", "model"])
def test_a_real_column_called_state_or_model(check, name):
    with refused(f"column '{name}' of its own"):
        check(HISTORY.assign(**{name: HISTORY["sex"]}), LONG, by=name)


@every_check
@pytest.mark.parametrize("backend", ["pyarrow", "numpy_nullable"])
def test_frames_with_other_backends(check, backend):
    tables = ILLNESS.history.assign(sex=ILLNESS.history["id"] % 2 == 0), ILLNESS.predictions
    options = {"by": "stage", "filter": "age > 40"}
    converted = [table.convert_dtypes(dtype_backend=backend) for table in tables]
    assert_same(check(*converted, **options).summary, check(*tables, **options).summary)


def test_a_filter_on_a_column_of_the_predictions():
    predictions = LONG.assign(site=LONG["id"] % 3)
    assert list(cohort_of(HISTORY, predictions, filter="site == 1").members.ids) == list(range(1, 301, 3))
    with refused("which site never is"):
        cohort_of(HISTORY, predictions, filter="site == 7")
    with refused("have a column 'sites' .filter.*site'?[?.]"):
        cohort_of(HISTORY, predictions, filter="sites == 1")
