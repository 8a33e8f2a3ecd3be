"""No text in a context or a batch item changes what `Params` makes of it, or shows in an error."""

import io
import json

import hypothesis
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastcoerce import Params, TemplateError, batch_items
from fastcoerce.bulk import render_lines
from support.helpers import assert_same
from support.schemas import any_of, record

SECRET = "sk-9f8e7d"
CONTEXT = {"secrets": {"key": SECRET}}
PIECES = [
    "${secrets.key}",
    "${secrets}",
    "$${",
    "${",
    "}",
    "[",
    "]",
    "{",
    '"',
    "\\",
    ",",
    ":",
    "1",
    "0.50",
    "true",
    "null",
    " ",
    "\n",
    '"admin"',
    "[1]",
    "{}",
    "\xe9",
]
TEXTS = st.one_of(
    st.lists(st.sampled_from(PIECES), max_size=6).map("".join),
    st.text(st.characters(exclude_categories=["Cs"]), max_size=8),
)


def parameters(path):
    whole = f"${{{path}}}"
    return Params(
        {
            "whole": whole,
            "body": {"title": whole, "labels": [whole], "default": f'${{{path} ?? "x"}}'},
            "text": f"<{whole}>",
            "argv": ["--title", whole],
            "either": whole,
            "written": f'{{"title": "{whole}"}}',
        },
        {"argv": "list[str]", "either": "int | list | str", "written": "dict"},
    )


def expected(text):
    body = {"title": text, "labels": [text], "default": text}
    return {
        "whole": text,
        "body": body,
        "text": f"<{text}>",
        "argv": ["--title", text],
        "either": text,
        "written": {"title": text},
    }


def rendered(params, lines, context):
    rows, rejects = io.BytesIO(), io.BytesIO()
    render_lines(io.BytesIO("\n".join(lines).encode()), rows, params, context=context, rejects=rejects)
    return [list(map(json.loads, out.getvalue().splitlines())) for out in (rows, rejects)]


@given(TEXTS)
def test_text_in_the_context(text):
    for holder in ({"title": text}, json.dumps({"title": text})):
        assert_same(parameters("issue.title").resolve(CONTEXT | {"issue": holder}), expected(text))


@given(st.lists(TEXTS, min_size=1, max_size=3))
def test_text_in_a_batch(texts):
    params, items = parameters("item.title"), [{"title": text} for text in texts]
    lines, context = list(map(json.dumps, items)), CONTEXT | {"out": json.dumps(items)}
    ways = [
        params.resolve_batch(items, context),
        params.resolve_batch(lines, context),
        params.resolve_batch(json.dumps(items), context),
        params.resolve_batch("${out}", context),
        params.resolve_batch("\n".join(lines), context, lines=True),
        list(params.iter_batch(json.dumps(items), context)),
        list(params.iter_batch(io.StringIO("\n".join(lines)), context, lines=True)),
        rendered(params, lines, context)[0],
    ]
    assert_same(ways, [list(map(expected, texts))] * len(ways))
    assert batch_items(texts, context) == batch_items(json.dumps(texts), context) == texts


SCALARS = st.sampled_from(
    [
        "null",
        "true",
        "0",
        "7",
        "3.10",
        "1e2",
        "-0.0",
        "12345678901234567890",
        '"5\\n"',
        '"false"',
        '""',
        '"a\\nb"',
        '"[1"',
    ]
)
JSON = st.recursive(
    SCALARS,
    lambda inner: st.one_of(
        st.lists(inner, max_size=3).map(lambda items: f"[{','.join(items)}]"),
        inner.map(lambda value: f'{{"a": {value}}}'),
        inner.map(json.dumps),
    ),
    max_leaves=4,
)
EXPRESSIONS = st.builds(
    "${{{}{}{}}}".format,
    st.sampled_from(["item", "item.a", "item[0]", "item[-1].a", "item.a.a"]),
    st.sampled_from(["", "", " ?? 1.50", " ?? item"]),
    st.sampled_from(["", "", "", " | json", " | parse", " | lines", " | url", " | parse | json"]),
)
TEMPLATES = st.builds(
    lambda form, expression: form.replace("@", expression),
    st.sampled_from(["@", "@", "<@>", "[@]", '["@"]']),
    EXPRESSIONS,
)
VALUES = st.one_of(
    TEMPLATES, st.lists(TEMPLATES | st.just(2), max_size=2), st.fixed_dictionaries({"a": TEMPLATES})
)
TYPES = st.sampled_from(
    [
        None,
        "str",
        "int",
        "float",
        "bool",
        "list",
        "dict",
        "list[str]",
        "list[float]",
        "dict[str, str]",
        "int | str",
        "list[int] | dict",
        record(a={"type": "integer"}),
    ]
)


@given(VALUES, TYPES, st.booleans(), st.lists(JSON, min_size=1, max_size=6))
def test_params_and_render_give_the_same_rows(value, kind, auto_parse, lines):
    try:
        params, lines = Params({"p": value}, {"p": kind}, auto_parse=auto_parse), ['{"a": 1}', *lines]
    except TemplateError:
        hypothesis.reject()
    results, rows, refused = params.iter_batch(lines, {}, lines=True), [], []
    for number in range(1, len(lines) + 1):
        try:
            rows.append(next(results))
        except TemplateError:
            refused.append(number)
    written, rejects = rendered(params, lines, {})
    assert [it["line"] for it in rejects] == refused
    assert_same(written, rows)


def test_nan_is_never_written_into_a_row():
    rows, [reject] = rendered(Params({"p": ["${item}"]}), ['{"a": 1}', '{"a": [NaN]}'], {})
    assert (rows, reject["line"]) == ([{"p": [{"a": 1}]}], 2)
    with pytest.raises(TemplateError, match="NaN or infinity"):
        rendered(Params({"p": float("inf")}), ["1"], {})


HOLDERS = [
    SECRET,
    f'{{"password": "{SECRET}",}}',
    f'{{"password": {SECRET}}}',
    f'{{"password": "{SECRET}"}}',
    [SECRET],
    SECRET.encode(),
    {SECRET},
    987654,
    987654.5,
]
SCHEMAS = [
    record(password={"type": "integer"}),
    any_of(record(password={"enum": [1]}), record(password={"maxLength": 1})),
    {"type": "null"},
]


@pytest.mark.parametrize("holder", HOLDERS, ids=lambda holder: type(holder).__name__)
def test_no_message_shows_a_value(holder):
    templates = [
        "${db.user}",
        "${db.password.x}",
        "${rows[${db}]}",
        "${db | parse}",
        "${db | lines}",
        "<${db}>",
    ]
    calls = [Params({"p": template}).resolve for template in templates]
    calls += [
        Params({"p": "${db}"}, {"p": kind}).resolve
        for kind in ["bool", "list[bool]", "dict[str, int]", *SCHEMAS]
    ]
    calls += [
        lambda context, lines=lines: batch_items("${db}", context, lines=lines) for lines in (False, True)
    ]
    errors = []
    for call in calls:
        try:
            call({"db": holder, "rows": []})
        except TemplateError as error:
            errors.append(f"{error} {vars(error)}")
    assert len(errors) > 6
    assert [error for error in errors if "sk-" in error or "987654" in error] == []


def test_a_line_that_is_not_utf_8_is_one_bad_item():
    results = Params({"n": "${item}", "at": "${__index__}"}).iter_batch(
        io.BytesIO(b'"caf\xe9"\n{\n3'), {}, lines=True
    )
    for words in ("line 1 is not JSON: the bytes at column 5 are not UTF-8", "line 2 is not JSON"):
        with pytest.raises(TemplateError, match=words):
            next(results)
    assert list(results) == [{"n": 3, "at": 2}]
