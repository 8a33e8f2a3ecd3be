"""The streams of `Parser` and `Toolbox` against themselves: at ten times the size, and with snapshots."""

import json

import inputs
from contender import Contender
from fastcoerce import Parser, Toolbox
from results import OURS
from support.providers import Said, chat_events

SIZE = 100_000


def against_itself(reader, shape, chunks_of, value_of):
    def contender(size, shows):
        deltas = inputs.argument_deltas(shape, size)
        chunks, expected = chunks_of(deltas), json.loads("".join(deltas))

        def read(chunks):
            stream = reader.stream()
            for chunk in chunks:
                stream.feed(chunk)
                if shows:
                    stream.snapshot()
            return stream.finish()

        return Contender(read, lambda: chunks, lambda result: value_of(result) == expected or size)

    return {
        OURS: contender(SIZE, shows=False),
        "ten times the size": contender(10 * SIZE, shows=False),
        "with snapshots": contender(SIZE, shows=True),
        "ten times with snapshots": contender(10 * SIZE, shows=True),
    }


def reply_stream(shape):
    return against_itself(Parser({"type": "object"}), shape, list, dict)


def turn_stream(shape):
    def events(deltas):
        return chat_events(Said(calls=[("write", "".join(deltas))]), lambda text: deltas if text else [])

    return against_itself(Toolbox([{"name": "write"}]), shape, events, lambda turn: turn.calls[0].arguments)


def items_stream(_):
    parser = Parser({"type": "array", "items": {"properties": {"qty": {"type": "integer"}}}})

    def contender(count):
        text = json.dumps([{"sku": f"item {at}", "qty": str(at)} for at in range(count)])
        chunks = [text[at : at + 20] for at in range(0, len(text), 20)]

        def read(chunks):
            stream = parser.stream()
            return [item for chunk in chunks for item in stream.feed(chunk) or stream.items()]

        return Contender(
            read, lambda: chunks, lambda items: [item["qty"] for item in items] == list(range(count)) or count
        )

    return {OURS: contender(SIZE // 40), "ten times the size": contender(SIZE // 4)}
