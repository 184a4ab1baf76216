"""The observed and the simulated side of a VPC, each with all that its values are judged by."""

from dataclasses import dataclass

from predcheck.arrays import Bools, Floats, Ints
from predcheck.checks.replicates.pipeline.limits import Limits
from predcheck.data.replicates.long_simulation import LongSimulation
from predcheck.data.replicates.study import Draws, Study


@dataclass(frozen=True)
class Sample:
    y: Draws
    pred: Draws | None
    bound: Draws
    limits: dict[int, Draws]
    flags: Draws | None
    gone: Draws | None

    @property
    def varies_only_in_y(self) -> bool:
        """Whether a record's values can be exchanged between replicates."""
        return not any(draws and draws.varies for draws in (self.pred, self.flags, self.gone))

    def select(self, records: Ints) -> "Sample":
        def chosen(draws: Draws | None) -> Draws | None:
            return None if draws is None else draws.select(records)

        limits = {side: limit.select(records) for side, limit in self.limits.items()}
        y, bound = self.y.select(records), self.bound.select(records)
        return Sample(y, chosen(self.pred), bound, limits, chosen(self.flags), chosen(self.gone))


@dataclass(frozen=True)
class Sides:
    """Everything that does not depend on the bins."""

    study: Study
    limits: Limits
    observed: Sample
    simulated: Sample | None
    other_design: LongSimulation | None
    reference_pred: Floats | None
    """NaN for the records that stay out of their bin's reference."""
    drops_censored: bool
    observed_is_stand_in: bool
    correction_is_inferred: bool
    uncompared: dict[int, Bools]
    """By side, the records whose censored fractions cannot be set against the replicates'."""

    @property
    def can_cut(self) -> bool:
        """Whether it is known which simulated values are censored."""
        return self.limits.all_known or bool(self.simulated and self.simulated.flags)

    @property
    def can_test(self) -> bool:
        """Censored values that are kept must be held at the limit for the global test."""
        return self.limits.all_known or (self.can_cut and self.drops_censored)
