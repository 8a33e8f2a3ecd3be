"""Values as models write them, for the properties and the benchmarks. All of it is generated."""

import json

PIECES = [
    "a",
    "word ",
    "it's",
    '"',
    "{",
    "}",
    "[1]",
    "]",
    ",",
    ": ",
    "\\",
    "\n",
    "\t",
    "\x00",
    "#",
    "//",
    "/*",
    "*/",
    "```",
    "<think>",
    "</think>",
]
PIECES += ["\xe9", "\u4e2d", "\U0001f600", "\u201c", "\u201d", "\u2019", "True", " "]
KEYS = ["id", "name", "max_rows", "a b", "", "True", "k\xe9y", "x-y", "1", "}"]
COMMENTS = ["// note\n", "# it's {fine}\n", '/* "a": [1] */', " // see [2] ]\n"]
PROSE = [
    "Sure.",
    "Here it is:",
    "See [1].",
    "- [ ] to do\n",
    "rows[0]",
    "[a link](http://x.example)",
    "{name}",
    "in [0, 1)",
    "it's",
]
PROSE += [
    'he said "hi"',
    "\n\n",
    ":)",
    '<think>{"draft": [1]}</think>',
    "caf\xe9",
    "\u4e2d\u6587",
    "(aside)",
    "[INFO]",
    "\U0001f600",
]


def text(rng):
    return "".join(rng.choices(PIECES, k=rng.randrange(5)))


def container(rng, depth=3):
    size = rng.randrange(4)
    if rng.random() < 0.6:
        return {key: value(rng, depth - 1) for key in rng.sample(KEYS, size)}
    return [value(rng, depth - 1) for _ in range(size)]


def value(rng, depth):
    if depth and rng.random() < 0.4:
        return container(rng, depth)
    return rng.choice([text(rng), text(rng), rng.randrange(-5, 500), rng.random(), 10**30, True, False, None])


def answer(rng):
    """A container that prose would not mistake for one of its own brackets."""
    found = container(rng)
    return found if isinstance(found, dict) or len(found) != 1 else [*found, "and"]


def prose(rng):
    return " ".join(rng.choices(PROSE, k=rng.randrange(4)))


def spell(rng, item, is_root=True):
    """`item` in any mix of the spellings that can be repaired."""
    if isinstance(item, str):
        return _spell_string(rng, item)
    if not isinstance(item, dict | list):
        return rng.choice([json.dumps, repr])(item)
    if isinstance(item, dict):
        brackets, parts = (
            "{}",
            [f"{_spell_key(rng, key)}:{_gap(rng)}{spell(rng, it, False)}" for key, it in item.items()],
        )
    else:
        brackets = "()" if not is_root and rng.random() < 0.2 else "[]"
        parts = [spell(rng, it, False) for it in item]
    body = ""
    for number, part in enumerate(parts, 1):
        if number < len(parts):
            separator = "\n" if rng.random() < 0.2 and len(part) < 30 else ","
        else:
            separator = "," if rng.random() < 0.2 or (brackets == "()" and number == 1) else ""
        body += f"{_gap(rng)}{part}{separator}"
    return f"{brackets[0]}{body}{_gap(rng) if parts else ''}{brackets[1]}"


def _gap(rng):
    return rng.choice(COMMENTS) if rng.random() < 0.08 else rng.choice(["", " ", "\n  "])


def _spell_key(rng, key):
    return key if key.isidentifier() and key != "True" and rng.random() < 0.3 else _spell_string(rng, key)


def _spell_string(rng, string):
    strict = json.dumps(string, ensure_ascii=rng.random() < 0.5)
    spellings = [strict]
    if repr(string).startswith("'"):
        spellings.append(repr(string))
    if "\u201c" not in string and "\u201d" not in string:
        spellings.append(f"\u201c{strict[1:-1]}\u201d")
    if "\\" not in string:
        spellings.append(strict.replace("\\n", "\n").replace("\\t", "\t"))
    return rng.choice(spellings)
