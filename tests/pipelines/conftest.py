from importlib.util import find_spec

import pytest

# The extra has no wheels for some Pythons.
collect_ignore_glob = [] if find_spec("selectolax") else ["test_*.py"]


@pytest.fixture
def registry():
    from fastcoerce.pipelines import Registry

    registry = Registry.standard()
    registry.define("GovUrl", base="url", constraints=["domain_matches('*.gov')"], coerce_from=["url"])
    registry.define("ShortText", base="text", constraints=["len(text) < 10"], coerce_from=["text"])
    registry.define("Person", base="entity", constraints=["type == 'person'"])
    return registry
