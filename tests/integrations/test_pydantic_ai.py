"""Pydantic AI with a scripted model: `make test-frameworks`."""

import asyncio
import itertools
import json

import pytest

pytest.importorskip("pydantic_ai")

from pydantic_ai import (
    Agent,
    CallDeferred,
    DeferredToolRequests,
    DeferredToolResults,
    ExternalToolset,
    ModelResponse,
    PromptedOutput,
    TextPart,
    ThinkingPart,
    Tool,
    ToolCallPart,
    UnexpectedModelBehavior,
)
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

from fastcoerce import Parser, Toolbox
from fastcoerce.integrations.pydantic_ai import CoerceArguments
from support.orders import HIDDEN_FORCE, MENDED, ORDER, SECOND, SENT, Order, texts

DEFERRED = [str, DeferredToolRequests]


def agent_of(*parts, finish_reason=None, **options):
    """Its model sends each part in turn, and then says "done". `finish_reason` is that of the first."""
    responses = [
        ModelResponse([part], finish_reason=None if at else finish_reason) for at, part in enumerate(parts)
    ]
    script = itertools.chain(responses, (ModelResponse([TextPart("done")]) for _ in range(9)))
    return Agent(FunctionModel(lambda *_: next(script)), capabilities=[CoerceArguments()], **options)


def run(agent):
    return asyncio.run(agent.run("go"))


@texts
def test_arguments(ship, text, expected):
    assert (run(agent_of(ToolCallPart("ship", text), tools=[ship])).output, ship.calls) == ("done", expected)


@pytest.mark.parametrize("reason", ["length", "content_filter", "error"])
def test_a_call_that_looks_whole_does_not_run_after_an_early_stop(ship, reason):
    assert (
        run(agent_of(ToolCallPart("ship", ORDER), finish_reason=reason, tools=[ship])).output,
        ship.calls,
    ) == ("done", [])


def test_a_streamed_call(ship):
    async def stream(messages, _):
        for piece in (
            ["done"]
            if len(messages) > 1
            else [{0: DeltaToolCall("ship")}, {0: DeltaToolCall(json_args=json.dumps(SENT))}]
        ):
            yield piece

    async def streamed():
        async with Agent(
            FunctionModel(stream_function=stream), tools=[ship], capabilities=[CoerceArguments()]
        ).run_stream("go") as result:
            return await result.get_output()

    assert (asyncio.run(streamed()), ship.calls) == ("done", MENDED)


def test_a_streamed_structured_output():
    async def stream(*_):
        for piece in ({0: DeltaToolCall("final_result")}, {0: DeltaToolCall(json_args=json.dumps(SENT))}):
            yield piece

    async def streamed():
        async with Agent(
            FunctionModel(stream_function=stream), output_type=Order, capabilities=[CoerceArguments()]
        ).run_stream("go") as result:
            return await result.get_output()

    assert asyncio.run(streamed()) == Order(**ORDER)


def test_what_was_approved_is_what_runs(remove):
    agent = agent_of(
        ToolCallPart("remove", HIDDEN_FORCE),
        tools=[Tool(remove, requires_approval=True)],
        output_type=DEFERRED,
    )
    paused = run(agent)
    [request] = paused.output.approvals
    answer = DeferredToolResults(approvals={request.tool_call_id: True})
    asyncio.run(agent.run(message_history=paused.all_messages(), deferred_tool_results=answer))
    assert remove.calls == [request.args_as_dict()] == [{"path": "a", "force": True}]


@pytest.mark.parametrize(("reason", "expected"), [(None, ORDER), ("content_filter", json.loads(SECOND))])
@pytest.mark.parametrize(
    ("part", "output_type"),
    [(lambda text: ToolCallPart("final_result", text), Order), (TextPart, PromptedOutput(Order))],
)
def test_a_structured_output(part, output_type, reason, expected):
    agent = agent_of(part(json.dumps(SENT)), part(SECOND), finish_reason=reason, output_type=output_type)
    assert run(agent).output.model_dump() == expected


@pytest.mark.parametrize("is_external", [True, False])
@pytest.mark.parametrize(("reason", "expected"), [(None, [ORDER]), ("length", [])])
def test_a_call_that_the_application_runs(is_external, reason, expected):
    def later(ids: list[int], zip: str) -> str:
        raise CallDeferred

    tool = Tool(later, name="ship")
    options = {"toolsets": [ExternalToolset([tool.tool_def])]} if is_external else {"tools": [tool]}
    agent = agent_of(ToolCallPart("ship", SENT), finish_reason=reason, output_type=DEFERRED, **options)
    if is_external and reason:
        # An external tool has no retries.
        with pytest.raises(UnexpectedModelBehavior, match="retries"):
            run(agent)
        return
    output = run(agent).output
    assert [call.args_as_dict() for call in getattr(output, "calls", [])] == expected


def test_an_unknown_tool_is_the_frameworks_to_refuse(ship):
    result = run(agent_of(ToolCallPart("Ship", SENT), tools=[ship]))
    assert (ship.calls, "Unknown tool" in str(result.all_messages()[2])) == ([], True)


def test_its_responses_are_read_like_any_other():
    response = ModelResponse(
        [ThinkingPart(SECOND), TextPart(json.dumps(SENT)), ToolCallPart("Order", SENT, "1")]
    )
    assert (
        Parser(Order).parse(response) == Toolbox([Order]).read(response).calls[0].arguments == Order(**ORDER)
    )
