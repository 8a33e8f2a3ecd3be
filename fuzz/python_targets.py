"""The targets that need Python, for atheris: python_targets.py TARGET [libFuzzer's arguments]

`make fuzz` runs them on a build of the extension that reports its coverage and has AddressSanitizer.
"""

import logging
import sys

import atheris

import fastcoerce
from support import reference
from support.helpers import READS_UNTIL_WARM, assert_same

with atheris.instrument_imports(include=["fastcoerce"]):
    from fastcoerce.pipelines._catalogue import Catalogue

RESOLVER = reference.templates.TemplateResolver
CATALOGUE = Catalogue()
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
        # A long text has its parents made first.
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


def run(data):
    try:
        text = data.decode("utf-8", "surrogatepass")
    except UnicodeDecodeError:
        text = data.decode("latin-1")
    TARGET(text)


if __name__ == "__main__":
    logging.disable()
    TARGET = {target.__name__: target for target in (objects, templates, paths, types)}[sys.argv.pop(1)]
    atheris.Setup(sys.argv, run)
    atheris.Fuzz()
