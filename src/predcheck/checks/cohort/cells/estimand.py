"""The follow-up that answers for some of the predicted states, and the estimates that are made from it."""

from functools import cached_property

import numpy as np

from predcheck.arrays import Ints
from predcheck.checks.cohort.cells.censoring import BY_COX, BY_RISK, Censoring
from predcheck.checks.cohort.cells.risk_strata import SparseStratum, sparse_strata
from predcheck.numerics.cohort.aalen_johansen import Occupation, StrataRun, aalen_johansen
from predcheck.numerics.cohort.censoring_weights import CensoringCurves, CensoringWeights
from predcheck.numerics.cohort.paths import Paths


class Estimand:
    """Being in some states, on one set of folded paths.

    For occupation, one serves all the predicted states. For ever entering, each state has its own, on paths
    in which it is absorbing. `horizons` are ticks, and `states` are codes.
    """

    def __init__(self, paths: Paths, horizons: Ints, states: Ints, censoring: Censoring) -> None:
        self.paths = paths
        self.horizons = horizons
        self.states = states
        self._censoring = censoring
        self._latest_curves: tuple[StrataRun, CensoringCurves] | None = None

    @cached_property
    def _strata_runs(self) -> list[StrataRun]:
        return self._censoring.strata_runs(self.paths, self.horizons)

    def _strata_run(self, horizon: int) -> StrataRun:
        return next(run for run in self._strata_runs if horizon in run.horizons)

    def sparse_risk_strata(self, horizon: int) -> list[SparseStratum]:
        """Give the strata of predicted risk, if any were made, with few at risk at the horizon's position."""
        if self._censoring.method != BY_RISK:
            return []
        return sparse_strata(self._strata_run(horizon).strata, self.paths, int(self.horizons[horizon]))

    def estimate(self, *, with_influence: bool) -> Occupation:
        """Give the Aalen-Johansen estimates, each within the strata of its horizon."""
        return aalen_johansen(
            self.paths, self.horizons, self.states, runs=self._strata_runs, with_influence=with_influence
        )

    @cached_property
    def occupation(self) -> Occupation:
        """The estimates with their influences, kept for all the cells that share them."""
        return self.estimate(with_influence=True)

    def censoring_weights(self, horizon: int) -> CensoringWeights:
        """Give the weights at the horizon in this position."""
        # The curves are large and horizons are asked for in order, so only the latest run's are kept.
        if self._latest_curves is None or horizon not in self._latest_curves[0].horizons:
            run = self._weighting_run(horizon)
            censoring = self._censoring
            curves = CensoringCurves(
                self.paths, run.strata, censoring.covariates, by_state=censoring.by_state
            )
            self._latest_curves = (run, curves)
        return self._latest_curves[1].weights_at(int(self.horizons[horizon]))

    def _weighting_run(self, horizon: int) -> StrataRun:
        if self._censoring.method == BY_COX:  # The model gives the weights itself, and needs no strata.
            return StrataRun(range(len(self.horizons)), np.zeros(len(self.paths), np.int64))
        return self._strata_run(horizon)
