"""The changes that are made to the source, one at a time.

In functions, methods and module-level assignments:

- a number is doubled, unless it is 0, −1 (nearly always an index or a mark) or a tolerance of 1e-4 or less;
- + and − are swapped, and so are × and ÷, and each minimum and maximum;
- a square root, an absolute value or a clip is left out.

In functions and methods, also:

- a step such as `total += part` is skipped;
- a computed value that is assigned or returned is doubled, unless it turns out not to be of floats.

Comparisons, messages, the defaults in signatures and the fields of classes are left alone.
"""

import ast
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

SOURCE = Path(__file__).resolve().parents[2] / "src" / "predcheck"
FOLDERS = ("numerics", "checks")

LARGEST_TOLERANCE = 1e-4
OPPOSITE_OPERATORS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult}
SYMBOLS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
OPPOSITE_NAMES = {"min": "max", "minimum": "maximum", "fmin": "fmax", "argmin": "argmax"}
OPPOSITE_NAMES |= {opposite: name for name, opposite in OPPOSITE_NAMES.items()}
REMOVABLE = ("sqrt", "abs", "clip")
ALLOCATIONS = ("np.empty", "np.zeros", "np.full")
DOUBLING_FUNCTION = "_doubled"


class Mark(NamedTuple):
    """How a change is shown: `text` in braces replaces `width` bytes of a line, from `column`."""

    line: int
    column: int
    width: int
    text: str


@dataclass(frozen=True, eq=False)
class Mutant:
    path: str
    """The file, below src/predcheck."""
    definition: ast.stmt
    """The function, or the module-level assignment, that is changed."""
    statement: ast.stmt
    """The innermost statement that is changed."""
    node: ast.AST
    replacement: ast.AST
    line: int
    key: str
    """The file, the definition's name, and the line of source with the change in braces."""


def source_files() -> list[str]:
    files = [file for folder in FOLDERS for file in (SOURCE / folder).rglob("*.py")]
    return sorted(file.relative_to(SOURCE).as_posix() for file in files)


@cache
def syntax_tree(path: str) -> ast.Module:
    return ast.parse((SOURCE / path).read_text("utf-8"))


def assigned_name(statement: ast.AST) -> str | None:
    """The name that a statement assigns to, if it is a single one."""
    match statement:
        case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)):
            return name
    return None


def mutants_of(path: str) -> Iterator[Mutant]:
    """Every mutant of a file, in the order of its source."""
    # The syntax tree counts columns in bytes.
    lines = (SOURCE / path).read_bytes().splitlines()
    times_seen: Counter[str] = Counter()
    for name, definition in _definitions(syntax_tree(path)):
        is_function = isinstance(definition, ast.FunctionDef)
        body = definition.body if is_function else [definition]
        for statement, node in _computing_nodes(body, definition):
            changes = list(_expression_changes(node, lines))
            if is_function:
                changes += _step_changes(node)
            for replacement, mark in changes:
                key = f"{path} {name}: {_marked_line(mark, lines)}"
                times_seen[key] += 1
                if times_seen[key] > 1:
                    key += f" [{times_seen[key]}]"
                yield Mutant(path, definition, statement, node, replacement, mark.line, key)


def _definitions(scope: ast.Module | ast.ClassDef, prefix: str = "") -> Iterator[tuple[str, ast.stmt]]:
    """The functions, methods and module-level assignments, with their names."""
    for statement in scope.body:
        name = assigned_name(statement)
        if isinstance(statement, ast.ClassDef):
            yield from _definitions(statement, f"{prefix}{statement.name}.")
        elif isinstance(statement, ast.FunctionDef):
            yield prefix + statement.name, statement
        elif name and isinstance(scope, ast.Module):
            yield name, statement


def _computing_nodes(nodes: list[Any], statement: ast.stmt) -> Iterator[tuple[ast.stmt, ast.AST]]:
    """Each node that may be changed, with the innermost statement around it."""
    for node in nodes:
        is_message = isinstance(node, ast.Raise | ast.JoinedStr)
        is_minus_one = isinstance(node, ast.UnaryOp) and ast.unparse(node) == "-1"
        if is_message or is_minus_one:
            continue
        innermost = node if isinstance(node, ast.stmt) else statement
        yield innermost, node
        yield from _computing_nodes(list(ast.iter_child_nodes(node)), innermost)


def _expression_changes(node: Any, lines: list[bytes]) -> Iterator[tuple[ast.AST, Mark]]:
    """The changes of a number, an operator or a function."""
    if isinstance(node, ast.BinOp | ast.AugAssign) and type(node.op) in OPPOSITE_OPERATORS:
        opposite = OPPOSITE_OPERATORS[type(node.op)]
        text = f"{SYMBOLS[type(node.op)]} → {SYMBOLS[opposite]}"
        yield _with_fields(node, op=opposite()), Mark(*_operator_position(node, lines), 1, text)

    is_number = isinstance(node, ast.Constant) and type(node.value) in (int, float)
    if is_number and node.value > LARGEST_TOLERANCE:
        width = node.end_col_offset - node.col_offset
        text = f"{node.value} → {2 * node.value}"
        yield ast.Constant(2 * node.value), Mark(node.lineno, node.col_offset, width, text)

    if isinstance(node, ast.Attribute) and node.attr in OPPOSITE_NAMES:
        opposite = OPPOSITE_NAMES[node.attr]
        yield _with_fields(node, attr=opposite), _renaming(node, node.attr, opposite)
    if isinstance(node, ast.Name) and node.id in ("min", "max"):
        opposite = OPPOSITE_NAMES[node.id]
        yield _with_fields(node, id=opposite), _renaming(node, node.id, opposite)

    if isinstance(node, ast.Call) and node.args:
        function = ast.unparse(node.func)
        if function.rpartition(".")[0] in ("", "np", "math") and function.rpartition(".")[2] in REMOVABLE:
            yield node.args[0], _renaming(node.func, function, "nothing")


def _step_changes(node: Any) -> Iterator[tuple[ast.AST, Mark]]:
    """The changes of a whole statement."""
    if isinstance(node, ast.AugAssign):
        yield ast.Pass(), Mark(node.lineno, node.col_offset, 0, "skipped")

    is_binding = isinstance(node, ast.Return | ast.Assign | ast.AnnAssign)
    is_computed = is_binding and isinstance(node.value, ast.BinOp | ast.Call)
    if is_computed and not ast.unparse(node.value).startswith(ALLOCATIONS):
        doubled = ast.Call(ast.Name(DOUBLING_FUNCTION, ast.Load()), [node.value], [])
        yield _with_fields(node, value=doubled), Mark(node.value.lineno, node.value.col_offset, 0, "doubled")


def _with_fields(node: Any, **fields: Any) -> ast.AST:
    return type(node)(**vars(node) | fields)


def _renaming(node: Any, name: str, new_name: str) -> Mark:
    """The mark on the name with which a node ends."""
    return Mark(node.end_lineno, node.end_col_offset - len(name), len(name), f"{name} → {new_name}")


def _operator_position(node: Any, lines: list[bytes]) -> tuple[int, int]:
    """The line and column of an operator, which the tree does not hold. It is the first after its operand."""
    operand = node.left if isinstance(node, ast.BinOp) else node.target
    symbol = SYMBOLS[type(node.op)].encode()
    line = operand.end_lineno
    start = operand.end_col_offset
    while symbol not in lines[line - 1][start:].partition(b"#")[0]:
        line += 1
        start = 0
    return line, lines[line - 1].index(symbol, start)


def _marked_line(mark: Mark, lines: list[bytes]) -> str:
    """The line of a change, without its comment."""
    line = lines[mark.line - 1]
    before = line[: mark.column].decode()
    after = line[mark.column + mark.width :].decode().partition("  # ")[0]
    return f"{before}{{{mark.text}}}{after}".strip()
