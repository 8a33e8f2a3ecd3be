"""The providers' own SDKs, with their requests answered in this process: `make test-frameworks`."""

import datetime
import importlib
import json
import runpy
from decimal import Decimal

import pytest

from fastcoerce import CoercionError, Toolbox
from support import providers
from support.helpers import ROOT, field_cases
from support.providers import Said
from support.responses import PARSER, TOOLBOX, WEATHER, check_case, fed, outcome, verdicts

anthropic, genai, httpx2, openai = map(pytest.importorskip, ["anthropic", "google.genai", "httpx2", "openai"])

GOOD, OSLO = '{"label": "pos", "score": "7"}', ("get_weather", '{"city": "Oslo", "days": "2"}')
ASK = {"model": "m", "messages": [{"role": "user", "content": "?"}]}


def serving(*bodies, requests=None):
    """An HTTP client that gets each body in turn. A list is sent as events."""
    bodies = iter(bodies)

    def respond(request):
        if requests is not None:
            requests.append(json.loads(request.content))
        if isinstance(body := next(bodies), dict):
            return httpx2.Response(200, json=body)
        named = (f"event: {event['type']}\n" if "type" in event else "" for event in body)
        text = "".join(
            f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(named, body, strict=True)
        )
        return httpx2.Response(200, text=text, headers={"content-type": "text/event-stream"})

    return httpx2.Client(transport=httpx2.MockTransport(respond))


def from_openai(*bodies, **options):
    return openai.OpenAI(api_key="none", http_client=serving(*bodies, **options))


def from_anthropic(*bodies, **options):
    return anthropic.Anthropic(api_key="none", http_client=serving(*bodies, **options))


def from_google(body):
    return genai.Client(api_key="none", vertexai=False, http_options={"httpx_client": serving(body)})


def helped(manager):
    with manager as events:
        return list(events)


def google_whole(said):
    with from_google(providers.gemini(said)) as client:
        return client.models.generate_content(model="m", contents="?")


def google_events(said):
    with from_google(providers.gemini_events(said)) as client:
        return list(client.models.generate_content_stream(model="m", contents="?"))


ROUTES = {
    "chat": lambda said: from_openai(providers.chat(said)).chat.completions.create(**ASK),
    "chat events": lambda said: list(
        from_openai(providers.chat_events(said)).chat.completions.create(**ASK, stream=True)
    ),
    "chat helper": lambda said: helped(
        from_openai(providers.chat_events(said)).chat.completions.stream(**ASK)
    ),
    "responses": lambda said: from_openai(providers.responses(said)).responses.create(model="m", input="?"),
    "responses events": lambda said: list(
        from_openai(providers.responses_events(said)).responses.create(model="m", input="?", stream=True)
    ),
    "responses helper": lambda said: helped(
        from_openai(providers.responses_events(said)).responses.stream(model="m", input="?")
    ),
    "anthropic": lambda said: from_anthropic(providers.anthropic(said)).messages.create(**ASK, max_tokens=9),
    "anthropic events": lambda said: list(
        from_anthropic(providers.anthropic_events(said)).messages.create(**ASK, max_tokens=9, stream=True)
    ),
    "anthropic helper": lambda said: helped(
        from_anthropic(providers.anthropic_events(said)).messages.stream(**ASK, max_tokens=9)
    ),
    "gemini": google_whole,
    "gemini events": google_events,
}


@pytest.mark.parametrize("route", ROUTES.values(), ids=ROUTES)
@pytest.mark.parametrize(
    ("said", "value", "calls"),
    [
        (Said(f"So: {GOOD}", reasoning='{"label": "neg", "score": 1}'), {"label": "pos", "score": 7}, []),
        (Said(calls=(OSLO, ("nothing", "{}"))), "<invalid>", [{"city": "Oslo", "days": 2}, "<unknown_tool>"]),
        (Said(GOOD, stop="length"), "<truncated>", "<truncated>"),
        (
            Said(calls=(OSLO, ("get_weather", '{"city": "Oslo", "da')), stop="length"),
            "<truncated>",
            [{"city": "Oslo", "days": 2}, "<truncated>"],
        ),
        (Said(GOOD, (OSLO,), stop="filter"), "<declined>", "<declined>"),
    ],
)
def test_a_real_client(route, said, value, calls):
    got = route(said)
    if isinstance(got, list):
        results = outcome(fed(PARSER, got).finish), outcome(fed(TOOLBOX, got).finish)
    else:
        results = outcome(PARSER.parse, got), outcome(TOOLBOX.read, got)
    assert (results[0], verdicts(results[1])) == (value, calls)


def test_arguments_that_anthropics_sdk_has_completed_do_not_run():
    events = providers.anthropic_events(
        Said(calls=(("get_weather", '{"city": "Oslo", "days": 3'),), stop="length")
    )
    with from_anthropic(events).messages.stream(**ASK, max_tokens=9) as stream:
        message = stream.get_final_message()
    assert message.content[-1].input["city"] == "Oslo"
    assert verdicts(TOOLBOX.read(message)) == ["<truncated>"]


@pytest.mark.parametrize(
    "case",
    [
        case
        for kind in ("value", "batch", "calls")
        for case in field_cases(kind, "responses.jsonl")
        if case.values[0]["sdk"]
    ],
)
def test_a_case_as_its_sdks_object(case):
    module, name = case["sdk"].split(":")
    check_case(case, getattr(importlib.import_module(module), name).model_validate(case["input"]))


def test_definitions_as_sdks_objects():
    from mcp.types import Tool

    declaration = genai.types.FunctionDeclaration(name="weather", parameters=WEATHER)
    for tool in (
        genai.types.Tool(function_declarations=[declaration]),
        Tool(name="weather", input_schema=WEATHER),
    ):
        assert Toolbox([tool]).check("weather", {"city": "a", "days": "1"}).arguments == {
            "city": "a",
            "days": 1,
        }


def example(name):
    path = ROOT / "examples" / name
    assert len(path.read_text().splitlines()) < 50
    return runpy.run_path(str(path))


def test_the_extraction_asks_once_more():
    extract, requests = example("extract_invoice.py")["extract"], []
    reply = '{"number": "0042", "issued": "2026-%s", "total": 19.90}'
    bad, good = (providers.responses(Said(reply % day)) for day in ("02-30", "03-03"))
    invoice = extract(from_openai(bad, good, requests=requests), "text")
    assert (invoice.number, invoice.issued, invoice.total.as_tuple()) == (
        "0042",
        datetime.date(2026, 3, 3),
        Decimal("19.90").as_tuple(),
    )
    assert "/issued" in requests[1]["input"][0]["content"]
    with pytest.raises(CoercionError, match="cut off"):
        extract(from_openai(providers.responses(Said(reply % "03-03", stop="length"))), "text")


def test_the_agent_runs_only_whole_calls():
    first = Said(calls=(("weekday", '{"date": "2026-03-03"}'), ("date_in", '{"days": 3')), stop="length")
    requests = []
    client = from_anthropic(*map(providers.anthropic, [first, Said("Soon.")]), requests=requests)
    assert example("agent_loop.py")["answer"](client, "When?") == "Soon."
    ran, refused = requests[1]["messages"][-1]["content"]
    assert (ran["content"], ran["is_error"], refused["is_error"]) == ("Tuesday", False, True)
    assert "cut off" in refused["content"]
