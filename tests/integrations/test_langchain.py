"""LangChain with a scripted model: `make test-frameworks`."""

import asyncio
import json
from typing import Annotated

import pytest

pytest.importorskip("langchain")

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.agents.structured_output import ProviderStrategy, StructuredOutputValidationError, ToolStrategy
from langchain.tools import InjectedState, ToolRuntime, tool
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, message_chunk_to_message
from langchain_core.tools import BaseTool, Tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic import BaseModel, Field, v1

from fastcoerce.integrations.langchain import CoerceMiddleware
from support.orders import CUT, HIDDEN_FORCE, MENDED, ORDER, SECOND, SENT, Order, texts

both_ways = pytest.mark.parametrize("is_async", [False, True])


class Model(GenericFakeChatModel):
    def bind_tools(self, *_, **__):
        return self


def run(replies, tools=(), is_async=False, **options):
    agent = create_agent(
        Model(messages=iter([*replies, "done"])), tools, middleware=[CoerceMiddleware()], **options
    )
    start = {"messages": ["go"]}
    return asyncio.run(agent.ainvoke(start)) if is_async else agent.invoke(start)


def streamed(name, *texts, content="", **metadata):
    """As LangChain adds up a stream, in which it completes what is cut off."""
    calls = [
        {"name": name, "args": text, "id": f"{at}-{len(text)}", "index": at} for at, text in enumerate(texts)
    ]
    return message_chunk_to_message(
        AIMessageChunk(content, tool_call_chunks=calls, response_metadata=metadata)
    )


@texts
@both_ways
def test_arguments(ship, text, expected, is_async):
    call = {"id": "1", "type": "function", "function": {"name": "ship", "arguments": text}}
    run([AIMessage("", additional_kwargs={"tool_calls": [call]})], [ship], is_async)
    assert ship.calls == expected


@both_ways
@pytest.mark.parametrize(
    "sign",
    [
        {"finish_reason": "length"},
        {"finish_reason": "content_filter"},
        {"stop_reason": "model_context_window_exceeded"},
        {"stop_reason": "refusal"},
        {"stopReason": "guardrail_intervened"},
        {"stopReason": "content_filtered"},
        {"finish_reason": "a_new_word", "normalized_finish_reason": "context_exceeded"},
        {"content": [{"type": "tool_use", "id": f"0-{len(CUT)}", "partial_json": CUT}]},
        {"content": [{"type": "tool_use", "id": f"0-{len(CUT)}", "input": CUT}]},
    ],
    ids=str,
)
def test_a_call_that_was_cut_off_and_completed_does_not_run(ship, sign, is_async):
    reply = streamed("ship", CUT, **sign)
    assert reply.tool_calls[0]["args"]["zip"] == "101"
    assert (run([reply], [ship], is_async)["messages"][2].status, ship.calls) == ("error", [])


@pytest.mark.parametrize(
    "metadata",
    [{"stop_reason": "tool_use"}, {"finish_reason": "a_new_word", "normalized_finish_reason": "tool_call"}],
)
def test_a_whole_call_runs(ship, metadata):
    run([streamed("ship", json.dumps(SENT), **metadata)], [ship])
    assert ship.calls == MENDED


@pytest.mark.parametrize(("first", "expected"), [(json.dumps(SENT), MENDED), (repr(SENT), [])])
def test_under_a_token_limit_only_a_call_that_is_known_not_to_be_the_last_runs(ship, first, expected):
    run([streamed("ship", first, CUT, finish_reason="length")], [ship])
    assert ship.calls == expected


def test_a_key_that_the_tool_reads_by_its_alias_stays():
    class Search(BaseModel):
        max_results: int = Field(10, alias="maxResults")

    @tool(args_schema=Search)
    def search(max_results):
        """Searches."""
        return repr(max_results)

    assert run([streamed("search", '{"maxResults": "3"}')], [search])["messages"][2].content == "3"


class Echo(BaseTool):
    name: str = "echo"
    description: str = "Echoes."

    def _run(self, zip: str) -> str:
        return repr(zip)


@pytest.mark.parametrize(
    "echo",
    [
        Echo(),
        Echo(args_schema={"type": "object", "properties": {"zip": {"type": "string"}}}),
        Echo(args_schema=v1.create_model("Echo", zip=(v1.StrictStr, ...))),
    ],
)
def test_each_way_to_give_a_tool_its_schema(echo):
    assert run([streamed("echo", '{"zip": 1}')], [echo])["messages"][2].content == "'1'"


def test_a_tool_that_takes_one_string():
    assert (
        run([streamed("shout", '{"__arg1": "a"}')], [Tool("shout", str.upper, "Shouts.")])["messages"][
            2
        ].content
        == "A"
    )


def test_injected_arguments_are_no_part_of_the_schema():
    def count(zip: str, runtime: ToolRuntime, state: Annotated[dict, InjectedState]) -> str:
        """Counts."""
        return f"{zip!r} {len(state['messages'])}"

    messages = run([streamed("count", '{"zip": 1, "State": 2}')], [count])["messages"]
    assert (messages[1].tool_calls[0]["args"], messages[2].content) == ({"zip": "1", "State": 2}, "'1' 2")


@pytest.mark.parametrize("order", [1, -1])
def test_what_was_approved_is_what_runs(remove, order):
    middleware = [CoerceMiddleware(), HumanInTheLoopMiddleware({"remove": True})][::order]
    model = Model(messages=iter([streamed("remove", HIDDEN_FORCE), "done"]))
    agent, thread = (
        create_agent(model, [remove], middleware=middleware, checkpointer=InMemorySaver()),
        {"configurable": {"thread_id": "1"}},
    )
    [request] = agent.invoke({"messages": ["go"]}, thread)["__interrupt__"][0].value["action_requests"]
    agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), thread)
    assert remove.calls == [request["args"]] == [{"path": "a", "force": True}]


@both_ways
@pytest.mark.parametrize("wanted", [Order, ToolStrategy(Order), ToolStrategy(Order, handle_errors=False)])
def test_a_structured_response_by_a_call(wanted, is_async):
    state = run([streamed("Order", json.dumps(SENT))], is_async=is_async, response_format=wanted)
    assert state["structured_response"] == Order(**ORDER)
    assert [message.type for message in state["messages"]] == ["human", "ai", "tool"]


@pytest.mark.parametrize(
    "first", [streamed("Order", CUT, finish_reason="length"), streamed("Order", '{"ids": {}}')]
)
def test_a_structured_response_that_is_cut_off_or_does_not_fit_is_asked_for_again(first):
    assert (
        run([first, streamed("Order", SECOND)], response_format=ToolStrategy(Order))[
            "structured_response"
        ].zip
        == "second"
    )
    with pytest.raises(StructuredOutputValidationError):
        run([first], response_format=ToolStrategy(Order, handle_errors=False))


def test_a_structured_response_as_text():
    assert run([AIMessage(json.dumps(SENT))], response_format=ProviderStrategy(Order))[
        "structured_response"
    ] == Order(**ORDER)
    for reply in (AIMessage(SECOND, response_metadata={"finish_reason": "length"}), AIMessage("No.")):
        with pytest.raises(StructuredOutputValidationError):
            run([reply], response_format=ProviderStrategy(Order))


def test_an_unknown_tool_is_the_frameworks_to_refuse(ship):
    answer = run([streamed("Ship", json.dumps(SENT))], [ship])["messages"][2]
    assert (answer.status, "not a valid tool" in answer.content, ship.calls) == ("error", True, [])
