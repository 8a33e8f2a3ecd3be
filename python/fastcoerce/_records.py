"""The plain records that the core's functions return."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from fastcoerce._core import describe_fault, describe_pointer
from fastcoerce._wording import excerpt

LenientOption = Literal[
    "repair_syntax",
    "key_case",
    "unwrap",
    "wrap_single",
    "stringify_integers",
    "drop_empty",
    "yes_no",
    "enum_case",
    "wrap_scalars",
    "stringify",
    "python_literals",
    "recommended",
]
"""The name of a conversion that `lenient` can switch on. `"recommended"` means those in `RECOMMENDED`."""
FailureKind = Literal[
    "invalid",
    "truncated",
    "syntax",
    "no_value",
    "ambiguous",
    "too_large",
    "declined",
    "provider_error",
    "paused",
    "unknown_tool",
    "duplicate",
]
"""Why there is no value, for a program to branch on."""
Repair = Literal[
    "trailing_comma",
    "missing_comma",
    "comment",
    "bare_key",
    "single_quotes",
    "curly_quotes",
    "python_keyword",
    "python_escape",
    "tuple",
    "raw_line_break",
    "literal_backslash",
    "encoded_twice",
    "full_width",
    "odd_space",
    "leading_point",
    "doubled_braces",
]
ProblemKind = Literal[
    "not_text",
    "blank",
    "too_large",
    "too_deep",
    "byte_order_mark",
    "truncated",
    "extra_data",
    "integer_too_long",
    "syntax",
]
SegmentKind = Literal["text", "expression", "issue"]


class JsonProblem(NamedTuple):
    """Why a value did not parse. `line` and `column` count from 1 in the unstripped text."""

    kind: ProblemKind
    message: str
    line: int | None
    column: int | None

    def __str__(self) -> str:
        return self.message


class CacheInfo(NamedTuple):
    """The state of the cache of parsed strings."""

    hits: int
    misses: int
    entries: int
    bytes: int
    max_bytes: int


class Reference(NamedTuple):
    """A path that a template or a condition reads."""

    parameter: str | None
    """The parameter, with the way into it: `body.labels[0]`. `None` in a condition."""
    path: tuple[str | int | None, ...]
    """Its keys and indexes. `None` stands for `[*]`, and for one that is computed."""
    optional: bool
    """Whether `??` gives something else if it finds nothing."""


class Segment(NamedTuple):
    """A stretch of a template.

    `text` is plain text without its escapes, an expression without its `${` and `}`, or an issue as
    it was written. `span` is its start and end in the template, delimiters included.
    """

    kind: SegmentKind
    text: str
    span: tuple[int, int]


class CallHead(NamedTuple):
    """All of a call but its arguments, as it was written. What it lacks is empty."""

    name: str
    id: str
    kind: Literal["function", "old_function", "in_text", "custom", "built_in"] = "function"
    namespace: str = ""
    caller: str = ""
    """The id of the provider's program that has made it."""


def replace_keeping_attributes(self: Any, /, **fields: Any) -> Any:
    """A named tuple's own `_replace` would reset the attributes that are no part of the tuple."""
    new = type(self)(**self._asdict() | fields)
    vars(new).update(vars(self))
    return new


class _ChangeFields(NamedTuple):
    pointer: str
    before: Any
    after: Any
    dropped: bool = False


class Change(_ChangeFields):
    """One value that coercion converted, or with `drop_empty` dropped, at a JSON Pointer."""

    rule: str = "type"
    """The option that made it, or `"type"` for the conversions that are always on. Not in the tuple."""
    _replace = __replace__ = replace_keeping_attributes

    def __str__(self) -> str:
        after = "dropped" if self.dropped else excerpt(self.after)
        return f"{describe_pointer(self.pointer)}: {excerpt(self.before)} -> {after}"


class _FaultFields(NamedTuple):
    pointer: str
    keyword: str
    message: str
    note: str = ""


class Fault(_FaultFields):
    """One way in which arguments, as they came, break their schema.

    `keyword` is the schema's keyword. `note` says what converting the value came to, if it was tried.
    """

    kind: FailureKind = "invalid"
    """What kind of failure it is. Not in the tuple."""
    _replace = __replace__ = replace_keeping_attributes

    def __str__(self) -> str:
        return describe_fault(self.pointer, self.message, self.note)


class _ReportFields(NamedTuple):
    ok: bool
    value: Any
    changes: tuple[Change, ...]
    errors: tuple[Fault, ...]


class Report(_ReportFields):
    """What a `Coercer` or a `Parser` does with its input. If it refuses, `value` is the input as it came.

    The attributes below are no part of the tuple.
    """

    best_effort: Any = None
    """The value with every conversion that worked, even if other faults remain."""
    remaining: tuple[Fault, ...] = ()
    """The faults of `best_effort`."""
    undeclared: tuple[str, ...] = ()
    """The pointers of the keys in `best_effort` that no part of the schema names."""
    repairs: tuple[Repair, ...] = ()
    """From a `Parser`: what it took to read the reply's JSON."""
    _replace = __replace__ = replace_keeping_attributes


class Candidate(NamedTuple):
    """An object or array in a reply. If it is cut off or broken, `problem` says why and `value` is `None`.

    `span` is its start and end in the reply, and `repairs` names what it took to read it.
    """

    value: Any
    span: tuple[int, int]
    repairs: tuple[Repair, ...]
    problem: JsonProblem | None
