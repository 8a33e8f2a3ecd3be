"""The README's jobs, and path reads into a large output. With a file, only path reads into that.

Usage: python examples/demo.py [FILE.json]
"""

from __future__ import annotations

import io
import json
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

import path_reads

from fastcoerce import CoercionError, Params, Parser, Toolbox
from fastcoerce.bulk import coerce_results, render_lines
from fastcoerce.json_utils import try_parse_json

RATING = Parser({"type": "object", "properties": {"stars": {"type": "integer"}}, "required": ["stars"]})
REPLIES = ['{"stars": "4"}', "Sure! Here it is: {'stars': 2,}", '{"stars": 5']
ROWS = 30_000


def parse_output() -> None:
    for text in ('{"id": 7}\n', "the plan is ready", '{"id": '):
        print(f"  {text!r:24} -> {try_parse_json(text)}")
    params, context = {"limit": "${fetch.count}"}, {"fetch": '{"count": "30"}'}
    print(f"  {params} as an int, with {context} -> {Params(params, {'limit': 'int'}).resolve(context)}")


def read_replies() -> None:
    for reply in REPLIES:
        try:
            print(f"  {reply:32} -> {RATING.parse(reply)}")
        except CoercionError as error:
            print(f"  {reply:32} -> refused: {error.errors[0].message}")


def check_calls() -> None:
    uses = [
        {"type": "tool_use", "id": "a", "name": "rate", "input": {"stars": stars}} for stars in ("4", "a lot")
    ]
    response = {"type": "message", "role": "assistant", "content": uses, "stop_reason": "tool_use"}
    for use, call in zip(uses, Toolbox({"rate": RATING.schema}).read(response).calls, strict=True):
        print(f"  {use['input']!s:20} -> {call.error.errors[0].message if call.error else call.arguments}")


def call_tool(command: list[str]) -> str:
    """What the server that `command` starts says to a call with a number as text."""
    requests = [
        ("initialize", {"protocolVersion": "2025-06-18"}),
        ("tools/list", {}),
        ("tools/call", {"name": "git_log", "arguments": {"max_count": "5"}}),
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        for number, (method, params) in enumerate(requests):
            request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            response = json.loads(server.stdout.readline())
    return response["result"]["content"][0]["text"]


def fix_server() -> None:
    server = [sys.executable, str(Path(__file__).with_name("strict_server.py"))]
    proxy = [sys.executable, "-m", "fastcoerce", "mcp", "--quiet", "--"]
    print('  The model sends {"max_count": "5"}')
    print(f"  The server alone:      {call_tool(server)}")
    print(f"  Behind fastcoerce mcp: {call_tool(proxy + server)}")


def clean_batch() -> None:
    def result(number: int) -> dict[str, object]:
        message = {"role": "assistant", "content": REPLIES[number % 3]}
        body = {"choices": [{"message": message, "finish_reason": "length" if number % 3 == 2 else "stop"}]}
        return {
            "custom_id": f"r-{number}",
            "response": {"status_code": 500 if number % 1000 == 999 else 200, "body": body},
        }

    def as_file(lines: Iterable[object]) -> io.BytesIO:
        return io.BytesIO("".join(json.dumps(line) + "\n" for line in lines).encode())

    requests, rows, retry = io.BytesIO(), io.BytesIO(), io.BytesIO()
    render_lines(
        as_file(range(ROWS)), requests, {"custom_id": "r-${item}", "body": {"input": "Rate review ${item}"}}
    )
    requests.seek(0)
    report = coerce_results(
        as_file(map(result, range(ROWS))), rows, RATING.schema, requests=requests, retry=retry
    )
    for row in rows.getvalue().splitlines()[:2]:
        print(f"  {row.decode()}")
    print(f"  {report['lines']:,} results: {report['written']:,} rows, and rejected {report['rejected']}")
    first = retry.getvalue().splitlines()[0].decode()
    print(f"  {report['retry']} requests are worth sending again, from {first}")


JOBS = {
    "Turn a batch's results into rows, and the requests to send again": clean_batch,
    "Get typed values out of a model's reply": read_replies,
    "Run only the tool calls that are safe": check_calls,
    "Mend the calls to an MCP server": fix_server,
    "Pass values between workflow steps": parse_output,
    "Read paths in a large output, without parsing it each time": path_reads.main,
}

if __name__ == "__main__":
    if len(sys.argv) > 1:
        path_reads.main(sys.argv[1])
    else:
        for number, (title, job) in enumerate(JOBS.items(), 1):
            print(f"\n{number}. {title}\n", flush=True)
            job()
