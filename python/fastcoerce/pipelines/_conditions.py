"""The expression language of constraints, filters and routes.

Python's parser reads an expression, and its tree is turned into functions for the few kinds of node
that are allowed. Nothing is given to `eval`. With no arithmetic, loops or method calls, the work is
bounded by the expression's length times the size of the fields.
"""

from __future__ import annotations

import ast
import fnmatch
import itertools
import operator
import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from fastcoerce._wording import clip, excerpt, unknown
from fastcoerce.pipelines._values import MISSING, field_of, host_of

MAX_LENGTH = 4000
MAX_NESTING = 32

_Item = TypeVar("_Item")
_Evaluate = Callable[[Any], Any]

# A comment ends with its line. A string is matched too, since a `#` inside one starts none.
_STRING_OR_COMMENT = re.compile(
    r"""("{3}(?:\\.|[^\\])*?"{3}|'{3}(?:\\.|[^\\])*?'{3}|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|#[^\r\n]*""",
    re.DOTALL,
)
_KEYWORDS = {"true": True, "false": False, "null": None}
_COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], object]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, container: item in container,
    ast.NotIn: lambda item, container: item not in container,
}


def _domain_matches(url: object, pattern: str) -> bool:
    host = host_of(url)
    return host is not None and fnmatch.fnmatchcase(host, str.lower(pattern))


# Each function, with how many arguments it takes.
_FUNCTIONS: dict[str, tuple[Callable[..., Any], int]] = {
    "len": (len, 1),
    "lower": (str.lower, 1),
    "upper": (str.upper, 1),
    "strip": (str.strip, 1),
    "word_count": (lambda text: len(str.split(text)), 1),
    "contains": (operator.contains, 2),
    "startswith": (str.startswith, 2),
    "endswith": (str.endswith, 2),
    "domain_matches": (_domain_matches, 2),
}


class Condition:
    """A test of some fields, such as `route == 'planning' and len(items) > 0`.

    Raises `ValueError` for bad syntax or an unknown function at once, and for an unknown field when
    it is evaluated.
    """

    def __init__(self, expression: str) -> None:
        if not isinstance(expression, str):
            raise TypeError(f"a condition is written as a str, not {excerpt(expression)}")
        self.expression = expression
        try:
            tree = _parse(expression)
            self._evaluate = _compile(tree, 0)
            self._paths = tuple(dict.fromkeys(_paths_in(tree)))
        except ValueError as error:
            raise ValueError(f"bad condition {excerpt(expression)}: {error}") from None

    def __call__(self, fields: object) -> bool:
        """Whether it holds for a mapping, an object with attributes, or a plain value."""
        try:
            return bool(self._evaluate(fields))
        except (TypeError, ValueError, RecursionError) as error:
            raise ValueError(
                f"cannot evaluate {excerpt(self.expression)}: {clip(str(error), 1000)}"
            ) from error

    def filter(self, items: Iterable[_Item]) -> list[_Item]:
        """The items for which it holds."""
        return [item for item in items if self(item)]

    def _paths_under(self, names: Container[str]) -> list[tuple[str | int, ...]]:
        """What it reads of a subject that has these names. `output` and `value` may be the subject."""
        return [it[1:] if it[0] in ("output", "value") and it[0] not in names else it for it in self._paths]

    def __repr__(self) -> str:
        return f"Condition({self.expression!r})"

    def __reduce__(self) -> tuple[type[Condition], tuple[str]]:
        return type(self), (self.expression,)


def _parse(expression: str) -> ast.expr:
    if len(expression) > MAX_LENGTH:
        raise ValueError(f"it is longer than {MAX_LENGTH} characters")
    expression = _STRING_OR_COMMENT.sub(lambda match: match[1] or " " * len(match[0]), expression)
    # Python's parser recurses, so depth is refused before it sees the text.
    depths = itertools.accumulate((c in "([{") - (c in ")]}") for c in expression)
    if max(depths, default=0) > MAX_NESTING:
        raise ValueError(f"it is nested deeper than {MAX_NESTING} levels")
    try:
        return ast.parse(
            expression.strip().replace("\r\n", " ").replace("\r", " ").replace("\n", " "), mode="eval"
        ).body
    except SyntaxError as error:
        raise ValueError(f"syntax error at column {error.offset or len(expression)}: {error.msg}") from None
    except (RecursionError, MemoryError):
        raise ValueError(f"it is nested deeper than {MAX_NESTING} levels") from None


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
        case ast.Name(name) | ast.Attribute(attr=name) if name.startswith("_"):
            raise ValueError(f"a name may not start with an underscore: {name}")
        case ast.Name(name):
            return lambda subject: _KEYWORDS[name] if name in _KEYWORDS else _variable(subject, name)
        case ast.Attribute(ast.Name("output"), name) if not name.startswith("_"):
            return lambda subject: _output_field(subject, name)
        case ast.Attribute(owner, name):
            [holder] = each(owner)
            return lambda subject: member(holder(subject), name)
        case ast.Subscript(owner, index):
            holder, key = each(owner, index)
            return lambda subject: member(holder(subject), key(subject))
        case ast.List(items) | ast.Tuple(items):
            elements = each(*items)
            return lambda subject: [element(subject) for element in elements]
        case ast.UnaryOp(ast.Not(), operand):
            [negated] = each(operand)
            return lambda subject: not negated(subject)
        case ast.BoolOp(kind, operands):
            tests, combine = each(*operands), all if isinstance(kind, ast.And) else any
            return lambda subject: combine(test(subject) for test in tests)
        case ast.Compare(left, kinds, rights) if all(type(kind) in _COMPARISONS for kind in kinds):
            sides, comparisons = each(left, *rights), [_COMPARISONS[type(kind)] for kind in kinds]
            return lambda subject: all(
                compare(*pair)
                for compare, pair in zip(
                    comparisons, itertools.pairwise(side(subject) for side in sides), strict=True
                )
            )
        case ast.Call(ast.Name(name), arguments, []):
            return _call(name, each(*arguments))
    raise ValueError(
        f"unsupported syntax at column {node.col_offset + 1}: there are only comparisons, and, or, not, in, "
        f"field paths, lists and the functions {', '.join(_FUNCTIONS)}"
    )


def _path_of(node: ast.AST) -> tuple[str | int, ...] | None:
    match node:
        case ast.Name(name) if name not in _KEYWORDS:
            return (name,)
        case ast.Attribute(owner, step) | ast.Subscript(owner, ast.Constant(str() | int() as step)):
            return (*start, step) if (start := _path_of(owner)) else None
    return None


def _paths_in(node: ast.AST) -> Iterator[tuple[str | int, ...]]:
    """Each name that is read, with the fields and indexes that follow it."""
    if path := _path_of(node):
        yield path
    else:
        for child in node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node):
            yield from _paths_in(child)


def _call(name: str, arguments: list[_Evaluate]) -> _Evaluate:
    if name not in _FUNCTIONS:
        raise ValueError(unknown("function", name, _FUNCTIONS))
    function, count = _FUNCTIONS[name]
    if name == "domain_matches" and len(arguments) == 1:
        arguments = [lambda subject: _variable(subject, "url"), *arguments]
    if len(arguments) != count:
        raise ValueError(f"{name} takes {count} argument{'s' * (count > 1)}, not {len(arguments)}")
    return lambda subject: function(*(argument(subject) for argument in arguments))


def _variable(subject: object, name: str) -> Any:
    """A field of the subject, or one of the names for the subject itself."""
    if (field := field_of(subject, name)) is not MISSING:
        return field
    own_names = ["output", "value", *(["text", "url"] if isinstance(subject, str) else [])]
    if name in own_names:
        return subject
    raise ValueError(unknown("name", name, _field_names(subject) or own_names))


def _output_field(subject: object, name: str) -> Any:
    """`output.route` is `route`, unless a field that is really called `output` has it."""
    field = field_of(field_of(subject, "output"), name)
    return member(subject, name) if field is MISSING else field


def member(holder: Any, key: object) -> Any:
    if isinstance(holder, list | tuple | str) and isinstance(key, int):
        if not -len(holder) <= key < len(holder):
            raise ValueError(f"index {key} is out of range for a length of {len(holder)}")
        return holder[key]
    if isinstance(key, str) and (field := field_of(holder, key)) is not MISSING:
        return field
    raise ValueError(unknown("field", key, _field_names(holder)))


def _field_names(holder: object) -> list[object]:
    if isinstance(holder, Mapping):
        return list(holder)
    return (
        []
        if type(holder).__module__ == "builtins"
        else [name for name in dir(holder) if not name.startswith("_")]
    )
