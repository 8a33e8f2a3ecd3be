"""Every public name is in `released_api.txt`, and still is what that says."""

import dataclasses
import importlib
import inspect
import operator
import pickle
import re
from pathlib import Path

import pytest

import fastcoerce
from fastcoerce import pipelines
from fastcoerce.cli._arguments import parse_arguments

SECTIONS = re.findall(
    r"^\[(.+)\]\n((?:.+\n)+)", Path(__file__).with_name("released_api.txt").read_text("utf-8"), re.M
)
RELEASED = {module: lines.splitlines() for module, lines in SECTIONS}
COMMAND_LINES = [
    "--max-size 5 parse f --path a",
    "parse --max-size 5",
    "render p --context c --items t",
    "coerce f --schema s --lines --explain",
    *(
        f"coerce --schema s --lenient {name}"
        for name in ["wrap_scalars", "drop_empty", "stringify", "yes_no", "enum_case", "python_literals"]
    ),
    "check f --json",
    "check --mermaid",
    "extract f --schema s --all --lenient key_case",
    *(
        f"{command} --lines f --output o --rejects r --compact --jobs 2"
        for command in ["parse", "render p", "coerce --schema s --from a --extract --keep id=b"]
    ),
    "run p.yaml a=1 --functions f.py --lossless",
    "results a --schema s b --output o --rejects r --report p --requests q --retry t --retry-kind invalid --keep m=p --lenient none --compact --jobs 2",
    "mcp --quiet --lenient none -- server --flag",
]


def imported(module):
    if ".integrations." in module:
        framework = module.rpartition(".")[2]
        pytest.importorskip({"openai_agents": "agents"}.get(framework, framework))
    return importlib.import_module(module)


def fields_of(record):
    return (
        record._fields if issubclass(record, tuple) else [field.name for field in dataclasses.fields(record)]
    )


@pytest.mark.parametrize(
    ("module", "line"), [(module, line) for module in RELEASED for line in RELEASED[module]], ids=str
)
def test_a_name_is_what_it_was(module, line):
    name, parameters, fields = re.fullmatch(r"([\w.]+)(?:\((.*)\)|: (.+))?", line).groups()
    found = operator.attrgetter(name)(imported(module))
    if fields and issubclass(found, tuple):
        assert found._fields == tuple(fields.split())
    elif fields:
        assert set(fields_of(found)) >= set(fields.split())
    elif parameters is not None:
        released = inspect.signature(
            eval(f"lambda {parameters.replace('...', 'fastcoerce.RECOMMENDED')}: None")
        ).parameters
        now = [one.replace(annotation=one.empty) for one in inspect.signature(found).parameters.values()]
        # A signature may only gain optional keywords.
        kept = [
            one
            for one in now
            if one.name in released or one.kind != one.KEYWORD_ONLY or one.default is one.empty
        ]
        assert kept == list(released.values())


@pytest.mark.parametrize("module", RELEASED)
def test_every_public_name_is_listed(module):
    public = set(imported(module).__all__)
    for name in list(public) if ".integrations." not in module else []:
        if inspect.isclass(found := getattr(imported(module), name)):
            fields = fields_of(found) if issubclass(found, tuple) or dataclasses.is_dataclass(found) else []
            public |= {
                f"{name}.{member}" for member in vars(found) if member[0] != "_" and member not in fields
            }
    assert public - {re.match(r"[\w.]+", line)[0] for line in RELEASED[module]} == set()


@pytest.mark.parametrize("line", COMMAND_LINES)
def test_a_command_line_is_still_understood(line):
    assert parse_arguments(line.split()).command in line.split()


@pytest.mark.parametrize(
    "kind",
    [
        fastcoerce.TemplateError,
        fastcoerce.CoercionError,
        fastcoerce.SchemaError,
        pipelines.TypeValidationError,
    ],
)
def test_every_exception_is_an_error_with_a_message(kind):
    error = pickle.loads(pickle.dumps(kind("why")))
    assert isinstance(error, fastcoerce.Error)
    assert isinstance(error, ValueError)
    assert (error.message, str(error)) == ("why", "why")
