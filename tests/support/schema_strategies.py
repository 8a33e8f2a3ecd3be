"""Hypothesis strategies for schemas, and for values that fit them or nearly do."""

import json

from hypothesis import strategies as st

NAMES = st.sampled_from("abcA")
LOOKALIKES = st.sampled_from(
    ["", "1", "007", "2.0", "2.5", "true", "null", "[1]", "{}", '["1"]', '{"a": "1"}', "A", "yes", "[1"]
)
SCALARS = {
    "integer": st.integers(),
    "number": st.one_of(st.integers(), st.floats(-1e15, 1e15)),
    "boolean": st.booleans(),
    "null": st.none(),
    "string": st.one_of(LOOKALIKES, st.text(max_size=3)),
}
VALUES = st.recursive(
    st.one_of(LOOKALIKES, *SCALARS.values()),
    lambda values: st.one_of(
        st.lists(values, max_size=3), st.dictionaries(NAMES, values), values.map(json.dumps)
    ),
    max_leaves=6,
)


def _compound_schemas(schemas):
    several = st.lists(schemas, min_size=1, max_size=3)
    return st.one_of(
        st.fixed_dictionaries(
            {"type": st.just("array"), "items": schemas}, optional={"prefixItems": several}
        ),
        st.fixed_dictionaries(
            {"type": st.just("object"), "properties": st.dictionaries(NAMES, schemas)},
            optional={"required": st.lists(NAMES, max_size=1), "additionalProperties": schemas},
        ),
        st.dictionaries(st.sampled_from(["anyOf", "oneOf", "allOf"]), several, min_size=1),
        st.dictionaries(st.sampled_from(["if", "then", "else", "not"]), schemas, min_size=1),
        st.just({"type": ["array", "integer"], "items": {"$ref": "#"}}),
    )


SCHEMAS = st.recursive(
    st.one_of(
        st.lists(st.sampled_from([*SCALARS, "array", "object"]), min_size=1, max_size=2, unique=True).map(
            lambda names: {"type": names}
        ),
        st.sampled_from(
            [
                {},
                {"enum": ["a", 1, True]},
                {"type": "integer", "maximum": 1},
                {"type": "string", "maxLength": 1},
            ]
        ),
    ),
    _compound_schemas,
    max_leaves=6,
)


@st.composite
def stringified(draw, depth=3):
    """A schema, a valid value, and that value with some of its parts sent as text."""
    kind = draw(st.sampled_from([*SCALARS, *["array", "object"] * 3 * (depth > 0)]))
    schema = {"type": kind}
    if kind in SCALARS:
        value = sent = draw(SCALARS[kind])
    else:
        parts = draw(st.dictionaries(NAMES, stringified(depth - 1), min_size=1))
        schemas, value, sent = ({name: part[n] for name, part in parts.items()} for n in range(3))
        if kind == "object":
            schema["properties"] = schemas
        else:
            schema["prefixItems"], value, sent = (list(part.values()) for part in (schemas, value, sent))
    if kind != "string" and draw(st.booleans()):
        sent = json.dumps(sent, ensure_ascii=draw(st.booleans()))
    wrappers = [
        schema,
        {"anyOf": [{"type": "null"}, schema]},
        {"allOf": [schema]},
        {"oneOf": [schema, {"const": [[]]}]},
    ]
    return draw(st.sampled_from(wrappers)), value, sent
