import numpy as np
from helpers import ANY_PREDICTIONS, stays

import predcheck as pc
from predcheck import simulate


def test_coherence_and_findings():
    history, predictions = simulate.illness_death(3000, 1)
    result = pc.horizon_error(history, predictions)
    assert result.coherence.empty
    assert set(result.findings["kind"]) == {"sign change", "sustained departure", "cancelling errors"}
    predictions.loc[predictions.eval("id == 7 and horizon == 2 and state == 'Dead'"), "probability"] = 1.1
    found = pc.horizon_error(history, predictions, allow="outside_0_1").coherence
    assert (len(found), set(found["examples"]), set(found["n_subjects"])) == (3, {"7"}, {1})


def test_a_negative_probability_is_incoherent_and_a_probability_of_one_is_not():
    history = stays((1, 0, 1, "A", "B"), (2, 0, 9, "A", None))
    assert pc.horizon_error(history, pc.Predictions([1, 0.1], horizons=5)).coherence.empty
    assert list(pc.horizon_error(history, pc.Predictions([1, -0.001], horizons=5)).coherence["examples"]) == [
        "2"
    ]


def problems(values, states):
    """`values` are subjects × two horizons × states."""
    history = stays(*[(i, 0, 1 + i, "A", "Dead") for i in range(1, len(values) + 1)])
    result = pc.horizon_error(
        history, pc.Predictions(values, horizons=[1, 2], states=states), **ANY_PREDICTIONS
    )
    assert "examples" not in result.without_individuals().coherence
    return result.coherence[["problem", "n_subjects", "examples"]].to_numpy().tolist()


def test_a_total_may_miss_one_by_two_thousandths_at_any_horizon():
    totals = np.array([[1.001, 0.999], [1.003, 1], [1, 1.003], [0.997, 1], [1, 0.997]])
    values = np.stack([totals - 0.3, 0 * totals + 0.3], axis=-1)
    assert problems(values, ["A", "Dead"]) == [["states do not sum to 1", 4, "2, 3 and 4"]]


def test_a_probability_outside_its_range_at_one_horizon_only():
    values = [[-0.1, 0.2], [0.1, 0.2], [0.1, 1.2]]
    assert problems(values, "Dead") == [["probability outside 0 to 1", 2, "1 and 3"]]
