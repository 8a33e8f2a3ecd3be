"""What an editor shows: the stub's docstrings and option names agree with the extension."""

import ast
import inspect
import re
from pathlib import Path
from typing import get_args

import pytest

import fastcoerce
from fastcoerce import _core, _records
from support.doc_examples import check_python
from support.helpers import ROOT


def documented():
    stub = Path(fastcoerce.__file__).with_name("_core.pyi").read_text("utf-8")
    for node in ast.parse(stub.partition("# The rest is for")[0]).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith("_"):
            yield node, getattr(_core, node.name)
            for member in node.body:
                if isinstance(member, ast.FunctionDef) and not member.name.startswith("_"):
                    yield member, getattr(getattr(_core, node.name), member.name)


@pytest.mark.parametrize(("node", "real"), list(documented()), ids=lambda it: getattr(it, "name", ""))
def test_hovering_shows_what_help_does_and_its_example_works(node, real):
    text, _, example = ast.get_docstring(node).partition("Examples:")
    assert text.split() == inspect.getdoc(real).split()
    if example:
        check_python(example, vars(fastcoerce))


def test_the_lenient_options_are_those_of_the_core():
    assert sorted(get_args(fastcoerce.LenientOption)) == sorted([*_core.LENIENT_NAMES, "recommended"])


def test_the_repairs_are_those_of_the_core():
    source = (ROOT / "core/src/reply/candidate.rs").read_text("utf-8")
    assert [name.upper() for name in get_args(_records.Repair)] == re.findall(r"const (\w+) = 1", source)
