"""Short ways to write schemas, and to check what coercion makes of a value."""

import copy

import pytest

from fastcoerce import Coercer, CoercionError, coerce_args
from support.helpers import assert_same

INTEGER, NUMBER, BOOLEAN, STRING, NULL, ARRAY, OBJECT = (
    {"type": name} for name in ("integer", "number", "boolean", "string", "null", "array", "object")
)
DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
REFUSED = object()


def record(**properties):
    return {"type": "object", "properties": properties}


def array_of(items):
    return {"type": "array", "items": items}


def any_of(*branches):
    return {"anyOf": list(branches)}


def check(schema, arguments, expected, lenient=()):
    coercer, before = Coercer(schema, lenient=lenient), copy.deepcopy(arguments)
    report = coercer.explain(arguments)
    if expected is REFUSED:
        with pytest.raises(CoercionError) as caught:
            coercer.coerce(arguments)
        assert report == (False, arguments, (), caught.value.errors)
        assert report.errors
    else:
        assert_same(coercer.coerce(arguments), expected)
        assert_same(report.value, expected)
        assert coercer.explain(report.value).changes == ()
    assert_same(arguments, before)


def error_of(schema, arguments):
    with pytest.raises(CoercionError) as caught:
        coerce_args(arguments, schema)
    return caught.value


def short(value):
    return "refused" if value is REFUSED else ascii(value)[:32]
