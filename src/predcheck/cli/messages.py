"""What the commands that run checks print when they have finished."""

from collections.abc import Sequence
from pathlib import Path

from predcheck.report.run import Outcome
from predcheck.words import number


def print_reports_written(folder: Path, formats: Sequence[str]) -> None:
    """Name the report's file in each format."""
    print("Wrote", ", ".join(str(folder / f"report.{suffix}") for suffix in formats))


def print_verdicts(outcomes: Sequence[Outcome]) -> int:
    """Print a line for each stated criterion, and give the exit status: 1 if any is not met."""
    status = 0
    for outcome in outcomes:
        check = outcome.heading.title or outcome.name
        for verdict in outcome.verdicts:
            judgement = "Met" if verdict.met else "NOT MET"
            print(f"{judgement}: {check}: {verdict.statement} ({number(verdict.value, 4)})")
            if not verdict.met:
                status = 1
    return status
