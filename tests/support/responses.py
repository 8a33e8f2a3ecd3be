"""The schema and the tools of `cases/responses.jsonl`, and outcomes in a form that compares."""

from fastcoerce import CoercionError, Parser, Toolbox

LABEL = {
    "type": "object",
    "required": ["label", "score"],
    "properties": {"label": {"enum": ["pos", "neg"]}, "score": {"type": "integer"}},
}
WEATHER = {
    "type": "object",
    "required": ["city"],
    "properties": {"city": {"type": "string"}, "days": {"type": "integer"}},
}
PARSER = Parser(LABEL)
TOOLBOX = Toolbox({"get_weather": WEATHER, "list_rooms": {"type": "object", "properties": {}}})


def outcome(work, *arguments, **options):
    """The result, or the kind of failure in angle brackets."""
    try:
        return work(*arguments, **options)
    except CoercionError as error:
        return f"<{error.kind}>"


def fed(reader, chunks):
    stream = reader.stream()
    for chunk in chunks:
        stream.feed(chunk)
    return stream


def verdicts(turn):
    """Each call's arguments, or its kind of failure."""
    return (
        turn
        if isinstance(turn, str)
        else [f"<{call.error.kind}>" if call.error else call.arguments for call in turn.calls]
    )


def check_case(case, given):
    reader = TOOLBOX if case["kind"].startswith("calls") else PARSER
    if case["kind"].endswith("stream"):
        result = outcome(lambda: fed(reader, given).finish())
    else:
        result = outcome(TOOLBOX.read if reader is TOOLBOX else PARSER.parse, given)
    if "error" in case:
        assert result == f"<{case['error']}>"
    elif "expect" in case:
        assert result == case["expect"]
    else:
        assert not isinstance(result, str), result
        for call, expected in zip(result.calls, case["calls"], strict=True):
            actual = call._asdict() | {"error": call.error and call.error.kind}
            assert {key: actual[key] for key in expected} == expected
            assert (call.error is None) != (call.arguments is None)
            assert call.error is None or "error" in expected
