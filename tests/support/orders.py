"""What the adapters' tests have a scripted model send."""

import json

import pytest
from pydantic import BaseModel

# No framework takes these by itself: a list as text, and a number for a string.
SENT, ORDER = {"ids": '["1", 2]', "zip": 10115}, {"ids": [1, 2], "zip": "10115"}
MENDED = [([1, 2], "10115", 5)]
CUT = '{"ids": [1, 2], "zip": "101'
SECOND = '{"ids": [], "zip": "second"}'
# Whoever approves this by reading `force` finds none.
HIDDEN_FORCE = json.dumps({"path": "a", "Force": "yes"})
TEXTS = [
    (json.dumps(SENT), MENDED),
    (repr(SENT), MENDED),
    (CUT, []),
    ('{"ids": "[1, 2", "zip": "1"}', []),
    ('{"ids": ["48.000"], "zip": "1"}', []),
]
texts = pytest.mark.parametrize(("text", "expected"), TEXTS)


class Order(BaseModel):
    ids: list[int]
    zip: str
