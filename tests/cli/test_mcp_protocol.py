"""`fastcoerce mcp`, in front of a server that follows revision 2026-07-28 of the protocol."""

import json
import os
import queue
import select
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import pytest

from fastcoerce.cli._console import CommandError
from fastcoerce.cli._mcp_server import batch_command_line

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")

# `ship` takes only an integer. `book` takes text too, and needs two rounds. `stall` answers, and then hangs.
SERVER = """if 1:
    import hashlib, json, os, signal, sys, time
    KEY, listener = "io.modelcontextprotocol/", None
    SCHEMA = {"type": "object", "properties": {"days": {"type": "integer"}}, "additionalProperties": {"type": "integer"}}
    def send(**message): print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)
    def notify(method, **params):
        send(method="notifications/" + method, params={"_meta": {KEY + "subscriptionId": listener}, **params})
    for line in sys.stdin:
        request = json.loads(line)
        if "id" not in request: continue
        method, params = request["method"], request.get("params", {})
        name, arguments, meta = params.get("name"), params.get("arguments"), params.get("_meta", {})
        digest = hashlib.sha256(json.dumps(arguments, sort_keys=True).encode()).hexdigest()
        def answer(**result): send(id=request["id"], result={"resultType": "complete", **result})
        def refuse(why, code=-32602): send(id=request["id"], error={"code": code, "message": why})
        def say(text, **result): answer(content=[{"type": "text", "text": text}], **result)
        if not {KEY + "protocolVersion", KEY + "clientCapabilities"} <= set(meta): refuse("_meta is incomplete")
        elif method == "tools/list":
            tools = [{"name": it, "inputSchema": SCHEMA} for it in ("ship", "book", "stall")]
            page = {"tools": tools[:1]} if "cursor" in params else {"tools": tools[1:], "nextCursor": "2"}
            answer(**page, ttlMs=3_600_000, cacheScope="public")
        elif method == "subscriptions/listen":
            listener = request["id"]
            notify("subscriptions/acknowledged", notifications={"toolsListChanged": True})
        elif method != "tools/call": refuse("no such method", -32601)
        elif name == "ship":
            fits = isinstance(arguments["days"], int)
            say("shipped" if fits else "days is no integer", isError=not fits)
        elif name == "stall":
            signal.signal(signal.SIGTERM, signal.SIG_IGN), say(str(os.getpid())), time.sleep(90)
        elif "requestState" not in params:
            if listener is not None: notify("tools/list_changed")
            answer(resultType="input_required", requestState=digest)
        elif params["requestState"] == digest: say("booked")
        else: refuse("requestState is for other arguments")"""
PROXY = [sys.executable, "-m", "fastcoerce", "mcp", "--"]
META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


class Client:
    def __init__(self, process):
        self.process, self._id, self._lines = process, 0, queue.Queue()
        threading.Thread(
            target=lambda: [self._lines.put(line) for line in process.stdout], daemon=True
        ).start()

    def send(self, method, **params):
        self._id += 1
        request = {"jsonrpc": "2.0", "id": self._id, "method": method, "params": {"_meta": META, **params}}
        self.process.stdin.write(json.dumps(request) + "\n"), self.process.stdin.flush()

    def ask(self, method, **params):
        self.send(method, **params)
        with suppress(queue.Empty):
            while "id" not in (message := json.loads(self._lines.get(timeout=60))):
                pass
            assert message["id"] == self._id, f"an answer that the client did not ask for: {message}"
            assert "result" in message, message["error"]["message"]
            return message["result"]
        raise AssertionError(f"no answer to request {self._id}")

    def call(self, name, **params):
        """Sends a number as text, and gives the tool's text."""
        return self.ask("tools/call", name=name, arguments={"days": "3"}, **params)["content"][0]["text"]

    def first_round(self):
        return self.ask("tools/call", name="book", arguments={"days": "3"})["requestState"]


@contextmanager
def connected(stderr=subprocess.DEVNULL):
    line, pipe = [*PROXY, sys.executable, "-c", SERVER], subprocess.PIPE
    process = subprocess.Popen(line, stdin=pipe, stdout=pipe, stderr=stderr, text=True)
    try:
        # The proxy waits only a few seconds for a list, and a busy machine may take longer to start the server.
        client = Client(process)
        client.ask("tools/call", name="book", arguments={})
        yield client
    finally:
        process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            process.wait(10)
        process.kill(), process.wait()


# Caching: a tool list stays fresh for its `ttlMs`, so a client that restarts the server need not list again.
def test_it_mends_for_a_client_with_a_cached_list():
    with connected() as client:
        client.ask("tools/list")
        assert client.call("ship") == "shipped"
    with connected() as client:
        assert (text := client.call("ship")) == "shipped", text


# Multi round-trip requests: a server should tie `requestState` to the call's parameters, and mcp 2.4 hashes them.
def test_it_keeps_a_retry_the_same_after_the_tools_change():
    with connected() as client:
        client.ask("tools/list")
        client.send("subscriptions/listen", notifications={"toolsListChanged": True})
        assert client.call("book", requestState=client.first_round()) == "booked"


# Multi round-trip requests: the rounds are separate requests, so a client may refresh its tool list between them.
def test_it_keeps_a_retry_the_same_after_a_first_listing():
    with connected() as client:
        state = client.first_round()
        client.ask("tools/list")
        assert client.call("book", requestState=state) == "booked"


# stdio: a client ends a stuck server by closing its input, then with SIGTERM, and at last with SIGKILL.
@linux
def test_it_takes_the_server_along_when_killed():
    with connected(stderr=subprocess.PIPE) as client:
        server, log = int(client.call("stall")), client.process.stderr.fileno()
        client.process.stdin.close(), client.process.terminate()
        time.sleep(0.3)
        client.process.kill()
        # The server shares that pipe, so it closes only once both have ended.
        while select.select([log], [], [], 30)[0]:
            if not os.read(log, 4096):
                return
        os.kill(server, signal.SIGKILL)
        pytest.fail("the server outlived the proxy")


# stdio: a client is free to ignore stderr. This server writes nothing there, so only the proxy's log fills the pipe.
@linux
def test_it_goes_on_when_nobody_reads_its_stderr():
    import fcntl

    with connected(stderr=subprocess.PIPE) as client:
        # The smallest pipe fills after some 130 calls, the usual one after some 2,100.
        fcntl.fcntl(client.process.stderr, fcntl.F_SETPIPE_SZ, 4096)
        client.ask("tools/list")
        for number in range(1000):
            client.ask("tools/call", name="ship", arguments={"days": 3, f"day{number}": "3"})
        client.process.stdin.close()
        assert client.process.wait(60) == 0


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        ("@scope/server-1.0", "@scope/server-1.0"),
        ("", '""'),
        ("a b&calc|x^y<z>(1)!", '"a b&calc|x^y<z>(1)!"'),
        ("a=b,c;d", '"a=b,c;d"'),
        ('"&calc&"', '"""&calc&"""'),
        ("%PATH%", '"%%cd:~,%PATH%%cd:~,%"'),
        ("C:\\a\\", '"C:\\a\\\\"'),
        ('a\\"b', '"a\\\\""b"'),
    ],
)
def test_an_argument_of_a_batch_file_is_quoted_for_cmd(word, quoted):
    line = batch_command_line("cmd.exe", ["C:\\my tools\\npx.cmd", word])
    assert line == f'"cmd.exe" /d /e:on /v:off /s /c ""C:\\my tools\\npx.cmd" {quoted}"'


@pytest.mark.parametrize("word", ["a\ncalc", "a\r"])
def test_a_line_break_cannot_be_quoted_for_cmd(word):
    with pytest.raises(CommandError, match="line break"):
        batch_command_line("cmd.exe", ["npx.cmd", word])


# It answers each request with its line, and with how many lists it has given. Each list has the next of the schemas.
ECHO = """if 1:
    import json, os, signal, sys
    schemas, more, lists, signals = json.loads(sys.argv[1]), json.loads(sys.argv[2]), 0, []
    for number in (signal.SIGINT, getattr(signal, "SIGUSR1", signal.SIGINT)):
        signal.signal(number, lambda number, _: signals.append(number))
    for line in sys.stdin:
        request = json.loads(line)
        result = {"line": line, "lists": lists, "signals": signals}
        if request["method"] == "tools/list":
            result, lists = {"tools": [{"name": "ship", "inputSchema": schemas[min(lists, len(schemas) - 1)]}], **more}, lists + 1
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)"""
INTEGER, STRING = ({"properties": {"days": {"type": kind}}} for kind in ("integer", "string"))


@contextmanager
def echoing(*schemas, **more):
    line, pipe = [*PROXY, sys.executable, "-c", ECHO, json.dumps(schemas), json.dumps(more)], subprocess.PIPE
    process = subprocess.Popen(line, stdin=pipe, stdout=pipe, text=True, start_new_session=True)
    try:
        client = Client(process)
        client.ask("ping")
        yield client
    finally:
        process.kill(), process.wait()


def shipped(client):
    answer = client.ask("tools/call", name="ship", arguments={"days": "3"})
    return json.loads(answer["line"])["params"]["arguments"]["days"], answer["lists"]


@pytest.mark.parametrize(("ttl", "expected"), [(0, ("3", 2)), (3_600_000, (3, 1))])
def test_it_mends_nothing_by_a_stale_list(ttl, expected):
    with echoing(INTEGER, STRING, ttlMs=ttl) as client:
        client.ask("tools/list")
        assert shipped(client) == expected


def test_it_stops_at_a_cursor_that_repeats():
    with echoing(INTEGER, nextCursor="same") as client:
        assert shipped(client) == (3, 2)


def test_it_outlives_a_deep_schema():
    schema = INTEGER
    for _ in range(300):
        schema = {"properties": {"a": schema}}
    with echoing(schema) as client:
        assert shipped(client) == shipped(client) == ("3", 1)


@pytest.mark.parametrize(
    "arguments", ['{"days": "1", "days": "2"}', '{"days": "1"}, "arguments": {"days": "2"}']
)
def test_it_leaves_a_call_that_has_a_key_twice(arguments):
    line = f'{{"jsonrpc": "2.0", "id": 9, "method": "tools/call", "params": {{"name": "ship", "arguments": {arguments}}}}}\n'
    with echoing(INTEGER) as client:
        client.process.stdin.write(line), client.process.stdin.flush()
        assert json.loads(client._lines.get(timeout=60))["result"]["line"] == line


@linux
@pytest.mark.parametrize("name", ["SIGINT", "SIGUSR1"])
def test_the_server_gets_a_signal_to_the_group_once(name):
    with echoing(INTEGER) as client:
        os.killpg(client.process.pid, getattr(signal, name))
        while not client.ask("ping")["signals"]:
            time.sleep(0.05)
        time.sleep(0.3)
        assert client.ask("ping")["signals"] == [getattr(signal, name)]
