"""For Pydantic AI: `Agent(model, capabilities=[CoerceArguments()])`."""

from __future__ import annotations

import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from pydantic_ai import ModelRetry, RunContext, ToolCallPart, ToolDefinition
from pydantic_ai.capabilities import AbstractCapability

from fastcoerce._core import RECOMMENDED
from fastcoerce._records import LenientOption
from fastcoerce.integrations._mender import CUT_OFF, Mender, is_cut_off

__all__ = ["CoerceArguments"]


@dataclass
class CoerceArguments(AbstractCapability[Any]):
    """Mends the arguments of each tool call before they are validated."""

    lenient: Collection[LenientOption] = RECOMMENDED

    def __post_init__(self) -> None:
        self._mend = Mender(self.lenient)

    async def before_tool_validate(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: str | dict[str, Any],
    ) -> str | dict[str, Any]:
        mended = self._mend(tool_def.parameters_json_schema, args)
        if is_cut_off(mended):
            raise ModelRetry(CUT_OFF)
        # Text stays text, since pydantic's strict mode reads a date from JSON but not from a dict.
        return args if mended is args else json.dumps(mended) if isinstance(args, str) else dict(mended)
