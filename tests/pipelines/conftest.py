import pytest

from fastcoerce.pipelines import Registry


@pytest.fixture
def registry():
    registry = Registry.standard()
    registry.define("GovUrl", base="url", constraints=["domain_matches('*.gov')"], coerce_from=["url"])
    registry.define("ShortText", base="text", constraints=["len(text) < 10"], coerce_from=["text"])
    registry.define("Person", base="entity", constraints=["type == 'person'"])
    return registry
