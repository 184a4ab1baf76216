"""Change one number, operator or step of `numerics` and `checks` at a time, and list what no test notices.

Arguments are pytest's. ONLY=a,b keeps the files whose path has one of those texts, AGAIN=file keeps the
survivors in an earlier run's output, and SECONDS_A_MUTANT is how long the tests may try each. It needs fork.
"""

import ast
import gc
import multiprocessing
import os
import re
import signal
import sys
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from copy import deepcopy
from functools import cache
from pathlib import Path
from time import perf_counter
from types import CodeType, FrameType, FunctionType
from typing import Any, NamedTuple

import pytest
from _pytest.runner import runtestprotocol

SOURCE = Path(__file__).parents[1] / "src" / "predcheck"
FILES = sorted(str(path) for folder in ("numerics", "checks") for path in (SOURCE / folder).rglob("*.py"))
OPERATORS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult}
OPPOSITES = {"min": "max", "minimum": "maximum", "fmin": "fmax", "argmin": "argmax"}
OPPOSITES |= {opposite: name for name, opposite in OPPOSITES.items()}
REMOVABLE = ("sqrt", "abs", "clip")
SECONDS_A_MUTANT = float(os.environ.get("SECONDS_A_MUTANT", 2))


def _without_line(description: str) -> str:
    return re.sub(r":\d+:", ":", description, count=1)


AGAIN = set()
if "AGAIN" in os.environ:
    AGAIN = set(map(_without_line, Path(os.environ["AGAIN"]).read_text("utf-8").splitlines()))


class Mutant(NamedTuple):
    file: str
    function: ast.FunctionDef
    node: Any
    replacement: ast.AST

    def __str__(self) -> str:
        change = " → ".join(ast.unparse(each)[:90] for each in (self.node, self.replacement))
        return f"{Path(self.file).relative_to(SOURCE)}:{self.node.lineno}: {change}"


def _changed(node: Any, **fields: Any) -> ast.AST:
    return type(node)(**vars(node) | fields)


def _replacements(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.BinOp | ast.AugAssign) and type(node.op) in OPERATORS:
        yield _changed(node, op=OPERATORS[type(node.op)]())
    if isinstance(node, ast.AugAssign):
        yield ast.Pass()
    if isinstance(node, ast.Constant) and type(node.value) in (int, float) and abs(node.value) > 1e-4:
        yield ast.Constant(2 * node.value)
    is_computed = isinstance(node, ast.Return | ast.Assign) and isinstance(node.value, ast.BinOp | ast.Call)
    if is_computed and not ast.unparse(node.value).startswith(("np.empty", "np.zeros", "np.full")):
        yield _changed(node, value=ast.Call(ast.Name("_doubled", ast.Load()), [node.value], []))
    if isinstance(node, ast.Attribute) and node.attr in OPPOSITES:
        yield _changed(node, attr=OPPOSITES[node.attr])
    if isinstance(node, ast.Name) and node.id in ("min", "max"):
        yield _changed(node, id=OPPOSITES[node.id])
    if isinstance(node, ast.Call) and node.args and ast.unparse(node.func).removeprefix("np.") in REMOVABLE:
        yield node.args[0]


def _computing_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Messages are left alone, and so is −1, which is nearly always an index or a mark."""
    if not isinstance(node, ast.Raise | ast.JoinedStr) and ast.unparse(node) != "-1":
        yield node
        for child in ast.iter_child_nodes(node):
            yield from _computing_nodes(child)


@cache
def _tree(file: str) -> ast.Module:
    return ast.parse(Path(file).read_text("utf-8"))


def mutants(file: str) -> Iterator[Mutant]:
    for item in _tree(file).body:
        for function in item.body if isinstance(item, ast.ClassDef) else [item]:
            if isinstance(function, ast.FunctionDef):
                for node in (node for statement in function.body for node in _computing_nodes(statement)):
                    yield from (Mutant(file, function, node, each) for each in _replacements(node))


def _doubled(value: Any) -> Any:
    """Only real numbers are doubled; for anything else the mutant is dropped."""
    if not (isinstance(value, float) or getattr(value, "dtype", None) == "float64"):
        os._exit(2)
    return 2 * value


def _codes(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _codes(constant)


def _install(mutant: Mutant, functions: dict[tuple[str, int], FunctionType]) -> None:
    replacement = ast.copy_location(deepcopy(mutant.replacement), mutant.node)
    mutant.node.__class__, mutant.node.__dict__ = type(replacement), vars(replacement)
    module = compile(ast.fix_missing_locations(_tree(mutant.file)), mutant.file, "exec")
    line = min(node.lineno for node in (mutant.function, *mutant.function.decorator_list))
    function = functions[mutant.file, line]
    function.__code__ = next(code for code in _codes(module) if code.co_qualname == function.__qualname__)
    function.__globals__["_doubled"] = _doubled


class Runner:
    """A pytest plugin. It learns which tests reach each line, and runs those against each mutant."""

    def __init__(self) -> None:
        self.reaching: dict[tuple[str, int], set[int]] = defaultdict(set)
        self.seconds: list[float] = []
        self.kills: Counter[tuple[str, int]] = Counter()

    def _trace(self, frame: FrameType, event: str, _: Any) -> Any:
        if frame.f_code.co_filename not in self.files:
            return None
        self.reaching[frame.f_code.co_filename, frame.f_lineno].add(len(self.seconds))
        return self._trace

    def _fails(self, test: int) -> bool:
        return any(report.failed for report in runtestprotocol(self.items[test], log=False))

    def _promise(self, file: str, test: int) -> float:
        is_about_numbers = re.search("uncertainty|numbers|numerics|literal", self.items[test].nodeid)
        return (30 if is_about_numbers else 1) * (1 + 10 * self.kills[file, test])

    def _outcome(self, mutant: Mutant) -> str:
        """Quick tests go first, above all those that are about numbers or have caught a change here."""
        reaching = self.reaching[mutant.file, mutant.node.lineno]
        tests = sorted(reaching, key=lambda test: self.seconds[test] / self._promise(mutant.file, test))
        current = multiprocessing.RawValue("i", -1)
        if not (child := os.fork()):
            signal.alarm(int(10 + SECONDS_A_MUTANT))  # A change may make a loop endless.
            _install(mutant, self.functions)
            deadline = perf_counter() + SECONDS_A_MUTANT
            for current.value in tests:
                if self._fails(current.value):
                    os._exit(1)
                if perf_counter() > deadline:
                    break
            os._exit(0)
        outcome = {0: "survived", 2: "dropped"}.get(
            os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), "killed"
        )
        self.kills[mutant.file, current.value] += outcome == "killed"
        return outcome

    def _run_file(self, file: str, totals: Any) -> None:
        for mutant in mutants(file):
            if AGAIN and _without_line(str(mutant)) not in AGAIN:
                continue
            outcome = self._outcome(mutant)
            totals.put(outcome)
            if outcome == "survived":
                print(mutant, flush=True)

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self.items = session.items
        self.files = {
            file for file in FILES if any(text in file for text in os.environ.get("ONLY", "").split(","))
        }
        sys.settrace(self._trace)
        threading.settrace(self._trace)
        for test, item in enumerate(self.items):
            start = perf_counter()
            assert not self._fails(test), f"{item.nodeid} fails without any change"
            self.seconds.append(perf_counter() - start)
        sys.settrace(None)
        threading.settrace(None)
        self.functions = {
            (each.__code__.co_filename, each.__code__.co_firstlineno): each
            for each in gc.get_objects()
            if type(each) is FunctionType and "<locals>" not in each.__qualname__
        }
        gc.freeze()
        with multiprocessing.Manager() as manager:
            files, totals = manager.list(sorted(self.files)), manager.Queue()

            def work() -> None:
                while files:
                    self._run_file(files.pop(), totals)

            workers = [
                multiprocessing.get_context("fork").Process(target=work) for _ in range(os.cpu_count() or 1)
            ]
            for step in ("start", "join"):
                for worker in workers:
                    getattr(worker, step)()
            print(dict(Counter(totals.get() for _ in range(totals.qsize()))))
        return True


if __name__ == "__main__":
    pytest.main(["-q", "-s", "--tb=no", "--hypothesis-profile=mutants", *sys.argv[1:]], plugins=[Runner()])
