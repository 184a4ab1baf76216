"""No check against replicates depends on the unit of x or y."""

from helpers import matrix_of
from hypothesis import given, settings
from hypothesis import strategies as st

import predcheck as pc
from predcheck import simulate


@settings(max_examples=12)
@given(
    st.integers(0, 10**6),
    st.sampled_from([1 / 24, 60, 1e-7]),
    st.sampled_from([1e-9, 0.01, 1000]),
    st.sampled_from(["auto", "kmeans", 4, "equal_width:6"]),
)
def test_no_result_depends_on_the_unit_of_x_or_y(seed, x_unit, y_unit, bins):
    trial = simulate.pk_study(20, 30, seed)
    observed = trial.observed.assign(TIME=trial.observed["TIME" if seed % 2 else "NTIME"].round())

    def outcomes(x, y):
        scaled = observed.assign(TIME=x * observed["TIME"], DV=y * observed["DV"], PRED=y * observed["PRED"])
        inputs, options = (scaled, y * matrix_of(trial)), {"lloq": 0.6 * y, "bins": bins}
        results = [
            pc.vpc(*inputs, pred="PRED", **options),
            pc.npde(*inputs, **options),
            pc.npc(*inputs, **options),
        ]
        return [
            [each.p_value, *each.bins["n"], *each.summary["position"].fillna(""), each.notes]
            for each in results
        ]

    assert outcomes(x_unit, y_unit) == outcomes(1, 1)
