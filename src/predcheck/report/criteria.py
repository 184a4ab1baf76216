"""The limits that a spec sets for a check, and the verdicts on them. Without limits there is no verdict."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic import Field, create_model

from predcheck.checks.shared.result import Result
from predcheck.errors import InputError
from predcheck.options import Options
from predcheck.registry import CHECKS
from predcheck.words import label


@dataclass(frozen=True)
class Verdict:
    criterion: str
    statement: str
    limit: float
    value: float
    met: bool


def criterion_names(check: str) -> list[str]:
    return [criterion.name for criterion in CHECKS[check].criteria]


class _Limits(Options):
    def applying_to(self, check: str) -> dict[str, float]:
        return self.model_dump(include=set(criterion_names(check)), exclude_none=True)

    def require_applicable(self, check: str, path: str) -> None:
        applicable = criterion_names(check)
        for name in self.model_dump(exclude_none=True):
            if name not in applicable:
                offered = ", ".join(applicable) or "none"
                raise InputError(f"{path}{name} does not apply to {check}, which has: {offered}.")

    def judge(self, result: Result) -> list[Verdict]:
        limits = self.applying_to(result.check)
        verdicts = []
        for criterion in CHECKS[result.check].criteria:
            if criterion.name not in limits:
                continue
            limit = limits[criterion.name]
            value = criterion.measure(result)
            statement = f"{criterion.statement} {label(limit)}"
            verdicts.append(Verdict(criterion.name, statement, limit, value, criterion.is_met(value, limit)))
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
