"""The docs' examples run, their links lead somewhere, and the reference has every public name."""

import doctest
import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def pages_with(language):
    blocks = {
        page: re.findall(rf"^```{language}\n(.*?)^```$", page.read_text("utf-8"), re.S | re.M)
        for page in PAGES
    }
    return [pytest.param("\n".join(found), id=page.name) for page, found in blocks.items() if found]


@pytest.mark.parametrize("examples", pages_with("python"))
def test_python_examples(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(examples, {}, "page", None, 0)
    )
    assert attempted > 0
    assert failed == 0


@pytest.mark.skipif(os.name != "posix", reason="the examples are for a POSIX shell")
@pytest.mark.parametrize("transcript", pages_with("console"))
def test_shell_examples(transcript, tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for example in re.split(r"^\$ ", transcript, flags=re.M)[1:]:
        command, _, expected = example.partition("\n")
        result = subprocess.run(
            f"{command} 2>&1", shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert result.stdout.strip() == expected.strip()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, _, anchor in re.findall(r"\]\(([\w./-]+)(#([\w-]+))?\)", page.read_text("utf-8")):
        text = (page.parent / target).read_text("utf-8")
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in text.lower().replace("'", "")


@pytest.mark.parametrize(
    "module", ["fastcoerce", "fastcoerce.bulk", "fastcoerce.pipelines", "fastcoerce.pflow"]
)
def test_the_reference_has_every_public_name(module):
    reference = (ROOT / "docs" / "api.md").read_text("utf-8")
    for name in importlib.import_module(module).__all__:
        assert hasattr(importlib.import_module(module), name)
        assert re.search(rf"`{name}[`(]", reference), name
