"""The limits that a spec sets for a check, and the verdicts on them. Without limits there is no verdict."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic import Field, create_model

from predcheck.checks.shared.result import Result
from predcheck.errors import InputError
from predcheck.options import Options
from predcheck.registry import CHECKS
from predcheck.registry.row import Check
from predcheck.words import label


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """Whether a result meets one limit."""

    criterion: str
    statement: str
    """The criterion and its limit, in words."""
    limit: float
    value: float
    met: bool


def criterion_names(check: Check) -> list[str]:
    """The criteria for which a limit can be set on a check."""
    return [criterion.name for criterion in check.criteria]


class _Limits(Options):
    """The methods of `Criteria`, whose fields come from the registry."""

    def stated(self) -> dict[str, float]:
        """The limits that are set, by criterion."""
        return self.model_dump(exclude_none=True)

    def applying_to(self, check: Check) -> dict[str, float]:
        """Those of the stated limits that a check has a criterion for."""
        return {name: limit for name, limit in self.stated().items() if name in criterion_names(check)}

    def require_applicable(self, check: Check, path: str) -> None:
        """Refuse a limit that the check has no criterion for. `path` is the limits' place in the spec."""
        applicable = criterion_names(check)
        for name in self.stated():
            if name not in applicable:
                offered = ", ".join(applicable) or "none"
                raise InputError(f"{path}{name} does not apply to {check.name}, which has: {offered}.")

    def judge(self, check: Check, result: Result) -> list[Verdict]:
        """A verdict on the check's result for each stated limit."""
        limits = self.stated()
        verdicts = []
        for criterion in check.criteria:
            if criterion.name not in limits:
                continue
            limit = limits[criterion.name]
            value = criterion.measure(result)
            verdict = Verdict(
                criterion=criterion.name,
                statement=f"{criterion.statement} {label(limit)}",
                limit=limit,
                value=value,
                met=criterion.is_met(value, limit),
            )
            verdicts.append(verdict)
        return verdicts


def _fields() -> dict[str, Any]:
    """An optional limit for each criterion of any check."""
    return {
        criterion.name: (criterion.limit_type | None, Field(None, description=criterion.statement))
        for check in CHECKS.values()
        for criterion in check.criteria
    }


if TYPE_CHECKING:  # A type checker cannot see into a model that is made at run time.
    Criteria = _Limits
else:
    Criteria = create_model("Criteria", __base__=_Limits, **_fields())
