"""The `--lines` commands, as processes."""

import gzip
import json
import re
import signal
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "fastcoerce"]
COERCE = ["coerce", "--schema", "schema.json", "--lines"]
HOW_FAR = r"stopped after line ([\d,]+), with \1 written and 0 rejected\n"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and limits")


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "schema.json").write_text('{"type": "object", "properties": {"n": {"type": "integer"}}}')
    (tmp_path / "many").write_bytes(b'{"n": "1"}\n' * 100_000)


def run(*arguments, stdin=b"", **options):
    result = subprocess.run([*COMMAND, *arguments], input=stdin, capture_output=True, **options)
    return result.returncode, result.stdout.decode(), result.stderr.decode()


def test_a_results_file(tmp_path):
    lines = b'{"id": 1, "a": null, "b": "Sure: {\\"n\\": \\"5\\"}"}\n{"id": 2, "a": "No."}\n'
    (tmp_path / "in.gz").write_bytes(gzip.compress(lines))
    options = "--from a --from b --extract --keep key=id --output out --rejects bad --compact --jobs 2"
    assert run(*COERCE, "in.gz", *options.split()) == (1, "", "fastcoerce: 1 of 2 lines left out\n")
    assert (tmp_path / "out").read_text() == '{"key":1,"n":5}\n'
    assert json.loads((tmp_path / "bad").read_text())["text"] == '{"id": 2, "a": "No."}'


def test_render_and_parse(tmp_path):
    (tmp_path / "context").write_text('{"model": "m"}')
    status, rows, errors = run(
        "render",
        '{"m": "${model}", "n": "${item.n}"}',
        "--lines",
        "-",
        "--context",
        "context",
        stdin=b'{}\n{"n": 2}',
    )
    assert (status, rows) == (1, '{"m": "m", "n": 2}\n')
    assert errors.startswith("fastcoerce: <stdin>: line 1: ")
    assert run("parse", "--lines", "-", "--path", "a[0]", stdin=b'{"a": [null]}\n{"a": "[1.0]"}') == (
        0,
        "null\n1.0\n",
        "",
    )


def test_one_array_gets_one_message():
    status, rows, errors = run(*COERCE, stdin=json.dumps([{"n": 1}] * 99, indent=1).encode())
    assert (status, rows, errors.count("\n")) == (2, "", 1)
    assert "one JSON array" in errors


@pytest.mark.parametrize(
    "options", ["--output many", "--rejects ./many", "--output schema.json", "--jobs 0", "--keep x"]
)
def test_bad_usage_touches_nothing(tmp_path, options):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert run(*COERCE, "many", *options.split())[:2] == (2, "")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@posix
def test_ctrl_c_while_the_reader_is_slow_leaves_whole_lines():
    # A shell's background job inherits an ignored SIGINT.
    options = {"bufsize": 0, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(
        [*COMMAND, *COERCE, "many"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options
    ) as process:
        first = process.stdout.read(1)
        process.send_signal(signal.SIGINT)
        rows, errors = process.communicate(timeout=60)
    written = int(re.search(HOW_FAR, errors.decode())[1].replace(",", ""))
    assert (process.returncode, first + rows) == (130, b'{"n": 1}\n' * written)
    assert written < 100_000


@posix
@pytest.mark.parametrize("name", ["/dev/stderr", "/dev/fd/2"])
def test_rejects_share_a_redirected_stderr(tmp_path, name):
    with open("log", "w") as log:
        subprocess.run(
            [*COMMAND, *COERCE, "--rejects", name], input=b"{}\nx\n", stdout=subprocess.DEVNULL, stderr=log
        )
    reject, summary = (tmp_path / "log").read_text().splitlines()
    assert (json.loads(reject)["text"], summary) == ("x", "fastcoerce: 1 of 2 lines left out")


@pytest.mark.parametrize("options", [[], ["--rejects", "bad"]])
def test_a_long_first_line_is_one_array_only_if_it_is_the_last(options):
    line, long = ["--max-size", "1000", "parse", "--lines", *options], b"[" + b"1," * 600_000 + b"1]\n"
    assert run(*line, stdin=long + b"[2]\n[3]\n")[:2] == (1, "[2]\n[3]\n")
    status, _, said = run(*line, stdin=long + b"\n")
    assert (status, said.count("\n"), "one JSON array" in said) == (2, 1, True)
