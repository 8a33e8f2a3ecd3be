"""The docs' examples run, their links lead somewhere, and the reference has every public name."""

import importlib
import os
import re
import typing

import pytest

from fastcoerce import FailureKind
from support.doc_examples import blocks, check_console, check_python
from support.helpers import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def pages_with(language):
    return [pytest.param(found, id=page.name) for page in PAGES if (found := blocks(page, language))]


@pytest.mark.parametrize("examples", pages_with("python"))
def test_python_examples(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check_python(examples)


@pytest.mark.skipif(os.name != "posix", reason="the examples are for a POSIX shell")
@pytest.mark.parametrize("transcript", pages_with("console"))
def test_shell_examples(transcript, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check_console(transcript)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        text = (page.parent / (target or page.name)).read_text("utf-8")
        headings = [re.sub(r"[^\w -]", "", it).lower() for it in re.findall(r"^#+ (.*)", text, re.M)]
        assert not anchor or anchor in [heading.replace(" ", "-") for heading in headings]


@pytest.mark.parametrize(
    "module", ["fastcoerce", "fastcoerce.bulk", "fastcoerce.pipelines", "fastcoerce.pflow"]
)
def test_the_reference_has_every_public_name(module):
    sections = (ROOT / "docs" / "api.md").read_text("utf-8").split("\n## ")
    [section] = (section for section in sections if section.startswith(f"{module}\n"))
    listed = re.findall(r"`(\w+)[^`]*`", " ".join(re.findall(r"^\| (`.*?) \|", section, re.M)))
    assert sorted(listed) == sorted(set(importlib.import_module(module).__all__) - {"__version__"})


def test_one_page_has_every_kind_of_failure():
    listed = re.findall(r"^\| `(\w+)`", (ROOT / "docs" / "failures.md").read_text("utf-8"), re.M)
    assert sorted(listed) == sorted(typing.get_args(FailureKind))
