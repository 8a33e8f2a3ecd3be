"""`Toolbox`: definitions, names and arguments."""

import pickle

import pytest
from pydantic import BaseModel

from fastcoerce import SchemaError, Toolbox
from support.providers import Said, chat
from support.responses import TOOLBOX, WEATHER, verdicts


class Weather(BaseModel):
    city: str
    days: int = 1


@pytest.mark.parametrize(
    "tools",
    [
        [{"type": "function", "function": {"name": "weather", "parameters": WEATHER}}],
        [
            {"type": "web_search"},
            {"type": "function", "name": "weather", "parameters": WEATHER, "strict": False},
        ],
        [
            {
                "type": "namespace",
                "name": "sky",
                "tools": [{"type": "function", "name": "weather", "parameters": WEATHER}],
            }
        ],
        [{"name": "weather", "input_schema": WEATHER, "cache_control": {"type": "ephemeral"}}],
        [
            {"googleSearch": {}},
            {"functionDeclarations": [{"name": "weather", "parametersJsonSchema": WEATHER}]},
        ],
        [{"function_declarations": [{"name": "weather", "parameters": WEATHER | {"type": "OBJECT"}}]}],
        [
            {"toolSpec": {"name": "weather", "inputSchema": {"json": WEATHER}}},
            {"cachePoint": {"type": "default"}},
        ],
        ({"name": "weather", "inputSchema": WEATHER, "outputSchema": {"properties": {}}} for _ in range(2)),
        {"weather": WEATHER},
    ],
)
def test_definitions(tools):
    toolbox = Toolbox(tools)
    assert toolbox.check("weather", '{"city": "Oslo", "days": "2"}').arguments == {"city": "Oslo", "days": 2}
    assert toolbox.check("weather", {"days": 2}).error.kind == "invalid"


@pytest.mark.parametrize("tools", [{"Weather": Weather}, [Weather]])
def test_a_class_gives_an_instance(tools):
    call = pickle.loads(pickle.dumps(Toolbox(tools))).check("Weather", {"city": 10115}, id="a")
    assert call[:4] == ("Weather", Weather(city="10115"), "a", None)
    assert [(change.pointer, change.rule) for change in call.changes] == [("/city", "stringify_integers")]


@pytest.mark.parametrize(
    ("tools", "words"),
    [
        ([{"name": "a", "params": WEATHER}], "its schema under one of parameters"),
        ([WEATHER], "needs a `name`"),
        ([{"name": "a"}, {"name": "a", "parameters": WEATHER}], "two different tools are called 'a'"),
        ([{"name": 1}], "must be text"),
        ([{"name": "a", "parameters": "{}"}], "tool 'a'"),
        ({"a": {"type": "text"}}, "tool 'a'"),
        ({"a": None}, "tool 'a': expected a function, a class"),
        ([7], "is no tool's definition"),
    ],
)
def test_a_definition_that_cannot_be_used(tools, words):
    with pytest.raises(SchemaError, match=words):
        Toolbox(tools)


NAMES = Toolbox(
    {name: {} for name in ["get_weather", "get_user", "getUser", "delete", "delete_all", "functions.run"]}
)


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("GetWeather", "get_weather"),
        ("functions.get-weather", "get_weather"),
        ("get_weather<|channel|>commentary", "get_weather"),
        ("<|call|>get.weather <|constrain|>json", "get_weather"),
        ("getUser", "getUser"),
        ("delete<|end|>_all", "delete_all"),
        ("Functions.Run", "functions.run"),
    ],
)
def test_a_name_with_one_reading(written, name):
    assert NAMES.check(written, "")[:4] == (name, {}, None, None)


@pytest.mark.parametrize(
    ("written", "advice"),
    [
        ("GetUser", "The nearest: 'getUser', 'get_user'"),
        ("get_wether", "The nearest: 'get_weather'"),
        ("delete<|end|>d", "The nearest: 'delete'"),
        ("other.delete", "The nearest: 'delete'"),
        ("", "The tools: 'get_weather', "),
        (None, "The tools: "),
        ("x\n" * 1_000_000, "The tools: "),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_any_other_name_is_unknown(written, advice):
    call = NAMES.check(written, "{}")
    assert (call.name, call.arguments, call.error.kind) == (written, None, "unknown_tool")
    assert advice in str(call.error)
    assert len(str(call.error)) < 300
    assert "\n" not in str(call.error)


def test_each_call_is_judged_alone():
    texts = [
        '{"city": "a"}',
        '{"city": "a',
        '{"city": a}',
        '{"city": []}',
        '{"city": "a", "city": "b"}',
        "[]",
    ]
    texts += ["{'get_weather': {'city': 'b'}}"]
    turn = TOOLBOX.read(
        chat(Said(calls=[("get_weather", text) for text in texts] + [("other", ""), ("list_rooms", "")]))
    )
    kinds = ["<truncated>", "<syntax>", "<invalid>", "<ambiguous>", "<invalid>"]
    assert verdicts(turn) == [{"city": "a"}, *kinds, {"city": "b"}, "<unknown_tool>", {}]
    assert [call.id for call in turn.calls] == [f"call_{number}" for number in range(9)]


@pytest.mark.parametrize("arguments", [None, "", " ", "null", "{}", b"{}", {}])
def test_absent_arguments_are_empty(arguments):
    assert TOOLBOX.check("list_rooms", arguments, id="")[1:4] == ({}, None, None)


def test_arguments_that_are_wrapped_in_the_tools_name_reach_its_class():
    class Window(BaseModel):
        days: int = 1

    toolbox = Toolbox({"forecast": Window}, lenient=(name for name in ["unwrap"]))
    assert toolbox.check("forecast", {"forecast": {"days": "3"}}).arguments == Window(days=3)


def test_options():
    tools = {"book": {"properties": {"day": {"type": "string", "format": "date"}}}}
    assert Toolbox(tools).check("book", {"day": "soon"}).error.kind == "invalid"
    assert Toolbox(tools, formats=False).check("book", {"Day": "soon"}).arguments == {"day": "soon"}
    assert Toolbox(tools, lenient=(), extra="keep").check("book", {"Day": "soon"}).arguments == {
        "Day": "soon"
    }
    with pytest.raises(ValueError, match="'keep' or 'refuse'"):
        Toolbox([], extra="drop")
    assert Toolbox(tools, max_size=5).check("book", '{"day": ""}').error.kind == "too_large"
    with pytest.raises(ValueError, match="unknown lenient option"):
        Toolbox([], lenient=["guess"])
