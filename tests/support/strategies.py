"""Hypothesis strategies for JSON text and for templates."""

import json

from hypothesis import strategies as st

CHARACTERS = st.one_of(
    st.sampled_from('ab "\\/\n\t\x00\x7f\xe9\xff\u0122\u4e2d\u8022\ud83d\ude00\uffff\U0001f600\U00010022'),
    st.characters(),
)
STRINGS = st.one_of(
    st.text(CHARACTERS, max_size=6),
    # Runs of every length move the interesting character across the vector lanes.
    st.builds(
        lambda run, text, tail: "x" * run + text + "y" * tail,
        st.integers(0, 300),
        st.text(CHARACTERS, max_size=3),
        st.integers(0, 40),
    ),
)
KEYS = st.one_of(st.sampled_from(["a", "b", "c", "id", "\xe9", ""]), STRINGS)
NUMBER_LITERALS = st.one_of(
    st.integers().map(str),
    st.floats().map(json.dumps),
    st.from_regex(r"-?(0|[1-9][0-9]{0,22})(\.[0-9]{1,22})?([eE][+-]?[0-9]{1,3})?", fullmatch=True),
)
BLANKS = st.sampled_from(["", "", "", " ", "\n" + " " * 20, "\r\n\t"])


def _quoted(strings):
    return st.builds(lambda text, escape: json.dumps(text, ensure_ascii=escape), strings, st.booleans())


def _containers(values):
    padded = st.tuples(BLANKS, values, BLANKS).map("".join)
    member = st.tuples(BLANKS, _quoted(KEYS), BLANKS, st.just(":"), padded).map("".join)
    return st.one_of(
        st.lists(padded, max_size=5).map(lambda items: f"[{','.join(items)}]"),
        st.lists(member, max_size=5).map(lambda members: f"{{{','.join(members)}}}"),
    )


# Written as text, so that it has duplicate keys and every spelling of numbers and escapes.
DOCUMENTS = st.recursive(
    st.one_of(st.sampled_from(["true", "false", "null"]), NUMBER_LITERALS, _quoted(STRINGS)),
    _containers,
    max_leaves=20,
)


@st.composite
def damaged_documents(draw):
    text = draw(DOCUMENTS)
    at = draw(st.integers(0, len(text)))
    insert = draw(st.sampled_from(["", *'{}[],:"\\-+.eE0u \x0b\xa0\ufeff\x00']))
    return text[:at] + insert + text[at + draw(st.sampled_from([0, 1, len(text)])) :]


NAMES = st.sampled_from(["a", "b", "c", "i", "a-b", "a\xe9", "true"])
_SCALARS = st.one_of(
    st.sampled_from([None, True, False, 0, 0.0, -0.0, "", "12", "${a}", "[1", 1, 2, -1]),
    st.floats(),
    st.integers(),
    STRINGS,
)


def _context_containers(values):
    containers = st.one_of(st.lists(values, max_size=3), st.dictionaries(NAMES, values, max_size=4))
    # Padding makes some of the texts long enough to be cached.
    as_text = st.builds(
        lambda value, pad: json.dumps(value).replace("]", " " * pad + "]") + "\n",
        containers,
        st.sampled_from([0, 300]),
    )
    return st.one_of(containers, as_text)


CONTEXTS = st.dictionaries(NAMES, st.recursive(_SCALARS, _context_containers, max_leaves=10), min_size=3)

_INDEXES = st.sampled_from(["", "", "", "[0]", "[1]", "[00]", "[${i}]", "[${a.i}]", "[${b[0]}]"])
PATHS = st.lists(st.tuples(NAMES, _INDEXES).map("".join), min_size=1, max_size=3).map(".".join)
_LITERALS = st.sampled_from(['"x"', '"a}?\\n\\u00e9"', '""', "0", "-0", "-1.50", "null", "false", "[]", "{}"])
EXPRESSIONS = st.builds(
    lambda operands, joint: f"${{{joint.join(operands)}}}",
    st.lists(st.one_of(PATHS, PATHS, _LITERALS), min_size=1, max_size=3),
    st.sampled_from([" ?? ", "??", "\u2003??\n"]),
)
_FRAGMENTS = st.sampled_from(
    [
        "${",
        "${",
        "$${",
        "$",
        "{",
        "}",
        "}",
        "[",
        "]",
        ".",
        "?",
        "??",
        " ",
        "\n",
        '"',
        "\\",
        "-",
        "0",
        "1",
        "a",
        "null",
        "\u4e2d",
        "\u0662",
        "\u20ac",
    ]
)
TEMPLATES = st.one_of(
    EXPRESSIONS, st.lists(st.one_of(_FRAGMENTS, _FRAGMENTS, EXPRESSIONS, PATHS), max_size=10).map("".join)
)
PARAMETERS = st.recursive(
    st.one_of(TEMPLATES, TEMPLATES, st.integers()),
    lambda values: st.one_of(st.lists(values, max_size=3), st.dictionaries(TEMPLATES, values, max_size=3)),
    max_leaves=5,
)
RAW_PATHS = st.lists(
    st.one_of(NAMES, st.sampled_from([".", ".", "[0]", "[1]", "[\u0660]", "[", "]", "\n", "@"])), max_size=7
).map("".join)


def has_no_key_twice(document):
    repeats = []
    json.loads(document, object_pairs_hook=lambda pairs: repeats.append(len(dict(pairs)) < len(pairs)))
    return not any(repeats)
