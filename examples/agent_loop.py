"""An agent that streams its tool calls. It needs `anthropic` and an ANTHROPIC_API_KEY."""

import datetime
import sys

from anthropic import Anthropic

from fastcoerce import Toolbox

DAYS = {"type": "object", "properties": {"days": {"type": "integer", "minimum": -9999, "maximum": 9999}}}
TOOLS = [{"name": "date_in", "description": "The date some days from today", "input_schema": DAYS}]
toolbox = Toolbox(TOOLS)


def date_in(days: int = 0, **_: object) -> str:
    return f"{datetime.date.today() + datetime.timedelta(days):%A %d %B %Y}"


def answer(client: Anthropic, question: str) -> str:
    messages = [{"role": "user", "content": question}]
    for _ in range(10):
        stream = toolbox.stream()
        with client.messages.stream(
            model="claude-sonnet-5", max_tokens=999, tools=TOOLS, messages=messages
        ) as events:
            for event in events:
                stream.feed(event)
                for call in stream.snapshot().calls[-1:]:
                    print(f"\r{call.name} {call.arguments}", end="", file=sys.stderr)
            messages.append({"role": "assistant", "content": events.get_final_message().content})
        turn = stream.finish()
        if not turn.calls:
            return turn.text
        results = []
        for call in turn.calls:
            content = str(call.error) if call.error else date_in(**call.arguments)
            result = {"type": "tool_result", "tool_use_id": call.id, "content": content}
            results.append(result | {"is_error": call.error is not None})
        messages.append({"role": "user", "content": results})
    raise RuntimeError("no answer after ten turns")


if __name__ == "__main__":
    print(answer(Anthropic(), sys.argv[1]))
