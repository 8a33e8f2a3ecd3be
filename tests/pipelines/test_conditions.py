import collections
import pickle
from types import SimpleNamespace

import pytest

from fastcoerce import merge_script_output
from fastcoerce.pipelines import Condition

FIELDS = merge_script_output(
    '{"route": "planning", "n": 3, "plan": {"items": [{"id": "A b"}], "my-key": null}, "url": "http://x.gov"}'
)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("route == 'planning'", True),
        ("output.route != 'planning'", False),
        ("exit_code == 0 and not n < 3", True),
        ("-1 < n <= 2.5 or false", False),
        ("route in ['planning', 'review'] and 'x' not in route", True),
        ("len(plan.items) == 1 and plan.items[-1].id == 'A b'", True),
        ("plan['my-key'] == null and plan['my-key'] == None", True),
        ("'absent' in output and absent > 1", False),
        ("domain_matches('*.GOV') and not domain_matches(route, '*')", True),
        ("startswith(lower(plan.items[0].id), 'a') and\n word_count(plan.items[0].id) == 2", True),
        ("contains(upper(strip(route)), 'PLAN') and endswith(route, 'ing')", True),
    ],
)
def test_conditions(expression, expected):
    assert pickle.loads(pickle.dumps(Condition(expression)))(FIELDS) is expected


def test_a_field_that_is_really_called_output():
    assert Condition("output.route == 'a' and output == 'text'")({"output": "text", "route": "a"})
    assert Condition("output.route == 'b'")({"output": {"route": "b"}, "route": "a"})


def test_filters_take_mappings_objects_and_plain_values():
    items = [{"score": 0.9}, SimpleNamespace(score=0.1), SimpleNamespace(score=0.5)]
    assert Condition("score >= 0.5").filter(iter(items)) == [items[0], items[2]]
    assert Condition("domain_matches('*.gov')").filter(["http://a.gov", "http://a.com/.gov", "a.gov"]) == [
        "http://a.gov"
    ]
    assert Condition("value > 1").filter([1, 2]) == [2]


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("route = 'a'", "syntax error at column 7"),
        ("", "syntax error"),
        ("a\0", "null bytes"),
        ("lenn(route)", "unknown function 'lenn' (did you mean 'len'?)"),
        ("__import__('os')", "unknown function"),
        ("len()", "takes 1 argument"),
        ("route.__class__", "underscore: __class__"),
        ("output._x", "underscore"),
        *[
            (bad, "unsupported syntax")
            for bad in ["9 ** 9 ** 9", "'a' * 9", "route.upper()", "[x for x in route]", "f'{n}'", "(n := 1)"]
        ],
        ("(" * 200 + "1" + ")" * 200, "32 levels"),
        ("not " * 900 + "n", "32 levels"),
        ("n or " * 1000 + "n", "4000 characters"),
    ],
    ids=lambda text: ascii(text)[:20],
)
def test_bad_expressions(expression, words):
    with pytest.raises(ValueError, match="bad condition") as caught:
        Condition(expression)
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("rout == 1", "unknown name 'rout' (did you mean 'route'?)"),
        ("plan.itmes", "unknown field 'itmes' (did you mean 'items'?)"),
        ("plan.keys", "unknown field 'keys'"),
        ("route.upper", "unknown field 'upper'"),
        ("plan['__class__']", "unknown field"),
        ("plan.items[1]", "out of range"),
        ("route < 1", "not supported between"),
        ("lower(n)", "'int'"),
    ],
)
def test_what_cannot_be_evaluated(expression, words):
    fields = collections.defaultdict(int, FIELDS)
    with pytest.raises(ValueError, match="cannot evaluate") as caught:
        Condition(expression)(fields)
    assert words in str(caught.value)
    assert fields == FIELDS


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("code == 0  # it ran\nand approved == true", False),
        ("code == 0  # it ran\rand approved == true", False),
        ("# it's first\r\ncode == 0 # (((\nand tag == '#1' # last", True),
        ("tag == \"#1\" and 'it\\'s #' != tag\nand approved", False),
        ("tag != '''a ' # b'''\nand approved", False),
    ],
)
def test_a_comment_ends_with_its_line(expression, expected):
    assert Condition(expression)({"code": 0, "approved": False, "tag": "#1"}) is expected
