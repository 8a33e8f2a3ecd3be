import os

import pytest
from hypothesis import HealthCheck, settings

import fastcoerce

DEFAULT_BUDGET = fastcoerce.cache_info().max_bytes

# Seeded and quick. A larger FASTCOERCE_EXAMPLES searches further along the same sequence.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("FASTCOERCE_EXAMPLES", 300)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _empty_cache():
    fastcoerce.cache_configure(max_bytes=DEFAULT_BUDGET)
    fastcoerce.cache_clear()
