"""A pipeline is checked on parsing, on linking and as its inputs arrive."""

import datetime
import pickle
import textwrap

import pytest

from fastcoerce.pipelines import TypeValidationError, load_pipeline
from support.helpers import ROOT

GIVEN = """\
inputs:
  - {name: query, type: string}
  - {name: site, type: url}
  - {name: sites, type: "url[]"}
  - {name: either, type: "Url | Url[]"}
  - {name: page, type: html}
  - {name: scan, type: image}
  - {name: parts, type: "chunk[]"}
stages:
  - name: main
    sequential:
"""
FIRST_STEP = GIVEN.count("\n") + 1


def load_steps(*steps):
    return load_pipeline(GIVEN + "".join(f"      - {{{step}}}\n" for step in steps))


def problems(text):
    return [(it.line, it.message) for it in load_pipeline(textwrap.dedent(text)).diagnostics]


@pytest.mark.parametrize(
    ("steps", "result", "warnings"),
    [
        (
            [
                "op: search, output: a",
                "op: filter_urls, input: a, output: b",
                "op: fetch_batch, input: b, output: z",
            ],
            "Html[]",
            0,
        ),
        (["op: to_markdown, input: page, output: a", "op: entities, input: a, output: z"], "Entity[]", 1),
        (
            [
                "op: fetch, input: site, output: a",
                "op: to_text, input: a, output: b",
                "op: chunk, input: b, params: {size: 9}, output: c",
                "op: embed_batch, input: c, output: z",
            ],
            "Vector[]",
            0,
        ),
        (["op: ocr, input: scan, output: a", "op: embed, input: a, output: z"], "Vector", 0),
        (["op: fetch, params: {url: 'https://example.org'}, output: z"], "Html", 0),
        (["op: fetch, params: {url: ['https://example.org']}, output: z"], "Html[]", 0),
        (["op: fetch_batch, params: {urls: 'https://example.org'}, output: z"], "Html[]", 0),
        (["op: fetch, input: sites, output: z"], "Html[]", 0),
        (["op: fetch, input: either, output: z"], "Html | Html[]", 0),
        (["op: fetch, input: sites, output: a", "op: embed, input: a, output: z"], "Vector[]", 1),
        (["op: screenshot, input: sites, output: z"], "Image[]", 0),
        (["op: extract_links, input: page, output: z"], "Url[]", 0),
        (
            [
                "op: fetch_batch, input: sites, output: a",
                "op: to_text_batch, input: a, output: b",
                "op: chunk, input: b, output: z",
            ],
            "Chunk[]",
            0,
        ),
        (["op: integrate, input: parts, params: {query: 'about ${query}'}, output: z"], "Text", 0),
        (["op: ocr, output: z"], "Text", 1),
        (
            [
                "op: semantic_filter, input: {type: 'chunk[]', from: parts}, output: {name: z, type: 'chunk[]'}, "
                "params: {query: {type: string, required: true}, threshold: {type: float, range: [0.0, 1.0]}}"
            ],
            "Chunk[]",
            0,
        ),
    ],
)
def test_pipelines_that_link(steps, result, warnings):
    pipeline = load_steps(*steps)
    pipeline.raise_for_errors()
    assert (pipeline.types["z"], len(pipeline.diagnostics)) == (result, warnings)


def test_types_that_do_not_connect_get_a_chain():
    with pytest.raises(TypeValidationError) as caught:
        load_steps("op: chunk, input: sites").raise_for_errors()
    error = caught.value
    assert (error.operation, error.field, error.expected, error.actual) == ("chunk", "input", "Text", "Url[]")
    assert error.message == (
        f"line {FIRST_STEP}: 'chunk' expects Text as input, but 'sites' has type Url[]: use 'fetch_batch', then 'to_text_batch' first"
    )


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("op: fech, input: site", "did you mean 'fetch'?"),
        ("op: fetch, input: stie", "did you mean 'site'?"),
        ("op: fetch, input: site, ouptut: a", "did you mean 'output'?"),
        ("op: search, params: {max_result: 1}", "did you mean 'max_results'?"),
        ("op: search, params: {max_results: ten}", "expected int, got a value of type str"),
        ("op: search, params: {max_results: '${site}'}", "expects int as max_results"),
        ("op: search, params: {query: '${qeury}'}", "did you mean 'query'?"),
        ("op: search, params: {max_results: {type: string}}", "expects int as max_results"),
        ("op: search, params: {max_results: {type: int, default: 0, range: [1, 5]}}", "range [1, 5]"),
        ("op: fetch, params: {url: nope}", "expected Url"),
        ("op: integrate, input: parts", "needs the parameter 'query'"),
        ("op: embed_batch, input: {from: scan, type: 'chunk[]'}", "'scan' has type Image"),
        ("op: embed_batch, input: {from: parts, type: 'chnuk[]'}", "did you mean 'Chunk'?"),
        ("op: fetch, input: site, output: {name: a, type: Pdf}", "its result has type Html"),
        ("op: fetch, input: [site]", "input must be text"),
        ("input: site", "needs the key 'op'"),
    ],
)
def test_one_mistake_is_one_error(step, words):
    [problem] = load_steps(step).diagnostics
    assert (problem.line, problem.severity) == (FIRST_STEP, "error")
    assert words in problem.message


def test_all_problems_come_at_once_and_none_follows_from_another():
    pipeline = load_steps(
        "op: fech, output: a", "op: chunk, input: a, output: b", "op: ocr, input: b", "op: fetch, input: nope"
    )
    assert [problem.line - FIRST_STEP for problem in pipeline.diagnostics] == [0, 2, 3]


def test_parallel_steps_do_not_see_each_other():
    assert problems("""\
        - parallel:
            - {op: search, params: {query: a}, output: urls}
            - {op: fetch, input: urls, output: pages}
            - {op: search, params: {query: b}, output: urls}
        - {op: to_text, input: pages}
    """) == [
        (3, "'urls' is written by a parallel step, so it is not there yet"),
        (4, "two parallel steps both write 'urls'"),
    ]


def test_custom_types_in_any_order_leave_the_given_registry_alone(registry):
    text = """\
        types:
          Picks: Relevant[]
          Relevant:
            base: chunk
            constraints: ["quality_score >= 0.5", "word_count >= 50"]
        inputs: [{name: home, type: GovUrl}]
    """
    pipeline = load_pipeline(textwrap.dedent(text), registry)
    assert pipeline.diagnostics == ()
    with pytest.raises(TypeValidationError, match="constraint word_count >= 50"):
        pipeline.registry.validate([{"text": "a", "quality_score": 1, "word_count": 2}], "picks")
    with pytest.raises(ValueError, match="unknown type"):
        registry.validate([], "Picks")


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
MERGE_BOMB = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(28))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        ("words", "must be a mapping"),
        ("stagse: []", "did you mean 'stages'?"),
        ("stages: {}", "must be a list"),
        ("stages: [{name: a}]", "either 'sequential' or 'parallel'"),
        ("a: [", "invalid YAML"),
        ("name: a\n\tversion: b", "invalid YAML"),
        ("name: \0", "U+0000"),
        ("name: !!int x", "cannot read"),
        ("name: 0x" + "f" * 5000, "bits"),
        ("name: a\nname: b", "appears twice"),
        ("name: !!python/object/apply:os.getcwd []", "tag"),
        ("name: &a [*a]", "cyclic"),
        (BOMB, "aliases expand"),
        (MERGE_BOMB, "aliases expand"),
        ("- &s '" + "${a} " * 3000 + "'\n" + "- *s\n" * 40, "more than 100000 templates"),
        ("- &s " + "x" * 200_000 + "\n" + "- *s\n" * 100, "more than 16777216 characters"),
        ("[" * 100_000, "deeper than 64"),
        ("#" * 2_000_000, "the limit is"),
        ("types: {A: B, B: {base: 'a[]'}, C: A}\ninputs: [{name: x, type: C}]", "cyclic"),
        ("types: {A: {base: urll}}\ninputs: [{name: x, type: A}]", "did you mean 'Url'?"),
        ("types: {A: {base: url, constraints: ['len(']}}", "bad condition"),
        ("inputs: [{name: a, type: int}, {name: a, type: int}]", "declared twice"),
        ("inputs: [{name: a, type: int, default: x}]", "the default of 'a'"),
        ("inputs: [{name: a, type: int, range: [2, 1]}]", "[lowest, highest]"),
        ("inputs: [{name: a, type: url, range: [1, 2]}]", "applies to numbers"),
    ],
    ids=lambda text: ascii(text)[:24],
)
def test_bad_documents(text, words):
    [(_, message)] = problems(text)
    assert words in message


def test_bom_crlf_and_merge_keys():
    text = "\ufeff- &find {op: search, params: {query: a}, output: x}\r\n\r\n- {<<: *find, output: y}\r\n"
    assert [(step.line, step.output, step.params) for step in load_pipeline(text).steps] == [
        (1, "x", {"query": "a"}),
        (3, "y", {"query": "a"}),
    ]


def test_steps_tell_a_host_how_to_run_them():
    pipeline = pickle.loads(
        pickle.dumps(load_pipeline((ROOT / "examples" / "pipeline.yaml").read_text("utf-8")))
    )
    assert [
        (step.stage, step.operation, step.input_type, step.takes, step.batched)
        for step in pipeline.steps[2:4]
    ] == [
        ("read", "chunk", "Html", "Text", False),
        ("write", "screenshot", "Url[]", "Url[]", True),
    ]


INPUTS = load_pipeline("""\
inputs:
  - {name: query, type: string, required: true}
  - {name: urls, type: "url[]", default: []}
  - {name: since, type: datetime}
  - {name: at, type: "{n: int, on?: bool}", default: null}
  - name: options
    type: object
    schema:
      max_results: {type: int, default: 10, range: [1, 100]}
      ratio: {type: "float | void", range: [0, 1]}
""")


def test_inputs_get_fresh_defaults():
    INPUTS.coerce_inputs({"query": "007"})["urls"].append("changed")
    assert INPUTS.coerce_inputs({"query": "007"}) == {
        "query": "007",
        "urls": [],
        "at": None,
        "options": {"max_results": 10},
    }


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("urls", '["http://a.b"]', ["http://a.b"]),
        ("urls", "http://a.b", ["http://a.b"]),
        (
            "since",
            "2026-01-02T03:04:05Z",
            datetime.datetime(2026, 1, 2, 3, 4, 5, tzinfo=datetime.timezone.utc),
        ),
        ("at", '{"n": "1", "on": "False"}', {"n": 1, "on": False}),
        ("at", None, None),
        ("options", '{"ratio": "0.5"}', {"max_results": 10, "ratio": 0.5}),
        ("options", {"max_results": "100", "ratio": "null"}, {"max_results": 100, "ratio": None}),
    ],
)
def test_inputs_given_as_text(name, given, expected):
    assert INPUTS.coerce_inputs({"query": "q", name: given})[name] == expected


def test_all_bad_inputs_are_reported_at_once():
    with pytest.raises(TypeValidationError) as caught:
        INPUTS.coerce_inputs(
            {
                "qeury": "q",
                "urls": '["http://a',
                "options": {"max_results": "0", "ratio": float("nan"), "x": 1},
            }
        )
    assert [(problem.field, problem.line) for problem in caught.value.diagnostics] == [
        ("qeury", None),
        ("query", 2),
        ("urls", 3),
        ("options.x", 6),
        ("options.max_results", 9),
        ("options.ratio", 10),
    ]
    assert "cut off" in str(caught.value)
