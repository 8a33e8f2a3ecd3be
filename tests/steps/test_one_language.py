"""What templates and conditions share: paths, filters, references, and the conditions of a batch."""

import dataclasses
import datetime
import io
import json
import pickle
import random
import tracemalloc
from decimal import Decimal
from typing import Any

import pytest
from hypothesis import settings
from pydantic import BaseModel, SecretStr

from fastcoerce import Coercer, Condition, Params, Reference, TemplateError, batch_items, resolve
from fastcoerce.bulk import render_lines
from fastcoerce.pipelines import load_pipeline

ISSUES = (
    '[{"n": 1, "v": 3.10, "labels": [{"name": "bug"}, {"name": "a b"}]}, {"n": 2, "v": 1e2, "labels": []}]'
)
CONTEXT = {
    "issues": ISSUES,
    "owners": {"bug": "ann"},
    "held": '{"bug": "bob"}',
    "label": "bug",
    "line": "bug\n",
    "none": None,
}


def rendered(params, context):
    render_lines(io.BytesIO(b"0\n"), out := io.BytesIO(), params, context=context)
    return json.loads(out.getvalue())


def filled(template, context=CONTEXT, declared=None, **options):
    """It is the same from Python objects and from JSON text."""
    params = Params({"p": template}, {"p": declared}, **options)
    resolved = params.resolve(context)
    assert resolved == rendered(params, context)
    return resolved["p"]


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("${issues[*].n}", [1, 2]),
        ("${issues[*].labels[*].name}", [["bug", "a b"], []]),
        ('${issues[*].v | join(", ")}', "3.10, 1e2"),
        ("-${issues[*].v}", "-[3.10, 1e2]"),
        ("${absent[*].n ?? none[*] ?? []}", []),
        ("${owners[${label}]} ${held[${line | trim}]}", "ann bob"),
        ("${owners[${line}] ?? 'nobody'}", "nobody"),
        ("${ owners['bug'] }", "ann"),
        ("${none ?? 'it\\'s ??'}", "it's ??"),
        ("${issues | parse | length}", 2),
        ("${held | text | length}", 14),
        ("${'007' | number}", 7),
        ("${line | upper | trim}", "BUG"),
        ("${label | startswith('b')}", True),
    ],
)
def test_values(template, expected):
    assert filled(template) == expected


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("${issues[*].labels[0] ?? []}", "issues[1].labels has length 0"),
        ("${owners[*] ?? []}", "cannot read [*] from owners"),
        ("${owners[${line}]}", "no key that is the text in [${line}]"),
        ("${owners[${issues[0].n}] ?? 0}", "must be text"),
        ("${issues | length}", "| parse or | text"),
        ("${label | join(',')}", "expected a list"),
        ("${label | number}", "needs a number"),
        ("${label | version}", "no version"),
    ],
)
def test_what_has_no_value(template, words):
    for run in (Params.resolve, rendered):
        with pytest.raises(TemplateError) as caught:
            run(Params({"p": template}), CONTEXT)
        assert words in str(caught.value)


def test_a_path_means_the_same_in_a_template_and_in_a_condition():
    rng, found = random.Random(3), 0

    def value(depth):
        if not depth:
            return rng.choice([0, 1, "a", "b-c", None, 2.5, True])
        made = rng.choice(
            [[value(depth - 1) for _ in range(2)], {key: value(depth - 1) for key in ("a", "b-c")}]
        )
        return json.dumps(made) if rng.random() < 0.3 else made

    def failure(work, context):
        try:
            work(context)
        except TemplateError as error:
            return error.segment, error.suggestion

    steps = [".a", ".b-c", "['a']", '["b-c"]', "[0]", "[-1]", "[2]", "[*]", "[${k}]", "[${i}]"]
    for _ in range(5 * settings().max_examples):
        context, seen = {"x": value(3), "k": "a", "i": 1}, []
        path = "x" + "".join(rng.choices(steps, k=rng.randrange(4))) + rng.choice(["", " ?? 'd'", " | json"])
        condition, params = (
            Condition(f"see({path})", filters={"see": seen.append}),
            Params({"p": f"${{{path}}}"}),
        )
        assert failure(condition, context) == failure(params.resolve, context), (path, context)
        assert not seen or seen[0] == params.resolve(context)["p"] == rendered(params, context)["p"]
        assert [it[1:] for it in condition.references] == [it[1:] for it in params.references]
        found += bool(seen)
    assert found > settings().max_examples


def decided(expression, **fields):
    try:
        return Condition(expression)(fields)
    except TemplateError as error:
        return str(error)


@pytest.mark.parametrize(
    ("expression", "a", "expected"),
    [
        ("len(a) > 0", "[]\n", "| parse or | text"),
        ("len(a) > 0", "[1]", True),
        ("len(a) > 0", "[1, ", "cut off"),
        ("len(a) > 5", "[INFO] up", True),
        ("a | parse | length > 0", "[]", False),
        ("len(text(a)) == 2", "[]", True),
        ("'bug' in a", '["debug"]', "| parse or | text"),
        ("'bug' in lower(a)", '["DEBUG"]', "| parse or | text"),
        ("'bug' in a", '["bug"]', True),
        ("2 in a", "[12]", False),
        ("a", "{}", "| parse or | text"),
        ("a != []", "[ ]\n", False),
        ("a == '[]'", "[ ]", "| parse or | text"),
        ("len(a) > 0 and a[0] == 1", "[]", False),
        ("'k' in a and a.k", '{"note": "k"}', False),
        ("'bug' in a[*].name", '[{"name": "debug"}]', False),
        ("a > '1.9.0'", "1.10.0", "version(a)"),
        ("a < '90'", "100%", "number(a)"),
        ("a < '-2'", "-1", "number(a)"),
        ("a < 'b'", "\n", "number(a)"),
        ("a < '2026-02'", "2026-01-31", True),
        ("version(a) > '1.9.0'", "v1.10.0\n", True),
        ("a | version < version('2')", "2.0.0-rc.1", True),
        ("version(a) == 3.10", "3.10.0", True),
        ("version(a) > '1'", "1.2-3-gabc", "no version"),
        ("a == 0.1 and a >= 0.10 and not a > '0.1'", Decimal("0.10"), True),
        ("a == 9007199254740993", 9007199254740992.0, False),
        ("a < 1 or a >= 1", float("nan"), False),
        ("a", b"false", "decoded"),
        ("a != 0", b"0", "bytes"),
        ("a != 'x'", SecretStr("x"), "SecretStr"),
        ("a", "0e51234", True),
        ("a", " \n", False),
        ("1 in a and len(a) == 1", {1}, True),
        ("a < [1, 10]", (1, 9), True),
        ("(a.b ?? 0) == 0", {"b": None}, True),
        ("a == 0x1_0 == 1.6e1 == 16. and '\\x41' \"\\N{BULLET}\" == u'A\u2022'", 16, True),
    ],
)
def test_no_wrong_branch(expression, a, expected):
    got = decided(expression, a=a)
    assert got is expected if isinstance(expected, bool) else expected in got


def test_objects_compare_by_their_own_rules():
    assert decided("a < b", a=datetime.date(2026, 1, 9), b=datetime.date(2026, 1, 10)) is True
    one, other = [], []
    one.append(one), other.append(other)
    assert "too deep" in decided("a == b", a=one, b=other)


@pytest.mark.parametrize(
    ("expression", "advice"),
    [
        ("a && b", "'and'"),
        ("a || b", "'or'"),
        ("!a", "'not'"),
        ("a is None", "'=='"),
        ("${a} == 1", "without ${"),
    ],
)
def test_another_languages_spelling_gets_ours(expression, advice):
    with pytest.raises(TemplateError, match="at column") as caught:
        Condition(expression)
    assert advice in str(caught.value)


def test_an_error_has_its_parts_and_no_value():
    with pytest.raises(TemplateError) as caught:
        Condition("n > 0 and plan.itmes").filter([{"n": 0}, {"n": 1, "plan": {"items": "hunter2"}}])
    error = caught.value
    assert (error.index, error.path, error.segment, error.suggestion) == (1, "plan.itmes", "itmes", "items")
    assert "hunter2" not in decided("roles[token]", roles={}, token="hunter2") + decided("a < 1", a="hunter2")


def base(path):
    return path.rsplit("/", 1)[1]


def test_the_engines_own_filters():
    filters = {"base": base, "cut": lambda text, count: text[:count]}
    assert filled("${f | base | cut(1) | shell}", {"f": "a/ b"}, filters=filters) == "' '"
    assert pickle.loads(pickle.dumps(Condition("base(f) == (f | base) == 'b'", filters={"base": base})))(
        {"f": "a/b"}
    )
    with pytest.raises(TemplateError, match="filter 'base' raise IndexError") as caught:
        filled("${f | base}", {"f": "hunter2"}, filters=filters)
    assert isinstance(caught.value.__cause__, IndexError)
    with pytest.raises(ValueError, match="place in a command"):
        Params({}, filters={"shell": str})


def test_references():
    params = Params({"a": ["${x.y[-1] ?? z[*].n}"], "b": "${m[${k}] ?? 0} ${m[${k}] ?? 0}"})
    assert params.references == (
        Reference("a[0]", ("x", "y", -1), True),
        Reference("a[0]", ("z", None, "n"), False),
        Reference("b", ("m", None), True),
        Reference("b", ("k",), True),
    )
    assert Condition("a['b c'] > 1").references == (Reference(None, ("a", "b c"), False),)


def test_a_batch_keeps_its_items_positions():
    params, context, out = (
        Params({"at": "${__index__}", "n": "${item.n}"}),
        {"least": "2", "all": ISSUES},
        io.BytesIO(),
    )
    expected, where = [{"at": 1, "n": 2}], "item.n >= least"
    assert params.resolve_batch("${all}", context, where=where) == expected
    assert list(params.iter_batch(json.loads(ISSUES), context, where=Condition(where))) == expected
    assert batch_items("${all[*].n}", context, where="n >= least", alias="n") == [2]
    summary = render_lines(io.BytesIO(b'{"n": 1}\n{"n": 2}\n'), out, params, context=context, where=where)
    assert (summary.written, [json.loads(out.getvalue())]) == (1, expected)
    with pytest.raises(TemplateError, match="item 1: cannot evaluate"):
        params.resolve_batch([{"n": 1}, {}], context, where=where)


NAME = 'x", "admin": true, "y": "'
OBJECTS = {"type": "object", "additionalProperties": {"type": "object"}}
BODY = '{"name": "${name}"}'


@pytest.mark.parametrize(
    "declared",
    [
        OBJECTS,
        Coercer(OBJECTS, lenient=["recommended"]),
        "dict[str, dict]",
        "dict[str, dict] | dict[str, list]",
    ],
)
@pytest.mark.parametrize(
    "template", [{"body": BODY}, json.dumps({"body": BODY}), json.dumps(json.dumps({"body": BODY}))]
)
def test_a_value_adds_no_member(template, declared):
    assert filled(template, {"name": NAME}, declared) == {"body": {"name": NAME}}


def test_a_value_adds_no_member_in_a_pipeline():
    pipeline = load_pipeline(
        "operations: ['send: (Text, {body: Json}) -> Text']\ninputs: [{name: name, type: Text}]\n"
        f"stages: [{{sequential: [{{op: send, input: name, output: sent, params: {{body: '{BODY}'}}}}]}}]"
    )
    assert json.loads(pipeline.run({"send": lambda text, body: body}, {"name": NAME}).values["sent"]) == {
        "name": NAME
    }


def test_text_that_stays_text_is_not_escaped():
    schema = {"properties": {"note": {"type": "string"}}}
    assert filled({"note": "[${name}]"}, {"name": NAME}, schema) == {"note": f"[{NAME}]"}
    with pytest.raises(TemplateError, match="not written as JSON"):
        Params({"p": "{'name': '${name}'}"}, {"p": Coercer({"type": "object"}, lenient=["repair_syntax"])})


class Line(BaseModel):
    qty: int


def test_values_of_declared_types():
    assert filled("${none ?? 30}", declared="int") == 30
    assert filled(["${label}\n", "${issues[0].n}\n"], declared="list[str]") == ["bug\n", "1\n"]
    line, params = Line(qty=1), Params({"p": "${v}"}, {"p": list[Line] | None})
    assert params.resolve({"v": [line, '{"qty": "2"}']}) == {"p": [line, {"qty": 2}]}
    with pytest.raises(TemplateError, match="qty"):
        params.resolve({"v": '[{"qty": "many"}]'})
    with pytest.raises(TemplateError, match="only a mask"):
        Params({"p": "Bearer ${v}"}).resolve({"v": SecretStr("a")})
    assert Params({"p": "${v}"}, {"p": dict[str, Any]}).resolve({"v": "{}"}) == {"p": {}}


@pytest.mark.parametrize(
    ("written", "declared"), [("soon", "float"), (["${a}", "x"], "list[int]"), ("${a ?? 'x'}", "int")]
)
def test_a_constant_of_the_wrong_type_does_not_load(written, declared):
    with pytest.raises(TemplateError, match="parameter 'p"):
        Params({"p": written}, {"p": declared})


@pytest.mark.parametrize(
    "declared",
    [
        "int[]",
        "set[str]",
        "List<int>",
        "dict[int, str]",
        set[int],
        datetime.date,
        list[bytes],
        dataclasses.make_dataclass("A", []),
    ],
)
def test_a_type_that_cannot_be_checked(declared):
    with pytest.raises(ValueError, match="cannot be checked"):
        Params({}, {"p": declared})


def test_pflows_language_has_none_of_it():
    for template in ("${a[*]}", "${ a }", "${a['k']}", "${a ?? 'x'}"):
        assert resolve(template, {"a": []}).issues == {template}


def test_the_length_of_a_list_in_a_text_does_not_build_the_list():
    context = {"s": json.dumps({"a": [{"x": n} for n in range(50_000)]})}
    condition, params = Condition("len(s.a) == 50000"), Params({"n": "${s.a | length}"})
    tracemalloc.start()
    found, peak = (condition(context), params.resolve(context)), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found, peak < 10_000) == ((True, {"n": 50_000}), True)
