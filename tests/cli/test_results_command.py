"""`fastcoerce results`."""

import json
import os
import subprocess
import sys

import pytest

from support.batches import as_lines, failed, openai, read_lines, request
from support.helpers import field_cases
from support.providers import Said
from support.responses import LABEL

COMMAND = [sys.executable, "-m", "fastcoerce", "results"]
GOOD = Said('{"label": "pos", "score": "7"}')


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "schema.json").write_text(json.dumps(LABEL))
    (tmp_path / "in").write_bytes(
        as_lines([openai("a", GOOD), failed("b", 500), openai("c", Said('{"label": 1, "score": 1}'))])
    )
    (tmp_path / "asked").write_bytes(as_lines(map(request, "abcd")))
    return tmp_path


def run(line, stdin=b""):
    result = subprocess.run([*COMMAND, *line.split()], input=stdin, capture_output=True)
    return result.returncode, read_lines(result.stdout), result.stderr.decode()


def test_the_cases(folder):
    cases = [case.values[0] for case in field_cases("batch", "responses.jsonl")]
    status, rows, _ = run("--schema schema.json --rejects bad", as_lines(case["input"] for case in cases))
    assert (status, rows) == (
        1,
        [{"custom_id": case["row_id"], **case["expect"]} for case in cases if "expect" in case],
    )
    rejects = [(reject["file"], reject["custom_id"], reject["kind"]) for reject in read_lines(folder / "bad")]
    assert rejects == [("<stdin>", case["row_id"], case["error"]) for case in cases if "error" in case]


def test_from_requests_to_the_retry(folder):
    status, rows, said = run(
        "in --schema schema.json --requests asked --retry again --rejects bad --report counts.json --keep m=response.body.model"
    )
    assert (status, rows) == (1, [{"custom_id": "a", "m": "m", "label": "pos", "score": 7}])
    assert said == "fastcoerce: 2 of 3 lines left out; ids without a line: 1\n"
    assert (folder / "again").read_bytes() == as_lines(map(request, "bcd"))
    assert json.loads((folder / "counts.json").read_text())["faults"] == {"/label": 1}
    run("in --schema schema.json --requests asked --retry again --retry-kind invalid")
    assert (folder / "again").read_bytes() == as_lines(map(request, "cd"))


def test_a_missing_id_alone_is_status_1():
    line = as_lines([openai("a", GOOD)])
    assert (
        run("--schema schema.json", line)[::2],
        run("--schema schema.json --requests asked", line)[0],
    ) == ((0, ""), 1)


def test_without_a_file_only_the_first_rejects_are_shown():
    said = run("in --schema schema.json " + "in " * 30)[2].splitlines()
    assert (said[0], said[-1], len(said)) == (
        "fastcoerce: in: line 2: The request failed (500): No.",
        "fastcoerce: 92 of 93 lines left out",
        21,
    )


@pytest.mark.parametrize("name", ["models:Label", "models.py:Label"])
def test_a_class_as_the_schema(folder, name):
    (folder / "models.py").write_text(
        "import dataclasses\nprint('loaded')\n@dataclasses.dataclass\nclass Label:\n    score: int\n    n: int = 2"
    )
    assert run(f"in --schema {name}")[1][0] == {"custom_id": "a", "score": 7, "n": 2}


def test_a_class_whose_validator_crashes_stops_the_job(folder):
    (folder / "rows").write_text("old")
    (folder / "models.py").write_text(
        source := "import pydantic\nclass Label(pydantic.BaseModel):\n    score: int\n"
        "    def model_post_init(self, _): 1 / (self.score - 1)"
    )
    status, _, said = run("in --schema models:Label --output rows --rejects bad")
    assert (status, (folder / "rows").read_text()) == (2, "old")
    assert "models:Label: ZeroDivisionError: division by zero; stopped after line 2" in said
    assert (run("in --schema models:Label --output models.py")[0], (folder / "models.py").read_text()) == (
        2,
        source,
    )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("asked --schema schema.json", "asked: this file holds a batch's requests"),
        ("in --schema schema.json --requests in", "in: line 1: this is no request"),
        ("in gone --schema schema.json", "cannot read gone"),
        ("in . --schema schema.json", "cannot read ."),
        ("in --schema schema.json --retry again", "need --requests"),
        ("in --schema schema.json --requests asked --retry-kind late", "invalid choice"),
        ("in --schema schema.json --requests asked --retry asked", "also an input"),
        ("in --schema schema.json --report schema.json", "also an input"),
        ("in --schema schema.json --rejects bad.csv", "promises csv"),
        ("in --schema schema.json --rejects - --report -", "only one of the outputs"),
        ("- - --schema schema.json", "only one of the files"),
        ("in --schema schema.json --keep score=id", 'two fields called "score"'),
        ("in --schema schema.json --requests asked --max-failed 74%", "3 of 4 ids have no row"),
        ("in --schema schema.json --max-failed 0.5", "a count, or a share"),
        ("in --schema schema.json --requests asked --retry-set body.model=big", "text in double quotes"),
        ("in --schema schema.json --max-attempts 2", "need --requests"),
        ("in --schema in", "not JSON"),
        ("in --schema nowhere:Label", "cannot load nowhere:Label"),
        ("in --schema json:JSONDecoder", "pydantic cannot validate"),
    ],
)
def test_a_job_that_cannot_finish(folder, line, words):
    (folder / "rows").write_text("old")
    status, _, said = run(f"{line} --output rows")
    assert (status, (folder / "rows").read_text()) == (2, "old")
    assert words in said
    assert "Traceback" not in said


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_the_report_as_a_table():
    screen, terminal = os.openpty()
    subprocess.run(
        [
            *COMMAND,
            *["in", "--schema", "schema.json", "--requests", "asked", "--output", "rows", "--rejects", "bad"],
        ],
        stderr=terminal,
    )
    shown = os.read(screen, 10_000).decode().split("\r\n")
    os.close(screen), os.close(terminal)
    assert [line.rpartition("\r")[2] for line in shown] == [
        " 3  lines", " 1  written", " 1  rejected: invalid", " 1  rejected: provider_error",
        " 1  ids without a row: invalid", " 1  ids without a row: provider_error", " 1  missing", " 3  to retry",
        " 1  wrong at /label", " 1  mended by type", "40  tokens of input", "14  tokens of output", "",
    ]  # fmt: skip


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_job_that_lasts_long_enough_for_a_bar_ends_with_its_report():
    at_once = "import sys, fastcoerce.cli as cli, fastcoerce.cli._progress as bar; bar._DELAY = 0; sys.exit(cli.main())"
    screen, terminal = os.openpty()
    line = ["results", "in", "in", "--schema", "schema.json", "--output", "rows", "--rejects", "bad"]
    status = subprocess.run([sys.executable, "-c", at_once, *line], stderr=terminal).returncode
    shown = os.read(screen, 10_000).decode()
    os.close(screen), os.close(terminal)
    assert (status, "100%" in shown, "1  written" in shown) == (1, True, True)


@pytest.mark.parametrize("most", ["3", "75%"])
def test_a_job_within_its_failures_succeeds(folder, most):
    status, _, _ = run(
        f"in --schema schema.json --requests asked --retry again --status ids --max-failed {most} --max-attempts 1 --retry-set body.n=2"
    )
    assert (status, [(line["custom_id"], line["body"]["n"]) for line in read_lines(folder / "again")]) == (
        0,
        [("d", 2)],
    )
    assert [row["status"] for row in read_lines(folder / "ids")] == [
        "ok",
        "provider_error",
        "invalid",
        "missing",
    ]
