"""The lists of mutants that survive because they cannot change a reported number.

tools/harmless_mutants/ has one text file for each area of the source. A reason starts at the margin, and may
take several lines. The mutants that it excuses follow, indented, just as a run prints them:

    Speed only: the result is the same with threads and without.
        numerics/shared/chunks.py in_threads: if len(chunks) < {3 → 6}:

A reason says why for these very mutants. Good ones are that the code is equivalent, that a scale cancels,
that only speed or memory is affected, that a tolerance only absorbs rounding, or that only the point moves at
which a refusal or a limit begins. A blank line ends a group, and a line that starts with # is a comment.
"""

from pathlib import Path

FOLDER = Path(__file__).parents[1] / "harmless_mutants"


def listed_keys(folder: Path = FOLDER) -> list[str]:
    """The key of every listed mutant."""
    keys = []
    for file in sorted(folder.glob("*.txt")):
        has_reason = False
        for line in file.read_text("utf-8").splitlines():
            if line.startswith("#"):
                continue
            if not line.strip():
                has_reason = False
            elif not line.startswith(" "):
                has_reason = True
            elif has_reason:
                keys.append(line.strip())
            else:
                raise ValueError(f"{file.name} gives no reason for {line.strip()}")
    return keys
