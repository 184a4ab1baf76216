"""Forwards names that have moved to `labels` and `strata`."""

from predcheck.data.tables.labels import comparable, comparable_labels, levels_of, recode, tidy_labels
from predcheck.data.tables.strata import Strata

__all__ = ["Strata", "comparable", "comparable_labels", "levels_of", "recode", "tidy_labels"]
