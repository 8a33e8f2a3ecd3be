import collections
import dataclasses
import pickle
from types import SimpleNamespace

import pytest

from fastcoerce import Condition, Params, merge_script_output
from support.helpers import run_script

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
        ("route = 'a'", "column 7: write '=='"),
        ("", "stops too soon"),
        ("a\0", "out of place"),
        ("lenn(route)", "unknown function 'lenn' (did you mean 'len'?)"),
        ("__import__('os')", "unknown function"),
        ("len()", "takes 1 argument"),
        ("[x for x in route]", "'for' is out of place"),
        ("route \u2265 1", "at column 7"),
        *[
            (bad, "at column")
            for bad in ["9 ** 9 ** 9", "'a' * 9", "route.upper()", "b'a'", "f'{n}'", "(n := 1)"]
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
        ("rout == 1", "no key 'rout' (did you mean 'route'?)"),
        ("plan.itmes", "plan has no key 'itmes' (did you mean 'items'?)"),
        ("plan.keys", "no key 'keys'"),
        ("route.upper", "cannot read upper from route"),
        ("plan.__class__", "no key '__class__'"),
        ("n.__class__", "cannot read __class__"),
        ("plan.items[1.5]", "must be an integer"),
        ("number(route)", "needs a number"),
        ("number(true)", "needs a number"),
        ("plan.items[1]", "out of range"),
        ("route < 1", "cannot be compared"),
        ("lower(n)", "needs text"),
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


@pytest.mark.parametrize(
    ("expression", "a", "expected"),
    [
        ("a == 0", "0\n", True),
        ("0 != a", " 0.0 ", False),
        ("a == 7", "seven", False),
        ("a != 7", "", True),
        ("a > 9", "10\n", True),
        ("1 <= a < 2", "1.10", True),
        ("a == true", "True\n", True),
        ("a == true", "1", False),
        ("a == 1", "true", False),
        ("a == null", "null", False),
        ("a == '7'", 7, True),
        ("a == '007'", "7", False),
        ("a == '1.1'", "1.10", False),
        ("a == 'main'", "main\r\n", True),
        ("a == 'main'", "main\n\n", False),
        ("a == 'main'", " main", False),
        ("a in ['main', 'dev']", "dev\n", True),
        ("a not in [0, 1]", "1\n", False),
        ("contains(a, 2)", ["1", "2"], True),
        ("a == [1, 'x']", ("1", "x\n"), True),
        ("a < 'b'", "a9", True),
        ("a >= '2026-01-02'", "2026-01-02\n", True),
        ("number(a) < number('20')", "8\n", True),
        ("'\n' in a", "a b", False),
        ("'\n' in a and r'\\d' in a", "\n\\d", True),
    ],
)
def test_a_comparison_reads_text_as_the_other_side(expression, a, expected):
    assert Condition(expression)({"a": a}) is expected


@pytest.mark.parametrize(("a", "b"), [("8", "20"), ("1.10\n", "1.9"), ("007", "1e1")])
def test_two_texts_that_read_as_numbers_have_no_order(a, b):
    with pytest.raises(ValueError, match=r"number\(a\)"):
        Condition("a < b")({"a": a, "b": b})


@pytest.mark.parametrize(
    ("text", "truth"),
    [(text, False) for text in ("", "\n", "false", "False\n", "0", "0\n", "-0.0", "null")]
    + [(text, True) for text in ("true", "1", "no", "0.5", "0 errors", "0420", "[1]", "falsehood")],
)
def test_text_alone(text, truth):
    verdicts = [Condition(form)({"a": text}) for form in ("a", "not not a", "a and true", "false or a")]
    assert verdicts == [truth] * 4


@dataclasses.dataclass
class Step:
    status: int
    _id: str = "x"

    @property
    def token(self):
        return "hidden"


CONTEXT = {
    "fetch-issues": {"stdout": '{"n": [1, "{\\"k\\": 2}"], "from": 3, "a b": 4}', "not": 5},
    "__index__": 1,
    "in-stock": (6, 7),
    "step": Step(8),
    "caf\xe9": 9,
    "a\ufb01": 10,
    "other": SimpleNamespace(x=1),
}


@pytest.mark.parametrize(
    "path",
    [
        "fetch-issues.stdout.n[-1].k",
        "fetch-issues.stdout.from",
        'fetch-issues.stdout["a b"]',
        "fetch-issues.not",
        "in-stock[${__index__}]",
        "step.status",
        "step._id",
        "caf\xe9",
        "a\ufb01",
    ],
)
def test_it_reads_what_a_template_reads(path):
    params, condition = Params({"p": f"${{{path}}}"}), Condition(f"{path} == expected")
    assert condition(CONTEXT | {"expected": params.resolve(CONTEXT)["p"]})
    assert condition.variables == params.variables | {"expected"}


@pytest.mark.parametrize("path", ["step.token", "step.__dict__", "other.x", "in-stock.count"])
def test_neither_reads_any_other_attribute(path):
    for read in (Condition(path), Params({"p": f"${{{path}}}"}).resolve):
        with pytest.raises(ValueError, match=r"no key|cannot read"):
            read(CONTEXT)


def test_variables():
    condition = Condition("len(a.b[0]) > 1 and c[i] in [d, 'e'] or domain_matches('*') or true")
    assert condition.variables == {"a.b[0]", "c[${i}]", "i", "d", "url"}


@pytest.mark.parametrize("host", ["www.\uff42locked.example", "WWW\u3002BLOCKED.example."])
def test_a_host_is_matched_as_a_client_looks_it_up(host):
    assert Condition("domain_matches('*.blocked.example')")(f"https://{host}/")
    assert Condition("domain_matches('*.b\xfccher.example')")("https://a.xn--bcher-kva.example/")


def test_it_needs_no_extra():
    source = "import sys, fastcoerce; print(fastcoerce.Condition('a')({'a': 1}), 'ruamel' in sys.modules)"
    assert run_script(source) == "True False\n"


def test_the_guard_for_an_optional_field_beside_one_called_output():
    guard = Condition("'route' in output and output.route == 'a'")
    assert guard({"output": {}, "route": "a"})
    assert not guard({"output": "done"})
    with pytest.raises(ValueError, match="in value"):
        guard({"output": "done", "route": "a"})


@pytest.mark.parametrize("expression", ["output.exit_code == 0", "output.stderr == ''"])
def test_a_printed_field_called_output_does_not_hide_a_failure(expression):
    fields = merge_script_output('{"output": {"exit_code": 0, "stderr": ""}}', "No.", 1)
    with pytest.raises(ValueError, match="also in the field 'output'"):
        Condition(expression)(fields)
