"""Turns a condition's tree into functions.

Nothing is given to `eval`. With no arithmetic, loops or method calls, the work is bounded by the
expression's length times the size of the fields.
"""

from __future__ import annotations

import ast
import functools
import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from fastcoerce._conditions._operators import COMPARISONS, FUNCTIONS, is_true
from fastcoerce._conditions._subject import Path, read
from fastcoerce._conditions._syntax import MAX_NESTING, parse
from fastcoerce._core import follow
from fastcoerce._wording import clip, excerpt, unknown

_Item = TypeVar("_Item")
Read = Callable[[Path], Any]
_Evaluate = Callable[[Read], Any]

_KEYWORDS = {"true": True, "false": False, "null": None}
_TEXT_FUNCTIONS = ("lower", "upper", "strip", "word_count", "startswith", "endswith")


class Condition:
    """A test of some fields, such as `route == 'planning' and len(items) > 0`.

    Raises `ValueError` for bad syntax or an unknown function at once, and for an unknown field when
    it is evaluated.
    """

    __module__ = "fastcoerce"

    def __init__(self, expression: str) -> None:
        if not isinstance(expression, str):
            raise TypeError(f"a condition is written as a str, not {excerpt(expression)}")
        self.expression = expression
        try:
            tree = parse(expression)
            self._evaluate = _compile(tree, 0)
        except ValueError as error:
            raise ValueError(f"bad condition {excerpt(expression)}: {error}") from None
        spellings = dict(_paths_in(tree))
        self.variables = frozenset(spellings)
        """The paths that it reads, as a template would write them."""
        self._paths = tuple(dict.fromkeys(spellings.values()))
        self._text_paths = frozenset(found[1] for node in _texts_in(tree) if (found := _path_of(node)))

    def __call__(self, fields: object) -> bool:
        """Whether it holds for a mapping, an object with attributes, or a plain value."""
        return self._holds(functools.partial(read, fields))

    def filter(self, items: Iterable[_Item]) -> list[_Item]:
        """The items for which it holds."""
        return [item for item in items if self(item)]

    def _holds(self, read: Read) -> bool:
        try:
            return is_true(self._evaluate(read))
        except (TypeError, ValueError, ArithmeticError, RecursionError) as error:
            reason = clip(str(error), 1000)
            raise ValueError(f"cannot evaluate {excerpt(self.expression)}: {reason}") from error

    def __repr__(self) -> str:
        return f"Condition({self.expression!r})"

    def __reduce__(self) -> tuple[type[Condition], tuple[str]]:
        return type(self), (self.expression,)


def _compile(node: ast.expr, depth: int) -> _Evaluate:
    if depth > MAX_NESTING:
        raise ValueError(f"it is nested deeper than {MAX_NESTING} levels")

    def each(*nodes: ast.expr) -> list[_Evaluate]:
        return [_compile(inner, depth + 1) for inner in nodes]

    match node:
        case ast.Constant(str() | int() | float() | None as constant):
            return lambda _: constant
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return lambda _: -number
        case ast.Name(name) if name in _KEYWORDS:
            return lambda _: _KEYWORDS[name]
        case ast.Name() | ast.Attribute() | ast.Subscript():
            start, keys = _steps_of(node)
            steps = each(*keys)
            if isinstance(start, ast.Name) and start.id not in _KEYWORDS:
                root = start.id
                return lambda read: read((root, *(_key(step(read)) for step in steps)))
            [holder] = each(start)
            return lambda read: follow({"it": holder(read)}, ("it", *(_key(step(read)) for step in steps)))
        case ast.List(items) | ast.Tuple(items):
            elements = each(*items)
            return lambda read: [element(read) for element in elements]
        case ast.UnaryOp(ast.Not(), operand):
            [negated] = each(operand)
            return lambda read: not is_true(negated(read))
        case ast.BoolOp(kind, operands):
            tests, combine = each(*operands), all if isinstance(kind, ast.And) else any
            return lambda read: combine(is_true(test(read)) for test in tests)
        case ast.Compare(ast.Constant(str() as name), [ast.In() | ast.NotIn() as kind], [ast.Name("output")]):
            return lambda read: _output_has(read, name) is isinstance(kind, ast.In)
        case ast.Compare(left, kinds, rights) if all(type(kind) in COMPARISONS for kind in kinds):
            sides, comparisons = each(left, *rights), [COMPARISONS[type(kind)] for kind in kinds]
            return lambda read: all(
                compare(*pair)
                for compare, pair in zip(
                    comparisons, itertools.pairwise(side(read) for side in sides), strict=True
                )
            )
        case ast.Call(ast.Name(name), arguments, []):
            if name == "domain_matches" and len(arguments) == 1:
                arguments.insert(0, ast.Name("url"))
            return _call(name, each(*arguments))
    raise ValueError(
        f"unsupported syntax at column {node.col_offset + 1}: there are only comparisons, and, or, not, in, "
        f"field paths, lists and the functions {', '.join(FUNCTIONS)}"
    )


def _output_has(read: Read, name: str) -> bool:
    """`output` is the value being tested, but that may also have a field which is really called so."""
    output = read(("output",))
    if COMPARISONS[ast.In](name, output):
        return True
    try:
        read(("output", name))
    except ValueError:
        return False
    if isinstance(output, str):
        raise ValueError(f"{name!r} is a field, but is not in the field 'output': write {name!r} in value")
    return True


def _call(name: str, arguments: list[_Evaluate]) -> _Evaluate:
    if name not in FUNCTIONS:
        raise ValueError(unknown("function", name, FUNCTIONS))
    function, count = FUNCTIONS[name]
    if len(arguments) != count:
        raise ValueError(f"{name} takes {count} argument{'s' * (count > 1)}, not {len(arguments)}")
    return lambda read: function(*(argument(read) for argument in arguments))


def _key(key: object) -> str | int:
    if isinstance(key, bool) or not isinstance(key, str | int):
        raise ValueError(f"a key or an index must be a str or an int, not {type(key).__name__}")
    return key


def _steps_of(node: ast.expr) -> tuple[ast.expr, list[ast.expr]]:
    """What a chain of fields and indexes starts from, and the expression for each of its keys."""
    keys: list[ast.expr] = []
    while isinstance(node, ast.Attribute | ast.Subscript):
        keys.append(ast.Constant(node.attr, "name") if isinstance(node, ast.Attribute) else node.slice)
        node = node.value
    return node, keys[::-1]


def _path_of(node: ast.expr) -> tuple[str, Path] | None:
    """The spelling and the steps of the path that `node` starts with."""
    start, keys = _steps_of(node)
    if not isinstance(start, ast.Name) or start.id in _KEYWORDS:
        return None
    spelling, steps = start.id, list[Any]([start.id])
    for key in keys:
        match key:
            case ast.Constant(str() as step, kind):
                spelling += f".{step}" if kind == "name" else f"[{json.dumps(step, ensure_ascii=False)}]"
                steps.append(step)
            case ast.Constant(int()) | ast.UnaryOp(ast.USub(), ast.Constant(int())):
                steps.append(ast.literal_eval(key))
                spelling += f"[{steps[-1]}]"
            case _ if inner := _path_of(key):
                spelling += f"[${{{inner[0]}}}]"
                steps.append(inner[1])
            case _:
                break
    return spelling, tuple(steps)


def _paths_in(node: ast.expr) -> Iterator[tuple[str, Path]]:
    children: Iterable[ast.AST] = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
    if found := _path_of(node):
        yield found
        children = _steps_of(node)[1]
    for child in children:
        if isinstance(child, ast.expr):
            yield from _paths_in(child)


def _texts_in(tree: ast.expr) -> Iterator[ast.expr]:
    """The parts that are treated as text: given to a function of text, or compared with JSON in quotes."""
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name(name), arguments) if name in _TEXT_FUNCTIONS:
                yield from arguments
            case ast.Compare(left, _, [ast.Constant(str() as text)]) | ast.Compare(
                ast.Constant(str() as text), _, [left]
            ) if set(text) & set('[]{}"') or text == "null":
                yield left
