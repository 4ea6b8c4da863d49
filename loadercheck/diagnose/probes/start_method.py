"""The start method that a user's script sets in its main block, which an import does not run."""

from __future__ import annotations

import ast
import inspect
import multiprocessing
import sys
from typing import Iterator


def set_as_in_script(target: str) -> None:
    """Call this between the import of MODULE:NAME and the call of NAME."""
    module, _, factory = target.rpartition(":")
    if module.endswith(".py") and module not in sys.modules:
        module = inspect.getmodulename(module) or module
    try:
        script = ast.parse(inspect.getsource(sys.modules[module]))
    except (KeyError, OSError, TypeError):  # It has no source.
        return
    methods = {
        argument.value
        for call in _calls_of_main_block(script, factory)
        if _name_of(call.func) == "set_start_method"
        for argument in [*call.args, *(keyword.value for keyword in call.keywords)]
        if isinstance(argument, ast.Constant) and isinstance(argument.value, str)
    }
    if len(methods) == 1:
        multiprocessing.set_start_method(methods.pop(), force=True)


def _calls_of_main_block(script: ast.Module, factory: str) -> Iterator[ast.Call]:
    """Also those of the functions that it calls, except the factory, which will make its own."""
    functions = {node.name: node for node in script.body if isinstance(node, ast.FunctionDef)}
    for block in script.body:
        if isinstance(block, ast.If) and "__main__" in ast.dump(block.test):
            for call in _calls_in(block):
                yield call
                name = _name_of(call.func)
                if name in functions and name != factory:
                    yield from _calls_in(functions[name])


def _calls_in(code: ast.AST) -> Iterator[ast.Call]:
    return (node for node in ast.walk(code) if isinstance(node, ast.Call))


def _name_of(function: ast.expr) -> str:
    return str(getattr(function, "attr", None) or getattr(function, "id", ""))
