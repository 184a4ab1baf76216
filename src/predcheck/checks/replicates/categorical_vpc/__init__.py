"""The predictive check of a categorical or count outcome."""

from predcheck.checks.replicates.categorical_vpc.check import (
    CategoricalResult as CategoricalResult,  # TEMPORARY
)
