"""`fastcoerce pflow` prints what `pflow` prints, and exits as it does."""

import re
import shutil

import pytest

from support.pflow_command import ABSENT, PACKAGES, WORKFLOWS, run_pflow

pytestmark = pytest.mark.skipif(not PACKAGES.exists(), reason=ABSENT)

SMALL = ("records=40", "take=12")


def outcomes(folder, *arguments):
    """What each of the two commands gives, without the durations and run identifiers that differ on every run."""
    results = [run_pflow(folder, *arguments, accelerated=accelerated) for accelerated in (False, True)]
    varying = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{6,}|\d+(\.\d+)?m?s\b")
    return [(it.returncode, it.stdout, varying.sub("", it.stderr)) for it in results]


def workflow(folder, name, old="", new=""):
    shutil.copy(WORKFLOWS / "records.py", folder)
    text = (WORKFLOWS / f"{name}.pflow.md").read_text("utf-8")
    assert old in text
    (folder / "flow.pflow.md").write_text(text.replace(old, new), "utf-8")
    return "flow.pflow.md"


@pytest.mark.parametrize("parallel", ["false", "true"])
@pytest.mark.parametrize(
    ("name", "last"),
    [
        ("shell_seq", "11 eu-north-1 11"),
        ("item_only", "39:user-39:City 39/00039"),
        ("mutate", "['base', 'item11']"),
    ],
)
def test_workflows(tmp_path, name, last, parallel):
    stock, ours = outcomes(
        tmp_path, workflow(tmp_path, name, "parallel: false", f"parallel: {parallel}"), "-p", *SMALL
    )
    assert ours == stock
    assert ours[0] == 0
    assert f"last={last}" in ours[1]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("meta.region", "meta.regoin", "regoin"),
        ("[${__index__}]", "[${fetch.stdout.meta.region}]", "WARNING"),
        ("records.py ${records}", "records.py 30000 ${take} # ${records}", "WARNING"),
    ],
    ids=["typo", "bad_index", "too_large"],
)
def test_failures_and_warnings(tmp_path, old, new, words):
    stock, ours = outcomes(tmp_path, workflow(tmp_path, "shell_seq", old, new), "-p", "records=5", "take=1")
    assert ours == stock
    assert ours[0] != 0
    assert words in ours[2]


@pytest.mark.parametrize("argument", ["--version", "--help", "--no-such-option"])
def test_options_are_pflows(tmp_path, argument):
    stock, ours = outcomes(tmp_path, argument)
    assert ours == stock
