"""A pipeline's templates and conditions follow the rules of every step, and are checked when it is loaded."""

from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from fastcoerce.pipelines import Registry, RunError, load_pipeline

INPUTS = """
  - {name: query, type: query, default: tides}
  - {name: owner, type: string}
  - {name: limit, type: int}
  - {name: sizes, type: "int[]", default: [1, 2, 3]}
  - {name: reply, type: json, default: '{"n": 2, "v": 3.10, "none": null}'}
  - {name: replies, type: "json[]", default: ["[]", "[1]", "0"]}
  - {name: raw, type: string, default: '{"my key": [4, 5]}'}
  - {name: chunk, type: chunk}
  - {name: thing, type: object}
"""
OPERATION = "note: (void, {text?: string, count?: int, options?: object, rows?: string[]}) -> object"


def load(step):
    operations = f'["{OPERATION}", "keep: (Json[]) -> Json[]"]'
    return load_pipeline(
        f"operations: {operations}\ninputs:{INPUTS}stages: [{{sequential: [{{{step}, output: out}}]}}]"
    )


def output(step, **inputs):
    return load(step).run({"note": dict, "keep": list}, inputs).values.get("out", "skipped")


def messages(step, severity):
    return [problem.message for problem in load(step).diagnostics if problem.severity == severity]


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ("count: '${sizes[-1]}'", {"count": 3}),
        ("count: '${sizes[${reply.n}]}'", {"count": 3}),
        ("""count: '${raw["my key"][-1]}'""", {"count": 5}),
        ("count: '${limit ?? 7}'", {"count": 7}),
        ("text: 'python:${reply.v} ${query | url}'", {"text": "python:3.10 tides"}),
        ("rows: '${query | lines}'", {"rows": ["tides"]}),
        ("options: {raw: '${raw}', n: '${reply.n}'}", {"options": {"raw": '{"my key": [4, 5]}', "n": 2}}),
        ("text: '$${HOME}'", {"text": "${HOME}"}),
        ("text: '${owner}', count: '${limit | trim}'", {}),
    ],
)
def test_parameters(params, expected):
    assert load(f"op: note, params: {{{params}}}").diagnostics == ()
    assert output(f"op: note, params: {{{params}}}") == expected


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ("text: '${query | trimm}'", "unknown filter 'trimm'"),
        ("text: 'in ${HOME:-/}'", "$${ for a literal"),
        ("options: {a: ['${qeury | url}']}", "did you mean 'query'?"),
        ("count: '${sizes[${limti}]}'", "did you mean 'limit'?"),
        ("count: '${query}'", "expects int"),
        ("rows: '${reply.n'", "not closed"),
    ],
)
def test_a_mistake_in_a_template_shows_at_once(params, words):
    [message] = messages(f"op: note, params: {{{params}}}", "error")
    assert words in message


@pytest.mark.parametrize("params", ["options: {dry_run: true, owner: '${owner}'}", "text: 'only ${owner}'"])
def test_an_absent_value_inside_an_optional_parameter_does_not_drop_it(params):
    step = f"op: note, params: {{{params}}}"
    with pytest.raises(RunError, match="no key 'owner'"):
        output(step)
    assert "${owner ?? " in messages(step, "warning")[0]
    assert "ada" in str(output(step, owner="ada"))
    assert messages(f"{step}, when: owner", "warning") == []


def test_null_is_not_written_as_nothing():
    with pytest.raises(RunError, match="is null"):
        output("op: note, params: {text: 'build/${reply.none}'}")


@dataclass
class Thing:
    size: int


@pytest.mark.parametrize(
    ("when", "runs"),
    [
        ("len(reply) == 3 and reply.n == 2", True),
        ("'2' in reply", False),
        ("replies[0] or replies[-1]", False),
        ("replies[1] == [1]", True),
        ("raw['my key'][0] == 4", True),
        ("chunk.text == 'a' and thing.inner.size == 1", True),
        ("limit > 3", False),
        ("'limit' in output", False),
        ("sizes[reply.n] == 3", True),
    ],
)
def test_when(when, runs):
    inputs = {"chunk": SimpleNamespace(text="a"), "thing": {"inner": Thing(1)}}
    assert output(f'op: note, when: "{when}"', **inputs) == ({} if runs else "skipped")


def test_a_mistake_in_when_is_no_reason_to_skip():
    with pytest.raises(RunError, match="cannot be compared"):
        output("op: note, when: query > 3 or limit > 3")


def test_json_is_its_value_in_a_filter_and_a_constraint():
    assert output("op: keep, input: replies, filter: value") == ["[1]"]
    registry = Registry()
    registry.define("Rows", base="json", constraints=["len(value) > 0"])
    registry.validate("[1]", "Rows")
    with pytest.raises(ValueError, match="fails the constraint"):
        registry.validate("[]", "Rows")


@pytest.mark.parametrize("when", ["reply == '[]'", "startswith(reply, 'a')"])
def test_json_that_is_used_as_text_gets_advice(when):
    [message] = messages(f'op: note, when: "{when}"', "warning")
    assert "declare it as a string" in message
