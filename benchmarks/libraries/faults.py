"""Small faults that can be planted in a module: one changed operator, constant or statement."""

import ast
import copy
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_SWAPPED: dict[type, type] = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.FloorDiv,
    ast.FloorDiv: ast.Mult,
    ast.Mod: ast.FloorDiv,
    ast.And: ast.Or,
    ast.Or: ast.And,
}
_STATEMENTS = (ast.Assign, ast.AugAssign, ast.Expr, ast.Return, ast.If, ast.While, ast.For)


class Fault(NamedTuple):
    module: str
    path: Path
    function: str
    line: int  # Of the statement.
    node: int  # Its place in `ast.walk` of the module.
    right: str
    wrong: str

    @property
    def name(self) -> str:
        return f"{self.module}:{self.line}"

    def planted(self) -> ast.Module:
        tree = ast.parse(self.path.read_text())
        target = list(ast.walk(tree))[self.node]

        class Plant(ast.NodeTransformer):
            def visit(self, node: ast.AST) -> ast.AST:
                if node is target:
                    return ast.copy_location(_changed(node) or node, node)
                return self.generic_visit(node)

        Plant().visit(tree)
        return tree


def _changed(node: ast.AST) -> ast.AST | None:
    changed = copy.copy(node)
    match changed:
        case ast.Compare(ops=[sign]) if type(sign) in _SWAPPED:
            changed.ops = [_SWAPPED[type(sign)]()]
        case ast.BinOp() | ast.BoolOp() | ast.AugAssign() if type(changed.op) in _SWAPPED:
            changed.op = _SWAPPED[type(changed.op)]()
        case ast.UnaryOp(ast.Not(), operand):
            return operand
        case ast.Constant(bool(value)):
            changed.value = not value
        case ast.Constant(int(value)):
            changed.value = value + 1
        case ast.Assign([ast.Attribute() | ast.Subscript()]):
            return ast.Pass()
        case _:
            return None
    return changed


def _own_nodes(statement: ast.stmt) -> Iterator[ast.AST]:
    """Without the statements in its blocks."""
    yield statement
    for child in ast.iter_child_nodes(statement):
        if isinstance(child, ast.expr):
            yield from ast.walk(child)


def possible(module: str, path: Path) -> list[Fault]:
    """All that lie inside functions. Raising, asserting and defaults are left as they are."""
    tree = ast.parse(path.read_text())
    places = {node: place for place, node in enumerate(ast.walk(tree))}
    faults = {}
    for function in (node for node in places if isinstance(node, ast.FunctionDef)):
        for statement in (node for node in ast.walk(function) if isinstance(node, _STATEMENTS)):
            for node in _own_nodes(statement):
                if changed := _changed(node):
                    texts = (ast.unparse(part)[:80] for part in (node, changed))
                    about = (module, path, function.name, statement.lineno, places[node])
                    faults[node] = Fault(*about, *texts)
    return list(faults.values())
