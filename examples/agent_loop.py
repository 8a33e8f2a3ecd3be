"""An agent with two tools.

Usage: python agent_loop.py "Which weekday is it in 100 days?". It needs `anthropic`,
`fastcoerce[pydantic]` and an ANTHROPIC_API_KEY.
"""

import datetime
import sys

from anthropic import Anthropic
from anthropic.types import MessageParam

from fastcoerce import Toolbox


def date_in(days: int = 0) -> datetime.date:
    """The date some days from today."""
    return datetime.date.today() + datetime.timedelta(days)


def weekday(date: datetime.date) -> str:
    """The day of the week on which a date falls."""
    return f"{date:%A}"


toolbox = Toolbox([date_in, weekday])


def answer(client: Anthropic, question: str) -> str:
    tools = toolbox.definitions("anthropic")
    messages: list[MessageParam] = [{"role": "user", "content": question}]
    for _ in range(10):
        response = client.messages.create(
            model="claude-sonnet-5", max_tokens=999, tools=tools, messages=messages
        )
        turn = toolbox.read(response)
        if not turn.calls:
            return turn.text
        messages.append({"role": "assistant", "content": response.content})
        messages += turn.result_messages([call.error or call.run() for call in turn.calls])
    raise RuntimeError("no answer after ten turns")


if __name__ == "__main__":
    print(answer(Anthropic(), sys.argv[1]))
