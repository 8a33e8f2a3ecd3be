import asyncio

import pytest

from fastcoerce.pipelines import TypeValidationError

URLS = ["https://a.example", "https://b.example"]


def fetch(url, geo="any"):
    return f"<p>{url} {geo}</p>"


def test_a_batchable_operation_maps_over_a_list(registry):
    bound = registry.bind("fetch", fetch)
    assert bound(URLS[0]) == bound(url=URLS[0]) == fetch(URLS[0])
    assert bound(URLS, geo="no") == [fetch(url, "no") for url in URLS]
    assert bound([]) == []


def test_a_single_value_is_wrapped_for_an_operation_on_lists(registry):
    assert registry.bind("fetch_batch", lambda urls: list(map(fetch, urls)))(URLS[0]) == [fetch(URLS[0])]


def test_results_are_never_rewritten(registry):
    chunks = [{"text": '{"a": 1}'}]
    assert registry.bind("chunk", lambda text: chunks)("text") is chunks
    with pytest.raises(TypeValidationError) as caught:
        registry.bind("chunk", lambda text: chunks[0])("text")
    assert (caught.value.operation, caught.value.field, caught.value.expected) == (
        "chunk",
        "output",
        "Chunk[]",
    )


def test_a_list_is_not_silently_cut_to_its_first_element(registry):
    with pytest.raises(TypeValidationError, match="expected Text"):
        registry.bind("entities", lambda text: [])(["a", "b"])


def test_everything_is_checked_before_the_first_call(registry):
    calls = []
    with pytest.raises(TypeValidationError) as caught:
        registry.bind("fetch", calls.append)([URLS[0], "nope"], goe="x", geo=1)
    assert [problem.field for problem in caught.value.diagnostics] == ["input", "goe", "geo"]
    assert "did you mean 'geo'?" in str(caught.value)
    assert calls == []
    with pytest.raises(TypeValidationError, match="needs the parameter 'query'"):
        registry.bind("integrate", calls.append)([])


def test_a_coroutine_function_stays_one(registry):
    async def slow_fetch(url):
        return fetch(url)

    assert asyncio.run(registry.bind("fetch", slow_fetch)(URLS)) == list(map(fetch, URLS))


def test_an_operation_without_input(registry):
    registry.add_operation("now: () -> int")
    assert registry.bind("now", lambda: 7)() == 7


def test_an_unknown_operation(registry):
    with pytest.raises(ValueError, match="did you mean 'fetch'"):
        registry.bind("fecth", fetch)
