"""Change one number, operator or step of `numerics` and `checks` at a time, and see whether a test notices.

    python tools/mutate.py tests/numerics tests/checks > run.log
    ONLY=numerics/shared WORKERS=1 python tools/mutate.py tests/numerics/shared
    AGAIN=run.log SECONDS_A_MUTANT=20 python tools/mutate.py tests/checks/replicates

The arguments are pytest's, and choose the tests. Each runs once to show which lines it reaches, and each
mutant then meets only the tests that reach it. So name few tests: a narrow choice can let a mutant
survive that others would kill, but never kills one wrongly. The settings are environment variables:

    ONLY=a,b            only the files whose path below src/predcheck has one of these texts
    AGAIN=file          only the mutants that the file names, such as the output of an earlier run
    WORKERS             how many mutants are tried at once; by default one for each core
    SECONDS_A_MUTANT    CPU time after which no further test is started on a mutant; by default 3
    SECONDS_IF_LISTED   the same for a mutant that is listed as harmless; by default 1

The run fails if a mutant survives that tools/harmless_mutants/ does not list, or if any survivor moved a
number in a result that some test made. It also names the listed mutants that are killed or no longer exist.
`mutation/mutants.py` says which changes are made, and `mutation/harmless.py` how to list one. It needs fork.
"""

import multiprocessing
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import pytest
from mutation import harmless
from mutation.mutants import SOURCE, Mutant, mutants_of, source_files
from mutation.trials import Trials, Verdict

ONLY = os.environ.get("ONLY", "").split(",")
AGAIN = os.environ.get("AGAIN")
WORKERS = int(os.environ.get("WORKERS", os.cpu_count() or 1))
SECONDS_A_MUTANT = float(os.environ.get("SECONDS_A_MUTANT", 3))
SECONDS_IF_LISTED = float(os.environ.get("SECONDS_IF_LISTED", 1))

# Neighbouring mutants go to one worker, which learns what kills them.
MUTANTS_A_BATCH = 20


def is_chosen(path: str) -> bool:
    return any(text in path for text in ONLY)


def print_group(heading: str, keys: Iterable[str]) -> None:
    """Print mutants in the form in which the harmless ones are listed."""
    entries = [f"    {key}" for key in keys]
    if entries:
        print("", heading, *entries, sep="\n")


class MutationRun:
    """A pytest plugin that takes over once the tests are collected."""

    def __init__(self) -> None:
        self.listed = harmless.listed_keys()
        self.mutants = [mutant for path in source_files() if is_chosen(path) for mutant in mutants_of(path)]
        existing = {mutant.key for mutant in self.mutants}
        self.vanished = [key for key in self.listed if is_chosen(key.split()[0]) and key not in existing]
        if AGAIN:
            earlier_output = Path(AGAIN).read_text("utf-8")
            self.mutants = [mutant for mutant in self.mutants if mutant.key in earlier_output]
        self.is_clean = False

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.testsfailed or not session.items:
            pytest.exit("The tests could not be collected.")
        self.trials = Trials(session.items, self.mutants)
        print(f"{len(self.mutants)} mutants against {len(session.items)} tests", flush=True)
        verdicts = {}
        for mutant, verdict in zip(self.mutants, self.all_verdicts(), strict=True):
            verdicts[mutant.key] = verdict
            if self.is_objectionable(mutant, verdict):
                print(f"{verdict.outcome} ({verdict.detail}), line {mutant.line} of {mutant.key}", flush=True)
        self.report(verdicts)
        self.is_clean = not any(
            self.is_objectionable(mutant, verdicts[mutant.key]) for mutant in self.mutants
        )
        return True

    def verdict(self, number: int) -> Verdict:
        mutant = self.mutants[number]
        seconds = SECONDS_IF_LISTED if mutant.key in self.listed else SECONDS_A_MUTANT
        return self.trials.verdict(mutant, seconds)

    def all_verdicts(self) -> Iterator[Verdict]:
        with multiprocessing.get_context("fork").Pool(WORKERS) as pool:
            yield from pool.imap(verdict_in_worker, range(len(self.mutants)), MUTANTS_A_BATCH)
            # Only the CPU time of a worker that has been waited for is counted.
            pool.close()
            pool.join()

    def is_objectionable(self, mutant: Mutant, verdict: Verdict) -> bool:
        if verdict.outcome == "survived":
            return mutant.key not in self.listed
        return verdict.outcome in ("moved", "undecided")

    def report(self, verdicts: dict[str, Verdict]) -> None:
        def keys_with(*outcomes: str) -> list[str]:
            return [key for key, verdict in verdicts.items() if verdict.outcome in outcomes]

        unlisted = [key for key in keys_with("survived") if key not in self.listed]
        needlessly_listed = [key for key in keys_with("killed", "endless", "dropped") if key in self.listed]
        print_group("FAILED: these survived, and moved a number in a result.", keys_with("moved"))
        print_group("FAILED: these survived, and are not listed as harmless.", unlisted)
        print_group("FAILED: these stalled, or were stopped from outside.", keys_with("undecided"))
        print_group("These are listed as harmless, but do not survive.", needlessly_listed)
        print_group("These are listed as harmless, but no longer exist.", self.vanished)
        print_group("These count as killed because a test did not end.", keys_with("endless"))

        counts = Counter(verdict.outcome for verdict in verdicts.values())
        times = os.times()
        cpu_seconds = times.user + times.system + times.children_user + times.children_system
        print(f"\n{dict(counts)}; {len(unlisted)} survivors not listed; {cpu_seconds:.0f} s of CPU time")


def verdict_in_worker(number: int) -> Verdict:
    """Workers inherit the run when they are forked, since pytest's items cannot be sent to them."""
    return run.verdict(number)


if __name__ == "__main__":
    # The code under test must be this checkout's, whichever copy is installed.
    sys.path.insert(0, str(SOURCE.parent))
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    run = MutationRun()
    pytest.main(["-q", "-s", "--tb=no", "--hypothesis-profile=mutants", *sys.argv[1:]], plugins=[run])
    sys.exit(0 if run.is_clean else 1)
