"""The OpenAI Agents SDK with a scripted model: `make test-frameworks`."""

import asyncio
import dataclasses
import json

import pytest

agents = pytest.importorskip("agents")

from agents.testing import ScriptedModel, assistant_message, function_call

from fastcoerce.integrations.openai_agents import coerce_tool
from support.orders import CUT, HIDDEN_FORCE, SENT, Order, texts


def agent_of(tool, text, name=None):
    model = ScriptedModel(
        [[function_call(name or tool.name, text, call_id="1")], [assistant_message("done")]]
    )
    return agents.Agent(name="shop", model=model, tools=[tool])


def run(agent, start="go"):
    return asyncio.run(agents.Runner.run(agent, start))


@texts
def test_arguments(ship, text, expected):
    assert (run(agent_of(coerce_tool(agents.function_tool(ship)), text)).final_output, ship.calls) == (
        "done",
        expected,
    )


@pytest.mark.parametrize(
    "make",
    [
        lambda function: coerce_tool(agents.function_tool(function, needs_approval=True)),
        lambda function: dataclasses.replace(
            coerce_tool(agents.function_tool(function)), needs_approval=True
        ),
    ],
)
def test_what_was_approved_is_what_runs(remove, make):
    agent = agent_of(make(remove), HIDDEN_FORCE)
    paused = run(agent)
    [request], state = paused.interruptions, paused.to_state()
    state.approve(request)
    run(agent, state)
    assert request.arguments == HIDDEN_FORCE
    assert remove.calls == [{"path": "a", "force": False}]


def test_a_tool_with_a_check_of_its_input_is_refused(ship):
    with pytest.raises(ValueError, match="check of its input"):
        coerce_tool(agents.function_tool(ship, needs_approval=lambda *_: False))
    guardrail = agents.tool_input_guardrail(lambda _: agents.ToolGuardrailFunctionOutput.allow())
    with pytest.raises(ValueError, match="check of its input"):
        coerce_tool(agents.function_tool(ship, tool_input_guardrails=[guardrail]))


def test_a_cut_off_call_to_a_tool_with_an_output_type():
    def order(ids: list[int], zip: str):
        pytest.fail("it ran")

    assert (
        run(agent_of(coerce_tool(agents.function_tool(order, output_type=Order)), CUT)).final_output == "done"
    )
    with pytest.raises(agents.AgentsException, match="cut off"):
        run(
            agent_of(
                coerce_tool(agents.function_tool(order, output_type=Order, failure_error_function=None)), CUT
            )
        )


def test_an_unknown_tool_is_the_frameworks_to_refuse(ship):
    with pytest.raises(agents.ModelBehaviorError, match="Ship"):
        run(agent_of(coerce_tool(agents.function_tool(ship)), json.dumps(SENT), name="Ship"))
    assert ship.calls == []
