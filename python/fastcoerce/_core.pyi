from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, Protocol, TypeAlias, TypeVar, final

from typing_extensions import Self, disjoint_base

from fastcoerce._records import (
    CacheInfo,
    Candidate,
    Change,
    JsonProblem,
    LenientOption,
    Reference,
    Report,
    Segment,
)
from fastcoerce._turn import ToolCall, Turn

__version__: str
DEFAULT_MAX_JSON_SIZE: int
"""The default of `max_size`: the most characters of JSON text that are parsed."""
RECOMMENDED: frozenset[LenientOption]
"""The lenient options that never have to choose between two readings."""
LENIENT_NAMES: list[LenientOption]
IS_OPTIMISED: bool
USES_PRIVATE_LAYOUT: bool

def try_parse_json(value: object, *, max_size: float = 10485760) -> tuple[bool, Any]:
    """Return `(True, parsed)` if `value` is a string of JSON, and `(False, value)` otherwise.

    `max_size` limits the characters left after stripping. Nothing that a string holds makes
    this raise; `diagnose_json` says why one did not parse.

    Examples:
        >>> try_parse_json('{"id": 7}')
        (True, {'id': 7})
    """

def parse_json_or_original(value: object, *, max_size: float = 10485760) -> Any:
    """Return the parsed value if `value` is a string of JSON, and `value` itself otherwise."""

def diagnose_json(value: object, *, max_size: float = 10485760) -> JsonProblem | None:
    """Return why `try_parse_json` refuses `value`, as a `JsonProblem`, or `None` if it parses."""

def cache_info() -> CacheInfo:
    """Return the cache's hits, misses, entries, size and budget."""

def cache_clear() -> None:
    """Let go of every cached string, template and schema, and reset the hit and miss counts."""

def cache_configure(*, max_bytes: int) -> None:
    """Set the cache's budget in bytes, evicting at once what no longer fits. 0 switches it off."""

@final
class Resolution:
    """A resolved value, with whatever had to stay as it was written."""
    def __new__(
        cls, value: Any, unresolved: Iterable[str] | None = None, issues: Iterable[str] | None = None
    ) -> Resolution: ...
    @property
    def value(self) -> Any:
        """The value, with each template replaced."""
    @property
    def unresolved(self) -> frozenset[str]:
        """The body of each expression that found nothing, such as `a.b`."""
    @property
    def issues(self) -> frozenset[str]:
        """Each malformed `${...}`, as it was written."""
    @property
    def ok(self) -> bool:
        """Whether everything was resolved."""
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

def resolve(
    value: Any,
    context: Mapping[str, Any],
    *,
    auto_parse: bool = False,
    escape: Callable[[str], str] | None = None,
    extended: bool = False,
    max_size: float = 10485760,
) -> Resolution:
    """Resolve every `${...}` in a string, or in the strings of nested dicts and lists.

    A string that is one expression keeps its value's type; with `auto_parse`, such a value is
    parsed if it is a JSON object or array as text. With `escape`, every string resolves to text
    and each substituted piece passes through that function. Whatever cannot be resolved stays as
    written, and is listed in the result. `extended` allows `["any key"]`, `[-1]` and filters.

    Examples:
        >>> resolve("${out.ids[0]}", {"out": '{"ids": [4, 5]}'}).value
        4
    """

def lookup(path: str, context: Mapping[str, Any], *, max_size: float = 10485760) -> tuple[bool, Any]:
    """Return `(True, value)` for the value at a path such as `a[0][1].@type`, or `(False, None)`.

    A path that goes on past a string reads it as JSON.

    Examples:
        >>> lookup("out.id", {"out": '{"id": 7}'})
        (True, 7)
    """

def scan(text: str, *, extended: bool = False) -> tuple[Segment, ...]:
    """Split a template into its `Segment`s: text, expressions and issues."""

def has_templates(value: object, *, extended: bool = False) -> bool:
    """Whether `resolve` would rewrite anything in `value`: it has an expression or a `$${` escape."""

def extract_variables(text: str, *, extended: bool = False) -> set[str]:
    """The paths that a template's expressions read, as they are written. `extended` is as for `resolve`."""

def is_simple_template(text: str, *, extended: bool = False) -> bool:
    """Whether `text` is one expression, and so resolves to a value of any type."""

def coerce_declared(value: Any, declared_type: str | None, *, max_size: float = 10485760) -> Any:
    """Convert `value` to the type that its consumer declares, where that is safe.

    Text becomes a dict for `dict` or `object`, and a list for `list` or `array`, if it parses to
    just that. A dict or list becomes JSON text for `str` or `string`. Anything else is returned
    unchanged.
    """

def for_display(value: Any, *, max_size: float = 10485760) -> Any:
    """Return a copy for printing, with JSON objects and arrays that are held as text unfolded."""

def batch_items(
    items: str | list[Any] | tuple[Any, ...],
    context: Mapping[str, Any],
    *,
    alias: str = "item",
    lines: bool = False,
    where: Condition | str | None = None,
    max_size: float = 10485760,
) -> list[Any]:
    """Return the list that `items` is, or holds as JSON text. One `${...}` is resolved first.

    With `lines`, text is read as JSON Lines instead. Raises `TemplateError`, with the reason, for
    anything else. `where` and `alias` are as for `Params.resolve_batch`.
    """

def extract_json(text: object, *, repair: bool = False, max_size: float = 10485760) -> tuple[bool, Any]:
    """Return `(True, value)` for the JSON object or array in a model's reply, or `(False, text)`.

    It is chosen as `Coercer.extract` chooses. Two values that differ, one that is cut off or broken, and a
    piece of one are not found.
    """

def find_json(text: str | bytes, *, repair: bool = True, max_size: float = 10485760) -> list[Candidate]:
    """Return a `Candidate` for every outermost JSON object and array in a model's reply, in order.

    One that is cut off or broken is listed with its `problem`, and nothing inside it is. Reasoning is
    skipped. With `repair`, syntax is repaired where that has exactly one reading.
    """

class _TypeAdapter(Protocol):
    def json_schema(self) -> dict[str, Any]: ...

_Schema: TypeAlias = Mapping[str, Any] | bool | type | _TypeAdapter

_Item = TypeVar("_Item")

@disjoint_base
class Condition:
    """A test of some fields, such as `route == 'planning' and len(items) > 0`.

    `filters` maps names to functions of your own. Raises `TemplateError` for bad syntax or an unknown
    function at once, and for an unknown field when it is evaluated.
    """
    def __new__(cls, expression: str, *, filters: Mapping[str, Callable[..., Any]] | None = None) -> Self: ...
    @property
    def expression(self, /) -> str:
        """It as it was written."""
    @property
    def variables(self, /) -> frozenset[str]:
        """The paths that it reads, as a template would write them."""
    @property
    def references(self, /) -> tuple[Reference, ...]:
        """A `Reference` for each path that it reads."""
    def __call__(self, /, fields: object) -> bool:
        """Whether it holds for a mapping, an object with attributes, or a plain value."""
    def filter(self, /, items: Iterable[_Item] | str) -> list[_Item]:
        """The items for which it holds. They may be JSON text that holds a list."""
    def __getnewargs_ex__(self, /) -> tuple[tuple[str], dict[str, Any]]: ...
    def _texts(self, /) -> tuple[Reference, ...]: ...
    def _failing(self, /, fields: object) -> tuple[Reference, ...]: ...

@final
class Params:
    """A step's parameters, compiled once, with the types that the step declares for them.

    A type is a name such as `"list[int]"`, a Python type, a JSON Schema or a `Coercer`. With `auto_parse`, a
    whole `${...}` inside a dict or list is parsed if its text holds a dict or list. `filters` maps names
    to functions of your own. Raises `TemplateError` for a malformed template, and `ValueError` for a misspelt
    type.

    Examples:
        >>> Params({"url": "/users/${name | url}"}).resolve({"name": "a/b"})
        {'url': '/users/a%2Fb'}
    """
    def __new__(
        cls,
        params: Mapping[str, Any],
        types: Mapping[str, object] | None = None,
        *,
        filters: Mapping[str, Callable[..., Any]] | None = None,
        auto_parse: bool = False,
        max_size: float = 10485760,
    ) -> Params: ...
    @staticmethod
    def _converted_later(params: Mapping[str, Any]) -> Params: ...
    @property
    def references(self, /) -> tuple[Reference, ...]:
        """A `Reference` for each path that its templates read."""
    @property
    def variables(self, /) -> frozenset[str]:
        """The paths that its templates read, as they are written."""
    def __getnewargs_ex__(self, /) -> tuple[tuple[Any, Any], dict[str, Any]]: ...
    def resolve(self, /, context: Mapping[str, Any]) -> dict[str, Any]:
        """Return the parameters with every template resolved, or raise `TemplateError`."""
    def resolve_batch(
        self,
        /,
        items: str | list[Any] | tuple[Any, ...],
        context: Mapping[str, Any],
        *,
        alias: str = "item",
        lines: bool = False,
        where: Condition | str | None = None,
    ) -> list[dict[str, Any]]:
        """Resolve the parameters once for each of `batch_items(items, context)`.

        Templates see the item as `alias` and its position as `__index__`. `context` is not changed. `where`
        is a `Condition` or its text, which sees the same, and an item that fails it is left out.
        """
    def iter_batch(
        self,
        /,
        items: str | Iterable[Any],
        context: Mapping[str, Any],
        *,
        alias: str = "item",
        lines: bool = False,
        where: Condition | str | None = None,
    ) -> BatchIterator:
        """Resolve the parameters for one item at a time.

        `items` is what `batch_items` takes, or any other iterable. An item that fails raises `TemplateError`,
        and the iterator can go on with the next.
        """

@final
class BatchIterator:
    """What `Params.iter_batch` returns."""
    def __iter__(self) -> BatchIterator: ...
    def __next__(self) -> dict[str, Any]: ...

@final
class JsonStream:
    """Reads one JSON value from chunks that may end anywhere, each chunk once.

    Examples:
        >>> stream = JsonStream()
        >>> stream.feed('{"text": "Hel')
        >>> stream.snapshot()
        {'text': 'Hel'}
    """
    def __new__(cls, *, max_size: float = 10485760) -> JsonStream: ...
    def feed(self, /, chunk: str | bytes | bytearray) -> None:
        """Read more text, or more UTF-8. If it is broken, `problem` says so and `finish` raises."""
    def snapshot(self, /) -> Any:
        """Return the value so far, or `None` before it starts. It may be cut off, so show it but do not
        act on it.
        """
    def finish(self, /) -> Any:
        """Return what `json.loads` gives for all the text. Raises `Error` if it is cut off or broken."""
    @property
    def open_pointer(self, /) -> str | None:
        """The JSON Pointer of the string that is still growing, if one is."""
    @property
    def done(self, /) -> bool:
        """Whether the value is whole. A bare number is whole only once white space follows it."""
    @property
    def problem(self, /) -> JsonProblem | None:
        """A `JsonProblem`, once the text is broken whatever else may come."""

@final
class Coercer:
    """Makes tool arguments fit a JSON Schema, converting only what does not fit.

    `schema` is a JSON Schema, a tool's definition, a pydantic class or a `TypeAdapter`. `lenient` names
    further conversions to allow. `references` maps URIs to the schemas that `$ref` may name. With `formats`,
    `format` is checked too. Raises `SchemaError` for a schema that cannot be used.
    """
    def __new__(
        cls,
        schema: _Schema,
        *,
        lenient: Collection[LenientOption] = (),
        references: Mapping[str, Any] | None = None,
        formats: bool = False,
        max_size: float = 134217728,
    ) -> Coercer: ...
    def coerce(self, /, arguments: object) -> Any:
        """Return arguments that fit the schema, or raise `CoercionError`. The input is never changed.

        Examples:
            >>> Coercer({"type": "object", "properties": {"n": {"type": "integer"}}}).coerce('{"n": "12"}')
            {'n': 12}
        """
    def explain(self, /, arguments: object) -> Report:
        """Return a `Report` of what `coerce` changes, or of why it refuses."""
    def extract(self, /, text: str | bytes) -> Any:
        """Return the one value in a model's reply that fits the schema, or raise `CoercionError`.

        Syntax is repaired where that has one reading. A reply that is cut off, or gives two answers, is
        refused.

        Examples:
            >>> Coercer({"type": "object"}).extract("Here it is: {'n': 12,}")
            {'n': 12}
        """
    def extract_all(self, /, text: str | bytes) -> list[Any]:
        """Return a list of every value in a model's reply that fits the schema.

        Raises `CoercionError` if any value is broken or cut off, or is of the wanted kind and does not fit.
        """
    def _schema(self, /) -> Any: ...
    def _refusal(self, /, text: str) -> ValueError | None: ...
    def __getnewargs_ex__(self, /) -> tuple[tuple[Any], dict[str, Any]]: ...

def coerce_args(
    arguments: object,
    schema: _Schema,
    *,
    lenient: Collection[LenientOption] = (),
    max_size: float = 134217728,
) -> Any:
    """`Coercer(schema, lenient=lenient).coerce(arguments)`. Recent schemas are kept compiled."""

@final
class CoercedColumn:
    """The columns `value`, `error`, `extra` and `kind`, for any reader of Arrow: `pyarrow.table(it)`,
    `polars.DataFrame(it)`.
    """
    def __arrow_c_stream__(self, /, requested_schema: object = None) -> object: ...
    def __len__(self) -> int: ...

# The rest is for the package's own use.

@final
class Parser:
    def __new__(
        cls,
        coercer: Coercer,
        *,
        validator: object = None,
        extra: str | None = None,
        reasoning_open: bool = False,
        prefix: str = "",
        tool: str | None = None,
    ) -> Parser: ...
    def parse(self, /, reply: object, context: object = None) -> Any: ...
    def explain(self, /, reply: object, context: object = None) -> Report: ...
    def element(self, /, text: str, context: object = None) -> Any: ...
    def by_plain_rules(self, /, text: str) -> list[Any]: ...
    def may_have_list(self, /, path: list[str]) -> bool: ...
    def element_at(self, /, path: list[str], index: int, text: str) -> list[Any]: ...
    def mend(self, /, arguments: object) -> tuple[Any, tuple[Change, ...]]: ...

@final
class ResponseStream:
    def __new__(cls, max_size: float) -> ResponseStream: ...
    def feed(self, /, chunk: object, takes_text: bool) -> None: ...
    def value(self, /, parser: Parser, require_end: bool, context: object) -> Any: ...
    def snapshot(self, /, parser: Parser) -> Any: ...
    def elements(self, /, parser: Parser, path: list[str]) -> tuple[list[str], int, bool]: ...

@final
class Toolbox:
    def __new__(
        cls,
        tools: list[tuple[str, Parser, Any, bool]],
        max_size: float,
        text_calls: bool,
        reasoning_open: bool,
    ) -> Toolbox: ...
    def read(self, /, response: object, context: object) -> Turn: ...
    def finish(self, /, stream: ResponseStream, require_end: bool, context: object) -> Turn: ...
    def snapshot(self, /, stream: ResponseStream, error: Exception) -> Turn: ...
    def check(self, /, name: object, arguments: object, id: str | None, context: object) -> ToolCall: ...

TOOL_GROUPS: list[str]

def set_class_loader(loader: Callable[[str], object]) -> None: ...
def opens_container(value: object) -> bool: ...
def split_path(text: str) -> tuple[Any, ...] | None: ...
def follow(name: str, holder: object, step: str | int) -> Any: ...
def record_fields(value: object) -> list[str] | None: ...
def is_wholly_quick(coercer: Coercer) -> bool: ...
def html_to_text(html: str) -> str: ...
def clip(text: str, limit: int = 200) -> str: ...
def nearest(name: str, known: list[Any]) -> str | None: ...
def tools_in(definition: object) -> list[tuple[str, str | None, str]]: ...
def nearest_tools(name: str, tools: list[str]) -> list[str]: ...
def describe_pointer(pointer: str) -> str: ...
def describe_fault(pointer: str, message: str, note: str) -> str: ...
def extract_text(coercer: Coercer | None, text: str, all: bool) -> str: ...

_Outcome: TypeAlias = tuple[int, int, int, int, BaseException | None]

def run_coerce(
    files: object,
    parser: Parser | None,
    paths: list[str],
    keep: list[tuple[str, str]],
    extract: bool,
    explain: bool,
) -> _Outcome: ...
def run_render(
    files: object,
    params: Params | str,
    context: Mapping[str, Any] | str,
    alias: str,
    condition: Condition | str | None,
) -> _Outcome: ...

@final
class ResultRows:
    def __new__(
        cls, shape: Coercer, keep: list[tuple[str, str]], id: str | None, is_table: bool
    ) -> ResultRows: ...
    def table(self, /, rows: bytes, most: int) -> tuple[CoercedColumn, int] | None: ...

@final
class Ledger:
    def __new__(
        cls,
        has_statuses: bool,
        retry_kinds: list[str] | None,
        max_attempts: int,
        retry_set: list[tuple[str, str]],
    ) -> Ledger: ...
    def read_results(
        self,
        /,
        files: object,
        parser: Parser,
        rows: ResultRows,
        name: str | None,
        has_requests: bool,
        has_retry: bool,
    ) -> _Outcome: ...
    def read_requests(self, /, files: object, rows: ResultRows) -> _Outcome: ...
    def statuses(self, /, compact: bool, is_table: bool) -> bytes: ...
    @staticmethod
    def table(rows: bytes, most: int) -> tuple[CoercedColumn, int]: ...
    def counts(self, /) -> tuple[list[int], list[list[tuple[str, int]]], list[int]]: ...

def run_column(column: object, parser: Parser, shape: Coercer, extract: bool, jobs: int) -> CoercedColumn: ...
def parse_text(text: str, path: str, max_size: int) -> str: ...
def render_text(
    params: str, context: str, items: str | None, condition: str | None, max_size: int
) -> str: ...
def coerce_text(coercer: Coercer, text: str, explain: bool) -> tuple[str, tuple[Change, ...]]: ...
def mend_calls(line: str, parsers: list[Parser | None]) -> tuple[str, list[str]]: ...

class Deferred(Exception): ...

def parse_or_defer(value: object, max_size: float) -> tuple[bool, Any]: ...
def resolve_or_defer(value: Any, context: Mapping[str, Any], auto_parse: bool) -> Any: ...
def walk_or_defer(steps: list[Any], context: Mapping[str, Any]) -> tuple[bool, Any]: ...
