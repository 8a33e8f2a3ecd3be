"""Whatever passes the check runs, with each edge converted and nothing dropped unseen."""

import asyncio
import json
import pickle
import re
import subprocess
import sys
import textwrap
import threading

import pytest

from fastcoerce import CoercionError
from fastcoerce.pipelines import Registry, RunError, TypeValidationError, load_pipeline
from support.corpora import DATA
from support.helpers import ROOT

A, B = "https://a.gov", "https://b.com"
PNG = b"\x89PNG\r\n\x1a\n"
FUNCTIONS = {
    "search": lambda query, max_results=2: [A, B][:max_results],
    "fetch": lambda url, geo="": f"<p>{url}{geo}</p>",
    "fetch_batch": lambda urls: [f"<p>{url}</p>" for url in urls],
    "to_text": lambda html: html[3:-4],
    "to_text_batch": lambda pages: [page[3:-4] for page in pages],
    "to_markdown": lambda html: f"*{html[3:-4]}*",
    "extract_links": lambda html: [B],
    "filter_urls": lambda urls: urls[-1],
    "chunk": lambda text, size=99: [{"text": text[:size]}],
    "embed": lambda text: [1.0],
    "embed_batch": lambda chunks: [[1.0] for _ in chunks],
    "entities": lambda text: [{"text": text}],
    "semantic_filter": lambda chunks, **options: [{"text": json.dumps(options)}],
    "ocr": lambda image: "seen",
    "echo": lambda value: value,
}


def load(*steps, inputs="", head="", kind="sequential"):
    lines = "".join(f"\n    - {{{step}}}" for step in steps)
    return load_pipeline(f"{head}\ninputs: [{inputs}]\nstages:\n  - {kind}:{lines}")


@pytest.fixture(params=["run", "arun"])
def run(request):
    def run(pipeline, inputs=None, functions=(), **options):
        result = getattr(pickle.loads(pickle.dumps(pipeline)), request.param)(
            FUNCTIONS | dict(functions), inputs, **options
        )
        return asyncio.run(result) if request.param == "arun" else result

    return run


def test_a_step_fed_only_by_params(run):
    pipeline = load(f"op: fetch, params: {{url: ['{A}', '{B}'], geo: '$${{x}}'}}, output: pages")
    assert run(pipeline).values == {"pages": [f"<p>{A}${{x}}</p>", f"<p>{B}${{x}}</p>"]}


def test_an_output_is_converted_and_checked(run):
    assert run(load(f"op: fetch, params: {{url: '{A}'}}, output: {{name: t, type: text}}")).values == {"t": A}
    head = "types: {GovUrl: {base: url, constraints: [\"domain_matches('*.gov')\"], coerce_from: [url]}}"
    pipeline = load(
        "op: search, params: {query: q}, output: urls",
        "op: filter_urls, input: urls, output: {name: u, type: GovUrl}",
        head=head,
    )
    with pytest.raises(RunError, match="line 6: 'filter_urls' failed: its output: expected GovUrl") as caught:
        run(pipeline)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.step.operation, error.line, error.values) == ("filter_urls", 6, {"urls": [A, B]})


def test_declared_parameters_take_the_value_of_their_name(run):
    step = "op: semantic_filter, input: c, params: {query: {type: string}, threshold: {type: float, range: [0, 1]}}, output: z"
    pipeline, given = (
        load(step, inputs="{name: c, type: 'chunk[]'}, {name: query, type: query}"),
        {"c": [], "query": "${c}"},
    )
    assert run(pipeline, given).values["z"] == [{"text": '{"query": "${c}"}'}]
    assert run(pipeline, given | {"threshold": "0.5"}).values["z"] == [
        {"text": '{"query": "${c}", "threshold": 0.5}'}
    ]
    with pytest.raises(TypeValidationError, match="range"):
        run(pipeline, given | {"threshold": 2})


@pytest.mark.parametrize("default", ["", ", default: null"])
def test_what_is_left_out_skips_a_step_or_an_optional_parameter(run, default):
    pipeline = load(
        "op: fetch, input: u, params: {geo: '${o.geo}'}, output: page",
        "op: to_text, input: page, output: text",
        "op: search, params: {query: 'about ${text}'}, output: urls",
        'op: search, params: {query: q}, when: "len(text) > 0"',
        inputs=f"{{name: u, type: url{default}}}, {{name: o, type: '{{geo?: string}}'}}",
    )
    assert [step.line for step in run(pipeline).skipped] == [5, 6, 7, 8]
    assert run(pipeline, {"u": A, "o": {}}).values["text"] == A
    assert run(pipeline, {"u": A, "o": {"geo": "/no"}}).values["text"] == f"{A}/no"


def test_all_that_is_missing_is_reported_before_any_step_runs(run):
    ran = []
    pipeline = load(
        "op: search, params: {query: q}", "op: screenshot", inputs="{name: n, type: int, required: true}"
    )
    with pytest.raises(TypeValidationError) as caught:
        run(pipeline, functions={"search": ran.append})
    assert (ran, [it.field or it.operation for it in caught.value.diagnostics]) == (
        [],
        ["n", "url", "screenshot"],
    )
    with pytest.raises(TypeValidationError, match="unknown operation"):
        run(load("op: nope"))


def test_parallel_steps_run_at_once_and_a_failure_keeps_the_others(run):
    barrier = threading.Barrier(40, timeout=30)

    def search(query):
        barrier.wait()
        return [A] * (1 // int(query))

    steps = [f"op: search, params: {{query: '{n}'}}, output: o{n}" for n in range(40)]
    with pytest.raises(RunError, match="line 5: 'search' failed: ZeroDivisionError") as caught:
        run(load(*steps, kind="parallel"), functions={"search": search})
    assert list(caught.value.values) == [f"o{n}" for n in range(1, 40)]
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_async_functions():
    async def main():
        other = asyncio.Event()

        async def search(query):
            await other.wait() if query == "a" else other.set()
            return [A]

        with pytest.raises(TypeValidationError, match="use arun"):
            pipeline.run({"search": search})
        return await asyncio.wait_for(pipeline.arun({"search": search}), 30)

    pipeline = load(*(f"op: search, params: {{query: {it}}}, output: {it}" for it in "ab"), kind="parallel")
    assert asyncio.run(main()).values == {"a": [A], "b": [A]}


def test_chunk_keeps_every_text(run):
    pipeline = load(
        "op: fetch_batch, input: u, output: p",
        "op: to_text_batch, input: p, output: t",
        "op: chunk, input: t, output: c",
        inputs="{name: u, type: 'url[]'}",
    )
    result = run(pipeline, {"u": [A, B]}, lossy=False)
    assert (pipeline.diagnostics, pipeline.types["c"], result.values["c"]) == (
        (),
        "Chunk[]",
        [{"text": A}, {"text": B}],
    )


def test_a_loss_is_listed_and_logged_only_if_something_is_dropped(run, caplog):
    pipeline = load("op: entities, input: t", inputs="{name: t, type: 'text[]'}")
    assert (run(pipeline, {"t": ["a"]}, lossy=False).losses, caplog.messages) == ((), [])
    with pytest.raises(RunError, match=r"write t\[0\]"):
        run(pipeline, {"t": ["a", "a"]})
    assert "write t[0]" in pipeline.diagnostics[0].message
    [loss] = run(pipeline, {"t": ["a", "a"]}, lossy=True).losses
    assert (
        caplog.messages
        == [str(loss)]
        == ["line 5: 'entities': converting its input lost every element but the first"]
    )
    with pytest.raises(RunError, match="lossy is False"):
        run(pipeline, {"t": ["a", "b"]}, lossy=False)
    with pytest.raises(RunError, match="empty"):
        run(pipeline, {"t": []})


@pytest.mark.parametrize("type", ["object", "json", "'{urls: url[], n: int}'"])
def test_dotted_inputs_routes_and_filters(run, type):
    pipeline = load(
        "op: fetch, input: plan.urls, when: plan.n > 1, filter: \"endswith(url, 'com')\", output: pages",
        "op: chunk, input: pages, output: c",
        "op: fetch, input: 'plan.urls[0]', when: plan.n <= 1, output: one",
        inputs=f"{{name: plan, type: {type}}}",
    )
    result = run(pipeline, {"plan": json.dumps({"urls": [A, B], "n": 2})})
    assert (result.values["c"], [step.output for step in result.skipped]) == ([{"text": B}], ["one"])


def test_a_field_that_is_not_there_is_an_error(run):
    for step in (
        "op: fetch, input: plan.url",
        "op: search, params: {query: q}, when: plan.url",
        "op: fetch, params: {url: '${plan.url}'}",
    ):
        with pytest.raises(RunError, match="url"):
            run(load(step, inputs="{name: plan, type: object}"), {"plan": {"uri": A}})


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("input: p.urls, when: 'pp.n > 1'", "unknown name 'pp'"),
        ("input: p.urls, when: 'p.m > 1'", "unknown field 'm'"),
        ("input: p.urls, when: 'p.n >'", "when: bad condition"),
        ("input: p.ulrs", "did you mean 'urls'"),
        ("input: p.urls.x", "has no field 'x'"),
        ("input: p.n", "has type int"),
        ("input: 'p.urls[0]', filter: 'true'", "needs a list"),
        ("input: p.urls, filter: 'score > 1'", "has no field 'score'"),
    ],
)
def test_routes_and_filters_are_checked_when_linked(keys, cause):
    [problem] = load(f"op: fetch, {keys}", inputs="{name: p, type: '{urls: url[], n: int}'}").diagnostics
    assert (problem.line, problem.severity, cause in problem.message) == (5, "error", True)


@pytest.mark.parametrize(
    "entry",
    ["'echo: (int[]) -> int[]'", "echo: (int[]) -> int[]", "{signature: 'echo: (int) -> int', batch: true}"],
)
def test_own_operations(run, entry):
    pipeline = load(
        "op: echo, input: {from: j, type: 'int[]'}, output: z",
        inputs="{name: j, type: json}",
        head=f"operations:\n  - {entry}",
    )
    assert run(pipeline, {"j": '[1, "2"]'}).values["z"] == [1, 2]


def test_a_bad_signature_is_a_diagnostic():
    assert [
        it.line for it in load_pipeline("operations:\n- 'a: (Nope) -> int'\n- 3\n- b: 3").diagnostics
    ] == [2, 3, 4]


def test_json_converts_to_records_and_lists():
    coerce = Registry().coerce
    assert coerce('{"n": "1", "zip": "007"}', "Json", "{n: int, zip: string}") == {"n": 1, "zip": "007"}
    assert (coerce('{"a": "1"}', "Json", "object"), coerce("[1]", "Json", "Json[]")) == ({"a": "1"}, ["[1]"])
    for text, target in [('"a"', "string[]"), ("[1]", "object"), ('{"n": "x"}', "{n: int}")]:
        with pytest.raises(CoercionError):
            coerce(text, "Json", target)


FREE = {
    "url": ("url", A), "urls": ("url[]", [A, B]), "html": ("html", "<p>x</p>"), "text": ("text", "x"),
    "chunks": ("chunk[]", [{"text": "x"}]), "image": ("image", PNG), "query": ("string", "q"),
}  # fmt: skip


def background_examples():
    """The runs of YAML in the pages that the types come from."""
    for page in sorted((DATA.parent / "background").glob("pipeline-*.txt")):
        text = page.read_text("utf-8")
        for found in re.finditer(
            r"^(?:stages:|types:|inputs:|- op:).*\n(?:(?:[ #].*|- op:.*)?\n)*", text, re.M
        ):
            yield pytest.param(found[0], id=f"{page.stem}:{text[: found.start()].count(chr(10)) + 1}")


@pytest.mark.parametrize("example", list(background_examples()))
def test_the_background_examples(example):
    free = "inputs: [" + ", ".join(f"{{name: {name}, type: '{it[0]}'}}" for name, it in FREE.items()) + "]\n"
    if "ERROR" in example and "# Fix" in example:
        example = example.partition("# Fix")[2].partition("\n")[2]
    if example.lstrip().startswith("- op"):
        example = "stages:\n- sequential:\n" + textwrap.indent(example, "  ")
    pipeline = load_pipeline(example if example.startswith("inputs") else free + example)
    given = {name: it[1] for name, it in FREE.items() if name == "query" or not example.startswith("inputs")}
    if "ERROR" in example:
        with pytest.raises(TypeValidationError, match="'chunk' expects Text"):
            pipeline.run(FUNCTIONS, given)
    else:
        result = pipeline.run(FUNCTIONS, given)
        assert (result.skipped, {step.output for step in pipeline.steps} - {None, *result.values}) == (
            (),
            set(),
        )


def command(*arguments):
    result = subprocess.run(
        [sys.executable, "-m", "fastcoerce", *arguments],
        capture_output=True,
        text=True,
        cwd=ROOT / "examples",
    )
    return result.returncode, result.stdout, result.stderr


@pytest.mark.parametrize(
    ("question", "answer"),
    [("Why?", "Why? The moon pulls the sea. The sun helps."), ("hi", "Hello! Ask me a question.")],
)
def test_the_example_runs_from_the_command(question, answer):
    status, values, errors = command(
        "run", "triage.yaml", "--functions", "pipeline_functions.py", f"question={question}"
    )
    assert (status, json.loads(values)["answer"], errors) == (0, answer, "")


def test_the_commands_failures(tmp_path):
    (tmp_path / "f.py").write_text(
        "def fetch(url):\n    print('noise')\n    return '<p>'\ndef screenshot(url):\n    raise OSError('no')"
    )
    (tmp_path / "p.yaml").write_text("- {op: fetch, output: page}\n- {op: screenshot}")
    start = ["run", tmp_path / "p.yaml", "--functions"]
    status, values, errors = command(*start, tmp_path / "f.py", f"url={A}")
    assert (status, json.loads(values)) == (1, {"url": A, "page": "<p>"})
    assert errors.endswith("line 2: 'screenshot' failed: OSError: no\n")
    assert command(*start, tmp_path / "f.py")[:2] == (1, "")
    assert (
        command(*start, tmp_path / "absent.py")[:2]
        == command(*start, tmp_path / "f.py", "url")[:2]
        == (2, "")
    )


def test_mermaid_draws_routes_and_filters():
    _, chart, _ = command("check", "triage.yaml", "--mermaid")
    for line in (
        "step2_when{\"plan.route == 'chat'\"}",
        "step1 --> step2_when",
        "step2_when -->|yes| step2",
        "Url[] where domain_matches",
    ):
        assert line in chart


def searching_for(template):
    return load(
        "op: to_text, input: page, when: wanted, output: text",
        f"op: search, params: {{query: '{template}'}}, output: urls",
        inputs="{name: page, type: html}, {name: wanted, type: bool}, {name: words, type: 'string[]'}, {name: n, type: int}",
    )


@pytest.mark.parametrize("template", ["about ${text}", "${text | url}", "about ${text | trim}"])
def test_a_template_that_reads_a_skipped_value_skips_its_step(run, template):
    result = run(searching_for(template), {"page": "<p>a</p>", "wanted": False})
    assert [step.operation for step in result.skipped] == ["to_text", "search"]


@pytest.mark.parametrize("template", ["about ${words[${n}]}", "${words[${n}]}", "${words[5] | url}"])
def test_a_template_that_finds_nothing_otherwise_fails_its_step(run, template):
    with pytest.raises(RunError, match="cannot resolve"):
        run(searching_for(template), {"page": "<p>a</p>", "wanted": True, "words": ["a"], "n": 5})


def test_a_parameter_may_take_its_index_from_another_value(run):
    inputs = {"page": "<p>a</p>", "wanted": True, "words": ["a", "b"], "n": 1}
    result = run(searching_for("${words[${n}]}"), inputs, {"search": lambda query: [f"{A}/{query}"]})
    assert result.values["urls"] == [f"{A}/b"]
