"""The bulk jobs as msgspec loops that know only these inputs. Arguments: JOB SOURCE DESTINATION."""

import sys
from typing import Literal

import msgspec
from msgspec import defstruct

Call = defstruct("Call", [("function", defstruct("Function", [("arguments", str)]))])
Message = defstruct("Message", [("content", str | None), ("tool_calls", tuple[Call, ...], ())])
Body = defstruct("Body", [("choices", list[defstruct("Choice", [("message", Message)])])])
Result = defstruct("Result", [("custom_id", str), ("response", defstruct("Response", [("body", Body)]))])
Author = defstruct("Author", [("login", str)])
Item = defstruct("Item", [("id", int), ("title", str), ("body", str), ("score", float), ("author", Author)])


class Label(msgspec.Struct, kw_only=True, omit_defaults=True):
    custom_id: str = ""
    sentiment: Literal["pos", "neg", "neu"]
    score: float
    qty: int
    urgent: bool
    zip: str
    tags: list[str] | str
    summary: str


result_of, item_of, loose_label_of = (
    msgspec.json.Decoder(it, strict=False).decode for it in (Result, Item, Label)
)


def label_of(reply):
    if reply.startswith('"'):
        reply = msgspec.json.decode(reply)
    elif not reply.startswith("{"):
        reply = reply[reply.find("{") : reply.rfind("}") + 1]
    label = loose_label_of(reply)
    if isinstance(label.tags, str):
        label.tags = msgspec.json.decode(label.tags)
    return label


def labelled(line):
    result = result_of(line)
    message = result.response.body.choices[0].message
    label = label_of(message.content or message.tool_calls[0].function.arguments)
    label.custom_id = result.custom_id
    return label


def request(name, prompt):
    messages = [{"role": "system", "content": "You label issues."}, {"role": "user", "content": prompt}]
    body = {"model": "model-2026-01-01", "max_tokens": 200, "messages": messages}
    return {"custom_id": name, "method": "POST", "url": "/v1/chat/completions", "body": body}


def requested(line):
    item = item_of(line)
    return request(f"r-{item.id}", f"{item.title}, by {item.author.login} ({item.score}): {item.body}")


def main(job, source, destination):
    row_of, encode = requested if job == "render" else labelled, msgspec.json.Encoder().encode
    with open(source, "rb") as lines, open(destination, "wb") as rows:
        for line in lines:
            try:
                rows.write(encode(row_of(line)) + b"\n")
            except msgspec.MsgspecError:
                continue


if __name__ == "__main__":
    main(*sys.argv[1:])
