"""Functions as tools, their definitions, and what goes back to the model."""

import datetime
import enum
import functools
import json
import pickle
import socket
from collections.abc import Callable
from decimal import Decimal
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel, Field

from fastcoerce import CoercionError, Parser, SchemaError, Toolbox
from support import providers
from support.providers import PROVIDERS, Said
from support.responses import WEATHER, fed

APIS = ["openai-chat", "openai-responses", "anthropic", "gemini", "bedrock", "mcp"]


class Size(enum.Enum):
    SMALL = "small"


class Node(BaseModel):
    """A tree."""

    children: list["Node"] = []


def order(
    at: "datetime.datetime",
    total: Decimal,
    size: Size = Size.SMALL,
    *,
    model_config: int = Field(2, gt=0),
    _schema=None,
) -> "Unknown":  # noqa: F821
    return at, total, size, model_config


def google(days: int):
    """Waits.

    At length.

    Args:
        days: How long.
    """


def numpy(days: int):
    """Waits.

    At length.

    Parameters
    ----------
    days : int
        How long.
    """


def sphinx(days: int):
    """Waits.

    At length.

    :param days: How long.
    :returns: Nothing.
    """


def turn_of(toolbox, *calls, provider=providers.chat, **options):
    return toolbox.read(provider(Said(calls=calls)), **options)


def test_arguments_have_their_declared_types():
    call = Toolbox([order]).check("order", '{"At": "2026-03-03T10:00", "total": 19.90}')
    at = datetime.datetime(2026, 3, 3, 10)
    assert call.arguments == {"at": at, "total": Decimal("19.90"), "model_config": 2}
    assert repr(call.run()) == repr((at, Decimal("19.90"), Size.SMALL, 2))
    assert call._replace(arguments=call.arguments | {"model_config": 7}).run()[-1] == 7
    assert pickle.loads(pickle.dumps(call)).run() == call.run()


@pytest.mark.parametrize("arguments", ['{"n": 0}', '{"n": 1, "m": 2}', '{"n": 1', "{}", '{"n": 1, "n": 2}'])
def test_only_run_calls_a_function_and_never_with_an_error(arguments):
    ran = []
    toolbox = Toolbox({"note": (lambda n=Field(gt=0): ran.append(n))})  # noqa: B008
    bad, good = turn_of(toolbox, ("note", arguments), ("note", '{"n": 1}')).calls
    with pytest.raises(CoercionError) as caught:
        bad.run()
    assert (caught.value, ran) == (bad.error, [])
    good.run()
    assert ran == [1]


def test_a_snapshot_does_not_run():
    stream = fed(Toolbox([google]), providers.chat_events(Said(calls=[("google", '{"days": 1}')])))
    with pytest.raises(CoercionError, match="still coming"):
        stream.snapshot().calls[0].run()
    with pytest.raises(ValueError, match="only a whole turn"):
        stream.snapshot().result_messages(["x"])


def test_a_functions_exception_is_the_callers():
    with pytest.raises(ZeroDivisionError):
        Toolbox({"f": lambda: 1 / 0}).check("f", {}).run()
    with pytest.raises(TypeError, match="'Node' is no function"):
        Toolbox([Node]).check("Node", {}).run()


def test_what_is_bound_is_not_the_models_to_give():
    class Shop:
        def pay(self, user: str, amount: int):
            return user, amount

        def __call__(self, amount: int):
            """Charges."""
            return amount

    toolbox = Toolbox([functools.partial(Shop().pay, user="me"), Shop(), functools.lru_cache(google)])
    assert toolbox.check("pay", {"amount": "1"}).run() == ("me", 1)
    assert toolbox.check("pay", {"amount": 1, "user": "you"}).error.kind == "invalid"
    assert toolbox.check("Shop", {"amount": "1"}).run() == 1
    assert [tool.get("description", "")[:6] for tool in toolbox.definitions("mcp")] == [
        "",
        "Charge",
        "Waits.",
    ]


def with_type(annotation):
    def tool(fine: int, odd):
        pass

    tool.__annotations__["odd"] = annotation
    return tool


@pytest.mark.parametrize(
    "function",
    [
        lambda fine, *odd: None,
        lambda fine, **odd: None,
        lambda odd, /, fine: None,
        *map(with_type, [socket.socket, list[socket.socket], Callable[[], int], "Missing", "not a type"]),
    ],
)
def test_a_function_that_cannot_be_a_tool(function):
    with pytest.raises(SchemaError, match=r"tool 'mine': .*parameter 'odd'"):
        Toolbox({"mine": function})


def test_each_tool_needs_a_name_of_its_own():
    with pytest.raises(SchemaError, match="two different tools are called 'google'"):
        Toolbox([google, {"name": "google", "input_schema": WEATHER}])
    with pytest.raises(SchemaError, match="has no name"):
        Toolbox([lambda: None])


@pytest.mark.parametrize("function", [google, numpy, sphinx])
def test_a_docstring_describes(function):
    (tool,) = Toolbox([function]).definitions("anthropic")
    assert tool["description"] == "Waits.\n\nAt length."
    assert tool["input_schema"]["properties"]["days"]["description"] == "How long."


@pytest.mark.parametrize("api", APIS)
def test_definitions_are_read_back_the_same(api):
    weather = {"name": "weather", "description": "Looks out.", "input_schema": WEATHER}
    toolbox = Toolbox([order, google, Node, weather, {"type": "function", "function": {"name": "anything"}}])
    written = json.loads(json.dumps(toolbox.definitions(api)))
    assert Toolbox(written).definitions("mcp") == toolbox.definitions("mcp")
    assert pickle.loads(pickle.dumps(toolbox)).definitions(api) == written
    tools = toolbox.definitions("mcp")
    assert [tool.get("description", "")[:5] for tool in tools] == ["", "Waits", "A tre", "Looks", ""]
    assert {tool["inputSchema"]["type"] for tool in tools} == {"object"}
    assert tools[0]["inputSchema"]["properties"]["size"]["default"] == "small"


@pytest.mark.parametrize(
    ("api", "own"),
    [
        ("openai-responses", {"type": "web_search"}),
        ("openai-responses", {"type": "custom", "name": "sql"}),
        ("anthropic", {"type": "bash_20250124", "name": "bash"}),
        ("gemini", {"google_search": {}}),
        ("bedrock", {"cachePoint": {"type": "default"}}),
    ],
)
def test_a_providers_own_tool_is_not_lost(api, own):
    toolbox = Toolbox([google, own])
    assert toolbox.definitions(api)[1:] == [own]
    with pytest.raises(ValueError, match="has no form for mcp"):
        toolbox.definitions("mcp")


def test_a_definition_keeps_its_settings_and_is_a_copy():
    strict = {"name": "weather", "input_schema": WEATHER, "strict": True}
    toolbox = Toolbox([strict])
    toolbox.definitions("anthropic")[0].clear()
    assert toolbox.definitions("anthropic") == [strict]
    assert Toolbox({"w": strict}).definitions("mcp") == [{"name": "w", "inputSchema": WEATHER}]
    with pytest.raises(ValueError, match="api must be one of"):
        toolbox.definitions("openai")


@pytest.mark.parametrize(("whole", "events"), PROVIDERS.values(), ids=PROVIDERS)
def test_results_stay_text(whole, events):
    said, toolbox = Said(calls=[("google", '{"days": 1}')] * 4), Toolbox([google])
    results = ['{"error": "${x}"}', {"on": datetime.date(2026, 3, 3), "é": Size.SMALL}, None, TimeoutError()]
    messages = toolbox.read(whole(said)).result_messages(iter(results))
    assert fed(toolbox, events(said)).finish().result_messages(results) == messages
    written = json.dumps(messages)
    for text in ['{"error": "${x}"}', '{"on": "2026-03-03", "é": "small"}', "null"]:
        assert json.dumps(text) in written
    assert 'TimeoutError"' in written
    assert [written.count(f'"call_{number}"') for number in range(4)] == [1] * 4


def test_older_and_newer_formats():
    message = {"role": "assistant", "function_call": {"name": "google", "arguments": "{}"}}
    turn = Toolbox([google]).read({"choices": [{"message": message}]})
    assert turn.result_messages(["x"]) == [{"role": "function", "name": "google", "content": "x"}]
    step = {"type": "function_call", "id": "c", "name": "Google", "arguments": {}}
    turn = Toolbox([google]).read({"id": "i", "status": "requires_action", "steps": [step]})
    assert turn.result_messages(["x"]) == [
        {"type": "function_result", "call_id": "c", "name": "Google", "result": "x", "is_error": False}
    ]


def test_results_that_cannot_be_sent():
    async def later():
        pass

    turn, coroutine = turn_of(Toolbox([google]), ("google", "{}")), later()
    for results, error, words in [
        ([], ValueError, "each of 1 calls, not 0"),
        ([1, 2], ValueError, "not 2"),
        ("x", TypeError, "a list"),
        ([coroutine], TypeError, "'google' has not been awaited"),
        ([object()], TypeError, "cannot be written as JSON"),
    ]:
        with pytest.raises(error, match=words):
            turn.result_messages(results)
    coroutine.close()
    assert turn_of(Toolbox([google]), provider=providers.anthropic).result_messages([]) == []


@pytest.mark.parametrize(
    ("reply", "retryable"),
    [
        ('{"city": []}', True),
        ("No idea.", True),
        ('{"city": "a"} {"city": "b"}', True),
        ('{"city": ', False),
        (providers.chat(Said('{"city": ')), True),
        (providers.chat(Said('{"city": ', stop="length")), False),
        (providers.chat(Said(stop="filter")), False),
        ({"error": {"message": "busy", "type": "server_error"}}, False),
    ],
)
def test_whether_asking_again_can_help(reply, retryable):
    with pytest.raises(CoercionError) as caught:
        Parser(WEATHER).parse(reply)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.retryable, error.retry_messages()) == (retryable, [{"role": "user", "content": str(error)}])


def test_a_context_reaches_validators():
    scaled = Annotated[int, AfterValidator(lambda value, info: value * info.context["by"])]

    def scale(n: scaled):
        return n

    parser, toolbox, context = Parser(list[scaled]), Toolbox([scale]), {"by": 10}
    assert parser.parse("['1']", context=context) == parser.explain("[1]", context=context).value == [10]
    stream = parser.stream(context=context)
    stream.feed("[1]")
    assert stream.items() == stream.finish() == [10]
    assert turn_of(toolbox, ("scale", '{"n": 2}'), context=context).calls[0].run() == 20
    assert toolbox.check("scale", {"n": 2}, context=context).run() == 20
    stream = toolbox.stream(context=context)
    for event in providers.chat_events(Said(calls=[("scale", '{"n": 2}')])):
        stream.feed(event)
    assert stream.finish().calls[0].run() == 20
