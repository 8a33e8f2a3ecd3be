"""No conversion gets round a bound, a length, a pattern or a format."""

import pytest

from fastcoerce import RECOMMENDED, Parser
from support.responses import outcome
from support.schemas import INTEGER, NULL, REFUSED, STRING, any_of, array_of, check, record, short

POSITIVE = INTEGER | {"exclusiveMinimum": 0}
CODE = STRING | {"pattern": "^[A-Z]+$"}
EVERY_OPTION = [*RECOMMENDED, "stringify", "wrap_scalars"]


@pytest.mark.parametrize(
    ("schema", "given", "expected"),
    [
        (any_of(POSITIVE, STRING), -5, REFUSED),
        (any_of(STRING, POSITIVE), -5.0, REFUSED),
        ({"oneOf": [POSITIVE, array_of(INTEGER)]}, -5, REFUSED),
        (any_of(POSITIVE, array_of(STRING)), "-5", REFUSED),
        (any_of(POSITIVE, array_of(INTEGER)), "-5", REFUSED),
        ({"type": ["integer", "string"], "multipleOf": 2}, 3, REFUSED),
        (any_of(any_of(POSITIVE, NULL), STRING), -5, REFUSED),
        (any_of(CODE, array_of(STRING)), "abc", REFUSED),
        (any_of(CODE, INTEGER), "12", REFUSED),
        (any_of(STRING | {"maxLength": 2}, array_of(STRING)), "abc", REFUSED),
        (any_of(record(n=POSITIVE), record(n=STRING)), {"n": -5}, REFUSED),
        (any_of(array_of(POSITIVE), array_of(STRING)), [1, -5], REFUSED),
        (any_of(POSITIVE, STRING), 5, 5),
        (any_of(POSITIVE, STRING), "-5", "-5"),
        (any_of(POSITIVE, array_of(STRING)), "five", ["five"]),
        (any_of({"const": "auto"}, POSITIVE), "5", 5),
        (any_of({"const": "all"}, array_of(STRING)), "one", ["one"]),
        (any_of(record(n=POSITIVE) | {"required": ["m"]}, record(n=STRING)), {"n": -5}, {"n": "-5"}),
        (any_of(CODE, NULL), "null", None),
        (any_of(CODE, NULL), "NULL", "NULL"),
    ],
    ids=short,
)
def test_a_constraint_holds(schema, given, expected):
    check(
        record(field=schema),
        {"field": given},
        expected if expected is REFUSED else {"field": expected},
        EVERY_OPTION,
    )


def test_a_format_holds_too():
    parser = Parser(record(day=any_of(STRING | {"format": "date"}, INTEGER, NULL)))
    replies = [{"day": "20260303"}, {"day": "null"}, {"day": ""}]
    assert [outcome(parser.parse, reply) for reply in replies] == ["<invalid>", {"day": None}, {}]
