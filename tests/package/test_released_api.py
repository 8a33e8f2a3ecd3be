"""What a released version offered is still there. Only add to these tables."""

import dataclasses
import importlib
import inspect
import pickle

import pytest

import fastcoerce
from fastcoerce import pipelines
from fastcoerce.cli._arguments import parse_arguments

SIGNATURES = {
    "fastcoerce": {
        "try_parse_json": "value, *, max_size=10485760",
        "parse_json_or_original": "value, *, max_size=10485760",
        "diagnose_json": "value, *, max_size=10485760",
        "extract_json": "text",
        "cache_info": "",
        "cache_clear": "",
        "cache_configure": "*, max_bytes",
        "resolve": "value, context, *, auto_parse=False, escape=None",
        "lookup": "path, context",
        "scan": "text",
        "has_templates": "value",
        "extract_variables": "text",
        "is_simple_template": "text",
        "Resolution": "value, unresolved=None, issues=None",
        "Params": "params, types=None",
        "Params.resolve": "self, /, context",
        "Params.resolve_batch": "self, /, items, context, *, alias='item'",
        "coerce_declared": "value, declared_type",
        "batch_items": "items, context",
        "for_display": "value",
        "merge_script_output": "stdout, stderr='', exit_code=0, *, last_line=False, shadow=True",
        "Coercer": "schema, *, lenient=()",
        "Coercer.coerce": "self, /, arguments",
        "Coercer.explain": "self, /, arguments",
        "coerce_args": "arguments, schema",
        "TemplateError": "message, *, parameter=None, index=None, path=None, segment=None, suggestion=None, problem=None",
        "CoercionError": "message, *, errors=(), note='', source=None, target=None",
    },
    "fastcoerce.json_utils": dict.fromkeys(
        ["try_parse_json", "parse_json_or_original", "diagnose_json"], "value, *, max_size=10485760"
    ),
    "fastcoerce.pflow": {"install": "", "uninstall": ""},
    "fastcoerce.pipelines": {
        "Registry": "",
        "Registry.standard": "",
        "Registry.define": "self, name, *, base, constraints=(), coerce_from=()",
        "Registry.add_operation": "self, signature, *, batch=False",
        "Registry.compatibility": "self, source, target",
        "Registry.validate": "self, value, type",
        "Registry.coerce": "self, value, source, target, *, lossy=None",
        "Registry.bind": "self, operation, function",
        "Condition": "expression",
        "Condition.filter": "self, items",
        "load_pipeline": "yaml_text, registry=None",
        "Pipeline.coerce_inputs": "self, values",
        "Pipeline.raise_for_errors": "self",
        "TypeValidationError": "message, diagnostics=()",
    },
}
TUPLES = {
    "JsonProblem": "kind message line column",
    "CacheInfo": "hits misses entries bytes max_bytes",
    "Segment": "kind text span",
    "Report": "ok value changes errors",
    "Change": "pointer before after dropped",
    "Fault": "pointer keyword message note",
}
DATACLASSES = {
    "Step": "operation line stage params input input_type takes batched lost output output_type",
    "Diagnostic": "message line severity operation field expected actual",
}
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
]


@pytest.mark.parametrize(
    ("module", "name"), [(module, name) for module in SIGNATURES for name in SIGNATURES[module]]
)
def test_a_signature_only_gains_optional_keywords(module, name):
    function = importlib.import_module(module)
    for part in name.split("."):
        function = getattr(function, part)
    released = inspect.signature(eval(f"lambda {SIGNATURES[module][name]}: None")).parameters
    now = [it.replace(annotation=it.empty) for it in inspect.signature(function).parameters.values()]
    assert [
        it for it in now if it.name in released or it.kind != it.KEYWORD_ONLY or it.default is it.empty
    ] == list(released.values())


@pytest.mark.parametrize("name", TUPLES)
def test_a_named_tuple_keeps_its_fields(name):
    assert getattr(fastcoerce, name)._fields == tuple(TUPLES[name].split())


@pytest.mark.parametrize("name", DATACLASSES)
def test_a_record_keeps_its_fields(name):
    assert {field.name for field in dataclasses.fields(getattr(pipelines, name))} >= set(
        DATACLASSES[name].split()
    )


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
