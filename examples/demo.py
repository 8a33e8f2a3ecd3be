"""The README's four jobs, and path reads into a large output. With a file, only path reads into that.

Usage: python examples/demo.py [FILE.json]
"""

from __future__ import annotations

import io
import json
import subprocess
import sys
from pathlib import Path

import path_reads

from fastcoerce import Coercer, CoercionError
from fastcoerce.bulk import coerce_lines
from fastcoerce.json_utils import try_parse_json

RATING = Coercer({"type": "object", "properties": {"stars": {"type": "integer"}}, "required": ["stars"]})
REPLIES = ['{"stars": "4"}', "Sure! Here it is: {'stars': 2,}", '{"stars": 5']
ROWS = 30_000


def parse_output() -> None:
    for text in ('{"id": 7}\n', "the plan is ready", '{"id": '):
        print(f"  {text!r:24} -> {try_parse_json(text)}")


def read_replies() -> None:
    for reply in REPLIES:
        try:
            print(f"  {reply:32} -> {RATING.extract(reply)}")
        except CoercionError as error:
            print(f"  {reply:32} -> refused: {error.errors[0].message}")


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
    lines = (json.dumps({"custom_id": f"r-{n}", "reply": REPLIES[n % 3]}) + "\n" for n in range(ROWS))
    results, rows, rejects = io.BytesIO("".join(lines).encode()), io.BytesIO(), io.BytesIO()
    summary = coerce_lines(
        results, rows, RATING, paths=["reply"], extract=True, keep={"id": "custom_id"}, rejects=rejects
    )
    for row in rows.getvalue().splitlines()[:2]:
        print(f"  {row.decode()}")
    print(f"  {summary.written:,} rows written, and {summary.rejected:,} cut-off replies set aside")


JOBS = {
    "Parse a step's output, if it is JSON": parse_output,
    "Get typed values out of a model's reply": read_replies,
    "Fix an MCP server": fix_server,
    "Turn batch results into clean rows": clean_batch,
    "Read paths in a large output, without parsing it each time": path_reads.main,
}

if __name__ == "__main__":
    if len(sys.argv) > 1:
        path_reads.main(sys.argv[1])
    else:
        for number, (title, job) in enumerate(JOBS.items(), 1):
            print(f"\n{number}. {title}\n", flush=True)
            job()
