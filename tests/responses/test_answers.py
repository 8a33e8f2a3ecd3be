"""Which part of a response is the answer, and what is said when there is none."""

import asyncio
import pickle
from types import SimpleNamespace

import pytest
from pydantic import BaseModel

from fastcoerce import CoercionError, Parser, SchemaError, Toolbox
from support import providers
from support.providers import PROVIDERS, Said, chat
from support.responses import fed, outcome
from support.schemas import INTEGER, STRING, array_of, record

PERSON = record(name=STRING, title=STRING, age=INTEGER) | {"title": "Person"}
ADA, BOB = '{"name": "Ada"}', '{"name": "Bob"}'


class Person(BaseModel):
    name: str = ""
    title: str = ""
    age: int = 0


def plain(value):
    if isinstance(value, list):
        return list(map(plain, value))
    return value.model_dump(exclude_unset=True) if isinstance(value, BaseModel) else value


def read(wanted, reply, **options):
    return plain(outcome(Parser(wanted, **options).parse, reply))


def refusal(work, *arguments):
    with pytest.raises(CoercionError) as raised:
        work(*arguments)
    return raised.value


people = pytest.mark.parametrize("person", [PERSON, Person])
lists = pytest.mark.parametrize("wanted", [array_of(PERSON), list[Person]])


@people
@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (f'{{"name": "Person", "parameters": {ADA}}}', {"name": "Ada"}),
        ('{"name": "person", "arguments": "{\\"age\\": 3}"}', {"age": 3}),
        (f'{{"title": "Person", "type": "object", "properties": {ADA}}}', {"name": "Ada"}),
        (f'{{"name": "add_person", "arguments": {ADA}}}', "<invalid>"),
        ('{"name": "get_weather", "input": {"city": "Oslo"}}', "<invalid>"),
        ('{"name": "Person"}', {"name": "Person"}),
    ],
)
def test_a_wrappers_own_key_is_no_field(person, reply, expected):
    assert read(person, reply) == expected
    assert read(person, reply, lenient=()) in (expected, "<invalid>")


@lists
def test_nor_is_it_in_a_list(wanted):
    assert read(wanted, f'[{{"name": "Person", "parameters": {ADA}}}]') == [{"name": "Ada"}]


def test_a_schema_may_declare_those_keys():
    call = {"name": "Call", "arguments": {"name": "a"}}
    assert read(record(name=STRING, arguments={}) | {"title": "Call"}, call) == call


@people
@pytest.mark.parametrize(("whole", "events"), PROVIDERS.values(), ids=PROVIDERS)
@pytest.mark.parametrize(
    ("said", "tool", "expected"),
    [
        (Said(f"I sent {BOB}, which was wrong.", [("Person", ADA)]), None, "<ambiguous>"),
        (Said(f"I sent {BOB}, which was wrong.", [("Person", ADA)]), "Person", {"name": "Ada"}),
        (Said(ADA, [("Person", ADA)]), None, {"name": "Ada"}),
        (Said(ADA, [("search", '{"query": "Ada"}'), ("ping", "{}")]), None, {"name": "Ada"}),
        (Said(ADA, [("Person", '{"age": "old"}')]), None, "<invalid>"),
        (Said("", [("search", '{"query": "Ada"}')]), None, "<no_value>"),
        (Said("", [("greet", BOB), ("person", ADA)]), "Person", {"name": "Ada"}),
        (Said(ADA, [("greet", BOB)]), "Person", "<no_value>"),
    ],
)
def test_text_beside_a_call(person, whole, events, said, tool, expected):
    parser = Parser(person, tool=tool)
    assert plain(outcome(parser.parse, whole(said))) == expected
    assert plain(outcome(fed(parser, events(said)).finish)) == expected


def test_a_snapshot_shows_only_the_wanted_tool():
    said = Said(BOB, [("greet", BOB), ("Person", ADA)])
    assert fed(Parser(PERSON, tool="Person"), providers.chat_events(said)).snapshot() == {"name": "Ada"}
    assert read(PERSON, ADA, tool="Person") == "<no_value>"


def apart(first, second):
    """Each provider's way to put something between two texts."""
    message = providers.responses(Said(first))["output"][1]
    texts = [{"type": "text", "text": text} for text in (first, second)]
    search = [
        {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}},
        {"type": "web_search_tool_result"},
    ]
    parts = [{"text": first}, {"executableCode": {"code": "1"}}, {"text": second}]
    blocks = [{"text": first}, {"toolUse": {"type": "server_tool_use"}}, {"text": second}]
    return [
        providers.responses(Said()) | {"output": [message, providers.responses(Said(second))["output"][1]]},
        providers.anthropic(Said()) | {"content": [texts[0], *search, texts[1]]},
        {"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}]},
        {"output": {"message": {"role": "assistant", "content": blocks}}, "stopReason": "end_turn"},
        {"type": "ai", "response_metadata": {}, "content": [texts[0] | {"id": "a"}, texts[1] | {"id": "b"}]},
    ]


@pytest.mark.parametrize(
    ("wanted", "first", "second", "expected"),
    [
        (INTEGER, "7", "7", 7),
        (INTEGER, "7", "8", "<ambiguous>"),
        ({"enum": ["yes", "no"]}, "Let me look.", "yes", "yes"),
        (PERSON, ADA, "That is all.", {"name": "Ada"}),
        (PERSON, ADA, '{"age": "old"}', "<invalid>"),
        (PERSON, '{"age": 3', "6}", "<truncated>"),
    ],
)
def test_separate_texts_are_not_joined(wanted, first, second, expected):
    assert [read(wanted, response) for response in apart(first, second)] == [expected] * 5


def test_nor_are_they_in_a_stream():
    blocks = apart("7", "7")[1]["content"]
    events = [
        {"type": "content_block_start", "index": at, "content_block": block}
        for at, block in enumerate(blocks)
    ]
    assert (
        fed(
            Parser(INTEGER), [*events, {"type": "message_delta", "delta": {"stop_reason": "end_turn"}}]
        ).finish()
        == 7
    )


def test_blocks_that_only_a_citation_parts_are_one_text():
    content = [{"type": "text", "text": '{"name": "'}, {"type": "text", "text": 'Ada"}', "citations": [{}]}]
    assert read(PERSON, providers.anthropic(Said()) | {"content": content}) == {"name": "Ada"}


@lists
@pytest.mark.parametrize(
    ("reply", "names"),
    [
        (f"{ADA}\n{BOB}", ["Ada", "Bob"]),
        (f"Here:\n```json\n{ADA}{ADA} {{'name': 'Bob'}}\n```", ["Ada", "Ada", "Bob"]),
        (chat(Said("", [("Person", ADA), ("Person", BOB)])), ["Ada", "Bob"]),
        (f'{{"items": [{ADA}]}}\n{{"items": [{ADA}]}}', ["Ada"]),
        (f'{ADA}\n{BOB}\n{{"name": "C', "<truncated>"),
        (f"{ADA} or {BOB}", "<ambiguous>"),
        (chat(Said("", [("Person", ADA), ("Person", '{"age": "old"}')])), "<invalid>"),
    ],
)
def test_objects_in_a_row_are_a_list(wanted, reply, names):
    assert read(wanted, reply) == (names if isinstance(names, str) else [{"name": name} for name in names])


@pytest.mark.parametrize("wanted", [list, {"type": "array"}, array_of({"type": "object"})])
def test_so_they_are_in_a_list_of_anything(wanted):
    assert read(wanted, f"{ADA}\n{BOB}") == [{"name": "Ada"}, {"name": "Bob"}]


@lists
def test_a_list_is_not_told_to_drop_an_item(wanted):
    assert "one list, with all the items" in str(refusal(Parser(wanted).parse, f"{ADA} and {BOB}"))


def test_the_message_says_which_of_several_values_it_is_about():
    error = refusal(Parser(PERSON | {"required": ["name"]}).parse, f'{ADA}\nI assumed `{{"age": 36}}`.')
    assert "line 2, column 12" in str(error)


@people
@pytest.mark.parametrize(
    ("reply", "text"),
    [
        ('<think>Hm.</think>{"name": "A', '{"name": "A'),
        ("<think>Hm", ""),
        (chat(Said('{"name": "A', reasoning="Hm.", stop="length")), '{"name": "A'),
        (chat(Said("", [("Person", '{"age": "old"}')])), '{"age": "old"}'),
        (b"No idea.", "No idea."),
    ],
)
def test_an_error_has_the_answers_text(person, reply, text):
    assert pickle.loads(pickle.dumps(refusal(Parser(person).parse, reply))).text == text


def test_so_has_a_calls():
    toolbox = Toolbox({"add": Person})
    assert (
        toolbox.read(chat(Said("", [("add", '{"age": "x"}'), ("add", '{"ag')], stop="length")))
        .calls[1]
        .error.text
        == '{"ag'
    )
    assert toolbox.check("add", '{"age": "x"}').error.text == '{"age": "x"}'
    assert refusal(toolbox.read, chat(Said("I will", stop="length"))).text == "I will"


@pytest.mark.parametrize(
    "response",
    [
        providers.anthropic(Said(ADA)) | {"stop_reason": "pause_turn"},
        providers.anthropic(Said(ADA, [("add", ADA)])) | {"stop_reason": "compaction"},
        providers.responses(Said(ADA)) | {"status": "queued"},
        providers.responses(Said()) | {"status": "in_progress", "output": []},
    ],
)
def test_a_response_that_is_not_finished_is_paused(response):
    assert read(PERSON, response) == outcome(Toolbox({"add": PERSON}).read, response) == "<paused>"


@pytest.mark.parametrize(
    "make",
    [
        lambda: asyncio.sleep(0),
        lambda: (event for event in providers.chat_events(Said(ADA))),
        lambda: providers.chat_events(Said(ADA)),
        lambda: chat(Said(ADA))["choices"][0],
        lambda: chat(Said(ADA))["choices"][0]["message"],
        lambda: SimpleNamespace(index=0, message=SimpleNamespace(role="assistant", content=ADA)),
        lambda: providers.gemini(Said(ADA))["candidates"][0],
        lambda: SimpleNamespace(status_code=200),
        lambda: print,
        object,
    ],
)
def test_the_callers_mistake_is_a_type_error(make):
    given = make()
    for work in (Parser(Person).parse, Parser({}).explain, Toolbox({}).read):
        with pytest.raises(TypeError, match="expected a model's reply"):
            work(given)
    getattr(given, "close", list)()


def test_a_stream_is_no_event_and_no_arguments():
    for work in (Parser(Person).stream().feed, lambda given: Toolbox([Person]).check("Person", given)):
        with pytest.raises(TypeError, match="one by one"):
            work(iter([]))


def test_data_may_look_like_a_message():
    message = {"role": "assistant", "content": "Hello"}
    assert read(record(role=STRING, content=STRING), message) == message


def test_a_function_is_no_type():
    def remove(path: str):
        raise AssertionError("it has run")

    with pytest.raises(TypeError, match="would call it"):
        Parser(remove)
    with pytest.raises((TypeError, SchemaError), match="would call it"):
        Parser(list[remove])


def test_the_callers_dict_is_not_kept():
    schema = record(code=dict(STRING))
    parser, toolbox = Parser(schema), Toolbox({"a": schema})
    schema["properties"]["code"]["type"] = "integer"
    parser.schema["properties"].clear()
    assert pickle.loads(pickle.dumps(parser)).parse('{"code": "007"}') == {"code": "007"}
    assert pickle.loads(pickle.dumps(toolbox)).check("a", '{"code": "007"}').arguments == {"code": "007"}


@people
def test_a_report_has_the_best_effort_and_keeps_its_attributes(person):
    report = Parser(person).explain('{"name": 7, "age": "many"}')._replace(value=None)
    assert (report.best_effort, [fault.pointer for fault in report.remaining]) == (
        {"name": "7", "age": "many"},
        ["/age"],
    )
    assert Parser(person).explain("{").errors[0]._replace(pointer="/a").kind == "truncated"
    assert (
        Parser(person).explain('{"name": 7}').changes[0]._replace(pointer="/a").rule == "stringify_integers"
    )


@pytest.mark.parametrize(
    ("text", "reasoning", "answer"),
    [
        ("Reason in <thinking> tags first.", "", None),
        ("Write <think>, and then </think> to end it.", "", None),
        ("It ends with </think>, as a rule.", "", None),
        ('{"tag": "</think>"}', "", None),
        ("<think>Hm.</think> Use <think> tags.", "Hm.", "Use <think> tags."),
        ("Hm.\n</think>\n\nYes.", "Hm.", "Yes."),
        ("<think>Hm, but", "Hm, but", ""),
    ],
)
def test_a_turns_text_loses_only_the_reasoning_that_leads_it(text, reasoning, answer):
    assert Toolbox({}).read(chat(Said(text))) == (text if answer is None else answer, reasoning, ())


def test_a_long_id_is_whole():
    use = {"type": "tool_use", "id": "x" * 12_000, "name": "ping", "input": {}}
    assert (
        Toolbox({"ping": {}}).read(providers.anthropic(Said()) | {"content": [use]}).calls[0].id == use["id"]
    )


def test_a_streamed_refusal_is_quoted_once():
    item = {"type": "message", "role": "assistant", "content": [{"type": "refusal", "refusal": "Not that."}]}
    events = [
        {"type": "response.output_item.added", "item": item | {"content": []}},
        {"type": "response.refusal.delta", "delta": "Not that."},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"status": "completed", "output": [item]}},
    ]
    assert str(refusal(fed(Parser(PERSON), events).finish)).count("Not that.") == 1


@pytest.mark.parametrize("arguments", ['"ls"', "true", "5"])
def test_scalar_arguments_are_told_that_an_object_is_wanted(arguments):
    assert "object" in str(Toolbox({"add": PERSON}).check("add", arguments).error)
