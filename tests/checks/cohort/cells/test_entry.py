import numpy as np
from cohorts import STATES, cohort_of, observed
from helpers import flat_predictions, refused, stays

import predcheck as pc


def test_an_event_at_time_zero_comes_just_after_the_origin():
    history = stays((1, 0, 0, "A", "Dead"), (2, 0, 0, "A", "B"), (2, 0, 9, "B", None), (3, 0, 9, "A", None))
    np.testing.assert_allclose(observed(history, [0, 1], STATES, start_state="A"), [[1, 0, 0], [1 / 3] * 3])


def test_cohort_flow_and_spans():
    history = stays(
        (1, 0, 1, "A", "Dead"), (2, 0, 2, "A", None), (3, 4, 9, "A", None), (4, 0, 9, "B", None),
        (5, 0, 4, "A", "B"), (5, 4, 7, "B", "Dead"), (6, 0, 5, "A", None), (7, 2, 9, "A", None),
    )  # fmt: skip
    result = pc.horizon_error(
        history, flat_predictions([5, 6, 7], [5, 8], ["Dead"]), origin=2, start_state="A"
    )
    assert (result.n_subjects, result.exclusions["n"].tolist()) == (3, [1, 1, 1, 1])
    assert result.spans.to_dict("list") == {
        "start": [2, 5],
        "end": [5, 8],
        "at_risk": [3, 2],
        "to B": [1, 0],
        "to Dead": [0, 1],
        "censored": [1, 0],
    }


def test_a_stay_after_an_event_at_time_zero_is_at_risk_from_then_on():
    history = stays((1, 0, 0, "A", "B"), (1, 0, 9, "B", None), (2, 0, 0, "A", "Dead"), (3, 0, 9, "A", None))
    result = pc.horizon_error(history, flat_predictions([1, 2, 3], [0.5], ["Dead"]))
    assert (result.start_states, len(result.exclusions)) == (("A",), 0)
    assert (result.summary["n_at_risk"][0], result.spans["at_risk"][0]) == (2, 3)
    paths = cohort_of(history, flat_predictions([1, 2, 3], [0.5], ["Dead"])).members.entry.paths
    assert paths.start[1] == paths.stop[0]


def test_the_reasons_for_leaving_subjects_out():
    history = stays(
        (1, 0, 1, "A", "B"), (1, 1, 2, "B", "Dead"), (2, 0, 9, "A", None), (3, 0, 1, "A", None),
        (4, 0, 2, "A", "Dead"),
    )  # fmt: skip
    entry = cohort_of(history, flat_predictions([2], [5], ["Dead"]), origin=3).members.entry
    assert dict(entry.exclusions) == {
        "entered after the origin": 0,
        "absorbed by the origin": 2,
        "no follow-up after the origin": 1,
    }
    assert list(entry.paths.start) == [entry.origin]
    with refused("no subject at the origin 10 .absorbed by the origin: 2; no follow-up after the origin: 2"):
        cohort_of(history, flat_predictions([2], [15], ["Dead"]), origin=10)
