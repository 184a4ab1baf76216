"""Forwards names that have moved to `draws`, `loading` and `record_study`."""

from predcheck.data.replicates.draws import Draws
from predcheck.data.replicates.loading import load_study
from predcheck.data.replicates.record_study import Study

__all__ = ["Draws", "Study", "load_study"]
