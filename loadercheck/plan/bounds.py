"""How much a known failure explains, as arithmetic on a cell's numbers: "ranks - 1"."""

import ast
import operator
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping

_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_FUNCTIONS = {"min": min, "max": max}
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_MOST_CHARACTERS = 200


def check(bound: str) -> set[str]:
    """The names in it. Raises ValueError unless `evaluate` can read it."""
    names: defaultdict[str, float] = defaultdict(float)
    if len(bound) > _MOST_CHARACTERS:
        raise ValueError(f"a bound may have {_MOST_CHARACTERS} characters")
    _value(_parse(bound), names.__getitem__, dict.fromkeys(_OPERATORS, max))  # None divides by 0.
    return set(names)


def evaluate(bound: str, numbers: Mapping[str, float]) -> float:
    """Raises KeyError for a name that is not among the numbers."""
    return _value(_parse(bound), numbers.__getitem__, _OPERATORS)


def is_comparison(text: str, names: Collection[str]) -> bool:
    try:
        return all(check(bound) <= set(names) for _, bound in _comparisons(text))
    except ValueError:
        return False


def holds(value: float, text: str, numbers: Mapping[str, float]) -> bool:
    """Whether the value meets each comparison of a text such as ">=2,<ranks * batch_size"."""
    pairs = _comparisons(text)
    return all(_COMPARISONS[sign](value, evaluate(bound, numbers)) for sign, bound in pairs)


def _comparisons(text: str) -> list[tuple[str, str]]:
    before, *parts = re.split(r"(?:^|,) *([<>]=?|[=!]=)", text)
    if before or not parts:
        raise ValueError(f"{text!r} is not a comparison")
    return list(zip(parts[::2], parts[1::2], strict=True))


def _parse(bound: str) -> ast.expr:
    try:
        return ast.parse(bound.strip(), mode="eval").body
    except SyntaxError:
        raise ValueError(f"{bound!r} is not arithmetic") from None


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
