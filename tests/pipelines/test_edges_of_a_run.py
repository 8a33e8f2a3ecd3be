"""A run ends when it should, shows only what it may, and reads YAML and Markdown as their authors meant."""

import asyncio
import datetime
import json
import os
import subprocess
import sys

import pytest

from fastcoerce import CoercionError
from fastcoerce.pipelines import Registry, RunError, load_pipeline
from support.helpers import run_script

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")


def given(written, kind):
    yaml = f"operations: ['echo: (void, {{p: {kind}}}) -> object']\nstages:\n- sequential:\n  - op: echo\n    output: out\n    params:\n      p: {written}"
    return load_pipeline(yaml).run({"echo": dict}).values["out"]["p"]


@pytest.mark.parametrize(
    ("written", "kind", "expected"),
    [
        ("2024-01-01", "string", "2024-01-01"),
        ("[2024-13-01, 1_000, 0b11, =]", "string[]", ["2024-13-01", "1_000", "0b11", "="]),
        ("1_000", "int", 1000),
        ("2024-01-01 10:00:00", "datetime", datetime.datetime(2024, 1, 1, 10)),
        (json.dumps({"\U0001f600": "\U0001f680"}), "object", {"\U0001f600": "\U0001f680"}),
    ],
    ids=ascii,
)
def test_a_scalar_is_read_as_its_type_needs(written, kind, expected):
    assert given(written, kind) == expected


def test_so_is_a_default():
    assert load_pipeline("inputs: [{name: day, type: string, default: 2024-01-01}]").coerce_inputs({}) == {
        "day": "2024-01-01"
    }


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("Open a <style> tag.\n\nClose it with </style> later.", "Open a <style> tag.\nClose it with later."),
        ("<script>\n\nStill here.", "<script> Still here."),
        ("<!-- note\n\nStill here.", "<!-- note Still here."),
        ("a <script>run()</script><!-- b --> c\n\n<style>\np {}\n</style>", "a c"),
    ],
)
def test_markdown_that_only_mentions_a_tag_keeps_its_text(markdown, text):
    assert Registry().coerce(markdown, "Markdown", "Text") == text


def test_markdown_tables_are_bounded():
    header = "|a" * 200 + "|\n" + "|-" * 200 + "|\n"
    assert Registry().coerce(header + ("|x" * 200 + "|\n") * 100, "Markdown", "Text").count("x") == 20_000
    with pytest.raises(CoercionError, match="too many empty cells"):
        Registry().coerce(header + "x\n" * 300, "Markdown", "Text")


def test_markdown_that_is_too_deep_is_refused_and_not_cut():
    def text(levels):
        markdown = "".join("  " * n + "- reply\n" for n in range(levels)) + "\nThe end."
        return Registry.standard().coerce(markdown, "Markdown", "Text")

    assert text(48).endswith("The end.")
    with pytest.raises(CoercionError, match="nested deeper"):
        text(60)


def test_markdown_does_not_repeat_a_links_address():
    markdown = f"[a]: https://a.example/{'x' * 400_000} 'title'\n\n" + "[a] ![a] " * 10_000
    assert Registry.standard().coerce(markdown, "Markdown", "Text").split() == ["a"] * 20_000


def test_stop_iteration_fails_its_step():
    running = load_pipeline("- {op: search, params: {query: q}}").arun(
        {"search": lambda query: next(iter(()))}
    )
    with pytest.raises(RunError, match="StopIteration"):
        asyncio.run(asyncio.wait_for(running, 30))


@posix
def test_no_function_is_called_after_ctrl_c():
    source = """
        import os, signal, threading
        from fastcoerce.pipelines import load_pipeline
        signal.signal(signal.SIGINT, signal.default_int_handler)
        pipeline = load_pipeline(
            "stages: [{parallel: [{sequential: [{op: fetch, params: {url: ['http://a.b', 'http://c.d']}},"
            " {op: search, params: {query: q}}]}]}]"
        )
        stopped = threading.Event()

        def fetch(url):
            print(url), os.kill(os.getpid(), signal.SIGINT), stopped.wait(30)
            return ""

        try:
            pipeline.run({"fetch": fetch, "search": print})
        except KeyboardInterrupt:
            stopped.set()
    """
    assert run_script(source) == "http://a.b\n"


def run_command(folder, source):
    (folder / "steps.py").write_text(f"def first(): return 1\n{source}")
    operations = 'operations: ["first: (void) -> int", "second: (void) -> object"]'
    (folder / "p.yaml").write_text(
        operations + "\nstages: [{sequential: [{op: first, output: a}, {op: second, output: b}]}]"
    )
    done = subprocess.run(
        [sys.executable, "-m", "fastcoerce", "run", "p.yaml", "--functions", "steps.py"],
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=60,
    )
    return done.returncode, json.loads(done.stdout or "null"), done.stderr


def test_the_command_shows_values_but_no_secrets(tmp_path):
    source = """
import decimal, os, pydantic
class Login(pydantic.BaseModel):
    user: str
    password: pydantic.SecretStr
class Client:
    def __init__(self): self.host, self._token = "h", "s3cret"
def second():
    os.system("echo from a child")
    return {"login": Login(user="a", password="s3cret"), "client": Client(), "error": OSError("full"), "n": {decimal.Decimal("1.50")}}
"""
    status, values, errors = run_command(tmp_path, source)
    shown = {
        "login": {"user": "a", "password": "**********"},
        "client": {"host": "h"},
        "error": "OSError: full",
        "n": ["1.50"],
    }
    assert (status, values, errors.strip()) == (0, {"a": 1, "b": shown}, "from a child")


@pytest.mark.parametrize(
    ("source", "values", "words"),
    [
        ("def second(): return {'x': [float('inf'), 2]}", {"a": 1, "b": {"x": [None, 2]}}, "b.x[0] is inf"),
        ("def second(): return {'x': object()}", {"a": 1, "b": {"x": None}}, "of type object"),
        ("def second(): d = {}; d['x'] = d; return d", {"a": 1, "b": {"x": None}}, "holds itself"),
        (
            "def second(): return {1: 2, '1': 3}",
            {"a": 1, "b": [["1", 2], ["1", 3]]},
            "two keys that are the same",
        ),
        pytest.param(
            "import asyncio\nasync def second(): raise asyncio.CancelledError",
            {"a": 1},
            "was cancelled",
            marks=pytest.mark.skipif(sys.version_info < (3, 11), reason="needs Task.cancelling"),
        ),
        ("def second(): raise SystemExit(0)", {"a": 1}, "sys.exit(0)"),
        ("async def second(): raise SystemExit(0)", {"a": 1}, "sys.exit(0)"),
    ],
)
def test_the_command_keeps_the_other_values_and_says_what_went_wrong(tmp_path, source, values, words):
    status, printed, errors = run_command(tmp_path, source)
    assert (status, printed, words in errors) == (1, values, True)


@posix
@pytest.mark.parametrize(
    "send", ["os.kill(os.getpid(), 2)", "time.sleep(0.3), signal.pthread_kill(threading.get_ident(), 2)"]
)
def test_ctrl_c_ends_the_command_while_a_step_runs(tmp_path, send):
    source = f"""
import os, signal, threading, time
signal.signal(signal.SIGINT, signal.default_int_handler)
def second(): {send}, time.sleep(600)
"""
    assert run_command(tmp_path, source)[0] == 130
