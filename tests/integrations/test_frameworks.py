"""The adapters and the proxy, with the real frameworks and a scripted model: `make test-frameworks`."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.helpers import run_script

os.environ.update(
    OPENAI_AGENTS_DISABLE_TRACING="1",
    LANGSMITH_TRACING="false",
    OTEL_SDK_DISABLED="true",
    FASTMCP_CHECK_FOR_UPDATES="off",
)
agents, fastmcp, mcp, _, pydantic_ai = map(
    pytest.importorskip, ["agents", "fastmcp", "mcp", "langchain", "pydantic_ai"]
)

GIT_SERVER = Path(sys.prefix, "git-server", "bin", "mcp-server-git")
# No framework takes these by itself: a list as text, and a number for a string.
SENT, MENDED = {"ids": '["1", 2]', "zip": 10115}, [([1, 2], "10115", 5)]
TEXTS = [
    (json.dumps(SENT), MENDED),
    (repr(SENT), MENDED),
    ('{"ids": [1, 2], "zip": "101', []),
    ('{"ids": "[1, 2", "zip": "1"}', []),
]
texts = pytest.mark.parametrize(("text", "expected"), TEXTS)


@pytest.fixture
def ship():
    def ship(ids: list[int], zip: str, days: int = 5) -> str:
        """Ships orders."""
        ship.calls.append((ids, zip, days))
        return "shipped"

    ship.calls = []
    return ship


def test_the_core_imports_no_framework():
    assert (
        run_script(
            "import sys, fastcoerce.integrations; print('mcp' in sys.modules, 'pydantic' in sys.modules)"
        )
        == "False False\n"
    )


def test_mcp(ship):
    from mcp.server.mcpserver import MCPServer

    from fastcoerce.integrations.mcp import CoerceMiddleware

    server = MCPServer("shop")
    server.add_tool(ship)

    async def fails(name, arguments):
        async with mcp.Client(server) as client:
            return (await client.call_tool(name, arguments)).is_error

    assert asyncio.run(fails("ship", SENT))
    server.middleware.append(CoerceMiddleware(server))
    assert not asyncio.run(fails("ship", SENT))
    assert asyncio.run(fails("ship", {"ids": "[1, 2", "zip": "1"}))
    assert ship.calls == MENDED
    with pytest.raises(ValueError, match="nope"):
        CoerceMiddleware(server, lenient=["nope"])


@pytest.mark.parametrize("behind_proxy", [False, True])
def test_fastmcp(ship, behind_proxy):
    from fastmcp.server import create_proxy

    from fastcoerce.integrations.fastmcp import CoerceMiddleware

    server = fastmcp.FastMCP("shop", tools=[ship])
    server = create_proxy(server) if behind_proxy else server

    async def fails(name, arguments):
        async with fastmcp.Client(server) as client:
            return (await client.call_tool(name, arguments, raise_on_error=False)).is_error

    assert asyncio.run(fails("ship", SENT))
    server.add_middleware(CoerceMiddleware())
    assert not asyncio.run(fails("ship", SENT))
    assert asyncio.run(fails("ship", {"ids": "[1, 2", "zip": "1"}))
    assert ship.calls == MENDED


@texts
def test_pydantic_ai(ship, text, expected):
    from pydantic_ai.models.function import FunctionModel

    from fastcoerce.integrations.pydantic_ai import CoerceArguments

    script = iter([pydantic_ai.ToolCallPart("ship", text), pydantic_ai.TextPart("done")])
    model = FunctionModel(lambda *_: pydantic_ai.ModelResponse([next(script)]))
    agent = pydantic_ai.Agent(model, tools=[ship], capabilities=[CoerceArguments()])
    assert (asyncio.run(agent.run("go")).output, ship.calls) == ("done", expected)


@texts
def test_openai_agents(ship, text, expected):
    from agents.testing import ScriptedModel, assistant_message, function_call

    from fastcoerce.integrations.openai_agents import coerce_tool

    model = ScriptedModel([[function_call("ship", text, call_id="1")], [assistant_message("done")]])
    agent = agents.Agent(name="shop", model=model, tools=[coerce_tool(agents.function_tool(ship))])
    assert (asyncio.run(agents.Runner.run(agent, "go")).final_output, ship.calls) == ("done", expected)


def test_openai_agents_never_runs_other_arguments_than_were_approved(ship):
    from fastcoerce.integrations.openai_agents import coerce_tool

    with pytest.raises(ValueError, match="check of its input"):
        coerce_tool(agents.function_tool(ship, needs_approval=lambda *_: False))


def run_langchain(ship, message, is_async):
    from langchain.agents import create_agent
    from langchain_core.language_models import GenericFakeChatModel

    from fastcoerce.integrations.langchain import CoerceMiddleware

    class Model(GenericFakeChatModel):
        def bind_tools(self, *_, **__):
            return self

    agent = create_agent(Model(messages=iter([message, "done"])), [ship], middleware=[CoerceMiddleware()])
    start = {"messages": ["go"]}
    return (asyncio.run(agent.ainvoke(start)) if is_async else agent.invoke(start))["messages"]


@texts
@pytest.mark.parametrize("is_async", [False, True])
def test_langchain(ship, text, expected, is_async):
    from langchain_core.messages import AIMessage

    call = {"id": "1", "type": "function", "function": {"name": "ship", "arguments": text}}
    run_langchain(ship, AIMessage("", additional_kwargs={"tool_calls": [call]}), is_async)
    assert ship.calls == expected


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize(
    "sign",
    [
        {"content": "", "response_metadata": {"finish_reason": "length"}},
        {"content": [{"type": "tool_use", "id": "1", "partial_json": TEXTS[2][0]}]},
    ],
)
def test_langchain_when_its_stream_has_closed_what_was_cut_off(ship, sign, is_async):
    from langchain_core.messages import AIMessageChunk, message_chunk_to_message

    chunk = AIMessageChunk(
        tool_call_chunks=[{"name": "ship", "args": TEXTS[2][0], "id": "1", "index": 0}], **sign
    )
    assert chunk.tool_calls[0]["args"]["zip"] == "101"
    messages = run_langchain(ship, message_chunk_to_message(chunk), is_async)
    assert (ship.calls, "cut off" in messages[2].content) == ([], True)


@pytest.mark.skipif(not GIT_SERVER.exists(), reason="`make test-frameworks` installs the server")
def test_the_proxy_in_front_of_a_real_server(tmp_path):
    git = ["git", "-C", tmp_path, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run([*git, "init", "-q"], check=True)
    for message in ("older", "newer"):
        subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", message], check=True)

    async def log(command, *arguments):
        server = mcp.StdioServerParameters(command=command, args=list(arguments))
        async with (
            mcp.stdio_client(server, errlog=sys.__stderr__) as streams,
            mcp.ClientSession(*streams) as session,
        ):
            await session.initialize()
            await session.list_tools()
            return await session.call_tool("git_log", {"repo_path": str(tmp_path), "max_count": "1"})

    assert asyncio.run(log(str(GIT_SERVER))).is_error
    text = asyncio.run(log(sys.executable, "-m", "fastcoerce", "mcp", "--", str(GIT_SERVER))).content[0].text
    assert ("newer" in text, "older" in text) == (True, False)
