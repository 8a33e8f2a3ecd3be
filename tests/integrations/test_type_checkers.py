"""mypy and pyright infer what a `Parser` gives, and pass the examples that use an SDK: `make test-frameworks`."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.helpers import ROOT

PROGRAM = """
import enum
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from pydantic import BaseModel, TypeAdapter
from typing_extensions import assert_type

from fastcoerce import Parser

class Line(BaseModel):
    qty: int

@dataclass
class Span:
    start: int

class Point(TypedDict):
    x: int

class Mood(enum.Enum):
    GLAD = "glad"

assert_type(Parser(Line).parse(""), Line)
assert_type(Parser(Line, lenient=["key_case"], max_size=9).stream().finish(), Line)
assert_type(Parser(list[Line]).parse(""), list[Line])
assert_type(Parser(Span).parse(""), Span)
assert_type(Parser(Point).parse(""), Point)
assert_type(Parser(Mood).parse(""), Mood)
assert_type(Parser(int).parse(""), int)
assert_type(Parser(TypeAdapter(list[int])).parse(""), list[int])
assert_type(Parser(Line | Span).parse(""), Line | Span)
assert_type(Parser(Literal["yes", "no"]).parse(""), Literal["yes", "no"])
assert_type(Parser({"type": "object"}).parse(""), Any)
"""
EXAMPLES = ["agent_loop.py", "extract_invoice.py"]
PYRIGHT = Path(sys.prefix, "pyright", "bin")
CHECKERS = {
    "mypy": [
        Path(sys.executable).with_name("mypy"),
        "--strict",
        "--cache-dir",
        Path(sys.prefix, "mypy-cache"),
    ],
    "pyright": [PYRIGHT / "pyright", "--pythonpath", sys.executable],
}


@pytest.mark.parametrize("command", CHECKERS.values(), ids=CHECKERS)
def test_the_type_is_inferred_and_the_examples_pass(command, tmp_path):
    if not command[0].exists():
        pytest.skip("run `make test-frameworks` to install it")
    (tmp_path / "program.py").write_text(PROGRAM)
    # Older versions need it for a union or a `Literal`.
    (tmp_path / "pyrightconfig.json").write_text('{"enableExperimentalFeatures": true}')
    # pyright needs its own `node`, and would otherwise look for a newer version of itself.
    environment = os.environ | {
        "PATH": f"{PYRIGHT}{os.pathsep}{os.environ['PATH']}",
        "PYRIGHT_PYTHON_IGNORE_WARNINGS": "1",
    }
    result = subprocess.run(
        [*command, "program.py", *(ROOT / "examples" / name for name in EXAMPLES)],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
