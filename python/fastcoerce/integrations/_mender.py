"""What every adapter does to a call's arguments."""

from __future__ import annotations

import functools
import json
import math
from collections.abc import Collection, Mapping
from typing import Any

from fastcoerce._core import Coercer, diagnose_json
from fastcoerce._errors import SchemaError
from fastcoerce._records import LenientOption

CUT_OFF = "The arguments are cut off, so the tool was not run. Call it again with all of them."


class Mender:
    """Converts what it can, and leaves the last word to the tool's own validation."""

    def __init__(self, lenient: Collection[LenientOption]) -> None:
        # A wrong name is refused now, and not at the first call.
        Coercer({}, lenient=lenient)
        self._lenient = frozenset(lenient)

    def __call__(self, schema: Mapping[str, Any], arguments: Any) -> Any:
        """The mended object, or else `arguments` itself."""
        coercer = _compiled(json.dumps(dict(schema), default=str), self._lenient)
        mended = coercer.explain(arguments).best_effort if coercer else None
        return mended if isinstance(mended, dict) else arguments


@functools.lru_cache(maxsize=512)
def _compiled(schema: str, lenient: frozenset[LenientOption]) -> Coercer | None:
    try:
        return Coercer(json.loads(schema), lenient=lenient)
    except SchemaError:
        return None


def is_cut_off(arguments: object) -> bool:
    problem = diagnose_json(arguments, max_size=math.inf) if isinstance(arguments, str) else None
    return problem is not None and problem.kind == "truncated"
