"""The command, run as a process."""

import json
import os
import select
import signal
import subprocess
import sys
import time

import pytest

import fastcoerce
from support.doc_examples import run_shell
from support.helpers import ROOT

COMMAND = [sys.executable, "-m", "fastcoerce"]
# The least forgiving locale there is.
ASCII_LOCALE = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
LINES = [*COMMAND, "coerce", "--schema", "schema.json", "--lines"]
PIPELINE = str(ROOT / "examples" / "pipeline.yaml")

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and terminals")


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "schema.json": {
            "type": "object",
            "properties": {"n": {"type": "integer"}, "ok": {"type": "boolean"}},
        },
        "params.json": {"id": "${item.id}", "at": "${__index__} of ${step.stdout.name}"},
        "context.json": {"step": {"stdout": '{"name": "x", "rows": [{"id": 1}, {"id": "02"}]}'}},
    }
    for name, value in files.items():
        (tmp_path / name).write_text(json.dumps(value))


def run(*arguments, stdin=""):
    data = stdin.encode() if isinstance(stdin, str) else stdin
    result = subprocess.run(
        [*COMMAND, *arguments], input=data, capture_output=True, env=ASCII_LOCALE, timeout=60
    )
    assert b"Traceback" not in result.stderr
    return result.returncode, *(
        output.decode().replace("\r\n", "\n") for output in (result.stdout, result.stderr)
    )


@pytest.mark.parametrize(
    ("arguments", "stdin", "stdout"),
    [
        (["parse"], ' {"a":[1.0,"\u4e2d\\ud800"]}', '{"a": [1.0, "\u4e2d\\ud800"]}\n'),
        (["parse", "-", "--path", "[0].@type"], '[{"@type": null}]', "null\n"),
        (["parse", "context.json", "--path", "step.stdout.rows[1].id"], "", '"02"\n'),
        (["parse"], "[" * 1024 + "]" * 1024, "[" * 1024 + "]" * 1024 + "\n"),
        (["parse"], "[12345678901234567890.12, 1e400, 1.50]", "[12345678901234567890.12, 1e400, 1.50]\n"),
        (["coerce", "--schema", "schema.json"], '{"n": 9007199254740993.0}', '{"n": 9007199254740993}\n'),
        (["--max-size", "3", "parse"], "[1]\n", "[1]\n"),
        (["render", '{"n": "${a}"}', "--context", "-"], '{"a": 1}', '{"n": 1}\n'),
        (
            ["render", "params.json", "--context", "context.json", "--items", "${step.stdout.rows}"],
            "",
            '{"id": 1, "at": "0 of x"}\n{"id": "02", "at": "1 of x"}\n',
        ),
        (["coerce", "--schema", "schema.json"], '{"n": "1"}', '{"n": 1}\n'),
        (["coerce", "--schema", "schema.json"], "\n", "{}\n"),
        (["coerce", "--schema", "schema.json", "--lenient", "yes_no"], '{"ok": "no"}', '{"ok": false}\n'),
        (["coerce", "--schema", "schema.json", "--lenient", "recommended"], '{"N": ["1"]}', '{"n": 1}\n'),
        (["extract"], "See [1]: {'n': 1.50} or [2, 3]", '{"n": 1.50}\n'),
        (["extract", "--all"], "{'n': 1} or [2, 3]", '{"n": 1}\n[2, 3]\n'),
        (["extract", "--all"], "Nothing.", ""),
        (["extract", "--schema", "schema.json"], '[2, 3] {"n": "1"}', '{"n": 1}\n'),
        (["extract", "--schema", "schema.json", "--all"], '{"n": "1"} {"n": 2}', '{"n": 1}\n{"n": 2}\n'),
        (["--version"], "", f"fastcoerce {fastcoerce.__version__}\n"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_results(arguments, stdin, stdout):
    assert run(*arguments, stdin=stdin) == (0, stdout, "")


@pytest.mark.parametrize(
    ("arguments", "stdin", "status", "words"),
    [
        (["parse"], '{"a":\r\n [1', 1, "<stdin>: not JSON: cut off at line 2, column 4"),
        (["parse"], "", 1, "blank"),
        (["parse"], '\n"caf\xe9"'.encode("cp1252"), 1, "not UTF-8 or UTF-16 (at line 2, column 5)"),
        (["parse"], '"ab"'.encode("utf-16")[:-1], 1, "not UTF-8 or UTF-16"),
        (["parse", "--max-size", "2"], "[1]", 1, "--max-size"),
        (["parse", "--path", "itmes"], '{"items": 1}', 1, "did you mean 'items'?"),
        (["render", "params.json", "--context", "context.json"], "", 1, "parameter 'id'"),
        (["render", "-", "--context", "context.json"], "[]", 1, "expected a JSON object"),
        (["coerce", "--schema", "schema.json"], '{"n": "1.5"}', 1, "/n: expected an integer"),
        (["coerce", "--schema", "schema.json"], '{"n": 1e-400}', 1, "/n: expected an integer, got 1e-400"),
        (["parse", "\x1b[2J"], "", 2, "cannot read \\u001b[2J"),
        (["coerce", "--schema", "-", "params.json"], '{"type": 1}', 1, "invalid schema"),
        (["extract"], "Nothing.", 1, "no JSON object or array"),
        (["extract", "--all"], '{"n": 1} {"n": ', 1, "cut off at line 1, column 15"),
        (["extract", "--schema", "schema.json"], '{"n": 1} {"n": 2}', 1, "two different values"),
        (["extract", "--lenient", "yes_no"], "", 2, "needs --schema"),
        (["parse", "absent.json"], "", 2, "cannot read absent.json"),
        (["parse", "."], "", 2, "cannot read ."),
        (["parse", "--max-size", "-1"], "", 2, "--max-size"),
        (["coerce", "--schema", "-"], "", 2, "only one"),
        ([], "", 2, "usage"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_failures(arguments, stdin, status, words):
    actual, stdout, stderr = run(*arguments, stdin=stdin)
    assert (actual, stdout) == (status, "")
    assert words in stderr


@posix_only
@pytest.mark.parametrize("command", ["", "parse", "render", "coerce", "extract", "check", "run", "mcp"])
def test_the_examples_in_the_help_work(command, tmp_path):
    examples = (
        run(*command.split(), "--help")[1].partition("examples:\n")[2].partition("\n\n")[0].splitlines()
    )
    assert any(f"fastcoerce {command}" in example for example in examples)
    for example in examples:
        # Any program will do as the server.
        result = run_shell(example.replace("uvx mcp-server-git", "echo {}"), tmp_path)
        assert result.returncode == 0, result.stdout
        assert result.stdout or " > " in example


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_files_as_people_save_them(codec, newline):
    saved = '\n{"n": "1", "s": "\u010a\u2028\U0001f600"}\n\n \n{"n": 2}'.replace("\n", newline).encode(codec)
    assert run(*LINES[3:], stdin=saved) == (0, '{"n": 1, "s": "\u010a\u2028\U0001f600"}\n{"n": 2}\n', "")


def test_bad_lines_are_reported_by_number_and_the_rest_go_on():
    lines = [
        b'{"n": "1"}',
        b"",
        b'{"n": ',
        b'{"n": "x"}',
        b'"caf\xe9"',
        b"[" + b"1," * 200_000 + b"1]",
        b'{"n": 7}',
    ]
    status, stdout, stderr = run(*LINES[3:], "--explain", "--max-size", "200", stdin=b"\n".join(lines))
    assert (status, stdout) == (1, '{"n": 1}\n{"n": 7}\n')
    starts = [
        "1: /n: '1' -> 1",
        "3: not JSON: cut off at column 6",
        "4: /n: expected",
        "5: the encoding",
        "6: too large",
    ]
    *messages, summary = stderr.splitlines()
    for message, start in zip(messages, starts, strict=True):
        assert message.startswith(f"fastcoerce: <stdin>: line {start}")
    assert summary == "fastcoerce: 4 of 6 lines left out"


@posix_only
@pytest.mark.parametrize(
    ("arguments", "status", "stdout"), [(LINES, 1, b'{"n": 1}\n'), ([*COMMAND, "nonsense"], 2, b"")]
)
def test_messages_stay_out_of_stdout_when_stderr_is_closed(arguments, status, stdout):
    result = subprocess.run(
        arguments, input=b'{"n": "x"}\n{"n": 1}\n', stdout=subprocess.PIPE, preexec_fn=lambda: os.close(2)
    )
    assert (result.returncode, result.stdout) == (status, stdout)


@posix_only
def test_lines_stream_and_ctrl_c_says_how_far():
    # A shell's background job inherits an ignored SIGINT.
    with subprocess.Popen(
        LINES, **PIPES, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        process.stdin.write(b'{"n": "1"}\n')
        process.stdin.flush()
        assert process.stdout.readline() == b'{"n": 1}\n'
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert (
            process.stderr.read()
            == b"fastcoerce: interrupted; stopped after line 1, with 1 written and 0 rejected\n"
        )


@posix_only
@pytest.mark.parametrize("count", [1, 50_000])
def test_a_closed_pipe_says_how_far(count):
    with subprocess.Popen(LINES, **PIPES) as process:
        process.stdout.close()
        _, stderr = process.communicate(b'{"n": 1}\n' * count, timeout=60)
    assert process.returncode == 141
    assert (
        stderr == b"fastcoerce: the output was closed; stopped after line 0, with 0 written and 0 rejected\n"
    )


@posix_only
def test_a_long_run_shows_progress_on_a_terminal():
    screen, terminal = os.openpty()
    with subprocess.Popen(LINES, **PIPES | {"stderr": terminal}) as process:
        deadline = time.monotonic() + 60
        while not select.select([screen], [], [], 0.1)[0] and time.monotonic() < deadline:
            process.stdin.write(b'{"n": 1}\n')
            process.stdin.flush()
        process.communicate()
    os.close(terminal)
    assert b" lines, 0 bad" in os.read(screen, 1000)
    os.close(screen)


def test_check():
    status, stdout, _ = run("check", PIPELINE)
    assert (status, stdout.partition(": 'chunk'")[0]) == (0, f"{PIPELINE}:24: warning")
    status, stdout, _ = run("check", "--json", stdin="- op: fech\r\n".encode("utf-16"))
    assert status == 1
    assert [(it["file"], it["line"], it["severity"]) for it in json.loads(stdout)["diagnostics"]] == [
        ("<stdin>", 1, "error")
    ]


def test_mermaid():
    status, stdout, stderr = run("check", PIPELINE, "--mermaid")
    assert (status, stdout.splitlines()[0], stderr.count("warning")) == (0, "flowchart TD", 1)
    assert 'step1 -->|"page: Html"| step2' in stdout
    assert 'step1 -.->|"page: Html (lossy: loses HTML structure and links)"| step3' in stdout
    assert 'step4 --> step4_out(["previews: Image[]"])' in stdout
    assert '"a#34;#124;: Url[]"' in run("check", "--mermaid", stdin="- {op: search, output: 'a\"|'}")[1]


def test_pflow_without_its_dependencies():
    source = (
        "import sys; sys.modules['click'] = None; from fastcoerce.cli import main; sys.exit(main(['pflow']))"
    )
    result = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (2, "")
    assert "pip install pflow-cli" in result.stderr
