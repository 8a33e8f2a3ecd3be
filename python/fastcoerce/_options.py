"""The options of a `Parser`, and so of all that holds one."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, Literal, NamedTuple

from fastcoerce._core import RECOMMENDED, Coercer
from fastcoerce._records import LenientOption
from fastcoerce._wording import excerpt

Extra = Literal["keep", "refuse"]

MAX_SIZE = 128 * 1024 * 1024


class Options(NamedTuple):
    lenient: Collection[LenientOption] = RECOMMENDED
    formats: bool = True
    extra: Extra = "keep"
    reasoning_open: bool = False
    max_size: float = MAX_SIZE
    tool: str | None = None
    prefix: str = ""

    def checked(self) -> Options:
        """A copy that can be read again. A wrong option raises now, and not at the first reply."""
        if self.extra not in ("keep", "refuse"):
            raise ValueError(f"extra must be 'keep' or 'refuse', not {excerpt(self.extra)}")
        if self.tool is not None and not (isinstance(self.tool, str) and self.tool):
            raise TypeError(f"a tool's name must be text, not {excerpt(self.tool)}")
        if not isinstance(self.prefix, str):
            raise TypeError(f"a prefix must be text, not {excerpt(self.prefix)}")
        # A lone string is left for the core to refuse.
        names: Any = self.lenient if isinstance(self.lenient, str) else tuple(self.lenient)
        Coercer({}, lenient=names, max_size=self.max_size)
        return self._replace(lenient=names)
