"""Run the tests against one mutant at a time, each in a forked process.

Budgets are in CPU time, so that a busy machine changes no verdict. What a test finds counts against a
mutant only if a control, in a fork that has no mutant, does not find it too.
"""

import functools
import gc
import multiprocessing
import os
import resource
import signal
import sys
import threading
import traceback
from collections import Counter, defaultdict
from pathlib import Path
from time import process_time
from types import FrameType
from typing import Any, Literal, NamedTuple

import pytest
from _pytest.runner import runtestprotocol

from mutation import patching
from mutation.mutants import Mutant
from mutation.results import Numbers, ResultRecorder, first_moved

# A test is taken to be in an endless loop after this multiple of its usual CPU time, and these seconds more.
ENDLESS_FACTOR = 10
ENDLESS_SECONDS = 3
# A process that waits for ever uses no CPU time. The clock ends it, but that does not count as a kill.
STALLED_SECONDS = 900
MOST_BYTES = 8 * 2**30

PASSED = 0
FAILED = 1
TOOL_FAILED = 2

Outcome = Literal["killed", "endless", "dropped", "survived", "moved", "undecided"]
OUTCOME_OF_STATUS: dict[int, Outcome] = {
    PASSED: "survived",
    FAILED: "killed",
    patching.NOT_REAL: "dropped",
    -signal.SIGPROF: "endless",
}


class Verdict(NamedTuple):
    """A mutant is "dropped" if it would double what is no real number, and "moved" if it survived although
    it moved a number in a result."""

    outcome: Outcome
    detail: str
    witness: int | None = None
    """The test that failed, did not end, or made the result that moved."""


class Progress:
    """What a forked process has found so far. It is in shared memory, so it outlasts a crash."""

    def __init__(self) -> None:
        self.n_started = multiprocessing.RawValue("i", 0)
        self.moved_test = multiprocessing.RawValue("i", 0)
        self.moved_name = multiprocessing.RawArray("c", 200)


class Trials:
    """The tests, with what each reaches, costs and computes on the unchanged code. A test is its index."""

    def __init__(self, items: list[pytest.Item], mutants: list[Mutant]) -> None:
        self.items = items
        self.tests_by_line: dict[tuple[str, int], set[int]] = defaultdict(set)
        self.seconds: list[float] = []
        self.numbers: list[list[Numbers]] = []
        self.controls: dict[int, Outcome] = {}
        self.kills: Counter[tuple[object, int]] = Counter()

        for path in {mutant.path for mutant in mutants}:
            patching.module_of(path)
        self.recorder = ResultRecorder()
        self.caches = _caches_of_project(items)
        self._trace({file for mutant in mutants for file, _ in patching.lines_that_run(mutant)})
        # Find the functions once for all forks, whose collections then need not copy the parent's memory.
        patching.loaded_functions()
        gc.freeze()

    def verdict(self, mutant: Mutant, seconds: float) -> Verdict:
        """Try the tests that reach the mutant, until one fails or `seconds` of CPU time are spent."""
        verdict = self._in_fork(mutant, self._tests_for(mutant), seconds)
        if verdict.witness is None:
            return verdict
        self._run_control(verdict.witness)
        can_tell = self._has_steady_numbers if verdict.outcome == "moved" else self._passes_unchanged
        if not can_tell(verdict.witness):
            return self.verdict(mutant, seconds)
        if verdict.outcome == "killed":
            for scope in (mutant.path, mutant.definition):
                self.kills[scope, verdict.witness] += 1
        return verdict

    def _trace(self, files: set[str]) -> None:
        """Run each test once on the unchanged code."""

        def note_line(frame: FrameType, event: str, _: Any) -> Any:
            if frame.f_code.co_filename not in files:
                return None
            self.tests_by_line[frame.f_code.co_filename, frame.f_lineno].add(test)
            return note_line

        for test, item in enumerate(self.items):
            start = process_time()
            threading.settrace(note_line)
            sys.settrace(note_line)
            has_failed = self._fails(test)
            sys.settrace(None)
            threading.settrace(None)
            if has_failed:
                pytest.exit(f"{item.nodeid} fails without any change.")
            self.seconds.append(process_time() - start)
            self.numbers.append(self.recorder.take())

    def _fails(self, test: int) -> bool:
        # A value that an earlier test left in a cache would hide the mutant, and the lines that made it.
        for cache in self.caches:
            cache.cache_clear()
        return any(report.failed for report in runtestprotocol(self.items[test], log=False))

    def _tests_for(self, mutant: Mutant) -> list[int]:
        """The tests that reach the mutant, with the best chance of a kill for their time first."""
        reaching = set()
        for line in patching.lines_that_run(mutant):
            reaching |= self.tests_by_line[line]
        source = Path(mutant.path)

        def seconds_for_a_kill(test: int) -> float:
            promise = 1 + 3 * self.kills[mutant.path, test] + 30 * self.kills[mutant.definition, test]
            # Tests mirror the source, so those in a like folder or file are about this code.
            test_file = self.items[test].path
            if source.parent.as_posix() in test_file.as_posix():
                promise *= 5
            if source.stem in test_file.stem:
                promise *= 5
            return self.seconds[test] / promise

        return sorted((test for test in reaching if self._passes_unchanged(test)), key=seconds_for_a_kill)

    def _run_control(self, test: int) -> None:
        """Run a test once in a fork that has no mutant."""
        if test in self.controls:
            return
        self.controls[test] = self._in_fork(None, [test], seconds=0).outcome
        if not self._passes_unchanged(test):
            print(
                f"Not used, as it fails in a fork without any change: {self.items[test].nodeid}", flush=True
            )

    def _passes_unchanged(self, test: int) -> bool:
        """True unless a control has shown otherwise."""
        return self.controls.get(test, "survived") in ("survived", "moved")

    def _has_steady_numbers(self, test: int) -> bool:
        """True unless a control has shown otherwise, as it may where Hypothesis draws the examples."""
        return self.controls.get(test, "survived") == "survived"

    def _in_fork(self, mutant: Mutant | None, tests: list[int], seconds: float) -> Verdict:
        if not tests:
            return Verdict("survived", "no test reaches it")
        progress = Progress()
        child = os.fork()
        if child == 0:
            status = TOOL_FAILED
            try:
                status = self._run_tests(mutant, tests, seconds, progress)
            except Exception:
                traceback.print_exc()
            finally:
                os._exit(status)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

        outcome = OUTCOME_OF_STATUS.get(status, "undecided")
        n_started = progress.n_started.value
        if outcome in ("killed", "endless"):
            witness = tests[n_started - 1]
            return Verdict(outcome, self.items[witness].nodeid, witness)
        if outcome == "survived" and progress.moved_name.value:
            witness = progress.moved_test.value
            name = progress.moved_name.value.decode(errors="replace")
            return Verdict("moved", f"{name} in {self.items[witness].nodeid}", witness)
        if outcome == "survived":
            return Verdict(outcome, f"{n_started} of {len(tests)} tests")
        return Verdict(outcome, f"status {status}")

    def _run_tests(self, mutant: Mutant | None, tests: list[int], seconds: float, progress: Progress) -> int:
        """The work of a forked process, which returns its exit status."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.__stdout__.fileno())
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
        if mutant is not None:
            patching.install(mutant)
        deadline = process_time() + seconds
        for test in tests:
            progress.n_started.value += 1
            signal.alarm(STALLED_SECONDS)
            signal.setitimer(signal.ITIMER_PROF, ENDLESS_FACTOR * self.seconds[test] + ENDLESS_SECONDS)
            if self._fails(test):
                return FAILED
            moved_name = first_moved(self.numbers[test], self.recorder.take())
            if moved_name and self._has_steady_numbers(test) and not progress.moved_name.value:
                progress.moved_test.value = test
                progress.moved_name.value = moved_name.encode()[: len(progress.moved_name)]
            if process_time() > deadline:
                break
        return PASSED


def _caches_of_project(items: list[pytest.Item]) -> list[Any]:
    """The functions of the package and of the test modules that remember their results."""
    modules = {module for name, module in sys.modules.items() if name.startswith("predcheck.")}
    modules |= {item.module for item in items}
    cache_type = type(functools.cache(print))
    return [value for module in modules for value in vars(module).values() if type(value) is cache_type]
