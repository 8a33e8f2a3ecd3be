"""The targets that need Python, for atheris: python_targets.py TARGET [libFuzzer's arguments]

`make fuzz` runs them on a build of the extension that reports its coverage and has AddressSanitizer.
"""

import contextlib
import functools
import io
import json
import logging
import random
import sys
from collections import Counter

import atheris
from pydantic import TypeAdapter

import fastcoerce
from support import reference
from support.helpers import READS_UNTIL_WARM, assert_same
from support.plain_classes import record, state

with atheris.instrument_imports(include=["fastcoerce"]):
    from fastcoerce import _fields, bulk  # noqa: F401
    from fastcoerce.pipelines._catalogue import Catalogue
    from support.responses import LABEL

RESOLVER = reference.templates.TemplateResolver
CATALOGUE = Catalogue()
LABEL_COERCER = fastcoerce.Coercer(LABEL, lenient=fastcoerce.RECOMMENDED)
PLAIN_TYPES = {"str": str, "int": int, "float": float, "bool": bool, "dict": dict, "list": list | tuple}
CONTEXT = {
    "a": {"b": [1, {"c": None}], "a": '{"b": [0.0, "[1]"], "a": {}}'},
    "b": ["x", [2.5]],
    "i": 1,
    "\xe9": "",
}


def objects(text):
    """Python's objects from the parser, cold, warm and by path."""
    if text.count("[") + text.count("{") > 400:
        return
    assert_same(fastcoerce.try_parse_json(text), reference.json_utils.try_parse_json(text))
    wrapped = f"[{text}{' ' * 256}]"
    expected = reference.json_utils.try_parse_json(wrapped)
    if expected[0]:
        # Long texts take other paths.
        assert_same(fastcoerce.try_parse_json(f"[{text}{' ' * 33_000}]"), expected)
    first = RESOLVER.variable_exists("s[0]", {"s": wrapped}), RESOLVER.resolve_value("s[0]", {"s": wrapped})
    for _ in range(READS_UNTIL_WARM):
        assert_same(fastcoerce.try_parse_json(wrapped), expected)
    assert_same(fastcoerce.lookup("s[0]", {"s": wrapped}), first)
    assert fastcoerce.resolve(" ${v}", {"v": expected[1]}).value == " " + reference.templates.to_string(
        expected[1]
    )


def templates(text):
    segments = fastcoerce.scan(text)
    assert "".join(text[slice(*segment.span)] for segment in segments) == text
    actual = fastcoerce.resolve(text, CONTEXT, auto_parse=True)
    # The reference takes exponential time on long chains of keywords.
    if text.count("??") < 10:
        expected = reference.templates.resolve(text, CONTEXT, auto_parse=True)
        assert_same(actual.value, expected.value)
        assert (actual.unresolved, actual.issues) == (expected.unresolved, expected.issues)
        assert fastcoerce.extract_variables(text) == RESOLVER.extract_variables(text)
        assert fastcoerce.has_templates(text) == RESOLVER.has_templates(text)


def paths(text):
    expected = RESOLVER.variable_exists(text, CONTEXT), RESOLVER.resolve_value(text, CONTEXT)
    assert_same(fastcoerce.lookup(text, CONTEXT), expected)


def types(text):
    """A type expression is refused with a `ValueError`, or reads back from its own spelling."""
    try:
        parsed = CATALOGUE.parse(text)
    except ValueError:
        return
    assert CATALOGUE.parse(str(parsed)) == parsed


def params(text):
    """A type's name, a template and an item, a line each. The value has its type, or there is an error."""
    name, template, line = [*text.split("\n", 2), "", ""][:3]
    try:
        compiled = fastcoerce.Params({"p": template}, {"p": name})
    except ValueError:
        return
    is_json, item = fastcoerce.try_parse_json(line)
    try:
        value = compiled.resolve(CONTEXT | {"item": item, "__index__": 0})["p"]
    except fastcoerce.TemplateError:
        pass
    else:
        assert isinstance(value, PLAIN_TYPES.get(name, object))
    if is_json:
        each_line_once(bulk.render_lines, json.dumps(item).encode(), compiled, context=CONTEXT)


def conditions(text):
    """A condition is refused with a `ValueError`, or gives a boolean."""
    with contextlib.suppress(ValueError):
        assert fastcoerce.Condition(text)(CONTEXT) in (True, False)


def each_line_once(job, data, *arguments, **options):
    rows, rejects = io.BytesIO(), io.BytesIO()
    try:
        counts = job(io.BytesIO(data), rows, *arguments, rejects=rejects, jobs=1, max_size=500, **options)
    except fastcoerce.Error:
        return
    written = [json.loads(line) for file in (rows, rejects) for line in file.getvalue().splitlines()]
    assert len(written) == (counts["lines"] if isinstance(counts, dict) else counts.rows)
    if json.detect_encoding(data) == "utf-8" and data.isascii():
        assert len(written) == sum(bool(line.decode().strip()) for line in data.splitlines())


def each_id_once(results, requests):
    status, retry = io.BytesIO(), io.BytesIO()
    options = {
        "status": status,
        "retry": retry,
        "retry_set": {"body.n": 1},
        "prefix": " ",
        "max_size": 500,
        "jobs": 1,
    }
    asked = io.BytesIO(requests or b'{"custom_id": "a", "body": {}}')
    try:
        report = bulk.coerce_results(io.BytesIO(results), io.BytesIO(), LABEL, requests=asked, **options)
    except fastcoerce.Error:
        return
    rows = [json.loads(line) for line in status.getvalue().splitlines()]
    assert Counter(row["status"] for row in rows) == report["ids"]
    assert report["written"] == report["ids"].get("ok", 0)
    assert sum(row["retry"] for row in rows) == report["retry"] == len(retry.getvalue().splitlines())


def lines(data):
    """A file is refused as a whole, or each of its lines comes out once."""
    each_line_once(bulk.coerce_results, data, LABEL, keep={"model": "response.body.model"})
    each_id_once(*data.partition(b"\n\n")[::2])
    each_line_once(bulk.coerce_lines, data, LABEL_COERCER, paths=["response.body", "result"], extract=True)


def plain(data):
    """The first byte picks a class. If the plain rules take the rest, pydantic gives the same."""
    parser, adapter = plain_class(data[0] if data else 0)
    text = data[1:].decode("utf-8", "replace")
    for ours in parser._core.by_plain_rules(text):
        # A decimal has the text's own digits here, and only a float's in pydantic.
        assert "Decimal(" in repr(ours) or state(ours) == state(adapter.validate_json(text))
        # A build with debug assertions compares the two ways as well, for instances and for rows.
        with contextlib.suppress(fastcoerce.CoercionError):
            parser.parse(text)
        if len(data) % 8 == 0:
            each_line_once(bulk.coerce_lines, json.dumps(text).encode(), parser, extract=True)


@functools.cache
def plain_class(seed):
    kind = record(random.Random(seed)).kind
    return fastcoerce.Parser(kind), TypeAdapter(kind)


def run(data):
    if TARGET in (lines, plain):
        TARGET(data)
        return
    try:
        text = data.decode("utf-8", "surrogatepass")
    except UnicodeDecodeError:
        text = data.decode("latin-1")
    TARGET(text)


if __name__ == "__main__":
    logging.disable()
    TARGETS = objects, templates, paths, types, params, conditions, lines, plain
    TARGET = {target.__name__: target for target in TARGETS}[sys.argv.pop(1)]
    atheris.Setup(sys.argv, run)
    atheris.Fuzz()
