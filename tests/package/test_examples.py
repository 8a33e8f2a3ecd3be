"""The programs in `examples/` do what they say."""

import asyncio
import json
import subprocess
import sys

import pytest

from support.helpers import ROOT, run_python

EXAMPLES = ROOT / "examples"


def test_demo():
    output = run_python(EXAMPLES / "demo.py")
    assert "-> (True, {'id': 7})" in output
    assert "-> {'stars': 2}" in output
    assert "{'stars': '4'}       -> {'stars': 4}" in output
    assert "-> {'limit': 30}" in output
    assert "alone:      error: '5' is not an integer" in output
    assert "fastcoerce mcp: the last 5 commits" in output
    assert "30,000 results: 19,980 rows, and rejected {'truncated': 9990, 'provider_error': 30}" in output
    assert '30 requests are worth sending again, from {"custom_id": "r-999"' in output
    assert "${fetch.stdout.issues[0].author.login} -> 'user0'" in output
    assert "hits=1999, misses=1" in output


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_demo_on_a_users_file(tmp_path, codec):
    path = tmp_path / "data.json"
    path.write_bytes('[{"a b": 1, "a.b": 2, "n": [["caf\xe9"]]}]\r\n'.encode(codec))
    assert "${fetch.stdout[0].n[0]} -> ['caf\\xe9']" in run_python(EXAMPLES / "demo.py", path)


def test_demo_on_a_file_that_is_cut_off(tmp_path):
    (tmp_path / "data.json").write_text('{"a": [')
    result = subprocess.run(
        [sys.executable, EXAMPLES / "demo.py", "data.json"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (1, "data.json is not JSON: cut off at line 1, column 8\n")


def test_mcp_server_over_stdio():
    mcp = pytest.importorskip("mcp")

    async def call(*calls):
        server = mcp.StdioServerParameters(command=sys.executable, args=[str(EXAMPLES / "mcp_server.py")])
        async with (
            mcp.stdio_client(server, errlog=sys.__stderr__) as streams,
            mcp.ClientSession(*streams) as session,
        ):
            await session.initialize()
            with pytest.raises(mcp.MCPError, match="no tool called 'other'"):
                await session.call_tool("other", {})
            return [await session.call_tool("write_todos", arguments) for arguments in calls]

    sent = {"todos": '[{"title": "42", "priority": "1"}]', "timeout": "180000", "notify": "true"}
    good, cut_off = asyncio.run(asyncio.wait_for(call(sent, {"todos": '[{"title": "4'}), 60))
    assert json.loads(good.content[0].text) == {
        "todos": [{"title": "42", "priority": 1}],
        "timeout": 180000,
        "notify": True,
    }
    assert cut_off.is_error
    assert "cut off at line 1, column 14" in cut_off.content[0].text


def test_a_file_is_shown_as_it_streams():
    assert (
        run_python(EXAMPLES / "stream_file.py")
        == 'Writing hello.py\nprint("Hello,")\nprint("world")\nDone: 31 characters\n'
    )


def test_dask_parses_once_a_worker():
    pytest.importorskip("distributed")
    result = subprocess.run(
        [sys.executable, EXAMPLES / "dask_batch.py"], capture_output=True, text=True, timeout=300, check=True
    )
    results, parses = result.stdout.splitlines()
    assert results == "20000 results, the last {'url': 'https://example.com/user19999'}"
    assert parses in ("parsed 1 times on 2 workers", "parsed 2 times on 2 workers")


def test_the_training_for_a_guided_wheel_runs():
    source = "import training; training.main(rounds=7); print('done')"
    assert run_python("-c", source, cwd=ROOT / "benches") == "done\n"


def run_workflow(workflow, *inputs):
    command = [sys.executable, EXAMPLES / "workflow_engine.py", workflow, *inputs]
    result = subprocess.run(command, capture_output=True, text=True)
    return result.stdout.splitlines(), result.stderr.strip()


@pytest.mark.skipif(sys.platform == "win32", reason="its steps are for a POSIX shell")
@pytest.mark.parametrize(
    ("limit", "last"),
    [("9", "[too-long] the files have 12 and 0 lines, and the limit is 9"), ("100", "[files] 2")],
)
def test_the_workflow_engine(tmp_path, limit, last):
    folder = tmp_path / "it's ${limit}; here"
    folder.mkdir()
    (folder / "[1] ${folder}.yaml").write_text("a\n" * 12)
    (folder / "b c.yaml").write_text("")
    (folder / "c.txt").write_text("")
    lines, error = run_workflow(EXAMPLES / "workflow.json", f"folder={folder}", f"limit={limit}")
    assert (lines[3:5], lines[-1], error) == (['[count] {"lines": 12}', '[count] {"lines": 0}'], last, "")
    assert len((EXAMPLES / "workflow_engine.py").read_text().splitlines()) < 100


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ({"run": "echo ${frist.stdout}"}, "reads frist"),
        ({"run": "echo ${first | shel}"}, "malformed"),
        ({"run": "echo `${first.stdout}`"}, "backticks"),
        ({"when": "first ="}, "bad condition"),
    ],
)
def test_the_workflow_engine_runs_nothing_of_a_workflow_with_a_mistake(tmp_path, mistake, words):
    steps = [{"name": "first", "run": "echo ran"}, {"name": "second"} | mistake]
    (tmp_path / "workflow.json").write_text(json.dumps(steps))
    lines, error = run_workflow(tmp_path / "workflow.json")
    assert lines == []
    assert words in error
