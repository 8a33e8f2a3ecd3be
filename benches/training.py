"""What a profile-guided build learns from. It shares no input with the benchmarks, and needs no package."""

import contextlib
import io
import json
import random

import fastcoerce
from fastcoerce.bulk import coerce_column, coerce_lines, render_lines

rng = random.Random(0)
ALPHABETS = ["etaoinshrdlu"] * 3 + ["etaoins\xe4\xf1", "\u043e\u0435\u0430\u0438\u043d", "eta\U0001f680"]
KINDS = ["string", "string", "word", "integer", "integer", "number", "boolean", "array", "object"]


def word(letters=ALPHABETS[0]):
    return "".join(rng.choices(letters, k=rng.randint(2, 11)))


def schema_of(kind, depth=0):
    if kind == "word":
        return {"enum": [word() for _ in range(4)]}
    schema, kinds = {"type": kind}, KINDS if depth < 2 else KINDS[:-2]
    if kind == "array":
        schema["items"] = schema_of(rng.choice(kinds), depth + 1)
    elif kind == "object":
        names = ["_".join(word() for _ in range(rng.choice([1, 1, 2]))) for _ in range(rng.randint(2, 10))]
        schema["properties"] = {name: schema_of(rng.choice(kinds), depth + 1) for name in names}
        schema["required"] = list(schema["properties"])[:2]
    elif kind == "integer" and rng.random() < 0.2:
        schema["minimum"] = 0
    return schema


def value_of(schema, letters):
    match schema.get("type"):
        case "object":
            return {name: value_of(own, letters) for name, own in schema["properties"].items()}
        case "array":
            return [value_of(schema["items"], letters) for _ in range(rng.choice([0, 2, 3, 12]))]
        case "string":
            pieces = (word(letters) for _ in range(rng.choice([1, 1, 1, 3, 8, 50])))
            return "".join(piece + rng.choice([*" " * 30, "\n", '"']) for piece in pieces).strip()
        case "integer":
            return rng.randrange(10 ** rng.choice([1, 2, 4, 7, 13]))
        case "number":
            return round(rng.uniform(-200, 200), rng.choice([2, 6, 17]))
        case "boolean":
            return rng.random() < 0.5
    return rng.choice(schema["enum"])


def stringified(record):
    return {name: it if isinstance(it, str) else json.dumps(it) for name, it in record.items()}


def reply_with(record):
    text = json.dumps(record, ensure_ascii=False)
    untidy = [f"```json\n{text}\n```", f"So: {text} Done.", repr(record), json.dumps(stringified(record))]
    return rng.choice([text] * 8 + untidy + [text[:-9]])


def lines_of(values):
    return io.BytesIO("".join(json.dumps(value) + "\n" for value in values).encode())


def parse(records):
    for options in (
        {},
        {"separators": (",", ":"), "ensure_ascii": False},
        {"indent": 2, "ensure_ascii": False},
    ):
        text = json.dumps({"data": records, "next": None}, **options)
        for _ in range(6):
            fastcoerce.try_parse_json(text)
        for number in range(3):
            fastcoerce.lookup(f"text.data[{number}]", {"text": f"{text}{' ' * number}"})
    for record in records:
        for text in (json.dumps(record), word(), f"{rng.randrange(99)} {word()}"):
            fastcoerce.try_parse_json(text)


def resolve(records):
    first, second, *_ = records[0]
    source = {
        "to": f"/v2/${{item.{first}}}/${{__index__}}",
        "with": {"a": f"${{item.{second} ?? 0}}", "b": 1},
    }
    render_lines(lines_of(records * 3), io.BytesIO(), source, jobs=1, compact=rng.random() < 0.5)
    source["again"] = f"${{out[${{__index__}}].{first}}}"
    params, out = fastcoerce.Params(source), json.dumps(records)
    params.resolve_batch("${out}", {"out": out})
    for index, record in enumerate(records):
        context = {"item": record, "__index__": index, "out": out}
        params.resolve(context)
        fastcoerce.resolve(source, context, auto_parse=True)


def coerce(records, coercer):
    replies = list(map(reply_with, records))
    for record, reply in zip(records, replies, strict=True):
        for arguments in (record, stringified(record), json.dumps(record)):
            coercer.coerce(arguments)
        with contextlib.suppress(fastcoerce.CoercionError):
            rng.choice([coercer.extract, coercer.extract_all])(reply)
    rows = lines_of({"key": word(), "output": [{"text": reply}], "cost": {"in": 12}} for reply in replies * 3)
    options = {"paths": ["output[0].text"], "keep": {"_key": "key"}, "compact": rng.random() < 0.5}
    coerce_lines(rows, io.BytesIO(), coercer, extract=True, rejects=io.BytesIO(), jobs=1, **options)
    coerce_column(replies, coercer, extract=True, jobs=1)


def stream(records):
    reader, text = fastcoerce.JsonStream(), json.dumps(records)
    for start in range(0, len(text), 31):
        reader.feed(text[start : start + 31])
        reader.snapshot()
    reader.finish()


def main(rounds=60):
    for number in range(rounds):
        schema, letters = schema_of("object"), ALPHABETS[number % len(ALPHABETS)]
        records = [value_of(schema, letters) for _ in range(100)]
        parse(records)
        resolve(records)
        coerce(records, fastcoerce.Coercer(schema, lenient=rng.choice([(), fastcoerce.RECOMMENDED])))
        stream(records[:10])


if __name__ == "__main__":
    main()
