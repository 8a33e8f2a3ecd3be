import os

import pytest

os.environ.update(
    OPENAI_AGENTS_DISABLE_TRACING="1",
    LANGSMITH_TRACING="false",
    OTEL_SDK_DISABLED="true",
    FASTMCP_CHECK_FOR_UPDATES="off",
)


@pytest.fixture
def ship():
    def ship(ids: list[int], zip: str, days: int = 5) -> str:
        """Ships orders."""
        ship.calls.append((ids, zip, days))
        return "shipped"

    ship.calls = []
    return ship


@pytest.fixture
def remove():
    def remove(path: str, force: bool = False) -> str:
        """Removes a file."""
        remove.calls.append({"path": path, "force": force})
        return "removed"

    remove.calls = []
    return remove
