"""An output file appears whole or the old one stays, and a command's status says which."""

import gzip
import io
import json
import os
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest

from fastcoerce import Coercer, CoercionError, Error
from fastcoerce.bulk import coerce_lines
from support.schemas import INTEGER, record

SCHEMA = record(n=INTEGER)
COUNT = Coercer(SCHEMA)
COERCE = [sys.executable, "-m", "fastcoerce", "coerce", "--schema", "schema.json", "--lines"]
ROW, OLD = b'{"n": 1}\n', b"old\n"

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")


@pytest.fixture(autouse=True)
def _in_a_folder_with_old_outputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("schema.json").write_text(json.dumps(SCHEMA))
    for name in ("out", "out.gz", "bad"):
        Path(name).write_bytes(OLD)


def assert_untouched():
    assert {
        path.name: path.read_bytes() for path in Path().iterdir() if path.suffix != ".json"
    } == dict.fromkeys(["out", "out.gz", "bad"], OLD)


def run(stdin, *arguments, **options):
    done = subprocess.run(
        [*COERCE, *arguments], input=stdin, **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    )
    return done.returncode, done.stdout, done.stderr.decode()


def kinds(lines, coercer=COUNT, **options):
    rows, rejects = io.BytesIO(), io.BytesIO()
    coerce_lines(io.BytesIO(lines), rows, coercer, rejects=rejects, **options)
    return rows.getvalue(), [json.loads(line)["kind"] for line in rejects.getvalue().splitlines()]


@pytest.mark.parametrize(
    ("stdin", "arguments", "words"),
    [
        (b"[\n1\n]", [], "one JSON array"),
        (b"id,text\n1,late\n", [], "looks like CSV"),
        (gzip.compress(ROW * 9999)[:-9], [], "left the output as it was"),
        (ROW, ["--rejects", "nowhere/bad"], "cannot write nowhere/bad"),
        (ROW, ["--rejects", "bad.CSV.gz"], "promises CSV"),
        (ROW, ["--output", "rows.parquet"], "promises parquet"),
        (ROW, ["--schema", "out"], "not JSON"),
    ],
    ids=range(7),
)
def test_a_job_that_does_not_finish_changes_nothing(stdin, arguments, words):
    status, _, errors = run(stdin, "--output", "out", "--rejects", "bad", *arguments)
    assert (status, words in errors) == (2, True)
    assert_untouched()


def test_nor_does_a_function_that_raises():
    with pytest.raises(CoercionError) as caught:
        coerce_lines(io.BytesIO(ROW + b'{"n": 1'), "out", COUNT)
    assert caught.value.kind == "truncated"
    with pytest.raises(Error, match="promises zst"):
        coerce_lines(io.BytesIO(ROW), "out.jsonl.zst", COUNT)
    assert_untouched()


@posix
@pytest.mark.parametrize("name", ["out", "out.gz"])
def test_a_full_disk(name):
    import resource

    rows = b"".join(b'{"n": %d}\n' % (n * 7919 % 1_000_003) for n in range(50_000))
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))  # noqa: E731
    assert run(b"x\n" + rows, "--output", name, "--rejects", "bad", preexec_fn=limit)[0] == 2
    assert_untouched()


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", 0)])
def test_a_signal(number):
    heed = lambda: signal.signal(number, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(
        [*COERCE, "--output", "out.gz"], stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, preexec_fn=heed
    ) as job:
        job.stdin.write(ROW * 100_000)
        job.stdin.flush()
        time.sleep(0.1)
        job.send_signal(number)
        assert job.wait(30) == 128 + number
    assert_untouched()


@posix
def test_a_finished_job_keeps_the_files_mode_and_a_link_to_it():
    os.chmod("out", 0o640)
    os.symlink("out", "link")
    assert run(ROW + b"x\n", "--output", "link", "--rejects", "new.GZ")[0] == 1
    assert (Path("out").read_bytes(), stat.S_IMODE(os.stat("out").st_mode), os.path.islink("link")) == (
        ROW,
        0o640,
        True,
    )
    assert json.loads(gzip.decompress(Path("new.GZ").read_bytes()))["text"] == "x"


@posix
def test_stdout_by_another_name_is_not_emptied():
    with open("out", "ab") as appended:
        assert run(ROW, "--output", "/dev/fd/1", stdout=appended)[0] == 0
    assert Path("out").read_bytes() == OLD + ROW


def test_a_dash_for_the_rejects_is_stdout():
    assert run(ROW, "--rejects", "-")[0] == 2
    status, rejects, _ = run(ROW + b"x\n", "--rejects", "-", "--output", "out")
    assert (status, json.loads(rejects)["line"], Path("-").exists()) == (1, 2, False)


@posix
@pytest.mark.parametrize("lines", [[], ["--lines"]])
def test_a_terminal_gets_no_control_character(lines):
    import pty

    ours, theirs = pty.openpty()
    subprocess.run(
        [sys.executable, "-m", "fastcoerce", "parse", *lines], input=rb'"\u009b\u202e\u00e9"', stdout=theirs
    )
    assert os.read(ours, 100).decode().strip() == '"\\u009b\\u202e\xe9"'
    os.close(ours), os.close(theirs)


def test_a_streak_of_rejects_does_not_flood():
    status, rows, errors = run(b"a b\n" * 300 + (ROW + b"x\n") * 30)
    assert (status, rows, errors.count("\n")) == (1, ROW * 30, 20 + 30 + 1)
    assert "330 of 360" in errors


def test_each_reject_has_its_kind():
    lines = b'{}\n{"n": "x"}\n{"n": 1\n{"n": x}\n{"n": 1, "n": 2}\nnull\n" "\n"\xff"\n{"n": 12345678901234567890}\n'
    expected = ["invalid", "truncated", "syntax", "ambiguous", "no_value", "no_value", "syntax", "too_large"]
    assert kinds(lines, max_size=20) == (b"{}\n", expected)


@pytest.mark.parametrize("extract", [False, True])
def test_only_a_value_that_is_not_there_falls_to_the_next_path(extract):
    lines = [{"a": "", "b": '{"n": 1}'}, {"a": {"v": " "}, "b": None}, {"a": '{"v": {"n": 3', "b": {"n": 2}}]
    text = "".join(json.dumps(line) + "\n" for line in lines).encode()
    assert kinds(text, paths=["a.v", "b"], extract=extract) == (ROW, ["no_value", "truncated"])


@pytest.mark.parametrize(
    "start",
    [b'{"n": 1,\nKilled\n', b'{"a": [1,\n{"b": [2,\n', b"caf\xe9\n\x01\n", b"PAR1 is sold out\nBZh\n"],
)
def test_bad_first_lines_do_not_lose_the_file(start):
    rows, rejects = kinds(start + ROW * 200)
    assert (rows, len(rejects)) == (ROW * 200, 2)


def test_gzip_with_zeros_after_its_members():
    assert kinds(gzip.compress(ROW) + bytes(3) + gzip.compress(ROW) + bytes(100_000)) == (ROW * 2, [])
    with pytest.raises(Error, match="gzip data"):
        kinds(gzip.compress(ROW) + b"\0 and then some junk")


def test_a_whole_file_may_be_gzip_too():
    for packed, status in ((gzip.compress(ROW), 0), (gzip.compress(ROW)[:-5], 1)):
        done = subprocess.run(COERCE[:-1], input=packed, capture_output=True)
        assert (done.returncode, done.stdout.strip() == ROW.strip() or b"gzip" in done.stderr) == (
            status,
            True,
        )


def test_explaining_a_reply_lists_only_its_conversions():
    lines = b"".join(json.dumps({"r": f'Sure: {{"n": {n}}}'}).encode() + b"\n" for n in ('"2"', 3))
    assert run(lines, "--from", "r", "--extract", "--explain")[2].splitlines() == [
        "fastcoerce: <stdin>: line 1: /n: '2' -> 2"
    ]


def test_each_file_is_whole_on_the_disk_before_any_is_renamed(monkeypatch):
    synced = []
    monkeypatch.setattr(
        os, "fsync", lambda file: synced.append((os.fstat(file.fileno()).st_size, Path("bad").read_bytes()))
    )
    coerce_lines(io.BytesIO(ROW + b"x\n"), "out.gz", COUNT, rejects="bad")
    assert synced == [(Path(name).stat().st_size, OLD) for name in ("bad", "out.gz")]
