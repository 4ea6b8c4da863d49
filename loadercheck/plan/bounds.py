"""How much a known failure explains, as arithmetic on a cell's numbers: "ranks - 1"."""

import ast
import operator
from collections.abc import Callable, Mapping

_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_FUNCTIONS = {"min": min, "max": max}
_MOST_CHARACTERS = 200


def check(bound: str) -> None:
    """Raises ValueError unless `evaluate` can read it."""
    if len(bound) > _MOST_CHARACTERS:
        raise ValueError(f"a bound may have {_MOST_CHARACTERS} characters")
    try:
        _value(_parse(bound), lambda name: 1, dict.fromkeys(_OPERATORS, max))
    except SyntaxError:
        raise ValueError(f"{bound!r} is not arithmetic") from None


def evaluate(bound: str, numbers: Mapping[str, float]) -> float:
    """Raises KeyError for a name that is not among the numbers."""
    return _value(_parse(bound), numbers.__getitem__, _OPERATORS)


def _parse(bound: str) -> ast.expr:
    return ast.parse(bound.strip(), mode="eval").body


def _value(
    node: ast.expr,
    look_up: Callable[[str], float],
    operators: Mapping[type, Callable[[float, float], float]],
) -> float:
    match node:
        case ast.Constant(value=int(number) | float(number)):
            return number
        case ast.Name(id=name):
            return look_up(name)
        case ast.BinOp(left, sign, right) if type(sign) in operators:
            sides = (_value(side, look_up, operators) for side in (left, right))
            return operators[type(sign)](*sides)
        case ast.Call(ast.Name(id=name), [_, _, *_] as arguments, []) if name in _FUNCTIONS:
            return _FUNCTIONS[name](_value(part, look_up, operators) for part in arguments)
    allowed = "numbers, names, + - * // %, min and max"
    raise ValueError(f"a bound is made of {allowed}, not {ast.unparse(node)!r}")
