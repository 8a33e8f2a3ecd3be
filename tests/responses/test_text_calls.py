"""Calls that a model has written as text."""

# ruff: noqa: RUF001

import json
import pickle
import random
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from fastcoerce import Coercer, Parser, Toolbox
from support import providers
from support.call_formats import CASES, FORMATS, written
from support.helpers import assert_same, flatten
from support.providers import PROVIDERS, Said
from support.responses import WEATHER, fed, outcome, verdicts

TYPES = {
    "s": "string",
    "n": "integer",
    "x": "number",
    "b": "boolean",
    "o": "object",
    "l": "array",
    "m": ["string", "null"],
    "u": ["string", "integer"],
}
SCHEMA = {"properties": {key: {"type": kind} for key, kind in TYPES.items()} | {"any": {}}}
TOOLBOX = Toolbox({"f": SCHEMA, "a.b-c": SCHEMA}, text_calls=True)
ONE, TWO = ({"n": n} for n in (1, 2))
HERMES = written("hermes", ("f", ONE))


def read(text, toolbox=TOOLBOX):
    return verdicts(outcome(toolbox.read, text))


def runnable(turn):
    calls = () if isinstance(turn, str) else turn.calls
    return [
        flatten([call.name, json.dumps(call.arguments, sort_keys=True)]) for call in calls if not call.error
    ]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_case(case):
    text, options = case["text"], {"reasoning_open": case["reasoning_open"]}
    toolbox = Toolbox(case["tools"], text_calls=True, **options)
    expected = [
        flatten([call["name"], json.dumps(call["arguments"], sort_keys=True)]) for call in case["calls"]
    ]
    turn = toolbox.read(text)
    assert runnable(turn) == expected
    assert verdicts(turn)[len(expected) :] == ["<truncated>"] * case["truncated"]
    if turn.calls:
        assert not any(
            mark in turn.text.replace("`<tool_call>`", "")
            for mark in ("<|", "</", "<｜", "to=", "[TOOL", "assistant")
        )

    cuts = sorted(random.Random(case["id"]).choices(range(len(text.encode())), k=12))
    chunks = [text.encode()[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    streamed = fed(toolbox, chunks).finish()
    assert (streamed[:2], verdicts(streamed)) == (turn[:2], verdicts(turn))
    for end in range(len(text)):
        so_far = runnable(outcome(toolbox.read, text[:end]))
        assert so_far == expected[: len(so_far)], text[:end]

    assert set(read(text, Toolbox(case["tools"], **options))) <= {"<syntax>"}


TEXT = st.lists(
    st.sampled_from(
        [
            "007",
            "true",
            " ",
            "\n",
            "\\",
            '"',
            "'",
            "`",
            "```",
            "é😀",
            "&amp;",
            "{",
            "}",
            ")",
            "</think>",
            "<tool_call>",
            "</parameter>.",
            "<|call|>",
        ]
    ),
    max_size=5,
).map("".join)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT
VALUES = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["k", "a b", "é"]), inner, max_size=2)
    ),
    max_leaves=5,
)
ARGUMENTS = st.fixed_dictionaries(
    {},
    optional={
        "s": TEXT, "n": st.integers(), "x": st.floats(allow_nan=False, allow_infinity=False), "b": st.booleans(), "m": st.none() | TEXT,
        "l": st.lists(VALUES, max_size=3), "o": st.dictionaries(st.just("k"), VALUES),
    },
)  # fmt: skip


@pytest.mark.parametrize("format", FORMATS)
@given(
    st.lists(st.tuples(st.sampled_from(["f", "a.b-c"]), ARGUMENTS), min_size=1, max_size=3),
    st.sampled_from(["", "Let me see.\n"]),
)
def test_any_arguments_are_read_back(format, calls, prose):
    turn = TOOLBOX.read(prose + written(format, *calls))
    assert_same([(call.name, call.arguments) for call in turn.calls], calls)
    assert turn.text == prose.strip()


def qwen(**values):
    return written("qwen_xml", ("f", values))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        # Raw values
        (qwen(m="None", s="null"), [{"m": None, "s": "null"}]),
        (qwen(u="42", any="42"), [{"u": "42", "any": "42"}]),
        (qwen(n="many"), ["<invalid>"]),
        (qwen(o='{"k": 1, "k": 2}'), ["<ambiguous>"]),
        (qwen(s="use <parameter=key> here"), [{"s": "use <parameter=key> here"}]),
        (qwen(s="a\nb").replace("\n", "\r\n"), [{"s": "a\r\nb"}]),
        ("<function=f><parameter=s>\n\na\n</parameter></function>", [{"s": "\na"}]),
        (written("dsml", ("f", {"u": "42", "any": 42})).replace("｜", "‖"), [{"u": "42", "any": 42}]),
        ("<tool_call>f\n<arg_key>s</arg_key>\n\na</arg_value>\n</tool_call>", [{"s": "\na"}]),
        # A value that holds its own end
        (qwen(s="a</parameter></function>b"), ["<ambiguous>"]),
        (qwen(s="a</parameter></function></tool_call>```"), ["<ambiguous>"]),
        (qwen(s=f"a</parameter></function></tool_call>{qwen(n=1)}b"), ["<ambiguous>"] * 2),
        (qwen(s=f"```\n{qwen(n=1)}\n```"), ["<ambiguous>"]),
        (written("glm", ("f", {"s": "a</arg_value></tool_call>b"})), ["<ambiguous>"]),
        (written("gemma4", ("f", {"s": 'a<|"|>b'})), ["<ambiguous>"]),
        (written("gemma4", ("f", {"s": 'a<|"|>}<tool_call|>b'})), ["<ambiguous>"]),
        (qwen(s="a", n=1).replace("</parameter>", "", 1), ["<ambiguous>"]),
        (written("glm", ("f", {"s": "a", "m": "b"})).replace("</arg_value>", "", 1), ["<ambiguous>"]),
        ('<tool_call>{"name": "f", "arguments": {"n": 1}}, "s": "a"}}</tool_call>', ["<ambiguous>"]),
        ('[TOOL_CALLS]f[ARGS]{"n": 1}, "s": "a"}', ["<ambiguous>"]),
        # Twice
        ("<function=f><parameter=n>1</parameter><parameter=n>2</parameter></function>", ["<ambiguous>"]),
        ("[f(n=1, n=2)]", ["<ambiguous>"]),
        ("[f(n=1, n=1)]", [ONE]),
        ('<tool_call>{"name": "f", "name": "a.b-c", "arguments": {}}</tool_call>', ["<ambiguous>"]),
        # Python's strings
        (r"[f(s='a\n\x41\'')]", [{"s": "a\nA'"}]),
        (r"[f(s='\d+')]", [{"s": r"\d+"}]),
        (r"[f(s='D:\Maps\new')]", ["<syntax>"]),
        # Reasoning
        (f"<think>{HERMES}", "<truncated>"),
        (f"Well. <think>{HERMES}", "<truncated>"),
        ("The tag is <think> here.", []),
        (f"{HERMES}</think>{written('hermes', ('f', TWO))}", [TWO]),
        (f"<think>a ` b ``` c</think>{HERMES}", [ONE]),
        (f"{HERMES}<think>{HERMES}</think>{HERMES}", [ONE, ONE]),
        (f" to=self<|message|>{HERMES}<|eom|><|start|>assistant to=user<|message|>No.", []),
        # Quotations
        (f"```xml\n{HERMES}\n```", [ONE]),
        ('<think>a</think>\n```json\n{"name": "f", "arguments": {"n": 1}}\n```\n', [ONE]),
        (f"```\n{HERMES}\n```\nLike so.", []),
        (f"```\n{HERMES}\n```\nor\n```\n{HERMES}\n```", []),
        (f"So:\n~~~\n{HERMES}\n~~~", []),
        (f"So:\n````\n```\n{HERMES}\n```\n````\n{HERMES}", [ONE]),
        (f"So:\n```\n{HERMES}", []),
        (f"Write `{HERMES}` for it.", []),
        (f"Write ``a ` {written('glm', ('f', ONE))}`` for it.", []),
        (f"Write `{HERMES}", ["<ambiguous>"]),
        (f"It is 5` long.\n{HERMES}", [ONE]),
        (json.dumps({"page": qwen(n=1)}), []),
        ("It said " + repr({"page": qwen(n=1)}), []),
        # No calls
        ("Sure: [f(n=1)]", []),
        ('Sure: {"name": "f", "parameters": {}}', []),
        ('{"name": "g", "parameters": {}}', []),
        ('{"name": "f", "description": "A tool.", "parameters": {}}', []),
        (
            "Put it in <tool_call> tags, or <tool_call></tool_call>, after [TOOL_CALLS] or <function=name> too.",
            [],
        ),
        # Slips
        ("<tool_call>{'name': 'f', 'arguments': {'b': True,}}}</tool_call>", [{"b": True}]),
        ('<tool_call>{"arguments": {"n": 1}, "name": "\\u0066"}</tool_call> Done.', [ONE]),
        ('<|python_tag|>f.call(s="x")<|eom_id|>', [{"s": "x"}]),
        ("<|tool_call>call:f{n=1,s='a'}<tool_call|>", [{"n": 1, "s": "a"}]),
        ("<|tool_call_begin|>call_abc<|tool_call_argument_begin|>{}<|tool_call_end|>", ["<unknown_tool>"]),
        # A broken call does not hide the others
        (written("hermes", ("g", ONE), ("f", ONE)), ["<unknown_tool>", ONE]),
        (f'<tool_call>{{"name": "f", "arguments": {{"n": }}}}</tool_call>{HERMES}', ["<syntax>", ONE]),
        (
            f'<tool_call>\n{{"name": "f", "arguments": {{"s": "a}}}}\n</tool_call>\n{HERMES}',
            ["<syntax>", ONE],
        ),
        (f'<tool_call>{{"name": "f", "n": 1}}</tool_call>{HERMES}', ["<syntax>", ONE]),
        (f"<tool_call>f(n=1)</tool_call>{HERMES}", ["<syntax>", ONE]),
        (
            f"<tool_call><function=f><parameter n>1</parameter></function></tool_call>{qwen(n=1)}",
            ["<syntax>", ONE],
        ),
        ("[f(n=6*3), f(1), f(n=1)]", ["<syntax>", "<syntax>", ONE]),
        ('[TOOL_CALLS]f[ARGS]{"n": x}[TOOL_CALLS]f[ARGS]{"n": 1}', ["<syntax>", ONE]),
        ("<|tool_call>call:f{n:x}<tool_call|><|tool_call>call:f{n:1}", ["<syntax>", ONE]),
        ("<|tool_call>call:f{l:" + "[" * 2000, ["<too_large>"]),
    ],
)
def test_a_rule(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize("format", FORMATS)
def test_by_default_a_call_is_listed_and_does_not_run(format):
    toolbox, text = Toolbox({"f": SCHEMA}), "So.\n" + written(format, ("other", ONE), ("f", ONE))
    turn = toolbox.read(providers.chat(Said(text)))
    (call,) = turn.calls
    assert (call.name, call.arguments, call.error.kind, turn.text) == ("f", None, "syntax", text)
    (message,) = turn.result_messages([call.error])
    assert (message["role"], "real tool call" in message["content"]) == ("user", True)
    assert read("[f(n=1)]", toolbox) == read(f"So:\n```\n{text}\n```", toolbox) == []


@pytest.mark.parametrize(("whole", "events"), PROVIDERS.values(), ids=PROVIDERS)
def test_in_a_providers_response(whole, events):
    said = Said("Before." + written("kimi_k2", ("f", ONE), ("f", TWO)) + "After.", reasoning="Hm.")
    for turn in TOOLBOX.read(whole(said)), fed(TOOLBOX, events(said)).finish():
        assert (turn.text, turn.reasoning, verdicts(turn)) == ("Before.\nAfter.", "Hm.", [ONE, TWO])
        assert turn.calls[0].id == "functions.f:0"
        (message,) = turn.result_messages(["a", {"b": 1}])
        assert message["role"] == "user"
        assert json.dumps('Result of f:\na\n\nResult of f:\n{"b": 1}') in json.dumps(message)
    assert read(whole(Said(written("hermes", ("f", ONE), ("f", TWO)), stop="length"))) == [ONE, "<truncated>"]
    assert read(whole(Said(HERMES, calls=[("f", '{"n": 2}')]))) == [TWO]


def test_reasoning_that_the_prompt_has_opened():
    toolbox = pickle.loads(pickle.dumps(Toolbox({"f": SCHEMA}, text_calls=True, reasoning_open=True)))
    assert read(HERMES, toolbox) == "<truncated>"
    assert toolbox.read(f"``` {HERMES} </think> Done.") == ("Done.", f"``` {HERMES}", ())
    assert read(providers.chat(Said(HERMES, reasoning="Hm.")), toolbox) == [ONE]


def test_harmonys_headers_leave_the_text():
    turn = TOOLBOX.read(
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Four.<|return|>"
    )
    assert turn == ("Four.", "Hm.", ())


@pytest.mark.parametrize("format", FORMATS)
def test_a_snapshot_shows_no_markup(format):
    stream = TOOLBOX.stream()
    for character in "So.\n" + written(format, ("f", {"n": 12, "s": "text"})):
        stream.feed(character)
        turn = stream.snapshot()
        assert "So.".startswith(turn.text.strip())
        assert all(
            call.error.kind == "truncated" and call.arguments.get("n", 12) == 12 for call in turn.calls
        )
    assert turn.calls[0].arguments == {"n": 12, "s": "text"}


@pytest.mark.parametrize("format", FORMATS)
def test_a_class_types_the_values(format):
    class Refund(BaseModel):
        order: str
        amount: Decimal
        lines: list[int] | None = None

    text = written(format, ("Refund", {"order": "007", "amount": 19.5, "lines": None})).replace(
        "19.5", "19.50"
    )
    expected = repr(Refund(order="007", amount=Decimal("19.50")))
    assert repr(Toolbox([Refund], text_calls=True).read(text).calls[0].arguments) == expected
    assert (
        repr(Parser(Refund).parse(text))
        == repr(fed(Parser(Refund, tool="Refund"), text).finish())
        == expected
    )
    assert (
        Parser(list[Refund]).parse(written(format, *[("Refund", {"order": "1", "amount": 1})] * 2))[1].order
        == "1"
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (written("glm", ("w", {"city": "Oslo"}), ("w", {"city": "Rome"})), "<ambiguous>"),
        (written("glm", ("w", {"city": "Oslo"}))[:-3], "<truncated>"),
        ('{"city": "Rome"} ' + written("glm", ("w", {"city": "Oslo"})), "<ambiguous>"),
        ('<tool_call>{"city": "Oslo"}</tool_call>', {"city": "Oslo"}),
        ("So: " + json.dumps({"city": qwen(city="x")}), {"city": qwen(city="x")}),
    ],
)
def test_a_parser_takes_one_call(text, expected):
    assert outcome(Parser(WEATHER).parse, text) == expected


def test_a_call_is_data_where_a_call_is_wanted():
    call = {"properties": {"name": {"type": "string"}, "arguments": {"type": "object"}}}
    assert (
        Parser(call).parse(HERMES)
        == Coercer({"type": "object"}).extract(HERMES)
        == {"name": "f", "arguments": ONE}
    )
    assert Parser({"type": "string"}).parse(HERMES) == HERMES
