"""Removed records as the cause of a rejection."""

from helpers import section_of
from replicate_studies import without_low_records

import predcheck as pc

LIMIT = 0.9


def test_without_a_limit_the_finding_names_the_cause():
    observed, matrix = without_low_records(LIMIT)
    found = pc.vpc(observed, matrix, pred="PRED")
    assert found.p_value <= 0.05
    assert f"least observation (about {observed['DV'].min():.2g})" in section_of(found).brief
    assert found.likely_cause in found.notes
    assert not pc.vpc(observed, matrix, pred="PRED", removed=False).likely_cause
    assert not pc.vpc(*without_low_records(LIMIT, clearance=1.6), pred="PRED").likely_cause
