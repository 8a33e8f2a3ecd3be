"""Over random classes: pydantic's meaning is kept, fields are independent, and every entry point agrees."""

import io
import json
import os

import pytest
from pydantic import ValidationError

from fastcoerce import Parser, Toolbox
from fastcoerce.bulk import coerce_column, coerce_lines, coerce_results
from support.batches import as_lines, openai, read_lines
from support.providers import Said, chat, chat_events
from support.random_classes import LONG, cases, spelled
from support.responses import fed, outcome, verdicts

COUNT = int(os.environ.get("FASTCOERCE_EXAMPLES", 300))


def pydantics(kind, text):
    try:
        return kind.model_validate_json(text)
    except ValidationError:
        return None


def folded(key):
    """What a field's name and its aliases share."""
    return key.lower().replace("_", "").removesuffix("2")


def is_listed_refusal(parser, text):
    reasons = ["a finite number, got the string", "bare digits", "separate thousands", "would lose digits"]
    return all(any(reason in str(fault) for reason in reasons) for fault in parser.explain(text).errors)


def types_in(value):
    if isinstance(value, list):
        return list(map(types_in, value))
    parts = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    return type(value), {key: types_in(part) for key, part in parts.items() if not key.startswith("_")}


def test_what_pydantic_accepts_means_the_same():
    compared = 0
    for kind, rounds in cases(COUNT):
        # An option may rename a key that pydantic would ignore.
        parser = Parser(
            kind, lenient=["wrap_single", "stringify_integers", "drop_empty", "enum_case", "repair_syntax"]
        )
        for text in (spelled(value) for good, _, bad in rounds for value in (good, bad)):
            theirs, ours = pydantics(kind, text), outcome(parser.parse, text)
            if theirs is None or (isinstance(ours, str) and is_listed_refusal(parser, text)):
                continue
            assert types_in(ours) == types_in(theirs), text
            assert LONG in text or (ours, ours.model_fields_set) == (theirs, theirs.model_fields_set), text
            compared += 1
    assert compared > 7 * COUNT


def test_a_mistake_in_one_field_changes_no_other():
    mended = 0
    for kind, rounds in cases(COUNT):
        parser = Parser(kind)
        for good, key, bad in rounds:
            before, after = (outcome(parser.parse, spelled(value)) for value in (good, bad))
            if not isinstance(before, str) and not isinstance(after, str):
                others = [name for name in kind.model_fields if folded(name) != folded(key)]
                assert [repr(getattr(after, name)) for name in others] == [
                    repr(getattr(before, name)) for name in others
                ]
                mended += pydantics(kind, spelled(bad)) is None
    assert mended > COUNT


def as_row(result):
    return result if isinstance(result, str) else json.loads(result.model_dump_json(by_alias=True))


def texts_of(rounds):
    return [spelled(value) for good, _, bad in rounds[:4] for value in (good, bad)]


def in_order(rows, rejects):
    found = {line["custom_id"]: f"<{line['kind']}>" for line in read_lines(rejects.getvalue())}
    found |= {row.pop("custom_id"): row for row in read_lines(rows.getvalue())}
    return [found[id] for id in sorted(found)]


def test_every_entry_point_gives_one_verdict():
    for kind, rounds in cases(COUNT):
        parser, toolbox, texts = Parser(kind), Toolbox({"tool": kind}, extra="keep"), texts_of(rounds)
        expected, said = (
            [outcome(parser.parse, text) for text in texts],
            Said(calls=[("tool", text) for text in texts]),
        )
        assert repr(
            [outcome(fed(parser, chat_events(Said(f"Here: {text}"))).finish) for text in texts]
        ) == repr(expected)
        assert repr(verdicts(toolbox.read(chat(said)))) == repr(expected)
        assert repr(verdicts(fed(toolbox, chat_events(said)).finish())) == repr(expected)
        rows, rejects, lines = io.BytesIO(), io.BytesIO(), io.BytesIO()
        results = as_lines(openai(str(id), Said(text)) for id, text in enumerate(texts))
        coerce_results(io.BytesIO(results), rows, kind, rejects=rejects)
        assert in_order(rows, rejects) == list(map(as_row, expected))
        coerce_lines(io.BytesIO(as_lines(texts)), lines, parser, rejects=io.BytesIO())
        assert read_lines(lines.getvalue()) == [as_row(one) for one in expected if not isinstance(one, str)]


def assert_holds(cell, value):
    """A column of JSON text holds the value's JSON, and any other the value itself."""
    if isinstance(cell, dict):
        fields = {folded(name): part for name, part in vars(value).items()}
        # A tagged union has the fields of its other branches too, as nulls.
        filled = {folded(name): part for name, part in cell.items() if part is not None}
        for name in map(folded, cell):
            assert_holds(filled.get(name), fields.get(name))
    elif isinstance(cell, list):
        for pair in zip(cell, value, strict=True):
            assert_holds(*pair)
    elif not isinstance(cell, str):
        assert cell == value


def test_a_column_gives_it_too():
    pyarrow, rows = pytest.importorskip("pyarrow"), 0
    for kind, rounds in cases(COUNT):
        parser, texts = Parser(kind), texts_of(rounds)
        for text, row in zip(texts, pyarrow.table(coerce_column(texts, kind)).to_pylist(), strict=True):
            expected = outcome(parser.parse, text)
            if isinstance(expected, str):
                assert (row["value"], f"<{row['kind']}>") == (None, expected)
            elif row["error"]:
                assert (
                    "cannot be held in a column of decimals" in row["error"] or "timestamps" in row["error"]
                ), text
            else:
                assert_holds(row["value"], expected)
                rows += 1
    assert rows > 4 * COUNT
