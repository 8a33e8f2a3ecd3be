"""An agent's loop through the providers' own clients, against a server on this machine: `make test-frameworks`."""

import asyncio
import datetime
import inspect
import json
from decimal import Decimal

import pytest
from pydantic import BaseModel, ConfigDict, TypeAdapter

from fastcoerce import CoercionError, Parser, Toolbox
from support import providers
from support.model_server import serving
from support.providers import Said

anthropic, boto3, genai, openai = map(pytest.importorskip, ["anthropic", "boto3", "google.genai", "openai"])


class Place(BaseModel):
    city: str


def book(day: datetime.date, place: Place, nights: int = 1) -> dict:
    """Books a room.

    Args:
        day: The first night.
    """
    return {"until": day + datetime.timedelta(nights), "place": place}


async def refund(amount: Decimal) -> str:
    return f"paid {amount * 2}"


TOOLBOX = Toolbox([book, refund])
CALLS = Said(
    "Let me see.",
    (
        ("book", '{"day": "2026-03-03", "place": "{\\"city\\": \\"Oslo\\"}", "nights": "2"}'),
        ("book", '{"day": "soon", "place": {"city": "Oslo"}}'),
        ("refund", '{"amount": "19.90"}'),
    ),
)


async def awaited(value):
    return await value if inspect.isawaitable(value) else value


async def feed(stream, events):
    """Gives the events."""
    events = [event async for event in events] if hasattr(events, "__aiter__") else list(events)
    for event in events:
        stream.feed(event)
    return events


async def through_helper(manager, stream, final):
    if hasattr(manager, "__aenter__"):
        async with manager as events:
            await feed(stream, events)
            return await getattr(events, final)()
    with manager as events:
        await feed(stream, events)
        return getattr(events, final)()


class Chat:
    api, question = "openai-chat", {"role": "user", "content": "?"}

    def __init__(self, url, is_async):
        self.client = (openai.AsyncOpenAI if is_async else openai.OpenAI)(
            api_key="none", base_url=url, max_retries=0
        )

    async def ask(self, messages, tools, stream):
        """The response, and what the model has said as messages."""
        request, api = {"model": "m", "messages": messages, "tools": tools}, self.client.chat.completions
        response = await (
            through_helper(api.stream(**request), stream, "get_final_completion")
            if stream
            else awaited(api.create(**request))
        )
        return response, [response.choices[0].message]

    async def close(self):
        await awaited(self.client.close())


class Responses(Chat):
    api = "openai-responses"

    async def ask(self, messages, tools, stream):
        request, api = {"model": "m", "input": messages, "tools": tools}, self.client.responses
        response = await (
            through_helper(api.stream(**request), stream, "get_final_response")
            if stream
            else awaited(api.create(**request))
        )
        return response, response.output


class Anthropic(Chat):
    api = "anthropic"

    def __init__(self, url, is_async):
        self.client = (anthropic.AsyncAnthropic if is_async else anthropic.Anthropic)(
            api_key="none", base_url=url, max_retries=0
        )

    async def ask(self, messages, tools, stream):
        request, api = (
            {"model": "m", "max_tokens": 9, "messages": messages, "tools": tools},
            self.client.messages,
        )
        response = await (
            through_helper(api.stream(**request), stream, "get_final_message")
            if stream
            else awaited(api.create(**request))
        )
        return response, [{"role": "assistant", "content": response.content}]


class Gemini:
    api, question = "gemini", {"role": "user", "parts": [{"text": "?"}]}

    def __init__(self, url, is_async):
        self.owner = genai.Client(api_key="none", vertexai=False, http_options={"base_url": url})
        self.client = self.owner.aio if is_async else self.owner

    async def ask(self, messages, tools, stream):
        request = {"model": "m", "contents": messages, "config": {"tools": tools}}
        if stream:
            parts = await feed(stream, await awaited(self.client.models.generate_content_stream(**request)))
        else:
            parts = [await awaited(self.client.models.generate_content(**request))]
        return parts[0], [part.candidates[0].content for part in parts]

    async def close(self):
        await self.owner.aio.aclose()
        self.owner.close()


class Bedrock(Chat):
    """It has no async client, so its requests are made on a thread."""

    api, question = "bedrock", {"role": "user", "content": [{"text": "?"}]}

    def __init__(self, url, is_async):
        keys = {"aws_access_key_id": "none", "aws_secret_access_key": "none"}
        self.client = boto3.client("bedrock-runtime", "us-east-1", endpoint_url=url, **keys)

    async def ask(self, messages, tools, stream):
        request = {"modelId": "m", "messages": messages, "toolConfig": {"tools": tools}}
        response = await asyncio.to_thread(
            self.client.converse_stream if stream else self.client.converse, **request
        )
        if not stream:
            return response, [response["output"]["message"]]
        await feed(stream, response["stream"])
        uses = [
            {"toolUse": {"toolUseId": call.id, "name": call.name, "input": {}}}
            for call in stream.snapshot().calls
        ]
        return None, [{"role": "assistant", "content": uses}]


CLIENTS = [Chat, Responses, Anthropic, Gemini, Bedrock]


async def run_agent(client, is_streamed):
    messages = [client.question]
    try:
        while True:
            stream = TOOLBOX.stream() if is_streamed else None
            response, said = await client.ask(messages, TOOLBOX.definitions(client.api), stream)
            turn = stream.finish() if stream else TOOLBOX.read(response)
            if not turn.calls:
                return turn.text
            messages += said
            messages += turn.result_messages([call.error or await awaited(call.run()) for call in turn.calls])
    finally:
        await client.close()


@pytest.mark.parametrize("is_async", [False, True], ids=["sync", "async"])
@pytest.mark.parametrize("is_streamed", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("client", CLIENTS)
def test_the_loop(client, is_streamed, is_async):
    with serving(CALLS, Said("Booked.")) as server:
        assert asyncio.run(run_agent(client(server.url, is_async), is_streamed)) == "Booked."
    first, second = map(json.dumps, server.requests)
    assert "Books a room." in first
    assert "The first night." in first
    assert json.dumps('{"until": "2026-03-05", "place": {"city": "Oslo"}}') in second
    assert "/day: Input should be a valid date" in second
    assert '"paid 39.80"' in second


def test_the_server_refuses_a_call_that_is_not_answered():
    with serving(CALLS, Said()) as server, openai.OpenAI(api_key="none", base_url=server.url) as client:
        response = client.chat.completions.create(model="m", messages=[Chat.question])
        results = TOOLBOX.read(response).result_messages(["a", "b", "c"])
        with pytest.raises(openai.BadRequestError):
            client.chat.completions.create(model="m", messages=[response.choices[0].message, *results[1:]])


@pytest.mark.parametrize(
    "bad", [Said('{"city": 1.5}'), Said(calls=(("Place", "{}"), ("other", "{}")))], ids=["text", "calls"]
)
@pytest.mark.parametrize("client", CLIENTS)
def test_asking_again(client, bad):
    async def extract(client):
        parser, tools = (
            Parser(Place, tool="Place" if bad.calls else None),
            Toolbox([Place]).definitions(client.api),
        )
        response, said = await client.ask([client.question], tools, None)
        with pytest.raises(CoercionError) as caught:
            parser.parse(response)
        response, _ = await client.ask([client.question, *said, *caught.value.retry_messages()], tools, None)
        await client.close()
        return Parser(Place).parse(response)

    with serving(bad, Said('{"city": "Oslo"}')) as server:
        assert asyncio.run(extract(client(server.url, False))) == Place(city="Oslo")
    assert json.dumps(server.requests[1]).count("/city") == 1


def check(wanted, value):
    """An SDK's `Iterable` is validated only as it is read."""
    adapter = TypeAdapter(list[wanted], config=ConfigDict(arbitrary_types_allowed=True))
    assert json.loads(adapter.dump_json(adapter.validate_python(value), warnings=False)) == value


def test_the_sdks_types_take_the_definitions():
    from mcp.types import Tool

    check(openai.types.chat.ChatCompletionFunctionToolParam, TOOLBOX.definitions("openai-chat"))
    check(openai.types.responses.FunctionToolParam, TOOLBOX.definitions("openai-responses"))
    check(anthropic.types.ToolParam, TOOLBOX.definitions("anthropic"))
    for api, wanted in {"gemini": genai.types.Tool, "mcp": Tool}.items():
        objects = list(map(wanted.model_validate, TOOLBOX.definitions(api)))
        assert Toolbox(objects).definitions("bedrock") == TOOLBOX.definitions("bedrock")


@pytest.mark.parametrize(
    ("item", "result"),
    [
        ({"type": "function_call", "name": "f", "caller": {"type": "program", "caller_id": "p"}}, "ok"),
        ({"type": "custom_tool_call", "name": "f", "input": "x"}, "ok"),
        ({"type": "shell_call", "action": {}}, "ok"),
        ({"type": "shell_call", "action": {}}, OSError("no")),
        (
            {"type": "shell_call", "action": {}},
            [{"stdout": "", "stderr": "", "outcome": {"type": "timeout"}}],
        ),
        ({"type": "apply_patch_call", "operation": {}}, OSError("no")),
        ({"type": "computer_call", "action": {}}, {"type": "computer_screenshot", "file_id": "f"}),
    ],
)
def test_openais_own_tools_are_answered_in_their_own_forms(item, result):
    turn = TOOLBOX.read(providers.responses(Said()) | {"output": [item | {"call_id": "c"}]})
    (answer,) = turn.result_messages([result])
    check(openai.types.responses.ResponseInputItemParam, [answer])
    assert (answer["type"], answer["call_id"], answer.get("caller")) == (
        item["type"] + "_output",
        "c",
        item.get("caller"),
    )


def test_frameworks_take_their_messages():
    import ollama
    from langchain_core.messages import AIMessage, convert_to_messages
    from pydantic_ai.messages import ModelMessagesTypeAdapter, ModelResponse, ToolCallPart

    def answers(response):
        return TOOLBOX.read(response).result_messages([KeyError("k")])

    (message,) = convert_to_messages(
        answers(AIMessage("", tool_calls=[{"name": "f", "args": {}, "id": "c"}]))
    )
    assert (message.tool_call_id, message.status, message.content) == ("c", "error", "KeyError: 'k'")
    (request,) = ModelMessagesTypeAdapter.validate_python(
        answers(ModelResponse([ToolCallPart("f", {}, "c")]))
    )
    assert (request.parts[0].tool_call_id, request.parts[0].outcome) == ("c", "failed")
    (message,) = map(ollama.Message.model_validate, answers(providers.ollama(Said(calls=[("f", "{}")]))))
    assert (message.tool_name, message.content) == ("f", "Error: KeyError: 'k'")


def test_a_parser_beside_an_sdks_strict_mode():
    class Count(BaseModel):
        count: int

    for stop, expected in {"normal": Count(count=2), "length": "truncated"}.items():
        with (
            serving(Said('{"count": 2}', stop=stop)) as server,
            anthropic.Anthropic(api_key="none", base_url=server.url) as client,
        ):
            parser = Parser(Count)
            output = {"format": {"type": "json_schema", "schema": anthropic.transform_schema(parser.schema)}}
            response = client.messages.create(
                model="m", max_tokens=9, messages=[Chat.question], output_config=output
            )
        assert server.requests[0]["output_config"]["format"]["schema"]["additionalProperties"] is False
        report = parser.explain(response)
        assert (report.value if report.ok else report.errors[0].kind) == expected
