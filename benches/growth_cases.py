"""The worst shapes of input for each public function."""

import contextlib
import io
import json
from decimal import Decimal

from pydantic import BaseModel

import fastcoerce as fc
import inputs
from fastcoerce import bulk, pipelines
from support.batches import as_lines, openai
from support.providers import Said, chat, chat_events
from support.responses import fed

INTEGERS = {"type": "array", "items": {"type": "integer"}}
TREE = {"anyOf": [{"type": "integer"}, {"type": "array", "items": {"$ref": "#"}}]}
CHAIN = {"type": "object", "properties": {"next_one": {"$ref": "#"}, "row_count": {"type": "integer"}}}
CHAINS = {"type": "array", "items": {"$ref": "urn:chain"}}
REGISTRY = pipelines.Registry.standard()


def repeat(unit, size, start="", end=""):
    return start + unit * (size // len(unit)) + end


def array(item, size):
    return repeat(f"{item},", size, "[", f"{item}]")


def wide_object(size):
    return json.dumps({f"k{n:08}": 0 for n in range(size // 16)})


def deep(size):
    return array("[" * 1000 + "1" + "]" * 1000, size)


def stream(text):
    reader = fc.JsonStream()
    for start in range(0, len(text), 20):
        reader.feed(text[start : start + 20])
    return reader.finish()


def shown(reader, chunks):
    stream = reader.stream()
    for number, chunk in enumerate(chunks):
        stream.feed(chunk)
        if number % 1000 == 0:
            stream.snapshot()
    return stream.snapshot()


def items(text):
    reader = fc.Parser(INTEGERS).stream()
    return [reader.feed(text[start : start + 20]) or reader.items() for start in range(0, len(text), 20)]


def read_calls(text):
    with contextlib.suppress(fc.CoercionError):
        fc.Toolbox({"f": {"properties": {"n": {"type": "integer"}}}}, text_calls=True).read(text)


# What is repeated, and what comes before and after that.
TEXTS_OF_CALLS = {
    "many": ["<function=f><parameter=n>1</parameter></function> and "],
    "many broken": ['<tool_call>{"name": "f", "arguments": {"n": /*', "", "*/ x"],
    "a list of broken ones": ["f(n=1 1), ", "["],
    "quotes that do not pair": ["f(n=x'), ", "["],
    "one with many arguments": ["<parameter=n>1</parameter>", "<function=f>"],
    "a value of closing tags": ["</parameter> ", "<function=f><parameter=n>"],
    "wrappers": ["<tool_call> "],
    "headers": ["<|channel|>"],
    "closers of reasoning": ["</think>```"],
    "backticks": ["` `` "],
    "backticks before calls": ["`\n<tool_call>f</tool_call>"],
    "objects": ['{"a": [ '],
    "white space": [" ", "<tool_call>"],
}


def each(call, arguments):
    for argument in arguments:
        call(argument)


def beyond_the_cache(size):
    fc.cache_configure(max_bytes=size // 4)
    return [array(n, 10_000) for n in range(size // 10_000)] * 4


def lenient_chains(text):
    return fc.Coercer(CHAINS, lenient=fc.RECOMMENDED, references={"urn:chain": CHAIN}).explain(text)


def chains(link, size):
    """Objects 200 deep, each ending in a value that cannot fit."""
    return array(link * 200 + '{"row_count": "x"}' + "}" * link.count("{") * 200, size)


def rejects(data):
    return bulk.coerce_lines(io.BytesIO(data), io.BytesIO(), fc.Coercer(INTEGERS), rejects=io.BytesIO())


class Priced(BaseModel):
    sku: str
    price: Decimal


def plain_rows(text):
    return fc.Parser(list[Priced]).parse(text)


def result_lines(size, own_part):
    return as_lines(openai(f"r{at}", Said("[1]")) | own_part(at) for at in range(size // 400))


def results(data):
    return bulk.coerce_results(
        io.BytesIO(data), io.BytesIO(), INTEGERS, rejects=io.BytesIO(), status=io.BytesIO()
    )


def failing_batch(context):
    results, errors = fc.Params({"id": "${item.gone}"}).iter_batch("${rows}", context), []
    while True:
        try:
            next(results)
        except fc.TemplateError as error:
            errors.append(error)
        except StopIteration:
            return errors


def doubling(size):
    return "a0: &a0 [x]\n" + "".join(
        f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(size // 200_000 + 12)
    )


# How to make an input of about so many characters, and what to do with it.
CASES = {
    "try_parse_json: a listing": (lambda n: inputs.stdout(inputs.listing(n // 375)), fc.try_parse_json),
    "json.loads: the same listing": (lambda n: inputs.stdout(inputs.listing(n // 375)), json.loads),
    "try_parse_json: deep": (deep, fc.try_parse_json),
    "try_parse_json: wide": (wide_object, fc.try_parse_json),
    "try_parse_json: all escapes": (lambda n: repeat("\\ud83d\\n", n, '"', '"'), fc.try_parse_json),
    "try_parse_json: all duplicate keys": (
        lambda n: repeat('"key":"value",', n, "{", '"a":1}'),
        fc.try_parse_json,
    ),
    "try_parse_json: longest integers": (lambda n: array("9" * 4300, n), fc.try_parse_json),
    "try_parse_json: cut off": (lambda n: array("{}", n)[:-1], fc.try_parse_json),
    "try_parse_json: cut off at a bracket": (lambda n: array("[]", n)[:-1], fc.try_parse_json),
    "try_parse_json: past the depth limit": (lambda n: "[" * n, fc.try_parse_json),
    "try_parse_json: past the size limit": (lambda n: array("1", 11 * n), fc.try_parse_json),
    "diagnose_json: many lines": (lambda n: array("1\n", n)[:-1], fc.diagnose_json),
    "lookup: each element in turn": (
        lambda n: array('"0123456789012"', n),
        lambda s: each(lambda i: fc.lookup(f"s[{i}]", {"s": s}), range(len(s) // 16)),
    ),
    "lookup: each key in turn": (
        wide_object,
        lambda s: each(lambda i: fc.lookup(f"s.k{i:08}", {"s": s}), range(len(s) // 16)),
    ),
    "lookup: all duplicate keys, read often": (
        lambda n: repeat('"key":"value",', n, "{", '"a":1}'),
        lambda s: each(lambda _: fc.lookup("s.key", {"s": s}), range(len(s) // 16)),
    ),
    "lookup: more strings than the cache holds": (
        beyond_the_cache,
        lambda all: each(lambda s: fc.lookup("s[99]", {"s": s}), all),
    ),
    "lookup: a path of dots": (lambda n: "." * (n // 10), lambda path: fc.lookup(path, {})),
    "resolve: unclosed ${": (lambda n: repeat("${", n), lambda text: fc.resolve(text, {})),
    "resolve: unclosed $${": (lambda n: repeat("$${{}", n), lambda text: fc.resolve(text, {})),
    "resolve: a ?? chain that fails": (
        lambda n: repeat("null ?? ", n, "${", " }"),
        lambda text: fc.resolve(text, {}),
    ),
    "resolve: many expressions": (
        lambda n: repeat("${a.b} and ", n),
        lambda text: fc.resolve(text, {"a": {"b": 1}}),
    ),
    "resolve: deep parameters": (
        lambda n: fc.parse_json_or_original(deep(n // 10)),
        lambda value: fc.resolve(value, {}),
    ),
    "scan: many issues": (lambda n: repeat("${ } text ", n // 10), fc.scan),
    "has_templates: unclosed strings": (lambda n: repeat('${"}', n), fc.has_templates),
    "extract_variables: many expressions": (lambda n: repeat("${a.b} and ", n), fc.extract_variables),
    "is_simple_template: spaces": (lambda n: repeat(" ", n, "${a", "}"), fc.is_simple_template),
    "Params.resolve_batch: a long batch": (
        lambda n: {"s": array('{"id":123456789}', n)},
        lambda context: fc.Params({"id": "${s[${__index__}].id}"}).resolve_batch("${s}", context),
    ),
    "coerce_declared: to text, deep": (
        lambda n: fc.parse_json_or_original(deep(n // 10)),
        lambda it: fc.coerce_declared(it, "str"),
    ),
    "for_display: text in text": (lambda n: array(json.dumps(json.dumps(["[1, 2]"])), n), fc.for_display),
    "merge_script_output: blank lines of escapes": (
        lambda n: repeat("\x1b[0m\r\n", n),
        lambda text: fc.merge_script_output(text, last_line=True),
    ),
    "merge_script_output: unclosed escapes": (
        lambda n: repeat("\x1b]0;", n),
        lambda text: fc.merge_script_output(text, last_line=True),
    ),
    "extract_json: unclosed {": (lambda n: "{" * n, fc.extract_json),
    "extract_json: unclosed [1,": (lambda n: repeat("[1, x ", n), fc.extract_json),
    "extract_json: fences and tags": (lambda n: repeat("```a ``` <think></think>", n), fc.extract_json),
    "JsonStream: small objects": (lambda n: array('{"a": [1, "b"]}', n), stream),
    "JsonStream: one string": (lambda n: repeat("ab\\n", n, '"', '"'), stream),
    "JsonStream: one number": (lambda n: repeat("1", n, "[0.", "]"), stream),
    "ReplyStream: brackets and markers": (
        lambda n: ["[1] {x} <thi [TH <|"] * (n // 20),
        lambda chunks: shown(fc.Parser({"type": "object"}), chunks),
    ),
    "ReplyStream: endless reasoning": (
        lambda n: ["<think>"] + ["{'a': 1} </thin and "] * (n // 20),
        lambda chunks: shown(fc.Parser({"type": "object"}), chunks),
    ),
    "Toolbox.read: many calls": (
        lambda n: chat(Said(calls=[("Tool", "{}{}")] * (n // 200))),
        fc.Toolbox([{"name": "tool"}]).read,
    ),
    "find_json: many broken values": (lambda n: repeat('{"a": x}\n', n // 10), fc.find_json),
    "find_json: Python literals": (lambda n: array("{'a': (1, None), b: 'c',}", n), fc.find_json),
    "find_json: unclosed comments and quotes": (lambda n: repeat("[x /* {y ' [# ", n), fc.find_json),
    "find_json: tuples that never close": (lambda n: repeat("```(/*", n), fc.find_json),
    "find_json: pieces": (lambda n: repeat('{"a": 1}, "b": ', n), fc.find_json),
    "Coercer.extract: one answer, repeated": (lambda n: repeat("[1, 2] ", n), fc.Coercer(INTEGERS).extract),
    "Coercer: faults under a long key": (
        lambda n: {"k" * (n // 20): [None] * (n // 200)},
        fc.Coercer({"additionalProperties": INTEGERS}).explain,
    ),
    "Coercer: unique long integers": (
        lambda n: [10**24 + i for i in range(n // 27)],
        fc.Coercer({"uniqueItems": True}).coerce,
    ),
    "Coercer: every item converted": (lambda n: array('"123456789"', n), fc.Coercer(INTEGERS).explain),
    "Coercer: every item wrong": (lambda n: array('"not a number"', n // 10), fc.Coercer(INTEGERS).explain),
    "Coercer: wide": (
        wide_object,
        fc.Coercer({"type": "object", "additionalProperties": {"type": "integer"}}).coerce,
    ),
    "Coercer: unions 1,000 deep": (lambda n: deep(n // 100).replace("1", '"1"'), fc.Coercer(TREE).coerce),
    "Coercer, lenient: misspelt keys 200 deep": (lambda n: chains('{"nextOne": ', n // 10), lenient_chains),
    "Coercer, lenient: wrappers 200 deep": (
        lambda n: chains('{"data": {"next_one": ', n // 10),
        lenient_chains,
    ),
    "Coercer, lenient: many words for a long enum": (
        lambda n: [f"WORD{i}" for i in range(n // 100)],
        lambda words: fc.Coercer(
            {"items": {"enum": [it.lower() for it in words]}}, lenient=["enum_case"]
        ).coerce(words),
    ),
    **{
        f"Toolbox, calls in text: {name}": (
            lambda n, parts=parts: repeat(parts[0], n // 10, *parts[1:]),
            read_calls,
        )
        for name, parts in TEXTS_OF_CALLS.items()
    },
    "Parser, a plain class: many rows": (lambda n: array('{"sku": "a", "price": 1.50}', n), plain_rows),
    "Parser, a plain class: the last row mended": (
        lambda n: repeat('{"sku": "a", "price": 1.50},', n // 10, "[", '{"sku": 1, "price": 2}]'),
        plain_rows,
    ),
    "TurnStream: many events": (
        lambda n: chat_events(Said(calls=[("f", array("1", n // 30))])),
        lambda events: fed(fc.Toolbox({"f": {}}), events),
    ),
    "Condition: a long list in JSON text": (
        lambda n: {"out": array('{"name": "debug"}', n)},
        fc.Condition("'bug' in out[*].name or out | parse | length < 1"),
    ),
    "Params, shell: a value of quotes": (
        lambda n: {"a": repeat("'\"$`", n)},
        fc.Params({"run": 'echo ${a} "$(echo ${a})"'}, {"run": "shell"}).resolve,
    ),
    "Params, shell: a long command": (
        lambda n: {"run": repeat("echo \"$(cat ${a})\" '${a}'; ", n // 10)},
        lambda params: fc.Params(params, {"run": "shell"}),
    ),
    "coerce_results: each id twice": (lambda n: result_lines(n, lambda at: {"custom_id": at // 2}), results),
    "coerce_results: a new layout on each line": (
        lambda n: result_lines(n, lambda at: {f"k{at}": 1}),
        results,
    ),
    "ReplyStream.items": (lambda n: array('"1"', n // 10), items),
    "coerce_lines: every line rejected": (lambda n: repeat('["not a number"]\n', n).encode(), rejects),
    "coerce_lines: one reject with many faults": (lambda n: array('"x"', n).encode(), rejects),
    "Params.iter_batch: every item fails": (lambda n: {"rows": array('{"id": 1}', n // 10)}, failing_batch),
    "Coercer: a wide schema": (
        lambda n: {"properties": {f"p{i}": {"type": "integer"} for i in range(n // 250)}},
        fc.Coercer,
    ),
    "Registry.coerce: Html, wide": (
        lambda n: repeat("<p>some <b>text</b></p>", n // 10),
        lambda it: REGISTRY.coerce(it, "Html", "Text"),
    ),
    "Registry.coerce: Html, deep": (
        lambda n: repeat("<div><font>", n // 10),
        lambda it: REGISTRY.coerce(it, "Html", "Text"),
    ),
    "Registry.coerce: Markdown, unclosed": (
        lambda n: repeat("*a [b ", n // 100),
        lambda it: REGISTRY.coerce(it, "Markdown", "Text"),
    ),
    "Condition.filter: many items": (
        lambda n: [{"n": 1}] * (n // 100),
        pipelines.Condition("n > 0 and n < 2").filter,
    ),
    "load_pipeline: many steps": (
        lambda n: "".join(
            f"- {{op: search, params: {{query: a}}, output: o{i}}}\n" for i in range(n // 5000)
        ),
        pipelines.load_pipeline,
    ),
    "load_pipeline: many unknown names": (
        lambda n: "".join(f"- {{op: fetch, input: x{i}, output: o{i}}}\n" for i in range(n // 5000)),
        pipelines.load_pipeline,
    ),
    "load_pipeline: an alias bomb": (doubling, pipelines.load_pipeline),
}
