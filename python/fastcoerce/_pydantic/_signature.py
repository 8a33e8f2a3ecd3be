"""A function's signature as a type, and its docstring as descriptions."""

from __future__ import annotations

import contextlib
import functools
import inspect
import json
import sys
import types
import typing
from collections.abc import Callable
from typing import Annotated, Any

import docstring_parser
from pydantic import Field, PydanticUndefinedAnnotation, PydanticUserError, TypeAdapter
from pydantic.fields import FieldInfo
from pydantic_core import SchemaError as CoreSchemaError
from pydantic_core import to_jsonable_python
from typing_extensions import NotRequired, TypedDict

from fastcoerce._errors import SchemaError
from fastcoerce._wording import excerpt

_NO_SCHEMA = (
    PydanticUserError,
    PydanticUndefinedAnnotation,
    CoreSchemaError,
    NameError,
    SyntaxError,
    TypeError,
)
# Otherwise an annotation that only a type checker can read, even of the result, is an error.
_LAZILY: dict[str, Any] = {}
if sys.version_info >= (3, 14):
    import annotationlib

    _LAZILY = {"annotation_format": annotationlib.Format.FORWARDREF}


def signature_of(name: str, function: Callable[..., Any]) -> tuple[TypeAdapter[Any], str]:
    """The type of its keyword arguments, without those that a `partial` has bound, and its description."""
    inner, bound = inspect.unwrap(function), set[str]()
    while isinstance(inner, functools.partial):
        inner, bound = inspect.unwrap(inner.func), bound | inner.keywords.keys()
    code = inner if inspect.isroutine(inner) else type(inner).__call__
    docstring = docstring_parser.parse(inspect.cleandoc(code.__doc__ or inner.__doc__ or ""))
    descriptions = {parameter.arg_name: parameter.description for parameter in docstring.params}
    try:
        parameters = list(inspect.signature(function, **_LAZILY).parameters.values())
    except ValueError as error:
        raise SchemaError(f"it has no signature: {error}") from None
    namespace = getattr(code, "__globals__", {})

    def adapter(chosen: list[inspect.Parameter]) -> TypeAdapter[Any]:
        fields = {own.name: _field(own, namespace, descriptions.get(own.name)) for own in chosen}
        made: TypeAdapter[Any] = TypeAdapter(TypedDict(name, fields))  # type: ignore[operator]
        made.json_schema()
        return made

    parameters = [parameter for parameter in parameters if parameter.name not in bound]
    try:
        return adapter(parameters), (docstring.description or "").strip()
    except _NO_SCHEMA:
        for parameter in parameters:
            try:
                adapter([parameter])
            except _NO_SCHEMA as error:
                reason = str(error).partition("\n")[0].partition(". ")[0]
                raise SchemaError(
                    f"the type of parameter {excerpt(parameter.name)} has no JSON Schema: {reason}"
                ) from error
        raise


def _field(parameter: inspect.Parameter, namespace: dict[str, Any], description: str | None) -> Any:
    if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
        raise SchemaError(
            f"parameter {excerpt(parameter.name)} is {parameter.kind.description}, "
            "and a call gives each by its name"
        )
    holder = types.SimpleNamespace(
        __annotations__={"it": Any if parameter.annotation is parameter.empty else parameter.annotation}
    )
    hint: Any = typing.get_type_hints(holder, namespace, include_extras=True)["it"]
    is_described = any(getattr(mark, "description", None) for mark in getattr(hint, "__metadata__", ()))
    if description and not is_described:
        hint = Annotated[hint, Field(description=description)]
    if isinstance(parameter.default, FieldInfo):
        return Annotated[hint, parameter.default]
    if parameter.default is parameter.empty:
        return hint
    # The model is shown the default, and Python itself supplies it.
    with contextlib.suppress(ValueError):
        shown = json.loads(json.dumps(to_jsonable_python(parameter.default), allow_nan=False))
        hint = Annotated[hint, Field(json_schema_extra={"default": shown})]
    return NotRequired[hint]
