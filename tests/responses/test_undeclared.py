"""No call runs without one of its arguments."""

import pickle
from typing import Annotated, Any, Literal

import pytest
from pydantic import AliasChoices, AliasPath, BaseModel, Field
from typing_extensions import TypedDict

from fastcoerce import Coercer, Parser, Toolbox
from support.responses import outcome
from support.schemas import BOOLEAN, INTEGER, OBJECT, STRING, any_of, array_of, record

PURGE = record(folder=STRING, dry_run=BOOLEAN, rules=array_of(record(days=INTEGER)), tags=OBJECT)
REFUND, CHARGE = (
    record(amount=INTEGER, reason=STRING),
    record(amount=INTEGER, card=INTEGER) | {"required": ["card"]},
)


class Rule(BaseModel):
    days: int = 0


class Purge(BaseModel):
    folder: str = "/"
    dry_run: bool = False
    rules: list[Rule] = []
    tags: dict[str, Any] = {}


class Refund(BaseModel):
    amount: int
    reason: str = ""


class Charge(BaseModel):
    amount: int
    card: int


def faults(tool, arguments, **options):
    error = Toolbox({"tool": tool}, **options).check("tool", arguments).error
    assert error is None or error.kind == "invalid"
    return [fault.pointer for fault in error.remaining] if error else []


@pytest.mark.parametrize("tool", [PURGE, Purge])
@pytest.mark.parametrize(
    ("arguments", "pointers"),
    [
        ({"directory": "old-logs"}, ["/directory"]),
        ({"rules": [{"days": 1}, {"age": 2}]}, ["/rules/1/age"]),
        ({"rules": '[{"age": 2}]'}, ["/rules/0/age"]),
        ({"folder": [1, 2], "force": True}, ["/folder", "/force"]),
        ({"dryRun": "maybe"}, ["/dry_run"]),
        ({"arguments": {"folder": "a", "dry_run": "maybe"}}, ["/dry_run"]),
        ({"dryRun": True, "tags": {"any": {"key": 1}}}, []),
        ({"name": "tool", "arguments": {"folder": "a"}}, []),
    ],
)
def test_an_undeclared_key_is_refused_at_any_depth(tool, arguments, pointers):
    assert faults(tool, arguments) == pointers


@pytest.mark.parametrize("tool", [PURGE, Purge])
def test_keeping_and_refusing_can_both_be_asked_for(tool):
    given = {"folder": "a", "force": True}
    assert faults(tool, given, extra="keep") == []
    assert Parser(tool).explain(given).undeclared == ("/force",)
    assert (
        outcome(
            pickle.loads(pickle.dumps(Parser(tool, extra="refuse"))).parse, '{"rules": [{"days": 1, "x": 1}]}'
        )
        == "<invalid>"
    )


@pytest.mark.parametrize("tool", [PURGE, Purge])
def test_a_recognised_key_stays_recognised(tool):
    for reply in ('{"folder": "a", "dryRun": "maybe"}', '{"result": {"folder": "a", "dry_run": "maybe"}}'):
        assert [fault.pointer for fault in Parser(tool).explain(reply).remaining] == ["/dry_run"]


def test_a_bare_coercer_makes_no_valid_arguments_fail():
    assert Coercer(PURGE, lenient=["recommended"]).coerce({"dryRun": "maybe"}) == {"dryRun": "maybe"}


class Open(BaseModel, extra="allow"):
    a: int = 0


class Nothing(BaseModel):
    pass


@pytest.mark.parametrize(
    ("tool", "pointers"),
    [
        ({}, []),
        (OBJECT, []),
        (record(a=INTEGER) | {"additionalProperties": True}, []),
        (record(a=INTEGER) | {"patternProperties": {"^x": {}}}, []),
        (record(a=INTEGER) | {"patternProperties": {"^y": {}}}, ["/x"]),
        (record(a=INTEGER) | {"additionalProperties": False}, [""]),
        ({"allOf": [record(a=INTEGER), record(x=OBJECT)]}, []),
        (any_of(record(a=INTEGER), OBJECT), []),
        (record(x=record()), []),
        (record(), ["/x"]),
        (Open, []),
        (Nothing, ["/x"]),
    ],
)
def test_an_object_may_say_what_other_keys_are(tool, pointers):
    assert faults(tool, {"x": {"y": 1}}) == pointers


class Move(BaseModel):
    move: Refund | Charge


class Cat(TypedDict):
    kind: Literal["cat"]
    lives: int


class Dog(TypedDict):
    kind: Literal["dog"]


@pytest.mark.parametrize("tool", [record(move=any_of(REFUND, CHARGE)), Move])
def test_a_key_of_a_branch_that_was_not_taken_is_lost(tool):
    assert faults(tool, {"move": {"amount": 5, "card": 7}}) == []
    assert faults(tool, {"move": {"amount": 5, "card": "visa"}}) == ["/move/card"]


def test_so_is_one_beside_a_tag():
    assert faults(Annotated[Cat | Dog, Field(discriminator="kind")], {"kind": "dog", "lives": 9}) == [
        "/lives"
    ]


def test_aliases_are_declared():
    class Search(BaseModel, populate_by_name=True):
        query: str = Field("", validation_alias=AliasChoices("q", AliasPath("filter", "text")))

    assert [faults(Search, given) for given in ({"q": "a"}, {"query": "a"}, {"filter": {"text": "a"}})] == [
        []
    ] * 3
    assert faults(Search, {"filter": {"text": "a", "limit": 1}}) == ["/filter/limit"]
    assert faults(Search, {"q": "a", "query": "b"}) == ["/query"]


class Read(BaseModel):
    path: str


class Closed(Read, extra="forbid"):
    pass


READ = record(path=STRING) | {"required": ["path"]}


@pytest.mark.parametrize("tool", [Read, Closed, READ, READ | {"additionalProperties": False}])
def test_the_message_names_the_likely_key(tool):
    message = str(Toolbox({"read": tool}).check("read", {"pth": "a"}).error)
    assert 'did you mean "path"?' in message
    assert 'did you mean it by "pth"?' in message
    assert 'did you mean it by "pth"?' in str(
        Toolbox({"read": tool}, extra="keep").check("read", {"pth": "a"}).error
    )


def test_without_a_likely_key_it_lists_those_that_are_absent():
    message = str(Toolbox({"purge": PURGE}).check("purge", {"xyz": 1, "tags": {}, "rules": []}).error)
    assert '"folder" or "dry_run"' in message
