"""`fastcoerce mcp`, in front of a server that sends back each line. So a test writes both sides."""

import json
import signal
import subprocess
import sys

import pytest

from support.schemas import array_of, record

PROXY = [sys.executable, "-m", "fastcoerce", "mcp"]
ECHO = "import sys\nfor line in sys.stdin.buffer: sys.stdout.buffer.write(line); sys.stdout.flush()"
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
SCHEMA = record(n={"type": "integer"}, tags=array_of({"type": "string"}), zip={"type": "string"})
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")


def server(source, *options, arguments=()):
    return subprocess.Popen([*PROXY, *options, "--", sys.executable, "-c", source, *arguments], **PIPES)


def call(arguments, name="t"):
    return b'{"id":7,"method":"tools/call","params":{"name":"%s","arguments":%s}}\n' % (
        name.encode(),
        arguments,
    )


def listing(tools, request=1, response=1):
    result = {"tools": [{"name": name, "inputSchema": schema} for name, schema in tools.items()]}
    messages = [{"id": request, "method": "tools/list"}, {"id": response, "result": result}]
    return [json.dumps(message).encode() + b"\n" for message in messages]


def talk(lines, *options):
    """What the server got for each line, and the log."""
    with server(ECHO, *options) as proxy:
        received = []
        for line in lines:
            proxy.stdin.write(line)
            proxy.stdin.flush()
            received.append(proxy.stdout.readline())
        rest, log = proxy.communicate()
    assert (proxy.returncode, rest) == (0, b"")
    return received, log.decode()


KNOWN = listing({"t": SCHEMA})


def test_only_the_arguments_change_and_the_log_has_no_value():
    line = b' {"id":12345678901234567890.10, "params":{"arguments":%s ,"_meta":{"s":"\\u00e9\xc3\xa9"},"name":"t"},"method":"tools\\/call"}\r\n'
    received, log = talk([*KNOWN, line % b'{"n":"4711","x":1.10,"zip":420,"tags":"[\\"a\\"]"}'])
    assert received == [*KNOWN, line % b'{"n": 4711, "x": 1.10, "zip": "420", "tags": ["a"]}']
    assert log == "fastcoerce: 't': mended /n, /zip, /tags\n"


def test_everything_else_passes_byte_for_byte():
    lines = [
        call(b'{"n":"1"}'),
        *listing({"t": SCHEMA, "bad": {"$ref": "#/nowhere"}, "none": None}),
        *(
            call(it)
            for it in (
                b'{"n":1, "zip" : "\\u00e9"}',
                b'{"n":"x"}',
                b"null",
                b'{"tags":"[\\"a"}',
                b'{"n":"1","x":NaN}',
            )
        ),
        *(call(b'{"n":"1"}', name) for name in ("bad", "none", "unknown")),
        call(b'{"n":"1","s":"\xff"}'),
        call(b'{"n":"1","x":%s}' % (b"[" * 5000 + b"]" * 5000)),
        call(b'{"n":"1"}').replace(b"tools/call", b"prompts/get"),
        *(b"\n", b"not JSON\n", b"[]\n", b"[1, null]\n", b'{"method":"tools/call","params":[],"id":[]}\n'),
        b'{"method":"tools/call","params":{"name":["t"]}}\n',
        *(KNOWN[0], b'{"id":1,"result":{"tools":[1,{"name":2}]}}\n'),
    ]
    assert talk(lines)[0] == lines


def test_what_can_be_mended_is_even_if_a_fault_remains():
    assert talk([*KNOWN, call(b'{"n":"1","tags":{}}')], "--quiet") == (
        [*KNOWN, call(b'{"n": 1, "tags": {}}')],
        "",
    )


def test_lenient_replaces_the_default():
    assert talk([*KNOWN, call(b'{"n":"1","zip":1}')], "--lenient", "none")[0][-1] == call(
        b'{"n": 1, "zip": 1}'
    )


def test_pages_changes_and_ids():
    sent, changed = b'{"n": "1"}', b'{"method":"notifications/tools/list_changed"}\n'
    lines = [*KNOWN, *listing({"u": SCHEMA}, "a", "a"), *listing({"v": SCHEMA}, 2, "2")]
    lines += [call(sent), call(sent, "u"), call(sent, "v"), changed, call(sent), *KNOWN, call(sent)]
    lines += [*listing({"t": record(n={"type": "string"})}), call(sent)]
    calls = [json.loads(line)["params"]["arguments"]["n"] for line in talk(lines)[0] if b"tools/call" in line]
    assert calls == [1, 1, "1", "1", 1, "1"]


def test_an_array_of_messages():
    def batch(n):
        return b"[%s,3,%s]\n" % (call(b'{"n": "1"}', "other").strip(), call(b'{"n": %s}' % n).strip())

    assert talk([*KNOWN, batch(b'"2"')])[0][-1] == batch(b"2")


def test_large_messages_in_both_directions_at_once():
    big = b'{"n": %s, "zip": "' + b"x" * 12_000_000 + b'"}'
    with server(ECHO, "--quiet") as proxy:
        for line in KNOWN:
            proxy.stdin.write(line)
            proxy.stdin.flush()
            proxy.stdout.readline()
        received, _ = proxy.communicate(call(big % b'"1"') * 3 + b"no line end")
    assert received == call(big % b"1") * 3 + b"no line end"


def test_arguments_stderr_and_status_while_the_client_is_still_there():
    source = "import sys; print(sys.argv[1:]); print('oh', file=sys.stderr); sys.exit(3)"
    with server(source, arguments=["--", "--quiet", "-h"]) as proxy:
        assert proxy.wait(60) == 3
        assert (proxy.stdout.read().strip(), proxy.stderr.read().strip()) == (
            b"['--', '--quiet', '-h']",
            b"oh",
        )


def test_a_server_that_cannot_start():
    result = subprocess.run([*PROXY, "--", "no-such-server"], capture_output=True)
    assert (result.returncode, result.stdout) == (127, b"")
    assert b"cannot start no-such-server" in result.stderr


@posix
@pytest.mark.parametrize(
    ("handler", "status"), [("lambda *_: os._exit(9)", 9), ("signal.SIG_DFL", -signal.SIGTERM)]
)
def test_a_signal_reaches_the_server(handler, status):
    with server(
        f"import os, signal, time; signal.signal(signal.SIGTERM, {handler}); print(flush=True)\n"
        "for _ in range(900): time.sleep(0.1)"
    ) as proxy:
        proxy.stdout.readline()
        proxy.terminate()
        assert proxy.wait(60) == status


def test_a_child_of_the_server_does_not_keep_the_proxy():
    source = "import subprocess, sys; subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(20)']); print('bye')"
    with server(source) as proxy:
        assert (proxy.wait(15), proxy.stdout.readline().strip()) == (0, b"bye")


def test_a_server_that_never_lists_its_tools_holds_up_one_call_for_a_moment():
    source = "import sys\nfor line in sys.stdin:\n if 'tools/call' in line: print(line, end='', flush=True)"
    with server(source) as proxy:
        assert proxy.communicate(call(b'{"n":"1"}') * 200, timeout=60)[0] == call(b'{"n":"1"}') * 200


def test_the_log_says_each_thing_once_and_leaves_room_in_a_pipe():
    tools = listing({"t": {"additionalProperties": {"type": "integer"}}})
    log = talk([*tools, *(call(b'{"n%d":"1"}' % (number // 2)) for number in range(400))])[1]
    assert log.splitlines()[:2] == ["fastcoerce: 't': mended /n0", "fastcoerce: 't': mended /n1"]
    assert (len(log) < 2200, log.endswith("unless stderr is a file\n")) == (True, True)
