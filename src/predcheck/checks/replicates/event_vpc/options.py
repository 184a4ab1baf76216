"""The options of a time-to-event VPC."""

from typing import Literal

from pydantic import Field

from predcheck.checks.replicates.pipeline.options import BandOptions
from predcheck.data.replicates.events import EventOptions
from predcheck.options import Numbers


class EventVpcOptions(BandOptions, EventOptions):
    times: Numbers = Field(
        (), description="Where curves are compared; by default in 100 steps over the follow-up."
    )
    covariate: str | None = Field(
        None, description="Compare this baseline column's mean among those at risk instead."
    )
    follow_up: Literal["matched", "simulated"] | None = Field(
        None,
        description="'matched' censors the replicates as the data were, and compares only as far as both are "
        "followed. 'simulated' takes them as they are, and is the default of the other tools' conventions.",
    )
    seed: int = Field(1, ge=0, description="The seed for matching the follow-up of subjects with an event.")

    def refuse_unused(self) -> None:
        if not self.matches_follow_up:
            self.refuse_stated(["seed"], "without follow_up='matched'")

    @property
    def matches_follow_up(self) -> bool:
        """Whether the replicates are censored as the data were. The other tools do not do that."""
        if self.follow_up:
            return self.follow_up == "matched"
        return self.convention == "default"
