"""What the benchmarks run on. Everything generated is seeded."""

import functools
import itertools
import json
import random

from support.corpora import DATA

VOCABULARY = [
    *("alpha", "build", "cache", "deploy", "engine", "fetch", "graph", "host"),
    *("index", "join", "kernel", "ledger", "merge", "node", "output"),
]
CORPUS_DOCUMENTS = ("canada", "citm_catalog", "twitter")


def words(rng, count, vocabulary=VOCABULARY):
    return " ".join(rng.choices(vocabulary, k=count))


def record(rng, number):
    return {
        "id": 100_000 + number,
        "snowflake": str(rng.getrandbits(62)),
        "title": words(rng, 6),
        "body": f'{words(rng, 10)}\n"{words(rng, 10)}"',
        "score": round(rng.random(), 4),
        "open": rng.random() < 0.5,
        "closed_at": None,
        "labels": rng.sample(VOCABULARY, 3),
        "author": {"login": f"user{rng.randrange(500)}", "id": rng.randrange(10**7)},
    }


def records(count):
    rng = random.Random(1)
    return (record(rng, number) for number in range(count))


def listing(count):
    """A command's listing of `count` records, about 375 bytes each."""
    return {"items": list(records(count)), "meta": {"region": "eu-west-1", "count": count}}


def stdout(value, **options):
    return json.dumps(value, **options) + "\n"


def posts(rng, vocabulary):
    return [
        {"id": n, "text": words(rng, 20, vocabulary), "by": words(rng, 1, vocabulary)} for n in range(2000)
    ]


def han(rng):
    return ["".join(chr(rng.randrange(0x4E00, 0x9FA5)) for _ in range(3)) for _ in range(200)]


def nest(depth):
    return {"level": depth, "inner": [nest(depth - 1)]} if depth else None


TOOL_CALL = {
    "path": "src/app/main.py",
    "offset": 120,
    "limit": 80,
    "follow": True,
    "tags": ["read", "source"],
}
EMOJI = [*VOCABULARY, *map(chr, range(0x1F600, 0x1F605))]

# How to make the six main documents, less those of the corpus if it is absent.
DOCUMENTS = {
    "tool_call": lambda: stdout(TOOL_CALL),
    "page_10k": lambda: stdout(listing(25)),
    "listing_1m": lambda: stdout(listing(2500)),
} | {
    name: functools.partial(path.read_text, "utf-8")
    for name in CORPUS_DOCUMENTS
    if (path := DATA / "bench" / f"{name}.json").exists()
}

# Any document that is put into that folder is raced too.
PUBLIC_DOCUMENTS = {path.stem: path for path in sorted((DATA / "simdjson").glob("*.json"))}

# Documents of other shapes, to show whether the speed is general. Each takes a seeded generator.
OTHER_SHAPES = {
    "cjk": lambda rng: stdout(posts(rng, han(rng)), ensure_ascii=False),
    "cjk_escaped": lambda rng: stdout(posts(rng, han(rng))),
    "emoji": lambda rng: stdout(posts(rng, EMOJI), ensure_ascii=False),
    "emoji_escaped": lambda rng: stdout(posts(rng, EMOJI)),
    "long_strings": lambda rng: stdout([words(rng, 3000) for _ in range(50)]),
    "unique_keys": lambda rng: stdout(
        [{f"{rng.getrandbits(48):x}": n for n in range(10)} for _ in range(2000)]
    ),
    "optional_keys": lambda rng: stdout([dict.fromkeys(rng.sample(VOCABULARY, 6), n) for n in range(3000)]),
    "integers": lambda rng: stdout([rng.randrange(10 ** rng.randint(1, 12)) for _ in range(30_000)]),
    "floats": lambda rng: stdout([round(rng.random(), 12) for _ in range(10_000)], indent=0),
    "vectors": lambda rng: stdout([[rng.gauss(0, 0.05) for _ in range(768)] for _ in range(40)]),
    "pretty": lambda rng: stdout(listing(1000), indent=4),
    "deep": lambda rng: stdout([nest(60) for _ in range(150)]),
}


# Texts that are not JSON. The near misses start as JSON might.
REJECTS = {
    "prose": lambda rng: f"Here is the summary: {words(rng, 30)}",
    "log_1m": lambda rng: f"INFO {words(rng, 170_000)}\n",
    "near_miss_word": lambda rng: f"the {words(rng, 30)}",
    "near_miss_date": lambda rng: f"2026-03-14 09:26:53 {words(rng, 10)}",
}

_serials = itertools.count(1_000_000)


def unseen(text):
    """`text` inside an array that no cache has met, by address or by content."""
    return f"[{next(_serials)},{text.strip()}]\n"


PLAIN_PARAMS = {
    "url": "https://api.example.com/${config.region}/issues/${item.id}",
    "title": "${item.title}",
    "author": "${item.author.login}",
    "body": {"labels": "${item.labels}", "owner": '${item.owner ?? "nobody"}', "retries": 3},
}
BATCH_PARAMS = PLAIN_PARAMS | {
    "url": "https://api.example.com/${fetch.stdout.meta.region}/issues/${item.id}",
    "author": "${fetch.stdout.items[${__index__}].author.login}",
}
PARAMS = {"batch": BATCH_PARAMS, "plain": PLAIN_PARAMS}


def plain_params_by_hand(context):
    item = context["item"]
    return {
        "url": f"https://api.example.com/{context['config']['region']}/issues/{item['id']}",
        "title": item["title"],
        "author": item["author"]["login"],
        "body": {"labels": item["labels"], "owner": item.get("owner", "nobody"), "retries": 3},
    }


TODO_SCHEMA = {
    "type": "object",
    "required": ["id", "content"],
    "properties": {"id": {"type": "string"}, "content": {"type": "string"}, "priority": {"type": "integer"}},
}
TOOL_SCHEMA = {
    "type": "object",
    "required": ["todos"],
    "properties": {
        "timeout": {"type": "integer"},
        "enabled": {"type": "boolean"},
        "note": {"type": "string"},
        "todos": {"type": "array", "items": TODO_SCHEMA},
    },
}
TODOS = [{"id": str(n), "content": f"write part {n}", "priority": n} for n in range(5)]
ARGUMENTS = {
    "clean": {"timeout": 180000, "enabled": True, "note": "42", "todos": TODOS},
    "stringified": {"timeout": "180000", "enabled": "true", "note": "42", "todos": json.dumps(TODOS)},
}
ARGUMENTS["text"] = json.dumps(ARGUMENTS["clean"])


CALL_SCHEMA = {
    "type": "object",
    "required": ["name", "arguments"],
    "properties": {"name": {"type": "string"}, "arguments": {"type": "object"}},
}


def tool_call_replies(count):
    """Replies of 100 to 1,000 characters that are one call each. An eighth are Python literals."""
    rng, replies = random.Random(4), []
    while len(replies) < count:
        makers = [
            lambda: words(rng, rng.randrange(1, 25)),
            lambda: rng.randrange(10**4),
            rng.random,
            lambda: rng.sample(VOCABULARY, 3),
            lambda: True,
        ]
        arguments = {name: rng.choice(makers)() for name in rng.sample(VOCABULARY, rng.randrange(2, 12))}
        reply = (repr if len(replies) % 8 == 0 else json.dumps)(
            {"name": words(rng, 1), "arguments": arguments}
        )
        replies += [reply] if 100 <= len(reply) <= 1000 else []
    return replies


LABEL_SCHEMA = {
    "type": "object",
    "properties": {
        "sentiment": {"enum": ["pos", "neg", "neu"]},
        "score": {"type": "number"},
        "qty": {"type": "integer"},
        "urgent": {"type": "boolean"},
        "zip": {"type": "string"},
        "tags": {"type": "array", "items": {"type": "string"}},
        "summary": {"type": "string"},
    },
    "required": ["sentiment", "score", "qty", "urgent", "zip", "tags", "summary"],
}


def label_replies(count):
    """Replies that each hold a label: 70% clean, 29% untidy in one of five ways, and 1% cut off."""
    rng, vocabulary = random.Random(5), [*VOCABULARY, "caf\xe9", "na\xefve", "\u6771\u4eac"]
    spell = functools.partial(json.dumps, ensure_ascii=False)

    def quoting(*names):
        return lambda label: spell(label | {name: spell(label[name]) for name in names})

    shares = {
        spell: 70,
        lambda label: f"```json\n{spell(label, indent=2)}\n```": 10,
        quoting("score", "qty", "urgent"): 10,
        lambda label: f"Going by the review [1], it is {spell(label)} Is that all?": 4,
        quoting("tags"): 3,
        lambda label: spell(spell(label)): 2,
        lambda label: spell(label)[:-40]: 1,
    }
    for writer in rng.choices(list(shares), list(shares.values()), k=count):
        values = [
            rng.choice(["pos", "neg", "neu"]),
            rng.randrange(1, 1000) / 1000,
            rng.randrange(500),
            rng.random() < 0.3,
        ]
        values += [f"{rng.randrange(10**5):05}", rng.sample(vocabulary, 3), words(rng, 40, vocabulary)]
        yield writer(dict(zip(LABEL_SCHEMA["required"], values, strict=True)))


REPLY_PATHS = [
    f"response.body.choices[0].message.{it}" for it in ("content", "tool_calls[0].function.arguments")
]


def result_line(number, reply):
    """About 1 kB, shaped like a result of OpenAI's Batch API. Every third reply is a tool call."""
    message = {"role": "assistant", "content": reply}
    if number % 3 == 0:
        function = {"name": "label", "arguments": reply}
        message |= {
            "content": None,
            "tool_calls": [{"id": f"call_{number:020}", "type": "function", "function": function}],
        }
    body = {
        "id": f"chatcmpl-{number:029}",
        "object": "chat.completion",
        "created": 1_700_000_000 + number,
        "model": "model-2026-01-01",
    }
    body["choices"] = [{"index": 0, "message": message, "logprobs": None, "finish_reason": "stop"}]
    body["usage"] = {"prompt_tokens": 220, "completion_tokens": 90, "total_tokens": 310}
    response = {"status_code": 200, "request_id": f"{number:032}", "body": body}
    return {"id": f"batch_req_{number:032}", "custom_id": f"r{number}", "response": response, "error": None}


PROMPT = "${item.title}, by ${item.author.login} (${item.score}): ${item.body}"


def argument_deltas(shape, size=100_000):
    """About `size` characters of arguments, 20 at a time: one long string, or many small objects."""
    rng = random.Random(6)
    content = "\n".join(f'print("{words(rng, 8)}")' for _ in range(size * 16 // 1000))
    rows = [{"id": number, "name": f"n{number}", "ok": True} for number in range(size * 24 // 1000)]
    text = json.dumps({"path": "a.py", "content": content} if shape == "file" else {"rows": rows})
    return [text[start : start + 20] for start in range(0, len(text), 20)]
