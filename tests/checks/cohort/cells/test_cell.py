import numpy as np
import pytest
from cohorts import STATES, cohort_of
from helpers import ANY_PREDICTIONS, stays

import predcheck as pc


@pytest.mark.parametrize("estimand", ["occupation", "ever_entered"])
def test_each_cell_has_its_own_keys_predictions_and_outcomes(estimand):
    """Nobody is censored before the horizons, so a pseudo-value is the outcome itself."""
    history = stays(
        (0, 0, 1, "A", "B"), (0, 1, 3, "B", "Dead"), (1, 0, 9, "A", None),
        (2, 0, 3, "A", "B"), (2, 3, 9, "B", None), (3, 0, 1, "A", "Dead"),
    )  # fmt: skip
    outcomes = {  # horizons × states × subjects
        "occupation": [
            [[0, 1, 1, 0], [1, 0, 0, 0], [0, 0, 0, 1]],
            [[0, 1, 0, 0], [0, 0, 1, 0], [1, 0, 0, 1]],
        ],
        "ever_entered": [
            [[1, 1, 1, 1], [1, 0, 0, 0], [0, 0, 0, 1]],
            [[1, 1, 1, 1], [1, 0, 1, 0], [1, 0, 0, 1]],
        ],
    }[estimand]
    values = np.random.default_rng(1).random((2, 4, 2, 3))
    models = {name: pc.Predictions(values[m], horizons=[2, 4], states=STATES) for m, name in enumerate("ab")}
    cells = list(cohort_of(history, models, estimand=estimand, **ANY_PREDICTIONS).cells())
    assert sorted(cell.key for cell in cells) == list(np.ndindex(1, 2, 2, 3))
    for cell in cells:
        _, model, horizon, state = cell.key
        assert list(cell.predicted) == list(values[model, :, horizon, state])
        assert list(cell.outcome) == outcomes[horizon][state]
        np.testing.assert_allclose(cell.pseudo_values, outcomes[horizon][state], atol=1e-12)
        assert list(cell.censoring_weights.values) == [1] * 4
