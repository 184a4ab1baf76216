"""Put a mutant into the code that is already loaded. This cannot be undone, so it is for a forked process."""

import ast
import gc
import importlib
import os
import sys
from collections.abc import Iterator
from copy import deepcopy
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

from mutation.mutants import DOUBLING_FUNCTION, SOURCE, Mutant, assigned_name, syntax_tree

NOT_REAL = 3
"""The exit status of a process in which the value to double was no real number."""


def module_name(path: str) -> str:
    return "predcheck." + path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def module_of(path: str) -> ModuleType:
    return importlib.import_module(module_name(path))


@cache
def loaded_functions() -> dict[tuple[str, int, str], FunctionType]:
    """Every function by its code's file, line and name. This finds those that a decorator has hidden too."""
    functions = [item for item in gc.get_objects() if type(item) is FunctionType]
    return {_place(function.__code__): function for function in functions}


def lines_that_run(mutant: Mutant) -> list[tuple[str, int]]:
    """The files and lines, one of which a test must reach to be affected by the mutant."""
    if isinstance(mutant.definition, ast.FunctionDef):
        return _lines_of(mutant.path, mutant.statement)
    return _lines_that_read(mutant.path, assigned_name(mutant.definition))


def install(mutant: Mutant) -> None:
    # Turning the node itself into its replacement saves a search for its parent.
    replacement = ast.copy_location(deepcopy(mutant.replacement), mutant.node)
    mutant.node.__class__ = type(replacement)
    mutant.node.__dict__ = vars(replacement)
    ast.fix_missing_locations(mutant.definition)
    if isinstance(mutant.definition, ast.FunctionDef):
        _replace_code(mutant.path, mutant.definition)
    else:
        _assign_again(mutant.path, mutant.definition)


def _place(code: CodeType) -> tuple[str, int, str]:
    return code.co_filename, code.co_firstlineno, code.co_name


def _loaded_function(path: str, definition: ast.FunctionDef) -> FunctionType:
    first_line = min(node.lineno for node in (definition, *definition.decorator_list))
    return loaded_functions()[str(SOURCE / path), first_line, definition.name]


def _replace_code(path: str, definition: ast.FunctionDef) -> None:
    function = _loaded_function(path, definition)
    module_code = compile(syntax_tree(path), str(SOURCE / path), "exec")
    codes = {_place(code): code for code in _nested_codes(module_code)}
    function.__code__ = codes[_place(function.__code__)]
    function.__globals__[DOUBLING_FUNCTION] = _doubled


def _nested_codes(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested_codes(constant)


def _doubled(value: Any) -> Any:
    is_real = isinstance(value, float) or getattr(value, "dtype", None) == "float64"
    if not is_real:
        os._exit(NOT_REAL)
    return 2 * value


def _assign_again(path: str, assignment: ast.stmt) -> None:
    """Run a module-level assignment, and renew the imports, constants and defaults that hold its value."""
    name = assigned_name(assignment)
    namespace = vars(module_of(path))
    exec(compile(ast.Module([assignment], []), str(SOURCE / path), "exec"), namespace)
    for reader in _files_that_may_read(path, name):
        if module_name(reader) not in sys.modules:
            continue
        if name in vars(module_of(reader)):
            setattr(module_of(reader), name, namespace[name])
        for statement in syntax_tree(reader).body:
            if assigned_name(statement) and _reads(statement, name):
                _assign_again(reader, statement)
            for member in statement.body if isinstance(statement, ast.ClassDef) else [statement]:
                if isinstance(member, ast.FunctionDef) and _reads(member.args, name):
                    _renew_defaults(reader, member)


def _renew_defaults(path: str, definition: ast.FunctionDef) -> None:
    def value_of(expression: ast.expr) -> Any:
        return eval(ast.unparse(expression), vars(module_of(path)))

    function = _loaded_function(path, definition)
    signature = definition.args
    function.__defaults__ = tuple(value_of(default) for default in signature.defaults)
    for keyword, default in zip(signature.kwonlyargs, signature.kw_defaults, strict=True):
        if default is not None:
            function.__kwdefaults__[keyword.arg] = value_of(default)


def _reads(tree: ast.AST, name: str) -> bool:
    """Whether the code reads the name, by itself or from a module."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Load):
            return True
        if isinstance(node, ast.Attribute) and node.attr == name:
            return True
    return False


@cache
def _imports_by_file() -> dict[str, set[str]]:
    """The dotted names that each file of the package imports."""
    imports = {}
    for file in SOURCE.rglob("*.py"):
        path = file.relative_to(SOURCE).as_posix()
        statements = [node for node in syntax_tree(path).body if isinstance(node, ast.ImportFrom)]
        imports[path] = {f"{node.module}.{alias.name}" for node in statements for alias in node.names}
    return imports


def _files_that_may_read(path: str, name: str) -> list[str]:
    """A constant's own file, and those that import it or its module."""
    if name.startswith("_"):
        return [path]
    ways_in = {module_name(path), f"{module_name(path)}.{name}"}
    return [path, *(reader for reader, imports in _imports_by_file().items() if imports & ways_in)]


@cache
def _lines_that_read(path: str, name: str) -> list[tuple[str, int]]:
    """The lines of each function that reads a constant, or a constant that is derived from it."""
    lines = []
    for reader in _files_that_may_read(path, name):
        for statement in syntax_tree(reader).body:
            if assigned_name(statement) and _reads(statement, name):
                lines += _lines_that_read(reader, assigned_name(statement))
        for node in ast.walk(syntax_tree(reader)):
            if isinstance(node, ast.FunctionDef | ast.Lambda) and _reads(node, name):
                lines += _lines_of(reader, node)
    return lines


def _lines_of(path: str, node: ast.stmt | ast.expr) -> list[tuple[str, int]]:
    return [(str(SOURCE / path), line) for line in range(node.lineno, node.end_lineno + 1)]
