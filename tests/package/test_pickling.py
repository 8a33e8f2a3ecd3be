"""Compiled objects, results and exceptions cross process boundaries, and print usefully."""

import copy
import functools
import json
import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import pytest

import fastcoerce
from fastcoerce import Coercer, CoercionError, Params, SchemaError, TemplateError

PARAMS = Params({"id": "${s.ids[${item}]}", "all": ["${item}", 1]}, {"all": "str"})
COERCER = Coercer({"items": {"type": "boolean"}}, lenient=["yes_no"])
CONTEXT = {"s": json.dumps({"ids": list(range(100, 300))})}


def round_trip(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("duplicate", [round_trip, copy.deepcopy])
def test_compiled_objects(duplicate):
    assert duplicate(PARAMS).resolve(CONTEXT | {"item": 2}) == {"id": 102, "all": "[2, 1]"}
    assert duplicate(COERCER).coerce(["yes"]) == [True]


@pytest.mark.parametrize(
    "result",
    [
        fastcoerce.resolve(["${a}", "${"], {}),
        fastcoerce.diagnose_json("[1"),
        fastcoerce.scan("a${b}"),
        fastcoerce.cache_info(),
        COERCER.explain(["yes"]),
        COERCER.explain(["?"]),
    ],
    ids=lambda result: type(result).__name__,
)
def test_results(result):
    assert round_trip(result) == result
    assert type(round_trip(result)) is type(result)


@pytest.mark.parametrize(
    ("kind", "fail"),
    [
        (TemplateError, lambda: PARAMS.resolve_batch([0], {"s": "[1"})),
        (CoercionError, lambda: COERCER.coerce(["?"])),
        (SchemaError, lambda: Coercer({"type": 1})),
    ],
)
def test_exceptions(kind, fail):
    with pytest.raises(kind) as caught:
        fail()
    twin = round_trip(caught.value)
    assert (type(twin), str(twin)) == (kind, str(caught.value))
    assert vars(twin) == {name: getattr(caught.value, name) for name in vars(twin) | vars(caught.value)}


def test_reprs():
    assert repr(PARAMS) == "Params({'id': '${s.ids[${item}]}', 'all': ['${item}', 1]}, types={'all': 'str'})"
    assert repr(COERCER) == "Coercer({'items': {'type': 'boolean'}}, lenient=['yes_no'])"
    assert (
        repr(fastcoerce.resolve("${a}", {}))
        == "Resolution(value='${a}', unresolved=frozenset({'a'}), issues=frozenset())"
    )


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(
    "method", [m for m in ("fork", "spawn") if m in multiprocessing.get_all_start_methods()]
)
def test_multiprocessing(method):
    expected = PARAMS.resolve_batch(list(range(200)), CONTEXT)
    with ProcessPoolExecutor(2, multiprocessing.get_context(method)) as pool:
        chunks = pool.map(
            functools.partial(PARAMS.resolve_batch, context=CONTEXT),
            [list(range(100)), list(range(100, 200))],
        )
        assert [result for chunk in chunks for result in chunk] == expected
        assert pool.submit(COERCER.coerce, ["no"]).result() == [False]
        assert pool.submit(COERCER.coerce, [0]).exception().errors[0].pointer == "/0"
