"""What an adapter or the proxy keeps for tools that come and go, and that validate their own arguments."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Collection
from typing import Any

from fastcoerce._core import parse_json_or_original
from fastcoerce._errors import CoercionError, SchemaError
from fastcoerce._options import Options
from fastcoerce._records import LenientOption
from fastcoerce._toolbox import Toolbox

# For these the tool's own validation has the last word. It cannot see any other failure.
_LEFT_TO_THE_TOOL = ("invalid", "syntax", "unknown_tool")
_NO_TOOLS = Toolbox({})


class Tool:
    """One tool's parser. A schema that cannot be used converts nothing."""

    def __init__(self, name: str, schema: object, lenient: Collection[LenientOption]) -> None:
        self.has_schema = True
        try:
            toolbox = Toolbox({name: schema}, lenient=lenient, formats=False, extra="keep")
        except SchemaError:
            toolbox, self.has_schema = Toolbox({name: {}}, lenient=(), extra="keep"), False
        self.parser = toolbox._parsers[name]._core

    def mend(self, arguments: object) -> dict[str, Any] | None:
        """The arguments with all that could be converted, or `None` if they should stay as they are."""
        try:
            mended, changes = self.parser.mend(arguments)
        except CoercionError:
            return None
        is_changed = changes or parse_json_or_original(arguments, max_size=math.inf) != mended
        return mended if is_changed and isinstance(mended, dict) else None

    def refusal(self, arguments: object) -> CoercionError | None:
        """Why the tool must not get these arguments at all: they are cut off, say, or have two readings."""
        try:
            self.parser.mend(arguments)
        except CoercionError as error:
            return None if error.kind in _LEFT_TO_THE_TOOL else error.with_traceback(None)
        return None


class Mender:
    """Keeps a `Tool` for each name, until that tool's schema changes."""

    def __init__(self, lenient: Collection[LenientOption]) -> None:
        self._lenient = Options(lenient).checked().lenient
        self._kept: dict[str, tuple[object, Tool]] = {}

    def tool(self, name: str, source: object, schema_of: Callable[[], object] | None = None) -> Tool:
        """`source` is the tool's schema, or else what `schema_of` makes it from."""
        kept = self._kept.get(name)
        try:
            if kept is None or kept[0] != source:
                tool = Tool(name or "tool", schema_of() if schema_of else source, self._lenient)
                kept = self._kept[name] = copy.deepcopy(source), tool
        except RecursionError:
            # It is too deep to copy or to compare.
            return Tool(name or "tool", schema_of() if schema_of else source, self._lenient)
        return kept[1]

    def __reduce__(self) -> tuple[Any, ...]:
        return Mender, (self._lenient,)


def unfinished(response: object, *ids: str | None) -> CoercionError | None:
    """Why a response, or one of its calls with these ids, must not be used, whatever its tool."""
    try:
        calls, wanted = _NO_TOOLS.read(response).calls, {id or None for id in ids}
    except CoercionError as error:
        return error
    errors = (call.error for call in calls if call.id in wanted)
    return next((error for error in errors if error and error.kind not in _LEFT_TO_THE_TOOL), None)
